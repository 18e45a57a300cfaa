use std::io::Write;

use progress::DiagnosticKind;

use super::options::{Selection, Slowness, Solving};
use super::{Done, print};
use crate::{Database, Error, Format, QueryOptions, Response, Result};

/// The exit status when something of `--fail-on` is found.
const REGRESSED: u8 = 4;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("other").args(["new", "apply"]).required(true))]
pub(super) struct Arguments {
    /// A solver, NAME@accepted, NAME@previous, NAME@LABEL, NAME@VERSION or NAME@ORIGIN
    old: String,
    /// Another, to compare with it
    new: Option<String>,
    /// Compare the one solver before and after these functions, as after Apply in QLANG
    #[arg(long, value_name = "FUNCTIONS")]
    apply: Option<String>,
    #[command(flatten)]
    selection: Selection,
    /// Count for each group of these columns
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    by: Vec<String>,
    /// Exit with status 4 on any of wrong, flipped, lost, gained, slower, faster, flaky and slowdown:5% that you name,
    /// or with 3 if missing results could hide one. A build that passes becomes NAME@accepted
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    fail_on: Vec<String>,
    /// Let the new build become NAME@accepted whatever has changed, and exit with status 0
    #[arg(long)]
    accept: bool,
    /// Print only the list of changed instances; CSV and JSON otherwise have only the counts
    #[arg(long)]
    list: bool,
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
        let Arguments { old, new, apply, fail_on, accept, by, .. } = self;
        let is_gate = !fail_on.is_empty();
        let options = QueryOptions { fail_on, accept, ..self.slowness.options(self.solving.options()) };
        let instances = self.selection.instances();
        let mut response = match &new {
            Some(new) => database.diff([&old, new], &instances, &by, &options)?,
            None => database.diff_of_transformation(
                &old,
                &apply.unwrap_or_default(),
                &instances,
                &by,
                &options,
            )?,
        };
        let Some(changes) = response.details.clone() else { return print(response, self.format, out) };
        let [has_regressed, is_inconclusive] = [DiagnosticKind::Regression, DiagnosticKind::Inconclusive]
            .map(|kind| response.diagnostics.iter().any(|diagnostic| diagnostic.kind == kind));
        let counts = response.rows.take().map(|rows| rows.into_batch()).transpose()?;
        if counts.as_ref().is_some_and(|counts| counts.num_rows() == 0) && !is_gate {
            let new = new.as_ref().unwrap_or(&old);
            return Err(Error::Failed(format!("no selected instance has results of both {old} and {new}")));
        }
        response = match counts.filter(|_| !self.list) {
            Some(counts) => Response { rows: Response::of_batch(counts).rows, ..response },
            None => Response { diagnostics: response.diagnostics, ..Response::of_batch(changes) },
        };
        Ok(match print(response, self.format, out)? {
            _ if accept => Done::Fully,
            _ if has_regressed => Done::As(REGRESSED),
            _ if is_inconclusive && is_gate => Done::Partly,
            done => done,
        })
    }
}
