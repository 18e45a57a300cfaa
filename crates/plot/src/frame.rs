//! What stands around a drawing: its title and its legend. Several drawings can stand side by side as panels.

use html_escape::{encode_double_quoted_attribute, encode_text};
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use crate::picture::{Area, Drawn, Mark, Point, shortened, text, width};
use crate::{DrawingFailed, Result, printable};

/// The height of a line of the legend.
const LINE: i32 = 24;

/// The size of its letters, and its height, where it stands below a chart of a given size.
const TIGHT_LETTERS: i32 = 12;
const TIGHT_LINE: i32 = 16;

/// A chart that is asked to be smaller than this is drawn at this size and scaled down, text and all.
const SMALLEST_CHART: Point = (400, 220);

/// What the user may choose of any picture. An empty title or subtitle takes no room.
#[derive(Debug, Clone, Default)]
pub struct Look {
    pub title: String,
    /// What was selected.
    pub subtitle: String,
    /// Of the whole picture, in pixels.
    pub size: Option<(f64, f64)>,
}

/// A picture, with the size at which it was drawn.
pub struct Picture {
    /// The elements within `<svg>`.
    body: String,
    drawn: Point,
    shown: (f64, f64),
}

impl Picture {
    fn draw(drawn: Point, shown: Option<(f64, f64)>, draw: impl FnOnce(&Area) -> Drawn) -> Result<Picture> {
        let mut svg = String::new();
        let all = |area: Area| area.fill(&WHITE).and_then(|()| draw(&area)).and_then(|()| area.present());
        all(SVGBackend::with_string(&mut svg, (drawn.0 as u32, drawn.1 as u32)).into_drawing_area())
            .map_err(DrawingFailed::because)?;
        let body =
            svg.split_once('>').and_then(|(_, rest)| rest.rsplit_once("</svg>")).unwrap_or_default().0.into();
        Ok(Picture { body, drawn, shown: shown.unwrap_or((drawn.0.into(), drawn.1.into())) })
    }

    fn element(&self, attributes: &str) -> String {
        let Picture { body, drawn: (width, height), shown } = self;
        format!(
            "<svg width=\"{}\" height=\"{}\" viewBox=\"0 0 {width} {height}\" {attributes}>{body}</svg>\n",
            shown.0, shown.1
        )
    }

    /// Makes the pixels around `at` a link to `address`, with `name` as its tooltip.
    pub(crate) fn link(&mut self, (x, y): Point, address: &str, name: &str) {
        let address = encode_double_quoted_attribute(address);
        let name = printable(name);
        let area = format!("<circle cx=\"{x}\" cy=\"{y}\" r=\"4\" fill=\"transparent\"/>");
        self.body += &format!(
            "<a href=\"{address}\" tabindex=\"-1\"><title>{}</title>{area}</a>\n",
            encode_text(&name)
        );
    }

    pub fn svg(&self) -> String {
        self.element("xmlns=\"http://www.w3.org/2000/svg\"")
    }
}

impl Look {
    fn subtitle(&self) -> String {
        shortened(&self.subtitle.split_whitespace().collect::<Vec<_>>().join(" "), 110)
    }

    fn heading_size(&self) -> Point {
        let lines = [(&self.title, 38), (&self.subtitle, 20)];
        let height: i32 = lines.iter().filter(|(line, _)| !line.is_empty()).map(|(_, height)| height).sum();
        (width(&self.title, 19).max(width(&self.subtitle(), 12)) + 32, height + 6)
    }

    /// A line that is too long for the picture gets smaller letters.
    fn draw_heading(&self, area: &Area) -> Drawn {
        let room = area.dim_in_pixel().0 as i32 - 32;
        let bottom = self.heading_size().1;
        let lines = [(self.title.clone(), 22, 19), (self.subtitle(), bottom - 17, 12)];
        lines.iter().filter(|(line, ..)| !line.is_empty()).try_for_each(|(line, y, pixels)| {
            text(area, line, (16, *y), (*pixels).min(pixels * room / width(line, *pixels)), HPos::Left)
        })
    }

    /// How many panels stand in a row.
    fn columns(panels: usize) -> usize {
        (panels as f64).sqrt().ceil() as usize
    }

    /// The look of one of so many `panels`.
    pub fn of_panel(&self, title: String, panels: usize) -> Look {
        let columns = Look::columns(panels);
        let rows = panels.div_ceil(columns);
        let (width, height) = self.size.unwrap_or((520.0 * columns as f64, 460.0 * rows as f64));
        Look { title, subtitle: String::new(), size: Some((width / columns as f64, height / rows as f64)) }
    }

