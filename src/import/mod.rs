//! Brings in results that were measured elsewhere, and known answers.

mod answers;
mod catalog_tables;
mod from_catalog;
mod matched;
mod new_runs;
mod runs;
mod sources;
mod stated_counts;

use std::collections::BTreeMap;
use std::path::Path;

use matched::Matched;
use sources::Sources;
use wording::counted;

use crate::error::{Error, Result};
use crate::ingest::read_results;
use crate::response::Response;
use crate::store::batch_of;
use crate::workspace::{Workspace, check_time_limit};

/// How to import. Start from `default()` and set the fields that you need.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ImportOptions {
    /// The solvers become `NAME@ORIGIN`. By default it is the name of each file, without extensions. For a catalog it
    /// stands before the name of each evaluation.
    pub origin: Option<String>,
    /// The time limit in seconds under which the results were measured. In a catalog it is that of the evaluations
    /// that state none.
    pub timeout: Option<f64>,
    /// The files hold known answers, not runs.
    pub answers: bool,
    /// A path may match on its file name alone, whatever the rest of its folder does.
    pub by_file_name: bool,
    /// Keeps the results whose files the store does not have, as instances without content.
    pub keep_unmatched: bool,
    /// A row may replace one that another file has brought under the same origin.
    pub replace: bool,
    /// Of a catalog, only the evaluations with these names or years, and their benchmarks.
    pub evaluations: Vec<String>,
    /// Of a catalog, only these logics.
    pub logics: Vec<String>,
}

rows::row! {
    struct ImportedFile {
        file: String,
        rows: usize,
        matched: usize,
        kept: usize,
    }
}

/// The first few of `items`, for a message.
fn some_of(items: impl IntoIterator<Item = impl ToString>) -> String {
    let mut items = items.into_iter().map(|item| item.to_string());
    let first: Vec<String> = items.by_ref().take(5).collect();
    first.join(", ") + if items.next().is_some() { ", ..." } else { "" }
}

/// The refusal to replace what `earlier` has brought. `what` says which row that is.
fn would_replace(file: &Matched, earlier: Option<&str>, what: &str) -> Error {
    let earlier = earlier.unwrap_or("an earlier import");
    let cure = "nothing was stored; keep both with another --origin, or pass --replace";
    Error::input(file.path, format!("it would replace {what}, which came from {earlier}; {cure}"))
}

pub(crate) fn import(
    workspace: &Workspace,
    paths: &[impl AsRef<Path>],
    options: &ImportOptions,
) -> Result<Response> {
    options.timeout.map(check_time_limit).transpose()?;

    let progress = &workspace.progress;
    // One file may be named in several ways.
    let paths = paths.iter().map(AsRef::as_ref).rev();
    let paths: BTreeMap<_, &Path> =
        paths.map(|path| (path.canonicalize().unwrap_or(path.into()), path)).collect();
    match paths.values().find(|path| catalog::is_sqlite(path)) {
        Some(path) if paths.len() == 1 && !options.answers => {
            return from_catalog::import(workspace, path, options);
        }
        Some(path) => {
            return Err(Error::Usage(format!(
                "{}: import a catalog alone, and without --answers",
                path.display()
            )));
        }
        None if options.evaluations.is_empty() && options.logics.is_empty() => {}
        None => {
            return Err(Error::Usage(
                "--evaluations and --logics choose from SMT-LIB's catalog, a SQLite file".into(),
            ));
        }
    }
    let read = paths.into_values().map(|path| Ok((path, read_results(path, options.answers, progress)?)));
    let read = read.collect::<Result<Vec<_>>>()?;
    progress.go_on()?;
    if options.keep_unmatched {
        workspace.create_if_missing()?;
    }
    let mut transaction = workspace.begin_with_runs()?;
    let mut files = Matched::of_all(read, &mut transaction, options, progress)?;
    files.sort_by_key(|file| file.results.is_list_of_benchmarks);
    let with_runs = &files[..files.partition_point(|file| !file.results.is_list_of_benchmarks)];
    stated_counts::add(&mut transaction, &files[with_runs.len()..])?;
    let new_answers = answers::add(&mut transaction, &files, &Sources::of(&files), options, progress)?;
    let mut added = counted(new_answers, "new answer");
    if !options.answers && !with_runs.is_empty() {
        let runs = runs::add(&mut transaction, with_runs, options, progress)?;
        added = if new_answers == 0 { runs } else { format!("{runs}, {added}") };
    }
    if !transaction.unjudged.is_empty() {
        progress.go_on()?;
        transaction.commit()?;
    }
    response(&files, "row", added)
}

/// `noun` says what a row of those files is.
fn response(files: &[Matched], noun: &str, added: String) -> Result<Response> {
    let rows = files.iter().map(|file| ImportedFile {
        file: file.path.to_string_lossy().into(),
        rows: file.total(),
        matched: file.matched(),
        kept: file.kept,
    });
    let summary = files.iter().map(|file| file.line(noun)).chain([added]).collect();
    Ok(Response::of_batch(batch_of::<ImportedFile>(rows)?).with_summary(summary))
}
