//! Which instances came from a path on this machine, and whether their files are still the same.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use rayon::prelude::*;
use walkdir::WalkDir;

use super::discover::{is_instance, stamp};
use super::file_table::{self, FileRow, Name};
use super::read_script;
use crate::error::Result;
use crate::store::{FormulaId, Snapshot, Table};

rows::row! {
    struct Digest {
        formula: FormulaId,
        sha256: String,
    }
}

/// The files of a store, in the order of their paths.
pub(crate) struct IngestedPaths(Vec<(Name, FileRow)>);

/// The instances that came from one file, folder or archive. There is at least one.
pub(crate) struct Ingested<'a> {
    /// As the store spells it.
    root: PathBuf,
    files: &'a [(Name, FileRow)],
}

impl IngestedPaths {
    pub(crate) fn of(snapshot: &Snapshot) -> Result<IngestedPaths> {
        let mut files = Vec::from_iter(file_table::read(snapshot)?);
        files.par_sort_unstable_by(|(_, a), (_, b)| a.path.cmp(&b.path));
        Ok(IngestedPaths(files))
    }

    fn at_absolute(&self, root: PathBuf) -> Option<Ingested<'_>> {
        let text = root.to_string_lossy();
        let from = |start: &str| &self.0[self.0.partition_point(|(_, row)| *row.path < *start)..];
        let same = from(&text);
        let same = &same[..same.partition_point(|(_, row)| *row.path == *text)];
        let folder = format!("{}/", text.trim_end_matches('/'));
        let below = from(&folder);
        let below = &below[..below.partition_point(|(_, row)| row.path.starts_with(&folder))];
        [same, below].into_iter().find(|files| !files.is_empty()).map(|files| Ingested { root, files })
    }

    /// An ingest resolves the links above its root, and none below it. Any ancestor of `path` may have been that root.
    pub(crate) fn at(&self, path: &Path) -> Option<Ingested<'_>> {
        let absolute: PathBuf = std::path::absolute(path).ok()?.components().collect();
        let resolved_up_to = |ancestor: &Path| {
            let mut resolved = ancestor.canonicalize().ok()?;
            resolved.extend(absolute.strip_prefix(ancestor).ok()?);
            self.at_absolute(resolved)
        };
        Vec::from_iter(absolute.ancestors()).into_iter().rev().find_map(resolved_up_to)
    }
}

impl Ingested<'_> {
    pub(crate) fn names_by_set(&self) -> BTreeMap<&str, Vec<&str>> {
        let mut sets: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for (name, row) in self.files {
            sets.entry(row.place(name)[0]).or_default().push(name);
        }
        sets
    }

    fn new_files(&self) -> usize {
        let known: HashSet<&str> = self.files.iter().map(|(_, row)| &*row.path).collect();
        let entries = WalkDir::new(&self.root).follow_links(true).into_iter();
        let is_known = |path: &Path| known.contains(&*path.to_string_lossy());
        let is_new = |path: &Path| {
            is_instance(path) && !is_known(path) && !path.canonicalize().is_ok_and(|target| is_known(&target))
        };
        entries
            .filter_entry(|entry| entry.file_name() != ".git")
            .flatten()
            .filter(|entry| entry.file_type().is_file() && is_new(entry.path()))
            .count()
    }

    /// How many files are new, changed or gone since they were ingested. Archives are not opened for this.
    pub(crate) fn stale_files(all: &[Ingested], snapshot: &Snapshot) -> Result<usize> {
        let may_differ = |row: &&FileRow| {
            let now = || Path::new(&*row.path).metadata().ok().and_then(|metadata| stamp(&metadata));
            !row.archived && row.formula.is_some() && (row.stamp.is_none() || row.stamp != now())
        };
        let files = all.par_iter().flat_map(|ingested| ingested.files).map(|(_, row)| row);
        let doubtful: Vec<&FileRow> = files.filter(may_differ).collect();
        let formulas = doubtful.iter().filter_map(|row| row.formula).collect();
        let digests = snapshot.rows_of::<Digest>(Table::Formulas, &formulas)?;
        let digests = BTreeMap::from_iter(digests.into_iter().map(|row| (row.formula, row.sha256)));
        let differs = |row: &&&FileRow| {
            let now = read_script(Path::new(&*row.path)).ok().map(|bytes| hex::encode(files::sha256(&bytes)));
            now.as_ref() != row.formula.and_then(|formula| digests.get(&formula))
        };
        Ok(doubtful.par_iter().filter(differs).count() + all.iter().map(Ingested::new_files).sum::<usize>())
    }
}
