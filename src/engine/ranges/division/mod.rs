//! Finds the parts of a plan that keep to one formula, from its leaves upwards.

mod joins;
mod scans;

use std::sync::Arc;

use datafusion::common::not_impl_err;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRecursion};
use datafusion::error::Result;
use datafusion::logical_expr::utils::split_conjunction;
use datafusion::logical_expr::{Expr, Extension, LogicalPlan, RecursiveQuery, Subquery};

use super::RangeByRange;
use super::inputs::{Bound, Input, Origin};
use super::roles::{Role, Roles};

/// A plan whose rows are those that it gives for each formula alone, put together.
#[derive(Debug, Clone)]
pub(super) struct Local {
    /// Its leaves stand for `inputs`.
    pub(super) plan: LogicalPlan,
    pub(super) inputs: Vec<Input>,
    pub(super) bounds: Vec<Bound>,
    roles: Roles,
    /// Ranges save it memory or reading. Otherwise it only streams a table, which DataFusion does well.
    gains: bool,
}

/// A part of a plan, in the forms that the step above may need.
struct Divided {
    /// Whole, with its own parts set apart.
    plan: LogicalPlan,
    local: Option<Local>,
}

/// The recursion whose step is being divided: its name, and the roles that its rows so far are taken to have.
type Recursion<'a> = Option<(&'a str, &'a Roles)>;

/// `plan` with each largest part that gains from ranges as one step.
pub(super) fn in_ranges(plan: &LogicalPlan) -> Result<LogicalPlan> {
    let mut has_formula_table = false;
    plan.apply_with_subqueries(|step| {
        // DataFusion would say so only when it plans the first range.
        if step.contains_outer_reference() {
            return not_impl_err!("a correlated subquery has not become a join");
        }
        has_formula_table |= scans::is_of_formulas(step);
        Ok(TreeNodeRecursion::Continue)
    })?;
    if has_formula_table { Ok(divide(plan, None)?.plan) } else { Ok(plan.clone()) }
}

fn with_children(step: &LogicalPlan, children: impl IntoIterator<Item = LogicalPlan>) -> Result<LogicalPlan> {
    let mut children = children.into_iter();
    step.clone().map_children(|old| Ok(Transformed::yes(children.next().unwrap_or(old)))).data()
}

fn with_subqueries(
    step: LogicalPlan,
    mut change: impl FnMut(&LogicalPlan) -> Result<LogicalPlan>,
) -> Result<LogicalPlan> {
    let change_inner = |outer| match outer {
        LogicalPlan::Subquery(outer) => {
            let subquery = change(&outer.subquery)?.into();
            Ok(Transformed::yes(LogicalPlan::Subquery(Subquery { subquery, ..outer })))
        }
        other => Ok(Transformed::no(other)),
    };
    step.map_subqueries(change_inner).data()
}

#[recursive::recursive]
fn divide(step: &LogicalPlan, recursion: Recursion) -> Result<Divided> {
    let step = with_subqueries(step.clone(), in_ranges)?;
    let children =
        step.inputs().into_iter().map(|child| divide(child, recursion)).collect::<Result<Vec<_>>>()?;
    let whole = with_children(&step, children.iter().map(|child| child.plan.clone()))?;
    let local = match &step {
        _ if let Some(local) = scans::local(&step, recursion)? => Some(local),
        LogicalPlan::Join(join) => joins::local(join, children)?,
        LogicalPlan::Union(_) => united(&step, children)?,
        LogicalPlan::RecursiveQuery(query) => recursive(query, &children[0])?,
        _ => match <[Divided; 1]>::try_from(children) {
            Ok([Divided { local: Some(input), .. }]) => input.under(&step)?,
            _ => None,
        },
    };
    let local = local.map(Local::sharing_subqueries).transpose()?;
    let plan = match &local {
        Some(local) if local.gains && recursion.is_none_or(|_| !scans::reads_earlier_rows(&local.plan)) => {
            local.as_step()
        }
        _ => whole,
    };
    Ok(Divided { plan, local })
}

impl Local {
    /// One that only passes on the rows of `plan`, which is computed once. `formula` is a column of it.
    fn sharing(plan: &LogicalPlan, formula: Option<usize>) -> Local {
        let input = Input::new(plan, None, Origin::Shared { plan: plan.clone(), formula });
        Local {
            plan: input.leaf(),
            bounds: Vec::from_iter(formula.map(|_| Bound::Shared(input.slot.id))),
            roles: Roles::with_formula(plan.schema().fields().len(), formula),
            inputs: vec![input],
            gains: false,
        }
    }

    fn as_step(&self) -> LogicalPlan {
        let shared = self.inputs.iter().filter_map(Input::shared_plan).cloned().collect();
        LogicalPlan::Extension(Extension {
            node: Arc::new(RangeByRange { local: self.clone().into(), shared }),
        })
    }

