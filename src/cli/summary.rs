use std::io::Write;
use std::path::PathBuf;

use super::hints::Hints;
use super::{Done, print, terminal};
use crate::store::Columns;
use crate::{Database, Format, Response, Result};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Scripts, folders or archives, which need no store [default: the store]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Any format but table gives each figure as a row
    #[arg(long, default_value = "table")]
    format: Format,
}

impl Arguments {
    pub(super) fn run(self, database: &Database, hints: &Hints, out: &mut dyn Write) -> Result<Done> {
        let mut response = database.summary(&self.paths)?;
        if self.format != Format::Table {
            return print(response, self.format, out);
        }
        let wrapping = textwrap::Options::new(terminal::width().unwrap_or(usize::MAX))
            .subsequent_indent("            ")
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        for line in response.summary.take().unwrap_or_default().lines() {
            writeln!(out, "{}", textwrap::fill(line, &wrapping))?;
        }
        writeln!(out, "\nTry next:")?;
        self.next_commands(response, hints)?.iter().try_for_each(|command| writeln!(out, "  {command}"))?;
        Ok(Done::Fully)
    }

    fn next_commands(&self, response: Response, hints: &Hints) -> Result<[String; 3]> {
        let rows = response.into_batch()?;
        let commonest = (0..rows.num_rows()).find(|&row| rows.texts("topic")(row) == Some("pattern"));
        let pattern = commonest.and_then(rows.texts("name")).unwrap_or("(not ?x)");
        let paths = Vec::from_iter(self.paths.iter().map(|path| path.to_string_lossy()));
        let paths = Vec::from_iter(paths.iter().map(AsRef::as_ref));
        Ok([
            hints.command(&[&["grep", "-m", "1", pattern], &paths[..]].concat()),
            hints.solve(&paths, "True"),
            match paths.is_empty() {
                true => hints.command(&["serve", "--open"]),
                false => hints.command(&[&["ingest"], &paths[..]].concat()),
            },
        ])
    }
}
