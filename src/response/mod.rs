//! What a call gives back, and the text that the command line makes of it.

pub(crate) mod cells;
pub(crate) mod format;
pub(crate) mod html;
mod latex;
mod markdown;
mod screen;
mod typeset;

use std::io::Write;
use std::path::PathBuf;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::Schema;
pub use format::Format;
use progress::{Diagnostic, DiagnosticKind};
pub(crate) use screen::Screen;
pub(crate) use typeset::TOTAL;

use crate::engine::Batches;
use crate::error::Result;

/// The result of a call.
#[derive(Default)]
#[non_exhaustive]
pub struct Response {
    /// The table that it gives, if it gives one.
    pub rows: Option<Batches>,
    /// The files that it wrote.
    pub files: Vec<PathBuf>,
    /// The files that a [restricted](crate::Database::restrict) database gives in place of writing them.
    pub contents: std::collections::BTreeMap<PathBuf, Vec<u8>>,
    /// The result in words, for calls whose rows are a few counts. For `explain` it is the SQL.
    pub summary: Option<String>,
    /// What the rows amount to, in a sentence or two.
    pub caption: Option<String>,
    /// A second table, which lists what the rows count.
    pub details: Option<RecordBatch>,
    /// What it said while it ran, such as which files were unreadable and which results are missing.
    pub diagnostics: Vec<Diagnostic>,
    /// Those under which it took the results of solvers, in seconds.
    pub time_limits: Vec<f64>,
    /// As text, the only column needs no header.
    pub(crate) is_list: bool,
}

impl Response {
    pub(crate) fn of_batch(batch: RecordBatch) -> Response {
        Response::of_rows(Batches::of(batch))
    }

    pub(crate) fn of_rows(rows: Batches) -> Response {
        Response { rows: Some(rows), ..Response::default() }
    }

    pub(crate) fn of_files(files: Vec<PathBuf>) -> Response {
        Response { files, ..Response::default() }
    }

    pub(crate) fn with_summary(self, summary: String) -> Response {
        Response { summary: Some(summary), ..self }
    }

    /// All rows in one batch. A response without rows gives a batch without columns.
    pub fn into_batch(self) -> Result<RecordBatch> {
        self.rows.map_or_else(|| Ok(RecordBatch::new_empty(Schema::empty().into())), Batches::into_batch)
    }

    /// Whether some instance is missing from the result because it could not be read, transformed or printed.
    pub fn is_partial(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.kind == DiagnosticKind::LeftOut)
    }

    /// Writes what the command line prints: the summary, or else the rows, or else the paths of the files. In any
    /// format but [`Format::Table`] the rows are written in place of the summary.
    ///
    /// The formats for people also get the caption and the details. Markdown is read where standard error is not,
    /// so it starts with the warnings. CSV and JSON hold the rows alone.
    pub fn write(self, format: Format, out: &mut dyn Write) -> Result<()> {
        self.write_on(None, format, out)
    }

    pub(crate) fn write_on(
        mut self,
        screen: Option<Screen>,
        format: Format,
        out: &mut dyn Write,
    ) -> Result<()> {
        if format == Format::Markdown {
            markdown::write_warnings(&self.diagnostics, out)?;
        }
        if let Some(caption) = &self.caption {
            format.write_caption(caption, out)?;
        }
        let details = self.details.take().filter(|details| details.num_rows() > 0);
        self.write_result(screen, format, out)?;
        details.map_or(Ok(()), |details| format.write_details(screen, &details, out))
    }

    fn write_result(self, screen: Option<Screen>, format: Format, out: &mut dyn Write) -> Result<()> {
        let prefers_words = format == Format::Table || self.rows.is_none();
        match (self.summary.filter(|_| prefers_words), self.rows) {
            (Some(summary), _) => Ok(writeln!(out, "{summary}")?),
            (None, Some(rows)) if self.is_list && prefers_words => Format::lines(rows, out),
            // A statement that only defines something has no columns.
            (None, Some(mut rows)) if rows.schema().fields().is_empty() => {
                rows.try_for_each(|batch| batch.map(drop))
            }
            (None, Some(rows)) => format.write_on(screen, &rows.schema(), rows, out),
            (None, None) => Ok(self.files.iter().try_for_each(|path| writeln!(out, "{}", path.display()))?),
        }
    }
}
