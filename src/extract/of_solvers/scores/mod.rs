//! Scores and awards as SMT-COMP counts them.

mod awards;
mod points;
mod sums;

use results::{Award, Purpose, Score, Scoring};

use self::sums::Sums;
use crate::error::{Error, Result};
use crate::extract::standings::comparison::rounded;
use crate::extract::standings::limits::HeldLimits;
use crate::extract::standings::members::Members;
use crate::extract::{Extractor, Grouping, Job, Parameter};
use crate::response::Response;

pub(super) const EXTRACTOR: Extractor = Extractor {
    parameters: &[Parameter::Scoring, Parameter::Award],
    has_optional_parameters: true,
    skips_absent_solvers: true,
    ..Extractor::new(
        "Scores",
        "The errors, correct answers and times of each solver as SMT-COMP counts them, the best first. \
         The kind is `parallel` if left out, or `sequential`, `sat`, `unsat` or `24s`. \
         The award `biggest_lead` or `largest_contribution` ranks across the divisions",
        run,
    )
    .of_solvers()
    .with_groups()
};

rows::row! {
    struct Line<'a> {
        solver: &'a str,
        errors: i64,
        correct: Option<i64>,
        wall: Option<f64>,
        cpu: Option<f64>,
    }
}

fn run(job: &Job) -> Result<Response> {
    let scoring = job.scoring;
    if matches!(job.purpose, Purpose::INCREMENTAL | Purpose::SEPARATE) && scoring != Scoring::Parallel {
        return Err(Error::Usage(format!(
            "runs of all queries have only the parallel score, not `{scoring}`"
        )));
    }
    let by_division = Grouping::by_division();
    let grouping = if job.award.is_some() && job.grouping.is_empty() { &by_division } else { job.grouping };
    let job = &Job { grouping, ..job.with_solvers(job.solvers) };
    let members = Members::read(job.engine, job.selection, job.grouping, &[])?;
    let limits = HeldLimits::on_members(job.engine, &members, job.solvers)?;
    let sums = Sums::of(job, &members, scoring, limits.seconds)?;
    limits.tell(job.progress);
    sums.tell()?;
    let has_results = sums.tallies.iter().flatten().any(|tally| tally.results > 0);
    if !has_results && job.solvers.iter().any(|solver| solver.is_runnable) {
        job.progress
            .warn("the installed solvers have no result here; --no-solve or --solvers takes stored ones");
    }
    match job.award {
        None => table(job, &members, &sums),
        Some(_) if sums.tallies.iter().flatten().any(|tally| !tally.unscored_cores.is_empty()) => {
            Err(Error::Usage("an award needs the score of each core".into()))
        }
        Some(Award::BiggestLead) => awards::biggest_lead(job, &members, &sums),
        Some(Award::LargestContribution) if scoring == Scoring::Parallel => {
            awards::largest_contribution(job, &members, &sums, limits.seconds)
        }
        Some(Award::LargestContribution) => {
            let parallel = Sums::of(job, &members, Scoring::Parallel, limits.seconds)?;
            awards::largest_contribution(job, &members, &parallel, limits.seconds)
        }
    }
}

fn table(job: &Job, members: &Members, sums: &Sums) -> Result<Response> {
    let mut lines = Vec::new();
    for (key, tallies) in members.keys.iter().zip(&sums.tallies) {
        let present = job.solvers.iter().zip(tallies).filter(|(_, tally)| tally.results > 0);
        lines.extend(present.map(|(solver, tally)| (key, tally, &solver.name)));
    }
    if lines.is_empty() {
        return job.nothing();
    }
    lines.sort_by(|a, b| a.0.cmp(b.0).then(job.scoring.compare(&a.1.score, &b.1.score)).then(a.2.cmp(b.2)));
    let lines = lines.into_iter().map(|(key, tally, solver)| {
        let Score { errors, correct, wall, cpu } = tally.score;
        let correct = tally.unscored_cores.is_empty().then_some(correct);
        (
            key,
            Line {
                solver,
                errors,
                correct,
                wall: (!tally.lacks_times).then(|| rounded(wall)),
                cpu: cpu.map(rounded),
            },
        )
    });
    Ok(Response::of_batch(job.grouping.table(lines)?))
}
