//! Reads a segment and compares each block with its checksum, so that damage is never a wrong count.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use datafusion::parquet::arrow::arrow_reader::ArrowReaderOptions;
use datafusion::parquet::arrow::async_reader::AsyncFileReader;
use datafusion::parquet::errors::{ParquetError, Result as ParquetResult};
use datafusion::parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use futures::FutureExt;
use futures::future::{BoxFuture, ready};
use twox_hash::XxHash3_64;

use super::Segment;
use crate::error::{Error, Result};

const BLOCK: usize = 64 << 10;
const DIGITS: usize = 8;

fn checksum(block: &[u8]) -> String {
    hex::encode((XxHash3_64::oneshot(block) as u32).to_be_bytes())
}

/// The checksums of all blocks of a file, one after the other.
pub(super) fn checksums(path: &Path) -> io::Result<String> {
    let (mut file, mut block, mut all) = (File::open(path)?, Vec::with_capacity(BLOCK), String::new());
    while file.by_ref().take(BLOCK as u64).read_to_end(&mut block)? > 0 {
        all += &checksum(&block);
        block.clear();
    }
    Ok(all)
}

#[derive(Debug, Clone)]
pub(crate) struct CheckedFile {
    path: PathBuf,
    bytes: u64,
    checksums: Arc<str>,
    /// The blocks of the latest read and where they start. Neighbouring columns share them.
    latest: (u64, Bytes),
}

impl CheckedFile {
    /// Makes sure that the segment is there and has its size.
    pub(super) fn open(store: &Path, segment: &Segment) -> Result<CheckedFile> {
        let path = store.join(&segment.file);
        match path.metadata().map_err(|cause| Error::damaged(&path, cause))?.len() {
            bytes if bytes != segment.bytes => {
                Err(Error::damaged(&path, format!("it has {bytes} bytes, not {}", segment.bytes)))
            }
            bytes => Ok(CheckedFile {
                path,
                bytes,
                checksums: segment.checksums.as_str().into(),
                latest: (0, Bytes::new()),
            }),
        }
    }

    pub(super) fn verify(&mut self) -> Result<()> {
        (0..self.bytes)
            .step_by(16 * BLOCK)
            .try_for_each(|start| self.read(start..self.bytes.min(start + 16 * BLOCK as u64)).map(drop))
    }

    fn read(&mut self, range: Range<u64>) -> Result<Bytes> {
        let damaged = |cause: &str| Error::damaged(&self.path, cause);
        if range.start < self.latest.0 || range.end > self.latest.0 + self.latest.1.len() as u64 {
            if range.end > self.bytes {
                return Err(damaged("it ends too early"));
            }
            let first = range.start as usize / BLOCK;
            let start = (first * BLOCK) as u64;
            let mut blocks =
                vec![0; (range.end.next_multiple_of(BLOCK as u64).min(self.bytes) - start) as usize];
            File::open(&self.path)
                .and_then(|file| file.read_exact_at(&mut blocks, start))
                .map_err(|cause| damaged(&cause.to_string()))?;
            let intact = |(block, index): (&[u8], usize)| {
                self.checksums.get(index * DIGITS..(index + 1) * DIGITS) == Some(&checksum(block))
            };
            if !blocks.chunks(BLOCK).zip(first..).all(intact) {
                return Err(damaged("its checksum has changed"));
            }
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
        let (reader, bytes) = (ParquetMetaDataReader::new().with_arrow_reader_options(options), self.bytes);
        async move { reader.load_and_finish(self, bytes).await.map(Arc::new) }.boxed()
    }
}
