//! What all plots share: the frame with title and legend, the colours, and saving as SVG or PNG.

use std::sync::LazyLock;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use resvg::{tiny_skia, usvg};

use crate::DrawingFailed;
use crate::{Result, printable};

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

/// A PNG has twice the size of the SVG, unless it would then have more pixels than this.
const MAX_PIXELS: f32 = 64e6;

/// A colour and a shape. Either alone tells a few series apart, both together thirty.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Mark {
    pub colour: RGBColor,
    shape: usize,
}

impl Mark {
    pub fn nth(index: usize) -> Mark {
        Mark { colour: COLOURS[index % COLOURS.len()], shape: index % 5 }
    }

    /// For a series that stands apart from the others.
    pub const DARK: Mark = Mark { colour: INK, shape: 1 };

    pub fn swatch(colour: RGBColor) -> Mark {
        Mark { colour, shape: 1 }
    }

    pub(crate) fn draw(self, area: &Area, (x, y): Point, size: i32, opacity: f64) -> Drawn {
        let (style, wide) = (self.colour.mix(opacity).filled(), size + 1);
        let corners = match self.shape {
            0 => return area.draw(&Circle::new((x, y), size, style)),
            1 => vec![(-size, -size), (size, -size), (size, size), (-size, size)],
            2 => vec![(0, -wide), (wide, size), (-wide, size)],
            3 => vec![(0, -wide), (wide, 0), (0, wide), (-wide, 0)],
            _ => vec![(0, wide), (wide, -size), (-wide, -size)],
        };
        area.draw(&Polygon::new(
            corners.into_iter().map(|(dx, dy)| (x + dx, y + dy)).collect::<Vec<_>>(),
            style,
        ))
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

pub(crate) struct Frame<'a> {
    pub title: &'a str,
    /// What was selected.
    pub subtitle: &'a str,
    pub legend: Vec<(String, Mark)>,
    /// Of the drawing itself.
    pub size: Point,
}

impl Frame<'_> {
    /// The SVG, with what `draw` puts below the title and left of the legend.
    pub fn around(&self, draw: impl FnOnce(&Area) -> Drawn) -> Result<String> {
        const TOP: i32 = 64;
        const LINE: i32 = 24;
        let subtitle = shortened(&self.subtitle.split_whitespace().collect::<Vec<_>>().join(" "), 110);
        let labels: Vec<String> = self.legend.iter().map(|(label, _)| shortened(label, 44)).collect();
        let legend_width = labels.iter().map(|label| width(label, 14) + 44).max().unwrap_or(0);
        let whole_width =
            (self.size.0 + legend_width).max(width(self.title, 19) + 32).max(width(&subtitle, 12) + 32);
        let whole_height = TOP + self.size.1.max(LINE * (labels.len() as i32 + 1));
        let mut svg = String::new();
        let all = |area: Area| -> Drawn {
            area.fill(&WHITE)?;
            text(&area, self.title, (16, 22), 19, HPos::Left)?;
            text(&area, &subtitle, (16, 47), 12, HPos::Left)?;
            for ((label, (_, mark)), line) in labels.iter().zip(&self.legend).zip(1..) {
                mark.draw(&area, (self.size.0 + 14, TOP + LINE * line), 5, 1.0)?;
                text(&area, label, (self.size.0 + 28, TOP + LINE * line), 14, HPos::Left)?;
            }
            draw(&area.clone().shrink((0, TOP), self.size))?;
            area.present()
        };
        all(SVGBackend::with_string(&mut svg, (whole_width as u32, whole_height as u32)).into_drawing_area())
            .map_err(DrawingFailed::because)?;
        Ok(svg)
    }
}

/// The picture `svg` as a PNG file.
pub fn png(svg: &str) -> Result<Vec<u8>> {
    static FONTS: LazyLock<usvg::FontdbResolver> = LazyLock::new(|| {
        usvg::FontdbResolver::new(|| {
            let mut fonts = usvg::fontdb::Database::new();
            fonts.load_font_data(dejavu::sans::regular().into());
            fonts
        })
    });
    let resolvers = usvg::Resolvers { font: &*FONTS, ..Default::default() };
    let tree =
        usvg::Tree::from_str(svg, &usvg::Options::default(), &resolvers).map_err(DrawingFailed::because)?;
    let (width, height) = (tree.size().width(), tree.size().height());
    let scale = (MAX_PIXELS / (width * height)).sqrt().min(2.0);
    let pixels = tiny_skia::Pixmap::new((width * scale) as u32, (height * scale) as u32);
    let mut pixels = pixels.ok_or_else(|| DrawingFailed::because("the plot has no area"))?;
    resvg::render(&tree, tiny_skia::Transform::from_scale(scale, scale), &mut pixels.as_mut());
    pixels.encode_png().map_err(DrawingFailed::because)
}
