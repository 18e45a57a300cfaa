//! A pie of a part and the rest.

use plotters::prelude::Pie;

use crate::Result;
use crate::frame::{Frame, Look, Picture, marks};
use crate::picture::{GREY, Mark};

/// Each slice is a label and a size. The second is grey.
pub fn pie(look: &Look, slices: [(String, f64); 2]) -> Result<Picture> {
    let colours = [Mark::nth(0).colour, GREY];
    let sizes = slices.each_ref().map(|&(_, size)| size);
    let legend = marks(slices.into_iter().map(|(label, _)| label).zip(colours.map(Mark::swatch)));
    Frame { look, legend, size: (380, 360), stretches: false }.around(|area| {
        let (left, top) = area.get_base_pixel();
        let centre = (left + 190, top + 176);
        let mut pie = Pie::new(&centre, &160.0, &sizes, &colours, &["", ""]);
        pie.start_angle(-90.0);
        area.draw(&pie)
    })
}
