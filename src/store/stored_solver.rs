//! The settings that have runs. The manifest lists them, so that naming a solver reads no run.

use std::cmp::Ordering;

use results::{Build, InputChoice, Purpose, Run, RunFilter, RunLimits, Setting, SettingColumns};
use serde::{Deserialize, Serialize};

/// One setting of a solver, or one variant of an imported solver, with its runs for one purpose.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredSolver {
    pub(crate) solver: String,
    pub(crate) purpose: Purpose,
    /// `None` for an imported solver.
    pub(crate) setting: Option<Setting>,
    /// The track and the configuration of an imported solver.
    pub(crate) variant: String,
    pub(crate) runs: usize,
    /// What it calls itself.
    pub(crate) program: Option<String>,
    /// `None` unless all its runs had the same.
    pub(crate) limits: Option<RunLimits>,
    /// Some of its runs are of scripts.
    pub(crate) has_scripts: bool,
    /// In seconds since 1970.
    pub(crate) first_started: Option<f64>,
    pub(crate) last_started: f64,
}

/// The order of the list.
fn key<'a>(
    solver: &'a str,
    setting: Option<&'a Setting>,
    variant: &'a str,
    purpose: Purpose,
) -> impl PartialOrd + 'a {
    let columns = setting.map_or_else(|| SettingColumns::of_variant(variant), Setting::columns);
    (solver, columns, purpose, setting.map(|setting| setting.feeding.input))
}

impl StoredSolver {
    fn key(&self) -> impl PartialOrd + '_ {
        key(&self.solver, self.setting.as_ref(), &self.variant, self.purpose)
    }

    pub(crate) fn build(&self) -> Option<&Build> {
        self.setting.as_ref().map(|setting| &setting.build)
    }

    pub(crate) fn is_imported(&self) -> bool {
        self.setting.is_none()
    }

    /// As the tables have its setting.
    pub(crate) fn columns(&self) -> SettingColumns<'_> {
        self.setting.as_ref().map_or_else(|| SettingColumns::of_variant(&self.variant), Setting::columns)
    }

    pub(crate) fn as_member(&self) -> results::Member<'_> {
        results::Member {
            solver: &self.solver,
            build: self.build(),
            has_variant: !self.variant.is_empty(),
            program: self.program.as_deref(),
        }
    }

    /// Whether some of its runs may fit `filter`.
    pub(crate) fn may_fit(&self, filter: &RunFilter) -> bool {
        let wanted = filter.feeding();
        let may_be_fed_so = |setting: &Setting| {
            setting.feeding.reuses_process == wanted.reuses_process
                && [wanted.input, InputChoice::Auto].contains(&setting.feeding.input)
        };
        let is_its_own = |setting: &Setting| setting.columns() == self.columns();
        self.solver == filter.solver
            && self.purpose == filter.purpose
            && self.setting.as_ref().is_none_or(may_be_fed_so)
            && (filter.setting().is_none_or(is_its_own)
                || filter.stand_ins.iter().any(|other| is_its_own(&other.setting)))
    }
}

pub(super) fn sort(solvers: &mut [StoredSolver]) {
    solvers.sort_by(|a, b| a.key().partial_cmp(&b.key()).unwrap_or(Ordering::Equal));
}

/// Counts `runs` into the sorted list `solvers`.
pub(super) fn count_runs(solvers: &mut Vec<StoredSolver>, runs: &[Run]) {
    for run in runs {
        let variant = run.imported().map_or("", |imported| &imported.variant);
        let found = solvers.binary_search_by(|known| {
            let of_run = key(&run.solver, run.setting(), variant, run.purpose);
            let of_known = key(&known.solver, known.setting.as_ref(), &known.variant, known.purpose);
            of_known.partial_cmp(&of_run).unwrap_or(Ordering::Equal)
        });
        let position = found.unwrap_or_else(|position| {
            let new = StoredSolver {
                solver: run.solver.clone(),
                purpose: run.purpose,
                setting: run.setting().cloned(),
                variant: variant.into(),
                ..StoredSolver::default()
            };
            solvers.insert(position, new);
            position
        });
        let stored = &mut solvers[position];
        stored.limits =
            Some(RunLimits::of(run)).filter(|limits| stored.runs == 0 || stored.limits == Some(*limits));
        stored.runs += 1;
        if run.started > 0.0 && stored.first_started.is_none_or(|first| run.started < first) {
            stored.first_started = Some(run.started);
        }
        stored.last_started = stored.last_started.max(run.last_used());
        stored.has_scripts |= run.coverage().is_of_script();
        if stored.program.is_none() {
            stored.program = run.local().and_then(|local| local.program.clone());
        }
    }
}
