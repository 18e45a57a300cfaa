//! Changes to a store. They take the lock, write new files only, and appear at once when the manifest is renamed.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::compute::concat_batches;
use datafusion::arrow::datatypes::SchemaRef;
use files::{replace_file, sync};
use progress::Progress;
use rustix::fs::{Access, access};
use rustix::io::Errno;
use tempfile::TempDir;

use super::draft::Draft;
use super::manifest::{self, Manifest, Segment};
use super::{FormulaSet, Part, SegmentWriter, Snapshot, Table, remote};
use crate::error::{AtPath, Error, Result};

pub(super) const SEGMENTS: &str = "segments";
const LOCK: &str = "lock";

/// How long a replaced file stays for readers that still have the old manifest.
const GRACE: Duration = Duration::from_secs(3600);

/// Small segments are merged once this many have piled up.
const PILE: usize = 8;

/// Merging joins row groups until they take this much memory.
const GROUP_BYTES: usize = 8 << 20;

/// A row group of this size without compression gains nothing from being joined with others.
const COPIED_BYTES: usize = 1 << 20;

/// The right to write to a store.
struct Lock {
    store: PathBuf,
    _file: File,
}

impl Drop for Lock {
    /// Deletes the segments that are neither live nor retired. They were left by a writer that failed, as on a full
    /// disk, or merged before any reader saw them.
    fn drop(&mut self) {
        let Ok(manifest) = Manifest::read(&self.store) else { return };
        let draft = Draft::of(&self.store, &manifest);
        let needed = manifest.all_segments().chain(draft.iter().flat_map(Draft::segments));
        let live: BTreeSet<&String> = needed.map(|segment| &segment.file).collect();
        for entry in fs::read_dir(self.store.join(SEGMENTS)).into_iter().flatten().flatten() {
            let file = format!("{SEGMENTS}/{}", entry.file_name().to_string_lossy());
            if file.ends_with(".parquet") && !live.contains(&file) && !manifest.retired.contains_key(&file) {
                _ = fs::remove_file(entry.path());
            }
        }
    }
}

enum Guard {
    Lock(#[expect(dead_code, reason = "it acts when it is dropped")] Lock),
    Scratch(TempDir),
}

pub(crate) struct Transaction {
    /// The store with the changes so far.
    pub(crate) snapshot: Snapshot,
    /// The files that the store had before.
    before: BTreeSet<String>,
    /// The formulas whose runs or answers have changed. The commit judges them.
    pub(crate) unjudged: FormulaSet,
    /// Those with which the stored outcomes were judged.
    pub(super) judged_families: results::Families,
    guard: Guard,
}

impl Transaction {
    /// Makes an empty store in `folder` unless there is one.
    pub(crate) fn create_store(folder: &Path, progress: &Progress) -> Result<()> {
        Transaction::create_with(folder, Manifest::empty(), progress)
    }

    fn create_with(folder: &Path, manifest: Manifest, progress: &Progress) -> Result<()> {
        check_local(folder)?;
        let missing = || matches!(Manifest::read(folder), Err(Error::NoStore(_)));
        if missing() {
            fs::create_dir_all(folder).at(folder)?;
            let _lock = lock(folder, progress)?;
            if missing() {
                // A commit deletes the segments that the manifest does not list.
                if folder.join(SEGMENTS).exists() {
                    return Err(Error::input(
                        folder,
                        "the folder has `segments` but no `manifest.json`; restore it or use another --db",
                    ));
                }
                write_manifest(folder, &manifest)?;
            }
        }
        Ok(())
    }

    pub(crate) fn begin(folder: &Path, progress: &Progress) -> Result<Transaction> {
        check_local(folder)?;
        if Manifest::read(folder)?.published.is_some() {
            return Err(only_for_reading(folder));
        }
        Transaction::begin_on(folder, lock(folder, progress)?, Snapshot::open)
    }

