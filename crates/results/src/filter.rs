//! Which stored runs a name stands for.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::sync::Arc;

use crate::{Feeding, FormulaId, Purpose, Run, Setting};

#[derive(Debug, Clone, PartialEq)]
pub enum Wanted {
    Exactly(Setting),
    /// On each formula, the setting that ran last of those which were fed so.
    Latest(Feeding),
}

/// An earlier setting, whose runs count on some formulas in place of the wanted ones.
#[derive(Debug, Clone, PartialEq)]
pub struct StandIn {
    pub setting: Setting,
    pub formulas: Arc<BTreeSet<FormulaId>>,
}

/// The runs of one solver that a campaign may take for its own, or that a table shows.
#[derive(Debug, Clone, PartialEq)]
pub struct RunFilter {
    /// As the column `solver` has it.
    pub solver: String,
    pub purpose: Purpose,
    pub wanted: Wanted,
    /// No two have the same formula.
    pub stand_ins: Vec<StandIn>,
}

impl RunFilter {
    pub fn new(solver: &str, purpose: Purpose, wanted: Wanted) -> RunFilter {
        RunFilter { solver: solver.into(), purpose, wanted, stand_ins: Vec::new() }
    }

    /// The setting that stands in on `formula`, if one does.
    pub fn stand_in_on(&self, formula: FormulaId) -> Option<&Setting> {
        self.stand_ins.iter().find(|other| other.formulas.contains(&formula)).map(|other| &other.setting)
    }
    pub fn setting(&self) -> Option<&Setting> {
        match &self.wanted {
            Wanted::Exactly(setting) => Some(setting),
            Wanted::Latest(_) => None,
        }
    }

    pub fn feeding(&self) -> Feeding {
        match &self.wanted {
            Wanted::Exactly(setting) => setting.feeding,
            Wanted::Latest(feeding) => *feeding,
        }
    }

    /// The same runs of another `purpose`.
    pub fn for_purpose(&self, purpose: Purpose) -> RunFilter {
        let feeding = self.feeding().for_purpose(purpose);
        let wanted = match &self.wanted {
            Wanted::Exactly(setting) => Wanted::Exactly(Setting { feeding, ..setting.clone() }),
            Wanted::Latest(_) => Wanted::Latest(feeding),
        };
        RunFilter { purpose, wanted, ..self.clone() }
    }

    /// Whether `run` is of the wanted setting, whatever its state. We do not know how an imported solver was fed, so
    /// its runs fit any feeding.
    pub fn fits(&self, run: &Run) -> bool {
        run.purpose == self.purpose
            && run.solver == self.solver
            && run.local().is_none_or(|local| local.was_fed(self.feeding()))
            && self
                .stand_in_on(run.formula)
                .or(self.setting())
                .is_none_or(|setting| setting.columns() == run.origin.columns())
    }

    /// The repetitions that it stands for among `runs`, which are those of one formula. The latest comes last.
    pub fn among<'a>(&self, runs: &'a [Run]) -> Vec<&'a Run> {
        let mut fitting: Vec<&Run> = runs.iter().filter(|run| run.counts() && self.fits(run)).collect();
        fitting.sort_by(|a, b| a.last_used().total_cmp(&b.last_used()).then(a.started.total_cmp(&b.started)));
        if let Some(&latest) = fitting.last() {
            // Two trials may need different edits, and still belong together.
            let is_alike = |run: &&Run| match self.purpose {
                Purpose::Trial => run.origin.columns() == latest.origin.columns(),
                _ => run.repeats(latest),
            };
            fitting.retain(is_alike);
        }
        fitting
    }
}

impl Run {
    /// Runs of one formula with equal keys are repetitions of each other.
    #[inline]
    pub(crate) fn key(&self) -> impl PartialOrd {
        (&self.solver, self.purpose, self.origin.columns(), self.origin.input())
    }

    pub fn repeats(&self, other: &Run) -> bool {
        self.key() == other.key()
    }
}

/// The side runs among `runs` that the tables of trials, cores and profiles leave out: those that no longer count, and
/// those that were done again later.
pub fn superseded(runs: &[Run]) -> Vec<&Run> {
    fn task(run: &Run) -> impl PartialOrd {
        let trial = (run.purpose == Purpose::Trial).then_some(run.repetition);
        let forced_input = run.origin.input().filter(|_| !run.origin.is_auto());
        (run.formula, &run.solver, run.purpose, run.origin.columns(), forced_input, trial)
    }
    let side_runs = runs.iter().filter(|run| run.purpose.is_aside());
    let (mut counting, mut left_out): (Vec<&Run>, Vec<&Run>) = side_runs.partition(|run| run.counts());
    counting
        .sort_by(|a, b| (task(a), a.started).partial_cmp(&(task(b), b.started)).unwrap_or(Ordering::Equal));
    left_out.extend(counting.windows(2).filter(|pair| task(pair[0]) == task(pair[1])).map(|pair| pair[0]));
    left_out
}
