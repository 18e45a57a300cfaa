//! What `tune` minimises, and what the runs of a setting on one instance cost by that.

use race::Cost;
use results::{Answer, Clock, Purpose, Run, Tally};
use runner::{Cap, RunOptions, Solver};

use crate::extract::Measure;

/// A cap is so much higher than the race asks, and a little more. Noise then seldom makes a second run necessary.
const MARGIN: f64 = 1.1;
const MARGIN_SECONDS: f64 = 0.02;

pub(super) enum Objective {
    Par2(Measure),
    /// The statistic that the solver's deterministic limit bounds, so that a run can be cut by it.
    Work(Measure),
    Statistic(Measure),
    FailedTrials,
}

impl Objective {
    pub(super) fn named(name: Option<&str>, solver: &Solver) -> Objective {
        match name.map(wording::folded).as_deref() {
            Some("failedtrials") => Objective::FailedTrials,
            Some("par2") => Objective::Par2(Measure::named(None)),
            _ => match Measure::named(name) {
                time @ Measure::Time(_) => Objective::Par2(time),
                work if work.statistic() == solver.work_statistic() => Objective::Work(work),
                other => Objective::Statistic(other),
            },
        }
    }

    pub(super) fn statistic(&self) -> Option<&str> {
        match self {
            Objective::Work(measure) | Objective::Statistic(measure) => measure.statistic(),
            Objective::Par2(_) | Objective::FailedTrials => None,
        }
    }

    pub(super) fn is_time(&self) -> bool {
        matches!(self, Objective::Par2(_))
    }

    pub(super) fn in_words(&self) -> &str {
        match self {
            Objective::FailedTrials => "failed trials",
            other => other.statistic().unwrap_or("PAR-2"),
        }
    }

    pub(super) fn purpose(&self) -> Purpose {
        if matches!(self, Objective::FailedTrials) { Purpose::Trial } else { Purpose::PLAIN }
    }

    /// The limit that ends a run once it has cost `most`, if that is lower than those of `options`.
    pub(super) fn cap(&self, most: f64, options: &RunOptions) -> Option<Cap> {
        let seconds = ((MARGIN * most + MARGIN_SECONDS) * 1000.0).ceil() / 1000.0;
        let units = (MARGIN * most) as i64 + 1;
        match self {
            Objective::Par2(_) => (seconds < options.time_limit()).then_some(Cap::Seconds(seconds)),
            // z3 reads its limit into 32 bits.
            Objective::Work(_) => {
                (units < options.rlimit.unwrap_or(u32::MAX.into())).then_some(Cap::Rlimit(units))
            }
            Objective::Statistic(_) | Objective::FailedTrials => None,
        }
    }

    /// That of a run which has solved its instance. Solvers leave out the statistics that are zero.
    pub(super) fn value(&self, run: &Run, options: &RunOptions) -> f64 {
        match self {
            Objective::Par2(measure) | Objective::Work(measure) | Objective::Statistic(measure) => {
                let clock = measure.clock();
                let is_in_cpu_time =
                    clock == Clock::Cpu || (clock == Clock::OfLimit && options.cpu_timeout.is_some());
                measure.of(run, is_in_cpu_time).unwrap_or(0.0)
            }
            Objective::FailedTrials => 0.0,
        }
    }

    /// What `runs` of one setting on one formula cost. The latest comes last. `greatest` is the greatest value of any
    /// run that has solved its instance.
    pub(super) fn cost(
        &self,
        runs: &[Run],
        verdicts: &[Option<Answer>],
        greatest: f64,
        options: &RunOptions,
    ) -> Cost {
        let is_solved = |run: &Run| {
            run.succeeds(verdicts, Some(options.time_limit()), options.query) && !run.has_invalid_model()
        };
        let limit = match self {
            Objective::FailedTrials => {
                let latest = |number| runs.iter().rfind(|run| run.repetition == number);
                let tally = Tally::from_iter((1..=options.trials).filter_map(latest).map(is_solved));
                let is_whole = tally.trials == options.trials || runs.iter().any(Run::is_only_trial);
                let share = 1.0 - tally.successes as f64 / tally.trials as f64;
                return if is_whole { Cost::Exactly(share) } else { Cost::Unknown };
            }
            Objective::Par2(_) => options.time_limit().min(options.cpu_timeout.unwrap_or(f64::INFINITY)),
            Objective::Work(_) => greatest.max(options.rlimit.unwrap_or(1) as f64),
            Objective::Statistic(_) => greatest.max(1.0),
        };
        let cost = |run: &Run| {
            let rlimit =
                run.setting().and_then(|setting| setting.rlimit).filter(|&own| Some(own) != options.rlimit);
            let work = self.statistic().and_then(|name| run.evidence.statistics.get(name)?.last());
            match (run.result, run.time_limit, rlimit) {
                _ if is_solved(run) => Cost::Exactly(self.value(run, options)),
                (Answer::Timeout, Some(seconds), _) if seconds < options.time_limit() => match self {
                    Objective::Par2(_) => Cost::AtLeast(seconds),
                    _ => Cost::Unknown,
                },
                (Answer::Timeout, ..) if run.seconds >= run.time_limit => Cost::Exactly(2.0 * limit),
                (_, _, Some(cap)) if work.is_none_or(|&work| work >= cap as f64) => Cost::AtLeast(cap as f64),
                _ => Cost::Exactly(2.0 * limit),
            }
        };
        let costs = runs.iter().rev().map(cost);
        let highest_cut = || costs.clone().max_by(|one, other| one.least().total_cmp(&other.least()));
        costs.clone().find(|cost| cost.exact().is_some()).or_else(highest_cut).unwrap_or(Cost::Unknown)
    }
}
