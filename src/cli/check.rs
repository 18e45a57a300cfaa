use std::io::Write;
use std::path::PathBuf;

use super::Done;
use super::options::DialectChoice;
use crate::database::Database;
use crate::error::{Error, Result};
use crate::progress::counted;
use crate::smtlib::{self, Dialect};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The scripts to check
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// How to read string escapes
    #[arg(long, default_value = "auto")]
    dialect: DialectChoice,
    /// Fail if a file is readable but not strict
    #[arg(long)]
    strict: bool,
}

impl Arguments {
    pub(super) fn run(self, database: &Database, out: &mut dyn Write) -> Result<Done> {
        let (mut unreadable, mut lenient) = (0, 0);
        for path in &self.files {
            database.progress.go_on()?;
            let check = |bytes: Vec<u8>| {
                smtlib::check(&bytes, self.dialect.fixed().unwrap_or_else(|| Dialect::detect(&bytes)))
            };
            let (lines, counter) = match std::fs::read(path).map(check) {
                Ok(Ok(findings)) if findings.is_empty() => (vec![" ok".into()], &mut 0),
                Ok(Ok(findings)) => (findings.iter().map(ToString::to_string).collect(), &mut lenient),
                Ok(Err(error)) => (vec![error.to_string()], &mut unreadable),
                Err(cause) => (vec![format!(" {cause}")], &mut unreadable),
            };
            *counter += 1;
            lines.iter().try_for_each(|line: &String| writeln!(out, "{}:{line}", path.display()))?;
        }
        if self.strict && lenient > 0 {
            return Err(Error::Failed(format!("{} not strict SMT-LIB 2.6", counted(lenient, "file"))));
        }
        Ok(Done::unless(unreadable))
    }
}
