//! Fills a store and keeps it in order: ingesting, compacting and repairs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use progress::Progress;
use wording::counted;

use crate::error::{Error, Result};
use crate::ingest::{self, IngestOptions, IngestSummary};
use crate::migration;
use crate::qlang::Selection;
use crate::response::Response;
use crate::store::{NewTable, Snapshot, Table, Transaction, batch_of};
use crate::workspace::Workspace;

/// Whether nothing else in the store can bring `table` back.
fn is_measured(table: &Table) -> bool {
    Table::OF_RUNS.contains(table)
        || Table::STATED.contains(table)
        || [Table::Absent, Table::Answers, Table::Evaluations, Table::Entrants, Table::Derivations]
            .contains(table)
}

pub(crate) fn ingest(
    workspace: &Workspace,
    roots: &[impl AsRef<Path>],
    options: &IngestOptions,
) -> Result<IngestSummary> {
    let roots: Vec<PathBuf> = roots.iter().map(|root| root.as_ref().into()).collect();
    if let Some(missing) = roots.iter().find(|root| !root.exists()) {
        return Err(Error::Usage(format!("{}: there is no such file or folder", missing.display())));
    }
    if options.set.as_ref().is_some_and(|set| set.is_empty() || set.contains(':')) {
        return Err(Error::Usage("the name of a set cannot be empty or hold a `:`".into()));
    }
    workspace.create_if_missing()?;
    ingest::ingest(&workspace.folder, &roots, options, &workspace.progress)
}

/// It goes to the user's cache, where a restricted database finds it.
pub(crate) fn complete(workspace: &Workspace) -> Result<()> {
    let engine = Workspace { is_restricted: true, ..workspace.clone() }.engine("")?;
    ingest::with_shapes(&engine.snapshot, false, &workspace.progress)?;
    let all = Selection::everything(&engine)?.with_content().formulas(&engine)?;
    engine.searches.sketches(&all).map(drop)
}

rows::row! {
    struct Compacted {
        segments_before: usize,
        segments_after: usize,
        dropped_formulas: usize,
    }
}

pub(crate) fn compact(workspace: &Workspace) -> Result<Response> {
    let mut transaction = workspace.begin()?;
    let before = transaction.snapshot.manifest.all_segments().count();
    transaction.absorb_journals()?;
    let dropped = ingest::drop_unused(&mut transaction, &workspace.progress)?;
    let after = transaction.commit()?.manifest.all_segments().count();
    let row = Compacted { segments_before: before, segments_after: after, dropped_formulas: dropped };
    let summary = format!(
        "{} became {after}; dropped {}",
        counted(before, "segment"),
        counted(dropped, "unused formula")
    );
    Ok(Response::of_batch(batch_of::<Compacted>([row])?).with_summary(summary))
}

pub(crate) fn verify(workspace: &Workspace, discard: bool) -> Result<Response> {
    let snapshot = Snapshot::open(&workspace.folder)?;
    let damaged = damaged_files(&snapshot, &workspace.progress)?;
    snapshot.journal_runs()?;
    let summary = if damaged.is_empty() {
        format!("{} intact", counted(snapshot.manifest.all_segments().count(), "segment"))
    } else {
        repair(workspace, &damaged, discard)?;
        format!(
            "{} {}",
            counted(damaged.len(), "damaged segment"),
            if discard { "rebuilt or dropped" } else { "rebuilt" }
        )
    };
    let rows = NewTable::default().column("damaged", damaged.iter().map(String::as_str)).finish()?;
    Ok(Response::of_batch(rows).with_summary(summary))
}

fn repair(workspace: &Workspace, damaged: &BTreeSet<String>, discard: bool) -> Result<()> {
    workspace.check_unrestricted("change the store")?;
    let mut transaction = Transaction::begin(&workspace.folder, &workspace.progress)?;
    let manifest = transaction.manifest();
    let is_hit =
        |table: &Table| manifest.segments(*table).iter().any(|segment| damaged.contains(&segment.file));
    let hit: BTreeSet<Table> = Table::ALL.iter().copied().filter(is_hit).collect();
    if hit.contains(&Table::Sources) || (hit.contains(&Table::Files) && hit.contains(&Table::Instances)) {
        let cure =
            "restore the files from a backup, or export `results` and ingest the instances into a new store";
        return Err(Error::Failed(format!(
            "the sources or the names of the instances are damaged, and nothing can rebuild them; {cure}"
        )));
    }
    if !discard && hit.iter().any(is_measured) {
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
        migration::migrate(&mut transaction, &workspace.progress)?;
    } else if hit.contains(&Table::Instances) || Table::ANALYSED.iter().any(|table| hit.contains(table)) {
        ingest::rebuild(&mut transaction, &workspace.progress)?;
    }
    transaction.commit().map(drop)
}

fn damaged_files(snapshot: &Snapshot, progress: &Progress) -> Result<BTreeSet<String>> {
    let task = progress.start("segments", Some(snapshot.manifest.all_segments().count()));
    let mut damaged = BTreeSet::new();
    for segment in snapshot.manifest.all_segments() {
        if let Err(Error::Damaged { path, cause }) = snapshot.verify(segment) {
            progress.note(&format!("{} is missing or damaged: {cause}", path.display()));
            damaged.insert(segment.file.clone());
        }
        task.advance(1)?;
    }
    Ok(damaged)
}
