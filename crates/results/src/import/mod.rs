//! Reads results that were measured elsewhere, one format a file, and matches their paths to our instances.

mod benchexec;
mod benchpress;
mod cloud_csv;
mod feature_table;
mod known_answers;
mod long_csv;
mod names;
mod pycobench_log;
mod rows;
mod sheet;
mod smt_comp;
mod starexec;
mod times;
mod wide_csv;

#[cfg(test)]
mod tests;

pub use feature_table::FeatureTable;
pub use names::{Instance, Mismatch, file_stem, is_local_path, match_files, place_of};
pub use rows::{ForeignFile, ForeignSolver, Measured, Results, Row, StatedLimits};
use sheet::Sheet;

use crate::Answer;

/// The error says what is wrong with the file.
type Parsed<T> = Result<T, String>;

impl Results {
    /// What to say of a file in which [`Results::read`] finds no format.
    pub const NO_FORMAT: &str = "found no header with `instance,solver,result,seconds` or `name;S-runtime;S-result`, \
        and it is no pycobench log, SMT-COMP JSON, StarExec CSV, benchpress CSV or BenchExec XML; known answers need --answers";

    /// What to say of a file in which [`Results::read_answers`] finds no table.
    pub const NO_ANSWERS: &str = "found no header with `instance,answer`";

    /// Adds the rows of `text`, and says whether it has a format that we know.
    pub fn read(&mut self, text: &str) -> Parsed<bool> {
        if pycobench_log::fits(text) {
            pycobench_log::read(text, self)?;
        } else if smt_comp::fits(text) {
            smt_comp::read(text, self)?;
        } else if benchexec::fits(text) {
            benchexec::read(text, self)?;
        } else {
            let fits = |sheet: &Sheet| {
                long_csv::fits(sheet)
                    || starexec::fits(sheet)
                    || cloud_csv::fits(sheet)
                    || benchpress::fits(sheet)
                    || wide_csv::fits(sheet)
            };
            match Sheet::find(text, fits)? {
                Some(sheet) if long_csv::fits(&sheet) => long_csv::read(&sheet, self)?,
                Some(sheet) if starexec::fits(&sheet) => starexec::read(sheet, self)?,
                Some(sheet) if cloud_csv::fits(&sheet) => cloud_csv::read(&sheet, self)?,
                Some(sheet) if benchpress::fits(&sheet) => benchpress::read(&sheet, self)?,
                Some(sheet) => wide_csv::read(&sheet, self)?,
                None => return Ok(false),
            }
        }
        Ok(true)
    }

    /// Adds a row with an expected answer for each line of a table of known answers, and says whether `text` is one.
    pub fn read_answers(&mut self, text: &str) -> Parsed<bool> {
        if smt_comp::is_list_of_benchmarks(text) {
            return smt_comp::read(text, self).map(|()| true);
        }
        let sheet = Sheet::find(text, known_answers::fits)?;
        sheet.map_or(Ok(false), |sheet| known_answers::read(&sheet, self).map(|()| true))
    }
}

fn answer(word: &str) -> Parsed<Answer> {
    Answer::spelt(word)
        .ok_or_else(|| format!("`{word}` is not sat, unsat, unknown, timeout, memout or error"))
}

/// The start of `text`, which is enough to tell its format.
fn opening(text: &str) -> &str {
    let text = text.trim_start();
    &text[..text.floor_char_boundary(4096)]
}

/// The folder of SMT-LIB that holds the files with several queries, or the one that holds the others.
pub fn library_folder(is_incremental: bool) -> &'static str {
    if is_incremental { "incremental" } else { "non-incremental" }
}
