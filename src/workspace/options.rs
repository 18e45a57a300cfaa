//! The options that several calls take.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use results::{Feeding, Input, Purpose, Threshold, USUAL_TRIALS};
use runner::slurm::Cluster;
use runner::{Definitions, ModelChoice, RunOptions};
use wording::unknown;

use crate::engine::NamedSolver;
use crate::error::{Error, Result};
use crate::extract::{Failure, Image, Style};

/// Asks the user a question, and says whether the answer is yes.
pub type Confirm = dyn Fn(&str) -> bool + Send + Sync;

/// Which text a solver gets.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, clap::ValueEnum)]
#[non_exhaustive]
pub enum InputChoice {
    /// The file's own text, with the forms rewritten that this solver would misread or refuse
    #[default]
    Auto,
    /// The file's own text
    Original,
    /// Our strict printing
    Printed,
}

/// Which queries of a script solvers get.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Queries {
    /// All, as one script.
    #[default]
    All,

    /// All in one process, each once the one before it is answered.
    Incremental,
    /// All, each alone.
    Separate,
}

/// Which solvers run, and how. Start from `default()` and set the fields that you need. A limit that is `None`
/// comes from `conf.yml`, or else has its default.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct SolverOptions {
    /// The solvers to run and show, in place of the default ones.
    pub solvers: Vec<String>,
    /// Further solvers to run and show, each as `NAME=COMMAND`. They need no `conf.yml`.
    pub definitions: Vec<String>,
    /// Each is `OPTION=VALUE`, and holds for each solver that is started, whatever a script says.
    pub set: Vec<String>,
    /// Each is `OPTION=A,B` or `OPTION=LOW..HIGH`. Each chosen solver gives way to a setting of it for each combination.
    pub vary: Vec<String>,
    /// Pairs of the name of a solver and what tables and plots call it.
    pub renames: Vec<(String, String)>,
    /// With it, [`solve`](crate::Database::solve) names the build of each solver `NAME@LABEL`.
    pub label: Option<String>,
    /// After this many seconds no run goes on. The runs that tell most for their time come first.
    pub budget: Option<f64>,
    /// How many trials decide whether an instance is stable; 60 by default.
    pub trials: Option<NonZeroUsize>,
    /// Trials, cores, profiles, repairs and shrinking are about this query of a script, counted from 1. The solver still
    /// gets all that comes before it.
    pub query: Option<NonZeroUsize>,
    /// A diff or a bisection tries each change on this many perturbations.
    pub confirm_with: Option<NonZeroUsize>,
    /// Has the core of each unsat answer checked by a solver of another family.
    pub check_unsat: bool,
    /// A run keeps all that the solver printed, not only its end.
    pub whole_output: bool,
    /// The limit on the wall time of a run, in seconds.
    pub timeout: Option<f64>,
    /// The limit on its CPU time, in seconds.
    pub cpu_timeout: Option<f64>,
    /// The limit on its memory, in MiB.
    pub memory: Option<u32>,
    /// A deterministic limit, in the solver's own units.
    pub rlimit: Option<i64>,
    /// Which text a solver gets.
    pub input: InputChoice,
    /// Which queries of a script a solver gets, and so which runs tables and predicates are about.
    pub queries: Queries,
    /// The limit in seconds on one query.
    pub query_timeout: Option<f64>,
    /// Has an incremental run get the model of each sat answer, as other runs do unasked.
    pub check_models: bool,
    /// Asks for no model, which spares the second run that some solvers need for it.
    pub no_models: bool,
    /// How many solvers run at once.
    pub jobs: Option<NonZeroUsize>,
    /// Pins each run to this many cores of its own.
    pub cores: Option<NonZeroUsize>,
    /// Keeps a solver alive between small instances.
    pub reuse: bool,
    /// Measures again, whatever is stored.
    pub rerun: bool,
    /// How many runs each solver should have on each formula.
    pub repeat: Option<NonZeroUsize>,
    /// Starts no solver, and uses what is stored.
    pub no_solve: bool,
    /// Has the runs done on a Slurm cluster. The running program must be `smtquery`, or be started on the nodes in
    /// its place.
    pub cluster: Option<Cluster>,
    /// Is asked before more than 100 runs start, or runs that may take more than ten minutes.
    pub confirm: Option<Arc<Confirm>>,
    /// It is asked only in the second case.
    pub confirms_only_long_runs: bool,
    /// This is the one chosen solver, whichever others are defined.
    pub(crate) only: Option<String>,
    /// As [`RunOptions::history`].
    pub(crate) history: Option<Arc<[u8]>>,
}

