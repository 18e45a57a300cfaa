//! The pages, one a file, and the frame around them.

mod disputes;
mod instance;
mod instances;
mod overview;
mod query;
mod solvers;

use askama::Template;
use datafusion::arrow::array::RecordBatch;
use datafusion::common::ScalarValue;
pub(super) use instance::instance;
pub(super) use instances::instances;
pub(super) use overview::overview;
use progress::DiagnosticKind;
pub(super) use query::query;
use results::Purpose;
pub(super) use solvers::solvers;

use super::message::{HTML, Refusal, Reply, Request, TEXT, without_flags};
use crate::response::html::{Block, Item, Section, with_commas};
use crate::store::Columns;
use crate::{Database, Response, Result};

const TABS: [(&str, &str); 4] =
    [("Overview", "./"), ("Instances", "instances"), ("Solvers", "solvers"), ("Query", "query")];

const MOST_REMARKS: usize = 20;

#[derive(Default, Template)]
#[template(path = "page.html")]
struct Page<'a> {
    /// What leads from its address up to that of the overview.
    root: String,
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
                let page = Page { sections: vec![Section::new("", [Block::Fault(why)])], ..self };
                Ok(Reply { status: status.as_u16(), ..page.reply()? })
            }
        }
    }
}

/// JSON for a program, and a page for a person.
pub(super) fn refusing(request: &Request, Refusal(status, why): Refusal) -> Reply {
    let reply = match request.path.starts_with("api/") && !request.accept.contains("text/html") {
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
        root: "../".repeat(request.path.matches('/').count()),
        title: "That did not work",
        sections: vec![Section::new("", [Block::Fault(why.into())])],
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

/// The solvers that have runs in the mode of `request`.
fn solver_names(database: &Database, request: &Request) -> Result<Vec<String>> {
    let purpose = request.get("mode").and_then(Purpose::named).unwrap_or_default();
    database.stored_solvers(purpose)
}

/// What a call has said beside its result.
fn remarks(response: &Response) -> Vec<Block> {
    let block = |diagnostic: &progress::Diagnostic| match diagnostic.kind {
        DiagnosticKind::Note => {
            Block::Paragraph(vec![Item::text(without_flags(&diagnostic.message)).of_class("faint")])
        }
        _ => Block::Warning(without_flags(&diagnostic.message)),
    };
    let shown = response.diagnostics.iter().take(MOST_REMARKS).map(block);
    shown.chain(cut(MOST_REMARKS, response.diagnostics.len(), "remarks", [])).collect()
}

/// Says that only `shown` of `all` things are there, if that is so. `rest` leads to the others.
fn cut(shown: usize, all: usize, things: &str, rest: impl IntoIterator<Item = Item>) -> Option<Block> {
    let [first, total] = [shown, all].map(|count| with_commas(count as i64));
    let words = Item::text(format!("The first {first} of {total} {things}."));
    (all > shown).then(|| Block::Paragraph([words].into_iter().chain(rest).collect()))
}

fn chip(text: impl AsRef<str>, address: String) -> Item {
    Item::text(text).to(address).of_class("chip")
}

/// The pictures that a call has drawn.
fn figures(response: &Response) -> impl Iterator<Item = Block> {
    let pictures = response.contents.iter().filter(|(path, _)| super::api::has_extension(path, "svg"));
    // Only `plot` writes these, but an instance whose own name ends so must not pass for one.
    let drawn = pictures.filter(|(path, _)| !path.starts_with("smtfiles") && !path.starts_with("files"));
    drawn.map(|(_, svg)| Block::Figure(String::from_utf8_lossy(svg).into()))
}

fn duration(seconds: f64) -> String {
    match seconds {
        ..1.0 => format!("{:.0} ms", seconds * 1000.0),
        ..100.0 => format!("{seconds:.2} s"),
        _ => format!("{seconds:.0} s"),
    }
}

/// `1 instance`, `2,000 instances`.
fn instances_in_words(count: i64) -> String {
    format!("{} {}", with_commas(count), if count == 1 { "instance" } else { "instances" })
}
