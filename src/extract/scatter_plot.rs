use super::picture::Plot;
use crate::response::Response;
use indexmap::IndexMap;
use plot::{Axis, Mark, Series, scatter};

use serde_json::json;

use super::scores::{Outcome, Row, Scores};
use super::{Extractor, Job, Parameter};
use crate::error::Result;
use crate::store::{Kind, table_of};

pub(super) const EXTRACTOR: Extractor = Extractor {
    parameters: &[Parameter::Solver; 2],
    ..Extractor::new(
        "ScatterPlot",
        "The times of two solvers on each instance, coloured by set, with timeouts and other failures on the border",
        run,
    )
};

fn run(job: &Job) -> Result<Response> {
    let plot = plot(job, &job.scores()?, [0, 1])?;
    job.save_plot("scatter", plot)
}

/// `pair` picks two of the job's solvers.
pub(super) fn plot(job: &Job, scores: &Scores, pair: [usize; 2]) -> Result<Option<Plot>> {
    let rows = &scores.rows;
    if rows.is_empty() {
        return Ok(None);
    }
    let [a, b] = pair.map(|index| &job.solvers[index].name);
    let outcomes = || rows.iter().flat_map(|row| pair.map(|index| &row.outcomes[index]));
    let times = || outcomes().flat_map(|outcome| [outcome.solved_in(), outcome.time_limit]).flatten();
    let [x, y] =
        [a, b].map(|name| Axis::seconds(&format!("{name} (s)"), times(), 3.0).with_border("unsolved"));
    let mut sets: IndexMap<&str, Vec<(f64, f64)>> = IndexMap::new();
    for row in rows {
        let times = pair.map(|index| row.outcomes[index].solved_in().unwrap_or(x.range.end));
        sets.entry(&row.set).or_default().push(times.into());
    }
    let series = |(index, (set, points)): (usize, (&str, _))| Series {
        name: set.into(),
        mark: Mark::nth(index),
        points,
    };
    let series: Vec<Series> = sets.into_iter().enumerate().map(series).collect();
    let svg = scatter(&format!("Solving times on {}", scores.subject()), job.query, &x, &y, &series)?;
    let text = |name| (name, Kind::Text);
    let columns = [
        text("name"),
        text("benchmark"),
        text("x_result"),
        ("x_seconds", Kind::Float),
        text("y_result"),
        ("y_seconds", Kind::Float),
    ];
    let result = |outcome: &Outcome| if outcome.wrong { "wrong" } else { outcome.result.name() };
    let record = |row: &Row| {
        let [x, y] = pair.map(|index| &row.outcomes[index]);
        json!([row.name, row.set, result(x), x.seconds, result(y), y.seconds])
    };
    Ok(Some(Plot { svg, numbers: table_of(&columns, rows.iter().map(record))? }))
}
