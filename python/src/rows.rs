//! Tables to and from Python, through the Arrow C stream interface.

use std::ffi::CStr;
use std::sync::Arc;

use arrow::array::{AsArray, RecordBatch, RecordBatchIterator, RecordBatchReader};
use arrow::compute::{cast, concat_batches};
use arrow::datatypes::{DataType, Float64Type, SchemaRef};
use arrow::error::ArrowError;
use arrow::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow::json::reader::{ReaderBuilder, infer_json_schema};
use parking_lot::{Mutex, MutexGuard};
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyString};
use smtquery::{Batches, Database, Error, Format};

use crate::call::call;
use crate::errors::Failure;
use crate::options::choice;

const STREAM: &CStr = c"arrow_array_stream";

/// Computes the rows of a statement again.
pub(crate) type Statement = dyn Fn(&Database) -> smtquery::Result<Batches> + Send + Sync;

enum Content {
    Collected(Vec<RecordBatch>),
    /// A stream can be read once, so each reader gets its own.
    Streamed(Box<Database>, Arc<Statement>),
}

/// The rows of a result.
#[pyclass(frozen, module = "smtquery._smtquery")]
pub(crate) struct Rows {
    schema: SchemaRef,
    content: Mutex<Content>,
}

impl Rows {
    pub(crate) fn collected(batches: Batches) -> smtquery::Result<Rows> {
        Ok(Rows {
            schema: batches.schema(),
            content: Content::Collected(batches.collect::<Result<_, _>>()?).into(),
        })
    }

    pub(crate) fn of_batch(batch: RecordBatch) -> Rows {
        Rows { schema: batch.schema(), content: Content::Collected(vec![batch]).into() }
    }

    /// Rows that are computed each time that they are streamed, until they have been collected.
    pub(crate) fn of_statement(schema: SchemaRef, database: Database, statement: Arc<Statement>) -> Rows {
        Rows { schema, content: Content::Streamed(database.into(), statement).into() }
    }

    fn content(&self) -> MutexGuard<'_, Content> {
        self.content.lock()
    }

    /// The batches, or else what computes them.
    fn source(&self) -> Result<Vec<RecordBatch>, (Box<Database>, Arc<Statement>)> {
        match &*self.content() {
            Content::Collected(batches) => Ok(batches.clone()),
            Content::Streamed(database, statement) => Err((database.clone(), statement.clone())),
        }
    }

    fn batches(&self, py: Python<'_>) -> PyResult<Vec<RecordBatch>> {
        self.source().or_else(|(database, statement)| {
            let batches: Vec<RecordBatch> = call(py, *database, |database| statement(&database)?.collect())?;
            *self.content() = Content::Collected(batches.clone());
            Ok(batches)
        })
    }
}

#[pymethods]
impl Rows {
    fn columns(&self) -> Vec<String> {
        self.schema.fields().iter().map(|field| field.name().clone()).collect()
    }

    /// Computes and keeps all rows, and says how many they are.
    fn collect(&self, py: Python<'_>) -> PyResult<usize> {
        Ok(self.batches(py)?.iter().map(RecordBatch::num_rows).sum())
    }

    /// The same rows with only these columns.
    fn project(&self, py: Python<'_>, columns: Vec<usize>) -> Result<Rows, Failure> {
        let batch =
            concat_batches(&self.schema, &self.batches(py)?).and_then(|batch| batch.project(&columns));
        Ok(Rows::of_batch(batch.map_err(Error::from)?))
    }

    /// The first rows. No more than those are computed.
    fn head(&self, py: Python<'_>, count: usize) -> PyResult<Rows> {
        let first = |batches: &mut dyn Iterator<Item = smtquery::Result<RecordBatch>>| {
            let mut kept = Vec::new();
            let mut wanted = count;
            while wanted > 0
                && let Some(batch) = batches.next().transpose()?
            {
                kept.push(batch.slice(0, wanted.min(batch.num_rows())));
                wanted = wanted.saturating_sub(batch.num_rows());
            }
            Ok(Rows::of_batch(concat_batches(&self.schema, &kept)?))
        };
        match self.source() {
            Ok(batches) => Ok(first(&mut batches.into_iter().map(Ok)).map_err(Failure::from)?),
            Err((database, statement)) => call(py, *database, |database| first(&mut statement(&database)?)),
        }
    }

    /// The bytes of all values as floats, column by column. NULL is NaN.
    fn floats(&self, py: Python<'_>) -> Result<Vec<u8>, Failure> {
        let mut bytes = Vec::new();
        for column in concat_batches(&self.schema, &self.batches(py)?).map_err(Error::from)?.columns() {
            let floats = cast(column, &DataType::Float64).map_err(Error::from)?;
            bytes.extend(
                floats
                    .as_primitive::<Float64Type>()
                    .iter()
                    .flat_map(|value| value.unwrap_or(f64::NAN).to_ne_bytes()),
            );
        }
        Ok(bytes)
    }

    fn text(&self, py: Python<'_>, format: &str) -> Result<String, Failure> {
        let batch = concat_batches(&self.schema, &self.batches(py)?).map_err(Error::from)?;
        let mut text = Vec::new();
        choice::<Format>("format", format)?.write_batch(&batch, &mut text)?;
        Ok(String::from_utf8_lossy(&text).into())
    }

    fn stream<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        let batches: Box<dyn Iterator<Item = smtquery::Result<RecordBatch>> + Send> = match self.source() {
            Ok(batches) => Box::new(batches.into_iter().map(Ok)),
            Err((database, statement)) => Box::new(call(py, *database, |database| statement(&database))?),
        };
        let batches = batches.map(|batch| batch.map_err(|error| ArrowError::ExternalError(error.into())));
        let reader = RecordBatchIterator::new(batches, self.schema.clone());
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(reader)), STREAM)
    }
}

fn whole(reader: impl RecordBatchReader) -> Result<RecordBatch, ArrowError> {
    concat_batches(&reader.schema(), &reader.collect::<Result<Vec<_>, _>>()?)
}

/// A table from the capsule of a stream, or from JSON lines.
pub(crate) fn batch_of(table: &Bound<'_, PyAny>) -> PyResult<RecordBatch> {
    let batch = if let Ok(lines) = table.cast::<PyString>() {
        let lines = lines.to_str()?.as_bytes();
        infer_json_schema(lines, None)
            .and_then(|(schema, _)| whole(ReaderBuilder::new(schema.into()).build(lines)?))
    } else {
        let pointer = table.cast::<PyCapsule>()?.pointer_checked(Some(STREAM))?;
        // SAFETY: by the interface, a capsule of this name holds a stream. It is moved out, and left as released.
        let stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer.as_ptr().cast()) };
        table.py().detach(|| whole(RecordBatchStreamReader::try_new(stream)?))
    };
    Ok(batch.map_err(|cause| Failure::from(Error::Usage(format!("this is no table: {cause}"))))?)
}
