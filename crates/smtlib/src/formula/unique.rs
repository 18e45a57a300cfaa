//! Keeps the arena free of copies: a node is added only if none has its parts.

use std::hash::{BuildHasher, Hasher};
use std::num::NonZeroU32;

use hashbrown::HashTable;

use super::{Formula, Node, NodeId, Op, Sort, SymbolId};

/// Where a new node will be found.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Slot {
    FirstParentOf(NodeId),
    FirstLeafOf(SymbolId),
    Hashed(u32),
}

/// The table keeps half of each hash, so that growing reads no nodes.
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Formula {
    /// The node with these parts, or else the slot where it belongs. The sort need not be given where it
    /// follows from the other parts.
    #[inline(always)]
    pub(crate) fn find(
        &self,
        op: Op,
        sort: Option<Sort>,
        payload: u32,
        arguments: &[NodeId],
    ) -> Result<NodeId, Slot> {
        let same = |id: NodeId| {
            let node = &self.nodes[id.index()];
            (node.op, node.payload) == (op, payload)
                && sort.is_none_or(|sort| sort == node.sort)
                && self.children(id).iter().eq(arguments)
        };
        if let Some(&youngest) = arguments.iter().max() {
            let parent = self.first_parents[youngest.index()].ok_or(Slot::FirstParentOf(youngest))?;
            if same(NodeId(parent.get())) {
                return Ok(NodeId(parent.get()));
            }
        } else if op.has_symbol() {
            let symbol = SymbolId(payload);
            let leaf = self.first_leaves.get(symbol.index()).copied().flatten();
            let leaf = leaf.ok_or(Slot::FirstLeafOf(symbol))?;
            if same(leaf) {
                return Ok(leaf);
            }
        }
        let mut hasher = self.hasher.build_hasher();
        hasher.write_u64(u64::from(payload) << 8 | op as u64);
        arguments.iter().for_each(|argument| hasher.write_u32(argument.0));
        let hash = hasher.finish() as u32;
        let known = self.unique.find(widened(hash), |&(id, known)| known == hash && same(id));
        known.map(|&(id, _)| id).ok_or(Slot::Hashed(hash))
    }

    /// Frees what finds equal terms. No term may be added after that.
    pub fn stop_growing(&mut self) {
        self.first_parents = Vec::new();
        self.first_leaves = Vec::new();
        self.unique = HashTable::new();
    }

    pub(crate) fn with_capacity(nodes: usize) -> Formula {
        Formula {
            nodes: Vec::with_capacity(nodes),
            children: Vec::with_capacity(2 * nodes),
            spans: Vec::with_capacity(nodes),
            first_parents: Vec::with_capacity(nodes),
            commands: Vec::with_capacity(nodes / 2),
            unique: HashTable::with_capacity(nodes.min(1 << 16) / 4),
            ..Formula::default()
        }
    }

    #[inline(always)]
    pub(crate) fn insert(
        &mut self,
        slot: Slot,
        op: Op,
        sort: Sort,
        payload: u32,
        arguments: &[NodeId],
    ) -> NodeId {
        let id = NodeId(self.nodes.len() as u32);
        let start = self.children.len() as u32;
        self.nodes.push(Node { op, sort, payload });
        self.spans.push((start, start + arguments.len() as u32));
        self.first_parents.push(None);
        // Most nodes have one or two, for which a call to `memcpy` costs more than the copy.
        arguments.iter().for_each(|&argument| self.children.push(argument));
        match slot {
            Slot::FirstParentOf(child) => self.first_parents[child.index()] = NonZeroU32::new(id.0),
            Slot::FirstLeafOf(symbol) => {
                self.first_leaves.resize(self.symbols.len(), None);
                self.first_leaves[symbol.index()] = Some(id);
            }
            Slot::Hashed(hash) => {
                _ = self.unique.insert_unique(widened(hash), (id, hash), |&(_, hash)| widened(hash))
            }
        }
        id
    }

    pub(crate) fn intern(&mut self, op: Op, sort: Sort, payload: u32, arguments: &[NodeId]) -> NodeId {
        self.find(op, Some(sort), payload, arguments)
            .unwrap_or_else(|slot| self.insert(slot, op, sort, payload, arguments))
    }
}
