//! What a selector learns from the store, and its model at work on a file.

use std::path::Path;
use std::time::Instant;

use super::session::Session;
use super::{Database, SolverOptions};
use crate::analysis::{Facts, Survey, Value};
use crate::error::{AtPath, Error, Result};
use crate::selector::{Model, Scenario};
use crate::smtlib::{self, Dialect, Formula};
use crate::solve::{Settings, Solver, Trials};
use crate::store::Run;
use crate::{extract, qlang};

/// A file that need not be in any store.
pub(crate) struct Subject {
    formula: Formula,
    bytes: usize,
}

impl Subject {
    pub(crate) fn read(path: &Path, dialect: Option<Dialect>) -> Result<Subject> {
        let text = std::fs::read(path).at(path)?;
        let formula = smtlib::read(&text, dialect.unwrap_or_else(|| Dialect::detect(&text)));
        let formula = formula.map_err(|cause| Error::Failed(format!("{}:{cause}", path.display())))?;
        Ok(Subject { formula, bytes: text.len() })
    }

    /// The solver that `model` gives the time that its steps leave.
    pub(crate) fn choice(&self, model: &Model) -> usize {
        let then = &model.portfolio.then;
        if !then.needs_features() {
            return then.solver(&[]);
        }
        let mut columns = Facts::of(&Survey::of(&self.formula)).columns;
        columns.push(("bytes", (self.bytes as i64).into()));
        let feature = |name: &String| match columns.iter().find(|(column, _)| column == name) {
            Some(&(_, Value::Int(count))) => count as f64,
            Some(&(_, Value::Float(value))) => value,
            _ => 0.0,
        };
        then.solver(&model.features.iter().map(feature).collect::<Vec<_>>())
    }
}

impl Database {
    /// The features and the stored results of the instances that the QLANG query `text` selects.
    pub(crate) fn scenario(&self, text: &str, solvers: &[String], limit: Option<f64>) -> Result<Scenario> {
        let query = qlang::parse(text)?;
        let options = SolverOptions { chosen: solvers.into(), no_solve: true, ..SolverOptions::default() };
        let mut session = Session::new(self, &query, &options)?;
        let (plan, solvers) = (session.planning(|planner| planner.originals())?, session.panel.chosen()?);
        session.meet(&plan.demands)?;
        extract::scenario(&session.engine, &plan.selection, &solvers, limit, &self.progress)
    }

    /// The installed solver for each solver of `model`. `uses` has pairs of such names; without one,
    /// `cvc5@published` is run as `cvc5`.
    pub(crate) fn portfolio_solvers(&self, model: &Model, uses: &[(String, String)]) -> Result<Vec<Solver>> {
        if let Some((name, _)) =
            uses.iter().find(|(name, _)| !model.solvers.iter().any(|own| own.eq_ignore_ascii_case(name)))
        {
            return Err(Error::Usage(crate::error::unknown("solver of the model", name, &model.solvers)));
        }
        let roster = self.roster();
        let installed = |name: &String| {
            let stated = uses
                .iter()
                .find(|(own, _)| own.eq_ignore_ascii_case(name))
                .map(|(_, solver)| solver.as_str());
            let plain = name.split('@').next().unwrap_or(name);
            let z3 = plain.eq_ignore_ascii_case("z3").then_some("Z3Seq");
            let solver = stated.or(roster.canonical(plain)).or(z3).ok_or_else(|| {
                Error::Program(format!(
                    "the model needs {name}: define {plain} in conf.yml, or pass --use {name}=SOLVER"
                ))
            });
            roster.solver(solver?)
        };
        model.solvers.iter().map(installed).collect()
    }

    /// The first run that decides `subject` without an invalid model, if one does within `limit` seconds.
    pub(crate) fn run_portfolio(
        &self,
        model: &Model,
        solvers: &[Solver],
        subject: &Subject,
        limit: f64,
    ) -> Result<Option<Run>> {
        let (start, trials) = (Instant::now(), Trials::new(Vec::new(), &self.progress)?);
        let first_query = subject.formula.clone().into_first_query();
        let steps = model.portfolio.steps.iter().map(|step| (step.solver, step.seconds));
        for (solver, seconds) in steps.chain(std::iter::once_with(|| (subject.choice(model), limit))) {
            let seconds = seconds.min(limit - start.elapsed().as_secs_f64());
            if seconds <= 0.0 {
                break;
            }
            let settings = Settings { timeout: Some(seconds), ..Settings::default() }.or(&self.config);
            let run = trials.run(&solvers[solver], &first_query, &settings)?;
            if matches!(run.result.as_str(), "sat" | "unsat") && run.model_check.as_deref() != Some("invalid")
            {
                return Ok(Some(run));
            }
        }
        Ok(None)
    }
}
