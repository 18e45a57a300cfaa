//! Finds what has changed between an old solver and a new one. Scripts are compared query by query.

use datafusion::prelude::ident;
use foldhash::HashMap;
use progress::{DiagnosticKind, counted};
use results::{Answer, Change, FormulaId, Showing, Standing};

use super::Job;
use super::comparison::{Outcome, Row};
use crate::error::{Error, Result};
use crate::store::{Columns, FormulaSet, Table};

/// One instance or query that has changed.
pub(super) struct Changed {
    pub(super) change: Change,
    /// A position in [`Changes::rows`].
    pub(super) row: usize,
    /// Counted from 1. `None` for the instance as a whole.
    pub(super) query: Option<i64>,
    pub(super) line: Option<i64>,
    /// The old and the new.
    pub(super) showings: [Showing; 2],
}

pub(super) struct Changes {
    /// The instances on which both solvers have a result.
    pub(super) rows: Vec<Row>,
    /// The worst kind of change comes first.
    pub(super) changed: Vec<Changed>,
}

/// For each script, what one solver said to its queries within the limit, in their order.
type Answers = HashMap<FormulaId, Vec<Showing>>;

fn showing(outcome: &Outcome) -> Showing {
    Showing {
        answer: outcome.result,
        standing: outcome.standing,
        seconds: outcome.seconds,
        spread: outcome.spread,
    }
}

fn answers_of(job: &Job, solver: usize, scripts: &FormulaSet, limit: Option<f64>) -> Result<Answers> {
    let mut answers = Answers::default();
    if scripts.is_empty() {
        return Ok(answers);
    }
    let standings = job.solvers[solver].query_standings(job.engine, limit)?.filter(scripts.within_range())?;
    let columns = ["formula", "query", "result", "standing", "seconds"].map(ident);
    let batch = job.engine.collect(standings.project(columns)?.sort_by([ident("query")])?)?;
    let [result, standing] = ["result", "standing"].map(|name| batch.texts(name));
    let formula = batch.ints("formula");
    let seconds = batch.floats("seconds");
    for row in scripts.mask(&batch).values().set_indices() {
        answers.entry(FormulaId(formula(row).unwrap_or_default())).or_default().push(Showing {
            answer: result(row).and_then(Answer::named).unwrap_or_default(),
            standing: standing(row).and_then(Standing::named).unwrap_or_default(),
            seconds: seconds(row),
            spread: [None; 2],
        });
    }
    Ok(answers)
}

/// The line of each query of `scripts`.
fn lines_of(job: &Job, scripts: &FormulaSet) -> Result<HashMap<(FormulaId, i64), i64>> {
    let mut lines = HashMap::default();
    if scripts.is_empty() {
        return Ok(lines);
    }
    for batch in job.engine.snapshot.read_of(Table::Queries, &["formula", "query", "line"], scripts)? {
        let [formula, query, line] = ["formula", "query", "line"].map(|name| batch.ints(name));
        lines.extend(
            (0..batch.num_rows())
                .filter_map(|row| Some(((FormulaId(formula(row)?), query(row)?), line(row)?))),
        );
    }
    Ok(lines)
}

/// The old and the new showing on each query that either solver has reached. A solver that has not reached a query
/// has the result that ended its run.
fn by_query(row: &Row, answers: [&[Showing]; 2]) -> Vec<[Showing; 2]> {
    let at = |side: usize, position: usize| {
        let ending = row.outcomes[side].result;
        let unreached =
            Showing { answer: ending, standing: Standing::Unsolved, seconds: None, spread: [None; 2] };
        answers[side].get(position).copied().unwrap_or(unreached)
    };
    (0..answers[0].len().max(answers[1].len())).map(|position| [at(0, position), at(1, position)]).collect()
}

/// The change of a script as a whole, where none of its queries shows one.
fn change_of_script(job: &Job, [old, new]: [&Outcome; 2]) -> Option<Change> {
    let has_ended = |outcome: &Outcome| outcome.result.is_decided() || outcome.result == Answer::Unknown;
    let [[old_correct, old_wrong], [new_correct, new_wrong]] = [old, new].map(Outcome::query_counts);
    // Of an imported run we know only these counts.
    match new_correct.cmp(&old_correct) {
        _ if new_wrong > old_wrong => Some(Change::Wrong),
        std::cmp::Ordering::Less => Some(Change::Lost),
        std::cmp::Ordering::Greater => Some(Change::Gained),
        _ if has_ended(old) && has_ended(new) && old_correct > 0 => {
            job.threshold.change_in_time(showing(old), showing(new))
        }
        _ => None,
    }
}

