//! The groups of `By`.

use std::cmp::Ordering;

use datafusion::arrow::array::RecordBatch;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::Expr;
use rows::Row;

use crate::error::Result;
use crate::qlang::instance;
use crate::store::{Columns, Kind, NewTable, batch_of, stretches};

/// The columns after `By`. Without any, all instances are one group.
#[derive(Debug, Clone, Default)]
pub(crate) struct Grouping(pub(crate) Vec<(String, Kind)>);

/// The values that the instances of one group have in those columns. Keys sort by their values, and NULL comes last.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Key(Vec<ScalarValue>);

impl Key {
    /// That of a group which is known by its title.
    pub(crate) fn titled(title: &str) -> Key {
        Key(vec![ScalarValue::new_utf8view(title)])
    }

    /// The key in `row` of `batch`, under these names and kinds of `columns`.
    pub(crate) fn read(
        batch: &RecordBatch,
        columns: impl Iterator<Item = (impl AsRef<str>, Kind)>,
        row: usize,
    ) -> Key {
        let value = |name: &str, kind: Kind| match kind {
            Kind::Bool => ScalarValue::Boolean(batch.bools(name)(row)),
            Kind::Int => ScalarValue::Int64(batch.ints(name)(row)),
            Kind::Float => ScalarValue::Float64(batch.floats(name)(row)),
            _ => ScalarValue::Utf8View(batch.texts(name)(row).map(String::from)),
        };
        Key(columns.map(|(name, kind)| value(name.as_ref(), kind)).collect())
    }

    /// Whether it is that of the only group, which has all instances.
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Its value in the column at `position`.
    pub(crate) fn text(&self, position: usize) -> Option<String> {
        Some(&self.0[position]).filter(|value| !value.is_null()).map(ToString::to_string)
    }

    pub(crate) fn label(&self) -> String {
        let shown = |value: &ScalarValue| if value.is_null() { "(none)".into() } else { value.to_string() };
        self.0.iter().map(shown).collect::<Vec<_>>().join(", ")
    }
}

impl Ord for Key {
    fn cmp(&self, other: &Key) -> Ordering {
        let [first, second] = [self, other].map(|key| key.0.iter().map(|value| (value.is_null(), value)));
        first.partial_cmp(second).unwrap_or(Ordering::Equal)
    }
}

impl PartialOrd for Key {
    fn partial_cmp(&self, other: &Key) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

fn alias(index: usize) -> String {
    format!("group_{index}")
}

impl Grouping {
    pub(crate) fn by_set() -> Grouping {
        Grouping(vec![("benchmark".into(), Kind::Text)])
    }

    pub(crate) fn by_division() -> Grouping {
        Grouping(vec![("division".into(), Kind::Text)])
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The columns of the selected instances, under names that no other column has.
    pub(crate) fn columns(&self) -> impl Iterator<Item = Expr> {
        self.0.iter().enumerate().map(|(index, (name, _))| instance(name).alias(alias(index)))
    }

    pub(crate) fn key(&self, batch: &RecordBatch, row: usize) -> Key {
        Key::read(batch, self.0.iter().enumerate().map(|(index, (_, kind))| (alias(index), *kind)), row)
    }

    /// The stretches of rows of such a batch that have one key.
    pub(crate) fn stretches(&self, batch: &RecordBatch) -> Result<Vec<std::ops::Range<usize>>> {
        stretches(batch, &Vec::from_iter((0..self.0.len()).map(alias)))
    }

    /// `rows` behind these columns, in which each has one of `keys`.
    pub(crate) fn with_keys<'a>(
        &self,
        keys: impl Iterator<Item = &'a Key> + Clone,
        rows: &RecordBatch,
    ) -> Result<RecordBatch> {
        let mut table = NewTable::default();
        for (index, (name, kind)) in self.0.iter().enumerate() {
            table = table.scalars(name, *kind, keys.clone().map(|key| &key.0[index]));
        }
        table.columns(rows).finish()
    }

    /// The same for rows that come with their keys.
    pub(crate) fn table<'a, 'r, R: Row<'r>>(
        &self,
        rows: impl IntoIterator<Item = (&'a Key, R)>,
    ) -> Result<RecordBatch> {
        let (keys, rows): (Vec<&Key>, Vec<R>) = rows.into_iter().unzip();
        self.with_keys(keys.into_iter(), &batch_of::<R>(rows)?)
    }
}
