//! The store as one commit left it. Reading takes no lock.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use datafusion::arrow::array::{Array, AsArray, RecordBatch};
use datafusion::arrow::compute::concat_batches;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::parquet::arrow::ProjectionMask;
use datafusion::parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use datafusion::parquet::file::statistics::Statistics;

use super::manifest::{Manifest, Segment};
use super::{Columns, FormulaId, Table, segment};
use crate::error::{AtPath, Error, Result};
use crate::smtlib::{self, Dialect, Formula};

#[derive(Debug, Clone)]
pub(crate) struct Snapshot {
    /// Absolute.
    pub(crate) folder: PathBuf,
    pub(crate) manifest: Manifest,
}

/// A row group that has not been read yet.
pub(crate) struct Part {
    path: PathBuf,
    metadata: ArrowReaderMetadata,
    index: usize,
}

/// One row of `sources`.
pub(crate) struct Source {
    pub(crate) formula: FormulaId,
    pub(crate) dialect: Dialect,
    pub(crate) content: Vec<u8>,
}

impl Source {
    /// `None` if the content is not a readable script.
    pub(crate) fn read(&self) -> Option<Formula> {
        smtlib::read(&self.content, self.dialect).ok()
    }
}

impl Snapshot {
    pub(crate) fn open(folder: &Path) -> Result<Snapshot> {
        Ok(Snapshot { manifest: Manifest::read(folder)?, folder: folder.canonicalize().at(folder)? })
    }

    /// Where `segment` is, after making sure that it is there and has its size.
    pub(crate) fn locate(&self, segment: &Segment) -> Result<PathBuf> {
        let path = self.folder.join(&segment.file);
        match path.metadata().map_err(|cause| Error::damaged(&path, cause))?.len() {
            bytes if bytes == segment.bytes => Ok(path),
            bytes => Err(Error::damaged(&path, format!("it has {bytes} bytes, not {}", segment.bytes))),
        }
    }

    /// Reads all of `segment` and compares it with its checksum.
    pub(crate) fn verify(&self, segment: &Segment) -> Result<()> {
        let path = self.locate(segment)?;
        let intact = segment::checksum(&path).at(&path)? == segment.checksum;
        if intact { Ok(()) } else { Err(Error::damaged(&path, "its checksum has changed")) }
    }

    pub(super) fn parts_of(&self, segments: &[Segment], schema: &SchemaRef) -> Result<Vec<Part>> {
        let mut parts = Vec::new();
        for segment in segments {
            let path = self.locate(segment)?;
            let options = ArrowReaderOptions::new().with_schema(schema.clone());
            let metadata = ArrowReaderMetadata::load(&File::open(&path).at(&path)?, options);
            let metadata = metadata.map_err(|cause| Error::damaged(&path, cause))?;
            let part = |index| Part { path: path.clone(), metadata: metadata.clone(), index };
            parts.extend((0..metadata.metadata().num_row_groups()).map(part));
        }
        Ok(parts)
    }

    pub(crate) fn parts(&self, table: Table) -> Result<Vec<Part>> {
        self.parts_of(self.manifest.segments(table), &table.schema())
    }

    /// The named columns of `table`, or all if none is named, a batch for each row group.
    pub(crate) fn read(&self, table: Table, columns: &[&str]) -> Result<Vec<RecordBatch>> {
        self.parts(table)?.iter().map(|part| part.read(columns)).collect()
    }

    /// The parts of `sources` that hold any of the `wanted` formulas.
    pub(crate) fn source_parts(&self, wanted: &BTreeSet<FormulaId>) -> Result<Vec<Part>> {
        let mut parts = self.parts(Table::Sources)?;
        parts.retain(|part| match part.metadata.metadata().row_group(part.index).column(0).statistics() {
            Some(Statistics::Int64(ids)) => (ids.min_opt().zip(ids.max_opt()))
                .is_none_or(|(&first, &last)| wanted.range(FormulaId(first)..=FormulaId(last)).next().is_some()),
            _ => true,
        });
        Ok(parts)
    }
}

impl Part {
    pub(crate) fn read(&self, columns: &[&str]) -> Result<RecordBatch> {
        let file = File::open(&self.path).at(&self.path)?;
        let mut builder = ParquetRecordBatchReaderBuilder::new_with_metadata(file, self.metadata.clone());
        if !columns.is_empty() {
            let mask = ProjectionMask::columns(builder.parquet_schema(), columns.iter().copied());
            builder = builder.with_projection(mask);
        }
        let damaged = |cause: &dyn ToString| Error::damaged(&self.path, cause.to_string());
        let reader = builder.with_row_groups(vec![self.index]).with_batch_size(usize::MAX).build().map_err(|e| damaged(&e))?;
        let schema = datafusion::arrow::array::RecordBatchReader::schema(&reader);
        Ok(concat_batches(&schema, &reader.collect::<Result<Vec<_>, _>>().map_err(|e| damaged(&e))?)?)
    }

    /// The rows of this part of `sources` for which `wanted` holds.
    pub(crate) fn sources(&self, wanted: impl Fn(&FormulaId) -> bool) -> Result<Vec<Source>> {
        let batch = self.read(&[])?;
        let (ids, dialects, contents) = (batch.ints("formula"), batch.texts("dialect"), batch.texts("content"));
        let raw = batch.array("raw").as_binary::<i32>();
        let source = |row| {
            let formula = ids(row).map(FormulaId).filter(&wanted)?;
            let content = if raw.is_valid(row) { raw.value(row) } else { contents(row)?.as_bytes() };
            Some(Source { formula, dialect: Dialect::named(dialects(row)?)?, content: content.into() })
        };
        Ok((0..batch.num_rows()).filter_map(source).collect())
    }
}
