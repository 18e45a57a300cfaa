//! The store as one commit left it. Reading takes no lock.

use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use datafusion::arrow::array::{Array, AsArray, BooleanArray, RecordBatch, new_null_array};
use datafusion::arrow::compute::concat_batches;
use datafusion::arrow::datatypes::{FieldRef, Fields, Schema, SchemaRef};
use datafusion::parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, RowSelection};
use datafusion::parquet::arrow::async_reader::AsyncFileReader;
use datafusion::parquet::arrow::{ParquetRecordBatchStreamBuilder, ProjectionMask};
use datafusion::parquet::file::metadata::ColumnChunkMetaData;
use datafusion::parquet::file::statistics::Statistics;
use futures::{FutureExt, TryStreamExt};

use super::manifest::{Manifest, Segment};
use super::{CheckedFile, Columns, FormulaId, FormulaSet, Table, column_names, remote, rows_of};
use crate::error::{AtPath, Error, Result};
use runner::Source;
use smtlib::Dialect;

#[derive(Debug, Clone)]
pub(crate) struct Snapshot {
    /// Absolute, or else a URL.
    pub(crate) folder: PathBuf,
    pub(crate) manifest: Manifest,
    /// The segments and journals that it had when it was opened, by their paths in the store. Holding them keeps
    /// them readable, whatever writers do meanwhile.
    pub(super) held: Arc<BTreeMap<String, Arc<File>>>,
}

/// A row group that has not been read yet.
pub(crate) struct Part {
    file: CheckedFile,
    metadata: ArrowReaderMetadata,
    index: usize,
    /// That of its table. A column that the part lacks reads as NULL.
    schema: SchemaRef,
}

/// The value of a future that only reads a [`CheckedFile`].
fn ready<T>(future: impl Future<Output = T>) -> T {
    future.now_or_never().expect("reading a segment never waits")
}

impl Snapshot {
    pub(crate) fn open(folder: &Path) -> Result<Snapshot> {
        let snapshot = Snapshot::open_even_if_unfinished(folder)?;
        if snapshot.manifest.is_unfinished {
            let cure = "if that has failed, run it again or delete the folder";
            return Err(Error::input(
                folder,
                format!("`clone` or `publish` has not finished writing here; {cure}"),
            ));
        }
        Ok(snapshot)
    }

    pub(super) fn open_even_if_unfinished(folder: &Path) -> Result<Snapshot> {
        if let Some(url) = remote::url_of(folder) {
            return Ok(Snapshot { manifest: remote::manifest(url)?, ..Snapshot::empty(url.as_ref()) });
        }
        let mut snapshot = Snapshot {
            manifest: Manifest::read(folder)?,
            ..Snapshot::empty(&folder.canonicalize().at(folder)?)
        };
        let files =
            snapshot.manifest.all_segments().map(|segment| segment.file.clone()).chain(snapshot.journals()?);
        // A file that is missing is reported when it is read.
        let held = files
            .filter_map(|file| File::open(snapshot.folder.join(&file)).ok().map(|open| (file, open.into())));
        snapshot.held = Arc::new(held.collect());
        Ok(snapshot)
    }

    /// Of a store that has nothing and is never written. Its journals go to `folder`.
    pub(crate) fn empty(folder: &Path) -> Snapshot {
        Snapshot { folder: folder.into(), manifest: Manifest::empty(), held: Arc::default() }
    }

    pub(crate) fn file(&self, segment: &Segment) -> Result<CheckedFile> {
        CheckedFile::open(&self.folder, segment, self.held.get(&segment.file))
    }

    /// Reads all of `segment`, to see that it is intact.
    pub(crate) fn verify(&self, segment: &Segment) -> Result<()> {
        self.file(segment)?.read_all(|_| Ok(()))
    }

    pub(super) fn parts_of(&self, segments: &[Segment], schema: &SchemaRef) -> Result<Vec<Part>> {
        let mut parts = Vec::new();
        for segment in segments {
            let mut file = self.file(segment)?;
            let footer = ready(file.get_metadata(None))?;
            // A segment that an earlier release wrote lacks the columns that came later.
            let stored = footer
                .file_metadata()
                .schema()
                .get_fields()
                .iter()
                .map(|field| schema.index_of(field.name()));
            let options = ArrowReaderOptions::new()
                .with_schema(schema.project(&stored.collect::<Result<Vec<_>, _>>()?)?.into());
            let metadata = ArrowReaderMetadata::try_new(footer, options)?;
            let part = |index| Part {
                file: file.clone(),
                metadata: metadata.clone(),
                index,
                schema: schema.clone(),
            };
            parts.extend((0..metadata.metadata().num_row_groups()).map(part));
        }
        Ok(parts)
    }

