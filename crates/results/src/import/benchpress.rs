//! benchpress's table, with a row for each `problem` and the columns `SOLVER` and `SOLVER.time` for each solver.

use super::rows::Subject;
use super::sheet::Sheet;
use super::times::Time;
use super::{Measured, Parsed, Results, answer};

struct SolverColumns<'a> {
    name: &'a str,
    result: usize,
    time: usize,
}

fn solvers<'a>(sheet: &'a Sheet) -> Vec<SolverColumns<'a>> {
    let with_time = |(result, name): (usize, &'a str)| {
        let time =
            sheet.header.iter().position(|title| title.eq_ignore_ascii_case(&format!("{name}.time")))?;
        Some(SolverColumns { name, result, time })
    };
    sheet.header.iter().enumerate().filter_map(with_time).collect()
}

pub(super) fn fits(sheet: &Sheet) -> bool {
    sheet.column("problem").is_some() && !solvers(sheet).is_empty()
}

pub(super) fn read(sheet: &Sheet, results: &mut Results) -> Parsed<()> {
    let problem = sheet.column("problem");
    let solvers = solvers(sheet);
    let of_solvers = solvers.iter().flat_map(|solver| [Some(solver.result), Some(solver.time)]);
    let unread = sheet.each(&Vec::from_iter(of_solvers.chain([problem])), |mut cells| {
        for solver in &solvers {
            // benchpress writes dashes for a solver that did not run on the problem.
            let result = cells.text(solver.result);
            if result.chars().all(|c| c == '-') {
                continue;
            }
            let answer = answer(result)?;
            match cells.time_of_run(solver.time, answer)? {
                Time::Lost => results.leave_out_for_its_time(cells.line)?,
                Time::Stated(seconds) => {
                    let subject =
                        Subject { path: &cells.name(problem), solver: solver.name, ..Subject::default() };
                    results.add(subject, Measured { answer, seconds, ..Measured::default() })?;
                }
            }
        }
        Ok(())
    })?;
    results.unread_columns.extend(unread);
    Ok(())
}
