use std::io::Write;
use std::path::PathBuf;

use super::options::{Names, names, seconds};
use super::{Done, print};
use crate::{Database, Format, ImportOptions, Result};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// CSV with instance,solver,result,seconds, or the files of SMT-COMP, StarExec, BenchExec or pycobench;
    /// compressed or in an archive too. Or SMT-LIB's catalog, a SQLite file
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// The solvers become NAME@LABEL [default: the name of the file, without extensions]
    #[arg(long, value_name = "LABEL", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    origin: Option<String>,
    /// The time limit under which the results were measured
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<f64>,
    /// The files hold known answers, as instance,answer
    #[arg(long, conflicts_with = "timeout")]
    answers: bool,
    /// Let a path match on its file name alone, whatever the rest of its folder does
    #[arg(long)]
    by_file_name: bool,
    /// Keep results whose files the store does not have, as instances without content
    #[arg(long)]
    keep_unmatched: bool,
    /// Let rows replace those that another file has brought under the same origin
    #[arg(long)]
    replace: bool,
    /// Of a catalog, only the evaluations with these names or years
    #[arg(long, value_name = "A,B", value_parser = names)]
    evaluations: Vec<Names>,
    /// Of a catalog, only these logics
    #[arg(long, value_name = "A,B", value_parser = names)]
    logics: Vec<Names>,
}

impl Arguments {
    pub(super) fn run(self, database: &Database, out: &mut dyn Write) -> Result<Done> {
        let options = ImportOptions {
            origin: self.origin,
            timeout: self.timeout,
            answers: self.answers,
            by_file_name: self.by_file_name,
            keep_unmatched: self.keep_unmatched,
            replace: self.replace,
            evaluations: self.evaluations.concat(),
            logics: self.logics.concat(),
        };
        print(database.import(&self.files, &options)?, Format::Table, out)
    }
}
