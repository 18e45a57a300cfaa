//! A table that fits a terminal. It says what it leaves out.

use std::io::Write;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::Schema;
use plot::printable;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};
use wording::counted;

use super::cells::each_row;
use super::format::aligned_line;
use crate::error::Result;

/// A table of more rows than this shows only its first and its last.
const MOST_ROWS: usize = 100;
const ROWS_AT_EACH_END: usize = 20;

/// Columns are left out before a text gets less room than this.
const NARROWEST_TEXT: usize = 24;
const MOST_LINES_IN_A_CELL: usize = 8;
const MOST_NAMED_COLUMNS: usize = 12;
const GAP: usize = 2;
const ELLIPSIS: &str = "…";

#[derive(Debug, Clone, Copy)]
pub(crate) struct Screen {
    pub(crate) width: usize,
    pub(crate) shows_all_rows: bool,
}

type Cells = Vec<String>;

/// The rows that are shown, and how many there are in all.
struct Rows {
    first: Vec<Cells>,
    /// Empty unless rows are left out before these.
    last: Vec<Cells>,
    count: usize,
}

fn cells_of(batches: &[RecordBatch]) -> Result<Vec<Cells>> {
    let mut rows = Vec::new();
    for batch in batches {
        each_row(batch, |cells| {
            rows.push(cells.iter().map(|cell| printable(cell).into()).collect());
            Ok(())
        })?;
    }
    Ok(rows)
}

impl Rows {
    fn read(batches: impl Iterator<Item = Result<RecordBatch>>, most: usize) -> Result<Rows> {
        let mut first = Vec::new();
        let mut last: Vec<RecordBatch> = Vec::new();
        let mut count = 0;
        for batch in batches {
            let batch = batch?;
            let rows = batch.num_rows();
            first.extend((count < most).then(|| batch.slice(0, rows.min(most - count))));
            last.extend(
                (rows > 0)
                    .then(|| batch.slice(rows.saturating_sub(ROWS_AT_EACH_END), rows.min(ROWS_AT_EACH_END))),
            );
            while last.iter().skip(1).map(RecordBatch::num_rows).sum::<usize>() >= ROWS_AT_EACH_END {
                last.remove(0);
            }
            count += rows;
        }
        let mut rows = Rows { first: cells_of(&first)?, last: Vec::new(), count };
        if count > most {
            let mut last = cells_of(&last)?;
            rows.first.truncate(ROWS_AT_EACH_END);
            rows.last = last.split_off(last.len() - ROWS_AT_EACH_END);
        }
        Ok(rows)
    }
}

#[derive(Clone, Copy)]
struct Column {
    /// `None` for the one that stands for those that are left out.
    position: Option<usize>,
    is_numeric: bool,
    is_empty: bool,
    width: usize,
    /// What its widest cell needs.
    wanted: usize,
}

fn total_width(columns: &[Column]) -> usize {
    columns.iter().map(|column| column.width + GAP).sum::<usize>().saturating_sub(GAP)
}

/// Each column at its narrowest.
fn columns_of(schema: &Schema, header: &Cells, rows: &Rows) -> Vec<Column> {
    let column = |(position, title): (usize, &String)| {
        let widest = rows.first.iter().chain(&rows.last).map(|row| row[position].width()).max().unwrap_or(0);
        let is_numeric = schema.field(position).data_type().is_numeric();
        let wanted = widest.max(title.width());
        let width = wanted.min(if is_numeric { widest.max(NARROWEST_TEXT) } else { NARROWEST_TEXT });
        Column { position: Some(position), is_numeric, is_empty: widest == 0, width, wanted }
    };
    header.iter().enumerate().map(column).collect()
}

/// Leaves out empty columns, and then those in the middle, until the rest fit in `width`, and shares the room that is left.
fn fitted(mut columns: Vec<Column>, width: usize) -> Vec<Column> {
    if total_width(&columns) > width && columns.len() > 1 {
        let mut middle = 0;
        while total_width(&columns) + GAP + 1 > width && columns.len() > 1 {
            middle = columns.iter().rposition(|column| column.is_empty).unwrap_or(columns.len() / 2);
            columns.remove(middle);
        }
        columns.insert(
            middle,
            Column { position: None, is_numeric: false, is_empty: true, width: 1, wanted: 1 },
        );
    }
    for _ in total_width(&columns)..width {
        let cramped = columns.iter_mut().filter(|column| column.width < column.wanted);
        let Some(narrowest) = cramped.min_by_key(|column| column.width) else { break };
        narrowest.width += 1;
    }
    columns
}

