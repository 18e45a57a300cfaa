//! Which Boolean terms must be true or false at every query, as far as that shows without a case split.

use foldhash::HashMap;
use smtlib::{Formula, NodeId, Op, Sort};

use crate::TermFacts;

/// For each node, whether it is forced to be false and whether it is forced to be true.
#[derive(Default)]
pub(crate) struct Forced(Vec<[bool; 2]>);

impl Forced {
    pub(crate) fn is(&self, id: NodeId, value: bool) -> bool {
        self.0[id.index()][usize::from(value)]
    }

    pub(crate) fn of(terms: &TermFacts) -> Forced {
        let formula = terms.formula;
        let mut forced = Forced(vec![[false; 2]; formula.node_count()]);
        // What each Boolean variable is defined as, and whether as that term or as its negation.
        let mut definitions: HashMap<NodeId, Vec<(NodeId, bool)>> = HashMap::default();
        let asserted = formula.timeline().always_asserted();
        let mut pending: Vec<(NodeId, bool)> = asserted.into_iter().map(|id| (id, true)).collect();
        while let Some((id, value)) = pending.pop() {
            if std::mem::replace(&mut forced.0[id.index()][usize::from(value)], true) {
                continue;
            }
            match (formula.term(id), value) {
                ((Op::Not, &[inner]), _) => pending.push((inner, !value)),
                ((Op::And | Op::Or, &[only]), _) => pending.push((only, value)),
                ((Op::And, all), true) | ((Op::Or, all), false) => {
                    pending.extend(all.iter().map(|&each| (each, value)))
                }
                ((Op::Implies, [premises @ .., conclusion]), false) => {
                    pending.extend(premises.iter().map(|&premise| (premise, true)));
                    pending.push((*conclusion, false));
                }
                ((Op::Variable, _), _) => {
                    let defining = definitions.get(&id).into_iter().flatten();
                    pending.extend(defining.map(|&(term, is_same)| (term, value == is_same)));
                }
                ((op @ (Op::Eq | Op::Distinct), &[left, right]), _) => {
                    let equal = value == (op == Op::Eq);
                    for (one, other) in [(left, right), (right, left)] {
                        match formula.op(one) {
                            Op::True => pending.push((other, equal)),
                            Op::False => pending.push((other, !equal)),
                            Op::Variable if formula.sort(one) == Sort::BOOL => {
                                definitions.entry(one).or_default().push((other, equal));
                                let known = [false, true].into_iter().filter(|&known| forced.is(one, known));
                                pending.extend(known.map(|known| (other, known == equal)));
                            }
                            _ => pending.extend(encoded_condition(formula, one, other, equal)),
                        }
                    }
                }
                _ => {}
            }
        }
        forced
    }
}

/// Reads `(= (ite c 1 0) 0)` as `(not c)`. If the branches of `ite` and `other` are numbers, gives the condition
/// and the value that it must have for `ite` to be `equal` to `other`, or else to differ from it.
pub fn encoded_condition(
    formula: &Formula,
    ite: NodeId,
    other: NodeId,
    equal: bool,
) -> Option<(NodeId, bool)> {
    let (Op::Ite, &[condition, then, otherwise]) = formula.term(ite) else { return None };
    let number = formula.small_integer(other)?;
    let fits = |branch| Some((formula.small_integer(branch)? == number) == equal);
    let then = fits(then)?;
    (then != fits(otherwise)?).then_some((condition, then))
}
