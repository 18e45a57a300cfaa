//! The builds of solvers: the versions that have runs, their labels, and their order in time.

use std::collections::BTreeSet;

use datafusion::arrow::temporal_conversions::timestamp_s_to_datetime;
use results::{Build, FormulaId};
use runner::Solver;
use serde::{Deserialize, Serialize};

use super::{Snapshot, StoredSolver, Transaction};
use crate::error::Result;

/// A name that a user has given to a build.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Label {
    pub(crate) solver: String,
    pub(crate) version: String,
    pub(crate) text: String,
    /// The version of the build whose files it has, if that had a label already.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) same_files_as: Option<String>,
}

impl Label {
    fn is_of_files(&self, solver: &Solver) -> bool {
        self.solver == solver.name && *self.same_files_as.as_ref().unwrap_or(&self.version) == solver.build.0
    }
}

/// A build that has passed a diff, or was let through.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Accepted {
    pub(crate) solver: String,
    pub(crate) version: String,
    /// In seconds since 1970. Nobody has checked its later runs.
    pub(crate) at: f64,
    /// It does worse on these than the build that was accepted before, which goes on standing for them.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) except: BTreeSet<FormulaId>,
}

/// What is stored of a build whose libraries and other files were not recorded.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct OlderBuild {
    pub(crate) solver: String,
    pub(crate) version: String,
    /// As they were typed.
    pub(crate) arguments: String,
    /// Of the file that was started, even if that was an interpreter.
    pub(crate) binary_digest: String,
    /// What that said to `--version`, if it is known.
    pub(crate) banner: Option<String>,
}

rows::row! {
    /// One row for each version of a solver that has runs, and for each imported solver.
    #[derive(Debug, Clone)]
    pub(crate) struct BuildRow {
        /// What names its results: `NAME@LABEL`, `NAME@VERSION` or `NAME@ORIGIN`.
        pub(crate) build: String,
        /// The solver.
        pub(crate) solver: String,
        /// Empty for an imported solver.
        pub(crate) version: String,
        /// The last that `solve --label` has given it.
        pub(crate) label: Option<String>,
        /// When its first run started or was imported, in seconds since 1970.
        pub(crate) started: Option<f64>,
        /// The same as a date and a time in UTC.
        pub(crate) date: Option<String>,
        /// How many rows it has in `runs`.
        pub(crate) runs: usize,
    }
}

impl BuildRow {
    pub(crate) fn is_imported(&self) -> bool {
        self.version.is_empty()
    }
}

impl Snapshot {
    /// Gives `solver` the build that was labelled last among those with its files.
    pub(crate) fn follow_labels(&self, solver: &mut Solver) {
        if let Some(label) = self.manifest.labels.iter().rfind(|label| label.is_of_files(solver)) {
            solver.build = Build(label.version.clone());
        }
    }
    /// The oldest comes first.
    pub(crate) fn builds(&self) -> Result<Vec<BuildRow>> {
        Ok(self.builds_of(&self.solvers()?))
    }

    pub(super) fn builds_of(&self, solvers: &[StoredSolver]) -> Vec<BuildRow> {
        let build = |settings: &[StoredSolver]| {
            let solver = settings[0].solver.clone();
            let version = settings[0].columns().version.to_owned();
            let label =
                self.manifest.labels.iter().rfind(|label| label.solver == solver && label.version == version);
            let label = label.map(|label| label.text.clone());
            let started = settings.iter().filter_map(|setting| setting.first_started).reduce(f64::min);
            BuildRow {
                build: match label.as_ref().unwrap_or(&version).as_str() {
                    "" => solver.clone(),
                    suffix => format!("{solver}@{suffix}"),
                },
                solver,
                version,
                label,
                started,
                date: started.and_then(|seconds| Some(timestamp_s_to_datetime(seconds as i64)?.to_string())),
                runs: settings
                    .iter()
                    .filter(|setting| !setting.purpose.is_aside())
                    .map(|setting| setting.runs)
                    .sum(),
            }
        };

        let of_versions = solvers.chunk_by(|a, b| a.solver == b.solver && a.build() == b.build());
        let mut builds: Vec<BuildRow> = of_versions.map(build).collect();
        builds.sort_by(|a, b| a.started.unwrap_or(0.0).total_cmp(&b.started.unwrap_or(0.0)));
        builds
    }
}

impl Transaction {
    pub(crate) fn accept(&mut self, build: Accepted) {
        let accepted = &mut self.manifest().accepted;
        accepted.retain(|earlier| earlier.solver != build.solver || earlier.version != build.version);
        accepted.push(build);
    }
    /// Labels the files of `solver`. Where those have another label, the user says that something has changed which we
    /// cannot see, and so they become a new build.
    ///
    /// A label names one build of a solver, so another that had it loses it. Returns that build's version.
    pub(crate) fn add_label(&mut self, solver: &Solver, text: &str) -> Option<String> {
        let labels = &mut self.manifest().labels;
        let of_files = || labels.iter().filter(|label| label.is_of_files(solver));
        let mut new = Label {
            solver: solver.name.clone(),
            version: solver.build.0.clone(),
            text: text.into(),
            same_files_as: None,
        };
        if let Some(same) = of_files().find(|label| label.text == text) {
            new = same.clone();
        } else if of_files().next().is_some() {
            new.same_files_as = Some(new.version.clone());
            new.version += &format!("-{}", &runner::digest_of(text.as_bytes())[..4]);
        }
        let earlier = labels.extract_if(.., |old| old.solver == new.solver && old.text == text).last();
        let other_version = earlier.map(|old| old.version).filter(|version| *version != new.version);
        labels.push(new);
        other_version
    }
}
