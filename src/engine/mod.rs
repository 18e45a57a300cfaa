//! DataFusion over one snapshot of the store. It builds on `store`, and knows nothing of QLANG.
//!
//! Tables, views and functions are registered when a statement first names them, which keeps a small
//! query within milliseconds.

mod bare_filters;
mod batches;
mod catalog;
mod contents;
mod corrections;
mod faults;
mod formula_tables;
mod inlined;
mod instance_joins;
mod layers;
mod memory;
mod merged_nodes;
mod named_solver;

pub(crate) mod patterns;
mod plans;
mod predicates;
mod ranges;
mod refusals;
pub(crate) mod regex_functions;
mod runs;
mod segments;
mod shapes;
mod standings;
mod tokens;
mod using;
mod watch;

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::sync::{Arc, OnceLock};

pub use batches::Batches;
pub(crate) use batches::with_large_stack;
pub(crate) use contents::CONTENT;
use datafusion::arrow::array::RecordBatch;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{ParamValues, TableReference};
use datafusion::error::DataFusionError;
use datafusion::execution::SessionStateBuilder;
use datafusion::execution::disk_manager::{DiskManagerBuilder, DiskManagerMode};
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::logical_expr::{DdlStatement, LogicalPlan, ScalarUDF};
use datafusion::prelude::{DataFrame, SQLOptions, SessionConfig, SessionContext, ident};
use datafusion::sql::parser::{DFParserBuilder, Statement};
use datafusion::sql::sqlparser::ast;
pub(crate) use named_solver::{NamedSolver, has_purpose, is_wanted};
use parking_lot::Mutex;
pub(crate) use plans::{all, column, junction, scan};
pub(crate) use predicates::{Form, Predicate, Predicates};
use progress::Progress;
pub(crate) use standings::{limit_for, query_standings};

use crate::error::{Error, Result};
use crate::store::{Kind, Snapshot, Table, Values};

/// Levels of nesting in a statement. QLANG's deepest conditions fit.
const MAX_DEPTH: usize = 500;

/// A column of `instances` that a caller's predicate or feature gives, as far as it has been computed.
#[derive(Clone)]
pub(crate) struct PluginColumn {
    pub(crate) kind: Kind,
    pub(crate) values: Arc<Values>,
}

/// What an engine has beside the store.
#[derive(Clone, Default)]
pub(crate) struct Extensions {
    pub(crate) predicates: Arc<Predicates>,
    pub(crate) functions: Vec<ScalarUDF>,
    pub(crate) columns: BTreeMap<String, PluginColumn>,
    pub(crate) tables: BTreeMap<String, RecordBatch>,
    /// In MiB. Sorts, joins and aggregations spill to disk beyond it, or else beyond half of what the machine has.
    pub(crate) memory_limit: Option<NonZeroUsize>,
    /// Statements may only ask, and nothing spills to disk.
    pub(crate) is_restricted: bool,
    /// The names of the presets and of `conf.yml`.
    pub(crate) defined_solvers: Vec<String>,
    pub(crate) progress: Progress,
    /// Only an engine that never reads a shape can do without it.
    pub(crate) with_shapes: Option<Arc<shapes::WithShapes>>,
}

pub(crate) struct Engine {
    pub(crate) snapshot: Arc<Snapshot>,
    pub(crate) searches: Arc<patterns::Searches>,
    pub(crate) extensions: Extensions,
    /// `None` if the store has them all.
    shapes: Option<Arc<shapes::Shapes>>,
    context: SessionContext,
    /// The words that have been looked up, whether or not they named something.
    provided: Mutex<BTreeSet<String>>,
    /// The tables whose names the user has taken.
    hidden: Mutex<BTreeSet<Table>>,
    unhidden: OnceLock<Box<Engine>>,
}

/// One of our errors, on its way through DataFusion.
fn external(error: Error) -> DataFusionError {
    DataFusionError::External(error.into())
}

/// The warning that a user's definition hides a built-in one.
pub(crate) fn shadowing(name: &str) -> String {
    format!("your own `{name}` hides the built-in of that name")
}

