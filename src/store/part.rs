//! One row group of a segment, read without a plan.

use std::ops::{Range, RangeInclusive};

use bytes::Bytes;
use datafusion::arrow::array::{AsArray, BooleanArray, RecordBatch, RecordBatchOptions};
use datafusion::arrow::compute::concat_batches;
use datafusion::arrow::datatypes::{DataType, Field, FieldRef, Fields, Int64Type, Schema, SchemaRef};
use datafusion::common::ScalarValue;
use datafusion::parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, RowSelection};
use datafusion::parquet::arrow::async_reader::AsyncFileReader;
use datafusion::parquet::arrow::{ParquetRecordBatchStreamBuilder, ProjectionMask};
use datafusion::parquet::file::metadata::ColumnChunkMetaData;
use datafusion::parquet::file::statistics::Statistics;
use futures::{FutureExt, TryStreamExt};

use super::cells::stretches;
use super::{CheckedFile, Columns, FormulaId, FormulaSet};
use crate::error::Result;

/// A row group that has not been read yet.
pub(crate) struct Part {
    file: CheckedFile,
    metadata: ArrowReaderMetadata,
    index: usize,
    /// That of its table. A column that the part lacks reads as NULL.
    schema: SchemaRef,
}

/// The value of a future that only reads a [`CheckedFile`].
fn ready<T>(future: impl Future<Output = T>) -> T {
    future.now_or_never().expect("reading a segment never waits")
}

impl Part {
    /// The row groups of a segment of a table with this `schema`.
    pub(super) fn all_of(mut file: CheckedFile, schema: &SchemaRef) -> Result<Vec<Part>> {
        let footer = ready(file.get_metadata(None))?;
        // A segment that an earlier release wrote lacks the columns that came later.
        let stored =
            footer.file_metadata().schema().get_fields().iter().map(|field| schema.index_of(field.name()));
        let options = ArrowReaderOptions::new()
            .with_schema(schema.project(&stored.collect::<Result<Vec<_>, _>>()?)?.into());
        let metadata = ArrowReaderMetadata::try_new(footer, options)?;
        let part =
            |index| Part { file: file.clone(), metadata: metadata.clone(), index, schema: schema.clone() };
        Ok((0..metadata.metadata().num_row_groups()).map(part).collect())
    }

    pub(super) fn columns(&self) -> &[ColumnChunkMetaData] {
        self.metadata.metadata().row_group(self.index).columns()
    }

    /// The pages of one of its columns, as they are stored.
    pub(super) fn pages(&self, column: &ColumnChunkMetaData) -> Result<Bytes> {
        let (start, length) = column.byte_range();
        Ok(ready(self.file.clone().get_bytes(start..start + length))?)
    }

    pub(super) fn statistics(&self, column: &str) -> Option<&Statistics> {
        self.columns().iter().find(|chunk| chunk.column_descr().name() == column)?.statistics()
    }

    /// The least and the greatest formula that it may have.
    pub(crate) fn formulas(&self) -> RangeInclusive<i64> {
        match self.statistics("formula") {
            Some(Statistics::Int64(ids)) => {
                *ids.min_opt().unwrap_or(&0)..=*ids.max_opt().unwrap_or(&i64::MAX)
            }
            _ => 0..=i64::MAX,
        }
    }

    pub(crate) fn may_have(&self, wanted: &FormulaSet) -> bool {
        wanted.count_in(&self.formulas()) > 0
    }

    /// The rows of each of its formulas, in a table that keeps those together.
    pub(crate) fn formula_rows(&self) -> Result<Vec<(FormulaId, Range<usize>)>> {
        let batch = self.read(&["formula"])?;
        let ids = batch.array("formula").as_primitive::<Int64Type>().values();
        let stretches = stretches(&batch, &["formula".into()])?;
        Ok(stretches.into_iter().map(|rows| (FormulaId(ids[rows.start]), rows)).collect())
    }

