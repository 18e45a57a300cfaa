//! How many times as long a new solver takes as an old one, on what both solve.

use std::num::NonZeroUsize;

use foldhash::HashSet;
use results::{Mean, RISK};

use super::comparison::Row;
use super::measure::Measure;
use super::samples::{Samples, finishers};
use crate::extract::Again;

/// A diff makes three statements: on the ratio, on what is solved, and on PAR-2. They share the risk.
pub(crate) const RISK_OF_STATEMENT: f64 = RISK / 3.0;

/// Result files round shorter times to zero.
const SHORTEST_TIME: f64 = 0.001;

/// Once noise is less than this share of the variance, more heats would hardly narrow the interval.
const LEAST_SHARE_OF_NOISE: f64 = 0.1;

/// No instance gets more heats than this.
const MOST_HEATS: usize = 256;

/// The geometric mean over the formulas. Each counts once, with the median of its heats.
#[derive(Clone, Copy)]
pub(crate) struct Ratio {
    pub(crate) value: f64,
    pub(crate) interval: Option<[f64; 2]>,
    pub(crate) formulas: usize,
    /// How many more both solve, which are left out because only they were not timed in heats.
    pub(crate) left_out: usize,
    /// The noise of the machine favours neither solver.
    pub(crate) is_fair: bool,
    /// How many heats all formulas have together.
    heats: usize,
    /// What share of the variance comes from timing and not from the choice of formulas. That takes two heats.
    share_of_noise: Option<f64>,
}

/// The logarithm of the ratio in each heat on the row at `position`, or else that of the medians.
fn logarithms(measure: &Measure, samples: &Samples, position: usize, row: &Row) -> Vec<f64> {
    let least = if measure.statistic().is_some() { 0.0 } else { SHORTEST_TIME };
    let logarithm =
        |(old, new): (f64, f64)| Some((new.max(least) / old.max(least)).ln()).filter(|it| it.is_finite());
    let pairs = match samples.on(position) {
        Some(sample) if sample.is_of_heats => {
            Vec::from_iter(sample.values[0].iter().copied().zip(sample.values[1].iter().copied()))
        }
        _ => Vec::from_iter(
            value_on(measure, samples, position, row, 0).zip(value_on(measure, samples, position, row, 1)),
        ),
    };
    pairs.into_iter().filter_map(logarithm).collect()
}

/// The measure of one `solver` on the row at `position`.
pub(crate) fn value_on(
    measure: &Measure,
    samples: &Samples,
    position: usize,
    row: &Row,
    solver: usize,
) -> Option<f64> {
    match measure.statistic() {
        None => row.outcomes[solver].seconds,
        Some(_) => Some(&samples.on(position)?.values[solver])
            .filter(|values| !values.is_empty())
            .map(|values| results::median(values)),
    }
}

impl Ratio {
    /// On the `rows` at some `positions`.
    pub(crate) fn of(
        measure: &Measure,
        samples: &Samples,
        rows: &[Row],
        positions: impl Iterator<Item = usize>,
    ) -> Option<Ratio> {
        let mut seen = HashSet::default();
        let mut both_solve = Vec::from_iter(
            positions.filter(|&row| finishers(&rows[row]).count() == 2 && seen.insert(rows[row].formula)),
        );
        let all = both_solve.len();
        let is_fair = both_solve.iter().any(|&row| samples.is_fair_on(row));
        both_solve.retain(|&row| !is_fair || samples.is_fair_on(row));

        let mut medians = Vec::with_capacity(both_solve.len());
        let mut noises = Vec::new();
        let mut last = Vec::new();
        let mut heats = 0;
        for &row in &both_solve {
            let of_heats = logarithms(measure, samples, row, &rows[row]);
            if let Some(mean) = Mean::of(&of_heats) {
                medians.push(results::median(&of_heats));
                noises.extend(mean.variance);
                heats += mean.count;
                last = of_heats;
            }
        }
        // One formula is no choice of instances, and its heats give the interval.
        let is_of_one = medians.len() == 1;
        let mean = Mean::of(if is_of_one { &last } else { &medians })?;
        let exactly = (is_of_one && samples.is_exact).then_some([mean.value; 2]);
        let variance_of_one = mean.variance.map(|variance| variance * medians.len() as f64);
        Some(Ratio {
            value: mean.value.exp(),
            interval: exactly.or(mean.interval(RISK_OF_STATEMENT)).map(|ends| ends.map(f64::exp)),
            formulas: medians.len(),
            left_out: all - both_solve.len(),
            is_fair,
            heats,
            share_of_noise: Mean::of(&noises).zip(variance_of_one).map(|(noise, all)| noise.value / all),
        })
    }

    /// By what share the true ratio may be greater.
    pub(crate) fn precision(&self) -> f64 {
        self.interval.map_or(f64::INFINITY, |[_, high]| high / self.value - 1.0)
    }

    /// Whether the formulas differ so much that more heats would not narrow the interval.
    pub(crate) fn is_limited_by_formulas(&self) -> bool {
        self.share_of_noise.is_some_and(|share| share < LEAST_SHARE_OF_NOISE)
    }

    /// The heats that should follow for the `wanted` precision. Their number at most doubles, since a first estimate of
    /// the noise is rough.
    pub(crate) fn further_heats(&self, wanted: f64) -> Option<Again> {
        let so_far = self.heats.div_ceil(self.formulas);
        let needed = so_far as f64 * (self.precision() / wanted).powi(2).min(2.0);
        let runs = NonZeroUsize::new((needed.ceil() as usize).min(MOST_HEATS).saturating_sub(so_far))?;
        let would_help = self.is_fair && self.precision() > wanted && !self.is_limited_by_formulas();
        would_help.then_some(Again { round: self.heats, runs })
    }
}
