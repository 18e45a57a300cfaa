//! `Count` with conditions: a table with a column for each, and a last row of totals.

use wording::counted;

use crate::error::Result;
use crate::extract::groups::Key;
use crate::extract::{Job, SetCounts};
use crate::response::{Response, TOTAL};
use crate::store::{Columns, NewTable};

pub(super) fn run(job: &Job) -> Result<Response> {
    let grouping = job.grouping.or_sets();
    let batch = job.engine.collect(job.selection.counts_of_conditions(&grouping.0)?)?;
    let with_total = |column: &str| {
        let counts = Vec::from_iter((0..batch.num_rows()).filter_map(batch.ints(column)));
        [&counts[..], &[counts.iter().sum()]].concat()
    };
    let columns = || grouping.0.iter().map(|(name, kind)| (name, *kind));
    let keys = Vec::from_iter((0..batch.num_rows()).map(|row| Key::read(&batch, columns(), row)));
    let mut table = NewTable::default();
    for (position, (name, _)) in grouping.0.iter().enumerate() {
        let total = (position == 0).then(|| TOTAL.to_owned());
        table = table.column(name, keys.iter().map(|key| key.text(position)).chain([total]));
    }
    let instances = with_total("instances");
    table = table.column("instances", instances.iter().copied());
    for (position, condition) in job.query.counted_conditions().enumerate() {
        let counts = with_total(&format!("count_{position}"));
        let shares = counts
            .iter()
            .zip(&instances)
            .map(|(&count, &all)| (all > 0).then(|| (1e4 * count as f64 / all as f64).round() / 1e4));
        table = table.column(condition, counts.iter().copied()).column(&format!("{condition}_share"), shares);
        if let unknown @ 1.. = with_total(&format!("unknown_{position}"))[keys.len()] {
            let unknown = counted(unknown, "instance");
            job.progress
                .warn(&format!("`{condition}` cannot be decided on {unknown}, which count as not matching"));
        }
    }
    if let unreadable @ 1.. = SetCounts::of(job.engine, job.selection, job.grouping)?.total().unreadable
        && job.selection.needs_facts()
    {
        let message = format!("Left out {}.", counted(unreadable, "unreadable file"));
        job.progress.report(progress::DiagnosticKind::UnreadableFiles, &message);
    }
    table.finish().map(Response::of_batch)
}
