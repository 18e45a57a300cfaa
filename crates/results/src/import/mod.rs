//! Reads results that were measured elsewhere, one format a file, and matches their paths to our instances.

mod known_answers;
mod long_csv;
mod names;
mod pycobench_log;
mod sheet;
mod wide_csv;

pub use known_answers::answers;
pub use names::{Instance, Mismatch, match_rows};

use crate::Answer;
use sheet::Sheet;

/// The error says what is wrong with the file.
type Parsed<T> = Result<T, String>;

/// What one solver said on one file.
#[derive(Debug, Clone, PartialEq)]
pub struct Row {
    /// A path, or the name of an instance.
    pub instance: String,
    /// The logic that the row states in a column of its own.
    pub logic: Option<String>,
    pub solver: String,
    pub answer: Answer,
    pub seconds: Option<f64>,
}

/// The rows of a result file.
#[derive(Debug, Default)]
pub struct Results {
    pub rows: Vec<Row>,
    /// The lines that tell of a run but hold no answer that we can find.
    pub lines_without_answer: Vec<u64>,
}

/// Reads `text` in whichever format it has.
pub fn results(text: &str) -> Parsed<Results> {
    if pycobench_log::is_log(text) {
        return pycobench_log::read(text);
    }
    let sheet = Sheet::read(text, |sheet| long_csv::fits(sheet) || wide_csv::fits(sheet))?;
    let sheet = sheet.ok_or(
        "found no header with `instance,solver,result,seconds` or `name;S-runtime;S-result`, and it is no pycobench log; \
         known answers need --answers",
    )?;
    let rows = if long_csv::fits(&sheet) { long_csv::read(&sheet)? } else { wide_csv::read(&sheet)? };
    Ok(Results { rows, ..Results::default() })
}

fn answer(word: &str) -> Parsed<Answer> {
    Answer::spelt(word)
        .ok_or_else(|| format!("`{word}` is not sat, unsat, unknown, timeout, memout or error"))
}

impl Row {
    fn new(instance: &str, solver: &str, answer: Answer, time: &str, decimal_commas: bool) -> Parsed<Row> {
        if instance.is_empty() || solver.is_empty() {
            return Err("the instance or the solver is missing".into());
        }
        if time.contains(if decimal_commas { '.' } else { ',' }) {
            return Err(format!(
                "the time `{time}` is ambiguous: save numbers with one decimal mark and no thousands separator"
            ));
        }
        let seconds = time.replace(',', ".").parse::<f64>().ok();
        let seconds = seconds.filter(|seconds| seconds.is_finite() && *seconds >= 0.0);
        let may_lack_time = !answer.is_decided() && (time.is_empty() || Answer::spelt(time).is_some());
        if seconds.is_none() && !may_lack_time {
            return Err(format!("`{time}` is not a time in seconds"));
        }
        Ok(Row { instance: instance.into(), logic: None, solver: solver.into(), answer, seconds })
    }

    fn with_logic(self, logic: Option<&str>) -> Row {
        Row { logic: logic.filter(|logic| !logic.is_empty()).map(String::from), ..self }
    }
}
