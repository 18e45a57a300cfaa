use std::collections::BTreeSet;
use std::io::Write;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use datafusion::arrow::array::RecordBatch;
use progress::DiagnosticKind;
use results::{Change, Standing};

use super::options::{Selection, Slowness, Solving};
use super::{Done, print, terminal};
use crate::store::Columns;
use crate::{Database, Error, Format, Response, Result};

/// The exit status when a change of `--fail-on` is found.
const REGRESSED: u8 = 4;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A solver, NAME@VERSION or NAME@ORIGIN
    old: String,
    /// Another, to compare with it
    new: String,
    #[command(flatten)]
    selection: Selection,
    /// Count for each group of these columns
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    by: Vec<String>,
    /// Exit with status 4 if there is a change of one of these kinds, or with 3 if missing results could hide one
    #[arg(long, value_name = "KINDS", value_delimiter = ',', value_parser = kinds())]
    fail_on: Vec<Change>,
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

fn kinds() -> impl TypedValueParser<Value = Change> {
    let names = PossibleValuesParser::new(Change::ALL.iter().map(|kind| kind.name()));
    names.try_map(|name| Change::named(&name).ok_or("this is no kind of change"))
}

impl Arguments {
    pub(super) fn run(self, database: &Database, out: &mut dyn Write) -> Result<Done> {
        let options = self.slowness.options(self.solving.options());
        let mut response =
            database.diff([&self.old, &self.new], &self.selection.instances(), &self.by, &options)?;
        let Some(changes) = response.details.clone() else { return print(response, self.format, out) };
        let is_inconclusive =
            response.diagnostics.iter().any(|diagnostic| diagnostic.kind == DiagnosticKind::Inconclusive);
        let counts = response.rows.take().map(|rows| rows.into_batch()).transpose()?;
        if counts.as_ref().is_some_and(|counts| counts.num_rows() == 0) && self.fail_on.is_empty() {
            return Err(Error::Failed(format!(
                "no selected instance has results of both {} and {}",
                self.old, self.new
            )));
        }
        response = match counts.filter(|_| !self.list) {
            Some(counts) => Response { rows: Response::of_batch(counts).rows, ..response },
            None => Response { diagnostics: response.diagnostics, ..Response::of_batch(changes.clone()) },
        };
        let done = print(response, self.format, out)?;
        let found = failing_kinds(&changes, &self.fail_on);
        if !found.is_empty() {
            terminal::tell(&format!("Failing on: {}.", found.join(", ")));
            return Ok(Done::As(REGRESSED));
        }
        Ok(if is_inconclusive && !self.fail_on.is_empty() { Done::Partly } else { done })
    }
}

/// The kinds of change in the list `changes` that `fail_on` names. `wrong` also names an answer that has flipped,
/// unless the new one is correct.
fn failing_kinds(changes: &RecordBatch, fail_on: &[Change]) -> Vec<&'static str> {
    let [change, new_standing] = ["change", "new_standing"].map(|name| changes.texts(name));
    let failing = |row| {
        let kind = Change::named(change(row)?)?;
        let may_be_wrong = kind == Change::Flipped && new_standing(row) != Some(Standing::Correct.name());
        (fail_on.contains(&kind) || (may_be_wrong && fail_on.contains(&Change::Wrong))).then_some(kind)
    };
    let kinds: BTreeSet<Change> = (0..changes.num_rows()).filter_map(failing).collect();
    kinds.into_iter().map(Change::name).collect()
}
