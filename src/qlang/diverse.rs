//! `Sample N Diverse`: each next instance is the one whose features are farthest from those of all before it.
//! A near-copy of one of those comes only when nothing else is left.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use datafusion::arrow::datatypes::DataType;
use datafusion::logical_expr::LogicalPlanBuilder;
use datafusion::prelude::cast;
use mining::Sketch;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::{Selection, instance};
use crate::engine::Engine;
use crate::error::Result;
use crate::store::{Columns, FormulaId, Kind, Table};

/// For each of `values` the share of values below it, with half of its equals. So no feature weighs more than another.
fn ranks(values: &[f64]) -> Vec<f32> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let rank = |value: &f64| {
        sorted.partition_point(|other| other < value) + sorted.partition_point(|other| other <= value)
    };
    values.iter().map(|value| rank(value) as f32 / (2 * values.len()) as f32).collect()
}

/// An instance that may be taken.
struct Point<'a> {
    name: &'a str,
    ranks: Vec<f32>,
    sketch: &'a Sketch,
    /// Whether it is a near-copy of none that has been taken, and how far it is from the nearest of those.
    novelty: (bool, f32),
}

/// The names of `size` of `points`, starting with the one at `first`.
fn spread<'a>(
    mut points: Vec<Point<'a>>,
    first: usize,
    size: usize,
    engine: &Engine,
) -> Result<Vec<&'a str>> {
    let mut taken = Vec::new();
    let mut next = Some(first);
    while let Some(at) = next.filter(|_| taken.len() < size) {
        engine.progress().go_on()?;
        let last = points.remove(at);
        taken.push(last.name);
        points.par_iter_mut().for_each(|Point { ranks, sketch, novelty: (is_new, distance), .. }| {
            *is_new = *is_new && sketch.similarity(last.sketch) < Sketch::NEAR_COPY;
            *distance = distance.min(ranks.iter().zip(&last.ranks).map(|(a, b)| (a - b).abs()).sum());
        });
        let by_novelty = |&one: &usize, &other: &usize| {
            points[one].novelty.partial_cmp(&points[other].novelty).unwrap_or(Ordering::Equal)
        };
        next = (0..points.len()).rev().max_by(by_novelty);
    }
    Ok(taken)
}

impl Selection {
    /// The seed chooses the first instance. With columns in `per` it takes `size` of each of their groups.
    pub(super) fn sample_diverse(
        &mut self,
        engine: &Engine,
        size: u64,
        seed: u64,
        per: &[(String, Kind)],
    ) -> Result<()> {
        let features = &Table::Features.columns()[1..];
        let as_float =
            |name: &String| cast(instance(&engine.built_in_column(name)), DataType::Float64).alias(name);
        let group_columns = || (0..per.len()).map(|index| format!("group_{index}"));
        let groups = per
            .iter()
            .zip(group_columns())
            .map(|((name, _), alias)| cast(instance(name), DataType::Utf8View).alias(alias));
        let columns =
            features.iter().map(|feature| as_float(&feature.name)).chain(["name", "formula"].map(instance));
        let batch = engine.collect(self.with_content().in_order(columns.chain(groups))?)?;
        let mut points = vec![Vec::new(); batch.num_rows()];

        for feature in features {
            let values: Vec<f64> =
                (0..points.len()).map(batch.floats(&feature.name)).map(Option::unwrap_or_default).collect();
            if values.iter().any(|value| *value != values[0]) {
                points.iter_mut().zip(ranks(&values)).for_each(|(point, rank)| point.push(rank));
            }
        }
        let formulas = Vec::from_iter((0..points.len()).filter_map(batch.ints("formula")).map(FormulaId));
        let sketches = engine.searches.sketches(&formulas.iter().copied().collect())?;
        let keys = Vec::from_iter(group_columns());
        let keys = Vec::from_iter(keys.iter().map(|column| batch.texts(column)));
        let name = batch.texts("name");
        let mut groups: BTreeMap<Vec<Option<&str>>, Vec<Point>> = BTreeMap::new();
        for (row, ranks) in points.into_iter().enumerate() {
            let sketch = &sketches[&formulas[row]];
            let point =
                Point { name: name(row).unwrap_or_default(), ranks, sketch, novelty: (true, f32::INFINITY) };
            groups.entry(keys.iter().map(|key| key(row)).collect()).or_default().push(point);
        }
        let mut names = Vec::new();
        for points in groups.into_values() {
            let first = SmallRng::seed_from_u64(seed).random_range(0..points.len());
            names.extend(spread(points, first, size as usize, engine)?);
        }

        self.keep(LogicalPlanBuilder::from(engine.list_of_names(&names)?)).map(drop)
    }
}
