//! What a search needs from the evaluator: one operator at a time, and matching a word with holes.

use super::regex::Regex;
use super::{Evaluator, Value};
use crate::{Formula, NodeId};

/// The steps of one call, few enough that the caller can keep a deadline.
const STEPS: u64 = 2_000_000;

/// With more states than this, following a hole costs more than filling it.
const MOST_STATES: usize = 64;

impl Evaluator {
    /// The value of the node `id` for these values of its children.
    pub fn step(&mut self, formula: &Formula, id: NodeId, arguments: &[&Option<Value>]) -> Option<Value> {
        self.regexes.budget.0 = STEPS;
        self.node(formula, id, arguments)
    }

    /// About how many bytes the regexes so far take.
    pub fn memory(&self) -> usize {
        self.regexes.memory()
    }

    /// Whether `regex` matches, if that is the same however the holes of `word` are filled.
    pub fn matches_partly(&mut self, regex: Regex, word: impl Iterator<Item = Option<u32>>) -> Option<bool> {
        self.regexes.budget.0 = STEPS;
        let mut states = vec![regex];
        let mut next = Vec::new();
        for letter in word {
            for state in states.drain(..) {
                match letter {
                    Some(code) => next.push(self.regexes.derive(state, code)?),
                    None => next.extend(self.regexes.successors(state)?),
                }
            }
            next.sort_unstable();
            next.dedup();
            std::mem::swap(&mut states, &mut next);
            match states[..] {
                [Regex::NONE | Regex::ALL] => break,
                _ if states.len() > MOST_STATES => return None,
                _ => {}
            }
        }
        let first = self.regexes.nullable(states[0]);
        states.iter().all(|&state| self.regexes.nullable(state) == first).then_some(first)
    }
}
