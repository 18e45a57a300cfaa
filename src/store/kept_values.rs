//! The values that the store keeps of a caller's predicates and features. A formula need not have one.

use std::collections::BTreeMap;
use std::sync::Arc;

use datafusion::arrow::array::{Float64Array, Int64Array, RecordBatch};
use datafusion::arrow::datatypes::{Schema, SchemaRef};

use super::manifest::Kept;
use super::{Columns, FormulaId, Kind, Snapshot, Transaction, field};
use crate::error::Result;

/// A predicate has 0 or 1. `None` is a value too: the feature was computed, and has none.
pub(crate) type Values = BTreeMap<FormulaId, Option<f64>>;

/// With this many segments, they become one.
const MOST_SEGMENTS: usize = 8;

fn schema() -> SchemaRef {
    Schema::new(vec![field(Kind::Int, "formula"), field(Kind::Float, "value")]).into()
}

/// The columns `formula` and `value`.
pub(crate) fn value_batch(values: &Values) -> Result<RecordBatch> {
    let ids = Int64Array::from_iter_values(values.keys().map(|id| id.0));
    let values = Float64Array::from_iter(values.values());
    Ok(RecordBatch::try_new(schema(), vec![Arc::new(ids), Arc::new(values)])?)
}

impl Snapshot {
    pub(crate) fn kept_values(&self, name: &str, version: &str) -> Result<Values> {
        let mut values = Values::new();
        let Some(kept) = self.manifest.kept.get(name).filter(|kept| kept.version == version) else {
            return Ok(values);
        };
        for part in self.parts_of(&kept.segments, &schema())? {
            let batch = part.read(&[])?;
            let formula = batch.ints("formula");
            let value = batch.floats("value");
            values
                .extend((0..batch.num_rows()).filter_map(|row| Some((FormulaId(formula(row)?), value(row)))));
        }
        Ok(values)
    }
}

impl Transaction {
    /// Adds `values`, and drops those of another version.
    pub(crate) fn keep_values(&mut self, name: &str, version: &str, values: &Values) -> Result<()> {
        let earlier = self.snapshot.manifest.kept.get(name).filter(|kept| kept.version == version);
        let mut segments = earlier.map(|kept| kept.segments.clone()).unwrap_or_default();
        let mut values = values.clone();
        if segments.len() >= MOST_SEGMENTS {
            values.extend(self.snapshot.kept_values(name, version)?);
            segments.clear();
        }
        let mut writer = self.writer("values", schema())?;
        writer.write(&value_batch(&values)?)?;
        segments.extend(writer.finish()?);
        self.manifest().kept.insert(name.into(), Kept { version: version.into(), segments });
        Ok(())
    }
}
