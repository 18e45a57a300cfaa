//! Reads SMT-LIB's catalog: one SQLite file with the header and the symbol counts of each benchmark, and the results of
//! the competitions since 2005. It has no indexes, so each table is read from start to end, and joined in memory.
//!
//! This crate must never know of stores or Arrow.

mod file;

mod benchmarks;
mod evaluations;

mod answers;
mod descriptions;

pub use answers::{Answers, Entry};
pub use benchmarks::{Benchmark, Benchmarks};
pub use descriptions::{Description, Rating, SymbolCount};
pub use evaluations::{Entrant, Evaluation, Evaluations};
pub use file::{Catalog, is_sqlite};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the SQLite file is cut short: it has {has} bytes, and its header says {needs}")]
    CutShort { has: u64, needs: u64 },
    #[error("this SQLite file is not SMT-LIB's catalog: it has no table `{0}`")]
    NoCatalog(&'static str),
    /// The caller has chosen an evaluation or a logic that the catalog lacks.
    #[error("{0}")]
    Unknown(String),
    #[error("the catalog is damaged, or of another kind: {0}")]
    Sqlite(#[from] rusqlite::Error),
    #[error(transparent)]
    Unreadable(#[from] std::io::Error),
    #[error(transparent)]
    Interrupted(#[from] progress::Interrupted),
}

type Result<T, E = Error> = std::result::Result<T, E>;