    pub(crate) fn parts(&self, table: Table) -> Result<Vec<Part>> {
        self.check_published(table, [])?;
        self.parts_of(self.manifest.segments(table), &table.schema())
    }

    /// The named columns of `table`, or all if none is named, a batch for each row group.
    pub(crate) fn read(&self, table: Table, columns: &[&str]) -> Result<Vec<RecordBatch>> {
        self.check_published_facts(table, columns)?;
        self.parts(table)?.par_iter().map(|part| part.read(columns)).collect()
    }

    /// The same for the rows of the `wanted` formulas.
    pub(crate) fn read_of(
        &self,
        table: Table,
        columns: &[&str],
        wanted: &FormulaSet,
    ) -> Result<Vec<RecordBatch>> {
        self.check_published_facts(table, columns)?;
        self.parts(table)?.par_iter().filter_map(|part| part.read_of(columns, wanted).transpose()).collect()
    }

    /// The same as rows, whose struct names the columns.
    pub(crate) fn rows_of<R: for<'a> rows::Row<'a>>(
        &self,
        table: Table,
        wanted: &FormulaSet,
    ) -> Result<Vec<R>> {
        let names = column_names::<R>();
        let mut rows = Vec::new();
        for batch in self.read_of(table, &Vec::from_iter(names.iter().map(String::as_str)), wanted)? {
            rows.append(&mut rows_of(&batch)?);
        }
        Ok(rows)
    }

    /// Each of `segments` of one of [`Table::LAYERED`], with the formulas whose rows in it no longer count.
    /// Those of `replaced` count in none.
    pub(crate) fn layers(
        &self,
        table: Table,
        segments: &[Segment],
        mut replaced: FormulaSet,
    ) -> Result<Vec<(Segment, FormulaSet)>> {
        let mut layers = Vec::new();
        for (index, segment) in segments.iter().enumerate().rev() {
            layers.push((segment.clone(), replaced.clone()));
            if index > 0 {
                let parts = self.parts_of(std::slice::from_ref(segment), &table.schema())?;
                let batches =
                    parts.par_iter().map(|part| part.read(&["formula"])).collect::<Result<Vec<_>>>()?;
                batches.iter().for_each(|batch| replaced.add_column(batch));
            }
        }
        layers.reverse();
        Ok(layers)
    }

    /// The parts of `sources` that hold any of the `wanted` formulas.
    pub(crate) fn source_parts(&self, wanted: &BTreeSet<FormulaId>) -> Result<Vec<Part>> {
        let mut parts = self.parts(Table::Sources)?;
        parts.retain(|part| {
            let (first, last) = part.formulas().into_inner();
            wanted.range(FormulaId(first)..=FormulaId(last)).next().is_some()
        });
        Ok(parts)
    }

