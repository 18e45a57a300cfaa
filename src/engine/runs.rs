//! The tables of runs, with the rows that are still in journals. Runs that give no result are stored with the others,
//! and are shown apart from them.

use std::sync::Arc;

use datafusion::catalog::TableProvider;
use datafusion::prelude::{DataFrame, JoinType, ident, lit};
use results::Purpose;

use super::Engine;
use crate::error::Result;
use crate::store::{RunFields, Table, batch_of, run_batch};

rows::row! {
    struct Id<'a> {
        run: &'a str,
    }
}

/// Those of `rows` whose `run` is none of `runs`.
fn without_runs(rows: DataFrame, runs: DataFrame) -> Result<DataFrame> {
    let ids = runs.select([ident("run").alias("other_run")])?;
    Ok(rows.join(ids, JoinType::LeftAnti, &["run"], &["other_run"], None)?)
}

impl Engine {
    /// Each trial, core and profile stands once in its table, though two campaigns may have made it.
    pub(super) fn without_superseded(&self, rows: DataFrame) -> Result<DataFrame> {
        let stored = self.snapshot.solvers()?;
        let has_side_runs =
            |name: &str| stored.iter().any(|stored| stored.solver == name && stored.purpose.is_aside());
        let runs =
            self.snapshot.runs(RunFields::WithoutTexts, &self.snapshot.all_formulas(), has_side_runs)?;
        let ids = batch_of::<Id>(results::superseded(&runs).into_iter().map(|run| Id { run: &run.id }))?;
        if ids.num_rows() == 0 { Ok(rows) } else { without_runs(rows, self.context.read_batch(ids)?) }
    }
    /// `side_runs`, or one of [`Table::OF_RUNS`].
    pub(super) fn of_runs(&self, table: Table) -> Result<Arc<dyn TableProvider>> {
        let has_side_runs = self.snapshot.has_side_runs()?;
        let side_purposes = Purpose::ALL.iter().filter(|purpose| purpose.is_aside());
        let is_aside =
            ident("mode").in_list(side_purposes.map(|purpose| lit(purpose.name())).collect(), false);
        let rows = match table {
            Table::SideRuns => self.with_journals(Table::Runs)?.filter(is_aside)?,
            Table::Runs if has_side_runs => self.with_journals(table)?.filter(!is_aside)?,
            Table::Stats | Table::QueryRuns if has_side_runs => {
                let aside = self.with_journals(Table::Runs)?.filter(is_aside)?;
                without_runs(self.with_journals(table)?, aside)?
            }
            Table::Cores | Table::Profiles => self.without_superseded(self.with_journals(table)?)?,
            _ => self.with_journals(table)?,
        };

        Ok(rows.into_view())
    }

    fn with_journals(&self, table: Table) -> Result<DataFrame> {
        let stored = self.stored(table, self.snapshot.manifest.segments(table));
        let stored = self.context.read_table(stored)?;
        let runs = self.snapshot.journal_runs()?;
        if runs.is_empty() {
            return Ok(stored);
        }
        Ok(stored.union(self.context.read_batch(run_batch(table, &runs)?)?)?)
    }
}
