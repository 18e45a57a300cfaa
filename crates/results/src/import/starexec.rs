//! The table that StarExec gives for a job, with a row for each pair of a benchmark and a configuration.

use super::rows::Subject;
use super::times::Time;
use super::{Measured, Parsed, Results, Sheet, library_folder};
use crate::{Answer, ModelValidity, Track};

const COLUMNS: [&str; 5] = ["benchmark", "solver", "status", "cpu time", "wallclock time"];

pub(super) fn fits(sheet: &Sheet) -> bool {
    sheet.columns(COLUMNS).is_some()
}

/// The answer, and what a validator said of the model. An answer stands even if the solver then ran into a limit.
/// `None` for a pair that has not run, or whose output StarExec was not told how to read.
fn ending(status: &str, result: &str, is_incremental: bool) -> Option<(Answer, Option<ModelValidity>)> {
    let is_status = |start: &str| {
        status.get(..start.len()).is_some_and(|beginning| beginning.eq_ignore_ascii_case(start))
    };
    let answer = match (result, Answer::spelt(result).and_then(Answer::decided)) {
        ("VALID", _) => return Some((Answer::Sat, Some(ModelValidity::Valid))),
        ("INVALID", _) => return Some((Answer::Sat, Some(ModelValidity::Invalid))),
        (_, Some(answer)) if !is_incremental => answer,
        _ if is_status("timeout") => Answer::Timeout,
        _ if is_status("memout") => Answer::Memout,
        _ if is_status("complete") && (is_incremental || result == "starexec-unknown") => Answer::Unknown,
        _ if is_status("complete") => Answer::spelt(result)?,
        _ => return None,
    };
    Some((answer, None))
}

/// The same where a validator has judged the output with `verdict` and `error`. It calls any output invalid that it
/// cannot parse, such as none at all, and the competition counts that as no answer.
fn validated_ending(
    status: &str,
    result: &str,
    verdict: &str,
    error: &str,
) -> Option<(Answer, Option<ModelValidity>)> {
    match (verdict, Answer::spelt(result)) {
        (_, Some(Answer::Unsat)) => Some((Answer::Unsat, None)),
        ("INVALID", Some(Answer::Sat)) if error == "unhandled_exception" => {
            Some((Answer::Sat, Some(ModelValidity::Undecided)))
        }
        ("VALID" | "INVALID", _) if error != "unhandled_exception" => ending(status, verdict, false),
        _ => ending(status, result, false).or(ending(status, "starexec-unknown", false)),
    }
}

/// SMT-COMP keeps each track in a space of its own, such as `Competition - Single Query Track`. Gives that space
/// and the path below it.
fn below_track(path: &str) -> Option<(&str, &str)> {
    let end = path.match_indices(' ').map(|(at, _)| at).find(|&at| path[at..].starts_with(" Track"))?;
    let end = end + path[end..].find('/')?;
    Some((&path[..end], &path[end + 1..]))
}

pub(super) fn read(mut sheet: Sheet, results: &mut Results) -> Parsed<()> {
    let [benchmark, solver, status, cpu_seconds, seconds] = sheet.columns(COLUMNS).unwrap_or_default();
    let [configuration, kibibytes, result, expected, correct, wrong] =
        ["configuration", "memory usage", "result", "expected", "correct-answers", "wrong-answers"]
            .map(|name| sheet.column(name));
    let [verdict, error, exception] =
        ["model_validator_status", "model_validator_error", "model_validator_exception"]
            .map(|name| sheet.column(name));
    let [core_size, reduction, is_erroneous] =
        ["size-unsat-core", "reduction", "result-is-erroneous"].map(|name| sheet.column(name));
    sheet.ends_with_free_text = [error, exception].contains(&Some(sheet.header.len() - 1));
    let is_incremental = correct.is_some();
    let mut path = String::new();
    // A file has few spaces, and millions of rows.
    let mut latest_space = (String::new(), None);
    sheet.each(&[], |mut cells| {
        let ending = match verdict {
            Some(verdict) => validated_ending(
                cells.text(status),
                cells.text(result),
                cells.text(verdict),
                cells.text(error),
            ),
            None => ending(cells.text(status), cells.text(result), is_incremental),
        };
        let Some((answer, model_check)) = ending else {
            results.lines_without_answer.push(cells.line);
            return Ok(());
        };
        let Time::Stated(seconds) = cells.time_of_run(seconds, answer)? else {
            return results.leave_out_for_its_time(cells.line);
        };
        let has_core = answer == Answer::Unsat;
        let has_refuted_core = has_core && cells.text(is_erroneous) == "1";
        let mut count = |column| cells.number(column).map(|count| count.map(|count| count as u32));
        let queries = [count(correct)?, count(wrong)?].map(Option::unwrap_or_default);
        let queries = is_incremental.then_some(queries);
        let core_size = count(core_size)?.filter(|_| has_core);
        let track_of_columns =
            verdict.map(|_| Track::ModelValidation).or(reduction.map(|_| Track::UnsatCore));
        let reduction = count(reduction)?.filter(|_| has_core);
        let (track, rest) = below_track(cells.text(benchmark)).unwrap_or(("", cells.text(benchmark)));
        if latest_space.0 != track {
            latest_space = (track.into(), Track::called(track));
        }
        let measured = Measured {
            answer,
            seconds,
            core_size,
            reduction,
            has_refuted_core,
            cpu_seconds: cells.number(cpu_seconds)?,
            // StarExec samples the memory, and gives zero for a run that ended before the first sample.
            peak_memory: cells
                .number(kibibytes)?
                .filter(|&size| size > 0.0)
                .map(|size| (size * 1024.0) as i64),
            model_check,
            queries,
            expected: Answer::spelt(cells.text(expected))
                .and_then(Answer::decided)
                .filter(|_| !is_incremental),
            track: track_of_columns.or(latest_space.1),
            ..Measured::default()
        };
        path.clear();
        if !track.is_empty() {
            path.extend([library_folder(is_incremental), "/"]);
        }
        path += rest;
        let solver = cells.text(solver);
        let configuration = cells.text(configuration);
        results.add(Subject { path: &path, solver, track, configuration, ..Subject::default() }, measured)
    })?;
    Ok(())
}
