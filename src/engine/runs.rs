//! The tables of runs, with the rows that are still in journals. Runs that give no result are stored with the others,
//! and are shown apart from them.

use std::sync::Arc;

use datafusion::catalog::TableProvider;
use datafusion::prelude::{DataFrame, JoinType, ident, lit};
use results::Mode;

use super::Engine;
use crate::error::Result;
use crate::store::{Table, run_batch};

impl Engine {
    /// `side_runs`, or one of [`Table::OF_RUNS`].
    pub(super) fn of_runs(&self, table: Table) -> Result<Arc<dyn TableProvider>> {
        let has_side_runs = self.snapshot.has_side_runs()?;
        let is_aside = || ident("mode").in_list(Mode::ASIDE.map(|mode| lit(mode.name())).into(), false);
        let rows = match table {
            Table::SideRuns => self.with_journals(Table::Runs)?.filter(is_aside())?,
            Table::Runs if has_side_runs => self.with_journals(table)?.filter(is_aside().is_not_true())?,
            Table::Stats | Table::QueryRuns if has_side_runs => {
                let aside = self
                    .with_journals(Table::Runs)?
                    .filter(is_aside())?
                    .select([ident("run").alias("side_run")])?;
                self.with_journals(table)?.join(aside, JoinType::LeftAnti, &["run"], &["side_run"], None)?
            }
            _ => self.with_journals(table)?,
        };
        Ok(rows.into_view())
    }

    fn with_journals(&self, table: Table) -> Result<DataFrame> {
        let stored = self.migrated(table, self.stored(table, self.snapshot.manifest.segments(table)))?;
        let stored = self.context.read_table(stored)?;
        let runs = self.snapshot.journal_runs()?;
        if runs.is_empty() {
            return Ok(stored);
        }
        Ok(stored.union(self.context.read_batch(run_batch(table, &runs)?)?)?)
    }
}
