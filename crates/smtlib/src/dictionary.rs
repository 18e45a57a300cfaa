//! Distinct texts, each known by its position.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::hash_table::{Entry, HashTable};

/// The texts stand in the order in which they came, all in one string.
#[derive(Debug, Clone, Default)]
pub struct Dictionary {
    joined: String,
    spans: Vec<Range<usize>>,
    /// The position of each text, with its hash.
    table: HashTable<(u32, u64)>,
    hasher: RandomState,
}

impl Dictionary {
    /// Adds `text` if it is new.
    pub fn position(&mut self, text: &str) -> u32 {
        let Dictionary { joined, spans, table, hasher } = self;
        let hash = hasher.hash_one(text);
        let is_it =
            |&(position, own): &(u32, u64)| own == hash && &joined[spans[position as usize].clone()] == text;
        match table.entry(hash, is_it, |&(_, own)| own) {
            Entry::Occupied(found) => found.get().0,
            Entry::Vacant(free) => {
                let position = spans.len() as u32;
                spans.push(joined.len()..joined.len() + text.len());
                joined.push_str(text);
                free.insert((position, hash));
                position
            }
        }
    }

    pub fn text(&self, position: u32) -> &str {
        &self.joined[self.spans[position as usize].clone()]
    }

    pub fn texts(&self) -> Vec<&str> {
        self.spans.iter().map(|span| &self.joined[span.clone()]).collect()
    }
}

impl<'a> FromIterator<&'a str> for Dictionary {
    fn from_iter<I: IntoIterator<Item = &'a str>>(texts: I) -> Self {
        let mut dictionary = Dictionary::default();
        texts.into_iter().for_each(|text| _ = dictionary.position(text));
        dictionary
    }
}
