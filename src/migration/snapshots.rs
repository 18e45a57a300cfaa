//! A published snapshot is never written again, so it is migrated as it is read.

use datafusion::common::ScalarValue;
use datafusion::prelude::{Expr, cast, ident, lit, when};
use results::Standing;

use crate::error::Result;
use crate::store::{Snapshot, Table, judged_standing};

/// What the column `name` of a table of results holds in a snapshot that was published without it.
fn computed(table: Table, name: &str) -> Result<Expr> {
    Ok(match (table, name) {
        (_, "is_latest_of_input") => ident("is_current"),
        (Table::Outcomes, "standing") => {
            let is_late = ident("seconds").gt(ident("time_limit")).and(ident("correct_queries").is_null());
            when(is_late, lit(Standing::Unsolved.name())).otherwise(judged_standing()?)?
        }
        (_, "standing") => judged_standing()?,
        (Table::Stats, "occurrence") => lit(1_i64),
        (_, "has_only_cpu_time" | "has_refuted_core" | "is_auto") => lit(false),
        _ => lit(ScalarValue::Null),
    })
}

/// The columns of `table`, unless `snapshot` has all of this release. A fact that it lacks is left out, since NULL in
/// its place would falsify counts.
pub(crate) fn columns_of_older_snapshot(snapshot: &Snapshot, table: Table) -> Result<Option<Vec<Expr>>> {
    let Some(published) = snapshot.manifest.published.as_ref().and_then(|tables| tables.get(&table)) else {
        return Ok(None);
    };
    if table == Table::Instances || table.columns().iter().all(|column| published.contains(&column.name)) {
        return Ok(None);
    }
    let mut columns = Vec::new();
    for field in table.schema().fields() {
        let name = field.name();
        if published.contains(name) {
            columns.push(ident(name));
        } else if !table.holds_facts() {
            columns.push(cast(computed(table, name)?, field.data_type().clone()).alias(name));
        }
    }
    Ok(Some(columns))
}
