use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::options::Runs;
use super::prompt::{self, Language};
use super::{Done, ingest, print, terminal};
use crate::{Database, Format, Image, QueryOptions, Result, SolverOptions};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Such as "Extract Count From * Where hasRegex" [default: standard input, or a prompt on a terminal]
    query: Option<String>,
    /// Ingest this first
    #[arg(long, value_name = "ROOT")]
    data: Vec<PathBuf>,
    /// How tables are printed
    #[arg(long, default_value = "table")]
    format: Format,
    /// Where extractors write their files
    #[arg(long, value_name = "DIR", default_value = "output")]
    out: PathBuf,
    /// The kind of file for plots
    #[arg(long, default_value = "svg")]
    image: Image,
    /// Overwrite files that smtquery did not write
    #[arg(long)]
    force: bool,
    /// Print the query as SQL and do nothing else
    #[arg(long)]
    explain: bool,
    /// Start no solver: use the stored results, and say how many instances lack them
    #[arg(long, conflicts_with_all = ["rerun", "repeat", "refresh"])]
    no_solve: bool,
    #[command(flatten)]
    runs: Runs,
}

impl Arguments {
    pub(super) fn run(self, database: &Database, store: &Path, out: &mut dyn Write) -> Result<Done> {
        let query = prompt::given(self.query)?;
        let ingested = ingest::first(database, &self.data)?;
        let solving = SolverOptions { no_solve: self.no_solve, ..self.runs.options() };
        let mut options = QueryOptions {
            solving,
            out: Some(self.out),
            force: self.force,
            image: self.image,
            explain: self.explain,
        };
        if let Some(query) = query {
            return Ok(print(database.query(&query, &options)?, self.format, out)?.max(ingested));
        }
        options.solving.confirm = Some(Arc::new(terminal::confirm));
        prompt::converse(Language::Qlang, database, store, out, |query, out| {
            database.query(query, &options)?.write(self.format, out)
        })
    }
}
