//! Stores imported runs, in place of those that came from the same files before.

use foldhash::{HashMap, HashSet};
use progress::Progress;
use results::import::{Measured, StatedLimits};
use results::{Answer, Answers, Evidence, Imported, Models, Origin, Purpose, Run, ScoredCore, State};
use wording::counted;

use super::matched::Matched;
use super::sources::Sources;
use super::{ImportOptions, would_replace};
use crate::error::Result;
use crate::ingest::absent::Named;
use crate::store::{FormulaSet, RunFields, Transaction};

/// A solver of one result file, as the store will know it.
pub(super) struct ImportedSolver {
    pub(super) name: String,
    /// Names ignore case, so this is the name in lower case.
    pub(super) key: String,
    pub(super) arguments: String,
    pub(super) purpose: Purpose,
    pub(super) limits: StatedLimits,
    /// When its runs were published, or else imported. In seconds since 1970.
    pub(super) started: f64,
}

/// A run that is still as small as its row.
pub(super) struct NewRun<'a> {
    pub(super) file: &'a Matched<'a>,
    pub(super) instance: &'a Named,
    pub(super) solver: &'a ImportedSolver,
    pub(super) measured: Measured,
    pub(super) repetition: usize,
}

impl NewRun<'_> {
    fn id(&self) -> String {
        self.instance.run_id(&self.solver.key, self.solver.purpose, self.repetition)
    }

    fn run(&self) -> Run {
        let ImportedSolver { name, arguments, purpose, limits, started, .. } = self.solver;
        let measured = &self.measured;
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
            started: *started,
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

/// The position of the one among `items` that stands for the same row as `stored`.
fn position_of<'a, T>(items: &[T], view: impl Fn(&T) -> NewRun<'a>, stored: &Run) -> Option<usize> {
    let key = stored.solver.to_lowercase();
    let subject = |run: &NewRun<'a>| (run.instance.formula, &run.solver.key);
    let start = items.partition_point(|item| subject(&view(item)) < (stored.formula, &key));
    let mut of_solver =
        items[start..].iter().map(&view).take_while(|run| subject(run) == (stored.formula, &key));
    let is_same = |run: NewRun| run.repetition == stored.repetition && run.id() == stored.id;
    of_solver.position(is_same).map(|offset| start + offset)
}

/// `view` shows each of `items` as a run. They are sorted by the formula, and then by the key of the solver. Returns a
/// line that says what was added.
pub(super) fn store<'a, T: Sync>(
    transaction: &mut Transaction,
    mut items: Vec<T>,
    view: impl Fn(&T) -> NewRun<'a> + Sync,
    sources: &Sources,
    options: &ImportOptions,
    progress: &Progress,
) -> Result<String> {
    let stored_solvers = transaction.snapshot.solvers()?;
    let imported = stored_solvers.iter().filter(|stored| stored.is_imported());
    let origins: HashMap<&str, String> = imported
        .filter_map(|stored| Some((stored.solver.as_str(), sources.origin_of(&stored.solver)?)))
        .collect();
    // A stored run matters if one of the rows is on its formula, or if its own row may have gone from these files.
    let mut formulas = FormulaSet::default();
    if !origins.is_empty() {
        formulas = transaction.snapshot.formulas_imported_from(&sources.names())?;
        sources.within.iter().for_each(|within| formulas.keep_only(within));
        formulas.extend(items.iter().map(|item| view(item).instance.formula));
    }
    let mut is_new = vec![true; items.len()];
    let mut dropped = HashSet::default();
    let mut replaced = 0;
    let is_rival = |name: &str| origins.contains_key(name);
    transaction.snapshot.each_segment_run(RunFields::WithoutTexts, &formulas, &is_rival, |old| {
        let is_from_these = || sources.have(&origins[old.solver.as_str()], source_of(&old), old.formula);
        match position_of(&items, &view, &old).map(|position| (position, view(&items[position]))) {
            Some((position, new)) if says_the_same(&old, new.run()) => is_new[position] = false,
            Some((_, new)) if !options.replace && !is_from_these() => {
                let what = format!("the run of {} on {}", old.solver, new.instance.name);
                return Err(would_replace(new.file, source_of(&old), &what));
            }
            Some(_) => replaced += usize::from(dropped.insert(old.id)),
            None if is_from_these() => _ = dropped.insert(old.id),
            None => {}
        }
        Ok(progress.go_on()?)
    })?;
    let mut is_new = is_new.into_iter();
    items.retain(|_| is_new.next() == Some(true));
    if !dropped.is_empty() {
        transaction.remove_runs(&dropped)?;
    }
    transaction.append_runs_with_progress(&items, |item| view(item).run(), progress)?;
    let removed = match dropped.len() - replaced {
        0 => String::new(),
        count => format!(", {count} removed"),
    };
    Ok(format!("{} added, {replaced} replaced{removed}", counted(items.len() - replaced, "run")))
}
