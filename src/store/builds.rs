//! The builds of solvers: the versions that have runs, their labels, and their order in time.

use datafusion::arrow::temporal_conversions::timestamp_s_to_datetime;
use serde::{Deserialize, Serialize};

use super::{Snapshot, StoredSolver, Transaction};
use crate::error::Result;

/// A name that a user has given to a build.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Label {
    pub(crate) solver: String,
    pub(crate) version: String,
    pub(crate) text: String,
}

rows::row! {
    /// One row for each version of a solver that has runs, and for each imported solver.
    #[derive(Debug, Clone)]
    pub(crate) struct Build {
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

impl Snapshot {
    /// The oldest comes first.
    pub(crate) fn builds(&self) -> Result<Vec<Build>> {
        let build = |settings: &[StoredSolver]| {
            let StoredSolver { solver, version, .. } = settings[0].clone();
            let label =
                self.manifest.labels.iter().rfind(|label| label.solver == solver && label.version == version);
            let label = label.map(|label| label.text.clone());
            let started = settings.iter().filter_map(|setting| setting.first_started).reduce(f64::min);
            Build {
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
                    .filter(|setting| !setting.mode.is_aside())
                    .map(|setting| setting.runs)
                    .sum(),
            }
        };
        let solvers = self.solvers()?;
        let of_versions = solvers.chunk_by(|a, b| (&a.solver, &a.version) == (&b.solver, &b.version));
        let mut builds: Vec<Build> = of_versions.map(build).collect();
        builds.sort_by(|a, b| a.started.unwrap_or(0.0).total_cmp(&b.started.unwrap_or(0.0)));
        Ok(builds)
    }
}

impl Transaction {
    /// A label names one build of a solver, so another that had it loses it. Returns that build's version.
    pub(crate) fn add_label(&mut self, new: Label) -> Option<String> {
        let labels = &mut self.manifest().labels;
        let earlier = labels.extract_if(.., |old| old.solver == new.solver && old.text == new.text).last();
        let other_version = earlier.map(|old| old.version).filter(|version| *version != new.version);
        labels.push(new);
        other_version
    }
}
