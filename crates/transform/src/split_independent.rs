use analysis::{TermFacts, components, conjuncts};
use smtlib::{Family, Formula, NodeId, Op, Sort, Status};

use crate::{Action, Function};

pub(crate) const FUNCTION: Function = Function {
    name: "SplitIndependent",
    about: "One instance for each component of the variable graph, named `FILE-1`, `FILE-2` and so on. Sat exactly when all parts are",
    action: Action::Split(split),
};

fn split(formula: Formula) -> Vec<Formula> {
    let formula = formula.into_first_query();
    let terms = TermFacts::of(&formula);
    let conjuncts = conjuncts(&formula);
    let has_binder = terms.live.iter().any(|&id| formula.op(id).is_binder());
    let has_fixed_values =
        |sort: Sort| formula.sorts.symbol(sort).is_none() && formula.sorts.arguments(sort).is_empty();
    // A model also fixes what division by zero and other partial operators give, and how large each
    // declared sort is. Conjuncts that can see one of those choices stay together.
    let global = |id: NodeId| match formula.op(id) {
        Op::Div | Op::Mod | Op::RealDiv => !formula.has_plain_coefficients(id),
        Op::Extension | Op::Power | Op::FpMin | Op::FpMax | Op::ConstArray => true,
        op if op.family() == Family::FloatConversion => !matches!(op, Op::ToFp | Op::ToFpUnsigned),
        _ => has_binder && !has_fixed_values(formula.sort(id)),
    };
    let mut parts: Vec<Vec<NodeId>> = Vec::new();
    for (&conjunct, component) in conjuncts.iter().zip(components(&terms, &conjuncts, global)) {
        let index = component.unwrap_or(0);
        parts.resize(parts.len().max(index + 1), Vec::new());
        parts[index].push(conjunct);
    }
    if parts.len() < 2 || formula.has_recursive_definitions() {
        return vec![formula];
    }
    let part = |conjuncts: &Vec<NodeId>| {
        let mut part = formula.excerpt(conjuncts);
        part.status = formula.status.filter(|&status| status == Status::Sat);
        part
    };
    parts.iter().map(part).collect()
}