    /// The same for a reader, who never waits: `None` if another writer is at work, or this user may not write.
    pub(crate) fn begin_if_free(folder: &Path) -> Result<Option<Transaction>> {
        if !may_write(folder) || !Manifest::read(folder).is_ok_and(|manifest| manifest.published.is_none()) {
            return Ok(None);
        }
        let file = lock_file(folder)?;
        let is_free = files::try_lock(&file).at(folder)?;
        is_free.then(|| Transaction::begin_on(folder, file, Snapshot::open)).transpose()
    }

    /// Begins a copy in `folder`, which must be empty or hold a store that `may_replace` accepts.
    pub(crate) fn begin_copy(
        folder: &Path,
        may_replace: impl Fn(&Snapshot) -> bool,
        progress: &Progress,
    ) -> Result<Transaction> {
        let is_free = |there: &Snapshot| there.manifest.generation == 0 || may_replace(there);
        let is_taken = || Err(Error::input(folder, "the folder is not empty; name a new one"));
        let has_files = files::entries(folder)?.iter().any(|entry| !entry.ends_with(LOCK));
        if has_files && !Snapshot::open_even_if_unfinished(folder).is_ok_and(|there| is_free(&there)) {
            return is_taken();
        }
        Transaction::create_with(folder, Manifest { is_unfinished: true, ..Manifest::empty() }, progress)?;
        // Another copy may have come first while we waited for the lock.
        let transaction =
            Transaction::begin_on(folder, lock(folder, progress)?, Snapshot::open_even_if_unfinished)?;
        if is_free(&transaction.snapshot) { Ok(transaction) } else { is_taken() }
    }

    fn begin_on(folder: &Path, locked: File, open: fn(&Path) -> Result<Snapshot>) -> Result<Transaction> {
        let guard = Guard::Lock(Lock { store: folder.into(), _file: locked });
        let snapshot = open(folder)?;
        fs::create_dir_all(folder.join(SEGMENTS)).at(folder)?;
        let before = snapshot.manifest.all_segments().map(|segment| segment.file.clone()).collect();
        let judged_families = snapshot.manifest.current_families();
        Ok(Transaction { snapshot, before, unjudged: FormulaSet::default(), judged_families, guard })
    }

    /// A transaction that writes to a temporary folder and is never committed. Its snapshot can be
    /// queried while it lives.
    pub(crate) fn scratch(snapshot: Snapshot) -> Result<Transaction> {
        Ok(Transaction::scratch_in(snapshot, TempDir::new().at(&std::env::temp_dir())?))
    }

    pub(super) fn scratch_in(snapshot: Snapshot, folder: TempDir) -> Transaction {
        Transaction {
            judged_families: snapshot.manifest.current_families(),
            snapshot,
            before: BTreeSet::new(),
            unjudged: FormulaSet::default(),
            guard: Guard::Scratch(folder),
        }
    }

    /// Ends a scratch transaction. Its files live as long as the folder does.
    pub(super) fn into_scratch_files(mut self) -> Result<(Snapshot, TempDir)> {
        self.judge()?;

        match self.guard {
            Guard::Scratch(folder) => Ok((self.snapshot, folder)),
            Guard::Lock(_) => unreachable!("a transaction with the lock is committed"),
        }
    }

    pub(crate) fn manifest(&mut self) -> &mut Manifest {
        &mut self.snapshot.manifest
    }

    pub(crate) fn writer(&self, name: &str, schema: SchemaRef) -> Result<SegmentWriter> {
        let folder = match &self.guard {
            Guard::Lock(_) => SEGMENTS.into(),
            Guard::Scratch(folder) => folder.path().to_string_lossy(),
        };
        let file = format!(
            "{folder}/{name}-{}-{:08x}.parquet",
            self.snapshot.manifest.generation + 1,
            rand::random::<u32>()
        );
        SegmentWriter::create(&self.snapshot.folder, file, schema)
    }

    pub(crate) fn table_writer(&self, table: Table) -> Result<SegmentWriter> {
        self.writer(table.name(), table.schema())
    }

    pub(crate) fn add(&mut self, table: Table, writer: SegmentWriter) -> Result<()> {
        self.manifest().tables.entry(table).or_default().extend(writer.finish()?);
        Ok(())
    }

