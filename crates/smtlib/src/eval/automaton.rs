//! Measures of the language of one ground regex, each within a budget.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use petgraph::graph::DiGraph;

use super::regex::{Regex, Regexes, Step};
use super::{Evaluator, Value};
use crate::{Formula, NodeId, Word};

/// Steps for one regex: a few tenths of a second and some tens of MB.
const BUDGET: u64 = 10_000_000;

pub struct Language {
    regexes: Regexes,
    start: Regex,
}

/// The states from which a word is accepted. Each has its transitions, as the first character and the target,
/// which is `None` for a dead one.
struct Automaton {
    accepting: Vec<bool>,
    transitions: Vec<Vec<(u32, Option<usize>)>>,
    sources: Vec<Vec<usize>>,
    live: Vec<usize>,
}

impl Language {
    /// `None` unless the term is a regex without variables.
    pub fn of(formula: &Formula, term: NodeId) -> Option<Language> {
        let mut evaluator = Evaluator::with_budget(BUDGET);
        let Value::Regex(start) = evaluator.values(formula, &[term], |_| None).swap_remove(term.index())?
        else {
            return None;
        };
        Some(Language { regexes: evaluator.regexes, start })
    }

    /// Each word has the whole budget.
    pub fn matches(&mut self, word: &Word) -> Option<bool> {
        self.regexes.budget.0 = BUDGET;
        self.regexes.matches(self.start, word)
    }

    pub fn is_empty(&mut self) -> Option<bool> {
        self.regexes.is_empty(self.start)
    }

    pub fn is_finite(&mut self) -> Option<bool> {
        let Automaton { transitions, .. } = self.nfa()?;
        let edges = transitions
            .iter()
            .zip(0_u32..)
            .flat_map(|(steps, from)| steps.iter().filter_map(move |step| Some((from, step.1? as u32))));
        Some(petgraph::algo::toposort(&DiGraph::<(), ()>::from_edges(edges), None).is_ok())
    }

    pub fn nfa_states(mut self) -> Option<usize> {
        Some(self.nfa()?.live.len())
    }

    /// Refines blocks of states by where their transitions lead. Only states with a target that has just
    /// moved are looked at again, so a long chain takes linear time.
    pub fn min_dfa_states(mut self) -> Option<usize> {
        let dfa = self.explore(Regexes::deterministic_steps)?;
        let mut block = vec![0; dfa.accepting.len()];
        let mut sizes = vec![dfa.live.len()];
        let mut dirty = dfa.live.clone();
        while !dirty.is_empty() {
            let mut groups: HashMap<_, Vec<usize>> = HashMap::default();
            for state in std::mem::take(&mut dirty) {
                let mut signature: Vec<_> = dfa.transitions[state]
                    .iter()
                    .map(|&(first, to)| (first, to.map(|to| block[to])))
                    .collect();
                self.regexes.budget.spend(signature.len())?;
                signature.dedup_by_key(|step| step.1);
                groups.entry((block[state], dfa.accepting[state], signature)).or_default().push(state);
            }
            let mut groups: Vec<Vec<usize>> = groups.into_values().collect();
            groups.sort_by_key(|group| (group.len(), group[0]));
            for group in groups {
                let old = block[group[0]];
                // When all that is left of a block is one group, that group keeps the number.
                if group.len() < sizes[old] {
                    sizes[old] -= group.len();
                    group.iter().for_each(|&state| block[state] = sizes.len());
                    sizes.push(group.len());
                    dirty.extend(group.iter().flat_map(|&state| &dfa.sources[state]));
                }
            }
            dirty.sort_unstable();
            dirty.dedup();
        }
        Some(sizes.iter().filter(|&&size| size > 0).count())
    }

    fn nfa(&mut self) -> Option<Automaton> {
        self.explore(|regexes, state| regexes.steps(state).map(|steps| steps.to_vec()))
    }

    fn explore(&mut self, steps: fn(&mut Regexes, Regex) -> Option<Vec<Step>>) -> Option<Automaton> {
        let mut states: IndexSet<Regex, RandomState> = [self.start].into_iter().collect();
        let mut edges: Vec<Vec<(u32, usize)>> = Vec::new();
        while let Some(&state) = states.get_index(edges.len()) {
            edges.push(
                steps(&mut self.regexes, state)?
                    .iter()
                    .map(|step| (step.first, states.insert_full(step.next).0))
                    .collect(),
            );
        }
        let mut sources = vec![Vec::new(); states.len()];
        for (from, steps) in edges.iter().enumerate() {
            steps.iter().for_each(|&(_, to)| sources[to].push(from));
        }
        let accepting: Vec<bool> = states.iter().map(|&state| self.regexes.nullable(state)).collect();
        let mut is_live = accepting.clone();
        let mut pending: Vec<usize> = (0..states.len()).filter(|&state| accepting[state]).collect();
        let mut live = Vec::new();
        while let Some(state) = pending.pop() {
            live.push(state);
            pending.extend(
                sources[state].iter().filter(|&&source| !std::mem::replace(&mut is_live[source], true)),
            );
        }
        let to_live = |steps: Vec<(u32, usize)>| {
            steps.into_iter().map(|(first, to)| (first, is_live[to].then_some(to))).collect()
        };
        Some(Automaton { accepting, transitions: edges.into_iter().map(to_live).collect(), sources, live })
    }
}
