use std::io::Write;

use clap::ValueEnum;

use super::{Done, terminal};
use crate::response::Screen;
use crate::{Database, Error, Format, Result, Topic};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// What to list [default: all but the columns and keywords]
    topic: Option<Topic>,
    /// How the list is printed
    #[arg(long, default_value = "table", requires = "topic")]
    format: Format,
}

impl Arguments {
    pub(super) fn run(self, database: &Database, out: &mut dyn Write) -> Result<Done> {
        print(self.topic, self.format, database, out).map(|()| Done::Fully)
    }
}

pub(super) fn name(topic: &Topic) -> String {
    topic.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}

pub(super) fn print(
    topic: Option<Topic>,
    format: Format,
    database: &Database,
    out: &mut dyn Write,
) -> Result<()> {
    let screen = terminal::screen().map(|screen| Screen { shows_all_rows: true, ..screen });
    if let Some(topic) = topic {
        return format.write_batch_on(screen, &database.list(topic)?, out);
    }
    for topic in
        Topic::value_variants().iter().filter(|topic| ![Topic::Columns, Topic::Keywords].contains(topic))
    {
        let rows = match database.list(*topic) {
            Err(Error::NoStore(_)) => continue,
            rows => rows?,
        };
        writeln!(out, "# {}", name(topic))?;
        format.write_batch_on(screen, &rows, out)?;
        writeln!(out)?;
    }
    Ok(())
}
