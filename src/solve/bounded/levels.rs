//! The choices that a value or a failure depends on, by their depth in the search.

use std::ops::{BitOr, BitOrAssign};

/// All depths from this one on share a bit.
const DEEP: usize = 254;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Levels([u128; 2]);

impl Levels {
    /// The failure may go away with a wider scope, or is not proven.
    pub(super) const UNPROVEN: Levels = Levels([1 << 127, 0]);
    pub(super) const EVERYTHING: Levels = Levels([u128::MAX >> 1, u128::MAX]);

    /// The deeper half comes first, so that the order of sets is that of their deepest members.
    pub(super) fn only(depth: usize) -> Levels {
        let (mut levels, depth) = (Levels::default(), depth.min(DEEP));
        levels.0[1 - depth / 128] = 1 << (depth % 128);
        levels
    }

    pub(super) fn meets(self, other: Levels) -> bool {
        self.0[0] & other.0[0] != 0 || self.0[1] & other.0[1] != 0
    }

    /// Takes out `depth`, which must be the deepest choice.
    pub(super) fn without(self, depth: usize) -> Levels {
        let own = if depth > DEEP { Levels::default() } else { Levels::only(depth) };
        Levels([self.0[0] & !own.0[0], self.0[1] & !own.0[1]])
    }
}

impl BitOr for Levels {
    type Output = Levels;

    fn bitor(self, other: Levels) -> Levels {
        Levels([self.0[0] | other.0[0], self.0[1] | other.0[1]])
    }
}

impl BitOrAssign for Levels {
    fn bitor_assign(&mut self, other: Levels) {
        *self = *self | other;
    }
}
