//! Which stored runs make another run needless.

use std::collections::{BTreeMap, BTreeSet};

use results::{Answer, FormulaId, Input, Mode, Perturbation, Run};

use crate::{Settings, Solver};

/// The stored runs of one solver on one formula.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Past {
    pub(crate) runs: usize,
    /// Those that stand for a run under the present settings.
    pub(crate) reusable: usize,
}

impl Past {
    /// Of `runs`, which are those of one formula. A timeout under less than `least_limit` is done again.
    pub(crate) fn of(runs: &[Run], solver: &Solver, settings: &Settings, least_limit: f64) -> Past {
        let is_alike =
            |run: &&Run| run.serves(settings.mode) && has_setting(run, solver, settings) && !run.outdated;
        let runs: Vec<&Run> = runs.iter().filter(is_alike).collect();
        let latest_auto =
            runs.iter().filter(|run| run.is_auto).max_by(|a, b| a.started.total_cmp(&b.started));
        let Some(input) = settings.wanted_input().or(latest_auto.and_then(|run| run.input)) else {
            return Past::default();
        };
        let has_input = |run: &&Run| run.input == Some(input) && has_input(run, settings);
        let runs: Vec<&Run> = runs.into_iter().filter(has_input).collect();
        let reusable: Vec<&Run> =
            runs.iter().copied().filter(|run| fits_limits(run, settings, least_limit)).collect();
        // A new run gets the text of today, and only runs on one text are repetitions of each other.
        let prints_today = settings.mode == Mode::Separate || settings.input == Some(Input::Printed);
        let has_old_text = |run: &&Run| run.needs_refresh || (input == Input::Printed && !prints_today);
        let old = reusable.iter().copied().filter(has_old_text).count();
        let takes_old = runs.iter().all(has_old_text) && old >= settings.repeat.map_or(1, usize::from);
        Past { runs: runs.len(), reusable: if takes_old { old } else { reusable.len() - old } }
    }
}

/// The latest of `runs` that stands for each trial of `solver` under the present settings, by its number.
pub(crate) fn trials<'a>(runs: &'a [Run], solver: &Solver, settings: &Settings) -> BTreeMap<usize, &'a Run> {
    let serves = |run: &&Run| {
        let number = run.repetition as usize;
        // Such a script is reseeded in each trial.
        let is_of_opaque_script = solver.seed.is_some() && run.perturbation == Some(Perturbation::Reseed);
        run.mode == Mode::Trial
            && (1..=settings.trials).contains(&number)
            && (run.perturbation == Some(Perturbation::of_trial(number, solver.seed.is_some()))
                || is_of_opaque_script)
            && has_setting(run, solver, settings)
            && has_input(run, settings)
            && !run.outdated
            && (run.result != Answer::Timeout || run.time_limit >= Some(settings.time_limit()))
            && !run.starved
            && Some(run.started) >= settings.rerun_before
    };
    let mut serving: Vec<&Run> = runs.iter().filter(serves).collect();
    serving.sort_by(|a, b| a.started.total_cmp(&b.started));
    serving.into_iter().map(|run| (run.repetition as usize, run)).collect()
}

/// What a budget goes by: runs of a lower rank come first. A formula that some solver has solved quickly shows a loss
/// at little cost, and one that none has solved shows least.
pub(crate) fn rank(runs: &[Run]) -> i32 {
    /// Those of formulas without runs, and of formulas that no run has decided.
    const UNTRIED: i32 = 1;
    const UNSOLVED: i32 = i32::MAX;
    let results = || runs.iter().filter(|run| !run.mode.is_aside());
    let times = results().filter(|run| run.result.is_decided()).filter_map(Run::time);
    match times.reduce(f64::min) {
        Some(seconds) => seconds.max(0.05).log2().ceil() as i32,
        None if results().next().is_none() => UNTRIED,
        None => UNSOLVED,
    }
}

/// The lowest limit under which a stored timeout of `solver` will serve. Where none is asked for, results stand under
/// the limit that most runs on `formulas` had, the missing ones among them.
pub(crate) fn least_limit(
    formulas: &BTreeSet<FormulaId>,
    stored: &[Run],
    solver: &Solver,
    settings: &Settings,
) -> f64 {
    let of_new_runs = settings.limits().seconds;
    if settings.timeout.is_some() || settings.full_limits {
        return of_new_runs;
    }
    let counts = |run: &&Run| {
        run.serves(settings.mode) && has_setting(run, solver, settings) && has_input(run, settings)
    };
    let limit_on = |&formula: &FormulaId| {
        let limits = results::runs_on(stored, formula).iter().filter(counts).filter_map(|run| run.time_limit);
        (limits.reduce(f64::max).unwrap_or(of_new_runs), 1)
    };
    results::usual_limit(formulas.iter().map(limit_on)).map_or(of_new_runs, |usual| usual.min(of_new_runs))
}

/// Whether `run` got the text that `settings` ask for.
fn has_input(run: &Run, settings: &Settings) -> bool {
    settings.wanted_input().map_or(run.is_auto, |input| run.input == Some(input))
}

/// Whether `run` is of this version of `solver`, under the limits that are part of a run's identity.
pub(crate) fn has_setting(run: &Run, solver: &Solver, settings: &Settings) -> bool {
    (&run.solver, &run.version) == (&solver.name, &solver.version)
        && (run.rlimit, run.cpu_limit, run.query_limit)
            == (settings.rlimit, settings.cpu_timeout, settings.query_limit())
        && run.arguments == solver.arguments_text()
}

/// Whether `run` would have ended the same under the limits of `settings`.
fn fits_limits(run: &Run, settings: &Settings, least_limit: f64) -> bool {
    let defaults = settings.full_limits.then(|| settings.limits());
    match run.result {
        _ if run.starved || Some(run.started) < settings.rerun_before => false,
        _ if settings.wants_models() && !run.checks_models => false,
        _ if run.mode == Mode::Separate => true,
        _ if run.mode.is_aside() && run.result != Answer::Timeout => true,
        Answer::Timeout => run.time_limit >= Some(least_limit),
        Answer::Memout => {
            run.memory_limit >= settings.memory.or(defaults.map(|own| own.memory_mib)).map(i64::from)
        }
        _ => {
            settings.timeout.is_none_or(|limit| run.seconds <= Some(limit))
                && settings.memory.is_none_or(|limit| run.peak_memory <= Some(i64::from(limit) << 20))
        }
    }
}
