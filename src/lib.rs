//! A columnar analytics engine for SMT-LIB benchmarks and solver results.
//!
//! [`Database`] is the one door: it ingests files, answers SQL and QLANG, runs solvers, and stands behind each command
//! but `serve`. A call takes a struct of options and gives a [`Response`], which holds rows, the files that
//! were written, and diagnostics.
//!
//! ```
//! use smtquery::{Database, IngestOptions};
//!
//! let store = tempfile::tempdir()?;
//! let database = Database::create(store.path())?;
//! database.ingest(&["data"], &IngestOptions::default())?;
//! let mut names = Vec::new();
//! database.qlang("Select Name From equations:quadratic Where isQuadratic", &mut names)?;
//! assert!(names.starts_with(b"equations:quadratic:"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

// Each module imports only modules above it. The blank lines keep rustfmt from sorting them.
mod error;
mod machine;

mod formula;

mod store;

mod ingest;

mod migration;

mod engine;

mod response;

mod qlang;

mod extract;

mod workspace;

mod query;

mod bisect;
mod forget;
mod grep;
mod import;
mod learning;
mod list;
mod publish;
mod similar;
mod solve;
mod standalone;
mod summary;
mod tune;
mod upkeep;

mod database;

mod serve;

/// The command line. It is public only for the binary, and no part of the library's interface.
#[doc(hidden)]
pub mod cli;

pub use analysis::{Analysis, Node, Value};
pub use database::Database;
/// The DataFusion, and through it the Arrow, whose types this library takes and gives.
pub use datafusion;
pub use engine::Batches;
pub use error::{Error, Result};
pub use extract::{Formulas, Image};
pub use formula::{Filling, Formula, Match, NewTerm, Query, Term};
pub use grep::GrepOptions;
pub use import::ImportOptions;
pub use ingest::{DialectChoice, IngestOptions, IngestSummary};
pub use learning::{PredictOptions, Prediction, TrainOptions};
pub use list::Topic;
pub use progress::{Diagnostic, DiagnosticKind, Event};
pub use publish::PublishOptions;
pub use query::ExportOptions;
pub use response::{Format, Response};
pub use runner::slurm::Cluster;
pub use selector::Report as SelectorReport;
pub use similar::SimilarOptions;
pub use smtlib::Dialect;
pub use standalone::{
    CheckOptions, EvidenceOptions, Keep, ProveOptions, Recording, RepairOptions, ShrinkOptions,
};
pub use tune::TuneOptions;
pub use workspace::{
    Callback, CallbackError, Confirm, InputChoice, Instances, Page, Plugin, Queries, QueryOptions,
    SolverOptions,
};
