use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::ArgGroup;

use super::hints::Hints;
use super::options::{Runs, Selection};
use super::{Done, ingest, print};
use crate::qlang::quoted;
use crate::{Cluster, Database, Format, Result, SolverOptions};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Files, folders, archives or sets, as for --from. What the store has nothing of is ingested first
    #[arg(value_name = "PATH", conflicts_with = "from")]
    places: Vec<String>,
    #[command(flatten)]
    selection: Selection,
    /// How the table of results is printed
    #[arg(long, default_value = "table")]
    format: Format,
    /// Name the build of each solver, as with a commit; NAME@TEXT then names its results
    #[arg(long, value_name = "TEXT")]
    label: Option<String>,
    /// Get the core of each unsat answer, and have a solver of another family check it
    #[arg(long)]
    check_unsat: bool,
    /// Also do up to N trials of each instance, and print the table of `Extract Stability`
    #[arg(long, value_name = "N")]
    trials: Option<NonZeroUsize>,
    /// Only this query of each script counts in a trial, from 1
    #[arg(long, value_name = "N", requires = "trials")]
    query: Option<NonZeroUsize>,
    #[command(flatten)]
    runs: Runs,
    #[command(flatten)]
    slurm: Slurm,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Slurm", group = ArgGroup::new("cluster").args(["slurm", "collect"]))]
pub(super) struct Slurm {
    /// Do the runs on a Slurm cluster, as job arrays; --jobs then limits the running tasks of each
    #[arg(long)]
    slurm: bool,
    /// Only fetch the results of earlier submissions, and submit again what failed tasks left
    #[arg(long)]
    pub(super) collect: bool,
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
    pub(super) fn cluster(self, at_once: Option<NonZeroUsize>) -> Option<Cluster> {
        let named = [("partition", self.partition), ("account", self.account)];
        let named = named.into_iter().filter_map(|(option, value)| Some(format!("--{option}={}", value?)));
        let mut cluster = Cluster::default();
        cluster.options = named.chain(self.options).collect();
        cluster.pack = self.pack;
        cluster.at_once = at_once;
        cluster.detach = self.detach;
        self.slurm.then_some(cluster)
    }
}

impl Arguments {
    pub(super) fn run(self, database: &Database, hints: &Hints, out: &mut dyn Write) -> Result<Done> {
        if self.slurm.collect {
            return database.collect_runs(!self.slurm.detach).map(|()| Done::Fully);
        }
        let mut options = SolverOptions {
            label: self.label,
            check_unsat: self.check_unsat,
            trials: self.trials,
            query: self.query,
            ..self.runs.options()
        };
        options.cluster = self.slurm.cluster(options.jobs);
        let ingested = ingest_new(database, &self.places)?;
        let mut instances = self.selection.instances();
        if !self.places.is_empty() {
            instances.from = Some(Vec::from_iter(self.places.iter().map(|place| in_qlang(place))).join(", "));
        }
        let done = print(database.solve(&instances, &options)?, self.format, out)?;
        if has_only_defaults(&options) {
            out.flush()?;
            hints.after_solve(&instances, options.timeout);
        }
        Ok(done.max(ingested))
    }
}

fn ingest_new(database: &Database, places: &[String]) -> Result<Done> {
    let paths = Vec::from_iter(places.iter().map(PathBuf::from).filter(|path| path.exists()));
    ingest::first(database, &database.unknown_paths(paths)?)
}

/// A path stays a path even where a set has its name.
fn in_qlang(place: &str) -> String {
    match Path::new(place).exists() {
        true => quoted(&Path::new(if place.contains('/') { "" } else { "." }).join(place).to_string_lossy()),
        false => place.into(),
    }
}

/// Whether a query would show the same runs with no flag but `--timeout`.
fn has_only_defaults(options: &SolverOptions) -> bool {
    let choices = [&options.solvers, &options.definitions, &options.set, &options.vary];
    choices.iter().all(|choice| choice.is_empty())
        && (options.queries, options.input, options.reuse) == Default::default()
        && (options.cpu_timeout, options.query_timeout, options.budget, options.rlimit) == Default::default()
        && options.trials.is_none()
        && options.cluster.is_none()
        && !options.rerun
}
