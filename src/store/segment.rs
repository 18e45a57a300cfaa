//! Writes one Parquet file from row groups that were encoded on many threads.

use std::fs::File;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use datafusion::arrow::array::{ArrayRef, RecordBatch};
use datafusion::arrow::datatypes::{DataType, SchemaRef};
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::arrow::arrow_writer::{
    ArrowColumnChunk, ArrowRowGroupWriterFactory, ArrowWriterOptions, compute_leaves,
};
use datafusion::parquet::basic::{Compression, Encoding, ZstdLevel};
use datafusion::parquet::column::writer::ColumnCloseResult;
use datafusion::parquet::file::properties::{EnabledStatistics, WriterProperties};
use datafusion::parquet::file::writer::SerializedFileWriter;
use datafusion::parquet::schema::types::ColumnPath;

use super::errors::system_error;
use super::manifest::Segment;
use super::{Coded, Part, RunFields, Table};
use crate::error::{AtPath, Result};

/// Queries look rows up by these, so they carry statistics.
const KEYS: [&str; 4] = ["formula", "name", "benchmark", "solver"];

/// A dictionary does not pay for these: their values are distinct, or they count upwards.
const UNIQUE: &[&str] =
    &["formula", "name", "sha256", "content", "raw", "path", "run", "node", "stamp", "position", "variable"];

/// Nor does it for measured times, and a reader could skip no page of theirs without decoding it.
const TIMES: [&str; 6] = ["seconds", "cpu_seconds", "least_seconds", "most_seconds", "par2", "elapsed"];

/// A reader passes over whole pages without decompressing them. The outcomes of one solver stand together, and new runs
/// are judged with a few old ones from all over, so those two tables have pages of only so many rows.
const SHORT_PAGE: usize = 4096;

/// One column of a row group.
#[expect(clippy::large_enum_variant, reason = "there is only one for each column")]
pub(crate) enum Cells {
    Array(ArrayRef),
    Coded(Coded),
}

impl Cells {
    pub(crate) fn of(batch: &RecordBatch) -> Vec<Cells> {
        batch.columns().iter().cloned().map(Cells::Array).collect()
    }
}

enum Chunk {
    Arrow(Box<ArrowColumnChunk>),
    Pages(Bytes, Box<ColumnCloseResult>),
}

pub(crate) struct RowGroup(Vec<Chunk>, u64);

pub(crate) struct SegmentWriter {
    path: PathBuf,
    segment: Segment,
    schema: SchemaRef,
    file: SerializedFileWriter<File>,
    encoders: ArrowRowGroupWriterFactory,
}

