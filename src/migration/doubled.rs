//! Up to format 4, `compact` and migrations stored each run of a killed campaign twice, under one id.

use datafusion::arrow::array::BooleanArray;
use datafusion::arrow::compute::filter_record_batch;
use datafusion::arrow::row::{RowConverter, SortField};
use foldhash::HashSet;
use parking_lot::Mutex;

use super::older_run::OlderRun;
use crate::error::Result;
use crate::store::{Columns, Table, Transaction};

#[derive(Default)]
pub(super) struct Doubles {
    seen: HashSet<String>,
    doubled: HashSet<String>,
}

impl Doubles {
    /// Whether a run with the id of `run` has been seen before. An imported run was never in a journal.
    pub(super) fn is_second(&mut self, run: &OlderRun) -> bool {
        let is_second = !run.is_imported() && !self.seen.insert(run.run.clone());
        if is_second {
            self.doubled.insert(run.run.clone());
        }
        is_second
    }

    /// Leaves each of their queries, statistics, cores and profiles once.
    pub(super) fn remove_their_parts(&self, transaction: &mut Transaction) -> Result<()> {
        for table in
            Table::OF_RUNS.into_iter().filter(|&table| table != Table::Runs && !self.doubled.is_empty())
        {
            let fields = Vec::from_iter(
                table.schema().fields().iter().map(|field| SortField::new(field.data_type().clone())),
            );
            let converter = RowConverter::new(fields)?;
            let seen = Mutex::new(HashSet::default());
            transaction.rewrite(table, 0, |batch| {
                let rows = converter.convert_columns(batch.columns())?;
                let id = batch.texts("run");
                let is_kept = |row: usize| {
                    id(row).is_none_or(|id| !self.doubled.contains(id))
                        || seen.lock().insert(rows.row(row).owned())
                };
                Ok(filter_record_batch(
                    &batch,
                    &BooleanArray::from_iter((0..batch.num_rows()).map(is_kept).map(Some)),
                )?)
            })?;
        }
        Ok(())
    }
}
