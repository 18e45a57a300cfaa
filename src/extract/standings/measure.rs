//! What a comparison of solvers measures, and what makes it fail.

use results::{Change, Clock, Run};
use wording::unknown;

use crate::error::{Error, Result};

/// The number by which solvers are called slower or faster.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Measure {
    Time(Clock),
    /// By its name in the table `stats`.
    Statistic(String),
}

impl Measure {
    pub(crate) fn named(name: Option<&str>) -> Measure {
        match name.map(str::trim) {
            None => Measure::Time(Clock::OfLimit),
            Some(name) if name.eq_ignore_ascii_case("wall") => Measure::Time(Clock::Wall),
            Some(name) if name.eq_ignore_ascii_case("cpu") => Measure::Time(Clock::Cpu),
            Some(name) => Measure::Statistic(name.trim_start_matches(':').into()),
        }
    }

    pub(crate) fn clock(&self) -> Clock {
        match self {
            Measure::Time(clock) => *clock,
            Measure::Statistic(_) => Clock::OfLimit,
        }
    }

    pub(crate) fn statistic(&self) -> Option<&str> {
        match self {
            Measure::Time(_) => None,
            Measure::Statistic(name) => Some(name),
        }
    }

    /// Its value in `run`, whose statistics have been read.
    pub(crate) fn of(&self, run: &Run, is_in_cpu_time: bool) -> Option<f64> {
        match self {
            Measure::Time(_) if is_in_cpu_time => run.cpu_seconds,
            Measure::Time(_) => run.time(),
            Measure::Statistic(name) => run.evidence.statistics.get(name)?.last().copied(),
        }
    }
}

/// A share as users type it: `5%`, or `0.05`.
pub(crate) fn share(text: &str) -> Result<f64, &'static str> {
    let text = text.trim().replace(',', ".");
    let number = match text.strip_suffix('%') {
        Some(percent) => percent.trim().parse::<f64>().ok().map(|percent| percent / 100.0),
        // A bare 5 could mean five times or five in a hundred.
        None => text.parse::<f64>().ok().filter(|&share| share < 1.0),
    };
    number.filter(|share| (0.0..1e6).contains(share)).ok_or("write it as a percentage, such as 5%")
}

/// What `--fail-on` names.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Failure {
    Change(Change),
    /// The new solver is shown to take more than this share longer.
    Slowdown(f64),
}

impl Failure {
    pub(crate) fn named(name: &str) -> Result<Failure> {
        let name = name.trim().to_lowercase();
        let fault = |cause: &str| Error::Usage(format!("--fail-on {name}: {cause}"));
        if let Some(rest) = name.strip_prefix("slowdown") {
            let text =
                rest.strip_prefix([':', '=']).ok_or_else(|| fault("say by how much, as in slowdown:5%"))?;
            return share(text).map(Failure::Slowdown).map_err(fault);
        }
        let known = Change::ALL.iter().map(|kind| kind.name()).chain(["slowdown:5%"]);
        Change::named(&name)
            .map(Failure::Change)
            .ok_or_else(|| fault(&unknown("kind of change", &name, known)))
    }
}
