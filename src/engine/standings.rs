//! Standings: the rows of `outcomes` under a time limit. [`Unlimited::under`] applies that limit, and this file brings it
//! to plans and to SQL.

use std::sync::{Arc, LazyLock};

use datafusion::arrow::array::{
    ArrayRef, BooleanArray, DictionaryArray, Float64Array, Int64Array, RecordBatch, StringViewArray,
    StructArray, UInt8Array,
};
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
use indexmap::{IndexMap, IndexSet};
use results::{
    Answer, Cutoff, Feeding, InTime, Judgement, Limited, Purpose, Standing, Unlimited, Wanted, Worth,
};
use rows::Row;

use crate::engine::{Engine, NamedSolver, column, is_wanted, scan};
use crate::error::{Error, Result};
use crate::store::{Reader, SolverNames, Table, column_names, field, solver_list};

/// The function that `--explain` shows. It takes the limit, and then the columns of [`Arguments`].
pub(super) const UNDER_LIMIT: &str = "under_limit";

type Arguments = (Unlimited, InTime);

/// The columns of `outcomes` that no limit changes, as far as plans need them.
const KEPT: [&str; 7] = ["formula", "solver", "version", "verdict", "unstable", "model_check", "coverage"];

fn fields_of<'a, R: Row<'a>>() -> Fields {
    R::columns().iter().map(|column| field(column.kind, &column.name)).collect()
}

/// A column of the `words` at `positions`. Most queries never look at it, and so no text is written yet.
fn column_of_words<'a>(
    words: impl Iterator<Item = &'a str>,
    positions: impl Iterator<Item = Option<u8>>,
) -> ArrayRef {
    Arc::new(DictionaryArray::new(
        UInt8Array::from_iter(positions),
        Arc::new(StringViewArray::from_iter_values(words)),
    ))
}

/// What [`UNDER_LIMIT`] gives. All of it is NULL for runs that say nothing under the limit.
fn limited_columns(rows: &[Option<Limited>]) -> Result<StructArray> {
    let each = || rows.iter().map(Option::as_ref);
    let has_standing = |wanted| -> ArrayRef {
        Arc::new(BooleanArray::from_iter(each().map(|row| Some(row?.standing() == wanted))))
    };
    let times = |time: fn(&Limited) -> Option<f64>| -> ArrayRef {
        Arc::new(Float64Array::from_iter(each().map(|row| time(row?))))
    };
    let of_scripts = |count: fn(&Limited) -> i64| -> ArrayRef {
        Arc::new(Int64Array::from_iter(
            each().map(|row| row.filter(|row| row.coverage.is_of_script()).map(count)),
        ))
    };
    let results = each().map(|row| Some(row?.result as u8));
    let standings = each().map(|row| Some(row?.standing() as u8));
    let reasons = each().map(|row| Some(row.filter(|row| !row.is_solved())?.judgement as u8));
    let columns = [
        ("result", column_of_words(Answer::ALL.iter().map(|word| word.name()), results)),
        ("standing", column_of_words(Standing::ALL.iter().map(|word| word.name()), standings)),
        ("reason", column_of_words(Judgement::ALL.iter().map(|word| word.name()), reasons)),
        ("correct", has_standing(Standing::Correct)),
        ("wrong", has_standing(Standing::Wrong)),
        ("seconds", times(|row| row.seconds)),
        ("time_limit", times(|row| row.time_limit)),
        ("par2", times(Limited::par2)),
        ("correct_queries", of_scripts(|row| row.correct_queries)),
        ("wrong_queries", of_scripts(|row| row.wrong_queries)),
    ];
    Ok(RecordBatch::try_from_iter_with_nullable(columns.map(|(name, column)| (name, column, true)))?.into())
}

fn apply_limit(arguments: &[ColumnarValue]) -> Result<ColumnarValue> {
    let ColumnarValue::Scalar(ScalarValue::Float64(limit)) = arguments[0] else {
        return Err(Error::Usage(format!(
            "the first argument of `{UNDER_LIMIT}` is a number of seconds, or NULL"
        )));
    };
    let columns = ColumnarValue::values_to_arrays(&arguments[1..])?;
    let batch = RecordBatch::try_new(Schema::new(fields_of::<Arguments>()).into(), columns)?;
    let reader = Reader::<Arguments>::of(&batch)?;
    let mut rows = Vec::with_capacity(batch.num_rows());
    for row in 0..batch.num_rows() {
        let (unlimited, in_time) = reader.row(row)?;
        rows.push(unlimited.under(Cutoff::at(limit), in_time));
    }
    Ok(ColumnarValue::Array(Arc::new(limited_columns(&rows)?)))
}

