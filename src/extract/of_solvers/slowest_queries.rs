use results::Answer;

use crate::error::Result;
use crate::extract::standings::answers::{Answers, lines_of};
use crate::extract::standings::comparison::rounded;
use crate::extract::{Extractor, Job, Parameter};
use crate::response::Response;
use crate::store::{FormulaSet, batch_of};

pub(super) const EXTRACTOR: Extractor = Extractor::new(
    "SlowestQueries",
    "For each solver the n queries that took longest, 20 by default, with their lines",
    run,
)
.of_solvers()
.taking(&[Parameter::Count]);

rows::row! {
    struct SlowQuery<'a> {
        name: &'a str,
        query: i64,
        line: Option<i64>,
        solver: &'a str,
        result: Answer,
        seconds: Option<f64>,
    }
}

fn run(job: &Job) -> Result<Response> {
    let count = job.counts.first().map_or(20, |&count| count as usize);
    let comparison = job.comparison()?;
    let formulas: FormulaSet = comparison.rows.iter().map(|row| row.formula).collect();
    let mut slowest = Vec::new();
    for (position, solver) in job.solvers.iter().enumerate() {
        let answers = Answers::read(job, position, &formulas, comparison.limits.seconds)?;
        let mut queries = Vec::new();
        for row in &comparison.rows {
            let only = row.outcome(position).filter(|outcome| !outcome.coverage.is_of_script());
            let showings =
                answers.of(row.formula).iter().copied().chain(only.map(|outcome| outcome.showing()));
            queries
                .extend((1_i64..).zip(showings).map(|(query, showing)| (row, query, showing, &solver.name)));
        }
        queries.sort_by(|(_, _, a, _), (_, _, b, _)| {
            b.seconds.unwrap_or(0.0).total_cmp(&a.seconds.unwrap_or(0.0))
        });
        slowest.extend(queries.into_iter().take(count));
    }
    let lines = lines_of(job, &slowest.iter().map(|(row, ..)| row.formula).collect())?;
    let rows = slowest.into_iter().map(|(row, query, showing, solver)| SlowQuery {
        name: &row.name,
        query,
        line: lines.get(&(row.formula, query)).copied(),
        solver,
        result: showing.answer,
        seconds: showing.seconds.map(rounded),
    });
    Ok(Response::of_batch(batch_of::<SlowQuery>(rows)?))
}
