//! Undoes the changes of a champion that do not matter.

use crate::duel::Duel;
use crate::{Arena, Point, Race, Search, complete, total};

/// A change is kept if it saves this share of what the tasks cost without any change. The champion's own cost would be no
/// measure: where that is small, so is what noise adds to it.
const MATTERS: f64 = 0.05;

/// Each change is first undone on so many tasks.
const FIRST_WITNESSES: usize = 12;

/// The same work may cost so many times as much by noise, since the witnesses are where the champion was luckiest. Beyond
/// that, the count of work misses something.
const NOISE: f64 = 2.0;

/// Whether `simpler` does just the work of `best` on each of `tasks` where that is known.
fn works_alike<A: Arena<Candidate = Point>>(
    arena: &mut A,
    simpler: &Point,
    best: &Point,
    tasks: &[usize],
) -> Result<bool, A::Error> {
    let is_same = |arena: &A| {
        let known = tasks.iter().filter_map(|&task| arena.is_same_work([simpler, best], task));
        known.reduce(|all, one| all && one) == Some(true)
    };
    if !is_same(arena) {
        return Ok(false);
    }
    // The race may have cut some of its runs.
    complete(arena, &[simpler], tasks)?;
    let is_close = Duel::of(arena, [simpler, best], tasks).ratio() < NOISE;
    Ok(is_close && is_same(arena) && !arena.is_barred(simpler))
}

/// Whether `simpler` is as good as `best` on `tasks`.
fn stands_in<A: Arena<Candidate = Point>>(
    arena: &mut A,
    simpler: &Point,
    best: &Point,
    tasks: &[usize],
) -> Result<bool, A::Error> {
    complete(arena, &[best], tasks)?;
    let cost_of = |point: &Point| tasks.iter().map(|&task| arena.cost(point, task).least()).sum::<f64>();
    let least = cost_of(best);
    let scale = cost_of(&vec![None; best.len()]).max(least);
    let tolerance = if least > 0.0 { 1.0 + MATTERS * scale / least } else { 1.0 };
    let race = Race { champion: best, tasks, first_round: tasks.len(), ceiling: f64::INFINITY };
    let is_close = !race.round(arena, vec![simpler.clone()], tasks.len(), tolerance)?.is_empty();
    let is_perfect = !arena.is_barred(simpler) && total(arena, simpler, tasks) == Some(0.0);
    let duel = Duel::of(arena, [best, simpler], tasks);
    let is_as_cheap = is_close && !duel.is_won_by_a_task(scale) && !duel.is_won_steadily();
    Ok(is_perfect || is_as_cheap || works_alike(arena, simpler, best, tasks)?)
}

/// Puts first those of `tasks` on which `best` gains most over `other`.
fn sort_by_gain<A: Arena<Candidate = Point>>(arena: &A, tasks: &mut [usize], best: &Point, other: &Point) {
    let gain = |task: usize| arena.cost(other, task).least() - arena.cost(best, task).least();
    tasks.sort_by(|&one, &another| gain(another).total_cmp(&gain(one)));
}

impl Search {
    /// The tasks of the last race, first those on which the champion gains most.
    fn witnesses<A: Arena<Candidate = Point>>(&self, arena: &A) -> Vec<usize> {
        let mut tasks = self.tasks().to_vec();
        sort_by_gain(arena, &mut tasks, self.champion(), &self.tried[0]);
        tasks
    }

    /// The task of each run that [`Search::simplify`] is likely to ask for, if it has to start again once.
    pub fn tasks_to_simplify<A: Arena<Candidate = Point>>(&self, arena: &A) -> Vec<usize> {
        let tasks = self.witnesses(arena);
        let (first, others) = tasks.split_at(FIRST_WITNESSES.min(tasks.len()));
        let changes = self.champion().iter().flatten().count();
        [&first.repeat(2 * changes), others].concat()
    }

    /// Undoes each change of the champion that does not matter on a few tasks, and checks what is left on all. If that
    /// fails, it starts again with twice as many, among them those that have lost most.
    pub fn simplify<A: Arena<Candidate = Point>>(&mut self, arena: &mut A) -> Result<(), A::Error> {
        self.drop_barred(arena);
        let best = self.champion().clone();
        let mut tasks = self.witnesses(arena);
        let mut size = FIRST_WITNESSES.min(tasks.len());
        loop {
            for dimension in (0..best.len()).filter(|&dimension| best[dimension].is_some()) {
                let mut simpler = self.champion().clone();
                simpler[dimension] = None;
                let is_as_good = stands_in(arena, &simpler, &best, &tasks[..size])?;
                self.tried.insert(simpler.clone());
                self.champions.extend(is_as_good.then_some(simpler));
            }
            let simplest = self.champion().clone();
            if simplest == best || size == tasks.len() || stands_in(arena, &simplest, &best, &tasks)? {
                self.is_simplified = true;
                return Ok(());
            }
            self.champions.push(best.clone());
            sort_by_gain(arena, &mut tasks[size..], &best, &simplest);
            size = (2 * size).min(tasks.len());
        }
    }
}
