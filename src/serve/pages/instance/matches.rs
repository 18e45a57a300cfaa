//! The matches of a pattern in the source of an instance.

use std::ops::Range;

use patterns::Pattern;
use smtlib::Dialect;
use wording::counted;

use crate::error::{Error, Result};
use crate::response::html::Item;
use crate::serve::links::changed;
use crate::serve::message::Request;
use crate::serve::pages::chip;

/// So many lines with a match get a link.
const MOST_LINKS: usize = 30;

#[derive(Default)]
pub(super) struct Matches {
    count: usize,
    /// In ascending order, each once.
    pub(super) lines: Vec<usize>,
    /// The bytes of the outermost ones, in ascending order.
    pub(super) bytes: Vec<Range<usize>>,
}

impl Matches {
    pub(super) fn of(text: &str, script: &[u8], dialect: Dialect) -> Result<Matches> {
        let pattern = Pattern::parse(text).map_err(|fault| Error::in_pattern(text, fault))?;
        let (formula, places) = smtlib::read_with_places(script, dialect).map_err(Error::failed)?;
        let unknown = patterns::UnknownNames::of(&pattern);
        unknown.see_formula(&formula);
        let found = pattern.matches_in_assertions(&formula).map_err(Error::failed)?;
        if let Some(fault) = unknown.fault().filter(|_| found.is_empty()) {
            return Err(Error::in_pattern(text, fault));
        }
        let mut nodes = Vec::from_iter(found.iter().map(|(found, _)| smtlib::NodeId::from(found.term)));
        nodes.sort_by_key(|&node| places.offset(node));
        let mut lines = Vec::from_iter(places.lines_and_columns(nodes.iter().copied()).map(|[line, _]| line));
        lines.dedup();
        let mut bytes: Vec<Range<usize>> = Vec::new();
        let mut end = 0;
        for &node in &nodes {
            if places.offset(node) >= end {
                let outermost = places.bytes(node);
                end = places.offset(node) + outermost.len();
                bytes.push(outermost);
            }
        }
        Ok(Matches { count: nodes.len(), lines, bytes })
    }

    pub(super) fn links(&self, request: &Request) -> Vec<Item> {
        let link = |line: &usize| {
            let line = line.to_string();
            chip(
                format!("line {line}"),
                changed("instance", request, &[("line", &line), ("piece", "")]) + "#L" + &line,
            )
        };
        let mut links =
            vec![Item::text(format!("The pattern matches {}.", counted(self.count, "distinct term")))];
        links.extend(self.lines.iter().take(MOST_LINKS).map(link));
        if let further @ 1.. = self.lines.len().saturating_sub(MOST_LINKS) {
            links.push(Item::text(format!("and {}", counted(further, "further line"))).of_class("faint"));
        }
        links
    }
}