/// Whether the old solver has done something that the new one could have lost.
fn may_be_lost(old: &Outcome) -> bool {
    old.result.is_decided() || old.query_counts()[0] > 0
}

impl Changes {
    pub(super) fn of(job: &Job) -> Result<Changes> {
        let comparison = job.comparison()?;
        let [old, new] = [0, 1].map(|side| &job.solvers[side].name);
        let lacks_new =
            |row: &&Row<Option<Outcome>>| row.outcome(1).is_none() && row.outcome(0).is_some_and(may_be_lost);
        let unmeasured = comparison.rows.iter().filter(lacks_new).count();
        let limit = comparison.limits.seconds;
        let rows = comparison.common(job.progress).rows;
        if unmeasured > 0 {
            let message =
                format!("{new} has no result on {} that {old} solved", counted(unmeasured, "instance"));
            job.progress.report(DiagnosticKind::Inconclusive, &message);
        } else if rows.is_empty() {
            return Err(Error::Failed(format!("no selected instance has results of both {old} and {new}")));
        }
        let mut changes = Changes { changed: Changes::find(job, &rows, limit)?, rows };
        changes.leave_out_starved(job);
        let rows = &changes.rows;
        changes
            .changed
            .sort_by(|a, b| a.change.cmp(&b.change).then_with(|| rows[a.row].key.compare(&rows[b.row].key)));
        Ok(changes)
    }

    fn find(job: &Job, rows: &[Row], limit: Option<f64>) -> Result<Vec<Changed>> {
        let is_script = |row: &Row| row.outcomes.iter().all(|outcome| outcome.queries.is_some());
        let scripts: FormulaSet = rows.iter().filter(|row| is_script(row)).map(|row| row.formula).collect();
        let answers = [answers_of(job, 0, &scripts, limit)?, answers_of(job, 1, &scripts, limit)?];
        let lines = lines_of(job, &scripts)?;
        let mut changed = Vec::new();
        for (position, row) in rows.iter().enumerate() {
            let outcomes = [&row.outcomes[0], &row.outcomes[1]];
            let answers = answers.each_ref().map(|all| all.get(&row.formula).map_or(&[][..], Vec::as_slice));
            // An imported run has correct queries, and no answers.
            let has_answers =
                |side: usize| !answers[side].is_empty() || outcomes[side].query_counts() == [0, 0];
            let before = changed.len();
            if is_script(row) && has_answers(0) && has_answers(1) {
                for (query, showings) in (1..).zip(by_query(row, answers)) {
                    let line = lines.get(&(row.formula, query)).copied();
                    let change = job.threshold.change(showings[0], showings[1]);
                    changed.extend(change.map(|change| Changed {
                        change,
                        row: position,
                        query: Some(query),
                        line,
                        showings,
                    }));
                }
            }
            if changed.len() == before {
                let showings = outcomes.map(showing);
                let change = match is_script(row) {
                    true => change_of_script(job, outcomes),
                    false => job.threshold.change(showings[0], showings[1]),
                };
                changed.extend(change.map(|change| Changed {
                    change,
                    row: position,
                    query: None,
                    line: None,
                    showings,
                }));
            }
        }
        Ok(changed)
    }

    /// A timeout that got little CPU time shows nothing, neither for the worse nor for the better.
    fn leave_out_starved(&mut self, job: &Job) {
        let rows = &self.rows;
        self.changed.retain(|changed| {
            let is_starved = |side: usize| {
                rows[changed.row].outcomes[side].is_starved
                    && changed.showings[side].answer == Answer::Timeout
            };
            !matches!(changed.change, Change::Lost | Change::Gained) || !(is_starved(0) || is_starved(1))
        });
        let may_hide_loss = |row: &&Row| {
            let [old, new] = [&row.outcomes[0], &row.outcomes[1]];
            (new.is_starved && may_be_lost(old)) || (old.is_starved && !new.is_solved())
        };
        if let starved @ 1.. = rows.iter().filter(may_hide_loss).count() {
            let message = format!(
                "{} cannot be compared, since a run starved of CPU time",
                counted(starved, "instance")
            );
            job.progress.report(DiagnosticKind::Inconclusive, &message);
        }
    }
}
