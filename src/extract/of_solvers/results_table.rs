use std::cmp::{Ordering, Reverse};

use datafusion::arrow::array::RecordBatch;
use results::{Answer, Purpose, Standing, VIRTUAL_BEST};

use crate::error::Result;
use crate::extract::groups::{Grouping, Key};
use crate::extract::standings::comparison::{Comparison, Performance, Row, rounded};
use crate::extract::{Extractor, Job};
use crate::response::Response;
use crate::store::without_columns;

pub(super) const EXTRACTOR: Extractor = Extractor::new(
    "ResultsTable",
    "For each solver and the virtual best: its answers, how many are wrong, how many it alone solves, its time and its \
     PAR-2, the queries if there are scripts, and how many instances are disputed and solved",
    run,
)
.of_solvers().on_shared_instances().with_groups();

rows::row! {
    struct Line<'a> {
        solver: &'a str,
        sat: usize,
        unsat: usize,
        unknown: usize,
        timeouts: usize,
        errors: usize,
        wrong: usize,
        alone: Option<usize>,
        seconds: f64,
        par2: Option<f64>,
        queries: Option<i64>,
        correct_queries: i64,
        wrong_queries: i64,
        disputed: usize,
        solved: usize,
    }
}

/// The columns that only a table with scripts has.
const OF_SCRIPTS: [&str; 3] = ["queries", "correct_queries", "wrong_queries"];

fn run(job: &Job) -> Result<Response> {
    let groups = job.comparison_by_group()?;
    if groups.is_empty() {
        return job.nothing();
    }
    Ok(Response::of_batch(table(job, job.grouping, &groups)?))
}

/// The one with the most correct queries. Among those the fastest solution, or else the most harmless way of failing.
fn best(row: &Row) -> Option<&Performance> {
    let rank = |outcome: &Performance| {
        let mildness = [Answer::Timeout, Answer::Unknown].iter().position(|&mild| mild == outcome.result);
        let harm = (
            outcome.standing() == Standing::Wrong,
            outcome.standing() != Standing::Disputed,
            mildness.unwrap_or(2),
        );
        (Reverse(outcome.correct_queries), !outcome.is_solved(), harm)
    };
    // The order of the solvers must not decide a tie.
    let costs =
        |outcome: &Performance| [outcome.par2(), outcome.seconds].map(|time| time.unwrap_or(f64::INFINITY));
    row.outcomes.iter().min_by(|a, b| {
        let by_time = costs(a).partial_cmp(&costs(b)).unwrap_or(Ordering::Equal);
        rank(a).cmp(&rank(b)).then(by_time).then(a.result.cmp(&b.result))
    })
}

fn line<'a>(
    solver: &'a str,
    outcomes: &[&Performance],
    alone: Option<usize>,
    queries: Option<i64>,
) -> Line<'a> {
    let said = |answer| outcomes.iter().filter(|outcome| outcome.result == answer).count();
    let standing = |wanted| outcomes.iter().filter(|outcome| outcome.standing() == wanted).count();
    Line {
        solver,
        sat: said(Answer::Sat),
        unsat: said(Answer::Unsat),
        unknown: said(Answer::Unknown),
        timeouts: said(Answer::Timeout),
        errors: said(Answer::Error) + said(Answer::Memout),
        wrong: standing(Standing::Wrong),
        alone,
        seconds: rounded(outcomes.iter().filter_map(|outcome| outcome.seconds).sum()),
        par2: outcomes.iter().map(|outcome| outcome.par2()).sum::<Option<f64>>().map(rounded),
        queries,
        correct_queries: outcomes.iter().map(|outcome| outcome.correct_queries).sum(),
        wrong_queries: outcomes.iter().map(|outcome| outcome.wrong_queries).sum(),
        disputed: standing(Standing::Disputed),
        solved: standing(Standing::Correct),
    }
}

fn lines(Comparison { rows, solvers, .. }: &Comparison, is_ranked: bool) -> Vec<Line<'_>> {
    let queries = rows.iter().map(|row| row.queries).sum();

    let of_solver = |index: usize| {
        let outcomes: Vec<&Performance> = rows.iter().map(|row| &row.outcomes[index]).collect();
        let is_alone = |row: &&Row| {
            row.outcomes.iter().enumerate().all(|(other, outcome)| outcome.is_solved() == (other == index))
        };
        line(&solvers[index].0, &outcomes, Some(rows.iter().filter(is_alone).count()), queries)
    };
    let virtual_best = line(VIRTUAL_BEST, &rows.iter().filter_map(best).collect::<Vec<_>>(), None, queries);
    let mut lines = Vec::from_iter((0..solvers.len()).map(of_solver));
    if is_ranked {
        let par2 = |line: &Line| line.par2.unwrap_or(f64::INFINITY);
        lines.sort_by(|one, other| one.wrong.cmp(&other.wrong).then(par2(one).total_cmp(&par2(other))));
    }
    lines.push(virtual_best);
    lines
}

pub(super) fn table(job: &Job, grouping: &Grouping, groups: &[(Key, Comparison)]) -> Result<RecordBatch> {
    let mut outcomes = groups.iter().flat_map(|(_, group)| &group.rows).flat_map(|row| &row.outcomes);
    let shows_queries = outcomes.any(|outcome| outcome.coverage.is_of_script())
        || job
            .solvers
            .iter()
            .any(|solver| matches!(solver.runs.purpose, Purpose::INCREMENTAL | Purpose::SEPARATE));
    let lines = groups
        .iter()
        .flat_map(|(key, group)| lines(group, job.ranks_solvers).into_iter().map(move |line| (key, line)));
    Ok(without_columns(grouping.table(lines)?, if shows_queries { &[] } else { &OF_SCRIPTS }))
}
