//! The addresses of pages. All are relative, so the server also works below a path of a proxy.

use super::message::Request;
use crate::qlang::quoted;
use crate::response::html::Table;

/// The parameters that choose results.
pub(super) const OF_RESULTS: [&str; 4] = ["solver", "solvers", "timeout", "mode"];

pub(super) fn address<'a>(page: &str, parameters: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let parameters: Vec<_> = parameters.into_iter().filter(|(_, value)| !value.is_empty()).collect();
    let query = serde_urlencoded::to_string(parameters).unwrap_or_default();
    if query.is_empty() { page.into() } else { format!("{page}?{query}") }
}

pub(super) fn instance(name: &str) -> String {
    address("instance", [("name", name)])
}

/// The page of the only one of `names`, or else their list.
pub(super) fn instances(names: &[&str]) -> String {
    address(if names.len() == 1 { "instance" } else { "instances" }, names.iter().map(|&name| ("name", name)))
}

/// A line of the source of an instance.
pub(super) fn line(name: &str, line: &str) -> String {
    address("instance", [("name", name), ("line", line)]) + "#L" + line
}

/// The parameters of `request`, without those of the names in `dropped`.
pub(super) fn kept<'a>(request: &'a Request, dropped: &[&str]) -> impl Iterator<Item = (&'a str, &'a str)> {
    let parameters = request.parameters.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    parameters.filter(|(name, _)| !dropped.contains(name))
}

/// The address of `page` with the parameters of `request`, but with `changes` in place of those of their names.
pub(super) fn changed(page: &str, request: &Request, changes: &[(&str, &str)]) -> String {
    let names = Vec::from_iter(changes.iter().map(|(name, _)| *name));
    address(page, kept(request, &names).chain(changes.iter().copied()))
}

/// The address of `page` with `parameters`, and with the choice of results that `request` has.
pub(super) fn with_results<'a>(
    page: &str,
    request: &'a Request,
    parameters: &[(&'a str, &'a str)],
) -> String {
    address(
        page,
        parameters.iter().copied().chain(kept(request, &[]).filter(|(name, _)| OF_RESULTS.contains(name))),
    )
}

pub(super) fn query(request: &Request, query: &str) -> String {
    with_results("query", request, &[("q", query)])
}

/// `text` as a word of QLANG, in quotes only if it needs them.
pub(super) fn word(text: &str) -> String {
    let is_plain = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_@".contains(c));
    let is_keyword = crate::qlang::RESERVED_WORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(text));
    if is_plain && !is_keyword && !text.starts_with('@') { text.into() } else { quoted(text) }
}

/// Makes each cell of the columns `name` and `instance` a link to its instance, and each of `line` one to that line.
pub(super) fn with_instances(mut table: Table) -> Table {
    let position =
        |titles: &[&str]| table.header.iter().position(|title| titles.contains(&title.text.as_str()));
    let Some(names) = position(&["name", "instance"]) else { return table };
    let lines = position(&["line"]);
    for row in table.rows.iter_mut().filter(|row| row[names].text.matches(':').count() >= 2) {
        let name = row[names].text.clone();
        row[names].address = Some(instance(&name));
        row[names].class = "long";
        if let Some(cell) = lines.map(|lines| &mut row[lines]).filter(|cell| !cell.text.is_empty()) {
            cell.address = Some(line(&name, &cell.text));
        }
    }
    table
}
