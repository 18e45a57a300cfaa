//! Published snapshots: stores that are never written again, and that later releases read as they are.

use std::fs::File;
use std::io::Write;

use progress::Progress;

use super::transaction::SEGMENTS;
use super::{Snapshot, StoredSolver, Table, Transaction, stored_solver};
use crate::error::{AtPath, Error, Result};

fn lacks(what: &str) -> Error {
    Error::Usage(format!("this snapshot was published without {what}"))
}

impl Snapshot {
    pub(crate) fn is_published(&self) -> bool {
        self.manifest.published.is_some()
    }

    /// A fact that a snapshot lacks must not pass for NULL.
    pub(super) fn check_published_facts(&self, table: Table, columns: &[&str]) -> Result<()> {
        self.check_published(table, columns.iter().copied().filter(|_| table.holds_facts()))
    }

    /// An error if this is a published snapshot without `table`, or without one of its `columns`.
    pub(crate) fn check_published<'a>(
        &self,
        table: Table,
        columns: impl IntoIterator<Item = &'a str>,
    ) -> Result<()> {
        let Some(tables) = &self.manifest.published else { return Ok(()) };
        let published = tables.get(&table).ok_or_else(|| lacks(&format!("the table `{}`", table.name())))?;
        match columns.into_iter().find(|&name| !published.iter().any(|column| column == name)) {
            Some(name) => Err(lacks(&format!("the column `{name}` of `{}`", table.name()))),
            None => Ok(()),
        }
    }
}

impl Transaction {
    /// Replaces all that the store has by a copy of the segments of `source`.
    pub(crate) fn copy_from(&mut self, source: &Snapshot, progress: &Progress) -> Result<()> {
        let earlier = std::mem::replace(self.manifest(), source.manifest.clone());
        self.manifest().generation = earlier.generation;
        self.manifest().retired = earlier.retired;
        self.judged_families = source.manifest.current_families();
        let bytes: u64 = source.manifest.all_segments().map(|segment| segment.bytes).sum();
        let task = progress.start("KiB", Some(bytes as usize >> 10));
        // A reader's private changes lie outside its store.
        for segment in self.manifest().all_segments_mut() {
            segment.file = format!("{SEGMENTS}/{}", segment.file.rsplit('/').next().unwrap_or_default());
        }
        for (original, segment) in source.manifest.all_segments().zip(self.snapshot.manifest.all_segments()) {
            let path = self.snapshot.folder.join(&segment.file);

            // A name is random, so a file that has it is this segment from an earlier copy.
            if self.snapshot.verify(segment).is_err() {
                let mut copy = File::create(&path).at(&path)?;
                source.file(original)?.read_all(|piece| {
                    copy.write_all(piece).at(&path).and_then(|()| Ok(task.advance(piece.len() >> 10)?))
                })?;
            }
        }
        Ok(())
    }

    /// Gives the solvers in the manifest the names that their rows have got. No verdict changes.
    pub(crate) fn rename_solvers(&mut self, rename: impl Fn(&mut StoredSolver)) {
        let solvers = &mut self.manifest().solvers;
        solvers.iter_mut().for_each(rename);
        stored_solver::sort(solvers);

        self.judged_families = self.snapshot.manifest.current_families();
    }

    /// Commits as a published snapshot, without the tables `left_out`. It keeps none of the files that it had before.
    pub(crate) fn publish(mut self, left_out: &[Table]) -> Result<Snapshot> {
        left_out.iter().for_each(|&table| _ = self.clear(table));
        let columns =
            |table: Table| (table, table.columns().iter().map(|column| column.name.clone()).collect());
        self.manifest().published =
            Some(Table::ALL.iter().copied().filter(|table| !left_out.contains(table)).map(columns).collect());
        self.keep_no_replaced_files();
        self.commit()
    }
}
