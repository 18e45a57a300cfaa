use serde_json::json;

use crate::error::Result;
use crate::extract::{Extractor, Job, Shows, cohorts};
use crate::response::Response;
use crate::store::{Kind, table_of};

pub(super) const EXTRACTOR: Extractor = Extractor {
    shows: Shows::Stored,
    skips_absent_solvers: true,
    ..Extractor::new(
        "SolverGroups",
        "The solvers with stored results, in groups that share instances and a time limit. The largest comes first",
        run,
    )
};

fn run(job: &Job) -> Result<Response> {
    let mut rows = Vec::new();
    for (number, cohort) in (1..).zip(cohorts(job.engine, job.selection, job.solvers)?) {
        rows.extend(
            cohort.solvers.iter().map(|&solver| {
                json!([number, job.solvers[solver].name, cohort.instances, cohort.time_limit])
            }),
        );
    }
    let columns =
        [("group", Kind::Int), ("solver", Kind::Text), ("instances", Kind::Int), ("time_limit", Kind::Float)];
    Ok(Response::of_batch(table_of(&columns, rows)?))
}
