//! Walks folders and archives, names the instances in them, and sends them on in batches.

use std::fs::Metadata;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::sync::mpsc::SyncSender;
use std::time::SystemTime;

use rayon::prelude::*;
use smtlib::MAX_BYTES;
use walkdir::WalkDir;

use super::archive::{Archive, Member};
use super::batches::Batch;
use super::compression::{Compression, too_large};
use super::file_table::{FileRow, Name};
use super::release::Release;
use crate::error::{AtPath, Error, Result};
use crate::store::USUAL_PACKING;

const PATHS_AT_ONCE: usize = 4096;

pub(super) enum Body {
    Path(PathBuf),
    Bytes(Vec<u8>),
    /// The name of another member of the archive.
    Link(Name),
    Failed(String),
}

pub(super) struct Found {
    pub(super) name: Name,
    pub(super) row: FileRow,
    /// The path for messages.
    pub(super) shown: String,
    pub(super) body: Body,
    bytes: u64,
}

impl Found {
    fn new((name, row): (Name, FileRow), shown: PathBuf, body: Body, bytes: u64) -> Found {
        Found { name, row, shown: shown.to_string_lossy().into(), body, bytes }
    }
}

struct Finder<'a> {
    set: Option<&'a str>,
    /// Its own, because the threads of the global pool may all be waiting for finders.
    pool: rayon::ThreadPool,
    sender: SyncSender<Vec<Found>>,
    batch: Batch<Found>,
    ignored: usize,
}

/// Sends the instances of `roots`, and returns how many other files there were.
pub(super) fn walk(
    roots: &[PathBuf],
    absolute: &[PathBuf],
    set: Option<&str>,
    store: &Path,
    sender: SyncSender<Vec<Found>>,
) -> Result<usize> {
    let pool = rayon::ThreadPoolBuilder::new().build().map_err(Error::failed)?;
    let mut finder = Finder { set, pool, sender, batch: Batch::new(), ignored: 0 };
    for (shown, root) in roots.iter().zip(absolute) {
        if root.is_dir() {
            finder.folder(shown, root, store)?;
        } else if is_instance(shown) {
            let shown_folder = shown.parent().unwrap_or(shown);
            let folder = Path::new(".").join(shown_folder).canonicalize().at(shown)?;
            let path = folder.join(shown.file_name().unwrap_or_default());
            finder.add(finder.file(shown_folder, &folder, path))?;
        } else {
            finder.archive(shown, root)?;
        }
    }
    let rest = finder.batch.take();
    finder.send(rest)?;
    Ok(finder.ignored)
}

