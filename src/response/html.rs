//! The parts of a page that `Report` and the web pages share. Their templates escape every text.

use askama::Template;
use datafusion::arrow::array::RecordBatch;
use plot::printable;

use super::cells::each_row;
use crate::error::{Error, Result};

pub(crate) const STYLE: &str = include_str!("../../templates/style.css");

/// A cell shows no more characters than this.
const LONGEST_CELL: usize = 2000;
const LONGEST_UNBROKEN: usize = 80;

impl From<askama::Error> for Error {
    fn from(error: askama::Error) -> Error {
        Error::failed(error)
    }
}

/// Some text, which may be a link.
#[derive(Debug, Clone, Default)]
pub(crate) struct Item {
    pub(crate) text: String,
    pub(crate) address: Option<String>,
    /// Its tooltip.
    pub(crate) about: Option<String>,
    /// A class of the style sheet.
    pub(crate) class: &'static str,
}

impl Item {
    pub(crate) fn is_number(&self) -> bool {
        self.class == "number"
    }

    pub(crate) fn text(text: impl AsRef<str>) -> Item {
        Item { text: printable(&plot::shortened(text.as_ref(), LONGEST_CELL)).into(), ..Item::default() }
    }

    /// A text of several lines keeps them, and a long one may be broken.
    fn cell(text: &str, class: &'static str) -> Item {
        if text.trim_end().contains('\n') {
            let text = plot::shortened(text, LONGEST_CELL);
            let text = Vec::from_iter(text.lines().map(printable)).join("\n");
            return Item { text, class: "lines", ..Item::default() };
        }
        Item::text(text).of_class(if text.len() > LONGEST_UNBROKEN { "long" } else { class })
    }

    pub(crate) fn count(count: i64) -> Item {
        Item { text: with_commas(count), class: "number", ..Item::default() }
    }

    pub(crate) fn to(self, address: String) -> Item {
        Item { address: Some(address), ..self }
    }

    pub(crate) fn of_class(self, class: &'static str) -> Item {
        Item { class, ..self }
    }
}

/// `1234567` as `1,234,567`.
pub(crate) fn with_commas(count: i64) -> String {
    let digits = count.unsigned_abs().to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    format!("{}{}", if count < 0 { "-" } else { "" }, groups.join(","))
}

#[derive(Debug, Default, Template)]
#[template(path = "table.html")]
pub(crate) struct Table {
    pub(crate) header: Vec<Item>,
    /// A row may have more items than the header. Those share its last cell.
    pub(crate) rows: Vec<Vec<Item>>,
}

impl Table {
    pub(crate) fn of(batch: &RecordBatch) -> Result<Table> {
        let schema = batch.schema();
        let classes: Vec<_> = schema
            .fields()
            .iter()
            .map(|field| if field.data_type().is_numeric() { "number" } else { "" })
            .collect();
        let header = schema
            .fields()
            .iter()
            .zip(&classes)
            .map(|(field, class)| Item::text(field.name()).of_class(class));
        let mut table = Table { header: header.collect(), rows: Vec::new() };
        each_row(batch, |cells| {
            table
                .rows
                .push(cells.iter().zip(&classes).map(|(cell, class)| Item::cell(cell, class)).collect());
            Ok(())
        })?;
        Ok(table)
    }

    fn cells<'a>(&self, row: &'a [Item]) -> impl Iterator<Item = &'a [Item]> + use<'a> {
        let (single, last) = row.split_at(self.header.len().saturating_sub(1).min(row.len()));
        single.chunks(1).chain([last])
    }
}

#[derive(Debug)]
pub(crate) enum Block {
    Paragraph(Vec<Item>),
    Warning(String),
    Code(String),
    /// Why a request has no answer.
    Fault(String),
    Table(Table),
    /// SVG that the crate `plot` has drawn.
    Figure(String),
}

impl Block {
    pub(crate) fn words(text: impl AsRef<str>) -> Block {
        Block::Paragraph(vec![Item::text(text)])
    }
}

#[derive(Debug, Template)]
#[template(path = "section.html")]
pub(crate) struct Section {
    /// It may be empty.
    pub(crate) title: String,
    pub(crate) blocks: Vec<Block>,
}

impl Section {
    pub(crate) fn new(title: &str, blocks: impl IntoIterator<Item = Block>) -> Section {
        Section { title: title.into(), blocks: blocks.into_iter().collect() }
    }
}
