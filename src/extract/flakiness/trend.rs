use plot::{Axis, Mark, Series, lines};
use results::Standing;
use serde_json::json;

use crate::error::Result;
use crate::extract::groups::Key;
use crate::extract::picture::Panel;
use crate::extract::standings::comparison::{Comparison, rounded};
use crate::extract::{Extractor, Job, Parameter};
use crate::response::Response;
use crate::store::{Kind, table_of};

pub(super) const EXTRACTOR: Extractor = Extractor {
    parameters: &[Parameter::Builds],
    ..Extractor::new(
        "Trend",
        "A table and a plot of solved, wrong and PAR-2 over the stored builds of the solver, on the instances that they share",
        run,
    )
};

/// How one build did.
struct Point {
    solved: usize,
    wrong: usize,
    par2: Option<f64>,
    /// Scripts count with each of their queries.
    correct_queries: i64,
}

fn point(comparison: &Comparison, build: usize) -> Point {
    let outcomes = || comparison.rows.iter().map(|row| &row.outcomes[build]);
    let count = |standing| outcomes().filter(|outcome| outcome.standing == standing).count();
    Point {
        solved: count(Standing::Correct),
        wrong: count(Standing::Wrong),
        par2: outcomes().map(|outcome| outcome.par2).sum::<Option<f64>>().map(rounded),
        correct_queries: outcomes().map(|outcome| outcome.query_counts()[0]).sum(),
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
    (
        Key(vec![json!(title)]),
        Panel {
            topic: "From build to build".into(),
            subject: comparison.subject(),
            draw,
            records: Vec::new(),
        },
    )
}

fn run(job: &Job) -> Result<Response> {
    let comparison = job.comparison()?.common(job.progress);
    if comparison.rows.is_empty() {
        return job.nothing();
    }
    let points: Vec<Point> = (0..job.solvers.len()).map(|build| point(&comparison, build)).collect();
    let builds = job.engine.snapshot.builds()?;
    let rows = job.solvers.iter().zip(&points).map(|(named, point)| {
        let version = named.setting.as_ref().map_or("", |setting| &setting.version);
        let build = builds.iter().find(|build| build.solver == named.solver && build.version == version);
        json!([
            named.name,
            build.and_then(|build| build.date.as_ref()),
            comparison.rows.len(),
            point.solved,
            point.wrong,
            point.par2,
            point.correct_queries
        ])
    });
    let mut columns = vec![
        ("build", Kind::Text),
        ("date", Kind::Text),
        ("instances", Kind::Int),
        ("solved", Kind::Int),
        ("wrong", Kind::Int),
        ("par2", Kind::Float),
    ];
    columns
        .extend(comparison.rows.iter().any(|row| row.is_script()).then_some(("correct_queries", Kind::Int)));
    let table = table_of(&columns, rows)?;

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
