//! The names of results that only the store has: imported solvers, and the builds of a solver.

use results::Mode;
use wording::unknown;

use super::solvers::QuerySolvers;
use crate::error::{Error, Result};
use crate::qlang::{NamedSolver, Setting};
use crate::store::{Build, RunFields};

/// `NAME@previous` is the build before the present one.
pub(super) const PREVIOUS: &str = "previous";

/// The name of a solver, and the origin of its results if those are imported.
fn name_and_origin(build: &Build) -> (&str, Option<&str>) {
    let parts = build.solver.rsplit_once('@').filter(|_| build.version.is_empty());
    parts.map_or((&build.solver, None), |(name, origin)| (name, Some(origin)))
}

fn ambiguous(name: &str, what: &str, builds: &[&Build]) -> Error {
    let names: Vec<&str> = builds.iter().map(|build| build.build.as_str()).collect();
    Error::Usage(format!("`{name}` fits several {what}; name one of {}", names.join(", ")))
}

impl QuerySolvers<'_> {
    /// An imported solver, one that is no longer defined, or `NAME@` with a label, `previous` or a version.
    pub(super) fn only_stored(&self, name: &str) -> Result<NamedSolver> {
        let builds = self.all_builds()?;
        if let Some(build) = builds.iter().find(|build| build.solver.eq_ignore_ascii_case(name)) {
            return Ok(self.stored(&build.solver));
        }
        let (solver, suffix) = name.split_once('@').unwrap_or((name, ""));
        let mut labels = self.snapshot.manifest.labels.iter();
        if let Some(label) =
            labels.find(|label| label.solver.eq_ignore_ascii_case(solver) && label.text == suffix)
        {
            return self.of_version(format!("{}@{suffix}", label.solver), &label.solver, &label.version);
        } else if suffix.eq_ignore_ascii_case(PREVIOUS) {
            return self.previous(solver);
        }
        let has_version = |build: &&Build| {
            let rest = build.version.strip_prefix(suffix);
            build.solver.eq_ignore_ascii_case(solver)
                && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['+', '.']))
        };
        match &Vec::from_iter(builds.iter().filter(has_version))[..] {
            [] => self.imported(name),
            [only] => {
                self.of_version(format!("{}@{}", only.solver, only.version), &only.solver, &only.version)
            }
            several => Err(ambiguous(name, "versions", several)),
        }
    }

    /// The name or the origin alone is enough where only one imported solver has it.
    fn imported(&self, name: &str) -> Result<NamedSolver> {
        let builds = self.all_builds()?;
        let has_part = |build: &&Build| {
            let (solver, origin) = name_and_origin(build);
            origin.is_some_and(|origin| {
                solver.eq_ignore_ascii_case(name) || origin.eq_ignore_ascii_case(name.trim_start_matches('@'))
            })
        };
        match &Vec::from_iter(builds.iter().filter(has_part))[..] {
            [] => {
                let known = self
                    .definitions
                    .names()
                    .into_iter()
                    .chain(builds.iter().map(|build| build.build.as_str()));
                Err(Error::Usage(unknown("solver", name, known)))
            }
            [only] => Ok(self.stored(&only.solver)),
            several => Err(ambiguous(name, "solvers", several)),
        }
    }

    /// The latest build other than the installed one, or else the last but one.
    fn previous(&self, solver: &str) -> Result<NamedSolver> {
        let mut builds = self.builds(solver)?;
        let installed = if self.no_solve { None } else { self.definitions.solver(solver).ok() };
        match installed {
            Some(installed) => builds.retain(|build| {
                build.setting.as_ref().is_none_or(|setting| setting.version != installed.version)
            }),
            None => _ = builds.pop(),
        }
        builds
            .pop()
            .ok_or_else(|| Error::Usage(format!("the store has no results of an earlier build of {solver}")))
    }

    /// All builds of `solver` that have results, and all origins from which it was imported, from old to new.
    pub(crate) fn builds(&self, solver: &str) -> Result<Vec<NamedSolver>> {
        let all = self.all_builds()?;
        let named = |build: &Build| match build.version.is_empty() {
            true => Ok(self.stored(&build.solver)),
            false => self.of_version(build.build.clone(), &build.solver, &build.version),
        };
        let is_its_own =
            |build: &&Build| build.runs > 0 && name_and_origin(build).0.eq_ignore_ascii_case(solver);
        let builds = all.iter().filter(is_its_own).map(named).collect::<Result<Vec<_>>>()?;
        if builds.is_empty() {
            let with_results = all.iter().map(|build| name_and_origin(build).0);
            return Err(Error::Usage(unknown("stored solver", solver, with_results)));
        }
        Ok(builds)
    }

    fn of_version(&self, name: String, solver: &str, version: &str) -> Result<NamedSolver> {
        let setting = self.last_setting(solver, version, self.settings.mode)?;
        Ok(NamedSolver { name, setting: Some(setting), ..self.stored(solver) })
    }

    /// The setting with which one version of a solver ran last in `mode`.
    pub(super) fn last_setting(&self, solver: &str, version: &str, mode: Mode) -> Result<Setting> {
        let runs =
            self.snapshot.runs(RunFields::Anonymous, &self.snapshot.all_formulas(), |name| name == solver)?;
        let of_version = runs.into_iter().filter(|run| run.version == version && run.serves(mode));
        let latest = of_version.max_by(|a, b| a.started.total_cmp(&b.started)).unwrap_or_default();
        Ok(Setting { version: version.into(), ..Setting::of(&latest) })
    }
}
