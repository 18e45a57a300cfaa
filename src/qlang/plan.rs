//! The stages of a query as one selection, with the runs that have to come before it.

use datafusion::logical_expr::LogicalPlanBuilder;
use datafusion::prelude::ident;
use indexmap::IndexSet;
use progress::{folded, unknown};
use results::Mode;

use super::condition::{Reading, Translation};
use super::syntax::{Condition, Query, Stage, Word};
use super::{NamedSolver, Selection, instance, places};
use crate::engine::{Engine, scan};
use crate::error::Result;
use crate::store::{Kind, Table};

/// What one `Where` needs from solvers.
pub(crate) struct NeededRuns {
    pub(crate) solvers: Vec<NamedSolver>,
    /// It needs a verdict on fresh runs, for which all the chosen solvers run.
    pub(crate) needs_verdict: bool,
    /// The instances that the rest of the condition leaves open.
    pub(crate) open: Selection,
    /// Those on which the stored results do not decide the condition.
    pub(crate) undecided: Selection,
}

pub(crate) struct Plan {
    pub(crate) selection: Selection,
    /// In order: each depends on the runs of those before.
    pub(crate) needed_runs: Vec<NeededRuns>,
}

pub(crate) struct Planner<'a> {
    pub(crate) query: &'a Query,
    pub(crate) engine: &'a Engine,
    /// Which runs the solver predicates are about.
    pub(crate) mode: Mode,
    /// Says which solver a name means.
    pub(crate) solver: &'a dyn Fn(&str) -> Result<NamedSolver>,
}

impl Planner<'_> {
    /// The plan for what comes before any `Apply`.
    pub(crate) fn originals(&self) -> Result<Plan> {
        self.plan(places::scope(self.query, self.engine)?, &self.query.before)
    }

    /// The plan for what comes after `Apply`, for an engine whose instances are the transformed ones.
    pub(crate) fn transformed(&self) -> Result<Plan> {
        self.plan(Selection::everything(self.engine)?, &self.query.after)
    }

    fn plan(&self, selection: Selection, stages: &[Stage]) -> Result<Plan> {
        let mut plan = Plan { selection, needed_runs: Vec::new() };
        for stage in stages {
            match stage {
                Stage::Sample { size, seed } => plan.selection.sample(*size, *seed)?,
                Stage::Limit(size) => plan.selection.limit(*size)?,
                Stage::Where(condition) => self.narrow(&mut plan, condition)?,
            }
        }
        Ok(plan)
    }

    fn narrow(&self, plan: &mut Plan, condition: &Condition) -> Result<()> {
        let mut stored = Translation::new(self, plan.selection.clone());
        let holds = stored.expression(condition, Reading::Stored)?;
        if stored.needs_verdict || !stored.solvers.is_empty() {
            // Runs matter only where the best answers would make the condition true and the worst would not.
            let mut assumed = Translation::new(self, plan.selection.clone());
            let at_best = assumed.expression(condition, Reading::Assume(true))?;
            let at_worst = assumed.expression(condition, Reading::Assume(false))?;
            plan.needed_runs.push(NeededRuns {
                solvers: stored.solvers,
                needs_verdict: stored.needs_verdict,
                open: assumed.selection.and(at_best.and(at_worst.is_not_true())),
                undecided: stored.selection.and(holds.clone().is_null()),
            });
        }
        plan.selection = stored.selection;
        plan.selection.condition.push(holds);
        Ok(())
    }

    pub(crate) fn column(&self, word: &Word) -> Result<(&str, Kind)> {
        let columns = || self.engine.instance_columns();
        let found = columns().find(|(name, _)| folded(name) == folded(&word.text));
        found.ok_or_else(|| {
            self.query.fault(word, unknown("column", &word.text, columns().map(|(name, _)| name)))
        })
    }

    /// The plan of `Select`.
    pub(crate) fn select(&self, words: &[Word], selection: &Selection) -> Result<LogicalPlanBuilder> {
        let (mut selection, mut columns) = (selection.clone(), IndexSet::new());
        for word in words {
            columns.insert(match folded(&word.text).as_str() {
                "hash" => instance("sha256"),
                "content" => {
                    let contents = scan(Table::Sources)?.project(["formula", "content"].map(ident))?;
                    selection.join(contents, "formula")?.column("content")
                }
                _ => instance(self.column(word)?.0),
            });
        }
        selection.in_order(columns)
    }
}
