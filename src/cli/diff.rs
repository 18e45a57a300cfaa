use std::io::Write;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use results::Change;

use super::options::{Selection, Slowness, Solving};
use super::{Done, print, terminal};
use crate::store::Columns;
use crate::{Database, Format, QueryOptions, Response, Result};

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
    /// Exit with status 4 if there is a change of one of these kinds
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
        let Slowness { factor, margin } = self.slowness;
        let options =
            QueryOptions { solving: self.solving.options(), factor, margin, ..QueryOptions::default() };
        let mut response =
            database.diff([&self.old, &self.new], &self.selection.instances(), &self.by, &options)?;
        let Some(changes) = response.details.clone() else { return print(response, self.format, out) };
        if self.list {
            response = Response { diagnostics: response.diagnostics, ..Response::of_batch(changes.clone()) };
        }
        let done = print(response, self.format, out)?;
        let kinds: Vec<&str> = (0..changes.num_rows()).filter_map(changes.texts("change")).collect();
        let found: Vec<&str> =
            self.fail_on.iter().map(|kind| kind.name()).filter(|kind| kinds.contains(kind)).collect();
        if found.is_empty() {
            return Ok(done);
        }
        terminal::tell(&format!("Failing on: {}.", found.join(", ")));
        Ok(Done::As(REGRESSED))
    }
}
