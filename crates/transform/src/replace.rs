//! Replacing one subterm, within what solvers support.

use smtlib::{Formula, NodeId, Op, Replacements, Sort};

/// Whether z3 and cvc5 both take this node, given that they take its arguments and that the logic allows it.
pub(crate) fn is_supported(formula: &Formula, id: NodeId) -> bool {
    let letter = |id| Some(id).filter(|&id| formula.op(id) == Op::Literal && formula.word(id).len() == 1);
    match formula.term(id) {
        (Op::ReRange, &[first, last]) => letter(first)
            .zip(letter(last))
            .is_some_and(|(first, last)| formula.word(first) <= formula.word(last)),
        (Op::Eq | Op::Distinct | Op::Ite, [.., last]) => formula.sort(*last) != Sort::REGEX,
        (Op::StrLt | Op::StrLe, sides) => sides.len() == 2,
        (Op::Fp, fields) => fields.iter().all(|&field| formula.op(field) == Op::Constant),
        (Op::Divisible, _) => false,
        _ => true,
    }
}

/// What `roots` become with `new` wherever they have `old`. `None` if solvers might then refuse some term.
pub(crate) fn replaced(
    formula: &mut Formula,
    roots: &[NodeId],
    old: NodeId,
    new: NodeId,
) -> Option<Vec<NodeId>> {
    let mut replacements = Replacements::none(formula);
    replacements.set(old, new);
    for id in formula.reachable(roots.iter().copied()).into_iter().filter(|&id| id > old) {
        if formula.children(id).iter().all(|&child| replacements.of(child) == child) {
            continue;
        }
        // Solvers want a value in a constant array, and may want one as the argument of an extension.
        let wants_values = matches!(formula.op(id), Op::Extension | Op::ConstArray | Op::Power);
        let rebuilt = replacements.rebuilt(formula, id);
        let loses_support = is_supported(formula, id) && !is_supported(formula, rebuilt);
        if loses_support
            || (wants_values && (formula.op(id) != Op::Extension || formula.sort(old) != Sort::BOOL))
        {
            return None;
        }
        replacements.set(id, rebuilt);
    }
    Some(roots.iter().map(|&root| replacements.of(root)).collect())
}
