//! A model at work on files.

use std::path::{Path, PathBuf};
use std::time::Instant;

use analysis::{Facts, TermFacts, Value};
use progress::DiagnosticKind;
use results::Run;
use results::import::{self, FeatureTable, ForeignFile};
use runner::{Problem, RunOptions, Runner, Solver};
use selector::Model;
use smtlib::{Dialect, Formula};
use wording::{counted, unknown};

use super::features::{self, Feature};
use crate::error::{AtPath, Error, Result};
use crate::ingest::{absent, read_script};
use crate::response::Response;
use crate::store::batch_of;
use crate::workspace::{Workspace, check_time_limit};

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
    /// The table of the caller's own features, for a model that was trained on such.
    pub features: Option<PathBuf>,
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
}

rows::row! {
    struct NeededFeature<'a> {
        feature: &'a str,
        source: &'a str,
    }
}

/// A model, and where its features come from.
struct Predictor<'a> {
    model: &'a Model,
    /// Those that it looks at, each with its position.
    needed: Vec<(usize, Feature<'a>)>,
    table: FeatureTable,
}

impl<'a> Predictor<'a> {
    fn of(model: &'a Model) -> Result<Self, String> {
        let used =
            model.features.iter().enumerate().filter(|&(position, _)| model.portfolio.then.uses(position));
        let known = |(position, name): (usize, &'a String)| match Feature::named(name) {
            Some(feature) => Ok((position, feature)),
            None => Err(format!("the model needs the feature `{name}`, which is unknown; train it again")),
        };
        Ok(Predictor {
            model,
            needed: used.map(known).collect::<Result<_, _>>()?,
            table: FeatureTable::default(),
        })
    }

    fn given(&self) -> impl Iterator<Item = &'a str> {
        self.needed
            .iter()
            .filter_map(|(_, feature)| if let Feature::Given(name) = feature { Some(*name) } else { None })
    }

    fn needs_scripts(&self) -> bool {
        self.given().count() < self.needed.len()
    }

    fn needed_features(&self) -> Result<Response> {
        let row = |(position, feature): &(usize, Feature<'a>)| match *feature {
            Feature::BuiltIn(feature) => NeededFeature { feature, source: "built in" },
            Feature::Given(feature) => NeededFeature { feature, source: "--features" },
            Feature::Pattern(_) => NeededFeature {
                feature: &self.model.features[*position][features::OF_PATTERN.len()..],
                source: "mined pattern",
            },
        };
        let caption = format!(
            "The model runs {}. It needs {}.",
            self.model.plan(None),
            counted(self.needed.len(), "feature")
        );
        Ok(Response {
            caption: Some(caption),
            ..Response::of_batch(batch_of::<NeededFeature>(self.needed.iter().map(row))?)
        })
    }

    /// An error if its table lacks some feature.
    fn check_table(&self, path: Option<&Path>) -> Result<()> {
        let lacking = Vec::from_iter(
            self.given().filter(|name| !self.table.is_sparse && !self.table.features.contains(*name)),
        );
        let names = format!("`{}`", lacking.join("`, `"));
        match path {
            _ if lacking.is_empty() => Ok(()),
            Some(path) => {
                Err(Error::input(path, format!("it lacks these features, which the model needs: {names}")))
            }
            None => Err(Error::Usage(format!(
                "the model needs these features from a table; pass it with --features: {names}"
            ))),
        }
    }

    /// The row of the table for each of `files`, which are matched as by `import`.
    fn rows_of(&self, files: &[PathBuf]) -> Vec<Option<&[f64]>> {
        let instance = |name| import::Instance {
            name,
            logic: None,
            corrected_logic: None,
            formula: Default::default(),
            has_content: true,
        };
        let rows = Vec::from_iter(self.table.rows.keys().map(String::as_str).map(instance));
        let foreign = |file: &PathBuf| {
            let given = file.to_string_lossy().into_owned();
            let whole = || Some(std::path::absolute(file).ok()?.to_string_lossy().into_owned());
            ForeignFile {
                path: if self.table.rows.contains_key(&given) { given } else { whole().unwrap_or(given) },
                logic: None,
            }
        };
        let files = Vec::from_iter(files.iter().map(foreign));
        let has_bare_names = rows.iter().all(|row| !row.name.contains(['/', '\\', ':']));
        let matches = import::match_files(&[Vec::from_iter(&files)], &rows, absent::is_logic, has_bare_names);
        matches.into_iter().flatten().map(|found| Some(&self.table.rows[found.ok()?][..])).collect()
    }

    /// The solver that gets the time which the schedule leaves. The caller has what it needs of `script` and `row`.
    fn choice(&self, script: Option<&Script>, row: Option<&[f64]>) -> usize {
        let script = script.filter(|_| self.needs_scripts());
        let facts = script.map(|script| Facts::of(&TermFacts::of(&script.formula), script.dialect).columns);
        let value = |feature: &Feature| match feature {
            Feature::Given(name) => Some(row?[self.table.features.get_index_of(*name)?]),
            Feature::Pattern(pattern) => {
                Some(pattern.count_in_assertions(&script?.formula, usize::MAX).ok()? as f64)
            }
            Feature::BuiltIn("bytes") => Some(script?.text.len() as f64),
            Feature::BuiltIn(name) => match facts.as_ref()?.iter().find(|(column, _)| column == name)?.1 {
                Value::Int(count) => Some(count as f64),
                Value::Float(value) => Some(value),
                _ => None,
            },
        };
        let mut values = vec![0.0; self.model.features.len()];
        self.needed.iter().for_each(|(position, feature)| values[*position] = value(feature).unwrap_or(0.0));
        self.model.portfolio.then.solver(&values)
    }
}

