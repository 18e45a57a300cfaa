//! Operators as patterns compare them, and sets of them.

use std::sync::LazyLock;

use smtlib::Op;

/// One operator stands for all names of a conversion between integers and bit-vectors.
#[inline]
pub(crate) fn canonical(op: Op) -> Op {
    match op {
        Op::Bv2Nat | Op::Bv2Int => Op::UbvToInt,
        Op::Int2Bv | Op::Nat2Bv => Op::IntToBv,
        other => other,
    }
}

/// The operator of a term that has `name` in the column `nodes.op`.
pub fn operator_called(name: &str) -> Op {
    static BY_NAME: LazyLock<foldhash::HashMap<&str, Op>> =
        LazyLock::new(|| Op::ALL.iter().map(|&op| (op.name(), op)).collect());
    BY_NAME.get(name).map_or(Op::Extension, |&op| canonical(op))
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct OperatorSet([u64; 4]);

impl OperatorSet {
    pub(crate) const ALL: OperatorSet = OperatorSet([u64::MAX; 4]);

    pub(crate) fn of(ops: impl IntoIterator<Item = Op>) -> OperatorSet {
        let mut set = OperatorSet::default();
        ops.into_iter().for_each(|op| set.insert(op));
        set
    }

    #[inline]
    pub fn insert(&mut self, op: Op) {
        self.0[op as usize / 64] |= 1 << (op as usize % 64);
    }

    #[inline]
    pub(crate) fn has(self, op: Op) -> bool {
        self.0[op as usize / 64] >> (op as usize % 64) & 1 == 1
    }

    #[inline]
    pub(crate) fn has_all(self, other: OperatorSet) -> bool {
        self.intersection(other) == other
    }

    #[inline]
    pub(crate) fn intersection(self, other: OperatorSet) -> OperatorSet {
        OperatorSet(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }

    pub(crate) fn union(self, other: OperatorSet) -> OperatorSet {
        OperatorSet(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}
