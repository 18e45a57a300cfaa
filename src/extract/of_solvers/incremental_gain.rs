use datafusion::prelude::{JoinType, ident};
use plot::{Axis, Mark, Series, lines};
use results::Purpose;

use crate::engine::{NamedSolver, column};
use crate::error::Result;
use crate::extract::standings::comparison::rounded;
use crate::extract::{Extractor, Job, Need, Shows};
use crate::qlang::instance;
use crate::response::Response;
use crate::store::{Columns, batch_of};

pub(super) const EXTRACTOR: Extractor = Extractor {
    shows: Shows::Solvers,
    needs: &[Need::ResultsIn(Purpose::INCREMENTAL), Need::ResultsIn(Purpose::SEPARATE)],
    ..Extractor::new(
        "IncrementalGain",
        "For each solver its time in one process and with each query alone, on the queries that it decides both ways, \
         with the share of repeated queries and a plot of the cumulative time",
        run,
    )
};

rows::row! {
    struct Gain<'a> {
        solver: &'a str,
        queries: usize,
        incremental: f64,
        separate: f64,
        ratio: Option<f64>,
        repeated: Option<f64>,
    }
}

rows::row! {
    struct Point<'a> {
        solver: &'a str,
        mode: Purpose,
        queries: i64,
        cumulative_seconds: f64,
    }
}

/// A query that one solver decided in both modes.
struct Timed {
    /// Incrementally, and alone.
    seconds: [f64; 2],
    is_repeated: bool,
}

/// In the order of the instances' names, and of the queries in each.
fn decided_both_ways(job: &Job, modes: [&NamedSolver; 2]) -> Result<Vec<Timed>> {
    let decided = |solver: &NamedSolver| -> Result<_> {
        let rows = solver.query_standings(None)?.filter(ident("correct"))?;
        Ok(rows.project(["formula", "query", "seconds", "is_repeated"].map(ident))?)
    };
    let mut selection = job.selection.readable();
    let together = selection.join(decided(modes[0])?, "formula")?;
    let alone = decided(modes[1])?.alias("alone")?.build()?;
    let is_same = |key| together.column(key).eq(column("alone", key));
    let both = selection.rows()?.join_on(alone, JoinType::Inner, ["formula", "query"].map(is_same))?;
    let times = [together.column("seconds").alias("together"), column("alone", "seconds").alias("alone")];
    let both = both.project(
        [instance("name"), together.column("query"), column("alone", "is_repeated")].into_iter().chain(times),
    )?;
    let batch = job.engine.collect(both.sort_by(["name", "query"].map(ident))?)?;
    let together = batch.floats("together");
    let alone = batch.floats("alone");
    let is_repeated = batch.bools("is_repeated");
    let timed = |row| Some(Timed { seconds: [together(row)?, alone(row)?], is_repeated: is_repeated(row)? });
    Ok((0..batch.num_rows()).filter_map(timed).collect())
}

fn run(job: &Job) -> Result<Response> {
    let (incremental, separate) = job.solvers.split_at(job.solvers.len() / 2);
    let mut rows = Vec::new();
    let mut series = Vec::new();
    let mut records = Vec::new();
    for modes in incremental.iter().zip(separate).map(<[_; 2]>::from) {
        let queries = decided_both_ways(job, modes)?;
        let name = &modes[0].name;
        let mut totals = [0.0; 2];
        for (index, solver) in modes.into_iter().enumerate() {
            let mut points = Vec::new();
            for (query, count) in queries.iter().zip(1_i32..) {
                totals[index] += query.seconds[index];
                points.push((f64::from(count), totals[index]));
                records.push(Point {
                    solver: name,
                    mode: solver.runs.purpose,
                    queries: count.into(),
                    cumulative_seconds: rounded(totals[index]),
                });
            }
            series.push(Series {
                name: format!("{name}, {}", solver.runs.purpose),
                mark: Mark::nth(series.len()),
                points,
            });
        }
        let repeated = queries.iter().filter(|query| query.is_repeated).count() as f64 / queries.len() as f64;
        let [together, alone] = totals;
        rows.push(Gain {
            solver: name,
            queries: queries.len(),
            incremental: rounded(together),
            separate: rounded(alone),
            ratio: Some(rounded(alone / together)).filter(|ratio| ratio.is_finite()),
            repeated: Some(rounded(repeated)).filter(|share| share.is_finite()),
        });
    }

    let files = save_plot(job, &series, records)?.files;
    files.iter().for_each(|path| job.progress.note(&format!("Wrote {}", path.display())));
    Ok(Response { files, ..Response::of_batch(batch_of::<Gain>(rows)?) })
}

fn save_plot(job: &Job, series: &[Series], records: Vec<Point>) -> Result<Response> {
    let Some(longest @ 1..) = series.iter().map(|line| line.points.len()).max() else { return job.nothing() };
    let sums = series.iter().flat_map(|line| &line.points).map(|&(_, sum)| sum);
    let x = Axis::counting("Queries, in the order of the scripts", longest as f64);
    let y = Axis::seconds("Cumulative time (s)", sums, 1.5);
    let picture = lines(
        &job.style.look("Incremental solving against separate queries", &job.query.text),
        &x,
        &y,
        series,
    )?;
    job.save_plot("incremental-gain", &picture, &batch_of::<Point>(records)?)
}
