use progress::DiagnosticKind;
use serde_json::{Value, json};
use wording::counted;

use crate::error::Result;
use crate::extract::standings::comparison::{Comparison, Outcome, Row, rounded};
use crate::extract::{Extractor, Job};
use crate::response::Response;
use crate::store::{Kind, table_of};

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
    let pairs = job.solvers.iter().flat_map(|solver| {
        [(solver.name.clone(), Kind::Text), (format!("{} seconds", solver.name), Kind::Float)]
    });
    let columns: Vec<(String, Kind)> = [("name".into(), Kind::Text)].into_iter().chain(pairs).collect();
    let cells = |outcome: &Option<Outcome>| {
        [
            json!(outcome.as_ref().map(|own| &own.result)),
            json!(outcome.as_ref().and_then(|own| own.seconds).map(rounded)),
        ]
    };
    let record = |row: &Row<Option<Outcome>>| {
        [json!(row.name)].into_iter().chain(row.outcomes.iter().flat_map(cells)).collect::<Value>()
    };
    Ok(Response::of_batch(table_of(&columns, rows.iter().map(record))?))
}
