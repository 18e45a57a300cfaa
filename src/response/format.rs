//! Rows as text, written as they come.

use std::io::Write;
use std::sync::Arc;

use datafusion::arrow::array::{RecordBatch, RecordBatchOptions};
use datafusion::arrow::datatypes::{Field, Schema};
use datafusion::arrow::json::writer::{JsonArray, JsonFormat, WriterBuilder};
use foldhash::HashSet;
use plot::printable;
use rayon::prelude::*;
use unicode_width::UnicodeWidthStr;

use super::cells::each_row;
use super::{Screen, latex, markdown};
use crate::error::{Error, Result};

/// The columns of a table are as wide as this many rows need, but no wider than `WIDEST`.
const MEASURED_ROWS: usize = 10_000;
/// Fewer rows are measured if they are long.
const MEASURED_BYTES: usize = 64 << 20;
const WIDEST: usize = 120;

/// How rows are written as text.
#[non_exhaustive]
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, clap::ValueEnum)]
pub enum Format {
    /// Aligned columns
    #[default]
    Table,
    /// With a `'` before any text that a spreadsheet would take for a formula; NULL is empty
    #[value(alias = "spreadsheet")]
    Csv,
    /// CSV with each text exactly as it is
    ExactCsv,
    /// An array of objects
    Json,
    /// A `tabular` for the package booktabs, with the best solver of each column in bold
    Latex,
    /// A table as GitHub and GitLab show it
    Markdown,
}

impl Format {
    /// Aligned columns are made to fit `screen`.
    pub(crate) fn write_on(
        self,
        screen: Option<Screen>,
        schema: &Schema,
        batches: impl Iterator<Item = Result<RecordBatch>>,
        out: &mut dyn Write,
    ) -> Result<()> {
        match self {
            Format::Table if let Some(screen) = screen => screen.write(schema, batches, out),
            Format::Table => table(schema, batches, out),
            Format::Csv | Format::ExactCsv => csv(schema, batches, self == Format::Csv, out),
            Format::Latex => latex::write(schema, batches, out),
            Format::Markdown => markdown::write(schema, batches, out),
            Format::Json => json::<JsonArray>(batches, out).and_then(|()| Ok(writeln!(out)?)),
        }
    }

    /// Writes the rows of `batch` with a header.
    pub fn write_batch(self, batch: &RecordBatch, out: &mut dyn Write) -> Result<()> {
        self.write_batch_on(None, batch, out)
    }

    pub(crate) fn write_batch_on(
        self,
        screen: Option<Screen>,
        batch: &RecordBatch,
        out: &mut dyn Write,
    ) -> Result<()> {
        self.write_on(screen, &batch.schema(), std::iter::once(Ok(batch.clone())), out)
    }

    pub(super) fn write_caption(self, caption: &str, out: &mut dyn Write) -> Result<()> {
        for line in caption.lines().map(printable) {
            match self {
                Format::Table => writeln!(out, "{line}")?,
                Format::Markdown => writeln!(out, "{}", markdown::escaped(&line))?,
                Format::Latex => writeln!(out, "% {line}")?,
                _ => return Ok(()),
            }
        }
        Ok(writeln!(out)?)
    }

    pub(super) fn write_details(
        self,
        screen: Option<Screen>,
        details: &RecordBatch,
        out: &mut dyn Write,
    ) -> Result<()> {
        match self {
            Format::Table | Format::Latex => {
                writeln!(out).map_err(Error::from).and_then(|()| self.write_batch_on(screen, details, out))
            }
            Format::Markdown => markdown::write_folded(details, out),
            _ => Ok(()),
        }
    }

    /// The values of one column, each on a line of its own.
    pub(crate) fn lines(
        mut batches: impl Iterator<Item = Result<RecordBatch>>,
        out: &mut dyn Write,
    ) -> Result<()> {
        batches.try_for_each(|batch| {
            each_row(&batch?, |cells| {
                Ok(writeln!(out, "{}", cells[0].strip_suffix('\n').unwrap_or(&cells[0]))?)
            })
        })
    }
}

pub(crate) fn json<F: JsonFormat>(
    batches: impl Iterator<Item = Result<RecordBatch>>,
    out: &mut dyn Write,
) -> Result<()> {
    let mut writer = WriterBuilder::new().with_explicit_nulls(true).build::<_, F>(out);
    for batch in batches {
        let (schema, columns, rows) = batch?.into_parts();
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        writer.write(&RecordBatch::try_new_with_options(
            with_distinct_names(&schema).into(),
            columns,
            &options,
        )?)?;
    }
    Ok(writer.finish()?)
}

