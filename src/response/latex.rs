//! Rows as a `tabular` that needs only the package booktabs.

use std::io::Write;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::Schema;
use plot::printable;

use super::typeset::{self, Cell};
use crate::error::Result;

/// What pdflatex has no letter for without further packages is written as SMT-LIB does, such as `\u{3b1}`.
fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for c in printable(text).chars() {
        match c {
            '#' | '$' | '%' | '&' | '_' | '{' | '}' => escaped.extend(['\\', c]),
            '\\' => escaped += r"\textbackslash{}",
            '~' => escaped += r"\textasciitilde{}",
            '^' => escaped += r"\textasciicircum{}",
            '<' => escaped += r"\textless{}",
            '>' => escaped += r"\textgreater{}",
            '|' => escaped += r"\textbar{}",
            '"' => escaped += r"\texttt{\char34}",
            '`' => escaped += r"\textasciigrave{}",
            // After the end of a row these would be its options.
            '[' | '*' => escaped.extend(['{', c, '}']),
            // Two of these would join into one sign.
            '-' | '\'' if escaped.ends_with(c) => escaped.extend(['{', '}', c]),
            ' '..='~' | 'À'..='Ï' | 'Ñ'..='Ý' | 'ß'..='ï' | 'ñ'..='ý' | '–' => escaped.push(c),
            _ => escaped += &format!(r"\textbackslash{{}}u\{{{:x}\}}", u32::from(c)),
        }
    }
    escaped
}

pub(super) fn write(
    schema: &Schema,
    batches: impl Iterator<Item = Result<RecordBatch>>,
    out: &mut dyn Write,
) -> Result<()> {
    let groups = typeset::groups(schema, batches)?;
    let alignment: String =
        schema.fields().iter().map(|field| if field.data_type().is_numeric() { 'r' } else { 'l' }).collect();
    let header: Vec<String> = schema.fields().iter().map(|field| escaped(field.name())).collect();
    writeln!(out, "\\begin{{tabular}}{{{alignment}}}\n\\toprule\n{} \\\\", header.join(" & "))?;
    let shown = |(Cell { text, is_best }, alignment): (&Cell, char)| {
        let text = match text.strip_prefix('-').filter(|_| alignment == 'r') {
            Some(amount) => format!("$-${}", escaped(amount)),
            None => escaped(text),
        };
        if *is_best { format!("\\textbf{{{text}}}") } else { text }
    };
    for rows in groups {
        writeln!(out, "\\midrule")?;
        for row in rows {
            writeln!(
                out,
                "{} \\\\",
                Vec::from_iter(row.iter().zip(alignment.chars()).map(shown)).join(" & ")
            )?;
        }
    }
    Ok(writeln!(out, "\\bottomrule\n\\end{{tabular}}")?)
}
