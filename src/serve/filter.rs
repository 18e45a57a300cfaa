//! The parameters that choose instances and results, as QLANG and as its options.

use std::collections::BTreeSet;

use crate::qlang::quoted;
use crate::serve::links::{self, word};
use crate::serve::message::Request;
use crate::store::Columns;
use crate::{Database, Error, Instances, Queries, QueryOptions, Result};

/// The value of the parameter `mode`, what it chooses, and the flag that does the same.
pub(super) const MODES: [(&str, Queries, Option<&str>); 3] = [
    ("plain", Queries::All, None),
    ("incremental", Queries::Incremental, Some("--incremental")),
    ("separate", Queries::Separate, Some("--each-query")),
];

/// The conditions that stand, and the one that has just been `typed`.
pub(super) fn conditions(request: &Request) -> impl Iterator<Item = &str> {
    request.all("where").chain(request.all("typed")).map(str::trim)
}

/// The parameters `set`, `logic`, `family`, `search`, `pattern` and `name`, and the conditions.
pub(super) fn instances(request: &Request) -> Result<Instances> {
    let names = Vec::from_iter(request.all("name").map(quoted));
    // Without quotes, the command of a page could take it for a folder.
    let set = request.get("set").map(quoted);
    let in_set = set.as_ref().filter(|_| !names.is_empty()).map(|set| format!("benchmark = {set}"));
    let equal = ["logic", "family"]
        .into_iter()
        .filter_map(|column| Some(format!("{column} = {}", word(request.get(column)?))));
    let escaped = |text: &str| text.trim().replace('\\', "\\\\").replace('%', "\\%").replace('_', "\\_");
    let search =
        request.get("search").map(|text| format!("name ILike {}", quoted(&format!("%{}%", escaped(text)))));
    let pattern = request.get("pattern").map(|pattern| format!("matches({})", quoted(pattern.trim())));
    let mut instances =
        Instances { from: if names.is_empty() { set } else { Some(names.join(", ")) }, condition: None };
    let chosen = in_set.into_iter().chain(equal).chain(search).chain(pattern);
    for condition in chosen.chain(conditions(request).map(String::from)) {
        instances.add_condition(&condition)?;
    }
    Ok(instances)
}

/// For `set`, `logic` and `family`, the values that go with what is chosen for those before it.
pub(super) fn places(
    database: &Database,
    request: &Request,
) -> Result<[(&'static str, BTreeSet<String>); 3]> {
    let places = database.sql("SELECT DISTINCT benchmark AS set, logic, family FROM instances")?;
    let mut rows = Vec::from_iter(0..places.num_rows());
    Ok(["set", "logic", "family"].map(|name| {
        let value = places.texts(name);
        let values: BTreeSet<String> = rows.iter().copied().filter_map(&value).map(String::from).collect();
        if let Some(chosen) = request.get(name).filter(|&chosen| values.contains(chosen)) {
            rows.retain(|&row| value(row) == Some(chosen));
        }
        (name, values)
    }))
}

/// The parameters `solvers`, which is a list, `solver`, which is one, `timeout` and `mode`.
pub(super) fn options(request: &Request) -> Result<QueryOptions> {
    let mut options = QueryOptions { link: Some(links::instances), ..QueryOptions::default() };
    options.solving.solvers = request.all("solver").map(String::from).collect();
    for list in request.all("solvers") {
        options
            .solving
            .solvers
            .extend(crate::store::solver_list(list).map_err(|cause| Error::Usage(cause.to_string()))?);
    }
    let seconds = |text| {
        runner::duration(text).map_err(|cause| Error::Usage(format!("the time limit `{text}`: {cause}")))
    };
    options.solving.timeout = request.get("timeout").map(seconds).transpose()?;
    if let Some(mode) = request.get("mode") {
        let known = MODES.iter().find(|(name, ..)| *name == mode);
        options.solving.queries =
            known.ok_or_else(|| Error::Usage("the mode is one of plain, incremental and separate".into()))?.1;
    }
    Ok(options)
}

/// The command `smtquery` with `arguments`, which sees what the server sees from any folder. Only a visitor on this
/// machine learns the paths.
pub(super) fn command<'a>(
    database: &Database,
    request: &Request,
    arguments: impl IntoIterator<Item = &'a str>,
) -> String {
    let store = ("--db", database.location().to_owned());
    let mut words = vec!["smtquery".to_owned()];
    for (flag, path) in [&store].into_iter().chain(request.flags.iter().filter(|(flag, _)| *flag != store.0))
    {
        let path = match *flag {
            _ if request.is_local => {
                path.canonicalize().unwrap_or_else(|_| path.clone()).display().to_string()
            }
            "--db" => "STORE".into(),
            _ => "PATH".into(),
        };
        words.extend([flag.to_string(), path]);
    }
    words.extend(arguments.into_iter().map(String::from));
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
}

/// As `--solvers` and the parameter `solvers` take it.
pub(super) fn list_of(solvers: &[String]) -> String {
    let quoted = |name: &String| {
        if name.contains([',', '"']) { format!("\"{}\"", name.replace('"', "\"\"")) } else { name.clone() }
    };
    Vec::from_iter(solvers.iter().map(quoted)).join(",")
}

/// The command that answers `query` as the server does under `options`.
pub(super) fn qlang_command(
    database: &Database,
    request: &Request,
    query: &str,
    options: &QueryOptions,
) -> String {
    let solving = &options.solving;
    let mut words: Vec<String> = vec!["qlang".into(), "--no-solve".into()];
    words.extend(
        (!solving.solvers.is_empty())
            .then(|| ["--solvers".into(), list_of(&solving.solvers)])
            .into_iter()
            .flatten(),
    );
    words.extend(solving.timeout.iter().flat_map(|seconds| ["--timeout".into(), seconds.to_string()]));
    words.extend(
        MODES
            .iter()
            .find(|(_, queries, _)| *queries == solving.queries)
            .and_then(|(.., flag)| flag.map(String::from)),
    );
    command(database, request, words.iter().map(String::as_str).chain([query]))
}
