//! Whether a solver's answers hold under perturbations, as a table and as a plot.

use std::collections::BTreeMap;

use datafusion::arrow::array::RecordBatch;
use indexmap::{IndexMap, IndexSet};
use plot::{Axis, Mark, Series, lines};
use progress::DiagnosticKind;
use results::{Perturbation, Purpose, Run, Stability, Standing, Tally};
use wording::counted;

use crate::engine::NamedSolver;
use crate::error::Result;
use crate::extract::groups::Key;
use crate::extract::picture::Panel;
use crate::extract::standings::comparison::rounded;
use crate::extract::standings::members::Members;
use crate::extract::{Extractor, Job, Need, Parameter};
use crate::qlang::Trials;
use crate::response::Response;
use crate::store::{Columns, batch_of};

/// The plain runs give the verdict that a trial must agree with.
const NEEDS: &[Need] = &[Need::Results, Need::ResultsIn(Purpose::Trial)];

pub(super) const TABLE: Extractor = Extractor::new(
    "Stability",
    "For each instance and solver whether it is `stable`, `flaky` or `unsolved` when it is shuffled, renamed and reseeded. `By` gives the shares",
    table,
)
.of_solvers().taking(&[Parameter::Solver]).needing(NEEDS).with_groups();

pub(super) const PLOT: Extractor = Extractor::new(
    "StabilityPlot",
    "For each solver, how many instances are stable, flaky and unsolved as the time limit grows",
    plot,
)
.of_solvers()
.taking(&[Parameter::Solver])
.needing(NEEDS);

/// The plot has so many limits, evenly spread on its axis.
const STEPS: i32 = 60;

rows::row! {
    struct Line<'a> {
        name: &'a str,
        solver: &'a str,
        stability: Option<Stability>,
        trials: usize,
        successes: usize,
        share_low: f64,
        share_high: f64,
        least_seconds: f64,
        median_seconds: f64,
        most_seconds: f64,
        worst_perturbation: Option<Perturbation>,
        failures: Option<String>,
    }
}

rows::row! {
    /// How many instances are in each class.
    #[derive(Clone, Copy, Default)]
    struct Classes {
        stable: usize,
        flaky: usize,
        unsolved: usize,
    }
}

impl FromIterator<Stability> for Classes {
    fn from_iter<I: IntoIterator<Item = Stability>>(all: I) -> Classes {
        let mut classes = Classes::default();
        for stability in all {
            match stability {
                Stability::Stable => classes.stable += 1,
                Stability::Flaky => classes.flaky += 1,
                Stability::Unsolved => classes.unsolved += 1,
            }
        }
        classes
    }
}

rows::row! {
    struct Shares<'a> {
        solver: &'a str,
        instances: usize,
        classes: Classes,
        stable_share: Option<f64>,
        flaky_share: Option<f64>,
        unsolved_share: Option<f64>,
    }
}

rows::row! {
    struct Point<'a> {
        solver: &'a str,
        time_limit: f64,
        classes: Classes,
    }
}

/// The trials of one solver on one instance.
struct Tried<'a> {
    name: &'a str,
    key: &'a Key,
    solver: &'a str,
    runs: Vec<&'a Run>,
    /// `None` while missing trials could change it.
    stability: Option<Stability>,
}

