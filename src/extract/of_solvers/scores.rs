//! Scores as SMT-COMP counts them. Millions of outcomes may go into them, so they are summed as they are read.

use progress::DiagnosticKind;
use results::{Answer, Clock, Cutoff, FormulaId, Limited, Purpose, Score, Scoring, Standing, Track};
use wording::counted;

use crate::error::{Error, Result};
use crate::extract::standings::comparison::rounded;
use crate::extract::standings::doubts::{Doubts, Signs};
use crate::extract::standings::limits::HeldLimits;
use crate::extract::standings::members::Members;
use crate::extract::{Extractor, Job, Parameter};
use crate::response::Response;

pub(super) const EXTRACTOR: Extractor = Extractor {
    parameters: &[Parameter::Scoring],
    has_optional_parameters: true,
    skips_absent_solvers: true,
    ..Extractor::new(
        "Scores",
        "The errors, correct answers and times of each solver as SMT-COMP counts them, the best first. \
         The kind is `parallel` if left out, or `sequential`, `sat`, `unsat` or `24s`",
        run,
    )
    .of_solvers()
    .with_groups()
};

rows::row! {
    /// The columns of an outcome that go into a score beside its standing.
    struct Scored {


competition_track: Option<Track>,
        core_size: Option<i64>,
        reduction: Option<i64>,
    }
}

rows::row! {
    struct Judged {
        verdict: Option<Answer>,
    }
}

rows::row! {
    struct Line<'a> {
        solver: &'a str,
        errors: i64,
        correct: Option<i64>,
        wall: f64,
        cpu: Option<f64>,
    }
}

/// What one solver did in one group.
#[derive(Clone, Default)]
struct Tally {
    score: Score,
    /// The instances on which it has a result.
    results: usize,
    /// The member and the size of each correct core whose file has an unknown number of assertions.
    unscored_cores: Vec<(usize, Option<i64>)>,
}

struct Sums<'a> {
    job: &'a Job<'a>,
    members: &'a Members,
    /// By the group and then the solver.
    tallies: Vec<Vec<Tally>>,
    /// For each member, whether nothing settles a dispute on it.
    is_unsettled: Vec<bool>,
    doubts: Doubts,
}

impl<'a> Sums<'a> {
    fn of(job: &'a Job, members: &'a Members, time_limit: Option<f64>) -> Result<Self> {
        let nothing = Tally { score: Score { cpu: Some(0.0), ..Score::default() }, ..Tally::default() };
        let mut sums = Sums {
            job,
            members,
            tallies: vec![vec![nothing; job.solvers.len()]; members.keys.len()],
            is_unsettled: vec![false; members.groups.len()],
            doubts: Doubts::default(),
        };
        let cutoff = Cutoff {
            seconds: [time_limit, job.scoring.deadline()].into_iter().flatten().reduce(f64::min),
            is_of_cpu_time: job.scoring == Scoring::Sequential,
            clock: Clock::Wall,
        };
        let mut add = |limited, (scored, signs): (Scored, Signs), counts, formula, solver| {
            sums.doubts.note(members, &limited, &signs, formula, solver);
            sums.add(&limited, &scored, counts, formula, solver);
        };
        match job.scoring.verdict() {
            None => {
                members.each_limited(job.engine, job.solvers, cutoff, |limited, row, formula, solver| {
                    add(limited, row, true, formula, solver)
                })?
            }
            wanted => members.each_limited(
                job.engine,
                job.solvers,
                cutoff,
                |limited, (row, Judged { verdict }), formula, solver| {
                    add(limited, row, verdict == wanted, formula, solver)
                },
            )?,
        }

        sums.estimate_unscored_cores();
        Ok(sums)
    }

    /// Unless it `counts` in this kind of score, it is only a result.
    #[inline(always)]
    fn add(&mut self, limited: &Limited, scored: &Scored, counts: bool, formula: FormulaId, solver: usize) {
        let reduction = scored.reduction;
        let is_wrong = limited.standing() == Standing::Wrong;
        let is_script = limited.coverage.is_of_script();
        let is_core = !is_script && limited.is_solved() && scored.competition_track == Some(Track::UnsatCore);
        let points = if is_core { reduction.unwrap_or(0) } else { limited.correct_queries };
        let is_timed = is_script || limited.is_solved() || is_wrong;
        let is_unsettled = !is_script && limited.standing() == Standing::Disputed;

        for member in self.members.of(formula) {
            let Tally { score, results, unscored_cores } =
                &mut self.tallies[self.members.groups[member]][solver];
            *results += 1;
            self.is_unsettled[member] |= is_unsettled;
            if !counts {
                continue;
            }
            score.correct += points;
            score.errors += i64::from(is_wrong);
            if is_core && reduction.is_none() {
                unscored_cores.push((member, scored.core_size));
            }
            if is_timed {
                score.wall += limited.seconds.unwrap_or(0.0);
                score.cpu = score.cpu.zip(limited.cpu_seconds).map(|(sum, more)| sum + more);
            }
        }
    }

