//! The tables of outcomes, in which later segments and the journals replace the rows of some formulas.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, BooleanArray};
use datafusion::arrow::datatypes::{DataType, Int64Type};
use datafusion::catalog::TableProvider;
use datafusion::logical_expr::{ColumnarValue, Expr, Volatility, create_udf};
use datafusion::prelude::{DataFrame, ident};

use super::Engine;
use crate::error::Result;
use crate::store::{FormulaId, FormulaSet, Table};

/// Whether the column `formula` holds none of `formulas`. The function needs a `name` that no other has.
fn is_none_of(formulas: FormulaSet, name: &str) -> Expr {
    let test = move |arguments: &[ColumnarValue]| {
        let ids = arguments[0].to_array(1)?;
        let holds =
            BooleanArray::from_unary(ids.as_primitive::<Int64Type>(), |id| !formulas.contains(FormulaId(id)));
        Ok((Arc::new(holds) as ArrayRef).into())
    };
    create_udf(name, vec![DataType::Int64], DataType::Boolean, Volatility::Stable, Arc::new(test))
        .call(vec![ident("formula")])
}

impl Engine {
    /// One of [`Table::LAYERED`].
    pub(super) fn layered(&self, table: Table) -> Result<Arc<dyn TableProvider>> {
        let (in_journals, [outcomes, of_queries]) = self.snapshot.judged_journals()?;
        let segments = self.snapshot.manifest.segments(table);
        if segments.len() <= 1 && in_journals.is_empty() {
            return Ok(self.stored(table, segments));
        }
        let mut frames = Vec::new();
        for (segment, replaced) in self.snapshot.layers(table, segments, in_journals)? {
            let name = format!("counts_in_{}_{}", table.name(), frames.len());
            let frame = self.context.read_table(self.stored(table, &[segment]))?;
            frames.push(if replaced.is_empty() {
                frame
            } else {
                frame.filter(is_none_of(replaced, &name))?
            });
        }
        let newest = if table == Table::Outcomes { outcomes } else { of_queries };
        if !newest.is_empty() {
            frames.push(self.context.read_batches(newest)?);
        }
        let mut frames = frames.into_iter();
        let Some(first) = frames.next() else { return Ok(self.stored(table, &[])) };
        Ok(frames.try_fold(first, DataFrame::union)?.into_view())
    }
}
