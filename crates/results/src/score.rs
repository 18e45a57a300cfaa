//! Scores as SMT-COMP counts them.

use std::cmp::Ordering;

use crate::Answer;

rows::words! {
    /// Which answers a score counts.
    #[derive(Default)]
    Scoring {
        /// Those within the limit in wall time.
        #[default]
        Parallel = "parallel",
        /// Those within the limit in CPU time.
        Sequential = "sequential",
        /// As `Parallel`, on the instances whose verdict is sat.
        Sat = "sat",
        /// As `Parallel`, on the instances whose verdict is unsat.
        Unsat = "unsat",
        /// Those within 24 s of wall time.
        Quick = "24s",
    }
}

rows::words! {
    /// An award that is given across all divisions.
    Award {
        BiggestLead = "biggest_lead",
        LargestContribution = "largest_contribution",
    }
}

/// The times are sums over the runs that answered, or over all runs of scripts.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Score {
    pub errors: i64,
    pub correct: i64,
    pub wall: f64,
    /// `None` if the CPU time of some such run is not known.
    pub cpu: Option<f64>,
}

impl Scoring {
    /// The verdict that an instance must have to count.
    pub fn verdict(self) -> Option<Answer> {
        Answer::named(self.name())
    }

    /// The seconds within which an answer counts, whatever the time limit.
    pub fn deadline(self) -> Option<f64> {
        (self == Scoring::Quick).then_some(24.0)
    }

    /// The time by which it tells equal scores apart.
    pub fn time(self, wall: f64, cpu: Option<f64>) -> f64 {
        cpu.filter(|_| self == Scoring::Sequential).unwrap_or(wall)
    }

    /// The better score comes first.
    pub fn compare(self, a: &Score, b: &Score) -> Ordering {
        let wall = if self == Scoring::Sequential { Ordering::Equal } else { a.wall.total_cmp(&b.wall) };
        let cpu = |score: &Score| score.cpu.unwrap_or(score.wall);
        a.errors.cmp(&b.errors).then(b.correct.cmp(&a.correct)).then(wall).then(cpu(a).total_cmp(&cpu(b)))
    }
}
