//! Ways through the terms of a formula.

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::{Formula, NodeId, add_counts};
use crate::operator::Op;

impl Formula {
    /// How often each node occurs in the expanded trees of `roots`.
    pub fn occurrences(&self, roots: impl IntoIterator<Item = NodeId>) -> Vec<i64> {
        let mut counts = vec![0; self.node_count()];
        for root in roots {
            counts[root.index()] += 1;
        }
        for id in self.ids().rev() {
            let occurrences = counts[id.index()];
            for child in self.children(id) {
                counts[child.index()] = add_counts(counts[child.index()], occurrences);
            }
        }
        counts
    }

    /// The nodes that `roots` reach, children before parents. It takes time for the whole arena.
    pub fn reachable(&self, roots: impl IntoIterator<Item = NodeId>) -> Vec<NodeId> {
        let counts = self.occurrences(roots);
        self.ids().filter(|id| counts[id.index()] > 0).collect()
    }

    /// The same with the terms of patterns.
    pub(crate) fn reachable_with_patterns(&self, roots: impl IntoIterator<Item = NodeId>) -> Vec<NodeId> {
        let mut is_reached = vec![false; self.node_count()];
        for root in roots {
            is_reached[root.index()] = true;
        }
        for id in self.ids().rev() {
            if is_reached[id.index()] {
                self.parts(id).for_each(|part| is_reached[part.index()] = true);
            }
        }
        self.ids().filter(|id| is_reached[id.index()]).collect()
    }

    /// The nodes that `roots` reach, in the order in which their text first shows them. It takes time for
    /// those nodes only.
    pub fn in_reading_order(&self, roots: impl IntoIterator<Item = NodeId>) -> IndexSet<NodeId, RandomState> {
        let mut pending: Vec<NodeId> = roots.into_iter().collect();
        pending.reverse();
        let mut seen = IndexSet::default();
        while let Some(id) = pending.pop() {
            if seen.insert(id) {
                pending.extend(self.children(id).iter().rev());
            }
        }
        seen
    }

    /// The distinct terms that `roots` join with `op`, however nested, from left to right.
    /// `is_new` marks a node and tells whether it was unmarked.
    pub fn operands(
        &self,
        op: Op,
        roots: impl IntoIterator<Item = NodeId>,
        mut is_new: impl FnMut(NodeId) -> bool,
    ) -> Vec<NodeId> {
        let mut pending = Vec::from_iter(roots);
        pending.reverse();
        let mut operands = Vec::new();
        while let Some(id) = pending.pop() {
            match is_new(id) {
                true if self.op(id) == op => pending.extend(self.children(id).iter().rev()),
                true => operands.push(id),
                false => {}
            }
        }
        operands
    }

    /// For each node, whether it holds no variable, bound variable or declared function.
    pub fn ground_nodes(&self) -> Vec<bool> {
        let mut is_ground = Vec::with_capacity(self.node_count());
        for id in self.ids() {
            let (op, children) = self.term(id);
            let names_symbol = matches!(op, Op::Variable | Op::Bound | Op::Apply);
            is_ground.push(!names_symbol && children.iter().all(|child| is_ground[child.index()]));
        }
        is_ground
    }

    /// For each node, whether it surely has no free bound variable. A variable that several binders share, as
    /// expanded definitions do, may count as free where it is not.
    pub(crate) fn closed_nodes(&self) -> Vec<bool> {
        // A binder comes after all that is in it, so a variable is free in a node if its binder comes later.
        let mut last_binder: Vec<Option<NodeId>> = vec![None; self.node_count()];
        for binder in self.ids().filter(|&id| self.op(id).is_binder()) {
            let children = self.children(binder);
            children[..children.len() - 1]
                .iter()
                .for_each(|variable| last_binder[variable.index()] = Some(binder));
        }
        for id in self.ids() {
            last_binder[id.index()] = match self.op(id) {
                // The parameter of a definition is free everywhere.
                Op::Bound => last_binder[id.index()].or(Some(NodeId(u32::MAX))),
                _ => self.parts(id).map(|part| last_binder[part.index()]).max().flatten(),
            };
        }
        self.ids().map(|id| last_binder[id.index()] <= Some(id)).collect()
    }
}
