//! Publishing a store for any static web server, and making a store of a published one.

mod safe_columns;
mod safe_texts;

use std::path::Path;

use safe_columns::keep_only_what_is_safe;
use wording::counted;

use crate::engine::{Engine, Extensions};
use crate::error::{Error, Result};
use crate::ingest;
use crate::response::Response;
use crate::store::{Snapshot, Table, Transaction};
use crate::workspace::Workspace;

/// How to publish. Start from `default()` and set the fields that you need.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct PublishOptions {
    /// Leaves out the text of the files. Their terms and facts stay.
    pub no_sources: bool,
}

fn size(snapshot: &Snapshot) -> String {
    let bytes: u64 = snapshot.manifest.all_segments().map(|segment| segment.bytes).sum();
    format!(
        "{} in {:.1} MiB",
        counted(snapshot.manifest.sets.values().sum::<u64>(), "instance"),
        bytes as f64 / f64::from(1 << 20)
    )
}

pub(crate) fn publish(
    workspace: &Workspace,
    folder: impl AsRef<Path>,
    options: &PublishOptions,
) -> Result<Response> {
    let source = workspace.snapshot()?;
    let progress = &workspace.progress;
    if source.is_published() {
        return Err(crate::store::only_for_reading(&workspace.folder));
    }
    let mut transaction = Transaction::begin_copy(folder.as_ref(), Snapshot::is_published, progress)?;
    transaction.copy_from(&source, progress)?;
    let mut unsettled = source.journal_runs()?;
    unsettled.sort_by_cached_key(|run| run.formula);
    transaction.append_runs(&unsettled)?;
    transaction.judge()?;
    keep_only_what_is_safe(&mut transaction, progress)?;
    ingest::drop_unused(&mut transaction, progress)?;
    ingest::add_shapes(&mut transaction, progress)?;
    let engine = Engine::new(
        transaction.snapshot.clone(),
        Extensions { progress: progress.clone(), ..Extensions::default() },
    )?;
    let mut lacking = engine.snapshot.readable_formulas()?;
    lacking.remove_all(&engine.snapshot.kept_sketches(&lacking)?.into_keys().collect());
    transaction.keep_sketches(engine.searches.new_sketches(&lacking)?)?;
    let published = transaction.publish(if options.no_sources { &[Table::Sources] } else { &[] })?;
    Ok(Response::default().with_summary(format!("Published {}.", size(&published))))
}

pub(crate) fn clone_to(workspace: &Workspace, folder: impl AsRef<Path>) -> Result<Response> {
    let source = Snapshot::open(&workspace.folder)?;
    if !source.is_published() {
        return Err(Error::input(&workspace.folder, "this store was not written by `smtquery publish`"));
    }
    let mut transaction = Transaction::begin_copy(folder.as_ref(), |_| false, &workspace.progress)?;
    transaction.copy_from(&source, &workspace.progress)?;
    match source.check_published(Table::Sources, []) {
        Ok(()) => transaction.manifest().published = None,
        Err(_) => workspace.progress.warn("the snapshot has no sources, so the copy can only be read"),
    }
    Ok(Response::default().with_summary(format!("Copied {}.", size(&transaction.commit()?))))
}
