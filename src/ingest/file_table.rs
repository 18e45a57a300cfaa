//! The table `files`: where each instance came from, and which formula it has.

use foldhash::HashMap;
use rayon::prelude::*;

use crate::error::Result;
use crate::store::{Columns, FormulaId, RowGroup, Rows, SegmentWriter, Snapshot, Table, Transaction};
use smtlib::Dialect;

/// Small enough that looking up one name reads little, large enough that a scan pays little for each.
pub(super) const GROUP_ROWS: usize = 32_768;

/// `schemas/files.toml` describes the fields.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct FileRow {
    /// The set, the track and the file.
    pub(super) place: [String; 3],
    pub(super) formula: Option<FormulaId>,
    pub(super) path: String,
    pub(super) archived: bool,
    pub(super) stamp: Option<i64>,
    pub(super) asked: Option<Dialect>,
    pub(super) error: Option<String>,
    /// The path as the user would write it, once the running ingest has recorded the file. It is not stored.
    pub(super) shown: Option<String>,
}

/// By the name of the instance.
pub(super) type Files = HashMap<String, FileRow>;

pub(super) type Named<'a> = (&'a String, &'a FileRow);

/// Files in the order of their names, which lets a query for one name skip row groups.
pub(super) struct Sorted<'a>(Vec<Named<'a>>);

impl<'a> Sorted<'a> {
    pub(super) fn of(files: &'a Files) -> Self {
        let mut files: Vec<_> = files.iter().collect();
        files.par_sort_unstable_by_key(|&(name, _)| name);
        Sorted(files)
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = &FileRow> {
        self.0.iter().map(|&(_, row)| row)
    }
}

pub(super) fn read(snapshot: &Snapshot) -> Result<Files> {
    let mut rows = Files::default();
    rows.reserve(snapshot.manifest.sets.values().map(|&count| count as usize).sum());
    for part in snapshot.parts(Table::Files)? {
        let batch = part.read(&[])?;
        let [name, set, track, file, path, asked, error] =
            ["name", "benchmark", "track", "file", "path", "asked", "error"].map(|name| batch.texts(name));
        let (formula, stamp, archived) =
            (batch.ints("formula"), batch.ints("stamp"), batch.bools("archived"));
        let owned = |text: Option<&str>| text.unwrap_or_default().to_owned();
        rows.extend((0..batch.num_rows()).map(|i| {
            let row = FileRow {
                place: [set(i), track(i), file(i)].map(owned),
                formula: formula(i).map(FormulaId),
                path: owned(path(i)),
                archived: archived(i) == Some(true),
                stamp: stamp(i),
                asked: asked(i).and_then(Dialect::named),
                error: error(i).map(String::from),
                shown: None,
            };
            (owned(name(i)), row)
        }));
    }
    Ok(rows)
}

pub(super) fn batch(files: &[Named]) -> Result<datafusion::arrow::array::RecordBatch> {
    let mut rows = Rows::new(Table::Files);
    for (name, FileRow { place: [set, track, file], formula, path, archived, stamp, asked, error, .. }) in
        files
    {
        rows.text("name", name.as_str())
            .text("benchmark", set.as_str())
            .text("track", track.as_str())
            .text("file", file.as_str());
        rows.int("formula", formula.map(|id| id.0))
            .text("path", path.as_str())
            .bool("archived", *archived)
            .int("stamp", *stamp);
        rows.text("asked", asked.map(Dialect::name)).text("error", error.as_deref());
    }
    rows.finish()
}

/// Replaces `table`, which has a row for each of `files`. `encode` gets the index of a file, and the files
/// of one row group from there on.
pub(super) fn replace(
    transaction: &mut Transaction,
    table: Table,
    Sorted(files): &Sorted,
    encode: impl Fn(&SegmentWriter, usize, &[Named]) -> Result<RowGroup> + Sync,
) -> Result<()> {
    let mut writer = transaction.table_writer(table)?;
    let chunks = files.par_chunks(GROUP_ROWS).enumerate();
    let groups = chunks
        .map(|(index, chunk)| encode(&writer, index * GROUP_ROWS, chunk))
        .collect::<Result<Vec<_>>>()?;
    groups.into_iter().try_for_each(|group| writer.append(group))?;
    transaction.clear(table);
    transaction.add(table, writer)
}

pub(super) fn write(transaction: &mut Transaction, files: &Sorted) -> Result<()> {
    replace(transaction, Table::Files, files, |writer, _, chunk| writer.encode(&batch(chunk)?))
}
