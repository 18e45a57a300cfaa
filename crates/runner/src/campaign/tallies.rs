//! Counts the trials of a campaign as they end, to spare those that can change nothing.

use foldhash::HashMap;
use parking_lot::Mutex;
use results::{Answer, FormulaId, Run, Tally};
use serde::{Deserialize, Serialize};

use crate::{RunOptions, Solver};

/// For each formula the verdict on each of its queries.
pub type Verdicts = HashMap<FormulaId, Vec<Option<Answer>>>;

/// What the tallies of a campaign start from. A task on a cluster gets this from the submitter.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Counts {
    verdicts: Verdicts,
    /// By the name of the solver.
    tallies: HashMap<FormulaId, HashMap<String, Tally>>,
}

pub(crate) struct Tallies {
    limit: f64,
    planned: usize,
    query: Option<usize>,
    pub(crate) counts: Mutex<Counts>,
}

impl Counts {
    pub(crate) fn new(verdicts: Verdicts) -> Counts {
        Counts { verdicts, tallies: HashMap::default() }
    }
}

impl Tallies {
    pub(crate) fn new(counts: Counts, options: &RunOptions) -> Tallies {
        Tallies {
            limit: options.time_limit(),
            planned: options.trials,
            query: options.query,
            counts: Mutex::new(counts),
        }
    }

    /// A trial that starved says nothing.
    pub(crate) fn add(&self, run: &Run) {
        if !run.has_starved() {
            let Counts { verdicts, tallies } = &mut *self.counts.lock();
            let is_success = run.succeeds(
                verdicts.get(&run.formula).map_or(&[], Vec::as_slice),
                Some(self.limit),
                self.query,
            );
            tallies.entry(run.formula).or_default().entry(run.solver.clone()).or_default().add(is_success);
        }
    }

    pub(crate) fn is_settled(&self, formula: FormulaId, solver: &Solver) -> bool {
        let counts = self.counts.lock();
        let tally = counts.tallies.get(&formula).and_then(|of_formula| of_formula.get(&solver.name));
        tally.is_some_and(|tally| tally.settled(self.planned).is_some())
    }
}
