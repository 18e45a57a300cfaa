//! Lists what exists: predicates, functions, extractors, solvers, sets, tables and columns.

use datafusion::arrow::array::RecordBatch;
use transform::FUNCTIONS;
use wording::counted;

use crate::engine::patterns::PATTERN_FUNCTIONS;
use crate::engine::regex_functions::{MATCHES, MEASURES};
use crate::engine::{Engine, Predicate};
use crate::error::{Error, Result};
use crate::extract::extractors;
use crate::qlang::{
    FURTHER_KEYWORDS, RESERVED_WORDS, SOLVER_PREDICATES, SOLVER_VALUES, TERM_PREDICATES, TRIAL_PREDICATES,
};
use crate::store::{BuildRow, NewTable, Snapshot, Table, batch_of};
use crate::workspace::{Callback, Plugin, Workspace};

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

pub(crate) fn list(workspace: &Workspace, topic: Topic) -> Result<RecordBatch> {
    topic.rows(workspace)
}

/// Most lists need no store.
fn stored(workspace: &Workspace) -> Result<Option<Snapshot>> {
    match workspace.snapshot() {
        Err(Error::NoStore(_)) => Ok(None),
        other => other.map(Some),
    }
}

rows::row! {
    struct Described {
        name: String,
        about: String,
    }
}

rows::row! {
    struct DescribedColumn<'a> {
        table: &'a str,
        name: &'a str,
        r#type: &'a str,
        about: &'a str,
    }
}

fn call(name: &str, parameters: &[&str], about: &str) -> Described {
    let name = if parameters.is_empty() { name.into() } else { format!("{name}({})", parameters.join(", ")) };
    Described { name, about: about.into() }
}

impl Topic {
    fn rows(self, workspace: &Workspace) -> Result<RecordBatch> {
        let is_listed = |plugin: &&Plugin| match plugin.callback {
            Callback::Predicate(_) | Callback::Feature(_) => self == Topic::Predicates,
            Callback::Function(_) => self == Topic::Functions,
            Callback::Extractor(_) => self == Topic::Extractors,
        };
        let plugins = || {
            workspace.plugins.iter().filter(is_listed).map(|plugin| call(&plugin.name, &[], &plugin.about))
        };
        let described = |rows: Vec<Described>| batch_of::<Described>(rows.into_iter().chain(plugins()));

        match self {
            Topic::Predicates => described(predicates(workspace)?),
            Topic::Functions => described(
                FUNCTIONS.iter().map(|each| call(each.name, each.parameters(), each.about)).collect(),
            ),
            Topic::Extractors => described(
                extractors()
                    .filter(|each| {
                        !workspace.is_restricted || each.needs.iter().all(|need| need.is_harmless())
                    })
                    .map(|each| call(each.name, &each.parameter_names(), each.about))
                    .collect(),
            ),
            Topic::Keywords => NewTable::default()
                .column("name", RESERVED_WORDS.iter().chain(&FURTHER_KEYWORDS).copied())
                .finish(),

            Topic::Solvers => described(solvers(workspace)?),
            Topic::Tables => described(
                Table::public().map(|table| call(table.name(), &[], &table.definition().about)).collect(),
            ),
            Topic::SqlFunctions => {
                let measures = MEASURES.iter().map(|measure| call(measure.name, &["regex"], measure.about));
                let of_patterns =
                    PATTERN_FUNCTIONS.map(|(name, parameters, about)| call(name, parameters, about));
                described(
                    measures
                        .chain([call(MATCHES.0, &["regex", "text"], MATCHES.1)])
                        .chain(of_patterns)
                        .collect(),
                )
            }
            Topic::Sets => {
                let sets = workspace.snapshot()?.manifest.sets;
                let table = NewTable::default().column("name", sets.keys().map(String::as_str));
                table.column("instances", sets.values().map(|&count| count as i64)).finish()
            }
            Topic::Columns => {
                let columns = Table::public()
                    .flat_map(|table| table.columns().iter().map(move |column| (table, column)));
                batch_of::<DescribedColumn>(columns.map(|(table, column)| DescribedColumn {
                    table: table.name(),
                    name: &column.name,
                    r#type: column.kind.sql(),
                    about: &column.about,
                }))
            }
        }
    }
}

fn predicates(workspace: &Workspace) -> Result<Vec<Described>> {
    let extensions = workspace.extensions()?;
    let engine = stored(workspace)?.map(|snapshot| Engine::new(snapshot, extensions.clone())).transpose()?;
    let works = |predicate: &&Predicate| {
        let fault = engine.as_ref().and_then(|engine| engine.prepare(predicate).err());
        fault.map(|fault| workspace.progress.warn(&fault.to_string())).is_none()
    };
    let of_formulas = extensions
        .predicates
        .usable
        .iter()
        .filter(works)
        .map(|predicate| call(predicate.spellings()[0], &[], &predicate.about()));
    let solvers = SOLVER_PREDICATES.iter().map(|each| call(each.name, each.parameters, each.about));
    let solvers = solvers.chain(TRIAL_PREDICATES.iter().map(|each| call(each.name, &["solver"], each.about)));
    let values = SOLVER_VALUES.iter().map(|each| call(each.name, &["solver"], each.about));
    Ok(of_formulas
        .chain(TERM_PREDICATES.map(|(name, parameter, about)| call(name, &[parameter], about)))
        .chain(solvers)
        .chain(values)
        .collect())
}

fn solvers(workspace: &Workspace) -> Result<Vec<Described>> {
    let definitions = workspace.definitions();
    let mut rows = Vec::new();
    let snapshot = stored(workspace)?;
    // Asking a program for its version would start it.
    for name in definitions.names().into_iter().filter(|_| !workspace.is_restricted) {
        rows.push(match definitions.solver(name) {
            Ok(mut solver) => {
                if let Some(snapshot) = &snapshot {
                    crate::migration::inherit(snapshot, &mut solver, definitions.store, false);
                    snapshot.follow_labels(&mut solver);
                }
                call(name, &[], &solver.about())
            }
            Err(runner::Error::Program(why)) => call(name, &[], &why),
            Err(other) => return Err(other.into()),
        });
    }
    let builds = snapshot.as_ref().map(Snapshot::builds).transpose()?.unwrap_or_default();
    for BuildRow { build, version, label, date, runs, .. } in builds {
        let runs = counted(runs, if version.is_empty() { "imported run" } else { "stored run" });
        let of_version = label.map(|_| format!(" of version {version}")).unwrap_or_default();
        let since = date.map(|date| format!(", since {date} UTC")).unwrap_or_default();
        rows.push(Described { name: build, about: runs + &of_version + &since });
    }
    Ok(rows)
}