fn limited_fields() -> &'static Fields {
    static FIELDS: LazyLock<Fields> =
        LazyLock::new(|| limited_columns(&[]).expect("empty columns fit together").fields().clone());
    &FIELDS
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
        let result = DataType::Struct(limited_fields().clone());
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

/// The columns `kept` of `outcomes`, and the [`Arguments`]. It has at most one row for each formula and solver, and
/// `in_time` has those of their queries that were answered in time, if there are any.
fn with_arguments(
    outcomes: LogicalPlanBuilder,
    in_time: Option<LogicalPlanBuilder>,
    kept: &[String],
) -> Result<LogicalPlanBuilder> {
    let names: IndexSet<String> = kept.iter().cloned().chain(column_names::<Unlimited>()).collect();
    let columns = names.iter().map(ident);
    let Some(in_time) = in_time else {
        let none = column_names::<InTime>()
            .into_iter()
            .map(|name| cast(lit(ScalarValue::Null), DataType::Int64).alias(name));
        return Ok(outcomes.project(columns.chain(none))?);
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
    Ok(outcomes.project(columns)?.join_on(counts.build()?, JoinType::Left, is_same)?)
}

/// `outcomes` under `limit`. The other arguments are those of [`with_arguments`].
fn standings_of(
    outcomes: LogicalPlanBuilder,
    in_time: Option<LogicalPlanBuilder>,
    limit: Option<f64>,
) -> Result<LogicalPlanBuilder> {
    let mut kept = Vec::from(KEPT.map(String::from));
    // The judge has stored how each outcome stands under the limit of its runs. A query that asks for no more than that
    // never calls the function.
    if limit.is_none() {
        kept.extend(column_names::<Worth>());
        kept.push("judgement".into());
    }
    let seconds = limit.map_or_else(|| cast(lit(ScalarValue::Null), DataType::Float64), lit);
    let arguments = [seconds].into_iter().chain(column_names::<Arguments>().into_iter().map(ident));
    let limited = under_limit().call(arguments.collect()).alias("limited");
    let rows = with_arguments(outcomes, in_time, &kept)?
        .project(kept.iter().map(ident).chain([limited]))?
        .alias("judged")?;
    let part = |name: &str| get_field(column("judged", "limited"), name);
    let has_result = match limit {
        Some(_) => part("correct").is_not_null(),
        None => ident("judgement").not_eq(lit(Judgement::Partial.name())),
    };
    let parts = limited_fields().iter().filter(|field| !kept.contains(field.name())).map(|field| match field
        .data_type()
    {
        DataType::Dictionary(..) => cast(part(field.name()), DataType::Utf8View).alias(field.name()),
        _ => part(field.name()).alias(field.name()),
    });
    Ok(rows.filter(has_result)?.project(kept.iter().map(ident).chain(parts))?)
}

impl Engine {
    /// The answers to the queries of scripts that `limit` may cut, if the store has any.
    fn in_time(
        &self,
        filter: &Expr,
        purpose: Purpose,
        limit: Option<f64>,
    ) -> Result<Option<LogicalPlanBuilder>> {
        let has_scripts = limit_for(purpose, limit).is_some() && self.has_query_outcomes()?;
        has_scripts.then(|| query_standings(filter.clone(), purpose, limit)).transpose()
    }

    /// The rows of `outcomes` for which `filter` holds, with the columns `kept` and all that it takes to put them under
    /// `limit`. They are of runs for `purpose`.
    pub(crate) fn outcomes(
        &self,
        filter: Expr,
        purpose: Purpose,
        limit: Option<f64>,
        kept: &[String],
    ) -> Result<LogicalPlanBuilder> {
        let in_time = self.in_time(&filter, purpose, limit)?;
        with_arguments(scan(Table::Outcomes)?.filter(filter)?, in_time, kept)
    }

    /// The same rows under that limit.
    pub(crate) fn standings(
        &self,
        filter: Expr,
        purpose: Purpose,
        limit: Option<f64>,
    ) -> Result<LogicalPlanBuilder> {
        let in_time = self.in_time(&filter, purpose, limit)?;
        standings_of(scan(Table::Outcomes)?.filter(filter)?, in_time, limit_for(purpose, limit))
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
            names: SolverNames::of(self.snapshot.clone(), defined, Purpose::PLAIN, Feeding::default())?,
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
        let outcomes = rows("outcomes", &self.outcomes)?.filter(filter)?;
        let standings = standings_of(outcomes, limit.map(|_| in_time), limit)?.alias("s")?.build()?;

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
