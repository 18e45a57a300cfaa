//! Gathers what a selector learns from.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use patterns::Pattern;
use progress::{DiagnosticKind, Progress};
use results::FormulaId;
use results::import::ForeignFile;
use selector::{Report, Scenario};
use wording::counted;

use super::features::{self, OF_PATTERN, OF_TABLE};
use crate::engine::Engine;
use crate::engine::patterns::sample_of;
use crate::error::{Error, Result};
use crate::extract::{self, Output};
use crate::ingest::absent;
use crate::qlang::{Selection, Wanted, paths_in};
use crate::query::Execution;
use crate::response::Response;
use crate::workspace::{Instances, SolverOptions, Workspace};

/// So many patterns are mined, from so many instances.
const PATTERNS: usize = 24;
const SAMPLED: usize = 300;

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
    /// A table of the caller's own features, in place of ours. Its column `name` has names or paths.
    pub features: Option<PathBuf>,
    /// Our features stand beside those of the table.
    pub with_built_in: bool,
    /// A list of names or paths. Only those instances are scored, and none of them is learned from.
    pub test: Option<PathBuf>,
    /// Overwrites files that smtquery did not write.
    pub force: bool,
}

rows::row! {
    struct Place {
        name: String,
        formula: FormulaId,
    }
}

impl TrainOptions {
    fn has_built_in(&self) -> bool {
        self.features.is_none() || self.with_built_in
    }
}

pub(crate) fn train_selector(
    workspace: &Workspace,
    model: impl AsRef<Path>,
    options: &TrainOptions,
) -> Result<Report> {
    let scenario = scenario(workspace, options, options.has_built_in())?;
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
    if options.test.is_some() {
        return Err(Error::Usage("a scenario of ASlib has folds, and no test".into()));
    }
    let id = folder.as_ref().file_name().map_or("scenario".into(), |name| name.to_string_lossy());
    let files = selector::aslib(&scenario(workspace, options, false)?, &id, options.seed)?;
    let output = Output::new(folder.as_ref(), options.force);
    let paths = files.iter().map(|(name, text)| output.write(&[name], text.as_bytes()));
    Ok(Response::of_files(paths.collect::<Result<_>>()?))
}

fn scenario(workspace: &Workspace, options: &TrainOptions, mines_patterns: bool) -> Result<Scenario> {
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
    let selection = if options.has_built_in() { selection.with_content() } else { selection };
    let engine = &execution.engine;
    let progress = &workspace.progress;
    let mut scenario =
        extract::scenario(engine, &selection, &solvers, progress).map_err(|error| match error {
            Error::Usage(cause) if options.features.is_none() && engine.has_absent_instances() => {
                Error::Usage(format!("{cause}. Instances without content count only with --features"))
            }
            error => error,
        })?;
    if !options.has_built_in() {
        scenario.features.clear();
        scenario.instances.iter_mut().for_each(|instance| instance.features.clear());
    }
    if let Some(path) = &options.features {
        add_table(engine, &mut scenario, path, progress)?;
    }
    if let Some(path) = &options.test {
        mark_test(engine, &mut scenario, path, progress)?;
    }
    if mines_patterns {
        add_patterns(engine, &selection, &mut scenario)?;
    }
    Ok(scenario)
}

/// The name of the instance of each of `paths`, which are matched as by `import`.
fn names_of<'a>(engine: &Engine, paths: impl Iterator<Item = &'a String>) -> Result<Vec<Option<String>>> {
    let files = Vec::from_iter(paths.map(|path| ForeignFile { path: path.clone(), logic: None }));
    let matches = absent::match_files(&engine.snapshot, &[Vec::from_iter(&files)], false)?;
    Ok(matches.into_iter().flatten().map(|found| Some(found.ok()?.name)).collect())
}

