//! What an extractor works on, and where its results go.

use progress::Progress;
use results::{Award, FormulaId, Purpose, Run, Scoring, Threshold};
use runner::{RunOptions, Solver};

use super::standings::comparison::Originals;
use super::standings::measure::{Failure, Measure};
use super::{Grouping, Output, SetCounts, Style};
use crate::engine::{Engine, NamedSolver};
use crate::error::{Error, Result};
use crate::qlang::{Query, Selection, Undecided};
use crate::response::Response;
use crate::store::RunFields;

rows::row! {
    /// A selected instance.
    pub(super) struct Place {
        pub(super) name: String,
        pub(super) formula: FormulaId,
        /// `None` for a file that we cannot read.
        pub(super) bytes: Option<i64>,
    }
}

impl Place {
    pub(super) fn formula(&self) -> FormulaId {
        self.formula
    }
}

/// What it takes to start solvers.
#[derive(Clone)]
pub(crate) struct Lab<'a> {
    /// Those of the job's solvers that may be started.
    pub(crate) runnable: Vec<Solver>,
    /// They check what the others say.
    pub(crate) verifiers: Vec<Solver>,
    pub(crate) run_options: &'a RunOptions,
}

pub(crate) struct Job<'a> {
    pub(crate) engine: &'a Engine,
    pub(crate) selection: &'a Selection,
    pub(crate) query: &'a Query,
    pub(crate) arguments: &'a [crate::qlang::Word],
    /// The columns that the arguments name.
    pub(crate) columns: &'a [String],
    pub(crate) counts: &'a [u64],
    /// The instances at the places that the arguments name, as they were before any `Apply`.
    pub(crate) known: &'a [super::similar::Named],
    pub(crate) solvers: &'a [NamedSolver],
    /// Its arguments name those.
    pub(crate) names_solvers: bool,
    pub(crate) purpose: Purpose,
    /// Only an extractor that orders runs, or has declared [`Need::Solvers`](super::Need), has one.
    pub(crate) lab: Option<Lab<'a>>,
    /// The instances that the query passed over before its `Apply`.
    pub(crate) passed_over: &'a SetCounts,
    /// The instances that lack the results that decide the condition.
    pub(crate) undecided: &'a Undecided,
    pub(crate) grouping: &'a Grouping,
    pub(crate) scoring: Scoring,
    pub(crate) award: Option<Award>,
    pub(crate) threshold: Threshold,
    pub(crate) measure: &'a Measure,
    /// By what share the ratio of a diff may be off.
    pub(crate) precision: Option<f64>,
    pub(crate) fail_on: &'a [Failure],
    /// With these, its first solver has the instances as they were before `Apply`.
    pub(crate) originals: Option<&'a Originals>,
    /// How many trials are planned for each instance.
    pub(crate) trials: usize,
    /// The one query of each script that trials are about.
    pub(crate) query_number: Option<usize>,
    /// Its solvers are settings of one, so a table has the best first.
    pub(crate) ranks_solvers: bool,
    /// Each change is to be tried on that many perturbations.
    pub(crate) confirms: bool,
    pub(crate) style: Style,
    pub(crate) files: &'a Output,
    pub(crate) progress: &'a Progress,
}

impl Job<'_> {
    pub(super) fn lab(&self) -> Result<&Lab<'_>> {
        self.lab
            .as_ref()
            .ok_or_else(|| Error::failed("the extractor has not declared that it starts solvers"))
    }

    /// The same job for some of its solvers.
    pub(super) fn with_solvers<'s>(&'s self, solvers: &'s [NamedSolver]) -> Job<'s> {
        Job { solvers, lab: self.lab.clone(), style: self.style.clone(), ..*self }
    }

    /// The selected instances that have a text, in the order of their names.
    pub(super) fn places(&self) -> Result<Vec<Place>> {
        self.selection.with_text().read(self.engine)
    }

    /// The runs of its solvers for `purpose` on `places`, with their evidence and sorted by formula.
    pub(super) fn side_runs(&self, purpose: Purpose, places: &[Place]) -> Result<Vec<Run>> {
        let formulas = places.iter().map(|place| place.formula).collect();
        let is_shown = |name: &str| self.solvers.iter().any(|solver| solver.runs.solver == name);
        let mut runs = self.engine.snapshot.runs(RunFields::All, &formulas, is_shown)?;
        runs.retain(|run| run.purpose == purpose);
        self.engine.snapshot.add_evidence(&mut runs)?;
        Ok(runs)
    }

    /// Writes one file under `--out`.
    pub(super) fn save(&self, name: &str, content: &[u8]) -> Result<Response> {
        Ok(Response::of_files(vec![self.files.write(&[name], content)?]))
    }

    pub(super) fn nothing(&self) -> Result<Response> {
        self.progress.note("No instance is selected that this could show; nothing was written.");
        Ok(Response::default())
    }
}
