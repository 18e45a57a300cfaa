//! Brings what older releases have stored up to date. Facts are computed again from the sources. Runs cannot be, so
//! they are kept, converted, and checked for whether they still stand. It builds on `store` and `ingest`.

mod builds;
mod doubled;
mod faults;
mod models;
mod older_run;
mod review;
mod runs;

pub(crate) use builds::inherit;
use progress::Progress;

use crate::error::Result;
use crate::ingest;
use crate::store::{FORMAT, Snapshot, Table, Transaction, may_write};

/// Older releases read some files as other terms than this one does.
const FIRST_FORMAT_OF_THESE_TERMS: u32 = 3;

/// Older releases stored runs in another form, and had the faults that [`faults`] lists.
const FIRST_FORMAT_OF_THESE_RUNS: u32 = 5;

fn unreadable_formulas(snapshot: &Snapshot) -> Result<usize> {
    let batches = snapshot.read(Table::Formulas, &["error"])?;
    Ok(batches.iter().map(|batch| batch.num_rows() - batch.column(0).null_count()).sum())
}

/// `snapshot` as this release reads it. An older store is migrated. If that is published, or this user may not write to
/// it, the changes stay in the user's cache.
pub(crate) fn up_to_date(snapshot: Snapshot, may_change: bool, progress: &Progress) -> Result<Snapshot> {
    if snapshot.is_published() && snapshot.manifest.format < FIRST_FORMAT_OF_THESE_RUNS {
        return snapshot
            .changed_privately("migrated", "", |transaction| migrate_published(transaction, progress));
    } else if !snapshot.manifest.is_stale() {
        return Ok(snapshot);
    } else if !may_change || !may_write(&snapshot.folder) {
        return snapshot.changed_privately("migrated", &snapshot.revision()?, |transaction| {
            migrate(transaction, progress)
        });
    }
    let mut transaction = Transaction::begin(&snapshot.folder, progress)?;
    // Another process may have done it meanwhile.
    if !transaction.snapshot.manifest.is_stale() {
        return Ok(transaction.snapshot);
    }
    migrate(&mut transaction, progress)?;
    let migrated = transaction.commit()?;
    runs::remove_submissions(&migrated.folder);
    Ok(migrated)
}

pub(crate) fn migrate(transaction: &mut Transaction, progress: &Progress) -> Result<()> {
    progress.note("The store is from an older release; computing its facts again from its sources.");
    let format = transaction.snapshot.manifest.format;
    let unreadable_before = unreadable_formulas(&transaction.snapshot).ok();
    ingest::rebuild(transaction, progress)?;
    if format < FIRST_FORMAT_OF_THESE_RUNS {
        runs::convert(transaction, progress)?;
    } else {
        transaction.absorb_journals()?;
    }
    let snapshot = transaction.snapshot.clone();
    if snapshot.manifest.has_changed("evaluator")
        && snapshot.solvers()?.iter().any(|stored| !stored.is_imported())
    {
        transaction.change_runs(|runs| {
            progress.go_on().map_err(Into::into).and_then(|()| models::check_again(&snapshot, runs))
        })?;
    }
    transaction.judge_all_again();
    // An analysis claims a value for each readable formula, so it starts again if there are now more of those.
    if unreadable_before != Some(unreadable_formulas(&snapshot)?) || format < FIRST_FORMAT_OF_THESE_TERMS {
        transaction.manifest().analyses.clear();
    }
    transaction.manifest().mark_current();
    Ok(())
}

/// The facts of a snapshot stay as they were published, and its runs are not reviewed.
fn migrate_published(transaction: &mut Transaction, progress: &Progress) -> Result<()> {
    // What an older release has not recorded of runs and answers is NULL.
    let of_results = Table::ALL.iter().filter(|table| !table.holds_facts() && **table != Table::Sources);
    let columns =
        |table: &Table| (*table, table.columns().iter().map(|column| column.name.clone()).collect());
    transaction.manifest().published.get_or_insert_default().extend(of_results.map(columns));
    runs::convert(transaction, progress)?;
    transaction.judge_all_again();
    transaction.manifest().format = FORMAT;
    Ok(())
}
