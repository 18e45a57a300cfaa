//! Brings in results that were measured elsewhere, and known answers. This file finds the instance of each row.

mod answers;
mod runs;
mod stated_counts;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use progress::{Progress, counted};
use results::import::{Results, Row};
use serde_json::json;

use super::Database;
use super::options::check_time_limit;
use crate::error::{Error, Result};
use crate::ingest::absent::{self, Named};
use crate::ingest::{origin_of, read_results};
use crate::response::Response;
use crate::store::{Kind, Transaction, table_of};

/// How to import. Start from `default()` and set the fields that you need.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ImportOptions {
    /// The solvers become `NAME@ORIGIN`. By default it is the name of each file, without extensions.
    pub origin: Option<String>,
    /// The time limit in seconds under which the results were measured.
    pub timeout: Option<f64>,
    /// The files hold known answers, not runs.
    pub answers: bool,
    /// A path may match on its file name alone, whatever the rest of its folder does.
    pub by_file_name: bool,
    /// Keeps the results whose files the store does not have, as instances without content.
    pub keep_unmatched: bool,
}

/// A result file, and the instance of each benchmark that it names.
struct Matched<'a> {
    path: &'a Path,
    origin: String,
    results: Results,
    /// In the order of `results.files`.
    instances: Vec<Option<Named>>,
    /// How many rows are on instances without content that this import made.
    kept: usize,
}

/// The first few of `items`, for a message.
fn some_of(items: impl IntoIterator<Item = impl ToString>) -> String {
    let mut items = items.into_iter().map(|item| item.to_string());
    let first: Vec<String> = items.by_ref().take(5).collect();
    first.join(", ") + if items.next().is_some() { ", ..." } else { "" }
}

impl Database {
    /// Imports the result files `paths`, or stores nothing if one is faulty. A row that was imported before under
    /// the same origin is replaced if it differs. The rows say for each `file` how many `rows` it has and how
    /// many `matched`, and how many others were `kept`.
    pub fn import(&self, paths: &[impl AsRef<Path>], options: &ImportOptions) -> Result<Response> {
        options.timeout.map(check_time_limit).transpose()?;
        self.respond(|database| {
            let (paths, progress): (BTreeSet<&Path>, _) =
                (paths.iter().map(AsRef::as_ref).collect(), &database.progress);
            let read = paths.into_iter().map(|path| Ok((path, read_results(path, options.answers)?)));
            let read = read.collect::<Result<Vec<_>>>()?;
            progress.go_on()?;
            if options.keep_unmatched {
                database.create_if_missing()?;
            }
            let mut transaction = database.begin()?;
            let files = read
                .into_iter()
                .map(|(path, results)| Matched::of(path, results, &mut transaction, options, progress));
            let mut files = files.collect::<Result<Vec<_>>>()?;
            files.sort_by_key(|file| file.results.is_list_of_benchmarks);
            let with_runs = &files[..files.partition_point(|file| !file.results.is_list_of_benchmarks)];
            stated_counts::add(&mut transaction, &files[with_runs.len()..])?;
            let new_answers = answers::add(&mut transaction, &files, options.answers, progress)?;
            let mut added = counted(new_answers, "new answer");
            if !options.answers && !with_runs.is_empty() {
                let runs = runs::add(&mut transaction, with_runs, options.timeout, progress)?;
                added = if new_answers == 0 { runs } else { format!("{runs}, {added}") };
            }
            if !transaction.unjudged.is_empty() {
                progress.go_on()?;
                transaction.commit()?;
            }
            let rows = files
                .iter()
                .map(|file| json!([file.path.to_string_lossy(), file.total(), file.matched(), file.kept]));
            let columns =
                [("file", Kind::Text), ("rows", Kind::Int), ("matched", Kind::Int), ("kept", Kind::Int)];
            let summary = files.iter().map(Matched::line).chain([added]).collect();
            Ok(Response::of_batch(table_of(&columns, rows)?).with_summary(summary))
        })
    }
}

impl<'a> Matched<'a> {
    fn of(
        path: &'a Path,
        results: Results,
        transaction: &mut Transaction,
        options: &ImportOptions,
        progress: &Progress,
    ) -> Result<Self> {
        let (shown, silent) = (path.display(), &results.lines_without_answer);
        if !silent.is_empty() {
            let (count, lines) = (counted(silent.len(), "run"), some_of(silent));
            progress.warn(&format!(
                "{shown}: {count} left out, since we find no answer in the output: line {lines}"
            ));
        }
        let origin = options.origin.clone().unwrap_or_else(|| origin_of(path));
        let files = Vec::from_iter(&results.files);
        let mut matches = absent::match_files(&transaction.snapshot, &files, options.by_file_name)?;
        let was_matched: Vec<bool> = matches.iter().map(Result::is_ok).collect();
        if options.keep_unmatched {
            let strays: Vec<usize> = (0..files.len()).filter(|&index| !was_matched[index]).collect();
            let added =
                absent::add(transaction, &Vec::from_iter(strays.iter().map(|&index| files[index])), &origin)?;
            for (index, named) in strays.into_iter().zip(added) {
                named.into_iter().for_each(|named| matches[index] = Ok(named));
            }
        }
        let mut strays: BTreeMap<_, BTreeSet<&str>> = BTreeMap::new();
        for (file, why) in
            files.iter().zip(&matches).filter_map(|(file, found)| Some((file, found.as_ref().err()?)))
        {
            strays.entry(why).or_default().insert(&file.path);
        }
        for (why, names) in strays {
            progress.warn(&format!(
                "{shown}: {} left out as {why}: {}",
                counted(names.len(), "name"),
                some_of(&names)
            ));
        }
        let kept =
            results.rows.iter().filter(|row| !was_matched[row.file] && matches[row.file].is_ok()).count();
        let instances = matches.into_iter().map(Result::ok).collect();
        let matched = Matched { path, origin, results, instances, kept };
        if matched.rows().next().is_none() {
            let (total, cure) =
                (counted(matched.total(), "row"), "ingest those first, or pass --keep-unmatched");
            return Err(Error::input(
                path,
                format!("none of its {total} has an answer and matches an instance; {cure}"),
            ));
        }
        Ok(matched)
    }

    /// The rows that have an instance.
    fn rows(&self) -> impl Iterator<Item = (&Row, &Named)> {
        self.results.rows.iter().filter_map(|row| Some((row, self.instances[row.file].as_ref()?)))
    }

    fn total(&self) -> usize {
        self.results.rows.len() + self.results.lines_without_answer.len()
    }

    fn matched(&self) -> usize {
        self.rows().count() - self.kept
    }

    fn line(&self) -> String {
        let kept = if self.kept == 0 {
            String::new()
        } else {
            format!(", and kept {} without their files", self.kept)
        };
        format!(
            "{}: matched {} of {}{kept}\n",
            self.path.display(),
            self.matched(),
            counted(self.total(), "row")
        )
    }
}
