use crate::response::Response;
use datafusion::arrow::array::RecordBatch;
use results::{Answer, Mode, VIRTUAL_BEST};
use serde_json::{Value, json};

use super::comparison::{Comparison, Outcome, Row, rounded};
use super::groups::{Grouping, Key};
use super::{Extractor, Job};
use crate::error::Result;
use crate::store::Kind;

pub(super) const EXTRACTOR: Extractor = Extractor::new(
    "ResultsTable",
    "For each solver and the virtual best: its answers, how many are wrong, how many it alone solves, its time and its PAR-2",
    run,
)
.of_solvers().with_groups();

const COUNTS: [&str; 7] = ["sat", "unsat", "unknown", "timeouts", "errors", "wrong", "alone"];

fn run(job: &Job) -> Result<Response> {
    let groups = job.comparison_by_group()?;
    if groups.is_empty() {
        return job.nothing();
    }
    Ok(Response::of_batch(table(job, &job.grouping, &groups)?))
}

/// The fastest solution, or else the most harmless way of failing.
fn best(row: &Row) -> Option<&Outcome> {
    let harm = |outcome: &Outcome| {
        (
            !outcome.is_solved(),
            outcome.wrong,
            [Answer::Timeout, Answer::Unknown].iter().position(|&mild| mild == outcome.result).unwrap_or(2),
        )
    };
    let cost = |outcome: &Outcome| outcome.par2().unwrap_or(f64::INFINITY);
    row.outcomes.iter().min_by(|a, b| {
        harm(a).cmp(&harm(b)).then(cost(a).total_cmp(&cost(b))).then(b.queries.cmp(&a.queries))
    })
}

fn line(name: &str, outcomes: &[&Outcome], alone: Option<usize>, par2: Option<f64>, queries: i64) -> Value {
    let count_queries =
        |kind: usize| outcomes.iter().filter_map(|outcome| Some(outcome.queries?[kind])).sum::<i64>();
    let said =
        |answers: &[Answer]| outcomes.iter().filter(|outcome| answers.contains(&outcome.result)).count();
    let wrong = outcomes.iter().filter(|outcome| outcome.wrong).count();
    let seconds = rounded(outcomes.iter().filter_map(|outcome| outcome.seconds).sum());
    json!([
        name,
        said(&[Answer::Sat]),
        said(&[Answer::Unsat]),
        said(&[Answer::Unknown]),
        said(&[Answer::Timeout]),
        said(&[Answer::Error, Answer::Memout]),
        wrong,
        alone,
        seconds,
        par2.map(rounded),
        queries,
        count_queries(0),
        count_queries(1)
    ])
}

fn lines(Comparison { rows, solvers, .. }: &Comparison) -> Vec<Value> {
    let queries = rows.iter().map(|row| row.queries).sum();
    let own = |(index, (name, _)): (usize, &(String, _))| {
        let outcomes: Vec<&Outcome> = rows.iter().map(|row| &row.outcomes[index]).collect();
        let alone = |row: &&Row| {
            row.outcomes.iter().enumerate().all(|(other, outcome)| outcome.is_solved() == (other == index))
        };
        line(
            name,
            &outcomes,
            Some(rows.iter().filter(alone).count()),
            outcomes.iter().map(|outcome| outcome.par2()).sum(),
            queries,
        )
    };
    let least = rows
        .iter()
        .map(|row| row.outcomes.iter().filter_map(|outcome| outcome.par2()).min_by(f64::total_cmp))
        .sum();
    let virtual_best =
        line(VIRTUAL_BEST, &rows.iter().filter_map(best).collect::<Vec<_>>(), None, least, queries);
    solvers.iter().enumerate().map(own).chain([virtual_best]).collect()
}

pub(super) fn table(job: &Job, grouping: &Grouping, groups: &[(Key, Comparison)]) -> Result<RecordBatch> {
    let counts = COUNTS.map(|name| (name, Kind::Int));
    let mut columns =
        [&[("solver", Kind::Text)][..], &counts, &[("seconds", Kind::Float), ("par2", Kind::Float)]].concat();
    if job.solvers.iter().any(|solver| solver.mode != Mode::Plain) {
        columns.extend(["queries", "correct_queries", "wrong_queries"].map(|name| (name, Kind::Int)));
    }
    grouping.table(
        &columns,
        groups.iter().flat_map(|(key, group)| lines(group).into_iter().map(|line| key.before(line))),
    )
}
