//! The space that a search moves in.

use indexmap::IndexSet;
use rand::{Rng, RngExt};

/// The values of an ordered dimension fall into at most so many levels.
const LEVELS_OF_ORDERED: usize = 5;

/// One thing that can be changed.
#[derive(Debug, Clone, Copy)]
pub struct Dimension {
    /// How many values it has.
    pub size: usize,
    /// Values that stand close together are likely to cost about the same.
    pub is_ordered: bool,
}

/// For each dimension one of its values, or `None` to leave it as it is.
pub type Point = Vec<Option<usize>>;

impl Dimension {
    /// How many values share a level, which is taken to have one effect on the cost.
    fn width(self) -> usize {
        if self.is_ordered { self.size.div_ceil(LEVELS_OF_ORDERED) } else { 1 }
    }

    /// How many levels it has. The first is that of `None`.
    pub(crate) fn levels(self) -> usize {
        1 + self.size.div_ceil(self.width())
    }

    pub(crate) fn level_of(self, value: Option<usize>) -> usize {
        value.map_or(0, |value| 1 + value / self.width())
    }

    /// Any of the values of `level`.
    pub(crate) fn value_on(self, level: usize, random: &mut impl Rng) -> Option<usize> {
        let first = level.checked_sub(1)? * self.width();
        Some(random.random_range(first..self.size.min(first + self.width())))
    }

    /// Where one step from `value` leads. If it is ordered, those are its quarters, and the values at distances 1, 2, 4
    /// and so on.
    pub(crate) fn steps(self, value: Option<usize>) -> IndexSet<Option<usize>> {
        let Dimension { size, is_ordered } = self;
        let mut values = Vec::from_iter(0..size);
        if is_ordered {
            values = Vec::from_iter((0..=4).map(|quarter| quarter * (size - 1) / 4));
            for distance in (0..size.ilog2()).map(|power| 1 << power) {
                values.extend(value.and_then(|value| value.checked_sub(distance)));
                values.extend(value.map(|value| value + distance).filter(|&value| value < size));
            }
        }
        values.into_iter().map(Some).chain([None]).collect()
    }
}
