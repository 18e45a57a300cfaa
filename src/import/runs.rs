//! Makes runs of the rows of imported files.

use std::collections::BTreeSet;

use foldhash::HashMap;
use indexmap::IndexSet;
use progress::Progress;
use rayon::prelude::*;
use results::Answer;
use results::import::{ForeignSolver, Measured, StatedLimits};
use wording::counted;

use super::matched::Matched;
use super::new_runs::{self, ImportedSolver, NewRun};
use super::sources::Sources;
use super::{ImportOptions, some_of};
use crate::error::Result;
use crate::ingest::absent::Named;
use crate::store::{StoredSolver, Transaction};

/// A row, with what its numbers stand for.
struct Entry<'a> {
    file: &'a Matched<'a>,
    instance: &'a Named,
    solver: &'a ImportedSolver,
    measured: &'a Measured,
    repetition: usize,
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
    siblings: &IndexSet<&ForeignSolver>,
    stored: &[StoredSolver],
) -> String {
    let start = solver.name.to_lowercase();
    let end = format!("@{}", origin.to_lowercase());
    let is_variant = |known: &&StoredSolver| {
        let name = known.solver.to_lowercase();
        let middle = name.strip_suffix(&end).and_then(|name| name.strip_prefix(&start));
        let is_qualified = |middle: &str| middle.starts_with('/') && !known.variant.is_empty();
        known.is_imported() && middle.is_some_and(|middle| middle.is_empty() || is_qualified(middle))
    };
    let arguments = arguments_of(solver);
    let variants = Vec::from_iter(stored.iter().filter(is_variant));
    if let Some(same) = variants.iter().find(|known| known.variant == arguments) {
        return same.solver.clone();
    }
    let has_stored_rival = variants.iter().any(|known| known.purpose == solver.purpose);
    let rivals = || {
        siblings.iter().filter(|other| other.purpose == solver.purpose && other.name.to_lowercase() == start)
    };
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
    let mut by_origin: HashMap<String, IndexSet<&ForeignSolver>> = HashMap::default();
    for file in files {
        by_origin.entry(file.origin.to_lowercase()).or_default().extend(file.results.solvers.keys());
    }
    let started = runner::now();
    let of_file = |file: &Matched| {
        let siblings = &by_origin[&file.origin.to_lowercase()];
        let imported = |(solver, limits): (&ForeignSolver, &StatedLimits)| {
            let name = name_of(solver, &file.origin, siblings, stored);
            let limits = StatedLimits { seconds: time_limit.or(limits.seconds), ..*limits };
            ImportedSolver {
                key: name.to_lowercase(),
                name,
                arguments: arguments_of(solver),
                purpose: solver.purpose,
                limits,
                started,
            }
        };
        file.results.solvers.iter().map(imported).collect()
    };
    files.iter().map(of_file).collect()
}

/// The runs of `files`, sorted by formula. Rows of one solver on one instance are repetitions.
fn entries<'a>(files: &'a [Matched], solvers: &'a [Vec<ImportedSolver>]) -> Vec<Entry<'a>> {
    let mut runs = Vec::with_capacity(files.iter().map(Matched::total).sum());
    for (file, solvers) in files.iter().zip(solvers) {
        runs.extend(file.rows().map(|(row, instance)| Entry {
            file,
            instance,
            solver: &solvers[row.solver],
            measured: &row.measured,
            repetition: 1,
        }));
    }
    let subject = |run: &Entry<'a>| (&run.solver.key, run.solver.purpose, &run.instance.name);
    runs.par_sort_by_key(|run| run.instance.formula);
    runs.par_chunk_by_mut(|a, b| a.instance.formula == b.instance.formula).for_each(|runs| {
        runs.sort_by_key(subject);
        for repeated in runs.chunk_by_mut(|a, b| subject(a) == subject(b)) {
            repeated.iter_mut().zip(1..).for_each(|(run, repetition)| run.repetition = repetition);
        }
    });
    runs
}

fn warn_of_oddities(runs: &[Entry], progress: &Progress) {
    let is_late = |Entry { solver, measured, .. }: &&Entry| {
        measured.answer.is_decided()
            && solver
                .limits
                .seconds
                .is_some_and(|limit| measured.seconds.or(measured.cpu_seconds) > Some(limit))
    };
    if let late @ 1.. = runs.iter().filter(is_late).count() {
        let answers = counted(late, "answer");
        progress.warn(&format!(
            "{answers} took longer than the time limit; under that limit each counts as a timeout"
        ));
    }
    let of_solvers =
        runs.chunk_by(|a, b| a.instance.formula == b.instance.formula && a.solver.key == b.solver.key);
    let flips = |runs: &&[Entry]| {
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

/// Returns a line that says what was added.
pub(super) fn add(
    transaction: &mut Transaction,
    files: &[Matched],
    options: &ImportOptions,
    progress: &Progress,
) -> Result<String> {
    let solvers = solvers_of(files, &transaction.snapshot.solvers()?, options.timeout);
    let entries = entries(files, &solvers);
    warn_of_oddities(&entries, progress);
    let run = |&Entry { file, instance, solver, measured, repetition }: &_| NewRun {
        file,
        instance,
        solver,
        measured: *measured,
        repetition,
    };
    new_runs::store(transaction, entries, run, &Sources::of(files), options, progress)
}
