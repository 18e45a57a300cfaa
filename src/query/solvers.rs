//! The solvers of one query: what each name means, and which of them may be started.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;

use results::{Purpose, RunFilter, Wanted};
use runner::{Definitions, RunOptions, Solver};

use crate::engine::NamedSolver;
use crate::error::{Error, Result};
use crate::migration;
use crate::store::{PREVIOUS, Snapshot, SolverNames};
use crate::workspace::{SolverOptions, Workspace};

pub(crate) struct QuerySolvers<'a> {
    pub(crate) options: &'a SolverOptions,
    /// With what `conf.yml` adds.
    pub(crate) run_options: RunOptions,
    pub(crate) definitions: Definitions<'a>,
    /// The options say so, or the store cannot take runs.
    pub(crate) no_solve: bool,
    /// The names of `--solvers` and `--solver`, or of their settings under `--vary`.
    pub(crate) chosen_names: Vec<String>,
    snapshot: Snapshot,
    /// Of the runs in `snapshot`.
    names: OnceCell<SolverNames>,
    /// The solvers that have been named and may be started.
    installed: RefCell<BTreeMap<String, Solver>>,
}

impl<'a> QuerySolvers<'a> {
    pub(crate) fn new(
        workspace: &'a Workspace,
        options: &'a SolverOptions,
        snapshot: Snapshot,
    ) -> Result<Self> {
        let run_options = options.run_options()?.or(&workspace.config);
        if !options.definitions.is_empty() || !options.vary.is_empty() || !options.set.is_empty() {
            workspace.check_unrestricted("start a solver")?;
        }
        let mut definitions = workspace.definitions();
        let solvers = QuerySolvers {
            options,
            run_options,
            chosen_names: options.define(&mut definitions)?,
            definitions,
            no_solve: options.no_solve || workspace.is_restricted || snapshot.is_published(),
            snapshot,
            names: OnceCell::new(),
            installed: RefCell::default(),
        };
        if options.confirm_with.is_some() || options.check_unsat {
            solvers.options_for(Purpose::Trial)?;
        }
        Ok(solvers)
    }

    pub(crate) fn move_to(&mut self, snapshot: Snapshot) {
        self.snapshot = snapshot;
        self.names = OnceCell::new();
    }

    pub(crate) fn names(&self) -> Result<&SolverNames> {
        if let Some(names) = self.names.get() {
            return Ok(names);
        }
        let defined = self.definitions.names().into_iter().map(String::from).collect();
        let RunOptions { purpose, feeding, .. } = self.run_options;
        let names =
            SolverNames::of(self.snapshot.clone().into(), defined, purpose, feeding.for_purpose(purpose))?;
        Ok(self.names.get_or_init(|| names))
    }

    pub(crate) fn options_for(&self, purpose: Purpose) -> Result<RunOptions> {
        if purpose.is_aside() && self.run_options.purpose != Purpose::PLAIN {
            let why =
                "trials, cores and profiles are of whole scripts; leave out --incremental and --each-query";
            return Err(Error::Usage(why.into()));
        }
        Ok(self.run_options.for_purpose(purpose))
    }

    /// The distinct programs behind those of `named` that may be started.
    pub(crate) fn programs(&self, named: &[NamedSolver]) -> Vec<Solver> {
        let is_named = |solver: &&Solver| {
            named.iter().any(|named| named.is_runnable && named.runs.solver == solver.name)
        };
        self.installed.borrow().values().filter(is_named).cloned().collect()
    }

    /// Those that check the evidence of runs for `purpose`. By default they are the solvers that the query has chosen
    /// or named.
    pub(crate) fn verifiers_for(&self, purpose: Purpose) -> Result<Vec<Solver>> {
        self.chosen()?;
        Ok(self
            .definitions
            .checkers_for(purpose, &Vec::from_iter(self.installed.borrow().values().cloned()))?)
    }

    fn stored(&self, named: (String, RunFilter)) -> NamedSolver {
        NamedSolver { time_limit: self.options.timeout, ..NamedSolver::stored(named) }
    }

    /// All solvers that have runs for `purpose`.
    pub(crate) fn all_stored(&self, purpose: Purpose) -> Result<Vec<NamedSolver>> {
        let names = self.names()?;
        Ok(self.snapshot.solver_names(purpose)?.iter().map(|name| self.stored(names.latest(name))).collect())
    }

    /// All builds of `solver` that have results, and all origins from which it was imported, from old to new.
    pub(crate) fn builds(&self, solver: &str) -> Result<Vec<NamedSolver>> {
        Ok(self
            .names()?
            .builds(&self.with_settings(solver)?)?
            .into_iter()
            .map(|named| self.stored(named))
            .collect())
    }

    /// `solver` with the build that the store has for its files, before any label has made another of that.
    pub(crate) fn unlabelled(&self, mut solver: Solver) -> Solver {
        migration::inherit(&self.snapshot, &mut solver, self.definitions.store, true);
        solver
    }