impl SegmentWriter {
    /// Starts the segment `file` of the store in `store`.
    pub(super) fn create(store: &Path, file: String, schema: SchemaRef) -> Result<Self> {
        let table = [Table::Outcomes, Table::Runs].into_iter().find(|table| table.schema() == schema);
        let page_rows = if table.is_some() { SHORT_PAGE } else { 1 << 17 };
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(ZstdLevel::default()))
            .set_offset_index_disabled(true)
            .set_write_batch_size(page_rows.min(8192))
            .set_data_page_row_count_limit(page_rows)
            .set_statistics_truncate_length(None)
            .set_statistics_enabled(EnabledStatistics::None);
        // Most columns of these have one value in a whole row group, and a reader that knows it does not decode them.
        let mostly_constant = match table {
            Some(Table::Outcomes) => {
                Vec::from_iter(schema.fields().iter().map(|field| field.name().as_str()))
            }
            Some(Table::Runs) => RunFields::Anonymous.columns(),
            _ => Vec::new(),
        };
        for field in schema.fields() {
            let name = field.name().as_str();
            let path = ColumnPath::from(field.name().as_str());
            if (mostly_constant.contains(&name) && !TIMES.contains(&name)) || KEYS.contains(&name) {
                properties = properties.set_column_statistics_enabled(path.clone(), EnabledStatistics::Chunk);
            }
            // As in `Coded::numbers`, so that a table keeps its size when it is rewritten.
            if let DataType::List(item) = field.data_type()
                && item.data_type() == &DataType::Int64
            {
                let items = ColumnPath::new([name, "list", item.name()].map(String::from).into());
                properties = properties
                    .set_column_dictionary_enabled(items.clone(), false)
                    .set_column_encoding(items, Encoding::BYTE_STREAM_SPLIT);
            }
            if UNIQUE.contains(&name) || TIMES.contains(&name) {
                properties = properties.set_column_dictionary_enabled(path.clone(), false);
                if field.data_type() == &DataType::Int64 {
                    properties = properties.set_column_encoding(path, Encoding::DELTA_BINARY_PACKED);
                }
            }
        }
        let options =
            ArrowWriterOptions::new().with_properties(properties.build()).with_skip_arrow_metadata(true);
        let path = store.join(&file);
        let writer =
            ArrowWriter::try_new_with_options(File::create_new(&path).at(&path)?, schema.clone(), options);
        let (writer, encoders) =
            writer.and_then(ArrowWriter::into_serialized_writer).map_err(system_error).at(&path)?;
        let segment = Segment { file, rows: 0, bytes: 0, checksums: String::new() };
        Ok(SegmentWriter { path, segment, schema, file: writer, encoders })
    }

    pub(crate) fn encode(&self, batch: &RecordBatch) -> Result<RowGroup> {
        self.encode_columns(Cells::of(batch))
    }

    pub(crate) fn encode_columns(&self, columns: impl IntoIterator<Item = Cells>) -> Result<RowGroup> {
        let mut chunks = Vec::new();
        let mut rows = 0;
        // No column is a struct, so each has one leaf.
        for (index, (cells, mut writer)) in
            columns.into_iter().zip(self.encoders.create_column_writers(0)?).enumerate()
        {
            match cells {
                Cells::Array(array) => {
                    rows = array.len();
                    compute_leaves(self.schema.field(index), &array)?
                        .iter()
                        .try_for_each(|leaf| writer.write(leaf))?;
                    chunks.push(Chunk::Arrow(writer.close()?.into()));
                }
                Cells::Coded(coded) => {
                    rows = coded.rows();
                    let (pages, closed) =
                        coded.encode(self.file.schema_descr().column(index), ZstdLevel::default())?;
                    chunks.push(Chunk::Pages(pages, closed.into()));
                }
            }
        }
        Ok(RowGroup(chunks, rows as u64))
    }

    pub(crate) fn append(&mut self, RowGroup(chunks, rows): RowGroup) -> Result<()> {
        if rows > 0 {
            let mut group = self.file.next_row_group().map_err(system_error).at(&self.path)?;
            let append = |chunk| match chunk {
                Chunk::Arrow(chunk) => chunk.append_to_row_group(&mut group),
                Chunk::Pages(pages, closed) => group.append_column(&pages, *closed),
            };
            chunks.into_iter().try_for_each(append).map_err(system_error).at(&self.path)?;
            group.close().map_err(system_error).at(&self.path)?;
            self.segment.rows += rows;
        }
        Ok(())
    }

    /// False for a part that an earlier release wrote with other columns.
    pub(super) fn can_copy(&self, part: &Part) -> bool {
        let expected = self.file.schema_descr().columns().iter().map(AsRef::as_ref);
        part.columns().iter().map(|column| column.column_descr()).eq(expected)
    }

    /// Appends a row group without decoding it.
    pub(super) fn copy(&mut self, part: &Part) -> Result<()> {
        let mut chunks = Vec::new();
        for column in part.columns() {
            let (_, bytes_written) = column.byte_range();
            let closed = ColumnCloseResult {
                bytes_written,
                rows_written: part.rows() as u64,
                metadata: super::lists::from_start(column)?,
                bloom_filter: None,
                column_index: None,
                offset_index: None,
            };
            chunks.push(Chunk::Pages(part.pages(column)?, closed.into()));
        }
        self.append(RowGroup(chunks, part.rows() as u64))
    }

    pub(crate) fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        self.append(self.encode(batch)?)
    }

    /// `None` if no row was written.
    pub(crate) fn finish(self) -> Result<Option<Segment>> {
        if self.segment.rows == 0 {
            return std::fs::remove_file(&self.path).at(&self.path).map(|()| None);
        }
        let file = self.file.into_inner().map_err(system_error).at(&self.path)?;
        let bytes = file.metadata().at(&self.path)?.len();
        Ok(Some(Segment {
            bytes,
            checksums: super::checked::checksums(&self.path).at(&self.path)?,
            ..self.segment
        }))
    }
}
