//! The scores of a training, on the scale from the best single solver to the virtual best.

use progress::Progress;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde::Serialize;
use wording::counted;

use super::folds::{self, BY_FAMILY, BY_LOGIC, BY_SHAPE, FOLDS, Fold};
use super::scenario::{Scenario, least};
use super::validation::{self, KEPT, REPORT_LINES, SCHEDULE, SINGLE_CHOICE, WITH_PATTERNS};
use crate::{Error, Result};

const RESAMPLES: usize = 2000;

/// How one method did in cross-validation.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Score {
    pub method: String,
    pub solved: usize,
    pub par2: f64,
    pub gap_closed: f64,
    /// The middle 95% of the gap closed, when shapes are drawn again with replacement.
    pub interval: [f64; 2],
    /// `None` with a single family.
    pub gap_closed_families_left_out: Option<f64>,
}

/// How well a selector does, and which method was kept.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    pub gap_closed: f64,
    pub gap_closed_single_choice: f64,
    pub gap_closed_families_left_out: Option<f64>,
    /// The kept model does better than the fixed schedule in 97.5% of the resamples.
    pub beats_schedule: bool,
    pub kept: String,
    pub solvers: Vec<String>,
    /// Those that are scored.
    pub instances: usize,
    /// How many others were learned from. `None` under cross-validation.
    pub training_instances: Option<usize>,
    pub shapes: usize,
    pub time_limit: f64,
    pub seed: u64,
    pub scores: Vec<Score>,
}

/// The costs of the two ends of the scale on each instance, and the shapes that each resample draws.
struct Scale {
    single: Vec<f64>,
    virtual_best: Vec<f64>,
    shapes: Vec<Vec<usize>>,
    seed: u64,
}

impl Scale {
    /// The share of the gap by which `costs` is below `baseline`.
    fn gain(&self, baseline: &[f64], costs: &[f64]) -> f64 {
        let total = |costs: &[f64]| costs.iter().sum::<f64>();
        (total(baseline) - total(costs)) / (total(&self.single) - total(&self.virtual_best))
    }

    fn interval(&self, baseline: &[f64], costs: &[f64]) -> [f64; 2] {
        let difference =
            |shape: &[usize], a: &[f64], b: &[f64]| shape.iter().map(|&at| a[at] - b[at]).sum::<f64>();
        let shapes: Vec<(f64, f64)> = self
            .shapes
            .iter()
            .map(|shape| {
                (difference(shape, baseline, costs), difference(shape, &self.single, &self.virtual_best))
            })
            .collect();
        let mut random = ChaCha8Rng::seed_from_u64(self.seed);
        let resample = |_| {
            let drawn = (0..shapes.len()).map(|_| shapes[random.random_range(0..shapes.len())]);
            let (gain, gap) = drawn.fold((0.0, 0.0), |sums, shape| (sums.0 + shape.0, sums.1 + shape.1));
            (gap > 0.0).then_some(gain / gap)
        };
        let mut gains: Vec<f64> = (0..RESAMPLES).filter_map(resample).collect();
        gains.sort_by(f64::total_cmp);
        [1, 39].map(|fortieths| gains.get(gains.len() * fortieths / 40).copied().unwrap_or_default())
    }
}

impl Report {
    /// `kept` is still to be filled in.
    pub(super) fn of(scenario: &Scenario, seed: u64, progress: &Progress) -> Result<Report> {
        let instances = scenario.scored();
        let training = scenario.training();
        let limit = scenario.limit;
        let alone = |solver| instances.iter().map(|instance| instance.finish(solver, 0.0, limit)).collect();
        let alone: Vec<Vec<f64>> = (0..scenario.solvers.len()).map(alone).collect();
        let best = least(alone.iter().map(|costs| costs.iter().sum()));
        let virtual_best =
            (0..instances.len()).map(|at| alone.iter().map(|costs| costs[at]).fold(f64::MAX, f64::min));
        let shapes = folds::groups(&instances, BY_SHAPE);
        let scale = Scale { single: alone[best].clone(), virtual_best: virtual_best.collect(), shapes, seed };
        if scale.single == scale.virtual_best {
            let name = &scenario.solvers[best];
            let cause = match scale.single.iter().all(|&cost| cost == results::par2(None, limit)) {
                true => format!("no solver has solved any of the {}", counted(instances.len(), "instance")),
                false => format!("{name} is the best solver on every instance"),
            };
            let part = if scenario.has_test() { " of the test" } else { "" };
            return Err(Error::UnfitData(format!("{cause}{part}, so there is nothing to select")));
        }
        let folds_of_shapes =
            Fold::all(&instances, &training, BY_SHAPE, if scenario.has_test() { 1 } else { FOLDS }, seed);
        let folds_of_families = Fold::all(&instances, &training, BY_FAMILY, FOLDS, seed);
        let by_shape =
            validation::scores(&instances, &folds_of_shapes, limit, seed, progress)?.unwrap_or_default();
        let by_family = validation::scores(&instances, &folds_of_families, limit, seed, progress)?;

        let score = |method: String, costs: &[f64], by_family: Option<&Vec<f64>>| Score {
            method,
            solved: costs.iter().filter(|&&cost| cost != results::par2(None, limit)).count(),
            par2: costs.iter().sum(),
            gap_closed: scale.gain(&scale.single, costs),
            interval: scale.interval(&scale.single, costs),
            gap_closed_families_left_out: by_family.map(|costs| scale.gain(&scale.single, costs)),
        };
        let mut scores =
            vec![score(format!("best single solver ({})", scenario.solvers[best]), &scale.single, None)];
        for (index, (line, costs)) in REPORT_LINES.iter().zip(&by_shape).enumerate() {
            scores.push(score(line.name.into(), costs, by_family.as_ref().map(|scores| &scores[index])));
        }
        if folds::groups(&instances, BY_LOGIC).len() > 1 {
            let costs = |folds| validation::best_of_each_logic(&instances, folds, limit);
            let without_families = by_family.is_some().then(|| costs(&folds_of_families));
            scores.push(score(
                "best solver of each logic".into(),
                &costs(&folds_of_shapes),
                without_families.as_ref(),
            ));
        }
        scores.push(score("virtual best".into(), &scale.virtual_best, None));
        let [kept, single_choice, schedule] = [KEPT, SINGLE_CHOICE, SCHEDULE]
            .map(|name| REPORT_LINES.iter().position(|line| line.name == name).unwrap_or_default());
        let gap_closed = scores[1 + kept].gap_closed;
        let gap_closed_single_choice = scores[1 + single_choice].gap_closed;
        let gap_closed_families_left_out = scores[1 + kept].gap_closed_families_left_out;
        scores.retain(|score| score.method != WITH_PATTERNS || instances[0].patterns > 0);
        Ok(Report {
            gap_closed,
            gap_closed_single_choice,
            gap_closed_families_left_out,
            beats_schedule: scale.interval(&by_shape[schedule], &by_shape[kept])[0] > 0.0,
            kept: String::new(),
            solvers: scenario.solvers.clone(),
            instances: instances.len(),
            training_instances: scenario.has_test().then_some(training.len()),
            shapes: scale.shapes.len(),
            time_limit: limit,
            seed,
            scores,
        })
    }
}
