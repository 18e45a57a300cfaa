use std::io::Write;
use std::path::PathBuf;
use std::sync::LazyLock;

use datafusion::arrow::array::RecordBatch;
use foldhash::HashSet;
use indexmap::{IndexMap, IndexSet};
use regex::Regex;
use wording::counted;

use super::Done;
use super::options::DialectChoice;
use crate::ingest::holds_scripts;
use crate::store::Columns;
use crate::{CheckOptions, Database, Error, Format, Result};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Scripts, or folders or archives of them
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
    /// In a folder, also print a line for each file that is fine
    #[arg(long, visible_alias = "verbose")]
    all: bool,
    /// How the findings are printed; `table` gives a line for each
    #[arg(long, default_value = "table")]
    format: Format,
}

impl Arguments {
    pub(super) fn run(self, database: &Database, out: &mut dyn Write) -> Result<Done> {
        let options = CheckOptions { dialect: self.dialect.fixed(), submission: self.submission };
        let findings = database.check(&self.files, &options)?.into_batch()?;
        match self.format {
            Format::Table if self.files.iter().any(|path| holds_scripts(path)) => {
                print_lines(&findings, self.all, out)?;
                print_causes(&findings, out)?;
            }
            Format::Table => print_lines(&findings, true, out)?,
            format => format.write_batch_on(super::terminal::screen(), &findings, out)?,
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
fn print_lines(findings: &RecordBatch, shows_fine_files: bool, out: &mut dyn Write) -> Result<()> {
    let [file, cause, term] = ["file", "cause", "term"].map(|name| findings.texts(name));
    let line = findings.ints("line");
    let column = findings.ints("column");
    for row in (0..findings.num_rows()).filter(|&row| shows_fine_files || cause(row).is_some()) {
        let place =
            line(row).zip(column(row)).map(|(line, column)| format!(":{line}:{column}")).unwrap_or_default();
        let term = term(row).map(|term| format!(", in `{term}`")).unwrap_or_default();
        writeln!(out, "{}{place}: {}{term}", file(row).unwrap_or_default(), cause(row).unwrap_or("ok"))?;
    }
    Ok(())
}

/// How many files have each cause, the commonest first.
fn print_causes(findings: &RecordBatch, out: &mut dyn Write) -> Result<()> {
    // Causes that differ only in names, logics, numbers, sorts or advice are one.
    static DETAIL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"`[^`]*`|;.*|\b\d+\b|(logic )\w+| is .*, not .*").expect("a valid pattern")
    });

    let [file, cause] = ["file", "cause"].map(|name| findings.texts(name));
    let mut kinds: IndexMap<_, (IndexSet<_>, HashSet<_>)> = IndexMap::new();
    for (row, cause) in (0..findings.num_rows()).filter_map(|row| Some((row, cause(row)?))) {
        let (causes, files) = kinds.entry(DETAIL.replace_all(cause, "$1…")).or_default();
        causes.insert(cause);
        files.insert(file(row));
    }
    kinds.sort_by(|_, one, _, other| other.1.len().cmp(&one.1.len()));
    let all: HashSet<_> = (0..findings.num_rows()).map(&file).collect();
    let fine = (0..findings.num_rows()).filter(|&row| cause(row).is_none()).count();
    if findings.num_rows() > fine {
        writeln!(out)?;
    }
    writeln!(
        out,
        "{}: {fine} ok, {} with findings",
        counted(all.len(), "file"),
        all.len().saturating_sub(fine)
    )?;
    for (kind, (causes, files)) in &kinds {
        writeln!(out, "{:>7}  {}", files.len(), if causes.len() == 1 { causes[0] } else { kind })?;
    }
    Ok(())
}
