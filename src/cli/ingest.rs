use std::io::Write;
use std::path::PathBuf;

use super::hints::Hints;
use super::options::DialectChoice;
use super::{Done, terminal};
use crate::{Database, Error, IngestOptions, IngestSummary, Result};

const MOST_VANISHED: usize = 20;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Folders of SET/TRACK/FILE, single files, or tar and zip archives [default: SMTStore.root of conf.yml]
    #[arg(value_name = "ROOT")]
    roots: Vec<PathBuf>,
    /// Make ROOT itself one set of this name
    #[arg(long, value_name = "NAME")]
    set: Option<String>,
    /// How to read string escapes [default: as before for a known file, else auto]
    #[arg(long)]
    dialect: Option<DialectChoice>,
    /// Drop the instances whose files have vanished from ROOT
    #[arg(long)]
    prune: bool,
    /// Let a file take the place of another of the same name, which came from elsewhere
    #[arg(long)]
    replace: bool,
}

impl Arguments {
    pub(super) fn run(mut self, database: &Database, hints: &Hints, out: &mut dyn Write) -> Result<Done> {
        if self.roots.is_empty() {
            let usual = Some(PathBuf::from("data/smtfiles")).filter(|usual| usual.is_dir());
            let root = database.configured_root().map(PathBuf::from).or(usual);
            self.roots.push(root.ok_or_else(|| {
                Error::Usage("name a folder to ingest, or set SMTStore.root in conf.yml".into())
            })?);
        }
        let Arguments { set, dialect, prune, replace, roots } = self;
        let summary = ingest(database, &roots, &IngestOptions { set, dialect, prune, replace })?;
        writeln!(out, "{summary}").and_then(|()| out.flush())?;
        hints.after_ingest();
        Ok(Done::unless(summary.unreadable.len()))
    }
}

/// Ingests, and names the files that are unreadable or gone.
fn ingest(database: &Database, roots: &[PathBuf], options: &IngestOptions) -> Result<IngestSummary> {
    let summary = database.ingest(roots, options)?;
    summary.unreadable.iter().for_each(|line| terminal::tell(line));
    summary.vanished.iter().take(MOST_VANISHED).for_each(|name| terminal::tell(&format!("vanished: {name}")));
    if summary.vanished.len() > MOST_VANISHED {
        terminal::tell(&format!("vanished: {} more", summary.vanished.len() - MOST_VANISHED));
    }
    Ok(summary)
}

/// `--data` of a query. The summary is no result, so it goes to standard error.
pub(super) fn first(database: &Database, roots: &[PathBuf]) -> Result<Done> {
    if roots.is_empty() {
        return Ok(Done::Fully);
    }
    let summary = ingest(database, roots, &IngestOptions::default())?;
    terminal::tell(&summary.to_string());
    Ok(Done::unless(summary.unreadable.len()))
}
