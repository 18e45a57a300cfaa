//! Axes, and lines between them.

use std::ops::Range;

use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint};
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use crate::frame::{Frame, Key, Look, Picture};
use crate::picture::{Area, Drawn, GREY, INK, Mark, Point, font};
use crate::{Result, printable};

/// Shorter times are drawn as this one: a logarithmic axis has no zero.
const SHORTEST: f64 = 0.001;

#[derive(Clone)]
pub struct Axis {
    label: String,
    pub range: Range<f64>,
    logarithmic: bool,
    ticks: Vec<(f64, String)>,
}

impl Axis {
    /// From zero to a little past `most`, with ticks at whole numbers.
    pub fn counting(label: &str, most: f64) -> Axis {
        let range = 0.0..most.max(1.0) * 1.03;
        let ticks = RangedCoordf64::from(range.clone())
            .key_points(10)
            .into_iter()
            .filter(|tick| (tick - tick.round()).abs() < 1e-9);
        Axis {
            label: label.into(),
            range,
            logarithmic: false,
            ticks: ticks.map(|tick| (tick, format!("{tick:.0}"))).collect(),
        }
    }

    /// Logarithmic, from the power of ten below the least of `times` to `room` times the most.
    pub fn seconds(label: &str, times: impl Iterator<Item = f64>, room: f64) -> Axis {
        let (least, most) =
            times.fold((f64::INFINITY, SHORTEST), |(least, most), time| (time.min(least), time.max(most)));
        let first = least.clamp(SHORTEST, most).log10().floor() as i32;
        let range = 10_f64.powi(first)..(most * room).max(10_f64.powi(first + 1));
        let tick =
            |power: i32| (10_f64.powi(power), format!("{:.*}", (-power).max(0) as usize, 10_f64.powi(power)));
        let mut ticks: Vec<_> = (first..).map(tick).take_while(|(tick, _)| *tick <= range.end).collect();
        if least < SHORTEST {
            ticks[0].1.insert(0, '≤');
        }
        Axis { label: label.into(), range, logarithmic: true, ticks }
    }

    /// A slot of width one for each label, the first from 0 to 1.
    pub fn slots(label: &str, slots: Vec<String>) -> Axis {
        let range = 0.0..slots.len() as f64;
        Axis {
            label: label.into(),
            range,
            logarithmic: false,
            ticks: slots.into_iter().zip(0..).map(|(label, slot)| (f64::from(slot) + 0.5, label)).collect(),
        }
    }

    /// Ends the axis at `end`, which is labelled `name`.
    pub fn with_border(mut self, name: &str) -> Axis {
        self.ticks.retain(|(tick, _)| *tick < self.range.end / 2.0);
        self.ticks.push((self.range.end, name.into()));
        self
    }

    fn tick(&self, value: f64) -> String {
        self.ticks
            .iter()
            .find(|(tick, _)| *tick == value)
            .map(|(_, label)| printable(label).into())
            .unwrap_or_default()
    }

    /// The same without those labels that would run into the next on an axis of this many pixels.
    fn thinned(&self, pixels: i32) -> Axis {
        let mut thin = self.clone();
        let mut free_until = i32::MAX;
        for (tick, label) in thin.ticks.iter_mut().rev() {
            let middle = self.map(tick, (0, pixels));
            let half = crate::picture::width(label, 13) / 2;
            if middle + half < free_until { free_until = middle - half } else { label.clear() }
        }
        thin
    }

    fn label_width(&self) -> i32 {
        self.ticks.iter().map(|(_, label)| crate::picture::width(label, 13)).max().unwrap_or(0)
    }
}

impl Ranged for Axis {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (from, to): (i32, i32)) -> i32 {
        let scaled = |value: f64| if self.logarithmic { value.max(self.range.start).ln() } else { value };
        let share =
            (scaled(*value) - scaled(self.range.start)) / (scaled(self.range.end) - scaled(self.range.start));
        from + (share * f64::from(to - from)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, _: Hint) -> Vec<f64> {
        self.ticks.iter().map(|(tick, _)| *tick).collect()
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}

/// `label`, without its middle if it is too long for an axis in an area of so many `pixels`. Its end has the unit.
fn fitted(label: &str, pixels: u32) -> String {
    let characters: Vec<char> = printable(label).chars().collect();
    let most = (pixels as usize).saturating_sub(40).max(180) / 9;
    match characters.len().checked_sub(most) {
        Some(1..) => {
            characters[..most - 6].iter().chain(&['…']).chain(&characters[characters.len() - 5..]).collect()
        }
        _ => characters.into_iter().collect(),
    }
}

/// Draws the axes, then lets `draw` add to them. It gets the pixel of any pair of values.
pub(crate) fn chart(
    frame: &Frame,
    x: &Axis,
    y: &Axis,
    draw: impl FnOnce(&Area, &dyn Fn(f64, f64) -> Point) -> Drawn,
) -> Result<Picture> {
    frame.around(|area| {
        let x = &x.thinned(area.dim_in_pixel().0 as i32 - y.label_width() - 84);
        let room = area.dim_in_pixel();
        let mut builder = ChartBuilder::on(area);
        builder.margin(12).margin_right(32).x_label_area_size(50).y_label_area_size(y.label_width() + 40);
        let mut chart = builder.build_cartesian_2d(x.clone(), y.clone())?;
        (chart.configure_mesh().light_line_style(TRANSPARENT).bold_line_style(GREY.mix(0.4)).axis_style(INK))
            .x_label_formatter(&|&value| x.tick(value))
            .y_label_formatter(&|&value| y.tick(value))
            .x_desc(fitted(&x.label, room.0))
            .y_desc(fitted(&y.label, room.1))
            .label_style(font(13))
            .axis_desc_style(font(15))
            .draw()?;
        let (left, top) = area.get_base_pixel();
        draw(area, &|x, y| {
            let (x, y) = chart.backend_coord(&(x, y));
            (x - left, y - top)
        })
    })
}

/// The values of one line of a chart.
pub struct Series {
    pub name: String,
    pub mark: Mark,
    pub points: Vec<(f64, f64)>,
}

/// One line for each series, with a few marks on it so that it needs no colour.
pub fn lines(look: &Look, x: &Axis, y: &Axis, series: &[Series]) -> Result<Picture> {
    let legend = series.iter().map(|line| (line.name.clone(), Key::Line(line.mark))).collect();
    let frame = Frame { look, legend, size: (720, 480), stretches: true };
    chart(&frame, x, y, |area, pixel| {
        for (index, Series { points, mark, .. }) in series.iter().enumerate() {
            let mut pixels: Vec<Point> = points.iter().map(|&(x, y)| pixel(x, y)).collect();
            // Whole pixels would make a dense line ragged.
            let last = pixels.last().copied();
            pixels.dedup_by(|next, kept| (next.0 - kept.0).abs() + (next.1 - kept.1).abs() < 5);
            pixels.extend(last);
            mark.draw_line(area, pixels.clone())?;
            let every = pixels.len().div_ceil(8).max(1);
            let marked = pixels.iter().skip(every * index / series.len()).step_by(every).chain(&last);
            marked.into_iter().try_for_each(|&point| mark.draw(area, point, 4, 1.0))?;
        }
        Ok(())
    })
}
