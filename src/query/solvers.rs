//! The solvers of one query: what each name means, and which of them may be started.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;

use results::Mode;
use runner::{Definitions, Settings, Solver};

use crate::error::{Error, Result};
use crate::qlang::{NamedSolver, Setting};
use crate::store::{Build, Snapshot};
use crate::workspace::{SolverOptions, Workspace};

pub(crate) struct QuerySolvers<'a> {
    pub(crate) options: &'a SolverOptions,
    /// With what `conf.yml` adds.
    pub(crate) settings: Settings,
    pub(crate) definitions: Definitions<'a>,
    /// The options say so, or the store cannot take runs.
    pub(crate) no_solve: bool,
    /// The names of `--solvers` and `--solver`, or of their settings under `--vary`.
    pub(super) chosen_names: Vec<String>,
    pub(super) snapshot: Snapshot,
    /// Those that have runs in `snapshot`.
    builds: OnceCell<Vec<Build>>,
    /// The solvers that have been named and may be started.
    installed: RefCell<BTreeMap<String, Solver>>,
}

impl<'a> QuerySolvers<'a> {
    pub(crate) fn new(
        workspace: &'a Workspace,
        options: &'a SolverOptions,
        snapshot: Snapshot,
    ) -> Result<Self> {
        let settings = options.settings()?.or(&workspace.config);
        if !options.definitions.is_empty() || !options.vary.is_empty() {
            workspace.check_unrestricted("start a solver")?;
        }
        let mut definitions = workspace.definitions();
        let solvers = QuerySolvers {
            options,
            settings,
            chosen_names: options.define(&mut definitions)?,
            definitions,
            no_solve: options.no_solve || workspace.is_restricted || snapshot.is_published(),
            snapshot,
            builds: OnceCell::new(),
            installed: RefCell::default(),
        };
        if options.confirm_with.is_some() || options.check_unsat {
            solvers.settings_in(Mode::Trial)?;
        }
        Ok(solvers)
    }

    pub(crate) fn move_to(&mut self, snapshot: Snapshot) {
        self.snapshot = snapshot;
        self.builds = OnceCell::new();
    }

    /// The oldest comes first.
    pub(super) fn all_builds(&self) -> Result<&[Build]> {
        if let Some(builds) = self.builds.get() {
            return Ok(builds);
        }
        let builds = self.snapshot.builds()?;
        Ok(self.builds.get_or_init(|| builds))
    }

    /// The settings for runs in `mode`.
    pub(crate) fn settings_in(&self, mode: Mode) -> Result<Settings> {
        if !mode.is_aside() {
            return Ok(Settings { mode, ..self.settings.clone() });
        } else if self.settings.mode != Mode::Plain {
            return Err(Error::Usage("trials, cores and profiles are of whole scripts; leave out --first-query, --incremental and --each-query".into()));
        }
        Ok(Settings { mode, repeat: None, ..self.settings.clone() })
    }

    /// The distinct programs behind those of `named` that may be started.
    pub(crate) fn programs(&self, named: &[NamedSolver]) -> Vec<Solver> {
        let is_named =
            |solver: &&Solver| named.iter().any(|own| own.is_runnable && own.solver == solver.name);
        self.installed.borrow().values().filter(is_named).cloned().collect()
    }

    /// Those that check the evidence of runs in `mode`. By default they are the solvers that the query has chosen or
    /// named.
    pub(crate) fn verifiers_in(&self, mode: Mode) -> Result<Vec<Solver>> {
        self.chosen()?;
        Ok(self.definitions.checkers_in(mode, &Vec::from_iter(self.installed.borrow().values().cloned()))?)
    }

    /// All solvers that have runs in `mode`.
    pub(crate) fn all_stored(&self, mode: Mode) -> Result<Vec<NamedSolver>> {
        Ok(self.snapshot.solver_names(mode)?.iter().map(|name| self.stored(name)).collect())
    }

    /// The latest stored results of a solver.
    pub(crate) fn stored(&self, name: &str) -> NamedSolver {
        let time_limit = self.options.timeout;
        let mode = self.settings.mode;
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

    pub(crate) fn named(&self, name: &str) -> Result<NamedSolver> {
        let Some(defined) = self.definitions.canonical(name) else { return self.only_stored(name) };
        if self.no_solve {
            return Ok(self.stored(&self.stored_spelling(defined)?));
        }
        let known = self.installed.borrow().get(defined).cloned();
        match known.map_or_else(|| self.definitions.solver(defined), Ok) {
            Err(runner::Error::Program(why))
                if self.all_builds()?.iter().any(|build| build.solver == defined) =>
            {
                Err(Error::Program(format!("{why}; --no-solve uses its stored results")))
            }
            solver => Ok(self.runnable(solver?)),
        }
    }

    /// The store may have the runs of `Z3` as `z3`, from a `conf.yml` that is not at hand.
    fn stored_spelling(&self, defined: &str) -> Result<String> {
        let spellings = self
            .all_builds()?
            .iter()
            .map(|build| &build.solver)
            .filter(|solver| solver.eq_ignore_ascii_case(defined));
        Ok(spellings.max_by_key(|solver| *solver == defined).map_or(defined, String::as_str).into())
    }

    /// `solver` for the runs in another mode.
    pub(crate) fn in_mode(&self, solver: &NamedSolver, mode: Mode) -> Result<NamedSolver> {
        let settings = self.settings_in(mode)?;
        let setting = match solver.setting.clone() {
            same if mode == solver.mode || mode.is_aside() => same,
            Some(setting) if solver.is_runnable => {
                Some(Setting { query_limit: settings.query_limit(), ..setting })
            }
            Some(setting) => Some(self.last_setting(&solver.solver, &setting.version, mode)?),
            None => None,
        };
        Ok(NamedSolver { mode, setting, input: settings.wanted_input(), ..solver.clone() })
    }

    /// The solvers of `--solvers` and `--solver`, each once.
    pub(crate) fn chosen(&self) -> Result<Vec<NamedSolver>> {
        Ok(distinct(self.chosen_names.iter().map(|name| self.named(name)).collect::<Result<Vec<_>>>()?))
    }

    /// The solvers that run when a query needs a verdict or names none.
    pub(crate) fn chosen_or_default(&self) -> Result<Vec<NamedSolver>> {
        if self.no_solve || !self.chosen_names.is_empty() {
            return self.chosen();
        }
        Ok(self.definitions.defaults()?.into_iter().map(|solver| self.runnable(solver)).collect())
    }
}

pub(crate) fn distinct(solvers: impl IntoIterator<Item = NamedSolver>) -> Vec<NamedSolver> {
    let mut seen = foldhash::HashSet::default();
    solvers.into_iter().filter(|solver| seen.insert(solver.name.clone())).collect()
}
