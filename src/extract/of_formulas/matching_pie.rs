use wording::counted;

use super::count::Counts;
use crate::error::Result;
use crate::extract::groups::Key;
use crate::extract::picture::{Panel, Plotted};
use crate::extract::{Extractor, Job};
use crate::response::Response;
use crate::store::batch_of;

pub(crate) const EXTRACTOR: Extractor =
    Extractor::new("MatchingPie", "The share of instances that match", run).with_groups();

rows::row! {
    struct Slice<'a> {
        slice: &'a str,
        instances: i64,
    }
}

fn run(job: &Job) -> Result<Response> {
    let sets = job.set_counts()?;
    let groups =
        if job.grouping.is_empty() { vec![(Key::default(), sets.total())] } else { Vec::from_iter(sets.0) };
    let any_matches = groups.iter().any(|(_, counts)| counts.matching > 0);
    let shown = groups.into_iter().filter(|(_, counts)| any_matches && counts.instances > 0);
    let panels = shown.map(|(key, counts)| Ok((key, panel(counts)?)));
    job.save_panels("matching", panels.collect::<Result<_>>()?)
}

pub(crate) fn panel(total: Counts) -> Result<Plotted> {
    let slices = [("matching", total.matching), ("not matching", total.instances - total.matching)];

    let labelled = |(name, matching)| {
        (format!("{name}: {matching} ({})", Counts { matching, ..total }.percent()), matching as f64)
    };
    let numbers = batch_of::<Slice>(slices.map(|(slice, instances)| Slice { slice, instances }))?;
    let slices = slices.map(labelled);
    let draw = Box::new(|look: &_| plot::pie(look, slices));
    Ok((
        Panel { topic: "Matching share".into(), subject: counted(total.instances, "instance"), draw },
        numbers,
    ))
}
