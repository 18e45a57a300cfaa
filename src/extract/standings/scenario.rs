//! The features and results of a selection, as a selector learns from them.

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::DataType;
use datafusion::prelude::{Expr, cast};
use foldhash::HashMap;
use progress::Progress;
use results::{Answer, Standing};
use selector::{Attempt, End, Instance, Scenario};

use super::comparison::{Comparison, Contest, Performance};
use crate::engine::{Engine, NamedSolver};
use crate::error::{Error, Result};
use crate::qlang::{Selection, instance};
use crate::store::{Columns, Table};

pub(crate) fn feature_names() -> Vec<String> {
    Table::Features.columns()[1..].iter().map(|column| column.name.clone()).collect()
}

/// The features of the selected instances, all as floats.
pub(crate) fn feature_columns(engine: &Engine) -> Vec<Expr> {
    let column = |name: String| cast(instance(&engine.built_in_column(&name)), DataType::Float64).alias(name);
    feature_names().into_iter().map(column).collect()
}

/// The features of each row of a batch that has those columns.
pub(crate) fn feature_rows(batch: &RecordBatch) -> Vec<Vec<f64>> {
    let names = feature_names();
    let columns: Vec<_> = names.iter().map(|name| batch.floats(name)).collect();
    (0..batch.num_rows())
        .map(|row| columns.iter().map(|cell| cell(row).unwrap_or_default()).collect())
        .collect()
}

fn attempt(outcome: &Performance, limit: f64) -> Attempt {
    let end = match outcome.result {
        _ if outcome.standing() == Standing::Wrong => End::Wrong,
        _ if outcome.solved_in().is_some() => End::Solved,
        Answer::Timeout => End::TimedOut,
        Answer::Memout => End::OutOfMemory,
        Answer::Error => End::Crashed,
        _ => End::GaveUp,
    };
    Attempt { end, seconds: outcome.seconds.filter(|_| end != End::TimedOut).unwrap_or(limit) }
}

/// The instances on which all `solvers` have a result, with our features. One without content has 0 for those.
pub(crate) fn scenario(
    engine: &Engine,
    selection: &Selection,
    solvers: &[NamedSolver],
    progress: &Progress,
) -> Result<Scenario> {
    if solvers.len() < 2 {
        return Err(Error::Usage(
            "choosing a solver needs at least two: name them with --solvers A,B".into(),
        ));
    }
    let Comparison { rows, limits, .. } =
        Comparison::read(engine, selection, Contest::of(solvers), &Default::default(), progress)?
            .common(progress);
    if let Some(name) = limits.unknown_for.first() {
        return Err(Error::Usage(format!(
            "the results of {name} have no time limit; import them with --timeout"
        )));
    }
    let Some(limit) = limits.of_times().filter(|_| !rows.is_empty()) else {
        let names: Vec<&str> = solvers.iter().map(|solver| solver.name.as_str()).collect();
        return Err(Error::Usage(format!(
            "no selected instance has results of all of {}; `smtquery solve` or `smtquery import` adds them",
            names.join(", ")
        )));
    };
    let mut measured = selection.clone();
    let has_result = measured.join_standings(engine, &solvers[0], None)?.has_row();
    let places = ["name", "benchmark", "family", "logic", "shape_hash"];
    let batch = engine.collect(
        measured.and(has_result).in_order(places.map(instance).into_iter().chain(feature_columns(engine)))?,
    )?;
    let [name, set, family, logic, shape] = places.map(|name| batch.texts(name));
    let bytes = batch.floats("bytes");
    let mut outcomes: HashMap<String, Vec<Performance>> =
        rows.into_iter().map(|row| (row.name, row.outcomes)).collect();
    let measured = |(row, features)| {
        Some(Instance {
            attempts: outcomes.remove(name(row)?)?.iter().map(|outcome| attempt(outcome, limit)).collect(),
            name: name(row)?.into(),
            family: format!("{}:{}", set(row)?, family(row).unwrap_or_default()),
            logic: logic(row).unwrap_or_default().into(),
            shape: shape(row).or(name(row))?.into(),
            bytes: bytes(row).unwrap_or(0.0),
            features,
            patterns: 0,
            is_tested: false,
        })
    };
    let instances: Vec<Instance> =
        feature_rows(&batch).into_iter().enumerate().filter_map(measured).collect();

    let solvers = solvers.iter().map(|solver| solver.name.clone()).collect();
    Ok(Scenario { solvers, features: feature_names(), limit, instances })
}
