//! The step of a physical plan whose threads take the ranges in turn.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use async_trait::async_trait;
use datafusion::arrow::array::{RecordBatch, RecordBatchOptions};
use datafusion::arrow::compute::{cast, concat_batches};
use datafusion::arrow::datatypes::{Schema, SchemaRef};
use datafusion::catalog::Session;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::utils::memory::RecordBatchMemoryCounter;
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion::execution::{SendableRecordBatchStream, SessionState, SessionStateBuilder, TaskContext};
use datafusion::logical_expr::physical_planning_context::PhysicalPlanningContext;
use datafusion::logical_expr::{LogicalPlan, UserDefinedLogicalNode};
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExpr};
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, Partitioning, PlanProperties, execute_stream,
};
use datafusion::physical_planner::{DefaultPhysicalPlanner, ExtensionPlanner, PhysicalPlanner};
use futures::{Stream, StreamExt, TryStreamExt};
use tokio::sync::OnceCell;

use super::Plan;
use super::division::Local;
use super::inputs::Slot;
use super::kept_builds::KeepBuilds;
use super::reading::{Reader, Rows};
use super::term_keys::TermKeys;
use crate::engine::batches::on_all_cores;
use crate::engine::watch::Meter;
use crate::engine::{bare_filters, external, memory};

/// The most bytes of inputs in a range, unless one formula has more.
const MOST_RANGE_BYTES: usize = 48 << 20;

/// A plan takes about this many times the memory of its inputs.
const WORKING_COPIES: usize = 8;

/// What the threads of one execution share.
struct Work {
    reader: Reader,
    next_range: AtomicUsize,
    _shared_inputs: MemoryReservation,
}

#[derive(Clone)]
pub(super) struct RangeStep {
    local: Arc<Local>,
    shared: Vec<Plan>,
    /// That in which each range is planned, for one thread.
    session: Arc<SessionState>,
    properties: Arc<PlanProperties>,
    work: Arc<OnceCell<Result<Work, Arc<DataFusionError>>>>,
}

/// Plans each slot as its rows.
struct Filling(Rows);

#[async_trait]
impl ExtensionPlanner for Filling {
    async fn plan_extension(
        &self,
        _: &dyn PhysicalPlanner,
        node: &dyn UserDefinedLogicalNode,
        _: &[&LogicalPlan],
        _: &[Plan],
        _: &dyn Session,
        _: &PhysicalPlanningContext,
    ) -> Result<Option<Plan>> {
        let Some(slot) = node.as_any().downcast_ref::<Slot>() else { return Ok(None) };
        let batches = &self.0[&slot.id];
        Ok(Some(MemorySourceConfig::try_new_exec(std::slice::from_ref(batches), batches[0].schema(), None)?))
    }
}

fn session_of_ranges(outer: &dyn Session) -> SessionState {
    let mut config =
        outer.config().clone().with_target_partitions(1).with_create_default_catalog_and_schema(false);
    let options = config.options_mut();
    // The keys of terms lie close together, so an array for them pays even if few are in it.
    options.execution.perfect_hash_join_min_key_density = 0.01;
    // The inputs are in memory, so a filter that a join makes saves no reading.
    options.optimizer.enable_dynamic_filter_pushdown = false;
    options.optimizer.enable_join_dynamic_filter_pushdown = false;
    let mut rules = bare_filters::physical_rules();
    rules.push(Arc::new(KeepBuilds));
    SessionStateBuilder::new()
        .with_config(config)
        .with_runtime_env(outer.runtime_env().clone())
        .with_execution_props(outer.execution_props().clone())
        .with_physical_optimizer_rules(rules)
        .build()
}

/// Which columns cannot be NULL may differ between a logical and a physical plan, and from range to range.
fn with_schema(rows: RecordBatch, schema: &SchemaRef) -> Result<RecordBatch> {
    let columns =
        rows.columns().iter().zip(schema.fields()).map(|(column, field)| cast(column, field.data_type()));
    let options = RecordBatchOptions::new().with_row_count(Some(rows.num_rows()));
    Ok(RecordBatch::try_new_with_options(schema.clone(), columns.collect::<Result<_, _>>()?, &options)?)
}

