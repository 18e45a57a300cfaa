use std::io::Write;
use std::num::NonZeroUsize;

use clap::ArgGroup;

use super::Done;
use super::options::Runs;
use crate::database::{Database, QueryOptions, SolverOptions};
use crate::error::{Error, Result};
use crate::extract::Format;
use crate::solve::{Cluster, Settings};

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
    #[command(flatten)]
    slurm: Slurm,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Slurm", group = ArgGroup::new("cluster").args(["slurm", "collect"]))]
struct Slurm {
    /// Do the runs on a Slurm cluster, as job arrays; --jobs then limits the running tasks of each
    #[arg(long)]
    slurm: bool,
    /// Only fetch the results of earlier submissions, and submit again what failed tasks left
    #[arg(long)]
    collect: bool,
    /// Do not wait for the jobs
    #[arg(long, requires = "cluster")]
    detach: bool,
    /// The partition of the jobs
    #[arg(long, value_name = "NAME", requires = "slurm")]
    partition: Option<String>,
    /// The account that the jobs are charged to
    #[arg(long, value_name = "NAME", requires = "slurm")]
    account: Option<String>,
    /// The runs of one task [default: what takes 2 to 30 minutes if all reach their limit]
    #[arg(long, value_name = "N", requires = "slurm")]
    pack: Option<NonZeroUsize>,
    /// Further options for sbatch
    #[arg(last = true, value_name = "SBATCH OPTION", requires = "slurm")]
    options: Vec<String>,
}

impl Slurm {
    fn cluster(self, at_once: Option<NonZeroUsize>) -> Option<Cluster> {
        let named = [("partition", self.partition), ("account", self.account)];
        let named = named.into_iter().filter_map(|(option, value)| Some(format!("--{option}={}", value?)));
        let options = named.chain(self.options).collect();
        self.slurm.then_some(Cluster { options, pack: self.pack, at_once, detach: self.detach })
    }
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
        if self.slurm.slurm || self.slurm.collect {
            database.collect(!self.slurm.detach)?;
        }
        if self.slurm.collect {
            return Ok(Done::Fully);
        }
        let mut chosen = self.runs.solvers.clone();
        if chosen.is_empty() {
            chosen = database.roster().defaults()?.into_iter().map(|solver| solver.name).collect();
        }
        let settings = Settings { full_limits: true, ..self.runs.settings() };
        let solving =
            SolverOptions { cluster: self.slurm.cluster(settings.jobs), settings, chosen, no_solve: false };
        let options = QueryOptions { solving, format: self.format, ..QueryOptions::default() };
        database.query(&self.instances.query("Extract ResultsTable"), &options, out).map(Done::unless)
    }
}
