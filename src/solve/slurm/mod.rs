//! Campaigns on a Slurm cluster. The store and this program must lie on a file system that the nodes share.

mod collect;
mod scheduler;
mod spool;
mod submit;

use std::num::NonZeroUsize;
use std::path::Path;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::campaign::Missing;
use super::{Campaign, Roster, Settings};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::store::{Journal, Snapshot};
use collect::Collector;
use spool::{Order, Spool};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Cluster {
    /// For `sbatch`.
    pub(crate) options: Vec<String>,
    /// The runs of one task.
    pub(crate) pack: Option<NonZeroUsize>,
    /// The tasks of an array that may run together.
    pub(crate) at_once: Option<NonZeroUsize>,
    /// Submits, and does not wait.
    pub(crate) detach: bool,
}

/// Fetches the results of the submitted campaigns into journals, and submits again what ended undone.
pub(crate) fn collect(snapshot: &Snapshot, wait: bool, progress: &Progress) -> Result<()> {
    Spool::all(&snapshot.folder)?.iter().try_for_each(|spool| attend(spool, snapshot, wait, progress))
}

fn attend(spool: &Spool, snapshot: &Snapshot, wait: bool, progress: &Progress) -> Result<()> {
    let collector = Collector::new(spool, snapshot, progress)?;
    if collector.is_none() {
        progress.note(&format!("Another process is collecting {}.", spool.name()));
    }
    collector.map_or(Ok(()), |collector| collector.attend(wait))
}

impl Cluster {
    /// Has the runs of `campaign` done, but for those that an earlier submission is still to do.
    pub(crate) fn run(
        &self,
        campaign: &Campaign,
        snapshot: &Snapshot,
        config: &Config,
        progress: &Progress,
    ) -> Result<()> {
        // Without Slurm this fails before anything is written.
        scheduler::array_size()?;
        let mut submitted = HashSet::default();
        for spool in Spool::all(&snapshot.folder)? {
            submitted.extend(spool.runs()?.into_iter().map(|(formula, solver, _)| (formula, solver)));
        }
        let is_new = |(formula, solver, _): &Missing| !submitted.contains(&(*formula, solver.clone()));
        let runs: Vec<Missing> = campaign.missing().filter(is_new).collect();
        if runs.is_empty() {
            progress.note("They are all submitted already.");
            return Ok(());
        }
        let order = Order {
            config: config.clone(),
            settings: Settings { jobs: Some(NonZeroUsize::MIN), ..campaign.settings.clone() },
            cluster: self.clone(),
            solvers: campaign.solvers().map(|solver| (solver.name.clone(), solver.version.clone())).collect(),
            directory: std::env::current_dir().map_err(Error::failed)?,
        };
        attend(&Spool::create(&snapshot.folder, &order, &runs)?, snapshot, !self.detach, progress)
    }
}

/// Does one task, on a node. `folder` is that of its campaign.
pub(crate) fn work(folder: &Path, task: usize, progress: &Progress) -> Result<()> {
    let spool = Spool { folder: folder.into() };
    let (order, store) = (spool.order()?, folder.join("../.."));
    let roster = Roster { config: &order.config, store: &store, progress };
    let same = |(name, version): &(String, String)| match roster.solver(name)? {
        solver if solver.version == *version => Ok(solver),
        solver => Err(Error::Program(format!(
            "{name} has version {} on this node, and {version} was submitted",
            solver.version
        ))),
    };
    let solvers = order.solvers.iter().map(same).collect::<Result<Vec<_>>>()?;
    let campaign = Campaign::of(spool.task(task)?, &solvers, &order.settings);
    campaign.run(
        &Snapshot::open(&store)?,
        Journal::at(spool.new_result_file())?,
        &roster.verifiers()?,
        progress,
    )
}
