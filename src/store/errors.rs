//! The errors of DataFusion, Arrow and Parquet as ours. Damage to a segment stays named through them.

use std::io;

use datafusion::arrow::error::ArrowError;
use datafusion::common::{Column, SchemaError};
use datafusion::error::DataFusionError;
use datafusion::parquet::errors::ParquetError;

use crate::error::Error;

/// The error of ours that `error` or one of its causes reports.
fn our_error_behind(error: &(dyn std::error::Error + 'static)) -> Option<Error> {
    std::iter::successors(Some(error), |error| error.source()).find_map(|error| match error.downcast_ref() {
        Some(Error::Damaged { path, cause }) => Some(Error::damaged(path, cause)),
        Some(Error::Input { path, cause }) => Some(Error::input(path, cause)),
        Some(Error::Usage(message)) => Some(Error::Usage(message.clone())),
        Some(Error::Query { message, query, span }) => Some(Error::in_query(query, span.clone(), message)),
        Some(Error::Failed(message)) => Some(Error::Failed(message.clone())),
        Some(Error::Interrupted) => Some(Error::Interrupted),
        _ => None,
    })
}

impl From<DataFusionError> for Error {
    fn from(error: DataFusionError) -> Error {
        if let Some(ours) = our_error_behind(error.find_root()) {
            return ours;
        }
        match error.find_root() {
            DataFusionError::SQL(cause, _) => {
                Error::Usage(cause.to_string().trim_start_matches("sql parser error: ").into())
            }
            DataFusionError::SchemaError(cause, _) => Error::Usage(match &**cause {
                SchemaError::FieldNotFound { field, valid_fields } => {
                    let is_of_its_table =
                        |known: &&Column| field.relation.is_none() || known.relation == field.relation;
                    let of_table: Vec<&str> =
                        valid_fields.iter().filter(is_of_its_table).map(Column::name).collect();
                    match field.relation.as_ref().filter(|_| of_table.is_empty()) {
                        Some(table) => format!(
                            "unknown column `{}`: no table of the statement is called `{table}`",
                            field.name
                        ),
                        None => wording::unknown("column", &field.name, of_table),
                    }
                }
                other => other.to_string(),
            }),
            DataFusionError::Plan(cause) => Error::Usage(cause.replace("datafusion.public.", "")),
            DataFusionError::NotImplemented(_) => Error::Usage(error.strip_backtrace()),
            _ => Error::Failed(error.strip_backtrace()),
        }
    }
}

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Error {
        match error {
            ArrowError::IoError(_, source) => Error::Output(source),
            other => Error::failed(other),
        }
    }
}

/// What the system said to a writer of Parquet, without the words that the writer puts before it.
pub(super) fn system_error(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => cause.downcast().map_or_else(io::Error::other, |system| *system),
        other => other.into(),
    }
}

impl From<ParquetError> for Error {
    fn from(error: ParquetError) -> Error {
        match error {
            ParquetError::External(ref cause) if cause.is::<io::Error>() => {
                Error::Output(system_error(error))
            }
            other => our_error_behind(&other).unwrap_or_else(|| Error::failed(other)),
        }
    }
}
