//! The nodes that some terms reach, each with its position among them.

use std::collections::BinaryHeap;

use crate::formula::{Formula, NodeId};

/// Positions are kept in a table if at least one in this many nodes is reached. Otherwise they are searched.
const DENSE: usize = 16;

/// Finding them takes time for those nodes only. It goes through the arena in order, as a hash table would not,
/// so a large formula is not slowed down by the cache.
pub(super) struct Reached {
    /// Children before parents.
    pub(super) nodes: Vec<NodeId>,
    /// By the index of a node, or empty.
    positions: Vec<u32>,
}

impl Reached {
    pub(super) fn by(formula: &Formula, roots: impl IntoIterator<Item = NodeId>) -> Reached {
        let mut roots = Vec::from_iter(roots);
        roots.sort_unstable();
        let mut pending = BinaryHeap::new();
        let mut nodes = Vec::new();
        // The youngest node comes first, so all its parents are done, and its copies come right after it.
        while let Some(id) = if roots.last() > pending.peek() { roots.pop() } else { pending.pop() } {
            if nodes.last() != Some(&id) {
                nodes.push(id);
                pending.extend(formula.children(id));
            }
        }
        nodes.reverse();
        let mut positions = Vec::new();
        if DENSE * nodes.len() >= formula.node_count() {
            positions.resize(formula.node_count(), 0);
            nodes.iter().zip(0..).for_each(|(id, position)| positions[id.index()] = position);
        }
        Reached { nodes, positions }
    }

    /// The position in `nodes` of one of them.
    pub(super) fn position(&self, id: &NodeId) -> usize {
        let listed = self.positions.get(id.index());
        listed.map_or_else(|| self.nodes.partition_point(|node| node < id), |&position| position as usize)
    }
}
