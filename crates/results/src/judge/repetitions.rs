//! The runs of one setting of a solver on one formula, taken together.

use std::cmp::Ordering;

use crate::{Answer, ModelValidity, Run, SettingColumns};

/// Runs that are repetitions of each other. Their median gives the time, and never the answer.
#[derive(Debug, Clone)]
pub struct Repetitions<'a> {
    /// Those that count, from the quickest that decides to the slowest that does not.
    pub runs: Vec<&'a Run>,
    /// Of the whole script.
    pub result: Answer,
    pub model_check: Option<ModelValidity>,
    /// `--input auto` takes them.
    pub is_auto: bool,
    /// No setting of the solver that `--input auto` takes ran later, among those that reuse a process or do not.
    pub is_latest_auto: bool,
    /// The same among the settings that got this text.
    pub is_latest_of_input: bool,
    /// They stand for their solver where nothing else is asked for.
    pub is_current: bool,
    last_started: f64,
}

/// Keeps the runs for which `is_better` holds, if there are any.
fn prefer(runs: &mut Vec<&Run>, is_better: impl Fn(&Run) -> bool) {
    if runs.iter().any(|run| is_better(run)) {
        runs.retain(|run| is_better(run));
    }
}

/// The position of the latest of `all` for which `is_among` holds. Of two that are as late, it is the first.
fn latest(all: &[Repetitions], is_among: impl Fn(&Repetitions) -> bool) -> Option<usize> {
    let candidates = (0..all.len()).rev().filter(|&position| is_among(&all[position]));
    candidates.max_by(|&a, &b| all[a].last_started.total_cmp(&all[b].last_started))
}

/// `all` are of one solver and one pacing.
fn mark_the_latest(all: &mut [Repetitions]) {
    // One setting may have got another text from `auto` in an earlier release.
    for of_setting in all.chunk_by_mut(|a, b| a.setting() == b.setting()) {
        let chosen = latest(of_setting, |some| some.is_auto);
        of_setting
            .iter_mut()
            .enumerate()
            .for_each(|(position, some)| some.is_auto = chosen == Some(position));
    }
    for position in 0..all.len() {
        let reuse = all[position].setting().reuse;
        let input = all[position].median().origin.input();
        let latest_auto = latest(all, |some| some.setting().reuse == reuse && some.is_auto);
        let latest_of_input =
            latest(all, |some| some.setting().reuse == reuse && some.median().origin.input() == input);
        all[position].is_latest_auto = latest_auto == Some(position);
        all[position].is_latest_of_input = latest_of_input == Some(position);
    }
    let usual = latest(all, |some| some.is_auto && !some.setting().reuse);
    if let Some(current) = usual.or_else(|| latest(all, |_| true)) {
        all[current].is_current = true;
    }
}

impl<'a> Repetitions<'a> {
    /// One for each setting and input of each solver among `runs`, which are of one formula.
    pub(super) fn of_all(runs: impl Iterator<Item = &'a Run>) -> Vec<Repetitions<'a>> {
        let mut runs: Vec<&Run> = runs.collect();
        runs.sort_by(|a, b| a.key().partial_cmp(&b.key()).unwrap_or(Ordering::Equal));
        let mut all =
            Vec::from_iter(runs.chunk_by(|a, b| a.repeats(b)).map(|runs| Repetitions::of(runs.into())));
        let solver = |some: &Repetitions<'a>| (&some.runs[0].solver, some.runs[0].purpose);
        for of_solver in
            all.chunk_by_mut(|a, b| solver(a) == solver(b)).filter(|of_solver| of_solver.len() > 1)
        {
            of_solver.iter_mut().for_each(|some| some.is_current = false);
            mark_the_latest(of_solver);
        }
        all
    }

    /// As if its solver had no other setting.
    fn of(mut runs: Vec<&'a Run>) -> Repetitions<'a> {
        let is_auto = runs.iter().any(|run| run.origin.is_auto());
        // A run that was not asked all queries never hides an earlier setting.
        let last_started =
            runs.iter().filter(|run| !run.is_partial()).map(|run| run.last_used()).fold(f64::MIN, f64::max);
        prefer(&mut runs, |run| !run.is_partial());
        prefer(&mut runs, |run| !run.has_starved());
        // A run that gave up under tighter limits than another says nothing new.
        let limits = |run: &Run| (run.time_limit, run.memory_limit);
        let widest = runs.iter().map(|run| limits(run)).reduce(|a, b| if b > a { b } else { a });
        runs.retain(|run| run.result.is_decided() || Some(limits(run)) == widest);
        let time = |run: &Run| run.time().unwrap_or(f64::INFINITY);
        runs.sort_by(|a, b| {
            let decided_first = b.result.is_decided().cmp(&a.result.is_decided());
            decided_first.then(time(a).total_cmp(&time(b))).then(a.result.cmp(&b.result))
        });
        let median = runs[(runs.len() - 1) / 2];
        Repetitions {
            result: Answer::commonest_decided(runs.iter().map(|run| run.result)).unwrap_or(median.result),
            model_check: runs.iter().filter_map(|run| run.evidence.models.check).max(),
            is_auto,
            is_latest_auto: is_auto,
            is_latest_of_input: true,
            is_current: true,
            last_started,
            runs,
        }
    }

    /// It has the formula, the solver, the setting and the limits.
    pub fn median(&self) -> &'a Run {
        self.runs[(self.runs.len() - 1) / 2]
    }

    fn setting(&self) -> SettingColumns<'a> {
        self.runs[0].origin.columns()
    }

    /// The median of `time`. A run that has decided nothing is not averaged with one that has.
    pub(super) fn middle(&self, time: impl Fn(&Run) -> Option<f64>) -> Option<f64> {
        let upper = self.runs[self.runs.len() / 2];
        let above = time(upper).filter(|_| upper.result.is_decided());
        time(self.median()).map(|below| below.midpoint(above.unwrap_or(below)))
    }

    pub fn seconds(&self) -> Option<f64> {
        // The median may be an imported timeout without a time.
        let stand_in =
            || self.median().time_limit.or(self.runs[0].time()).filter(|_| self.result.is_decided());
        self.middle(Run::time).or_else(stand_in)
    }
}
