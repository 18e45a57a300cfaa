use serde_json::json;

use super::chart::{Axis, lines};
use super::picture::Plot;
use super::scores::{Row, sorted_times};
use super::{Extractor, Job};
use crate::error::Result;
use crate::progress::counted;
use crate::store::{Kind, table_of};

pub(super) const EXTRACTOR: Extractor =
    Extractor::new("CdfPlot", "For each solver, the share of instances that it solves within a time", run)
        .of_solvers();

fn run(job: &mut Job) -> Result<()> {
    let plot = plot(job, &job.scores()?)?;
    job.save_plot("cdf", plot)
}

pub(super) fn plot(job: &Job, rows: &[Row]) -> Result<Option<Plot>> {
    if rows.is_empty() {
        return Ok(None);
    }
    let percent = |solved: usize| 100.0 * solved as f64 / rows.len() as f64;
    let times = sorted_times(rows, job.solvers);
    let limits = rows.iter().flat_map(|row| &row.outcomes).filter_map(|outcome| outcome.time_limit);
    let x = Axis::seconds(
        "Time for each instance (s)",
        times.iter().flat_map(|(_, times)| times).copied().chain(limits),
        1.0,
    );
    let (mut series, mut records) = (Vec::new(), Vec::new());
    for (name, times) in &times {
        let (mut points, mut solved) = (Vec::new(), 0);
        for equal in times.chunk_by(|a, b| a == b) {
            points.extend([(equal[0], percent(solved)), (equal[0], percent(solved + equal.len()))]);
            solved += equal.len();
            records.push(json!([name, equal[0], solved, percent(solved)]));
        }
        points.push((x.range.end, percent(solved)));
        series.push((name.clone(), points));
    }
    let title = format!("Share of {} solved within a time", counted(rows.len(), "instance"));
    let columns =
        [("solver", Kind::Text), ("seconds", Kind::Float), ("solved", Kind::Int), ("percent", Kind::Float)];
    Ok(Some(Plot {
        svg: lines(&title, job.query, &x, &Axis::counting("Instances solved (%)", 100.0), &series)?,
        numbers: table_of(&columns, records)?,
    }))
}
