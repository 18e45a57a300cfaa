//! Whether a change shows again when both solvers get the same perturbations.

use results::{Change, Showing, Tally};

use super::changes::{Changed, Changes};
use super::comparison::Row;
use crate::error::Result;
use crate::extract::Job;
use crate::qlang::Trials;

pub(crate) struct Confirmation<'a> {
    job: &'a Job<'a>,
    trials: Trials,
}

impl<'a> Confirmation<'a> {
    /// The trials that the solvers of `job` have on what has changed.
    pub(crate) fn read(job: &'a Job<'a>, changes: &Changes) -> Result<Self> {
        let outcomes = changes.changed.iter().flat_map(|changed| &changes.rows[changed.row].outcomes);
        let formulas = outcomes.map(|outcome| outcome.formula).collect();
        let mut trials = Trials::read(job.engine, &formulas, job.solvers)?;
        trials.limit = changes.limit.or(trials.limit);
        Ok(Confirmation { job, trials })
    }

    /// In how many trials `changed` shows from one of `solvers` to the other, which have the `plain` showings. A solver
    /// that cannot be started and has no trial stands with its plain one. `None` unless most trials are there.
    pub(crate) fn tally(
        &self,
        row: &Row,
        changed: &Changed,
        solvers: [usize; 2],
        plain: [Showing; 2],
    ) -> Option<Tally> {
        let Confirmation { job, trials } = self;
        let solvers = solvers.map(|position| &job.solvers[position]);
        let stored = [0, 1].map(|side| trials.of(solvers[side], row.outcomes[side].formula, job.trials));
        // A solver that no perturbation reaches would do the same in each trial.
        let only = stored.each_ref().map(|trials| trials.values().find(|trial| trial.is_only_trial()));
        let planned = if only.iter().all(Option::is_some) { 1 } else { job.trials };
        let showing = |side: usize, number: usize| match only[side].or(stored[side].get(&number)) {
            Some(trial) => {
                let query = changed.query.map(|query| query as usize);
                Some(trial.trial_under(trials.limit, query, trials.verdicts_of(trial.formula))?.showing())
            }

            None => (!solvers[side].is_runnable && stored[side].is_empty() && !stored[1 - side].is_empty())
                .then_some(plain[side]),
        };
        let is_time_of_script = row.is_script()
            && changed.query.is_none()
            && matches!(changed.seen_as, Change::Slower | Change::Faster);
        let shows = |number| {
            let (old, new) = showing(0, number).zip(showing(1, number))?;
            Some(match is_time_of_script {
                true => job.threshold.change_in_time(old, new) == Some(changed.seen_as),
                false => job.threshold.shows(changed.seen_as, old, new),
            })
        };
        Some(Tally::from_iter((1..=planned).filter_map(shows))).filter(|tally| 2 * tally.trials > planned)
    }
}
