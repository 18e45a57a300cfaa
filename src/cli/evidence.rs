//! The commands `core` and `profile`.

use std::io::Write;
use std::path::PathBuf;

use super::options::{Choice, DialectChoice, LimitFlags};
use super::{Done, print};
use crate::{Database, EvidenceOptions, Format, Result};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The script
    file: PathBuf,
    /// How to read string escapes
    #[arg(long, default_value = "auto")]
    dialect: DialectChoice,
    /// How the result is printed
    #[arg(long, default_value = "table")]
    format: Format,
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    limits: LimitFlags,
}

impl Arguments {
    fn options(&self, minimal: bool) -> EvidenceOptions {
        EvidenceOptions {
            dialect: self.dialect.fixed(),
            minimal,
            solving: self.choice.added_to(self.limits.options()),
        }
    }

    pub(super) fn core(self, minimal: bool, database: &Database, out: &mut dyn Write) -> Result<Done> {
        print(database.core(&self.file, &self.options(minimal))?, self.format, out)
    }

    pub(super) fn profile(self, database: &Database, out: &mut dyn Write) -> Result<Done> {
        print(database.profile(&self.file, &self.options(false))?, self.format, out)
    }
}
