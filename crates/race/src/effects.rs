//! What each value of each dimension adds to the cost, as far as all runs so far can tell.
//!
//! The model is a ridge regression: a run costs what its task does, plus one effect for each dimension. That is too
//! coarse to choose a winner, but it learns from losers too, and so it proposes good challengers.

use rand::{Rng, RngExt};

use crate::{Arena, Cost, Dimension, Point};

/// Each effect starts as if so many runs had shown it to be zero.
const PRIOR_RUNS: f64 = 8.0;

/// The fit goes so many times through the dimensions.
const SWEEPS: usize = 10;

/// One run.
struct Observation<'a> {
    point: &'a Point,
    /// The part of its cost that the model does not explain.
    rest: f64,
}

#[derive(Clone, Copy, Default)]
struct Effect {
    mean: f64,
    /// Its standard error.
    doubt: f64,
}

pub(crate) struct Effects {
    dimensions: Vec<Dimension>,
    /// For each dimension, one for each of its levels.
    effects: Vec<Vec<Effect>>,
}

/// The runs on `task`, unless all cost the same. Those of a barred point cost as much as the worst.
fn observations<'a, A: Arena<Candidate = Point>>(
    arena: &A,
    tried: &[&'a Point],
    task: usize,
) -> Option<Vec<Observation<'a>>> {
    let costs = tried.iter().map(|&point| (point, arena.cost(point, task)));
    let known = costs.filter(|(_, cost)| *cost != Cost::Unknown);
    let mut runs = Vec::from_iter(known.map(|(point, cost)| Observation { point, rest: cost.least() }));
    let worst = runs.iter().map(|run| run.rest).fold(0.0, f64::max);
    for run in runs.iter_mut().filter(|run| arena.is_barred(run.point)) {
        run.rest = worst;
    }
    runs.iter().any(|run| run.rest < worst).then_some(runs)
}

/// Takes out what all runs on one task have in common.
fn centre(runs: &mut [Observation]) {
    let mean = runs.iter().map(|run| run.rest).sum::<f64>() / runs.len() as f64;
    runs.iter_mut().for_each(|run| run.rest -= mean);
}

impl Effects {
    pub(crate) fn of<A: Arena<Candidate = Point>>(
        arena: &A,
        dimensions: &[Dimension],
        tried: &[&Point],
        tasks: &[usize],
    ) -> Self {
        let mut by_task = Vec::from_iter(tasks.iter().filter_map(|&task| observations(arena, tried, task)));
        let zeros = |dimension: &Dimension| vec![Effect::default(); dimension.levels()];
        let mut model =
            Effects { dimensions: dimensions.to_vec(), effects: dimensions.iter().map(zeros).collect() };
        for dimension in (0..SWEEPS).flat_map(|_| 0..dimensions.len()) {
            by_task.iter_mut().for_each(|runs| centre(runs));
            model.fit(dimension, &mut by_task);
        }
        let squares = by_task.iter().flatten().map(|run| run.rest.powi(2)).sum::<f64>();
        let freedom = by_task.iter().map(|runs| runs.len() - 1).sum::<usize>();
        let noise = if squares > 0.0 { (squares / freedom as f64).sqrt() } else { 1.0 };
        model.effects.iter_mut().flatten().for_each(|effect| effect.doubt *= noise);
        model
    }

    /// Fits the effects of one dimension to what the others leave unexplained. Their doubts are those for a noise of one.
    fn fit(&mut self, dimension: usize, by_task: &mut [Vec<Observation>]) {
        let level = |run: &Observation| self.dimensions[dimension].level_of(run.point[dimension]);
        let effects = &mut self.effects[dimension];
        let mut sums = vec![0.0; effects.len()];
        let mut counts = vec![PRIOR_RUNS; effects.len()];
        for run in by_task.iter_mut().flatten() {
            run.rest += effects[level(run)].mean;
            sums[level(run)] += run.rest;
            counts[level(run)] += 1.0;
        }
        let effect = |(sum, count): (f64, f64)| Effect { mean: sum / count, doubt: count.sqrt().recip() };
        *effects = sums.into_iter().zip(counts).map(effect).collect();
        for run in by_task.iter_mut().flatten() {
            run.rest -= effects[level(run)].mean;
        }
    }

    /// What a change from one value to another adds to the cost, if it turns out well.
    pub(crate) fn hope(&self, dimension: usize, values: [Option<usize>; 2]) -> f64 {
        let [from, to] =
            values.map(|value| self.effects[dimension][self.dimensions[dimension].level_of(value)]);
        to.mean - from.mean - to.doubt.hypot(from.doubt)
    }

    /// The best point if each effect is off by chance, by up to `daring` times its doubt. Where that is on the level of
    /// `champion`, it has its value.
    pub(crate) fn draw(&self, champion: &Point, daring: f64, random: &mut impl Rng) -> Point {
        let mut point = champion.clone();
        for ((value, dimension), effects) in point.iter_mut().zip(&self.dimensions).zip(&self.effects) {
            let guess =
                |effect: &Effect| effect.mean + daring * effect.doubt * random.random_range(-1.0..1.0);
            let guesses = effects.iter().map(guess).enumerate();
            let best = guesses.min_by(|(_, one), (_, other)| one.total_cmp(other)).map(|(level, _)| level);
            if let Some(level) = best.filter(|&level| level != dimension.level_of(*value)) {
                *value = dimension.value_on(level, random);
            }
        }
        point
    }
}
