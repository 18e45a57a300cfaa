//! The features and results of a selection, as a selector learns from them.

use datafusion::arrow::array::RecordBatch;
use foldhash::HashMap;

use super::scores::{self, Outcome};
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::qlang::{Entrant, Selection};
use crate::selector::{Attempt, End, Instance, Scenario};
use crate::store::{Columns, Table};

pub(crate) fn feature_names() -> Vec<String> {
    Table::Features.columns()[1..].iter().map(|column| column.name.clone()).collect()
}

/// The items of a SELECT list that give the features of `instances i`, all as DOUBLE.
pub(super) fn feature_columns() -> String {
    let cast = |name: &String| format!("CAST(i.\"{name}\" AS DOUBLE) AS \"{name}\"");
    feature_names().iter().map(cast).collect::<Vec<_>>().join(", ")
}

/// The features of each row of a batch that has those columns.
pub(super) fn feature_rows(batch: &RecordBatch) -> Vec<Vec<f64>> {
    let names = feature_names();
    let columns: Vec<_> = names.iter().map(|name| batch.floats(name)).collect();
    (0..batch.num_rows())
        .map(|row| columns.iter().map(|cell| cell(row).unwrap_or_default()).collect())
        .collect()
}

fn attempt(outcome: &Outcome, limit: f64) -> Attempt {
    let end = match outcome.result.as_str() {
        _ if outcome.wrong => End::Wrong,
        _ if outcome.solved_in().is_some() => End::Solved,
        "timeout" => End::TimedOut,
        "memout" => End::OutOfMemory,
        "error" => End::Crashed,
        _ => End::GaveUp,
    };
    Attempt { end, seconds: outcome.seconds.filter(|_| end != End::TimedOut).unwrap_or(limit) }
}

/// The one time limit of all outcomes.
fn common_limit(rows: &[scores::Row], solvers: &[Entrant]) -> Result<f64> {
    let mut limits = rows.iter().flat_map(|row| row.outcomes.iter().zip(solvers)).map(|(outcome, solver)| {
        let name = &solver.name;
        let unknown =
            || Error::Usage(format!("the results of {name} have no time limit; import them with --timeout"));
        outcome.time_limit.map(|limit| (limit, name)).ok_or_else(unknown)
    });
    let Some((limit, first)) = limits.next().transpose()? else {
        let names: Vec<&str> = solvers.iter().map(|solver| solver.name.as_str()).collect();
        return Err(Error::Usage(format!(
            "no selected instance has results of all of {}; `smtquery solve` or `smtquery import` adds them",
            names.join(", ")
        )));
    };
    limits.try_for_each(|other| match other? {
        (other, second) if other != limit => Err(Error::Usage(format!(
            "the time limits differ: {first} had {limit} s and {second} {other} s; --timeout {} scores all runs under the lower one",
            limit.min(other)
        ))),
        _ => Ok(()),
    })?;
    Ok(limit)
}

/// The instances on which all `solvers` have a result. `limit` scores them as if they had had no more time.
pub(crate) fn scenario(
    engine: &Engine,
    selection: &Selection,
    solvers: &[Entrant],
    limit: Option<f64>,
    progress: &Progress,
) -> Result<Scenario> {
    if solvers.len() < 2 {
        return Err(Error::Usage(
            "choosing a solver needs at least two: name them with --solvers A,B".into(),
        ));
    }
    let mut rows = scores::common(engine, selection, solvers, progress)?;
    for (outcome, limit) in rows.iter_mut().flat_map(|row| &mut row.outcomes).zip(limit.into_iter().cycle()) {
        if outcome.seconds > Some(limit) {
            (outcome.result, outcome.wrong) = ("timeout".into(), false);
        }
        if outcome.result != "timeout" || outcome.time_limit.is_none_or(|own| own >= limit) {
            outcome.time_limit = Some(limit);
        }
    }
    let limit = common_limit(&rows, solvers)?;
    let mut measured = selection.readable();
    let alias = solvers[0].join(&mut measured);
    let columns =
        format!("i.name, i.benchmark || ':' || i.track AS track, i.shape_hash, {}", feature_columns());
    let batch = engine.collect(&format!("{} AND {alias}.formula IS NOT NULL", measured.sql(&columns)))?;
    let ([name, track, shape], bytes) =
        (["name", "track", "shape_hash"].map(|name| batch.texts(name)), batch.floats("bytes"));
    let mut outcomes: HashMap<String, Vec<Outcome>> =
        rows.into_iter().map(|row| (row.name, row.outcomes)).collect();
    let instance = |(row, features)| {
        Some(Instance {
            attempts: outcomes.remove(name(row)?)?.iter().map(|outcome| attempt(outcome, limit)).collect(),
            name: name(row)?.into(),
            track: track(row)?.into(),
            shape: shape(row)?.into(),
            bytes: bytes(row)?,
            features,
        })
    };
    let mut instances: Vec<Instance> =
        feature_rows(&batch).into_iter().enumerate().filter_map(instance).collect();
    instances.sort_by(|a, b| a.name.cmp(&b.name));
    let solvers = solvers.iter().map(|solver| solver.name.clone()).collect();
    Ok(Scenario { solvers, features: feature_names(), limit, instances })
}
