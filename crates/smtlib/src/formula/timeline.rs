//! Which assertions each query of a script sees. Working that out is linear in the script, however many
//! queries share an assertion.

use std::ops::RangeInclusive;

use super::{Command, Formula, NodeId, Status};

#[derive(Debug, Clone)]
pub struct Assertion {
    pub node: NodeId,
    /// The queries that see it, counted from 1. The range is empty if none does.
    pub queries: RangeInclusive<u32>,
    /// The position of the live assertion before it.
    previous: Option<usize>,
}

#[derive(Debug, Clone)]
pub struct Query<'a> {
    pub status: Option<Status>,
    pub assumptions: &'a [NodeId],
    /// How many assertions are live.
    pub assertions: usize,
    /// How many scopes `push` has opened.
    pub level: u64,
    pub line: u32,
    /// The position of the last live assertion.
    last: Option<usize>,
}

/// The assertions and the queries of a script, each in its order.
pub struct Timeline<'a> {
    pub assertions: Vec<Assertion>,
    pub queries: Vec<Query<'a>>,
    /// The positions of the assertions that are live where the script ends.
    live_at_end: Vec<usize>,
}

impl Formula {
    pub fn timeline(&self) -> Timeline<'_> {
        let mut assertions = Vec::<Assertion>::new();
        let mut queries = Vec::new();
        // The live assertions, each with its position and its level.
        let mut live: Vec<(usize, u64)> = Vec::new();
        let mut level = 0_u64;
        for command in &self.commands {
            let last = live.last().map(|&(position, _)| position);
            let asked = queries.len() as u32;
            match command {
                Command::Assert(node) => {
                    live.push((assertions.len(), level));
                    assertions.push(Assertion { node: *node, queries: asked + 1..=asked, previous: last });
                }
                Command::Check { assumptions, status, line } => {
                    let status = *status;
                    let line = *line;
                    queries.push(Query { status, assumptions, assertions: live.len(), level, line, last });
                }
                Command::Push(scopes) => level += u64::from(*scopes),
                Command::Pop(scopes) => {
                    level -= u64::from(*scopes);
                    while let Some((position, _)) = live.pop_if(|(_, asserted_at)| *asserted_at > level) {
                        assertions[position].end_after(asked);
                    }
                }
                Command::Reset { .. } => {
                    level = 0;
                    live.drain(..).for_each(|(position, _)| assertions[position].end_after(asked));
                }
                _ => {}
            }
        }
        let live_at_end: Vec<usize> = live.into_iter().map(|(position, _)| position).collect();
        for &position in &live_at_end {
            assertions[position].end_after(queries.len() as u32);
        }
        Timeline { assertions, queries, live_at_end }
    }
}

impl Assertion {
    fn end_after(&mut self, query: u32) {
        self.queries = *self.queries.start()..=query;
    }
}

impl Timeline<'_> {
    /// The terms that must hold for `query`: its live assertions, and then its assumptions.
    pub fn terms(&self, query: &Query) -> Vec<NodeId> {
        let positions = std::iter::successors(query.last, |&position| self.assertions[position].previous);
        let mut terms: Vec<NodeId> = positions.map(|position| self.assertions[position].node).collect();
        terms.reverse();
        terms.extend(query.assumptions);
        terms
    }

    /// The terms of the query at `index`. A script without a query counts as asking at its end.
    pub fn terms_at(&self, index: usize) -> Vec<NodeId> {
        self.queries.get(index).map_or_else(|| self.always_asserted(), |query| self.terms(query))
    }

    /// The terms that are asserted at every query. A script without one counts as asking at its end.
    pub fn always_asserted(&self) -> Vec<NodeId> {
        if self.queries.is_empty() {
            return self.live_at_end.iter().map(|&position| self.assertions[position].node).collect();
        }
        let all = 1..=self.queries.len() as u32;
        self.assertions
            .iter()
            .filter(|assertion| assertion.queries == all)
            .map(|assertion| assertion.node)
            .collect()
    }
}
