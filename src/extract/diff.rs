//! What changed between an old solver and a new one, on the instances that both ran.

use datafusion::arrow::array::RecordBatch;
use progress::counted;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use results::{Change, Showing};
use serde_json::{Value, json};

use super::comparison::{Outcome, Row, by_key, rounded};
use super::groups::Key;
use super::{Extractor, Job, Parameter};
use crate::error::{Error, Result};
use crate::response::Response;
use crate::store::Kind;

pub(super) const COUNTS: Extractor = Extractor {
    parameters: &[Parameter::Solver; 2],
    ..Extractor::new(
        "Diff",
        "How many instances are newly wrong, lost, gained, slower and faster with the second solver, and which, with the change in PAR-2",
        counts,
    )
    .with_groups()
};

pub(super) const CHANGES: Extractor = Extractor {
    parameters: &[Parameter::Solver; 2],
    ..Extractor::new(
        "Changes",
        "Only the list of `Diff`: each instance that has changed, with both answers and times",
        changes,
    )
    .with_groups()
};

/// How often the instances are drawn again for the interval.
const RESAMPLES: u64 = 1000;

fn showing(outcome: &Outcome) -> Showing {
    match outcome.solved_in() {
        Some(median) => {
            let [least, most] = outcome.spread.map(|time| time.unwrap_or(median));
            Showing::Solved { least, median, most }
        }
        None if outcome.wrong => Showing::Wrong,
        None => Showing::Unsolved,
    }
}

fn change(job: &Job, row: &Row) -> Option<Change> {
    job.threshold.change(showing(&row.outcomes[0]), showing(&row.outcomes[1]))
}

/// The range that holds the sum of `differences` in 95% of the samples that are drawn from them with replacement.
fn interval(differences: &[f64]) -> [f64; 2] {
    let resampled = |seed| {
        let mut random = SmallRng::seed_from_u64(seed);
        differences.iter().map(|_| differences[random.random_range(0..differences.len())]).sum()
    };
    let mut sums: Vec<f64> = (0..RESAMPLES).into_par_iter().map(resampled).collect();
    sums.sort_by(f64::total_cmp);
    let tail = sums.len() / 40;
    [sums[tail], sums[sums.len() - 1 - tail]]
}

/// The PAR-2 of the old solver and of the new one, their difference, and its interval. It needs a time limit.
fn par2(rows: &[&Row]) -> Option<[f64; 5]> {
    let pairs = rows.iter().map(|row| row.outcomes[0].par2().zip(row.outcomes[1].par2()));
    let (old, new): (Vec<f64>, Vec<f64>) = pairs.collect::<Option<_>>()?;
    let [low, high] = interval(&Vec::from_iter(old.iter().zip(&new).map(|(old, new)| new - old)));
    let [old, new] = [old, new].map(|scores| scores.iter().sum::<f64>());
    Some([old, new, new - old, low, high].map(rounded))
}

fn count_each_kind(job: &Job, rows: &[&Row]) -> Vec<usize> {
    Change::ALL.iter().map(|&kind| rows.iter().filter(|row| change(job, row) == Some(kind)).count()).collect()
}

/// The rows on which both solvers have a result.
fn common_rows(job: &Job) -> Result<Vec<Row>> {
    let rows = job.comparison()?.common(job.progress).rows;
    if rows.is_empty() {
        let (old, new) = (&job.solvers[0].name, &job.solvers[1].name);
        return Err(Error::Failed(format!("no selected instance has results of both {old} and {new}")));
    }
    Ok(rows)
}

/// The worst kind of change comes first.
fn list(job: &Job, rows: &[&Row]) -> Result<RecordBatch> {
    let mut changed: Vec<(Change, &Row)> =
        rows.iter().filter_map(|&row| Some((change(job, row)?, row))).collect();
    changed.sort_by(|a, b| a.0.cmp(&b.0).then_with(|| a.1.key.compare(&b.1.key)));
    let record = |(kind, row): (Change, &Row)| {
        let (old, new) = (&row.outcomes[0], &row.outcomes[1]);
        row.key.before(json!([
            kind,
            row.name,
            old.result,
            old.seconds.map(rounded),
            new.result,
            new.seconds.map(rounded)
        ]))
    };
    let text = |name| (name, Kind::Text);
    let columns = [
        text("change"),
        text("instance"),
        text("old_result"),
        ("old_seconds", Kind::Float),
        text("new_result"),
        ("new_seconds", Kind::Float),
    ];
    job.grouping.table(&columns, changed.into_iter().map(record))
}

fn changes(job: &Job) -> Result<Response> {
    Ok(Response::of_batch(list(job, &Vec::from_iter(&common_rows(job)?))?))
}

fn caption(job: &Job, rows: &[&Row], par2: Option<[f64; 5]>) -> String {
    let kinds = count_each_kind(job, rows)
        .into_iter()
        .zip(Change::ALL)
        .map(|(count, kind)| format!("{count} {kind}"));
    let (old, new, instances) = (&job.solvers[0].name, &job.solvers[1].name, counted(rows.len(), "instance"));
    let mut caption = format!("From {old} to {new} on {instances}: {}.", Vec::from_iter(kinds).join(", "));
    if let Some([old, new, change, low, high]) = par2 {
        caption += &format!(
            "\nPAR-2 goes from {old:.1} s to {new:.1} s: {change:+.1} s, with a 95% interval of {low:+.1} to {high:+.1} s."
        );
    }
    caption
}

fn counts(job: &Job) -> Result<Response> {
    let groups = by_key(common_rows(job)?);
    let all: Vec<&Row> = groups.values().flatten().collect();
    let overall = par2(&all);
    let line = |(key, rows): (&Key, &Vec<Row>)| {
        let rows = Vec::from_iter(rows);
        let scores = if groups.len() == 1 { overall } else { par2(&rows) };
        let counts = [rows.len()].into_iter().chain(count_each_kind(job, &rows)).map(Value::from);
        key.before(counts.chain(scores.into_iter().flatten().map(Value::from)).collect())
    };
    let counts = ["instances"]
        .into_iter()
        .chain(Change::ALL.iter().map(|kind| kind.name()))
        .map(|name| (name, Kind::Int));
    let scores =
        ["par2_old", "par2_new", "par2_change", "par2_low", "par2_high"].map(|name| (name, Kind::Float));
    let table = job.grouping.table(&Vec::from_iter(counts.chain(scores)), groups.iter().map(line))?;
    Ok(Response {
        caption: Some(caption(job, &all, overall)),
        details: Some(list(job, &all)?),
        ..Response::of_batch(table)
    })
}
