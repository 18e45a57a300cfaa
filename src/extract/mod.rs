//! The extractors, one a file and grouped by what they show, and the tables, plots and files that they make. It builds
//! on `store`, `engine` and `qlang`.

mod configuration_graph;
mod diagnosis;
mod exported;
mod exported_parquet;
mod extractor;
mod flakiness;
mod formulas;
mod groups;
mod job;
mod match_rows;
mod of_formulas;
mod of_solvers;
mod output;
mod picture;
mod rule_file;
mod standings;

pub(crate) use configuration_graph::draw_configurations;
pub(crate) use diagnosis::bug_report::declines;
pub(crate) use diagnosis::core::CORES;
pub(crate) use diagnosis::profile::profile_table;
pub(crate) use exported::{export, write_rows};
pub(crate) use extractor::{Again, Extractor, Need, Order, Parameter, Shows};
pub(crate) use flakiness::repairs::{RepairLine, SECONDS_FOR_A_REPAIR, TrialFolder};
pub use formulas::Formulas;
pub(crate) use formulas::SelectedFormulas;
pub(crate) use groups::Grouping;
pub(crate) use job::{Job, Lab};
pub(crate) use match_rows::{Listed, Listing};
pub(crate) use of_formulas::count::SetCounts;
pub(crate) use of_formulas::matches::stored_matches;
pub(crate) use of_formulas::similar;
pub(crate) use output::Output;
pub use picture::Image;
pub(crate) use picture::Style;
pub(crate) use standings::cohorts::cohorts;
pub(crate) use standings::comparison::{Originals, rounded};
pub(crate) use standings::limits::{HeldLimits, SelectionLimits};
pub(crate) use standings::measure::{Failure, Measure, share};
pub(crate) use standings::scenario::{feature_names, scenario};

pub(crate) fn extractors() -> impl Iterator<Item = &'static Extractor> + Clone {
    [of_formulas::EXTRACTORS, of_solvers::EXTRACTORS, flakiness::EXTRACTORS, diagnosis::EXTRACTORS]
        .into_iter()
        .flatten()
}
