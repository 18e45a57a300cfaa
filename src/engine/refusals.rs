//! Refuses by name the correlated subqueries that DataFusion cannot answer: those that name columns of an outer query.
//!
//! DataFusion answers such a subquery by turning it into a join. Where it cannot, its errors speak of its own plans.

use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::error::{DataFusionError, Result};
use datafusion::logical_expr::expr::{InSubquery, SetComparison};
use datafusion::logical_expr::{Expr, LogicalPlan, Subquery};

fn refusal() -> DataFusionError {
    DataFusionError::Plan(
        "this correlated subquery is not supported; write it as a join. A subquery can name columns of the query \
         just around it, in its WHERE, if it has no LIMIT, OFFSET, UNION or window. If it aggregates, it can only \
         compare those columns with its own by `=`"
            .into(),
    )
}

pub(super) fn is_correlated(subquery: &Subquery) -> bool {
    !subquery.outer_ref_columns.is_empty()
}

/// Whether `plan` or one of its subqueries has a step for which `holds` is true.
fn has_step(plan: &LogicalPlan, mut holds: impl FnMut(&LogicalPlan) -> Result<bool>) -> Result<bool> {
    let visit = |step: &LogicalPlan| {
        Ok(if holds(step)? { TreeNodeRecursion::Stop } else { TreeNodeRecursion::Continue })
    };
    Ok(plan.apply_with_subqueries(visit)? == TreeNodeRecursion::Stop)
}

/// An aggregate without groups has a row even where no row is its partner, and the join would lose that row.
fn loses_a_row(expression: &Expr) -> Result<bool> {
    let (Expr::InSubquery(InSubquery { subquery, .. }) | Expr::SetComparison(SetComparison { subquery, .. })) =
        expression
    else {
        return Ok(false);
    };
    let has_no_groups = |step: &LogicalPlan| {
        Ok(matches!(step, LogicalPlan::Aggregate(aggregate) if aggregate.group_expr.is_empty()))
    };
    Ok(is_correlated(subquery) && subquery.subquery.exists(has_no_groups)?)
}

/// Refuses what DataFusion would answer wrongly. `plan` is not yet optimised.
pub(super) fn check(plan: &LogicalPlan) -> Result<()> {
    let is_wrong = |step: &LogicalPlan| {
        step.expressions()
            .iter()
            .try_fold(false, |found, expression| Ok(found || expression.exists(loses_a_row)?))
    };
    if has_step(plan, is_wrong)? { Err(refusal()) } else { Ok(()) }
}

/// What to tell the user of `error`, with which DataFusion has failed to optimise `plan`. Its names have been found by
/// then, so an error about them is DataFusion's own.
pub(super) fn explained(error: DataFusionError, plan: &LogicalPlan) -> DataFusionError {
    let is_of_own_plans = match error.find_root() {
        DataFusionError::SchemaError(..)
        | DataFusionError::NotImplemented(_)
        | DataFusionError::Internal(_) => true,
        DataFusionError::Plan(cause) => cause.to_lowercase().contains("correlated"),
        _ => false,
    };
    let has_correlation = has_step(plan, |step| Ok(step.contains_outer_reference())).unwrap_or(false);
    if is_of_own_plans && has_correlation { refusal() } else { error }
}
