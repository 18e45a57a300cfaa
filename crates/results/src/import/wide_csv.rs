//! pycobench's table, with a row for each file and the columns `SOLVER-runtime` and `SOLVER-result`, or
//! `SOLVER-VERSION-result`, for each solver. The runtime is CPU time.

use super::rows::Subject;
use super::times::Time;
use super::{Measured, Parsed, Results, Sheet, answer};
use crate::Answer;

struct SolverColumns<'a> {
    name: &'a str,
    result: usize,
    runtime: usize,
}

/// The columns whose title ends in `suffix`, each with the rest of its title.
fn ending_in<'a>(sheet: &'a Sheet, suffix: &str) -> Vec<(usize, &'a str)> {
    let stem = |title: &'a str| Some(&title[..title.to_ascii_lowercase().strip_suffix(suffix)?.len()]);
    sheet.header.iter().enumerate().filter_map(|(column, title)| Some((column, stem(title)?))).collect()
}

fn solvers<'a>(sheet: &'a Sheet) -> Vec<SolverColumns<'a>> {
    let runtimes = ending_in(sheet, "-runtime");
    let with_runtime = |(result, stem): (usize, &str)| {
        let versioned = format!("{}-", stem.to_lowercase());
        let fitting = runtimes.iter().filter(|(_, name)| versioned.starts_with(&(name.to_lowercase() + "-")));
        // `z3-noodler-1.3-result` belongs to `z3-noodler`, not to `z3`.
        let &(runtime, name) = fitting.max_by_key(|(_, name)| name.len())?;
        Some(SolverColumns { name, result, runtime })
    };
    ending_in(sheet, "-result").into_iter().filter_map(with_runtime).collect()
}

pub(super) fn fits(sheet: &Sheet) -> bool {
    sheet.column("name").is_some() && !solvers(sheet).is_empty()
}

pub(super) fn read(sheet: &Sheet, results: &mut Results) -> Parsed<()> {
    let name = sheet.column("name");
    let solvers = solvers(sheet);
    let is_read = |column| solvers.iter().any(|solver| solver.result == column);
    if let Some((_, stem)) = ending_in(sheet, "-result").into_iter().find(|&(column, _)| !is_read(column)) {
        return Err(format!("the column `{stem}-result` has no column `SOLVER-runtime` with its times"));
    }
    let of_solvers = solvers.iter().flat_map(|solver| [Some(solver.result), Some(solver.runtime)]);
    let unread = sheet.each(&Vec::from_iter(of_solvers.chain([name])), |mut cells| {
        for solver in &solvers {
            let [result, runtime] = [solver.result, solver.runtime].map(|column| cells.text(column));
            let did_not_run =
                (result.is_empty() && runtime.is_empty()) || result.eq_ignore_ascii_case("missing");
            if !did_not_run {
                // A run that did not end has `TO` or `ERR` in place of its time.
                let said = if result.starts_with("(error") { Ok(Answer::Error) } else { answer(result) };
                let answer = answer(runtime).or(said)?;
                let Time::Stated(cpu_seconds) = cells.time_of_run(solver.runtime, answer)? else {
                    results.leave_out_for_its_time(cells.line)?;
                    continue;
                };
                let subject = Subject { path: &cells.name(name), solver: solver.name, ..Subject::default() };
                results.add(subject, Measured { answer, cpu_seconds, ..Measured::default() })?;
            }
        }
        Ok(())
    })?;
    results.unread_columns.extend(unread);
    Ok(())
}
