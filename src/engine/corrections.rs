//! Rewrites the forms of SQL to which DataFusion gives wrong rows.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::common::{Column, NullEquality, ScalarValue};
use datafusion::error::Result;
use datafusion::functions_window::expr_fn::row_number;
use datafusion::logical_expr::expr::{Exists, InSubquery};
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::{
    BinaryExpr, Expr, ExprFunctionExt, Filter, Join, JoinType, LogicalPlan, LogicalPlanBuilder, Operator,
    Subquery, binary_expr,
};
use datafusion::prelude::{ident, lit, when};

use super::refusals::is_correlated;

const COPY: &str = "which copy of its row";

/// `plan` is as a statement gives it, before any optimisation.
pub(super) fn corrected(plan: LogicalPlan) -> Result<LogicalPlan> {
    let correct = |node| match node {
        LogicalPlan::Join(join) if is_set_operation_on_all(&join) => {
            counting_copies(join).map(Transformed::yes)
        }
        LogicalPlan::Filter(filter)
            if filter.predicate.exists(|part| Ok(matches!(part, Expr::InSubquery(_))))? =>
        {
            let predicate = with_null_in_subqueries(filter.predicate)?;
            Ok(Transformed::yes(LogicalPlan::Filter(Filter::try_new(predicate, filter.input)?)))
        }
        other => Ok(Transformed::no(other)),
    };
    let compare = |node: LogicalPlan| {
        let names = NamePreserver::new(&node);
        node.map_expressions(|expression| {
            let name = names.save(&expression);
            Ok(expression.transform_up(with_only_row)?.update_data(|compared| name.restore(compared)))
        })
    };
    plan.transform_up_with_subqueries(compare).data()?.transform_up_with_subqueries(correct).data()
}

/// A correlated aggregate without groups has exactly one row. `IN`, `ANY` and `ALL` lose that row where it counts
/// nothing, and a plain comparison with it does not.
fn with_only_row(expression: Expr) -> Result<Transformed<Expr>> {
    let has_one_row = |subquery: &Subquery| {
        let LogicalPlan::Projection(projection) = &*subquery.subquery else { return false };
        let has_no_groups =
            matches!(&*projection.input, LogicalPlan::Aggregate(all) if all.group_expr.is_empty());
        has_no_groups && is_correlated(subquery)
    };
    let (value, operator, subquery) = match expression {
        Expr::SetComparison(test) if has_one_row(&test.subquery) => (test.expr, test.op, test.subquery),
        Expr::InSubquery(test) if has_one_row(&test.subquery) => {
            (test.expr, if test.negated { Operator::NotEq } else { Operator::Eq }, test.subquery)
        }
        other => return Ok(Transformed::no(other)),
    };
    Ok(Transformed::yes(binary_expr(*value, operator, Expr::ScalarSubquery(subquery))))
}

/// Only `EXCEPT` and `INTERSECT` are planned as such joins. Without `ALL`, their left side is distinct.
fn is_set_operation_on_all(join: &Join) -> bool {
    matches!(join.join_type, JoinType::LeftAnti | JoinType::LeftSemi)
        && join.null_equality == NullEquality::NullEqualsNull
        && !matches!(*join.left, LogicalPlan::Distinct(_))
        && !join.left.schema().has_column_with_unqualified_name(COPY)
}

/// DataFusion keeps or drops all copies of a row together (its issues 12955 and 12956). With the copies numbered, each
/// has at most one partner.
fn counting_copies(join: Join) -> Result<LogicalPlan> {
    let columns = |side: &LogicalPlan| side.schema().columns().into_iter().map(Expr::Column);
    let numbered = |side: &LogicalPlan, name: &str| {
        let number = row_number().partition_by(columns(side).collect()).build()?.alias(name);
        LogicalPlanBuilder::from(side.clone()).window([number])
    };
    let partner = format!("{COPY} on the right");
    let keys =
        |side: &LogicalPlan, name: &str| [side.schema().columns(), vec![Column::from_name(name)]].concat();
    let joined = numbered(&join.left, COPY)?.join_detailed(
        numbered(&join.right, &partner)?.build()?,
        join.join_type,
        (keys(&join.left, COPY), keys(&join.right, &partner)),
        None,
        join.null_equality,
    )?;
    joined.project(columns(&join.left))?.build()
}

/// DataFusion takes `x IN (SELECT ...)` for false where it is NULL. That is harmless only where no `NOT` or other
/// operator than `AND` and `OR` stands above it.
fn with_null_in_subqueries(predicate: Expr) -> Result<Expr> {
    match predicate {
        Expr::BinaryExpr(BinaryExpr { left, op: op @ (Operator::And | Operator::Or), right }) => {
            let [left, right] = [left, right].map(|side| with_null_in_subqueries(*side).map(Box::new));
            Ok(Expr::BinaryExpr(BinaryExpr::new(left?, op, right?)))
        }
        Expr::InSubquery(InSubquery { negated: false, .. }) => Ok(predicate),
        other => {
            let spell_out = |part| match part {
                Expr::InSubquery(test) => three_valued(test).map(Transformed::yes),
                other => Ok(Transformed::no(other)),
            };
            other.transform_up(spell_out).data()
        }
    }
}

fn three_valued(InSubquery { expr, subquery, negated }: InSubquery) -> Result<Expr> {
    let exists = |plan: LogicalPlanBuilder| {
        Ok::<_, datafusion::error::DataFusionError>(Expr::Exists(Exists::new(
            Subquery { subquery: Arc::new(plan.build()?), ..subquery.clone() },
            false,
        )))
    };
    let rows = || LogicalPlanBuilder::from(subquery.subquery.clone());
    let value = subquery.subquery.schema().columns().into_iter().next().map_or(ident(""), Expr::Column);
    let is_unknown = exists(rows().filter(value.is_null())?)?.or(expr.clone().is_null().and(exists(rows())?));
    let is_among = Expr::InSubquery(InSubquery::new(expr, subquery.clone(), false));
    when(is_among, lit(!negated)).when(is_unknown, lit(ScalarValue::Boolean(None))).otherwise(lit(negated))
}
