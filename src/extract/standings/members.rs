//! The selected instances by formula, and one pass over the outcomes that solvers have on them. Joining in memory
//! spares a join for each solver.

use datafusion::arrow::array::RecordBatch;
use datafusion::logical_expr::{Expr, LogicalPlanBuilder};
use datafusion::prelude::ident;
use foldhash::HashMap;
use indexmap::IndexSet;
use results::{Cutoff, InTime, Limited, Unlimited};
use rows::Row;

use crate::engine::{Engine, NamedSolver, limit_for};
use crate::error::Result;
use crate::extract::groups::{Grouping, Key};
use crate::qlang::{Selection, instance};
use crate::store::{FormulaId, FormulaSet, Reader, column_names, rows_of, stretches};

rows::row! {
    /// A selected instance.
    pub(crate) struct Member {
        /// `None` if the bytes of its file could not be read. It then has no result.
        pub(crate) formula: Option<FormulaId>,
        /// `None` without content.
        pub(crate) queries: Option<i64>,
    }
}

rows::row! {
    struct Owner<'a> {
        solver: &'a str,
    }
}

rows::row! {
    struct Subject {
        formula: FormulaId,
    }
}

/// The instances of a selection. Each is known by its position.
pub(crate) struct Members {
    pub(crate) all: Vec<Member>,
    /// Their rows, with the further columns that were asked for.
    pub(crate) batch: RecordBatch,
    pub(crate) keys: IndexSet<Key>,
    /// For each member the position of its key.
    pub(crate) groups: Vec<usize>,
    formulas: FormulaSet,
    /// For each formula id its last member, and for each member the one before it that has the same formula.
    last: Vec<Option<u32>>,
    previous: Vec<Option<u32>>,
}

impl Members {
    /// `further` are columns of `instances`.
    pub(crate) fn read(
        engine: &Engine,
        selection: &Selection,
        grouping: &Grouping,
        further: &[String],
    ) -> Result<Members> {
        let names = [&column_names::<Member>(), further].concat();
        let columns = names.iter().map(|name| instance(&engine.built_in_column(name)).alias(name));
        let batch = engine.collect(selection.rows()?.project(columns.chain(grouping.columns()))?)?;
        let mut keys = IndexSet::new();
        let mut groups = Vec::new();
        for rows in grouping.stretches(&batch)? {
            groups.resize(rows.end, keys.insert_full(grouping.key(&batch, rows.start)).0);
        }
        Ok(Members::linked(rows_of(&batch)?, batch, keys, groups))
    }

    /// The same instances with other `formulas`.
    pub(crate) fn with_formulas(&self, formulas: impl Iterator<Item = Option<FormulaId>>) -> Members {
        let all = self.all.iter().zip(formulas).map(|(member, formula)| Member { formula, ..*member });
        Members::linked(all.collect(), self.batch.clone(), self.keys.clone(), self.groups.clone())
    }

    fn linked(all: Vec<Member>, batch: RecordBatch, keys: IndexSet<Key>, groups: Vec<usize>) -> Members {
        let formulas: FormulaSet = all.iter().filter_map(|member| member.formula).collect();
        let mut last = vec![None; formulas.iter().last().map_or(0, |id| id.0 as usize + 1)];
        let link = |(member, position): (&Member, u32)| last[member.formula?.0 as usize].replace(position);
        let previous = all.iter().zip(0..).map(link).collect();

        Members { formulas, all, batch, keys, groups, last, previous }
    }

    /// The members that have `formula`.
    #[inline]
    pub(crate) fn of(&self, formula: FormulaId) -> impl Iterator<Item = usize> {
        let last = self.last.get(formula.0 as usize).copied().flatten();
        std::iter::successors(last, |&member| self.previous[member as usize]).map(|member| member as usize)
    }

    /// Calls `visit` on each result that one of `solvers` has on a member under `cutoff`, with further columns of its
    /// outcome, its formula and the position of the solver.
    pub(crate) fn each_limited<R: for<'a> Row<'a>>(
        &self,
        engine: &Engine,
        solvers: &[NamedSolver],
        cutoff: Cutoff,
        mut visit: impl FnMut(Limited, R, FormulaId, usize),
    ) -> Result<()> {
        let Some(purpose) = solvers.first().map(|solver| solver.runs.purpose) else { return Ok(()) };
        let cutoff = Cutoff { seconds: limit_for(purpose, cutoff.seconds), ..cutoff };
        let further = column_names::<(Owner, (Subject, R))>();
        let outcomes = |filter| engine.outcomes(filter, purpose, cutoff.seconds, &further);
        let visit = |((unlimited, in_time), further): ((Unlimited, InTime), R), formula, solver| {
            if let Some(limited) = unlimited.under(cutoff, in_time) {
                visit(limited, further, formula, solver);
            }
        };
        self.each_outcome(engine, solvers, outcomes, visit)
    }

    /// Calls `visit` on each outcome that one of `solvers` has on a member, with its formula and the position of the
    /// solver. `outcomes` makes the plan for a filter.
    pub(crate) fn each_outcome<R: for<'a> Row<'a>>(
        &self,
        engine: &Engine,
        solvers: &[NamedSolver],
        outcomes: impl Fn(Expr) -> Result<LogicalPlanBuilder>,
        mut visit: impl FnMut(R, FormulaId, usize),
    ) -> Result<()> {
        // One pass serves all solvers, and tells their rows apart by the column `solver`. Two builds of one solver
        // have the same value there, so each pass takes only one of them.
        let mut waiting: Vec<(usize, &NamedSolver)> = solvers.iter().enumerate().collect();
        while !waiting.is_empty() {
            let mut positions = HashMap::default();
            waiting.retain(|&(position, named)| {
                *positions.entry(named.runs.solver.as_str()).or_insert(position) != position
            });
            let in_this_pass = Vec::from_iter(positions.values().map(|&position| &solvers[position]));
            let are_theirs = NamedSolver::rows_of_any(&in_this_pass);
            let has_all_formulas = self.formulas == engine.snapshot.all_formulas();
            let plan = outcomes(match has_all_formulas {
                true => are_theirs,
                false => are_theirs.and(self.formulas.within_range()),
            })?;
            let columns = column_names::<(Owner, (Subject, R))>();
            for batch in engine.run(plan.project(columns.iter().map(ident))?)? {
                let batch = batch?;
                let owners = Reader::<Owner>::of(&batch)?;
                let subjects = Reader::<Subject>::of(&batch)?;
                let rows = Reader::<R>::of(&batch)?;
                // The rows of one solver stand together.
                for stretch in stretches(&batch, &column_names::<Owner>())? {
                    let Some(&position) = positions.get(owners.row(stretch.start)?.solver) else { continue };
                    for row in stretch {
                        let Subject { formula } = subjects.row(row)?;
                        if self.formulas.contains(formula) {
                            visit(rows.row(row)?, formula, position);
                        }
                    }
                }
            }
        }
        Ok(())
    }
}
