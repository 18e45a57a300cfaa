//! The store: immutable Parquet segments, a manifest that lists them, journals of runs, and a lock.
//! It knows Arrow and Parquet, and nothing of queries.

mod checked;
mod coded;
mod errors;

mod formula_set;
mod http;
mod kept_values;
mod manifest;
mod outcomes;
mod publishing;
pub(crate) mod remote;
mod rows;
mod run_rows;
mod runs;
mod schema;
mod segment;
mod snapshot;
mod transaction;

pub(crate) use checked::CheckedFile;
pub(crate) use coded::Coded;
pub(crate) use formula_set::FormulaSet;
pub(crate) use kept_values::{Values, value_batch};
pub(crate) use manifest::{Computed, Segment, StoredSolver};
pub(crate) use results::FormulaId;
pub(crate) use rows::{Columns, Rows, from_values, table_of};
pub(crate) use run_rows::{RunFields, run_batch};
pub(crate) use schema::{Kind, Table};
pub(crate) use segment::{Cells, RowGroup, SegmentWriter};
pub(crate) use snapshot::{Part, Snapshot};
pub(crate) use transaction::{Transaction, only_for_reading};
