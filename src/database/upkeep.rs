//! The calls that fill a store, look after it and copy it.

use std::path::Path;

use super::Database;
use crate::error::Result;
use crate::ingest::{IngestOptions, IngestSummary};
use crate::publish::{self, PublishOptions};
use crate::response::Response;
use crate::upkeep;

impl Database {
    /// Reads what is new or changed in `roots`, which are folders, single files or tar archives.
    pub fn ingest(&self, roots: &[impl AsRef<Path>], options: &IngestOptions) -> Result<IngestSummary> {
        self.0.call(|workspace| upkeep::ingest(workspace, roots, options))
    }

    /// Writes a compact snapshot to `folder`, in place of an earlier one there. Behind any static web server, its URL
    /// then opens as a store. It has no host names, no local paths, no output of solvers, and no formulas that
    /// nothing uses.
    pub fn publish(&self, folder: impl AsRef<Path>, options: &PublishOptions) -> Result<Response> {
        self.0.respond(|workspace| publish::publish(workspace, folder, options))
    }

    /// Copies this published snapshot to the new `folder`, as a store of one's own.
    pub fn clone_to(&self, folder: impl AsRef<Path>) -> Result<Response> {
        self.0.respond(|workspace| publish::clone_to(workspace, folder))
    }

    /// Computes now what a query would compute when it first needs it.
    pub(crate) fn complete(&self) -> Result<()> {
        self.0.call(upkeep::complete)
    }

    /// Merges small segments, and drops the formulas that nothing uses. The one row has `segments_before`,
    /// `segments_after` and `dropped_formulas`.
    pub fn compact(&self) -> Result<Response> {
        self.0.respond(upkeep::compact)
    }

    /// Reads every segment, and rebuilds the damaged ones that follow from the sources. With `discard` it drops
    /// damaged runs and answers, which cannot be rebuilt. The rows name each `damaged` file.
    pub fn verify(&self, discard: bool) -> Result<Response> {
        self.0.respond(|workspace| upkeep::verify(workspace, discard))
    }
}
