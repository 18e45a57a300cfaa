//! The rows that a choice is learned from.

use super::scenario::Instance;
use super::schedule::{self, State, TimeSlice};

/// Trees look at ranks, of which a feature has at most this many.
pub(super) const RANKS: usize = 256;

/// Each example is an instance with the regret of each solver: the PAR-2 that it costs beyond the best one,
/// in time limits. A solver that is a millisecond slower than the best is then as good as right.
pub(super) struct Examples<'a> {
    pub(super) features: Vec<&'a [f64]>,
    pub(super) solvers: usize,
    regrets: Vec<f64>,
    /// The positions of the features that differ among these rows. Only those are learned from.
    pub(super) varying: Vec<usize>,
    /// For each of those the largest value of each rank.
    pub(super) tops: Vec<Vec<f64>>,
    ranks: Vec<u8>,
}

fn tops(mut values: Vec<f64>) -> Vec<f64> {
    values.sort_unstable_by(f64::total_cmp);
    values.dedup();
    values.chunks(values.len().div_ceil(RANKS).max(1)).filter_map(<[f64]>::last).copied().collect()
}

impl<'a> Examples<'a> {
    /// The instances that `steps` leave open, with the time that is then left.
    pub(super) fn after(
        steps: &[TimeSlice],
        instances: &[&'a Instance],
        limit: f64,
        has_patterns: bool,
    ) -> Self {
        let solvers = instances.first().map_or(0, |first| first.attempts.len());
        let width = instances
            .first()
            .map_or(0, |first| first.features.len() - if has_patterns { 0 } else { first.patterns });
        let mut features = Vec::new();
        let mut regrets = Vec::new();
        for instance in instances {
            if let State::Open(spent) = schedule::after(steps, instance, limit) {
                let costs = (0..solvers).map(|solver| instance.finish(solver, spent, limit));
                let best = costs.clone().fold(f64::INFINITY, f64::min);
                regrets.extend(costs.map(|cost| (cost - best) / limit));
                features.push(&instance.features[..width]);
            }
        }
        let varying = Vec::from_iter(
            (0..width).filter(|&column| features.iter().any(|row| row[column] != features[0][column])),
        );
        let tops: Vec<_> =
            varying.iter().map(|&column| tops(features.iter().map(|row| row[column]).collect())).collect();
        let rank = |value: f64, tops: &Vec<f64>| tops.partition_point(|&top| top < value) as u8;
        let ranks = features
            .iter()
            .flat_map(|row| varying.iter().zip(&tops).map(|(&column, tops)| rank(row[column], tops)))
            .collect();
        Examples { features, solvers, regrets, varying, tops, ranks }
    }

    /// The number of varying features.
    pub(super) fn width(&self) -> usize {
        self.tops.len()
    }

    pub(super) fn ranks(&self, row: usize) -> &[u8] {
        &self.ranks[row * self.width()..][..self.width()]
    }

    pub(super) fn len(&self) -> usize {
        self.features.len()
    }

    pub(super) fn regrets(&self, row: usize) -> &[f64] {
        &self.regrets[row * self.solvers..][..self.solvers]
    }
}

pub(super) fn add(sums: &mut [f64], values: &[f64]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
}
