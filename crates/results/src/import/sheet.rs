//! A table as a script or a spreadsheet saves it: with any of three separators, perhaps below a title.

use csv::{Reader, ReaderBuilder, StringRecord};

use super::Parsed;
use super::times::Times;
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

    pub(super) fn number(&mut self, column: impl Into<Option<usize>>) -> Parsed<Option<f64>> {
        self.times.optional(self.text(column), self.line)
    }

    pub(super) fn time_of_run(&mut self, column: usize, answer: Answer) -> Parsed<Option<f64>> {
        self.times.of_run(self.text(column), answer, self.line)
    }
}

fn reader(text: &str, separator: u8) -> Reader<&[u8]> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes())
}

impl<'a> Sheet<'a> {
    /// Finds the separator and the header by the columns that the header must have.
    pub(super) fn find(text: &'a str, is_header: impl Fn(&Sheet) -> bool) -> Parsed<Option<Self>> {
        for separator in *b",;\t" {
            let records = reader(text, separator).into_records().take(HEADER_WITHIN).flatten();
            let sheet = |(mut header, above): (StringRecord, usize)| {
                header.trim();
                Sheet { header, text, separator, above, ends_with_free_text: false }
            };
            if let Some(sheet) = records.zip(1..).map(sheet).find(&is_header) {
                return sheet.check_header().map(|()| Some(sheet));
            }
        }
        Ok(None)
    }

    fn check_header(&self) -> Parsed<()> {
        let mut seen = foldhash::HashSet::default();
        let mut names = self.header.iter().filter(|name| !name.is_empty());
        match names.find(|name| !seen.insert(name.to_lowercase())) {
            Some(twice) => Err(format!("the header has the column `{twice}` twice")),
            None => Ok(()),
        }
    }

    pub(super) fn column(&self, name: &str) -> Option<usize> {
        self.header.iter().position(|cell| cell.eq_ignore_ascii_case(name))
    }

    pub(super) fn columns<const N: usize>(&self, names: [&str; N]) -> Option<[usize; N]> {
        names.into_iter().map(|name| self.column(name)).collect::<Option<Vec<_>>>()?.try_into().ok()
    }

    /// Calls `read` on each row that is not empty, and names the line if it fails.
    pub(super) fn each(&self, mut read: impl FnMut(Cells) -> Parsed<()>) -> Parsed<()> {
        let (mut reader, mut record) = (reader(self.text, self.separator), StringRecord::new());
        let mut times = Times::separated_by(self.separator);
        reader.records().take(self.above).for_each(drop);
        while reader.read_record(&mut record).map_err(|cause| cause.to_string())? {
            let line = record.position().map_or(0, csv::Position::line);
            let cells = || record.iter().map(str::trim);
            if !self.ends_with_free_text && !cells().skip(self.header.len()).all(str::is_empty) {
                return Err(format!(
                    "line {line} has more cells than the header; is a decimal comma unquoted?"
                ));
            }
            if !cells().all(str::is_empty) && !cells().eq(&self.header) {
                read(Cells { record: &record, line, times: &mut times })
                    .map_err(|cause| format!("line {line}: {cause}"))?;
            }
        }
        times.finish()
    }
}
