//! The first steps: leaving out assertions, half of them at a time and then fewer, with the declarations that nothing
//! mentions any more. What stays keeps the author's words.

use smtlib::script::Layout;

use super::{Shrinker, chunks, halved};

impl<E: Send> Shrinker<'_, E> {
    /// `script` with as few assertions as the test allows. `hints` are smaller scripts that may be good to start from.
    pub fn assertions(&mut self, script: &[u8], hints: Vec<Vec<u8>>) -> Result<Vec<u8>, E> {
        self.shortest = script.len();
        let hinted = self.first_passing(hints.into_iter().map(|hint| Some(((), hint))))?;
        let start = hinted.map_or_else(|| script.to_vec(), |((), hint)| hint);
        let layout = Layout::of(&start);
        let mut kept: Vec<usize> = (0..layout.premises.len())
            .filter(|&premise| layout.premises[premise].assertion.is_some())
            .collect();
        let with_only = |kept: &[usize]| layout.with_only(|premise| kept.binary_search(&premise).is_ok());
        let mut best = self.first_passing([Some(((), with_only(&kept)))].into_iter())?.map(|((), text)| text);
        let mut size = kept.len();
        while size > 0 {
            let mut end = kept.len();
            loop {
                let without = |range: std::ops::Range<usize>| {
                    let fewer = [&kept[..range.start], &kept[range.end..]].concat();
                    let text = with_only(&fewer);
                    Some(((range.start, fewer), text))
                };
                let Some((found, text)) = self.first_passing(chunks(end, size).map(without))? else { break };
                (end, kept) = found;
                best = Some(text);
            }
            size = halved(size).min(kept.len().div_ceil(2));
        }
        Ok(best.unwrap_or(start))
    }
}
