//! Which stored runs make another run needless.

use std::collections::{BTreeMap, BTreeSet};

use results::{Answer, FormulaId, Perturbation, Purpose, Run, RunFilter};

use crate::{RunOptions, Solver};

/// The stored runs of one solver on one formula.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Past {
    pub(crate) runs: usize,
    /// Those that stand for a run under the present options.
    pub(crate) reusable: usize,
}

impl Past {
    /// Of `runs`, which are those of one formula. A timeout under less than `least_limit` is done again.
    pub(crate) fn of(runs: &[Run], wanted: &RunFilter, options: &RunOptions, least_limit: f64) -> Past {
        let runs = wanted.among(runs);
        Past {
            runs: runs.len(),
            reusable: runs.iter().filter(|run| fits_limits(run, options, least_limit)).count(),
        }
    }
}

/// The latest of `runs` that stands for each trial of `solver` under `options`, by its number.
pub(crate) fn trials<'a>(runs: &'a [Run], solver: &Solver, options: &RunOptions) -> BTreeMap<usize, &'a Run> {
    let serves = |run: &&Run| {
        let can_reseed = solver.seed.is_some();
        let has_perturbation = |wanted| run.local().is_some_and(|local| local.perturbation == Some(wanted));
        // An opaque script is reseeded in each trial.
        (1..=options.trials).contains(&run.repetition)
            && (run.is_only_trial()
                || has_perturbation(Perturbation::of_trial(run.repetition, can_reseed))
                || (can_reseed && has_perturbation(Perturbation::Reseed)))
            && run.trial_under(Some(options.time_limit()), None, &[]).is_some()
            && Some(run.started) >= options.rerun_before
    };
    solver
        .runs_under(options)
        .among(runs)
        .into_iter()
        .filter(serves)
        .map(|run| (run.repetition, run))
        .collect()
}

/// What a budget goes by: runs of a lower rank come first. A formula that some solver has solved quickly shows a loss
/// at little cost, and one that none has solved shows least.
pub(crate) fn rank(runs: &[Run]) -> i32 {
    /// Those of formulas without runs, and of formulas that no run has decided.
    const UNTRIED: i32 = 1;
    const UNSOLVED: i32 = i32::MAX;
    let results = || runs.iter().filter(|run| !run.purpose.is_aside());
    let times = results().filter(|run| run.result.is_decided()).filter_map(Run::time);
    match times.reduce(f64::min) {
        Some(seconds) => seconds.max(0.05).log2().ceil() as i32,
        None if results().next().is_none() => UNTRIED,
        None => UNSOLVED,
    }
}

/// The lowest limit under which a stored timeout will serve. Where none is asked for, results stand under
/// the limit that most runs on `formulas` had, the missing ones among them.
pub(crate) fn least_limit(
    formulas: &BTreeSet<FormulaId>,
    stored: &[Run],
    wanted: &RunFilter,
    options: &RunOptions,
) -> f64 {
    let of_new_runs = options.limits().seconds;
    if options.timeout.is_some() || options.full_limits {
        return of_new_runs;
    }
    let limit_on = |&formula: &FormulaId| {
        let limits =
            wanted.among(results::runs_on(stored, formula)).into_iter().filter_map(|run| run.time_limit);
        (limits.reduce(f64::max).unwrap_or(of_new_runs), 1)
    };
    results::usual_limit(formulas.iter().map(limit_on)).map_or(of_new_runs, |usual| usual.min(of_new_runs))
}

/// Whether `run` would have ended the same under the limits of `options`.
fn fits_limits(run: &Run, options: &RunOptions, least_limit: f64) -> bool {
    let defaults = options.full_limits.then(|| options.limits());
    match run.result {
        _ if run.has_starved() || run.is_partial() || Some(run.started) < options.rerun_before => false,
        _ if options.wants_models() && !run.evidence.models.were_asked_for => false,
        _ if run.purpose == Purpose::SEPARATE => true,
        _ if run.purpose.is_aside() && run.result != Answer::Timeout => true,
        Answer::Timeout => run.time_limit >= Some(least_limit),
        Answer::Memout => {
            run.memory_limit >= options.memory.or(defaults.map(|limits| limits.memory_mib)).map(i64::from)
        }
        _ => {
            options.timeout.is_none_or(|limit| run.seconds <= Some(limit))
                && options.memory.is_none_or(|limit| run.peak_memory <= Some(i64::from(limit) << 20))
        }
    }
}
