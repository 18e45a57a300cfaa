use plot::{Axis, Mark, Series, lines};
use results::Standing;

use crate::engine::NamedSolver;
use crate::error::Result;
use crate::extract::groups::Key;
use crate::extract::picture::Panel;
use crate::extract::standings::comparison::{Comparison, Performance, Row, rounded};
use crate::extract::{Extractor, Job, Parameter};
use crate::response::Response;
use crate::store::{batch_of, without_columns};

pub(super) const EXTRACTOR: Extractor = Extractor {
    parameters: &[Parameter::Builds],
    ..Extractor::new(
        "Trend",
        "A table and a plot of solved, wrong and PAR-2 over the stored builds of the solver, on the instances that they share",
        run,
    )
};

rows::row! {
    /// How one build did.
    #[derive(Default)]
    struct Point<'a> {
        build: &'a str,
        date: Option<&'a str>,
        instances: usize,
        solved: Option<usize>,
        wrong: Option<usize>,
        par2: Option<f64>,
        correct_queries: Option<i64>,
        remark: Option<&'a str>,
    }
}

/// A build is half run if it lacks more than this share of the instances that at least half of the builds have.
const MOST_LACKING: f64 = 0.05;

/// How many instances each build has run, and whether it is half run.
fn coverage(comparison: &Comparison<Option<Performance>>) -> Vec<(usize, bool)> {
    let builds = comparison.solvers.len();
    let is_usual = |row: &&Row<Option<Performance>>| 2 * row.outcomes.iter().flatten().count() >= builds;
    let usual = Vec::from_iter(comparison.rows.iter().filter(is_usual));
    let of_build = |build: usize| {
        let lacking = usual.iter().filter(|row| row.outcome(build).is_none()).count();
        let instances = comparison.rows.iter().filter(|row| row.outcome(build).is_some()).count();
        (instances, lacking as f64 > MOST_LACKING * usual.len() as f64)
    };
    let mut all = Vec::from_iter((0..builds).map(of_build));
    // Each may have run other instances, and then none is the odd one.
    if all.iter().all(|&(_, is_half_run)| is_half_run) {
        all.iter_mut().for_each(|(_, is_half_run)| *is_half_run = false);
    }
    all
}

impl<'a> Point<'a> {
    /// With the figures of the build at `position` in `comparison`.
    fn with_figures(self, comparison: &Comparison, position: usize) -> Point<'a> {
        let outcomes = || comparison.rows.iter().map(|row| &row.outcomes[position]);
        let count = |standing| outcomes().filter(|outcome| outcome.standing() == standing).count();
        Point {
            instances: comparison.rows.len(),
            solved: Some(count(Standing::Correct)),
            wrong: Some(count(Standing::Wrong)),
            par2: outcomes().map(|outcome| outcome.par2()).sum::<Option<f64>>().map(rounded),
            correct_queries: Some(outcomes().map(|outcome| outcome.correct_queries).sum()),
            ..self
        }
    }
}

/// A line for each of `figures`, over the builds.
fn panel(comparison: &Comparison, title: &str, axis: &str, figures: Vec<(&str, Vec<f64>)>) -> (Key, Panel) {
    let label = |(name, _): &(String, Mark)| {
        plot::shortened(name.split_once('@').map_or(name, |(_, build)| build), 24)
    };
    let x = Axis::slots("Build", comparison.solvers.iter().map(label).collect());
    let y = Axis::counting(axis, figures.iter().flat_map(|(_, values)| values).copied().fold(0.0, f64::max));
    let line = |(index, (name, values)): (usize, (&str, Vec<f64>))| Series {
        name: name.into(),
        mark: Mark::nth(index),
        points: (0..).zip(values).map(|(slot, value)| (f64::from(slot) + 0.5, value)).collect(),
    };
    let series: Vec<Series> = figures.into_iter().enumerate().map(line).collect();
    let draw = Box::new(move |look: &_| lines(look, &x, &y, &series));
    (Key::titled(title), Panel { topic: "From build to build".into(), subject: comparison.subject(), draw })
}

fn run<'a>(job: &Job<'a>) -> Result<Response> {
    let coverage =
        coverage(&Job { progress: &job.progress.muted(), ..job.with_solvers(job.solvers) }.comparison()?);
    let with_coverage = || job.solvers.iter().zip(coverage.iter().copied());
    let whole = Vec::from_iter(
        with_coverage().filter(|(_, (_, is_half_run))| !is_half_run).map(|(named, _)| named.clone()),
    );
    let comparison = job.with_solvers(&whole).comparison()?.common(job.progress);
    if comparison.rows.is_empty() {
        return job.nothing();
    }
    let builds = job.engine.snapshot.builds()?;
    let date_of = |named: &NamedSolver| {
        let version = named.runs.setting().map_or("", |setting| &setting.build.0);
        builds
            .iter()
            .find(|build| build.solver == named.runs.solver && build.version == version)?
            .date
            .as_deref()
    };
    let point = |(named, (instances, _)): (&'a NamedSolver, _)| {
        let point = Point { build: &named.name, date: date_of(named), instances, ..Point::default() };
        match whole.iter().position(|other| other == named) {
            Some(position) => point.with_figures(&comparison, position),
            None => Point { remark: Some("half run, left out"), ..point },
        }
    };
    let mut points: Vec<Point> = with_coverage().map(point).collect();

    let has_scripts = comparison.rows.iter().any(|row| row.is_script());
    let table =
        without_columns(batch_of::<Point>(&points)?, if has_scripts { &[] } else { &["correct_queries"] });

    points.retain(|point| point.remark.is_none());
    let counts = |count: fn(&Point) -> Option<usize>| {
        points.iter().filter_map(count).map(|count| count as f64).collect()
    };
    let mut panels = vec![panel(
        &comparison,
        "Answers",
        "Instances",
        vec![("solved", counts(|point| point.solved)), ("wrong", counts(|point| point.wrong))],
    )];
    if let Some(scores) = points.iter().map(|point| point.par2).collect() {
        panels.push(panel(&comparison, "PAR-2", "PAR-2 (s)", vec![("PAR-2", scores)]));
    }
    let files = job.save_plot("trend", &job.picture(panels)?, &table)?.files;
    job.progress.note(&format!("The plot is {}.", files[0].display()));
    Ok(Response { files, ..Response::of_batch(table) })
}
