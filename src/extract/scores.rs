//! Scores as SMT-COMP counts them. Millions of outcomes may go into them, so they are summed as they are read.

use datafusion::arrow::array::RecordBatch;
use datafusion::logical_expr::{Expr, Operator};
use datafusion::prelude::ident;
use indexmap::IndexSet;
use progress::{DiagnosticKind, counted};
use results::{Answer, Basis, Mode, Score, Scoring};
use serde_json::json;

use super::comparison::{rounded, tell_doubts, tell_limit};
use super::groups::Key;
use super::{Extractor, Job, Parameter};
use crate::engine::scan;
use crate::error::{Error, Result};
use crate::qlang::{NamedSolver, instance, junction};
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

/// A selected instance.
struct Member {
    formula: i64,
    /// A position among the keys.
    group: usize,
    has_status: bool,
    has_further_queries: bool,
}

/// The selected instances, sorted by formula.
struct Members {
    keys: IndexSet<Key>,
    all: Vec<Member>,
    /// For each formula id where its instances start in `all`.
    starts: Vec<usize>,
}

impl Members {
    fn read(job: &Job) -> Result<Members> {
        let columns =
            ["formula", "status", "queries"].map(instance).into_iter().chain(job.grouping.columns());
        let (mut keys, mut all) = (IndexSet::new(), Vec::new());
        for batch in job.engine.run(job.selection.readable().rows()?.project(columns)?)? {
            let batch = batch?;
            let (formula, status, queries) =
                (batch.ints("formula"), batch.texts("status"), batch.ints("queries"));
            for rows in job.grouping.stretches(&batch)? {
                let group = keys.insert_full(job.grouping.key(&batch, rows.start)).0;
                all.extend(rows.filter_map(|row| {
                    let has_status = status(row).and_then(Answer::named).is_some_and(Answer::is_decided);
                    Some(Member {
                        formula: formula(row)?,
                        group,
                        has_status,
                        has_further_queries: queries(row) > Some(1),
                    })
                }));
            }
        }
        all.sort_by_key(|member| member.formula);
        let mut starts = Vec::new();
        for (position, member) in all.iter().enumerate() {
            starts.resize(member.formula as usize + 1, position);
        }
        starts.push(all.len());
        Ok(Members { keys, all, starts })
    }

    /// The positions in `all` of the instances of `formula`.
    fn of(&self, formula: i64) -> std::ops::Range<usize> {
        self.starts.get(formula as usize..formula as usize + 2).map_or(0..0, |ends| ends[0]..ends[1])
    }
}

/// What one solver did in one group.
#[derive(Clone, Default)]
struct Tally {
    score: Score,
    /// The instances on which it has a result.
    results: usize,
}

/// What the time limit of one solver follows from.
#[derive(Clone, Default)]
struct Limits {
    lowest_timeout: Option<f64>,
    lowest: Option<f64>,
    highest: Option<f64>,
    has_results: bool,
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
            is_unsettled: vec![false; members.all.len()],
            to_refresh: 0,
            starved: 0,
        };
        // Two versions of one solver differ in more than the column `solver`, so each needs a scan of its own.
        let mut rest: Vec<(usize, &NamedSolver)> = job.solvers.iter().enumerate().collect();
        while !rest.is_empty() {
            let mut positions = foldhash::HashMap::default();
            rest.retain(|&(index, own)| *positions.entry(own.solver.as_str()).or_insert(index) != index);
            let owners: Vec<Expr> = positions.values().map(|&index| job.solvers[index].owns_row()).collect();
            let outcomes =
                scan(Table::Outcomes)?.filter(junction(owners, Operator::Or))?.project(COLUMNS.map(ident))?;
            for batch in job.engine.run(outcomes)? {
                sums.add(&batch?, |solver| positions[solver]);
            }
        }
        Ok(sums)
    }

    fn add(&mut self, batch: &RecordBatch, position_of: impl Fn(&str) -> usize) {
        let [solver, result, verdict, basis] =
            ["solver", "result", "verdict", "basis"].map(|name| batch.texts(name));
        let [seconds, cpu_seconds, own_limit] =
            ["seconds", "cpu_seconds", "time_limit"].map(|name| batch.floats(name));
        let [formula, correct_queries, wrong_queries] =
            ["formula", "correct_queries", "wrong_queries"].map(|name| batch.ints(name));
        let [correct, wrong, disputed, needs_refresh, starved] =
            ["correct", "wrong", "disputed", "needs_refresh", "starved"].map(|name| batch.bools(name));
        let (scoring, mut latest) = (self.job.scoring, (None, 0));
        for row in 0..batch.num_rows() {
            let members = formula(row).map_or(0..0, |formula| self.members.of(formula));
            if members.is_empty() {
                continue;
            }
            if latest.0 != solver(row) {
                latest = (solver(row), solver(row).map_or(0, &position_of));
            }
            let is_timeout = result(row) == Some(Answer::Timeout.name());
            self.limits[latest.1].note(own_limit(row), is_timeout);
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
            self.to_refresh += members.len() * usize::from(needs_refresh(row) == Some(true));
            self.starved += members.len() * usize::from(starved(row) == Some(true));
            for position in members {
                let Member { group, has_status, .. } = self.members.all[position];
                let Tally { score, results } = &mut self.tallies[group][latest.1];
                *results += 1;
                if is_open && !has_status {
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
        let with_further_queries =
            self.members.all.iter().filter(|own| own.has_further_queries && mode == Mode::Plain);
        tell_doubts(progress, self.to_refresh, self.starved, with_further_queries.count());
    }
}

impl Limits {
    fn note(&mut self, limit: Option<f64>, is_timeout: bool) {
        self.has_results = true;
        let Some(limit) = limit else { return };
        let lower = |known: Option<f64>| Some(known.map_or(limit, |known| known.min(limit)));
        (self.lowest, self.highest) =
            (lower(self.lowest), Some(self.highest.map_or(limit, |known| known.max(limit))));
        if is_timeout {
            self.lowest_timeout = lower(self.lowest_timeout);
        }
    }
}

fn run(job: &Job) -> Result<Response> {
    let (scoring, mode) = (job.scoring, job.settings.mode);
    if mode != Mode::Plain && scoring != Scoring::Parallel {
        return Err(Error::Usage(format!(
            "runs of all queries have only the parallel score, not `{scoring}`"
        )));
    }
    let members = Members::read(job)?;
    let asked = job.solvers.iter().filter_map(|solver| solver.time_limit).reduce(f64::min);
    let mut sums = Sums::of(job, &members, asked)?;
    let own_limits = sums.limits.iter().filter_map(|limits| limits.lowest_timeout.or(limits.highest));
    let time_limit = asked.or(own_limits.reduce(f64::min)).filter(|_| mode != Mode::Separate);
    let has_other_limit =
        |own: &Limits| own.has_results && (own.lowest, own.highest) != (time_limit, time_limit);
    if asked.is_none() && time_limit.is_some() && sums.limits.iter().any(has_other_limit) {
        sums = Sums::of(job, &members, time_limit)?;
    }
    let solvers = job.solvers.iter().zip(&sums.limits);
    let without_limit = solvers.filter(|(_, own)| own.has_results && own.highest.or(asked).is_none());
    tell_limit(
        job.progress,
        time_limit,
        &Vec::from_iter(without_limit.map(|(solver, _)| solver.name.clone())),
    );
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
