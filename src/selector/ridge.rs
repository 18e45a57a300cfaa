//! Ridge regression of each solver's regret on the logarithms of the features.

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::examples::Examples;

/// For each solver a constant, then a weight for each feature.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Ridge(Vec<Vec<f64>>);

/// Counts span many orders of magnitude.
fn flattened(value: f64) -> f64 {
    value.abs().ln_1p().copysign(value)
}

impl Ridge {
    /// `penalty` is per example, on standardised features.
    pub(super) fn fit(examples: &Examples, penalty: f64) -> Ridge {
        let (rows, width) = (examples.len(), examples.width());
        let mut x = DMatrix::from_fn(rows, width, |row, column| flattened(examples.features[row][column]));
        let y = DMatrix::from_fn(rows, examples.solvers, |row, solver| examples.regrets(row)[solver]);
        let (means, scales) = (x.row_mean(), x.row_variance().map(|variance| variance.sqrt().max(1e-3)));
        for (column, mut values) in x.column_iter_mut().enumerate() {
            values.apply(|value| *value = (*value - means[column]) / scales[column]);
        }
        let normal = x.transpose() * &x + DMatrix::identity(width, width) * (penalty * rows as f64);
        let weights = normal
            .cholesky()
            .map_or_else(|| DMatrix::zeros(width, examples.solvers), |factors| factors.solve(&x.tr_mul(&y)));
        let line = |solver: usize| {
            let slopes = weights.column(solver).transpose().component_div(&scales);
            [y.column(solver).mean() - slopes.dot(&means)].into_iter().chain(slopes.iter().copied()).collect()
        };
        Ridge((0..examples.solvers).map(line).collect())
    }

    pub(super) fn regrets(&self, features: &[f64]) -> Vec<f64> {
        let inputs: Vec<f64> = [1.0].into_iter().chain(features.iter().copied().map(flattened)).collect();
        self.0
            .iter()
            .map(|line| line.iter().zip(&inputs).map(|(weight, input)| weight * input).sum())
            .collect()
    }

    pub(super) fn fits(&self, features: usize, solvers: usize) -> bool {
        self.0.len() == solvers && self.0.iter().all(|line| line.len() == features + 1)
    }
}
