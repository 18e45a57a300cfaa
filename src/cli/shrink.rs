use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use datafusion::arrow::array::AsArray;

use super::Done;
use super::options::{Defining, DialectChoice, LimitFlags, Names, OneQuery, names};
use crate::store::Columns;
use crate::{Database, Keep, Result, ShrinkOptions, SolverOptions};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("keep").args(["condition", "command"]).required(true))]
pub(super) struct Arguments {
    /// The script; the small one goes to standard output
    file: PathBuf,
    /// Keep this QLANG condition true
    #[arg(long = "while", value_name = "CONDITION")]
    condition: Option<String>,
    /// Keep the exit status and the output of this command. The script's path is added at its end, or in place of {file}
    #[arg(long, value_name = "SOLVER ARGS")]
    command: Option<String>,
    /// The output of the command need only match this
    #[arg(long = "match", value_name = "REGEX", requires = "command", conflicts_with = "condition")]
    pattern: Option<String>,
    /// Leave out only whole assertions and the declarations that nothing needs
    #[arg(long)]
    assertions_only: bool,
    #[command(flatten)]
    query: OneQuery,
    /// Stop after this time, with the smallest script so far
    #[arg(long, value_name = "SECONDS", value_parser = runner::duration)]
    budget: Option<f64>,
    /// How many candidates are tried at once [default: the cores]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The solvers that give a verdict [default: the installed ones]
    #[arg(long, value_name = "A,B", value_parser = names, conflicts_with = "command")]
    solvers: Vec<Names>,
    /// How to read string escapes
    #[arg(long, default_value = "auto")]
    dialect: DialectChoice,
    #[command(flatten)]
    defining: Defining,
    #[command(flatten)]
    limits: LimitFlags,
}

impl Arguments {
    pub(super) fn run(self, database: &Database, out: &mut dyn Write) -> Result<Done> {
        let keep = match self.command {
            Some(command) => Keep::Behaviour { command, pattern: self.pattern },
            None => Keep::Condition(self.condition.unwrap_or_default()),
        };
        let solving = SolverOptions {
            solvers: self.solvers.concat(),
            jobs: self.jobs,
            query: self.query.number,
            ..self.defining.added_to(self.limits.options())
        };
        let options = ShrinkOptions {
            dialect: self.dialect.fixed(),
            budget: self.budget,
            assertions_only: self.assertions_only,
            solving,
        };
        let row = database.shrink(&self.file, &keep, &options)?.into_batch()?;
        // Even the last line end is part of what the test has passed on.
        out.write_all(row.array("raw").as_binary::<i32>().value(0))?;
        Ok(Done::Fully)
    }
}
