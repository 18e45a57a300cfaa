//! Ridge regression of each solver's regret on the logarithms of the features.

use serde::{Deserialize, Serialize};

use super::examples::Examples;

/// For each solver a constant, then a weight for each feature.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Ridge(Vec<Vec<f64>>);

/// Counts span many orders of magnitude.
fn flattened(value: f64) -> f64 {
    value.abs().ln_1p().copysign(value)
}

impl Ridge {
    /// `penalty` is per example, on standardised features.
    pub(super) fn fit(examples: &Examples, penalty: f64) -> Ridge {
        let rows = examples.len() as f64;
        let columns: Vec<Column> =
            examples.varying.iter().map(|&feature| Column::of(examples, feature)).collect();
        let factor = cholesky(columns.len(), |a, b| {
            dot(&columns[a].values, &columns[b].values) + if a == b { penalty * rows } else { 0.0 }
        });
        let line = |solver: usize| {
            let regrets: Vec<f64> = (0..examples.len()).map(|row| examples.regrets(row)[solver]).collect();
            let weights =
                solve(&factor, columns.iter().map(|column| dot(&column.values, &regrets)).collect());
            let slopes: Vec<f64> =
                weights.iter().zip(&columns).map(|(weight, column)| weight / column.scale).collect();
            let means: Vec<f64> = columns.iter().map(|column| column.mean).collect();
            let constant = regrets.iter().sum::<f64>() / rows - dot(&slopes, &means);
            let mut line = vec![0.0; 1 + examples.features[0].len()];
            line[0] = constant;
            examples.varying.iter().zip(slopes).for_each(|(feature, slope)| line[1 + feature] = slope);
            line
        };
        Ridge((0..examples.solvers).map(line).collect())
    }

    pub(super) fn regrets(&self, features: &[f64]) -> Vec<f64> {
        let inputs: Vec<f64> = [1.0].into_iter().chain(features.iter().copied().map(flattened)).collect();
        self.0.iter().map(|line| dot(line, &inputs)).collect()
    }

    pub(super) fn uses(&self, position: usize) -> bool {
        self.0.iter().any(|line| line[1 + position] != 0.0)
    }

    pub(super) fn fits(&self, features: usize, solvers: usize) -> bool {
        self.0.len() == solvers && self.0.iter().all(|line| line.len() == features + 1)
    }
}

/// The values of one feature, shifted to a mean of 0 and scaled to a variance of 1.
struct Column {
    values: Vec<f64>,
    mean: f64,
    scale: f64,
}

impl Column {
    fn of(examples: &Examples, feature: usize) -> Column {
        let mut values: Vec<f64> = examples.features.iter().map(|row| flattened(row[feature])).collect();
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        values.iter_mut().for_each(|value| *value -= mean);
        let scale = (dot(&values, &values) / values.len() as f64).sqrt().max(1e-3);
        values.iter_mut().for_each(|value| *value /= scale);
        Column { values, mean, scale }
    }
}

/// Over the shorter of the two. Four sums side by side vectorise, where one does not.
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let length = a.len().min(b.len());
    let (a, rest_of_a) = a[..length].as_chunks::<4>();
    let (b, rest_of_b) = b[..length].as_chunks::<4>();
    let mut sums = [0.0; 4];
    for (a, b) in a.iter().zip(b) {
        (0..4).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.into_iter().chain(rest_of_a.iter().zip(rest_of_b).map(|(a, b)| a * b)).sum()
}

/// The rows of the lower triangle L for which L·Lᵀ is the positive definite matrix with these entries.
fn cholesky(size: usize, entry: impl Fn(usize, usize) -> f64) -> Vec<Vec<f64>> {
    let mut factor: Vec<Vec<f64>> = Vec::new();
    for index in 0..size {
        let mut row = Vec::with_capacity(index + 1);
        for (column, above) in factor.iter().enumerate() {
            row.push((entry(index, column) - dot(&row, above)) / above[column]);
        }
        row.push((entry(index, index) - dot(&row, &row)).sqrt());
        factor.push(row);
    }
    factor
}

/// The x for which L·Lᵀ·x is `values`.
fn solve(factor: &[Vec<f64>], mut values: Vec<f64>) -> Vec<f64> {
    for (index, row) in factor.iter().enumerate() {
        values[index] = (values[index] - dot(&row[..index], &values)) / row[index];
    }
    for (index, row) in factor.iter().enumerate().rev() {
        values[index] /= row[index];
        let known = values[index];
        values.iter_mut().zip(&row[..index]).for_each(|(value, entry)| *value -= entry * known);
    }
    values
}

#[test]
fn a_system_of_linear_equations_is_solved() {
    let matrix = [[4.0, 2.0, 2.0], [2.0, 10.0, 4.0], [2.0, 4.0, 6.0]];
    assert_eq!(
        solve(&cholesky(3, |row, column| matrix[row][column]), vec![6.0, -6.0, 12.0]),
        [1.0, -2.0, 3.0]
    );
}
