//! The members of tar and zip archives, one after the other.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use super::compression::Compression;
use crate::error::{AtPath, Error, Result};

/// A file in an archive.
pub(super) struct Member<'a> {
    pub(super) path: PathBuf,
    pub(super) size: u64,
    /// The member that it links to.
    pub(super) target: Option<PathBuf>,
    pub(super) content: &'a mut dyn Read,
}

pub(super) struct Archive<'a> {
    /// The path as the user wrote it.
    path: &'a Path,
    /// Its name without extensions.
    pub(super) stem: String,
    compression: Compression,
    is_zip: bool,
}

/// The tar crate takes the end of its input between two members for the end of the archive.
struct Watched<R> {
    source: R,
    has_ended: bool,
}

impl<R: Read> Read for Watched<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer)?;
        self.has_ended |= length == 0 && !buffer.is_empty();
        Ok(length)
    }
}

impl<'a> Archive<'a> {
    /// Whether `path` is named as an archive, compressed or not.
    pub(super) fn is_at(path: &Path) -> bool {
        let plain = Compression::of(path).1;
        plain.extension().is_some_and(|extension| {
            extension.eq_ignore_ascii_case("tar") || extension.eq_ignore_ascii_case("zip")
        })
    }

    pub(super) fn at(path: &'a Path) -> Result<Self> {
        let (compression, plain) = Compression::of(path);
        let extension = plain.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        if !Archive::is_at(path) {
            return Err(Error::Usage(format!(
                "{} is not a folder, an .smt, .smt2 or .smt25 file, or a .tar or .zip archive. \
                 Files and archives may be compressed as .gz, .xz, .bz2 or .zst",
                path.display()
            )));
        }
        let stem = plain.file_stem().unwrap_or_default().to_string_lossy().into();
        Ok(Archive { path, stem, compression, is_zip: extension == "zip" })
    }

    pub(super) fn damaged(&self, cause: impl std::fmt::Display) -> Error {
        Error::input(self.path, format!("the archive is damaged or cut short ({cause}); nothing was stored"))
    }

    pub(super) fn each(&self, visit: impl FnMut(Member) -> Result<()>) -> Result<()> {
        let file = File::open(self.path).at(self.path)?;
        if self.is_zip && self.compression == Compression::None {
            return self.each_of_zip(file, visit);
        }
        let mut stream = self.compression.reader(BufReader::new(file)).at(self.path)?;
        if !self.is_zip {
            return self.each_of_tar(stream, visit);
        }
        // A zip archive is read from its end.
        let mut unpacked = tempfile::tempfile().at(&std::env::temp_dir())?;
        io::copy(&mut stream, &mut unpacked).map_err(|cause| self.damaged(cause))?;
        self.each_of_zip(unpacked, visit)
    }

    fn each_of_tar(&self, stream: impl Read, mut visit: impl FnMut(Member) -> Result<()>) -> Result<()> {
        let damaged = |cause: io::Error| self.damaged(cause);
        let mut archive = tar::Archive::new(Watched {
            source: BufReader::with_capacity(1 << 17, stream),
            has_ended: false,
        });
        for entry in archive.entries().map_err(damaged)? {
            let mut entry = entry.map_err(damaged)?;
            let path = entry.path().map_err(damaged)?.into_owned();
            let kind = entry.header().entry_type();
            if !kind.is_dir() && !kind.is_pax_global_extensions() {
                let target = entry.link_name().map_err(damaged)?;
                let target =
                    target.map(|to| if kind.is_symlink() { path.with_file_name(&*to) } else { to.into() });
                visit(Member { path, size: entry.size(), target, content: &mut entry })?;
            }
        }
        let mut rest = archive.into_inner();
        if rest.has_ended {
            return Err(self.damaged("it lacks the block of zeros that ends a tar archive"));
        }
        // The checksum of a compressed stream comes after the end of the archive.
        io::copy(&mut rest, &mut io::sink()).map(drop).map_err(damaged)
    }

    fn each_of_zip(&self, file: File, mut visit: impl FnMut(Member) -> Result<()>) -> Result<()> {
        let mut archive = zip::ZipArchive::new(BufReader::new(file)).map_err(|cause| self.damaged(cause))?;
        for index in 0..archive.len() {
            let mut entry = archive.by_index(index).map_err(|cause| Error::input(self.path, cause))?;
            if entry.is_dir() {
                continue;
            }
            // Some tools on Windows separate folders with backslashes.
            let name = entry.name().map_err(|cause| self.damaged(cause))?.replace('\\', "/");
            let path = PathBuf::from(name);
            let target = entry.is_symlink().then(|| io::read_to_string(entry.by_ref().take(4096)));
            let target =
                target.transpose().map_err(|cause| self.damaged(cause))?.map(|to| path.with_file_name(to));
            visit(Member { path, size: entry.size(), target, content: &mut entry })?;
        }
        Ok(())
    }
}
