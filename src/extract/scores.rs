//! Scores as SMT-COMP counts them. Millions of outcomes may go into them, so they are summed as they are read.

use datafusion::arrow::array::RecordBatch;
use datafusion::prelude::ident;
use progress::{DiagnosticKind, counted};
use results::{Answer, Basis, Mode, Score, Scoring};
use serde_json::json;

use super::comparison::{rounded, tell_doubts};
use super::groups::Key;
use super::members::{CommonLimit, Limits, Members};
use super::{Extractor, Job, Parameter};
use crate::engine::scan;
use crate::error::{Error, Result};
use crate::response::Response;
use crate::store::{Columns, Kind, Table};

pub(super) const EXTRACTOR: Extractor = Extractor {
    parameters: &[Parameter::Scoring],
    ..Extractor::new(
        "Scores",
        "The errors, correct answers and times of each solver as SMT-COMP counts them, the best first. \
         The kind is `parallel` if left out, or `sequential`, `sat`, `unsat` or `24s`",
        run,
    )
    .of_solvers()
    .with_groups()
};

/// What one solver did in one group.
#[derive(Clone, Default)]
struct Tally {
    score: Score,
    /// The instances on which it has a result.
    results: usize,
}

struct Sums<'a> {
    job: &'a Job<'a>,
    members: &'a Members,
    /// Without one, each outcome stands under its own.
    time_limit: Option<f64>,
    /// By the group and then the solver.
    tallies: Vec<Vec<Tally>>,
    limits: Vec<Limits>,
    /// For each member, whether it is left out because nothing settles a dispute on it.
    is_unsettled: Vec<bool>,
    to_refresh: usize,
    starved: usize,
}

const COLUMNS: [&str; 15] = [
    "formula",
    "solver",
    "result",
    "seconds",
    "cpu_seconds",
    "time_limit",
    "correct",
    "wrong",
    "verdict",
    "basis",
    "disputed",
    "correct_queries",
    "wrong_queries",
    "needs_refresh",
    "starved",
];

impl<'a> Sums<'a> {
    fn of(job: &'a Job, members: &'a Members, time_limit: Option<f64>) -> Result<Self> {
        let solvers = job.solvers.len();
        let mut sums = Sums {
            job,
            members,
            time_limit,
            tallies: vec![
                vec![
                    Tally { score: Score { cpu: Some(0.0), ..Score::default() }, results: 0 };
                    solvers
                ];
                members.keys.len()
            ],
            limits: vec![Limits::default(); solvers],
            is_unsettled: vec![false; members.groups.len()],
            to_refresh: 0,
            starved: 0,
        };
        let outcomes = |own| Ok(scan(Table::Outcomes)?.filter(own)?.project(COLUMNS.map(ident))?);
        members.each_outcome(job.engine, job.solvers, outcomes, |batch, rows| sums.add(batch, rows))?;
        Ok(sums)
    }

    fn add(&mut self, batch: &RecordBatch, rows: &[(usize, usize)]) {
        let [result, verdict, basis] = ["result", "verdict", "basis"].map(|name| batch.texts(name));
        let [seconds, cpu_seconds, own_limit] =
            ["seconds", "cpu_seconds", "time_limit"].map(|name| batch.floats(name));
        let [formula, correct_queries, wrong_queries] =
            ["formula", "correct_queries", "wrong_queries"].map(|name| batch.ints(name));
        let [correct, wrong, disputed, needs_refresh, starved] =
            ["correct", "wrong", "disputed", "needs_refresh", "starved"].map(|name| batch.bools(name));
        let (scoring, members) = (self.job.scoring, self.members);
        let status = members.batch.texts("status");
        for &(row, solver) in rows {
            let is_timeout = result(row) == Some(Answer::Timeout.name());
            self.limits[solver].note(own_limit(row), is_timeout);
            // A timeout under a lower limit says nothing about this one.
            if is_timeout && own_limit(row).is_some_and(|own| Some(own) < self.time_limit) {
                continue;
            }
            let time =
                if scoring == Scoring::Sequential { cpu_seconds(row).or(seconds(row)) } else { seconds(row) };
            let deadlines = [self.time_limit.or(own_limit(row)), scoring.deadline()];
            let is_in_time = deadlines.iter().flatten().all(|&deadline| time <= Some(deadline));
            let counts =
                is_in_time && scoring.verdict().is_none_or(|wanted| verdict(row) == Some(wanted.name()));
            let [right, errors] = match correct_queries(row).zip(wrong_queries(row)) {
                Some(queries) => queries.into(),
                None => [correct(row), wrong(row)].map(|holds| i64::from(counts && holds == Some(true))),
            };
            let is_open = disputed(row) == Some(true)
                && correct_queries(row).is_none()
                && !matches!(basis(row).and_then(Basis::named), Some(Basis::Model | Basis::Reference));
            for position in members.of(formula(row)) {
                self.to_refresh += usize::from(needs_refresh(row) == Some(true));
                self.starved += usize::from(starved(row) == Some(true));
                let Tally { score, results } = &mut self.tallies[members.groups[position]][solver];
                *results += 1;
                if is_open && status(position).and_then(Answer::named).and_then(Answer::decided).is_none() {
                    self.is_unsettled[position] = true;
                    continue;
                }
                (score.correct, score.errors) = (score.correct + right, score.errors + errors);
                if right > 0 {
                    score.wall += seconds(row).unwrap_or(0.0);
                    score.cpu = score.cpu.zip(cpu_seconds(row)).map(|(sum, own)| sum + own);
                }
            }
        }
    }

