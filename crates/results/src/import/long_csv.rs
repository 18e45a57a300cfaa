//! A table with a row for each run: `instance,solver,result,seconds`, and perhaps `logic` and `cpu_seconds`.

use super::rows::Subject;
use super::{Measured, Parsed, Results, Sheet, answer};

const COLUMNS: [&str; 4] = ["instance", "solver", "result", "seconds"];

pub(super) fn fits(sheet: &Sheet) -> bool {
    sheet.columns(COLUMNS).is_some()
}

pub(super) fn read(sheet: &Sheet, results: &mut Results) -> Parsed<()> {
    let [path, solver, result, seconds] = sheet.columns(COLUMNS).unwrap_or_default();
    let (logic, cpu_seconds) = (sheet.column("logic"), sheet.column("cpu_seconds"));
    sheet.each(|mut cells| {
        let answer = answer(cells.text(result))?;
        let (seconds, cpu_seconds) = (cells.time_of_run(seconds, answer)?, cells.number(cpu_seconds)?);
        let (path, logic, solver) = (cells.text(path), cells.text(logic), cells.text(solver));
        let subject = Subject { path, logic, solver, ..Subject::default() };
        results.add(subject, Measured { answer, seconds, cpu_seconds, ..Measured::default() })
    })
}
