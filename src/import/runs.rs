//! Stores the rows of imported files as runs.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use progress::Progress;
use rayon::prelude::*;
use results::import::{ForeignSolver, Measured, StatedLimits};
use results::{Answer, Answers, Evidence, Imported, Models, Origin, Purpose, Run, ScoredCore, State};
use wording::counted;

use super::matched::{Matched, Sources};
use super::{ImportOptions, some_of, would_replace};
use crate::error::Result;
use crate::ingest::absent::Named;
use crate::store::{FormulaSet, RunFields, StoredSolver, Transaction};

/// A solver of one result file, as the store will know it.
struct ImportedSolver {
    name: String,
    /// Names ignore case, so this is the name in lower case.
    key: String,
    arguments: String,
    purpose: Purpose,
    limits: StatedLimits,
}

/// A run that is still as small as its row.
struct NewRun<'a> {
    file: &'a Matched<'a>,
    instance: &'a Named,
    solver: &'a ImportedSolver,
    measured: &'a Measured,
    repetition: usize,
}

impl NewRun<'_> {
    fn id(&self) -> String {
        self.instance.run_id(&self.solver.key, self.solver.purpose, self.repetition)
    }

    fn run(&self, started: f64) -> Run {
        let ImportedSolver { name, arguments, purpose, limits, .. } = self.solver;
        let measured = self.measured;
        let imported = Imported {
            variant: arguments.clone(),
            cpu_limit: limits.cpu_seconds,
            track: measured.track,
            file: self.file.source.clone(),
        };
        let scored_core = ScoredCore {
            size: measured.core_size.map(i64::from),
            reduction: measured.reduction.map(i64::from),
            is_refuted: measured.has_refuted_core,
        };
        let models = Models { check: measured.model_check, ..Models::default() };
        Run {
            id: self.id(),
            formula: self.instance.formula,
            solver: name.clone(),
            origin: Origin::Imported(imported),
            purpose: *purpose,
            state: State::Finished,
            repetition: self.repetition,
            started,
            time_limit: limits.seconds,
            memory_limit: limits.mebibytes,
            result: measured.answer,
            answers: match measured.queries {
                Some([correct, wrong]) => Answers::Counted { correct: correct.into(), wrong: wrong.into() },
                None => Answers::One,
            },
            seconds: measured.seconds.or(limits.seconds.filter(|_| measured.answer == Answer::Timeout)),
            cpu_seconds: measured.cpu_seconds,
            peak_memory: measured.peak_memory,
            evidence: Evidence { models, scored_core, ..Evidence::default() },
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
            file,
            instance,
            solver: &solvers[row.solver],
            measured: &row.measured,
            repetition: 1,
        }));
    }
    let subject = |run: &NewRun<'a>| (&run.solver.key, run.solver.purpose, &run.instance.name);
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

/// Whether `new` says what `old` does. The row then stays as it was imported.
fn says_the_same(old: &Run, mut new: Run) -> bool {
    new.started = old.started;
    if let Origin::Imported(imported) = &mut new.origin {
        imported.file = source_of(old).map(String::from);
    }
    new == *old
}

fn source_of(run: &Run) -> Option<&str> {
    run.imported()?.file.as_deref()
}

/// The position of the one among `runs` that stands for the same row as `stored`.
fn position_of(runs: &[NewRun], stored: &Run) -> Option<usize> {
    let start = runs.partition_point(|run| run.instance.formula < stored.formula);
    let mut of_formula = runs[start..].iter().take_while(|run| run.instance.formula == stored.formula);
    let is_same = |run: &NewRun| {
        run.repetition == stored.repetition && run.solver.name == stored.solver && run.id() == stored.id
    };
    of_formula.position(is_same).map(|offset| start + offset)
}

/// Returns a line that says what was added.
pub(super) fn add(
    transaction: &mut Transaction,
    files: &[Matched],
    options: &ImportOptions,
    progress: &Progress,
) -> Result<String> {
    let stored_solvers = transaction.snapshot.solvers()?;
    let solvers = solvers_of(files, &stored_solvers, options.timeout);
    let mut runs = new_runs(files, &solvers);
    let started = runner::now();
    warn_of_oddities(&runs, progress);

    let sources = Sources::of(files);
    let endings: HashSet<String> =
        files.iter().map(|file| format!("@{}", file.origin.to_lowercase())).collect();
    let with_origin = |name: &'_ str| {
        let lower = name.to_lowercase();
        lower
            .match_indices('@')
            .map(|(at, _)| &lower[at..])
            .find(|&ending| endings.contains(ending))
            .map(|ending| ending[1..].to_owned())
    };
    let imported = stored_solvers.iter().filter(|stored| stored.is_imported());
    let origins: HashMap<&str, String> =
        imported.filter_map(|stored| Some((stored.solver.as_str(), with_origin(&stored.solver)?))).collect();
    // A stored run matters if one of the rows is on its formula, or if its own row may have gone from these files.
    let mut formulas: FormulaSet = runs.iter().map(|run| run.instance.formula).collect();
    if !origins.is_empty() {
        formulas.extend(transaction.snapshot.formulas_imported_from(&sources.names())?.iter());
    }
    let mut is_new = vec![true; runs.len()];
    let mut dropped = HashSet::default();
    let mut replaced = 0;
    transaction.snapshot.each_segment_run(
        RunFields::WithoutTexts,
        &formulas,
        &|name| origins.contains_key(name),
        |old| {
            let is_from_these = || sources.have(&origins[old.solver.as_str()], source_of(&old));
            match position_of(&runs, &old) {
                Some(position) if says_the_same(&old, runs[position].run(started)) => {
                    is_new[position] = false
                }
                Some(position) if !options.replace && !is_from_these() => {
                    let what = format!("the run of {} on {}", old.solver, runs[position].instance.name);
                    return Err(would_replace(runs[position].file, source_of(&old), &what));
                }
                Some(_) => replaced += usize::from(dropped.insert(old.id)),
                None if is_from_these() => _ = dropped.insert(old.id),
                None => {}
            }
            Ok(progress.go_on()?)
        },
    )?;
    let mut is_new = is_new.into_iter();
    runs.retain(|_| is_new.next() == Some(true));
    if !dropped.is_empty() {
        transaction.remove_runs(&dropped)?;
    }
    progress.go_on()?;
    transaction.append_runs(&runs, |run| run.run(started))?;
    let removed = match dropped.len() - replaced {
        0 => String::new(),
        count => format!(", {count} removed"),
    };
    Ok(format!("{} added, {replaced} replaced{removed}", counted(runs.len() - replaced, "run")))
}
