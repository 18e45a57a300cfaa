//! Lets a recursion build the hash table of a table once, and not in each round.
//!
//! A walk down `edges` has a round for each level of the deepest term. DataFusion reads all edges again in each.

use std::fmt;
use std::sync::Arc;

use datafusion::common::JoinType;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRecursion};
use datafusion::config::ConfigOptions;
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::joins::{HashJoinExec, PartitionMode};
use datafusion::physical_plan::work_table::WorkTableExec;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties, replace_children_if_necessary,
};

use super::Plan;

/// It must be the last rule of a plan with one partition.
#[derive(Debug)]
pub(super) struct KeepBuilds;

/// For each side of `plan`, if that is an inner join, whether it changes from round to round.
fn changing_sides(plan: &Plan) -> Option<(&HashJoinExec, [bool; 2])> {
    let join = plan.downcast_ref::<HashJoinExec>().filter(|join| join.join_type == JoinType::Inner)?;
    let changes = |side: &Plan| side.exists(|step| Ok(step.is::<WorkTableExec>())).unwrap_or(true);
    Some((join, [join.left(), join.right()].map(changes)))
}

impl PhysicalOptimizerRule for KeepBuilds {
    fn optimize(&self, plan: Plan, _: &ConfigOptions) -> Result<Plan> {
        let build_on_table = |plan: Plan| match changing_sides(&plan) {
            Some((join, [true, false])) => join.swap_inputs(PartitionMode::CollectLeft).map(Transformed::yes),
            _ => Ok(Transformed::no(plan)),
        };
        let keep = |plan: Plan| match changing_sides(&plan) {
            Some((join, [false, true])) if join.mode == PartitionMode::CollectLeft => {
                Ok(Transformed::yes(Arc::new(KeptBuild(plan)) as Plan))
            }
            _ => Ok(Transformed::no(plan)),
        };
        plan.transform_up(build_on_table).data()?.transform_up(keep).data()
    }

    fn name(&self) -> &str {
        "keep_builds"
    }

    fn schema_check(&self) -> bool {
        true
    }
}

/// A join that shows only its right side. A recursion resets all that it sees, and so spares the hash table.
#[derive(Debug)]
struct KeptBuild(Plan);

impl DisplayAs for KeptBuild {
    fn fmt_as(&self, format: DisplayFormatType, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt_as(format, out)
    }
}

impl ExecutionPlan for KeptBuild {
    fn name(&self) -> &str {
        "KeptBuild"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.0.properties()
    }

    fn children(&self) -> Vec<&Plan> {
        vec![self.0.children()[1]]
    }

    fn apply_expressions(
        &self,
        visit: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        self.0.apply_expressions(visit)
    }

    fn with_new_children(self: Arc<Self>, children: Vec<Plan>) -> Result<Plan> {
        let sides = vec![self.0.children()[0].clone(), children[0].clone()];
        Ok(Arc::new(KeptBuild(replace_children_if_necessary(self.0.clone(), sides)?)))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        self.0.execute(partition, context)
    }
}
