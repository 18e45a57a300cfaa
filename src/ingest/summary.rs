//! What an ingest did.

use std::fmt;

/// What an ingest did. Each file that was found is added, unchanged, changed or ignored.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct IngestSummary {
    /// Files whose names were new.
    pub added: usize,
    /// Files that the store already had.
    pub unchanged: usize,
    /// Files whose content or dialect has changed.
    pub changed: usize,
    /// Added or changed files that are copies of another instance.
    pub duplicates: usize,
    /// For each file that could not be read, `file:line:column: cause`.
    pub unreadable: Vec<String>,
    /// Files that are not named like instances.
    pub ignored: usize,
    /// The instances whose files are gone from the roots.
    pub vanished: Vec<String>,
    pub(crate) pruned: bool,
}

impl fmt::Display for IngestSummary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let IngestSummary { added, unchanged, changed, duplicates, ignored, .. } = self;
        let unreadable = self.unreadable.len();
        write!(
            out,
            "{added} added, {unchanged} unchanged, {changed} changed, {duplicates} duplicates, {unreadable} unreadable, {ignored} ignored"
        )?;
        match self.vanished.len() {
            0 => Ok(()),
            count if self.pruned => write!(out, ", {count} vanished and pruned"),
            count => write!(out, ", {count} vanished (kept; --prune drops them)"),
        }
    }
}
