//! Brings in results that were measured elsewhere, and known answers.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use files::read_text;
use foldhash::{HashMap, HashSet};
use progress::{Progress, counted};
use results::import::{self, Instance, Row, match_rows};
use results::{Answer, Run};
use serde_json::json;
use twox_hash::XxHash3_128;

use super::Database;
use super::options::check_time_limit;
use crate::error::{Error, Result};
use crate::response::Response;
use crate::store::{Columns, FormulaId, Kind, Rows, RunFields, Table, Transaction, table_of};

/// How to import. Start from `default()` and set the fields that you need.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ImportOptions {
    /// The solvers become `NAME@ORIGIN`. By default it is the stem of each file.
    pub origin: Option<String>,
    /// The time limit in seconds under which the results were measured.
    pub timeout: Option<f64>,
    /// The files hold known answers, not runs.
    pub answers: bool,
    /// A path may match on its file name alone, whatever the rest of its folder does.
    pub by_file_name: bool,
}

/// The rows of one file that belong to an instance.
struct Matched<'a> {
    path: &'a Path,
    origin: String,
    /// How many rows the file has.
    total: usize,
    rows: Vec<(Row, &'a Instance<'a>)>,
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
    /// many `matched`.
    pub fn import(&self, paths: &[impl AsRef<Path>], options: &ImportOptions) -> Result<Response> {
        options.timeout.map(check_time_limit).transpose()?;
        self.respond(|database| {
            let (mut transaction, progress) = (database.begin()?, &database.progress);
            let batches = transaction
                .snapshot
                .read(Table::Instances, &["name", "formula", "logic", "needed_logic", "logic_fits"])?;
            let mut instances = Vec::new();
            for batch in &batches {
                let (name, formula, logic) =
                    (batch.texts("name"), batch.ints("formula"), batch.texts("logic"));
                let (needed_logic, logic_fits) = (batch.texts("needed_logic"), batch.bools("logic_fits"));
                let corrected = |row| needed_logic(row).filter(|_| logic_fits(row) == Some(false));
                let instance = |row| {
                    Some(Instance {
                        name: name(row)?,
                        logic: logic(row),
                        corrected_logic: corrected(row),
                        formula: FormulaId(formula(row)?),
                    })
                };
                instances.extend((0..batch.num_rows()).filter_map(instance));
            }
            let paths: BTreeSet<&Path> = paths.iter().map(AsRef::as_ref).collect();
            let files = paths.into_iter().map(|path| Matched::read(path, &instances, options, progress));
            let files = files.collect::<Result<Vec<_>>>()?;
            let (added, has_changed) = match options.answers {
                true => add_answers(&mut transaction, &files)?,
                false => add_runs(&mut transaction, runs_of(&files, options.timeout, progress))?,
            };
            if has_changed {
                transaction.commit_judged()?;
            }
            let line = |file: &Matched| {
                format!(
                    "{}: matched {} of {}\n",
                    file.path.display(),
                    file.rows.len(),
                    counted(file.total, "row")
                )
            };
            let rows =
                files.iter().map(|file| json!([file.path.to_string_lossy(), file.total, file.rows.len()]));
            let rows = table_of(&[("file", Kind::Text), ("rows", Kind::Int), ("matched", Kind::Int)], rows)?;
            Ok(Response::of_batch(rows).with_summary(files.iter().map(line).chain([added]).collect()))
        })
    }
}

impl<'a> Matched<'a> {
    fn read(
        path: &'a Path,
        instances: &'a [Instance],
        options: &ImportOptions,
        progress: &Progress,
    ) -> Result<Self> {
        let (text, shown) = (read_text(path)?, path.display());
        let read = match options.answers {
            true => import::answers(&text).map(|rows| import::Results { rows, ..Default::default() }),
            false => import::results(&text),
        };
        let import::Results { rows, lines_without_answer: silent } =
            read.map_err(|cause| Error::input(path, cause))?;
        if !silent.is_empty() {
            let count = counted(silent.len(), "run");
            progress.warn(&format!(
                "{shown}: {count} left out, since we find no answer in the output: line {}",
                some_of(&silent)
            ));
        }
        let is_logic = |folder: &str| analysis::division(folder).is_some();
        let places = match_rows(&rows, instances, is_logic, options.by_file_name);
        let (total, mut matched, mut strays) =
            (rows.len() + silent.len(), Vec::new(), BTreeMap::<_, BTreeSet<_>>::new());
        for (row, place) in rows.into_iter().zip(places) {
            match place {
                Ok(position) => matched.push((row, &instances[position])),
                Err(why) => _ = strays.entry(why).or_default().insert(row.instance),
            }
        }
        for (why, names) in strays {
            progress.warn(&format!(
                "{shown}: {} left out as {why}: {}",
                counted(names.len(), "name"),
                some_of(&names)
            ));
        }
        if matched.is_empty() {
            let total = counted(total, "row");
            return Err(Error::input(
                path,
                format!("none of its {total} has an answer and matches an instance; ingest those first"),
            ));
        }
        let origin = options
            .origin
            .clone()
            .unwrap_or_else(|| path.file_stem().unwrap_or_default().to_string_lossy().into());
        Ok(Matched { path, origin, total, rows: matched })
    }
}

