//! A table or the rows of a query as one file, in the format that its extension names.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use datafusion::arrow::array::{RecordBatch, RecordBatchOptions};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::arrow::ipc::writer::FileWriter;
use datafusion::arrow::json::writer::LineDelimited;
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::basic::{Compression, ZstdLevel};
use datafusion::parquet::file::metadata::KeyValue;
use datafusion::parquet::file::properties::WriterProperties;

use super::Output;
use crate::engine::Batches;
use crate::error::{Error, Result};
use crate::response::{Format, format};
use crate::store::Table;

const DESCRIPTION: &str = "description";

/// A row group is closed at this size, which bounds the memory of an export.
const GROUP_BYTES: usize = 32 << 20;

/// `schema` with the meaning of each column that is one of `tables`, and with types that every reader knows.
fn described(schema: &Schema, tables: &[Table]) -> SchemaRef {
    let field = |field: &Arc<Field>| {
        let about =
            tables.iter().flat_map(|table| table.columns()).find(|column| column.name == *field.name());
        let kind = match field.data_type() {
            DataType::Utf8View => DataType::LargeUtf8,
            DataType::BinaryView => DataType::LargeBinary,
            other => other.clone(),
        };
        Field::new(field.name(), kind, true).with_metadata(std::collections::HashMap::from_iter(
            about.map(|column| (DESCRIPTION.to_owned(), column.about.clone())),
        ))
    };
    format::with_distinct_names(&Schema::new(schema.fields().iter().map(field).collect::<Vec<_>>())).into()
}

/// Writes `batches`, which were computed from `tables`, and returns the number of rows. `csv` is the kind of CSV.
pub(crate) fn export(
    batches: Batches,
    tables: &[Table],
    path: &Path,
    csv: Format,
    output: &Output,
) -> Result<usize> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if !["parquet", "csv", "jsonl", "ndjson", "json", "arrow", "ipc", "feather"].contains(&extension.as_str())
    {
        let known = ".parquet, .csv, .jsonl, .json or .arrow";
        return Err(Error::Usage(format!(
            "{}: the extension chooses the format, and must be {known}",
            path.display()
        )));
    }
    let mut rows = 0;
    output
        .replace(path, |file| write_rows(batches, tables, &extension, csv, file).map(|count| rows = count))?;
    Ok(rows)
}

/// The same to any writer, in the format of `extension`.
pub(crate) fn write_rows(
    batches: Batches,
    tables: &[Table],
    extension: &str,
    csv: Format,
    file: &mut (dyn Write + Send),
) -> Result<usize> {
    let schema = described(&batches.schema(), tables);
    let mut rows = 0;
    let mut batches = batches.map(|batch| -> Result<RecordBatch> {
        let batch = batch?;
        rows += batch.num_rows();
        let columns = batch
            .columns()
            .iter()
            .zip(schema.fields())
            .map(|(column, field)| cast(column, field.data_type()));
        let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
        Ok(RecordBatch::try_new_with_options(schema.clone(), columns.collect::<Result<_, _>>()?, &options)?)
    });
    match extension {
        "csv" => csv.write(&schema, batches, file),
        "json" => Format::Json.write(&schema, batches, file),
        "jsonl" | "ndjson" => format::json::<LineDelimited>(batches, file),
        "parquet" => {
            // Readers that ignore the Arrow schema, such as DuckDB, find the descriptions here.
            let about = |field: &Arc<Field>| {
                Some(KeyValue::new(
                    format!("{DESCRIPTION}.{}", field.name()),
                    field.metadata().get(DESCRIPTION)?.clone(),
                ))
            };
            let properties = WriterProperties::builder()
                .set_compression(Compression::ZSTD(ZstdLevel::default()))
                .set_max_row_group_bytes(Some(GROUP_BYTES))
                .set_key_value_metadata(Some(schema.fields().iter().filter_map(about).collect()));
            let mut writer = ArrowWriter::try_new(file, schema.clone(), Some(properties.build()))?;
            batches.try_for_each(|batch| Ok::<_, Error>(writer.write(&batch?)?))?;
            Ok(writer.close().map(drop)?)
        }
        _ => {
            let mut writer = FileWriter::try_new(file, &schema)?;
            batches.try_for_each(|batch| Ok::<_, Error>(writer.write(&batch?)?))?;
            Ok::<_, Error>(writer.finish()?)
        }
    }?;
    Ok(rows)
}
