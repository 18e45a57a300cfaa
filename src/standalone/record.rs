//! Captures benchmarks from a tool that talks to a solver. It needs no store.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use crate::error::{Error, Result};

/// What became of one conversation.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Recording {
    /// How the solver ended.
    pub status: ExitStatus,
    /// The benchmark, unless there was no query.
    pub file: Option<PathBuf>,
}

pub(crate) fn record(command: &[OsString], folder: impl AsRef<Path>) -> Result<Recording> {
    let (solver, arguments) =
        command.split_first().ok_or_else(|| Error::Usage("name the solver to run".into()))?;
    let (status, file) = runner::record(solver, arguments, folder.as_ref())?;
    Ok(Recording { status, file })
}
