//! A solver as a query names it, and which rows of `outcomes` are its own.

use datafusion::logical_expr::{Expr, LogicalPlanBuilder, Operator};
use datafusion::prelude::{ident, lit};
use indexmap::IndexMap;
use results::{FormulaId, Input, Mode, Run};

use super::selection::{Joined, Selection, all, junction};
use crate::engine::{Cutoff, Engine};
use crate::error::Result;
use crate::store::StoredSolver;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct NamedSolver {
    /// As a table shows it, such as `CVC5` or `CVC5@1.0.3+1a2b3c4d`.
    pub(crate) name: String,
    /// As the column `solver` has it.
    pub(crate) solver: String,
    /// Without one, the setting counts that ran last on each formula.
    pub(crate) setting: Option<Setting>,
    /// `None` for the text that `--input auto` chooses.
    pub(crate) input: Option<Input>,
    pub(crate) mode: Mode,
    /// The query may start it.
    pub(crate) is_runnable: bool,
    /// The one that was asked for.
    pub(crate) time_limit: Option<f64>,
    /// All its timeouts have just been measured under at least this limit.
    pub(crate) least_limit: Option<f64>,
}

/// What makes runs of one solver comparable.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Setting {
    pub(crate) version: String,
    pub(crate) arguments: String,
    pub(crate) rlimit: Option<i64>,
    pub(crate) cpu_limit: Option<f64>,
    pub(crate) query_limit: Option<f64>,
}

impl Setting {
    pub(crate) fn of(run: &Run) -> Setting {
        let Run { rlimit, cpu_limit, query_limit, .. } = *run;
        Setting {
            version: run.version.clone(),
            arguments: run.arguments.clone(),
            rlimit,
            cpu_limit,
            query_limit,
        }
    }
}

/// Whether a row of `outcomes` is of runs that [serve](results::Run::serves) `mode`.
pub(crate) fn serves(mode: Mode) -> Expr {
    let has_mode = |mode: Mode| ident("mode").eq(lit(mode.name()));
    match mode {
        Mode::First => has_mode(mode).or(has_mode(Mode::Plain).and(ident("correct_queries").is_null())),
        _ => has_mode(mode),
    }
}

fn has_value(column: &str, value: Option<Expr>) -> Expr {
    value.map_or_else(|| ident(column).is_null(), |value| ident(column).eq(value))
}

impl NamedSolver {
    /// Whether a row of `outcomes` or `query_outcomes` is its own.
    pub(crate) fn owns_row(&self) -> Expr {
        NamedSolver::own_rows(&[self])
    }

    /// Whether it is of any of `solvers`. Those with one setting share its test.
    pub(crate) fn own_rows(solvers: &[&NamedSolver]) -> Expr {
        let mut by_setting: IndexMap<Expr, Vec<Expr>> = IndexMap::new();
        solvers
            .iter()
            .for_each(|own| by_setting.entry(own.has_setting()).or_default().push(lit(&own.solver)));
        let tests = by_setting
            .into_iter()
            .map(|(has_setting, names)| ident("solver").in_list(names, false).and(has_setting));
        junction(tests.collect(), Operator::Or)
    }

    /// The same, but it may also hold for the rows of others. Where most of the `stored` solvers are wanted, passing
    /// over the rows of the rest costs less than testing each name.
    pub(crate) fn own_rows_among(solvers: &[&NamedSolver], stored: &[StoredSolver]) -> Expr {
        let is_wanted = |stored: &&StoredSolver| solvers.iter().any(|solver| solver.may_be(stored));
        let wanted_runs: usize = stored.iter().filter(is_wanted).map(|stored| stored.runs).sum();
        let are_most = 2 * wanted_runs > stored.iter().map(|stored| stored.runs).sum();
        let mut settings = solvers.iter().map(|solver| solver.has_setting());
        let only_setting = settings.next().filter(|first| are_most && settings.all(|other| other == *first));
        only_setting.unwrap_or_else(|| NamedSolver::own_rows(solvers))
    }

    fn has_setting(&self) -> Expr {
        let has_input = self.input.map(|input| ident("input").eq(lit(input.name())));
        let has_setting = match &self.setting {
            None => has_input.map_or(ident("is_current"), |has_input| {
                ident("is_latest_of_input").and(has_input.or(ident("input").is_null()))
            }),
            Some(Setting { version, arguments, rlimit, cpu_limit, query_limit }) => all([
                ident("version").eq(lit(version)),
                ident("arguments").eq(lit(arguments)),
                has_value("rlimit", rlimit.map(lit)),
                has_value("cpu_limit", cpu_limit.map(lit)),
                has_value("query_limit", query_limit.map(lit)),
                has_input.unwrap_or(ident("is_auto")),
            ]),
        };
        all([serves(self.mode), has_setting])
    }

    /// Whether its rows may be of `stored`.
    pub(crate) fn may_be(&self, stored: &StoredSolver) -> bool {
        let has_setting =
            |setting: &Setting| setting.version == stored.version && setting.arguments == stored.arguments;
        self.solver == stored.solver
            && self.mode.may_take(stored.mode)
            && self.setting.as_ref().is_none_or(has_setting)
    }

    /// Whether `run` may be one of those that it stands for.
    pub(crate) fn may_have(&self, run: &Run) -> bool {
        let has_setting =
            |setting: &Setting| setting.version == run.version && setting.arguments == run.arguments;
        let has_input =
            run.is_imported() || self.input.map_or(!run.needs_refresh, |input| run.input == Some(input));
        self.solver == run.solver
            && run.serves(self.mode)
            && !run.outdated
            && has_input
            && self.setting.as_ref().is_none_or(has_setting)
    }

    /// Its own among `runs`, which are those of one formula. The latest comes last.
    pub(crate) fn own_runs<'a>(&self, runs: &'a [Run]) -> Vec<&'a Run> {
        let has_input = |run: &Run| self.input.is_some() || run.is_auto || run.is_imported();
        let mut runs: Vec<&Run> = runs.iter().filter(|run| self.may_have(run) && has_input(run)).collect();
        runs.sort_by(|a, b| a.started.total_cmp(&b.started));
        let setting = self.setting.clone().or_else(|| runs.last().copied().map(Setting::of));
        runs.retain(|run| Some(Setting::of(run)) == setting);
        runs
    }

    /// Its latest run in `mode` on `formula`. `runs` is sorted by formula.
    pub(crate) fn latest<'a>(&self, mode: Mode, runs: &'a [Run], formula: FormulaId) -> Option<&'a Run> {
        self.aside(mode).own_runs(results::runs_on(runs, formula)).pop()
    }

    /// The same solver for trials, cores or profiles.
    pub(crate) fn aside(&self, mode: Mode) -> NamedSolver {
        NamedSolver { mode, ..self.clone() }
    }

    /// The standings of its answers to the queries of scripts.
    pub(crate) fn query_standings(&self, engine: &Engine, limit: Option<f64>) -> Result<LogicalPlanBuilder> {
        let is_own = if self.mode == Mode::First { lit(false) } else { self.owns_row() };
        engine.query_standings(is_own, self.mode, limit)
    }

    /// Joins its standings under `limit`, of which a formula has at most one.
    pub(crate) fn join(
        &self,
        engine: &Engine,
        selection: &mut Selection,
        limit: Option<f64>,
    ) -> Result<Joined> {
        selection.join(engine.standings(self.owns_row(), self.mode, Cutoff::at(limit))?, "formula")
    }
}
