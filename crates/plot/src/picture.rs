//! What all plots share: marks, colours and text.

use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::printable;

pub(crate) type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(crate) type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;
pub(crate) type Point = (i32, i32);

const FONT: &str = "DejaVu Sans, Verdana, sans-serif";
pub const GREY: RGBColor = RGBColor(187, 187, 187);
pub(crate) const INK: RGBColor = RGBColor(40, 40, 40);

/// Okabe and Ito's colours for colour-blind readers, without their yellow, which is faint on white.
const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];

/// A colour, a shape and a kind of line. In grey, the shapes and lines still tell twenty series apart.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Mark {
    pub colour: RGBColor,
    shape: usize,
    is_hollow: bool,
    /// The pixels of a dash and of a gap, unless the line is solid.
    dashes: Option<(i32, i32)>,
}

impl Mark {
    pub fn nth(index: usize) -> Mark {
        let dashes = [None, Some((9, 4)), Some((2, 3)), Some((5, 5))][index % 4];
        Mark {
            colour: COLOURS[index % COLOURS.len()],
            shape: index % 5,
            is_hollow: index / 5 % 2 == 1,
            dashes,
        }
    }

    /// For a series that stands apart from the others.
    pub const DARK: Mark = Mark { colour: INK, shape: 3, is_hollow: true, dashes: None };

    pub fn swatch(colour: RGBColor) -> Mark {
        Mark { colour, shape: 1, is_hollow: false, dashes: None }
    }

    pub(crate) fn draw_line(self, area: &Area, points: Vec<Point>) -> Drawn {
        let style = self.colour.stroke_width(2);
        match self.dashes {
            Some((dash, gap)) => area.draw(&DashedPathElement::new(points, dash, gap, style)),
            None => area.draw(&PathElement::new(points, style)),
        }
    }

    pub(crate) fn draw(self, area: &Area, (x, y): Point, size: i32, opacity: f64) -> Drawn {
        let colour = self.colour.mix(opacity);
        let wide = size + 1;
        let style = if self.is_hollow { colour.stroke_width(2) } else { colour.filled() };
        let corners = match self.shape {
            0 => return area.draw(&Circle::new((x, y), size, style)),
            1 => vec![(-size, -size), (size, -size), (size, size), (-size, size)],
            2 => vec![(0, -wide), (wide, size), (-wide, size)],
            3 => vec![(0, -wide), (wide, 0), (0, wide), (-wide, 0)],
            _ => vec![(0, wide), (wide, -size), (-wide, -size)],
        };
        let corners: Vec<Point> = corners.into_iter().map(|(dx, dy)| (x + dx, y + dy)).collect();
        match self.is_hollow {
            true => area.draw(&PathElement::new([&corners[..], &corners[..2]].concat(), style)),
            false => area.draw(&Polygon::new(corners, style)),
        }
    }
}

/// Text of about this many pixels in height.
pub(crate) fn font(pixels: i32) -> TextStyle<'static> {
    // plotters divides the size by this factor when it writes SVG.
    (FONT, f64::from(pixels) * 1.24).into_font().color(&INK)
}

pub(crate) fn text(area: &Area, text: &str, at: Point, pixels: i32, anchor: HPos) -> Drawn {
    area.draw(&Text::new(printable(text), at, font(pixels).pos(Pos::new(anchor, VPos::Center))))
}

/// Enough pixels for `text`: no font is at hand to measure it where the SVG is shown.
pub(crate) fn width(text: &str, pixels: i32) -> i32 {
    let ems = |c: char| {
        if c.is_ascii_lowercase() && !"mw".contains(c) || c.is_ascii_digit() || " .,:()\"".contains(c) {
            0.62
        } else {
            0.85
        }
    };
    (printable(text).chars().map(ems).sum::<f64>() * f64::from(pixels)).ceil() as i32
}

pub fn shortened(text: &str, most: usize) -> String {
    if text.chars().count() <= most {
        text.into()
    } else {
        text.chars().take(most - 1).chain(['…']).collect()
    }
}
