//! Some formulas, by their ids. Ids are handed out in order, so a set of them is a row of flags.

use std::ops::{Range, RangeInclusive};

use datafusion::arrow::array::{AsArray, BooleanArray, RecordBatch};
use datafusion::arrow::compute::{filter_record_batch, not};
use datafusion::arrow::datatypes::Int64Type;
use datafusion::prelude::{Expr, ident, lit};
use fixedbitset::FixedBitSet;

use super::{Columns, FormulaId};
use crate::error::Result;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct FormulaSet(FixedBitSet);

impl FormulaSet {
    /// All ids below `end`.
    pub(crate) fn below(end: i64) -> FormulaSet {
        let mut flags = FixedBitSet::with_capacity(end as usize);
        flags.insert_range(..);
        FormulaSet(flags)
    }

    pub(crate) fn contains(&self, FormulaId(id): FormulaId) -> bool {
        self.0.contains(id as usize)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_clear()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = FormulaId> {
        self.0.ones().map(|id| FormulaId(id as i64))
    }

    pub(crate) fn remove_all(&mut self, others: &FormulaSet) {
        self.0.difference_with(&others.0);
    }

    pub(crate) fn keep_only(&mut self, others: &FormulaSet) {
        self.0.intersect_with(&others.0);
    }

    /// Those of these whose ids lie in `ids`.
    pub(crate) fn within(&self, ids: &Range<i64>) -> FormulaSet {
        let mut flags = FixedBitSet::with_capacity(ids.end as usize);
        flags.insert_range(ids.start as usize..);
        flags.intersect_with(&self.0);
        FormulaSet(flags)
    }

    pub(crate) fn count_in(&self, ids: &RangeInclusive<i64>) -> usize {
        let end = self.0.len().min(ids.end().saturating_add(1) as usize);
        self.0.count_ones(end.min(*ids.start() as usize)..end)
    }

    /// Whether the column `formula` lies between the least and the greatest of these. It lets a scan skip row groups.
    pub(crate) fn within_range(&self) -> Expr {
        let least = self.iter().next().unwrap_or_default().0;
        ident("formula").gt_eq(lit(least)).and(ident("formula").lt(lit(self.0.len() as i64)))
    }

    /// For each row of `batch`, whether it has one of these in the column `formula`.
    pub(crate) fn mask(&self, batch: &RecordBatch) -> BooleanArray {
        BooleanArray::from_unary(batch.array("formula").as_primitive::<Int64Type>(), |id| {
            self.contains(FormulaId(id))
        })
    }

    /// `batch` without the rows of these.
    pub(crate) fn without_rows_in(&self, batch: &RecordBatch) -> Result<RecordBatch> {
        Ok(filter_record_batch(batch, &not(&self.mask(batch))?)?)
    }

    /// Adds the column `formula` of `batch`.
    pub(crate) fn add_column(&mut self, batch: &RecordBatch) {
        self.extend(batch.array("formula").as_primitive::<Int64Type>().iter().flatten().map(FormulaId));
    }
}

impl Extend<FormulaId> for FormulaSet {
    fn extend<I: IntoIterator<Item = FormulaId>>(&mut self, ids: I) {
        ids.into_iter().for_each(|id| self.0.grow_and_insert(id.0 as usize));
    }
}

impl FromIterator<FormulaId> for FormulaSet {
    fn from_iter<I: IntoIterator<Item = FormulaId>>(ids: I) -> Self {
        let mut set = FormulaSet::default();
        set.extend(ids);
        set
    }
}
