//! Plots and graphs as files.

use datafusion::arrow::array::RecordBatch;
use plot::Graph;

use super::Job;
use crate::error::Result;
use crate::response::{Format, Response};

/// The kind of file for plots.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, clap::ValueEnum)]
#[non_exhaustive]
pub enum Image {
    /// A vector picture
    #[default]
    Svg,
    /// A picture in pixels
    Png,
}

/// The suffix of a file's name, and its content.
pub(super) type File = (&'static str, Vec<u8>);

impl Image {
    fn encode(self, svg: String) -> Result<File> {
        Ok(match self {
            Image::Svg => (".svg", svg.into_bytes()),
            Image::Png => (".png", plot::png(&svg)?),
        })
    }

    /// The picture of `graph`, and its DOT file.
    pub(super) fn files_of(self, graph: &Graph, title: &str, subtitle: &str) -> Result<Vec<File>> {
        Ok(vec![self.encode(graph.svg(title, subtitle)?)?, (".dot", graph.dot(title).into_bytes())])
    }
}

/// A plot with the numbers that it shows.
pub(super) struct Plot {
    pub(super) svg: String,
    pub(super) numbers: RecordBatch,
}

impl Job<'_> {
    pub(super) fn save_plot(&self, stem: &str, plot: Option<Plot>) -> Result<Response> {
        let Some(Plot { svg, numbers }) = plot else { return self.nothing() };
        let ((suffix, picture), mut table) = (self.image.encode(svg)?, Vec::new());
        Format::Spreadsheet.write_batch(&numbers, &mut table)?;
        let picture = self.files.write(&[&format!("{stem}{suffix}")], &picture)?;
        Ok(Response::of_files(vec![picture, self.files.write(&[&format!("{stem}.csv")], &table)?]))
    }
}
