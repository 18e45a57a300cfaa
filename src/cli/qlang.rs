use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::options::{Slowness, Solving, picture_size};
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
    /// The title of plots, in place of ours
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// Plots get no title, as for a figure with a caption
    #[arg(long, conflicts_with = "title")]
    no_title: bool,
    /// The size of plots: pixels, or with a unit as in 12x8cm
    #[arg(long, value_name = "WxH", value_parser = picture_size)]
    size: Option<(f64, f64)>,
    /// Overwrite files that smtquery did not write
    #[arg(long)]
    force: bool,
    /// Print the query as SQL and do nothing else
    #[arg(long)]
    explain: bool,
    /// How many trials decide whether an instance is stable [default: 60]
    #[arg(long, value_name = "N", conflicts_with = "confirm")]
    trials: Option<NonZeroUsize>,
    /// For Stability, StabilityPlot, isStable, isFlaky and Repairs only this query of each script counts, from 1
    #[arg(long = "query", value_name = "N", conflicts_with = "confirm")]
    query_number: Option<NonZeroUsize>,
    #[command(flatten)]
    slowness: Slowness,
    #[command(flatten)]
    solving: Solving,
}

impl Arguments {
    pub(super) fn run(self, database: &Database, store: &Path, out: &mut dyn Write) -> Result<Done> {
        let query = prompt::given(self.query)?;
        let ingested = ingest::first(database, &self.data)?;
        let mut options = QueryOptions {
            out: Some(self.out),
            force: self.force,
            image: self.image,
            explain: self.explain,
            title: self.title.or(self.no_title.then(String::new)),
            size: self.size,
            ..self.slowness.options(SolverOptions {
                trials: self.trials,
                query: self.query_number,
                ..self.solving.options()
            })
        };
        if let Some(query) = query {
            return Ok(print(database.query(&query, &options)?, self.format, out)?.max(ingested));
        }
        options.solving.confirm = Some(Arc::new(terminal::confirm));
        options.solving.confirms_only_long_runs = false;
        prompt::converse(Language::Qlang, database, store, out, |query, out| {
            database.query(query, &options)?.write_on(terminal::screen(), self.format, out)
        })
    }
}
