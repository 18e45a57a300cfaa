//! Counts the trials of a campaign as they end, to spare those that can change nothing.

use foldhash::HashMap;
use parking_lot::Mutex;
use results::{Answer, FormulaId, Run, Tally};

use crate::{RunOptions, Solver};

/// For each formula the verdict on each of its queries.
pub type Verdicts = HashMap<FormulaId, Vec<Option<Answer>>>;

pub(crate) struct Tallies {
    verdicts: Verdicts,
    limit: f64,
    planned: usize,
    counts: Mutex<HashMap<(FormulaId, String), Tally>>,
}

impl Tallies {
    pub(crate) fn new(verdicts: Verdicts, options: &RunOptions) -> Tallies {
        Tallies { verdicts, limit: options.time_limit(), planned: options.trials, counts: Mutex::default() }
    }

    /// A trial that starved says nothing.
    pub(crate) fn add(&self, run: &Run) {
        if !run.has_starved() {
            let is_success =
                run.succeeds(self.verdicts.get(&run.formula).map_or(&[], Vec::as_slice), Some(self.limit));
            let mut counts = self.counts.lock();
            counts.entry((run.formula, run.solver.clone())).or_default().add(is_success);
        }
    }

    pub(crate) fn is_settled(&self, formula: FormulaId, solver: &Solver) -> bool {
        let counts = self.counts.lock();
        counts.get(&(formula, solver.name.clone())).is_some_and(|tally| tally.settled(self.planned).is_some())
    }
}
