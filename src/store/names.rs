//! What the name of a solver means among stored runs: a solver, one of its builds, or an imported solver.

use std::sync::Arc;

use results::{Build, Feeding, Purpose, RunFilter, Setting, Wanted};
use wording::unknown;

use crate::error::{Error, Result};
use crate::store::{BuildRow, Label, Snapshot, StoredSolver};

/// `NAME@previous` is the build before the present one.
pub(crate) const PREVIOUS: &str = "previous";

/// `NAME@accepted` is the last build that has passed a diff.
pub(crate) const ACCEPTED: &str = "accepted";

/// Names with commas between them. One that holds a comma stands in double quotes.
pub(crate) fn solver_list(text: &str) -> Result<Vec<String>, csv::Error> {
    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes());
    let record = reader.records().next().transpose()?;
    Ok(record.map_or_else(|| vec![String::new()], |record| record.iter().map(String::from).collect()))
}

/// What a table calls some runs, and which those are.
pub(crate) type Named = (String, RunFilter);

#[derive(Debug)]
pub(crate) struct SolverNames {
    pub(super) stored: Vec<StoredSolver>,
    /// The oldest comes first.
    pub(super) builds: Vec<BuildRow>,
    pub(super) snapshot: Arc<Snapshot>,
    /// The names of the presets and of `conf.yml`, which need no runs to be known.
    defined: Vec<String>,
    purpose: Purpose,
    feeding: Feeding,
}

/// The name of a solver, and the origin of its results if those are imported.
fn name_and_origin(build: &BuildRow) -> (&str, Option<&str>) {
    let parts = build.solver.rsplit_once('@').filter(|_| build.is_imported());
    parts.map_or((&build.solver, None), |(name, origin)| (name, Some(origin)))
}

fn ambiguous(name: &str, what: &str, builds: &[&BuildRow]) -> Error {
    let names: Vec<&str> = builds.iter().map(|build| build.build.as_str()).collect();
    Error::Usage(format!("`{name}` fits several {what}; name one of {}", names.join(", ")))
}

impl SolverNames {
    /// Each name stands for the runs that have `purpose` and were fed as `feeding` says.
    pub(crate) fn of(
        snapshot: Arc<Snapshot>,
        defined: Vec<String>,
        purpose: Purpose,
        feeding: Feeding,
    ) -> Result<Self> {
        let stored = snapshot.solvers()?;

        Ok(SolverNames { builds: snapshot.builds_of(&stored), stored, snapshot, defined, purpose, feeding })
    }

    pub(crate) fn has_runs(&self, solver: &str) -> bool {
        self.stored.iter().any(|stored| stored.solver == solver)
    }

    /// The latest results of `solver`.
    pub(crate) fn latest(&self, solver: &str) -> Named {
        (solver.into(), RunFilter::new(solver, self.purpose, Wanted::Latest(self.feeding)))
    }

    /// A solver, an imported one, or `NAME@` with a label, `previous`, `accepted` or a version.
    pub(crate) fn named(&self, name: &str) -> Result<Named> {
        // The store may have the runs of `Z3` as `z3`, from a `conf.yml` that is not at hand.
        let defined = self.defined.iter().find(|defined| defined.eq_ignore_ascii_case(name));
        let stored =
            self.builds.iter().map(|build| &build.solver).filter(|solver| solver.eq_ignore_ascii_case(name));
        if let Some(solver) = stored.rev().max_by_key(|&solver| Some(solver) == defined).or(defined) {
            return Ok(self.latest(solver));
        }
        let (solver, suffix) = name.split_once('@').unwrap_or((name, ""));
        let is_label = |label: &&Label| label.solver.eq_ignore_ascii_case(solver) && label.text == suffix;
        if let Some(label) = self.snapshot.manifest.labels.iter().find(is_label) {
            return Ok(self.of_version(format!("{}@{suffix}", label.solver), &label.solver, &label.version));
        } else if suffix.eq_ignore_ascii_case(PREVIOUS) {
            return self.previous(solver, None);
        } else if suffix.eq_ignore_ascii_case(ACCEPTED) && !self.has_runs(name) {
            return self.accepted(solver);
        }
        let of_solver = || self.builds.iter().filter(|build| build.solver.eq_ignore_ascii_case(solver));
        let starts_so = |build: &&BuildRow| {
            build.version.strip_prefix(suffix).is_some_and(|rest| rest.starts_with(['+', '.', '-']))
        };
        let exact = of_solver().find(|build| build.version == suffix);
        match &exact.map_or_else(|| Vec::from_iter(of_solver().filter(starts_so)), |build| vec![build])[..] {
            [] => self.imported(name),
            [only] => {
                Ok(self.of_version(format!("{}@{}", only.solver, only.version), &only.solver, &only.version))
            }
            several => Err(ambiguous(name, "versions", several)),
        }
    }

