//! The store as one commit left it. Reading takes no lock.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::compute::{filter_record_batch, is_null};
use datafusion::arrow::datatypes::SchemaRef;
use rayon::prelude::*;
use runner::Source;

use super::manifest::{Manifest, Segment};
use super::{CheckedFile, Columns, FormulaId, FormulaSet, Part, Table, column_names, remote, rows_of};
use crate::error::{AtPath, Error, Result};

#[derive(Debug, Clone)]
pub(crate) struct Snapshot {
    /// Absolute, or else a URL.
    pub(crate) folder: PathBuf,
    pub(crate) manifest: Manifest,
    /// The segments and journals that it had when it was opened, by their paths in the store. Holding them keeps
    /// them readable, whatever writers do meanwhile.
    pub(super) held: Arc<BTreeMap<String, Arc<File>>>,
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

    pub(crate) fn parts_of(&self, segments: &[Segment], schema: &SchemaRef) -> Result<Vec<Part>> {
        let mut parts = Vec::new();
        for segment in segments {
            parts.extend(Part::all_of(self.file(segment)?, schema)?);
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

    pub(crate) fn readable_formulas(&self) -> Result<FormulaSet> {
        let mut readable = FormulaSet::default();
        for batch in self.read(Table::Formulas, &["formula", "error"])? {
            readable.add_column(&filter_record_batch(&batch, &is_null(batch.array("error"))?)?);
        }
        Ok(readable)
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
