//! Whether a solver's answers hold under perturbations, as a table and as a plot.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};
use plot::{Axis, Mark, Series, lines};
use progress::DiagnosticKind;
use results::{Answer, FormulaId, Mode, Perturbation, Run, Stability, Tally};
use serde_json::{Value, json};
use wording::counted;

use crate::error::Result;
use crate::extract::groups::Key;
use crate::extract::picture::Panel;
use crate::extract::standings::comparison::rounded;
use crate::extract::standings::members::Members;
use crate::extract::{Extractor, Job, Need, Parameter};
use crate::qlang::{NamedSolver, Trials};
use crate::response::Response;
use crate::store::{Columns, Kind, table_of};

/// The plain runs give the verdict that a trial must agree with.
const NEEDS: &[Need] = &[Need::Results, Need::ResultsIn(Mode::Trial)];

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

/// The trials of one solver on one instance.
struct Tried<'a> {
    name: &'a str,
    key: &'a Key,
    solver: &'a str,
    formula: FormulaId,
    runs: Vec<&'a Run>,
    /// `None` while missing trials could change it.
    stability: Option<Stability>,
}

/// Calls `show` on the trials of each selected instance and solver, in the order of the names.
fn with_trials(job: &Job, show: impl FnOnce(&Trials, &[Tried]) -> Result<Response>) -> Result<Response> {
    let solvers: Vec<NamedSolver> =
        job.solvers.iter().filter(|solver| solver.mode == Mode::Trial).cloned().collect();
    let members = Members::read(job.engine, &job.selection.with_text(), job.grouping, &["name".into()])?;
    let trials = Trials::read(
        job.engine,
        &members.all.iter().filter_map(|member| member.formula).collect(),
        &solvers,
    )?;
    let name = members.batch.texts("name");
    let mut all = Vec::new();
    for (position, member) in members.all.iter().enumerate() {
        let Some(formula) = member.formula else { continue };
        all.extend(solvers.iter().map(|solver| Tried {
            name: name(position).unwrap_or_default(),
            key: &members.keys[members.groups[position]],
            solver: &solver.name,
            formula,
            runs: trials.of(solver, formula, job.trials).into_values().collect(),
            stability: trials.stability(solver, formula, job.trials),
        }));
    }
    all.sort_by_key(|tried| tried.name);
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
        tallies.entry(run.perturbation?).or_default().add(trials.succeeds(run));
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
        let kind = match run.result {
            _ if run.contradiction(trials.verdicts_of(run.formula)).is_some() => "contradiction",
            _ if run.seconds > trials.limit => Answer::Timeout.name(),
            other => other.name(),
        };
        *counts.entry(kind).or_default() += 1;
    }
    counts.sort_by(|_, a, _, b| b.cmp(a));
    counts.into_iter().map(|(kind, count)| counted(count, kind)).reduce(|all, next| format!("{all}, {next}"))
}

fn row(trials: &Trials, Tried { name, solver, runs, stability, .. }: &Tried) -> Value {
    let tally = Tally::from_iter(runs.iter().map(|run| trials.succeeds(run)));
    let [low, high] = tally.interval().map(rounded);
    let mut times: Vec<f64> =
        runs.iter().map(|run| rounded(run.seconds.unwrap_or_default().min(trials.seconds()))).collect();
    times.sort_by(f64::total_cmp);
    let median = rounded(times[(times.len() - 1) / 2].midpoint(times[times.len() / 2]));
    json!([
        name,
        solver,
        stability,
        tally.trials,
        tally.successes,
        low,
        high,
        times.first(),
        median,
        times.last(),
        worst_perturbation(trials, runs),
        failures(trials, runs)
    ])
}

