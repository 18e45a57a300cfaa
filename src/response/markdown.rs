//! Rows as a table in GitHub's Markdown.

use std::io::Write;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::Schema;
use plot::printable;
use progress::{Diagnostic, DiagnosticKind};
use wording::counted;

use super::typeset::{self, Cell};
use crate::error::Result;

/// A comment on a pull request may have 65,536 characters, and this many rows of details stay well below that.
const MOST_FOLDED_ROWS: usize = 200;
const MOST_WARNINGS: usize = 20;

pub(super) fn escaped(text: &str) -> String {
    let characters: Vec<char> = printable(text).chars().collect();
    let mut escaped = String::new();
    let is_letter =
        |at: Option<usize>| at.and_then(|at| characters.get(at)).is_some_and(|c| c.is_alphanumeric());
    for (at, &c) in characters.iter().enumerate() {
        // Within a word an underscore means nothing, and `QF_BV` stays readable.
        let is_within_word = is_letter(at.checked_sub(1)) && is_letter(Some(at + 1));
        if "\\`*[]<>|&~$#".contains(c) || ("_@".contains(c) && !is_within_word) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

pub(super) fn write(
    schema: &Schema,
    batches: impl Iterator<Item = Result<RecordBatch>>,
    out: &mut dyn Write,
) -> Result<()> {
    let groups = typeset::groups(schema, batches)?;
    let mut line = |cells: Vec<String>| writeln!(out, "| {} |", cells.join(" | "));
    line(schema.fields().iter().map(|field| escaped(field.name())).collect())?;
    line(
        schema
            .fields()
            .iter()
            .map(|field| if field.data_type().is_numeric() { "--:" } else { "---" }.into())
            .collect(),
    )?;
    let shown = |Cell { text, is_best }: &Cell| {
        if *is_best { format!("**{}**", escaped(text)) } else { escaped(text) }
    };
    Ok(groups.iter().flatten().try_for_each(|row| line(row.iter().map(shown).collect()))?)
}

pub(super) fn write_warnings(diagnostics: &[Diagnostic], out: &mut dyn Write) -> Result<()> {
    let warnings =
        Vec::from_iter(diagnostics.iter().filter(|diagnostic| diagnostic.kind != DiagnosticKind::Note));
    // The last ones sum up, and there may be one for each instance before them.
    let (left_out, shown) = warnings.split_at(warnings.len().saturating_sub(MOST_WARNINGS));
    if !left_out.is_empty() {
        writeln!(out, "> After {}:\n", counted(left_out.len(), "other warning"))?;
    }
    Ok(shown.iter().try_for_each(|warning| writeln!(out, "> {}\n", escaped(&warning.to_string())))?)
}

/// A table that the reader opens with a click.
pub(super) fn write_folded(batch: &RecordBatch, out: &mut dyn Write) -> Result<()> {
    let all = batch.num_rows();
    let shown = batch.num_rows().min(MOST_FOLDED_ROWS);
    let cut = if shown < all { format!(", of which the first {shown} are shown") } else { String::new() };
    writeln!(out, "\n<details><summary>{}{cut}</summary>\n", counted(all, "instance"))?;
    write(&batch.schema(), std::iter::once(Ok(batch.slice(0, shown))), out)?;
    Ok(writeln!(out, "\n</details>")?)
}
