use smtlib::{Formula, NodeId, Op};

use crate::{Action, Function};

pub(crate) const FUNCTION: Function = Function {
    name: "ReduceNegations",
    about: "Shortens each chain of `not` to one or none. Keeps the answer",
    action: Action::Rewrite(|formula| formula.rewritten(rule)),
};

fn rule(formula: &mut Formula, id: NodeId) -> NodeId {
    match formula.term(id) {
        (Op::Not, &[inner]) if formula.op(inner) == Op::Not => formula.children(inner)[0],
        _ => id,
    }
}
