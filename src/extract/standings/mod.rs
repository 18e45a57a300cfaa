//! Reads the standings of some solvers on a selection, for the extractors that show them.

pub(super) mod answers;
pub(super) mod changes;
pub(super) mod cohorts;
pub(super) mod comparison;
pub(super) mod confirmation;
pub(super) mod doubts;
pub(super) mod limits;
pub(crate) mod measure;
pub(super) mod members;
pub(super) mod ratio;
pub(super) mod samples;
pub(super) mod scenario;