    /// For the order of the solvers alone, a file of unknown size counts as one assertion more than its largest core.
    fn estimate_unscored_cores(&mut self) {
        let mut largest = foldhash::HashMap::<usize, i64>::default();
        for &(member, size) in self.tallies.iter().flatten().flat_map(|tally| &tally.unscored_cores) {
            let known = largest.entry(member).or_default();
            *known = size.unwrap_or(0).max(*known);
        }
        for Tally { score, unscored_cores, .. } in self.tallies.iter_mut().flatten() {
            let reduction = |&(member, size): &(usize, Option<i64>)| {
                largest[&member] + 1 - size.unwrap_or(largest[&member])
            };
            score.correct += unscored_cores.iter().map(reduction).sum::<i64>();
        }
    }

    /// Says how many instances are left out, and where the solvers of one group have different numbers of results.
    fn tell(&self) -> Result<()> {
        let progress = self.job.progress;
        if let unsettled @ 1.. = self.is_unsettled.iter().filter(|&&is_unsettled| is_unsettled).count() {
            let instances = counted(unsettled, "instance");
            progress
                .warn(&format!("Left out {instances} on which solvers disagree, and which nothing settles."));
        }
        if let cores @ 1.. =
            self.tallies.iter().flatten().map(|tally| tally.unscored_cores.len()).sum::<usize>()
        {
            progress.warn(&format!(
                "{} cannot be scored without its size and its file's number of assertions, so `correct` is unknown and \
                 the order is an estimate; import the results again with the competition's list of benchmarks, or ingest the files",
                counted(cores, "core")
            ));
        }
        let mut lacking = vec![0; self.job.solvers.len()];
        for tallies in &self.tallies {
            let most = tallies.iter().map(|tally| tally.results).max().unwrap_or(0);
            let present = lacking.iter_mut().zip(tallies).filter(|(_, tally)| tally.results > 0);
            present.for_each(|(lacking, tally)| *lacking += most - tally.results);
        }
        for (solver, lacking) in self.job.solvers.iter().zip(lacking).filter(|&(_, lacking)| lacking > 0) {
            let message = format!(
                "{} has {} fewer than another solver beside it.",
                solver.name,
                counted(lacking, "result")
            );
            progress.report(DiagnosticKind::MissingResults, &message);
        }
        self.doubts.tell(self.job.engine, self.job.solvers, progress)
    }
}

fn run(job: &Job) -> Result<Response> {
    let scoring = job.scoring;
    if matches!(job.purpose, Purpose::INCREMENTAL | Purpose::SEPARATE) && scoring != Scoring::Parallel {
        return Err(Error::Usage(format!(
            "runs of all queries have only the parallel score, not `{scoring}`"
        )));
    }
    let members = Members::read(job.engine, job.selection, job.grouping, &[])?;
    let limits = HeldLimits::on_members(job.engine, &members, job.solvers)?;
    let sums = Sums::of(job, &members, limits.seconds)?;
    limits.tell(job.progress);
    sums.tell()?;

    let mut lines = Vec::new();
    for (key, tallies) in members.keys.iter().zip(&sums.tallies) {
        let present = job.solvers.iter().zip(tallies).filter(|(_, tally)| tally.results > 0);
        lines.extend(present.map(|(solver, tally)| (key, tally, &solver.name)));
    }
    if lines.is_empty() {
        return job.nothing();
    }
    lines.sort_by(|a, b| a.0.cmp(b.0).then(scoring.compare(&a.1.score, &b.1.score)).then(a.2.cmp(b.2)));
    let lines = lines.into_iter().map(|(key, tally, solver)| {
        let Score { errors, correct, wall, cpu } = tally.score;
        let correct = tally.unscored_cores.is_empty().then_some(correct);
        (key, Line { solver, errors, correct, wall: rounded(wall), cpu: cpu.map(rounded) })
    });
    Ok(Response::of_batch(job.grouping.table(lines)?))
}