/// `schema` with `_2`, `_3` and so on after a name that an earlier column has. Readers of JSON or Parquet would lose
/// one of the two.
pub(crate) fn with_distinct_names(schema: &Schema) -> Schema {
    let mut taken: HashSet<String> = schema.fields().iter().map(|field| field.name().clone()).collect();
    let mut seen = HashSet::default();
    let renamed = |field: &Arc<Field>| {
        let name = field.name();
        if seen.insert(name.clone()) {
            return field.clone();
        }
        let free = (2..).map(|number| format!("{name}_{number}")).find(|other| taken.insert(other.clone()));
        Field::clone(field).with_name(free.unwrap_or_default()).into()
    };
    Schema::new(schema.fields().iter().map(renamed).collect::<Vec<_>>())
}

/// So many rows are made into CSV at a time on each thread.
const CSV_ROWS: usize = 4096;

/// Adds a line of CSV, with a guard on those `cells` at whose position `needs_guard` is true.
fn csv_line(writer: &mut csv::Writer<Vec<u8>>, cells: &[String], needs_guard: &[bool]) -> Result<()> {
    for (cell, &needs_guard) in cells.iter().zip(needs_guard) {
        let text = if needs_guard { results::cells::guarded(cell) } else { cell.into() };
        writer.write_field(text.as_bytes()).map_err(Error::failed)?;
    }
    writer.write_record(None::<&[u8]>).map_err(Error::failed)
}

fn csv_text(write: impl FnOnce(&mut csv::Writer<Vec<u8>>) -> Result<()>) -> Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    write(&mut writer)?;
    writer.into_inner().map_err(Error::failed)
}

fn csv(
    schema: &Schema,
    batches: impl Iterator<Item = Result<RecordBatch>>,
    guarded: bool,
    out: &mut dyn Write,
) -> Result<()> {
    let header: Vec<String> = schema.fields().iter().map(|field| field.name().clone()).collect();
    out.write_all(&csv_text(|writer| csv_line(writer, &header, &vec![guarded; header.len()]))?)?;
    let needs_guard: Vec<bool> =
        schema.fields().iter().map(|field| guarded && !field.data_type().is_numeric()).collect();
    for batch in batches {
        let batch = batch?;
        let lines_from = |&start: &usize| {
            let rows = batch.slice(start, CSV_ROWS.min(batch.num_rows() - start));
            csv_text(|writer| each_row(&rows, |cells| csv_line(writer, cells, &needs_guard)))
        };
        let starts: Vec<usize> = (0..batch.num_rows()).step_by(CSV_ROWS).collect();
        for starts in starts.chunks(2 * rayon::current_num_threads()) {
            let texts = starts.par_iter().map(lines_from).collect::<Result<Vec<_>>>()?;
            texts.iter().try_for_each(|text| out.write_all(text))?;
        }
    }
    Ok(out.flush()?)
}

/// Each of `cells` comes with the width of its column, and whether that holds numbers.
pub(super) fn aligned_line(cells: impl Iterator<Item = (impl AsRef<str>, (usize, bool))>) -> String {
    let mut line = String::new();
    for (cell, (width, is_numeric)) in cells {
        let cell = cell.as_ref();
        let padding = " ".repeat(width.saturating_sub(cell.width()));
        line.extend(if is_numeric { [&padding, cell, "  "] } else { [cell, &padding, "  "] });
    }
    line.truncate(line.trim_end().len());
    line
}

fn table(
    schema: &Schema,
    mut batches: impl Iterator<Item = Result<RecordBatch>>,
    out: &mut dyn Write,
) -> Result<()> {
    let header: Vec<String> = schema.fields().iter().map(|field| field.name().clone()).collect();
    let mut widths: Vec<usize> = header.iter().map(|name| name.width()).collect();
    let mut first = Vec::new();
    let mut rows = 0;
    let mut bytes = 0;
    while rows < MEASURED_ROWS
        && bytes < MEASURED_BYTES
        && let Some(batch) = batches.next().transpose()?
    {
        each_row(&batch, |cells| {
            widths
                .iter_mut()
                .zip(cells)
                .for_each(|(width, cell)| *width = printable(cell).width().min(WIDEST).max(*width));
            Ok(())
        })?;
        rows += batch.num_rows();
        bytes += batch.get_array_memory_size();
        first.push(Ok(batch));
    }
    let mut write = |cells: &[String]| {
        let layout =
            widths.iter().zip(schema.fields()).map(|(&width, field)| (width, field.data_type().is_numeric()));
        Ok(writeln!(out, "{}", aligned_line(cells.iter().map(|cell| printable(cell)).zip(layout)))?)
    };
    write(&header)?;
    write(&widths.iter().map(|&width| "-".repeat(width)).collect::<Vec<_>>())?;
    first.into_iter().chain(batches).try_for_each(|batch| each_row(&batch?, &mut write))
}
