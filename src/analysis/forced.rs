//! Which Boolean terms the assertions force to be true or false, without any case split.

use foldhash::HashMap;

use super::Survey;
use crate::smtlib::{Formula, NodeId, Op, Sort};

/// For each node, whether it is forced to be false and whether it is forced to be true.
pub(super) struct Forced(Vec<[bool; 2]>);

impl Forced {
    pub(super) fn is(&self, id: NodeId, value: bool) -> bool {
        self.0[id.index()][usize::from(value)]
    }

    pub(super) fn of(survey: &Survey) -> Forced {
        let formula = survey.formula;
        let mut forced = Forced(vec![[false; 2]; formula.len()]);
        // What each Boolean variable is defined as, and whether as that term or as its negation.
        let mut definitions: HashMap<NodeId, Vec<(NodeId, bool)>> = HashMap::default();
        let mut pending: Vec<(NodeId, bool)> = formula.assertions().map(|id| (id, true)).collect();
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
                    pending.extend(
                        premises.iter().map(|&premise| (premise, true)).chain([(*conclusion, false)]),
                    );
                }
                ((Op::Variable, _), _) => {
                    pending.extend(
                        definitions.get(&id).into_iter().flatten().map(|&(term, same)| (term, value == same)),
                    );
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

/// What it says about `c` that `(ite c m n)` is `equal` to `other`, if all three are numbers.
pub(crate) fn encoded_condition(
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
