//! Whether a proof holds under changes that mean nothing. The rules are those of "Flakiness" in the manual.

use crate::{Answer, Coverage, Cutoff, InTime, Judgement, Limited, Run, Unlimited};

rows::words! {
    Perturbation {
        Shuffle = "shuffle",
        Rename = "rename",
        Reseed = "reseed",
        /// Nothing that we can change reaches the solver, so this trial is the only one.
        None = "none",
    }
}

rows::words! {
    Stability {
        Stable = "stable",
        Flaky = "flaky",
        Unsolved = "unsolved",
    }
}

/// How many trials decide an instance's stability, unless another number is asked for.
pub const USUAL_TRIALS: usize = 60;

impl Perturbation {
    /// That of the trial `number`, counted from 1. Trials take them in turn.
    pub fn of_trial(number: usize, can_reseed: bool) -> Perturbation {
        Perturbation::ALL[(number - 1) % if can_reseed { 3 } else { 2 }]
    }
}

impl Run {
    /// Whether further trials would only repeat this one.
    pub fn is_only_trial(&self) -> bool {
        self.local().is_some_and(|local| local.perturbation == Some(Perturbation::None))
    }
    /// The first query, counted from 1, to which this trial gives the opposite of its verdict, with that answer.
    pub fn contradiction(&self, verdicts: &[Option<Answer>]) -> Option<(usize, Answer)> {
        let mut answers = (1..).zip(self.all_said().zip(verdicts));
        let (query, (said, _)) = answers.find(|(_, (said, verdict))| contradicts(said.answer, **verdict))?;
        Some((query, said.answer))
    }

    /// How this trial does under `limit` on `query`, counted from 1, or else on its whole script. It needs no verdict to
    /// be correct. `None` if it says nothing, since it starved or a lower limit stopped it.
    pub fn trial_under(
        &self,
        limit: Option<f64>,
        query: Option<usize>,
        verdicts: &[Option<Answer>],
    ) -> Option<Limited> {
        let mut unlimited = Unlimited {
            result: self.result,
            judgement: Judgement::Correct,
            coverage: Coverage::One,
            seconds: self.seconds,
            cpu_seconds: self.cpu_seconds,
            time_limit: self.time_limit,
            cpu_limit: self.origin.columns().cpu_limit,
            correct_queries: None,
            wrong_queries: None,
        };
        let mut is_contradicted = self.contradiction(verdicts).is_some();
        let said = query.and_then(|query| self.said(query - 1));
        if let Some((query, said)) = query.zip(said) {
            unlimited.result = said.answer;
            unlimited.seconds = self.all_said().take(query).map(|said| said.seconds).sum();
            is_contradicted = contradicts(said.answer, verdicts.get(query - 1).copied().flatten());
        }
        unlimited.judgement = match Judgement::of_undecided(unlimited.result) {
            _ if is_contradicted => Judgement::AgainstVerdict,
            undecided => undecided.unwrap_or(Judgement::Correct),
        };
        let limited =
            unlimited.under(Cutoff::at(limit), InTime::default()).filter(|_| !self.has_starved())?;
        Some(Limited {
            seconds: said
                .filter(|_| self.coverage().is_of_script())
                .map_or(limited.seconds, |said| said.seconds),
            ..limited
        })
    }

    /// Whether this trial solves `query`, or else its whole script, within `limit`.
    pub fn succeeds(&self, verdicts: &[Option<Answer>], limit: Option<f64>, query: Option<usize>) -> bool {
        self.trial_under(limit, query, verdicts).is_some_and(|limited| limited.is_solved())
    }
}

fn contradicts(answer: Answer, verdict: Option<Answer>) -> bool {
    answer.is_decided() && verdict.is_some_and(|verdict| verdict != answer)
}

/// The trials of one solver on one formula.
#[derive(Debug, Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
pub struct Tally {
    pub successes: usize,
    pub trials: usize,
}

impl Tally {
    pub fn add(&mut self, is_success: bool) {
        self.successes += usize::from(is_success);
        self.trials += 1;
    }

    pub fn has_majority(self) -> bool {
        2 * self.successes > self.trials
    }

    /// By the share of successes so far.
    pub fn stability(self) -> Stability {
        match 20 * self.successes {
            share if share >= 19 * self.trials => Stability::Stable,
            share if share < self.trials => Stability::Unsolved,
            _ => Stability::Flaky,
        }
    }

    /// The stability after `planned` trials, once the rest of those cannot change it.
    pub fn settled(self, planned: usize) -> Option<Stability> {
        let after = |more: usize| {
            Tally { successes: self.successes + more, trials: planned.max(self.trials) }.stability()
        };
        Some(after(0)).filter(|&at_worst| at_worst == after(planned.saturating_sub(self.trials)))
    }

    /// Wilson's interval of 95% for the share of successes.
    pub fn interval(self) -> [f64; 2] {
        const Z: f64 = 1.96;
        let [successes, trials] = [self.successes, self.trials].map(|count| count as f64);
        let half = Z * (successes * (trials - successes) / trials + Z * Z / 4.0).sqrt();
        [-half, half].map(|side| ((successes + Z * Z / 2.0 + side) / (trials + Z * Z)).clamp(0.0, 1.0))
    }
}

impl FromIterator<bool> for Tally {
    fn from_iter<I: IntoIterator<Item = bool>>(successes: I) -> Tally {
        let mut tally = Tally::default();
        successes.into_iter().for_each(|is_success| tally.add(is_success));
        tally
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trials_stop_as_soon_as_the_rest_cannot_change_the_class() {
        let settled = |successes, failures| Tally { successes, trials: successes + failures }.settled(60);
        assert_eq!([settled(56, 3), settled(57, 0)], [None, Some(Stability::Stable)]);
        assert_eq!([settled(2, 57), settled(0, 58)], [None, Some(Stability::Unsolved)]);
        assert_eq!([settled(3, 3), settled(2, 4), settled(3, 4)], [None, None, Some(Stability::Flaky)]);
    }

    #[test]
    fn the_interval_is_wilsons() {
        // The worked example of Newcombe (1998): 81 of 263.
        let [low, high] = Tally { successes: 81, trials: 263 }.interval();
        assert_eq!(format!("{low:.4} {high:.4}"), "0.2553 0.3662");
    }
}
