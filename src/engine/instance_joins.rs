//! Lets a join with some instances read only the row groups of their formulas.
//!
//! A join that builds one hash table tells the scan on its other side the range of its keys. DataFusion plans that only
//! for an input that it knows to be small, which rules out a large store, and every join after the first.

use std::sync::Arc;

use datafusion::common::JoinType;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::config::ConfigOptions;
use datafusion::datasource::physical_plan::FileScanConfig;
use datafusion::datasource::source::DataSourceExec;
use datafusion::error::Result;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::joins::{HashJoinExec, PartitionMode};
use datafusion::physical_plan::projection::ProjectionExec;

/// It must come before the rules that choose how to join and to partition.
#[derive(Debug)]
pub(super) struct CollectInstances;

impl PhysicalOptimizerRule for CollectInstances {
    fn optimize(&self, plan: Arc<dyn ExecutionPlan>, _: &ConfigOptions) -> Result<Arc<dyn ExecutionPlan>> {
        let rewrite = |plan: Arc<dyn ExecutionPlan>| match plan.downcast_ref::<HashJoinExec>() {
            Some(join) if join.mode == PartitionMode::Auto && gives_instances(join.left()) => join
                .builder()
                .with_partition_mode(PartitionMode::CollectLeft)
                .build_exec()
                .map(Transformed::yes),
            _ => Ok(Transformed::no(plan)),
        };
        plan.transform_up(rewrite).data()
    }

    fn name(&self) -> &str {
        "collect_instances"
    }

    fn schema_check(&self) -> bool {
        true
    }
}

/// Whether `plan` gives some rows of `instances`, perhaps with columns of other tables.
fn gives_instances(plan: &Arc<dyn ExecutionPlan>) -> bool {
    if let Some(scan) = plan.downcast_ref::<DataSourceExec>() {
        let files = scan.data_source().downcast_ref::<FileScanConfig>();
        // No other table tells its size.
        return files.is_some_and(|files| files.statistics().num_rows.get_value().is_some());
    }
    let keeps_its_input = plan.is::<FilterExec>()
        || plan.is::<ProjectionExec>()
        || plan.downcast_ref::<HashJoinExec>().is_some_and(|join| join.join_type == JoinType::Left);
    keeps_its_input && gives_instances(plan.children()[0])
}
