//! Stores how many assertions and queries a list of benchmarks gives for each file. Scores need those numbers for
//! instances without content.

use std::collections::BTreeMap;

use super::matched::Matched;
use crate::error::Result;
use crate::store::{FormulaSet, StatedCounts, Table, Transaction, batch_of};

/// They replace what an earlier list gave for the same formulas.
pub(super) fn add(transaction: &mut Transaction, lists: &[Matched]) -> Result<()> {
    let listed = lists.iter().flat_map(Matched::rows);
    let counts: BTreeMap<_, _> = listed.map(|(row, instance)| (instance.formula, &row.measured)).collect();
    if counts.is_empty() {
        return Ok(());
    }
    let formulas: FormulaSet = counts.keys().copied().collect();
    transaction.rewrite(Table::StatedCounts, 0, |batch| formulas.without_rows_in(&batch))?;
    let batch = batch_of::<StatedCounts>(counts.iter().map(|(&formula, stated)| StatedCounts {
        formula,
        assertions: stated.stated_assertions.map(i64::from),
        queries: stated.stated_queries.map(i64::from),
    }))?;
    transaction.unjudged.extend(counts.into_keys());
    transaction.append(Table::StatedCounts, &[batch])
}
