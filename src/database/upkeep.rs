//! Keeps a store in order: settling runs, compacting and repairs.

use std::collections::BTreeSet;

use progress::{Progress, counted};
use serde_json::json;

use super::Database;
use crate::error::{Error, Result};
use crate::ingest;
use crate::response::Response;
use crate::store::{Kind, Snapshot, Table, Transaction, table_of};

/// Nothing else in the store can bring these back.
const MEASURED: [Table; 7] = [
    Table::Absent,
    Table::Runs,
    Table::Stats,
    Table::QueryRuns,
    Table::Answers,
    Table::StatedCounts,
    Table::Derivations,
];

impl Database {
    pub(super) fn begin(&self) -> Result<Transaction> {
        self.check_unrestricted("change the store")?;
        self.snapshot()?;
        Transaction::begin(&self.folder, &self.progress)
    }

    /// Moves the runs of campaigns that have ended into segments. Until then readers include the journals.
    pub(super) fn settle(&self) -> Result<Snapshot> {
        self.begin()?.commit()
    }

    /// Merges small segments, and drops the formulas that nothing uses. The one row has `segments_before`,
    /// `segments_after` and `dropped_formulas`.
    pub fn compact(&self) -> Result<Response> {
        self.respond(|database| {
            let mut transaction = database.begin()?;
            let before = transaction.snapshot.manifest.all_segments().count();
            transaction.absorb_journals()?;
            let dropped = ingest::drop_unused(&mut transaction, &database.progress)?;
            let after = transaction.commit()?.manifest.all_segments().count();
            let columns =
                ["segments_before", "segments_after", "dropped_formulas"].map(|name| (name, Kind::Int));
            let summary = format!(
                "{} became {after}; dropped {}",
                counted(before, "segment"),
                counted(dropped, "unused formula")
            );
            Ok(Response::of_batch(table_of(&columns, [json!([before, after, dropped])])?)
                .with_summary(summary))
        })
    }

    /// Reads every segment, and rebuilds the damaged ones that follow from the sources. With `discard` it drops
    /// damaged runs and answers, which cannot be rebuilt. The rows name each `damaged` file.
    pub fn verify(&self, discard: bool) -> Result<Response> {
        self.respond(|database| {
            let snapshot = Snapshot::open(&database.folder)?;
            let damaged = damaged_files(&snapshot, &database.progress)?;
            snapshot.journal_runs()?;
            let summary = if damaged.is_empty() {
                format!("{} intact", counted(snapshot.manifest.all_segments().count(), "segment"))
            } else {
                database.repair(&damaged, discard)?;
                format!(
                    "{} {}",
                    counted(damaged.len(), "damaged segment"),
                    if discard { "rebuilt or dropped" } else { "rebuilt" }
                )
            };
            let rows = table_of(&[("damaged", Kind::Text)], damaged.iter().map(|file| json!([file])))?;
            Ok(Response::of_batch(rows).with_summary(summary))
        })
    }

    fn repair(&self, damaged: &BTreeSet<String>, discard: bool) -> Result<()> {
        self.check_unrestricted("change the store")?;
        let mut transaction = Transaction::begin(&self.folder, &self.progress)?;
        let manifest = transaction.manifest();
        let is_hit =
            |table: &Table| manifest.segments(*table).iter().any(|segment| damaged.contains(&segment.file));
        let hit: BTreeSet<Table> = Table::ALL.iter().copied().filter(is_hit).collect();
        if hit.contains(&Table::Sources) || (hit.contains(&Table::Files) && hit.contains(&Table::Instances)) {
            let cure = "restore the files from a backup, or export `results` and ingest the instances into a new store";
            return Err(Error::Failed(format!(
                "the sources or the names of the instances are damaged, and nothing can rebuild them; {cure}"
            )));
        }
        if !discard && MEASURED.iter().any(|table| hit.contains(table)) {
            let cure = "restore the files from a backup, or drop them with `smtquery verify --discard` and solve or import again";
            return Err(Error::Failed(format!(
                "solver results are damaged, and nothing can rebuild them; {cure}"
            )));
        }
        manifest
            .analyses
            .retain(|_, computed| computed.segments.iter().all(|segment| !damaged.contains(&segment.file)));
        manifest.kept.retain(|_, kept| kept.segments.iter().all(|segment| !damaged.contains(&segment.file)));
        manifest
            .tables
            .values_mut()
            .for_each(|segments| segments.retain(|segment| !damaged.contains(&segment.file)));
        transaction.recount_runs()?;
        if hit.contains(&Table::Files) {
            ingest::recover_files(&mut transaction)?;
        }
        if transaction.snapshot.manifest.is_stale() {
            self.upgrade(&mut transaction)?;
        } else if hit.contains(&Table::Instances) || Table::ANALYSED.iter().any(|table| hit.contains(table)) {
            ingest::rebuild(&mut transaction, &self.progress)?;
        }
        transaction.commit().map(drop)
    }
}

fn damaged_files(snapshot: &Snapshot, progress: &Progress) -> Result<BTreeSet<String>> {
    let (task, mut damaged) =
        (progress.start("segments", Some(snapshot.manifest.all_segments().count())), BTreeSet::new());
    for segment in snapshot.manifest.all_segments() {
        if let Err(Error::Damaged { path, cause }) = snapshot.verify(segment) {
            progress.note(&format!("{} is missing or damaged: {cause}", path.display()));
            damaged.insert(segment.file.clone());
        }
        task.advance(1)?;
    }
    Ok(damaged)
}
