//! Times in a table, whose decimal mark may be a point or a comma.

use super::Parsed;
use crate::Answer;

/// Reads the times of one file. Whether they agree on their decimal mark shows only at its end.
#[derive(Default)]
pub(super) struct Times {
    /// The separator of the cells shows that a comma is a decimal mark.
    has_semicolons: bool,
    /// Some comma can only be a decimal mark. `1,500` alone may be a thousand and a half.
    has_decimal_comma: bool,
    /// The first time with a point and the first with a comma, each with its line.
    first_with_mark: [Option<(u64, String)>; 2],
}

/// What stands in the column of times.
pub(super) enum Time {
    Stated(Option<f64>),
    /// A word such as `PARSE_ERROR` stands beside an answer. Such a run can be neither scored nor compared.
    Lost,
}

impl Times {
    pub(super) fn separated_by(separator: u8) -> Times {
        Times { has_semicolons: separator == b';', ..Times::default() }
    }

    /// The number in `cell`, unless that is empty or a dash.
    pub(super) fn optional(&mut self, cell: &str, line: u64) -> Parsed<Option<f64>> {
        if cell.chars().all(|c| c == '-') {
            return Ok(None);
        }
        for (mark, first) in ['.', ','].into_iter().zip(&mut self.first_with_mark) {
            if first.is_none() && cell.contains(mark) {
                *first = Some((line, cell.into()));
            }
        }
        let number = match cell.split_once(',') {
            Some(_) if cell.contains('.') => return Err(ambiguous(cell)),
            Some((whole, part)) => {
                self.has_decimal_comma |= part.len() != 3 || whole == "0" || self.has_semicolons;
                format!("{whole}.{part}").parse()
            }
            None => cell.parse(),
        };
        number.map(Some).map_err(|_| no_time(cell))
    }

    /// The time of a run. One that did not decide may have none, or a word such as `TO` in its place.
    pub(super) fn of_run(&mut self, cell: &str, answer: Answer, line: u64) -> Parsed<Time> {
        let is_word = cell.starts_with(char::is_alphabetic) && !cell.contains(|c: char| c.is_ascii_digit());
        match (is_word, answer.is_decided()) {
            (true, true) => Ok(Time::Lost),
            (true, false) => Ok(Time::Stated(None)),
            (false, _) => match self.optional(cell, line)? {
                None if answer.is_decided() => Err(no_time(cell)),
                seconds => Ok(Time::Stated(seconds)),
            },
        }
    }

    pub(super) fn finish(self) -> Parsed<()> {
        let [with_point, with_comma] = self.first_with_mark;
        let stray = if self.has_decimal_comma { with_point } else { with_comma };
        stray.map_or(Ok(()), |(line, time)| Err(format!("line {line}: {}", ambiguous(&time))))
    }
}

fn no_time(cell: &str) -> String {
    format!("`{cell}` is not a time in seconds")
}

fn ambiguous(cell: &str) -> String {
    format!("the time `{cell}` is ambiguous: save numbers with one decimal mark and no thousands separator")
}
