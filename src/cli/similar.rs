use std::io::Write;
use std::path::PathBuf;

use super::options::{DialectChoice, Selection};
use super::{Done, print};
use crate::similar::SimilarOptions;
use crate::{Database, Format, Result};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Scripts, folders or archives
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    /// How to read string escapes
    #[arg(long, default_value = "auto")]
    dialect: DialectChoice,
    /// How rows are printed
    #[arg(long, default_value = "table")]
    format: Format,
}

impl Arguments {
    pub(super) fn run(self, database: &Database, out: &mut dyn Write) -> Result<Done> {
        let options = SimilarOptions { instances: self.selection.instances(), dialect: self.dialect.fixed() };
        print(database.similar(&self.paths, &options)?, self.format, out)
    }
}
