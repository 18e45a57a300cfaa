//! Publishing a store for any static web server, and making a store of a published one.

use std::path::Path;

use progress::counted;
use results::Run;

use super::Database;
use super::anonymous::make_anonymous;
use crate::error::{Error, Result};
use crate::ingest;
use crate::response::Response;
use crate::store::{Snapshot, Table, Transaction};

/// How to publish. Start from `default()` and set the fields that you need.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct PublishOptions {
    /// Leaves out the text of the files. Their terms and facts stay.
    pub no_sources: bool,
}

fn size(snapshot: &Snapshot) -> String {
    let bytes: u64 = snapshot.manifest.all_segments().map(|segment| segment.bytes).sum();
    format!(
        "{} in {:.1} MiB",
        counted(snapshot.manifest.sets.values().sum::<u64>(), "instance"),
        bytes as f64 / f64::from(1 << 20)
    )
}

impl Database {
    /// Writes a compact snapshot to `folder`, in place of an earlier one there. Behind any static web server, its URL
    /// then opens as a store. It has no host names, no local paths, no output of solvers, and no formulas that
    /// nothing uses.
    pub fn publish(&self, folder: impl AsRef<Path>, options: &PublishOptions) -> Result<Response> {
        self.respond(|database| {
            let (source, progress) = (database.snapshot()?, &database.progress);
            if source.is_published() {
                return Err(crate::store::only_for_reading(&database.folder));
            }
            let mut transaction = Transaction::begin_copy(folder.as_ref(), Snapshot::is_published, progress)?;
            transaction.copy_from(&source, progress)?;
            let mut unsettled = source.journal_runs()?;
            unsettled.sort_by_cached_key(|run| run.formula);
            transaction.append_runs(&unsettled, Run::clone)?;
            transaction.judge()?;
            make_anonymous(&mut transaction, progress)?;
            ingest::drop_unused(&mut transaction, progress)?;
            let published = transaction.publish(if options.no_sources { &[Table::Sources] } else { &[] })?;
            Ok(Response::default().with_summary(format!("Published {}.", size(&published))))
        })
    }

    /// Copies this published snapshot to the new `folder`, as a store of one's own.
    pub fn clone_to(&self, folder: impl AsRef<Path>) -> Result<Response> {
        self.respond(|database| {
            let source = database.snapshot()?;
            if !source.is_published() {
                return Err(Error::input(
                    &database.folder,
                    "this store was not written by `smtquery publish`",
                ));
            }
            let mut transaction = Transaction::begin_copy(folder.as_ref(), |_| false, &database.progress)?;
            transaction.copy_from(&source, &database.progress)?;
            match source.check_published(Table::Sources, []) {
                Ok(()) => transaction.manifest().published = None,
                Err(_) => database.progress.warn("the snapshot has no sources, so the copy can only be read"),
            }
            Ok(Response::default().with_summary(format!("Copied {}.", size(&transaction.commit()?))))
        })
    }
}
