//! Runs solvers and imports their results. It only writes runs: `engine` judges them.
//! Imports `smtlib`, `eval`, `analysis`, `config` and `store`.

mod allowance;
mod answer;
pub(crate) mod bounded;
mod built_in;
mod campaign;
mod external;
mod history;
mod import;
mod model_check;
pub(crate) mod nielsen;
mod process;
mod run;
pub(crate) mod slurm;
mod solver;
mod trial;
mod usage;

#[cfg(test)]
mod tests;

pub(crate) use allowance::Allowance;
pub(crate) use campaign::Campaign;
pub(crate) use external::External;
pub(crate) use history::{History, mark_outdated};
pub(crate) use import::{import_answers, import_results};
pub(crate) use run::{complete_input, now};
pub(crate) use slurm::Cluster;
pub(crate) use solver::{Roster, Solver};
pub(crate) use trial::Trials;

use crate::config::Config;

/// How solvers are run. What is `None` comes from `conf.yml`, or else has its default.
#[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Settings {
    /// In seconds.
    pub(crate) timeout: Option<f64>,
    /// In MiB.
    pub(crate) memory: Option<u32>,
    pub(crate) rlimit: Option<i64>,
    pub(crate) jobs: Option<std::num::NonZeroUsize>,
    pub(crate) reuse: bool,
    /// Runs that started before this time, in seconds since 1970, do not serve.
    pub(crate) rerun_before: Option<f64>,
    /// How many runs each solver should have on each formula; one if `None`.
    pub(crate) repeat: Option<std::num::NonZeroUsize>,
    /// Where no limit is stated, a stored run that hit a lower one than the default does not serve.
    pub(crate) full_limits: bool,
}

impl Settings {
    pub(crate) fn or(&self, config: &Config) -> Settings {
        Settings {
            timeout: self.timeout.or(config.run_parameters.timeout),
            memory: self.memory.or(config.run_parameters.memory),
            jobs: self.jobs.or(config.scheduler.cores),
            ..self.clone()
        }
    }

    fn limits(&self) -> process::Limits {
        process::Limits { seconds: self.timeout.unwrap_or(10.0), memory_mib: self.memory.unwrap_or(4096) }
    }
}
