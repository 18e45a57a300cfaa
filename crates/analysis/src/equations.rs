//! The six fragments of word equations. Each answers with the reason why a formula is outside it.

use foldhash::HashMap;
use petgraph::unionfind::UnionFind;
use smtlib::{NodeId, Op, add_counts};

use crate::forced::Forced;
use crate::linear::VariableWalk;
use crate::{Facts, InFragment, Role, TermFacts};

struct System<'a> {
    terms: &'a TermFacts<'a>,
    forced: &'a Forced,
    equations: &'a [NodeId],
}

pub(crate) fn add(terms: &TermFacts, forced: &Forced, facts: &mut Facts) {
    let system = System { terms, forced, equations: &terms.equations };
    let some = require(!system.equations.is_empty(), "no word equation");
    let all_forced = some.and_then(|()| system.all_forced());
    let equalities = all_forced.and_then(|()| system.all_binary_equalities());
    let inside = if some.is_ok() { system.occurrences_inside() } else { Vec::new() };
    let regular = some.and_then(|()| system.regular());

    facts.fragment(
        ["is_straight_line", "why_not_straight_line"],
        equalities.and_then(|()| system.straight_line()),
    );
    facts.fragment(["is_acyclic", "why_not_acyclic"], all_forced.and_then(|()| system.acyclic()));
    facts.fragment(
        ["is_solved_form", "why_not_solved_form"],
        equalities.and_then(|()| system.solved_form(&inside)),
    );
    facts.fragment(
        ["is_quadratic_equations", "why_not_quadratic_equations"],
        some.and_then(|()| system.quadratic(&inside)),
    );
    facts.fragment(["is_regular_equations", "why_not_regular_equations"], regular);
    facts.fragment(
        ["is_linear_patterns", "why_not_linear_patterns"],
        regular.and_then(|()| system.only_patterns()),
    );
}

fn require(holds: bool, otherwise: &'static str) -> InFragment {
    if holds { Ok(()) } else { Err(otherwise) }
}

