//! Campaigns that a user asks for by name, rather than through a query.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use datafusion::prelude::lit;
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use results::{FormulaId, Origin, RunFilter};
use runner::Solver;
use wording::counted;

use crate::error::{AtPath, Error, Result};
use crate::ingest::{self, IngestOptions, Ingested, IngestedPaths};
use crate::qlang::{Wanted, instance};
use crate::query::{Execution, QuerySolvers};
use crate::response::Response;
use crate::store::{
    ACCEPTED, Columns, PREVIOUS, RunFields, Snapshot, Table, may_write, only_for_reading, run_batch,
};
use crate::workspace::{Instances, QueryOptions, SolverOptions, Workspace};

pub(crate) fn solve(
    workspace: &Workspace,
    instances: &Instances,
    options: &SolverOptions,
) -> Result<Response> {
    check_takes_runs(workspace)?;
    let solving = SolverOptions { no_solve: false, ..options.clone() };
    if options.rerun
        && let Some(table) = crate::publish::repeat_as_published(workspace, instances, &solving)?
    {
        return Ok(table);
    }
    let extractor = if options.trials.is_some() { "Stability" } else { "ResultsTable" };
    let query = instances.query(Wanted::Extract(extractor, &[], &[]))?;
    if let Some(cluster) = &options.cluster {
        collect_runs(workspace, !cluster.detach)?;
    }
    let mut execution = Execution::new(workspace, &query, &solving)?;
    execution.solvers.run_options.full_limits = true;
    if !options.vary.is_empty() && options.budget.is_some() && options.label.is_none() {
        spread_budget(&mut execution)?;
    }
    if execution.solvers.chosen_names.is_empty() {
        let plan = execution.planning(|planner| planner.originals(&execution.scope))?;
        let defaults = execution.solvers.defaults(execution.may_select_strings(&plan)?)?;
        execution.solvers.chosen_names = defaults.into_iter().map(|solver| solver.name).collect();
    }
    let solvers = &mut execution.solvers;
    let programs =
        solvers.chosen_names.iter().map(|name| runnable(solvers, name)).collect::<Result<Vec<_>>>()?;
    solvers.chosen_names = programs.iter().map(|program| program.name.clone()).collect();
    if let Some(label) = &options.label {
        let programs = Vec::from_iter(programs.into_iter().map(|program| solvers.unlabelled(program)));
        let labelled = add_labels(workspace, &programs, label.trim())?;
        execution.move_to(labelled)?;
    }
    take_up_again(&mut execution)?;
    execution.answer(&QueryOptions::default())
}

rows::row! {
    struct Measured {
        formula: FormulaId,
        bytes: Option<i64>,
    }
}

/// A table compares settings on the instances that all of them ran. So the instances and the settings double in turn,
/// and the table has those of the last step that the budget reached.
fn spread_budget(execution: &mut Execution) -> Result<()> {
    let selection = execution.selection()?;
    let mut instances: Vec<Measured> = selection.with_text().read(&execution.engine)?;
    instances.sort_by_key(|instance| instance.bytes);
    // Naming a setting starts its solver, so only those of the present step are chosen.
    let mut settings = std::mem::take(&mut execution.solvers.chosen_names);
    settings.shuffle(&mut SmallRng::seed_from_u64(0));
    let progress = &execution.workspace.progress;
    let within_budget = progress.until(execution.solvers.run_options.deadline);
    let mut reached = 1;
    for step in 2_u32.. {
        let some_settings = &settings[..settings.len().min(1 << (step / 2))];
        let some_instances = &instances[..instances.len().min(1 << step.div_ceil(2))];
        let formulas = BTreeSet::from_iter(some_instances.iter().map(|instance| instance.formula));
        execution.solvers.chosen_names = some_settings.to_vec();
        let assign = |name: &String| Ok((execution.solvers.named(name)?, formulas.clone()));
        execution.solve_each(
            &selection,
            &some_settings.iter().map(assign).collect::<Result<Vec<_>>>()?,
            None,
        )?;
        if within_budget.go_on().is_err() {
            break;
        }
        reached = some_settings.len();
        // From here on a campaign takes the instances in the order in which they tell most.
        if reached == settings.len() {
            return Ok(());
        }
    }
    progress.warn(&format!(
        "the budget reached {reached} of {}; `smtquery tune` drops the bad ones early",
        counted(settings.len(), "setting")
    ));
    settings.truncate(reached);
    execution.solvers.chosen_names = settings;
    Ok(())
}

