use super::picture::Plot;
use crate::response::Response;
use serde_json::json;

use super::count::{Counts, SetCounts};
use super::{Extractor, Job};
use crate::error::Result;
use crate::store::{Kind, table_of};
use progress::counted;

pub(super) const EXTRACTOR: Extractor =
    Extractor::new("MatchingPie", "The share of instances that match", run);

fn run(job: &Job) -> Result<Response> {
    let plot = plot(job, &job.set_counts()?)?;
    job.save_plot("matching", plot)
}

pub(super) fn plot(job: &Job, sets: &SetCounts) -> Result<Option<Plot>> {
    let total = sets.total();
    if total.matching == 0 {
        return Ok(None);
    }
    let slices = [("matching", total.matching), ("not matching", total.instances - total.matching)];
    let labelled = |(name, matching)| {
        (format!("{name}: {matching} ({})", Counts { matching, ..total }.percent()), matching as f64)
    };
    let title = format!("Matching share of {}", counted(total.instances, "instance"));
    let numbers =
        table_of(&[("slice", Kind::Text), ("instances", Kind::Int)], slices.map(|slice| json!(slice)))?;
    Ok(Some(Plot { svg: plot::pie(&title, job.query, slices.map(labelled))?, numbers }))
}
