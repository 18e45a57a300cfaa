//! Brings in results that were measured elsewhere, and known answers.

mod formats;
mod names;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use datafusion::arrow::array::BooleanArray;
use datafusion::arrow::compute::filter_record_batch;
use foldhash::HashMap;
use twox_hash::XxHash3_128;

use super::answer::Answer;
use crate::config::read_text;
use crate::error::{Error, Result};
use crate::progress::{Progress, counted};
use crate::store::{Columns, FormulaId, Rows, Run, Table, Transaction};
use formats::Row;
use names::Names;

/// A row with the name and the formula of its instance.
type Placed = (Row, String, FormulaId);

/// The rows of `path` that belong to an instance, and a line that says how many those are.
fn matched(path: &Path, rows: Vec<Row>, names: &Names, progress: &Progress) -> Result<(Vec<Placed>, String)> {
    let total = rows.len();
    let matches = names.match_all(rows.iter().map(|row| row.instance.as_str()));
    let mut strays: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (foreign, found) in &matches {
        if let Err(why) = found {
            strays.entry(why).or_default().push(foreign);
        }
    }
    for (why, paths) in strays {
        let more = if paths.len() > 5 { ", ..." } else { "" };
        progress.warn(&format!(
            "{}: {} {why}: {}{more}",
            path.display(),
            counted(paths.len(), "name"),
            paths[..paths.len().min(5)].join(", ")
        ));
    }
    let place =
        |row: Row| matches.get(&row.instance)?.ok().map(|(name, formula)| (row, name.to_owned(), formula));
    let rows: Vec<_> = rows.into_iter().filter_map(place).collect();
    if rows.is_empty() {
        return Err(Error::input(
            path,
            format!("none of its {} matches an instance; ingest those first", counted(total, "row")),
        ));
    }
    let summary = format!("{}: matched {} of {}", path.display(), rows.len(), counted(total, "row"));
    Ok((rows, summary))
}

fn origin_of(path: &Path, origin: Option<&str>) -> String {
    origin.map_or_else(|| path.file_stem().unwrap_or_default().to_string_lossy().into(), String::from)
}