    /// `panels` in rows below the heading.
    pub fn around_panels(&self, panels: &[Picture]) -> Result<Picture> {
        let columns = Look::columns(panels.len()).max(1);
        let top = self.heading_size().1;
        let largest =
            |side: fn(Point) -> i32| panels.iter().map(|panel| side(panel.drawn)).max().unwrap_or(0);
        let width = largest(|size| size.0);
        let height = largest(|size| size.1);
        let drawn = (width * columns as i32, top + height * panels.len().div_ceil(columns) as i32);
        let mut whole = Picture::draw(drawn, self.size, |area| self.draw_heading(area))?;
        for (index, panel) in panels.iter().enumerate() {
            let x = width * (index % columns) as i32;
            let y = top + height * (index / columns) as i32;
            let panel = Picture {
                body: panel.body.clone(),
                drawn: panel.drawn,
                shown: (width.into(), height.into()),
            };
            whole.body += &panel.element(&format!("x=\"{x}\" y=\"{y}\""));
        }
        Ok(whole)
    }
}

/// How an entry of the legend is drawn.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Key {
    /// With its opacity.
    Mark(Mark, f64),
    Line(Mark),
}

pub(crate) struct Frame<'a> {
    pub look: &'a Look,
    pub legend: Vec<(String, Key)>,
    /// Of the drawing itself, unless the look has a size.
    pub size: Point,
    /// The drawing fills whatever room it gets. Any other is scaled to the size of the look.
    pub stretches: bool,
}

/// A legend of plain marks.
pub(crate) fn marks(legend: impl IntoIterator<Item = (String, Mark)>) -> Vec<(String, Key)> {
    legend.into_iter().map(|(label, mark)| (label, Key::Mark(mark, 1.0))).collect()
}

impl Frame<'_> {
    /// Where each entry of a legend stands that runs on like text in so many `pixels`, and how high that makes it.
    fn flowing(widths: &[i32], pixels: i32) -> (Vec<Point>, i32) {
        let mut next = (0, 0);
        let place = |&width: &i32| {
            let here = if next.0 > 0 && next.0 + width > pixels { (0, next.1 + TIGHT_LINE) } else { next };
            next = (here.0 + width, here.1);
            here
        };
        let places: Vec<Point> = widths.iter().map(place).collect();
        let height = places.last().map_or(0, |last| last.1 + TIGHT_LINE);
        (places, height)
    }

    /// The picture, with what `draw` puts between the title and the legend.
    pub fn around(&self, draw: impl FnOnce(&Area) -> Drawn) -> Result<Picture> {
        let labels: Vec<String> = self.legend.iter().map(|(label, _)| shortened(label, 44)).collect();
        let given_size = self.look.size.filter(|_| self.stretches);
        let (letters, half_line) = if given_size.is_some() { (TIGHT_LETTERS, 12) } else { (14, 20) };
        let key_width = if matches!(self.legend.first(), Some((_, Key::Line(_)))) {
            2 * half_line + 8
        } else {
            2 * letters
        };
        let widths: Vec<i32> =
            labels.iter().map(|label| key_width + width(label, letters) + letters).collect();
        let widest = widths.iter().copied().max().unwrap_or(0);
        let (heading_width, top) = self.look.heading_size();
        let (whole, size, places): (Point, Point, Vec<Point>) = match given_size {
            // With a given size the chart gets the whole width, and the legend stands below it.
            Some((width, height)) => {
                let scale = (f64::from(SMALLEST_CHART.0.max(widest + 16)) / width).max(1.0);
                let (places, legend_height) = Frame::flowing(&widths, (width * scale) as i32 - 16);
                let around = top + legend_height + 4;
                let scale = scale.max(f64::from(around + SMALLEST_CHART.1) / height);
                let whole = ((width * scale).round() as i32, (height * scale).round() as i32);
                let first_line = top + whole.1 - around + TIGHT_LINE / 2;
                (
                    whole,
                    (whole.0, whole.1 - around),
                    places.into_iter().map(|(x, y)| (12 + x, first_line + y)).collect(),
                )
            }
            None => {
                let lines = labels.len() as i32;
                let whole =
                    ((self.size.0 + widest).max(heading_width), top + self.size.1.max(LINE * (lines + 1)));
                (whole, self.size, (1..=lines).map(|line| (self.size.0, top + LINE * line)).collect())
            }
        };
        Picture::draw(whole, self.look.size, |area| {
            self.look.draw_heading(area)?;
            for ((label, (_, key)), (left, y)) in labels.iter().zip(&self.legend).zip(places) {
                let middle = left + key_width / 2;
                match *key {
                    Key::Mark(mark, opacity) => mark.draw(area, (middle, y), 5, opacity)?,
                    Key::Line(mark) => {
                        mark.draw_line(area, vec![(middle - half_line, y), (middle + half_line, y)])?;
                        mark.draw(area, (middle, y), 4, 1.0)?;
                    }
                }
                text(area, label, (left + key_width, y), letters, HPos::Left)?;
            }
            draw(&area.clone().shrink((0, top), size))
        })
    }
}
