//! Brings a store of an older release up to date. Facts are computed again from the sources. Runs cannot be, so
//! they are kept, and each is checked for whether it still stands.

use super::Database;
use super::old_runs::review_runs;
use crate::error::Result;
use crate::ingest;
use crate::store::{Snapshot, Table, Transaction};

/// Older releases read some files as other terms than this one does.
const FIRST_FORMAT_OF_THESE_TERMS: u32 = 3;

fn unreadable_formulas(snapshot: &Snapshot) -> Result<usize> {
    let batches = snapshot.read(Table::Formulas, &["error"])?;
    Ok(batches.iter().map(|batch| batch.num_rows() - batch.column(0).null_count()).sum())
}

impl Database {
    /// The store as it is now, brought up to date if an older release made it.
    pub(super) fn snapshot(&self) -> Result<Snapshot> {
        let snapshot = Snapshot::open(&self.folder)?;
        if !snapshot.manifest.is_stale() {
            return self.with_stated_families(snapshot);
        }
        self.check_unrestricted("bring an older store up to date")?;
        let mut transaction = Transaction::begin(&self.folder, &self.progress)?;
        if !transaction.snapshot.manifest.is_stale() {
            return Ok(transaction.snapshot);
        }
        self.upgrade(&mut transaction)?;
        self.with_stated_families(transaction.commit()?)
    }

    pub(super) fn upgrade(&self, transaction: &mut Transaction) -> Result<()> {
        self.progress.note("The store is from an older release; computing its facts again from its sources.");
        transaction.absorb_journals()?;
        let unreadable_before = unreadable_formulas(&transaction.snapshot).ok();
        ingest::rebuild(transaction, &self.progress)?;
        let snapshot = transaction.snapshot.clone();
        transaction.change_runs(|runs| {
            self.progress.go_on()?;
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

    /// `snapshot`, judged again if `conf.yml` has changed the family of a solver.
    fn with_stated_families(&self, snapshot: Snapshot) -> Result<Snapshot> {
        let mut families = snapshot.manifest.families.clone();
        for (name, program) in &self.config.solvers {
            match &program.family {
                Some(family) => families.insert(name.to_lowercase(), family.clone()),
                None => families.remove(&name.to_lowercase()),
            };
        }
        if families == snapshot.manifest.families || snapshot.is_published() || self.is_restricted {
            return Ok(snapshot);
        }
        let mut transaction = Transaction::begin(&self.folder, &self.progress)?;
        transaction.manifest().families = families;
        transaction.commit()
    }
}
