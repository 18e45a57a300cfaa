//! Speeds up `sum(occurrences)` over `nodes` by operator or by sort.
//!
//! A batch of thousands of nodes has only a few formulas and operators. Where a query needs nothing but that sum,
//! the rows that agree in their other columns are merged right after the scan, before a join copies them all.

use std::fmt;
use std::sync::Arc;

use datafusion::arrow::array::{AsArray, Int64Array, RecordBatch, UInt32Array};
use datafusion::arrow::compute::take_arrays;
use datafusion::arrow::datatypes::{DataType, Int64Type, Schema};
use datafusion::common::JoinType;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRecursion};
use datafusion::config::ConfigOptions;
use datafusion::datasource::source::DataSourceExec;
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::functions_aggregate::sum::sum_udaf;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExpr};
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode};
use datafusion::physical_plan::joins::HashJoinExec;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, Partitioning, PlanProperties, replace_children_if_necessary,
};
use foldhash::HashMap;
use futures::StreamExt;

type Plan = Arc<dyn ExecutionPlan>;

/// It must be the last rule, so that filters have reached the scan before anything stands in their way.
#[derive(Debug)]
pub(super) struct MergeNodes;

impl PhysicalOptimizerRule for MergeNodes {
    fn optimize(&self, plan: Plan, _: &ConfigOptions) -> Result<Plan> {
        let rewrite = |plan: Plan| {
            let Some(aggregate) = plan.downcast_ref::<AggregateExec>() else {
                return Ok(Transformed::no(plan));
            };
            let summed = only_summed_column(aggregate);
            match summed.map_or(Ok(None), |summed| with_merged_scan(aggregate.input(), summed))? {
                Some(input) => replace_children_if_necessary(plan, vec![input]).map(Transformed::yes),
                None => Ok(Transformed::no(plan)),
            }
        };
        plan.transform_up(rewrite).data()
    }

    fn name(&self) -> &str {
        "merge_nodes"
    }

    fn schema_check(&self) -> bool {
        true
    }
}

fn is_other_column(key: &Arc<dyn PhysicalExpr>, summed: usize) -> bool {
    key.downcast_ref::<Column>().is_some_and(|key| key.index() != summed)
}

/// The column of its input whose plain sum is all that `aggregate` computes, if it groups by other columns alone.
fn only_summed_column(aggregate: &AggregateExec) -> Option<usize> {
    let ([function], [None]) = (aggregate.aggr_expr(), aggregate.filter_expr()) else { return None };
    let summed = function.expressions().first()?.downcast_ref::<Column>()?.index();
    let is_plain_sum = *function.fun() == *sum_udaf() && !function.is_distinct();
    let reads_rows = matches!(aggregate.mode(), AggregateMode::Partial | AggregateMode::Single);
    let groups_by_others = aggregate.group_expr().expr().iter().all(|(key, _)| is_other_column(key, summed));
    (is_plain_sum && reads_rows && groups_by_others).then_some(summed)
}

/// `plan` with a merging scan, if its column `summed` comes from a scan through inner joins that do not look at it.
fn with_merged_scan(plan: &Plan, summed: usize) -> Result<Option<Plan>> {
    if plan.is::<DataSourceExec>() {
        let columns = Columns::of(&plan.schema()).filter(|columns| columns.occurrences == summed);
        return Ok(columns.map(|columns| MergedNodes::over(plan.clone(), columns)));
    }
    if let Some(spread) = plan.downcast_ref::<RepartitionExec>()
        && matches!(spread.partitioning(), Partitioning::RoundRobinBatch(_))
    {
        let input = with_merged_scan(spread.input(), summed)?;
        return input.map(|input| replace_children_if_necessary(plan.clone(), vec![input])).transpose();
    }
    let Some(join) = plan.downcast_ref::<HashJoinExec>() else { return Ok(None) };
    let joined = join.projection.as_ref().map_or(summed, |projection| projection[summed]);
    let Some(summed) = joined.checked_sub(join.left().schema().fields().len()) else { return Ok(None) };
    let is_passed_once = join
        .projection
        .as_ref()
        .is_none_or(|all| all.iter().filter(|&&column| column == joined).count() == 1);
    let is_plain = join.join_type == JoinType::Inner && join.filter.is_none() && join.fetch().is_none();
    if !is_plain || !is_passed_once || !join.on.iter().all(|(_, key)| is_other_column(key, summed)) {
        return Ok(None);
    }
    with_merged_scan(join.right(), summed)?
        .map(|right| replace_children_if_necessary(plan.clone(), vec![join.left().clone(), right]))
        .transpose()
}

