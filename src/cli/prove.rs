use std::io::Write;
use std::path::PathBuf;

use super::options::seconds;
use super::{Done, print};
use crate::{Database, Format, ProveOptions, Result};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("stepping").args(["run", "benchmarks"]))]
pub(super) struct Arguments {
    /// The file of its rules
    program: PathBuf,
    /// Only run it on this text, or on this literal of SMT-LIB
    #[arg(long, value_name = "INPUT", allow_hyphen_values = true, conflicts_with_all = ["residual", "graph"])]
    run: Option<String>,
    /// Write the residual program
    #[arg(long, value_name = "FILE")]
    residual: Option<PathBuf>,
    /// Draw the configurations and their folds: .svg, .png, .pdf or .dot
    #[arg(long, value_name = "FILE")]
    graph: Option<PathBuf>,
    /// For each number of steps, write an instance that says that some input returns false within them
    #[arg(long, value_name = "DIR")]
    benchmarks: Option<PathBuf>,
    /// The most steps of the benchmarks [default: 10], or of the run [default: 1000000]
    #[arg(long, value_name = "N", requires = "stepping")]
    steps: Option<usize>,
    /// Say `unknown` after this time [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<f64>,
    /// Overwrite files that smtquery did not write
    #[arg(long)]
    force: bool,
}

impl Arguments {
    pub(super) fn run(self, database: &Database, out: &mut dyn Write) -> Result<Done> {
        let Arguments { program, run, residual, graph, benchmarks, steps, timeout, force } = self;
        let options = ProveOptions { timeout, residual, graph, benchmarks, steps, force };
        let response = match run {
            Some(input) => database.run_program(program, &input, &options)?,
            None => database.prove(program, &options)?,
        };
        print(response, Format::Table, out)
    }
}
