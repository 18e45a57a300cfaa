//! Standings: what the judge has said of each answer, under a time limit. Every table, plot, predicate and selector
//! reads this relation. Nothing else applies a limit to an outcome, or says whether it is solved.

use std::sync::Arc;

use datafusion::catalog::{TableFunctionImpl, TableProvider};
use datafusion::common::{ScalarValue, plan_err};
use datafusion::datasource::{ViewTable, provider_as_source};
use datafusion::error::DataFusionError;
use datafusion::functions::core::expr_fn::coalesce;
use datafusion::functions_aggregate::expr_fn::count;
use datafusion::logical_expr::{Expr, ExprFunctionExt, JoinType, LogicalPlanBuilder};
use datafusion::prelude::{cast, ident, lit, when};
use parking_lot::Mutex;
use results::{Answer, Mode};

use super::{Engine, column, scan};
use crate::error::Result;
use crate::store::{Kind, Table, field, is_answer, is_unsettled, judged_standing};

/// The columns of `outcomes` that no limit changes.
const KEPT: [&str; 15] = [
    "formula",
    "solver",
    "version",
    "verdict",
    "needs_refresh",
    "starved",
    "unstable",
    "least_seconds",
    "most_seconds",
    "cpu_seconds",
    "queries",
    "competition_track",
    "core_size",
    "reduction",
    "has_only_cpu_time",
];

/// A time limit, and what it is held against.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Cutoff {
    /// Without one, each outcome stands under the limit of its own runs.
    pub(crate) seconds: Option<f64>,
    /// It limits CPU time, where that is known, and not wall time.
    pub(crate) is_of_cpu_time: bool,
}

impl Cutoff {
    pub(crate) fn at(seconds: Option<f64>) -> Cutoff {
        Cutoff { seconds, is_of_cpu_time: false }
    }
}

/// For each script and solver, how many of `queries` are correct and wrong within `limit`.
fn counts_within(queries: LogicalPlanBuilder, limit: f64) -> Result<LogicalPlanBuilder> {
    let count_of = |name: &str| {
        count(lit(1)).filter(ident(name)).build().map(|count| count.alias(format!("{name}_in_time")))
    };
    let in_time = queries.filter(ident("elapsed").lt_eq(lit(limit)))?;
    let counts =
        in_time.aggregate(["formula", "solver"].map(ident), [count_of("correct")?, count_of("wrong")?])?;
    let keys = ["formula", "solver"].map(|key| ident(key).alias(format!("{key}_in_time")));
    Ok(counts
        .project(keys.into_iter().chain(["correct_in_time", "wrong_in_time"].map(ident)))?
        .alias("in_time")?)
}

/// `outcomes` has at most one row for each formula and solver. `queries` has their rows of `query_outcomes`, if any.
fn standings_of(
    mut outcomes: LogicalPlanBuilder,
    queries: Option<LogicalPlanBuilder>,
    cutoff: Cutoff,
) -> Result<LogicalPlanBuilder> {
    let own_limit = || ident("time_limit");
    let limit = cutoff.seconds.map_or_else(own_limit, lit);
    let time = match cutoff.is_of_cpu_time {
        true => coalesce(vec![ident("cpu_seconds"), ident("seconds")]),
        false => ident("seconds"),
    };
    let is_past_limit = time.gt(limit.clone());
    let is_timeout = || is_answer(ident("result"), &[Answer::Timeout]);
    // Of an imported script we know how many answers came within its own limit, and not when.
    let has_only_counts = || ident("correct_queries").is_not_null().and(ident("version").eq(lit("")));
    let mut in_time = [lit(0_i64), lit(0_i64)];
    if let Some(seconds) = cutoff.seconds {
        // A timeout under a lower limit says nothing about this one.
        let stopped_early = own_limit().lt(lit(seconds)).and(is_timeout());
        let cannot_be_cut =
            has_only_counts().and(is_past_limit.clone()).and(own_limit().lt_eq(lit(seconds)).is_not_true());
        outcomes = outcomes.filter(stopped_early.or(cannot_be_cut).is_not_true())?;
        if let Some(queries) = queries {
            let is_same =
                ["formula", "solver"].map(|key| ident(key).eq(column("in_time", &format!("{key}_in_time"))));
            outcomes =
                outcomes.join_on(counts_within(queries, seconds)?.build()?, JoinType::Left, is_same)?;
            in_time =
                ["correct_in_time", "wrong_in_time"].map(|name| coalesce(vec![ident(name), lit(0_i64)]));
        }
    }
    let is_late = is_past_limit.and(!has_only_counts());
    let if_late = |value: Expr, name: &str| {
        when(is_late.clone(), value).otherwise(ident(name)).map(|value| value.alias(name))
    };
    let of_script = |count: Expr| when(ident("correct_queries").is_not_null(), count).end();
    let [correct_in_time, wrong_in_time] = in_time;
    let is_wrong_in_time = wrong_in_time.clone().gt(lit(0_i64));
    // An imported timeout may have had any limit.
    let has_unknown_limit =
        own_limit().is_null().and(is_timeout()).and(ident("seconds").gt_eq(limit.clone()).is_not_true());
    let has_failed_here = ident("version")
        .not_eq(lit(""))
        .and(is_answer(ident("result"), &[Answer::Error]))
        .and(is_late.clone().is_not_true());
    let limited = [
        if_late(lit(Answer::Timeout.name()), "result")?,
        if_late(limit.clone(), "seconds")?,
        if_late(lit(ScalarValue::Utf8(None)), "model_check")?,
        if_late(of_script(correct_in_time)?, "correct_queries")?,
        if_late(of_script(wrong_in_time)?, "wrong_queries")?,
        when(has_unknown_limit, lit(ScalarValue::Float64(None))).otherwise(limit)?.alias("time_limit"),
        ident("correct").and(is_late.clone().is_not_true()).alias("correct"),
        if_late(is_wrong_in_time, "wrong")?,
        has_failed_here.alias("has_failed_here"),
    ];
    let limited = outcomes.project(KEPT.map(ident).into_iter().chain(limited))?.alias("limited")?;
    let par2 = when(ident("correct"), ident("seconds")).otherwise(lit(2.0) * own_limit())?;
    let derived =
        [judged_standing()?.alias("standing"), is_unsettled().alias("is_unsettled"), par2.alias("par2")];
    let columns: Vec<Expr> = limited.schema().columns().into_iter().map(Expr::Column).collect();
    Ok(limited.project(columns.into_iter().chain(derived))?)
}

