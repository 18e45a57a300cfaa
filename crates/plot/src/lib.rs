//! Charts and graphs from plain numbers and labels, as SVG, PNG, PDF and DOT.
//!
//! A label is always drawn as text, whatever it holds.
//!
//! This crate must never know of formulas, solvers, stores or Arrow.

mod bars;
mod chart;
mod convert;
mod frame;
mod graph;
mod picture;
mod pie;
mod scatter;

use std::borrow::Cow;

pub use bars::bars;
pub use chart::{Axis, Series, lines};
pub use convert::{pdf, png};
pub use frame::{Look, Picture};
pub use graph::{Graph, Vertex};
pub use picture::{GREY, Mark, shortened};
pub use pie::pie;
pub use scatter::{Links, scatter};

#[derive(Debug, thiserror::Error)]
#[error("cannot draw the plot: {0}")]
pub struct DrawingFailed(String);

impl DrawingFailed {
    fn because(cause: impl ToString) -> Self {
        DrawingFailed(cause.to_string())
    }
}

type Result<T, E = DrawingFailed> = std::result::Result<T, E>;

/// `text` on one line, with nothing that a terminal or an XML reader would act on.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    if !text.contains(is_unsafe) {
        return text.into();
    }
    text.chars().map(|c| if is_unsafe(c) { c.escape_default().to_string() } else { c.into() }).collect()
}