/// The instances for which the table has no row are left out.
fn add_table(engine: &Engine, scenario: &mut Scenario, path: &Path, progress: &Progress) -> Result<()> {
    let table = features::read_table(path, progress)?;
    let names = names_of(engine, table.rows.keys())?;
    let rows: HashMap<String, &Vec<f64>> =
        names.into_iter().zip(table.rows.values()).filter_map(|(name, row)| Some((name?, row))).collect();
    let lacking =
        Vec::from_iter(scenario.instances.extract_if(.., |instance| !rows.contains_key(&instance.name)));
    if let Some(first) = lacking.first() {
        let message = format!(
            "no row matches {} with results, such as {}",
            counted(lacking.len(), "instance"),
            first.name
        );
        if scenario.instances.is_empty() {
            return Err(Error::input(path, message));
        }
        progress
            .report(DiagnosticKind::LeftOut, &format!("{}: {message}; those are left out", path.display()));
    }
    scenario.features.extend(table.features.iter().map(|name| format!("{OF_TABLE}{name}")));
    scenario.instances.iter_mut().for_each(|instance| instance.features.extend(rows[&instance.name]));
    Ok(())
}

/// A listed instance that we cannot find might be among the training ones under another name, so that is an error.
fn mark_test(engine: &Engine, scenario: &mut Scenario, path: &Path, progress: &Progress) -> Result<()> {
    let paths = Vec::from_iter(indexmap::IndexSet::<String>::from_iter(paths_in(&files::read_text(path)?)));
    let names = names_of(engine, paths.iter())?;
    let strays = Vec::from_iter(paths.iter().zip(&names).filter(|(_, name)| name.is_none()));
    if let Some((first, _)) = strays.first() {
        return Err(Error::input(
            path,
            format!("no single instance matches {}, such as {first}", counted(strays.len(), "name")),
        ));
    }
    let names: HashSet<String> = names.into_iter().flatten().collect();
    scenario.instances.iter_mut().for_each(|instance| instance.is_tested = names.contains(&instance.name));
    match scenario.instances.iter().filter(|instance| instance.is_tested).count() {
        0 => {
            return Err(Error::input(
                path,
                "it lists no selected instance that has features and results of all solvers",
            ));
        }
        tested if tested < names.len() => progress.warn(&format!(
            "{}: {} not scored, for want of features or results, or since the selection lacks them",
            path.display(),
            counted(names.len() - tested, "listed instance")
        )),
        _ => {}
    }
    Ok(())
}

/// The counts of the commonest patterns. Mining those sees no result, so it can tell a fold nothing of another.
fn add_patterns(engine: &Engine, selection: &Selection, scenario: &mut Scenario) -> Result<()> {
    let places: Vec<Place> = selection.read(engine)?;
    let formulas: HashMap<String, FormulaId> =
        places.into_iter().map(|place| (place.name, place.formula)).collect();
    let training = scenario.training();
    let step = training.len().div_ceil(SAMPLED).max(1);
    let sampled = Vec::from_iter(training.iter().step_by(step).map(|instance| formulas[&instance.name]));
    let mut digests = HashMap::default();
    engine.searches.add_digests(&mut digests, sampled.iter().copied(), None)?;
    let texts = mining::common_patterns(
        &sample_of(&digests, sampled.into_iter()),
        PATTERNS,
        &["x", "y", "z", "u", "v", "w"],
    );
    let parsed = texts
        .into_iter()
        .filter_map(|text| Some((Pattern::parse(&text).ok()?, format!("{OF_PATTERN}{text}"))));
    let (patterns, names): (Vec<Pattern>, Vec<String>) = parsed.unzip();

    let wanted = scenario.instances.iter().map(|instance| formulas[&instance.name]).collect();
    let counted =
        engine.searches.count_each(&patterns, &wanted, |_| (0..patterns.len()).collect(), usize::MAX)?;
    for instance in &mut scenario.instances {
        let start = instance.features.len();
        instance.patterns = patterns.len();
        instance.features.resize(start + patterns.len(), 0.0);
        for &(position, count) in
            counted.get(&formulas[&instance.name]).iter().flat_map(|counted| &counted.matches)
        {
            instance.features[start + position] = count as f64;
        }
    }
    scenario.features.extend(names);
    Ok(())
}