/// Tables show the setting of a solver that was used last. So where a solver has gone back to an earlier one, as after a
/// revert, its runs are marked as used now, and need not be done again.
fn take_up_again(execution: &mut Execution) -> Result<()> {
    let stored = execution.engine.snapshot.solvers()?;
    let has_returned = |runs: &RunFilter| {
        let of_any_setting =
            RunFilter::new(&runs.solver, runs.purpose, results::Wanted::Latest(runs.feeding()));
        let last_use = |filter: &RunFilter| {
            stored.iter().filter(|one| one.may_fit(filter)).map(|one| one.last_started).reduce(f64::max)
        };
        last_use(runs).is_some() && last_use(runs) < last_use(&of_any_setting)
    };
    let chosen = execution.solvers.chosen()?.into_iter().map(|solver| solver.runs);
    let returned = Vec::from_iter(chosen.filter(has_returned));
    if returned.is_empty() || !may_write(&execution.workspace.folder) {
        return Ok(());
    }
    let now = runner::now();
    let mut transaction = execution.workspace.begin_with_runs()?;
    transaction.change_runs(|runs| {
        for run in runs.iter_mut().filter(|run| returned.iter().any(|filter| filter.fits(run))) {
            if let Origin::Local(local) = &mut run.origin {
                local.taken_up = Some(now);
            }
        }
        Ok(())
    })?;
    execution.move_to(transaction.commit()?)
}

fn add_labels(workspace: &Workspace, programs: &[Solver], text: &str) -> Result<Snapshot> {
    if text.is_empty() || text.eq_ignore_ascii_case(PREVIOUS) || text.eq_ignore_ascii_case(ACCEPTED) {
        return Err(Error::Usage(format!("--label: a label cannot be empty, `{PREVIOUS}` or `{ACCEPTED}`")));
    }
    let mut transaction = workspace.begin_with_runs()?;
    for program in programs {
        if let Some(earlier) = transaction.add_label(program, text) {
            let warning = format!(
                "the label `{text}` has moved; its earlier build is still {}@{earlier}",
                program.name
            );
            workspace.progress.warn(&warning);
        }
    }
    transaction.commit()
}

/// Those of `paths` from which the store has no instance.
pub(crate) fn unknown_paths(workspace: &Workspace, mut paths: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
    match workspace.snapshot() {
        Err(Error::NoStore(_)) => {}
        _ if paths.is_empty() => {}
        snapshot => {
            let ingested = IngestedPaths::of(&snapshot?)?;
            paths.retain(|path| ingested.at(path).is_none());
        }
    }
    Ok(paths)
}

/// The instance that holds the file `path` as it is now, if the store has one and takes runs.
fn instance_of_file(workspace: &Workspace, path: &Path) -> Result<Option<String>> {
    let snapshot = match workspace.snapshot() {
        Err(Error::NoStore(_)) => return Ok(None),
        snapshot => snapshot?,
    };
    let paths = IngestedPaths::of(&snapshot)?;
    let Some(ingested) = paths.at(path).filter(|_| may_write(&workspace.folder)) else { return Ok(None) };
    let name = ingested.names_by_set().into_values().flatten().next().map(String::from);
    let is_current = Ingested::stale_files(&[ingested], &snapshot)? == 0;
    Ok(name.filter(|_| is_current))
}

pub(crate) fn solve_file(
    workspace: &Workspace,
    solver: &str,
    path: &Path,
    options: &SolverOptions,
) -> Result<Response> {
    workspace.check_unrestricted("start a solver")?;
    if ingest::holds_scripts(path) {
        return Err(Error::Usage(format!(
            "{} is no single script; `smtquery solve` takes it",
            path.display()
        )));
    }
    if let Some(name) = instance_of_file(workspace, path)? {
        return solve_one(workspace, solver, &name, options);
    }
    // Whatever the file is called, ingest must take it for a script.
    let (scratch, folder) = workspace.with_scratch_store()?;
    let copy = folder.path().join("script.smt2");
    std::fs::write(&copy, ingest::read_script(path).map_err(|cause| Error::input(path, cause))?).at(&copy)?;
    let as_set = IngestOptions { set: Some("file".into()), ..IngestOptions::default() };
    ingest::ingest(&scratch.folder, &[copy], &as_set, &workspace.progress.muted())?;
    let response = run_once(&scratch, solver, "file::script.smt2", options)?;
    workspace.progress.note("No store has this file, so the run is not kept.");
    Ok(response)
}

