//! Looks for the options under which a solver does best, and scores them on instances that the search never saw.

mod holdout;
mod objective;
mod report;
mod settings;

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use race::{Arena, Dimension, Point, Search, Start};
use runner::{Runner, Solver, Variation};
use wording::{counted, duration_in_words};

use self::holdout::{Instance, Split};
use self::objective::Objective;
use self::settings::{Settings, is_default};
use crate::error::{Error, Result};
use crate::qlang::Wanted;
use crate::query::Execution;
use crate::response::Response;
use crate::solve::{check_takes_runs, runnable};
use crate::workspace::{Instances, Queries, SolverOptions, Workspace, check_time_limit};

const USUAL_BUDGET_SECONDS: f64 = 600.0;

/// So many trials give the share of failed ones.
const USUAL_TRIALS: NonZeroUsize = NonZeroUsize::new(6).unwrap();

/// The least and the greatest share of the budget that is kept for each of the two steps after the search.
const RESERVE: [f64; 2] = [0.075, 0.3];

/// A round takes about so many times the seconds of its runs, since it also starts, checks and stores them.
const OVERHEAD: f64 = 1.5;

/// Once so many runs have solved their instances without the statistic to minimise, its name is taken for a slip.
const RUNS_TO_SHOW_A_STATISTIC: usize = 8;

/// How to tune a solver. Start from `default()` and set the fields that you need.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct TuneOptions {
    /// What is minimised: `wall` or `cpu` for PAR-2, `failed-trials`, or the name of a statistic. By default it is PAR-2.
    pub measure: Option<String>,
    /// It chooses the held-out instances, and the order of the search.
    pub seed: u64,
    /// Its `vary` has the space, and its `budget` is ten minutes by default.
    pub solving: SolverOptions,
}

/// Those that the user gave, or else the solver's own for the logics of `instances`.
fn variations(
    workspace: &Workspace,
    solver: &Solver,
    given: &[String],
    instances: &[Instance],
) -> Result<Vec<Variation>> {
    if !given.is_empty() {
        let variations = given.iter().map(|text| Variation::read(text)).collect::<Result<Vec<_>, _>>()?;
        let mut seen = BTreeSet::new();
        return match variations.iter().find(|variation| !seen.insert(&variation.option)) {
            Some(twice) => {
                Err(Error::Usage(format!("--vary names {} twice; give it one list", twice.option)))
            }
            None => Ok(variations),
        };
    }
    let logics =
        instances.iter().map(|one| one.needed_logic.as_deref().or(one.logic.as_deref()).unwrap_or("ALL"));
    let own = solver.variations_for(&Vec::from_iter(BTreeSet::from_iter(logics)))?;
    match Runner::new(Vec::new(), &workspace.progress)?.taken(solver, own)? {
        none if none.is_empty() => Err(Error::Usage(format!(
            "we know no options of {}; name some with --vary OPTION=A,B",
            solver.name
        ))),
        taken => Ok(taken),
    }
}

/// An error if the solver refuses the first and the last value of some option, whose name is then likely wrong.
fn check_options(settings: &Settings) -> Result<()> {
    for (dimension, variation) in settings.variations.iter().enumerate() {
        let program = |value: usize| {
            let mut point = vec![None; settings.variations.len()];
            point[dimension] = Some(value);
            settings.program(&point)
        };
        program(0).or_else(|_| program(variation.values.len() - 1))?;
    }
    Ok(())
}

