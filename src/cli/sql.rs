use std::io::Write;
use std::path::{Path, PathBuf};

use super::prompt::{self, Language};
use super::{Done, ingest, terminal};
use crate::{Database, Format, Result};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// One or more statements [default: standard input, or a prompt on a terminal]
    #[arg(allow_hyphen_values = true, value_parser = statements)]
    query: Option<String>,
    /// Ingest this first
    #[arg(long, value_name = "ROOT")]
    data: Vec<PathBuf>,
    /// How rows are printed
    #[arg(long, default_value = "table")]
    format: Format,
}

/// SQL may start with a comment, but one line that starts with a hyphen is a mistyped flag.
fn statements(text: &str) -> Result<String, &'static str> {
    if text.starts_with('-') && !text.contains('\n') { Err("there is no such flag") } else { Ok(text.into()) }
}

impl Arguments {
    pub(super) fn run(self, database: &Database, store: &Path, out: &mut dyn Write) -> Result<Done> {
        let query = prompt::given(self.query)?;
        let ingested = ingest::first(database, &self.data)?;
        let session = database.session(query.as_deref().unwrap_or_default())?;
        let answer = |sql: &str, out: &mut dyn Write| {
            session.run(sql, |response| response.write_on(terminal::screen(), self.format, out))
        };
        match query {
            Some(sql) => answer(&sql, out).map(|()| ingested),
            None => prompt::converse(Language::Sql, database, store, out, answer),
        }
    }
}
