//! The score of each solver in each group.

use progress::DiagnosticKind;
use results::{Score, Scoring, Standing};
use wording::counted;

use super::points::Points;
use crate::error::Result;
use crate::extract::Job;
use crate::extract::standings::doubts::Doubts;
use crate::extract::standings::members::Members;

/// What one solver did in one group.
#[derive(Clone, Default)]
pub(super) struct Tally {
    pub(super) score: Score,
    /// The instances on which it has a result.
    pub(super) results: usize,
    /// Those of them that gave it points.
    pub(super) successes: usize,
    /// Some run that counts has no time.
    pub(super) lacks_times: bool,
    /// The member and the size of each correct core whose file has an unknown number of assertions.
    pub(super) unscored_cores: Vec<(usize, Option<i64>)>,
}

pub(super) struct Sums<'a> {
    job: &'a Job<'a>,
    members: &'a Members,
    /// By the group and then the solver.
    pub(super) tallies: Vec<Vec<Tally>>,
    /// For each member, whether nothing settles a dispute on it.
    is_unsettled: Vec<bool>,
    /// Some of the results are of scripts with several queries.
    has_scripts: bool,
    doubts: Doubts,
}

impl<'a> Sums<'a> {
    pub(super) fn of(
        job: &'a Job,
        members: &'a Members,
        scoring: Scoring,
        time_limit: Option<f64>,
    ) -> Result<Self> {
        let nothing = Tally { score: Score { cpu: Some(0.0), ..Score::default() }, ..Tally::default() };
        let mut sums = Sums {
            job,
            members,
            tallies: vec![vec![nothing; job.solvers.len()]; members.keys.len()],
            is_unsettled: vec![false; members.groups.len()],
            has_scripts: false,
            doubts: Doubts::default(),
        };
        Points::each(job, members, scoring, time_limit, |points| sums.add(points))?;
        sums.estimate_unscored_cores();
        Ok(sums)
    }

    #[inline(always)]
    fn add(&mut self, points: &Points) {
        let Points { formula, solver, limited, signs, .. } = points;
        self.doubts.note(self.members, limited, signs, *formula, *solver);
        self.has_scripts |= limited.coverage.is_of_script();
        let is_unsettled = !limited.coverage.is_of_script() && limited.standing() == Standing::Disputed;
        for member in self.members.of(*formula) {
            let tally = &mut self.tallies[self.members.groups[member]][*solver];
            tally.results += 1;
            self.is_unsettled[member] |= is_unsettled;
            if !points.counts {
                continue;
            }
            tally.score.correct += points.correct();
            tally.successes += usize::from(points.correct() > 0);
            tally.score.errors += i64::from(points.is_wrong());
            if let Some(size) = points.unscored_core() {
                tally.unscored_cores.push((member, size));
            }
            if points.is_timed() {
                tally.lacks_times |= limited.seconds.is_none();
                tally.score.wall += limited.seconds.unwrap_or(0.0);
                tally.score.cpu = tally.score.cpu.zip(limited.cpu_seconds).map(|(sum, more)| sum + more);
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
    pub(super) fn tell(&self) -> Result<()> {
        let progress = self.job.progress;
        if self.has_scripts {
            progress
                .note("`correct` counts queries, of which a script has several, and `errors` counts files.");
        }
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
