//! Bounds the text that is in memory at once, whatever the number of cores and the sizes of the files.

use crate::store::Part;

/// The formulas of about this much text make one row group in each table, on one thread.
pub(super) const GROUP_BYTES: usize = 4 << 20;

/// Large files that stand together compress what they share, so a group of them has so many, up to this much text.
const LARGE_FILES_IN_GROUP: usize = 8;
const MOST_GROUP_BYTES: usize = 16 << 20;

/// The text in one group of so many `files` with so many `bytes` in all.
pub(super) fn group_bytes(bytes: usize, files: usize) -> usize {
    (bytes / files * LARGE_FILES_IN_GROUP).clamp(GROUP_BYTES, MOST_GROUP_BYTES)
}

/// So that no thread idles for long at the end of a batch.
const GROUPS_PER_THREAD: usize = 8;

const MOST_BYTES: usize = 256 << 20;

/// Items that are worked on together. One that is larger than the limit is in a batch of its own.
pub(super) struct Batch<T> {
    items: Vec<T>,
    bytes: usize,
    limit: usize,
}

impl<T> Batch<T> {
    pub(super) fn new() -> Self {
        let limit = MOST_BYTES.min(GROUP_BYTES * GROUPS_PER_THREAD * rayon::current_num_threads());
        Batch { items: Vec::new(), bytes: 0, limit }
    }

    /// If `item` does not fit, it starts the next batch, and the full one is returned.
    pub(super) fn add(&mut self, item: T, bytes: usize) -> Option<Vec<T>> {
        let full = (!self.items.is_empty() && self.bytes + bytes > self.limit).then(|| self.take());
        self.items.push(item);
        self.bytes += bytes;
        full
    }

    /// Whether it holds one item that is larger than any batch.
    pub(super) fn is_overfull(&self) -> bool {
        self.bytes > MOST_BYTES
    }

    pub(super) fn take(&mut self) -> Vec<T> {
        self.bytes = 0;
        std::mem::take(&mut self.items)
    }
}

/// Splits the parts of `sources` into batches.
pub(super) fn of_parts(parts: &[Part]) -> Vec<Vec<&Part>> {
    let mut batch = Batch::new();
    let mut batches: Vec<_> = parts.iter().filter_map(|part| batch.add(part, part.source_bytes())).collect();
    batches.push(batch.take());
    batches
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_items_are_never_together() {
        let mut batch = Batch { limit: 10, ..Batch::new() };
        let sizes = [30, 4, 6, 1, 30, 30, 2];
        let full: Vec<_> = sizes.into_iter().filter_map(|size| batch.add(size, size)).collect();
        assert_eq!(full, [vec![30], vec![4, 6], vec![1], vec![30], vec![30]]);
        assert_eq!(batch.take(), [2]);
    }
}
