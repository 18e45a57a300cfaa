//! A table as a script or a spreadsheet saves it: with any of three separators, perhaps below a title.

use std::borrow::Cow;

use csv::{Position, Reader, ReaderBuilder, StringRecord};

use super::Parsed;
use super::times::{Time, Times};
use crate::Answer;

/// A title may stand above the header, but not many lines of it.
const HEADER_WITHIN: usize = 20;

pub(super) struct Sheet<'a> {
    pub(super) header: StringRecord,
    text: &'a str,
    separator: u8,
    /// How many records stand above the first row.
    above: usize,
    /// Its last column may hold the separator without quotes.
    pub(super) ends_with_free_text: bool,
}

/// One row of a sheet.
pub(super) struct Cells<'a> {
    record: &'a StringRecord,
    pub(super) line: u64,
    times: &'a mut Times,
}

impl<'a> Cells<'a> {
    /// The cell without the space around it. It is empty if the sheet or the row has no such column.
    pub(super) fn text(&self, column: impl Into<Option<usize>>) -> &'a str {
        column.into().and_then(|column| self.record.get(column)).unwrap_or_default().trim()
    }

    /// The name of an instance or a solver, as it was before we wrote it to a table.
    pub(super) fn name(&self, column: impl Into<Option<usize>>) -> Cow<'a, str> {
        crate::cells::unguarded(self.text(column))
    }

    pub(super) fn number(&mut self, column: impl Into<Option<usize>>) -> Parsed<Option<f64>> {
        self.times.optional(self.text(column), self.line)
    }

    pub(super) fn time_of_run(&mut self, column: usize, answer: Answer) -> Parsed<Time> {
        self.times.of_run(self.text(column), answer, self.line)
    }
}

fn reader(text: &str, separator: u8) -> Reader<&[u8]> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes())
}

impl<'a> Sheet<'a> {
    /// Finds the separator and the header by the columns that the header must have.
    pub(super) fn find(text: &'a str, is_header: impl Fn(&Sheet) -> bool) -> Parsed<Option<Self>> {
        Sheet::find_with_any_titles(text, is_header)
            .map(|sheet| sheet.check_header().map(|()| sheet))
            .transpose()
    }

    /// The same, though two columns may have one title.
    pub(super) fn find_with_any_titles(text: &'a str, is_header: impl Fn(&Sheet) -> bool) -> Option<Self> {
        for separator in *b",;\t" {
            let records = reader(text, separator).into_records().take(HEADER_WITHIN).flatten();
            let sheet = |(mut header, above): (StringRecord, usize)| {
                header.trim();
                Sheet { header, text, separator, above, ends_with_free_text: false }
            };
            if let Some(sheet) = records.zip(1..).map(sheet).find(&is_header) {
                return Some(sheet);
            }
        }
        None
    }

    fn check_header(&self) -> Parsed<()> {
        let mut seen = foldhash::HashSet::default();
        let mut names = self.header.iter().filter(|name| !name.is_empty());
        match names.find(|name| !seen.insert(name.to_lowercase())) {
            Some(twice) => Err(format!("the header has the column `{twice}` twice")),
            None => Ok(()),
        }
    }

    /// `Cpu Seconds` is the column `cpu_seconds`.
    pub(super) fn column(&self, name: &str) -> Option<usize> {
        let letters = |title: &str| title.to_lowercase().replace([' ', '_', '-', '\u{a0}'], "");
        self.header.iter().position(|cell| letters(cell) == letters(name))
    }

    pub(super) fn columns<const N: usize>(&self, names: [&str; N]) -> Option<[usize; N]> {
        names.into_iter().map(|name| self.column(name)).collect::<Option<Vec<_>>>()?.try_into().ok()
    }

    /// Calls `read` on each row that is not empty, and names the line if it fails. Returns the titles of the columns
    /// that hold something and are not among `used`.
    pub(super) fn each(
        &self,
        used: &[Option<usize>],
        mut read: impl FnMut(Cells) -> Parsed<()>,
    ) -> Parsed<Vec<String>> {
        let mut reader = reader(self.text, self.separator);
        let mut record = StringRecord::new();
        let mut times = Times::separated_by(self.separator);
        let mut empty: Vec<usize> =
            (0..self.header.len()).filter(|&column| !used.contains(&Some(column))).collect();
        let mut unread = Vec::new();
        reader.records().take(self.above).for_each(drop);
        while reader.read_record(&mut record).map_err(|cause| cause.to_string())? {
            let line = record.position().map_or(0, csv::Position::line);
            check_quotes(self.text, &record, reader.position(), self.separator)?;
            let cells = || record.iter().map(str::trim);
            if !self.ends_with_free_text && !cells().skip(self.header.len()).all(str::is_empty) {
                return Err(format!(
                    "line {line} has more cells than the header; is a decimal comma unquoted?"
                ));
            }
            if !cells().all(str::is_empty) && !cells().eq(&self.header) {
                unread.extend(
                    empty.extract_if(.., |&mut column| {
                        !record.get(column).unwrap_or_default().trim().is_empty()
                    }),
                );
                read(Cells { record: &record, line, times: &mut times })
                    .map_err(|cause| format!("line {line}: {cause}"))?;
            }
        }
        times.finish()?;
        let title = |column: usize| match &self.header[column] {
            "" => format!("number {}", column + 1),
            title => format!("`{title}`"),
        };
        unread.sort_unstable();
        Ok(unread.into_iter().map(title).collect())
    }
}

/// A quote that is never closed takes the following rows into its cell. A cell may span lines, but only if a separator
/// or the end of the row follows its closing quote, and none of its lines looks like a row. `record` ends at `end`.
pub(super) fn check_quotes(text: &str, record: &StringRecord, end: &Position, separator: u8) -> Parsed<()> {
    let Some(start) = record.position().filter(|_| record.as_slice().contains('\n')) else { return Ok(()) };
    let written = &text[start.byte() as usize..end.byte() as usize];
    let is_row = |line: &str| {
        let mut cells = line.split(char::from(separator)).skip(1);
        cells.clone().count() >= 2 && cells.any(|cell| Answer::spelt(cell.trim().trim_matches('"')).is_some())
    };
    for cell in record.iter().filter(|cell| cell.contains('\n')) {
        if !written.contains(&format!("\"{}\"", cell.replace('"', "\"\"")))
            || cell.lines().skip(1).any(is_row)
        {
            return Err(format!(
                "line {}: a quote is never closed, and would swallow the following rows",
                start.line()
            ));
        }
    }
    Ok(())
}