/// Without `files` it predicts for each row of the table of features. Without that too, it says which it needs.
pub(crate) fn predict(
    workspace: &Workspace,
    model: impl AsRef<Path>,
    files: &[impl AsRef<Path>],
    options: &PredictOptions,
    mut each: impl FnMut(Prediction) -> Result<()>,
) -> Result<Response> {
    let path = model.as_ref();
    let progress = &workspace.progress;
    let model = Model::read(&files::read_text(path)?).map_err(|cause| Error::input(path, cause))?;
    let mut predictor = Predictor::of(&model).map_err(|cause| Error::input(path, cause))?;
    let mut files = Vec::from_iter(files.iter().map(|file| file.as_ref().to_owned()));
    match &options.features {
        Some(table) => predictor.table = features::read_table(table, progress)?,
        None if files.is_empty() && !options.run => return predictor.needed_features(),
        None => {}
    }
    predictor.check_table(options.features.as_deref())?;
    // A model on the user's features alone can choose for a file that is not here.
    let reads_files = options.run || predictor.needs_scripts() || options.features.is_none();
    if files.is_empty() && reads_files {
        return Err(Error::Usage("name the files, which this needs beside the table".into()));
    } else if files.is_empty() {
        files.extend(predictor.table.rows.keys().map(PathBuf::from));
    }
    let limit = check_time_limit(options.timeout.unwrap_or(model.time_limit))?;
    let solvers = options.run.then(|| portfolio_solvers(workspace, &model, &options.uses)).transpose()?;
    for (file, row) in files.iter().zip(predictor.rows_of(&files)) {
        progress.go_on()?;
        let script = match row {
            None if predictor.given().next().is_some() => {
                Err(Error::input(file, "no single row of the table of features matches it"))
            }
            _ => reads_files.then(|| Script::read(file, options.dialect)).transpose(),
        };
        let mut prediction = Prediction { file: file.into(), plan: None, answer: None, model: None };
        match (script, &solvers) {
            (Err(error), _) => {
                progress.report(DiagnosticKind::LeftOut, &error.to_string());
                continue;
            }
            (Ok(Some(script)), Some(solvers)) => {
                let choice = || predictor.choice(Some(&script), row);
                let run = run_portfolio(workspace, &model, solvers, &script, choice, limit)?;
                prediction.answer =
                    Some(run.as_ref().map_or(results::Answer::Unknown, |run| run.result).name());
                prediction.model = run.and_then(|run| run.evidence.models.text);
            }
            (Ok(script), _) => {
                prediction.plan = Some(model.plan(Some(predictor.choice(script.as_ref(), row))))
            }
        }
        each(prediction)?;
    }
    Ok(Response::default())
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
    choice: impl FnOnce() -> usize,
    limit: f64,
) -> Result<Option<Run>> {
    let start = Instant::now();
    let runs = Runner::new(Vec::new(), &workspace.progress)?;
    let problem =
        Problem::of(&script.text, script.dialect, results::InputChoice::Auto).map_err(Error::Failed)?;
    let schedule = model.portfolio.steps.iter().map(|slice| (slice.solver, slice.seconds));
    for (solver, seconds) in schedule.chain(std::iter::once_with(|| (choice(), limit))) {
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
