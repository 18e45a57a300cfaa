//! A picture in SVG as a PNG or a PDF. Both use the font that the program carries.

use std::sync::{Arc, LazyLock};

use krilla::geom::Size;
use krilla::page::PageSettings;
use krilla_svg::{SurfaceExt, SvgSettings};
use resvg::{tiny_skia, usvg};

use crate::{DrawingFailed, Result};

/// A PNG has twice the size of the SVG, unless it would then have more pixels than this.
const MAX_PIXELS: f32 = 64e6;

/// A PDF measures in points, and an SVG in pixels of 1/96 inch.
const POINTS_PER_PIXEL: f32 = 0.75;

fn parsed(svg: &str) -> Result<usvg::Tree> {
    static FONTS: LazyLock<Arc<usvg::fontdb::Database>> = LazyLock::new(|| {
        let mut fonts = usvg::fontdb::Database::new();
        fonts.load_font_data(dejavu::sans::regular().into());
        fonts.into()
    });
    let options = usvg::Options { fontdb: FONTS.clone(), ..usvg::Options::default() };
    usvg::Tree::from_str(svg, &options).map_err(DrawingFailed::because)
}

fn has_no_area() -> DrawingFailed {
    DrawingFailed::because("the plot has no area")
}

pub fn png(svg: &str) -> Result<Vec<u8>> {
    let tree = parsed(svg)?;
    let width = tree.size().width();
    let height = tree.size().height();
    let scale = (MAX_PIXELS / (width * height)).sqrt().min(2.0);
    let pixels = tiny_skia::Pixmap::new((width * scale) as u32, (height * scale) as u32);
    let mut pixels = pixels.ok_or_else(has_no_area)?;
    resvg::render(&tree, tiny_skia::Transform::from_scale(scale, scale), &mut pixels.as_mut());
    pixels.encode_png().map_err(DrawingFailed::because)
}

/// One page of the size of the picture. Its text stays text, and the font is embedded.
pub fn pdf(svg: &str) -> Result<Vec<u8>> {
    let tree = parsed(svg)?;
    let size = Size::from_wh(tree.size().width() * POINTS_PER_PIXEL, tree.size().height() * POINTS_PER_PIXEL);
    let size = size.ok_or_else(has_no_area)?;
    let mut document = krilla::Document::new();
    let mut page = document.start_page_with(PageSettings::new(size));
    let mut surface = page.surface();
    surface.draw_svg(&tree, size, SvgSettings::default()).ok_or_else(has_no_area)?;
    surface.finish();
    page.finish();
    document.finish().map_err(|cause| DrawingFailed::because(format!("{cause:?}")))
}
