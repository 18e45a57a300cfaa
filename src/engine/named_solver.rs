//! A solver as a query names it, and which rows of `outcomes` are its own.

use datafusion::logical_expr::{Expr, LogicalPlanBuilder, Operator};
use datafusion::prelude::{ident, lit};
use indexmap::IndexMap;
use results::{Feeding, Input, InputChoice, Purpose, Run, RunFilter, StandIn, Wanted};
use rows::{Cell, Row};

use crate::engine::{all, junction, query_standings};
use crate::error::Result;
use crate::store::FormulaId;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct NamedSolver {
    /// As a table shows it, such as `CVC5` or `CVC5@1.0.3+1a2b3c4d`.
    pub(crate) name: String,
    pub(crate) runs: RunFilter,
    /// The query may start it.
    pub(crate) is_runnable: bool,
    /// The one that was asked for.
    pub(crate) time_limit: Option<f64>,
    /// All its timeouts have just been measured under at least this limit.
    pub(crate) least_limit: Option<f64>,
}

/// Whether the column `mode` holds `purpose`.
pub(crate) fn has_purpose(purpose: Purpose) -> Expr {
    ident("mode").eq(lit(purpose.name()))
}

/// Whether each column of `row` holds its value there.
fn has_values<'a, R: Row<'a>>(row: &R) -> Expr {
    let mut names = R::columns().into_iter().map(|column| ident(column.name));
    let mut tests = Vec::new();
    row.write(&mut |cell| {
        tests.extend(names.next().map(|column| match cell {
            Cell::Null => column.is_null(),
            Cell::Bool(value) => column.eq(lit(value)),
            Cell::Int(value) => column.eq(lit(value)),
            Cell::Float(value) => column.eq(lit(value)),
            Cell::Text(value) => column.eq(lit(value)),
        }))
    });
    all(tests)
}

/// Whether a row of `outcomes` or `query_outcomes` is `wanted` for `purpose`, whatever its solver. This says of the
/// rows what [`RunFilter::among`] says of their runs.
pub(crate) fn is_wanted(purpose: Purpose, wanted: &Wanted) -> Expr {
    let is_imported = || ident("input").is_null();
    let got = |input: Input| ident("input").eq(lit(input.name()));
    let has_setting = match wanted {
        Wanted::Exactly(setting) => has_values(&setting.columns()).and(match setting.feeding.input {
            InputChoice::Auto => ident("is_auto"),
            InputChoice::Forced(input) => got(input),
        }),
        Wanted::Latest(Feeding { input, reuses_process }) => {
            let has_reuse = if *reuses_process { ident("reuse").or(is_imported()) } else { !ident("reuse") };
            has_reuse.and(match *input {
                InputChoice::Auto => ident("is_latest_auto"),
                InputChoice::Forced(input) => ident("is_latest_of_input").and(got(input).or(is_imported())),
            })
        }
    };
    has_purpose(purpose).and(has_setting)
}

impl NamedSolver {
    /// One that is not started, under the limit of its own runs.
    pub(crate) fn stored((name, runs): (String, RunFilter)) -> NamedSolver {
        NamedSolver { name, runs, is_runnable: false, time_limit: None, least_limit: None }
    }

    /// Whether a row of `outcomes` or `query_outcomes` is its own.
    pub(crate) fn owns_row(&self) -> Expr {
        NamedSolver::rows_of_any(&[self])
    }

    /// Whether it is of any of `solvers`. Those with one setting share its test.
    pub(crate) fn rows_of_any(solvers: &[&NamedSolver]) -> Expr {
        let mut by_setting: IndexMap<Expr, Vec<Expr>> = IndexMap::new();
        for solver in solvers {
            by_setting.entry(solver.has_setting()).or_default().push(lit(&solver.runs.solver));
        }
        let test = |(has_setting, names)| ident("solver").in_list(names, false).and(has_setting);
        junction(by_setting.into_iter().map(test).collect(), Operator::Or)
    }

    fn has_setting(&self) -> Expr {
        let RunFilter { purpose, wanted, stand_ins, .. } = &self.runs;
        let ids = |stand_in: &StandIn| Vec::from_iter(stand_in.formulas.iter().map(|formula| lit(formula.0)));
        if stand_ins.is_empty() {
            return is_wanted(*purpose, wanted);
        }
        let is_elsewhere = ident("formula").in_list(stand_ins.iter().flat_map(ids).collect(), true);
        let stands_in = |other: &StandIn| {
            is_wanted(*purpose, &Wanted::Exactly(other.setting.clone()))
                .and(ident("formula").in_list(ids(other), false))
        };
        let tests = stand_ins.iter().map(stands_in).chain([is_wanted(*purpose, wanted).and(is_elsewhere)]);
        junction(tests.collect(), Operator::Or)
    }

    /// Its latest run for `purpose` on `formula`. `runs` is sorted by formula.
    pub(crate) fn latest<'a>(
        &self,
        purpose: Purpose,
        runs: &'a [Run],
        formula: FormulaId,
    ) -> Option<&'a Run> {
        self.runs.for_purpose(purpose).among(results::runs_on(runs, formula)).pop()
    }

    /// The same solver for trials, cores or profiles.
    pub(crate) fn aside(&self, purpose: Purpose) -> NamedSolver {
        NamedSolver { runs: self.runs.for_purpose(purpose), ..self.clone() }
    }

    /// The standings of its answers to the queries of scripts.
    pub(crate) fn query_standings(&self, limit: Option<f64>) -> Result<LogicalPlanBuilder> {
        query_standings(self.owns_row(), self.runs.purpose, limit)
    }
}
