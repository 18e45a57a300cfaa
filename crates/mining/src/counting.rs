//! The matches of many patterns in one formula.

use patterns::{OperatorSet, Pattern, Term, Terms};
use smtlib::Op;

/// For each of `patterns` how many of `live` it fits, up to `most`. It is 0 where that is undecided.
pub fn count_each<'p>(
    terms: &impl Terms,
    live: impl Iterator<Item = Term>,
    patterns: impl Iterator<Item = &'p Pattern>,
    most: usize,
) -> Vec<usize> {
    let mut by_operator = vec![Vec::new(); Op::ALL.len()];
    live.for_each(|term| by_operator[terms.op(term) as usize].push(term));
    let present = Vec::from_iter(Op::ALL.iter().copied().filter(|&op| !by_operator[op as usize].is_empty()));
    let mut operators = OperatorSet::default();
    present.iter().for_each(|&op| operators.insert(op));
    let count = |pattern: &Pattern| {
        let roots = present.iter().filter(|&&op| pattern.may_start_with(op));
        pattern
            .count(terms, roots.flat_map(|&op| by_operator[op as usize].iter().copied()), most)
            .unwrap_or(0)
    };
    patterns.map(|pattern| if pattern.may_match(operators) { count(pattern) } else { 0 }).collect()
}
