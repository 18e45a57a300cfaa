//! The console for QLANG and SQL.

use std::ops::Range;

use askama::Template;
use results::Purpose;

use super::{Page, chip, cut, figures, remarks};
use crate::response::html::{Block, Item, Section, Table, with_commas};
use crate::serve::api::{ARCHIVE, ask, first_rows};
use crate::serve::filter;
use crate::serve::form::{Field, Fields};
use crate::serve::links::{self, address};
use crate::serve::message::{Refusal, Reply, Request};
use crate::store::Columns;
use crate::{Batches, Database, Error, Response, Result, Topic};

const LANGUAGES: [(&str, &str); 2] = [("qlang", "QLANG"), ("sql", "SQL")];
const SHOWN_ROWS: usize = 200;
const SHOWN_PICTURES: usize = 12;
const SHOWN_FILES: usize = 20;

const EXAMPLES: [(&str, &str, &str); 7] = [
    ("Count a fragment", "qlang", "Extract Count From * Where isQuadratic And hasWEQ"),
    (
        "The deepest formulas",
        "sql",
        "SELECT name, depth, bytes FROM instances\nORDER BY depth DESC NULLS LAST LIMIT 20",
    ),
    ("Sizes as a histogram", "qlang", "Extract Histogram(dag_nodes) From *"),
    ("Scores by logic", "qlang", "Extract Scores From * By logic"),
    ("What no solver solves", "qlang", "Select Name, logic, bytes From * Where isUnsolved Limit 100"),
    ("A sample of each family", "qlang", "Select Name, family From * Sample 2 Per family"),
    (
        "The most common operators",
        "sql",
        "SELECT op, sum(occurrences) AS occurrences FROM nodes\nGROUP BY op ORDER BY 2 DESC LIMIT 20",
    ),
];

/// Names in groups, each group with its title.
type Names = Vec<(String, Vec<Item>)>;

#[derive(Template)]
#[template(path = "query.html")]
struct Console<'a> {
    query: &'a str,
    language: &'a str,
    fields: Fields,
    error: Option<String>,
    /// Where the error is in the query, as a browser counts characters.
    place: Option<Range<usize>>,
    result: Section,
    examples: Vec<Item>,
    /// For each language.
    names: Vec<(&'static str, Names)>,
}

/// What the side of the page lists, and what the script completes.
fn names(database: &Database) -> Result<Vec<(&'static str, Names)>> {
    let items = |topic: Topic| -> Result<Vec<(String, Item)>> {
        let batch = database.list(topic)?;
        let text = |column: &str, row| {
            batch.column_by_name(column).and_then(|_| batch.texts(column)(row)).map(String::from)
        };
        let item = |row| Item {
            about: text("about", row),
            ..Item::text(text("name", row).unwrap_or_default()).of_class("chip")
        };
        Ok((0..batch.num_rows()).map(|row| (text("table", row).unwrap_or_default(), item(row))).collect())
    };
    let columns = items(Topic::Columns)?;
    let tables = columns
        .chunk_by(|a, b| a.0 == b.0)
        .map(|group| (group[0].0.clone(), group.iter().map(|(_, item)| item.clone()).collect()));
    let mut sql: Names = tables.collect();
    let mut qlang: Names = Vec::new();
    let topics = [
        ("keywords", Topic::Keywords),
        ("predicates", Topic::Predicates),
        ("extractors", Topic::Extractors),
        ("sets", Topic::Sets),
    ];
    for (title, topic) in topics {
        let offered = items(topic)?.into_iter().map(|(_, item)| item).filter(|item| item.text != "Apply");
        qlang.push((title.into(), offered.collect()));
    }
    let solvers = database.stored_solvers(Purpose::PLAIN)?;
    qlang.push((
        "solvers".into(),
        solvers.iter().map(|name| Item::text(links::word(name)).of_class("chip")).collect(),
    ));
    qlang.extend(sql.first().map(|(_, columns)| ("columns".into(), columns.clone())));
    sql.push(("functions".into(), items(Topic::SqlFunctions)?.into_iter().map(|(_, item)| item).collect()));
    Ok(vec![("QLANG", qlang), ("SQL", sql)])
}

/// The bytes of `typed` that `error` is about. The query that was parsed may lack its comments.
fn place_of(error: &Error, typed: &str) -> Option<Range<usize>> {
    let Error::Query { query, span, .. } = error else { return None };
    let line_start = query[..span.start].rfind('\n').map_or(0, |end| end + 1);
    let start = match typed.find(query.as_str()) {
        Some(offset) => offset + span.start,
        None => typed.find(&query[line_start..span.end])? + span.start - line_start,
    };
    Some(start..start + span.len())
}

