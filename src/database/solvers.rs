//! The solvers of one query: what each name means, and which of them may be started.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;

use progress::unknown;
use runner::{Definitions, Settings, Solver};

use super::{Database, SolverOptions};
use crate::error::{Error, Result};
use crate::qlang::{NamedSolver, Setting};
use crate::store::{RunFields, Snapshot};

pub(super) struct QuerySolvers<'a> {
    pub(super) options: &'a SolverOptions,
    /// With what `conf.yml` adds.
    pub(super) settings: Settings,
    pub(super) definitions: Definitions<'a>,
    /// The options say so, or the store cannot take runs.
    pub(super) no_solve: bool,
    snapshot: Snapshot,
    /// Each solver and version that has runs in `snapshot`.
    versions: OnceCell<Vec<(String, String)>>,
    /// The solvers that have been named and may be started.
    installed: RefCell<BTreeMap<String, Solver>>,
}

impl<'a> QuerySolvers<'a> {
    pub(super) fn new(
        database: &'a Database,
        options: &'a SolverOptions,
        snapshot: Snapshot,
    ) -> Result<Self> {
        let settings = options.settings()?.or(&database.config);
        Ok(QuerySolvers {
            options,
            settings,
            definitions: database.definitions(),
            no_solve: options.no_solve || database.is_restricted || snapshot.is_published(),
            snapshot,
            versions: OnceCell::new(),
            installed: RefCell::default(),
        })
    }

    pub(super) fn move_to(&mut self, snapshot: Snapshot) {
        (self.snapshot, self.versions) = (snapshot, OnceCell::new());
    }

    fn versions(&self) -> Result<&[(String, String)]> {
        if let Some(versions) = self.versions.get() {
            return Ok(versions);
        }
        let mut versions: Vec<_> =
            self.snapshot.solvers()?.into_iter().map(|own| (own.solver, own.version)).collect();
        versions.dedup();
        Ok(self.versions.get_or_init(|| versions))
    }

    /// The distinct programs behind those of `named` that may be started.
    pub(super) fn programs(&self, named: &[NamedSolver]) -> Vec<Solver> {
        let is_named = |solver: &&Solver| named.iter().any(|own| own.is_runnable && own.name == solver.name);
        self.installed.borrow().values().filter(is_named).cloned().collect()
    }

    /// Those that check a model where the evaluator cannot. By default they are the solvers that the query has
    /// chosen or named.
    pub(super) fn verifiers(&self) -> Result<Vec<Solver>> {
        self.chosen()?;
        Ok(self.definitions.verifiers(&Vec::from_iter(self.installed.borrow().values().cloned()))?)
    }

    /// All solvers that have runs in the present mode.
    pub(super) fn all_stored(&self) -> Result<Vec<NamedSolver>> {
        let of_mode =
            self.snapshot.solvers()?.into_iter().filter(|stored| self.settings.mode.may_take(stored.mode));
        Ok(distinct(of_mode.map(|own| self.stored(&own.solver))))
    }

    /// The latest stored results of a solver.
    pub(super) fn stored(&self, name: &str) -> NamedSolver {
        let (time_limit, mode) = (self.options.timeout, self.settings.mode);
        NamedSolver {
            name: name.into(),
            solver: name.into(),
            setting: None,
            input: self.settings.wanted_input(),
            mode,
            is_runnable: false,
            time_limit,
            least_limit: None,
        }
    }

    fn runnable(&self, solver: Solver) -> NamedSolver {
        let Settings { rlimit, cpu_timeout: cpu_limit, timeout: time_limit, .. } = self.settings;
        let setting = Setting {
            version: solver.version.clone(),
            arguments: solver.arguments_text(),
            rlimit,
            cpu_limit,
            query_limit: self.settings.query_limit(),
        };
        let named = NamedSolver {
            setting: Some(setting),
            is_runnable: true,
            time_limit,
            least_limit: self.settings.full_limits.then(|| self.settings.time_limit()),
            ..self.stored(&solver.name)
        };
        self.installed.borrow_mut().insert(solver.name.clone(), solver);
        named
    }

    pub(super) fn named(&self, name: &str) -> Result<NamedSolver> {
        let Some(defined) = self.definitions.canonical(name) else { return self.only_stored(name) };
        if self.no_solve {
            return Ok(self.stored(&self.stored_spelling(defined)?));
        }
        let known = self.installed.borrow().get(defined).cloned();
        match known.map_or_else(|| self.definitions.solver(defined), Ok) {
            Err(runner::Error::Program(why)) if self.versions()?.iter().any(|(own, _)| own == defined) => {
                Err(Error::Program(format!("{why}; --no-solve uses its stored results")))
            }
            solver => Ok(self.runnable(solver?)),
        }
    }

