//! Which joins keep to one formula.

use datafusion::arrow::datatypes::DataType;
use datafusion::common::{JoinType, NullEquality};
use datafusion::error::Result;
use datafusion::logical_expr::{Expr, ExprSchemable, Join, LogicalPlan};

use super::{Divided, Local, scans};
use crate::engine::ranges::roles::{Role, Roles};
use crate::engine::ranges::term_keys;
use crate::store::Table;

/// For the left and the right side, whether a join gives no row where that side has none.
fn needed_sides(kind: JoinType) -> [bool; 2] {
    match kind {
        JoinType::Inner | JoinType::LeftSemi | JoinType::RightSemi => [true, true],
        JoinType::Left | JoinType::LeftAnti | JoinType::LeftMark => [true, false],
        JoinType::Right | JoinType::RightAnti | JoinType::RightMark => [false, true],
        JoinType::Full => [false, false],
    }
}

/// For each side, whether the join may see it in pieces while it sees all of the other side with each piece.
fn divisible_sides(kind: JoinType) -> [bool; 2] {
    match kind {
        JoinType::LeftSemi => [true, false],
        JoinType::RightSemi => [false, true],
        _ => needed_sides(kind),
    }
}

fn is_integer(key: &Expr, plan: &LogicalPlan) -> bool {
    matches!(key.get_type(plan.schema()), Ok(DataType::Int64))
}

/// The column of `plan` that `key` is, if it could hold ids of formulas.
fn integer_column(key: &Expr, plan: &LogicalPlan) -> Option<usize> {
    plan.schema().maybe_index_of_column(key.try_as_col().filter(|_| is_integer(key, plan))?)
}

/// The column of `plan` that seems to hold ids of formulas. Whatever it holds, the rows can be split by it.
pub(super) fn formula_column(plan: &LogicalPlan) -> Option<usize> {
    let fields = plan.schema().fields();
    fields.iter().position(|field| field.name() == "formula" && *field.data_type() == DataType::Int64)
}

/// The keys of `join` on one side.
fn keys(join: &Join, side: usize) -> impl Iterator<Item = &Expr> {
    join.on.iter().map(move |(left, right)| [left, right][side])
}

/// Whether equal values of a key with this role lie in one range.
fn ties_to_range(role: Role, join: &Join) -> bool {
    role == Role::Formula || (role.is_formula() && join.null_equality == NullEquality::NullEqualsNothing)
}

/// The table that `plan` scans, if it does no more than to pick and to rename.
fn scanned(plan: &LogicalPlan) -> Option<Table> {
    match plan {
        LogicalPlan::SubqueryAlias(_) | LogicalPlan::Projection(_) | LogicalPlan::Filter(_) => {
            scanned(plan.inputs()[0])
        }
        _ => scans::stored_table(plan),
    }
}

/// Whether it joins instances with the few columns of `nodes` that [`MergeNodes`](crate::engine::merged_nodes) speeds up.
fn is_for_sums(join: &Join) -> bool {
    let is_few = |name: &str| ["formula", "op", "sort", "occurrences"].contains(&name);
    let columns = join.right.schema();
    join.join_type == JoinType::Inner
        && [&join.left, &join.right].map(|side| scanned(side)) == [Some(Table::Instances), Some(Table::Nodes)]
        && columns.has_column_with_unqualified_name("occurrences")
        && columns.fields().iter().all(|field| is_few(field.name()))
}

/// The other side of `join`, whose plan is `other`, for the ranges of the side `own`.
fn partner(join: &Join, (side, own): (usize, &Local), other: &LogicalPlan) -> Option<Local> {
    let of_formula =
        keys(join, side).zip(keys(join, 1 - side)).filter(|(key, _)| ties_to_range(own.role_of(key), join));
    let formula = of_formula.filter_map(|(_, key)| integer_column(key, other)).next();
    (formula.is_some() || divisible_sides(join.join_type)[side]).then(|| Local::sharing(other, formula))
}

pub(super) fn local(join: &Join, children: Vec<Divided>) -> Result<Option<Local>> {
    // `NOT IN` must know whether the other side has a NULL in any range.
    let Some([left, right]) = <[Divided; 2]>::try_from(children).ok().filter(|_| !join.null_aware) else {
        return Ok(None);
    };
    let are_both_local = left.local.is_some() && right.local.is_some();
    let sides = match (left.local, right.local) {
        (Some(left), Some(right)) => Some([left, right]),
        (Some(own), None) => partner(join, (0, &own), &right.plan).map(|other| [own, other]),
        (None, Some(own)) => partner(join, (1, &own), &left.plan).map(|other| [other, own]),
        (None, None) => None,
    };
    let Some([mut left, mut right]) = sides else { return Ok(None) };
    let roles = Vec::from_iter(join.on.iter().map(|(one, other)| [left.role_of(one), right.role_of(other)]));
    let by_formula = roles.iter().position(|pair| pair.iter().all(|&role| ties_to_range(role, join)));
    if are_both_local && by_formula.is_none() {
        return Ok(None);
    }

    let mut on = join.on.clone();
    let are_integers = |at: usize| is_integer(&on[at].0, &left.plan) && is_integer(&on[at].1, &right.plan);
    let by_term = (0..on.len()).find(|&at| roles[at].contains(&Role::Term) && are_integers(at));
    if let Some((formulas, terms)) = by_formula.zip(by_term)
        && join.null_equality == NullEquality::NullEqualsNothing
    {
        on[terms] =
            (term_keys::key(&on[formulas].0, &on[terms].0), term_keys::key(&on[formulas].1, &on[terms].1));
        on.remove(formulas);
    }
    for (side, is_needed) in [&mut left, &mut right].into_iter().zip(needed_sides(join.join_type)) {
        if !is_needed {
            side.keep_bounds_to_inputs();
        }
    }
    Ok(Some(Local {
        roles: Roles::joined(&left.roles, &right.roles, join.join_type, join.schema.fields().len()),
        gains: left.gains || right.gains || !is_for_sums(join),
        bounds: [left.bounds, right.bounds].concat(),
        inputs: [left.inputs, right.inputs].concat(),
        plan: LogicalPlan::Join(Join {
            left: left.plan.into(),
            right: right.plan.into(),
            on,
            ..join.clone()
        }),
    }))
}
