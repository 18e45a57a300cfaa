//! Runs as they end, as JSON lines in a file that has one writer.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use files::{AtPath, FileError};
use indexmap::IndexMap;
use results::{Answers, Purpose, Run, State};

use crate::{Error, Result};

/// A killed process loses nothing; a power cut loses at most the runs of this span.
const SYNC_EVERY: Duration = Duration::from_secs(2);

/// Its file is locked while it lives, which tells other writers that the campaign still runs.
pub struct Journal {
    path: PathBuf,
    file: File,
    synced: Instant,
}

impl Journal {
    /// The folder of a store that holds its journals.
    pub const FOLDER: &str = "journals";

    /// A new journal of the store in `store`.
    pub fn create(store: &Path) -> Result<Journal> {
        let folder = store.join(Journal::FOLDER);
        fs::create_dir_all(&folder).at(&folder)?;
        // It gets its real name only once it is locked, or another writer could take it for abandoned.
        let draft = folder.join(format!("{:016x}.draft", rand::random::<u64>()));
        let file = File::create_new(&draft).at(&draft)?;
        let path = draft.with_extension("jsonl");
        files::try_lock(&file).and_then(|_| fs::rename(&draft, &path)).at(&path)?;
        Ok(Journal { path, file, synced: Instant::now() })
    }

    /// Whether a campaign is running on the store in `store`.
    pub fn is_any_open(store: &Path) -> Result<bool> {
        let is_open =
            |path: &PathBuf| File::open(path).and_then(|file| files::is_locked(&file)).unwrap_or(false);
        Ok(files::entries(&store.join(Journal::FOLDER))?.iter().any(is_open))
    }

    /// One outside the store's own journals. No other writer takes it over, so it needs no lock.
    pub(crate) fn at(path: PathBuf) -> Result<Journal> {
        Ok(Journal { file: File::create_new(&path).at(&path)?, path, synced: Instant::now() })
    }

    pub(crate) fn append(&mut self, run: &Run) -> Result<()> {
        let line = serde_json::to_string(run).map_err(Error::other)? + "\n";
        self.file.write_all(line.as_bytes()).at(&self.path)?;
        if self.synced.elapsed() > SYNC_EVERY { self.sync() } else { Ok(()) }
    }

    pub(crate) fn sync(&mut self) -> Result<()> {
        self.synced = Instant::now();
        Ok(self.file.sync_data().at(&self.path)?)
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        // A child that was forked meanwhile shares the lock until it starts its program.
        _ = files::unlock(&self.file);
    }
}

/// The runs of a journal. A last line without its end was torn by a crash, or is being written, and is left out.
pub fn read_journal(path: &Path) -> Result<Vec<Run>> {
    read_open_journal(&File::open(path).at(path)?, path)
}

/// The same from its open `file`, which other threads may be reading too.
pub fn read_open_journal(file: &File, path: &Path) -> Result<Vec<Run>> {
    let mut text = vec![0; file.metadata().at(path)?.len() as usize];
    file.read_exact_at(&mut text, 0).at(path)?;
    let lines = text.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n"));
    let run = |(line, number)| {
        let damaged = |cause| {
            FileError::content(path, format!("line {number} is damaged ({cause}); delete it to go on"))
        };
        Ok(serde_json::from_slice::<Run>(line).map_err(damaged)?)
    };
    Ok(with_checkpoints_merged(lines.zip(1..).map(run).collect::<Result<_>>()?))
}

/// The id of the checkpoint of the separate run `run`.
pub(super) fn checkpoint_id(run: &str) -> String {
    format!("{run}-checkpoint")
}

/// A separate run leaves a checkpoint for each answer. They become one, or none once the run itself is there.
fn with_checkpoints_merged(lines: Vec<Run>) -> Vec<Run> {
    let mut runs = Vec::with_capacity(lines.len());
    let mut checkpoints: IndexMap<String, Run> = IndexMap::new();
    for run in lines {
        if run.state != State::Checkpoint {
            if run.purpose == Purpose::SEPARATE {
                checkpoints.swap_remove(&checkpoint_id(&run.id));
            }
            runs.push(run);
        } else if let Some(Run { answers: Answers::ByQuery(earlier), .. }) = checkpoints.get_mut(&run.id) {
            earlier.extend_from_slice(run.queries());
        } else {
            checkpoints.insert(run.id.clone(), run);
        }
    }

    runs.extend(checkpoints.into_values());
    runs
}
