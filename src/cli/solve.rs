use std::io::Write;

use super::Done;
use super::options::Runs;
use crate::database::{Database, QueryOptions, SolverOptions};
use crate::error::{Error, Result};
use crate::extract::Format;
use crate::solve::Settings;

/// Some instances, in the words of QLANG.
#[derive(clap::Args)]
pub(super) struct Instances {
    /// Sets, tracks, files or @FILE, as after From in QLANG
    #[arg(long, value_name = "D", default_value = "*")]
    from: String,
    /// A QLANG condition; Sample and Limit may follow it
    #[arg(long = "where", value_name = "C")]
    condition: Option<String>,
}

impl Instances {
    pub(super) fn query(&self, action: &str) -> String {
        let condition =
            self.condition.as_ref().map(|condition| format!(" Where {condition}")).unwrap_or_default();
        format!("{action} From {}{condition}", self.from)
    }
}

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    instances: Instances,
    /// How the table of results is printed
    #[arg(long, default_value = "table")]
    format: Format,
    #[command(flatten)]
    runs: Runs,
}

/// Refuses the names of results that no run can add to.
pub(super) fn check_runnable(database: &Database, names: &[String]) -> Result<()> {
    match names.iter().find(|name| name.contains('@') && database.roster().canonical(name).is_none()) {
        Some(name) => Err(Error::Usage(format!(
            "`{name}` names imported results or an older version, which cannot be started"
        ))),
        None => names.iter().try_for_each(|name| database.roster().solver(name.trim()).map(drop)),
    }
}

impl Arguments {
    pub(super) fn run(self, database: &Database, out: &mut dyn Write) -> Result<Done> {
        database.snapshot()?;
        check_runnable(database, &self.runs.solvers)?;
        let mut chosen = self.runs.solvers.clone();
        if chosen.is_empty() {
            chosen = database.roster().defaults()?.into_iter().map(|solver| solver.name).collect();
        }
        let solving = SolverOptions {
            settings: Settings { full_limits: true, ..self.runs.settings() },
            chosen,
            no_solve: false,
        };
        let options = QueryOptions { solving, format: self.format, ..QueryOptions::default() };
        database.query(&self.instances.query("Extract ResultsTable"), &options, out).map(Done::unless)
    }
}
