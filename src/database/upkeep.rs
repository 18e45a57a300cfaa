//! Changes to a store other than ingesting: upgrades, imports, settling runs, compacting and repairs.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::Database;
use crate::engine::{Engine, Extensions};
use crate::error::{Error, Result};
use crate::progress::{Progress, counted};
use crate::store::{Snapshot, Table, Transaction};
use crate::{ingest, solve};

/// Nothing else in the store can bring these back.
const MEASURED: [Table; 4] = [Table::Runs, Table::Stats, Table::Answers, Table::Derivations];

impl Database {
    /// The store as it is now. Facts that an older release computed are computed again first.
    pub(crate) fn snapshot(&self) -> Result<Snapshot> {
        let snapshot = Snapshot::open(&self.folder)?;
        if !snapshot.manifest.is_stale() {
            return Ok(snapshot);
        }
        let mut transaction = Transaction::begin(&self.folder, &self.progress)?;
        if !transaction.snapshot.manifest.is_stale() {
            return Ok(transaction.snapshot);
        }
        self.progress.note("The store is from an older release; computing its facts again from its sources.");
        transaction.absorb_journals()?;
        ingest::rebuild(&mut transaction, &self.progress)?;
        solve::mark_outdated(&mut transaction)?;
        transaction.manifest().analyses.clear();
        transaction.mark_current();
        self.commit_judged(transaction)
    }

    fn begin(&self) -> Result<Transaction> {
        self.snapshot()?;
        Transaction::begin(&self.folder, &self.progress)
    }

    /// Commits with the rows of `outcomes` stored, so that no query has to judge the runs again.
    fn commit_judged(&self, mut transaction: Transaction) -> Result<Snapshot> {
        transaction.absorb_journals()?;
        let snapshot = &transaction.snapshot;
        let unjudged = snapshot.manifest.segments(Table::Outcomes).is_empty()
            && !snapshot.manifest.segments(Table::Runs).is_empty();
        if unjudged {
            // Readers pass over the stored rows while a journal has further runs.
            let extensions = Extensions {
                memory_limit: self.memory_limit,
                without_journals: true,
                ..Extensions::default()
            };
            let outcomes = Engine::new(snapshot.clone(), extensions)?
                .collect("SELECT * FROM outcomes ORDER BY solver, formula")?;
            let groups = (0..outcomes.num_rows())
                .step_by(1 << 16)
                .map(|first| outcomes.slice(first, (outcomes.num_rows() - first).min(1 << 16)));
            transaction.append(Table::Outcomes, &groups.collect::<Vec<_>>())?;
        }
        transaction.commit()
    }

    /// Moves the runs of campaigns that have ended into segments. Until then readers include the journals.
    pub(crate) fn settle(&self) -> Result<()> {
        self.commit_judged(self.begin()?).map(drop)
    }

    /// Fetches the results of the campaigns on a cluster; with `wait`, all of them.
    pub(crate) fn collect(&self, wait: bool) -> Result<()> {
        solve::slurm::collect(&self.snapshot()?, wait, &self.progress)?;
        self.settle()
    }

    /// Imports results, or with `answers` known answers. Returns a summary.
    pub(crate) fn import(
        &self,
        files: &[PathBuf],
        answers: bool,
        origin: Option<&str>,
        time_limit: Option<f64>,
    ) -> Result<String> {
        let mut transaction = self.begin()?;
        let (summary, changed) = if answers {
            solve::import_answers(&mut transaction, files, origin, &self.progress)?
        } else {
            solve::import_results(&mut transaction, files, origin, time_limit, &self.progress)?
        };
        if changed {
            self.commit_judged(transaction)?;
        }
        Ok(summary)
    }

    pub(crate) fn compact(&self) -> Result<String> {
        let mut transaction = self.begin()?;
        let before = transaction.snapshot.manifest.all_segments().count();
        transaction.absorb_journals()?;
        let dropped = ingest::drop_unused(&mut transaction, &self.progress)?;
        let after = self.commit_judged(transaction)?.manifest.all_segments().count();
        Ok(format!(
            "{} became {after}; dropped {}",
            counted(before, "segment"),
            counted(dropped, "unused formula")
        ))
    }

    /// Reads every segment, and rebuilds the damaged ones that follow from the sources. With `discard`,
    /// drops damaged runs and answers. Returns a summary.
    pub(crate) fn verify(&self, discard: bool) -> Result<String> {
        let snapshot = Snapshot::open(&self.folder)?;
        let damaged = damaged_files(&snapshot, &self.progress)?;
        snapshot.journals()?.iter().try_for_each(|journal| snapshot.read_journal(journal).map(drop))?;
        if damaged.is_empty() {
            return Ok(format!("{} intact", counted(snapshot.manifest.all_segments().count(), "segment")));
        }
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
        manifest
            .tables
            .values_mut()
            .for_each(|segments| segments.retain(|segment| !damaged.contains(&segment.file)));
        transaction.clear(Table::Outcomes);
        if hit.contains(&Table::Files) {
            ingest::recover_files(&mut transaction)?;
        }
        if hit.contains(&Table::Instances) || Table::ANALYSED.iter().any(|table| hit.contains(table)) {
            ingest::rebuild(&mut transaction, &self.progress)?;
        }
        self.commit_judged(transaction)?;
        Ok(format!(
            "{} {}",
            counted(damaged.len(), "damaged segment"),
            if discard { "rebuilt or dropped" } else { "rebuilt" }
        ))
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
