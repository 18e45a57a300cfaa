use plot::{Axis, Series, lines};

use crate::error::Result;
use crate::extract::picture::{Panel, Plotted};
use crate::extract::standings::comparison::{Comparison, SolvedTimes};
use crate::extract::{Extractor, Job};
use crate::response::Response;
use crate::store::batch_of;

pub(super) const EXTRACTOR: Extractor =
    Extractor::new("CdfPlot", "For each solver, the share of instances that it solves within a time", run)
        .of_solvers()
        .on_shared_instances()
        .with_groups();

rows::row! {
    struct Step<'a> {
        solver: &'a str,
        seconds: f64,
        solved: usize,
        percent: f64,
    }
}

fn run(job: &Job) -> Result<Response> {
    let panels =
        job.comparison_by_group()?.into_iter().map(|(key, comparison)| Ok((key, panel(&comparison)?)));
    job.save_panels("cdf", panels.collect::<Result<_>>()?)
}

pub(super) fn panel(comparison: &Comparison) -> Result<Plotted> {
    let rows = &comparison.rows;
    let percent = |solved: usize| 100.0 * solved as f64 / rows.len() as f64;
    let solvers = comparison.solved_times();
    let times = solvers.iter().flat_map(|solver| &solver.times).copied();
    let x = Axis::seconds("Time for each instance (s)", times.chain(comparison.limits.of_times()), 1.0);
    let mut series = Vec::new();
    let mut steps = Vec::new();
    for SolvedTimes { name, mark, times } in &solvers {
        let mut points = Vec::new();
        let mut solved = 0;
        for equal in times.chunk_by(|a, b| a == b) {
            points.extend([(equal[0], percent(solved)), (equal[0], percent(solved + equal.len()))]);
            solved += equal.len();
            steps.push(Step { solver: name, seconds: equal[0], solved, percent: percent(solved) });
        }
        points.push((x.range.end, percent(solved)));
        series.push(Series { name: name.clone(), mark: *mark, points });
    }
    let draw =
        Box::new(move |look: &_| lines(look, &x, &Axis::counting("Instances solved (%)", 100.0), &series));
    Ok((
        Panel { topic: "Share solved within a time".into(), subject: comparison.subject(), draw },
        batch_of::<Step>(steps)?,
    ))
}