/// Whether SQL already has a function of this name.
pub(crate) fn is_function(name: &str) -> bool {
    use datafusion::execution::SessionStateDefaults as Defaults;
    let called =
        |main_name: &str, aliases: &[String]| main_name == name || aliases.iter().any(|alias| alias == name);
    regex_functions::named(name).is_some()
        || patterns::PATTERN_FUNCTIONS.iter().any(|(known, ..)| *known == name)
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
        // It serves columns of structs, which no table has, and takes a tenth of the time of a small query.
        config.options_mut().optimizer.enable_leaf_expression_pushdown = false;
        // The check fails on a `UNION` of correlated counts, which it wrongly takes to be able to hold NULL.
        config.options_mut().execution.skip_physical_aggregate_schema_check = true;
        let pool = memory::Pool::new(extensions.memory_limit, !extensions.is_restricted);
        pool.configure(&mut config);
        let mut runtime = RuntimeEnvBuilder::new().with_memory_pool(Arc::new(pool));

        if extensions.is_restricted {
            runtime = runtime.with_disk_manager_builder(
                DiskManagerBuilder::default().with_mode(DiskManagerMode::Disabled),
            );
        }
        let mut rules = bare_filters::physical_rules();
        rules.insert(0, Arc::new(instance_joins::CollectInstances));
        rules.push(Arc::new(merged_nodes::MergeNodes));
        let state = SessionStateBuilder::new()
            .with_config(config)
            .with_runtime_env(runtime.build_arc()?)
            .with_default_features()
            .with_query_planner(Arc::new(ranges::RangePlanner))
            .with_physical_optimizer_rules(rules);
        let state = state.with_function_factory(Some(Arc::new(inlined::Factory))).build();
        let context = SessionContext::new_with_state(state);
        extensions.functions.iter().for_each(|function| context.register_udf(function.clone()));
        let user_names =
            extensions.predicates.user_names().chain(extensions.tables.keys().map(String::as_str));
        let hidden = Mutex::new(user_names.filter_map(Table::named).collect());
        let snapshot = Arc::new(snapshot);
        let with_shapes = extensions.with_shapes.clone().filter(|_| snapshot.manifest.lacks_shapes);
        Ok(Engine {
            shapes: with_shapes.map(|compute| shapes::Shapes::new(compute).into()),
            searches: patterns::Searches::new(
                snapshot.clone(),
                extensions.progress.clone(),
                !extensions.is_restricted,
            ),
            snapshot,
            extensions,
            context,
            provided: Mutex::default(),
            hidden,
            unhidden: OnceLock::new(),
        })
    }

    pub(crate) fn predicates(&self) -> &Predicates {
        &self.extensions.predicates
    }

    pub(crate) fn progress(&self) -> &Progress {
        &self.extensions.progress
    }

    pub(crate) fn has_absent_instances(&self) -> bool {
        !self.snapshot.manifest.segments(Table::Absent).is_empty()
    }

    /// The columns of `instances`, with those of registered analyses.
    pub(crate) fn instance_columns(&self) -> impl Iterator<Item = (&str, Kind)> {
        let stored = Table::Instances.columns().iter().map(|column| (column.name.as_str(), column.kind));
        stored.filter(|(name, _)| !self.is_shadowed(name)).chain(self.added_columns())
    }

    /// The columns that analyses, predicates and features of the caller add to `instances`.
    fn added_columns(&self) -> impl Iterator<Item = (&str, Kind)> {
        let of_plugins = self.extensions.columns.iter().map(|(name, column)| (name.as_str(), column.kind));
        self.analyses().map(|(name, computed)| (name.as_str(), computed.kind)).chain(of_plugins)
    }

    fn is_shadowed(&self, name: &str) -> bool {
        self.added_columns().any(|(added, _)| added == name)
    }

    /// Whether the column `name` has a value only for the formulas on which a query has had it computed.
    pub(crate) fn is_plugin_column(&self, name: &str) -> bool {
        self.extensions.columns.contains_key(name)
    }

    /// The column `name` of `instances` under the name that it has when a user's analysis may have taken its own.
    pub(crate) fn built_in_column(&self, name: &str) -> String {
        if self.is_shadowed(name) { format!("built_in_{name}") } else { name.into() }
    }

    fn block<T, E: Into<Error>>(&self, work: impl Future<Output = Result<T, E>>) -> Result<T> {
        batches::wait_for(work, &mut watch::Watch::new(self.extensions.progress.clone(), None))
    }

    fn stream(&self, frame: DataFrame) -> Result<Batches> {
        Batches::of_frame(frame, self.extensions.progress.clone())
    }

    /// Calls `each` on the rows of each statement of `sql` in turn. `parameters` fill its placeholders.
    pub(crate) fn script(
        &self,
        sql: &str,
        parameters: Option<&ParamValues>,
        mut each: impl FnMut(Batches) -> Result<()>,
    ) -> Result<()> {
        let parse = || {
            Ok(DFParserBuilder::new(tokens::of(sql)?)
                .with_recursion_limit(MAX_DEPTH)
                .build()?
                .parse_statements()?)
        };
        let statements = parse().map_err(|error| self.located(error, sql))?;
        if statements.is_empty() {
            return Err(Error::Usage("there is no SQL statement".into()));
        }
        self.provide_all(sql)?;
        for statement in statements {
            let frame = self.plan(statement, parameters, true).map_err(|error| self.located(error, sql))?;
            each(self.stream(frame)?)?;
        }
        Ok(())
    }

    /// Whether `query` parses as SQL, and all that it selects from is a table or a view.
    pub(crate) fn names_only_tables(&self, query: &str) -> bool {
        let parsed = tokens::of(query).ok().and_then(|tokens| {
            DFParserBuilder::new(tokens).build().ok()?.parse_statements().ok()?.pop_front()
        });
        let tables =
            parsed.and_then(|statement| self.context.state().resolve_table_references(&statement).ok());
        let exists =
            |table: &TableReference| table.schema().is_some() || self.provider(table.table()).is_ok();
        tables.is_some_and(|tables| tables.iter().all(exists))
    }

    /// Lets the view or table that `plan` defines hide a built-in one.
    fn make_way(&self, plan: &LogicalPlan) -> Result<()> {
        let Some(table) = defined_table(plan).and_then(|name| Table::named(name.table())) else {
            return Ok(());
        };
        let is_dropped =
            matches!(plan, LogicalPlan::Ddl(DdlStatement::DropView(_) | DdlStatement::DropTable(_)));
        let mut hidden = self.hidden.lock();
        if is_dropped && !hidden.contains(&table) {
            return Err(read_only());
        } else if hidden.insert(table) {
            self.context.deregister_table(table.name())?;
            self.extensions.progress.warn(&shadowing(table.name()));
        }
        Ok(())
    }

    /// An engine in which no table of the user's hides a built-in one, for our own plans and views.
    fn without_hiding(&self) -> Result<&Engine> {
        if self.hidden.lock().is_empty() {
            return Ok(self);
        }
        if let Some(engine) = self.unhidden.get() {
            return Ok(engine);
        }
        let extensions =
            Extensions { predicates: Arc::default(), tables: BTreeMap::new(), ..self.extensions.clone() };
        let engine = Engine::new((*self.snapshot).clone(), extensions)?;
        Ok(self.unhidden.get_or_init(|| engine.into()))
    }

    /// The names of the columns of what stands in a `FROM`.
    fn columns_of(&self, table: &ast::TableFactor) -> Result<Vec<String>> {
        let mut statements = DFParserBuilder::new(tokens::of(&format!("SELECT * FROM {table}"))?).build()?;
        let plan = self.block(self.context.state().statement_to_plan(statements.parse_statement()?))?;
        Ok(plan.schema().fields().iter().map(|field| field.name().clone()).collect())
    }

    /// Plans a statement. One that defines something is also carried out.
    fn plan(
        &self,
        mut statement: Statement,
        parameters: Option<&ParamValues>,
        guarded: bool,
    ) -> Result<DataFrame> {
        let lists_tables = match &statement {
            Statement::Statement(inner) => matches!(**inner, ast::Statement::ShowTables { .. }),
            _ => false,
        };
        let text = statement.to_string();
        if text.contains("USING") || text.contains("NATURAL") {
            using::rewrite(&mut statement, &|table| self.columns_of(table).unwrap_or_default())?;
        }
        let mut plan = self.block(self.context.state().statement_to_plan(statement))?;
        if let Some(parameters) = parameters {
            plan = plan.replace_params_with_values(parameters)?;
        }
        plan = corrections::corrected(plan)?;
        refusals::check(&plan)?;
        if guarded {
            if self.extensions.is_restricted {
                let only_queries = SQLOptions::new()
                    .with_allow_ddl(false)
                    .with_allow_dml(false)
                    .with_allow_statements(false);
                only_queries.verify_plan(&plan).map_err(|_| {
                    Error::Usage(
                        "here SQL can only ask: it cannot create, copy, change or set anything".into(),
                    )
                })?;
            }
            refuse_writes(&plan)?;
            self.make_way(&plan)?;
        }
        let frame = self.block(self.context.execute_logical_plan(plan))?;
        Ok(if lists_tables {
            frame.sort_by(vec![ident("table_schema"), ident("table_name")])?
        } else {
            frame
        })
    }
}

