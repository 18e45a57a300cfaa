//! Race after race among the points of a space. Most challengers differ from the champion in one place.

use foldhash::HashMap;
use indexmap::IndexSet;
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use crate::rounds::LEAST_GAIN;
use crate::{Arena, Race, total};

/// A race has so many challengers next to the champion, and so many from anywhere.
const NEAR: usize = 6;
const FAR: usize = 2;

/// The first race has so many tasks, and each later one a quarter more.
const FIRST_TASKS: usize = 8;
const FIRST_ROUND: usize = 2;

/// A change is undone unless the cost then grows by this factor, which is above the noise of times.
const MATTERS: f64 = 1.05;

/// A task whose cost grows by this factor is lost, and that is no noise.
const LOST: f64 = 2.0;

/// A change that has never been tried is expected to multiply the cost by this.
const HOPE: f64 = 0.9;

/// One thing that can be changed.
#[derive(Debug, Clone, Copy)]
pub struct Dimension {
    /// How many values it has.
    pub size: usize,
    /// Values that stand close together are likely to cost about the same.
    pub is_ordered: bool,
}

/// For each dimension one of its values, or `None` to leave it as it is.
pub type Point = Vec<Option<usize>>;

/// A dimension and what it becomes.
type Change = (usize, Option<usize>);

/// Looks for the point that costs least. With one seed and the same costs it asks for the same runs, so it can go on
/// from those of an earlier search.
pub struct Search {
    dimensions: Vec<Dimension>,
    tasks: Vec<usize>,
    /// How many of those the races have had so far.
    active: usize,
    random: SmallRng,
    /// The first is the one that changes nothing.
    pub tried: IndexSet<Point>,
    /// From first to last.
    pub champions: Vec<Point>,
    /// By what factor each change multiplied the cost when it was last tried.
    effects: HashMap<Change, f64>,
    /// Each change of the champion has been shown to matter.
    pub is_simplified: bool,
}

/// Whether `point` loses one of `tasks` that `best` has, and for that would lose a race against it.
fn loses_a_task<A: Arena<Candidate = Point>>(
    arena: &A,
    point: &Point,
    best: &Point,
    tasks: &[usize],
) -> bool {
    let costs = tasks.iter().map(|&task| [point, best].map(|one| arena.cost(one, task).least()));
    let [own, least] = [0, 1].map(|side| costs.clone().map(|costs| costs[side]).sum::<f64>());
    least < (1.0 - LEAST_GAIN) * own && costs.into_iter().any(|[own, least]| own > LOST * least)
}

impl Search {
    pub fn new(dimensions: Vec<Dimension>, mut tasks: Vec<usize>, seed: u64) -> Search {
        let mut random = SmallRng::seed_from_u64(seed);
        tasks.shuffle(&mut random);
        let origin = vec![None; dimensions.len()];
        Search {
            dimensions,
            active: FIRST_TASKS.min(tasks.len()),
            tasks,
            random,
            tried: IndexSet::from([origin.clone()]),
            champions: vec![origin],
            effects: HashMap::default(),
            is_simplified: false,
        }
    }

    pub fn champion(&self) -> &Point {
        &self.champions[self.champions.len() - 1]
    }

    /// The tasks that the races have had so far.
    pub fn tasks(&self) -> &[usize] {
        &self.tasks[..self.active]
    }

    /// Of an ordered dimension its quarters, and the values at distances 1, 2, 4 and so on from `value`.
    fn steps(&self, dimension: usize, value: Option<usize>) -> IndexSet<Option<usize>> {
        let Dimension { size, is_ordered } = self.dimensions[dimension];
        let mut values = Vec::from_iter(0..size);
        if is_ordered {
            values = Vec::from_iter((0..=4).map(|quarter| quarter * (size - 1) / 4));
            for distance in (0..size.ilog2()).map(|power| 1 << power) {
                values.extend(value.and_then(|value| value.checked_sub(distance)));
                values.extend(value.map(|value| value + distance).filter(|&value| value < size));
            }
        }
        values.into_iter().map(Some).chain([None]).collect()
    }

    /// New points next to the champion, the most promising first.
    fn near(&mut self) -> Vec<(Change, Point)> {
        let champion = self.champion();
        let mut near = Vec::new();
        for (dimension, &present) in champion.iter().enumerate() {
            for value in self.steps(dimension, present) {
                let mut point = champion.clone();
                point[dimension] = value;
                near.extend((!self.tried.contains(&point)).then_some(((dimension, value), point)));
            }
        }
        near.shuffle(&mut self.random);
        let effect = |change: &Change| self.effects.get(change).copied().unwrap_or(HOPE);
        near.sort_by(|(one, _), (other, _)| effect(one).total_cmp(&effect(other)));
        near.truncate(NEAR);
        near
    }

