//! Standings: the rows of `outcomes` under a time limit. [`Unlimited::under`] applies that limit, and this file brings it
//! to plans and to SQL.

use std::sync::{Arc, LazyLock};

use datafusion::arrow::array::{RecordBatch, StructArray};
use datafusion::arrow::datatypes::{DataType, Fields, Schema};
use datafusion::catalog::{TableFunctionImpl, TableProvider};
use datafusion::common::{ScalarValue, plan_err};
use datafusion::datasource::{ViewTable, provider_as_source};
use datafusion::error::DataFusionError;
use datafusion::functions::core::expr_fn::get_field;
use datafusion::functions_aggregate::expr_fn::count;
use datafusion::logical_expr::{
    ColumnarValue, Expr, ExprFunctionExt, JoinType, LogicalPlanBuilder, ScalarUDF, Volatility, create_udf,
};
use datafusion::prelude::{cast, ident, lit};
use indexmap::IndexMap;
use results::{Answer, Cutoff, Feeding, InTime, Limited, Purpose, Unlimited, Wanted, Worth};
use rows::Row;

use crate::engine::{Engine, NamedSolver, column, is_wanted, scan};
use crate::error::{Error, Result};
use crate::store::{SolverNames, Table, batch_of, column_names, field, rows_of, solver_list};

/// The function that `--explain` shows. It takes the limit, and then the columns of [`Arguments`].
pub(super) const UNDER_LIMIT: &str = "under_limit";

type Arguments = (Unlimited, InTime);

/// The columns of `outcomes` that no limit changes, as far as plans need them.
const KEPT: [&str; 7] = ["formula", "solver", "version", "verdict", "unstable", "model_check", "coverage"];

rows::row! {
    /// What [`UNDER_LIMIT`] gives.
    struct UnderLimit<'a> {
        /// Otherwise the runs say nothing under this limit, and the other columns mean nothing.
        has_result: bool,
        result: Answer,
        worth: Worth<'a>,
        seconds: Option<f64>,
        time_limit: Option<f64>,
        par2: Option<f64>,
        correct_queries: Option<i64>,
        wrong_queries: Option<i64>,
    }
}

fn fields_of<'a, R: Row<'a>>() -> Fields {
    R::columns().iter().map(|column| field(column.kind, &column.name)).collect()
}

fn under_limit_row(unlimited: &Unlimited, limited: Option<Limited>) -> UnderLimit<'static> {
    let of_script = limited.filter(|limited| limited.coverage.is_of_script());
    UnderLimit {
        has_result: limited.is_some(),
        result: limited.map_or(unlimited.result, |limited| limited.result),
        worth: limited.map_or(unlimited.judgement, |limited| limited.judgement).worth(),
        seconds: limited.and_then(|limited| limited.seconds),
        time_limit: limited.and_then(|limited| limited.time_limit),
        par2: limited.and_then(|limited| limited.par2()),
        correct_queries: of_script.map(|limited| limited.correct_queries),
        wrong_queries: of_script.map(|limited| limited.wrong_queries),
    }
}

fn apply_limit(arguments: &[ColumnarValue]) -> Result<ColumnarValue> {
    let ColumnarValue::Scalar(ScalarValue::Float64(limit)) = arguments[0] else {
        return Err(Error::Usage(format!(
            "the first argument of `{UNDER_LIMIT}` is a number of seconds, or NULL"
        )));
    };
    let columns = ColumnarValue::values_to_arrays(&arguments[1..])?;
    let batch = RecordBatch::try_new(Schema::new(fields_of::<Arguments>()).into(), columns)?;
    let rows = rows_of::<Arguments>(&batch)?.into_iter();
    let rows = rows
        .map(|(unlimited, in_time)| under_limit_row(&unlimited, unlimited.under(Cutoff::at(limit), in_time)));
    Ok(ColumnarValue::Array(Arc::new(StructArray::from(batch_of::<UnderLimit>(rows)?))))
}

/// It is called volatile only so that the optimiser does not copy it into each condition on its result.
pub(super) fn under_limit() -> &'static ScalarUDF {
    static FUNCTION: LazyLock<ScalarUDF> = LazyLock::new(|| {
        let columns = fields_of::<Arguments>();
        let types =
            [DataType::Float64].into_iter().chain(columns.iter().map(|column| column.data_type().clone()));
        let call = |arguments: &[ColumnarValue]| {
            apply_limit(arguments).map_err(|error| DataFusionError::External(error.into()))
        };
        let result = DataType::Struct(fields_of::<UnderLimit>());
        create_udf(UNDER_LIMIT, types.collect(), result, Volatility::Volatile, Arc::new(call))
    });
    &FUNCTION
}

