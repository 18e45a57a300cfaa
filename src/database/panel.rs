//! The solvers of one query: what each name means, and which of them may be started.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;

use super::Database;
use crate::engine::literal;
use crate::error::{Error, Result, unknown};
use crate::qlang::Entrant;
use crate::solve::{Cluster, History, Roster, Settings, Solver};
use crate::store::Snapshot;

#[derive(Debug, Clone, Default)]
pub(crate) struct SolverOptions {
    pub(crate) settings: Settings,
    /// In place of the default solvers.
    pub(crate) chosen: Vec<String>,
    /// Only stored results are used.
    pub(crate) no_solve: bool,
    /// Where the runs are done, if not here.
    pub(crate) cluster: Option<Cluster>,
}

pub(crate) struct Panel<'a> {
    pub(super) options: &'a SolverOptions,
    /// With what `conf.yml` adds.
    pub(super) settings: Settings,
    pub(super) roster: Roster<'a>,
    snapshot: Snapshot,
    /// The runs of `snapshot`.
    history: OnceCell<History>,
    /// The solvers behind the runnable entrants.
    installed: RefCell<BTreeMap<String, Solver>>,
}

fn setting(solver: &str, version: &str, arguments: &str, rlimit: Option<i64>) -> String {
    let rlimit = rlimit.map_or("IS NULL".into(), |limit| format!("= {limit}"));
    format!(
        "solver = {} AND version = {} AND arguments = {} AND rlimit {rlimit}",
        literal(solver),
        literal(version),
        literal(arguments)
    )
}

/// The entrant for the latest stored results of a solver.
pub(super) fn stored(name: &str) -> Entrant {
    Entrant {
        name: name.into(),
        filter: format!("solver = {} AND is_current", literal(name)),
        runnable: false,
        limit: None,
    }
}

impl<'a> Panel<'a> {
    pub(super) fn new(database: &'a Database, options: &'a SolverOptions, snapshot: Snapshot) -> Self {
        let (settings, history, installed) =
            (options.settings.or(&database.config), OnceCell::new(), RefCell::default());
        Panel { options, settings, roster: database.roster(), snapshot, history, installed }
    }

    pub(super) fn see(&mut self, snapshot: Snapshot) {
        (self.snapshot, self.history) = (snapshot, OnceCell::new());
    }

    pub(super) fn history(&self) -> Result<&History> {
        match self.history.get() {
            Some(history) => Ok(history),
            None => History::read(&self.snapshot).map(|history| self.history.get_or_init(|| history)),
        }
    }

    /// The distinct solvers behind those of `entrants` that may be started.
    pub(super) fn solvers(&self, entrants: &[Entrant]) -> Vec<Solver> {
        let wanted =
            |solver: &&Solver| entrants.iter().any(|entrant| entrant.runnable && entrant.name == solver.name);
        self.installed.borrow().values().filter(wanted).cloned().collect()
    }

    fn runnable(&self, solver: Solver) -> Entrant {
        let filter = setting(&solver.name, &solver.version, &solver.arguments_text(), self.settings.rlimit);
        let entrant =
            Entrant { name: solver.name.clone(), filter, runnable: true, limit: self.settings.timeout };
        self.installed.borrow_mut().insert(solver.name.clone(), solver);
        entrant
    }

    pub(super) fn entrant(&self, name: &str) -> Result<Entrant> {
        let Some(defined) = self.roster.canonical(name) else { return self.remembered(name) };
        if self.options.no_solve {
            return Ok(stored(defined));
        }
        let known = self.installed.borrow().get(defined).cloned();
        match known.map_or_else(|| self.roster.solver(defined), Ok) {
            Err(Error::Program(why))
                if self.history()?.versions().any(|((solver, _), _)| solver == defined) =>
            {
                Err(Error::Program(format!("{why}; --no-solve uses its stored results")))
            }
            solver => Ok(self.runnable(solver?)),
        }
    }

    /// A solver that only the store knows: an imported one, one that is no longer defined, or `NAME@VERSION`.
    fn remembered(&self, name: &str) -> Result<Entrant> {
        let history = self.history()?;
        let known: Vec<(&str, &str)> = history.versions().map(|(known, _)| known).collect();
        if let Some((solver, _)) = known.iter().find(|(solver, _)| solver.eq_ignore_ascii_case(name)) {
            return Ok(stored(solver));
        }
        let (wanted, start) = name.split_once('@').unwrap_or((name, ""));
        let fitting = known.iter().copied().filter(|(solver, version)| {
            solver.eq_ignore_ascii_case(wanted)
                && version
                    .strip_prefix(start)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with(['+', '.']))
        });
        match fitting.collect::<Vec<_>>()[..] {
            [(solver, version)] => {
                let (arguments, rlimit) = history.latest_setting(solver, version).unwrap_or_default();
                Ok(Entrant {
                    name: format!("{solver}@{version}"),
                    filter: setting(solver, version, arguments, rlimit),
                    ..stored(solver)
                })
            }
            [] => {
                let versions = known.into_iter().map(|(solver, version)| {
                    if version.is_empty() { solver.into() } else { format!("{solver}@{version}") }
                });
                Err(Error::Usage(unknown(
                    "solver",
                    name,
                    self.roster.names().into_iter().map(String::from).chain(versions),
                )))
            }
            ref several => {
                let versions: Vec<&str> = several.iter().map(|&(_, version)| version).collect();
                Err(Error::Usage(format!(
                    "`{name}` fits several versions; name one of {}",
                    versions.join(", ")
                )))
            }
        }
    }

    /// The solvers of `--solvers`, each once.
    pub(super) fn chosen(&self) -> Result<Vec<Entrant>> {
        let entrants = self.options.chosen.iter().map(|name| self.entrant(name.trim()));
        Ok(distinct(entrants.collect::<Result<Vec<_>>>()?))
    }

    /// The solvers that run when a query needs a verdict or names none: the chosen ones, or else the default ones.
    pub(super) fn jury(&self) -> Result<Vec<Entrant>> {
        if self.options.no_solve || !self.options.chosen.is_empty() {
            return self.chosen();
        }
        Ok(self.roster.defaults()?.into_iter().map(|solver| self.runnable(solver)).collect())
    }
}

pub(super) fn distinct(entrants: impl IntoIterator<Item = Entrant>) -> Vec<Entrant> {
    let mut seen = foldhash::HashSet::default();
    entrants.into_iter().filter(|entrant| seen.insert(entrant.name.clone())).collect()
}

impl Database {
    pub(crate) fn roster(&self) -> Roster<'_> {
        Roster { config: &self.config, store: &self.folder, progress: &self.progress }
    }
}
