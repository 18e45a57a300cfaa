//! Names the forms of subqueries that DataFusion cannot answer. Its own errors for them speak of its plans.
//!
//! It answers a subquery that names columns of the outer query, a correlated one, by turning it into a join.

use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::error::{DataFusionError, Result};
use datafusion::logical_expr::expr::{InSubquery, SetComparison};
use datafusion::logical_expr::utils::split_conjunction;
use datafusion::logical_expr::{BinaryExpr, Expr, LogicalPlan, Operator, Subquery};

/// `plan` is as a statement gives it, before any optimisation.
pub(super) fn check(plan: &LogicalPlan) -> Result<()> {
    plan.apply_with_subqueries(|node| {
        node.apply_expressions(|expression| expression.apply(check_expression))
    })?;
    Ok(())
}

fn check_expression(expression: &Expr) -> Result<TreeNodeRecursion> {
    let form = match expression {
        Expr::InSubquery(InSubquery { expr, .. }) | Expr::SetComparison(SetComparison { expr, .. })
            if expr.exists(|part| Ok(is_correlated_value(part)))? =>
        {
            "a correlated subquery to the left of `IN`, `ANY` or `ALL`"
        }
        Expr::ScalarSubquery(subquery) if compares_without_equality(subquery)? => {
            "a subquery that gives one value, and compares its columns with outer ones by anything but `=`,"
        }
        _ => return Ok(TreeNodeRecursion::Continue),
    };
    Err(DataFusionError::Plan(format!("{form} is not supported. Write it as a join")))
}

fn is_correlated_value(expression: &Expr) -> bool {
    matches!(expression, Expr::ScalarSubquery(subquery) if !subquery.outer_ref_columns.is_empty())
}

fn compares_without_equality(subquery: &Subquery) -> Result<bool> {
    let is_other_comparison = |condition: &&Expr| {
        let is_equality = matches!(condition, Expr::BinaryExpr(BinaryExpr { op: Operator::Eq, .. }));
        condition.contains_outer() && condition.any_column_refs() && !is_equality
    };
    subquery.subquery.exists(|node| match node {
        LogicalPlan::Filter(filter) => {
            Ok(split_conjunction(&filter.predicate).iter().any(is_other_comparison))
        }
        _ => Ok(false),
    })
}