pub(crate) fn is_instance(path: &Path) -> bool {
    let path = &Compression::of(path).1;
    // macOS leaves its metadata in `._NAME` beside each file that it copies or archives.
    !file_name(path).starts_with("._")
        && path.extension().is_some_and(|found| {
            ["smt", "smt2", "smt25"].iter().any(|known| found.eq_ignore_ascii_case(known))
        })
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

/// Changes whenever the file may have. `None` while a further write could still fall into the same clock tick.
pub(super) fn stamp(metadata: &Metadata) -> Option<i64> {
    let now = SystemTime::UNIX_EPOCH.elapsed().ok()?.as_secs() as i64;
    let parts = [
        metadata.len() as i64,
        metadata.ino() as i64,
        metadata.mtime(),
        metadata.mtime_nsec(),
        metadata.ctime(),
        metadata.ctime_nsec(),
    ];
    (metadata.ctime() + 1 < now)
        .then(|| twox_hash::XxHash64::oneshot(0, parts.map(i64::to_le_bytes).as_flattened()) as i64)
}

impl Finder<'_> {
    /// The name and an empty row for a path below a root. A file directly in the root is in the set `root_name`.
    fn named(&self, relative: &Path, root_name: &str) -> (Name, FileRow) {
        let mut parts: Vec<String> = Vec::new();
        for component in Compression::of(relative).1.components() {
            match component {
                Component::Normal(part) => parts.push(part.to_string_lossy().into()),
                Component::ParentDir => _ = parts.pop(),
                _ => {}
            }
        }
        let file = parts.pop().unwrap_or_default();
        let set: String = match self.set {
            Some(set) => set.into(),
            None if parts.is_empty() => root_name.into(),
            None => parts.remove(0),
        };
        FileRow::named([&set, &parts.join("/"), &file])
    }

    fn add(&mut self, found: Found) -> Result<()> {
        // Each file also costs a row, so that a batch of tiny files stays bounded.
        let bytes = found.bytes.min(MAX_BYTES as u64) as usize + 256;
        self.batch.add(found, bytes).map_or(Ok(()), |full| self.send(full))?;
        // A large member of an archive is in memory already. The next is read only when this one has been worked on.
        if self.batch.is_overfull() {
            let large = self.batch.take();
            self.send(large)?;
            self.send(Vec::new())?;
        }
        Ok(())
    }

    fn send(&self, batch: Vec<Found>) -> Result<()> {
        // The receiver goes only when it has an error of its own to report.
        self.sender.send(batch).map_err(|_| Error::Interrupted)
    }

    fn file(&self, shown: &Path, root: &Path, path: PathBuf) -> Found {
        let relative = path.strip_prefix(root).unwrap_or(&path);
        let shown = shown.join(relative);
        let (name, mut row) = self.named(relative, &file_name(root));
        row.path = path.to_string_lossy().into();
        let (body, bytes) = match path.metadata() {
            Err(cause) => (Body::Failed(cause.to_string()), 0),
            Ok(metadata) if !metadata.is_file() => (Body::Failed("it is not a regular file".into()), 0),
            Ok(metadata) if let Some(cause) = too_large(metadata.len()) => (Body::Failed(cause), 0),
            Ok(metadata) => {
                row.stamp = stamp(&metadata);
                let packing = if Compression::of(&path).0 == Compression::None { 1 } else { USUAL_PACKING };
                (Body::Path(path), metadata.len() * packing as u64)
            }
        };
        Found::new((name, row), shown, body, bytes)
    }

    /// Looks at the files on all cores, which is most of the work where nothing has changed.
    fn files(&mut self, shown: &Path, root: &Path, paths: Vec<PathBuf>) -> Result<()> {
        let found: Vec<Found> =
            self.pool.install(|| paths.into_par_iter().map(|path| self.file(shown, root, path)).collect());
        found.into_iter().try_for_each(|found| self.add(found))
    }

    fn folder(&mut self, shown: &Path, root: &Path, store: &Path) -> Result<()> {
        let entries = WalkDir::new(root)
            .follow_links(true)
            .sort_by(|a, b| a.path().as_os_str().cmp(b.path().as_os_str()));
        let mut paths = Vec::new();
        for entry in entries.into_iter().filter_entry(|entry| {
            !entry.file_type().is_dir() || (entry.path() != store && entry.file_name() != ".git")
        }) {
            let path = match entry {
                Ok(entry) if entry.file_type().is_dir() => continue,
                Ok(entry) => entry.into_path(),
                // The files behind a link to a folder above are found under their own names.
                Err(error) if error.loop_ancestor().is_some() => continue,
                Err(error) => match error.path().map(Path::to_owned) {
                    Some(dangling) if dangling.is_symlink() && !dangling.exists() => dangling,
                    path => return Err(error).at(&path.unwrap_or_else(|| root.into())),
                },
            };
            if is_instance(&path) {
                paths.push(path);
            } else if Release::at(&path).is_some_and(|release| !release.is_unpacked()) {
                self.files(shown, root, std::mem::take(&mut paths))?;
                self.archive(&shown.join(path.strip_prefix(root).unwrap_or(&path)), &path)?;
            } else {
                self.ignored += 1;
            }
            if paths.len() == PATHS_AT_ONCE {
                self.files(shown, root, std::mem::take(&mut paths))?;
            }
        }
        self.files(shown, root, paths)
    }

    fn archive(&mut self, shown: &Path, root: &Path) -> Result<()> {
        let archive = Archive::at(shown)?;
        let release = Release::at(root).filter(|_| self.set.is_none());
        let place_of =
            |member: &Path| release.as_ref().map_or(member.into(), |release| release.place_of(member));
        archive.each(|Member { path, size, target, content }| {
            if !is_instance(&path) {
                self.ignored += 1;
                return Ok(());
            }
            let body = match target {
                Some(target) => Body::Link(self.named(&place_of(&target), &archive.stem).0),
                None if let Some(cause) = too_large(size) => Body::Failed(cause),
                None => {
                    let mut bytes = Vec::with_capacity(size as usize);
                    let length = content
                        .take(size + 1)
                        .read_to_end(&mut bytes)
                        .map_err(|cause| archive.damaged(cause))?;
                    match Compression::of(&path).0 {
                        _ if length as u64 != size => {
                            return Err(archive.damaged("a member has not its stated size"));
                        }
                        Compression::None => Body::Bytes(bytes),
                        packed => packed
                            .unpack(&bytes[..])
                            .map_or_else(|cause| Body::Failed(cause.to_string()), Body::Bytes),
                    }
                }
            };
            let size = if let Body::Bytes(bytes) = &body { bytes.len() as u64 } else { 0 };
            let (name, row) = self.named(&place_of(&path), &archive.stem);
            let row = FileRow { path: root.to_string_lossy().into(), archived: true, ..row };
            self.add(Found::new((name, row), shown.join(&path), body, size))
        })
    }
}
