//! Finds what has changed between an old solver and a new one. Scripts are compared query by query.

use progress::DiagnosticKind;
use rayon::prelude::*;
use results::{Answer, Change, FormulaId, Purpose, Showing, Tally};
use wording::counted;

use super::answers::{Answers, lines_of};
use super::comparison::{Performance, Row};
use super::confirmation::Confirmation;
use super::ratio::{Ratio, value_on};
use super::samples::{Samples, finishers};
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
    pub(crate) samples: Samples,
    /// The worst kind of change comes first.
    pub(crate) changed: Vec<Changed>,
    /// The time limit of the comparison.
    pub(crate) limit: Option<f64>,
    /// How many instances the old solver has solved on which the new one has no result.
    unmeasured: usize,
}

/// The change of an instance as a whole. For a script it is asked only where none of its queries shows one.
fn change_of_instance(job: &Job, samples: &Samples, position: usize, row: &Row) -> Option<Change> {
    let [old, new] = [&row.outcomes[0], &row.outcomes[1]];
    let measured = |solver: usize| match job.measure.statistic() {
        None => row.outcomes[solver].showing(),
        Some(_) => {
            let seconds = value_on(job.measure, samples, position, row, solver);
            Showing { seconds, spread: [None; 2], ..row.outcomes[solver].showing() }
        }
    };
    // Of an imported script we know only these counts.
    match new.correct_queries.cmp(&old.correct_queries) {
        _ if !row.is_script() => job.threshold.change(measured(0), measured(1)),
        _ if new.wrong_queries > old.wrong_queries => Some(Change::Wrong),
        std::cmp::Ordering::Less => Some(Change::Lost),
        std::cmp::Ordering::Greater => Some(Change::Gained),
        _ if finishers(row).count() == 2 => job.threshold.change_in_time(measured(0), measured(1)),
        _ => None,
    }
}

/// Where a transformation has turned an answer, that is its doing, whatever the new file says of its status.
fn blamed(job: &Job, change: Change, [old, new]: [Showing; 2]) -> Change {
    let has_turned = old.answer.is_decided() && new.answer.is_decided() && old.answer != new.answer;
    if job.originals.is_some() && has_turned { Change::Flipped } else { change }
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

    /// An answer that is wrong or has flipped is so whatever the trials say, and those have no statistics.
    pub(crate) fn needs_confirming(&self, job: &Job) -> bool {
        match self.seen_as {
            Change::Wrong | Change::Flipped => false,
            Change::Slower | Change::Faster => job.measure.statistic().is_none(),
            Change::Lost | Change::Gained | Change::Flaky => true,
        }
    }
}

impl Changes {
    /// What the first two solvers of `job` should run next: a heat wherever their times are from different hours, again
    /// what has starved, and the trials of each change.
    pub(crate) fn orders(job: &Job) -> Result<Vec<Order>> {
        Ok(Changes::before_trials(job)?.own_orders(job))
    }

    fn own_orders(&self, job: &Job) -> Vec<Order> {
        let mut orders = self.samples.order_first_heats(job, &self.rows, self.limit);
        for solver in [0, 1] {
            let starved = self.rows.iter().map(|row| &row.outcomes[solver]).filter(|outcome| outcome.starved);
            orders.push(Order::new(solver, job.purpose, self.limit, starved.map(|outcome| outcome.formula)));
        }
        for solver in [0, 1].into_iter().filter(|_| job.confirms) {
            let doubted = self.changed.iter().filter(|changed| changed.needs_confirming(job));
            let formulas = doubted.map(|changed| self.rows[changed.row].outcomes[solver].formula);
            orders.push(Order::new(solver, Purpose::Trial, self.limit, formulas));
        }
        orders
    }

    /// The same, then the reason for each loss to `unknown`, and last the heats for `--precision`.
    pub(crate) fn orders_for_list(job: &Job) -> Result<Vec<Order>> {
        let changes = Changes::before_trials(job)?;
        let Changes { rows, samples, limit, .. } = &changes;
        let mut orders = changes.own_orders(job);
        let new = &job.solvers[1].runs.solver;
        let can_be_asked =
            job.lab()?.runnable.iter().any(|program| program.name == *new && program.is_program());
        if can_be_asked && job.purpose == Purpose::PLAIN {
            orders.push(Order::new(1, Purpose::Reason, *limit, changes.lost_to_unknown()));
        }
        if let Some(precision) = job.precision
            && let Some(ratio) = Ratio::of(job.measure, samples, rows, 0..rows.len())
            && let Some(again) = ratio.further_heats(precision)
        {
            orders.extend(samples.order(job, rows, *limit, again, |sample| sample.is_of_heats));
        }
        Ok(orders)
    }

    /// The formulas on which the new solver says `unknown` to something that the old one has solved.
    pub(crate) fn lost_to_unknown(&self) -> impl Iterator<Item = FormulaId> {
        let has_given_up = |changed: &&Changed| {
            changed.seen_as == Change::Lost && changed.showings(&self.rows)[1].answer == Answer::Unknown
        };
        self.changed.iter().filter(has_given_up).map(|changed| self.rows[changed.row].formula)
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
            return Err(Error::NoCommonInstance(old.to_string(), new.to_string()));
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
        let mut rows = comparison.common(job.progress).rows;
        let samples = Samples::read(job, &mut rows)?;
        let changed = Changes::find(job, &rows, &samples, limit)?;
        let mut changes = Changes { rows, samples, changed, limit, unmeasured };
        changes.leave_out_starved(job);
        Ok(changes)
    }

    fn find(job: &Job, rows: &[Row], samples: &Samples, limit: Option<f64>) -> Result<Vec<Changed>> {
        let of_scripts = rows.iter().filter(|row| row.is_script()).flat_map(|row| &row.outcomes);
        let scripts: FormulaSet = of_scripts.map(|outcome| outcome.formula).collect();
        let answers = [Answers::read(job, 0, &scripts, limit)?, Answers::read(job, 1, &scripts, limit)?];
        let lines = lines_of(job, &scripts)?;
        let mut changed = Vec::with_capacity(rows.len());
        for (position, row) in rows.iter().enumerate() {
            let outcomes = [&row.outcomes[0], &row.outcomes[1]];
            let showings = |query| {
                [0, 1].map(|side| answers[side].showing(outcomes[side].formula, query, outcomes[side]))
            };
            let found = |query: Option<i64>, change: Change| {
                let line = query.and_then(|query| lines.get(&(outcomes[0].formula, query)).copied());
                let change = blamed(job, change, showings(query));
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
                // One query has only its wall time.
                let is_timed = job.measure.statistic().is_none() && !outcomes[1].is_in_cpu_time;
                job.threshold
                    .change(old, new)
                    .filter(|change| is_timed || !matches!(change, Change::Slower | Change::Faster))
            };
            let reached = [0, 1].map(|side| answers[side].of(outcomes[side].formula).len());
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
                let change = change_of_instance(job, samples, position, row);
                changed.extend(change.map(|change| found(None, change)));
            }
        }
        Ok(changed)
    }

    /// Calls each change flaky that does not show again in most of its trials.
    fn confirm(&mut self, job: &Job) -> Result<()> {
        let confirmation = Confirmation::read(job, self)?;
        let mut untried = 0;
        for changed in self.changed.iter_mut().filter(|changed| changed.needs_confirming(job)) {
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
