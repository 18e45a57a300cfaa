//! The folder through which the submitter of a campaign and its workers talk. Each file has one writer,
//! so no lock is needed across machines.

use std::fs;
use std::path::{Path, PathBuf};

use files::{AtPath, FileError, entries, replace_file};
use results::Build;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Cluster, FOLDER};
use crate::campaign::{Counts, MissingRun, Undone};
use crate::{Config, Error, Result, RunOptions};

const SUBMISSION: &str = "submission.json";
const RUNS: &str = "runs.json";

/// How the runs of a campaign are to be done.
#[derive(Serialize, Deserialize)]
pub(super) struct Submission {
    pub(super) config: Config,
    pub(super) options: RunOptions,
    pub(super) cluster: Cluster,
    pub(super) solvers: Vec<Submitted>,
    /// With these, trials stop early.
    pub(super) counts: Option<Counts>,

    /// Relative paths in the configuration start here.
    pub(super) directory: PathBuf,
}

/// A solver as the submitter knows it.
#[derive(Serialize, Deserialize)]
pub(super) struct Submitted {
    pub(super) name: String,
    /// What its files were on the submitter's machine.
    pub(super) installed: Build,
    /// Its runs are stored under these. A label may have made another build of the same files.
    pub(super) build: Build,
    pub(super) stored_arguments: String,
}

pub(super) struct CampaignFolder {
    pub(super) path: PathBuf,
}

impl CampaignFolder {
    pub(super) fn create(
        store: &Path,
        submission: &Submission,
        runs: &[MissingRun],
    ) -> Result<CampaignFolder> {
        let folder = CampaignFolder {
            path: store.join(FOLDER).join(format!("smtquery-{:016x}", rand::random::<u64>())),
        };
        for part in ["tasks", "results", "logs"] {
            fs::create_dir_all(folder.path.join(part)).at(&folder.path)?;
        }
        folder.write(RUNS, &runs)?;
        folder.write(SUBMISSION, submission).map(|()| folder)
    }

    /// The campaigns that have not been collected to their end.
    pub(super) fn all(store: &Path) -> Result<Vec<CampaignFolder>> {
        let folders =
            entries(&store.join(FOLDER))?.into_iter().filter(|folder| folder.join(SUBMISSION).exists());
        Ok(folders.map(|path| CampaignFolder { path }).collect())
    }

    /// Its jobs have the same name.
    pub(super) fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into()
    }

    pub(super) fn submission(&self) -> Result<Submission> {
        self.read(SUBMISSION)
    }

    pub(super) fn runs(&self) -> Result<Vec<MissingRun>> {
        self.read(RUNS)
    }

    pub(super) fn task(&self, number: usize) -> Result<Vec<MissingRun>> {
        self.read(&format!("tasks/{number}.json"))
    }

    /// Returns the number of the first. Numbers go on from those of earlier submissions.
    pub(super) fn add_tasks(&self, tasks: &[&[MissingRun]]) -> Result<usize> {
        let first = entries(&self.path.join("tasks"))?.len();
        tasks
            .iter()
            .zip(first..)
            .try_for_each(|(task, number)| self.write(&format!("tasks/{number}.json"), task))?;
        Ok(first)
    }

    pub(super) fn new_result_file(&self) -> PathBuf {
        self.path.join(format!("results/{:016x}.jsonl", rand::random::<u64>()))
    }

    /// Tells the submitter that these runs will never come.
    pub(super) fn add_undone(&self, task: usize, undone: &Undone) -> Result<()> {
        self.write(&format!("undone-{task}.json"), undone)
    }

    pub(super) fn undone(&self) -> Result<Undone> {
        let mut all = Undone::default();
        for path in entries(&self.path)? {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if name.starts_with("undone-") && name.ends_with(".json") {
                let Undone { unprintable, spared } = self.read(&name)?;
                all.unprintable.extend(unprintable);
                all.spared.extend(spared);
            }
        }
        Ok(all)
    }

    pub(super) fn result_files(&self) -> Result<Vec<PathBuf>> {
        Ok(entries(&self.path.join("results"))?)
    }

    /// The last line that a worker or Slurm wrote to a log.
    pub(super) fn last_complaint(&self) -> Option<String> {
        let mut logs = entries(&self.path.join("logs")).ok()?;
        logs.sort_by_key(|log| log.metadata().and_then(|log| log.modified()).ok());
        logs.iter().rev().find_map(|log| Some(fs::read_to_string(log).ok()?.lines().last()?.to_owned()))
    }

    pub(super) fn remove(&self) -> Result<()> {
        // Without its submission, what a failure leaves of the folder is no campaign.
        fs::remove_file(self.path.join(SUBMISSION)).at(&self.path)?;
        _ = fs::remove_dir_all(&self.path);
        Ok(())
    }

    fn write(&self, name: &str, value: &impl Serialize) -> Result<()> {
        Ok(replace_file(&self.path.join(name), &serde_json::to_vec(value).map_err(Error::other)?)?)
    }

    fn read<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let path = self.path.join(name);
        Ok(serde_json::from_slice(&fs::read(&path).at(&path)?)
            .map_err(|cause| FileError::content(&path, cause))?)
    }
}
