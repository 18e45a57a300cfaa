//! Compressed files. The end of a file's name says how it is compressed.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use smtlib::{Cause, MAX_BYTES};

use crate::machine;

/// Reading a script takes about so many times its size.
const MEMORY_FOR_A_BYTE: usize = 4;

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
        let read = self.reader(source)?.take(most_bytes() + 1).read_to_end(&mut script);
        let length =
            read.map_err(|cause| io::Error::other(format!("it is damaged or cut short ({cause})")))?;
        too_large(length as u64).map_or(Ok(script), |cause| Err(io::Error::other(cause)))
    }
}

/// The size of the largest script that is read on this machine.
fn most_bytes() -> u64 {
    MAX_BYTES.min(machine::memory() / MEMORY_FOR_A_BYTE) as u64
}

/// Why a script of so many `bytes` is not read, if it is not.
pub(super) fn too_large(bytes: u64) -> Option<String> {
    match bytes {
        _ if bytes > MAX_BYTES as u64 => {
            Some(Cause::Limit { limit: MAX_BYTES >> 30, what: "GiB in a file" }.to_string())
        }
        _ if bytes > most_bytes() => Some(format!(
            "reading a file takes {MEMORY_FOR_A_BYTE} times its size, which is more than the {} MiB of memory here",
            machine::memory() >> 20
        )),
        _ => None,
    }
}

/// The script in the file at `path`, which may be compressed.
pub(crate) fn read_script(path: &Path) -> io::Result<Vec<u8>> {
    match Compression::of(path).0 {
        Compression::None if let Some(cause) = too_large(path.metadata()?.len()) => {
            Err(io::Error::other(cause))
        }
        Compression::None => std::fs::read(path),
        compression => compression.unpack(BufReader::new(File::open(path)?)),
    }
}