    /// Says how many instances are left out, and where the solvers of one group have different numbers of results.
    fn tell(&self) {
        let (progress, mode) = (self.job.progress, self.job.settings.mode);
        if let unsettled @ 1.. = self.is_unsettled.iter().filter(|&&is_unsettled| is_unsettled).count() {
            let instances = counted(unsettled, "instance");
            progress.warn(&format!("Left out {instances} on which solvers disagree, and which no model, known answer or status settles."));
        }
        let mut lacking = vec![0; self.job.solvers.len()];
        for tallies in &self.tallies {
            let most = tallies.iter().map(|tally| tally.results).max().unwrap_or(0);
            let present = lacking.iter_mut().zip(tallies).filter(|(_, tally)| tally.results > 0);
            present.for_each(|(lacking, tally)| *lacking += most - tally.results);
        }
        for (solver, lacking) in self.job.solvers.iter().zip(lacking).filter(|&(_, lacking)| lacking > 0) {
            let message = format!(
                "{} has {} fewer than another solver beside it.",
                solver.name,
                counted(lacking, "result")
            );
            progress.report(DiagnosticKind::MissingResults, &message);
        }
        let queries = (0..self.members.groups.len()).map(self.members.batch.ints("queries"));
        let with_further_queries = queries.filter(|&queries| queries > Some(1) && mode == Mode::Plain);
        tell_doubts(progress, self.to_refresh, self.starved, with_further_queries.count());
    }
}

fn run(job: &Job) -> Result<Response> {
    let (scoring, mode) = (job.scoring, job.settings.mode);
    if mode != Mode::Plain && scoring != Scoring::Parallel {
        return Err(Error::Usage(format!(
            "runs of all queries have only the parallel score, not `{scoring}`"
        )));
    }
    let members = Members::read(job.engine, job.selection, &job.grouping, &["status", "queries"])?;
    let read = |time_limit| {
        Sums::of(job, &members, time_limit).map(|mut sums| {
            let limits = std::mem::take(&mut sums.limits);
            (sums, limits)
        })
    };
    let (sums, limit) = CommonLimit::read(job.solvers, read)?;
    limit.tell(job.progress);
    sums.tell();

    let mut lines = Vec::new();
    for (key, tallies) in members.keys.iter().zip(&sums.tallies) {
        let present = job.solvers.iter().zip(tallies).filter(|(_, tally)| tally.results > 0);
        lines.extend(present.map(|(solver, tally)| (key, tally.score, &solver.name)));
    }
    if lines.is_empty() {
        return job.nothing();
    }
    lines.sort_by(|a, b| a.0.compare(b.0).then(scoring.compare(&a.1, &b.1)).then(a.2.cmp(b.2)));
    let row = |(key, Score { errors, correct, wall, cpu }, solver): (&Key, Score, _)| {
        key.before(json!([solver, errors, correct, rounded(wall), cpu.map(rounded)]))
    };
    let columns = [
        ("solver", Kind::Text),
        ("errors", Kind::Int),
        ("correct", Kind::Int),
        ("wall", Kind::Float),
        ("cpu", Kind::Float),
    ];
    Ok(Response::of_batch(job.grouping.table(&columns, lines.into_iter().map(row))?))
}