impl RangeStep {
    #[expect(clippy::new_ret_no_self, reason = "a plan is only ever used as such")]
    pub(super) fn new(local: Arc<Local>, shared: Vec<Plan>, session: &dyn Session) -> Plan {
        let fields =
            local.plan.schema().fields().iter().map(|field| field.as_ref().clone().with_nullable(true));
        let properties = PlanProperties::new(
            EquivalenceProperties::new(Schema::new(Vec::from_iter(fields)).into()),
            Partitioning::UnknownPartitioning(memory::ranges_at_once(session.config())),
            EmissionType::Incremental,
            Boundedness::Bounded,
        );
        let session = session_of_ranges(session).into();
        Arc::new(RangeStep { local, shared, session, properties: properties.into(), work: Arc::default() })
    }

    async fn prepare(&self, context: &Arc<TaskContext>) -> Result<Work> {
        let memory = MemoryConsumer::new("a side of a join").register(context.memory_pool());
        let mut computed = Vec::new();
        for plan in &self.shared {
            let mut stream = execute_stream(plan.clone(), context.clone())?;
            let mut counter = RecordBatchMemoryCounter::new();
            let mut batches = Vec::new();
            while let Some(batch) = stream.try_next().await? {
                // The rows are copied when they are put in order.
                memory.try_grow(2 * counter.count_batch(&batch))?;
                batches.push(batch);
            }
            computed.push(concat_batches(&plan.schema(), &batches)?);
        }
        let threads = self.properties.partitioning.partition_count();
        let most_bytes = MOST_RANGE_BYTES.min(memory::limit_of(context) / threads / WORKING_COPIES);
        let reader = on_all_cores(|| Reader::new(&self.local, computed, &self.session, most_bytes))
            .map_err(external)?;
        memory.shrink(memory.size() / 2);
        Meter::of(context.session_config()).expect(reader.ranges.len());
        Ok(Work { reader, next_range: AtomicUsize::new(0), _shared_inputs: memory })
    }

    /// The rows of the next range that no thread has taken.
    async fn next_range(
        &self,
        context: &Arc<TaskContext>,
    ) -> Result<Option<impl Stream<Item = Result<RecordBatch>> + use<>>> {
        // A range without rows never waits, and the query could not be stopped between many such.
        tokio::task::yield_now().await;
        let work = self.work.get_or_init(|| async { self.prepare(context).await.map_err(Arc::new) }).await;
        let Work { reader, next_range, .. } =
            work.as_ref().map_err(|error| DataFusionError::Shared(error.clone()))?;
        let Some(range) = reader.ranges.get(next_range.fetch_add(1, Ordering::Relaxed)) else {
            return Ok(None);
        };
        let memory = MemoryConsumer::new("the terms of a formula").register(context.memory_pool());
        let rows = reader.read(range.as_ref(), &memory).map_err(external)?;
        let plan = TermKeys::put_into(&self.local.plan, || reader.term_keys(&rows))?;
        let planner = DefaultPhysicalPlanner::with_extension_planners(vec![Arc::new(Filling(rows))]);
        let plan = planner.create_physical_plan(&plan, &*self.session).await?;
        Meter::of(context.session_config()).advance();
        let batches = execute_stream(plan, self.session.task_ctx())?;
        Ok(Some(batches.inspect(move |_| _ = &memory)))
    }
}

impl fmt::Debug for RangeStep {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.name())
    }
}

impl DisplayAs for RangeStep {
    fn fmt_as(&self, _: DisplayFormatType, out: &mut fmt::Formatter) -> fmt::Result {
        let steps = self.local.plan.display_indent().to_string();
        write!(out, "{}:\n| {}", self.name(), steps.replace('\n', "\n| "))
    }
}

impl ExecutionPlan for RangeStep {
    fn name(&self) -> &str {
        "RangeByRange"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Plan> {
        self.shared.iter().collect()
    }

    fn benefits_from_input_partitioning(&self) -> Vec<bool> {
        vec![false; self.shared.len()]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, shared: Vec<Plan>) -> Result<Plan> {
        Ok(Arc::new(RangeStep { shared, work: Arc::default(), ..RangeStep::clone(&self) }))
    }

    fn execute(&self, _: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let ranges = futures::stream::try_unfold((self.clone(), context), |(step, context)| async move {
            Ok::<_, DataFusionError>(step.next_range(&context).await?.map(|rows| (rows, (step, context))))
        });
        let schema = self.schema();
        let batches = ranges.try_flatten().map(move |batch| with_schema(batch?, &schema));
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), batches)))
    }
}
