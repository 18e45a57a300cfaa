//! A scatter plot with its diagonal.

use std::collections::BTreeMap;

use plotters::prelude::{Color, PathElement};

use crate::Result;
use crate::chart::{Axis, Series, chart};
use crate::frame::{Frame, Key, Look, Picture, marks};
use crate::picture::{INK, Mark};

/// With more points than this, their marks would hide how many lie in one place.
const MOST_SINGLE_POINTS: usize = 2000;

/// The side in pixels of the squares whose points are then drawn as one mark.
const CELL: i32 = 6;

/// One point is faint, and a thousand are solid.
fn opacity(points: usize) -> f64 {
    (0.2 + 0.8 * (points as f64).log10() / 3.0).min(1.0)
}

/// Gives the tooltip and the address for the points in one place. Each is the position of its series and its own.
pub type Links<'a> = dyn Fn(&[(usize, usize)]) -> (String, String) + 'a;

/// Both axes must have the same range.
pub fn scatter(look: &Look, x: &Axis, y: &Axis, series: &[Series], links: Option<&Links>) -> Result<Picture> {
    let is_dense = series.iter().map(|group| group.points.len()).sum::<usize>() > MOST_SINGLE_POINTS;
    let mut legend = marks(series.iter().map(|group| (group.name.clone(), group.mark)));
    if is_dense {
        let shades = [(1, "1 instance"), (10, "10"), (100, "100"), (1000, "1,000 or more")];
        legend.extend(
            shades.map(|(points, label)| (label.into(), Key::Mark(Mark::swatch(INK), opacity(points)))),
        );
    }
    let mut linked: BTreeMap<_, Vec<(usize, usize)>> = BTreeMap::new();
    let mut picture =
        chart(&Frame { look, legend, size: (640, 570), stretches: true }, x, y, |area, pixel| {
            let cell = if is_dense { CELL } else { 1 };
            // Marks are drawn in the order of their places, so that no series hides all of another.
            let mut places: BTreeMap<_, usize> = BTreeMap::new();
            let (left, top) = area.get_base_pixel();
            for (index, group) in series.iter().enumerate() {
                for (position, (x, y)) in group.points.iter().map(|&(x, y)| pixel(x, y)).enumerate() {
                    let [x, y] = [x, y].map(|at| at / cell * cell + cell / 2);
                    *places.entry(((x, y), index)).or_default() += 1;
                    if links.is_some() {
                        linked.entry((left + x, top + y)).or_default().push((index, position));
                    }
                }
            }
            for ((at, index), points) in places {
                series[index].mark.draw(area, at, 3, if is_dense { opacity(points) } else { 0.6 })?;
            }
            let least = x.range.start;
            let most = x.range.end;
            area.draw(&PathElement::new([pixel(least, least), pixel(most, most)], INK.mix(0.6)))
        })?;
    for (at, (tooltip, address)) in linked.iter().filter_map(|(at, points)| Some((at, links?(points)))) {
        picture.link(*at, &address, &tooltip);
    }
    Ok(picture)
}
