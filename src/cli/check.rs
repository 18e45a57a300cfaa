use std::io::Write;
use std::path::PathBuf;

use datafusion::arrow::array::RecordBatch;
use foldhash::HashSet;
use wording::counted;

use super::Done;
use super::options::DialectChoice;
use crate::store::Columns;
use crate::{CheckOptions, Database, Error, Format, Result};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Scripts, or folders of them
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// How to read string escapes
    #[arg(long, default_value = "auto")]
    dialect: DialectChoice,
    /// Fail if a file is readable but not strict
    #[arg(long)]
    strict: bool,
    /// Add SMT-LIB's rules for the header of a benchmark, and fail as --strict does
    #[arg(long)]
    submission: bool,
    /// How the findings are printed; `table` gives a line for each
    #[arg(long, default_value = "table")]
    format: Format,
}

impl Arguments {
    pub(super) fn run(self, database: &Database, out: &mut dyn Write) -> Result<Done> {
        let options = CheckOptions { dialect: self.dialect.fixed(), submission: self.submission };
        let findings = database.check(&self.files, &options)?.into_batch()?;
        match self.format {
            Format::Table => print_lines(&findings, out)?,
            format => format.write_batch(&findings, out)?,
        }
        let file = findings.texts("file");
        let status = findings.texts("status");
        let files_that_are = |wanted| {
            (0..findings.num_rows())
                .filter(|&row| status(row) == Some(wanted))
                .map(&file)
                .collect::<HashSet<_>>()
                .len()
        };
        match files_that_are("faulty") {
            faulty @ 1.. if self.submission => {
                Err(Error::Failed(format!("{} not fit for submission", counted(faulty, "file"))))
            }
            faulty @ 1.. if self.strict => {
                Err(Error::Failed(format!("{} not strict SMT-LIB", counted(faulty, "file"))))
            }
            _ => Ok(Done::unless(files_that_are("unreadable"))),
        }
    }
}

/// As compilers print them, so that an editor can jump to each.
fn print_lines(findings: &RecordBatch, out: &mut dyn Write) -> Result<()> {
    let [file, cause, term] = ["file", "cause", "term"].map(|name| findings.texts(name));
    let line = findings.ints("line");
    let column = findings.ints("column");
    for row in 0..findings.num_rows() {
        let place =
            line(row).zip(column(row)).map(|(line, column)| format!(":{line}:{column}")).unwrap_or_default();
        let term = term(row).map(|term| format!(", in `{term}`")).unwrap_or_default();
        writeln!(out, "{}{place}: {}{term}", file(row).unwrap_or_default(), cause(row).unwrap_or("ok"))?;
    }
    Ok(())
}
