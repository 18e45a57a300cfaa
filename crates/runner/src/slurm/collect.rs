//! Brings the results of a campaign into the store, and submits again what its tasks left undone.

use std::fs::File;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use files::AtPath;
use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use progress::{DiagnosticKind, Progress};
use wording::counted;

use super::folder::{CampaignFolder, Submission};
use super::scheduler;
use super::submit::submit;
use crate::campaign::MissingRun;
use crate::{Error, Journal, Result, Store, read_journal};

/// So many submissions in a row may bring no result.
const FRUITLESS: usize = 2;

/// The controller is asked less and less often, down to this.
const LONGEST_PAUSE: Duration = Duration::from_secs(20);

pub(super) struct Collector<'a> {
    folder: &'a CampaignFolder,
    submission: Submission,
    progress: &'a Progress,
    left: IndexSet<MissingRun>,
    /// The runs that the store has, in case an earlier collector died.
    stored: HashSet<String>,
    /// How long each result file was when it was last read.
    seen: HashMap<PathBuf, u64>,
    journal: Journal,
    /// Keeps a second submitter from collecting the same runs.
    _lock: File,
}

impl<'a> Collector<'a> {
    /// `None` if another process is collecting.
    pub(super) fn new(
        folder: &'a CampaignFolder,
        store: &dyn Store,
        progress: &'a Progress,
    ) -> Result<Option<Self>> {
        let lock = File::create(folder.path.join("lock")).at(&folder.path)?;
        if !files::try_lock(&lock).at(&folder.path)? {
            return Ok(None);
        }

        let submission = folder.submission()?;
        let left = folder.runs()?.into_iter().collect();
        let stored = store.run_ids()?;
        let seen = HashMap::default();
        let journal = Journal::create(store.folder())?;
        Ok(Some(Collector { folder, submission, progress, left, stored, seen, journal, _lock: lock }))
    }

    /// Returns how many runs came in.
    fn merge(&mut self) -> Result<usize> {
        let before = self.left.len();
        for file in self.folder.result_files()? {
            let length = file.metadata().at(&file)?.len();
            if self.seen.insert(file.clone(), length) == Some(length) {
                continue;
            }
            // A task that Slurm started twice has done some runs twice.
            for run in read_journal(&file)? {
                let missing = (run.formula, run.solver.clone(), run.repetition);
                if self.left.swap_remove(&missing) && !self.stored.contains(&run.id) {
                    self.journal.append(&run)?;
                }
            }
        }
        let undone = self.folder.undone()?;
        undone.spared.iter().for_each(|spared| _ = self.left.swap_remove(spared));
        for (formula, why) in undone.unprintable {
            if self.left.iter().any(|run| run.0 == formula) {
                self.left.retain(|run| run.0 != formula);
                self.progress.report(
                    DiagnosticKind::LeftOut,
                    &format!("the formula {} is left out: {why}", formula.0),
                );
            }
        }
        Ok(before - self.left.len())
    }

    /// Collects until the campaign is complete, or unless `wait` only what is there. Ctrl-C cancels the jobs.
    /// A campaign whose first submission is refused, or whose tasks bring nothing, is given up.
    pub(super) fn follow_to_end(mut self, wait: bool) -> Result<()> {
        let outcome = self.follow(wait);
        match outcome {
            Ok(()) if !self.left.is_empty() => {
                let left = counted(self.left.len(), "run");
                let name = self.folder.name();
                self.progress.note(&format!(
                    "{name} has {left} to go; `smtquery solve --collect` fetches the results."
                ));
                return Ok(());
            }
            Ok(()) => self.folder.undone()?.tell_spared(self.progress),
            // Nothing is queued then.
            Err(Error::Usage(_)) => {}
            Err(Error::Interrupted(_)) => {
                scheduler::cancel(&self.submission.cluster, &self.folder.name())?;
                self.merge()?;
            }
            Err(other) => return Err(other),
        }
        self.journal.sync()?;
        self.folder.remove().and(outcome)
    }

    fn follow(&mut self, wait: bool) -> Result<()> {
        let task = self.progress.start("runs", Some(self.left.len()));
        let mut fruitless = 0;
        let mut pause = Duration::from_millis(500);
        loop {
            // Asked first: whatever a job that has left the queue wrote is then merged below.
            let queued = scheduler::is_queued(&self.submission.cluster, &self.folder.name())?;
            let merged = self.merge()?;
            task.advance(merged)?;
            fruitless = if merged > 0 { 0 } else { fruitless };
            if self.left.is_empty() {
                return Ok(());
            }
            if !queued && self.submit_rest(fruitless)? {
                fruitless += 1;
            }
            if !wait {
                return Ok(());
            }
            let start = Instant::now();
            while start.elapsed() < pause {
                self.progress.go_on()?;
                std::thread::sleep(Duration::from_millis(50));
            }
            pause = pause.mul_f64(1.2).min(LONGEST_PAUSE);
        }
    }

    /// Gives whether the cluster took any task.
    fn submit_rest(&mut self, fruitless: usize) -> Result<bool> {
        if fruitless >= FRUITLESS {
            let complaint = self.folder.last_complaint().unwrap_or_else(|| "they wrote no log".into());
            return Err(Error::Usage(format!("the Slurm tasks keep ending without a result: {complaint}")));
        }
        self.left.sort_unstable();
        let runs: Vec<MissingRun> = self.left.iter().cloned().collect();
        let has_results = !self.seen.is_empty();
        submit(self.folder, &self.submission, &runs, self.progress).map_err(|error| match error {
            Error::Program(why) if has_results => Error::Program(format!(
                "{why}; `smtquery solve --collect` submits the other {} again, and deleting {} gives them up",
                counted(runs.len(), "run"),
                self.folder.path.display()
            )),
            Error::Program(why) => Error::Usage(why),
            other => other,
        })
    }
}
