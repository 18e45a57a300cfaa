//! What a selector learns from the store, and its model at work on a file.

use std::path::{Path, PathBuf};
use std::time::Instant;

use analysis::{Facts, TermFacts, Value};
use progress::DiagnosticKind;
use results::Run;
use runner::{Problem, RunOptions, Runner, Solver};
use selector::{Model, Report, Scenario};
use smtlib::{Dialect, Formula};
use wording::unknown;

use crate::error::{AtPath, Error, Result};
use crate::extract::{self, Output, feature_names};
use crate::ingest::read_script;
use crate::qlang::Wanted;
use crate::query::Execution;
use crate::response::Response;
use crate::workspace::{Instances, SolverOptions, Workspace, check_time_limit};

/// What a selector learns from. Start from `default()` and set the fields that you need.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct TrainOptions {
    /// The solvers to choose from. Their stored or imported results are used.
    pub solvers: Vec<String>,
    /// The instances to learn from.
    pub instances: Instances,
    /// Scores all runs under this time limit in seconds. By default it is the smallest of the solvers'.
    pub timeout: Option<f64>,
    /// Decides the folds and the random trees.
    pub seed: u64,
    /// Overwrites files that smtquery did not write.
    pub force: bool,
}

/// How a selector is used. Start from `default()` and set the fields that you need.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct PredictOptions {
    /// Without it, each file is read by the names that it uses.
    pub dialect: Option<Dialect>,
    /// Runs the solvers.
    pub run: bool,
    /// The time in seconds for one file. By default it is the limit in training.
    pub timeout: Option<f64>,
    /// Pairs of a solver of the model and the installed one to run for it. Without one, `cvc5@published` is run as
    /// `cvc5`.
    pub uses: Vec<(String, String)>,
}

/// What a selector made of one file.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Prediction {
    /// The file.
    pub file: PathBuf,
    /// What the model would run, in words. `None` if it has been run.
    pub plan: Option<String>,
    /// `sat`, `unsat` or `unknown`, if it has been run.
    pub answer: Option<&'static str>,
    /// The model of a sat answer.
    pub model: Option<String>,
}

/// A file that need not be in any store.
struct Script {
    text: Vec<u8>,
    dialect: Dialect,
    formula: Formula,
}

impl Script {
    fn read(path: &Path, dialect: Option<Dialect>) -> Result<Script> {
        let text = read_script(path).at(path)?;
        let dialect = dialect.unwrap_or_else(|| Dialect::detect(&text));
        let formula = smtlib::read(&text, dialect)
            .map_err(|cause| Error::Failed(format!("{}:{cause}", path.display())))?;
        Ok(Script { text, dialect, formula })
    }

    /// The solver to which `model` gives the time that its schedule leaves.
    fn choice(&self, model: &Model) -> usize {
        let then = &model.portfolio.then;
        if !then.needs_features() {
            return then.solver(&[]);
        }
        let mut columns = Facts::of(&TermFacts::of(&self.formula), self.dialect).columns;
        columns.push(("bytes", (self.text.len() as i64).into()));
        let feature = |name: &String| match columns.iter().find(|(column, _)| column == name) {
            Some(&(_, Value::Int(count))) => count as f64,
            Some(&(_, Value::Float(value))) => value,
            _ => 0.0,
        };
        then.solver(&model.features.iter().map(feature).collect::<Vec<_>>())
    }
}

pub(crate) fn train_selector(
    workspace: &Workspace,
    model: impl AsRef<Path>,
    options: &TrainOptions,
) -> Result<Report> {
    let scenario = scenario(workspace, options)?;
    let mut report = None;
    // Training starts only once it is clear that the file may be written.
    workspace.output(options.force).replace(model.as_ref(), |file| {
        let (model, scores) = selector::train(&scenario, options.seed, &workspace.progress)?;
        report = Some(scores);
        serde_json::to_writer(file, &model).map_err(|cause| Error::Output(cause.into()))
    })?;
    report.ok_or_else(|| Error::failed("the training gave no report"))
}

pub(crate) fn write_aslib(
    workspace: &Workspace,
    folder: impl AsRef<Path>,
    options: &TrainOptions,
) -> Result<Response> {
    let id = folder.as_ref().file_name().map_or("scenario".into(), |name| name.to_string_lossy());
    let files = selector::aslib(&scenario(workspace, options)?, &id, options.seed)?;
    let output = Output::new(folder.as_ref(), options.force);
    let paths = files.iter().map(|(name, text)| output.write(&[name], text.as_bytes()));
    Ok(Response::of_files(paths.collect::<Result<_>>()?))
}

