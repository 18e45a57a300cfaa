//! Plots and graphs as files.

use datafusion::arrow::array::RecordBatch;
use plot::{Graph, Look, Picture};
use serde_json::Value;

use super::Job;
use super::groups::Key;
use crate::error::{Error, Result};
use crate::response::{Format, Response};
use crate::store::Kind;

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
    /// Gives the address that the point of an instance links to.
    pub(crate) link: Option<fn(&str) -> String>,
}

impl Style {
    pub(crate) fn look(&self, title: &str, subtitle: &str) -> Look {
        let (title, subtitle) = self.title.as_deref().map_or((title, subtitle), |own| (own, ""));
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
    /// The numbers that it shows.
    pub(crate) records: Vec<Value>,
}

impl Job<'_> {
    /// One picture of all `panels`, of which there must be some.
    pub(crate) fn picture(&self, mut panels: Vec<(Key, Panel)>) -> Result<Picture> {
        if let Some((_, only)) = panels.pop_if(|(key, _)| key.0.is_empty()) {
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

    /// Writes the picture of `panels`, and their records under `columns`.
    pub(crate) fn save_panels(
        &self,
        stem: &str,
        columns: &[(&str, Kind)],
        mut panels: Vec<(Key, Panel)>,
    ) -> Result<Response> {
        if panels.is_empty() {
            return self.nothing();
        }
        let records = panels
            .iter_mut()
            .flat_map(|(key, panel)| panel.records.drain(..).map(|record| key.before(record)));
        let numbers = self.grouping.table(columns, records)?;
        self.save_plot(stem, &self.picture(panels)?, &numbers)
    }

    pub(crate) fn save_plot(&self, stem: &str, picture: &Picture, numbers: &RecordBatch) -> Result<Response> {
        let (suffix, picture) = self.style.encode(picture)?;
        let mut table = Vec::new();
        Format::Csv.write_batch(numbers, &mut table)?;
        let picture = self.files.write(&[&format!("{stem}{suffix}")], &picture)?;
        Ok(Response::of_files(vec![picture, self.files.write(&[&format!("{stem}.csv")], &table)?]))
    }
}
