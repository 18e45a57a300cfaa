//! Cells by the name of their column, for the tables of facts and for tables whose columns depend on a query.

use std::ops::Range;

use analysis::Value;
use datafusion::arrow::array::{Array, ArrayRef, AsArray, RecordBatch};
use datafusion::arrow::compute::partition;
use datafusion::arrow::datatypes::{DataType, Field, FieldRef, Float64Type, Int64Type, Schema};
use datafusion::common::ScalarValue;
use rows::{Cell, Kind};

use super::codec::{Builder, cell_in, field};
use super::schema::Table;
use crate::error::Result;

#[inline]
fn cell_of(value: &Value) -> Cell<'_> {
    match value {
        Value::Bool(value) => Cell::Bool(*value),
        Value::Int(value) => Cell::Int(*value),
        Value::Float(value) => Cell::Float(*value),
        Value::Text(value) => Cell::Text(value),
        _ => Cell::Null,
    }
}

/// Builds a batch of a table, cell by cell in the order of its schema. The names are checked in debug builds.
pub(crate) struct Rows {
    table: Table,
    builders: Vec<Builder>,
    cursor: usize,
    /// The names that `named` was given last, each with its column.
    order: Vec<(&'static str, usize)>,
}

macro_rules! cell {
    ($method:ident $(<$life:lifetime>)?, $variant:ident, $type:ty) => {
        #[inline]
        pub(crate) fn $method$(<$life>)?(&mut self, name: &str, value: impl Into<Option<$type>>) -> &mut Self {
            match self.next(name) {
                Builder::$variant(column) => column.append_option(value.into()),
                _ => unreachable!("the schema gives `{name}` another type"),
            }
            self
        }
    };
}

impl Rows {
    pub(crate) fn new(table: Table) -> Rows {
        Rows {
            table,
            builders: table.columns().iter().map(|column| Builder::new(column.kind)).collect(),
            cursor: 0,
            order: Vec::new(),
        }
    }

    #[inline]
    fn next(&mut self, name: &str) -> &mut Builder {
        let index = self.cursor;
        debug_assert_eq!(self.table.columns()[index].name, name);
        self.cursor = if index + 1 == self.builders.len() { 0 } else { index + 1 };
        &mut self.builders[index]
    }

    cell!(bool, Bool, bool);
    cell!(int, Int, i64);
    cell!(text<'a>, Text, &'a str);

    /// Adds a whole row by name. Unless it is `complete`, the columns that it lacks are NULL.
    pub(crate) fn named(&mut self, cells: &[(&'static str, Value)], complete: bool) {
        assert!(!complete || cells.len() == self.builders.len(), "the facts and the schema differ");
        // Callers give their cells in the same order each time, so the columns are looked up once.
        if !self.order.iter().map(|&(name, _)| name).eq(cells.iter().map(|&(name, _)| name)) {
            let position = |name| self.table.columns().iter().position(|column| column.name == name);
            self.order =
                cells.iter().map(|&(name, _)| (name, position(name).expect("a fact has a column"))).collect();
        }
        for ((name, value), &(_, position)) in cells.iter().zip(&self.order) {
            assert!(
                self.builders[position].push(cell_of(value)),
                "the fact `{name}` does not fit its column"
            );
        }
        if !complete {
            let given = |position| self.order.iter().any(|&(_, given)| given == position);
            for (_, builder) in self.builders.iter_mut().enumerate().filter(|&(position, _)| !given(position))
            {
                builder.push(Cell::Null);
            }
        }
    }

    pub(crate) fn finish(mut self) -> Result<RecordBatch> {
        Ok(RecordBatch::try_new(
            self.table.schema(),
            self.builders.iter_mut().map(Builder::finish).collect(),
        )?)
    }
}

/// A column of `kind`, or `None` if a value is of another kind.
pub(crate) fn from_values<'a>(kind: Kind, mut values: impl Iterator<Item = &'a Value>) -> Option<ArrayRef> {
    let mut builder = Builder::new(kind);
    values.all(|value| builder.push(cell_of(value))).then(|| builder.finish())
}

/// A table that is put together column by column, since a query decides which it has. Their names need not differ.
#[derive(Default)]
pub(crate) struct NewTable {
    fields: Vec<FieldRef>,
    arrays: Vec<ArrayRef>,
}

impl NewTable {
    pub(crate) fn column<'a, F: rows::Field<'a>>(
        self,
        name: &str,
        values: impl IntoIterator<Item = F>,
    ) -> NewTable {
        let mut builder = Builder::new(F::KIND);
        values.into_iter().for_each(|value| _ = builder.push(value.cell()));
        self.with(field(F::KIND, name), builder.finish())
    }

