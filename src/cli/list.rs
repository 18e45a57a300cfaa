use std::io::Write;

use clap::ValueEnum;
use datafusion::arrow::array::RecordBatch;
use serde_json::{Value, json};

use super::Done;
use crate::database::Database;
use crate::engine::regex_functions::{MATCHES, MEASURES};
use crate::engine::{Engine, Predicate};
use crate::error::{Error, Result};
use crate::extract::{EXTRACTORS, Format};
use crate::progress::counted;
use crate::qlang::{SOLVER_PREDICATES, USES};
use crate::solve::History;
use crate::store::{Kind, Snapshot, Table, table_of};
use crate::transform::FUNCTIONS;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// What to list [default: all but the columns]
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

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Topic {
    Predicates,
    Functions,
    Extractors,
    Solvers,
    Sets,
    Tables,
    Columns,
    SqlFunctions,
}

pub(super) fn print(
    topic: Option<Topic>,
    format: Format,
    database: &Database,
    out: &mut dyn Write,
) -> Result<()> {
    if let Some(topic) = topic {
        return format.write_batch(&topic.rows(database)?, out);
    }
    let has_store = stored(database)?.is_some();
    for topic in Topic::value_variants()
        .iter()
        .filter(|&&topic| topic != Topic::Columns && (has_store || topic != Topic::Sets))
    {
        writeln!(out, "# {}", topic.name())?;
        format.write_batch(&topic.rows(database)?, out)?;
        writeln!(out)?;
    }
    Ok(())
}

/// Most lists need no store.
fn stored(database: &Database) -> Result<Option<Snapshot>> {
    match database.snapshot() {
        Err(Error::NoStore(_)) => Ok(None),
        other => other.map(Some),
    }
}

fn call(name: &str, parameters: &[&str], about: &str) -> Value {
    json!([
        if parameters.is_empty() { name.into() } else { format!("{name}({})", parameters.join(", ")) },
        about
    ])
}

impl Topic {
    pub(super) fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
    }

    pub(super) fn rows(self, database: &Database) -> Result<RecordBatch> {
        let described = |rows: Vec<Value>| table_of(&[("name", Kind::Text), ("about", Kind::Text)], rows);
        match self {
            Topic::Predicates => described(predicates(database)?),
            Topic::Functions => described(
                FUNCTIONS.iter().map(|each| call(each.name, each.parameters(), each.about)).collect(),
            ),
            Topic::Extractors => described(
                EXTRACTORS.iter().map(|each| call(each.name, &each.parameter_names(), each.about)).collect(),
            ),
            Topic::Solvers => described(solvers(database)?),
            Topic::Tables => described(
                Table::public().map(|table| json!([table.name(), table.definition().about])).collect(),
            ),
            Topic::SqlFunctions => {
                let measures = MEASURES.iter().map(|measure| call(measure.name, &["regex"], measure.about));
                described(measures.chain([call(MATCHES.0, &["regex", "text"], MATCHES.1)]).collect())
            }
            Topic::Sets => {
                let sets = database.snapshot()?.manifest.sets;
                table_of(
                    &[("name", Kind::Text), ("instances", Kind::Int)],
                    sets.into_iter().map(|set| json!(set)),
                )
            }
            Topic::Columns => {
                let columns = Table::public()
                    .flat_map(|table| table.columns().iter().map(move |column| (table, column)));
                let rows = columns.map(|(table, column)| {
                    json!([table.name(), column.name, column.kind.sql(), column.about])
                });
                table_of(&["table", "name", "type", "about"].map(|name| (name, Kind::Text)), rows)
            }
        }
    }
}

fn predicates(database: &Database) -> Result<Vec<Value>> {
    let extensions = database.extensions()?;
    let engine = stored(database)?.map(|snapshot| Engine::new(snapshot, extensions.clone())).transpose()?;
    let works = |predicate: &&Predicate| {
        let fault = engine.as_ref().and_then(|engine| engine.prepare(predicate).err());
        fault.map(|fault| database.progress.warn(&fault.to_string())).is_none()
    };
    let own = extensions
        .predicates
        .usable
        .iter()
        .filter(works)
        .map(|predicate| call(predicate.spellings()[0], &[], &predicate.about()));
    let solvers = SOLVER_PREDICATES.iter().map(|each| call(each.name, each.parameters, each.about));
    Ok(own.chain([call(USES.0, &["operator"], USES.1)]).chain(solvers).collect())
}

fn solvers(database: &Database) -> Result<Vec<Value>> {
    let (roster, mut rows) = (database.roster(), Vec::new());
    for name in roster.names() {
        rows.push(match roster.solver(name) {
            Ok(solver) => json!([name, solver.about()]),
            Err(Error::Program(why)) => json!([name, why]),
            Err(other) => return Err(other),
        });
    }
    let history = stored(database)?.as_ref().map(History::read).transpose()?;
    for ((solver, version), runs) in history.iter().flat_map(History::versions) {
        rows.push(match version {
            "" => json!([solver, counted(runs, "imported run")]),
            _ => json!([format!("{solver}@{version}"), counted(runs, "stored run")]),
        });
    }
    Ok(rows)
}
