//! The store: immutable Parquet segments, a manifest that lists them, journals of runs, and a lock.
//! It knows Arrow and Parquet, and nothing of queries.

mod builds;
mod cells;
mod checked;
mod codec;
mod coded;
mod errors;
mod formula_set;
mod http;
mod judged;
mod kept_values;
mod manifest;
mod outcomes;
mod part;
mod publishing;
mod quantifiers;
pub(crate) mod remote;
mod run_rows;
mod runs;
mod schema;
mod segment;
mod snapshot;
mod stated;
mod transaction;

pub(crate) use builds::{Build, Label};
pub(crate) use cells::{Columns, Rows, from_values, stretches, table_of};
pub(crate) use checked::CheckedFile;
pub(crate) use codec::{Reader, batch_of, column_names, field, rows_of};
pub(crate) use coded::Coded;
pub(crate) use formula_set::FormulaSet;
pub(crate) use judged::{is_answer, is_unsettled, judged_standing};
pub(crate) use kept_values::{Values, value_batch};
pub(crate) use manifest::{Computed, Segment, StoredSolver};
pub(crate) use part::Part;
pub(crate) use quantifiers::QuantifierRow;
pub(crate) use results::FormulaId;
pub(crate) use rows::Kind;
pub(crate) use run_rows::{RunFields, run_batch};
pub(crate) use schema::Table;
pub(crate) use segment::{Cells, RowGroup, SegmentWriter};
pub(crate) use snapshot::Snapshot;
pub(crate) use stated::{KnownAnswer, StatedCounts};
pub(crate) use transaction::{Transaction, only_for_reading};
