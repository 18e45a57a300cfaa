//! The extractors that show formulas and their facts.

pub(super) mod count;
mod count_table;
mod features;
pub(super) mod histogram;
pub(super) mod matches;
pub(super) mod matching_pie;
mod models;
mod patterns;
mod printed_files;
mod proof_graph;
mod rules;
pub(crate) mod similar;
mod smt_plot;
mod stored_files;
mod var_dep_plot;

use super::Extractor;

pub(super) const EXTRACTORS: &[Extractor] = &[
    count::EXTRACTOR,
    matches::EXTRACTOR,
    patterns::EXTRACTOR,
    similar::EXTRACTOR,
    rules::EXTRACTOR,
    printed_files::EXTRACTOR,
    stored_files::EXTRACTOR,
    features::EXTRACTOR,
    matching_pie::EXTRACTOR,
    histogram::EXTRACTOR,
    smt_plot::EXTRACTOR,
    var_dep_plot::EXTRACTOR,
    models::EXTRACTOR,
    proof_graph::EXTRACTOR,
];
