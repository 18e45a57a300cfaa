//! A columnar analytics engine for SMT-LIB benchmarks, string constraints first.
//!
//! [`Database`] is the front door: it ingests files, and answers SQL and QLANG.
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

mod digest;

mod progress;

mod smtlib;

mod eval;

mod analysis;

mod transform;

mod config;

mod store;

mod ingest;

mod engine;

mod qlang;

mod solve;

mod selector;

mod extract;

mod database;

/// The command line. It is public only for the binary, and no part of the library's interface.
#[doc(hidden)]
pub mod cli;

pub use analysis::{Analysis, Node, Value};
pub use database::Database;
/// The DataFusion, and through it the Arrow, whose types this library takes and gives.
pub use datafusion;
pub use error::{Error, Result};
pub use ingest::{IngestOptions, IngestSummary};
pub use smtlib::Dialect;
