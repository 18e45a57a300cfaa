//! Spells out the standard forms that z3 or cvc5 refuses.

use std::borrow::Cow;

use crate::formula::{Formula, NodeId, Replacements};
use crate::operator::Op;

fn is_refused(formula: &Formula, id: NodeId) -> bool {
    matches!(formula.term(id), (Op::Divisible, _) | (Op::StrLt | Op::StrLe, [_, _, _, ..]))
}

/// A formula with the same meaning and the same symbols, without those forms.
pub(super) fn spelt_out(formula: &Formula) -> Cow<'_, Formula> {
    if !formula.ids().any(|id| is_refused(formula, id)) {
        return Cow::Borrowed(formula);
    }
    let mut copy = formula.clone();
    let mut replacements = Replacements::none(formula);
    for id in formula.reachable_with_patterns(formula.roots()) {
        let rebuilt = copy.with_parts(id, |part| replacements.of(part));
        let new = if is_refused(formula, id) { spell_out(&mut copy, rebuilt) } else { rebuilt };
        copy.move_labels(id, new);
        replacements.set(id, new);
    }
    copy.replace_roots(|root| replacements.of(root));
    Cow::Owned(copy)
}

fn spell_out(formula: &mut Formula, id: NodeId) -> NodeId {
    let op = formula.op(id);
    let arguments = formula.children(id).to_vec();
    if op == Op::Divisible {
        let digits = formula.text(id).to_owned();
        let divisor = formula.integer(&digits);
        let zero = formula.integer("0");
        let remainder = formula.apply(Op::Mod, &[arguments[0], divisor]);
        return formula.apply(Op::Eq, &[remainder, zero]);
    }
    let pairs: Vec<NodeId> = arguments.windows(2).map(|pair| formula.apply(op, pair)).collect();
    formula.apply(Op::And, &pairs)
}
