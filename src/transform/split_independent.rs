use super::{Action, Function};
use crate::analysis::{Survey, components, conjuncts};
use crate::smtlib::{Command, Formula, NodeId, Op, Status};

pub(super) const FUNCTION: Function = Function {
    name: "SplitIndependent",
    about: "One instance for each component of the variable graph, named `FILE-1`, `FILE-2` and so on. Sat exactly when all parts are",
    action: Action::Split(split),
};

fn split(formula: Formula) -> Vec<Formula> {
    let formula = formula.into_first_query();
    let (survey, conjuncts) = (Survey::of(&formula), conjuncts(&formula));
    let has_binder = survey.live.iter().any(|&id| formula.op(id).is_binder());
    let is_plain =
        |id: &NodeId| formula.sort(*id).is_evaluated() || formula.sorts.is_bit_vector(formula.sort(*id));
    // A model also fixes what division by zero and other partial operators give, and how large each
    // declared sort is. Conjuncts that can see one of those choices stay together.
    let global = |id: NodeId| match formula.term(id) {
        (Op::Div | Op::Mod, _) => formula.is_nonlinear(id),
        (Op::Theory, operands) => !(is_plain(&id) && operands.iter().all(is_plain)),
        _ => has_binder && !is_plain(&id),
    };
    let mut parts: Vec<Vec<NodeId>> = Vec::new();
    for (&conjunct, component) in conjuncts.iter().zip(components(&survey, &conjuncts, global)) {
        let index = component.unwrap_or(0);
        parts.resize(parts.len().max(index + 1), Vec::new());
        parts[index].push(conjunct);
    }
    if parts.len() < 2
        || formula.commands.iter().any(|command| matches!(command, Command::DefineRecursive(_)))
    {
        return vec![formula];
    }
    let part = |conjuncts: &Vec<NodeId>| {
        let mut part = formula.excerpt(conjuncts);
        part.status = formula.status.filter(|&status| status == Status::Sat);
        part
    };
    parts.iter().map(part).collect()
}
