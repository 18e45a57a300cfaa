use std::io::Write;
use std::path::PathBuf;

use super::prompt::{self, Language};
use super::{Done, ingest};
use crate::database::Database;
use crate::error::Result;
use crate::extract::Format;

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
    pub(super) fn run(self, database: &Database, out: &mut dyn Write) -> Result<Done> {
        let query = prompt::given(self.query, database)?;
        let ingested = ingest::first(database, &self.data)?;
        // The prompt keeps this engine, and with it the user's own views.
        let engine = database.engine("")?;
        let answer = |sql: &str, out: &mut dyn Write| {
            engine.script(sql, |mut batches| match batches.schema() {
                definition if definition.fields().is_empty() => batches.try_for_each(|batch| batch.map(drop)),
                schema => self.format.write(&schema, batches, out),
            })
        };
        match query {
            Some(sql) => answer(&sql, out).map(|()| ingested),
            None => prompt::converse(Language::Sql, database, out, answer),
        }
    }
}
