//! The structs of [`rows::row!`] to Arrow and back.

use std::marker::PhantomData;
use std::sync::Arc;

use datafusion::arrow::array::{
    Array, ArrayRef, AsArray, BooleanBuilder, Float64Builder, Int64Builder, RecordBatch, StringArray,
    StringViewArray, StringViewBuilder, new_null_array,
};
use datafusion::arrow::buffer::{BooleanBuffer, NullBuffer};
use datafusion::arrow::datatypes::{DataType, Field, Float64Type, Int64Type, Schema};
use datafusion::common::ScalarValue;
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
        Builder::with_capacity(kind, 1024)
    }

    fn with_capacity(kind: Kind, rows: usize) -> Builder {
        match kind {
            Kind::Bool => Builder::Bool(BooleanBuilder::with_capacity(rows)),
            Kind::Int => Builder::Int(Int64Builder::with_capacity(rows)),
            Kind::Float => Builder::Float(Float64Builder::with_capacity(rows)),
            Kind::Text => Builder::Text(StringViewBuilder::with_capacity(rows)),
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

/// One column of [`batch_of`]. Most columns of runs have one value throughout, and never need a builder.
enum Written {
    Always(ScalarValue),
    Varying(Builder),
}

pub(super) fn cell_in(value: &ScalarValue) -> Cell<'_> {
    match value {
        ScalarValue::Boolean(Some(value)) => Cell::Bool(*value),
        ScalarValue::Int64(Some(value)) => Cell::Int(*value),
        ScalarValue::Float64(Some(value)) => Cell::Float(*value),
        ScalarValue::Utf8View(Some(value)) => Cell::Text(value),
        _ => Cell::Null,
    }
}

impl Written {
    /// `cell` is that of `row`, among about `expected` rows.
    #[inline]
    fn push(&mut self, kind: Kind, cell: Cell, row: usize, expected: usize) {
        match self {
            Written::Varying(builder) => _ = builder.push(cell),
            Written::Always(value) if cell_in(value) == cell => {}
            _ => self.change(kind, cell, row, expected),
        }
    }

    #[cold]
    fn change(&mut self, kind: Kind, cell: Cell, row: usize, expected: usize) {
        *self = match (&*self, cell) {
            (Written::Always(value), _) if row > 0 => {
                let mut builder = Builder::with_capacity(kind, expected);
                std::iter::repeat_n(cell_in(value), row)
                    .chain([cell])
                    .for_each(|cell| _ = builder.push(cell));
                Written::Varying(builder)
            }
            (_, Cell::Null) => Written::Always(ScalarValue::Null),
            (_, Cell::Bool(value)) => Written::Always(value.into()),
            (_, Cell::Int(value)) => Written::Always(value.into()),
            (_, Cell::Float(value)) => Written::Always(value.into()),
            (_, Cell::Text(value)) => Written::Always(ScalarValue::new_utf8view(value)),
        };
    }

    fn finish(self, field: &Field, rows: usize) -> Result<ArrayRef> {
        Ok(match self {
            Written::Always(ScalarValue::Null) => new_null_array(field.data_type(), rows),
            Written::Always(value) => value.to_array_of_size(rows)?,
            Written::Varying(mut builder) => builder.finish(),
        })
    }
}

pub(crate) fn batch_of<'a, R: Row<'a>>(
    rows: impl IntoIterator<Item = impl std::borrow::Borrow<R>>,
) -> Result<RecordBatch> {
    let columns = R::columns();
    let rows = rows.into_iter();
    let expected = rows.size_hint().0;
    let mut written: Vec<Written> = columns.iter().map(|_| Written::Always(ScalarValue::Null)).collect();
    let mut count = 0;
    for row in rows {
        let mut position = 0;
        row.borrow().write(&mut |cell| {
            written[position].push(columns[position].kind, cell, count, expected);
            position += 1;
        });
        count += 1;
    }
    let fields: Vec<Field> = columns.iter().map(|column| field(column.kind, &column.name)).collect();
    let arrays = written.into_iter().zip(&fields).map(|(column, field)| column.finish(field, count));
    let arrays = arrays.collect::<Result<_>>()?;
    Ok(RecordBatch::try_new(Schema::new(fields).into(), arrays)?)
}

/// One column, as it is read.
struct Source<'a> {
    nulls: Option<&'a NullBuffer>,
    values: Values<'a>,
}

enum Values<'a> {
    Bool(&'a BooleanBuffer),
    Int(&'a [i64]),
    Float(&'a [f64]),
    Text(&'a StringArray),
    TextView(&'a StringViewArray),
    /// Each is the empty text.
    Empty,
    Nulls,
}

impl<'a> Source<'a> {
    const NULLS: Self = Source { nulls: None, values: Values::Nulls };

    fn of(array: &'a ArrayRef, kind: Kind) -> Option<Source<'a>> {
        let values = match kind {
            _ if array.logical_null_count() == array.len() => return Some(Source::NULLS),
            Kind::Bool => Values::Bool(array.as_boolean_opt()?.values()),
            Kind::Int => Values::Int(array.as_primitive_opt::<Int64Type>()?.values()),
            Kind::Float => Values::Float(array.as_primitive_opt::<Float64Type>()?.values()),
            _ => array
                .as_string_view_opt()
                .map(Values::TextView)
                .or(array.as_string_opt().map(Values::Text))?,
        };
        Some(Source { nulls: array.nulls().filter(|nulls| nulls.null_count() > 0), values })
    }
}

/// The cells of one row of some columns.
struct Cursor<'s, 'a> {
    sources: std::slice::Iter<'s, Source<'a>>,
    row: usize,
}

impl<'a> rows::Cells<'a> for Cursor<'_, 'a> {
    /// `kind` is a constant at each call, so only its own arms are compiled there.
    #[inline(always)]
    fn next(&mut self, kind: Kind) -> Cell<'a> {
        let Some(source) = self.sources.next() else { return Cell::Null };
        match (kind, &source.values) {
            _ if source.nulls.is_some_and(|nulls| nulls.is_null(self.row)) => Cell::Null,
            (Kind::Bool, Values::Bool(values)) => Cell::Bool(values.value(self.row)),
            (Kind::Int, Values::Int(values)) => Cell::Int(values[self.row]),
            (Kind::Float, Values::Float(values)) => Cell::Float(values[self.row]),
            (Kind::Text, Values::Text(values)) => Cell::Text(values.value(self.row)),
            (Kind::Text, Values::TextView(values)) => Cell::Text(values.value(self.row)),
            (Kind::Text, Values::Empty) => Cell::Text(""),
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

    /// The columns `left_out` read as NULL, and `run` as an empty text.
    pub(super) fn without(batch: &'a RecordBatch, left_out: &[&str]) -> Result<Self> {
        let source = |column: rows::Column| match batch.column_by_name(&column.name) {
            None if column.name == "run" && left_out.contains(&"run") => {
                Ok(Source { nulls: None, values: Values::Empty })
            }
            _ if left_out.contains(&column.name.as_str()) => Ok(Source::NULLS),
            array => array.and_then(|array| Source::of(array, column.kind)).ok_or_else(|| {
                Error::Failed(format!("no column `{}` is of the kind {}", column.name, column.kind.sql()))
            }),
        };
        let sources = R::columns().into_iter().map(source).collect::<Result<_>>()?;
        Ok(Reader { sources, rows: batch.num_rows(), row: PhantomData })
    }

    #[inline(always)]
    pub(crate) fn row(&self, row: usize) -> Result<R> {
        R::read(&mut Cursor { sources: self.sources.iter(), row }).map_err(Error::failed)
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
