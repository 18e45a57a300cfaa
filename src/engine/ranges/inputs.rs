//! What a plan that runs range by range reads, and what is known of the formulas on which it can give rows.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{self, AtomicUsize};

use datafusion::common::{DFSchemaRef, TableReference};
use datafusion::error::Result;
use datafusion::logical_expr::{Expr, Extension, LogicalPlan, UserDefinedLogicalNodeCore};

use crate::engine::formula_tables::FormulaTable;
use crate::store::Snapshot;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct InputId(usize);

/// The leaf that stands for an input in the plan of a range.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Slot {
    pub(super) id: InputId,
    pub(super) schema: DFSchemaRef,
    /// For `EXPLAIN`.
    label: String,
}

#[derive(Debug, Clone)]
pub(super) enum Origin {
    /// The rows of a table that the range has, as far as `filter` holds for them.
    Table { table: Arc<dyn FormulaTable>, snapshot: Arc<Snapshot>, filter: Option<Expr> },
    /// A plan that is computed once. A range gets the rows that have one of its formulas in the column `formula`, or
    /// without that column all rows.
    Shared { plan: LogicalPlan, formula: Option<usize> },
}

/// The formulas outside a bound give no rows, so they need not be read. The cheapest to find come first.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Bound {
    /// Those in the rows of a shared input.
    Shared(InputId),
    /// Those for whose id a condition holds. It names one column, which has the id.
    Ids(Expr),
    /// Those that can have rows in an input from a table.
    Table(InputId),
}

impl Bound {
    pub(super) fn cost(&self) -> u8 {
        match self {
            Bound::Shared(_) => 0,
            Bound::Ids(_) => 1,
            Bound::Table(_) => 2,
        }
    }
}

#[derive(Debug, Clone)]
pub(super) struct Input {
    pub(super) slot: Slot,
    pub(super) origin: Origin,
    /// Those that hold for a part of the plan around it, though not for the whole.
    pub(super) bounds: Vec<Bound>,
}

impl Input {
    /// One that stands for `plan`. `table` is the name of the table that it reads.
    pub(super) fn new(plan: &LogicalPlan, table: Option<&TableReference>, origin: Origin) -> Input {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        let id = InputId(NEXT.fetch_add(1, atomic::Ordering::Relaxed));
        let label = match (&origin, table) {
            (Origin::Table { filter: Some(filter), .. }, Some(table)) => format!("{table} where {filter}"),
            (_, Some(table)) => table.to_string(),
            (_, None) => "computed once".into(),
        };
        Input { slot: Slot { id, schema: plan.schema().clone(), label }, origin, bounds: Vec::new() }
    }

    pub(super) fn leaf(&self) -> LogicalPlan {
        LogicalPlan::Extension(Extension { node: Arc::new(self.slot.clone()) })
    }

    pub(super) fn shared_plan(&self) -> Option<&LogicalPlan> {
        match &self.origin {
            Origin::Shared { plan, .. } => Some(plan),
            Origin::Table { .. } => None,
        }
    }
}

impl PartialOrd for Slot {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.id.partial_cmp(&other.id)
    }
}

impl UserDefinedLogicalNodeCore for Slot {
    fn name(&self) -> &str {
        "Input"
    }

    fn inputs(&self) -> Vec<&LogicalPlan> {
        Vec::new()
    }

    fn schema(&self) -> &DFSchemaRef {
        &self.schema
    }

    fn expressions(&self) -> Vec<Expr> {
        Vec::new()
    }

    fn fmt_for_explain(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "Input: {}", self.label)
    }

    fn with_exprs_and_inputs(&self, _: Vec<Expr>, _: Vec<LogicalPlan>) -> Result<Self> {
        Ok(self.clone())
    }
}
