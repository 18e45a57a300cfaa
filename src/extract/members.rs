//! The selected instances by formula, and one pass over the outcomes that solvers have on them. Joining in memory
//! spares a join for each solver.

use datafusion::arrow::array::RecordBatch;
use datafusion::logical_expr::{Expr, LogicalPlanBuilder};
use foldhash::HashMap;
use indexmap::IndexSet;

use super::groups::{Grouping, Key};
use crate::engine::Engine;
use crate::error::Result;
use crate::qlang::{NamedSolver, Selection, instance};
use crate::store::{Columns, FormulaId, FormulaSet};

/// The instances of a selection. Each is known by its row.
pub(super) struct Members {
    pub(super) batch: RecordBatch,
    pub(super) keys: IndexSet<Key>,
    /// For each row the position of its key.
    pub(super) groups: Vec<usize>,
    formulas: FormulaSet,
    /// For each formula id its last row, and for each row the one before it that has the same formula.
    last: Vec<Option<u32>>,
    previous: Vec<Option<u32>>,
}

impl Members {
    /// The batch has `columns` of `instances`.
    pub(super) fn read(
        engine: &Engine,
        selection: &Selection,
        grouping: &Grouping,
        columns: &[&str],
    ) -> Result<Members> {
        let columns = ["formula"].iter().chain(columns).map(|name| instance(name)).chain(grouping.columns());
        let batch = engine.collect(selection.rows()?.project(columns)?)?;
        let (mut keys, mut groups) = (IndexSet::new(), Vec::new());
        for rows in grouping.stretches(&batch)? {
            groups.resize(rows.end, keys.insert_full(grouping.key(&batch, rows.start)).0);
        }
        let ids: Vec<i64> =
            (0..batch.num_rows()).map(batch.ints("formula")).map(Option::unwrap_or_default).collect();
        let mut last = vec![None; ids.iter().max().map_or(0, |&id| id as usize + 1)];
        let previous = ids.iter().zip(0..).map(|(&id, row)| last[id as usize].replace(row)).collect();
        Ok(Members {
            batch,
            keys,
            groups,
            formulas: ids.into_iter().map(FormulaId).collect(),
            last,
            previous,
        })
    }

    /// The rows that have `formula`.
    pub(super) fn of(&self, formula: Option<i64>) -> impl Iterator<Item = usize> {
        let last = formula.and_then(|id| *self.last.get(id as usize)?);
        std::iter::successors(last, |&row| self.previous[row as usize]).map(|row| row as usize)
    }

    /// Calls `visit` on each batch of the outcomes of `solvers`, with the rows that belong to members and the position
    /// of the solver of each. `outcomes` makes the plan for a filter, with at least `formula` and `solver`.
    pub(super) fn each_outcome(
        &self,
        engine: &Engine,
        solvers: &[NamedSolver],
        outcomes: impl Fn(Expr) -> Result<LogicalPlanBuilder>,
        mut visit: impl FnMut(&RecordBatch, &[(usize, usize)]),
    ) -> Result<()> {
        // A pass tells solvers apart by the column `solver`. Two versions of one solver have the same value there, so
        // the second waits for the next pass.
        let mut rest: Vec<(usize, &NamedSolver)> = solvers.iter().enumerate().collect();
        while !rest.is_empty() {
            let mut positions = HashMap::default();
            rest.retain(|&(index, own)| *positions.entry(own.solver.as_str()).or_insert(index) != index);
            let are_theirs =
                NamedSolver::own_rows(&Vec::from_iter(positions.values().map(|&index| &solvers[index])));
            for batch in engine.run(outcomes(are_theirs.and(self.formulas.within_range()))?)? {
                let batch = batch?;
                let (solver, mut latest) = (batch.texts("solver"), (None, 0));
                let with_solver = |row| {
                    if latest.0 != solver(row) {
                        latest = (solver(row), solver(row).map_or(0, |name| positions[name]));
                    }
                    (row, latest.1)
                };
                visit(
                    &batch,
                    &Vec::from_iter(self.formulas.mask(&batch).values().set_indices().map(with_solver)),
                );
            }
        }
        Ok(())
    }
}
