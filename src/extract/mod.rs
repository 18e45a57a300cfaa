//! The extractors, one a file, and the tables, plots and files that they make. The stored runs that an extractor
//! needs are there when it starts. It builds on `store`, `engine` and `qlang`.

mod bug_report;
mod cactus_plot;
mod cdf_plot;
mod changes;
mod comparison;
mod configuration_graph;
mod contrast;
mod count;
mod decision_tree;
mod diff;
mod discrepancies;
mod doubts;
mod export;
mod features;
mod formulas;
mod groups;
mod histogram;
mod incremental_gain;
mod instance_table;
mod limits;
mod matching_pie;
mod members;
mod models;
mod output;
mod picture;
mod printed_files;
mod proof_graph;
mod report;
mod results_table;
mod runtimes;
mod scatter_plot;
mod scenario;
mod scores;
mod smt_plot;
mod stored_files;
mod var_dep_plot;

pub(crate) use bug_report::declines;
pub(crate) use configuration_graph::draw_configurations;
pub(crate) use count::SetCounts;
pub(crate) use export::{export, write_rows};
pub use formulas::Formulas;
pub(crate) use formulas::SelectedFormulas;
pub(crate) use groups::Grouping;
pub(crate) use limits::HeldLimits;
pub(crate) use output::Output;
pub use picture::Image;
pub(crate) use picture::Style;
pub(crate) use scenario::{feature_names, scenario};

use crate::engine::Engine;
use crate::error::Result;
use crate::qlang::{NamedSolver, Selection};
use crate::response::Response;
use progress::Progress;
use runner::{Definitions, Settings, Solver};

/// What an argument of an extractor names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Parameter {
    Solver,
    Column,
    Count,
    /// It may be left out.
    Scoring,
}

/// Whose results an extractor shows, beside those of its arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shows {
    Nobody,
    /// The chosen solvers, or else the default ones, which are run.
    Solvers,
    /// As `Solvers`, first each incrementally and then each with separate queries.
    BothModes,
    /// The chosen solvers, or else those with stored results.
    Stored,
}

pub(crate) struct Extractor {
    pub(crate) name: &'static str,
    pub(crate) about: &'static str,
    pub(crate) parameters: &'static [Parameter],
    pub(crate) shows: Shows,
    /// It takes `By`.
    pub(crate) has_groups: bool,
    /// A run that starves is measured once more before the extractor starts.
    pub(crate) repeats_starved_runs: bool,
    pub(crate) run: fn(&Job) -> Result<Response>,
}

impl Extractor {
    const fn new(name: &'static str, about: &'static str, run: fn(&Job) -> Result<Response>) -> Extractor {
        Extractor {
            name,
            about,
            parameters: &[],
            shows: Shows::Nobody,
            has_groups: false,
            repeats_starved_runs: false,
            run,
        }
    }

    const fn of_solvers(self) -> Extractor {
        Extractor { shows: Shows::Solvers, ..self }
    }

    const fn with_groups(self) -> Extractor {
        Extractor { has_groups: true, ..self }
    }

    pub(crate) fn parameter_names(&self) -> Vec<&'static str> {
        let name = |parameter: &Parameter| match parameter {
            Parameter::Solver => "solver",
            Parameter::Column => "column",
            Parameter::Count => "n",
            Parameter::Scoring => "kind",
        };
        self.parameters.iter().map(name).collect()
    }
}

pub(crate) const EXTRACTORS: &[Extractor] = &[
    count::EXTRACTOR,
    instance_table::EXTRACTOR,
    runtimes::EXTRACTOR,
    results_table::EXTRACTOR,
    scores::EXTRACTOR,
    diff::COUNTS,
    diff::CHANGES,
    printed_files::EXTRACTOR,
    stored_files::EXTRACTOR,
    features::EXTRACTOR,
    matching_pie::EXTRACTOR,
    cactus_plot::EXTRACTOR,
    cdf_plot::EXTRACTOR,
    scatter_plot::EXTRACTOR,
    histogram::EXTRACTOR,
    smt_plot::EXTRACTOR,
    var_dep_plot::EXTRACTOR,
    report::EXTRACTOR,
    decision_tree::EXTRACTOR,
    contrast::EXTRACTOR,
    models::EXTRACTOR,
    proof_graph::EXTRACTOR,
    discrepancies::EXTRACTOR,
    incremental_gain::EXTRACTOR,
];

/// What an extractor works on, and where its results go.
pub(crate) struct Job<'a> {
    pub(crate) engine: &'a Engine,
    pub(crate) selection: &'a Selection,
    /// The text of the query.
    pub(crate) query: &'a str,
    /// The columns that the arguments name.
    pub(crate) columns: &'a [String],
    pub(crate) counts: &'a [u64],
    pub(crate) solvers: &'a [NamedSolver],
    /// Those of them that may be started.
    pub(crate) runnable: &'a [Solver],
    pub(crate) definitions: &'a Definitions<'a>,
    pub(crate) settings: &'a Settings,
    /// The instances that the query passed over before its `Apply`.
    pub(crate) passed_over: SetCounts,
    /// How many instances lack the results that decide the condition.
    pub(crate) undecided: i64,

    pub(crate) grouping: Grouping,
    pub(crate) scoring: results::Scoring,
    pub(crate) threshold: results::Threshold,
    pub(crate) style: Style,
    pub(crate) files: Output,

    pub(crate) progress: &'a Progress,
}

impl Job<'_> {
    /// Writes one file under `--out`.
    fn save(&self, name: &str, content: &[u8]) -> Result<Response> {
        Ok(Response::of_files(vec![self.files.write(&[name], content)?]))
    }

    fn nothing(&self) -> Result<Response> {
        self.progress.note("No instance is selected that this could show; nothing was written.");
        Ok(Response::default())
    }
}
