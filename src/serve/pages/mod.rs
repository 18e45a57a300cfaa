//! The pages, one a file, and the frame around them.

mod instance;
mod instances;
mod overview;
mod query;
mod solvers;

use askama::Template;
use datafusion::arrow::array::RecordBatch;
use datafusion::common::ScalarValue;
use progress::DiagnosticKind;

pub(super) use instance::instance;
pub(super) use instances::instances;
pub(super) use overview::overview;
pub(super) use query::query;
pub(super) use solvers::solvers;

use super::message::{HTML, Refusal, Reply, Request, TEXT};
use crate::response::html::{Block, Item, Section};
use crate::store::Columns;
use crate::{Database, Response, Result};

const TABS: [(&str, &str); 4] =
    [("Overview", "./"), ("Instances", "instances"), ("Solvers", "solvers"), ("Query", "query")];

#[derive(Default, Template)]
#[template(path = "page.html")]
struct Page<'a> {
    tab: &'a str,
    title: &'a str,
    /// Of the store. With one, the page shows itself anew when that changes.
    revision: Option<String>,
    /// What another template has rendered. It stays when the page shows itself anew.
    form: String,
    sections: Vec<Section>,
    /// What another template has rendered.
    rest: String,
}

impl Page<'_> {
    fn reply(self) -> Result<Reply, Refusal> {
        Ok(Reply::new(HTML, self.render()?))
    }

    /// With `sections`, or else with what is wrong with the visitor's choice, below the form that has it.
    fn reply_with(self, sections: Result<Vec<Section>>) -> Result<Reply, Refusal> {
        match sections.map_err(Refusal::from) {
            Ok(sections) => Page { sections, ..self }.reply(),
            Err(Refusal(status, why)) => {
                let page = Page { sections: vec![Section::new("", [Block::Code(why)])], ..self };
                Ok(Reply { status: status.as_u16(), ..page.reply()? })
            }
        }
    }
}

/// JSON for a program, and a page for a person.
pub(super) fn refusing(request: &Request, Refusal(status, why): Refusal) -> Reply {
    let reply = match request.path.starts_with("api/") {
        true => Reply::new("application/json", serde_json::json!({ "error": why }).to_string()),
        false => refusal(request, &why).unwrap_or_else(|_| Reply::new(TEXT, why)),
    };
    Reply { status: status.as_u16(), ..reply }
}

/// The page that says why `request` gets no answer. A query stays in its editor.
fn refusal(request: &Request, why: &str) -> Result<Reply, Refusal> {
    if request.path == "query" {
        return query::refusal(request, why);
    }
    Page {
        title: "That did not work",
        sections: vec![Section::new("", [Block::Code(why.into())])],
        ..Page::default()
    }
    .reply()
}

fn sql_with(
    database: &Database,
    sql: &str,
    parameters: impl IntoIterator<Item = impl Into<ScalarValue>>,
) -> Result<RecordBatch> {
    database.stream_sql_with(sql, Vec::from_iter(parameters.into_iter().map(Into::into)))?.into_batch()
}

fn texts(batch: &RecordBatch, column: &str) -> Vec<String> {
    (0..batch.num_rows()).filter_map(batch.texts(column)).map(String::from).collect()
}

/// The solvers that have runs in `mode`.
fn solver_names(database: &Database, mode: &str) -> Result<Vec<String>> {
    Ok(texts(
        &sql_with(database, "SELECT DISTINCT solver FROM outcomes WHERE mode = ? ORDER BY 1", [mode])?,
        "solver",
    ))
}

/// What a call has said beside its result.
fn remarks(response: &Response) -> Vec<Block> {
    let block = |own: &progress::Diagnostic| match own.kind {
        DiagnosticKind::Note => Block::Paragraph(vec![Item::text(&own.message).of_class("faint")]),
        _ => Block::Warning(own.message.clone()),
    };
    response.diagnostics.iter().take(20).map(block).collect()
}

/// The pictures that a call has drawn.
fn figures(response: &Response) -> impl Iterator<Item = Block> {
    let pictures = response.contents.iter().filter(|(path, _)| super::api::has_extension(path, "svg"));
    // Only `plot` writes these, but an instance whose own name ends so must not pass for one.
    let drawn = pictures.filter(|(path, _)| !path.starts_with("smtfiles") && !path.starts_with("files"));
    drawn.take(12).map(|(_, svg)| Block::Figure(String::from_utf8_lossy(svg).into()))
}

fn size(bytes: i64) -> String {
    let units = [(1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB")];
    let fitting = units.into_iter().find(|&(unit, _)| bytes >= unit);
    fitting.map_or_else(
        || format!("{bytes} B"),
        |(unit, name)| format!("{:.1} {name}", bytes as f64 / unit as f64),
    )
}
