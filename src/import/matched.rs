//! Finds the instance of each row of the result files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use progress::Progress;
use results::import::{ForeignFile, Mismatch, Results, Row};
use wording::counted;

use super::{ImportOptions, some_of};
use crate::error::{Error, Result};
use crate::ingest::absent::{self, Named};
use crate::ingest::origin_of;
use crate::store::Transaction;

/// A result file, and the instance of each benchmark that it names.
pub(super) struct Matched<'a> {
    pub(super) path: &'a Path,
    /// As the column `imported_from` has it. A pipe has none, since its name says nothing of its content.
    pub(super) source: Option<String>,
    pub(super) origin: String,
    pub(super) results: Results,
    /// In the order of `results.files`.
    instances: Vec<Result<Named, Mismatch>>,
    /// How many rows are on instances without content that this import made.
    pub(super) kept: usize,
}

impl<'a> Matched<'a> {
    /// All files are matched in one go, which takes no longer than their rows in one file would.
    pub(super) fn of_all(
        read: Vec<(&'a Path, Results)>,
        transaction: &mut Transaction,
        options: &ImportOptions,
        progress: &Progress,
    ) -> Result<Vec<Self>> {
        let origins: Vec<String> =
            read.iter().map(|(path, _)| options.origin.clone().unwrap_or_else(|| origin_of(path))).collect();
        let lists: Vec<Vec<&ForeignFile>> =
            read.iter().map(|(_, results)| results.files.iter().collect()).collect();
        let mut matches = absent::match_files(&transaction.snapshot, &lists, options.by_file_name)?;
        progress.go_on()?;
        let was_matched: Vec<Vec<bool>> =
            matches.iter().map(|list| list.iter().map(Result::is_ok).collect()).collect();
        if options.keep_unmatched {
            let places = |list: usize| (0..lists[list].len()).map(move |position| (list, position));
            let strays: Vec<(usize, usize)> = (0..lists.len())
                .flat_map(places)
                .filter(|&(list, position)| !was_matched[list][position])
                .collect();
            let files =
                strays.iter().map(|&(list, position)| (lists[list][position], origins[list].as_str()));
            let added = absent::add(transaction, &Vec::from_iter(files))?;
            for ((list, position), named) in strays.into_iter().zip(added) {
                named.into_iter().for_each(|named| matches[list][position] = Ok(named));
            }
        }
        let mut files = Vec::new();
        for (((path, results), origin), (instances, was_matched)) in
            read.into_iter().zip(origins).zip(matches.into_iter().zip(was_matched))
        {
            progress.go_on()?;
            let kept = results
                .rows
                .iter()
                .filter(|row| !was_matched[row.file] && instances[row.file].is_ok())
                .count();
            let source = path
                .canonicalize()
                .ok()
                .filter(|path| path.is_file())
                .map(|path| path.to_string_lossy().into());
            let file = Matched { path, source, origin, results, instances, kept };
            file.tell_what_is_left_out(progress)?;
            files.push(file);
        }
        Ok(files)
    }

    fn tell_what_is_left_out(&self, progress: &Progress) -> Result<()> {
        let shown = self.path.display();
        let Results { lines_without_answer: silent, unread_columns, files, .. } = &self.results;
        if !silent.is_empty() {
            let count = counted(silent.len(), "run");
            progress.warn(&format!(
                "{shown}: {count} left out, since we find no answer in the output: line {}",
                some_of(silent)
            ));
        }
        if let lines @ [_, ..] = &self.results.lines_without_time[..] {
            let count = counted(lines.len(), "run");
            progress.warn(&format!(
                "{shown}: {count} left out, since a word stands in place of the time: line {}",
                some_of(lines)
            ));
        }
        if !unread_columns.is_empty() {
            let count = counted(unread_columns.len(), "column");
            progress.note(&format!("{shown}: {count} not imported: {}", some_of(unread_columns)));
        }
        let mut strays: BTreeMap<_, BTreeSet<&str>> = BTreeMap::new();
        for (file, why) in
            files.iter().zip(&self.instances).filter_map(|(file, found)| Some((file, found.as_ref().err()?)))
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
        if self.rows().next().is_none() {
            let total = counted(self.total(), "row");
            let cure = "ingest those first, or pass --keep-unmatched";
            return Err(Error::input(
                self.path,
                format!("none of its {total} has an answer and matches an instance; {cure}"),
            ));
        }
        Ok(())
    }

    /// The rows that have an instance.
    pub(super) fn rows(&self) -> impl Iterator<Item = (&Row, &Named)> {
        self.results.rows.iter().filter_map(|row| Some((row, self.instances[row.file].as_ref().ok()?)))
    }

    /// That of the file at `position` in its results.
    pub(super) fn instance(&self, position: usize) -> Option<&Named> {
        self.instances[position].as_ref().ok()
    }

    pub(super) fn total(&self) -> usize {
        let Results { rows, lines_without_answer, lines_without_time, .. } = &self.results;
        rows.len() + lines_without_answer.len() + lines_without_time.len()
    }

    pub(super) fn matched(&self) -> usize {
        self.rows().count() - self.kept
    }

    /// `noun` says what a row is.
    pub(super) fn line(&self, noun: &str) -> String {
        let kept = match self.kept {
            0 => String::new(),
            kept => format!(", and kept {kept} without their files"),
        };
        format!(
            "{}: matched {} of {}{kept}\n",
            self.path.display(),
            self.matched(),
            counted(self.total(), noun)
        )
    }
}
