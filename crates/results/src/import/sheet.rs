//! A table as a script or a spreadsheet saves it: with any of three separators, perhaps below a title.

use csv::{ReaderBuilder, StringRecord, Trim};

use super::Parsed;

/// A title may stand above the header, but not many lines of it.
const HEADER_WITHIN: usize = 20;

pub(super) struct Sheet {
    /// As written.
    pub(super) header: StringRecord,
    /// The rows below the header that are not empty, with their line numbers.
    rows: Vec<(u64, StringRecord)>,
    pub(super) decimal_commas: bool,
}

impl Sheet {
    /// Finds the separator and the header by the columns that the header must have.
    pub(super) fn read(text: &str, is_header: impl Fn(&Sheet) -> bool) -> Parsed<Option<Sheet>> {
        for separator in *b",;\t" {
            let mut reader = ReaderBuilder::new()
                .delimiter(separator)
                .has_headers(false)
                .flexible(true)
                .trim(Trim::All)
                .from_reader(text.as_bytes());
            let mut records = reader.records();
            let headers = records.by_ref().take(HEADER_WITHIN).flatten();
            let Some(mut sheet) = headers
                .map(|header| Sheet { header, rows: Vec::new(), decimal_commas: false })
                .find(&is_header)
            else {
                continue;
            };
            sheet.check_header()?;
            for record in records {
                let record = record.map_err(|cause| cause.to_string())?;
                let line = record.position().map_or(0, csv::Position::line);
                if record.iter().skip(sheet.header.len()).any(|cell| !cell.is_empty()) {
                    return Err(format!(
                        "line {line} has more cells than the header; is a decimal comma unquoted?"
                    ));
                }
                if record.iter().any(|cell| !cell.is_empty()) && record != sheet.header {
                    sheet.rows.push((line, record));
                }
            }
            // `1,500` may be a thousand and a half, unless the separator shows that commas are decimal marks.
            let is_decimal = |cell: &str| {
                cell.split_once(',').is_some_and(|(whole, part)| {
                    [whole, part].iter().all(|digits| digits.parse::<u64>().is_ok())
                        && (part.len() != 3 || whole == "0" || separator == b';')
                })
            };
            sheet.decimal_commas = sheet.rows.iter().any(|(_, row)| row.iter().any(is_decimal));
            return Ok(Some(sheet));
        }
        Ok(None)
    }

    fn check_header(&self) -> Parsed<()> {
        let mut seen = foldhash::HashSet::default();
        match self
            .header
            .iter()
            .filter(|name| !name.is_empty())
            .find(|name| !seen.insert(name.to_lowercase()))
        {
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

    /// Calls `read` on the cells of each row, and names the line if it fails.
    pub(super) fn each<'a>(
        &'a self,
        mut read: impl FnMut(&dyn Fn(usize) -> &'a str) -> Parsed<()>,
    ) -> Parsed<()> {
        self.rows.iter().try_for_each(|(line, row)| {
            read(&|column| row.get(column).unwrap_or_default())
                .map_err(|cause| format!("line {line}: {cause}"))
        })
    }
}
