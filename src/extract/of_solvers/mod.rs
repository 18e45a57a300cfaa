//! The extractors that compare solvers.

mod answers;
mod cactus_plot;
mod cdf_plot;
mod diff;
mod history;
mod incremental_gain;
mod instance_table;
mod ranking;
mod report;
mod results_table;
mod runtimes;
mod scatter_plot;
mod scores;
mod slowest_queries;
mod solver_groups;

use super::Extractor;

pub(super) const EXTRACTORS: &[Extractor] = &[
    instance_table::EXTRACTOR,
    answers::EXTRACTOR,
    runtimes::EXTRACTOR,
    results_table::EXTRACTOR,
    scores::EXTRACTOR,
    history::EXTRACTOR,
    ranking::EXTRACTOR,
    diff::COUNTS,
    diff::CHANGES,
    cactus_plot::EXTRACTOR,
    cdf_plot::EXTRACTOR,
    scatter_plot::EXTRACTOR,
    report::EXTRACTOR,
    incremental_gain::EXTRACTOR,
    slowest_queries::EXTRACTOR,
    solver_groups::EXTRACTOR,
];
