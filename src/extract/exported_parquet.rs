//! Rows as a Parquet file, encoded on all cores.

use std::io::Write;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::{DataType, SchemaRef};
use datafusion::common::utils::memory::RecordBatchMemoryCounter;
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::arrow::arrow_writer::{
    ArrowColumnChunk, ArrowRowGroupWriterFactory, compute_leaves,
};
use datafusion::parquet::basic::{Compression, Encoding, ZstdLevel};
use datafusion::parquet::file::metadata::KeyValue;
use datafusion::parquet::file::properties::{EnabledStatistics, WriterProperties};
use datafusion::parquet::schema::types::ColumnPath;
use rayon::prelude::*;

use crate::error::Result;

/// A row group is closed when its rows take this much memory.
const GROUP_BYTES: usize = 16 << 20;

/// This bounds the memory of an export.
const MOST_GROUPS_AT_ONCE: usize = 16;

fn properties(schema: &SchemaRef, notes: Vec<KeyValue>) -> WriterProperties {
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::default()))
        .set_write_batch_size(8192)
        .set_data_page_row_count_limit(1 << 17)
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_key_value_metadata(Some(notes));
    for field in schema.fields() {
        let name = field.name().as_str();
        let (path, kind) = match field.data_type() {
            DataType::List(item) => {
                (ColumnPath::new([name, "list", item.name()].map(String::from).into()), item.data_type())
            }
            kind => (ColumnPath::from(name), kind),
        };
        // Differences of integers are quicker to write than a dictionary, and the least text of a row group costs a
        // comparison for each row.
        properties = match kind {
            DataType::Int64 => properties
                .set_column_dictionary_enabled(path.clone(), false)
                .set_column_encoding(path, Encoding::DELTA_BINARY_PACKED),
            DataType::LargeUtf8 => properties.set_column_statistics_enabled(path, EnabledStatistics::None),
            _ => properties,
        };
    }
    properties.build()
}

/// The rows of the next row group, or none at the end.
fn next_group(batches: &mut impl Iterator<Item = Result<RecordBatch>>) -> Result<Vec<RecordBatch>> {
    let mut counter = RecordBatchMemoryCounter::new();
    let mut group = Vec::new();
    while counter.memory_usage() < GROUP_BYTES
        && let Some(batch) = batches.next().transpose()?
    {
        counter.count_batch(&batch);
        group.extend(Some(batch).filter(|batch| batch.num_rows() > 0));
    }
    Ok(group)
}

fn encode(
    rows: &[RecordBatch],
    schema: &SchemaRef,
    encoders: &ArrowRowGroupWriterFactory,
) -> Result<Vec<ArrowColumnChunk>> {
    let mut writers = encoders.create_column_writers(0)?;
    for batch in rows {
        let mut writers = writers.iter_mut();
        for (field, column) in schema.fields().iter().zip(batch.columns()) {
            for (leaf, writer) in compute_leaves(field, column)?.iter().zip(&mut writers) {
                writer.write(leaf)?;
            }
        }
    }
    writers.into_iter().map(|writer| Ok(writer.close()?)).collect()
}

/// `batches` may have views where `schema` has large texts. `notes` go into the footer.
pub(super) fn write(
    batches: impl Iterator<Item = Result<RecordBatch>>,
    schema: &SchemaRef,
    notes: Vec<KeyValue>,
    file: &mut (dyn Write + Send),
) -> Result<()> {
    let writer = ArrowWriter::try_new(file, schema.clone(), Some(properties(schema, notes)))?;
    let (mut file, encoders) = writer.into_serialized_writer()?;
    let mut batches = batches.peekable();
    let at_once = MOST_GROUPS_AT_ONCE.min(2 * rayon::current_num_threads());
    while batches.peek().is_some() {
        let mut groups = (0..at_once).map(|_| next_group(&mut batches)).collect::<Result<Vec<_>>>()?;
        groups.retain(|rows| !rows.is_empty());
        let encoded = groups.into_par_iter().map(|rows| encode(&rows, schema, &encoders));
        for chunks in encoded.collect::<Result<Vec<_>>>()? {
            let mut group = file.next_row_group()?;
            chunks.into_iter().try_for_each(|chunk| chunk.append_to_row_group(&mut group))?;
            group.close()?;
        }
    }
    Ok(file.close().map(drop)?)
}
