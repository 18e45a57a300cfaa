//! Flags that several subcommands take.

use std::num::NonZeroUsize;

use clap::{Args, ValueEnum};

use crate::config::time_limit;
use crate::smtlib::Dialect;
use crate::solve::{Settings, now};

pub(super) fn seconds(text: &str) -> Result<f64, &'static str> {
    time_limit(text.strip_suffix('s').unwrap_or(text).parse().unwrap_or(f64::NAN))
}

pub(super) fn mebibytes<T: TryFrom<usize>>(text: &str) -> Result<T, &'static str> {
    let text = text.to_ascii_lowercase();
    let text = text.trim_end_matches(['i', 'b']);
    let (number, unit) =
        text.strip_suffix('g').map_or((text.trim_end_matches('m'), 1.0), |number| (number, 1024.0));
    let size = number
        .trim()
        .parse::<f64>()
        .ok()
        .map(|number| number * unit)
        .filter(|size| (1.0..1e9).contains(size));
    size.and_then(|size| (size as usize).try_into().ok())
        .ok_or("a size is a positive number of MiB, or one such as 512M or 2G")
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum DialectChoice {
    /// Legacy if the file uses a name that only SMT-LIB 2.5 has
    Auto,
    /// SMT-LIB 2.5, where \x41 and \n are escapes
    Legacy,
    /// SMT-LIB 2.6
    Standard,
}

impl DialectChoice {
    pub(super) fn fixed(self) -> Option<Dialect> {
        match self {
            DialectChoice::Auto => None,
            DialectChoice::Legacy => Some(Dialect::Legacy),
            DialectChoice::Standard => Some(Dialect::Standard),
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Runs")]
pub(super) struct Limits {
    /// The time limit of a run [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<f64>,
    /// The memory limit of a run: MiB, or a size such as 2G [default: 4G]
    #[arg(long, value_name = "SIZE", value_parser = mebibytes::<u32>)]
    memory: Option<u32>,
    /// A deterministic limit, in the solver's own units
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i64).range(1..))]
    rlimit: Option<i64>,
}

impl Limits {
    pub(super) fn settings(&self) -> Settings {
        Settings { timeout: self.timeout, memory: self.memory, rlimit: self.rlimit, ..Settings::default() }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Runs")]
pub(super) struct Runs {
    /// The solvers to run and show [default: the installed ones]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub(super) solvers: Vec<String>,
    #[command(flatten)]
    limits: Limits,
    /// How many solvers run at once [default: the cores]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Keep a solver alive between small instances, with (reset)
    #[arg(long)]
    reuse: bool,
    /// Measure again, whatever is stored; the median of all runs counts
    #[arg(long)]
    rerun: bool,
    /// Have N runs of each solver on each formula; the median counts
    #[arg(long, value_name = "N")]
    repeat: Option<NonZeroUsize>,
}

impl Runs {
    pub(super) fn settings(&self) -> Settings {
        Settings {
            jobs: self.jobs,
            reuse: self.reuse,
            rerun_before: self.rerun.then(now),
            repeat: self.repeat,
            ..self.limits.settings()
        }
    }
}
