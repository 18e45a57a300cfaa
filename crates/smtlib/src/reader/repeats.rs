//! Recognises the text of a term that was read before. Symbolic executors write the same terms over and
//! over, and comparing bytes is much faster than reading them.

use crate::formula::NodeId;

/// A longer term is not remembered, so that a comparison that fails takes bounded time.
const LONGEST: usize = 4096;

const MOST_SLOTS: usize = 2048;

#[derive(Clone, Copy)]
struct Span {
    start: u32,
    end: u32,
    term: NodeId,
}

pub(super) struct Repeats<'a> {
    text: &'a [u8],
    /// By a hash of its first bytes, the latest term that began with them.
    slots: Vec<Option<Span>>,
    /// Names may have meant something else before this position.
    since: usize,
}

impl<'a> Repeats<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        Repeats { text, slots: vec![None; (text.len() / 32).min(MOST_SLOTS).next_power_of_two()], since: 0 }
    }

    #[inline]
    fn slot(&self, start: usize) -> Option<usize> {
        let bytes = u128::from_le_bytes(*self.text[start..].first_chunk()?);
        let mixed = (bytes as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(32) ^ (bytes >> 64) as u64;
        Some((mixed.wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 48) as usize & (self.slots.len() - 1))
    }

    /// Forgets the terms that begin before `position`, also those that have not ended yet.
    pub(super) fn forget_before(&mut self, position: usize) {
        self.since = position;
    }

    /// The term whose `(` is at `start` and where it ends, if its text is known.
    #[inline]
    pub(super) fn find(&self, start: usize) -> Option<(NodeId, usize)> {
        let span = self.slots[self.slot(start)?].filter(|span| span.start as usize >= self.since)?;
        let known = &self.text[span.start as usize..span.end as usize];
        let ahead = self.text[start..].get(..known.len())?;
        // Terms that begin alike seldom end alike, and comparing the ends needs no call.
        (ahead.last_chunk::<8>() == known.last_chunk() && ahead == known)
            .then_some((span.term, start + known.len()))
    }

    #[inline]
    pub(super) fn remember(&mut self, start: usize, end: usize, term: NodeId) {
        if let (Some(slot), Ok(end), ..=LONGEST) = (self.slot(start), u32::try_from(end), end - start) {
            self.slots[slot] = Some(Span { start: start as u32, end, term });
        }
    }
}
