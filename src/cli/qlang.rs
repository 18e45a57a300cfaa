use std::io::Write;
use std::path::PathBuf;

use super::options::Runs;
use super::prompt::{self, Language};
use super::{Done, ingest};
use crate::database::{Database, QueryOptions, SolverOptions};
use crate::error::Result;
use crate::extract::{Format, Image};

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
    #[arg(long, conflicts_with_all = ["rerun", "repeat"])]
    no_solve: bool,
    #[command(flatten)]
    runs: Runs,
}

impl Arguments {
    pub(super) fn run(self, database: &Database, out: &mut dyn Write) -> Result<Done> {
        let query = prompt::given(self.query, database)?;
        let ingested = ingest::first(database, &self.data)?;
        let answer = |query: &str, out: &mut dyn Write| {
            let solving = SolverOptions {
                settings: self.runs.settings(),
                chosen: self.runs.solvers.clone(),
                no_solve: self.no_solve,
                cluster: None,
            };
            let options = QueryOptions {
                solving,
                out: Some(self.out.clone()),
                force: self.force,
                format: self.format,
                image: self.image,
                explain: self.explain,
            };
            database.query(query, &options, out)
        };
        match query {
            Some(query) => Ok(Done::unless(answer(&query, out)?).max(ingested)),
            None => {
                prompt::converse(Language::Qlang, database, out, |query, out| answer(query, out).map(drop))
            }
        }
    }
}
