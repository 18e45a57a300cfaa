//! The first steps: leaving out assertions, half of them at a time and then fewer, with the declarations that nothing
//! mentions any more. What stays keeps the author's words.

use smtlib::script::{Layout, spliced};

use super::{Shrinker, chunks, halved};

impl<E: Send> Shrinker<'_, E> {
    /// `script` with as few assertions as the test allows. `hints` are smaller scripts that may be good to start from.
    pub fn assertions(&mut self, script: &[u8], hints: Vec<Vec<u8>>) -> Result<Vec<u8>, E> {
        self.shortest = script.len();
        let hinted = self.first_passing(hints.into_iter().map(|hint| Some(((), hint))))?;
        let start = hinted.map_or_else(|| script.to_vec(), |((), hint)| hint);
        let layout = Layout::of(&start);
        let kept: Vec<usize> = (0..layout.premises.len())
            .filter(|&premise| layout.premises[premise].assertion.is_some())
            .collect();
        let with_only = |kept: &[usize]| layout.with_only(|premise| kept.binary_search(&premise).is_ok());
        let best = self.first_passing([Some(((), with_only(&kept)))].into_iter())?.map(|((), text)| text);
        Ok(self.fewest(kept, with_only)?.or(best).unwrap_or(start.clone()))
    }

    /// `script` with as few queries before its last one as the test allows.
    pub fn earlier_queries(&mut self, script: &[u8]) -> Result<Vec<u8>, E> {
        let script = smtlib::without_bom(script);
        let layout = Layout::of(script);
        let last = layout.query_count() - 1;
        self.shortest = script.len();
        let alone = layout.alone(last, |_| true);
        if let Some(((), alone)) = self.first_passing([Some(((), alone))].into_iter())? {
            return Ok(alone);
        }
        let with_only = |kept: &[usize]| {
            let others = (0..last).filter(|query| kept.binary_search(query).is_err());
            spliced(script, others.map(|query| layout.leaving_out_query(query)))
        };
        Ok(self.fewest((0..last).collect(), with_only)?.unwrap_or_else(|| script.into()))
    }

    /// The smallest passing script that is `written` with some of `kept`, unless none can go.
    fn fewest(
        &mut self,
        mut kept: Vec<usize>,
        written: impl Fn(&[usize]) -> Vec<u8>,
    ) -> Result<Option<Vec<u8>>, E> {
        let mut best = None;
        let mut size = kept.len();
        while size > 0 {
            let mut end = kept.len();
            loop {
                let without = |range: std::ops::Range<usize>| {
                    let fewer = [&kept[..range.start], &kept[range.end..]].concat();
                    let text = written(&fewer);
                    Some(((range.start, fewer), text))
                };
                let Some((found, text)) = self.first_passing(chunks(end, size).map(without))? else { break };
                (end, kept) = found;
                best = Some(text);
            }
            size = halved(size).min(kept.len().div_ceil(2));
        }
        Ok(best)
    }
}
