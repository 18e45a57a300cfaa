use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::options::{Defining, DialectChoice, LimitFlags, OneQuery};
use super::{Done, print_with_conclusion};
use crate::{Database, Format, RepairOptions, Result, SolverOptions};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The script
    file: PathBuf,
    /// Write the repaired script to this file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Overwrite a file that smtquery did not write
    #[arg(long, requires = "out")]
    force: bool,
    /// A solver that had the proof: a name, or NAME=COMMAND
    #[arg(long, value_name = "SOLVER")]
    old: Option<String>,
    #[command(flatten)]
    query: OneQuery,
    /// End with a result after this time [default: 10m]
    #[arg(long, value_name = "TIME", value_parser = runner::duration)]
    budget: Option<f64>,
    /// How to read string escapes
    #[arg(long, default_value = "auto")]
    dialect: DialectChoice,
    /// How the tables are printed
    #[arg(long, default_value = "table")]
    format: Format,
    /// The solver whose proof is repaired [default: that of --solver, or else z3]
    #[arg(long, value_name = "NAME", help_heading = "Runs")]
    solvers: Option<String>,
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
}

impl Arguments {
    pub(super) fn run(self, database: &Database, out: &mut dyn Write) -> Result<Done> {
        let solving = SolverOptions {
            solvers: self.solvers.into_iter().collect(),
            query: self.query.number,
            budget: self.budget,
            jobs: self.jobs,
            rerun: self.rerun,
            ..self.defining.added_to(self.limits.options())
        };
        let options = RepairOptions {
            dialect: self.dialect.fixed(),
            old: self.old,
            out: self.out,
            force: self.force,
            solving,
        };
        print_with_conclusion(database.repair(&self.file, &options)?, self.format, out)
    }
}
