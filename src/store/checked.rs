//! Reads a segment and compares each block with its checksum, so that damage is never a wrong count.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use datafusion::parquet::arrow::arrow_reader::ArrowReaderOptions;
use datafusion::parquet::arrow::async_reader::AsyncFileReader;
use datafusion::parquet::errors::{ParquetError, Result as ParquetResult};
use datafusion::parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use futures::FutureExt;
use futures::future::{BoxFuture, ready};
use twox_hash::XxHash3_64;

use super::Segment;
use super::remote::{self, RemoteFile};
use crate::error::{Error, Result};

const BLOCK: usize = 64 << 10;
const DIGITS: usize = 8;

fn checksum(block: &[u8]) -> String {
    hex::encode((XxHash3_64::oneshot(block) as u32).to_be_bytes())
}

/// The checksums of all blocks of a file, one after the other.
pub(super) fn checksums(path: &Path) -> io::Result<String> {
    let mut file = File::open(path)?;
    let mut block = Vec::with_capacity(BLOCK);
    let mut all = String::new();
    while file.by_ref().take(BLOCK as u64).read_to_end(&mut block)? > 0 {
        all += &checksum(&block);
        block.clear();
    }
    Ok(all)
}

#[derive(Debug, Clone)]
enum Source {
    /// It stays readable even if a writer deletes it.
    Local(Arc<File>),
    Remote(Arc<RemoteFile>),
}

#[derive(Debug, Clone)]
pub(crate) struct CheckedFile {
    source: Source,
    /// Or the URL.
    path: PathBuf,
    bytes: u64,
    checksums: Arc<str>,
    /// The blocks of the latest read and where they start. Neighbouring columns share them.
    latest: (u64, Bytes),
    /// Clones share it, so the pieces of one scan do not each parse it.
    footer: Arc<OnceLock<Arc<ParquetMetaData>>>,
}

impl CheckedFile {
    /// Makes sure that a local segment is there and has its size. `held` is its file, if that is open already.
    pub(super) fn open(store: &Path, segment: &Segment, held: Option<&Arc<File>>) -> Result<CheckedFile> {
        let path = store.join(&segment.file);
        let source = match remote::url_of(store).filter(|_| held.is_none()) {
            Some(url) => Source::Remote(RemoteFile::new(url, segment).into()),
            None => {
                let damaged = |cause| Error::damaged(&path, cause);
                let file =
                    held.cloned().map_or_else(|| File::open(&path).map(Arc::new), Ok).map_err(damaged)?;
                let bytes = file.metadata().map_err(damaged)?.len();
                if bytes != segment.bytes {
                    return Err(Error::damaged(
                        &path,
                        format!("it has {bytes} bytes, not {}", segment.bytes),
                    ));
                }
                Source::Local(file)
            }
        };
        Ok(CheckedFile {
            source,
            path,
            bytes: segment.bytes,
            checksums: segment.checksums.as_str().into(),
            latest: (0, Bytes::new()),
            footer: Arc::default(),
        })
    }

    /// Calls `each` on all of it, a piece at a time.
    pub(super) fn read_all(&mut self, mut each: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        const PIECE: usize = 64 * BLOCK;
        (0..self.bytes)
            .step_by(PIECE)
            .try_for_each(|start| each(&self.read(start..self.bytes.min(start + PIECE as u64))?))
    }

    /// The positions of those of `blocks` that do not have their checksums. The first is block number `first`.
    fn faulty(&self, blocks: &[u8], first: usize) -> Vec<usize> {
        let stated = |position: usize| {
            self.checksums.get((first + position) * DIGITS..(first + position + 1) * DIGITS)
        };
        let blocks = blocks.chunks(BLOCK).enumerate();
        blocks
            .filter(|&(position, block)| stated(position) != Some(&checksum(block)))
            .map(|(position, _)| position)
            .collect()
    }

    fn load(&self, blocks: &mut [u8], first: usize) -> Result<()> {
        let start = |position: usize| ((first + position) * BLOCK) as u64;
        match &self.source {
            Source::Local(file) => {
                file.read_exact_at(blocks, start(0)).map_err(|cause| Error::damaged(&self.path, cause))?
            }
            Source::Remote(file) => {
                blocks
                    .chunks_mut(BLOCK)
                    .enumerate()
                    .for_each(|(position, block)| file.read_cached(block, start(position)));
                let missing = self.faulty(blocks, first);
                let Some((&from, &to)) = missing.first().zip(missing.last()) else { return Ok(()) };
                let end = blocks.len().min((to + 1) * BLOCK);
                file.fetch(&mut blocks[from * BLOCK..end], start(from))?;
            }
        }
        match (&self.source, self.faulty(blocks, first).is_empty()) {
            (_, true) => Ok(()),
            (Source::Local(_), _) => Err(Error::damaged(&self.path, "its checksum has changed")),
            (Source::Remote(_), _) => Err(Error::input(
                &self.path,
                "what the server sent does not have the checksum in its manifest",
            )),
        }
    }

    fn read(&mut self, range: Range<u64>) -> Result<Bytes> {
        if range.start < self.latest.0 || range.end > self.latest.0 + self.latest.1.len() as u64 {
            if range.end > self.bytes {
                return Err(Error::damaged(&self.path, "it ends too early"));
            }
            let first = range.start as usize / BLOCK;
            let start = (first * BLOCK) as u64;
            let mut blocks =
                vec![0; (range.end.next_multiple_of(BLOCK as u64).min(self.bytes) - start) as usize];
            self.load(&mut blocks, first)?;
            self.latest = (start, blocks.into());
        }
        let (start, blocks) = &self.latest;
        Ok(blocks.slice((range.start - start) as usize..(range.end - start) as usize))
    }
}

/// Every future is ready at once: a local file gains nothing from waiting on another thread.
impl AsyncFileReader for CheckedFile {
    fn get_bytes(&mut self, range: Range<u64>) -> BoxFuture<'_, ParquetResult<Bytes>> {
        ready(self.read(range).map_err(|error| ParquetError::External(error.into()))).boxed()
    }

    fn get_metadata<'a>(
        &'a mut self,
        options: Option<&'a ArrowReaderOptions>,
    ) -> BoxFuture<'a, ParquetResult<Arc<ParquetMetaData>>> {
        if let Some(footer) = self.footer.get() {
            return ready(Ok(footer.clone())).boxed();
        }
        let reader = ParquetMetaDataReader::new().with_arrow_reader_options(options);
        let bytes = self.bytes;
        async move {
            let footer = reader.load_and_finish(&mut *self, bytes).await?;
            Ok(self.footer.get_or_init(|| footer.into()).clone())
        }
        .boxed()
    }
}