/// Calls `show` on the trials of each selected instance and solver, in the order of the names.
fn with_trials(job: &Job, show: impl FnOnce(&Trials, &[Tried]) -> Result<Response>) -> Result<Response> {
    let solvers: Vec<NamedSolver> =
        job.solvers.iter().filter(|solver| solver.runs.purpose == Purpose::Trial).cloned().collect();
    let members = Members::read(job.engine, &job.selection.with_text(), job.grouping, &["name".into()])?;
    let trials = Trials::read(
        job.engine,
        &members.all.iter().filter_map(|member| member.formula).collect(),
        &solvers,
    )?
    .of_query(job.query_number);
    let name = members.batch.texts("name");
    let mut all = Vec::new();
    for (position, member) in members.all.iter().enumerate() {
        let Some(formula) = member.formula else { continue };
        if let Some(queries) =
            member.queries.filter(|&queries| Some(queries.max(1) as usize) < job.query_number)
        {
            let message = format!(
                "{} is left out: it has {}",
                name(position).unwrap_or_default(),
                counted(queries, "query")
            );
            job.progress.report(DiagnosticKind::LeftOut, &message);
            continue;
        }
        all.extend(solvers.iter().map(|solver| Tried {
            name: name(position).unwrap_or_default(),
            key: &members.keys[members.groups[position]],
            solver: &solver.name,
            runs: trials.of(solver, formula, job.trials).into_values().collect(),
            stability: trials.stability(solver, formula, job.trials),
        }));
    }
    all.sort_by_key(|tried| tried.name);
    for solver in &solvers {
        let is_unreached =
            |tried: &&Tried| tried.solver == solver.name && tried.runs.iter().any(|run| run.is_only_trial());
        if let unreached @ 1.. = all.iter().filter(is_unreached).count() {
            let instances = counted(unreached, "instance");
            job.progress.warn(&format!(
                "Nothing that we can change reaches {} on {instances}, so one trial counts there.",
                solver.name
            ));
        }
    }
    let open: IndexSet<&str> =
        all.iter().filter(|tried| tried.stability.is_none()).map(|tried| tried.name).collect();
    if !open.is_empty() {
        let instances = counted(open.len(), "instance");
        let message = format!(
            "Too few of the {} trials are stored to class {instances}; --trials sets another number.",
            job.trials
        );
        job.progress.report(DiagnosticKind::MissingResults, &message);
    }
    all.retain(|tried| !tried.runs.is_empty());
    trials
        .limit
        .inspect(|limit| job.progress.note(&format!("A trial succeeds if it is solved within {limit} s.")));
    show(&trials, &all)
}

/// The one with the lowest share of successes, unless another has that too.
fn worst_perturbation(trials: &Trials, runs: &[&Run]) -> Option<Perturbation> {
    let mut tallies: BTreeMap<Perturbation, Tally> = BTreeMap::new();
    for run in runs {
        tallies.entry(run.local()?.perturbation?).or_default().add(trials.succeeds(run));
    }
    let share = |tally: &Tally| tally.successes as f64 / tally.trials as f64;
    let lowest = tallies.values().map(share).reduce(f64::min).filter(|&lowest| lowest < 1.0)?;
    tallies.retain(|_, tally| share(tally) == lowest);
    tallies.pop_first().filter(|_| tallies.is_empty()).map(|(perturbation, _)| perturbation)
}

/// How the failures ended, the commonest first.
fn failures(trials: &Trials, runs: &[&Run]) -> Option<String> {
    let mut counts: IndexMap<&str, usize> = IndexMap::new();
    for run in runs.iter().filter(|run| !trials.succeeds(run)) {
        let Some(limited) = trials.under_limit(run) else { continue };
        let kind =
            if limited.standing() == Standing::Wrong { "contradiction" } else { limited.result.name() };

        *counts.entry(kind).or_default() += 1;
    }
    counts.sort_by(|_, a, _, b| b.cmp(a));
    counts.into_iter().map(|(kind, count)| counted(count, kind)).reduce(|all, next| format!("{all}, {next}"))
}

fn line<'a>(trials: &Trials, Tried { name, solver, runs, stability, .. }: &Tried<'a>) -> Line<'a> {
    let tally = Tally::from_iter(runs.iter().map(|run| trials.succeeds(run)));
    let [share_low, share_high] = tally.interval().map(rounded);
    let mut times = Vec::from_iter(runs.iter().map(|run| rounded(trials.time_of(run).unwrap_or_default())));
    times.sort_by(f64::total_cmp);
    Line {
        name,
        solver,
        stability: *stability,
        trials: tally.trials,
        successes: tally.successes,
        share_low,
        share_high,
        least_seconds: times[0],
        median_seconds: rounded(times[(times.len() - 1) / 2].midpoint(times[times.len() / 2])),
        most_seconds: times[times.len() - 1],
        worst_perturbation: worst_perturbation(trials, runs),
        failures: failures(trials, runs),
    }
}

