use smtlib::{Formula, NodeId, Op};

use crate::{Action, Function};

pub(crate) const FUNCTION: Function = Function {
    name: "EqualsTrue",
    about: "`(= t true)` and `(= true t)` become `t`. Keeps the answer",
    action: Action::Rewrite(|formula| formula.rewritten(rule)),
};

fn rule(formula: &mut Formula, id: NodeId) -> NodeId {
    match formula.term(id) {
        (Op::Eq, sides) if sides.iter().any(|&side| formula.op(side) == Op::True) => {
            let sides = sides.to_vec();
            formula.junction(Op::And, sides)
        }
        _ => id,
    }
}
