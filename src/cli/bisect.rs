use std::io::Write;

use super::options::{Selection, Slowness, Solving};
use super::{Done, print};
use crate::{Database, Format, Result};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// How the tables are printed
    #[arg(long, default_value = "table")]
    format: Format,
    #[command(flatten)]
    slowness: Slowness,
    #[command(flatten)]
    solving: Solving,
}

impl Arguments {
    pub(super) fn run(self, database: &Database, out: &mut dyn Write) -> Result<Done> {
        let options = self.slowness.options(self.solving.options());
        print(database.bisect(&self.selection.instances(), &options)?, self.format, out)
    }
}
