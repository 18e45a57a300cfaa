//! Imports SMT-LIB's catalog. Its benchmarks are matched like the rows of any file, and each evaluation is an origin.

use std::path::Path;

use catalog::{Answers, Benchmarks, Catalog, Entry, Evaluations};
use datafusion::arrow::compute::kernels::cast_utils::string_to_timestamp_nanos;
use foldhash::HashMap;
use progress::Progress;
use rayon::prelude::*;
use results::Purpose;
use results::import::{Measured, Results, Row, StatedLimits};
use wording::counted;

use super::matched::Matched;
use super::new_runs::{self, ImportedSolver, NewRun};
use super::sources::Sources;
use super::{ImportOptions, answers, catalog_tables, some_of};
use crate::error::{Error, Result};
use crate::ingest::absent::Named;
use crate::response::Response;
use crate::store::{Entrant, FormulaSet};
use crate::workspace::Workspace;

/// The benchmarks as the rows of a list, and the position of each among its files. With `only_with_runs` the others
/// have none.
fn list_of(
    benchmarks: &Benchmarks,
    answers: &Answers,
    only_with_runs: bool,
) -> (Results, Vec<Option<usize>>) {
    let mut is_listed = vec![!only_with_runs; benchmarks.all.len()];
    answers.entries.iter().for_each(|entry| is_listed[entry.benchmark as usize] = true);
    let mut list = Results { is_list_of_benchmarks: true, ..Results::default() };
    let mut files = vec![None; benchmarks.all.len()];
    for (position, benchmark) in
        benchmarks.all.iter().enumerate().filter(|&(position, _)| is_listed[position])
    {
        let file = list.files.insert_full(benchmark.file.clone()).0;
        list.rows.push(Row {
            file,
            solver: 0,
            measured: Measured { expected: benchmark.status, ..Measured::default() },
        });
        files[position] = Some(file);
    }
    (list, files)
}

/// One for each entrant of `answers`. Names ignore case, so the spelling that is `stored`, or else the first, stands for all.
fn entrants(
    answers: &Answers,
    evaluations: &Evaluations,
    stored: impl Iterator<Item = String>,
) -> Vec<Entrant> {
    let mut spellings: HashMap<String, String> = stored.map(|name| (name.to_lowercase(), name)).collect();
    let entrant = |entrant: &catalog::Entrant| {
        let evaluation = evaluations.all[entrant.evaluation].evaluation.clone();
        let name = format!("{}@{evaluation}", entrant.name);
        Entrant {
            solver: spellings.entry(name.to_lowercase()).or_insert(name).clone(),
            evaluation,
            solver_family: entrant.family.clone().unwrap_or_else(|| entrant.name.clone()),
        }
    };
    answers.entrants.iter().map(entrant).collect()
}

/// As it runs a file of one query, and as it runs a script.
fn solvers_of(entrant: &Entrant, evaluation: &catalog::Evaluation) -> [ImportedSolver; 2] {
    let date = evaluation.date.as_ref().and_then(|date| string_to_timestamp_nanos(date).ok());
    let started = date.map_or_else(runner::now, |nanoseconds| (nanoseconds / 1_000_000_000) as f64);
    [Purpose::PLAIN, Purpose::INCREMENTAL].map(|purpose| ImportedSolver {
        name: entrant.solver.clone(),
        key: entrant.solver.to_lowercase(),
        arguments: String::new(),
        purpose,
        limits: StatedLimits {
            seconds: evaluation.time_limit,
            cpu_seconds: None,
            mebibytes: evaluation.memory_limit,
        },
        started,
    })
}

/// For each of `keys` how many different ones are less.
fn ranks<K: Ord + Copy>(keys: &[K]) -> Vec<u32> {
    let mut sorted = keys.to_vec();
    sorted.sort_unstable();
    sorted.dedup();
    keys.iter().map(|key| sorted.partition_point(|other| other < key) as u32).collect()
}

/// Sorts by the formula and the key of the solver, and numbers the runs of one solver on one instance. Returns how many
/// of those are not the first.
fn sort_and_number(entries: &mut [Entry], instances: &[Option<&Named>], keys: &[&str]) -> usize {
    let formulas =
        Vec::from_iter(instances.iter().map(|named| named.map_or(0, |named| named.formula.0 as u32)));
    let names = ranks(&Vec::from_iter(instances.iter().map(|named| named.map(|named| named.name.as_str()))));
    let solvers = ranks(keys);
    let formula = |entry: &Entry| formulas[entry.benchmark as usize];
    let subject = |entry: &Entry| {
        (solvers[entry.entrant as usize], entry.is_of_script, names[entry.benchmark as usize])
    };
    entries.par_sort_unstable_by_key(formula);
    let number = |entries: &mut [Entry]| {
        // Until now `repetition` has the order in the catalog, so that a second import gives the same numbers.
        entries.sort_unstable_by_key(|entry| (subject(entry), entry.repetition));
        for alike in entries.chunk_by_mut(|a, b| subject(a) == subject(b)) {
            alike.iter_mut().zip(1..).for_each(|(entry, repetition)| entry.repetition = repetition);
        }
        entries.iter().filter(|entry| entry.repetition > 1).count()
    };
    entries.par_chunk_by_mut(|a, b| formula(a) == formula(b)).map(number).sum()
}

