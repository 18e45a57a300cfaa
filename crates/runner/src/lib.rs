//! Runs solvers: which there are, what text they get, their processes and limits, and campaigns of many runs,
//! here or on a Slurm cluster.
//!
//! A run is appended to a [`Journal`] as soon as it ends. No process outlives its run, or us.
//!
//! This crate must never know of Arrow, SQL or verdicts. It reaches stored formulas through [`Store`].

mod built_in;
mod campaign;
mod config;
mod conversation;
mod cores;
mod cut;
mod definitions;
mod evidence;
mod external;
mod feed;
mod history;
mod journal;
mod output;
mod pauses;
mod probes;
mod problem;
mod process;
mod record;
mod run;
mod separate;
mod settings;
pub mod slurm;
mod solver;
mod summary;
mod transcript;
mod trial;
mod usage;
mod variants;
mod version;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;
use std::sync::OnceLock;

pub use campaign::{Campaign, Unprintable};
pub use config::{Config, duration, mebibytes, seconds};
pub use cut::Cut;
pub use definitions::Definitions;
pub use evidence::model::asking_for_last_model;
pub use external::{External, Printout};
pub use journal::{Journal, read_journal, read_open_journal};
pub use problem::{Problem, Source};
pub use record::record;
use results::FormulaId;
pub use run::{SingleRuns, now};
pub use settings::Settings;
pub use solver::Solver;
pub use trial::{Trial, Verdicts};
pub use version::programs_by_digest;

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
pub trait Store {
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
