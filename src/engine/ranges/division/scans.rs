//! The leaves of a plan that keeps to one formula.

use std::sync::Arc;

use datafusion::catalog::TableProvider;
use datafusion::catalog::cte_worktable::CteWorkTable;
use datafusion::common::tree_node::TreeNode;
use datafusion::datasource::source_as_provider;
use datafusion::error::Result;
use datafusion::logical_expr::{Expr, LogicalPlan, TableScan};

use super::{Local, Recursion};
use crate::engine::external;
use crate::engine::formula_tables::{FormulaTable, OnlyInRanges, Stored};
use crate::engine::ranges::inputs::{Bound, Input, Origin};
use crate::engine::ranges::roles::{Role, Roles};
use crate::engine::segments::Segments;
use crate::store::{Snapshot, Table};

fn provider_of(step: &LogicalPlan) -> Option<Arc<dyn TableProvider>> {
    let LogicalPlan::TableScan(scan) = step else { return None };
    source_as_provider(&scan.source).ok()
}

/// The stored table that `step` scans.
pub(super) fn stored_table(step: &LogicalPlan) -> Option<Table> {
    provider_of(step)?.downcast_ref::<Segments>()?.table
}

fn formula_table(step: &LogicalPlan) -> Option<(Arc<dyn FormulaTable>, Arc<Snapshot>)> {
    let provider = provider_of(step)?;
    if let Some(computed) = provider.downcast_ref::<OnlyInRanges>() {
        return Some((computed.table.clone(), computed.snapshot.clone()));
    }
    let segments = provider.downcast_ref::<Segments>()?;
    // `formulas` has a row for each formula, so it is shared like `instances`.
    let table =
        segments.table.filter(|table| Table::ANALYSED.contains(table) && *table != Table::Formulas)?;
    Some((Arc::new(Stored(table)), segments.snapshot.clone()))
}

pub(super) fn is_of_formulas(step: &LogicalPlan) -> bool {
    formula_table(step).is_some()
}

fn is_of_earlier_rows(step: &LogicalPlan) -> bool {
    provider_of(step).is_some_and(|provider| provider.is::<CteWorkTable>())
}

/// Whether `plan` reads the rows that a recursion around it has found in its last round.
#[recursive::recursive]
pub(super) fn reads_earlier_rows(plan: &LogicalPlan) -> bool {
    match plan {
        LogicalPlan::RecursiveQuery(inner) => reads_earlier_rows(&inner.static_term),
        _ => is_of_earlier_rows(plan) || plan.inputs().into_iter().any(reads_earlier_rows),
    }
}

/// Whether `expression` follows from the columns that it names, and from nothing else.
pub(super) fn is_plain(expression: &Expr) -> bool {
    let is_subquery = |part: &Expr| {
        Ok(matches!(
            part,
            Expr::ScalarSubquery(_) | Expr::Exists(_) | Expr::InSubquery(_) | Expr::SetComparison(_)
        ))
    };
    !expression.is_volatile() && matches!(expression.exists(is_subquery), Ok(false))
}

/// `step` as an input, if it scans a table of formulas or filters such a scan.
pub(super) fn local(step: &LogicalPlan, recursion: Recursion) -> Result<Option<Local>> {
    let (source, filter) = match step {
        LogicalPlan::Filter(filter) if is_plain(&filter.predicate) => {
            (&*filter.input, Some(&filter.predicate))
        }
        _ => (step, None),
    };
    let LogicalPlan::TableScan(scan @ TableScan { skip: None, .. }) = source else { return Ok(None) };
    if let Some((name, roles)) = recursion
        && is_of_earlier_rows(step)
        && scan.table_name.table() == name
    {
        let picked = scan.projection.as_ref().map(|columns| columns.iter().map(|&at| roles.0[at]).collect());
        let roles = picked.map_or_else(|| roles.clone(), Roles);
        return Ok(Some(Local {
            plan: step.clone(),
            inputs: Vec::new(),
            bounds: Vec::new(),
            roles,
            gains: false,
        }));
    }
    let Some((table, snapshot)) = formula_table(source) else { return Ok(None) };
    let names = || scan.projected_schema.fields().iter().map(|field| field.name().as_str());
    let is_computed = stored_table(source).is_none();
    snapshot.check_published(table.stored(), names().filter(|_| !is_computed)).map_err(external)?;

    let has_formula = names().any(|name| name == "formula");
    let role = |name| match name {
        "formula" => Role::Formula,
        _ if has_formula && table.term_columns().contains(&name) => Role::Term,
        _ => Role::Other,
    };
    let roles = Roles(names().map(role).collect());

    let input =
        Input::new(step, Some(&scan.table_name), Origin::Table { table, snapshot, filter: filter.cloned() });
    let mut local = Local {
        plan: input.leaf(),
        bounds: vec![Bound::Table(input.slot.id)],
        inputs: vec![input],
        roles,
        gains: is_computed,
    };
    filter.into_iter().for_each(|filter| local.narrow_by(filter));
    Ok(Some(local))
}