    /// A column of `kind`, which is that of each of `values` that is not NULL.
    pub(crate) fn scalars<'a>(
        self,
        name: &str,
        kind: Kind,
        values: impl Iterator<Item = &'a ScalarValue>,
    ) -> NewTable {
        let mut builder = Builder::new(kind);
        values.for_each(|value| _ = builder.push(cell_in(value)));
        self.with(field(kind, name), builder.finish())
    }

    /// All columns of `batch`.
    pub(crate) fn columns(mut self, batch: &RecordBatch) -> NewTable {
        self.fields.extend(batch.schema_ref().fields().iter().cloned());
        self.arrays.extend(batch.columns().iter().cloned());
        self
    }

    pub(crate) fn with(mut self, field: Field, array: ArrayRef) -> NewTable {
        self.fields.push(field.into());
        self.arrays.push(array);
        self
    }

    pub(crate) fn finish(self) -> Result<RecordBatch> {
        Ok(RecordBatch::try_new(Schema::new(self.fields).into(), self.arrays)?)
    }
}

/// `batch` without the last column of each of `names`.
pub(crate) fn without_columns(mut batch: RecordBatch, names: &[&str]) -> RecordBatch {
    for name in names {
        let position = batch.schema_ref().fields().iter().rposition(|field| field.name() == name);
        if let Some(position) = position {
            batch.remove_column(position);
        }
    }
    batch
}

/// Cuts the rows of `batch` wherever one of `columns` changes its value.
pub(crate) fn stretches(batch: &RecordBatch, columns: &[String]) -> Result<Vec<Range<usize>>> {
    if columns.is_empty() {
        return Ok(std::iter::once(0..batch.num_rows()).collect());
    }
    let columns: Vec<ArrayRef> = columns.iter().map(|name| batch.array(name).clone()).collect();
    Ok(partition(&columns)?.ranges())
}

/// Reads cells by the name of their column. The caller knows the columns and their types.
pub(crate) trait Columns {
    fn array(&self, name: &str) -> &ArrayRef;

    fn ints(&self, name: &str) -> impl Fn(usize) -> Option<i64> + Sync {
        let array = self.array(name).as_primitive::<Int64Type>();
        move |row| array.is_valid(row).then(|| array.value(row))
    }

    fn floats(&self, name: &str) -> impl Fn(usize) -> Option<f64> + Sync {
        let array = self.array(name).as_primitive::<Float64Type>();
        move |row| array.is_valid(row).then(|| array.value(row))
    }

    fn bools(&self, name: &str) -> impl Fn(usize) -> Option<bool> + Sync {
        let array = self.array(name).as_boolean();
        move |row| array.is_valid(row).then(|| array.value(row))
    }

    fn texts<'a>(&'a self, name: &str) -> impl Fn(usize) -> Option<&'a str> + Sync {
        let array = self.array(name);
        move |row| match array.data_type() {
            _ if array.is_null(row) => None,
            DataType::Utf8View => Some(array.as_string_view().value(row)),
            _ => Some(array.as_string::<i32>().value(row)),
        }
    }
}

impl Columns for RecordBatch {
    fn array(&self, name: &str) -> &ArrayRef {
        self.column_by_name(name).unwrap_or_else(|| panic!("the batch has no column `{name}`"))
    }
}
