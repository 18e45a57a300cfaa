//! Finds what has changed between an old solver and a new one. Scripts are compared query by query.

use progress::DiagnosticKind;
use rayon::prelude::*;
use results::{Answer, Change, Purpose, Showing, Tally};
use wording::counted;

use super::answers::{Answers, lines_of};
use super::comparison::{Performance, Row};
use super::confirmation::Confirmation;
use crate::error::{Error, Result};
use crate::extract::{Job, Order};
use crate::store::FormulaSet;

/// One instance or query that has changed.
pub(crate) struct Changed {
    pub(crate) change: Change,
    /// What it was before its trials, which may have shown it to be flaky.
    pub(crate) seen_as: Change,
    /// Its successes are the trials in which it showed again.
    pub(crate) tally: Option<Tally>,
    /// A position in [`Changes::rows`].
    pub(crate) row: usize,
    /// Counted from 1. `None` for the instance as a whole.
    pub(crate) query: Option<i64>,
    pub(crate) line: Option<i64>,
    /// The old and the new showing on that query.
    pub(crate) on_query: Option<Box<[Showing; 2]>>,
}

pub(crate) struct Changes {
    /// The instances on which both solvers have a result.
    pub(crate) rows: Vec<Row>,
    /// The worst kind of change comes first.
    pub(crate) changed: Vec<Changed>,
    /// The time limit of the comparison.
    pub(crate) limit: Option<f64>,
    /// How many instances the old solver has solved on which the new one has no result.
    unmeasured: usize,
}

/// The change of a script as a whole, where none of its queries shows one.
fn change_of_script(job: &Job, [old, new]: [&Performance; 2]) -> Option<Change> {
    let has_ended = |outcome: &Performance| outcome.result.is_decided() || outcome.result == Answer::Unknown;
    // Of an imported run we know only these counts.
    match new.correct_queries.cmp(&old.correct_queries) {
        _ if new.wrong_queries > old.wrong_queries => Some(Change::Wrong),
        std::cmp::Ordering::Less => Some(Change::Lost),
        std::cmp::Ordering::Greater => Some(Change::Gained),
        _ if has_ended(old) && has_ended(new) && old.correct_queries > 0 => {
            job.threshold.change_in_time(old.showing(), new.showing())
        }
        _ => None,
    }
}

/// Whether the old solver has done something that the new one could have lost.
fn may_be_lost(old: &Performance) -> bool {
    old.result.is_decided() || old.correct_queries > 0
}

impl Changed {
    /// The old and the new. `rows` are [`Changes::rows`].
    pub(crate) fn showings(&self, rows: &[Row]) -> [Showing; 2] {
        let on_instance = || [0, 1].map(|side| rows[self.row].outcomes[side].showing());
        self.on_query.as_deref().copied().unwrap_or_else(on_instance)
    }

    /// An answer that is wrong or has flipped is so whatever the trials say.
    pub(crate) fn needs_confirming(&self) -> bool {
        !matches!(self.seen_as, Change::Wrong | Change::Flipped)
    }
}

impl Changes {
    /// What the first two solvers of `job` should run next: again what has starved, and the trials of each change.
    pub(crate) fn orders(job: &Job) -> Result<Vec<Order>> {
        let changes = Changes::before_trials(job)?;
        let mut orders = Vec::new();
        for solver in [0, 1] {
            let starved = changes.rows.iter().filter(|row| row.outcomes[solver].starved);
            let formulas = starved.map(|row| row.formula).collect();
            orders.push(Order { solver, purpose: job.purpose, time_limit: changes.limit, formulas });
        }
        for solver in [0, 1].into_iter().filter(|_| job.confirms) {
            let doubted = changes.changed.iter().filter(|changed| changed.needs_confirming());
            let formulas = doubted.map(|changed| changes.rows[changed.row].formula).collect();
            orders.push(Order { solver, purpose: Purpose::Trial, time_limit: changes.limit, formulas });
        }
        Ok(orders)
    }

    /// Says what is missing, and fails if that is everything.
    pub(crate) fn of(job: &Job) -> Result<Changes> {
        let changes = Changes::read(job)?;
        let [old, new] = [0, 1].map(|side| &job.solvers[side].name);
        if changes.unmeasured > 0 {
            let message = format!(
                "{new} has no result on {} that {old} solved",
                counted(changes.unmeasured, "instance")
            );
            job.progress.report(DiagnosticKind::Inconclusive, &message);
        } else if changes.rows.is_empty() {
            return Err(Error::Failed(format!("no selected instance has results of both {old} and {new}")));
        }
        Ok(changes)
    }