fn warn_of_oddities(answers: &Answers, evaluations: &Evaluations, progress: &Progress) {
    if answers.dangling > 0 {
        let results = counted(answers.dangling, "result");
        progress.warn(&format!(
            "{results} left out, since the catalog lacks the query, the solver or the evaluation"
        ));
    }
    if let untimed @ 1.. = answers.entries.iter().filter(|entry| entry.lacks_time()).count() {
        progress.note(&format!(
            "The time of {} is not known. Each counts, and is charged the whole limit.",
            counted(untimed, "answer")
        ));
    }
    let unlimited = Vec::from_iter(
        evaluations.all.iter().filter(|one| one.time_limit.is_none()).map(|one| &one.evaluation),
    );
    if !unlimited.is_empty() {
        progress.note(&format!(
            "The catalog has no time limit for {}, so no run there is a timeout; --timeout states one.",
            some_of(unlimited)
        ));
    }
}

pub(super) fn import(workspace: &Workspace, path: &Path, options: &ImportOptions) -> Result<Response> {
    read_and_store(workspace, path, options).map_err(|error| match error {
        catalog_tables::Failure::OfStore(error) => error,
        catalog_tables::Failure::OfCatalog(catalog::Error::Interrupted(_)) => Error::Interrupted,
        catalog_tables::Failure::OfCatalog(catalog::Error::Unknown(cause)) => Error::Usage(cause),
        catalog_tables::Failure::OfCatalog(cause) => {
            Error::input(path, format!("{cause}; nothing was stored"))
        }
    })
}

fn read_and_store(
    workspace: &Workspace,
    path: &Path,
    options: &ImportOptions,
) -> Result<Response, catalog_tables::Failure> {
    let progress = &workspace.progress;
    let catalog = Catalog::open(path, progress)?;
    let mut evaluations = catalog.evaluations(&options.evaluations, options.timeout)?;
    if let Some(label) = &options.origin {
        evaluations.all.iter_mut().for_each(|one| one.evaluation = format!("{label} {}", one.evaluation));
    }
    let benchmarks = catalog.benchmarks(&options.logics)?;
    let mut answers = catalog.answers(&benchmarks, &evaluations)?;
    let (list, files) = list_of(&benchmarks, &answers, !options.evaluations.is_empty());
    if list.rows.is_empty() {
        return Err(
            Error::input(path, "what is chosen of the catalog has no benchmark; nothing was stored").into()
        );
    }
    warn_of_oddities(&answers, &evaluations, progress);

    workspace.create_if_missing()?;
    let mut transaction = workspace.begin_with_runs()?;
    let keeping = ImportOptions { keep_unmatched: true, ..options.clone() };
    let matched = Matched::of_all(vec![(path, list)], &mut transaction, &keeping, progress)?;
    let file = &matched[0];
    let instances = Vec::from_iter(files.into_iter().map(|position| file.instance(position?)));
    let entrants = entrants(
        &answers,
        &evaluations,
        transaction.snapshot.solvers()?.into_iter().map(|stored| stored.solver),
    );
    catalog_tables::add(&mut transaction, &catalog, &benchmarks, &evaluations, &instances)?;
    catalog_tables::add_entrants(&mut transaction, &evaluations, &entrants)?;
    drop(benchmarks);

    let is_whole = options.evaluations.is_empty() && options.logics.is_empty();
    let within =
        (!is_whole).then(|| FormulaSet::from_iter(instances.iter().flatten().map(|named| named.formula)));
    let origins = evaluations.all.iter().map(|one| one.evaluation.as_str()).chain([file.origin.as_str()]);
    let sources = Sources::of_origins(origins.map(|origin| (origin, file)), within);
    let new_answers = answers::add(&mut transaction, &matched, &sources, options, progress)?;

    let of_entrant = |(entrant, stated): (&Entrant, &catalog::Entrant)| {
        solvers_of(entrant, &evaluations.all[stated.evaluation])
    };
    let solvers = Vec::from_iter(entrants.iter().zip(&answers.entrants).map(of_entrant));
    let mut entries = std::mem::take(&mut answers.entries);
    entries.retain(|entry| instances[entry.benchmark as usize].is_some());
    entries.iter_mut().zip(0..).for_each(|(entry, position)| entry.repetition = position);
    let keys = Vec::from_iter(solvers.iter().map(|[solver, _]| solver.key.as_str()));
    if let repeated @ 1.. = sort_and_number(&mut entries, &instances, &keys) {
        progress.note(&format!(
            "The catalog repeats {}. Like any repetitions, they count by their median.",
            counted(repeated, "run")
        ));
    }
    let view = |entry: &Entry| NewRun {
        file,
        instance: instances[entry.benchmark as usize].expect("the other entries are gone"),
        solver: &solvers[entry.entrant as usize][usize::from(entry.is_of_script)],
        measured: answers.measured(entry),
        repetition: entry.repetition as usize,
    };
    let runs = new_runs::store(&mut transaction, entries, view, &sources, options, progress)?;
    let task = progress.start("steps of judging", None);
    transaction.commit()?;
    drop(task);
    let added = format!(
        "{}: {runs}, {}",
        counted(evaluations.all.len(), "evaluation"),
        counted(new_answers, "new answer")
    );
    Ok(super::response(&matched, "benchmark", added)?)
}