    /// The solvers that `@ORIGIN` stands for. Those of a catalog also go by their year.
    pub(crate) fn of_origin(&self, name: &str) -> Result<Vec<Named>> {
        let Some(wanted) = name.strip_prefix('@') else { return Ok(Vec::new()) };
        let years = self.snapshot.entrants()?;
        let fits = |build: &&BuildRow| {
            name_and_origin(build).1.is_some_and(|origin| origin.eq_ignore_ascii_case(wanted))
                || years.get(&build.solver).is_some_and(|(year, _)| year.to_string() == wanted)
        };
        let has_purpose = |build: &&BuildRow| {
            self.stored.iter().any(|one| one.solver == build.solver && one.purpose == self.purpose)
        };
        Ok(self
            .builds
            .iter()
            .filter(fits)
            .filter(has_purpose)
            .map(|build| self.latest(&build.solver))
            .collect())
    }

    /// The name or the origin alone is enough where only one imported solver has it.
    fn imported(&self, name: &str) -> Result<Named> {
        let has_part = |build: &&BuildRow| {
            let (solver, origin) = name_and_origin(build);
            origin.is_some_and(|origin| {
                solver.eq_ignore_ascii_case(name) || origin.eq_ignore_ascii_case(name.trim_start_matches('@'))
            })
        };
        match &Vec::from_iter(self.builds.iter().filter(has_part))[..] {
            [] => {
                let known = self.defined.iter().chain(self.builds.iter().map(|build| &build.build));
                Err(Error::Usage(unknown("solver", name, known)))
            }
            [only] => Ok(self.latest(&only.solver)),
            several => Err(ambiguous(name, "solvers", several)),
        }
    }

    /// All builds of `solver` that have results, and all origins from which it was imported, from old to new.
    pub(crate) fn builds(&self, solver: &str) -> Result<Vec<Named>> {
        let named = |build: &BuildRow| match build.is_imported() {
            true => self.latest(&build.solver),
            false => self.of_version(build.build.clone(), &build.solver, &build.version),
        };
        let is_of_solver =
            |build: &&BuildRow| build.runs > 0 && name_and_origin(build).0.eq_ignore_ascii_case(solver);
        let builds = Vec::from_iter(self.builds.iter().filter(is_of_solver).map(named));
        if builds.is_empty() {
            let with_results = self.builds.iter().map(|build| name_and_origin(build).0);
            return Err(Error::Usage(unknown("stored solver", solver, with_results)));
        }
        Ok(builds)
    }

    pub(super) fn of_version(&self, name: String, solver: &str, version: &str) -> Named {
        let (_, runs) = self.latest(solver);
        (name, self.of_build(runs, &Build(version.into())))
    }

    /// `runs`, narrowed to the setting with which `build` ran last among them.
    pub(crate) fn of_build(&self, runs: RunFilter, build: &Build) -> RunFilter {
        let of_build =
            self.stored.iter().filter(|stored| stored.may_fit(&runs) && stored.build() == Some(build));
        let latest = of_build.max_by(|a, b| a.last_started.total_cmp(&b.last_started));
        let setting = latest.and_then(|stored| stored.setting.clone()).unwrap_or_default();
        RunFilter {
            wanted: Wanted::Exactly(Setting { build: build.clone(), feeding: runs.feeding(), ..setting }),
            ..runs
        }
    }
}
