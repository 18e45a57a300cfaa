//! The cells of a table as text.

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::util::display::{ArrayFormatter, FormatOptions};

use crate::error::Result;

/// Calls `each` on the cells of each row. NULL is empty.
pub(crate) fn each_row(batch: &RecordBatch, mut each: impl FnMut(&[String]) -> Result<()>) -> Result<()> {
    let options = FormatOptions::new();
    let columns = batch
        .columns()
        .iter()
        .map(|column| ArrayFormatter::try_new(column, &options))
        .collect::<Result<Vec<_>, _>>()?;
    let mut cells = vec![String::new(); columns.len()];
    (0..batch.num_rows()).try_for_each(|row| {
        for (cell, column) in cells.iter_mut().zip(&columns) {
            cell.clear();
            column.value(row).write(cell)?;
        }
        each(&cells)
    })
}