    /// A new point that is the champion with some share of its values drawn anew, unless hardly any is left.
    fn far(&mut self) -> Option<Point> {
        const DRAWS: usize = 1000;
        (0..DRAWS).find_map(|_| {
            let share = self.random.random_range(0.2..1.0);
            let mut point = self.champion().clone();
            for (value, dimension) in point.iter_mut().zip(&self.dimensions) {
                if self.random.random_bool(share) {
                    *value = self.random.random_range(0..=dimension.size).checked_sub(1);
                }
            }
            self.tried.insert(point.clone()).then_some(point)
        })
    }

    /// A champion may be barred long after it has won. The one before it then comes back.
    pub fn drop_barred<A: Arena<Candidate = Point>>(&mut self, arena: &A) {
        let origin = self.champions[0].clone();
        self.champions.retain(|champion| *champion == origin || !arena.is_barred(champion));
    }

    /// One more race. Says whether another could still find something.
    pub fn step<A: Arena<Candidate = Point>>(&mut self, arena: &mut A) -> Result<bool, A::Error> {
        self.drop_barred(arena);
        let near = self.near();
        let mut challengers = Vec::from_iter(near.iter().map(|(_, point)| point.clone()));
        self.tried.extend(challengers.iter().cloned());
        challengers.extend((near.len()..NEAR + FAR).map_while(|_| self.far()));
        let is_last = challengers.is_empty();
        let mut active = self.active;
        if is_last {
            // The space is small. Some of its points have lost on two tasks, and get another chance on others.
            challengers.extend(self.tried.iter().filter(|point| *point != self.champion()).cloned());
            active = self.tasks.len();
        } else if self.tried.len() > 1 + NEAR + FAR {
            active = (active + active / 4).min(self.tasks.len());
        }
        let mut tasks = self.tasks[..active].to_vec();
        tasks.shuffle(&mut self.random);
        tasks.sort_by_cached_key(|&task| self.tells_nothing(arena, task));

        let champion = self.champion().clone();
        let first_round = if is_last { FIRST_TASKS } else { FIRST_ROUND };
        let race = Race { champion: &champion, tasks: &tasks, first_round, ceiling: f64::INFINITY };
        let winners = race.run(arena, challengers)?;
        for (change, point) in near {
            let costs =
                tasks.iter().map(|&task| [&point, &champion].map(|one| arena.cost(one, task).least()));
            let met = Vec::from_iter(costs.filter(|[own, _]| *own > 0.0));
            let [own, usual] = [0, 1].map(|side| met.iter().map(|costs| costs[side]).sum::<f64>());
            self.effects.insert(change, if usual > 0.0 { own / usual } else { f64::INFINITY });
        }
        self.active = active;
        self.champions.extend(winners.into_iter().next());
        let is_perfect = total(arena, self.champion(), &self.tasks) == Some(0.0);
        Ok(!is_last && !is_perfect)
    }

    /// Whether several points have met `task` and all cost the same, as where each has failed.
    fn tells_nothing<A: Arena<Candidate = Point>>(&self, arena: &A, task: usize) -> bool {
        let costs = Vec::from_iter(self.tried.iter().filter_map(|point| arena.cost(point, task).exact()));
        costs.len() > 2 && costs.iter().all(|cost| *cost == costs[0])
    }

    /// Undoes each change of the champion that does not matter.
    pub fn simplify<A: Arena<Candidate = Point>>(&mut self, arena: &mut A) -> Result<(), A::Error> {
        self.drop_barred(arena);
        let best = self.champion().clone();
        let tasks = self.tasks().to_vec();
        let race = Race { champion: &best, tasks: &tasks, first_round: tasks.len(), ceiling: f64::INFINITY };
        for dimension in (0..best.len()).filter(|&dimension| best[dimension].is_some()) {
            let mut simpler = self.champion().clone();
            simpler[dimension] = None;
            let is_close = !race.round(arena, vec![simpler.clone()], tasks.len(), MATTERS)?.is_empty();
            let is_as_good = (is_close && !loses_a_task(arena, &simpler, &best, &tasks))
                || (!arena.is_barred(&simpler) && total(arena, &simpler, &tasks) == Some(0.0));
            self.tried.insert(simpler.clone());
            self.champions.extend(is_as_good.then_some(simpler));
        }
        self.is_simplified = true;
        Ok(())
    }
}
