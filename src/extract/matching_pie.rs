use plotters::prelude::Pie;
use serde_json::json;

use super::count::{Counts, Tally};
use super::picture::{Frame, GREY, Mark, Plot};
use super::{Extractor, Job};
use crate::error::Result;
use crate::progress::counted;
use crate::store::{Kind, table_of};

pub(super) const EXTRACTOR: Extractor =
    Extractor::new("MatchingPie", "The share of instances that match", run);

fn run(job: &mut Job) -> Result<()> {
    let plot = plot(job, &job.tally()?)?;
    job.save_plot("matching", plot)
}

pub(super) fn plot(job: &Job, tally: &Tally) -> Result<Option<Plot>> {
    let total = tally.total();
    if total.matching == 0 {
        return Ok(None);
    }
    let slices = [
        ("matching", total.matching, Mark::nth(0).colour),
        ("not matching", total.instances - total.matching, GREY),
    ];
    let entry = |(name, matching, colour)| {
        (format!("{name}: {matching} ({})", Counts { matching, ..total }.percent()), Mark::swatch(colour))
    };
    let title = format!("Matching share of {}", counted(total.instances, "instance"));
    let svg =
        Frame { title: &title, subtitle: job.query, legend: slices.map(entry).into(), size: (380, 360) }
            .around(|area| {
                let (left, top) = area.get_base_pixel();
                let (centre, sizes, colours) = (
                    (left + 190, top + 176),
                    slices.map(|slice| slice.1 as f64),
                    slices.map(|slice| slice.2),
                );
                let mut pie = Pie::new(&centre, &160.0, &sizes, &colours, &["", ""]);
                pie.start_angle(-90.0);
                area.draw(&pie)
            })?;
    let numbers = table_of(
        &[("slice", Kind::Text), ("instances", Kind::Int)],
        slices.map(|(name, count, _)| json!([name, count])),
    )?;
    Ok(Some(Plot { svg, numbers }))
}
