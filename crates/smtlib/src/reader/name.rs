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
        } else if let [first, .., last] | [first @ last] = *text {
            [u64::from(first) << 8 | u64::from(text[text.len() / 2]), last.into()]
        } else {
            [0, 0]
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
    /// In the order in which they came. Scripts use neighbouring names together, so this suits the cache.
    entries: Vec<(Name<'a>, T)>,
    /// Positions in `entries`.
    table: HashTable<u32>,
    state: RandomState,
}

impl<T: Copy> Default for ByName<'_, T> {
    fn default() -> Self {
        ByName::with_capacity(0)
    }
}

impl<'a, T: Copy> ByName<'a, T> {
    pub(super) fn with_capacity(names: usize) -> Self {
        let entries = Vec::with_capacity(names);
        let table = HashTable::with_capacity(names);
        ByName { entries, table, state: RandomState::default() }
    }

    #[inline(always)]
    pub(super) fn get(&self, text: &[u8]) -> Option<T> {
        let name = Name::new(text);
        let is_it = |&position: &u32| self.entries[position as usize].0.is(&name);
        let position = *self.table.find(name.hash(&self.state), is_it)?;
        Some(self.entries[position as usize].1)
    }

    /// Returns the value that it replaces.
    pub(super) fn insert(&mut self, text: &'a [u8], value: T) -> Option<T> {
        let name = Name::new(text);
        let ByName { entries, table, state } = self;
        let name_at = |&position: &u32| entries[position as usize].0;
        match table.entry(name.hash(state), |at| name_at(at).is(&name), |at| name_at(at).hash(state)) {
            Entry::Occupied(found) => Some(std::mem::replace(&mut entries[*found.get() as usize].1, value)),
            Entry::Vacant(free) => {
                free.insert(entries.len() as u32);
                entries.push((name, value));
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
