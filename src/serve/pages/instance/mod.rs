//! All that the store knows of one instance. What people come for stands first: the verdict, the runs and the source.

mod causes;
mod facts;
mod matches;
mod runs;
mod source;
mod verdict;

use askama::Template;
use axum::http::StatusCode;
use datafusion::arrow::array::RecordBatch;
use facts::Record;
use results::{OutcomeRow, Run};
use source::Source;

use super::{Page, chip, cut, sql_with};
use crate::qlang::quoted;
use crate::response::html::{Block, Item, Section, Table};
use crate::serve::links::{self, address};
use crate::serve::message::{Refusal, Reply, Request};
use crate::store::{Columns, rows_of};
use crate::{Database, Result};

/// A list on this page has at most this many rows.
const MOST_ROWS: usize = 200;

const NEIGHBOURS: usize = 8;

const RUNS: &str =
    "SELECT * FROM runs WHERE formula = {formula} AND mode <> 'checkpoint' ORDER BY solver, started DESC";
const QUERIES: &str = "SELECT query, line, status, assertions, assumptions, level FROM queries WHERE formula = {formula} ORDER BY query";

#[derive(Template)]
#[template(path = "instance.html")]
struct Parts {
    runs: Vec<(Vec<Item>, Section)>,
    /// They stand between the runs and the source.
    causes: Vec<Section>,
    source: Option<Source>,
    facts: Vec<Section>,
    graphs: Vec<(&'static str, String)>,
    lists: Vec<Section>,
}

/// The instance of the page.
struct Subject<'a> {
    database: &'a Database,
    name: &'a str,
    /// As SQL.
    formula: String,
}

impl Subject<'_> {
    /// `sql` has `{formula}` for the id.
    fn rows(&self, sql: &str) -> Result<RecordBatch> {
        self.database.sql(&sql.replace("{formula}", &self.formula))
    }

    fn link_to_all(&self, sql: &str) -> Item {
        chip(
            "All of them",
            address("query", [("language", "sql"), ("q", &sql.replace("{formula}", &self.formula))]),
        )
    }

    /// The first rows of `sql`, with links to their lines.
    fn list(&self, sql: &str, most: usize, things: &str) -> Result<Vec<Block>> {
        let rows = self.rows(sql)?;
        let mut table = links::with_instances(Table::of(&rows.slice(0, rows.num_rows().min(most)))?);
        let lines = table.header.iter().position(|title| title.text == "line");
        for (column, cell) in table.rows.iter_mut().flat_map(|row| row.iter_mut().enumerate()) {
            if Some(column) == lines && !cell.text.is_empty() {
                cell.address = Some(links::line(self.name, &cell.text));
            } else if cell.text == results::Standing::Wrong.name() {
                cell.class = "bad";
            }
        }
        let table = (rows.num_rows() > 0).then_some(Block::Table(table));
        Ok(table.into_iter().chain(cut(most, rows.num_rows(), things, [self.link_to_all(sql)])).collect())
    }

    fn lists(&self, shape: Option<&String>) -> Result<Vec<Section>> {
        let Some(shape) = shape else { return Ok(Vec::new()) };
        let duplicates = format!(
            "SELECT name, formula = {{formula}} AS same_bytes FROM instances WHERE shape_hash = '{shape}' ORDER BY name"
        );
        let (queries, duplicates) = rayon::join(
            || self.list(QUERIES, MOST_ROWS, "queries"),
            || self.list(&duplicates, MOST_ROWS, "instances"),
        );
        let has_others =
            |blocks: &Vec<Block>| matches!(blocks.first(), Some(Block::Table(table)) if table.rows.len() > 1);
        let mut lists = vec![("Queries", queries?), ("Instances of the same shape", duplicates?)];
        lists.retain(|(_, blocks)| has_others(blocks));
        let neighbours = self.database.neighbours(self.name, NEIGHBOURS)?;
        if neighbours.num_rows() > 0 {
            lists.push((
                "Similar instances",
                vec![Block::Table(links::with_instances(Table::of(&neighbours)?))],
            ));
        }
        Ok(lists.into_iter().map(|(title, blocks)| Section::new(title, blocks)).collect())
    }
}

/// Where it belongs, and what is amiss with its file.
fn heading(record: &Record, has_source: bool) -> Section {
    let place = |(parameter, column): (&str, &str)| {
        let value = record.get(column)?;
        Some(chip(format!("{parameter} {value}"), address("instances", [(parameter, value.as_str())])))
    };
    let places =
        [("set", "benchmark"), ("logic", "logic"), ("family", "family")].into_iter().filter_map(place);
    let mut blocks = vec![Block::Paragraph(places.collect())];
    blocks
        .extend(record.get("error").map(|error| Block::Warning(format!("The file cannot be read: {error}"))));
    blocks.extend((!has_source).then(|| Block::Warning("The store does not have its file.".into())));
    Section::new("", blocks)
}

pub(crate) fn instance(database: &Database, request: &Request) -> Result<Reply, Refusal> {
    let name = request.get("name").unwrap_or_default();
    let found = sql_with(database, "SELECT * FROM instances WHERE name = ?", [name])?;
    let record = facts::record(&found)?
        .ok_or_else(|| Refusal(StatusCode::NOT_FOUND, format!("the store has no instance `{name}`")))?;
    let formula = found.ints("formula")(0);
    let subject = Subject { database, name, formula: formula.map_or("NULL".into(), |id| id.to_string()) };

    let ((lists, script), (runs, outcomes)) = rayon::join(
        || (subject.lists(record.get("shape_hash")), database.source(name).ok()),
        || {
            (
                subject.rows(RUNS),
                subject.rows("SELECT * FROM outcomes WHERE formula = {formula} ORDER BY solver"),
            )
        },
    );
    let runs = runs?;
    let runs: Vec<Run> = rows_of(&runs)?
        .iter()
        .map(results::RunRow::run)
        .collect::<Result<_, _>>()
        .map_err(crate::Error::failed)?;
    let outcomes = outcomes?;
    let outcomes: Vec<OutcomeRow> = rows_of(&outcomes)?;
    let builds = database.builds()?;
    let show = |run: &Run| runs::shown(database, request, name, run, &outcomes, &builds);

    let mut causes = vec![Section::new("", cut(MOST_ROWS, runs.len(), "runs", [subject.link_to_all(RUNS)]))];
    let mut core = Default::default();
    if database.has_side_runs()? {
        let (section, lines) = causes::core(&subject, request)?;
        causes.extend([causes::trials(&subject)?, causes::quantifiers(&subject)?, section]);
        core = lines;
    }
    let graph = |extractor: &str| {
        address("api/qlang", [("q", format!("Extract {extractor} From {}", quoted(name)).as_str())])
    };
    let graphs = [("Syntax tree", graph("SMTPlot")), ("Variables and assertions", graph("VarDepPlot"))];
    let dialect = record
        .get("dialect")
        .and_then(|name| smtlib::Dialect::named(name))
        .unwrap_or(smtlib::Dialect::Standard);
    let parts = Parts {
        runs: runs.iter().take(MOST_ROWS).map(show).collect(),
        causes,
        source: script.as_ref().map(|script| source::source(script, dialect, name, request, &core)),
        facts: facts::facts(&record),
        graphs: graphs
            .into_iter()
            .filter(|_| script.is_some() && record.contains_key("shape_hash"))
            .collect(),
        lists: lists?,
    };
    let sections = vec![heading(&record, script.is_some()), verdict::verdict(&subject, &outcomes)?];
    Page { tab: "Instances", title: name, sections, rest: parts.render()?, ..Page::default() }.reply()
}
