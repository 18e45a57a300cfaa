//! A table with a row for each run: `instance,solver,result,seconds`, and perhaps `logic`.

use super::{Parsed, Row, Sheet, answer};

const COLUMNS: [&str; 4] = ["instance", "solver", "result", "seconds"];

pub(super) fn fits(sheet: &Sheet) -> bool {
    sheet.columns(COLUMNS).is_some()
}

pub(super) fn read(sheet: &Sheet) -> Parsed<Vec<Row>> {
    let (columns, logic) = (sheet.columns(COLUMNS).unwrap_or_default(), sheet.column("logic"));
    let mut rows = Vec::new();
    sheet.each(|cell| {
        let [instance, solver, result, seconds] = columns.map(cell);
        let row = Row::new(instance, solver, answer(result)?, seconds, sheet.decimal_commas)?;
        rows.push(row.with_logic(logic.map(cell)));
        Ok(())
    })?;
    Ok(rows)
}
