use std::io::Write;
use std::path::PathBuf;

use super::options::Solving;
use super::{Done, print};
use crate::{Database, ExportOptions, Format, Result};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The name of a table, or a query in SQL or QLANG
    #[arg(value_name = "TABLE|QUERY")]
    source: String,
    /// Its extension chooses the format: .parquet, .csv, .jsonl, .json or .arrow
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Overwrite a file that smtquery did not write
    #[arg(long)]
    force: bool,
    /// In CSV, put a ' before any text that a spreadsheet would take for a formula. This is the default
    #[arg(long)]
    spreadsheet: bool,
    /// In CSV, write each text exactly as it is
    #[arg(long, conflicts_with = "spreadsheet")]
    exact: bool,
    #[command(flatten)]
    solving: Solving,
}

impl Arguments {
    pub(super) fn run(self, database: &Database, out: &mut dyn Write) -> Result<Done> {
        let options = ExportOptions { force: self.force, exact: self.exact, solving: self.solving.options() };
        print(database.export(&self.source, &self.out, &options)?, Format::Table, out)
    }
}
