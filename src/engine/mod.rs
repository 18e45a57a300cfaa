//! DataFusion over one snapshot of the store. Imports `smtlib`, `eval`, `config` and `store`.
//!
//! Tables, views and functions are registered when a statement first names them, which keeps a small
//! query within milliseconds.

mod catalog;
mod inlined;
mod memory;
mod predicates;
pub(crate) mod regex_functions;
mod segments;

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::compute::concat_batches;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::execution::{SendableRecordBatchStream, SessionStateBuilder};
use datafusion::logical_expr::{DdlStatement, LogicalPlan, ScalarUDF};
use datafusion::prelude::{DataFrame, SessionConfig, SessionContext, ident};
use datafusion::sql::parser::{DFParserBuilder, Statement};
use datafusion::sql::sqlparser::ast;
use futures::StreamExt;

pub(crate) use predicates::{Form, Predicate, Predicates};

use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::store::{Kind, Snapshot, Table};

/// DataFusion walks expressions by recursion, not all of it guarded.
pub(crate) const STACK: usize = 64 << 20;

/// Levels of nesting in a statement. QLANG's deepest conditions fit.
const MAX_DEPTH: usize = 500;

/// What an engine has beside the store.
#[derive(Clone, Default)]
pub(crate) struct Extensions {
    pub(crate) predicates: Arc<Predicates>,
    pub(crate) functions: Vec<ScalarUDF>,
    /// In MiB. Sorts, joins and aggregations spill to disk beyond it.
    pub(crate) memory_limit: Option<NonZeroUsize>,
    pub(crate) progress: Progress,
    /// Only the runs in segments count.
    pub(crate) without_journals: bool,
}

pub(crate) struct Engine {
    pub(crate) snapshot: Arc<Snapshot>,
    extensions: Extensions,
    context: SessionContext,
    /// The words that have been looked up, whether or not they named something.
    provided: Mutex<BTreeSet<String>>,
}

/// The rows of a statement, as they are computed.
pub(crate) struct Batches<'a> {
    engine: &'a Engine,
    stream: SendableRecordBatchStream,
}

/// `text` as an SQL string.
pub(crate) fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// Whether SQL already has a function of this name.
pub(crate) fn is_function(name: &str) -> bool {
    use datafusion::execution::SessionStateDefaults as Defaults;
    let called = |own: &str, aliases: &[String]| own == name || aliases.iter().any(|alias| alias == name);
    regex_functions::named(name).is_some()
        || Defaults::default_scalar_functions()
            .iter()
            .any(|function| called(function.name(), function.aliases()))
        || Defaults::default_aggregate_functions()
            .iter()
            .any(|function| called(function.name(), function.aliases()))
        || Defaults::default_window_functions()
            .iter()
            .any(|function| called(function.name(), function.aliases()))
}

impl Engine {
    pub(crate) fn new(snapshot: Snapshot, extensions: Extensions) -> Result<Engine> {
        let mut config = SessionConfig::new().with_information_schema(true);
        let mut runtime = RuntimeEnvBuilder::new();
        if let Some(limit) = extensions.memory_limit {
            let pool = memory::Pool::new(limit);
            pool.configure(&mut config);
            runtime = runtime.with_memory_pool(Arc::new(pool));
        }
        let state = SessionStateBuilder::new()
            .with_config(config)
            .with_runtime_env(runtime.build_arc()?)
            .with_default_features();
        let context = SessionContext::new_with_state(
            state.with_function_factory(Some(Arc::new(inlined::Factory))).build(),
        );
        extensions.functions.iter().for_each(|function| context.register_udf(function.clone()));
        Ok(Engine { snapshot: Arc::new(snapshot), extensions, context, provided: Mutex::default() })
    }

    pub(crate) fn predicates(&self) -> &Predicates {
        &self.extensions.predicates
    }

    /// The columns of `instances`, with those of registered analyses.
    pub(crate) fn instance_columns(&self) -> impl Iterator<Item = (&str, Kind)> {
        let stored = Table::Instances.columns().iter().map(|column| (column.name.as_str(), column.kind));
        stored.chain(self.analyses().map(|(name, computed)| (name.as_str(), computed.kind)))
    }