/// The first rows of one table, with links to all of them. `part` says which table that is.
fn table_blocks(
    rows: Batches,
    request: &Request,
    api: impl Fn(&[(&str, &str)]) -> String,
    part: &str,
) -> Result<[Block; 2]> {
    let (first, count) = first_rows(rows, SHOWN_ROWS.min(request.most_rows), request.most_rows)?;
    let all = with_commas(count.min(request.most_rows) as i64);
    let words = match count {
        _ if count > request.most_rows => format!("The first {} of more than {all} rows.", first.num_rows()),
        _ if count > first.num_rows() => format!("The first {} of {all} rows. All as:", first.num_rows()),
        _ => wording::counted(count, "row") + ".",
    };
    let formats = [("JSON", "json"), ("CSV", "csv"), ("Arrow", "arrow")]
        .into_iter()
        .filter(|_| count <= request.most_rows);
    let links = formats.map(|(shown, format)| chip(shown, api(&[("format", format), ("part", part)])));
    Ok([
        Block::Paragraph([Item::text(words)].into_iter().chain(links).collect()),
        Block::Table(links::with_instances(Table::of(&first)?)),
    ])
}

fn result(database: &Database, request: &Request, language: &str, query: &str) -> Result<Section> {
    let responses = ask(database, language == "sql", query, &filter::options(request)?)?;
    let are_several = responses.len() > 1;
    let mut blocks = Vec::new();
    for (number, response) in (1..).zip(responses) {
        let statement = if are_several { format!("{number}") } else { String::new() };
        let api = |more: &[(&str, &str)]| {
            let parameters = [&[("q", query), ("statement", &statement)], more].concat();
            links::with_results(&format!("api/{language}"), request, &parameters)
        };
        blocks.extend(are_several.then(|| Block::words(format!("Statement {number}:"))));
        blocks.extend(blocks_of(response, request, api)?);
    }
    Ok(Section::new("", blocks))
}

/// `api` gives the address that downloads `response`, with further parameters.
fn blocks_of(
    mut response: Response,
    request: &Request,
    api: impl Fn(&[(&str, &str)]) -> String + Copy,
) -> Result<Vec<Block>> {
    let archive = || [chip("All as an archive", api(&[("format", ARCHIVE)]))];

    let headline = response.summary.iter().flat_map(|summary| summary.lines().take(1));
    let mut blocks: Vec<Block> = headline
        .chain(response.caption.iter().flat_map(|caption| caption.lines()))
        .map(Block::words)
        .collect();
    blocks.extend(remarks(&response));
    blocks.extend(cut(SHOWN_PICTURES, figures(&response).count(), "pictures", archive()));
    blocks.extend(figures(&response).take(SHOWN_PICTURES));
    if let Some(rows) = response.rows.take() {
        blocks.extend(table_blocks(rows, request, api, "")?);
    }
    if let Some(details) = response.details.take() {
        blocks.extend(table_blocks(Batches::of(details), request, api, "details")?);
    }
    let files = response.contents.keys().take(SHOWN_FILES).map(|path| path.to_string_lossy());
    blocks.extend(cut(SHOWN_FILES, response.contents.len(), "files", archive()));
    blocks.push(Block::Paragraph(files.map(|path| chip(&path, api(&[("file", &path)]))).collect()));
    Ok(blocks)
}

fn run_fields(request: &Request) -> Fields {
    let solvers = filter::options(request).map(|options| filter::list_of(&options.solving.solvers));
    let value = solvers.unwrap_or_else(|_| request.get("solvers").unwrap_or_default().into());
    let solvers = Field::Text { label: "Solvers", name: "solvers", value, example: "the largest group" };
    Fields { fields: [solvers].into_iter().chain(Field::of_runs(request)).collect() }
}

fn page(
    request: &Request,
    names: Vec<(&'static str, Names)>,
    answer: impl FnOnce(&str, &str) -> Result<Section>,
) -> Result<Reply, Refusal> {
    // A browser sends line ends as CR LF, and counts them as one character.
    let query = &request.get("q").unwrap_or_default().replace("\r\n", "\n");
    let language = if request.get("language") == Some("sql") { "sql" } else { "qlang" };
    let example = |(title, language, query): (&str, &str, &str)| {
        Item::text(title).to(address("query", [("language", language), ("q", query)]))
    };
    let mut console = Console {
        query,
        language,
        fields: run_fields(request),
        error: None,
        place: None,
        result: Section::new("", []),
        examples: EXAMPLES.map(example).into(),
        names,
    };
    let mut status = 200;
    match (!query.is_empty()).then(|| answer(language, query)) {
        Some(Ok(result)) => console.result = result,
        Some(Err(error)) => {
            let units = |end: usize| query[..end].encode_utf16().count();
            console.place = place_of(&error, query).map(|place| units(place.start)..units(place.end));
            let Refusal(code, why) = error.into();
            console.error = Some(why);
            status = code.as_u16();
        }
        None => {}
    }
    Ok(Reply {
        status,
        ..Page { tab: "Query", title: "Query", rest: console.render()?, ..Page::default() }.reply()?
    })
}

pub(crate) fn query(database: &Database, request: &Request) -> Result<Reply, Refusal> {
    page(request, names(database)?, |language, query| result(database, request, language, query))
}

pub(super) fn refusal(request: &Request, why: &str) -> Result<Reply, Refusal> {
    page(request, Vec::new(), |_, _| Err(Error::failed(why)))
}
