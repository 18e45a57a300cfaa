//! Two candidates side by side, on the tasks that both have met.

use crate::{Arena, Cost};

/// A gain of this share counts, however few tasks it comes from.
const LEAST_GAIN: f64 = 0.02;

/// A smaller one counts if the tasks that gain outnumber those that lose by so many standard deviations of chance.
const DEVIATIONS: f64 = 2.5;

/// A task whose cost grows by this factor is lost, and that is no noise.
const LOST: f64 = 2.0;

pub(crate) struct Duel {
    /// What the first and the second candidate cost at least on each task.
    costs: Vec<[f64; 2]>,
}

impl Duel {
    pub(crate) fn of<A: Arena>(arena: &A, candidates: [&A::Candidate; 2], tasks: &[usize]) -> Duel {
        let costs = tasks.iter().map(|&task| candidates.map(|candidate| arena.cost(candidate, task)));
        let met = costs.filter(|costs| !costs.contains(&Cost::Unknown));
        Duel { costs: met.map(|costs| costs.map(Cost::least)).collect() }
    }

    fn totals(&self) -> [f64; 2] {
        [0, 1].map(|side| self.costs.iter().map(|costs| costs[side]).sum())
    }

    /// The cost of the first over that of the second. It is infinite if the second costs nothing.
    pub(crate) fn ratio(&self) -> f64 {
        let [first, second] = self.totals();
        if second > 0.0 { first / second } else { f64::INFINITY }
    }

    /// Whether the first costs less, by much or on many tasks.
    pub(crate) fn is_won(&self) -> bool {
        self.ratio() < 1.0 - LEAST_GAIN || self.is_won_steadily()
    }

    /// Whether the first costs less in all, and on more tasks than chance explains.
    pub(crate) fn is_won_steadily(&self) -> bool {
        let gains = self.costs.iter().filter(|[first, second]| first < second).count() as f64;
        let losses = self.costs.iter().filter(|[first, second]| first > second).count() as f64;
        self.ratio() < 1.0 && gains - losses >= DEVIATIONS * (gains + losses).sqrt()
    }

    /// Whether the first has a task that the second has lost, and in all a gain that counts beside `scale`.
    pub(crate) fn is_won_by_a_task(&self, scale: f64) -> bool {
        let [first, second] = self.totals();
        second - first > LEAST_GAIN * scale && self.costs.iter().any(|[first, second]| LOST * first < *second)
    }
}
