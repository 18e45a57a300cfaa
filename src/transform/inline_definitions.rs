use foldhash::HashMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;

use super::rewrite::Image;
use super::{Action, Function};
use crate::analysis::conjuncts;
use crate::smtlib::{Command, Formula, NodeId, Op, Sort};

pub(super) const FUNCTION: Function = Function {
    name: "InlineDefinitions",
    about: "Substitutes top-level definitions of Boolean variables, such as `(= T_1 atom)`, and drops unused declarations. Keeps the answer",
    action: Action::Rewrite(inline),
};

fn inline(formula: Formula) -> Formula {
    let mut formula = formula.into_first_query();
    let bodies = formula.commands.iter().flat_map(|command| match command {
        Command::DefineRecursive(definitions) => definitions.iter().map(|definition| definition.body).collect(),
        _ => Vec::new(),
    });
    let in_functions = formula.in_reading_order(bodies);
    // For each variable the term that it equals, and the conjunct that says so.
    let mut definitions: HashMap<NodeId, (NodeId, NodeId)> = HashMap::default();
    for conjunct in conjuncts(&formula) {
        if let (Op::Eq, &[left, right]) = formula.term(conjunct) {
            let free = |id| formula.op(id) == Op::Variable && formula.sort(id) == Sort::BOOL && !definitions.contains_key(&id) && !in_functions.contains(&id);
            let definition = [(left, right), (right, left)].into_iter().find(|&(variable, term)| variable != term && free(variable));
            definitions.extend(definition.map(|(variable, term)| (variable, (term, conjunct))));
        }
    }
    let mut uses: DiGraphMap<NodeId, ()> = definitions.iter().map(|(&variable, &(term, _))| (variable, term)).collect();
    for id in formula.reachable(formula.assertions()) {
        uses.add_node(id);
        formula.children(id).iter().for_each(|&child| _ = uses.add_edge(id, child, ()));
    }
    // Each group comes after all that it uses. A definition in a group of several is circular, and stays.
    let mut groups = kosaraju_scc(&uses);
    groups.iter().filter(|group| group.len() > 1).flatten().for_each(|id| _ = definitions.remove(id));
    groups.iter_mut().for_each(|group| group.sort_unstable());
    let defining: foldhash::HashSet<NodeId> = definitions.values().map(|&(_, conjunct)| conjunct).collect();

    let mut image = Image::identity(&formula);
    let truth = formula.boolean(true);
    for id in groups.into_iter().flatten() {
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
    let mut inlined = formula.excerpt(&formula.assertions().map(|id| image.of(id)).filter(|&id| id != truth).collect::<Vec<_>>());
    inlined.status = formula.status;
    inlined
}
