//! A pie of a part and the rest.

use plotters::prelude::Pie;

use crate::Result;
use crate::picture::{Frame, GREY, Mark};

/// Each slice is a label and a size. The second is grey.
pub fn pie(title: &str, subtitle: &str, slices: [(String, f64); 2]) -> Result<String> {
    let colours = [Mark::nth(0).colour, GREY];
    let sizes = slices.each_ref().map(|&(_, size)| size);
    let legend = slices.into_iter().map(|(label, _)| label).zip(colours.map(Mark::swatch)).collect();
    Frame { title, subtitle, legend, size: (380, 360) }.around(|area| {
        let (left, top) = area.get_base_pixel();
        let centre = (left + 190, top + 176);
        let mut pie = Pie::new(&centre, &160.0, &sizes, &colours, &["", ""]);
        pie.start_angle(-90.0);
        area.draw(&pie)
    })
}
