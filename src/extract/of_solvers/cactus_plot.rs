use plot::{Axis, Series, lines};

use crate::error::Result;
use crate::extract::picture::{Panel, Plotted};
use crate::extract::standings::comparison::{Comparison, rounded};
use crate::extract::{Extractor, Job};
use crate::response::Response;
use crate::store::batch_of;

pub(super) const EXTRACTOR: Extractor = Extractor::new(
    "CactusPlot",
    "For each solver, the cumulative time of the instances that it solves, the fastest first",
    run,
)
.of_solvers()
.on_shared_instances()
.with_groups();

rows::row! {
    struct Point<'a> {
        solver: &'a str,
        solved: i64,
        cumulative_seconds: f64,
    }
}

fn run(job: &Job) -> Result<Response> {
    let panels =
        job.comparison_by_group()?.into_iter().map(|(key, comparison)| Ok((key, panel(&comparison)?)));
    job.save_panels("cactus", panels.collect::<Result<_>>()?)
}

pub(super) fn panel(comparison: &Comparison) -> Result<Plotted> {
    let mut series = Vec::new();

    for solver in comparison.solved_times() {
        let mut points = Vec::new();
        let mut sum = 0.0;
        for (time, solved) in solver.times.into_iter().zip(1..) {
            sum += time;
            points.push((f64::from(solved), sum));
        }
        series.push(Series { name: solver.name, mark: solver.mark, points });
    }
    let points = series.iter().flat_map(|line| {
        let point = |&(solved, sum): &(f64, f64)| Point {
            solver: &line.name,
            solved: solved as i64,
            cumulative_seconds: rounded(sum),
        };
        line.points.iter().map(point)
    });
    let numbers = batch_of::<Point>(points)?;
    let sums = series.iter().flat_map(|line| &line.points).map(|&(_, sum)| sum);
    let x = Axis::counting(
        "Instances solved",
        series.iter().map(|line| line.points.len()).max().unwrap_or(0) as f64,
    );
    let y = Axis::seconds("Cumulative time (s)", sums, 1.5);
    let draw = Box::new(move |look: &_| lines(look, &x, &y, &series));
    Ok((Panel { topic: "Cumulative solving time".into(), subject: comparison.subject(), draw }, numbers))
}
