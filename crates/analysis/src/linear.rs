//! Whether a variable occurs twice in a term.

use smtlib::{NodeId, Op};

use crate::{NOT_KNOWN, TermFacts, step_limit};

/// Walks terms down to their variables. Many terms may share a long one, so all walks together are bounded.
pub(crate) struct VariableWalk<'a> {
    terms: &'a TermFacts<'a>,
    /// For each node that holds variables, the first and the last of them in the order of the arena.
    spans: Vec<Option<[NodeId; 2]>>,
    /// Whether the node is known to hold no variable twice.
    is_linear: Vec<bool>,
    /// For each node, the term from which the last walk to reach it started.
    reached_from: Vec<Option<NodeId>>,
    steps_left: usize,
}

impl<'a> VariableWalk<'a> {
    pub(crate) fn new(terms: &'a TermFacts<'a>) -> Self {
        let size = terms.formula.node_count();
        let mut spans = vec![None; size];
        let mut is_linear = vec![false; size];
        let mut of_children: Vec<[NodeId; 2]> = Vec::new();
        for &id in &terms.live {
            let (op, children) = terms.formula.term(id);
            of_children.clear();
            of_children.extend(children.iter().filter_map(|child| spans[child.index()]));
            of_children.sort_unstable();
            // Linear arguments whose variables lie in separate spans make a linear term.
            is_linear[id.index()] = children.iter().all(|child| is_linear[child.index()])
                && of_children.windows(2).all(|pair| pair[0][1] < pair[1][0]);
            let last = of_children.iter().map(|span| span[1]).max();
            let span = last.map(|last| [of_children[0][0], last]);
            spans[id.index()] = if op == Op::Variable { Some([id, id]) } else { span };
        }
        VariableWalk {
            terms,
            spans,
            is_linear,
            reached_from: vec![None; size],
            steps_left: step_limit(terms),
        }
    }

    pub(crate) fn is_linear(&mut self, term: NodeId) -> Result<bool, &'static str> {
        if !self.is_linear[term.index()] {
            self.is_linear[term.index()] = self.visit_variables(term, |_| {})?;
        }
        Ok(self.is_linear[term.index()])
    }

    /// Calls `visit` on each variable of `term`, and gives false as soon as one comes again. No earlier walk may
    /// have started from `term`.
    pub(crate) fn visit_variables(
        &mut self,
        term: NodeId,
        mut visit: impl FnMut(NodeId),
    ) -> Result<bool, &'static str> {
        let mut pending = vec![term];
        while let Some(mut id) = pending.pop() {
            self.steps_left = self.steps_left.checked_sub(1).ok_or(NOT_KNOWN)?;
            let Some([first, _]) = self.spans[id.index()] else { continue };
            if self.terms.subtree(id).variables == 1 {
                id = first;
            }
            if self.reached_from[id.index()].replace(term) == Some(term) {
                return Ok(false);
            }
            match self.terms.formula.term(id) {
                (Op::Variable, _) => visit(id),
                (_, children) => pending.extend(children),
            }
        }
        Ok(true)
    }
}