/// The runs of `files` by their ids. An id depends on the solver, the instance and the repetition alone, so that
/// importing a row again finds the run that it made before.
fn runs_of(files: &[Matched], time_limit: Option<f64>, progress: &Progress) -> BTreeMap<String, Run> {
    let (mut runs, started) = (BTreeMap::new(), runner::now());
    let mut repetitions: HashMap<(String, &str), i64> = HashMap::default();
    let mut answers: HashMap<(String, FormulaId), Answer> = HashMap::default();
    for file in files {
        let (mut late, mut flips) = (0, BTreeSet::new());
        for (row, Instance { name, formula, .. }) in &file.rows {
            let (solver, result, formula) = (format!("{}@{}", row.solver, file.origin), row.answer, *formula);
            let key = solver.to_lowercase();
            if result.is_decided() {
                late += usize::from(time_limit.is_some_and(|limit| row.seconds > Some(limit)));
                if *answers.entry((key.clone(), formula)).or_insert(result) != result {
                    flips.insert(format!("{} on {name}", row.solver));
                }
            }
            let repetition =
                *repetitions.entry((key.clone(), name)).and_modify(|count| *count += 1).or_insert(1);
            let id = format!(
                "{:032x}",
                XxHash3_128::oneshot(format!("{key}\n{name}\n{}\n{repetition}", formula.0).as_bytes())
            );
            let seconds = row.seconds.or(time_limit.filter(|_| result == Answer::Timeout));
            let run = Run {
                run: id.clone(),
                formula,
                solver,
                result,
                seconds,
                time_limit,
                repetition,
                started,
                ..Run::default()
            };
            runs.insert(id, run);
        }
        let shown = file.path.display();
        if late > 0 {
            progress.warn(&format!(
                "{shown}: {} took longer than the time limit; they stand",
                counted(late, "answer")
            ));
        }
        if !flips.is_empty() {
            let cases = counted(flips.len(), "case");
            progress.warn(&format!(
                "{shown}: in {cases} a solver has both sat and unsat for one formula, which counts as wrong and unstable: {}",
                some_of(&flips)
            ));
        }
    }
    if time_limit.is_none() {
        progress
            .warn("without --timeout the time limit is unknown, and so is the PAR-2 of an unsolved instance");
    }
    runs
}

/// Returns a line that says what was added, and whether anything was.
fn add_runs(transaction: &mut Transaction, mut runs: BTreeMap<String, Run>) -> Result<(String, bool)> {
    let (mut replaced, mut spellings) = (HashSet::default(), HashMap::default());
    let measurements = |run: &Run| (run.result, run.seconds, run.time_limit);
    for old in transaction.snapshot.segment_runs(RunFields::WithoutTexts, |_, solver| solver.contains('@'))? {
        match runs.get(&old.run) {
            Some(new) if measurements(new) == measurements(&old) => _ = runs.remove(&old.run),
            Some(_) => _ = replaced.insert(old.run),
            None => {}
        }
        spellings.entry(old.solver.to_lowercase()).or_insert(old.solver);
    }
    if !replaced.is_empty() {
        transaction.remove_runs(&replaced)?;
    }
    // Names ignore case, so each solver keeps one spelling.
    for run in runs.values_mut() {
        run.solver = spellings.entry(run.solver.to_lowercase()).or_insert_with(|| run.solver.clone()).clone();
    }
    let line = format!("{} added, {} replaced", counted(runs.len() - replaced.len(), "run"), replaced.len());
    let has_changed = !runs.is_empty();
    transaction.append_runs(runs.into_values().collect()).map(|()| (line, has_changed))
}

/// Adds known answers, in place of those that the same origin gave for the same formulas.
fn add_answers(transaction: &mut Transaction, files: &[Matched]) -> Result<(String, bool)> {
    let mut answers: BTreeMap<(i64, String), Answer> = BTreeMap::new();
    for batch in transaction.snapshot.read(Table::Answers, &[])? {
        let (formula, answer, origin) = (batch.ints("formula"), batch.texts("answer"), batch.texts("origin"));
        let entry = |row| Some(((formula(row)?, origin(row)?.into()), Answer::named(answer(row)?)?));
        answers.extend((0..batch.num_rows()).filter_map(entry));
    }
    let (before, mut stated) = (answers.clone(), HashMap::default());
    for file in files {
        for (row, Instance { name, formula, .. }) in
            file.rows.iter().filter(|(row, _)| row.answer.is_decided())
        {
            if let Some((other, earlier)) = stated.insert(formula, (name, row.answer))
                && earlier != row.answer
            {
                return Err(Error::input(
                    file.path,
                    format!("{other} and {name} are the same formula, but their answers differ"),
                ));
            }
            answers.insert((formula.0, file.origin.clone()), row.answer);
        }
    }
    let new = answers.iter().filter(|(key, answer)| before.get(key) != Some(answer)).count();
    let mut rows = Rows::new(Table::Answers);
    for ((formula, origin), answer) in &answers {
        rows.int("formula", *formula).text("answer", answer.name()).text("origin", origin.as_str());
    }
    transaction.clear(Table::Answers);
    transaction.append(Table::Answers, &[rows.finish()?])?;
    Ok((counted(new, "new answer"), new > 0))
}