    /// A subquery of its last step is about all formulas, so it is computed once.
    fn sharing_subqueries(mut self) -> Result<Local> {
        self.plan = with_subqueries(self.plan, |subquery| {
            let shared = Local::sharing(subquery, None);
            self.inputs.extend(shared.inputs);
            Ok(shared.plan)
        })?;
        Ok(self)
    }

    /// For a step above that gives rows even for the formulas for which this gives none.
    fn keep_bounds_to_inputs(&mut self) {
        let bounds = std::mem::take(&mut self.bounds);
        self.inputs.iter_mut().for_each(|input| input.bounds.extend(bounds.iter().cloned()));
    }

    fn role_of(&self, expression: &Expr) -> Role {
        self.roles.of(expression, self.plan.schema())
    }

    /// Notes the parts of `condition` that look at nothing but the formula.
    fn narrow_by(&mut self, condition: &Expr) {
        for part in split_conjunction(condition) {
            let columns = Vec::from_iter(part.column_refs());
            if let [column] = columns[..]
                && self.role_of(&column.clone().into()) == Role::Formula
                && scans::is_plain(part)
            {
                self.bounds.push(Bound::Ids(part.clone()));
            }
        }
    }

    /// `step` with this as its only input, if that too keeps to one formula.
    fn under(mut self, step: &LogicalPlan) -> Result<Option<Local>> {
        let columns = step.schema().fields().len();
        let has_formula = |keys: &[Expr]| keys.iter().any(|key| self.role_of(key) == Role::Formula);
        let is_by_formula = |window: &Expr| matches!(window.clone().unalias(), Expr::WindowFunction(window) if has_formula(&window.params.partition_by));
        match step {
            LogicalPlan::SubqueryAlias(_) => {}
            LogicalPlan::Filter(filter) => self.narrow_by(&filter.predicate),
            LogicalPlan::Projection(projection) => {
                self.roles = self.roles.of_all(&projection.expr, self.plan.schema(), columns);
            }
            LogicalPlan::Unnest(unnest) => {
                self.roles = Roles(unnest.dependency_indices.iter().map(|&at| self.roles.0[at]).collect());
            }
            LogicalPlan::Aggregate(aggregate)
                if has_formula(&aggregate.group_expr)
                    && !aggregate.group_expr.iter().any(|key| matches!(key, Expr::GroupingSet(_))) =>
            {
                self.roles = self.roles.of_all(&aggregate.group_expr, self.plan.schema(), columns);
                self.gains = true;
            }
            LogicalPlan::Window(window) if window.window_expr.iter().all(is_by_formula) => {
                self.roles = self.roles.padded(columns);
                self.gains = true;
            }
            _ => return Ok(None),
        }
        self.plan = with_children(step, [self.plan])?;
        Ok(Some(self))
    }
}

fn united(step: &LogicalPlan, children: Vec<Divided>) -> Result<Option<Local>> {
    let Some(mut parts) = children.into_iter().map(|child| child.local).collect::<Option<Vec<_>>>() else {
        return Ok(None);
    };
    parts.iter_mut().for_each(Local::keep_bounds_to_inputs);
    Ok(Some(Local {
        plan: with_children(step, parts.iter().map(|part| part.plan.clone()))?,
        roles: parts.iter().fold(parts[0].roles.clone(), |roles, part| roles.or(&part.roles)),
        gains: parts.iter().any(|part| part.gains),
        bounds: Vec::new(),
        inputs: parts.into_iter().flat_map(|part| part.inputs).collect(),
    }))
}

/// A recursion keeps to one formula if its step does so, given that the rows so far do.
fn recursive(query: &RecursiveQuery, start: &Divided) -> Result<Option<Local>> {
    let shared_start = || Local::sharing(&start.plan, joins::formula_column(&start.plan));
    let mut start = start.local.clone().unwrap_or_else(shared_start);
    while start.roles.0.contains(&Role::Formula) {
        let step = divide(&query.recursive_term, Some((&query.name, &start.roles)))?.local;
        let Some(mut step) = step.filter(|step| scans::reads_earlier_rows(&step.plan)) else { break };
        let roles = start.roles.or(&step.roles);
        if roles != start.roles {
            start.roles = roles;
            continue;
        }
        step.keep_bounds_to_inputs();
        start.inputs.extend(step.inputs);
        let has_table = start.inputs.iter().any(|input| input.shared_plan().is_none());
        let plan = with_children(&LogicalPlan::RecursiveQuery(query.clone()), [start.plan, step.plan])?;
        return Ok(has_table.then_some(Local { plan, gains: true, ..start }));
    }
    Ok(None)
}
