//! Stores the rows of imported files as runs.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use progress::{Progress, counted};
use rayon::prelude::*;
use results::import::{ForeignSolver, Limits, Measured};
use results::{Answer, Mode, Run};

use super::{Matched, some_of};
use crate::error::Result;
use crate::ingest::absent::Named;
use crate::store::{RunFields, StoredSolver, Transaction};

/// A solver of one result file, as the store will know it.
struct ImportedSolver {
    name: String,
    /// Names ignore case, so this is the name in lower case.
    key: String,
    arguments: String,
    mode: Mode,
    limits: Limits,
}

/// A run that is still as small as its row.
struct NewRun<'a> {
    instance: &'a Named,
    solver: &'a ImportedSolver,
    measured: &'a Measured,
    repetition: i64,
}

impl NewRun<'_> {
    fn id(&self) -> String {
        self.instance.run_id(&self.solver.key, self.solver.mode, self.repetition)
    }

    fn run(&self, started: f64) -> Run {
        let (ImportedSolver { name, arguments, mode, limits, .. }, measured) = (self.solver, self.measured);
        Run {
            run: self.id(),
            formula: self.instance.formula,
            solver: name.clone(),
            arguments: arguments.clone(),
            mode: *mode,
            result: measured.answer,
            seconds: measured.seconds.or(limits.seconds.filter(|_| measured.answer == Answer::Timeout)),
            cpu_seconds: measured.cpu_seconds,
            peak_memory: measured.peak_memory,
            model_check: measured.model_check,
            correct_answers: measured.queries.map(|[correct, _]| correct.into()),
            wrong_answers: measured.queries.map(|[_, wrong]| wrong.into()),
            time_limit: limits.seconds,
            cpu_limit: limits.cpu_seconds,
            memory_limit: limits.mebibytes,
            repetition: self.repetition,
            started,
            is_auto: true,
            competition_track: measured.track,
            core_size: measured.core_size.map(i64::from),
            has_refuted_core: measured.has_refuted_core,
            ..Run::default()
        }
    }
}

fn arguments_of(solver: &ForeignSolver) -> String {
    let stated: Vec<&str> =
        solver.variant.iter().map(String::as_str).filter(|part| !part.is_empty()).collect();
    if stated.is_empty() { String::new() } else { serde_json::Value::from(stated).to_string() }
}

/// `NAME@ORIGIN`, or `NAME/TRACK/CONFIGURATION@ORIGIN` where the origin has the solver in several variants.
/// `siblings` are the solvers that this import gives the same origin. A variant keeps the name that it has in `stored`.
fn name_of(
    solver: &ForeignSolver,
    origin: &str,
    siblings: &[&ForeignSolver],
    stored: &[StoredSolver],
) -> String {
    let (start, end) = (solver.name.to_lowercase(), format!("@{}", origin.to_lowercase()));
    let is_variant = |own: &&StoredSolver| {
        let name = own.solver.to_lowercase();
        let middle = name.strip_suffix(&end).and_then(|name| name.strip_prefix(&start));
        let is_qualified = |middle: &str| middle.starts_with('/') && !own.arguments.is_empty();
        own.version.is_empty() && middle.is_some_and(|middle| middle.is_empty() || is_qualified(middle))
    };
    let (arguments, variants) = (arguments_of(solver), Vec::from_iter(stored.iter().filter(is_variant)));
    if let Some(same) = variants.iter().find(|own| own.arguments == arguments) {
        return same.solver.clone();
    }
    let has_stored_rival = variants.iter().any(|own| own.mode == solver.mode);
    let rivals =
        || siblings.iter().filter(|other| other.mode == solver.mode && other.name.to_lowercase() == start);
    let differs =
        |part: usize| has_stored_rival || rivals().any(|other| other.variant[part] != solver.variant[part]);
    let parts = (0..2).filter(|&part| differs(part)).map(|part| &solver.variant[part]);
    let suffix: String = parts.filter(|part| !part.is_empty()).map(|part| format!("/{part}")).collect();
    // The first spelling of a name stands for all.
    format!("{}{suffix}@{origin}", rivals().next().map_or(&solver.name, |first| &first.name))
}

/// For each of `files` its solvers, in their order there.
fn solvers_of(
    files: &[Matched],
    stored: &[StoredSolver],
    time_limit: Option<f64>,
) -> Vec<Vec<ImportedSolver>> {
    let of_file = |file: &Matched| {
        let of_origin =
            files.iter().filter(|other| other.origin.to_lowercase() == file.origin.to_lowercase());
        let siblings: Vec<&ForeignSolver> =
            of_origin.flat_map(|other| other.results.solvers.keys()).collect();
        let imported = |(solver, limits): (&ForeignSolver, &Limits)| {
            let name = name_of(solver, &file.origin, &siblings, stored);
            let limits = Limits { seconds: time_limit.or(limits.seconds), ..*limits };
            ImportedSolver {
                key: name.to_lowercase(),
                name,
                arguments: arguments_of(solver),
                mode: solver.mode,
                limits,
            }
        };
        file.results.solvers.iter().map(imported).collect()
    };
    files.iter().map(of_file).collect()
}

