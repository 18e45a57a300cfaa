//! The groups of `By`.

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::Schema;
use datafusion::logical_expr::Expr;
use serde_json::{Value, json};

use crate::error::Result;
use crate::qlang::instance;
use crate::store::{Columns, Kind, stretches, table_of};

/// The columns after `By`. Without any, all instances are one group.
#[derive(Debug, Clone, Default)]
pub(crate) struct Grouping(pub(crate) Vec<(String, Kind)>);

/// The values that the instances of one group have in those columns.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Key(pub(crate) Vec<Value>);

impl Key {
    pub(crate) fn label(&self) -> String {
        let shown = |value: &Value| match value {
            Value::Null => "(none)".into(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        self.0.iter().map(shown).collect::<Vec<_>>().join(", ")
    }

    /// A row of a table that starts with this key. `rest` is an array.
    pub(crate) fn before(&self, rest: Value) -> Value {
        let Value::Array(rest) = rest else { return rest };
        self.0.iter().cloned().chain(rest).collect()
    }

    /// Numbers sort as numbers, and a missing value comes last.
    pub(crate) fn compare(&self, other: &Key) -> std::cmp::Ordering {
        let of_values = |(a, b): (&Value, &Value)| {
            let number = |own: &Value| own.as_f64().unwrap_or(0.0);
            let rest = (a.as_str(), a.as_bool()).cmp(&(b.as_str(), b.as_bool()));
            a.is_null().cmp(&b.is_null()).then(number(a).total_cmp(&number(b))).then(rest)
        };
        self.0
            .iter()
            .zip(&other.0)
            .map(of_values)
            .find(|order| order.is_ne())
            .unwrap_or(std::cmp::Ordering::Equal)
    }
}

fn alias(index: usize) -> String {
    format!("group_{index}")
}

impl Grouping {
    pub(crate) fn by_set() -> Grouping {
        Grouping(vec![("benchmark".into(), Kind::Text)])
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The columns of the selected instances, under names that no other column has.
    pub(crate) fn columns(&self) -> impl Iterator<Item = Expr> {
        self.0.iter().enumerate().map(|(index, (name, _))| instance(name).alias(alias(index)))
    }

    /// The key in `row` of a batch that has the [`columns`](Self::columns).
    pub(crate) fn key(&self, batch: &RecordBatch, row: usize) -> Key {
        Key(self
            .0
            .iter()
            .enumerate()
            .map(|(index, (_, kind))| cell(batch, &alias(index), *kind, row))
            .collect())
    }

    /// The stretches of rows of such a batch that have one key.
    pub(crate) fn stretches(&self, batch: &RecordBatch) -> Result<Vec<std::ops::Range<usize>>> {
        stretches(batch, &Vec::from_iter((0..self.0.len()).map(alias)))
    }

    /// `rows` behind these columns, in which each has one of `keys`.
    pub(crate) fn with_keys<'a>(
        &self,
        keys: impl Iterator<Item = &'a Key>,
        rows: RecordBatch,
    ) -> Result<RecordBatch> {
        if self.is_empty() {
            return Ok(rows);
        }
        let both = [self.table(&[], keys.map(|key| key.0.clone().into()))?, rows];
        let fields: Vec<_> = both.iter().flat_map(|part| part.schema_ref().fields().to_vec()).collect();
        let columns = both.iter().flat_map(|part| part.columns().to_vec()).collect();
        Ok(RecordBatch::try_new(Schema::new(fields).into(), columns)?)
    }

    /// A table whose first columns are these.
    pub(crate) fn table(
        &self,
        further: &[(&str, Kind)],
        rows: impl IntoIterator<Item = Value>,
    ) -> Result<RecordBatch> {
        let own = self.0.iter().map(|(name, kind)| (name.as_str(), *kind));
        table_of(&Vec::from_iter(own.chain(further.iter().copied())), rows)
    }
}

pub(crate) fn cell(batch: &RecordBatch, name: &str, kind: Kind, row: usize) -> Value {
    match kind {
        Kind::Bool => json!(batch.bools(name)(row)),
        Kind::Int => json!(batch.ints(name)(row)),
        Kind::Float => json!(batch.floats(name)(row)),
        _ => json!(batch.texts(name)(row)),
    }
}
