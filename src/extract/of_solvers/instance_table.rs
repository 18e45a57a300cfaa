use progress::DiagnosticKind;
use wording::counted;

use crate::error::Result;
use crate::extract::standings::comparison::{Comparison, rounded};
use crate::extract::{Extractor, Job};
use crate::response::Response;
use crate::store::NewTable;

pub(super) const EXTRACTOR: Extractor =
    Extractor::new("InstanceTable", "Each instance with each solver's answer and time", run).of_solvers();

fn run(job: &Job) -> Result<Response> {
    let Comparison { rows, without_results, .. } = job.comparison()?;
    if let lacking @ 1.. = without_results.values().sum::<usize>() {
        job.progress.report(
            DiagnosticKind::MissingResults,
            &format!("Left out {} without a result.", counted(lacking, "instance")),
        );
    }
    let mut table = NewTable::default().column("name", rows.iter().map(|row| row.name.as_str()));
    for (position, solver) in job.solvers.iter().enumerate() {
        let outcomes = || rows.iter().map(|row| row.outcome(position));
        table = table.column(&solver.name, outcomes().map(|outcome| Some(outcome?.result))).column(
            &format!("{} seconds", solver.name),
            outcomes().map(|outcome| outcome?.seconds.map(rounded)),
        );
    }
    Ok(Response::of_batch(table.finish()?))
}
