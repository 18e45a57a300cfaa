use super::picture::Plot;
use crate::response::Response;
use serde_json::json;

use super::scores::{Scores, rounded};
use super::{Extractor, Job};
use crate::error::Result;
use crate::store::{Kind, table_of};
use plot::{Axis, Series, lines};

pub(super) const EXTRACTOR: Extractor = Extractor::new(
    "CactusPlot",
    "For each solver, the cumulative time of the instances that it solves, the fastest first",
    run,
)
.of_solvers();

fn run(job: &Job) -> Result<Response> {
    let plot = plot(job, &job.scores()?)?;
    job.save_plot("cactus", plot)
}

pub(super) fn plot(job: &Job, scores: &Scores) -> Result<Option<Plot>> {
    if scores.rows.is_empty() {
        return Ok(None);
    }
    let (mut series, mut records) = (Vec::new(), Vec::new());
    for solver in scores.solved_times(job.solvers) {
        let (mut points, mut sum) = (Vec::new(), 0.0);
        for (time, solved) in solver.times.into_iter().zip(1..) {
            sum += time;
            points.push((f64::from(solved), sum));
            records.push(json!([solver.name, solved, rounded(sum)]));
        }
        series.push(Series { name: solver.name, mark: solver.mark, points });
    }
    let sums = series.iter().flat_map(|line| &line.points).map(|&(_, sum)| sum);
    let (x, y) = (
        Axis::counting("Instances solved", scores.rows.len() as f64),
        Axis::seconds("Cumulative time (s)", sums, 1.5),
    );
    let svg = lines(&format!("Cumulative solving time on {}", scores.subject()), job.query, &x, &y, &series)?;
    let columns = [("solver", Kind::Text), ("solved", Kind::Int), ("cumulative_seconds", Kind::Float)];
    Ok(Some(Plot { svg, numbers: table_of(&columns, records)? }))
}
