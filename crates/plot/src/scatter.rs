//! A scatter plot with its diagonal.

use std::collections::BTreeSet;

use plotters::prelude::{Color, PathElement};

use crate::Result;
use crate::chart::{Axis, Series, chart};
use crate::picture::{Frame, INK};

/// Both axes must have the same range.
pub fn scatter(title: &str, subtitle: &str, x: &Axis, y: &Axis, series: &[Series]) -> Result<String> {
    let legend = series.iter().map(|own| (own.name.clone(), own.mark)).collect();
    chart(&Frame { title, subtitle, legend, size: (640, 570) }, x, y, |area, pixel| {
        let (least, most) = (x.range.start, x.range.end);
        area.draw(&PathElement::new([pixel(least, least), pixel(most, most)], INK.mix(0.6)))?;
        // Points are drawn in the order of their pixels, so that no series hides all of another.
        let mut places = BTreeSet::new();
        for (index, own) in series.iter().enumerate() {
            places.extend(own.points.iter().map(|&(x, y)| (pixel(x, y), index)));
        }
        places.into_iter().try_for_each(|(point, index)| series[index].mark.draw(area, point, 3, 0.6))
    })
}
