//! How solvers are run.

use std::num::NonZeroUsize;
use std::time::Instant;

use progress::Progress;
use results::{Input, Mode};
use search::Allowance;
use serde::{Deserialize, Serialize};

use crate::Config;
use crate::process::Limits;

const DEFAULT_SECONDS: f64 = 10.0;
const DEFAULT_MEMORY_MIB: u32 = 4096;

/// What is `None` comes from `conf.yml`, or else has its default.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// In seconds of wall time.
    pub timeout: Option<f64>,
    /// In seconds of CPU time, over all processes and threads of a solver.
    pub cpu_timeout: Option<f64>,
    /// In MiB.
    pub memory: Option<u32>,
    pub rlimit: Option<i64>,
    /// `None` chooses for each formula.
    pub input: Option<Input>,
    pub jobs: Option<NonZeroUsize>,
    /// Each run is pinned to this many cores of its own.
    pub cores: Option<NonZeroUsize>,
    pub reuse: bool,
    pub mode: Mode,
    /// In seconds of wall time, for one query.
    pub query_timeout: Option<f64>,
    /// An incremental run gets the model of each sat answer, as other runs do unasked.
    pub check_models: bool,
    /// No run gets a model.
    pub no_models: bool,
    /// Runs that started before this time, in seconds since 1970, are done again.
    pub rerun_before: Option<f64>,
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
}

impl Settings {
    pub fn or(&self, config: &Config) -> Settings {
        // The default wall limit must not cut short a longer limit on CPU time.
        let room_for_cpu =
            self.cpu_timeout.map(|seconds| 2.0 * seconds).filter(|&wall| wall > DEFAULT_SECONDS);
        Settings {
            timeout: self.timeout.or(config.run_parameters.timeout).or(room_for_cpu),
            memory: self.memory.or(config.run_parameters.memory),
            // With `cores`, the cores of the machine decide how many runs fit.
            jobs: self.jobs.or(config.scheduler.cores.filter(|_| self.cores.is_none())),
            ..self.clone()
        }
    }

    pub fn jobs_or_all_cores(&self) -> usize {
        self.jobs.or(std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
    }

    /// The limit on one query, as `runs.query_limit` has it. A query that is solved alone always has one.
    pub fn query_limit(&self) -> Option<f64> {
        match self.mode {
            Mode::Separate | Mode::Checkpoint => self.query_timeout.or(Some(self.limits().seconds)),
            _ => self.query_timeout,
        }
    }

    /// The input that stored runs must have, or `None` for the runs that `auto` takes. A query alone is always printed.
    pub fn wanted_input(&self) -> Option<Input> {
        self.input.filter(|&input| self.mode != Mode::Separate || input == Input::Printed)
    }

    pub(crate) fn wants_models(&self) -> bool {
        !self.no_models && !self.mode.is_aside() && (self.check_models || self.mode != Mode::Incremental)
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

    pub(crate) fn limits(&self) -> Limits {
        Limits {
            seconds: self.timeout.unwrap_or(DEFAULT_SECONDS),
            cpu_seconds: self.cpu_timeout,
            memory_mib: self.memory.unwrap_or(DEFAULT_MEMORY_MIB),
        }
    }
}
