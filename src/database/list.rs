//! Lists what exists: predicates, functions, extractors, solvers, sets, tables and columns.

use datafusion::arrow::array::RecordBatch;
use progress::counted;
use serde_json::{Value, json};
use transform::FUNCTIONS;

use super::{Callback, Database, Plugin};
use crate::engine::regex_functions::{MATCHES, MEASURES};
use crate::engine::{Engine, Predicate};
use crate::error::{Error, Result};
use crate::extract::EXTRACTORS;
use crate::qlang::{KEYWORDS, LATER_KEYWORDS, SOLVER_PREDICATES, SOLVER_VALUES, USES};
use crate::store::{Kind, Snapshot, StoredSolver, Table, table_of};

/// What can be listed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Topic {
    /// Of QLANG's `Where`
    Predicates,
    /// Of QLANG's `Apply`
    Functions,
    /// Of QLANG's `Extract`
    Extractors,
    /// Those that are defined, and those that have stored runs
    Solvers,
    /// The sets of the store
    Sets,
    /// The tables of SQL
    Tables,
    /// The columns of each table
    Columns,
    /// The functions that smtquery adds to SQL
    SqlFunctions,
    /// The keywords of QLANG
    Keywords,
}

impl Database {
    /// A row for each thing of `topic`, with its `name`. Only the sets need a store.
    pub fn list(&self, topic: Topic) -> Result<RecordBatch> {
        self.call(|database| topic.rows(database))
    }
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
    fn rows(self, database: &Database) -> Result<RecordBatch> {
        let is_listed = |plugin: &&Plugin| match plugin.callback {
            Callback::Predicate(_) | Callback::Feature(_) => self == Topic::Predicates,
            Callback::Function(_) => self == Topic::Functions,
            Callback::Extractor(_) => self == Topic::Extractors,
        };
        let plugins =
            || database.plugins.iter().filter(is_listed).map(|plugin| call(&plugin.name, &[], &plugin.about));
        let described = |rows: Vec<Value>| {
            table_of(&[("name", Kind::Text), ("about", Kind::Text)], rows.into_iter().chain(plugins()))
        };
        match self {
            Topic::Predicates => described(predicates(database)?),
            Topic::Functions => described(
                FUNCTIONS.iter().map(|each| call(each.name, each.parameters(), each.about)).collect(),
            ),
            Topic::Extractors => described(
                EXTRACTORS.iter().map(|each| call(each.name, &each.parameter_names(), each.about)).collect(),
            ),
            Topic::Keywords => table_of(
                &[("name", Kind::Text)],
                KEYWORDS.iter().chain(&LATER_KEYWORDS).map(|keyword| json!([keyword])),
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
    let values = SOLVER_VALUES.iter().map(|each| call(each.name, &["solver"], each.about));
    Ok(own.chain([call(USES.0, &["operator"], USES.1)]).chain(solvers).chain(values).collect())
}

fn solvers(database: &Database) -> Result<Vec<Value>> {
    let (definitions, mut rows) = (database.definitions(), Vec::new());
    // Asking a program for its version would start it.
    for name in definitions.names().into_iter().filter(|_| !database.is_restricted) {
        rows.push(match definitions.solver(name) {
            Ok(solver) => json!([name, solver.about()]),
            Err(runner::Error::Program(why)) => json!([name, why]),
            Err(other) => return Err(other.into()),
        });
    }
    let settings = stored(database)?.as_ref().map(Snapshot::solvers).transpose()?.unwrap_or_default();
    for of_version in settings.chunk_by(|a, b| (&a.solver, &a.version) == (&b.solver, &b.version)) {
        let (StoredSolver { solver, version, .. }, runs) =
            (&of_version[0], of_version.iter().map(|own| own.runs).sum::<usize>());
        rows.push(match version.as_str() {
            "" => json!([solver, counted(runs, "imported run")]),
            _ => json!([format!("{solver}@{version}"), counted(runs, "stored run")]),
        });
    }
    Ok(rows)
}
