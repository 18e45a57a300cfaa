//! The table `files`: where each instance came from, and which formula it has.

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use rayon::prelude::*;
use smtlib::Dialect;

use crate::error::Result;
use crate::store::{Columns, FormulaId, RowGroup, Rows, SegmentWriter, Snapshot, Table, Transaction};

/// Small enough that looking up one name reads little, large enough that a scan pays little for each.
pub(super) const GROUP_ROWS: usize = 32_768;

/// `schemas/files.toml` describes the fields. An ingest holds one for each file of the store, so it is kept small.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct FileRow {
    /// Those of the set and the track, with which the name of the instance starts.
    pub(super) lengths: [u32; 2],
    pub(super) formula: Option<FormulaId>,
    pub(super) path: Box<str>,
    pub(super) archived: bool,
    pub(super) stamp: Option<i64>,
    pub(super) asked: Option<Dialect>,
    pub(super) error: Option<Box<str>>,
    /// The running ingest has recorded the file. It is not stored.
    pub(super) is_found: bool,
}

impl FileRow {
    /// The name of an instance, and an empty row for it.
    pub(super) fn named(place @ [set, track, _]: [&str; 3]) -> (Name, FileRow) {
        (
            place.join(":").into(),
            FileRow { lengths: [set.len() as u32, track.len() as u32], ..FileRow::default() },
        )
    }

    /// The set, the track and the file. Each may have a colon of its own, so `name` alone does not tell.
    pub(super) fn place<'a>(&self, name: &'a str) -> [&'a str; 3] {
        let (set, rest) = name.split_at(self.lengths[0] as usize);
        let (track, rest) = rest[1..].split_at(self.lengths[1] as usize);
        [set, track, &rest[1..]]
    }
}

/// Of an instance.
pub(super) type Name = Box<str>;

pub(super) type Files = IndexMap<Name, FileRow, RandomState>;

pub(super) type Named<'a> = (&'a Name, &'a FileRow);

/// Files in the order of their names, which lets a query for one name skip row groups.
pub(super) struct Sorted<'a>(Vec<Named<'a>>);

impl<'a> Sorted<'a> {
    pub(super) fn of(files: &'a Files) -> Self {
        let mut files: Vec<_> = files.iter().collect();
        files.par_sort_unstable_by_key(|&(name, _)| name);
        Sorted(files)
    }

    pub(super) fn all(&self) -> &[Named<'a>] {
        &self.0
    }
}

pub(super) fn read(snapshot: &Snapshot) -> Result<Files> {
    let mut rows = Files::default();
    rows.reserve(snapshot.manifest.sets.values().map(|&count| count as usize).sum());
    for part in snapshot.parts(Table::Files)? {
        let batch = part.read(&[])?;
        let [set, track, file, path, asked, error] =
            ["benchmark", "track", "file", "path", "asked", "error"].map(|name| batch.texts(name));
        let formula = batch.ints("formula");
        let stamp = batch.ints("stamp");
        let archived = batch.bools("archived");
        rows.extend((0..batch.num_rows()).map(|i| {
            let (name, row) = FileRow::named([set(i), track(i), file(i)].map(Option::unwrap_or_default));
            let row = FileRow {
                formula: formula(i).map(FormulaId),
                path: path(i).unwrap_or_default().into(),
                archived: archived(i) == Some(true),
                stamp: stamp(i),
                asked: asked(i).and_then(Dialect::named),
                error: error(i).map(Box::from),
                ..row
            };
            (name, row)
        }));
    }
    Ok(rows)
}

pub(super) fn batch(files: &[Named]) -> Result<datafusion::arrow::array::RecordBatch> {
    let mut rows = Rows::new(Table::Files);
    for &(name, row @ FileRow { formula, path, archived, stamp, asked, error, .. }) in files {
        let [set, track, file] = row.place(name);
        rows.text("name", &**name).text("benchmark", set).text("track", track).text("file", file);
        rows.int("formula", formula.map(|id| id.0))
            .text("path", &**path)
            .bool("archived", *archived)
            .int("stamp", *stamp);
        rows.text("asked", asked.map(Dialect::name)).text("error", error.as_deref());
    }
    rows.finish()
}

/// Replaces `table`, which has a row for each of `files`. `encode` gets the files of one row group.
pub(super) fn replace(
    transaction: &mut Transaction,
    table: Table,
    Sorted(files): &Sorted,
    encode: impl Fn(&SegmentWriter, &[Named]) -> Result<RowGroup> + Sync,
) -> Result<()> {
    let mut writer = transaction.table_writer(table)?;
    let groups =
        files.par_chunks(GROUP_ROWS).map(|chunk| encode(&writer, chunk)).collect::<Result<Vec<_>>>()?;

    groups.into_iter().try_for_each(|group| writer.append(group))?;
    transaction.clear(table);
    transaction.add(table, writer)
}

pub(super) fn write(transaction: &mut Transaction, files: &Sorted) -> Result<()> {
    replace(transaction, Table::Files, files, |writer, chunk| writer.encode(&batch(chunk)?))
}

/// The folder of `track` below the one that is named as the logic, or else the first.
pub(super) fn family<'a>(track: &'a str, logic: Option<&str>) -> Option<&'a str> {
    let mut folders = track.split('/').filter(|folder| !folder.is_empty());
    let first = folders.clone().next();
    if folders.any(|folder| Some(folder) == logic) { folders.next() } else { first }
}
