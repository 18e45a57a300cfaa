//! Walks folders and archives, names the instances in them, and sends them on in batches.

use std::fs::{File, Metadata};
use std::io::{self, BufReader, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::sync::mpsc::SyncSender;
use std::time::SystemTime;

use rayon::prelude::*;
use walkdir::WalkDir;

use super::catalogue::{GROUP_BYTES, groups_per_batch};
use super::files::FileRow;
use crate::error::{AtPath, Error, Result};
use crate::smtlib::{Cause, MAX_BYTES};

const PATHS_AT_ONCE: usize = 4096;

pub(super) enum Body {
    Path(PathBuf),
    Bytes(Vec<u8>),
    /// The name of another member of the archive.
    Link(String),
    Failed(String),
}

pub(super) struct Found {
    pub(super) name: String,
    pub(super) row: FileRow,
    /// The path for messages.
    pub(super) shown: String,
    pub(super) body: Body,
    bytes: u64,
}

impl Found {
    fn new(row: FileRow, shown: PathBuf, body: Body, bytes: u64) -> Found {
        Found { name: row.place.join(":"), row, shown: shown.to_string_lossy().into(), body, bytes }
    }
}

struct Finder<'a> {
    set: Option<&'a str>,
    /// Its own, because the threads of the global pool may all be waiting for finders.
    pool: rayon::ThreadPool,
    sender: SyncSender<Vec<Found>>,
    batch: Vec<Found>,
    bytes: usize,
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
    let mut finder = Finder { set, pool, sender, batch: Vec::new(), bytes: 0, ignored: 0 };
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
    finder.send()?;
    Ok(finder.ignored)
}

fn is_instance(path: &Path) -> bool {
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
fn stamp(metadata: &Metadata) -> Option<i64> {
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

fn too_large() -> Body {
    Body::Failed(Cause::Limit { limit: MAX_BYTES >> 20, what: "MiB in a file" }.to_string())
}

impl Finder<'_> {
    /// The set, track and file of a path below a root. A file directly in the root is in the set `root_name`.
    fn place(&self, relative: &Path, root_name: &str) -> [String; 3] {
        let mut parts: Vec<String> = Vec::new();
        for component in relative.components() {
            match component {
                Component::Normal(part) => parts.push(part.to_string_lossy().into()),
                Component::ParentDir => _ = parts.pop(),
                _ => {}
            }
        }
        let file = parts.pop().unwrap_or_default();
        let set = match self.set {
            Some(set) => set.into(),
            None if parts.is_empty() => root_name.into(),
            None => parts.remove(0),
        };
        [set, parts.join("/"), file]
    }

    fn add(&mut self, found: Found) -> Result<()> {
        // Each file also costs a row, so that a batch of tiny files stays bounded.
        self.bytes += found.bytes.min(MAX_BYTES as u64) as usize + 256;
        self.batch.push(found);
        if self.bytes >= GROUP_BYTES * groups_per_batch() { self.send() } else { Ok(()) }
    }

    fn send(&mut self) -> Result<()> {
        self.bytes = 0;
        // The receiver goes only when it has an error of its own to report.
        self.sender.send(std::mem::take(&mut self.batch)).map_err(|_| Error::Interrupted)
    }

    fn file(&self, shown: &Path, root: &Path, path: PathBuf) -> Found {
        let relative = path.strip_prefix(root).unwrap_or(&path);
        let shown = shown.join(relative);
        let mut row = FileRow {
            place: self.place(relative, &file_name(root)),
            path: path.to_string_lossy().into(),
            ..FileRow::default()
        };
        let (body, bytes) = match path.metadata() {
            Err(cause) => (Body::Failed(cause.to_string()), 0),
            Ok(metadata) if !metadata.is_file() => (Body::Failed("it is not a regular file".into()), 0),
            Ok(metadata) if metadata.len() > MAX_BYTES as u64 => (too_large(), 0),
            Ok(metadata) => {
                row.stamp = stamp(&metadata);
                (Body::Path(path), metadata.len())
            }
        };
        Found::new(row, shown, body, bytes)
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
        let name = file_name(shown);
        let suffixes = [".tar", ".tar.gz", ".tgz", ".tar.zst", ".tzst"];
        let Some(suffix) = suffixes.into_iter().find(|suffix| name.to_ascii_lowercase().ends_with(suffix))
        else {
            let kinds = "a folder, an .smt, .smt2 or .smt25 file, or a .tar, .tar.gz or .tar.zst archive";
            return Err(Error::Usage(format!("{} is not {kinds}", shown.display())));
        };
        let stem = &name[..name.len() - suffix.len()];
        let file = BufReader::new(File::open(root).at(shown)?);
        let stream: Box<dyn Read> = if suffix.ends_with("gz") {
            Box::new(flate2::bufread::MultiGzDecoder::new(file))
        } else if suffix.ends_with("zst") {
            let mut decoder = zstd::Decoder::with_buffer(file).at(shown)?;
            // Archives of benchmarks are usually made with `--long`.
            decoder.window_log_max(31).at(shown)?;
            Box::new(decoder)
        } else {
            Box::new(file)
        };
        let broken = |cause: io::Error| {
            Error::input(shown, format!("the archive is damaged or cut short ({cause}); nothing was stored"))
        };
        let mut archive = tar::Archive::new(BufReader::with_capacity(1 << 17, stream));
        for entry in archive.entries().map_err(broken)? {
            let mut entry = entry.map_err(broken)?;
            let (member, kind, size) =
                (entry.path().map_err(broken)?.into_owned(), entry.header().entry_type(), entry.size());
            if kind.is_dir() || kind.is_pax_global_extensions() {
                continue;
            }
            let body = match entry.link_name().map_err(broken)? {
                _ if !is_instance(&member) => {
                    self.ignored += 1;
                    continue;
                }
                Some(target) if kind.is_symlink() => {
                    Body::Link(self.place(&member.with_file_name(&*target), stem).join(":"))
                }
                Some(target) => Body::Link(self.place(&target, stem).join(":")),
                None if size > MAX_BYTES as u64 => too_large(),
                None => {
                    let mut bytes = vec![0; size as usize];
                    entry.read_exact(&mut bytes).map_err(broken)?;
                    Body::Bytes(bytes)
                }
            };
            let row = FileRow {
                place: self.place(&member, stem),
                path: root.to_string_lossy().into(),
                archived: true,
                ..FileRow::default()
            };
            self.add(Found::new(row, shown.join(&member), body, size))?;
        }
        // The checksum of a compressed stream comes after the end of the archive.
        io::copy(&mut archive.into_inner(), &mut io::sink()).map(drop).map_err(broken)
    }
}
