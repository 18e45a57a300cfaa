//! Reads the text files that users save, and writes files that survive a crash. Each error names its file.
//!
//! This crate must never know what a file means.

mod locks;

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

pub use locks::{is_locked, try_lock, unlock};

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    /// The system refused to read or write the file.
    #[error("{}: {source}", path.display())]
    System { path: PathBuf, source: io::Error },
    /// The file holds something wrong.
    #[error("{}: {cause}", path.display())]
    Content { path: PathBuf, cause: String },
}

impl FileError {
    pub fn content(path: &Path, cause: impl ToString) -> FileError {
        FileError::Content { path: path.into(), cause: cause.to_string() }
    }
}

type Result<T, E = FileError> = std::result::Result<T, E>;

/// Names the file in an I/O error.
pub trait AtPath<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> AtPath<T> for Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|source| FileError::System { path: path.into(), source: source.into() })
    }
}

/// A text file that a user saved, without its byte order mark and with Unix line ends.
pub fn read_text(path: &Path) -> Result<String> {
    text_of(fs::read(path).at(path)?, path)
}

/// The same of its `bytes`. `path` names the file in an error.
pub fn text_of(bytes: Vec<u8>, path: &Path) -> Result<String> {
    let Some(mut text) = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0')) else {
        return Err(FileError::content(path, "this is not UTF-8 text; save it with the encoding UTF-8"));
    };
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    if text.contains('\r') {
        let mut bytes = text.into_bytes();
        // A file of results may be too large for a copy, so the line ends are changed in place.
        let mut previous = 0;
        bytes.retain_mut(|byte| {
            let ends_pair = (std::mem::replace(&mut previous, *byte), *byte) == (b'\r', b'\n');
            if *byte == b'\r' {
                *byte = b'\n';
            }
            !ends_pair
        });
        text = String::from_utf8(bytes).map_err(|cause| FileError::content(path, cause))?;
    }
    Ok(text)
}

/// What `folder` holds. A folder that does not exist holds nothing.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        other => other.at(folder)?.map(|entry| Ok(entry.at(folder)?.path())).collect(),
    }
}

/// A new file that can take the place of `path` in one step. Until then it is deleted when it is dropped.
pub fn draft_beside(path: &Path) -> Result<tempfile::NamedTempFile> {
    let folder = path.parent().filter(|folder| folder != &Path::new("")).unwrap_or(Path::new("."));
    let mut builder = tempfile::Builder::new();
    builder.permissions(fs::Permissions::from_mode(0o666)).suffix(".draft").tempfile_in(folder).at(path)
}

/// Writes `path` so that it holds either its old content or all of `content`.
pub fn replace_file(path: &Path, content: &[u8]) -> Result<()> {
    let mut draft = draft_beside(path)?;
    draft.write_all(content).and_then(|()| draft.as_file().sync_all()).at(path)?;
    draft.persist(path).at(path)?;
    sync(path.parent().unwrap_or(path))
}

/// Waits until a file or a folder is on the disk.
pub fn sync(path: &Path) -> Result<()> {
    File::open(path).and_then(|file| file.sync_all()).at(path)
}

/// It comes from `ring`, whose assembly is twice as fast as portable code without SHA instructions.
pub fn sha256(bytes: &[u8]) -> [u8; 32] {
    let mut digest = [0; 32];
    digest.copy_from_slice(ring::digest::digest(&ring::digest::SHA256, bytes).as_ref());
    digest
}