/// The runs of `files`, sorted by formula. Rows of one solver on one instance are repetitions.
fn new_runs<'a>(files: &'a [Matched], solvers: &'a [Vec<ImportedSolver>]) -> Vec<NewRun<'a>> {
    let mut runs = Vec::with_capacity(files.iter().map(Matched::total).sum());
    for (file, solvers) in files.iter().zip(solvers) {
        runs.extend(file.rows().map(|(row, instance)| NewRun {
            instance,
            solver: &solvers[row.solver],
            measured: &row.measured,
            repetition: 1,
        }));
    }
    let subject = |run: &NewRun<'a>| (&run.solver.key, run.solver.mode, &run.instance.name);
    runs.par_sort_by_key(|run| run.instance.formula);
    runs.par_chunk_by_mut(|a, b| a.instance.formula == b.instance.formula).for_each(|runs| {
        runs.sort_by_key(subject);
        for repeated in runs.chunk_by_mut(|a, b| subject(a) == subject(b)) {
            repeated.iter_mut().zip(1..).for_each(|(run, repetition)| run.repetition = repetition);
        }
    });
    runs
}

fn warn_of_oddities(runs: &[NewRun], progress: &Progress) {
    let is_late = |NewRun { solver, measured, .. }: &&NewRun| {
        measured.answer.is_decided()
            && solver.limits.seconds.is_some_and(|limit| measured.seconds > Some(limit))
    };
    if let late @ 1.. = runs.iter().filter(is_late).count() {
        let answers = counted(late, "answer");
        progress.warn(&format!(
            "{answers} took longer than the time limit; under that limit each counts as a timeout"
        ));
    }
    let of_solvers =
        runs.chunk_by(|a, b| a.instance.formula == b.instance.formula && a.solver.key == b.solver.key);
    let flips = |runs: &&[NewRun]| {
        Answer::DECIDED.iter().all(|&said| runs.iter().any(|run| run.measured.answer == said))
    };
    let flips: BTreeSet<String> = of_solvers
        .filter(flips)
        .map(|runs| format!("{} on {}", runs[0].solver.name, runs[0].instance.name))
        .collect();
    if !flips.is_empty() {
        progress.warn(&format!(
            "in {} a solver has both sat and unsat for one formula, which counts as wrong and unstable: {}",
            counted(flips.len(), "case"),
            some_of(&flips)
        ));
    }
    if runs.iter().any(|run| run.solver.limits.seconds.is_none()) {
        progress
            .warn("without --timeout the time limit is unknown, and so is the PAR-2 of an unsolved instance");
    }
}

/// What a row says. A row that was imported before is replaced if any of this differs.
fn measurements(run: &Run) -> impl PartialEq + use<> {
    let limits = (run.time_limit, run.cpu_limit, run.memory_limit);
    let queries = (run.correct_answers, run.wrong_answers);
    let evidence = (run.competition_track, run.model_check, run.core_size, run.has_refuted_core);
    (run.result, run.seconds, run.cpu_seconds, run.peak_memory, evidence, limits, queries)
}

/// Returns a line that says what was added.
pub(super) fn add(
    transaction: &mut Transaction,
    files: &[Matched],
    time_limit: Option<f64>,
    progress: &Progress,
) -> Result<String> {
    /// The stored runs are compared with this many new ones at a time.
    const AT_ONCE: usize = 1 << 17;
    let solvers = solvers_of(files, &transaction.snapshot.solvers()?, time_limit);
    let (mut runs, started) = (new_runs(files, &solvers), runner::now());
    warn_of_oddities(&runs, progress);

    let names: HashSet<&str> = solvers.iter().flatten().map(|solver| solver.name.as_str()).collect();
    let (mut is_new, mut replaced) = (Vec::with_capacity(runs.len()), HashSet::default());
    for some in runs.chunks(AT_ONCE) {
        let formulas = some.iter().map(|run| run.instance.formula).collect();
        let stored = transaction
            .snapshot
            .segment_runs(RunFields::WithoutTexts, &formulas, |name| names.contains(name))?;
        let stored: HashMap<&str, &Run> = stored.iter().map(|run| (run.run.as_str(), run)).collect();
        for run in some {
            let old = if stored.is_empty() { None } else { stored.get(run.id().as_str()) };
            let is_same = old.is_some_and(|old| measurements(old) == measurements(&run.run(started)));
            replaced.extend(old.filter(|_| !is_same).map(|old| old.run.clone()));
            is_new.push(!is_same);
        }
        progress.go_on()?;
    }
    let mut is_new = is_new.into_iter();
    runs.retain(|_| is_new.next() == Some(true));
    if !replaced.is_empty() {
        transaction.remove_runs(&replaced)?;
    }
    transaction.append_runs(&runs, |run| run.run(started))?;
    Ok(format!("{} added, {} replaced", counted(runs.len() - replaced.len(), "run"), replaced.len()))
}
