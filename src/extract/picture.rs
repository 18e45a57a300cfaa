//! Plots and graphs as files.

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::compute::concat_batches;
use plot::{Graph, Look, Picture};

use super::Job;
use super::groups::Key;
use crate::error::{Error, Result};
use crate::response::{Format, Response};

/// Nobody could read more in one picture.
const MOST_PANELS: usize = 100;

/// The kind of file for plots.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, clap::ValueEnum)]
#[non_exhaustive]
pub enum Image {
    /// A vector picture
    #[default]
    Svg,
    /// A picture in pixels
    Png,
    /// A vector picture with its font, for LaTeX
    Pdf,
}

/// The suffix of a file's name, and its content.
pub(crate) type File = (&'static str, Vec<u8>);

/// How the user wants pictures to be.
#[derive(Debug, Clone, Default)]
pub(crate) struct Style {
    pub(crate) image: Image,
    /// In place of our title and subtitle. If it is empty, there are none.
    pub(crate) title: Option<String>,
    pub(crate) size: Option<(f64, f64)>,
    /// Gives the address that the point of some instances links to.
    pub(crate) link: Option<fn(&[&str]) -> String>,
}

impl Style {
    pub(crate) fn look(&self, title: &str, subtitle: &str) -> Look {
        let (title, subtitle) = self.title.as_deref().map_or((title, subtitle), |chosen| (chosen, ""));
        Look { title: title.into(), subtitle: subtitle.into(), size: self.size }
    }

    pub(crate) fn encode(&self, picture: &Picture) -> Result<File> {
        Ok(match self.image {
            Image::Svg => (".svg", picture.svg().into_bytes()),
            Image::Png => (".png", plot::png(&picture.svg())?),
            Image::Pdf => (".pdf", plot::pdf(&picture.svg())?),
        })
    }

    /// The picture of `graph`, and its DOT file.
    pub(crate) fn files_of(&self, graph: &Graph, title: &str, subtitle: &str) -> Result<Vec<File>> {
        Ok(vec![
            self.encode(&graph.picture(&self.look(title, subtitle))?)?,
            (".dot", graph.dot(title).into_bytes()),
        ])
    }
}

type Draw = dyn FnOnce(&Look) -> Result<Picture, plot::DrawingFailed>;

/// A plot of one group, yet to be drawn.
pub(crate) struct Panel {
    /// What it shows, such as `Solving times`.
    pub(crate) topic: String,
    /// Of what, such as `12 instances`.
    pub(crate) subject: String,
    pub(crate) draw: Box<Draw>,
}

/// A panel with the numbers that it shows.
pub(crate) type Plotted = (Panel, RecordBatch);

impl Job<'_> {
    /// One picture of all `panels`, of which there must be some.
    pub(crate) fn picture(&self, mut panels: Vec<(Key, Panel)>) -> Result<Picture> {
        if let Some((_, only)) = panels.pop_if(|(key, _)| key.is_empty()) {
            return Ok((only.draw)(
                &self.style.look(&format!("{} of {}", only.topic, only.subject), &self.query.text),
            )?);
        }
        let count = panels.len();
        if count > MOST_PANELS {
            return Err(Error::Usage(format!(
                "`By` gives {count} groups, past the limit of {MOST_PANELS} panels in a plot"
            )));
        }
        let look = self.style.look(&panels[0].1.topic, &self.query.text);
        let draw = |(key, panel): (Key, Panel)| {
            (panel.draw)(&look.of_panel(format!("{}: {}", key.label(), panel.subject), count))
        };
        Ok(look.around_panels(&panels.into_iter().map(draw).collect::<Result<Vec<_>, _>>()?)?)
    }

    /// Writes the picture of all `groups`, and one table of their numbers.
    pub(crate) fn save_panels(&self, stem: &str, groups: Vec<(Key, Plotted)>) -> Result<Response> {
        let mut tables = Vec::new();
        let mut panels = Vec::new();
        for (key, (panel, numbers)) in groups {
            tables.push(self.grouping.with_keys(std::iter::repeat_n(&key, numbers.num_rows()), &numbers)?);
            panels.push((key, panel));
        }
        let Some(first) = tables.first() else { return self.nothing() };
        self.save_plot(stem, &self.picture(panels)?, &concat_batches(first.schema_ref(), &tables)?)
    }

    pub(crate) fn save_plot(&self, stem: &str, picture: &Picture, numbers: &RecordBatch) -> Result<Response> {
        let (suffix, picture) = self.style.encode(picture)?;
        let mut table = Vec::new();
        Format::Csv.write_batch(numbers, &mut table)?;
        let picture = self.files.write(&[&format!("{stem}{suffix}")], &picture)?;
        Ok(Response::of_files(vec![picture, self.files.write(&[&format!("{stem}.csv")], &table)?]))
    }
}
