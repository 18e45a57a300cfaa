//! A solver as a query names it, and its outcomes under a time limit. Capping at a limit is defined here alone.

use datafusion::common::ScalarValue;
use datafusion::logical_expr::{Expr, LogicalPlanBuilder, Operator};
use datafusion::prelude::{ident, lit, when};
use indexmap::IndexMap;
use results::{Answer, Input, Mode};

use super::selection::{Joined, Selection, all, junction};
use crate::engine::scan;
use crate::error::Result;
use crate::store::Table;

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
    /// A stored run that took longer counts as a timeout, and a timeout under a lower limit as no result.
    pub(crate) time_limit: Option<f64>,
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

/// Whether the column `result` holds one of `answers`.
pub(crate) fn is_answer(result: Expr, answers: &[Answer]) -> Expr {
    result.in_list(answers.iter().map(|answer| lit(answer.name())).collect(), false)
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

    fn has_setting(&self) -> Expr {
        let has_input = self.input.map(|input| ident("input").eq(lit(input.name())));
        let has_setting = match &self.setting {
            None => all([ident("is_current")]
                .into_iter()
                .chain(has_input.map(|own| own.or(ident("input").is_null())))),
            Some(Setting { version, arguments, rlimit, cpu_limit, query_limit }) => all([
                ident("version").eq(lit(version)),
                ident("arguments").eq(lit(arguments)),
                has_value("rlimit", rlimit.map(lit)),
                has_value("cpu_limit", cpu_limit.map(lit)),
                has_value("query_limit", query_limit.map(lit)),
                has_input.unwrap_or(ident("is_auto")),
            ]),
        };
        all([ident("mode").eq(lit(self.mode.name())), has_setting])
    }

    /// Its rows of `query_outcomes`.
    pub(crate) fn query_outcomes(&self) -> Result<LogicalPlanBuilder> {
        Ok(scan(Table::QueryOutcomes)?.filter(self.owns_row())?)
    }

    /// Joins its rows of `outcomes`, of which a formula has at most one.
    pub(crate) fn join(&self, selection: &mut Selection) -> Result<Joined> {
        selection.join(capped_outcomes(self.owns_row(), self.mode, self.time_limit)?, "formula")
    }
}

/// Whether an outcome is decided and not wrong. `column` gives its columns.
pub(super) fn is_solved(column: impl Fn(&'static str) -> Expr) -> Expr {
    is_answer(column("result"), &Answer::DECIDED).and(!column("wrong"))
}

/// Whether an outcome is a timeout under a lower limit than `limit`, which says nothing about that one.
fn stopped_early(limit: f64) -> Expr {
    is_answer(ident("result"), &[Answer::Timeout]).and(ident("time_limit").lt(lit(limit)))
}

/// The rows of `outcomes` for which `own` holds, as they would be under `time_limit`.
pub(crate) fn capped_outcomes(own: Expr, mode: Mode, time_limit: Option<f64>) -> Result<LogicalPlanBuilder> {
    let kept = [
        "formula",
        "solver",
        "version",
        "verdict",
        "needs_refresh",
        "starved",
        "correct_queries",
        "wrong_queries",
        "unstable",
        "least_seconds",
        "most_seconds",
    ]
    .map(ident);
    // Separate queries each have their own limit, and their sum has none.
    let Some(limit) = time_limit.filter(|_| mode != Mode::Separate) else {
        let uncapped = ["result", "seconds", "time_limit", "model_check", "correct", "wrong"].map(ident);
        return Ok(scan(Table::Outcomes)?.filter(own)?.project(kept.into_iter().chain(uncapped))?);
    };
    let is_timeout = || is_answer(ident("result"), &[Answer::Timeout]);
    // An imported answer may have taken longer than its own limit, and under that limit it stands.
    let had_other_limit = ident("time_limit").is_null().or(ident("time_limit").not_eq(lit(limit)));
    let is_late = ident("seconds").gt(lit(limit)).and(had_other_limit);
    let if_late = |value: Expr, column| {
        when(is_late.clone(), value).otherwise(ident(column)).map(|own| own.alias(column))
    };
    let is_limit_unknown =
        all([is_timeout(), ident("time_limit").is_null(), ident("seconds").gt_eq(lit(limit)).is_not_true()]);
    let capped = [
        if_late(lit(Answer::Timeout.name()), "result")?,
        if_late(lit(limit), "seconds")?,
        when(is_limit_unknown, lit(ScalarValue::Float64(None))).otherwise(lit(limit))?.alias("time_limit"),
        if_late(lit(ScalarValue::Utf8(None)), "model_check")?,
        if_late(lit(false), "correct")?,
        if_late(lit(false), "wrong")?,
    ];
    Ok(scan(Table::Outcomes)?
        .filter(own.and(stopped_early(limit).is_not_true()))?
        .project(kept.into_iter().chain(capped))?)
}