impl std::fmt::Debug for SolverOptions {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.debug_struct("SolverOptions")
            .field("solvers", &self.solvers)
            .field("timeout", &self.timeout)
            .finish_non_exhaustive()
    }
}

impl SolverOptions {
    pub(crate) fn run_options(&self) -> Result<RunOptions> {
        for seconds in [self.timeout, self.cpu_timeout, self.query_timeout, self.budget].into_iter().flatten()
        {
            check_time_limit(seconds)?;
        }
        if self.budget.is_some() && self.cluster.is_some() {
            return Err(Error::Usage("--budget cannot bound the runs on a cluster".into()));
        }
        let input = match self.input {
            InputChoice::Auto => results::InputChoice::Auto,
            InputChoice::Original => results::InputChoice::Forced(Input::Original),
            InputChoice::Printed => results::InputChoice::Forced(Input::Printed),
        };
        Ok(RunOptions {
            timeout: self.timeout,
            cpu_timeout: self.cpu_timeout,
            memory: self.memory,
            rlimit: self.rlimit,
            feeding: Feeding { input, reuses_process: self.reuse },
            jobs: self.jobs,
            cores: self.cores,
            rerun_before: self.rerun.then(runner::now),
            repeat: self.repeat,
            purpose: match self.queries {
                Queries::All => Purpose::PLAIN,
                Queries::Incremental => Purpose::INCREMENTAL,
                Queries::Separate => Purpose::SEPARATE,
            },
            query_timeout: self.query_timeout,
            models: match (self.no_models, self.check_models) {
                (true, _) => ModelChoice::None,
                (false, true) => ModelChoice::All,
                (false, false) => ModelChoice::Usual,
            },
            is_timing_again: false,
            full_limits: false,
            trials: self.confirm_with.or(self.trials).map_or(USUAL_TRIALS, usize::from),
            deadline: self.budget.map(|seconds| Instant::now() + Duration::from_secs_f64(seconds)),
            keeps_whole_output: self.whole_output,
            caps: BTreeMap::new(),
            query: self.query.map(usize::from),
            history: self.history.clone(),
        })
    }

    /// Adds the solvers that these options define to `definitions`, and returns the names of all that they choose.
    pub(crate) fn define(&self, definitions: &mut Definitions) -> Result<Vec<String>> {
        let mut chosen: Vec<String> = self.solvers.iter().map(|name| name.trim().into()).collect();
        for definition in &self.definitions {
            chosen.push(definitions.define(definition)?);
        }
        if let Some(only) = &self.only {
            return Ok(vec![only.clone()]);
        }
        let with_settings = |name: &String| definitions.with_settings(name, &self.set);
        chosen = chosen.iter().map(with_settings).collect::<Result<_, _>>()?;
        let mut seen = BTreeSet::new();
        chosen.retain(|name| seen.insert(name.to_lowercase()));
        if self.vary.is_empty() {
            return Ok(chosen);
        } else if chosen.is_empty() {
            return Err(Error::Usage("--vary needs a solver to vary, as in --solvers Z3".into()));
        }
        let settings = chosen.iter().map(|name| definitions.vary(name, &self.vary));
        Ok(settings.collect::<Result<Vec<_>, _>>()?.concat())
    }

