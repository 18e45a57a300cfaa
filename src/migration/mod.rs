//! All that is known of older releases. A store is migrated when it is opened: facts are computed again from the
//! sources, and runs, which cannot be, are kept and checked for whether they still stand. It builds on `store` and
//! `ingest`.

mod faults;
mod runs;
mod snapshots;

use std::path::Path;

use progress::Progress;
use runs::review_runs;
pub(crate) use snapshots::columns_of_older_snapshot;

use crate::error::Result;
use crate::ingest;
use crate::store::{Snapshot, Table, Transaction};

/// Older releases read some files as other terms than this one does.
const FIRST_FORMAT_OF_THESE_TERMS: u32 = 3;

fn unreadable_formulas(snapshot: &Snapshot) -> Result<usize> {
    let batches = snapshot.read(Table::Formulas, &["error"])?;
    Ok(batches.iter().map(|batch| batch.num_rows() - batch.column(0).null_count()).sum())
}

/// The store in `folder`, brought up to date unless another process has done that meanwhile.
pub(crate) fn migrated(folder: &Path, progress: &Progress) -> Result<Snapshot> {
    let mut transaction = Transaction::begin(folder, progress)?;
    if !transaction.snapshot.manifest.is_stale() {
        return Ok(transaction.snapshot);
    }
    migrate(&mut transaction, progress)?;
    transaction.commit()
}

pub(crate) fn migrate(transaction: &mut Transaction, progress: &Progress) -> Result<()> {
    progress.note("The store is from an older release; computing its facts again from its sources.");
    transaction.absorb_journals()?;
    let unreadable_before = unreadable_formulas(&transaction.snapshot).ok();
    ingest::rebuild(transaction, progress)?;
    let snapshot = transaction.snapshot.clone();
    transaction.change_runs(|runs| {
        progress.go_on()?;
        review_runs(&snapshot, runs)
    })?;
    // An analysis claims a value for each readable formula, so it starts again if there are now more of those.
    if unreadable_before != Some(unreadable_formulas(&snapshot)?)
        || snapshot.manifest.format < FIRST_FORMAT_OF_THESE_TERMS
    {
        transaction.manifest().analyses.clear();
    }
    transaction.manifest().mark_current();
    Ok(())
}
