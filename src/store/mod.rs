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
mod kept_values;
mod manifest;
mod names;
mod outcomes;
mod part;
mod private;
mod publishing;
mod quantifiers;
pub(crate) mod remote;
mod run_rows;
mod runs;
mod schema;
mod segment;
mod snapshot;
mod stated;
mod stored_solver;
mod transaction;

pub(crate) use builds::{BuildRow, Label, OlderBuild};
pub(crate) use cells::{Columns, NewTable, Rows, from_values, stretches, without_columns};
pub(crate) use checked::CheckedFile;
pub(crate) use codec::{Reader, batch_of, column_names, field, rows_of};
pub(crate) use coded::Coded;
pub(crate) use formula_set::FormulaSet;
pub(crate) use kept_values::{Values, value_batch};
pub(crate) use manifest::{Computed, FORMAT, Segment};
pub(crate) use names::{PREVIOUS, SolverNames, solver_list};
pub(crate) use part::Part;
pub(crate) use quantifiers::QuantifierRow;
pub(crate) use results::FormulaId;
pub(crate) use rows::Kind;
pub(crate) use run_rows::{RunFields, run_batch};
pub(crate) use schema::Table;
pub(crate) use segment::{Cells, RowGroup, SegmentWriter};
pub(crate) use snapshot::Snapshot;
pub(crate) use stated::{KnownAnswer, StatedCounts};
pub(crate) use stored_solver::StoredSolver;
pub(crate) use transaction::{Transaction, may_write, only_for_reading};
