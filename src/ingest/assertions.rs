//! The rows of `assertions`. Many scripts assert each small fact alone, so they too are built a column at a time.

use smtlib::{Assertion, Formula};

use crate::store::{Cells, Coded};

#[derive(Default)]
pub(super) struct AssertionRows {
    ids: Vec<i64>,
    /// Positions in `ids`.
    formulas: Vec<u32>,
    positions: Vec<u32>,
    nodes: Vec<u32>,
    is_seen: Vec<bool>,
    /// For the assertions that some query sees, as are `last_queries`.
    first_queries: Vec<u32>,
    last_queries: Vec<u32>,
    lines: Vec<u32>,
    has_name: Vec<bool>,
    names: Vec<String>,
}

impl AssertionRows {
    pub(super) fn add(&mut self, id: i64, assertions: &[Assertion]) {
        self.formulas.extend(assertions.iter().map(|_| self.ids.len() as u32));
        self.ids.extend(assertions.first().map(|_| id));
        self.positions.extend(1..=assertions.len() as u32);
        self.nodes.extend(assertions.iter().map(|assertion| assertion.node.index() as u32));
        let queries = || assertions.iter().map(|assertion| &assertion.queries);
        self.is_seen.extend(queries().map(|range| !range.is_empty()));
        for range in queries().filter(|range| !range.is_empty()) {
            self.first_queries.push(*range.start());
            self.last_queries.push(*range.end());
        }
    }

    /// Adds the line and the name of each assertion of `formula`.
    pub(super) fn add_places(&mut self, formula: &Formula) {
        for &(line, name) in &formula.assertion_places {
            self.lines.push(line);
            self.has_name.push(name.is_some());
            self.names.extend(name.map(|name| formula.symbol(name).name.to_string()));
        }
    }

    /// In the order of `schemas/assertions.toml`.
    pub(super) fn finish(self) -> Vec<Cells> {
        let columns = [
            Coded::keys(&self.ids, self.formulas),
            Coded::numbers(self.positions),
            Coded::numbers(self.nodes),
            Coded::numbers(self.first_queries).with_nulls(self.is_seen.clone()),
            Coded::numbers(self.last_queries).with_nulls(self.is_seen),
            Coded::numbers(self.lines),
            Coded::texts(&self.names, (0..self.names.len() as u32).collect()).with_nulls(self.has_name),
        ];
        columns.map(Cells::Coded).into()
    }
}
