use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use clap::ColorChoice;
use clap::builder::styling::{AnsiColor, Style};
use datafusion::arrow::array::{BooleanArray, RecordBatch};
use datafusion::arrow::compute::filter_record_batch;
use plot::printable;

use super::hints::Hints;
use super::options::Selection;
use super::{Done, terminal};
use crate::store::Columns;
use crate::{Batches, Database, DiagnosticKind, DialectChoice, Error, Format, GrepOptions, Result};

/// The exit statuses of grep, beside 0 for a match.
const NO_MATCH: u8 = 1;
const TROUBLE: u8 = 2;

/// The most characters of a term in a line.
const WIDTH_IN_LINES: usize = 160;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A term with holes, such as '(bvadd ?x (bvneg ?x))'
    pattern: String,
    /// Scripts, folders or archives; without any, the store is searched
    #[arg(value_name = "PATH", conflicts_with_all = ["from", "condition"])]
    paths: Vec<PathBuf>,
    /// Print only the name of each file that has a match
    #[arg(short = 'l', long, conflicts_with = "count")]
    files_with_matches: bool,
    /// Print how many distinct terms match in each file
    #[arg(short, long)]
    count: bool,
    /// Take at most this many matches of each file
    #[arg(short, long, value_name = "N")]
    max_count: Option<usize>,
    /// Fold terms to this many characters [default: 160, or 4096 with --format]
    #[arg(long, value_name = "N")]
    width: Option<usize>,
    /// Print a table with the columns name, line, column, term, occurrences and one for each hole
    #[arg(long)]
    format: Option<Format>,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value = "auto", alias = "colour")]
    color: ColorChoice,
    /// How to read string escapes
    #[arg(long, default_value = "auto", requires = "paths")]
    dialect: DialectChoice,
    #[command(flatten)]
    selection: Selection,
}

/// As compilers print them, so that an editor can jump to each.
fn print_lines(rows: &RecordBatch, has_colour: bool, out: &mut dyn Write) -> Result<()> {
    let style = |colour: AnsiColor| if has_colour { colour.on_default() } else { Style::new() };
    let [of_name, of_number, of_term] = [AnsiColor::Magenta, AnsiColor::Green, AnsiColor::Red].map(style);
    let has = |column: &&str| rows.column_by_name(column).is_some();
    let names = rows.texts("name");
    let numbers =
        Vec::from_iter(["line", "column", "matches"].into_iter().filter(has).map(|column| rows.ints(column)));
    let terms = Some("term").filter(has).map(|column| rows.texts(column));
    for row in 0..rows.num_rows() {
        write!(out, "{of_name}{}{of_name:#}", printable(names(row).unwrap_or_default()))?;
        for number in numbers.iter().filter_map(|column| column(row)) {
            write!(out, ":{of_number}{number}{of_number:#}")?;
        }
        match terms.as_ref().and_then(|terms| terms(row)) {
            Some(term) => writeln!(out, ": {of_term}{}{of_term:#}", printable(term))?,
            None => writeln!(out)?,
        }
    }
    Ok(out.flush()?)
}

/// For each of `rows`, whether it shows a match.
fn are_matches(rows: &RecordBatch) -> BooleanArray {
    match rows.column_by_name("matches").filter(|_| rows.column_by_name("term").is_none()) {
        Some(_) => {
            (0..rows.num_rows()).map(rows.ints("matches")).map(|count| Some(count > Some(0))).collect()
        }
        None => vec![true; rows.num_rows()].into(),
    }
}

impl Arguments {
    pub(super) fn run(self, database: &Database, hints: &Hints, out: &mut dyn Write) -> Result<Done> {
        match self.search(database, hints, out) {
            Err(error @ (Error::Output(_) | Error::Interrupted)) => Err(error),
            Err(error) => {
                terminal::complain(&error);
                Ok(Done::As(TROUBLE))
            }
            done => done,
        }
    }

    fn search(self, database: &Database, hints: &Hints, out: &mut dyn Write) -> Result<Done> {
        let Arguments { pattern, paths, files_with_matches, format, .. } = self;
        let options = GrepOptions {
            counts: self.count || files_with_matches,
            most: if files_with_matches { Some(1) } else { self.max_count },
            width: self.width.or(format.is_none().then_some(WIDTH_IN_LINES)),
            no_holes: format.is_none(),
            dialect: self.dialect.fixed(),
        };
        let instances = self.selection.instances();
        let mut rows: Batches = match paths.is_empty() {
            true => database.grep(&pattern, &instances, &options)?,
            false => database.grep_files(&pattern, &paths, &options)?,
        };
        let schema = if files_with_matches { rows.schema().project(&[0])?.into() } else { rows.schema() };
        let mut has_match = false;
        let mut shown = rows.by_ref().map(|batch| {
            let batch = batch?;
            let are_matches = are_matches(&batch);
            has_match |= are_matches.true_count() > 0;
            Ok(if files_with_matches {
                filter_record_batch(&batch.project(&[0])?, &are_matches)?
            } else {
                batch
            })
        });
        let has_colour = match self.color {
            ColorChoice::Auto => io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none(),
            choice => choice == ColorChoice::Always,
        };
        match format {
            Some(format) => format.write_on(terminal::screen(), &schema, shown, out)?,
            None => shown.try_for_each(|batch: Result<RecordBatch>| print_lines(&batch?, has_colour, out))?,
        }
        if has_match && paths.is_empty() && instances.is_all() {
            out.flush()?;
            hints.after_grep(&pattern);
        }
        let is_trouble = |kind| matches!(kind, DiagnosticKind::LeftOut | DiagnosticKind::UnreadableFiles);
        Ok(match has_match {
            _ if rows.diagnostics().iter().any(|said| is_trouble(said.kind)) => Done::As(TROUBLE),
            true => Done::Fully,
            false => Done::As(NO_MATCH),
        })
    }
}
