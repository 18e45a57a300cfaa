//! The choices that a value or a failure depends on, by their depth in the search.

use std::ops::{BitOr, BitOrAssign};

/// All depths from this one on share a bit.
const DEEP: usize = 254;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Depths([u128; 2]);

impl Depths {
    /// Marks a failure that may go away with a wider scope, so that it proves nothing.
    pub(super) const UNPROVEN: Depths = Depths([1 << 127, 0]);
    pub(super) const EVERYTHING: Depths = Depths([u128::MAX >> 1, u128::MAX]);

    /// The deeper half comes first, so that the order of sets is that of their deepest members.
    pub(super) fn only(depth: usize) -> Depths {
        let mut depths = Depths::default();
        let depth = depth.min(DEEP);
        depths.0[1 - depth / 128] = 1 << (depth % 128);
        depths
    }

    pub(super) fn meets(self, other: Depths) -> bool {
        self.0[0] & other.0[0] != 0 || self.0[1] & other.0[1] != 0
    }

    /// Takes out `depth`, which must be the deepest choice.
    pub(super) fn without(self, depth: usize) -> Depths {
        let removed = if depth > DEEP { Depths::default() } else { Depths::only(depth) };
        Depths([self.0[0] & !removed.0[0], self.0[1] & !removed.0[1]])
    }
}

impl BitOr for Depths {
    type Output = Depths;

    fn bitor(self, other: Depths) -> Depths {
        Depths([self.0[0] | other.0[0], self.0[1] | other.0[1]])
    }
}

impl BitOrAssign for Depths {
    fn bitor_assign(&mut self, other: Depths) {
        *self = *self | other;
    }
}
