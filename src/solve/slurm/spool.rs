//! The folder through which the submitter of a campaign and its workers talk. Each file has one writer,
//! so no lock is needed across machines.

use std::fs;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::error::{AtPath, Error, Result};
use crate::solve::campaign::Missing;
use crate::solve::{Cluster, Settings};
use crate::store::{SPOOLS, entries, replace_file};

const ORDER: &str = "order.json";
const RUNS: &str = "runs.json";

/// How the runs of a campaign are to be done.
#[derive(Serialize, Deserialize)]
pub(super) struct Order {
    pub(super) config: Config,
    pub(super) settings: Settings,
    pub(super) cluster: Cluster,
    /// Names and versions.
    pub(super) solvers: Vec<(String, String)>,
    /// Relative paths in the configuration start here.
    pub(super) directory: PathBuf,
}

pub(super) struct Spool {
    pub(super) folder: PathBuf,
}

impl Spool {
    pub(super) fn create(store: &Path, order: &Order, runs: &[Missing]) -> Result<Spool> {
        let spool =
            Spool { folder: store.join(SPOOLS).join(format!("smtquery-{:016x}", rand::random::<u64>())) };
        for part in ["tasks", "results", "logs"] {
            fs::create_dir_all(spool.folder.join(part)).at(&spool.folder)?;
        }
        spool.write(RUNS, &runs)?;
        spool.write(ORDER, order).map(|()| spool)
    }

    /// The campaigns that have not been collected to their end.
    pub(super) fn all(store: &Path) -> Result<Vec<Spool>> {
        let folders = entries(&store.join(SPOOLS))?.into_iter().filter(|folder| folder.join(ORDER).exists());
        Ok(folders.map(|folder| Spool { folder }).collect())
    }

    /// Also that of its jobs.
    pub(super) fn name(&self) -> String {
        self.folder.file_name().unwrap_or_default().to_string_lossy().into()
    }

    pub(super) fn order(&self) -> Result<Order> {
        self.read(ORDER)
    }

    pub(super) fn runs(&self) -> Result<Vec<Missing>> {
        self.read(RUNS)
    }

    pub(super) fn task(&self, number: usize) -> Result<Vec<Missing>> {
        self.read(&format!("tasks/{number}.json"))
    }

    /// Returns the number of the first. Numbers go on from those of earlier submissions.
    pub(super) fn add_tasks(&self, tasks: &[&[Missing]]) -> Result<usize> {
        let first = entries(&self.folder.join("tasks"))?.len();
        tasks
            .iter()
            .zip(first..)
            .try_for_each(|(task, number)| self.write(&format!("tasks/{number}.json"), task))?;
        Ok(first)
    }

    pub(super) fn new_result_file(&self) -> PathBuf {
        self.folder.join(format!("results/{:016x}.jsonl", rand::random::<u64>()))
    }

    pub(super) fn result_files(&self) -> Result<Vec<PathBuf>> {
        entries(&self.folder.join("results"))
    }

    /// The last line that a worker or Slurm wrote to a log.
    pub(super) fn last_complaint(&self) -> Option<String> {
        let mut logs = entries(&self.folder.join("logs")).ok()?;
        logs.sort_by_key(|log| log.metadata().and_then(|log| log.modified()).ok());
        logs.iter().rev().find_map(|log| Some(fs::read_to_string(log).ok()?.lines().last()?.to_owned()))
    }

    pub(super) fn remove(&self) -> Result<()> {
        // Without its order, what a failure leaves of the folder is no campaign.
        fs::remove_file(self.folder.join(ORDER)).at(&self.folder)?;
        _ = fs::remove_dir_all(&self.folder);
        Ok(())
    }

    fn write(&self, name: &str, value: &impl Serialize) -> Result<()> {
        replace_file(&self.folder.join(name), &serde_json::to_vec(value).map_err(Error::failed)?)
    }

    fn read<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let path = self.folder.join(name);
        serde_json::from_slice(&fs::read(&path).at(&path)?).map_err(|cause| Error::input(&path, cause))
    }
}
