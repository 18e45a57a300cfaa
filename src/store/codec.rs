//! The structs of [`rows::row!`] to Arrow and back.

use std::marker::PhantomData;
use std::sync::Arc;

use datafusion::arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, BooleanBuilder, Float64Array, Float64Builder, Int64Array,
    Int64Builder, RecordBatch, StringArray, StringViewArray, StringViewBuilder,
};
use datafusion::arrow::datatypes::{DataType, Field, Schema};
use rows::{Cell, Kind, Row};

use crate::error::{Error, Result};

pub(crate) fn field(kind: Kind, name: &str) -> Field {
    let data_type = match kind {
        Kind::Bool => DataType::Boolean,
        Kind::Int => DataType::Int64,
        Kind::Float => DataType::Float64,
        Kind::Text => DataType::Utf8View,
        Kind::Bytes => DataType::Binary,
        Kind::Ints => DataType::new_list(DataType::Int64, true),
    };
    Field::new(name, data_type, true)
}

/// One column, as it is written.
pub(super) enum Builder {
    Bool(BooleanBuilder),
    Int(Int64Builder),
    Float(Float64Builder),
    Text(StringViewBuilder),
}

impl Builder {
    pub(super) fn new(kind: Kind) -> Builder {
        match kind {
            Kind::Bool => Builder::Bool(BooleanBuilder::new()),
            Kind::Int => Builder::Int(Int64Builder::new()),
            Kind::Float => Builder::Float(Float64Builder::new()),
            Kind::Text => Builder::Text(StringViewBuilder::new()),
            Kind::Bytes | Kind::Ints => {
                unreachable!("tables with bytes or lists are built a column at a time")
            }
        }
    }

    /// False if the cell is of another kind than the column.
    #[inline]
    pub(super) fn push(&mut self, cell: Cell) -> bool {
        match (self, cell) {
            (Builder::Bool(column), Cell::Bool(value)) => column.append_value(value),
            (Builder::Int(column), Cell::Int(value)) => column.append_value(value),
            (Builder::Float(column), Cell::Float(value)) => column.append_value(value),
            (Builder::Text(column), Cell::Text(value)) => column.append_value(value),
            (Builder::Bool(column), Cell::Null) => column.append_null(),
            (Builder::Int(column), Cell::Null) => column.append_null(),
            (Builder::Float(column), Cell::Null) => column.append_null(),
            (Builder::Text(column), Cell::Null) => column.append_null(),
            _ => return false,
        }
        true
    }

    pub(super) fn finish(&mut self) -> ArrayRef {
        match self {
            Builder::Bool(column) => Arc::new(column.finish()),
            Builder::Int(column) => Arc::new(column.finish()),
            Builder::Float(column) => Arc::new(column.finish()),
            Builder::Text(column) => Arc::new(column.finish()),
        }
    }
}

pub(crate) fn batch_of<'a, R: Row<'a>>(
    rows: impl IntoIterator<Item = impl std::borrow::Borrow<R>>,
) -> Result<RecordBatch> {
    let columns = R::columns();
    let mut builders: Vec<Builder> = columns.iter().map(|column| Builder::new(column.kind)).collect();
    for row in rows {
        let mut position = 0;
        row.borrow().write(&mut |cell| {
            builders[position].push(cell);
            position += 1;
        });
    }
    let fields: Vec<Field> = columns.iter().map(|column| field(column.kind, &column.name)).collect();
    Ok(RecordBatch::try_new(Schema::new(fields).into(), builders.iter_mut().map(Builder::finish).collect())?)
}

/// One column, as it is read.
enum Source<'a> {
    Bool(&'a BooleanArray),
    Int(&'a Int64Array),
    Float(&'a Float64Array),
    Text(&'a StringArray),
    TextView(&'a StringViewArray),
    Nulls,
}

impl<'a> Source<'a> {
    fn of(array: &'a ArrayRef, kind: Kind) -> Option<Source<'a>> {
        match kind {
            _ if array.logical_null_count() == array.len() => Some(Source::Nulls),
            Kind::Bool => array.as_boolean_opt().map(Source::Bool),
            Kind::Int => array.as_primitive_opt().map(Source::Int),
            Kind::Float => array.as_primitive_opt().map(Source::Float),
            _ => array.as_string_view_opt().map(Source::TextView).or(array.as_string_opt().map(Source::Text)),
        }
    }

    #[inline(always)]
    fn cell(&self, row: usize) -> Cell<'a> {
        match *self {
            Source::Bool(array) if array.is_valid(row) => Cell::Bool(array.value(row)),
            Source::Int(array) if array.is_valid(row) => Cell::Int(array.value(row)),
            Source::Float(array) if array.is_valid(row) => Cell::Float(array.value(row)),
            Source::Text(array) if array.is_valid(row) => Cell::Text(array.value(row)),
            Source::TextView(array) if array.is_valid(row) => Cell::Text(array.value(row)),
            _ => Cell::Null,
        }
    }
}

/// Reads the rows of a batch as `R`. The batch may have further columns, in any order.
pub(crate) struct Reader<'a, R> {
    sources: Vec<Source<'a>>,
    rows: usize,
    row: PhantomData<fn() -> R>,
}

impl<'a, R: Row<'a>> Reader<'a, R> {
    pub(crate) fn of(batch: &'a RecordBatch) -> Result<Self> {
        Reader::without(batch, &[])
    }

    /// The columns `left_out` read as NULL.
    pub(super) fn without(batch: &'a RecordBatch, left_out: &[&str]) -> Result<Self> {
        let source = |column: rows::Column| match batch.column_by_name(&column.name) {
            _ if left_out.contains(&column.name.as_str()) => Ok(Source::Nulls),
            array => array.and_then(|array| Source::of(array, column.kind)).ok_or_else(|| {
                Error::Failed(format!("no column `{}` is of the kind {}", column.name, column.kind.sql()))
            }),
        };
        let sources = R::columns().into_iter().map(source).collect::<Result<_>>()?;
        Ok(Reader { sources, rows: batch.num_rows(), row: PhantomData })
    }

    #[inline]
    pub(crate) fn row(&self, row: usize) -> Result<R> {
        let mut sources = self.sources.iter();
        R::read(&mut || sources.next().map_or(Cell::Null, |source| source.cell(row))).map_err(Error::failed)
    }

    pub(crate) fn all(&self) -> Result<Vec<R>> {
        (0..self.rows).map(|row| self.row(row)).collect()
    }
}

pub(crate) fn rows_of<'a, R: Row<'a>>(batch: &'a RecordBatch) -> Result<Vec<R>> {
    Reader::of(batch)?.all()
}

/// The distinct names of the columns of `R`.
pub(crate) fn column_names<'a, R: Row<'a>>() -> Vec<String> {
    let names: indexmap::IndexSet<String> = R::columns().into_iter().map(|column| column.name).collect();
    names.into_iter().collect()
}
