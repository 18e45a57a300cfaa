//! A published store behind a URL. Ranges of its segments are fetched when they are read, and cached.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use twox_hash::XxHash3_128;

use super::http::{self, Failure};
use super::manifest::{self, Manifest, Segment};
use crate::error::{Error, Result};

/// That of a store of a terabyte is smaller.
const MAX_MANIFEST_BYTES: usize = 256 << 20;

/// The URL that `location` is, without a last slash, unless it is a folder.
pub(crate) fn url_of(location: &Path) -> Option<&str> {
    let url = location.to_str().filter(|text| text.starts_with("http://") || text.starts_with("https://"))?;
    Some(url.trim_end_matches(manifest::FILE).trim_end_matches('/'))
}

pub(super) fn digest(text: &str) -> String {
    format!("{:032x}", XxHash3_128::oneshot(text.as_bytes()))
}

/// Where this machine keeps what it knows of the store at `url`, which may also be a folder. There is none for a user without a home.
pub(crate) fn cache_of(url: &str) -> Option<PathBuf> {
    let stated = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    Some(stated.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join("smtquery").join(digest(url)))
}

fn failure(url: &str, cause: impl std::fmt::Display) -> Error {
    Error::input(url.as_ref(), format!("cannot fetch it: {cause}"))
}

fn fetched_manifest(url: &str) -> Result<Manifest> {
    let mut text = Vec::new();
    let fetched = http::fetch(url, manifest::FILE, None, |start, piece| {
        text.truncate(start as usize);
        text.extend(piece);
        text.len() < MAX_MANIFEST_BYTES
    });
    fetched.map_err(|cause| failure(&format!("{url}/{}", manifest::FILE), cause))?;
    Manifest::parse(&text, url.as_ref())
}

/// The manifest at `url`. The cache loses the segments that it no longer lists.
pub(super) fn manifest(url: &str) -> Result<Manifest> {
    let manifest = fetched_manifest(url)?;
    if manifest.published.is_none() {
        return Err(Error::input(url.as_ref(), "this store was not written by `smtquery publish`"));
    }
    let listed: Vec<String> = manifest.all_segments().map(cached_name).collect();
    for entry in cache_of(url).and_then(|cache| cache.read_dir().ok()).into_iter().flatten().flatten() {
        if entry
            .file_name()
            .to_str()
            .is_some_and(|name| name.ends_with(".blocks") && !listed.iter().any(|listed| listed == name))
        {
            _ = fs::remove_file(entry.path());
        }
    }
    Ok(manifest)
}

fn cached_name(segment: &Segment) -> String {
    format!("{}.blocks", digest(&format!("{} {}", segment.file, segment.checksums)))
}

/// One segment at its URL.
#[derive(Debug)]
pub(super) struct RemoteFile {
    /// The URL of the store, and the path of the segment below it.
    store: String,
    file: String,
    size: u64,
    /// A file with holes where nothing has been fetched. Checksums tell which of its blocks are there.
    cache: Option<File>,
}

impl RemoteFile {
    /// Without a cache that can be written, each read is fetched.
    pub(super) fn new(store: &str, segment: &Segment) -> RemoteFile {
        let open = |folder: PathBuf| {
            fs::create_dir_all(&folder).ok()?;
            File::options()
                .read(true)
                .write(true)
                .create(true)
                .truncate(false)
                .open(folder.join(cached_name(segment)))
                .ok()
        };
        RemoteFile {
            store: store.into(),
            file: segment.file.clone(),
            size: segment.bytes,
            cache: cache_of(store).and_then(open),
        }
    }

    /// Leaves `block` as it is if the cache does not reach that far.
    pub(super) fn read_cached(&self, block: &mut [u8], start: u64) {
        _ = self.cache.as_ref().map(|cache| cache.read_exact_at(block, start));
    }

    fn keep(&self, bytes: &[u8], start: u64) {
        _ = self.cache.as_ref().map(|cache| cache.write_all_at(bytes, start));
    }

    /// Fills `bytes` with those of the segment from `start` on.
    pub(super) fn fetch(&self, bytes: &mut [u8], start: u64) -> Result<()> {
        let wanted = start..start + bytes.len() as u64;
        let fetched = http::fetch(&self.store, &self.file, Some(wanted.clone()), |at, piece| {
            // A server that ignores ranges sends the whole file, and all of that is worth keeping.
            self.keep(piece, at);
            let end = at + piece.len() as u64;
            let shared = at.max(wanted.start)..end.min(wanted.end);
            if !shared.is_empty() {
                let from = |base: u64| (shared.start - base) as usize..(shared.end - base) as usize;
                bytes[from(start)].copy_from_slice(&piece[from(at)]);
            }
            end <= wanted.end || (self.cache.is_some() && end <= self.size)
        });
        fetched.map_err(|cause| match cause {
            Failure::NotFound if self.is_replaced() => Error::input(
                self.store.as_ref(),
                "the snapshot has been replaced by a newer one meanwhile; ask again to read that one",
            ),
            cause => failure(&format!("{}/{}", self.store, self.file), cause),
        })
    }

    fn is_replaced(&self) -> bool {
        fetched_manifest(&self.store)
            .is_ok_and(|now| now.all_segments().all(|segment| segment.file != self.file))
    }
}