pub(crate) fn solve_one(
    workspace: &Workspace,
    solver: &str,
    name: &str,
    options: &SolverOptions,
) -> Result<Response> {
    let response = run_once(workspace, solver, name, options)?;
    workspace.progress.note("The run is added to the store.");
    Ok(response)
}

fn run_once(workspace: &Workspace, solver: &str, name: &str, options: &SolverOptions) -> Result<Response> {
    check_takes_runs(workspace)?;
    let solver =
        runnable(&QuerySolvers::new(workspace, options, workspace.snapshot()?)?, solver.trim())?.name;
    let options = SolverOptions { only: Some(solver), rerun: true, no_solve: false, ..options.clone() };
    let query = Instances::named(name).query(Wanted::NAMES)?;
    let mut execution = Execution::new(workspace, &query, &options)?;
    execution.solvers.run_options.full_limits = true;
    let selection = execution.selection()?;
    let chosen = execution.solvers.chosen()?;
    let found = selection.rows()?.filter(instance("name").eq(lit(name)))?.project([instance("formula")])?;
    let found = execution.engine.collect(found)?;
    execution.solve(&selection, &chosen)?;
    let formula = (0..found.num_rows()).find_map(found.ints("formula"));
    let since = execution.solvers.run_options.rerun_before;
    let wanted = formula.into_iter().map(results::FormulaId).collect();
    let runs =
        execution.engine.snapshot.runs(RunFields::All, &wanted, |name| name == chosen[0].runs.solver)?;
    let new = runs.into_iter().rfind(|run| Some(run.started) >= since);
    let mut new = [new.ok_or_else(|| Error::Failed(format!("{name} could not be given to the solver")))?];
    execution.engine.snapshot.add_queries(&mut new)?;
    let details = new[0].coverage().is_of_script().then(|| run_batch(Table::QueryRuns, &new)).transpose()?;
    Ok(Response { details, ..Response::of_batch(run_batch(Table::Runs, &new)?) })
}

pub(crate) fn collect_runs(workspace: &Workspace, wait: bool) -> Result<()> {
    runner::slurm::collect(&workspace.snapshot()?, wait, &workspace.progress)?;
    workspace.settle().map(drop)
}

pub(crate) fn work_on_slurm_task(workspace: &Workspace, campaign: &Path, task: usize) -> Result<()> {
    Ok(runner::slurm::work(&Snapshot::open(&campaign.join("../.."))?, campaign, task, &workspace.progress)?)
}

pub(crate) fn check_takes_runs(workspace: &Workspace) -> Result<()> {
    workspace.check_unrestricted("start a solver")?;
    if workspace.snapshot()?.is_published() { Err(only_for_reading(&workspace.folder)) } else { Ok(()) }
}

/// `NAME@VERSION` can be started only while that is the installed version.
pub(crate) fn runnable(solvers: &QuerySolvers, name: &str) -> Result<Solver> {
    let definitions = &solvers.definitions;
    let name = &solvers.with_settings(name)?;
    let (base, _) = runner::options_in_name(name);
    if !name.contains('@') && definitions.canonical(name).is_none() && solvers.names()?.has_runs(name) {
        return Err(Error::Usage(format!(
            "`{name}` has runs, but is not defined here; pass --solver {base}=COMMAND again"
        )));
    }
    let Some((solver, version)) = name.split_once('@').filter(|_| definitions.canonical(name).is_none())
    else {
        return Ok(definitions.solver(name)?);
    };
    let installed = definitions
        .solver(solver)
        .ok()
        .filter(|installed| solvers.identified(installed.clone()).build.0 == version);
    installed.ok_or_else(|| {
        Error::Usage(format!("`{name}` names imported results or an older version, which cannot be started"))
    })
}
