//! The conjuncts of a formula, and which of them depend on each other.

use petgraph::unionfind::UnionFind;
use smtlib::{Formula, NodeId, Op};

use crate::TermFacts;

/// The distinct terms under the top-level `and`s, in the order of the file.
pub fn conjuncts(formula: &Formula) -> Vec<NodeId> {
    let mut unseen = vec![true; formula.node_count()];
    formula.operands(Op::And, formula.assertions(), |id| std::mem::take(&mut unseen[id.index()]))
}

/// For each of `conjuncts` its component of the variable graph, numbered from 0 in order of first use.
///
/// Conjuncts are joined by a variable or a declared function that they share, and by holding a node for
/// which `global` is true. A conjunct with none of those has no component.
pub fn components(
    terms: &TermFacts,
    conjuncts: &[NodeId],
    global: impl Fn(NodeId) -> bool,
) -> Vec<Option<usize>> {
    let formula = terms.formula;
    let mut inside = vec![false; formula.node_count()];
    conjuncts.iter().for_each(|id| inside[id.index()] = true);
    for &id in terms.live.iter().rev() {
        if inside[id.index()] {
            formula.children(id).iter().for_each(|child| inside[child.index()] = true);
        }
    }
    // There is one element for each symbol and one for all that is global. A node has one of those that it holds.
    let everywhere = formula.symbols.len() as u32;
    let mut sets = UnionFind::<u32>::new(formula.symbols.len() + 1);
    let mut elements: Vec<Option<u32>> = vec![None; formula.node_count()];
    for &id in terms.live.iter().filter(|id| inside[id.index()]) {
        let (op, children) = formula.term(id);
        let mut representative =
            matches!(op, Op::Variable | Op::Apply).then(|| formula.symbol_id(id).index() as u32);
        let mut join = |element: u32| match representative {
            Some(representative) if representative != element => _ = sets.union(representative, element),
            _ => representative = Some(element),
        };
        children.iter().filter_map(|child| elements[child.index()]).for_each(&mut join);
        if global(id) {
            join(everywhere);
        }
        elements[id.index()] = representative;
    }
    let mut numbers = vec![None; formula.symbols.len() + 1];
    let mut fresh = 0_u32..;
    let mut number = |element| {
        let known = &mut numbers[sets.find_mut(element) as usize];
        *known = known.or_else(|| fresh.next());
        known.map(|number| number as usize)
    };
    conjuncts.iter().map(|id| elements[id.index()].and_then(&mut number)).collect()
}
