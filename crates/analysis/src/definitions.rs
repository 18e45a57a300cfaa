//! Equations that define a variable, and an order in which the definitions can be put in.

use foldhash::HashMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use smtlib::{Formula, NodeId, Op};

pub struct Definitions {
    /// For each variable the term that it equals, and the equation that says so. None is circular.
    pub terms: HashMap<NodeId, (NodeId, NodeId)>,
    /// The nodes of the assertions, each after its children and after the term that defines it.
    pub order: Vec<NodeId>,
}

impl Definitions {
    /// Takes the first of the true `terms` that defines each variable for which `wanted` holds.
    pub fn among(formula: &Formula, terms: &[NodeId], wanted: impl Fn(NodeId) -> bool) -> Definitions {
        let mut definitions: HashMap<NodeId, (NodeId, NodeId)> = HashMap::default();
        for &equation in terms {
            if let (Op::Eq, &[left, right]) = formula.term(equation) {
                let free =
                    |id| formula.op(id) == Op::Variable && wanted(id) && !definitions.contains_key(&id);
                let definition = [(left, right), (right, left)]
                    .into_iter()
                    .find(|&(variable, term)| variable != term && free(variable));
                definitions.extend(definition.map(|(variable, term)| (variable, (term, equation))));
            }
        }
        let mut uses: DiGraphMap<NodeId, ()> = DiGraphMap::new();
        for id in formula.reachable(formula.assertions()) {
            uses.add_node(id);
            let definition = definitions.get(&id).map(|(term, _)| term);
            formula.children(id).iter().chain(definition).for_each(|&used| _ = uses.add_edge(id, used, ()));
        }
        // Each group comes after all that it uses. A definition in a group of several is circular.
        let mut groups = kosaraju_scc(&uses);
        groups.iter().filter(|group| group.len() > 1).flatten().for_each(|id| _ = definitions.remove(id));
        groups.iter_mut().for_each(|group| group.sort_unstable());
        Definitions { terms: definitions, order: groups.concat() }
    }
}