fn shares(job: &Job, all: &[Tried]) -> Result<RecordBatch> {
    let mut groups: IndexMap<(&Key, &str), Vec<Stability>> = IndexMap::new();
    all.iter().for_each(|tried| groups.entry((tried.key, tried.solver)).or_default().extend(tried.stability));
    groups.sort_by(|(a, _), _, (b, _), _| a.cmp(b));
    job.grouping.table(groups.into_iter().map(|((key, solver), stabilities)| {
        let instances = stabilities.len();
        let classes = Classes::from_iter(stabilities);
        let share = |count: usize| (instances > 0).then(|| rounded(count as f64 / instances as f64));
        let shares = Shares {
            solver,
            instances,
            classes,
            stable_share: share(classes.stable),
            flaky_share: share(classes.flaky),
            unsolved_share: share(classes.unsolved),
        };
        (key, shares)
    }))
}

fn table(job: &Job) -> Result<Response> {
    with_trials(job, |trials, all| {
        Ok(Response::of_batch(match job.grouping.is_empty() {
            true => batch_of::<Line>(all.iter().map(|tried| line(trials, tried)))?,
            false => shares(job, all)?,
        }))
    })
}

/// The classes of `all` under limits that are evenly spread on `x`.
fn points<'a>(trials: &Trials, solver: &'a str, all: &[&Tried], x: &Axis) -> Vec<Point<'a>> {
    let highest = trials.limit.map_or(x.range.end, |limit| limit.min(x.range.end));
    let point = |step: i32| {
        let limit = highest * (x.range.start / highest).powf(f64::from(step) / f64::from(STEPS));
        let stability = |tried: &&Tried| {
            let time_of_success = |run: &&Run| trials.under_limit(run)?.solved_in();
            Tally::from_iter(
                tried.runs.iter().map(|run| time_of_success(run).is_some_and(|time| time <= limit)),
            )
            .stability()
        };
        Point {
            solver,
            time_limit: (limit * 1e6).round() / 1e6,
            classes: all.iter().map(stability).collect(),
        }
    };
    (0..=STEPS).rev().map(point).collect()
}

fn panel(points: &[Point], instances: usize, x: Axis) -> Panel {
    let line = |stability: Stability, count: fn(&Classes) -> usize| Series {
        name: stability.name().into(),
        mark: Mark::nth(stability as usize),
        points: points.iter().map(|point| (point.time_limit, count(&point.classes) as f64)).collect(),
    };
    let series = [
        line(Stability::Stable, |classes| classes.stable),
        line(Stability::Flaky, |classes| classes.flaky),
        line(Stability::Unsolved, |classes| classes.unsolved),
    ];
    let y = Axis::counting("Instances", instances as f64);
    let draw = Box::new(move |look: &_| lines(look, &x, &y, &series));
    Panel { topic: "Stability as the time limit grows".into(), subject: counted(instances, "instance"), draw }
}

fn plot(job: &Job) -> Result<Response> {
    with_trials(job, |trials, all| {
        let mut by_solver: IndexMap<&str, Vec<&Tried>> = IndexMap::new();
        all.iter()
            .filter(|tried| tried.stability.is_some())
            .for_each(|tried| by_solver.entry(tried.solver).or_default().push(tried));
        if by_solver.is_empty() {
            return job.nothing();
        }
        let times = all.iter().flat_map(|tried| &tried.runs).filter_map(|run| trials.time_of(run));
        let x = Axis::seconds("Time limit (s)", times.chain(trials.limit), 1.05);
        let mut panels = Vec::new();
        let mut numbers = Vec::new();
        for (solver, tried) in by_solver {
            let points = points(trials, solver, &tried, &x);
            panels.push((Key::titled(solver), panel(&points, tried.len(), x.clone())));
            numbers.extend(points);
        }
        job.save_plot("stability", &job.picture(panels)?, &batch_of::<Point>(numbers)?)
    })
}
