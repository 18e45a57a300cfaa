use plot::{Axis, Mark, Series, lines};
use results::Standing;

use crate::engine::NamedSolver;
use crate::error::Result;
use crate::extract::groups::Key;
use crate::extract::picture::Panel;
use crate::extract::standings::comparison::{Comparison, rounded};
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
    struct Point<'a> {
        build: &'a str,
        date: Option<&'a str>,
        instances: usize,
        solved: usize,
        wrong: usize,
        par2: Option<f64>,
        correct_queries: i64,
    }
}

fn point<'a>(comparison: &'a Comparison, build: usize, date: Option<&'a str>) -> Point<'a> {
    let outcomes = || comparison.rows.iter().map(|row| &row.outcomes[build]);
    let count = |standing| outcomes().filter(|outcome| outcome.standing() == standing).count();
    Point {
        build: &comparison.solvers[build].0,
        date,
        instances: comparison.rows.len(),
        solved: count(Standing::Correct),
        wrong: count(Standing::Wrong),
        par2: outcomes().map(|outcome| outcome.par2()).sum::<Option<f64>>().map(rounded),
        correct_queries: outcomes().map(|outcome| outcome.correct_queries).sum(),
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

fn run(job: &Job) -> Result<Response> {
    let comparison = job.comparison()?.common(job.progress);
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
    let points =
        job.solvers.iter().enumerate().map(|(build, named)| point(&comparison, build, date_of(named)));
    let points: Vec<Point> = points.collect();
    let has_scripts = comparison.rows.iter().any(|row| row.is_script());
    let table =
        without_columns(batch_of::<Point>(&points)?, if has_scripts { &[] } else { &["correct_queries"] });

    let counts = |count: fn(&Point) -> usize| points.iter().map(|point| count(point) as f64).collect();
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
