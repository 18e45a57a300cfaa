//! The extractors that say where and why a solver fails.

pub(super) mod bug_report;
mod contrast;
pub(super) mod core;
mod decision_tree;
mod discrepancies;
mod inquiry;
pub(super) mod profile;
mod side_findings;
mod why;

use super::Extractor;

pub(super) const EXTRACTORS: &[Extractor] = &[
    decision_tree::EXTRACTOR,
    contrast::EXTRACTOR,
    discrepancies::EXTRACTOR,
    core::EXTRACTOR,
    profile::EXTRACTOR,
    why::EXTRACTOR,
];
