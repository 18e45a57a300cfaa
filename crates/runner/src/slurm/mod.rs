//! Campaigns on a Slurm cluster. The store and this program must lie on a file system that the nodes share.

mod collect;
mod folder;
mod scheduler;
mod submit;

use std::borrow::Cow;
use std::num::NonZeroUsize;
use std::path::Path;

use collect::Collector;
use folder::{CampaignFolder, Submission};
use foldhash::HashSet;
use progress::Progress;
use serde::{Deserialize, Serialize};

use crate::campaign::MissingRun;
use crate::slurm::folder::Submitted;
use crate::{Campaign, Config, Definitions, Error, Journal, Result, RunOptions, Solver, Store};

/// The folder of a store that holds a folder for each campaign on a cluster.
pub const FOLDER: &str = "slurm";

/// How runs are submitted to a Slurm cluster. Start from `default()` and set the fields that you need.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cluster {
    /// For `sbatch`.
    pub options: Vec<String>,
    /// The runs of one task.
    pub pack: Option<NonZeroUsize>,
    /// The tasks of an array that may run together.
    pub at_once: Option<NonZeroUsize>,
    /// Submits, and does not wait.
    pub detach: bool,
}

/// Fetches the results of the submitted campaigns into journals, and submits again what ended undone.
pub fn collect(store: &dyn Store, wait: bool, progress: &Progress) -> Result<()> {
    CampaignFolder::all(store.folder())?
        .iter()
        .try_for_each(|folder| collect_one(folder, store, wait, progress))
}

fn collect_one(folder: &CampaignFolder, store: &dyn Store, wait: bool, progress: &Progress) -> Result<()> {
    let collector = Collector::new(folder, store, progress)?;
    if collector.is_none() {
        progress.note(&format!("Another process is collecting {}.", folder.name()));
    }
    collector.map_or(Ok(()), |collector| collector.follow_to_end(wait))
}

/// Has the runs of `campaign` done, but for those that an earlier submission is still to do.
pub fn run(
    cluster: &Cluster,
    campaign: &Campaign,
    store: &dyn Store,
    config: &Config,
    progress: &Progress,
) -> Result<()> {
    // Without Slurm this fails before anything is written.
    scheduler::array_size(cluster)?;
    let mut submitted = HashSet::default();
    for folder in CampaignFolder::all(store.folder())? {
        if folder.submission()?.options.purpose == campaign.options.purpose {
            submitted.extend(folder.runs()?.into_iter().map(|(formula, solver, _)| (formula, solver)));
        }
    }
    let is_new = |(formula, solver, _): &MissingRun| !submitted.contains(&(*formula, solver.clone()));
    let runs: Vec<MissingRun> = campaign.missing().filter(is_new).collect();
    if runs.is_empty() {
        progress.note("They are all submitted already.");
        return Ok(());
    }
    let submitted_as = |solver: &Solver| Submitted {
        name: solver.name.clone(),
        installed: solver.installed.clone(),
        build: solver.build.clone(),
        stored_arguments: solver.stored_arguments.clone(),
    };
    let submission = Submission {
        config: config.clone(),
        options: RunOptions { jobs: Some(NonZeroUsize::MIN), ..campaign.options.clone() },
        cluster: cluster.clone(),
        solvers: campaign.chosen.iter().map(submitted_as).collect(),
        counts: campaign.counts(),
        directory: std::env::current_dir().map_err(Error::other)?,
    };
    collect_one(
        &CampaignFolder::create(store.folder(), &submission, &runs)?,
        store,
        !cluster.detach,
        progress,
    )
}

/// Does one task, on a node. `path` is the folder of its campaign in `store`.
pub fn work(store: &dyn Store, path: &Path, task: usize, progress: &Progress) -> Result<()> {
    let folder = CampaignFolder { path: path.into() };
    let submission = folder.submission()?;
    let definitions = Definitions {
        config: Cow::Borrowed(&submission.config),
        store: store.folder(),
        progress,
        examined: Default::default(),
    };
    let same = |Submitted { name, installed, build, stored_arguments }: &Submitted| match definitions
        .solver(name)?
    {
        solver if solver.installed == *installed => {
            Ok(Solver { build: build.clone(), stored_arguments: stored_arguments.clone(), ..solver })
        }
        solver => Err(Error::Program(format!(
            "{name} has version {} on this node, and {} was submitted",
            solver.installed.0, installed.0
        ))),
    };

    let solvers = submission.solvers.iter().map(same).collect::<Result<Vec<_>>>()?;
    let campaign = Campaign::of(folder.task(task)?, submission.counts.clone(), &solvers, &submission.options);
    let journal = Journal::at(folder.new_result_file())?;
    let undone = campaign.run(
        store,
        journal,
        definitions.checkers_for(submission.options.purpose, &solvers)?,
        progress,
    )?;
    if undone.unprintable.is_empty() && undone.spared.is_empty() {
        Ok(())
    } else {
        folder.add_undone(task, &undone)
    }
}