impl System<'_> {
    fn sides(&self, equation: NodeId) -> &[NodeId] {
        self.terms.formula.children(equation)
    }

    /// Whether the assertions force the sides to be all equal, or with `equal` false, all different.
    fn forces(&self, equation: NodeId, equal: bool) -> bool {
        let as_written = equal == (self.terms.formula.op(equation) == Op::Eq);
        // The negation of a chain is a disjunction.
        self.forced.is(equation, as_written) && (as_written || self.sides(equation).len() == 2)
    }

    fn all_forced(&self) -> InFragment {
        let forced = |&equation: &NodeId| self.forces(equation, true) || self.forces(equation, false);
        require(self.equations.iter().all(forced), "an equation is not forced")
    }

    fn all_binary_equalities(&self) -> InFragment {
        require(!self.equations.iter().any(|&equation| self.forces(equation, false)), "a disequality")?;
        require(self.equations.iter().all(|&equation| self.sides(equation).len() == 2), "a chained equation")
    }

    /// How often each node occurs in the equations together.
    fn occurrences_inside(&self) -> Vec<i64> {
        let terms = self.terms;
        let mut counts = vec![0; terms.formula.node_count()];
        for &id in terms.live.iter().rev() {
            if terms.role(id) == Role::WordEquation {
                counts[id.index()] = terms.occurrences(id);
            }
            let occurrences = counts[id.index()];
            if occurrences > 0 {
                for child in terms.formula.children(id) {
                    counts[child.index()] = add_counts(counts[child.index()], occurrences);
                }
            }
        }
        counts
    }

    fn quadratic(&self, inside: &[i64]) -> InFragment {
        let frequent = |&id: &NodeId| self.terms.formula.op(id) == Op::Variable && inside[id.index()] > 2;
        require(!self.terms.live.iter().any(frequent), "a variable occurs more than twice")
    }

    fn regular(&self) -> InFragment {
        let mut sides: Vec<NodeId> =
            self.equations.iter().flat_map(|&equation| self.sides(equation)).copied().collect();
        sides.retain(|&side| self.terms.subtree(side).variables > 1);
        sides.sort_unstable();
        sides.dedup();
        if sides.is_empty() {
            return Ok(());
        }
        let mut walk = VariableWalk::new(self.terms);
        sides
            .into_iter()
            .try_for_each(|side| require(walk.is_linear(side)?, "a variable occurs twice on one side"))
    }

    fn only_patterns(&self) -> InFragment {
        let patterns =
            |&equation: &NodeId| self.sides(equation).iter().all(|&side| self.terms.subtree(side).is_pattern);
        require(self.equations.iter().all(patterns), "a function other than str.++")
    }

    fn solved_form(&self, inside: &[i64]) -> InFragment {
        self.equations.iter().try_for_each(|&equation| {
            let mut variables =
                self.sides(equation).iter().filter(|&&side| self.terms.is_string_variable(side)).peekable();
            require(variables.peek().is_some(), "no side is a variable")?;
            require(variables.any(|variable| inside[variable.index()] == 1), "a solved variable occurs again")
        })
    }

    fn acyclic(&self) -> InFragment {
        let mut graph = UnionFind::<usize>::new(self.terms.formula.node_count());
        let mut walk = VariableWalk::new(self.terms);
        for &equation in self.equations {
            // Two copies of an equation close a cycle through any two of its variables.
            let mut is_forest =
                self.terms.occurrences(equation) == 1 || self.terms.subtree(equation).variables < 2;
            let join = |variable: NodeId| is_forest &= graph.union(equation.index(), variable.index());
            require(walk.visit_variables(equation, join)?, "a variable occurs twice in one equation")?;
            require(is_forest, "the equations form a cycle")?;
        }
        Ok(())
    }

    /// Orders the definitions from the last to the first. A definition whose variable no other one uses can
    /// always come last, so it is taken away, until none is left or none can be taken.
    fn straight_line(&self) -> InFragment {
        let terms = self.terms;
        let formula = self.terms.formula;
        let mut definitions = self.equations.to_vec();
        definitions.retain(|&equation| !self.sides(equation).iter().any(|&side| terms.is_ground(side)));
        let mut defined_by: HashMap<NodeId, Vec<NodeId>> = HashMap::default();
        let mut only_choice: HashMap<NodeId, i64> = HashMap::default();
        for &equation in &definitions {
            let variables: Vec<NodeId> =
                self.sides(equation).iter().copied().filter(|&side| terms.is_string_variable(side)).collect();
            require(!variables.is_empty(), "no side is a variable")?;
            require(terms.occurrences(equation) == 1, "a definition is repeated")?;
            if let [only] = variables[..] {
                *only_choice.entry(only).or_default() += 1;
            }
            variables.into_iter().for_each(|variable| defined_by.entry(variable).or_default().push(equation));
        }
        require(only_choice.values().all(|&count| count == 1), "a variable is defined twice")?;

        // How many edges lead to each node from the definitions that are left.
        let mut uses = vec![0_u32; formula.node_count()];
        definitions.iter().for_each(|equation| uses[equation.index()] = 1);
        for &id in terms.live.iter().rev() {
            if uses[id.index()] > 0 {
                formula.children(id).iter().for_each(|child| uses[child.index()] += 1);
            }
        }
        let mut ready: Vec<NodeId> =
            defined_by.keys().copied().filter(|variable| uses[variable.index()] == 1).collect();
        let mut left = definitions.len();
        while let Some(variable) = ready.pop() {
            let mut released: Vec<NodeId> =
                defined_by[&variable].iter().copied().filter(|e| uses[e.index()] == 1).collect();
            left -= released.len();
            while let Some(id) = released.pop() {
                uses[id.index()] -= 1;
                match uses[id.index()] {
                    0 => released.extend(formula.children(id)),
                    1 if defined_by.contains_key(&id) => ready.push(id),
                    _ => {}
                }
            }
        }
        require(left == 0, "no order of the definitions works")
    }
}
