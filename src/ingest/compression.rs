//! Compressed files. The end of a file's name says how it is compressed.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use smtlib::{Cause, MAX_BYTES};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Compression {
    None,
    Gzip,
    Xz,
    Bzip2,
    Zstd,
}

impl Compression {
    /// How `path` is compressed, and its name once it is not: `a.smt2.gz` is `a.smt2`, and `a.tgz` is `a.tar`.
    pub(super) fn of(path: &Path) -> (Compression, PathBuf) {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let compression = match extension.as_str() {
            "gz" | "tgz" => Compression::Gzip,
            "xz" | "txz" => Compression::Xz,
            "bz2" | "tbz2" | "tbz" => Compression::Bzip2,
            "zst" | "tzst" => Compression::Zstd,
            _ => return (Compression::None, path.into()),
        };
        (compression, path.with_extension(if extension.starts_with('t') { "tar" } else { "" }))
    }

    pub(super) fn reader<'a>(self, source: impl BufRead + 'a) -> io::Result<Box<dyn Read + 'a>> {
        Ok(match self {
            Compression::None => Box::new(source),
            Compression::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(source)),
            Compression::Xz => Box::new(liblzma::bufread::XzDecoder::new_multi_decoder(source)),
            Compression::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(source)),
            Compression::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(source)?;
                // Archives of benchmarks are usually made with `--long`.
                decoder.window_log_max(31)?;
                Box::new(decoder)
            }
        })
    }

    /// The script in `source`, unless it is past the limit on size.
    pub(super) fn unpack(self, source: impl BufRead) -> io::Result<Vec<u8>> {
        let mut script = Vec::new();
        let read = self.reader(source)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut script);
        match read.map_err(|cause| io::Error::other(format!("it is damaged or cut short ({cause})")))? {
            length if length > MAX_BYTES => Err(io::Error::other(too_large())),
            _ => Ok(script),
        }
    }
}

pub(super) fn too_large() -> String {
    Cause::Limit { limit: MAX_BYTES >> 20, what: "MiB in a file" }.to_string()
}

/// The script in the file at `path`, which may be compressed.
pub(crate) fn read_script(path: &Path) -> io::Result<Vec<u8>> {
    match Compression::of(path).0 {
        Compression::None if path.metadata()?.len() > MAX_BYTES as u64 => Err(io::Error::other(too_large())),
        Compression::None => std::fs::read(path),
        compression => compression.unpack(BufReader::new(File::open(path)?)),
    }
}