    pub(crate) fn append(&mut self, table: Table, batches: &[RecordBatch]) -> Result<()> {
        let mut writer = self.table_writer(table)?;
        batches.iter().try_for_each(|batch| writer.write(batch))?;
        self.add(table, writer)
    }

    /// Drops the rows of `table`, and returns the segments that held them.
    pub(crate) fn clear(&mut self, table: Table) -> Vec<Segment> {
        self.manifest().tables.remove(&table).unwrap_or_default()
    }

    /// The commit deletes replaced segments at once.
    pub(super) fn keep_no_replaced_files(&mut self) {
        self.before.clear();
        self.manifest().retired.clear();
    }

    /// Marks a file outside the manifest's tables as replaced, from now on.
    pub(crate) fn retire(&mut self, file: String) {
        self.manifest().retired.insert(file.clone(), 0);
        self.before.insert(file);
    }

    /// Whether the store did not have `segment` before.
    pub(crate) fn is_new(&self, segment: &Segment) -> bool {
        !self.before.contains(&segment.file)
    }

    /// Passes each row group of `table` through `change`, in their order. Segments and row groups stay as they are.
    pub(crate) fn change_each_part(
        &mut self,
        table: Table,
        mut change: impl FnMut(RecordBatch) -> Result<RecordBatch>,
    ) -> Result<()> {
        for segment in self.clear(table) {
            let mut writer = self.table_writer(table)?;
            for part in self.snapshot.parts_of(&[segment], &table.schema())? {
                writer.write(&change(part.read(&[])?)?)?;
            }
            self.add(table, writer)?;
        }
        Ok(())
    }

    /// Replaces the segments of `table` from the `first` on by one, passing each batch through `change`.
    pub(crate) fn rewrite(
        &mut self,
        table: Table,
        first: usize,
        change: impl Fn(RecordBatch) -> Result<RecordBatch>,
    ) -> Result<()> {
        self.rewrite_unless(table, first, |_| false, change)
    }

    /// The same for a `change` that touches only rows of the formulas `changed`. Large row groups without those
    /// are copied as they are, which is quick and keeps the small pages that an ingest wrote.
    pub(crate) fn merge(
        &mut self,
        table: Table,
        first: usize,
        changed: &FormulaSet,
        change: impl Fn(RecordBatch) -> Result<RecordBatch>,
    ) -> Result<()> {
        let stays = |part: &Part| part.bytes() >= COPIED_BYTES && changed.count_in(&part.formulas()) == 0;
        self.rewrite_unless(table, first, stays, change)
    }

    fn rewrite_unless(
        &mut self,
        table: Table,
        first: usize,
        stays: impl Fn(&Part) -> bool,
        change: impl Fn(RecordBatch) -> Result<RecordBatch>,
    ) -> Result<()> {
        let schema = table.schema();
        let mut writer = self.table_writer(table)?;
        let old = self.manifest().tables.entry(table).or_default().split_off(first);

        let mut pending = Vec::new();
        let mut bytes = 0;
        let layers = match Table::LAYERED.contains(&table) {
            true => self.snapshot.layers(table, &old, FormulaSet::default())?,
            false => old.into_iter().map(|segment| (segment, FormulaSet::default())).collect(),
        };
        for (segment, replaced) in layers {
            for part in self.snapshot.parts_of(&[segment], &schema)? {
                if replaced.count_in(&part.formulas()) == 0 && stays(&part) && writer.can_copy(&part) {
                    writer.write(&concat_batches(&schema, &std::mem::take(&mut pending))?)?;
                    writer.copy(&part)?;
                    bytes = 0;
                    continue;
                }
                let mut batch = part.read(&[])?;
                if !replaced.is_empty() {
                    batch = replaced.without_rows_in(&batch)?;
                }
                let batch = change(batch)?;
                bytes += batch.get_array_memory_size();
                pending.push(batch);
                if bytes >= GROUP_BYTES {
                    writer.write(&concat_batches(&schema, &std::mem::take(&mut pending))?)?;
                    bytes = 0;
                }
            }
        }
        writer.write(&concat_batches(&schema, &pending)?)?;
        self.add(table, writer)
    }