/// Adds the runs of `files`. A row that was imported before under the same origin is replaced if it differs.
/// Returns a summary, and whether anything changed.
pub(crate) fn import_results(
    transaction: &mut Transaction,
    files: &[PathBuf],
    origin: Option<&str>,
    time_limit: Option<f64>,
    progress: &Progress,
) -> Result<(String, bool)> {
    let names = Names::read(&transaction.snapshot)?;
    let (mut runs, mut summary) = (BTreeMap::new(), String::new());
    let mut repetitions: HashMap<(String, String), i64> = HashMap::default();
    for path in files.iter().collect::<BTreeSet<_>>() {
        let rows = formats::results(&read_text(path)?).map_err(|cause| Error::input(path, cause))?;
        let (rows, line) = matched(path, rows, &names, progress)?;
        let late = |row: &Row| {
            matches!(row.answer, Answer::Sat | Answer::Unsat)
                && time_limit.is_some_and(|limit| row.seconds > Some(limit))
        };
        match rows.iter().filter(|(row, ..)| late(row)).count() {
            0 => {}
            late => progress.warn(&format!(
                "{}: {} took longer than the time limit; they stand",
                path.display(),
                counted(late, "answer")
            )),
        }
        for (row, name, formula) in rows {
            let solver = format!("{}@{}", row.solver, origin_of(path, origin));
            let repetition = *repetitions
                .entry((solver.to_lowercase(), name.clone()))
                .and_modify(|count| *count += 1)
                .or_insert(1);
            let key = format!("{}\n{name}\n{}\n{repetition}", solver.to_lowercase(), formula.0);
            let id = format!("{:032x}", XxHash3_128::oneshot(key.as_bytes()));
            let seconds = row.seconds.or(time_limit.filter(|_| row.answer == Answer::Timeout));
            let run = Run {
                run: id.clone(),
                formula,
                solver,
                result: row.answer.name().into(),
                seconds,
                time_limit,
                repetition,
                ..Run::default()
            };
            runs.insert(id, Run { started: super::run::now(), ..run });
        }
        summary += &(line + "\n");
    }
    if time_limit.is_none() {
        progress
            .warn("without --timeout the time limit is unknown, and so is the PAR-2 of an unsolved instance");
    }

    let (mut replaced, mut spellings) = (BTreeSet::new(), HashMap::default());
    for batch in
        transaction.snapshot.read(Table::Runs, &["run", "solver", "result", "seconds", "time_limit"])?
    {
        let ([id, solver, result], [seconds, limit]) = (
            ["run", "solver", "result"].map(|name| batch.texts(name)),
            ["seconds", "time_limit"].map(|name| batch.floats(name)),
        );
        for (row, id, solver) in (0..batch.num_rows()).filter_map(|row| Some((row, id(row)?, solver(row)?))) {
            spellings.entry(solver.to_lowercase()).or_insert_with(|| solver.to_owned());
            match runs.get(id) {
                Some(new)
                    if (Some(new.result.as_str()), new.seconds, new.time_limit)
                        == (result(row), seconds(row), limit(row)) =>
                {
                    _ = runs.remove(id)
                }
                Some(_) => _ = replaced.insert(id.to_owned()),
                None => {}
            }
        }
    }
    if !replaced.is_empty() {
        transaction.rewrite(Table::Runs, 0, |batch| {
            let keep: BooleanArray = (0..batch.num_rows())
                .map(batch.texts("run"))
                .map(|id| id.map(|id| !replaced.contains(id)))
                .collect();
            Ok(filter_record_batch(&batch, &keep)?)
        })?;
    }
    // Names ignore case, so each solver keeps one spelling.
    runs.values_mut().for_each(|run| {
        run.solver = spellings.entry(run.solver.to_lowercase()).or_insert_with(|| run.solver.clone()).clone()
    });
    let changed = !runs.is_empty();
    summary += &format!("{} added, {} replaced", counted(runs.len() - replaced.len(), "run"), replaced.len());
    transaction.append_runs(runs.into_values().collect())?;
    Ok((summary, changed))
}

/// Adds known answers, in place of those that the same origin gave for the same formulas.
pub(crate) fn import_answers(
    transaction: &mut Transaction,
    files: &[PathBuf],
    origin: Option<&str>,
    progress: &Progress,
) -> Result<(String, bool)> {
    let names = Names::read(&transaction.snapshot)?;
    let mut answers: BTreeMap<(i64, String), String> = BTreeMap::new();
    for batch in transaction.snapshot.read(Table::Answers, &[])? {
        let (formula, answer, origin) = (batch.ints("formula"), batch.texts("answer"), batch.texts("origin"));
        answers.extend(
            (0..batch.num_rows())
                .filter_map(|row| Some(((formula(row)?, origin(row)?.into()), answer(row)?.into()))),
        );
    }
    let (before, mut summary, mut stated) = (answers.clone(), String::new(), HashMap::default());
    for path in files {
        let rows = formats::answers(&read_text(path)?).map_err(|cause| Error::input(path, cause))?;
        let (rows, line) = matched(path, rows, &names, progress)?;
        for (row, name, formula) in rows.into_iter().filter(|(row, ..)| row.answer != Answer::Unknown) {
            if let Some((other, _)) = stated
                .insert(formula, (name.clone(), row.answer))
                .filter(|(_, earlier)| *earlier != row.answer)
            {
                return Err(Error::input(
                    path,
                    format!("{other} and {name} are the same formula, but their answers differ"),
                ));
            }
            answers.insert((formula.0, origin_of(path, origin)), row.answer.name().into());
        }
        summary += &(line + "\n");
    }
    let new = answers.iter().filter(|(key, answer)| before.get(key) != Some(answer)).count();
    let mut rows = Rows::new(Table::Answers);
    for ((formula, origin), answer) in &answers {
        rows.int("formula", *formula).text("answer", answer.as_str()).text("origin", origin.as_str());
    }
    transaction.clear(Table::Answers);
    transaction.append(Table::Answers, &[rows.finish()?])?;
    Ok((summary + &counted(new, "new answer"), new > 0))
}