    /// The same part for [`read_rows`](Self::read_rows), which then gives these columns of text as dictionaries.
    pub(crate) fn with_dictionaries(&self, columns: &[&str]) -> Result<Part> {
        let dictionary = DataType::Dictionary(DataType::Int32.into(), DataType::Utf8.into());
        let changed = |field: &FieldRef| match columns.contains(&field.name().as_str()) {
            true => Field::clone(field).with_data_type(dictionary.clone()),
            false => Field::clone(field),
        };
        let schema = Schema::new(Vec::from_iter(self.metadata.schema().fields().iter().map(changed)));
        let options = ArrowReaderOptions::new().with_schema(schema.into());
        let metadata = ArrowReaderMetadata::try_new(self.metadata.metadata().clone(), options)?;
        Ok(Part { file: self.file.clone(), metadata, index: self.index, schema: self.schema.clone() })
    }

    /// The rows in `ranges`, which are in ascending order, of some columns that it stores.
    pub(crate) fn read_rows(
        &self,
        columns: &[&str],
        ranges: impl Iterator<Item = Range<usize>>,
    ) -> Result<RecordBatch> {
        let selection = RowSelection::from_consecutive_ranges(ranges, self.rows());
        let rows = selection.row_count();
        self.decode(columns.iter().copied(), (rows < self.rows()).then_some(selection), rows)
    }

    pub(crate) fn rows(&self) -> usize {
        self.metadata.metadata().row_group(self.index).num_rows() as usize
    }

    /// Its size without compression.
    pub(crate) fn bytes(&self) -> usize {
        self.metadata.metadata().row_group(self.index).total_byte_size() as usize
    }

    /// The rows of the `wanted` formulas, unless there are none.
    pub(crate) fn read_of(&self, columns: &[&str], wanted: &FormulaSet) -> Result<Option<RecordBatch>> {
        if !self.may_have(wanted) {
            return Ok(None);
        }
        self.read_where(columns, &wanted.mask(&self.read(&["formula"])?))
    }

    /// The rows for which `mask` is true, unless there are none.
    pub(crate) fn read_where(&self, columns: &[&str], mask: &BooleanArray) -> Result<Option<RecordBatch>> {
        match mask.true_count() {
            0 => Ok(None),
            count if count == self.rows() => self.read(columns).map(Some),
            _ => self
                .read_selection(columns, Some(RowSelection::from_filters(std::slice::from_ref(mask))))
                .map(Some),
        }
    }

    pub(crate) fn read(&self, columns: &[&str]) -> Result<RecordBatch> {
        self.read_selection(columns, None)
    }

    /// The rows in `ranges`, which are in ascending order.
    pub(super) fn read_ranges(
        &self,
        columns: &[&str],
        ranges: impl Iterator<Item = Range<usize>>,
    ) -> Result<RecordBatch> {
        let selection = RowSelection::from_consecutive_ranges(ranges, self.rows());
        self.read_selection(columns, Some(selection).filter(|selection| selection.row_count() < self.rows()))
    }

    /// The value that `field` has in all rows, if the footer shows that there is only one.
    fn constant(&self, field: &Field) -> Option<ScalarValue> {
        let null = || ScalarValue::try_new_null(field.data_type()).ok();
        if self.metadata.schema().index_of(field.name()).is_err() {
            return null();
        }
        let statistics = self.statistics(field.name())?;
        let nulls = statistics.null_count_opt()?;
        if nulls == self.rows() as u64 {
            return null();
        }
        let is_exact = statistics.min_is_exact() && statistics.max_is_exact();
        if nulls > 0 || !is_exact || statistics.min_bytes_opt() != statistics.max_bytes_opt() {
            return None;
        }
        Some(match statistics {
            Statistics::Boolean(values) => (*values.min_opt()?).into(),
            Statistics::Int64(values) => (*values.min_opt()?).into(),
            Statistics::Double(values) => (*values.min_opt()?).into(),
            Statistics::ByteArray(values) => ScalarValue::new_utf8view(values.min_opt()?.as_utf8().ok()?),
            _ => return None,
        })
    }

