//! A bar chart of counts.

use plotters::prelude::{Color, Rectangle};
use plotters::style::text_anchor::HPos;

use crate::Result;
use crate::chart::{Axis, chart};
use crate::frame::{Frame, Look, Picture, marks};
use crate::picture::{Mark, shortened, text, width};

/// One bar for each label, with its count of instances above it. `axis` says what the labels are.
pub fn bars(look: &Look, axis: &str, bars: &[(String, i64)]) -> Result<Picture> {
    let labels: Vec<String> = bars.iter().map(|(label, _)| shortened(label, 24)).collect();
    let slot_width = labels.iter().map(|label| width(label, 13) + 10).max().unwrap_or(0).max(48);
    let highest = bars.iter().map(|&(_, count)| count).max().unwrap_or(0);
    let colour = Mark::nth(0).colour;
    let size = ((slot_width * bars.len() as i32 + 130).max(560), 440);
    let frame =
        Frame { look, legend: marks([("instances".into(), Mark::swatch(colour))]), size, stretches: false };
    let x = Axis::slots(axis, labels);
    let y = Axis::counting("Instances", highest as f64 * 1.04);
    chart(&frame, &x, &y, |area, pixel| {
        for (&(_, count), slot) in bars.iter().zip(0..) {
            let left = f64::from(slot);
            let height = count as f64;
            area.draw(&Rectangle::new(
                [pixel(left + 0.08, height), pixel(left + 0.92, 0.0)],
                colour.filled(),
            ))?;
            let (x, y) = pixel(left + 0.5, height);
            text(area, &count.to_string(), (x, y - 10), 12, HPos::Center)?;
        }
        Ok(())
    })
}