    pub(crate) fn read(job: &Job) -> Result<Changes> {
        let mut changes = Changes::before_trials(job)?;
        if job.confirms {
            changes.confirm(job)?;
        }
        let key = |changed: &Changed| &changes.rows[changed.row].key;
        let by_group = |a: &Changed, b: &Changed| match job.grouping.is_empty() {
            true => std::cmp::Ordering::Equal,
            false => key(a).cmp(key(b)),
        };
        let by_place = |a: &Changed, b: &Changed| (a.row, a.query).cmp(&(b.row, b.query));
        changes.changed.par_sort_unstable_by(|a, b| {
            a.change.cmp(&b.change).then_with(|| by_group(a, b)).then_with(|| by_place(a, b))
        });
        Ok(changes)
    }

    fn before_trials(job: &Job) -> Result<Changes> {
        let comparison = job.comparison()?;
        let lacks_new = |row: &&Row<Option<Performance>>| {
            row.outcome(1).is_none() && row.outcome(0).is_some_and(may_be_lost)
        };
        let unmeasured = comparison.rows.iter().filter(lacks_new).count();
        let limit = comparison.limits.seconds;
        let rows = comparison.common(job.progress).rows;
        let mut changes = Changes { changed: Changes::find(job, &rows, limit)?, rows, limit, unmeasured };
        changes.leave_out_starved(job);
        Ok(changes)
    }

    fn find(job: &Job, rows: &[Row], limit: Option<f64>) -> Result<Vec<Changed>> {
        let scripts: FormulaSet = rows.iter().filter(|row| row.is_script()).map(|row| row.formula).collect();
        let answers = [Answers::read(job, 0, &scripts, limit)?, Answers::read(job, 1, &scripts, limit)?];
        let lines = lines_of(job, &scripts)?;
        let mut changed = Vec::with_capacity(rows.len());
        for (position, row) in rows.iter().enumerate() {
            let outcomes = [&row.outcomes[0], &row.outcomes[1]];
            let showings =
                |query| [0, 1].map(|side| answers[side].showing(row.formula, query, outcomes[side]));
            let found = |query: Option<i64>, change: Change| {
                let line = query.and_then(|query| lines.get(&(row.formula, query)).copied());
                Changed {
                    change,
                    seen_as: change,
                    tally: None,
                    row: position,
                    query,
                    line,
                    on_query: query.map(|_| showings(query).into()),
                }
            };
            let change_on = |query| {
                let [old, new] = showings(query);
                job.threshold.change(old, new)
            };
            let reached = answers.each_ref().map(|answers| answers.of(row.formula).len());
            // An imported run has correct queries, and no answers.
            let has_answers = |side: usize| {
                reached[side] > 0 || outcomes[side].correct_queries + outcomes[side].wrong_queries == 0
            };
            let before = changed.len();
            if row.is_script() && has_answers(0) && has_answers(1) {
                let queries = (1..=reached[0].max(reached[1]) as i64).map(Some);
                changed.extend(queries.filter_map(|query| Some(found(query, change_on(query)?))));
            }
            if changed.len() == before {
                let change = if row.is_script() { change_of_script(job, outcomes) } else { change_on(None) };
                changed.extend(change.map(|change| found(None, change)));
            }
        }
        Ok(changed)
    }

    /// Calls each change flaky that does not show again in most of its trials.
    fn confirm(&mut self, job: &Job) -> Result<()> {
        let confirmation = Confirmation::read(job, self)?;
        let mut untried = 0;
        for changed in self.changed.iter_mut().filter(|changed| changed.needs_confirming()) {
            changed.tally =
                confirmation.tally(&self.rows[changed.row], changed, [0, 1], changed.showings(&self.rows));
            match changed.tally {
                Some(tally) if !tally.has_majority() => changed.change = Change::Flaky,
                Some(_) => {}
                None => untried += 1,
            }
        }
        if untried > 0 {
            job.progress.warn(&format!(
                "{} could not be tried again, and stand as they were seen",
                counted(untried, "change")
            ));
        }
        Ok(())
    }

    /// A timeout that got little CPU time shows nothing, neither for the worse nor for the better.
    fn leave_out_starved(&mut self, job: &Job) {
        let rows = &self.rows;
        self.changed.retain(|changed| {
            let is_starved = |side: usize| {
                rows[changed.row].outcomes[side].starved
                    && changed.showings(rows)[side].answer == Answer::Timeout
            };
            !matches!(changed.change, Change::Lost | Change::Gained) || !(is_starved(0) || is_starved(1))
        });
        let may_hide_loss = |row: &&Row| {
            let [old, new] = [&row.outcomes[0], &row.outcomes[1]];
            (new.starved && may_be_lost(old)) || (old.starved && !new.is_solved())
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
