//! A map from names. Reading looks up every word, and most fit into two integers.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use hashbrown::hash_table::{Entry, HashTable};

/// The ends and the length of a name tell all of it up to here.
const SHORT: usize = 16;

#[derive(Clone, Copy)]
struct Name<'a> {
    /// Its first and its last bytes, which may overlap.
    ends: [u64; 2],
    text: &'a [u8],
}

impl<'a> Name<'a> {
    #[inline(always)]
    fn new(text: &'a [u8]) -> Self {
        let ends = if let (Some(&first), Some(&last)) = (text.first_chunk(), text.last_chunk()) {
            [first, last].map(u64::from_le_bytes)
        } else if let (Some(&first), Some(&last)) = (text.first_chunk(), text.last_chunk()) {
            [first, last].map(|end| u32::from_le_bytes(end).into())
        } else {
            [text.iter().fold(0, |bytes, &byte| bytes << 8 | u64::from(byte)), 0]
        };
        Name { ends, text }
    }

    #[inline(always)]
    fn is(&self, other: &Name) -> bool {
        (self.ends[0], self.ends[1], self.text.len()) == (other.ends[0], other.ends[1], other.text.len())
            && (self.text.len() <= SHORT || self.text == other.text)
    }

    #[inline(always)]
    fn hash(&self, state: &RandomState) -> u64 {
        if self.text.len() > SHORT {
            return state.hash_one(self.text);
        }
        let mut hasher = state.build_hasher();
        hasher.write_u128(u128::from(self.ends[0]) << 64 | u128::from(self.ends[1]));
        hasher.finish()
    }
}

pub(super) struct ByName<'a, T> {
    entries: HashTable<(Name<'a>, T)>,
    state: RandomState,
}

impl<T: Copy> Default for ByName<'_, T> {
    fn default() -> Self {
        ByName::with_capacity(0)
    }
}

impl<'a, T: Copy> ByName<'a, T> {
    pub(super) fn with_capacity(names: usize) -> Self {
        ByName { entries: HashTable::with_capacity(names), state: RandomState::default() }
    }

    #[inline(always)]
    pub(super) fn get(&self, text: &[u8]) -> Option<T> {
        let name = Name::new(text);
        self.entries
            .iter_hash(name.hash(&self.state))
            .find(|(known, _)| known.is(&name))
            .map(|&(_, value)| value)
    }

    /// Returns the value that it replaces.
    pub(super) fn insert(&mut self, text: &'a [u8], value: T) -> Option<T> {
        let (name, state) = (Name::new(text), &self.state);
        match self.entries.entry(
            name.hash(state),
            |(known, _)| known.is(&name),
            |(known, _)| known.hash(state),
        ) {
            Entry::Occupied(mut entry) => Some(std::mem::replace(&mut entry.get_mut().1, value)),
            Entry::Vacant(entry) => {
                entry.insert((name, value));
                None
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_differ_in_one_byte_or_in_length_are_different() {
        let mut texts = Vec::new();
        for length in 0..40 {
            texts.push(vec![0; length]);
            texts.extend((0..length).map(|odd| (0..length).map(|at| u8::from(at == odd)).collect()));
        }
        for (one, other) in texts.iter().flat_map(|one| texts.iter().map(move |other| (one, other))) {
            assert_eq!(Name::new(one).is(&Name::new(other)), one == other, "{one:?} and {other:?}");
        }
    }
}