    /// Waits for `work`, or for Ctrl-C.
    fn block<T, E: Into<Error>>(&self, work: impl Future<Output = Result<T, E>>) -> Result<T> {
        static RUNTIME: OnceLock<std::io::Result<tokio::runtime::Runtime>> = OnceLock::new();
        let runtime = RUNTIME.get_or_init(|| {
            tokio::runtime::Builder::new_multi_thread().enable_time().thread_stack_size(STACK).build()
        });
        runtime.as_ref().map_err(Error::failed)?.block_on(async {
            let mut work = std::pin::pin!(work);
            loop {
                self.extensions.progress.go_on()?;
                if let Ok(done) = tokio::time::timeout(Duration::from_millis(50), &mut work).await {
                    return done.map_err(Into::into);
                }
            }
        })
    }

    /// Calls `each` on the rows of each statement of `sql` in turn.
    pub(crate) fn script(&self, sql: &str, mut each: impl FnMut(Batches) -> Result<()>) -> Result<()> {
        let statements =
            DFParserBuilder::new(sql).with_recursion_limit(MAX_DEPTH).build()?.parse_statements()?;
        if statements.is_empty() {
            return Err(Error::Usage("there is no SQL statement".into()));
        }
        self.provide_all(sql)?;
        statements.into_iter().try_for_each(|statement| {
            let frame = self.plan(statement, true)?;
            each(Batches { engine: self, stream: self.block(frame.execute_stream())? })
        })
    }

    /// All rows of the last statement of `sql`, in one batch.
    pub(crate) fn collect(&self, sql: &str) -> Result<RecordBatch> {
        let mut last = None;
        self.script(sql, |batches| {
            last = Some(concat_batches(&batches.schema(), &batches.collect::<Result<Vec<_>>>()?)?);
            Ok(())
        })?;
        last.ok_or_else(|| Error::failed("no statement ran"))
    }

    /// Plans a statement. One that defines something is also carried out.
    fn plan(&self, statement: Statement, guarded: bool) -> Result<DataFrame> {
        let lists_tables = match &statement {
            Statement::Statement(inner) => matches!(**inner, ast::Statement::ShowTables { .. }),
            _ => false,
        };
        let plan = self.block(self.context.state().statement_to_plan(statement))?;
        if guarded {
            refuse_writes(&plan)?;
        }
        let frame = self.block(self.context.execute_logical_plan(plan))?;
        Ok(if lists_tables {
            frame.sort_by(vec![ident("table_schema"), ident("table_name")])?
        } else {
            frame
        })
    }
}

/// Views and tables of one's own live in memory and are fine. Nothing may write a file or hide a table of the store.
fn refuse_writes(plan: &LogicalPlan) -> Result<()> {
    let mut writes = false;
    plan.apply_with_subqueries(|node| {
        let defined = match node {
            LogicalPlan::Ddl(DdlStatement::CreateView(view)) => Some(&view.name),
            LogicalPlan::Ddl(DdlStatement::CreateMemoryTable(table)) => Some(&table.name),
            LogicalPlan::Ddl(DdlStatement::CreateExternalTable(table)) => Some(&table.name),
            LogicalPlan::Ddl(DdlStatement::DropView(view)) => Some(&view.name),
            LogicalPlan::Ddl(DdlStatement::DropTable(table)) => Some(&table.name),
            _ => None,
        };
        writes |= defined.is_some_and(|name| Table::named(name.table()).is_some())
            || matches!(
                node,
                LogicalPlan::Dml(_)
                    | LogicalPlan::Copy(_)
                    | LogicalPlan::Ddl(DdlStatement::DropCatalogSchema(_))
            );
        Ok(TreeNodeRecursion::Continue)
    })?;
    if writes {
        return Err(Error::Usage(
            "the store is read-only in SQL, and SQL writes no files; `smtquery export` saves results".into(),
        ));
    }
    Ok(())
}

impl Batches<'_> {
    pub(crate) fn schema(&self) -> SchemaRef {
        self.stream.schema()
    }
}

impl Iterator for Batches<'_> {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        let stream = &mut self.stream;
        self.engine.block(async { stream.next().await.transpose() }).transpose()
    }
}