    /// The store may have the runs of `Z3` as `z3`, from a `conf.yml` that is not at hand.
    fn stored_spelling(&self, defined: &str) -> Result<String> {
        let spellings = self
            .versions()?
            .iter()
            .map(|(solver, _)| solver)
            .filter(|solver| solver.eq_ignore_ascii_case(defined));
        Ok(spellings.max_by_key(|solver| *solver == defined).map_or(defined, String::as_str).into())
    }

    /// A solver that only the store knows: an imported one, one that is no longer defined, or `NAME@VERSION`.
    pub(super) fn only_stored(&self, name: &str) -> Result<NamedSolver> {
        let known = self.versions()?;
        if let Some((solver, _)) = known.iter().find(|(solver, _)| solver.eq_ignore_ascii_case(name)) {
            return Ok(self.stored(solver));
        }
        let (wanted, start) = name.split_once('@').unwrap_or((name, ""));
        let has_start = |version: &str| {
            version.strip_prefix(start).is_some_and(|rest| rest.is_empty() || rest.starts_with(['+', '.']))
        };
        let fitting = known
            .iter()
            .filter(|(solver, version)| solver.eq_ignore_ascii_case(wanted) && has_start(version));
        match fitting.collect::<Vec<_>>()[..] {
            [(solver, version)] => self.older_version(solver, version),
            [] => {
                // The name or the origin alone is enough where only one imported solver has it.
                let has_part = |solver: &&String| {
                    let (own, origin) = solver.rsplit_once('@').unwrap_or_default();
                    own.eq_ignore_ascii_case(name)
                        || origin.eq_ignore_ascii_case(name.trim_start_matches('@'))
                };
                let imported =
                    known.iter().filter(|(_, version)| version.is_empty()).map(|(solver, _)| solver);
                match imported.filter(has_part).map(String::as_str).collect::<Vec<_>>()[..] {
                    [] => {}
                    [only] => return Ok(self.stored(only)),
                    ref several => {
                        return Err(Error::Usage(format!(
                            "`{name}` fits several solvers; name one of {}",
                            several.join(", ")
                        )));
                    }
                }
                let versioned = |(solver, version): &(String, String)| {
                    if version.is_empty() { solver.clone() } else { format!("{solver}@{version}") }
                };
                let defined = self.definitions.names().into_iter().map(String::from);
                Err(Error::Usage(unknown("solver", name, defined.chain(known.iter().map(versioned)))))
            }
            ref several => {
                let versions: Vec<&str> = several.iter().map(|(_, version)| version.as_str()).collect();
                Err(Error::Usage(format!(
                    "`{name}` fits several versions; name one of {}",
                    versions.join(", ")
                )))
            }
        }
    }

    /// The results of one version, under the setting with which it ran last.
    fn older_version(&self, solver: &str, version: &str) -> Result<NamedSolver> {
        let runs =
            self.snapshot.runs(RunFields::Anonymous, &self.snapshot.all_formulas(), |own| own == solver)?;
        let latest = runs
            .into_iter()
            .filter(|run| run.version == version && run.serves(self.settings.mode))
            .max_by(|a, b| a.started.total_cmp(&b.started));
        let run = latest.unwrap_or_default();
        let setting = Setting {
            version: version.into(),
            arguments: run.arguments,
            rlimit: run.rlimit,
            cpu_limit: run.cpu_limit,
            query_limit: run.query_limit,
        };
        Ok(NamedSolver { name: format!("{solver}@{version}"), setting: Some(setting), ..self.stored(solver) })
    }

    /// `solver` for the mode that the settings have now.
    pub(super) fn in_present_mode(&self, solver: &NamedSolver) -> Result<NamedSolver> {
        if solver.is_runnable {
            self.named(&solver.name)
        } else {
            self.only_stored(&solver.name).or(Ok(self.stored(&solver.solver)))
        }
    }

    /// The solvers of `--solvers`, each once.
    pub(super) fn chosen(&self) -> Result<Vec<NamedSolver>> {
        let named = self.options.solvers.iter().map(|name| self.named(name.trim()));
        Ok(distinct(named.collect::<Result<Vec<_>>>()?))
    }

    /// The solvers that run when a query needs a verdict or names none.
    pub(super) fn chosen_or_default(&self) -> Result<Vec<NamedSolver>> {
        if self.no_solve || !self.options.solvers.is_empty() {
            return self.chosen();
        }
        Ok(self.definitions.defaults()?.into_iter().map(|solver| self.runnable(solver)).collect())
    }
}

pub(super) fn distinct(solvers: impl IntoIterator<Item = NamedSolver>) -> Vec<NamedSolver> {
    let mut seen = foldhash::HashSet::default();
    solvers.into_iter().filter(|solver| seen.insert(solver.name.clone())).collect()
}
