//! One race: each round has twice the tasks of the one before, and at most half of its challengers.

use crate::duel::Duel;
use crate::{Arena, Cost, Start};

/// A challenger that costs just what the champion does on so many tasks is taken for the same thing.
const TASKS_TO_TELL_APART: usize = 4;

/// Challengers against a champion.
pub struct Race<'a, C> {
    pub champion: &'a C,
    /// In the order in which they are met.
    pub tasks: &'a [usize],
    /// How many tasks the first round has.
    pub first_round: usize,
    /// A challenger drops out if it costs more than this for each task, however bad the champion is.
    pub ceiling: f64,
}

/// What `candidate` costs on all of `tasks`, if that is known.
pub fn total<A: Arena>(arena: &A, candidate: &A::Candidate, tasks: &[usize]) -> Option<f64> {
    tasks.iter().map(|&task| arena.cost(candidate, task).exact()).sum()
}

/// Runs each of `candidates` to its end on each of `tasks`, side by side.
pub fn complete<A: Arena>(
    arena: &mut A,
    candidates: &[&A::Candidate],
    tasks: &[usize],
) -> Result<(), A::Error> {
    let of_task =
        |&task: &usize| candidates.iter().map(move |&candidate| Start { candidate, task, cap: None });
    let mut starts = Vec::from_iter(tasks.iter().flat_map(of_task));
    starts.retain(|start| !start.is_answered_by(arena.cost(start.candidate, start.task)));
    if starts.is_empty() { Ok(()) } else { arena.run(&starts) }
}

impl<C: Clone> Race<'_, C> {
    /// Those of `challengers` that reach the last round and beat the champion there, the best first.
    pub fn run<A: Arena<Candidate = C>>(
        &self,
        arena: &mut A,
        mut challengers: Vec<C>,
    ) -> Result<Vec<C>, A::Error> {
        let mut size = self.first_round;
        while !challengers.is_empty() {
            let is_last = size >= self.tasks.len();
            let tolerance = if is_last { 1.0 } else { 1.0 + 1.0 / size as f64 };
            let entrants = challengers.len();
            challengers = self.round(arena, challengers, size, tolerance)?;
            if is_last {
                challengers.retain(|one| Duel::of(arena, [one, self.champion], self.tasks).is_won());
                break;
            }
            challengers.truncate(entrants.div_ceil(2));
            size *= 2;
        }
        Ok(challengers)
    }

    /// Those of `challengers` that cost less than `tolerance` times the champion on the first `size` tasks, the best
    /// first.
    pub(crate) fn round<A: Arena<Candidate = C>>(
        &self,
        arena: &mut A,
        challengers: Vec<C>,
        size: usize,
        tolerance: f64,
    ) -> Result<Vec<C>, A::Error> {
        let mut tasks = self.tasks[..size.min(self.tasks.len())].to_vec();
        complete(arena, &[self.champion], &tasks)?;
        tasks.retain(|&task| arena.cost(self.champion, task).exact().is_some());
        let to_beat = total(arena, self.champion, &tasks);
        let bound = (tolerance * to_beat.unwrap_or(f64::INFINITY)).min(self.ceiling * tasks.len() as f64);
        self.run_up_to(arena, &challengers, &tasks, bound)?;

        let is_alike = |challenger: &C| {
            let costs_the_same =
                |&task: &usize| arena.cost(challenger, task) == arena.cost(self.champion, task);
            size < self.tasks.len() && tasks.len() >= TASKS_TO_TELL_APART && tasks.iter().all(costs_the_same)
        };
        let allowed = challengers.into_iter().filter(|one| !arena.is_barred(one) && !is_alike(one));
        let mut ranked = Vec::from_iter(allowed.filter_map(|one| Some((total(arena, &one, &tasks)?, one))));
        ranked.retain(|(total, _)| *total < bound);
        ranked.sort_by(|(one, _), (other, _)| one.total_cmp(other));
        Ok(ranked.into_iter().map(|(_, challenger)| challenger).collect())
    }

    /// Runs each of `challengers` until its costs on `tasks` are known, or known to reach `bound`.
    fn run_up_to<A: Arena<Candidate = C>>(
        &self,
        arena: &mut A,
        challengers: &[C],
        tasks: &[usize],
        bound: f64,
    ) -> Result<(), A::Error> {
        let mut open = Vec::from_iter(challengers);
        loop {
            open.retain(|challenger| !arena.is_barred(challenger));
            let starts =
                Vec::from_iter(open.iter().flat_map(|one| self.next_starts(arena, one, tasks, bound)));
            if starts.is_empty() {
                return Ok(());
            }
            let before = Vec::from_iter(starts.iter().map(|start| arena.cost(start.candidate, start.task)));
            arena.run(&starts)?;
            // What the arena cannot run, it would be asked for again and again.
            for (start, before) in starts.iter().zip(before) {
                if arena.cost(start.candidate, start.task) == before {
                    open.retain(|challenger| !std::ptr::eq(*challenger, start.candidate));
                }
            }
        }
    }

    /// The runs share what is left below `bound`, so that a hopeless challenger does not spend that on each of them. One
    /// that is cut too early is done again with a higher cap.
    fn next_starts<'c, A: Arena<Candidate = C>>(
        &self,
        arena: &A,
        candidate: &'c C,
        tasks: &[usize],
        bound: f64,
    ) -> Vec<Start<'c, C>> {
        let mut costs = Vec::from_iter(tasks.iter().map(|&task| (task, arena.cost(candidate, task))));
        let left = bound - costs.iter().map(|(_, cost)| cost.least()).sum::<f64>();
        costs.retain(|(_, cost)| left > 0.0 && cost.exact().is_none());
        let start = |&(task, cost): &(usize, Cost)| {
            let usual = arena.cost(self.champion, task).least().min(self.ceiling);
            let fair = (usual + left / costs.len() as f64).max(4.0 * cost.least());
            let cap = fair.min(cost.least() + left);
            Start { candidate, task, cap: cap.is_finite().then_some(cap) }
        };
        costs.iter().map(start).collect()
    }
}
