//! The store: immutable Parquet segments, a manifest that lists them, journals of runs, and a lock.
//! Imports `smtlib` and `analysis`, for their versions and values.

mod checked;
mod coded;
mod errors;
mod journal;
mod manifest;
mod rows;
mod schema;
mod segment;
mod snapshot;
mod transaction;

pub(crate) use checked::CheckedFile;
pub(crate) use coded::Coded;
pub(crate) use journal::{Journal, Run, SPOOLS, entries, read_journal};
pub(crate) use manifest::{Computed, Segment};
pub(crate) use rows::{Columns, Rows, from_records, from_values, table_of};
pub(crate) use schema::{Kind, Table};
pub(crate) use segment::{Cells, RowGroup, SegmentWriter};
pub(crate) use snapshot::{Snapshot, Source};
pub(crate) use transaction::{Transaction, replace_file};

/// The id of one distinct pair of content and dialect.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default, serde::Serialize, serde::Deserialize,
)]
pub(crate) struct FormulaId(pub(crate) i64);