    fn read_selection(&self, columns: &[&str], selection: Option<RowSelection>) -> Result<RecordBatch> {
        let is_asked_for = |field: &&FieldRef| columns.is_empty() || columns.contains(&field.name().as_str());
        let fields: Fields = self.schema.fields().iter().filter(is_asked_for).cloned().collect();
        let constants: Vec<Option<ScalarValue>> = fields.iter().map(|field| self.constant(field)).collect();
        let varying = fields.iter().zip(&constants).filter(|(_, constant)| constant.is_none());
        let rows = selection.as_ref().map_or(self.rows(), RowSelection::row_count);
        let decoded = self.decode(varying.map(|(field, _)| field.name().as_str()), selection, rows)?;
        let cells = |(field, constant): (&FieldRef, Option<ScalarValue>)| match constant {
            Some(value) => value.to_array_of_size(rows),
            None => Ok(decoded.array(field.name()).clone()),
        };
        let cells = fields.iter().zip(constants).map(cells).collect::<Result<_, _>>()?;
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        Ok(RecordBatch::try_new_with_options(Schema::new(fields).into(), cells, &options)?)
    }

    /// `selection` has so many `rows`.
    fn decode<'a>(
        &self,
        columns: impl Iterator<Item = &'a str>,
        selection: Option<RowSelection>,
        rows: usize,
    ) -> Result<RecordBatch> {
        let mut builder =
            ParquetRecordBatchStreamBuilder::new_with_metadata(self.file.clone(), self.metadata.clone());
        let mask = ProjectionMask::columns(builder.parquet_schema(), columns);
        if let Some(selection) = selection {
            builder = builder.with_row_selection(selection);
        }
        // The reader reserves memory for a whole batch, so a larger one would cost each part the size of the file.
        let builder =
            builder.with_projection(mask).with_row_groups(vec![self.index]).with_batch_size(rows.max(1));
        let stream = builder.build()?;
        let schema = stream.schema().clone();
        Ok(concat_batches(&schema, &ready(stream.try_collect::<Vec<_>>())?)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::{Rows, RunFields, Snapshot, Table, Transaction, run_batch};

    #[test]
    fn columns_with_one_value_come_back_like_the_others() {
        let run = |number: i64| results::Run {
            formula: FormulaId(number),
            solver: "a name of more than twelve bytes".into(),
            time_limit: Some(0.0),
            cpu_seconds: Some(2.5),
            memory_limit: (number != 7).then_some(100),
            state: if number == 9_999 { results::State::Outdated } else { results::State::Finished },
            seconds: Some(number as f64),
            ..Default::default()
        };

        let runs = Vec::from_iter((0..10_000).map(run));
        let mut scratch = Transaction::scratch(Snapshot::empty(&std::env::temp_dir())).unwrap();
        scratch.append(Table::Runs, &[run_batch(Table::Runs, &runs).unwrap()]).unwrap();
        let part = &scratch.snapshot.parts(Table::Runs).unwrap()[0];
        let schema = Table::Runs.schema();
        let is_constant = |name| part.constant(schema.field_with_name(name).unwrap()).is_some();
        assert_eq!(["solver", "time_limit", "is_auto", "rlimit"].map(is_constant), [true; 4]);
        assert_eq!(["formula", "memory_limit", "outdated", "seconds"].map(is_constant), [false; 4]);

        let wanted = [7, 5_000, 9_999];
        let some = part.read_of(&[], &wanted.into_iter().map(FormulaId).collect()).unwrap().unwrap();
        let runs_of = |batch| RunFields::All.runs_of(&batch, &|_| true).unwrap();
        assert_eq!(runs_of(some), wanted.map(run));
        assert_eq!(runs_of(part.read(&[]).unwrap()), runs);

        assert_eq!(part.read(&["solver"]).unwrap().num_rows(), runs.len());
    }

    #[test]
    fn a_part_takes_memory_for_its_own_rows_only() {
        let mut rows = Rows::new(Table::Assertions);
        (0..100).for_each(|row| {
            _ = rows
                .int("formula", row)
                .int("position", 1)
                .int("node", row)
                .int("first_query", 1)
                .int("last_query", 1)
                .int("line", row)
                .text("assertion_name", "a")
        });
        let groups = vec![rows.finish().unwrap(); 200];
        let mut scratch = Transaction::scratch(Snapshot::empty(&std::env::temp_dir())).unwrap();
        scratch.append(Table::Assertions, &groups).unwrap();
        let read = scratch.snapshot.read(Table::Assertions, &[]).unwrap();
        assert_eq!(read, groups);
        assert!(read[0].get_array_memory_size() < 2 * groups[0].get_array_memory_size());
    }
}
