//! The list of a diff: each instance or query that has changed.

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::compute::concat_batches;
use rayon::prelude::*;
use results::{Answer, Change, Purpose, Run, Standing};

use crate::error::Result;
use crate::extract::Job;
use crate::extract::standings::changes::{Changed, Changes};
use crate::extract::standings::comparison::rounded;
use crate::extract::standings::ratio::value_on;
use crate::store::{FormulaSet, RunFields, batch_of, without_columns};

/// So many changes are listed by one thread.
const LISTED_AT_ONCE: usize = 1 << 15;

rows::row! {
    struct Listed<'a> {
        change: Change,
        instance: &'a str,
        old_result: Answer,
        old_seconds: Option<f64>,
        new_result: Answer,
        new_seconds: Option<f64>,
        new_standing: Standing,
        query: Option<i64>,
        line: Option<i64>,
        /// Of a change that has been tried again.
        seen_as: Change,
        trials: Option<usize>,
        shown: Option<usize>,
        /// Of the statistic that is measured.
        old_value: Option<f64>,
        new_value: Option<f64>,
        reason_unknown: Option<&'a str>,
    }
}

/// The runs in which the new solver has said why it gives up, sorted by formula.
fn runs_for_reasons(job: &Job, changes: &Changes) -> Result<Vec<Run>> {
    let formulas: FormulaSet = changes.lost_to_unknown().collect();
    if formulas.is_empty() {
        return Ok(Vec::new());
    }
    let snapshot = &job.engine.snapshot;
    let mut runs =
        snapshot.runs(RunFields::WithoutTexts, &formulas, |name| name == job.solvers[1].runs.solver)?;
    runs.retain(|run| run.purpose == Purpose::Reason);
    snapshot.add_queries(&mut runs)?;
    Ok(runs)
}

pub(super) fn list(job: &Job, changes: &Changes) -> Result<RecordBatch> {
    let Changes { rows, samples, .. } = changes;
    let reasons = runs_for_reasons(job, changes)?;
    let asked = job.solvers[1].aside(Purpose::Reason).runs;
    let measure = job.measure;
    let value = |changed: &Changed, solver| {
        measure.statistic().and_then(|_| value_on(measure, samples, changed.row, &rows[changed.row], solver))
    };
    let listed = |changed: &Changed| {
        let row = &rows[changed.row];
        let [old, new] = changed.showings(rows);
        let reason = || {
            let run = asked.among(results::runs_on(&reasons, row.formula)).pop()?;
            run.queries().get(changed.query.unwrap_or(1) as usize - 1)?.reason_unknown.as_deref()
        };
        Listed {
            change: changed.change,
            instance: &row.name,
            old_result: old.answer,
            old_seconds: old.seconds.map(rounded),
            new_result: new.answer,
            new_seconds: new.seconds.map(rounded),
            new_standing: new.standing,
            query: changed.query,
            line: changed.line,
            seen_as: changed.seen_as,
            trials: changed.tally.map(|tally| tally.trials),
            shown: changed.tally.map(|tally| tally.successes),
            old_value: value(changed, 0),
            new_value: value(changed, 1),
            reason_unknown: (new.answer == Answer::Unknown).then(reason).flatten(),
        }
    };
    let list_of = |changed: &[Changed]| batch_of::<Listed>(changed.iter().map(listed));
    let parts = changes.changed.par_chunks(LISTED_AT_ONCE).map(list_of).collect::<Result<Vec<_>>>()?;
    let mut idle_columns = Vec::new();
    if !job.confirms {
        idle_columns.extend(["seen_as", "trials", "shown"]);
    }
    if job.measure.statistic().is_none() {
        idle_columns.extend(["old_value", "new_value"]);
    }
    let all = without_columns(concat_batches(&list_of(&[])?.schema(), &parts)?, &idle_columns);
    job.grouping.with_keys(changes.changed.iter().map(|changed| &*rows[changed.row].key), &all)
}