/// The arguments of [`Engine::standings`].
type Asked = (Expr, Mode, Cutoff);

/// The plans of standings that have been built. A condition asks for the same one at each of its predicates.
#[derive(Default)]
pub(super) struct KnownStandings(Mutex<Vec<(Asked, LogicalPlanBuilder)>>);

impl Engine {
    /// The standings of the rows of `outcomes` for which `filter` holds. Those are runs that serve `mode`.
    pub(crate) fn standings(&self, filter: Expr, mode: Mode, cutoff: Cutoff) -> Result<LogicalPlanBuilder> {
        let asked = (filter.clone(), mode, cutoff);
        let mut known = self.known_standings.0.lock();
        if let Some((_, plan)) = known.iter().find(|(earlier, _)| *earlier == asked) {
            return Ok(plan.clone());
        }
        let plan = self.new_standings(filter, mode, cutoff)?;
        known.push((asked, plan.clone()));
        Ok(plan)
    }

    fn new_standings(&self, filter: Expr, mode: Mode, cutoff: Cutoff) -> Result<LogicalPlanBuilder> {
        // Separate queries each have their own limit, and their sum has none.
        let cutoff = Cutoff { seconds: cutoff.seconds.filter(|_| mode != Mode::Separate), ..cutoff };
        let has_scripts = mode != Mode::First && cutoff.seconds.is_some() && self.has_query_outcomes()?;
        let queries =
            has_scripts.then(|| Ok::<_, crate::Error>(scan(Table::QueryOutcomes)?.filter(filter.clone())?));
        standings_of(scan(Table::Outcomes)?.filter(filter.clone())?, queries.transpose()?, cutoff)
    }

    /// The same for the rows of `query_outcomes`. A query that was answered after `limit` has none.
    pub(crate) fn query_standings(
        &self,
        filter: Expr,
        mode: Mode,
        limit: Option<f64>,
    ) -> Result<LogicalPlanBuilder> {
        let is_in_time = limit
            .filter(|_| mode != Mode::Separate)
            .map(|limit| ident("elapsed").gt(lit(limit)).is_not_true());
        Ok(scan(Table::QueryOutcomes)?.filter(is_in_time.into_iter().fold(filter, Expr::and))?)
    }

    pub(crate) fn has_query_outcomes(&self) -> Result<bool> {
        let is_stored = !self.snapshot.manifest.segments(Table::QueryOutcomes).is_empty();
        Ok(is_stored || !self.snapshot.journals()?.is_empty())
    }

    fn standings_function(&self) -> Result<StandingsFunction> {
        Ok(StandingsFunction {
            instances: self.without_hiding()?.provider(Table::Instances.name())?,
            outcomes: self.layered(Table::Outcomes)?,
            queries: self.layered(Table::QueryOutcomes)?,
            solvers: self.snapshot.solvers()?.into_iter().map(|stored| stored.solver).collect(),
        })
    }

    pub(super) fn standings_table(&self) -> Result<Arc<dyn TableProvider>> {
        self.standings_function()?.table(lit(true), None)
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
    solvers: Vec<String>,
}

impl StandingsFunction {
    fn table(&self, filter: Expr, limit: Option<f64>) -> Result<Arc<dyn TableProvider>> {
        let rows = |name: &str, table: &Arc<dyn TableProvider>| {
            LogicalPlanBuilder::scan(name, provider_as_source(table.clone()), None)
        };
        let is_current = ident("is_current").and(ident("mode").eq(lit(Mode::Plain.name()))).and(filter);
        let queries = rows("query_outcomes", &self.queries)?.filter(is_current.clone())?;
        let standings = standings_of(
            rows("outcomes", &self.outcomes)?.filter(is_current)?,
            Some(queries),
            Cutoff::at(limit),
        )?;
        let is_same = column("i", "formula").eq(column("s", "formula"));
        let joined = rows("i", &self.instances)?.join_on(
            standings.alias("s")?.build()?,
            JoinType::Inner,
            [is_same],
        )?;
        let typed = |name: &str, kind: Kind| {
            cast(column(if name == "name" { "i" } else { "s" }, name), field(kind, name).data_type().clone())
                .alias(name)
        };
        let columns = Table::Standings.columns().iter().map(|column| typed(&column.name, column.kind));
        Ok(Arc::new(ViewTable::new(joined.project(columns)?.build()?, None)))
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
        let stored = |name: &str| self.solvers.iter().find(|solver| solver.eq_ignore_ascii_case(name.trim()));
        let mut solvers = Vec::new();
        // A name may hold a comma itself.
        for name in stored(names).map_or_else(|| names.split(',').collect(), |_| vec![names]) {
            let Some(solver) = stored(name) else {
                return plan_err!("{}", wording::unknown("solver", name.trim(), &self.solvers));
            };
            solvers.push(lit(solver));
        }
        let table = self.table(ident("solver").in_list(solvers, false), Some(limit));
        table.map_err(|error| DataFusionError::External(error.into()))
    }
}
