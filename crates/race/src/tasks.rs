//! Which tasks are worth a race. One on which all candidates cost the same, as where each fails, is not.

use rand::Rng;
use rand::seq::SliceRandom;

use crate::{Arena, Cost, Start, complete};

/// So many tasks are explored before the first race. Before a later one it is a quarter of those that tell, and at least
/// so many.
const FIRST_EXPLORED: usize = 8;
const LEAST_EXPLORED: usize = 5;

/// A scout is cut at so many times the cost of the champion.
const CAP_OF_SCOUTS: f64 = 2.0;

/// What is known of one task.
struct Record {
    task: usize,
    /// How many candidates have met it.
    visits: usize,
    /// Its costs differ.
    tells: bool,
}

impl Record {
    fn of<A: Arena>(arena: &A, tried: &[&A::Candidate], task: usize) -> Record {
        let costs = tried.iter().map(|candidate| arena.cost(candidate, task));
        let known = Vec::from_iter(costs.filter(|cost| *cost != Cost::Unknown).map(Cost::least));
        Record { task, visits: known.len(), tells: known.iter().any(|&cost| cost != known[0]) }
    }
}

pub(crate) struct Tasks {
    /// In the order in which they are explored.
    all: Vec<usize>,
    /// How many of them have been.
    explored: usize,
}

impl Tasks {
    pub(crate) fn new(mut all: Vec<usize>, random: &mut impl Rng) -> Tasks {
        all.shuffle(random);
        Tasks { all, explored: 0 }
    }

    pub(crate) fn all(&self) -> &[usize] {
        &self.all
    }

    /// No other has any run.
    pub(crate) fn explored(&self) -> &[usize] {
        &self.all[..self.explored]
    }

    /// Those that are explored first.
    pub(crate) fn first(&self) -> &[usize] {
        &self.all[..FIRST_EXPLORED.min(self.all.len())]
    }

    /// The explored tasks that tell, and then the others, of which the least visited come first.
    fn records<A: Arena>(&self, arena: &A, tried: &[&A::Candidate]) -> (Vec<Record>, Vec<Record>) {
        let record = |&task: &usize| Record::of(arena, tried, task);
        let (telling, mut silent): (Vec<_>, Vec<_>) =
            self.explored().iter().map(record).partition(|record| record.tells);
        silent.sort_by_key(|record| record.visits);
        (telling, silent)
    }

    /// Runs `champion` on some new tasks or, once there are none, on some that have told nothing. Each of `scouts` follows
    /// where that is still so. Says whether anything new is known.
    pub(crate) fn explore<A: Arena>(
        &mut self,
        arena: &mut A,
        tried: &[&A::Candidate],
        champion: &A::Candidate,
        scouts: &[&A::Candidate],
    ) -> Result<bool, A::Error> {
        let (telling, silent) = self.records(arena, tried);
        let count = if self.explored == 0 { FIRST_EXPLORED } else { LEAST_EXPLORED.max(telling.len() / 4) };
        let new = self.all[self.explored..].iter().copied();
        let chosen = Vec::from_iter(new.chain(silent.iter().map(|record| record.task)).take(count));
        let visits =
            |arena: &A| chosen.iter().map(|&task| Record::of(arena, tried, task).visits).sum::<usize>();
        let before = visits(arena);
        let mut tasks = chosen.clone();
        self.explored = (self.explored + count).min(self.all.len());
        complete(arena, &[champion], &tasks)?;
        for &candidate in scouts {
            tasks.retain(|&task| !Record::of(arena, tried, task).tells);
            let start = |&task: &usize| {
                let cap = CAP_OF_SCOUTS * arena.cost(champion, task).least();
                Start { candidate, task, cap: (cap > 0.0).then_some(cap) }
            };
            let mut starts = Vec::from_iter(tasks.iter().map(start));
            starts.retain(|start| arena.cost(candidate, start.task) == Cost::Unknown);
            if !starts.is_empty() && !arena.is_barred(candidate) {
                arena.run(&starts)?;
            }
        }
        Ok(visits(arena) > before)
    }

    /// The tasks of the next race, in the order in which it meets them: those that tell, or else one other.
    pub(crate) fn to_race<A: Arena>(
        &self,
        arena: &A,
        tried: &[&A::Candidate],
        random: &mut impl Rng,
    ) -> Vec<usize> {
        let (mut telling, silent) = self.records(arena, tried);
        telling.shuffle(random);
        let count = telling.len().max(1);
        telling.iter().chain(&silent).take(count).map(|record| record.task).collect()
    }
}
