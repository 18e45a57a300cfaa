//! Changes that only one reader sees. Reading must need no right to write, and change nothing for anyone else.
//!
//! The changed tables lie in the reader's cache, and serve until the store changes.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempDir;

use super::manifest::Manifest;
use super::remote::{cache_of, digest};
use crate::error::{AtPath, Error, Result};
use crate::store::private::fs::File;
use crate::store::{Segment, Snapshot, Table, Transaction};

/// Another process may still be writing or opening an entry that is younger.
const GRACE: Duration = Duration::from_secs(3600);

fn remove_old_entries(shelf: &Path) {
    for entry in files::entries(shelf).unwrap_or_default() {
        let age =
            entry.metadata().and_then(|entry| entry.modified()).ok().and_then(|time| time.elapsed().ok());
        if age > Some(GRACE) {
            _ = fs::remove_dir_all(&entry).or_else(|_| fs::remove_file(&entry));
        }
    }
}

impl Snapshot {
    /// With `manifest` in place of its own. It opens the segments that lie outside the store.
    fn with_manifest(&self, manifest: Manifest) -> Result<Snapshot> {
        let mut held = BTreeMap::clone(&self.held);
        for Segment { file, .. } in manifest.all_segments().filter(|segment| segment.file.starts_with('/')) {
            if !held.contains_key(file) {
                held.insert(file.clone(), File::open(file).at(file.as_ref())?.into());
            }
        }
        Ok(Snapshot { folder: self.folder.clone(), manifest, held: held.into() })
    }

    /// The store as it would be after `change`. `kind` names that change, and `details` is all else that it depends on.
    pub(crate) fn changed_privately(
        &self,
        kind: &str,
        details: &str,
        change: impl FnOnce(&mut Transaction) -> Result<()>,
    ) -> Result<Snapshot> {
        let before = serde_json::to_string(&[&self.manifest, &Manifest::empty()]).map_err(Error::failed)?;
        let shelf = cache_of(&self.folder.to_string_lossy()).map(|cache| cache.join(kind));
        let shelf = shelf.filter(|shelf| fs::create_dir_all(shelf).is_ok());
        let kept = shelf.as_ref().map(|shelf| shelf.join(digest(&(before + details))).with_extension("json"));
        let read =
            |kept: &PathBuf| self.with_manifest(serde_json::from_slice(&fs::read(kept).ok()?).ok()?).ok();
        if let Some(snapshot) = kept.as_ref().and_then(read) {
            return Ok(snapshot);
        }

        // Without a cache the change is made again for each call.
        let in_cache = shelf.as_ref().and_then(|shelf| TempDir::new_in(shelf).ok());
        let kept = kept.filter(|_| in_cache.is_some());
        let folder = in_cache.map_or_else(TempDir::new, Ok).at(&std::env::temp_dir())?;
        let mut transaction = Transaction::scratch_in(self.clone(), folder);
        change(&mut transaction)?;
        let (changed, folder) = transaction.into_scratch_files()?;
        let snapshot = self.with_manifest(changed.manifest)?;
        if let Some((shelf, kept)) = shelf.zip(kept) {
            files::replace_file(&kept, &serde_json::to_vec(&snapshot.manifest).map_err(Error::failed)?)?;
            _ = folder.keep();
            remove_old_entries(&shelf);
        }
        Ok(snapshot)
    }

    /// A snapshot with the same formulas and instances, to which `add` has added what follows from those. If the store
    /// `may_change` and no other writer is at work, it keeps that. `kind` and `details` are as above.
    pub(crate) fn completed(
        &self,
        kind: &str,
        details: &str,
        may_change: bool,
        add: impl FnOnce(&mut Transaction) -> Result<()>,
    ) -> Result<Snapshot> {
        let has_same_formulas = |transaction: &Transaction| {
            let stored = &transaction.snapshot.manifest;
            Table::WITH_SHAPES.iter().all(|&table| stored.segments(table) == self.manifest.segments(table))
        };
        let transaction = if may_change { Transaction::begin_if_free(&self.folder)? } else { None };
        if let Some(mut transaction) = transaction.filter(has_same_formulas) {
            return add(&mut transaction).and_then(|()| transaction.commit());
        }
        // New runs change nothing of it, so the cache knows nothing of runs.
        let mut manifest = Manifest {
            versions: self.manifest.versions.clone(),
            next_formula: self.manifest.next_formula,
            lacks_shapes: self.manifest.lacks_shapes,
            tables: self.manifest.tables.clone(),
            ..Manifest::empty()
        };
        manifest.tables.retain(|table, _| table.holds_facts() || *table == Table::Sources);
        Snapshot { manifest, ..self.clone() }.changed_privately(kind, details, add)
    }

    /// The store as it is judged with the stated `families`, by the names of their solvers in lower case.
    pub(crate) fn with_families(mut self, families: BTreeMap<String, String>) -> Result<Snapshot> {
        let judged_with = self.manifest.current_families();
        let stored = std::mem::replace(&mut self.manifest.families, families.clone());
        if self.manifest.current_families().agree_with(&judged_with) {
            return Ok(self);
        }
        self.manifest.families = stored;
        self.changed_privately("families", &format!("{families:?}"), |transaction| {
            transaction.manifest().families = families.clone();
            Ok(())
        })
    }
}
