//! Plans that are built from expressions. They name tables without holding them, so one plan can run before and
//! after solvers have added results, and can be printed as SQL.

use std::sync::Arc;
use std::thread::JoinHandle;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::{Schema, SchemaRef};
use datafusion::common::tree_node::{Transformed, TransformedResult};
use datafusion::common::{Column, ScalarValue, TableReference};
use datafusion::datasource::provider_as_source;
use datafusion::execution::FunctionRegistry;
use datafusion::logical_expr::builder::LogicalTableSource;
use datafusion::logical_expr::{
    Expr, LogicalPlan, LogicalPlanBuilder, Operator, ScalarUDF, TableScan, binary_expr,
};
use datafusion::prelude::{DataFrame, ident, lit};
use datafusion::sql::unparser::plan_to_sql;

use super::{Batches, Engine, Predicate, with_large_stack};
use crate::error::{Error, Result};
use crate::store::{Table, column_names, field, rows_of};

/// The column `name` of the table or alias `table`. Neither is parsed, so both may hold any character.
pub(crate) fn column(table: &str, name: &str) -> Expr {
    Expr::Column(Column::new(Some(TableReference::bare(table)), name))
}

fn scan_named(name: impl Into<TableReference>, schema: SchemaRef) -> Result<LogicalPlanBuilder> {
    Ok(LogicalPlanBuilder::scan(name, Arc::new(LogicalTableSource::new(schema)), None)?)
}

pub(crate) fn scan(table: Table) -> Result<LogicalPlanBuilder> {
    scan_named(table.name(), table.schema())
}

/// Whether it comes from [`Engine::scan_view`].
fn is_of_predicate(scan: &TableScan) -> bool {
    scan.table_name.schema().is_some()
}

impl Engine {
    /// `instances` with the columns of registered analyses.
    pub(crate) fn scan_instances(&self) -> Result<LogicalPlanBuilder> {
        let stored = Table::Instances
            .columns()
            .iter()
            .map(|column| field(column.kind, &self.built_in_column(&column.name)));
        let analysed = self.added_columns().map(|(name, kind)| field(kind, name));
        scan_named(Table::Instances.name(), Schema::new(stored.chain(analysed).collect::<Vec<_>>()).into())
    }

    /// The view of a predicate that has been prepared. Its schema in the name tells it from a table that it may hide.
    pub(crate) fn scan_view(&self, predicate: &Predicate) -> Result<LogicalPlanBuilder> {
        let schema = self.block(self.context.table_provider(predicate.name.as_str()))?.schema();
        scan_named(TableReference::partial("public", predicate.name.as_str()), schema)
    }

    /// The function of a predicate that has been prepared.
    pub(crate) fn function(&self, predicate: &Predicate) -> Result<Arc<ScalarUDF>> {
        Ok(self.context.udf(&predicate.name)?)
    }

    /// A table with the column `name` and a row for each of `names`, none of which holds a line end. It plans much
    /// faster than a long `IN` or `VALUES`.
    pub(crate) fn list_of_names(&self, names: &[&str]) -> Result<LogicalPlan> {
        let list = self.frame("SELECT unnest(string_to_array(CAST($1 AS TEXT), chr(10))) AS name")?;
        Ok(list.into_unoptimized_plan().with_param_values(vec![ScalarValue::from(names.join("\n"))])?)
    }

    /// Runs `plan` on the tables of this engine.
    pub(crate) fn run(&self, plan: LogicalPlanBuilder) -> Result<Batches> {
        self.stream(self.frame_of(plan)?)
    }

    /// Optimises and runs `plan` on a thread of its own. That thread never sees the engine, since only one at a time
    /// may register tables.
    pub(crate) fn collect_aside(&self, plan: LogicalPlanBuilder) -> Result<JoinHandle<Result<RecordBatch>>> {
        let frame = self.frame_of(plan)?;
        let progress = self.progress().clone();
        let work = move || with_large_stack(move || Batches::of_frame(frame, progress)?.into_batch());
        std::thread::Builder::new().spawn(work).map_err(Error::failed)
    }

    fn frame_of(&self, plan: LogicalPlanBuilder) -> Result<DataFrame> {
        let mut has_users_sql = false;
        let bind = |node: LogicalPlan| {
            let LogicalPlan::TableScan(scan) = &node else { return Ok(Transformed::no(node)) };
            has_users_sql |= is_of_predicate(scan);
            self.bound(scan).map(Transformed::yes).map_err(super::external)
        };
        let plan = plan.build()?.transform_up_with_subqueries(bind).data()?;

        let mut state = self.context.state();
        // Further passes serve subqueries, which our own plans do not have.
        if !has_users_sql {
            state.config_mut().options_mut().optimizer.max_passes = 1;
        }
        Ok(DataFrame::new(state, plan))
    }

    /// `scan` on the rows that its name has in this engine.
    fn bound(&self, scan: &TableScan) -> Result<LogicalPlan> {
        let engine = if is_of_predicate(scan) { self } else { self.without_hiding()? };
        let provider = engine.provider(scan.table_name.table())?;
        let schema = provider.schema();
        let positions = scan.projected_schema.fields().iter().map(|field| schema.index_of(field.name()).ok());
        let projection: Option<Vec<usize>> = positions.collect();
        let has_all_columns = projection.is_some();
        let rows =
            LogicalPlanBuilder::scan(scan.table_name.clone(), provider_as_source(provider), projection)?;
        // An older snapshot may lack a column, and this gives the error that names it.
        Ok(if has_all_columns { rows } else { rows.project(scan.projected_schema.columns())? }.build()?)
    }

    /// All rows of the table or view `name`.
    pub(crate) fn whole_table(&self, name: &str) -> Result<Batches> {
        self.stream(self.context.read_table(self.provider(name)?)?)
    }

    pub(crate) fn collect(&self, plan: LogicalPlanBuilder) -> Result<RecordBatch> {
        self.run(plan)?.into_batch()
    }

    /// The rows of `plan`, which has at least the columns of `R`.
    pub(crate) fn rows<R: for<'a> rows::Row<'a>>(&self, plan: LogicalPlanBuilder) -> Result<Vec<R>> {
        rows_of(&self.collect(plan.project(column_names::<R>().iter().map(ident))?)?)
    }

    /// `plan` as a statement that [`Engine::script`] runs.
    pub(crate) fn sql_of(plan: LogicalPlanBuilder) -> Result<String> {
        Ok(format!("{:#}", plan_to_sql(&plan.build()?)?))
    }
}

/// `operands` joined by `And` or `Or`. The tree is balanced, so that its SQL nests only a few levels deep.
pub(crate) fn junction(mut operands: Vec<Expr>, operator: Operator) -> Expr {
    if operands.len() < 2 {
        return operands.pop().unwrap_or(lit(operator == Operator::And));
    }
    let right = operands.split_off(operands.len() / 2);
    binary_expr(junction(operands, operator), operator, junction(right, operator))
}

pub(crate) fn all(conjuncts: impl IntoIterator<Item = Expr>) -> Expr {
    junction(conjuncts.into_iter().collect(), Operator::And)
}
