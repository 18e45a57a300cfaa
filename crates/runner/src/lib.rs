//! Runs solvers: which there are, what text they get, their processes and limits, and campaigns of many runs,
//! here or on a Slurm cluster.
//!
//! A run is appended to a [`Journal`] as soon as it ends. No process outlives its run, or us.
//!
//! This crate must never know of Arrow or SQL. It reaches stored formulas through [`Store`].

// Each module imports only modules above it. The blank lines part the floors.
mod config;
mod options;

/// What a solver is.
mod solver;

/// What it is sent.
mod script;

/// Its process.
mod process;

/// What it said.
mod reply;

/// One script through one solver.
mod session;

/// Runs, with what they show beside their answers.
mod evidence;

/// Which solvers there are.
mod definitions;

/// Many runs.
mod campaign;
mod record;
pub mod slurm;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;
use std::sync::OnceLock;

pub use campaign::{
    Campaign, Journal, MissingRun, Twins, Unprintable, Verdicts, read_journal, read_open_journal,
};
pub use config::{Arguments, Config, duration, mebibytes, seconds};
pub use definitions::{Definitions, ExaminedCommands, digest_of, is_starter, options_in_name};
pub use evidence::{Cores, Cut, Instance, Trial, asking_for_last_model};
pub use options::{Cap, ModelChoice, RunOptions};
pub use process::{External, Printout};
pub use record::record;
use results::FormulaId;
pub use script::{Problem, Source};
pub use session::Runner;
pub use solver::{Banner, Solver, Variation};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The call or the configuration is wrong.
    #[error("{0}")]
    Usage(String),
    /// A solver or another program cannot be used.
    #[error("{0}")]
    Program(String),
    #[error(transparent)]
    File(#[from] files::FileError),
    #[error(transparent)]
    Interrupted(#[from] progress::Interrupted),
    /// An error of the [`Store`], or another that no user causes.
    #[error(transparent)]
    Other(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    pub fn other(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
        Error::Other(cause.into())
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Sources that are read a few at a time.
pub type SourceBatches<'a> = Box<dyn Iterator<Item = Result<Vec<Source>>> + Send + 'a>;

/// What a campaign needs of the store that it works for.
pub trait Store: Sync {
    fn folder(&self) -> &Path;

    fn sources<'a>(&self, wanted: &'a BTreeSet<FormulaId>) -> Result<SourceBatches<'a>>;

    /// The ids of all runs that the store has by now.
    fn run_ids(&self) -> Result<foldhash::HashSet<String>>;
}

static OWN_COMMAND: OnceLock<Vec<OsString>> = OnceLock::new();

/// Says how to start `smtquery` again, where the running program is another, such as Python.
pub fn set_own_command(command: Vec<OsString>) {
    OWN_COMMAND.get_or_init(|| command);
}

/// The program and the first arguments that start `smtquery`, as on a node of a cluster.
pub fn own_command() -> Result<Vec<OsString>> {
    OWN_COMMAND
        .get()
        .cloned()
        .map_or_else(|| Ok(vec![std::env::current_exe().map_err(Error::other)?.into()]), Ok)
}

/// Seconds since 1970.
pub fn now() -> f64 {
    std::time::SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}
