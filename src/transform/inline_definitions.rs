use super::rewrite::Image;
use super::{Action, Function};
use crate::analysis::{Definitions, conjuncts};
use crate::smtlib::{Command, Formula, NodeId, Op, Sort};

pub(super) const FUNCTION: Function = Function {
    name: "InlineDefinitions",
    about: "Substitutes top-level definitions of Boolean variables, such as `(= T_1 atom)`, and drops unused declarations. Keeps the answer",
    action: Action::Rewrite(inline),
};

fn inline(formula: Formula) -> Formula {
    let mut formula = formula.into_first_query();
    let bodies = formula.commands.iter().flat_map(|command| match command {
        Command::DefineRecursive(definitions) => {
            definitions.iter().map(|definition| definition.body).collect()
        }
        _ => Vec::new(),
    });
    let in_functions = formula.in_reading_order(bodies);
    let wanted = |id| formula.sort(id) == Sort::BOOL && !in_functions.contains(&id);
    let Definitions { terms: definitions, order } =
        Definitions::among(&formula, &conjuncts(&formula), wanted);
    let defining: foldhash::HashSet<NodeId> = definitions.values().map(|&(_, conjunct)| conjunct).collect();

    let mut image = Image::identity(&formula);
    let truth = formula.boolean(true);
    for id in order {
        let new = match (definitions.get(&id), formula.term(id)) {
            (Some(&(term, _)), _) => image.of(term),
            _ if defining.contains(&id) => truth,
            (_, (Op::And, operands)) => {
                let operands: Vec<NodeId> = operands.iter().map(|&operand| image.of(operand)).collect();
                formula.junction(Op::And, operands)
            }
            _ => image.rebuilt(&mut formula, id),
        };
        image.set(id, new);
    }
    let mut inlined = formula
        .excerpt(&formula.assertions().map(|id| image.of(id)).filter(|&id| id != truth).collect::<Vec<_>>());
    inlined.status = formula.status;
    inlined
}