/// Separate queries each have their own limit, and their sum has none.
pub(crate) fn limit_for(purpose: Purpose, limit: Option<f64>) -> Option<f64> {
    limit.filter(|_| purpose != Purpose::SEPARATE)
}

fn reached_within(queries: LogicalPlanBuilder, limit: Option<f64>) -> Result<LogicalPlanBuilder> {
    match limit {
        Some(limit) => Ok(queries.filter(ident("elapsed").lt_eq(lit(limit)))?),
        None => Ok(queries),
    }
}

/// The rows of `query_outcomes` for which `filter` holds, and whose answers came within `limit`.
pub(crate) fn query_standings(
    filter: Expr,
    purpose: Purpose,
    limit: Option<f64>,
) -> Result<LogicalPlanBuilder> {
    reached_within(scan(Table::QueryOutcomes)?.filter(filter)?, limit_for(purpose, limit))
}

/// `outcomes` with the columns of [`InTime`]. It has at most one row for each formula and solver, and `in_time` has
/// those of their queries that were answered in time, if there are any.
fn with_counts(
    outcomes: LogicalPlanBuilder,
    in_time: Option<LogicalPlanBuilder>,
) -> Result<LogicalPlanBuilder> {
    let Some(in_time) = in_time else {
        let none = column_names::<InTime>()
            .into_iter()
            .map(|name| cast(lit(ScalarValue::Null), DataType::Int64).alias(name));
        let columns = Vec::from_iter(outcomes.schema().columns().into_iter().map(Expr::Column).chain(none));
        return Ok(outcomes.project(columns)?);
    };
    let count_of = |name: &str| {
        count(lit(1)).filter(ident(name)).build().map(|count| count.alias(format!("{name}_in_time")))
    };
    let counts =
        in_time.aggregate(["formula", "solver"].map(ident), [count_of("correct")?, count_of("wrong")?])?;
    let keys = ["formula", "solver"].map(|key| ident(key).alias(format!("{key}_in_time")));
    let counts = counts
        .project(keys.into_iter().chain(column_names::<InTime>().iter().map(ident)))?
        .alias("in_time")?;
    let is_same =
        ["formula", "solver"].map(|key| ident(key).eq(column("in_time", &format!("{key}_in_time"))));
    Ok(outcomes.join_on(counts.build()?, JoinType::Left, is_same)?)
}

/// `outcomes` comes from [`with_counts`].
fn standings_of(outcomes: LogicalPlanBuilder, limit: Option<f64>) -> Result<LogicalPlanBuilder> {
    let limit = limit.map_or_else(|| cast(lit(ScalarValue::Null), DataType::Float64), lit);
    let arguments = [limit].into_iter().chain(column_names::<Arguments>().into_iter().map(ident));
    let limited = under_limit().call(arguments.collect()).alias("limited");
    let rows = outcomes.project(KEPT.map(ident).into_iter().chain([limited]))?.alias("judged")?;
    let part = |name: &str| get_field(column("judged", "limited"), name);
    let parts = column_names::<UnderLimit>().into_iter().skip(1).map(|name| part(&name).alias(name));
    Ok(rows.filter(part("has_result"))?.project(KEPT.map(ident).into_iter().chain(parts))?)
}

impl Engine {
    /// The rows of `outcomes` for which `filter` holds, with all that it takes to put them under `limit`. They are of
    /// runs for `purpose`.
    pub(crate) fn outcomes(
        &self,
        filter: Expr,
        purpose: Purpose,
        limit: Option<f64>,
    ) -> Result<LogicalPlanBuilder> {
        let has_scripts = limit_for(purpose, limit).is_some() && self.has_query_outcomes()?;
        let in_time = has_scripts.then(|| query_standings(filter.clone(), purpose, limit)).transpose()?;
        with_counts(scan(Table::Outcomes)?.filter(filter)?, in_time)
    }

    /// The same under that limit.
    pub(crate) fn standings(
        &self,
        filter: Expr,
        purpose: Purpose,
        limit: Option<f64>,
    ) -> Result<LogicalPlanBuilder> {
        standings_of(self.outcomes(filter, purpose, limit)?, limit_for(purpose, limit))
    }

    pub(crate) fn has_query_outcomes(&self) -> Result<bool> {
        let is_stored = !self.snapshot.manifest.segments(Table::QueryOutcomes).is_empty();
        Ok(is_stored || !self.snapshot.journals()?.is_empty())
    }

