use std::collections::BTreeMap;

use progress::DiagnosticKind;
use results::{Answer, CoreCheck, FormulaId, Purpose};
use wording::counted;

use crate::error::Result;
use crate::extract::standings::answers::Answers;
use crate::extract::{Extractor, Job, Order, Parameter};
use crate::response::Response;
use crate::store::batch_of;

pub(super) const EXTRACTOR: Extractor = Extractor {
    orders: Some(orders),
    ..Extractor::new(
        "Core",
        "For each unsat query and solver the assertions of its core, with their lines and names, and whether another family of solvers confirms it",
        run,
    )
    .of_solvers()
    .taking(&[Parameter::Solver])
};

/// `--check-unsat` does its runs, and tells its caption.
pub(crate) const CORES: &Extractor = &EXTRACTOR;

rows::row! {
    struct Line<'a> {
        name: &'a str,
        query: i64,
        solver: &'a str,
        assertion: Option<usize>,
        line: Option<usize>,
        assertion_name: Option<&'a str>,
        core_check: CoreCheck,
        checker: Option<&'a str>,
    }
}

/// For each solver, to how many queries of each formula it has said unsat. Formulas without any are left out.
fn unsat_queries(job: &Job) -> Result<Vec<BTreeMap<FormulaId, usize>>> {
    let comparison = job.comparison()?;
    let formulas = comparison.rows.iter().map(|row| row.formula).collect();
    let of_solver = |solver| {
        let answers = Answers::read(job, solver, &formulas, comparison.limits.seconds)?;
        let counts = comparison.rows.iter().map(|row| {
            let in_script = answers.of(row.formula).iter().filter(|showing| showing.answer == Answer::Unsat);
            let is_unsat = row.outcome(solver).is_some_and(|outcome| outcome.result == Answer::Unsat);
            (row.formula, in_script.count().max(is_unsat.into()))
        });
        Ok(counts.filter(|&(_, count)| count > 0).collect())
    };
    (0..job.solvers.len()).map(of_solver).collect()
}

fn orders(job: &Job) -> Result<Vec<Order>> {
    let order =
        |(solver, unsat): (_, BTreeMap<_, _>)| Order::new(solver, Purpose::Core, None, unsat.into_keys());
    Ok(unsat_queries(job)?.into_iter().enumerate().map(order).collect())
}

fn run(job: &Job) -> Result<Response> {
    let places = job.places()?;
    let runs = job.side_runs(Purpose::Core, &places)?;
    let unsat = unsat_queries(job)?;
    let mut rows = Vec::new();
    let mut checks = Vec::new();
    let mut missing = vec![0; job.solvers.len()];
    for place in &places {
        for (position, solver) in job.solvers.iter().enumerate() {
            let members =
                solver.latest(Purpose::Core, &runs, place.formula).map_or(&[][..], |run| &run.evidence.cores);
            let cores = || members.chunk_by(|a, b| a.query == b.query);
            missing[position] += unsat[position]
                .get(&place.formula)
                .map_or(0, |wanted| wanted.saturating_sub(cores().count()));
            checks.extend(cores().map(|core| core[0].core_check));
            rows.extend(members.iter().map(|member| Line {
                name: &place.name,
                query: member.query,
                solver: &solver.name,
                assertion: member.assertion,
                line: member.line,
                assertion_name: member.assertion_name.as_deref(),
                core_check: member.core_check,
                checker: member.checker.as_deref(),
            }));
        }
    }
    for (solver, count) in job.solvers.iter().zip(missing).filter(|&(_, count)| count > 0) {
        let message =
            format!("{} has given no core for {} that it calls unsat.", solver.name, counted(count, "query"));
        job.progress.report(DiagnosticKind::MissingResults, &message);
    }
    let count =
        |wanted: CoreCheck| format!("{} {wanted}", checks.iter().filter(|&&check| check == wanted).count());
    let counts = [CoreCheck::Confirmed, CoreCheck::Refuted, CoreCheck::Unchecked].map(count).join(", ");
    let caption = Some(format!("{}: {counts}.", counted(checks.len(), "core")));
    Ok(Response { caption, ..Response::of_batch(batch_of::<Line>(rows)?) })
}