pub(crate) fn tune(
    workspace: &Workspace,
    solver: &str,
    instances: &Instances,
    options: &TuneOptions,
) -> Result<Response> {
    check_takes_runs(workspace)?;
    let given = &options.solving;
    if given.queries != Queries::All
        || given.no_solve
        || given.cluster.as_ref().is_some_and(|cluster| cluster.detach)
    {
        return Err(Error::Usage("tune runs whole scripts, and waits for each round".into()));
    }
    let budget = check_time_limit(given.budget.unwrap_or(USUAL_BUDGET_SECONDS))?;
    let trials = given.trials.or(Some(USUAL_TRIALS));
    let solving = SolverOptions { vary: Vec::new(), budget: None, trials, ..given.clone() };
    let query = instances.query(Wanted::NAMES)?;
    let mut execution = Execution::new(workspace, &query, &solving)?;
    let base = runnable(&execution.solvers, solver.trim())?;
    execution.solvers.named(&base.name)?;
    base.check_takes(&execution.solvers.run_options)?;
    let selection = execution.selection()?;
    let instances = holdout::without_duplicates(selection.with_text().read(&execution.engine)?);
    if instances.len() < 2 {
        let selected = counted(instances.len(), "distinct instance");
        return Err(Error::Usage(format!(
            "tune needs one instance to train on and one to hold out, and has {selected}"
        )));
    }
    let split = holdout::split(&instances, options.seed);
    let variations = variations(workspace, &base, &given.vary, &instances)?;
    let dimension = |one: &Variation| Dimension { size: one.values.len(), is_ordered: one.is_range };
    let mut search =
        Search::new(variations.iter().map(dimension).collect(), split.training.clone(), options.seed);
    let objective = Objective::named(options.measure.as_deref(), &base);
    let mut settings = Settings::new(execution, base, variations, objective, instances);
    if !given.vary.is_empty() {
        check_options(&settings)?;
    }
    workspace.progress.note(&format!(
        "Tuning {} of {} on {}, with {} more held out, for at most {}.",
        counted(settings.variations.len(), "option"),
        settings.base.name,
        counted(split.training.len(), "instance"),
        split.held_out.len(),
        duration_in_words(budget),
    ));
    let is_cut_short =
        race_within(workspace, Duration::from_secs_f64(budget), &mut settings, &mut search, &split)?;
    report::report(&settings, &search, &split, budget, is_cut_short)
}

/// How long `point` takes on one of `tasks`, going by those that it has met.
fn seconds_of_task(settings: &Settings, point: &Point, tasks: &[usize]) -> f64 {
    let met = tasks.iter().map(|&task| settings.runs(point, task)).filter(|runs| !runs.is_empty());
    let seconds = met.clone().flatten().filter_map(|run| run.seconds).sum::<f64>();
    OVERHEAD * seconds / met.count().max(1) as f64 / settings.options.jobs_or_all_cores() as f64
}

/// The parts of `budget` that it takes to simplify the champion, and to score it.
fn reserves(budget: Duration, settings: &Settings, search: &Search, split: &Split) -> [Duration; 2] {
    let tasks = search.tasks_to_simplify(settings);
    let to_simplify = seconds_of_task(settings, search.champion(), &tasks) * tasks.len() as f64;
    let [own, usual] =
        [search.champion(), &search.tried[0]].map(|one| seconds_of_task(settings, one, &split.training));
    let to_score = (own + usual) * split.held_out.len() as f64;
    let part = |seconds: f64| budget.mul_f64((seconds / budget.as_secs_f64()).clamp(RESERVE[0], RESERVE[1]));
    [to_simplify, to_score].map(part)
}

/// Searches, simplifies and scores, each while there is time for it. Says whether some of that was stopped.
fn race_within(
    workspace: &Workspace,
    budget: Duration,
    settings: &mut Settings,
    search: &mut Search,
    split: &Split,
) -> Result<bool> {
    let end = Instant::now() + budget;
    let mut is_cut_short = false;
    let mut in_time = |result: Result<bool>| match result {
        Err(Error::Interrupted) => {
            is_cut_short = true;
            Ok(false)
        }
        result => result,
    };
    let task = workspace.progress.start("settings", None);
    let mut goes_on = true;
    while goes_on {
        let tried = search.tried.len();
        let [to_simplify, to_score] = reserves(budget, settings, search, split);
        settings.deadline = Some(end - to_simplify - to_score);
        goes_on = in_time(search.step(settings))?;
        _ = task.advance(search.tried.len() - tried);
    }
    drop(task);
    let [_, to_score] = reserves(budget, settings, search, split);
    settings.deadline = Some(end - to_score);
    in_time(search.simplify(settings).map(|()| true))?;

    settings.deadline = Some(end);
    settings.needs_heats = settings.objective.is_time();
    loop {
        search.drop_barred(settings);
        let finalists = [search.champion(), &search.tried[0]];
        if is_default(finalists[0]) {
            break;
        }
        for tasks in split.held_out.chunks(8 * settings.options.jobs_or_all_cores()) {
            let of_task = |&task: &usize| finalists.map(|candidate| Start { candidate, task, cap: None });
            let starts = Vec::from_iter(tasks.iter().flat_map(of_task));
            if settings.is_barred(finalists[0]) || !in_time(settings.run(&starts).map(|()| true))? {
                break;
            }
        }
        if !settings.is_barred(finalists[0]) {
            break;
        }
    }
    Ok(is_cut_short)
}
