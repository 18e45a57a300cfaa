//! A table with a row for each run: `instance,solver,result,seconds`, and perhaps `logic` and `cpu_seconds`.

use super::rows::Subject;
use super::times::Time;
use super::{Measured, Parsed, Results, Sheet, answer};

const COLUMNS: [&str; 4] = ["instance", "solver", "result", "seconds"];

pub(super) fn fits(sheet: &Sheet) -> bool {
    sheet.columns(COLUMNS).is_some()
}

pub(super) fn read(sheet: &Sheet, results: &mut Results) -> Parsed<()> {
    let [path, solver, result, seconds] = sheet.columns(COLUMNS).unwrap_or_default();
    let [logic, cpu_seconds] = ["logic", "cpu_seconds"].map(|name| sheet.column(name));
    let used = [Some(path), Some(solver), Some(result), Some(seconds), logic, cpu_seconds];
    let unread = sheet.each(&used, |mut cells| {
        let answer = answer(cells.text(result))?;
        let Time::Stated(seconds) = cells.time_of_run(seconds, answer)? else {
            return results.leave_out_for_its_time(cells.line);
        };
        let cpu_seconds = cells.number(cpu_seconds)?;
        let [path, solver] = [path, solver].map(|column| cells.name(column));
        let subject =
            Subject { path: &path, logic: cells.text(logic), solver: &solver, ..Subject::default() };
        results.add(subject, Measured { answer, seconds, cpu_seconds, ..Measured::default() })
    })?;
    results.unread_columns.extend(unread);
    Ok(())
}
