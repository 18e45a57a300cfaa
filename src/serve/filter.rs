//! The parameters that choose instances and results, as QLANG and as its options.

use crate::qlang::quoted;
use crate::serve::links::{self, word};
use crate::serve::message::Request;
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

/// The parameters `set`, `logic`, `family`, `search` and `pattern`, and the conditions.
pub(super) fn instances(request: &Request) -> Instances {
    let equal = ["logic", "family"]
        .into_iter()
        .filter_map(|column| Some(format!("{column} = {}", word(request.get(column)?))));
    let escaped = |text: &str| text.trim().replace('\\', "\\\\").replace('%', "\\%").replace('_', "\\_");
    let search =
        request.get("search").map(|text| format!("name ILike {}", quoted(&format!("%{}%", escaped(text)))));
    let pattern = request.get("pattern").map(|pattern| format!("matches({})", quoted(pattern.trim())));
    let mut all: Vec<String> = equal.chain(search).chain(pattern).collect();
    for condition in conditions(request) {
        let has_or =
            condition.split(|c: char| !c.is_alphanumeric()).any(|word| word.eq_ignore_ascii_case("or"));
        all.push(if has_or { format!("({condition})") } else { condition.into() });
    }
    Instances { from: request.get("set").map(word), condition: (!all.is_empty()).then(|| all.join(" And ")) }
}

/// The parameters `solvers`, which is a list, `solver`, which is one, `timeout` and `mode`.
pub(super) fn options(request: &Request) -> Result<QueryOptions> {
    let mut options = QueryOptions { link: Some(links::instance), ..QueryOptions::default() };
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

/// The command `smtquery` with `arguments`, on the store of `database`. Only a visitor on this machine learns its path.
pub(super) fn command<'a>(
    database: &Database,
    request: &Request,
    arguments: impl IntoIterator<Item = &'a str>,
) -> String {
    let store = database.location().canonicalize().unwrap_or_else(|_| database.location().into());
    let store = if request.is_local { store.to_string_lossy() } else { "STORE".into() };

    let quoted = |word: &str| shlex::try_quote(word).unwrap_or_default().into_owned();
    let start = ["smtquery", "--db", &store].map(quoted);
    Vec::from_iter(start.into_iter().chain(arguments.into_iter().map(quoted))).join(" ")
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
