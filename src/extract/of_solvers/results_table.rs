use std::cmp::Reverse;

use datafusion::arrow::array::RecordBatch;
use results::{Answer, Mode, Standing, VIRTUAL_BEST};
use serde_json::{Value, json};

use crate::error::Result;
use crate::extract::groups::{Grouping, Key};
use crate::extract::standings::comparison::{Comparison, Outcome, Row, rounded};
use crate::extract::{Extractor, Job};
use crate::response::Response;
use crate::store::Kind;

pub(super) const EXTRACTOR: Extractor = Extractor::new(
    "ResultsTable",
    "For each solver and the virtual best: its answers, how many are wrong, how many it alone solves, its time and its \
     PAR-2, the queries if there are scripts, and how many instances are disputed and solved",
    run,
)
.of_solvers().on_shared_instances().with_groups();

const COUNTS: [&str; 7] = ["sat", "unsat", "unknown", "timeouts", "errors", "wrong", "alone"];
const OF_SCRIPTS: [&str; 3] = ["queries", "correct_queries", "wrong_queries"];

fn run(job: &Job) -> Result<Response> {
    let groups = job.comparison_by_group()?;
    if groups.is_empty() {
        return job.nothing();
    }
    Ok(Response::of_batch(table(job, job.grouping, &groups)?))
}

/// The one with the most correct queries. Among those the fastest solution, or else the most harmless way of failing.
fn best(row: &Row) -> Option<&Outcome> {
    let rank = |outcome: &Outcome| {
        let mildness = [Answer::Timeout, Answer::Unknown].iter().position(|&mild| mild == outcome.result);
        let harm = (
            outcome.standing == Standing::Wrong,
            outcome.standing != Standing::Disputed,
            mildness.unwrap_or(2),
        );
        (Reverse(outcome.query_counts()[0]), !outcome.is_solved(), harm)
    };
    let cost = |outcome: &Outcome| outcome.par2.unwrap_or(f64::INFINITY);
    row.outcomes.iter().min_by(|a, b| rank(a).cmp(&rank(b)).then(cost(a).total_cmp(&cost(b))))
}

/// `queries` is their number on all rows, if the table has columns for them.
fn line(name: &str, outcomes: &[&Outcome], alone: Option<usize>, queries: Option<Option<i64>>) -> Value {
    let said = |answers: &[Answer]| {
        json!(outcomes.iter().filter(|outcome| answers.contains(&outcome.result)).count())
    };
    let standing = |wanted| json!(outcomes.iter().filter(|outcome| outcome.standing == wanted).count());
    let mut cells = vec![
        json!(name),
        said(&[Answer::Sat]),
        said(&[Answer::Unsat]),
        said(&[Answer::Unknown]),
        said(&[Answer::Timeout]),
        said(&[Answer::Error, Answer::Memout]),
        standing(Standing::Wrong),
        json!(alone),
        json!(rounded(outcomes.iter().filter_map(|outcome| outcome.seconds).sum())),
        json!(outcomes.iter().map(|outcome| outcome.par2).sum::<Option<f64>>().map(rounded)),
    ];
    if let Some(queries) = queries {
        let count =
            |kind: usize| json!(outcomes.iter().map(|outcome| outcome.query_counts()[kind]).sum::<i64>());
        cells.extend([json!(queries), count(0), count(1)]);
    }
    cells.extend([standing(Standing::Disputed), standing(Standing::Correct)]);
    cells.into()
}

fn lines(Comparison { rows, solvers, .. }: &Comparison, shows_queries: bool) -> Vec<Value> {
    let queries = shows_queries.then(|| rows.iter().map(|row| row.queries).sum());
    let of_solver = |(index, (name, _)): (usize, &(String, _))| {
        let outcomes: Vec<&Outcome> = rows.iter().map(|row| &row.outcomes[index]).collect();
        let is_alone = |row: &&Row| {
            row.outcomes.iter().enumerate().all(|(other, outcome)| outcome.is_solved() == (other == index))
        };
        line(name, &outcomes, Some(rows.iter().filter(is_alone).count()), queries)
    };
    let virtual_best = line(VIRTUAL_BEST, &rows.iter().filter_map(best).collect::<Vec<_>>(), None, queries);
    solvers.iter().enumerate().map(of_solver).chain([virtual_best]).collect()
}

pub(super) fn table(job: &Job, grouping: &Grouping, groups: &[(Key, Comparison)]) -> Result<RecordBatch> {
    let mut outcomes = groups.iter().flat_map(|(_, group)| &group.rows).flat_map(|row| &row.outcomes);
    let shows_queries = outcomes.any(|outcome| outcome.correct_queries.is_some())
        || job.solvers.iter().any(|solver| matches!(solver.mode, Mode::Incremental | Mode::Separate));
    let count = |name| (name, Kind::Int);
    let mut columns = vec![("solver", Kind::Text)];
    columns.extend(COUNTS.map(count));
    columns.extend([("seconds", Kind::Float), ("par2", Kind::Float)]);
    columns.extend(OF_SCRIPTS.map(count).into_iter().filter(|_| shows_queries));
    columns.extend(["disputed", "solved"].map(count));
    let of_group = |(key, group): &(Key, Comparison)| {
        lines(group, shows_queries).into_iter().map(|line| key.before(line)).collect::<Vec<_>>()
    };
    grouping.table(&columns, groups.iter().flat_map(of_group))
}
