use crate::error::Result;
use crate::extract::{Extractor, Job, Shows, cohorts};
use crate::response::Response;
use crate::store::batch_of;

pub(super) const EXTRACTOR: Extractor = Extractor {
    shows: Shows::Stored,
    skips_absent_solvers: true,
    ..Extractor::new(
        "SolverGroups",
        "The solvers with stored results, in groups that share instances and a time limit. The largest comes first",
        run,
    )
};

rows::row! {
    struct GroupMember<'a> {
        group: i64,
        solver: &'a str,
        instances: usize,
        time_limit: Option<f64>,
    }
}

fn run(job: &Job) -> Result<Response> {
    let mut rows = Vec::new();
    for (group, cohort) in (1..).zip(cohorts(job.engine, job.selection, job.solvers)?) {
        rows.extend(cohort.solvers.iter().map(|&solver| GroupMember {
            group,
            solver: &job.solvers[solver].name,
            instances: cohort.instances,
            time_limit: cohort.time_limit,
        }));
    }
    Ok(Response::of_batch(batch_of::<GroupMember>(rows)?))
}
