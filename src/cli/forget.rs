use std::io::Write;

use super::options::{Names, Selection, names};
use super::{Done, print, terminal};
use crate::{Database, Format, Result};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// NAME for all its versions, NAME@VERSION for one, or NAME@ORIGIN for imported runs
    #[arg(long, value_name = "A,B", value_parser = names, required = true)]
    solvers: Vec<Names>,
    #[command(flatten)]
    selection: Selection,
    /// Do not ask first
    #[arg(long)]
    yes: bool,
}

impl Arguments {
    pub(super) fn run(self, database: &Database, out: &mut dyn Write) -> Result<Done> {
        let confirm = |question: &str| self.yes || terminal::confirm(question);
        print(
            database.forget(&self.solvers.concat(), &self.selection.instances(), confirm)?,
            Format::Table,
            out,
        )
    }
}
