//! The table of SMT-COMP's cloud and parallel tracks of 2021: `benchmark,solver,wallclock time,result`.

use super::rows::Subject;
use super::times::Time;
use super::{Measured, Parsed, Results, Sheet, answer};
use crate::Answer;

const COLUMNS: [&str; 4] = ["benchmark", "solver", "wallclock time", "result"];

pub(super) fn fits(sheet: &Sheet) -> bool {
    sheet.columns(COLUMNS).is_some()
}

fn spelt(word: &str) -> Parsed<Answer> {
    match word.to_uppercase().as_str() {
        "SATISFIABLE" => Ok(Answer::Sat),
        "UNSATISFIABLE" => Ok(Answer::Unsat),
        "CRASHED" => Ok(Answer::Error),
        _ => answer(word),
    }
}

pub(super) fn read(sheet: &Sheet, results: &mut Results) -> Parsed<()> {
    let columns @ [path, solver, time, result] = sheet.columns(COLUMNS).unwrap_or_default();
    let unread = sheet.each(&columns.map(Some), |mut cells| {
        // A run that did not end has `TIMEOUT` or `CRASHED` in place of its time.
        let answer = match spelt(cells.text(time)) {
            Ok(ending) if !ending.is_decided() => ending,
            _ => spelt(cells.text(result))?,
        };
        let Time::Stated(seconds) = cells.time_of_run(time, answer)? else {
            return results.leave_out_for_its_time(cells.line);
        };

        let subject = Subject { path: cells.text(path), solver: cells.text(solver), ..Subject::default() };
        results.add(subject, Measured { answer, seconds, ..Measured::default() })
    })?;
    results.unread_columns.extend(unread);
    Ok(())
}
