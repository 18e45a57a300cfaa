//! Keeps DataFusion from moving a projection below a filter that has a projection of its own.
//!
//! It then looks the columns up in the filter's input and not in its output, and fails or takes another of the same name.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::config::ConfigOptions;
use datafusion::error::Result;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_optimizer::optimizer::PhysicalOptimizer;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::filter::{FilterExec, FilterExecBuilder};
use datafusion::physical_plan::projection::{ProjectionExec, ProjectionExpr};

type Rule = Arc<dyn PhysicalOptimizerRule + Send + Sync>;

/// DataFusion's own rules for physical plans, made safe in that way.
pub(super) fn physical_rules() -> Vec<Rule> {
    let with_guard = |rule: Rule| {
        let guard = (rule.name() == "ProjectionPushdown").then(|| Arc::new(BareFilters) as Rule);
        guard.into_iter().chain([rule])
    };
    PhysicalOptimizer::new().rules.into_iter().flat_map(with_guard).collect()
}

/// Makes the projection of each filter a step of its own.
#[derive(Debug)]
struct BareFilters;

impl PhysicalOptimizerRule for BareFilters {
    fn optimize(&self, plan: Arc<dyn ExecutionPlan>, _: &ConfigOptions) -> Result<Arc<dyn ExecutionPlan>> {
        let split = |plan: Arc<dyn ExecutionPlan>| {
            let Some(filter) = plan.downcast_ref::<FilterExec>() else { return Ok(Transformed::no(plan)) };
            let Some(kept) = filter.projection() else { return Ok(Transformed::no(plan)) };
            let schema = filter.input().schema();
            let column = |&at: &usize| {
                let name = schema.field(at).name();
                ProjectionExpr::new(Arc::new(Column::new(name, at)), name)
            };
            let bare = FilterExecBuilder::new(filter.predicate().clone(), filter.input().clone())
                .with_fetch(filter.fetch())
                .with_batch_size(filter.batch_size())
                .build()?;
            Ok(Transformed::yes(
                Arc::new(ProjectionExec::try_new(kept.iter().map(column), Arc::new(bare))?) as _
            ))
        };
        plan.transform_up(split).data()
    }

    fn name(&self) -> &str {
        "bare_filters"
    }

    fn schema_check(&self) -> bool {
        true
    }
}
