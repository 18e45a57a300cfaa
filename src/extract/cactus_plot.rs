use serde_json::json;

use super::chart::{Axis, lines};
use super::picture::Plot;
use super::scores::{Row, rounded, sorted_times};
use super::{Extractor, Job};
use crate::error::Result;
use crate::progress::counted;
use crate::store::{Kind, table_of};

pub(super) const EXTRACTOR: Extractor = Extractor::new(
    "CactusPlot",
    "For each solver, the cumulative time of the instances that it solves, the fastest first",
    run,
)
.of_solvers();

fn run(job: &mut Job) -> Result<()> {
    let plot = plot(job, &job.scores()?)?;
    job.save_plot("cactus", plot)
}

pub(super) fn plot(job: &Job, rows: &[Row]) -> Result<Option<Plot>> {
    if rows.is_empty() {
        return Ok(None);
    }
    let cumulative = |(name, times): (String, Vec<f64>)| {
        let sums = times.into_iter().scan((0.0, 0.0), |(solved, sum), time| {
            (*solved, *sum) = (*solved + 1.0, *sum + time);
            Some((*solved, *sum))
        });
        (name, sums.collect::<Vec<_>>())
    };
    let series: Vec<_> = sorted_times(rows, job.solvers).into_iter().map(cumulative).collect();
    let points = || {
        series
            .iter()
            .flat_map(|(name, points)| points.iter().map(move |&(solved, sum)| (name, solved as i64, sum)))
    };
    let (x, y) = (
        Axis::counting("Instances solved", rows.len() as f64),
        Axis::seconds("Cumulative time (s)", points().map(|(.., sum)| sum), 1.5),
    );
    let columns = [("solver", Kind::Text), ("solved", Kind::Int), ("cumulative_seconds", Kind::Float)];
    Ok(Some(Plot {
        svg: lines(
            &format!("Cumulative solving time on {}", counted(rows.len(), "instance")),
            job.query,
            &x,
            &y,
            &series,
        )?,
        numbers: table_of(&columns, points().map(|(name, solved, sum)| json!([name, solved, rounded(sum)])))?,
    }))
}