fn shares(job: &Job, all: &[Tried]) -> Result<Response> {
    let mut groups: IndexMap<(&Key, &str), Vec<Stability>> = IndexMap::new();
    all.iter().for_each(|tried| groups.entry((tried.key, tried.solver)).or_default().extend(tried.stability));
    groups.sort_by(|(a, _), _, (b, _), _| a.compare(b));
    let row = |((key, solver), classes): ((&Key, &str), Vec<Stability>)| {
        let counts = Vec::from_iter(
            Stability::ALL.iter().map(|wanted| classes.iter().filter(|&class| class == wanted).count()),
        );
        let shares = counts.iter().map(|&count| json!(rounded(count as f64 / classes.len() as f64)));
        key.before(
            [json!(solver), json!(classes.len())]
                .into_iter()
                .chain(counts.iter().map(|count| json!(count)))
                .chain(shares)
                .collect(),
        )
    };
    let mut columns = vec![("solver", Kind::Text)];
    columns.extend(["instances", "stable", "flaky", "unsolved"].map(|name| (name, Kind::Int)));
    columns.extend(["stable_share", "flaky_share", "unsolved_share"].map(|name| (name, Kind::Float)));
    Ok(Response::of_batch(job.grouping.table(&columns, groups.into_iter().map(row))?))
}

fn table(job: &Job) -> Result<Response> {
    with_trials(job, |trials, all| {
        if !job.grouping.is_empty() {
            return shares(job, all);
        }
        let mut columns = Vec::from(["name", "solver", "stability"].map(|name| (name, Kind::Text)));
        columns.extend(["trials", "successes"].map(|name| (name, Kind::Int)));
        columns.extend(
            ["share_low", "share_high", "least_seconds", "median_seconds", "most_seconds"]
                .map(|name| (name, Kind::Float)),
        );
        columns.extend(["worst_perturbation", "failures"].map(|name| (name, Kind::Text)));
        Ok(Response::of_batch(table_of(&columns, all.iter().map(|tried| row(trials, tried)))?))
    })
}

fn panel(trials: &Trials, solver: &str, all: &[&Tried], x: Axis) -> Panel {
    let mut series: Vec<Series> = Stability::ALL
        .iter()
        .enumerate()
        .map(|(index, class)| Series {
            name: class.name().into(),
            mark: Mark::nth(index),
            points: Vec::new(),
        })
        .collect();
    let mut records = Vec::new();
    let highest = trials.seconds().min(x.range.end);
    for step in (0..=STEPS).rev() {
        let limit = highest * (x.range.start / highest).powf(f64::from(step) / f64::from(STEPS));
        let mut counts = [0; 3];
        for tried in all {
            let successes =
                tried.runs.iter().map(|run| run.succeeds(trials.verdicts_of(tried.formula), limit));
            counts[Tally::from_iter(successes).stability() as usize] += 1;
        }
        series.iter_mut().zip(counts).for_each(|(line, count)| line.points.push((limit, f64::from(count))));
        records.push(json!([solver, (limit * 1e6).round() / 1e6, counts[0], counts[1], counts[2]]));
    }
    let y = Axis::counting("Instances", all.len() as f64);
    let draw = Box::new(move |look: &_| lines(look, &x, &y, &series));
    Panel {
        topic: "Stability as the time limit grows".into(),
        subject: counted(all.len(), "instance"),
        draw,
        records,
    }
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
        let times = all
            .iter()
            .flat_map(|tried| &tried.runs)
            .filter_map(|run| run.seconds)
            .map(|seconds| seconds.min(trials.seconds()));
        let x = Axis::seconds("Time limit (s)", times.chain(trials.limit), 1.05);
        let mut panels: Vec<(Key, Panel)> = by_solver
            .iter()
            .map(|(solver, tried)| (Key(vec![json!(solver)]), panel(trials, solver, tried, x.clone())))
            .collect();
        let columns = [
            ("solver", Kind::Text),
            ("time_limit", Kind::Float),
            ("stable", Kind::Int),
            ("flaky", Kind::Int),
            ("unsolved", Kind::Int),
        ];
        let numbers =
            table_of(&columns, panels.iter_mut().flat_map(|(_, panel)| std::mem::take(&mut panel.records)))?;
        job.save_plot("stability", &job.picture(panels)?, &numbers)
    })
}
