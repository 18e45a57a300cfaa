//! `Sample N Diverse`: each next instance is the one whose features are farthest from those of all before it.

use datafusion::arrow::datatypes::DataType;
use datafusion::logical_expr::LogicalPlanBuilder;
use datafusion::prelude::cast;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::{Selection, instance};
use crate::engine::Engine;
use crate::error::Result;
use crate::store::{Columns, Table};

/// For each of `values` the share of values below it, with half of its equals. So no feature weighs more than another.
fn ranks(values: &[f64]) -> Vec<f32> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let rank = |value: &f64| {
        sorted.partition_point(|other| other < value) + sorted.partition_point(|other| other <= value)
    };
    values.iter().map(|value| rank(value) as f32 / (2 * values.len()) as f32).collect()
}

/// The positions of `size` of `points`, starting with `first`.
fn spread(points: &[Vec<f32>], first: usize, size: usize, engine: &Engine) -> Result<Vec<usize>> {
    const TAKEN: f32 = -1.0;
    let mut taken = Vec::new();
    let mut distances = vec![f32::INFINITY; points.len()];
    let mut next = first;
    while taken.len() < size.min(points.len()) {
        engine.progress().go_on()?;
        taken.push(next);
        distances[next] = TAKEN;
        distances.par_iter_mut().zip(points).for_each(|(nearest, point)| {
            *nearest = nearest.min(point.iter().zip(&points[next]).map(|(a, b)| (a - b).abs()).sum());
        });
        next =
            (0..points.len()).rev().max_by(|&a, &b| distances[a].total_cmp(&distances[b])).unwrap_or(first);
    }
    Ok(taken)
}

impl Selection {
    /// The seed chooses the first instance.
    pub(super) fn sample_diverse(&mut self, engine: &Engine, size: u64, seed: u64) -> Result<()> {
        let features = &Table::Features.columns()[1..];
        let as_float =
            |name: &String| cast(instance(&engine.built_in_column(name)), DataType::Float64).alias(name);
        let columns = features.iter().map(|feature| as_float(&feature.name)).chain([instance("name")]);
        let batch = engine.collect(self.with_content().in_order(columns)?)?;
        let mut points = vec![Vec::new(); batch.num_rows()];
        for feature in features {
            let values: Vec<f64> =
                (0..points.len()).map(batch.floats(&feature.name)).map(Option::unwrap_or_default).collect();
            if values.iter().any(|value| *value != values[0]) {
                points.iter_mut().zip(ranks(&values)).for_each(|(point, rank)| point.push(rank));
            }
        }
        let first = SmallRng::seed_from_u64(seed).random_range(0..points.len().max(1));
        let names: Vec<&str> = spread(&points, first, size as usize, engine)?
            .into_iter()
            .filter_map(batch.texts("name"))
            .collect();
        self.keep(LogicalPlanBuilder::from(engine.list_of_names(&names)?)).map(drop)
    }
}
