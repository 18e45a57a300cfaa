//! The errors of DataFusion, Arrow and Parquet as ours. Damage to a segment stays named through them.

use datafusion::arrow::error::ArrowError;
use datafusion::error::DataFusionError;
use datafusion::parquet::errors::ParquetError;

use crate::error::Error;

/// The error of ours that `error` or one of its causes reports.
fn own_behind(error: &(dyn std::error::Error + 'static)) -> Option<Error> {
    std::iter::successors(Some(error), |error| error.source()).find_map(|error| match error.downcast_ref() {
        Some(Error::Damaged { path, cause }) => Some(Error::damaged(path, cause)),
        Some(Error::Input { path, cause }) => Some(Error::input(path, cause)),
        Some(Error::Usage(message)) => Some(Error::Usage(message.clone())),
        Some(Error::Interrupted) => Some(Error::Interrupted),
        _ => None,
    })
}

impl From<DataFusionError> for Error {
    fn from(error: DataFusionError) -> Error {
        if let Some(own) = own_behind(error.find_root()) {
            return own;
        }
        let message = error.strip_backtrace();
        match error.find_root() {
            DataFusionError::SQL(..)
            | DataFusionError::Plan(_)
            | DataFusionError::SchemaError(..)
            | DataFusionError::NotImplemented(_) => Error::Usage(message),
            _ => Error::Failed(message),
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

impl From<ParquetError> for Error {
    fn from(error: ParquetError) -> Error {
        own_behind(&error).unwrap_or_else(|| Error::failed(error))
    }
}
