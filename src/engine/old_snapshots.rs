//! A published snapshot is never written again. The columns of results that came after it are computed as it is read.

use std::sync::Arc;

use datafusion::catalog::TableProvider;
use datafusion::common::ScalarValue;
use datafusion::prelude::{Expr, cast, ident, lit, when};
use results::Standing;

use super::Engine;
use super::standings::judged_standing;
use crate::error::Result;
use crate::store::Table;

/// What the column `name` of `table` holds in a snapshot that was published without it.
fn later_value(table: Table, name: &str) -> Result<Expr> {
    Ok(match (table, name) {
        (_, "is_latest_of_input") => ident("is_current"),
        (Table::Outcomes, "standing") => {
            let is_late = ident("seconds").gt(ident("time_limit")).and(ident("correct_queries").is_null());
            when(is_late, lit(Standing::Unsolved.name())).otherwise(judged_standing()?)?
        }
        (_, "standing") => judged_standing()?,
        _ => lit(ScalarValue::Null),
    })
}

impl Engine {
    /// `rows` of `table` without the facts that the snapshot lacks. NULL in their place would falsify counts.
    pub(super) fn with_published_columns(&self, table: Table, rows: Arc<dyn TableProvider>) -> Result<Arc<dyn TableProvider>> {
        let published = self.snapshot.manifest.published.as_ref().and_then(|tables| tables.get(&table));
        match published.filter(|names| names.len() < table.columns().len() && table != Table::Instances) {
            Some(names) => Ok(self.context.read_table(rows)?.select(names.iter().map(ident))?.into_view()),
            None => Ok(rows),
        }
    }

    /// `rows` of `table`, with all the columns of this release.
    pub(super) fn with_later_columns(
        &self,
        table: Table,
        rows: Arc<dyn TableProvider>,
    ) -> Result<Arc<dyn TableProvider>> {
        let lacks = |name: &str| self.snapshot.check_published(table, [name]).is_err();
        if !table.columns().iter().any(|column| lacks(&column.name)) {
            return Ok(rows);
        }
        let mut columns = Vec::new();
        for field in table.schema().fields() {
            let name = field.name();
            columns.push(match lacks(name) {
                true => cast(later_value(table, name)?, field.data_type().clone()).alias(name),
                false => ident(name),
            });
        }
        Ok(self.context.read_table(rows)?.select(columns)?.into_view())
    }
}
