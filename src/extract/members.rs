//! The selected instances by formula, and one pass over the outcomes that solvers have on them. Joining in memory
//! spares a join for each solver.

use datafusion::arrow::array::RecordBatch;
use datafusion::logical_expr::{Expr, LogicalPlanBuilder};
use foldhash::HashMap;
use indexmap::IndexSet;
use results::Mode;

use super::groups::{Grouping, Key};
use crate::engine::Engine;
use crate::error::Result;
use crate::qlang::{NamedSolver, Selection, instance};
use crate::store::{Columns, FormulaId, FormulaSet};

/// The readable instances of a selection. Each is known by its row.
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
        let batch = engine.collect(selection.readable().rows()?.project(columns)?)?;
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
        // Two versions of one solver differ in more than the column `solver`, so each needs a pass of its own.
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

/// The time limits under which one solver ran.
#[derive(Clone, Default)]
pub(super) struct Limits {
    lowest_timeout: Option<f64>,
    lowest: Option<f64>,
    highest: Option<f64>,
    has_results: bool,
}

impl Limits {
    pub(super) fn note(&mut self, limit: Option<f64>, is_timeout: bool) {
        self.has_results = true;
        let Some(limit) = limit else { return };
        let lower = |known: Option<f64>| Some(known.map_or(limit, |known| known.min(limit)));
        (self.lowest, self.highest) =
            (lower(self.lowest), Some(self.highest.map_or(limit, |known| known.max(limit))));
        if is_timeout {
            self.lowest_timeout = lower(self.lowest_timeout);
        }
    }
}

/// The one time limit under which several solvers are compared.
pub(super) struct CommonLimit {
    /// The one that was asked for, or else the smallest of the solvers'. Separate queries have none.
    pub(super) seconds: Option<f64>,
    /// The solvers that were imported without a time limit.
    pub(super) unknown_for: Vec<String>,
}

impl CommonLimit {
    /// Reads outcomes under the common limit of `solvers`. `read` gets a limit, or `None` for each outcome's own, and
    /// also says which limits it has seen. It is called again only where those differ.
    pub(super) fn read<T>(
        solvers: &[NamedSolver],
        read: impl Fn(Option<f64>) -> Result<(T, Vec<Limits>)>,
    ) -> Result<(T, CommonLimit)> {
        let has_limit = solvers.iter().all(|solver| solver.mode != Mode::Separate);
        let asked =
            solvers.iter().filter_map(|solver| solver.time_limit).reduce(f64::min).filter(|_| has_limit);
        let (first, limits) = read(asked)?;
        // A solver's own limit is the lowest at which it timed out, or else the highest that it had.
        let own = limits.iter().filter_map(|own| own.lowest_timeout.or(own.highest));
        let seconds = asked.or(own.reduce(f64::min)).filter(|_| has_limit);
        let is_unknown =
            |(_, own): &(_, &Limits)| has_limit && own.has_results && own.highest.or(asked).is_none();
        let unknown_for =
            solvers.iter().zip(&limits).filter(is_unknown).map(|(solver, _)| solver.name.clone()).collect();
        let differs = |own: &Limits| own.has_results && (own.lowest, own.highest) != (seconds, seconds);
        let last = if asked != seconds && limits.iter().any(differs) { read(seconds)?.0 } else { first };
        Ok((last, CommonLimit { seconds, unknown_for }))
    }

    pub(super) fn tell(&self, progress: &progress::Progress) {
        if let Some(limit) = self.seconds {
            progress.note(&format!("All results stand under a time limit of {limit} s."));
        }
        if !self.unknown_for.is_empty() {
            let solvers = self.unknown_for.join(" and ");
            progress
                .warn(&format!("the time limit of {solvers} is unknown; import with --timeout to state it"));
        }
    }
}