    /// The sources of the `wanted` formulas, read on all cores.
    pub(crate) fn sources(&self, wanted: &BTreeSet<FormulaId>) -> Result<Vec<Source>> {
        let parts = self.source_parts(wanted)?;
        let sources = parts.par_iter().map(|part| part.sources(|id| wanted.contains(id)));
        Ok(sources.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    /// Those of `names` that instances have. Reads only the parts that can hold one.
    pub(crate) fn instances_among(&self, names: &BTreeSet<&str>) -> Result<BTreeSet<String>> {
        let mut found = BTreeSet::new();
        if names.is_empty() {
            return Ok(found);
        }
        for part in self.parts(Table::Instances)? {
            let range =
                part.statistics("name").and_then(|names| names.min_bytes_opt().zip(names.max_bytes_opt()));
            let may_hold =
                |name: &&str| range.is_none_or(|(first, last)| (first..=last).contains(&name.as_bytes()));
            if names.iter().any(may_hold) {
                let batch = part.read(&["name"])?;
                let known = (0..batch.num_rows()).filter_map(batch.texts("name"));
                found.extend(known.filter(|&name| names.contains(name)).map(String::from));
            }
        }
        Ok(found)
    }
}

impl Part {
    pub(super) fn columns(&self) -> &[ColumnChunkMetaData] {
        self.metadata.metadata().row_group(self.index).columns()
    }

    /// The pages of one of its columns, as they are stored.
    pub(super) fn pages(&self, column: &ColumnChunkMetaData) -> Result<Bytes> {
        let (start, length) = column.byte_range();
        Ok(ready(self.file.clone().get_bytes(start..start + length))?)
    }

    fn statistics(&self, column: &str) -> Option<&Statistics> {
        self.columns().iter().find(|chunk| chunk.column_descr().name() == column)?.statistics()
    }

    /// The least and the greatest formula that it may have.
    pub(super) fn formulas(&self) -> RangeInclusive<i64> {
        match self.statistics("formula") {
            Some(Statistics::Int64(ids)) => {
                *ids.min_opt().unwrap_or(&0)..=*ids.max_opt().unwrap_or(&i64::MAX)
            }
            _ => 0..=i64::MAX,
        }
    }

    pub(super) fn rows(&self) -> usize {
        self.metadata.metadata().row_group(self.index).num_rows() as usize
    }

    /// Its size without compression.
    pub(crate) fn bytes(&self) -> usize {
        self.metadata.metadata().row_group(self.index).total_byte_size() as usize
    }

    /// The rows of the `wanted` formulas, unless there are none.
    pub(crate) fn read_of(&self, columns: &[&str], wanted: &FormulaSet) -> Result<Option<RecordBatch>> {
        if wanted.count_in(&self.formulas()) == 0 {
            return Ok(None);
        }
        self.read_where(columns, &wanted.mask(&self.read(&["formula"])?))
    }

    /// The rows for which `mask` is true, unless there are none.
    pub(crate) fn read_where(&self, columns: &[&str], mask: &BooleanArray) -> Result<Option<RecordBatch>> {
        match mask.true_count() {
            0 => Ok(None),
            count if count == self.rows() => self.read(columns).map(Some),
            _ => self
                .read_selection(columns, Some(RowSelection::from_filters(std::slice::from_ref(mask))))
                .map(Some),
        }
    }

    pub(crate) fn read(&self, columns: &[&str]) -> Result<RecordBatch> {
        self.read_selection(columns, None)
    }

    fn read_selection(&self, columns: &[&str], selection: Option<RowSelection>) -> Result<RecordBatch> {
        let mut builder =
            ParquetRecordBatchStreamBuilder::new_with_metadata(self.file.clone(), self.metadata.clone());
        if !columns.is_empty() {
            let mask = ProjectionMask::columns(builder.parquet_schema(), columns.iter().copied());
            builder = builder.with_projection(mask);
        }
        // The reader reserves memory for a whole batch, so a larger one would cost each part the size of the file.
        let rows = selection.as_ref().map_or(self.rows(), RowSelection::row_count).max(1);
        if let Some(selection) = selection {
            builder = builder.with_row_selection(selection);
        }
        let stream = builder.with_row_groups(vec![self.index]).with_batch_size(rows).build()?;
        let schema = stream.schema().clone();
        let stored = concat_batches(&schema, &ready(stream.try_collect::<Vec<_>>())?)?;
        let is_asked_for = |field: &&FieldRef| columns.is_empty() || columns.contains(&field.name().as_str());
        let fields: Fields = self.schema.fields().iter().filter(is_asked_for).cloned().collect();
        let cells = |field: &FieldRef| match stored.column_by_name(field.name()) {
            Some(cells) => cells.clone(),
            None => new_null_array(field.data_type(), stored.num_rows()),
        };
        let cells = fields.iter().map(cells).collect();
        Ok(RecordBatch::try_new(Schema::new(fields).into(), cells)?)
    }

    /// The rows of this part of `sources` for which `wanted` holds.
    pub(crate) fn sources(&self, wanted: impl Fn(&FormulaId) -> bool) -> Result<Vec<Source>> {
        let batch = self.read(&[])?;
        let (ids, dialects, contents) =
            (batch.ints("formula"), batch.texts("dialect"), batch.texts("content"));
        let raw = batch.array("raw").as_binary::<i32>();
        let source = |row| {
            let formula = ids(row).map(FormulaId).filter(&wanted)?;
            let content = if raw.is_valid(row) { raw.value(row) } else { contents(row)?.as_bytes() };
            Some(Source { formula, dialect: Dialect::named(dialects(row)?)?, content: content.into() })
        };
        Ok((0..batch.num_rows()).filter_map(source).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::{Rows, Transaction};

    #[test]
    fn a_part_takes_memory_for_its_own_rows_only() {
        let mut rows = Rows::new(Table::Assertions);
        (0..100).for_each(|row| {
            _ = rows
                .int("formula", row)
                .int("position", 1)
                .int("node", row)
                .int("first_query", 1)
                .int("last_query", 1)
                .int("line", row)
                .text("assertion_name", "a")
        });
        let groups = vec![rows.finish().unwrap(); 200];
        let mut scratch = Transaction::scratch(Snapshot::empty(&std::env::temp_dir())).unwrap();
        scratch.append(Table::Assertions, &groups).unwrap();
        let read = scratch.snapshot.read(Table::Assertions, &[]).unwrap();
        assert_eq!(read, groups);
        assert!(read[0].get_array_memory_size() < 2 * groups[0].get_array_memory_size());
    }
}
