//! Publishing a store for any static web server, and making a store of a published one.

mod repeating;
mod safe_columns;
mod safe_texts;

use std::collections::BTreeSet;
use std::path::Path;

pub(crate) use repeating::repeat_as_published;
use safe_columns::keep_only_what_is_safe;
use wording::counted;

use crate::engine::{Engine, Extensions};
use crate::error::{Error, Result};
use crate::ingest;
use crate::qlang::Wanted;
use crate::query::Execution;
use crate::response::Response;
use crate::store::{Snapshot, Table, Transaction};
use crate::workspace::{Instances, SolverOptions, Workspace};

/// How to publish. Start from `default()` and set the fields that you need.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct PublishOptions {
    /// Leaves out the text of the files. Their terms and facts stay.
    pub no_sources: bool,
    /// Only these are published, with their runs. No solver is started to choose them.
    pub instances: Instances,
}

rows::row! {
    struct Named {
        name: String,
    }
}

fn selected_names(workspace: &Workspace, instances: &Instances) -> Result<BTreeSet<String>> {
    let query = instances.query(Wanted::NAMES)?;
    let solving = SolverOptions { no_solve: true, ..SolverOptions::default() };
    let mut execution = Execution::new(workspace, &query, &solving)?;
    let selected: Vec<Named> = execution.selection()?.read(&execution.engine)?;
    if selected.is_empty() {
        return Err(Error::Usage("no instance is selected, so nothing was published".into()));
    }
    Ok(selected.into_iter().map(|row| row.name).collect())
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
    let names =
        (!options.instances.is_all()).then(|| selected_names(workspace, &options.instances)).transpose()?;
    let mut transaction = Transaction::begin_copy(folder.as_ref(), Snapshot::is_published, progress)?;
    transaction.copy_from(&source, progress)?;
    let mut unsettled = source.journal_runs()?;
    unsettled.sort_by_cached_key(|run| run.formula);
    transaction.append_runs(&unsettled)?;
    if let Some(names) = &names {
        ingest::keep_only(&mut transaction, names)?;
    }
    transaction.judge()?;
    transaction.manifest().cloned_solvers.clear();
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
    repeating::warn_of_left_out_arguments(&published.solvers()?, progress);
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
        Ok(()) => {
            transaction.manifest().published = None;
            transaction.manifest().cloned_solvers =
                repeating::to_repeat(&source, folder.as_ref(), &workspace.progress)?;
        }
        Err(_) => workspace.progress.warn("the snapshot has no sources, so the copy can only be read"),
    }
    Ok(Response::default().with_summary(format!("Copied {}.", size(&transaction.commit()?))))
}