    fn standings_function(&self) -> Result<StandingsFunction> {
        let defined = self.extensions.defined_solvers.clone();
        Ok(StandingsFunction {
            instances: self.without_hiding()?.provider(Table::Instances.name())?,
            outcomes: self.layered(Table::Outcomes)?,
            queries: self.layered(Table::QueryOutcomes)?,
            names: SolverNames::of(&self.snapshot, defined, Purpose::PLAIN, Feeding::default())?,
        })
    }

    pub(super) fn standings_table(&self) -> Result<Arc<dyn TableProvider>> {
        let is_latest = is_wanted(Purpose::PLAIN, &Wanted::Latest(Feeding::default()));
        let rows = self.standings_function()?.rows(is_latest, column("s", "solver"), None)?;
        Ok(Arc::new(ViewTable::new(rows.build()?, None)))
    }

    pub(super) fn register_standings_function(&self) -> Result<()> {
        self.context.register_udtf(Table::Standings.name(), Arc::new(self.standings_function()?));
        Ok(())
    }
}

/// `standings('A,B', LIMIT)` in SQL.
#[derive(Debug)]
struct StandingsFunction {
    instances: Arc<dyn TableProvider>,
    outcomes: Arc<dyn TableProvider>,
    queries: Arc<dyn TableProvider>,
    names: SolverNames,
}

impl StandingsFunction {
    /// Those of the outcomes for which `filter` holds, with `solver` in the column of that name.
    fn rows(&self, filter: Expr, solver: Expr, limit: Option<f64>) -> Result<LogicalPlanBuilder> {
        let rows = |name: &str, table: &Arc<dyn TableProvider>| {
            LogicalPlanBuilder::scan(name, provider_as_source(table.clone()), None)
        };
        let in_time = reached_within(rows("query_outcomes", &self.queries)?.filter(filter.clone())?, limit)?;
        let outcomes =
            with_counts(rows("outcomes", &self.outcomes)?.filter(filter)?, limit.map(|_| in_time))?;
        let standings = standings_of(outcomes, limit)?.alias("s")?.build()?;
        let is_same = column("i", "formula").eq(column("s", "formula"));
        let joined = rows("i", &self.instances)?.join_on(standings, JoinType::Inner, [is_same])?;
        let shown = |rows::Column { name, kind, .. }: &rows::Column| {
            let value = match name.as_str() {
                "name" => column("i", name),
                "solver" => solver.clone(),
                _ => column("s", name),
            };
            cast(value, field(*kind, name).data_type().clone()).alias(name)
        };
        Ok(joined.project(Table::Standings.columns().iter().map(shown))?)
    }

    fn of_solvers(&self, list: &str, limit: f64) -> Result<Arc<dyn TableProvider>> {
        // A name may hold a comma itself.
        let names = match self.names.has_runs(list) {
            true => vec![list.into()],
            false => solver_list(list).map_err(|cause| Error::Usage(cause.to_string()))?,
        };
        let named =
            names.iter().map(|name| self.names.named(name.trim())).collect::<Result<IndexMap<_, _>>>()?;
        let mut all: Option<LogicalPlanBuilder> = None;
        for solver in named.into_iter().map(NamedSolver::stored) {
            let rows = self.rows(solver.owns_row(), lit(&solver.name), Some(limit))?;
            all = Some(match all {
                Some(earlier) => earlier.union(rows.build()?)?,
                None => rows,
            });
        }
        let all = all.ok_or_else(|| Error::Usage("`standings` needs a solver".into()))?;
        Ok(Arc::new(ViewTable::new(all.build()?, None)))
    }
}

impl TableFunctionImpl for StandingsFunction {
    fn call(&self, arguments: &[Expr]) -> datafusion::error::Result<Arc<dyn TableProvider>> {
        let value = |position: usize| arguments.get(position).and_then(Expr::as_literal);
        let names = value(0).and_then(|names| names.try_as_str().flatten());
        let limit =
            value(1).and_then(|limit| limit.to_string().parse::<f64>().ok()).filter(|&limit| limit > 0.0);
        let (Some(names), Some(limit), 2) = (names, limit, arguments.len()) else {
            return plan_err!(
                "`standings` takes solvers and a time limit in seconds, as in standings('Z3,CVC5', 10)"
            );
        };
        self.of_solvers(names, limit).map_err(|error| DataFusionError::External(error.into()))
    }
}