/// The positions of the columns of a scan that has no others.
#[derive(Debug, Clone, Copy)]
struct Columns {
    formula: Option<usize>,
    /// Of `op` or of `sort`.
    name: usize,
    occurrences: usize,
}

impl Columns {
    fn of(schema: &Schema) -> Option<Columns> {
        let find =
            |name, kind| schema.index_of(name).ok().filter(|&at| *schema.field(at).data_type() == kind);
        let formula = find("formula", DataType::Int64);
        let name = find("op", DataType::Utf8View).or(find("sort", DataType::Utf8View))?;
        let occurrences = find("occurrences", DataType::Int64)?;
        let has_no_others = schema.fields().len() == 2 + usize::from(formula.is_some());
        has_no_others.then_some(Columns { formula, name, occurrences })
    }

    fn merged(self, batch: RecordBatch) -> Result<RecordBatch> {
        // `nodes` has none, but a user's table may have the same columns.
        if batch.columns().iter().any(|column| column.null_count() > 0) {
            return Ok(batch);
        }
        let integers = |column| batch.column(column).as_primitive::<Int64Type>().values();
        let formulas = self.formula.map(integers);
        let occurrences = integers(self.occurrences);
        let mut groups: HashMap<(i64, u128), usize> = HashMap::default();
        let mut first_rows = Vec::new();
        let mut sums: Vec<i64> = Vec::new();
        // Equal views show equal texts. Where equal texts have other views, fewer rows are merged.
        for (row, &view) in batch.column(self.name).as_string_view().views().iter().enumerate() {
            let formula = formulas.map_or(0, |formulas| formulas[row]);
            match groups.get(&(formula, view)) {
                // DataFusion's own sum wraps too.
                Some(&group) => sums[group] = sums[group].wrapping_add(occurrences[row]),
                None => {
                    groups.insert((formula, view), sums.len());
                    first_rows.push(row as u32);
                    sums.push(occurrences[row]);
                }
            }
        }
        let mut columns = take_arrays(batch.columns(), &UInt32Array::from(first_rows), None)?;
        columns[self.occurrences] = Arc::new(Int64Array::from(sums));
        Ok(RecordBatch::try_new(batch.schema(), columns)?)
    }
}

#[derive(Debug)]
struct MergedNodes {
    scan: Plan,
    columns: Columns,
    properties: Arc<PlanProperties>,
}

impl MergedNodes {
    fn over(scan: Plan, columns: Columns) -> Plan {
        let nothing_known = EquivalenceProperties::new(scan.schema());
        let properties = Arc::new(PlanProperties::clone(scan.properties()).with_eq_properties(nothing_known));
        Arc::new(MergedNodes { scan, columns, properties })
    }
}

impl DisplayAs for MergedNodes {
    fn fmt_as(&self, _: DisplayFormatType, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.name())
    }
}

impl ExecutionPlan for MergedNodes {
    fn name(&self) -> &str {
        "MergedNodes"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Plan> {
        vec![&self.scan]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, children: Vec<Plan>) -> Result<Plan> {
        Ok(MergedNodes::over(children[0].clone(), self.columns))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let columns = self.columns;
        let batches = self.scan.execute(partition, context)?.map(move |batch| columns.merged(batch?));
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), batches)))
    }
}
