//! The conjuncts of a formula, and which of them depend on each other.

use foldhash::HashMap;
use petgraph::unionfind::UnionFind;

use super::Survey;
use crate::smtlib::{Formula, NodeId, Op};

/// The distinct terms under the top-level `and`s, in the order of the file.
pub(crate) fn conjuncts(formula: &Formula) -> Vec<NodeId> {
    let mut unseen = vec![true; formula.len()];
    formula.operands(Op::And, formula.assertions(), |id| std::mem::take(&mut unseen[id.index()]))
}

/// For each of `conjuncts` its component of the variable graph, numbered from 0 in order of first use.
///
/// Conjuncts are joined by a variable or a declared function that they share, and by holding a node for
/// which `global` is true. A conjunct with none of those has no component.
pub(crate) fn components(
    survey: &Survey,
    conjuncts: &[NodeId],
    global: impl Fn(NodeId) -> bool,
) -> Vec<Option<usize>> {
    let formula = survey.formula;
    let mut inside = vec![false; formula.len()];
    conjuncts.iter().for_each(|id| inside[id.index()] = true);
    for &id in survey.live.iter().rev() {
        if inside[id.index()] {
            formula.children(id).iter().for_each(|child| inside[child.index()] = true);
        }
    }
    // After the nodes come one element for each symbol and one for all that is global.
    let everywhere = formula.len() + formula.symbols.len();
    let mut sets = UnionFind::<usize>::new(everywhere + 1);
    let mut open = vec![false; formula.len()];
    for &id in survey.live.iter().filter(|id| inside[id.index()]) {
        let symbol = matches!(formula.op(id), Op::Variable | Op::Apply)
            .then(|| formula.len() + formula.symbol_id(id).index());
        let mut is_open = false;
        let mut link = |other| {
            sets.union(other, id.index());
            is_open = true;
        };
        formula.children(id).iter().filter(|child| open[child.index()]).for_each(|child| link(child.index()));
        symbol.into_iter().chain(global(id).then_some(everywhere)).for_each(link);
        open[id.index()] = is_open;
    }
    let mut numbers = HashMap::default();
    let mut number = |id: &NodeId| {
        let next = numbers.len();
        *numbers.entry(sets.find_mut(id.index())).or_insert(next)
    };
    conjuncts.iter().map(|id| open[id.index()].then(|| number(id))).collect()
}