    /// Merges the longest tail whose first segment is small beside the others, so that a row is
    /// rewritten only a logarithmic number of times.
    fn merge_piles(&mut self) -> Result<()> {
        for &table in Table::ALL {
            let segments = self.snapshot.manifest.segments(table);
            let later = |index: usize| segments[index + 1..].iter().map(|segment| segment.bytes).sum::<u64>();
            let first = (0..segments.len()).find(|&index| 2 * segments[index].bytes <= later(index));
            if let Some(first) = first.filter(|first| segments.len() - first >= PILE) {
                self.merge(table, first, &FormulaSet::default(), Ok)?;
            }
        }
        Ok(())
    }

    /// Also takes in the journals of campaigns that have ended.
    pub(crate) fn commit(mut self) -> Result<Snapshot> {
        assert!(matches!(self.guard, Guard::Lock(_)), "a scratch transaction is never committed");
        self.absorb_journals()?;
        self.judge()?;
        self.merge_piles()?;
        let Snapshot { folder, manifest, .. } = &mut self.snapshot;
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let live: BTreeSet<String> = manifest.all_segments().map(|segment| segment.file.clone()).collect();
        manifest.retired.extend(self.before.difference(&live).map(|file| (file.clone(), now)));
        manifest.retired.retain(|file, since| {
            let path = folder.join(file);
            let ours = file.split_once('/').is_some_and(|(parent, name)| {
                [SEGMENTS, runner::Journal::FOLDER].contains(&parent) && !name.contains('/')
            });
            ours && (now < *since + GRACE.as_secs() || (fs::remove_file(&path).is_err() && path.exists()))
        });
        if Manifest::read(folder)?.generation != manifest.generation {
            return Err(Error::input(
                folder,
                "another writer has changed the store meanwhile, so its file system does not share locks between machines; nothing was written",
            ));
        }
        manifest.generation += 1;
        live.difference(&self.before).try_for_each(|file| sync(&folder.join(file)))?;
        sync(&folder.join(SEGMENTS))?;
        write_manifest(folder, manifest)?;

        Ok(self.snapshot)
    }
}

pub(crate) fn only_for_reading(store: &Path) -> Error {
    Error::Usage(format!(
        "{} is a published snapshot, which can only be read; `smtquery clone` makes a store of it",
        store.display()
    ))
}

/// Whether this user could begin a transaction on `store`.
pub(crate) fn may_write(store: &Path) -> bool {
    let is_denied = |path: &Path| {
        matches!(access(path, Access::WRITE_OK), Err(Errno::ACCESS | Errno::ROFS | Errno::PERM))
    };
    remote::url_of(store).is_none() && !is_denied(store) && !is_denied(&store.join(LOCK))
}

fn check_local(store: &Path) -> Result<()> {
    remote::url_of(store).map_or(Ok(()), |_| Err(only_for_reading(store)))
}

fn write_manifest(folder: &Path, manifest: &Manifest) -> Result<()> {
    Ok(replace_file(
        &folder.join(manifest::FILE),
        &serde_json::to_vec_pretty(manifest).map_err(Error::failed)?,
    )?)
}

fn lock_file(folder: &Path) -> Result<File> {
    let path = folder.join(LOCK);
    File::options().create(true).append(true).open(&path).at(&path)
}

fn lock(folder: &Path, progress: &Progress) -> Result<File> {
    if !may_write(folder) {
        return Err(Error::input(folder, "you may read this store, but not change it (Permission denied)"));
    }
    let file = lock_file(folder)?;
    for attempt in 0_u64.. {
        if files::try_lock(&file).at(&folder.join(LOCK))? {
            break;
        } else if attempt == 20 {
            progress.note("Waiting for another writer of the store.");
        }
        std::thread::sleep(Duration::from_millis(25));
        progress.go_on()?;
    }
    Ok(file)
}