    /// `solvers` under the names that tables and plots give them.
    pub(crate) fn renamed(&self, solvers: Vec<NamedSolver>) -> Result<Vec<NamedSolver>> {
        let mut renamed = solvers.clone();
        for (old, new) in self.renames.iter().filter(|_| !solvers.is_empty()) {
            let is_meant = |solver: &NamedSolver| solver.name.eq_ignore_ascii_case(old.trim());
            if !solvers.iter().any(is_meant) {
                let names = solvers.iter().map(|solver| &solver.name);
                return Err(Error::Usage(format!("--rename: {}", unknown("solver", old, names))));
            }
            for (shown, _) in renamed.iter_mut().zip(&solvers).filter(|(_, solver)| is_meant(solver)) {
                shown.name = new.trim().into();
            }
        }
        let mut owners = BTreeMap::new();
        for (shown, solver) in renamed.iter().zip(&solvers) {
            if *owners.entry(&shown.name).or_insert(&solver.name) != &solver.name {
                return Err(Error::Usage(format!("--rename: two solvers would be called `{}`", shown.name)));
            }
        }
        Ok(renamed)
    }
}

pub(crate) fn check_time_limit(seconds: f64) -> Result<f64> {
    runner::seconds(&seconds.to_string()).map_err(|cause| Error::Usage(cause.into()))
}

/// How a QLANG query is answered. Start from `default()` and set the fields that you need.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct QueryOptions {
    /// For the runs that the query needs.
    pub solving: SolverOptions,
    /// The folder to which extractors write; `output` by default.
    pub out: Option<PathBuf>,
    /// Overwrites files that smtquery did not write.
    pub force: bool,
    /// The kind of file for plots.
    pub image: Image,
    /// Gives the query as SQL and does nothing else.
    pub explain: bool,
    /// Stands above plots in place of our title. If it is empty, they have none.
    pub title: Option<String>,
    /// The width and the height of plots, in pixels of 1/96 inch.
    pub size: Option<(f64, f64)>,
    /// For `Diff`, slower means more than this many times as long; 2 by default.
    pub factor: Option<f64>,
    /// It also means more than this many seconds longer; 0.5 by default.
    pub margin: Option<f64>,
    /// What solvers are compared by: `cpu`, `wall`, or the name of a statistic. By default it is wall time, or CPU time
    /// under a limit on that.
    pub measure: Option<String>,
    /// `Diff` times the solvers again until their ratio is known to within this share, such as 0.02.
    pub precision: Option<f64>,
    /// What [`diff`](crate::Database::diff) fails on: kinds of change such as `lost`, and `slowdown:5%`. A new build that
    /// passes becomes `NAME@accepted`.
    pub fail_on: Vec<String>,
    /// It becomes that whatever has changed.
    pub accept: bool,
    /// Gives, for the names of the instances in one point of a scatter plot, the address to which that links.
    pub link: Option<fn(&[&str]) -> String>,
    /// `Select` gives only these rows.
    pub page: Option<Page>,
}

/// Some rows of a `Select`. Start from `default()` and set the fields that you need.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Page {
    /// The selected column to sort by, before the name.
    pub sort: Option<String>,
    /// The greatest comes first.
    pub descending: bool,
    /// How many rows are passed over.
    pub offset: usize,
    /// How many rows follow.
    pub rows: usize,
}

impl QueryOptions {
    pub(crate) fn threshold(&self) -> Result<Threshold> {
        let usual = Threshold::default();
        let factor = self.factor.unwrap_or(usual.factor);
        let margin = self.margin.unwrap_or(usual.margin);
        match factor >= 1.0 && margin >= 0.0 {
            true => Ok(Threshold { factor, margin }),
            false => Err(Error::Usage("--factor must be at least 1, and --margin at least 0".into())),
        }
    }

    pub(crate) fn precision(&self) -> Result<Option<f64>> {
        match self.precision {
            Some(share) if share.is_nan() || share <= 0.0 => {
                Err(Error::Usage("--precision must be more than 0".into()))
            }
            precision => Ok(precision),
        }
    }

    pub(crate) fn failures(&self) -> Result<Vec<Failure>> {
        self.fail_on.iter().map(|name| Failure::named(name)).collect()
    }

    pub(crate) fn style(&self) -> Result<Style> {
        let fits = |side: f64| (50.0..=20_000.0).contains(&side);
        if self.size.is_some_and(|(width, height)| !fits(width) || !fits(height)) {
            return Err(Error::Usage(
                "each side of a plot must have 50 to 20,000 pixels; a size may have a unit, as in 12x8cm"
                    .into(),
            ));
        }
        Ok(Style { image: self.image, title: self.title.clone(), size: self.size, link: self.link })
    }
}
