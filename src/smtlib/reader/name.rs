//! A name as the key of a map. Reading looks up every word, and most fit into two integers.

use std::hash::{Hash, Hasher};

/// The ends and the length of a name tell all of it up to here.
const SHORT: usize = 16;

#[derive(Clone, Copy, Eq)]
pub(super) struct Name<'a> {
    /// Its first and its last bytes, which may overlap.
    ends: [u64; 2],
    text: &'a [u8],
}

impl<'a> Name<'a> {
    #[inline(always)]
    pub(super) fn new(text: &'a [u8]) -> Self {
        let ends = if let (Some(&first), Some(&last)) = (text.first_chunk(), text.last_chunk()) {
            [first, last].map(u64::from_le_bytes)
        } else if let (Some(&first), Some(&last)) = (text.first_chunk(), text.last_chunk()) {
            [first, last].map(|end| u32::from_le_bytes(end).into())
        } else {
            [text.iter().fold(0, |bytes, &byte| bytes << 8 | u64::from(byte)), 0]
        };
        Name { ends, text }
    }
}

impl PartialEq for Name<'_> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        (self.ends, self.text.len()) == (other.ends, other.text.len())
            && (self.text.len() <= SHORT || self.text == other.text)
    }
}

impl Hash for Name<'_> {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        if self.text.len() <= SHORT {
            self.ends.into_iter().for_each(|end| state.write_u64(end));
        } else {
            state.write(self.text);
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
            assert_eq!(Name::new(one) == Name::new(other), one == other, "{one:?} and {other:?}");
        }
    }
}