    /// `solver` with the build that its runs are stored under.
    pub(crate) fn identified(&self, solver: Solver) -> Solver {
        let mut solver = self.unlabelled(solver);
        self.snapshot.follow_labels(&mut solver);
        solver
    }

    fn runnable(&self, solver: Solver) -> NamedSolver {
        let named = NamedSolver {
            name: solver.name.clone(),
            runs: solver.runs_under(&self.run_options),
            is_runnable: true,
            time_limit: self.run_options.timeout,
            least_limit: self.run_options.full_limits.then(|| self.run_options.time_limit()),
        };
        self.installed.borrow_mut().insert(solver.name.clone(), solver);
        named
    }

    /// `name` with the options of `--set`.
    pub(crate) fn with_settings(&self, name: &str) -> Result<String> {
        Ok(self.definitions.with_settings(name, &self.options.set)?)
    }

    /// Those that run where none is chosen.
    pub(crate) fn defaults(&self, have_strings: bool) -> Result<Vec<Solver>> {
        let with_settings = |solver: Solver| match self.options.set.is_empty() {
            true => Ok(solver),
            false => Ok(self.definitions.solver(&self.with_settings(&solver.name)?)?),
        };
        self.definitions.defaults(have_strings)?.into_iter().map(with_settings).collect()
    }

    pub(crate) fn named(&self, name: &str) -> Result<NamedSolver> {
        let name = &self.with_settings(name)?;
        if self.no_solve {
            return Ok(self.stored(self.names()?.named(name)?));
        }
        let Some(defined) = &self.definitions.canonical(name) else { return self.only_stored(name) };
        let known = self.installed.borrow().get(defined).cloned();
        match known.map_or_else(|| self.definitions.solver(defined).map(|solver| self.identified(solver)), Ok)
        {
            Err(runner::Error::Program(why)) if self.names()?.has_runs(defined) => {
                Err(Error::Program(format!("{why}; --no-solve uses its stored results")))
            }
            solver => Ok(self.runnable(solver?)),
        }
    }

    /// Here `NAME@previous` is the latest build other than the installed one.
    fn only_stored(&self, name: &str) -> Result<NamedSolver> {
        let names = self.names()?;
        let Some((solver, _)) =
            name.split_once('@').filter(|(_, suffix)| suffix.eq_ignore_ascii_case(PREVIOUS))
        else {
            return Ok(self.stored(names.named(name)?));
        };
        let installed = self.definitions.solver(solver).ok().map(|solver| self.identified(solver).build);
        Ok(self.stored(if names.has_runs(name) {
            names.latest(name)
        } else {
            names.previous(solver, installed.as_ref())?
        }))
    }

    /// `solver` for the runs of another `purpose`.
    pub(crate) fn for_purpose(&self, solver: &NamedSolver, purpose: Purpose) -> Result<NamedSolver> {
        let options = self.options_for(purpose)?;
        let latest =
            RunFilter { purpose, wanted: Wanted::Latest(options.effective_feeding()), ..solver.runs.clone() };
        let runs = match solver.runs.setting() {
            None => latest,
            Some(_) if solver.is_runnable => {
                self.installed.borrow()[&solver.runs.solver].runs_under(&options)
            }
            Some(_) if purpose == solver.runs.purpose || purpose.is_aside() => {
                solver.runs.for_purpose(purpose)
            }
            Some(setting) => self.names()?.of_build(latest, &setting.build),
        };
        Ok(NamedSolver { runs, ..solver.clone() })
    }

    /// The solvers of `--solvers` and `--solver`, each once.
    pub(crate) fn chosen(&self) -> Result<Vec<NamedSolver>> {
        let mut chosen = Vec::new();
        for name in &self.chosen_names {
            let of_origin = if name.starts_with('@') { self.names()?.of_origin(name)? } else { Vec::new() };
            if of_origin.is_empty() {
                chosen.push(self.named(name)?);
            }
            chosen.extend(of_origin.into_iter().map(|named| self.stored(named)));
        }
        Ok(distinct(chosen))
    }

    /// The solvers that run when a query needs a verdict or names none. `have_strings` is about its instances.
    pub(crate) fn chosen_or_default(
        &self,
        have_strings: impl FnOnce() -> Result<bool>,
    ) -> Result<Vec<NamedSolver>> {
        if self.no_solve || !self.chosen_names.is_empty() {
            return self.chosen();
        }
        Ok(self
            .defaults(have_strings()?)?
            .into_iter()
            .map(|solver| self.runnable(self.identified(solver)))
            .collect())
    }
}

pub(crate) fn distinct(solvers: impl IntoIterator<Item = NamedSolver>) -> Vec<NamedSolver> {
    let mut seen = foldhash::HashSet::default();
    solvers.into_iter().filter(|solver| seen.insert(solver.name.clone())).collect()
}