/// The table or view that `plan` creates or drops.
fn defined_table(plan: &LogicalPlan) -> Option<&TableReference> {
    match plan {
        LogicalPlan::Ddl(DdlStatement::CreateView(view)) => Some(&view.name),
        LogicalPlan::Ddl(DdlStatement::CreateMemoryTable(table)) => Some(&table.name),
        LogicalPlan::Ddl(DdlStatement::CreateExternalTable(table)) => Some(&table.name),
        LogicalPlan::Ddl(DdlStatement::DropView(view)) => Some(&view.name),
        LogicalPlan::Ddl(DdlStatement::DropTable(table)) => Some(&table.name),
        _ => None,
    }
}

fn read_only() -> Error {
    Error::Usage(
        "the store is read-only in SQL, and SQL writes no files; `smtquery export` saves results".into(),
    )
}

/// Views and tables of one's own live in memory and are fine. Nothing may write a file.
fn refuse_writes(plan: &LogicalPlan) -> Result<()> {
    let mut writes = false;
    plan.apply_with_subqueries(|node| {
        writes |= matches!(
            node,
            LogicalPlan::Dml(_) | LogicalPlan::Copy(_) | LogicalPlan::Ddl(DdlStatement::DropCatalogSchema(_))
        );
        Ok(TreeNodeRecursion::Continue)
    })?;
    if writes { Err(read_only()) } else { Ok(()) }
}
