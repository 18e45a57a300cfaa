use std::io::Write;
use std::num::NonZeroUsize;

use super::Done;
use super::options::{Defining, LimitFlags, Selection};
use super::solve::Slurm;
use crate::{Database, Error, Format, Result, SolverOptions, TuneOptions};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Its name, as in conf.yml or --solver
    #[arg(id = "tuned", value_name = "SOLVER")]
    solver: String,
    /// A list of values for an option, or a range as in 1..8 [default: for z3 and cvc5, options that fit the logic]
    #[arg(long, value_name = "OPTION=A,B", allow_hyphen_values = true)]
    vary: Vec<String>,
    /// End with a result after this time [default: 10m]
    #[arg(long, value_name = "TIME", value_parser = runner::duration)]
    budget: Option<f64>,
    /// Minimise PAR-2 by wall or cpu time, a statistic such as rlimit-count, or failed-trials [default: wall, or cpu under --cpu-timeout]
    #[arg(long, value_name = "MEASURE")]
    measure: Option<String>,
    /// How many trials of each instance give the share of failed ones [default: 6]
    #[arg(long, value_name = "N")]
    trials: Option<NonZeroUsize>,
    /// It chooses the held-out instances, and the order of the search
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    #[command(flatten)]
    selection: Selection,
    /// How the table is printed
    #[arg(long, default_value = "table")]
    format: Format,
    #[command(flatten)]
    defining: Defining,
    #[command(flatten)]
    limits: LimitFlags,
    /// How many solvers run at once [default: the cores]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Measure again, whatever is stored
    #[arg(long)]
    rerun: bool,
    #[command(flatten)]
    slurm: Slurm,
}

impl Arguments {
    pub(super) fn run(self, database: &Database, out: &mut dyn Write) -> Result<Done> {
        if self.slurm.collect {
            return Err(Error::Usage(
                "tune collects its runs itself; `solve --collect` fetches others".into(),
            ));
        }
        let solving = SolverOptions {
            vary: self.vary,
            budget: self.budget,
            trials: self.trials,
            jobs: self.jobs,
            rerun: self.rerun,
            cluster: self.slurm.cluster(self.jobs),
            ..self.defining.added_to(self.limits.options())
        };
        let options = TuneOptions { measure: self.measure, seed: self.seed, solving };
        let response = database.tune(&self.solver, &self.selection.instances(), &options)?;
        super::print_with_conclusion(response, self.format, out)
    }
}
