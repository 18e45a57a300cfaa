//! A piece of the source, line by line.

use std::collections::BTreeSet;

use super::matches::Matches;
use crate::response::html::Item;
use crate::serve::highlight;
use crate::serve::links::{address, changed};
use crate::serve::message::Request;
use crate::serve::pages::chip;
use smtlib::script::{self, CommandKind};
use wording::size_in_words;

pub(super) struct Line {
    pub(super) number: usize,
    pub(super) is_in_core: bool,
    /// Its stretches, each with its class in the style sheet.
    pub(super) spans: Vec<(&'static str, String)>,
}

pub(super) struct Source {
    pub(super) links: Vec<Item>,
    pub(super) name: String,
    pub(super) pattern: String,
    pub(super) matches: Vec<Item>,
    /// What is wrong with the pattern.
    pub(super) fault: Option<String>,
    pub(super) lines: Vec<Line>,
}

/// `starts` and the further lines of each assertion that starts on one of them.
fn whole_commands(script: &[u8], starts: &BTreeSet<usize>) -> BTreeSet<usize> {
    let line_ends = |bytes: &[u8]| memchr::memchr_iter(b'\n', bytes).count();
    let mut lines = starts.clone();
    let mut line = 1;
    let mut counted = 0;
    for (kind, bytes) in script::commands(script).take_while(|_| !starts.is_empty()) {
        line += line_ends(&script[counted..bytes.start]);
        counted = bytes.start;
        if kind == CommandKind::Assert && starts.contains(&line) {
            lines.extend(line..=line + line_ends(&script[bytes]));
        }
    }
    lines
}

fn lines(spans: Vec<(&'static str, String)>, first: usize, core: &BTreeSet<usize>) -> Vec<Line> {
    let empty = |number| Line { number, is_in_core: core.contains(&number), spans: Vec::new() };
    let mut lines = Vec::new();
    let mut line = empty(first);
    for (class, text) in spans {
        for part in text.split_inclusive('\n') {
            line.spans.push((class, part.into()));
            if part.ends_with('\n') {
                let next = empty(line.number + 1);
                lines.push(std::mem::replace(&mut line, next));
            }
        }
    }
    lines.extend((!line.spans.is_empty()).then_some(line));
    lines
}

/// The parameter `piece` chooses the piece, or else `line` does, or else the first match of `pattern`.
pub(super) fn source(
    script: &[u8],
    dialect: smtlib::Dialect,
    name: &str,
    request: &Request,
    core: &BTreeSet<usize>,
) -> Source {
    let pattern = request.get("pattern");
    let found = pattern.map(|pattern| Matches::of(pattern, script, dialect)).transpose();
    let fault = found.as_ref().err().map(ToString::to_string);
    let found = found.ok().flatten();
    let matches = found.as_ref().map(|found| found.links(request)).unwrap_or_default();
    let found = found.unwrap_or_default();
    let first_match = found.lines.first().copied().filter(|_| request.get("line").is_none());
    let count = highlight::piece_count(script);
    let number = match request.get("piece") {
        Some(_) => request.ordinal("piece").min(count),
        None => highlight::piece_of_line(script, first_match.unwrap_or(request.ordinal("line"))) + 1,
    };
    let (spans, first) = highlight::piece(script, number - 1, &found.bytes);
    let mut links = vec![
        Item::text(size_in_words(script.len() as i64)),
        chip("Download", address("source", [("name", name)])),
    ];
    links.extend((count > 1).then(|| Item::text(format!("Piece {number} of {count}."))));
    let others =
        [("First", 1), ("← Previous", number - 1), ("Next →", number + 1), ("Last", count)].into_iter();
    let link = |(shown, to): (&str, usize)| {
        chip(shown, changed("instance", request, &[("piece", &to.to_string()), ("line", "")]) + "#source")
    };
    links.extend(others.filter(|&(_, to)| to != number && (1..=count).contains(&to)).map(link));
    Source {
        links,
        name: name.into(),
        pattern: pattern.unwrap_or_default().into(),
        matches,
        fault,
        lines: lines(spans, first, &whole_commands(script, core)),
    }
}
