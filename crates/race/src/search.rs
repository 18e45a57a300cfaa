//! Race after race among the points of a space.

use indexmap::IndexSet;
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use crate::duel::Duel;
use crate::effects::Effects;
use crate::tasks::Tasks;
use crate::{Arena, Dimension, Point, Race, total};

/// A race has so many new challengers. At most so many of them are next to the champion, and so many are drawn by the
/// effects. The others are from anywhere.
const CHALLENGERS: usize = 9;
const NEAR: usize = 2;
const DRAWN: usize = 6;

/// So many of the boldest challengers help to explore tasks.
const SCOUTS: usize = 2;

/// The first draw of a race trusts the effects. The others take each to be off by up to so many times its doubt.
const DARING: f64 = 4.0;

/// So many points that were tried before enter again, if they lead on the tasks that they have met.
const VETERANS: usize = 2;

/// The first round of a race has so many tasks, and that of a race of all points so many.
const FIRST_ROUND: usize = 2;
const FIRST_ROUND_OF_ALL: usize = 8;

/// Looks for the point that costs least. With one seed and the same costs it asks for the same runs, so it can go on
/// from those of an earlier search.
pub struct Search {
    dimensions: Vec<Dimension>,
    tasks: Tasks,
    /// Those of the last race.
    raced: Vec<usize>,
    random: SmallRng,
    /// The first is the one that changes nothing.
    pub tried: IndexSet<Point>,
    /// From first to last.
    pub champions: Vec<Point>,
    /// Each change of the champion has been shown to matter.
    pub is_simplified: bool,
}

/// A lead that comes from one task would be lost in the first round, unless that has the task.
fn put_best_task_first<A: Arena<Candidate = Point>>(
    arena: &A,
    tasks: &mut [usize],
    point: &Point,
    champion: &Point,
) {
    let ratios = tasks.iter().map(|&task| Duel::of(arena, [point, champion], &[task]).ratio());
    if let Some((best, _)) = ratios.enumerate().min_by(|(_, one), (_, other)| one.total_cmp(other)) {
        tasks[..=best].rotate_right(1);
    }
}

impl Search {
    pub fn new(dimensions: Vec<Dimension>, tasks: Vec<usize>, seed: u64) -> Search {
        let mut random = SmallRng::seed_from_u64(seed);
        let tasks = Tasks::new(tasks, &mut random);
        let origin = vec![None; dimensions.len()];
        Search {
            dimensions,
            raced: tasks.first().to_vec(),
            tasks,
            random,
            tried: IndexSet::from([origin.clone()]),
            champions: vec![origin],
            is_simplified: false,
        }
    }

    pub fn champion(&self) -> &Point {
        &self.champions[self.champions.len() - 1]
    }

    /// The tasks of the last race.
    pub fn tasks(&self) -> &[usize] {
        &self.raced
    }

    /// New points next to the champion, the most promising first.
    fn near(&mut self, effects: &Effects) -> Vec<Point> {
        let champion = self.champion();
        let mut near = Vec::new();
        for (dimension, &present) in champion.iter().enumerate() {
            for value in self.dimensions[dimension].steps(present) {
                let mut point = champion.clone();
                point[dimension] = value;
                near.push((effects.hope(dimension, [present, value]), point));
            }
        }
        near.shuffle(&mut self.random);
        near.sort_by(|(one, _), (other, _)| one.total_cmp(other));
        let new = near.into_iter().map(|(_, point)| point).filter(|point| self.tried.insert(point.clone()));
        new.take(NEAR).collect()
    }

    /// A new point that is the champion with at least about half of its values drawn anew, unless hardly any is left.
    fn far(&mut self) -> Option<Point> {
        const DRAWS: usize = 1000;
        (0..DRAWS).find_map(|_| {
            let share = self.random.random_range(0.5..1.0);
            let mut point = self.champion().clone();
            for (value, dimension) in point.iter_mut().zip(&self.dimensions) {
                if self.random.random_bool(share) {
                    *value = self.random.random_range(0..=dimension.size).checked_sub(1);
                }
            }
            self.tried.insert(point.clone()).then_some(point)
        })
    }

    /// Points that have not been tried, the boldest last.
    fn challengers<A: Arena<Candidate = Point>>(&mut self, arena: &A) -> Vec<Point> {
        let effects =
            Effects::of(arena, &self.dimensions, &Vec::from_iter(&self.tried), self.tasks.explored());
        let champion = self.champion().clone();
        let mut challengers = self.near(&effects);
        for draw in 0..DRAWN {
            let daring = if draw == 0 { 0.0 } else { DARING };
            let point = effects.draw(&champion, daring, &mut self.random);
            challengers.extend(self.tried.insert(point.clone()).then_some(point));
        }
        challengers.extend((challengers.len()..CHALLENGERS).map_while(|_| self.far()));
        challengers
    }

    /// A champion may be barred long after it has won. The one before it then comes back.
    pub fn drop_barred<A: Arena<Candidate = Point>>(&mut self, arena: &A) {
        let origin = self.champions[0].clone();
        self.champions.retain(|champion| *champion == origin || !arena.is_barred(champion));
    }

    /// The points that lead the champion most, on those of `tasks` that they have met.
    fn veterans<A: Arena<Candidate = Point>>(&self, arena: &A, tasks: &[usize]) -> Vec<Point> {
        let allowed = self.tried.iter().filter(|point| !arena.is_barred(point));
        let duels = allowed.map(|point| (Duel::of(arena, [point, self.champion()], tasks), point));
        let mut leading = Vec::from_iter(duels.filter(|(duel, _)| duel.is_won()));
        leading.sort_by(|(one, _), (other, _)| one.ratio().total_cmp(&other.ratio()));
        leading.into_iter().take(VETERANS).map(|(_, point)| point.clone()).collect()
    }

    /// One more race. Says whether another could still find something.
    pub fn step<A: Arena<Candidate = Point>>(&mut self, arena: &mut A) -> Result<bool, A::Error> {
        self.drop_barred(arena);
        let champion = self.champion().clone();
        let mut challengers = self.challengers(arena);
        // In a small space the new points run out. Then all get another chance, on other tasks.
        let is_exhausted = challengers.is_empty();
        let (mut first_round, mut scouting) = (FIRST_ROUND, SCOUTS);
        if is_exhausted {
            challengers.extend(self.tried.iter().filter(|point| **point != champion).cloned());
            (first_round, scouting) = (FIRST_ROUND_OF_ALL, challengers.len());
        }

        let tried = Vec::from_iter(&self.tried);
        // The defaults and the challengers from far away are the most likely to differ from the champion.
        let scouts = Vec::from_iter([tried[0]].into_iter().chain(challengers.iter().rev().take(scouting)));
        let has_learned = self.tasks.explore(arena, &tried, &champion, &scouts)?;
        let mut tasks = self.tasks.to_race(arena, &tried, &mut self.random);
        for veteran in self.veterans(arena, &tasks) {
            put_best_task_first(arena, &mut tasks, &veteran, &champion);
            if !challengers.contains(&veteran) {
                challengers.push(veteran);
            }
        }

        let race = Race { champion: &champion, tasks: &tasks, first_round, ceiling: f64::INFINITY };
        self.champions.extend(race.run(arena, challengers)?.into_iter().next());
        self.raced = tasks;
        let is_perfect = total(arena, self.champion(), self.tasks.all()) == Some(0.0);
        Ok((has_learned || !is_exhausted) && !is_perfect)
    }
}
