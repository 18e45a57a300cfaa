use super::picture::Plot;
use crate::response::Response;
use serde_json::json;

use super::scores::{Scores, SolvedTimes};
use super::{Extractor, Job};
use crate::error::Result;
use crate::store::{Kind, table_of};
use plot::{Axis, Series, lines};

pub(super) const EXTRACTOR: Extractor =
    Extractor::new("CdfPlot", "For each solver, the share of instances that it solves within a time", run)
        .of_solvers();

fn run(job: &Job) -> Result<Response> {
    let plot = plot(job, &job.scores()?)?;
    job.save_plot("cdf", plot)
}

pub(super) fn plot(job: &Job, scores: &Scores) -> Result<Option<Plot>> {
    let rows = &scores.rows;
    if rows.is_empty() {
        return Ok(None);
    }
    let percent = |solved: usize| 100.0 * solved as f64 / rows.len() as f64;
    let solvers = scores.solved_times(job.solvers);
    let times = solvers.iter().flat_map(|solver| &solver.times).copied();
    let x = Axis::seconds("Time for each instance (s)", times.chain(scores.time_limit), 1.0);
    let (mut series, mut records) = (Vec::new(), Vec::new());
    for SolvedTimes { name, mark, times } in solvers {
        let (mut points, mut solved) = (Vec::new(), 0);
        for equal in times.chunk_by(|a, b| a == b) {
            points.extend([(equal[0], percent(solved)), (equal[0], percent(solved + equal.len()))]);
            solved += equal.len();
            records.push(json!([name, equal[0], solved, percent(solved)]));
        }
        points.push((x.range.end, percent(solved)));
        series.push(Series { name, mark, points });
    }
    let title = format!("Share solved within a time, of {}", scores.subject());
    let columns =
        [("solver", Kind::Text), ("seconds", Kind::Float), ("solved", Kind::Int), ("percent", Kind::Float)];
    Ok(Some(Plot {
        svg: lines(&title, job.query, &x, &Axis::counting("Instances solved (%)", 100.0), &series)?,
        numbers: table_of(&columns, records)?,
    }))
}