/// `text` without its middle, since the end of a name says most.
fn cut(text: &str, width: usize) -> String {
    fn within(characters: impl Iterator<Item = char>, mut room: usize) -> Vec<char> {
        let fits = |character: &char| {
            room.checked_sub(character.width().unwrap_or(0)).map(|rest| room = rest).is_some()
        };
        characters.take_while(fits).collect()
    }
    if text.width() <= width {
        return text.into();
    }
    let start = String::from_iter(within(text.chars(), (width - 1) / 2));
    let end = String::from_iter(within(text.chars().rev(), width / 2).into_iter().rev());
    format!("{start}{ELLIPSIS}{end}")
}

struct Table<'a> {
    columns: Vec<Column>,
    /// Where nothing else is left out, a long text takes several lines.
    wraps: bool,
    has_cut_text: bool,
    out: &'a mut dyn Write,
}

impl Table<'_> {
    fn lines_of(&mut self, text: &str, width: usize) -> Vec<String> {
        if text.width() <= width {
            return vec![text.into()];
        }
        if self.wraps && text.width() <= width * MOST_LINES_IN_A_CELL {
            let options = textwrap::Options::new(width).word_splitter(textwrap::WordSplitter::NoHyphenation);
            return textwrap::wrap(text, options).into_iter().map(String::from).collect();
        }
        self.has_cut_text = true;
        vec![cut(text, width)]
    }

    fn write<'c>(&mut self, cell: impl Fn(&Column) -> &'c str) -> Result<()> {
        let columns = self.columns.clone();
        let cells = Vec::from_iter(columns.iter().map(|column| self.lines_of(cell(column), column.width)));
        for line in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
            let texts = cells.iter().map(|lines| lines.get(line).map_or("", String::as_str));
            let layout = columns.iter().map(|column| (column.width, column.is_numeric));
            writeln!(self.out, "{}", aligned_line(texts.zip(layout)))?;
        }
        Ok(())
    }

    fn write_row(&mut self, row: &Cells) -> Result<()> {
        self.write(|column| column.position.map_or(ELLIPSIS, |position| &row[position]))
    }
}

impl Screen {
    pub(super) fn write(
        self,
        schema: &Schema,
        batches: impl Iterator<Item = Result<RecordBatch>>,
        out: &mut dyn Write,
    ) -> Result<()> {
        let rows = Rows::read(batches, if self.shows_all_rows { usize::MAX } else { MOST_ROWS })?;
        let header: Cells = schema.fields().iter().map(|field| printable(field.name()).into()).collect();
        let columns = fitted(columns_of(schema, &header, &rows), self.width);
        let is_hidden = |&position: &usize| columns.iter().all(|column| column.position != Some(position));
        let hidden =
            Vec::from_iter((0..header.len()).filter(is_hidden).map(|position| header[position].as_str()));
        let rule = "-".repeat(columns.iter().map(|column| column.width).max().unwrap_or(0));

        let mut table =
            Table { columns, wraps: hidden.is_empty() && rows.last.is_empty(), has_cut_text: false, out };
        table.write_row(&header)?;
        table.write(|column| &rule[..column.width])?;
        rows.first.iter().try_for_each(|row| table.write_row(row))?;
        if !rows.last.is_empty() {
            table.write(|_| ELLIPSIS)?;
        }
        rows.last.iter().try_for_each(|row| table.write_row(row))?;

        let mut left_out = Vec::new();
        if !rows.last.is_empty() {
            left_out.push(format!("{} of {} rows", rows.count - 2 * ROWS_AT_EACH_END, rows.count));
        }
        if hidden.len() > MOST_NAMED_COLUMNS {
            left_out.push(format!("{} of {} columns", hidden.len(), header.len()));
        } else if !hidden.is_empty() {
            left_out.push(format!("{} ({})", counted(hidden.len(), "column"), hidden.join(", ")));
        }
        left_out.extend(table.has_cut_text.then(|| "the middle of long texts".into()));
        if !left_out.is_empty() {
            let words = format!("Left out: {}. A pipe, such as `| less -S`, gets all.", left_out.join("; "));
            writeln!(table.out, "{}", textwrap::fill(&words, self.width))?;
        }
        Ok(())
    }
}
