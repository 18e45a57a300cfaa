//! Runs the parts of a query that keep to one formula on one range of formulas at a time.
//!
//! No term refers to another formula. So a join on `formula`, a grouping by it, or a recursion that keeps to it gives
//! the same rows if it runs on each range of formulas alone, and then needs memory only for that range. In
//!
//! ```sql
//! SELECT parent_op, op, count(*) FROM edges e JOIN nodes n ON n.formula = e.formula AND n.node = e.child GROUP BY 1, 2
//! ```
//!
//! the join is such a part, and the grouping is not. [`division`] finds these parts in the optimised plan. Each becomes
//! one step, whose threads take the ranges in turn: they read the [`inputs`] of a range, and have DataFusion plan and
//! run the part on them. It then knows the exact size of each input, and so builds its hash tables on the smaller side.

mod cuts;
mod division;
mod inputs;
mod kept_builds;
mod reading;
mod roles;
mod step;
mod term_keys;

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::catalog::Session;
use datafusion::common::DFSchemaRef;
use datafusion::error::Result;
use datafusion::execution::context::QueryPlanner;
use datafusion::logical_expr::physical_planning_context::PhysicalPlanningContext;
use datafusion::logical_expr::{Expr, LogicalPlan, UserDefinedLogicalNode, UserDefinedLogicalNodeCore};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_planner::{DefaultPhysicalPlanner, ExtensionPlanner, PhysicalPlanner};
use division::Local;

type Plan = Arc<dyn ExecutionPlan>;

/// The step of a logical plan that runs `local` range by range.
#[derive(Debug)]
struct RangeByRange {
    local: Arc<Local>,
    /// The plans of those of its inputs that are computed once, in their order.
    shared: Vec<LogicalPlan>,
}

impl PartialEq for RangeByRange {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.local, &other.local) && self.shared == other.shared
    }
}

impl Eq for RangeByRange {}

impl PartialOrd for RangeByRange {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        (self == other).then_some(Ordering::Equal)
    }
}

impl Hash for RangeByRange {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.local).hash(state);
    }
}

impl UserDefinedLogicalNodeCore for RangeByRange {
    fn name(&self) -> &str {
        "RangeByRange"
    }

    fn inputs(&self) -> Vec<&LogicalPlan> {
        self.shared.iter().collect()
    }

    fn schema(&self) -> &DFSchemaRef {
        self.local.plan.schema()
    }

    fn expressions(&self) -> Vec<Expr> {
        Vec::new()
    }

    fn fmt_for_explain(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("RangeByRange")
    }

    fn with_exprs_and_inputs(&self, _: Vec<Expr>, shared: Vec<LogicalPlan>) -> Result<Self> {
        Ok(RangeByRange { local: self.local.clone(), shared })
    }
}

/// DataFusion's planner, after the parts that keep to one formula have been set apart.
#[derive(Debug)]
pub(super) struct RangePlanner;

#[async_trait]
impl QueryPlanner for RangePlanner {
    async fn create_physical_plan(&self, plan: &LogicalPlan, session: &dyn Session) -> Result<Plan> {
        let plan = division::in_ranges(plan)?;
        let planner = DefaultPhysicalPlanner::with_extension_planners(vec![Arc::new(RangePlanner)]);
        planner.create_physical_plan(&plan, session).await
    }
}

#[async_trait]
impl ExtensionPlanner for RangePlanner {
    async fn plan_extension(
        &self,
        _: &dyn PhysicalPlanner,
        node: &dyn UserDefinedLogicalNode,
        _: &[&LogicalPlan],
        shared: &[Plan],
        session: &dyn Session,
        _: &PhysicalPlanningContext,
    ) -> Result<Option<Plan>> {
        let Some(node) = node.as_any().downcast_ref::<RangeByRange>() else { return Ok(None) };
        Ok(Some(step::RangeStep::new(node.local.clone(), shared.into(), session)))
    }
}
