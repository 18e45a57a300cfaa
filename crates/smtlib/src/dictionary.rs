//! Distinct texts, each known by its position.

use foldhash::fast::RandomState;
use indexmap::IndexSet;

/// The texts stand in the order in which they came.
#[derive(Debug, Clone, Default)]
pub struct Dictionary(IndexSet<String, RandomState>);

impl Dictionary {
    /// Adds `text` if it is new, and copies it only then.
    pub fn position(&mut self, text: &str) -> u32 {
        self.0.get_index_of(text).unwrap_or_else(|| self.0.insert_full(text.into()).0) as u32
    }

    pub fn text(&self, position: u32) -> &str {
        &self.0[position as usize]
    }

    pub fn texts(&self) -> Vec<&str> {
        self.0.iter().map(String::as_str).collect()
    }
}

impl<'a> FromIterator<&'a str> for Dictionary {
    fn from_iter<I: IntoIterator<Item = &'a str>>(texts: I) -> Self {
        Dictionary(texts.into_iter().map(String::from).collect())
    }
}
