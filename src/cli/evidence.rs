//! The commands `core` and `profile`.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::options::{Choice, DialectChoice, LimitFlags, OneQuery};
use super::{Done, print};
use crate::{Database, EvidenceOptions, Format, Result, SolverOptions};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The script
    file: PathBuf,
    #[command(flatten)]
    query: OneQuery,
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
            trial: None,
            solving: SolverOptions {
                query: self.query.number,
                ..self.choice.added_to(self.limits.options())
            },
        }
    }

    pub(super) fn core(self, minimal: bool, database: &Database, out: &mut dyn Write) -> Result<Done> {
        print(database.core(&self.file, &self.options(minimal))?, self.format, out)
    }

    pub(super) fn profile(
        self,
        trial: Option<NonZeroUsize>,
        database: &Database,
        out: &mut dyn Write,
    ) -> Result<Done> {
        print(
            database.profile(&self.file, &EvidenceOptions { trial, ..self.options(false) })?,
            self.format,
            out,
        )
    }
}
