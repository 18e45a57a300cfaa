//! The log that pycobench writes while it runs: a line for each start and each end of a run. Its times are CPU
//! times.

use csv::{ReaderBuilder, StringRecord};

use super::rows::Subject;
use super::sheet::check_quotes;
use super::times::{Time, Times};
use super::{Measured, Parsed, Results};
use crate::Answer;

pub(super) fn fits(text: &str) -> bool {
    ["execute;", "finished;", "timeout;", "error;"].iter().any(|event| text.trim_start().starts_with(event))
}

/// pycobench joins the lines of an output with `###`. The answer is `sat`, `result: sat` or `VERSION-result: sat`.
fn answer_in(output: &str) -> Option<Answer> {
    output.split("###").map(str::trim).find_map(|line| {
        let word = line.rsplit_once("result:").map_or(line, |(_, word)| word.trim());
        if word.starts_with("(error") || line.starts_with("(error") {
            Some(Answer::Error)
        } else {
            Answer::spelt(word)
        }
    })
}

pub(super) fn read(text: &str, results: &mut Results) -> Parsed<()> {
    let mut reader =
        ReaderBuilder::new().delimiter(b';').has_headers(false).flexible(true).from_reader(text.as_bytes());
    let mut record = StringRecord::new();
    while reader.read_record(&mut record).map_err(|cause| cause.to_string())? {
        check_quotes(text, &record, reader.position(), b';')?;
        let line = record.position().map_or(0, csv::Position::line);
        let (solver, path, answer, time) = match record.iter().map(str::trim).collect::<Vec<_>>()[..] {
            ["execute", ..] => continue,
            ref cells if cells.iter().all(|cell| cell.is_empty()) => continue,
            ["timeout", solver, path, ..] => (solver, path, Some(Answer::Timeout), ""),
            ["error", solver, path, ..] => (solver, path, Some(Answer::Error), ""),
            ["finished", solver, path, _, output, .., _, seconds] => {
                (solver, path, answer_in(output), seconds)
            }
            _ => return Err(format!("line {line}: this is no whole line of a pycobench log")),
        };
        let Some(answer) = answer else {
            results.lines_without_answer.push(line);
            continue;
        };
        let added = Times::separated_by(b';').of_run(time, answer, line).and_then(|time| {
            let Time::Stated(cpu_seconds) = time else { return results.leave_out_for_its_time(line) };
            let subject = Subject { path, solver, ..Subject::default() };
            results.add(subject, Measured { answer, cpu_seconds, ..Measured::default() })
        });
        added.map_err(|cause| format!("line {line}: {cause}"))?;
    }
    Ok(())
}
