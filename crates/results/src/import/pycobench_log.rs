//! The log that pycobench writes while it runs: a line for each start and each end of a run.

use csv::{ReaderBuilder, Trim};

use super::{Parsed, Results, Row};
use crate::Answer;

pub(super) fn is_log(text: &str) -> bool {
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

pub(super) fn read(text: &str) -> Parsed<Results> {
    let mut reader = ReaderBuilder::new();
    reader.delimiter(b';').has_headers(false).flexible(true).trim(Trim::All);
    let mut results = Results::default();
    for record in reader.from_reader(text.as_bytes()).records() {
        let record = record.map_err(|cause| cause.to_string())?;
        let line = record.position().map_or(0, csv::Position::line);
        let row = match record.iter().collect::<Vec<_>>()[..] {
            ["execute", ..] => continue,
            ref cells if cells.iter().all(|cell| cell.is_empty()) => continue,
            ["timeout", solver, path, ..] => Row::new(path, solver, Answer::Timeout, "", false),
            ["error", solver, path, ..] => Row::new(path, solver, Answer::Error, "", false),
            ["finished", solver, path, _, output, .., _, seconds] => {
                let Some(answer) = answer_in(output) else {
                    results.lines_without_answer.push(line);
                    continue;
                };
                Row::new(path, solver, answer, seconds, seconds.contains(','))
            }
            _ => Err("this is no whole line of a pycobench log".into()),
        };
        results.rows.push(row.map_err(|cause| format!("line {line}: {cause}"))?);
    }
    Ok(results)
}
