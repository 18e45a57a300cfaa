//! Runs as they finish: each campaign appends JSON lines to a file of its own, which later becomes a segment.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use datafusion::arrow::array::RecordBatch;
use serde::{Deserialize, Serialize};

use super::{FormulaId, Snapshot, Table, Transaction, from_records};
use crate::error::{AtPath, Error, Result};

pub(super) const FOLDER: &str = "journals";

/// Holds a folder for each campaign on a cluster.
pub(crate) const SPOOLS: &str = "slurm";

/// A killed process loses nothing; a power cut loses at most the runs of this span.
const SYNC_EVERY: Duration = Duration::from_secs(2);

/// A row of `runs`, with its rows of `stats`. `schemas/runs.toml` describes the fields.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Run {
    pub(crate) run: String,
    pub(crate) formula: FormulaId,
    pub(crate) solver: String,
    pub(crate) version: String,
    pub(crate) arguments: String,
    pub(crate) rlimit: Option<i64>,
    pub(crate) result: String,
    pub(crate) seconds: Option<f64>,
    pub(crate) time_limit: Option<f64>,
    pub(crate) memory_limit: Option<i64>,
    pub(crate) model_check: Option<String>,
    pub(crate) cpu_seconds: Option<f64>,
    pub(crate) peak_memory: Option<i64>,
    pub(crate) repetition: i64,
    pub(crate) started: f64,
    pub(crate) host: Option<String>,
    pub(crate) model: Option<String>,
    pub(crate) model_checker: Option<String>,
    pub(crate) output: Option<String>,
    pub(crate) input_sha256: Option<String>,
    pub(crate) outdated: bool,
    pub(crate) stats: BTreeMap<String, f64>,
}

impl Run {
    /// The rows that `runs` add to `table`, which is `runs` or `stats`.
    pub(crate) fn batch(table: Table, runs: &[Run]) -> Result<RecordBatch> {
        if table == Table::Runs {
            return from_records(table.schema(), runs);
        }
        let stats = runs.iter().flat_map(|run| {
            run.stats.iter().map(move |(statistic, value)| {
                serde_json::json!({ "run": run.run, "formula": run.formula, "solver": run.solver, "statistic": statistic, "value": value })
            })
        });
        from_records(table.schema(), &stats.collect::<Vec<_>>())
    }
}

/// Its file is locked while it lives, which tells other writers that the campaign still runs.
pub(crate) struct Journal {
    path: PathBuf,
    file: File,
    synced: Instant,
}

impl Journal {
    pub(crate) fn create(snapshot: &Snapshot) -> Result<Journal> {
        let folder = snapshot.folder.join(FOLDER);
        fs::create_dir_all(&folder).at(&folder)?;
        // It gets its real name only once it is locked, or another writer could take it for abandoned.
        let draft = folder.join(format!("{:016x}.draft", rand::random::<u64>()));
        let file = File::create_new(&draft).at(&draft)?;
        let path = draft.with_extension("jsonl");
        file.lock().and_then(|()| fs::rename(&draft, &path)).at(&path)?;
        Ok(Journal { path, file, synced: Instant::now() })
    }

    /// One outside the store's own journals. Nothing absorbs it, so it needs no lock.
    pub(crate) fn at(path: PathBuf) -> Result<Journal> {
        Ok(Journal { file: File::create_new(&path).at(&path)?, path, synced: Instant::now() })
    }

    pub(crate) fn append(&mut self, run: &Run) -> Result<()> {
        let line = serde_json::to_string(run).map_err(Error::failed)? + "\n";
        self.file.write_all(line.as_bytes()).at(&self.path)?;
        if self.synced.elapsed() > SYNC_EVERY { self.sync() } else { Ok(()) }
    }

    pub(crate) fn sync(&mut self) -> Result<()> {
        self.synced = Instant::now();
        self.file.sync_data().at(&self.path)
    }
}

/// What `folder` holds; nothing if it does not exist.
pub(crate) fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        other => other.at(folder)?.map(|entry| Ok(entry.at(folder)?.path())).collect(),
    }
}

/// The runs of a journal. A last line without its end was torn by a crash, or is being written.
pub(crate) fn read_journal(path: &Path) -> Result<Vec<Run>> {
    let text = fs::read(path).at(path)?;
    let lines = text.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n"));
    let run = |(index, line)| {
        serde_json::from_slice(line).map_err(|cause| {
            Error::input(path, format!("line {} is damaged ({cause}); delete it to go on", index + 1))
        })
    };
    lines.enumerate().map(run).collect()
}

impl Drop for Journal {
    fn drop(&mut self) {
        // A child that was forked meanwhile shares the lock until it starts its program.
        _ = self.file.unlock();
    }
}

impl Snapshot {
    /// The journals whose runs are in no segment, relative to the store.
    pub(crate) fn journals(&self) -> Result<Vec<String>> {
        let paths = entries(&self.folder.join(FOLDER))?;
        let files = paths.iter().filter_map(|path| Some(format!("{FOLDER}/{}", path.file_name()?.display())));
        Ok(files
            .filter(|file| file.ends_with(".jsonl") && !self.manifest.retired.contains_key(file))
            .collect())
    }

    pub(crate) fn read_journal(&self, file: &str) -> Result<Vec<Run>> {
        read_journal(&self.folder.join(file))
    }

    /// Whether a campaign, here or on a cluster, may yet bring runs.
    pub(crate) fn awaits_runs(&self) -> Result<bool> {
        Ok(!self.journals()?.is_empty() || !entries(&self.folder.join(SPOOLS))?.is_empty())
    }
}

impl Transaction {
    pub(crate) fn append_runs(&mut self, mut runs: Vec<Run>) -> Result<()> {
        runs.sort_by_key(|run| run.formula);
        for table in [Table::Runs, Table::Stats] {
            let batches =
                runs.chunks(16_384).map(|chunk| Run::batch(table, chunk)).collect::<Result<Vec<_>>>()?;
            self.append(table, &batches)?;
        }
        Ok(())
    }

    /// Moves the runs of campaigns that have ended into segments.
    pub(crate) fn absorb_journals(&mut self) -> Result<()> {
        for file in self.snapshot.journals()? {
            let path = self.snapshot.folder.join(&file);
            if File::open(&path).at(&path)?.try_lock_shared().is_ok() {
                self.append_runs(self.snapshot.read_journal(&file)?)?;
                self.retire(file);
            }
        }
        Ok(())
    }
}
