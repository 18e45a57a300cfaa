//! What all plots share: the frame with title and legend, the colours, and saving as SVG or PNG.

use std::sync::LazyLock;

use datafusion::arrow::array::RecordBatch;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use resvg::{tiny_skia, usvg};

use super::render::printable;
use super::{Format, Job};
use crate::error::{Error, Result};

pub(super) type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(super) type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;
pub(super) type Point = (i32, i32);

const FONT: &str = "DejaVu Sans, Verdana, sans-serif";
pub(super) const GREY: RGBColor = RGBColor(187, 187, 187);
pub(super) const INK: RGBColor = RGBColor(40, 40, 40);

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

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, clap::ValueEnum)]
pub(crate) enum Image {
    #[default]
    Svg,
    Png,
}

/// A colour and a shape. Either alone tells a few series apart, both together thirty.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Mark {
    pub(super) colour: RGBColor,
    shape: usize,
}

impl Mark {
    pub(super) fn nth(index: usize) -> Mark {
        Mark { colour: COLOURS[index % COLOURS.len()], shape: index % 5 }
    }

    pub(super) fn swatch(colour: RGBColor) -> Mark {
        Mark { colour, shape: 1 }
    }

    pub(super) fn draw(self, area: &Area, (x, y): Point, size: i32, opacity: f64) -> Drawn {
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
pub(super) fn font(pixels: i32) -> TextStyle<'static> {
    // plotters divides the size by this factor when it writes SVG.
    (FONT, f64::from(pixels) * 1.24).into_font().color(&INK)
}

pub(super) fn text(area: &Area, text: &str, at: Point, pixels: i32, anchor: HPos) -> Drawn {
    area.draw(&Text::new(printable(text), at, font(pixels).pos(Pos::new(anchor, VPos::Center))))
}

/// Enough pixels for `text`: no font is at hand to measure it where the SVG is shown.
pub(super) fn width(text: &str, pixels: i32) -> i32 {
    let ems = |c: char| {
        if c.is_ascii_lowercase() && !"mw".contains(c) || c.is_ascii_digit() || " .,:()\"".contains(c) {
            0.62
        } else {
            0.85
        }
    };
    (printable(text).chars().map(ems).sum::<f64>() * f64::from(pixels)).ceil() as i32
}

pub(super) fn shortened(text: &str, most: usize) -> String {
    if text.chars().count() <= most {
        text.into()
    } else {
        text.chars().take(most - 1).chain(['…']).collect()
    }
}

pub(super) struct Frame<'a> {
    pub(super) title: &'a str,
    /// What was selected.
    pub(super) subtitle: &'a str,
    pub(super) legend: Vec<(String, Mark)>,
    /// Of the drawing itself.
    pub(super) size: Point,
}

impl Frame<'_> {
    /// The SVG, with what `draw` puts below the title and left of the legend.
    pub(super) fn around(&self, draw: impl FnOnce(&Area) -> Drawn) -> Result<String> {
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
            .map_err(Error::failed)?;
        Ok(svg)
    }
}

impl Image {
    /// The suffix and the content of the file.
    pub(super) fn encode(self, svg: String) -> Result<(&'static str, Vec<u8>)> {
        static FONTS: LazyLock<usvg::FontdbResolver> = LazyLock::new(|| {
            usvg::FontdbResolver::new(|| {
                let mut fonts = usvg::fontdb::Database::new();
                fonts.load_font_data(dejavu::sans::regular().into());
                fonts
            })
        });
        if self == Image::Svg {
            return Ok((".svg", svg.into_bytes()));
        }
        let tree = usvg::Tree::from_str(
            &svg,
            &usvg::Options::default(),
            &usvg::Resolvers { font: &*FONTS, ..Default::default() },
        )
        .map_err(Error::failed)?;
        let (width, height) = (tree.size().width(), tree.size().height());
        let scale = (MAX_PIXELS / (width * height)).sqrt().min(2.0);
        let mut pixels = tiny_skia::Pixmap::new((width * scale) as u32, (height * scale) as u32)
            .ok_or_else(|| Error::failed("the plot has no area"))?;
        resvg::render(&tree, tiny_skia::Transform::from_scale(scale, scale), &mut pixels.as_mut());
        Ok((".png", pixels.encode_png().map_err(Error::failed)?))
    }
}

/// A plot with the numbers that it shows.
pub(super) struct Plot {
    pub(super) svg: String,
    pub(super) numbers: RecordBatch,
}

impl Job<'_> {
    pub(super) fn save_plot(&mut self, stem: &str, plot: Option<Plot>) -> Result<()> {
        let Some(Plot { svg, numbers }) = plot else { return self.nothing() };
        let ((suffix, picture), mut table) = (self.image.encode(svg)?, Vec::new());
        Format::Spreadsheet.write_batch(&numbers, &mut table)?;
        self.save(&format!("{stem}{suffix}"), &picture)?;
        self.save(&format!("{stem}.csv"), &table)
    }
}
