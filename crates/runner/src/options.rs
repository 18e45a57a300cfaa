//! How solvers are run.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Instant;

use progress::Progress;
use results::{Feeding, FormulaId, Purpose};
use search::Allowance;
use serde::{Deserialize, Serialize};

use crate::Config;

const DEFAULT_SECONDS: f64 = 10.0;
const DEFAULT_MEMORY_MIB: u32 = 4096;

/// The limits of one process.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ProcessLimits {
    pub(crate) seconds: f64,
    pub(crate) cpu_seconds: Option<f64>,
    /// Of resident memory. A limit on address space would stop a JVM from starting.
    pub(crate) memory_mib: u32,
}

/// Which runs get the model of each sat answer.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ModelChoice {
    None,
    /// All but incremental ones.
    #[default]
    Usual,
    All,
}

/// A lower limit for one run, past which it is of no interest.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Cap {
    Seconds(f64),
    Rlimit(i64),
}

/// How the runs of one campaign are done. A limit that is `None` has not been stated, so a stored run under any limit
/// may serve, and a new run gets the default.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]

pub struct RunOptions {
    /// In seconds of wall time.
    pub timeout: Option<f64>,
    /// In seconds of CPU time, over all processes and threads of a solver.
    pub cpu_timeout: Option<f64>,
    /// In MiB.
    pub memory: Option<u32>,
    pub rlimit: Option<i64>,
    pub feeding: Feeding,
    pub jobs: Option<NonZeroUsize>,
    /// Each run is pinned to this many cores of its own.
    pub cores: Option<NonZeroUsize>,

    pub purpose: Purpose,
    /// In seconds of wall time, for one query.
    pub query_timeout: Option<f64>,
    pub models: ModelChoice,
    /// Runs that started before this time, in seconds since 1970, are done again.
    pub rerun_before: Option<f64>,
    /// The runs only time again what has a result, so no result is missing if the budget ends before them.
    pub is_timing_again: bool,
    /// How many runs each solver should have on each formula; one if `None`.
    pub repeat: Option<NonZeroUsize>,
    /// Where no limit is stated, a stored run that hit a lower one than the default is done again.
    pub full_limits: bool,
    /// How many trials each solver should have on each formula.
    pub trials: usize,
    /// No run goes on after this.
    #[serde(skip)]
    pub deadline: Option<Instant>,
    /// A run keeps all that the solver printed, not only its end.
    pub keeps_whole_output: bool,
    /// By the formula and the name of the solver.
    #[serde(default)]
    pub caps: BTreeMap<FormulaId, BTreeMap<String, Cap>>,
    /// A trial succeeds if it solves this query of its script, counted from 1.
    pub query: Option<usize>,
    /// The solver gets this script in place of the formula, which is its last query. Only that answer counts.
    #[serde(skip)]
    pub history: Option<Arc<[u8]>>,
}

impl RunOptions {
    pub fn or(&self, config: &Config) -> RunOptions {
        // The default wall limit must not cut short a longer limit on CPU time.
        let room_for_cpu =
            self.cpu_timeout.map(|seconds| 2.0 * seconds).filter(|&wall| wall > DEFAULT_SECONDS);
        RunOptions {
            timeout: self.timeout.or(config.run_parameters.timeout).or(room_for_cpu),
            memory: self.memory.or(config.run_parameters.memory),
            // With `cores`, the cores of the machine decide how many runs fit.
            jobs: self.jobs.or(config.scheduler.cores.filter(|_| self.cores.is_none())),
            ..self.clone()
        }
    }

    /// The options of the run of `solver` on `formula`, if that has a cap.
    pub(crate) fn capped(&self, formula: FormulaId, solver: &str) -> Option<RunOptions> {
        let cap = self.caps.get(&formula)?.get(solver)?;
        let options = RunOptions { caps: BTreeMap::new(), ..self.clone() };
        Some(match *cap {
            Cap::Seconds(seconds) => RunOptions { timeout: Some(seconds), ..options },
            Cap::Rlimit(rlimit) => RunOptions { rlimit: Some(rlimit), ..options },
        })
    }

    pub fn jobs_or_all_cores(&self) -> usize {
        self.jobs.or(std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
    }

    /// The limit on one query, as `runs.query_limit` has it. A query that is solved alone always has one.
    pub fn query_limit(&self) -> Option<f64> {
        match self.purpose {
            Purpose::SEPARATE => self.query_timeout.or(Some(self.limits().seconds)),
            _ => self.query_timeout,
        }
    }

    /// The same for the runs of another `purpose`.
    pub fn for_purpose(&self, purpose: Purpose) -> RunOptions {
        RunOptions { purpose, repeat: self.repeat.filter(|_| !purpose.is_aside()), ..self.clone() }
    }

    /// As far as the purpose heeds it.
    pub fn effective_feeding(&self) -> Feeding {
        self.feeding.for_purpose(self.purpose)
    }

    pub(crate) fn wants_models(&self) -> bool {
        match self.models {
            _ if self.purpose.is_aside() => false,
            ModelChoice::None => false,
            ModelChoice::Usual => self.purpose != Purpose::INCREMENTAL,
            ModelChoice::All => true,
        }
    }

    /// The limits for a built-in search that starts now.
    pub fn allowance<'a>(&self, progress: &'a Progress) -> Allowance<'a> {
        let limits = self.limits();
        let seconds = limits.seconds.min(limits.cpu_seconds.unwrap_or(f64::INFINITY));
        Allowance::new(seconds, limits.memory_mib.into(), self.rlimit, progress)
    }

    /// The limit on the wall time of a new run.
    pub fn time_limit(&self) -> f64 {
        self.limits().seconds
    }

    pub(crate) fn limits(&self) -> ProcessLimits {
        ProcessLimits {
            seconds: self.timeout.unwrap_or(DEFAULT_SECONDS),
            cpu_seconds: self.cpu_timeout,
            memory_mib: self.memory.unwrap_or(DEFAULT_MEMORY_MIB),
        }
    }
}
