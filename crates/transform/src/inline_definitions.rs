use analysis::{Definitions, conjuncts};
use smtlib::{Formula, NodeId, Op, Replacements, Sort};

use crate::{Action, Function};

pub(crate) const FUNCTION: Function = Function {
    name: "InlineDefinitions",
    about: "Substitutes top-level definitions of Boolean variables, such as `(= T_1 atom)`, and drops unused declarations. Keeps the answer",
    action: Action::Rewrite(inline),
};

fn inline(formula: Formula) -> Formula {
    let mut formula = formula.into_first_query();
    let bodies = formula.recursive_groups.iter().flatten().map(|definition| definition.body);
    let in_functions = formula.in_reading_order(bodies);
    let wanted = |id| formula.sort(id) == Sort::BOOL && !in_functions.contains(&id);
    let Definitions { terms: definitions, order } =
        Definitions::among(&formula, &conjuncts(&formula), wanted);
    let defining: foldhash::HashSet<NodeId> = definitions.values().map(|&(_, conjunct)| conjunct).collect();

    let mut replacements = Replacements::none(&formula);
    let truth = formula.boolean(true);
    for id in order {
        let new = match (definitions.get(&id), formula.term(id)) {
            (Some(&(term, _)), _) => replacements.of(term),
            _ if defining.contains(&id) => truth,
            (_, (Op::And, operands)) => {
                let operands: Vec<NodeId> =
                    operands.iter().map(|&operand| replacements.of(operand)).collect();
                formula.junction(Op::And, operands)
            }
            _ => replacements.rebuilt(&mut formula, id),
        };
        replacements.set(id, new);
    }
    let assertions: Vec<NodeId> =
        formula.assertions().map(|id| replacements.of(id)).filter(|&id| id != truth).collect();
    let mut inlined = formula.excerpt(&assertions);
    inlined.status = formula.status;
    inlined
}
