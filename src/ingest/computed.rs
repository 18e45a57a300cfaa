//! Computes and stores the values of an analysis that a caller of the library registered.

use std::collections::BTreeSet;
use std::sync::Arc;

use analysis::{Registered, Value};
use datafusion::arrow::array::{ArrayRef, Int64Array, RecordBatch};
use progress::Progress;
use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::store::{Computed, FormulaId, Kind, Transaction, from_values};

/// Gives a value to the formulas that have none of this version of `analysis`.
pub(crate) fn compute(
    transaction: &mut Transaction,
    analysis: &Registered,
    progress: &Progress,
) -> Result<()> {
    let Registered { name, version, run } = analysis;
    let kept = transaction
        .manifest()
        .analyses
        .remove(name)
        .filter(|kept| kept.version == *version && !kept.segments.is_empty());
    let covered = transaction.manifest().next_formula;
    let wanted: BTreeSet<FormulaId> =
        (kept.as_ref().map_or(0, |kept| kept.covered)..covered).map(FormulaId).collect();
    let task = progress.start("formulas", Some(wanted.len()));
    let parts = transaction.snapshot.source_parts(&wanted)?;
    let values = parts.par_iter().map(|part| {
        let sources = part.sources(|id| wanted.contains(id))?;
        let values: Vec<_> =
            sources.iter().filter_map(|source| Some((source.formula.0, run(&source.read()?)))).collect();
        task.advance(sources.len())?;
        Ok(values)
    });
    let mut values = values.collect::<Result<Vec<_>>>()?.concat();
    values.retain(|(_, value)| *value != Value::Null);

    let kind = kept.as_ref().map(|kept| kept.kind).unwrap_or(match values.first() {
        Some((_, Value::Bool(_))) => Kind::Bool,
        Some((_, Value::Float(_))) => Kind::Float,
        Some((_, Value::Text(_))) => Kind::Text,
        _ => Kind::Int,
    });
    let column = from_values(kind, values.iter().map(|(_, value)| value))
        .ok_or_else(|| Error::Usage(format!("the analysis `{name}` gives values of more than one type")))?;
    let ids: ArrayRef = Arc::new(values.iter().map(|&(id, _)| id).collect::<Int64Array>());
    let batch = RecordBatch::try_from_iter_with_nullable([("formula", ids, true), ("value", column, true)])?;
    let mut writer = transaction.writer("analysis", batch.schema())?;
    writer.write(&batch)?;
    let segments = kept.into_iter().flat_map(|kept| kept.segments).chain(writer.finish()?).collect();
    transaction
        .manifest()
        .analyses
        .insert(name.clone(), Computed { version: *version, kind, covered, segments });
    Ok(())
}
