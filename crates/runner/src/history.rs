//! Which stored runs make another run needless.

use results::{Answer, Input, Mode, Run};

use crate::{Settings, Solver};

/// The stored runs of one solver on one formula.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Past {
    pub(crate) runs: usize,
    /// Those that stand for a run under the present settings.
    pub(crate) reusable: usize,
}

impl Past {
    /// Of `runs`, which are those of one formula. `auto` is the text that `--input auto` chooses for it.
    pub(crate) fn of(runs: &[Run], solver: &Solver, settings: &Settings, auto: Input) -> Past {
        let input =
            if settings.mode == Mode::Separate { Input::Printed } else { settings.input.unwrap_or(auto) };
        let has_input = |run: &Run| {
            run.input == Some(input) || (run.input == Some(Input::Earlier) && settings.input.is_none())
        };
        let has_setting = |run: &&Run| {
            run.mode == settings.mode && has_setting(run, solver, settings) && has_input(run) && !run.outdated
        };
        let runs: Vec<&Run> = runs.iter().filter(has_setting).collect();
        // A run on the text of today replaces the runs that need a refresh, so these cannot count beside it.
        let takes_old_text = !settings.refresh && settings.repeat.map_or(1, usize::from) <= runs.len();
        let takes_old_text = takes_old_text && runs.iter().all(|run| run.needs_refresh);
        let is_reusable = |run: &Run| (takes_old_text || !run.needs_refresh) && fits_limits(run, settings);
        Past { runs: runs.len(), reusable: runs.iter().filter(|run| is_reusable(run)).count() }
    }
}

/// Whether `run` is of this version of `solver`, under the limits that are part of a run's identity.
pub(crate) fn has_setting(run: &Run, solver: &Solver, settings: &Settings) -> bool {
    (&run.solver, &run.version) == (&solver.name, &solver.version)
        && (run.rlimit, run.cpu_limit, run.query_limit)
            == (settings.rlimit, settings.cpu_timeout, settings.query_limit())
        && run.arguments == solver.arguments_text()
}

/// Whether `run` would have ended the same under the limits of `settings`.
fn fits_limits(run: &Run, settings: &Settings) -> bool {
    let defaults = settings.full_limits.then(|| settings.limits());
    match run.result {
        _ if run.starved || Some(run.started) < settings.rerun_before => false,
        _ if run.mode == Mode::Separate => true,
        _ if run.mode == Mode::Incremental && settings.check_models && !run.checks_models => false,
        Answer::Timeout => run.time_limit >= settings.timeout.or(defaults.map(|limits| limits.seconds)),
        Answer::Memout => {
            run.memory_limit >= settings.memory.or(defaults.map(|own| own.memory_mib)).map(i64::from)
        }
        _ => {
            settings.timeout.is_none_or(|limit| run.seconds <= Some(limit))
                && settings.memory.is_none_or(|limit| run.peak_memory <= Some(i64::from(limit) << 20))
        }
    }
}
