use results::{Answer, Basis, Cutoff, Standing};

use crate::error::Result;
use crate::extract::standings::comparison::rounded;
use crate::extract::standings::members::Members;
use crate::extract::{Extractor, Job};
use crate::response::Response;
use crate::store::{Columns, batch_of};

pub(super) const EXTRACTOR: Extractor = Extractor {
    skips_absent_solvers: true,
    ..Extractor::new(
        "Answers",
        "A row for each answer with the verdict and how it is judged. Without `--timeout`, each solver has its own limit",
        run,
    )
    .of_solvers()
};

rows::row! {
    struct Verdict {
        verdict: Option<Answer>,
        basis: Option<Basis>,
    }
}

rows::row! {
    struct Said<'a> {
        name: &'a str,
        solver: &'a str,
        result: Answer,
        standing: Standing,
        reason: Option<&'a str>,
        wrong_queries: Option<i64>,
        seconds: Option<f64>,
        time_limit: Option<f64>,
    }
}

fn run(job: &Job) -> Result<Response> {
    let members = Members::read(job.engine, job.selection, job.grouping, &["name".into()])?;
    let names = members.batch.texts("name");
    let cutoff = Cutoff::at(job.solvers.iter().filter_map(|solver| solver.time_limit).reduce(f64::min));
    let mut rows = Vec::new();
    members.each_limited(job.engine, job.solvers, cutoff, |limited, judged: Verdict, formula, solver| {
        for name in members.of(formula).filter_map(&names) {
            let said = Said {
                name,
                solver: &job.solvers[solver].name,
                result: limited.result,
                standing: limited.standing(),
                reason: limited.judgement.reason(),
                wrong_queries: limited.coverage.is_of_script().then_some(limited.wrong_queries),
                seconds: limited.seconds.map(rounded),
                time_limit: limited.time_limit,
            };
            rows.push((said, Verdict { ..judged }));
        }
    })?;
    rows.sort_by_key(|(said, _)| (said.name, said.solver));
    Ok(Response::of_batch(batch_of::<(Said, Verdict)>(rows)?))
}
