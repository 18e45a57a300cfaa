//! A table or the rows of a query as one file, in the format that its extension names.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use datafusion::arrow::array::{RecordBatch, RecordBatchOptions};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::arrow::ipc::writer::FileWriter;
use datafusion::arrow::json::writer::LineDelimited;
use datafusion::parquet::file::metadata::KeyValue;

use super::{Output, exported_parquet};
use crate::engine::Batches;
use crate::error::{Error, Result};
use crate::response::{Format, format};
use crate::store::Table;

const DESCRIPTION: &str = "description";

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
    let counted = batches.inspect(|batch| rows += batch.as_ref().map_or(0, RecordBatch::num_rows));
    let converted = |batch: Result<RecordBatch>| -> Result<RecordBatch> {
        let batch = batch?;
        let columns = batch
            .columns()
            .iter()
            .zip(schema.fields())
            .map(|(column, field)| cast(column, field.data_type()));
        let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
        Ok(RecordBatch::try_new_with_options(schema.clone(), columns.collect::<Result<_, _>>()?, &options)?)
    };

    match extension {
        "csv" => csv.write_on(None, &schema, counted.map(converted), file),
        "json" => Format::Json.write_on(None, &schema, counted.map(converted), file),
        "jsonl" | "ndjson" => format::json::<LineDelimited>(counted.map(converted), file),
        "parquet" => {
            // Readers that ignore the Arrow schema, such as DuckDB, find the descriptions here.
            let about = |field: &Arc<Field>| {
                Some(KeyValue::new(
                    format!("{DESCRIPTION}.{}", field.name()),
                    field.metadata().get(DESCRIPTION)?.clone(),
                ))
            };
            exported_parquet::write(
                counted,
                &schema,
                schema.fields().iter().filter_map(about).collect(),
                file,
            )
        }

        _ => {
            let mut writer = FileWriter::try_new(file, &schema)?;
            counted.map(converted).try_for_each(|batch| Ok::<_, Error>(writer.write(&batch?)?))?;
            Ok::<_, Error>(writer.finish()?)
        }
    }?;
    Ok(rows)
}