pub(crate) fn predict(
    workspace: &Workspace,
    model: impl AsRef<Path>,
    files: &[impl AsRef<Path>],
    options: &PredictOptions,
    mut each: impl FnMut(Prediction) -> Result<()>,
) -> Result<Response> {
    let path = model.as_ref();

    let model =
        Model::read(&files::read_text(path)?, &feature_names()).map_err(|cause| Error::input(path, cause))?;
    let limit = check_time_limit(options.timeout.unwrap_or(model.time_limit))?;
    let solvers = options.run.then(|| portfolio_solvers(workspace, &model, &options.uses)).transpose()?;
    for file in files.iter().map(AsRef::as_ref) {
        workspace.progress.go_on()?;
        let mut prediction = Prediction { file: file.into(), plan: None, answer: None, model: None };
        match (Script::read(file, options.dialect), &solvers) {
            (Err(error), _) => {
                workspace.progress.report(DiagnosticKind::LeftOut, &error.to_string());
                continue;
            }
            (Ok(script), None) => prediction.plan = Some(model.plan(Some(script.choice(&model)))),
            (Ok(script), Some(solvers)) => {
                let run = run_portfolio(workspace, &model, solvers, &script, limit)?;
                prediction.answer =
                    Some(run.as_ref().map_or(results::Answer::Unknown, |run| run.result).name());
                prediction.model = run.and_then(|run| run.evidence.models.text);
            }
        }
        each(prediction)?;
    }
    Ok(Response::default())
}

fn scenario(workspace: &Workspace, options: &TrainOptions) -> Result<Scenario> {
    let query = options.instances.query(Wanted::NAMES)?;
    let solving = SolverOptions {
        solvers: options.solvers.clone(),
        timeout: options.timeout,
        no_solve: true,
        ..SolverOptions::default()
    };
    let mut execution = Execution::new(workspace, &query, &solving)?;
    let solvers = execution.solvers.chosen()?;
    let selection = execution.selection()?;
    extract::scenario(&execution.engine, &selection, &solvers, &workspace.progress)
}

/// The installed solver for each solver of `model`.
fn portfolio_solvers(workspace: &Workspace, model: &Model, uses: &[(String, String)]) -> Result<Vec<Solver>> {
    let is_of_model = |name: &String| model.solvers.iter().any(|known| known.eq_ignore_ascii_case(name));
    if let Some((name, _)) = uses.iter().find(|(name, _)| !is_of_model(name)) {
        return Err(Error::Usage(unknown("solver of the model", name, &model.solvers)));
    }
    let definitions = workspace.definitions();
    let installed = |name: &String| {
        let stated = uses
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name))
            .map(|(_, solver)| solver.as_str());
        let plain = name.split('@').next().unwrap_or(name);
        // Imported results of z3 run as `Z3Seq`, unless `conf.yml` has a z3 of its own.
        let is_defined = workspace.config.solvers.keys().any(|known| known.eq_ignore_ascii_case(plain));
        let z3 =
            (plain.eq_ignore_ascii_case("z3") && !is_defined && !name.starts_with("Z3")).then_some("Z3Seq");
        let canonical = definitions.canonical(plain);
        let solver = stated.or(z3).or(canonical.as_deref()).ok_or_else(|| {
            Error::Program(format!(
                "the model needs {name}: define {plain} in conf.yml, or pass --use {name}=SOLVER"
            ))
        });
        Ok(definitions.solver(solver?)?)
    };
    model.solvers.iter().map(installed).collect()
}

/// The first run that decides `script` without an invalid model, if one does within `limit` seconds.
fn run_portfolio(
    workspace: &Workspace,
    model: &Model,
    solvers: &[Solver],
    script: &Script,
    limit: f64,
) -> Result<Option<Run>> {
    let start = Instant::now();
    let runs = Runner::new(Vec::new(), &workspace.progress)?;
    let problem =
        Problem::of(&script.text, script.dialect, results::InputChoice::Auto).map_err(Error::Failed)?;
    let schedule = model.portfolio.steps.iter().map(|slice| (slice.solver, slice.seconds));
    for (solver, seconds) in schedule.chain(std::iter::once_with(|| (script.choice(model), limit))) {
        let seconds = seconds.min(limit - start.elapsed().as_secs_f64());
        if seconds <= 0.0 {
            break;
        }
        let settings = RunOptions { timeout: Some(seconds), ..RunOptions::default() }.or(&workspace.config);
        let run = runs.run(&solvers[solver], &problem, &settings)?;
        if run.result.is_decided() && !run.has_invalid_model() {
            return Ok(Some(run));
        }
    }
    Ok(None)
}
