//! All that the store knows of one instance.

use askama::Template;
use axum::http::StatusCode;
use datafusion::arrow::array::RecordBatch;
use indexmap::IndexMap;

use super::{Page, size, sql_with};
use crate::qlang::quoted;
use crate::response::cells::each_row;
use crate::response::html::{Block, Item, Section, Table};
use crate::serve::highlight;
use crate::serve::links::{self, address, changed};
use crate::serve::message::{Refusal, Reply, Request};
use crate::store::{self, Columns};
use crate::{Database, Result};

const HEADER: [&str; 13] = [
    "logic",
    "needed_logic",
    "division",
    "status",
    "smt_lib_version",
    "dialect",
    "category",
    "license",
    "generated_by",
    "generated_on",
    "generator",
    "application",
    "target_solver",
];

/// A list on this page has at most this many rows.
const MOST_ROWS: usize = 200;

/// Of a model or an output, at most this many characters are shown.
const LONGEST_TEXT: usize = 20_000;

const RUNS: &str = "SELECT r.*, o.wrong FROM runs r LEFT JOIN (SELECT solver, version, mode, bool_or(wrong) AS wrong FROM outcomes \
    WHERE formula = $1 GROUP BY 1, 2, 3) o USING (solver, version, mode) WHERE r.formula = $1 AND r.mode <> 'checkpoint' ORDER BY r.solver, started DESC";

/// The cells of one row that are not empty, by their column.
type Record = IndexMap<String, String>;

struct Source {
    links: Vec<Item>,
    spans: Vec<(&'static str, String)>,
}

#[derive(Template)]
#[template(path = "instance.html")]
struct Parts {
    facts: Vec<Section>,
    runs: Vec<(Vec<Item>, Section)>,
    source: Option<Source>,
    graphs: Vec<(&'static str, String)>,
    lists: Vec<Section>,
}

fn records(batch: &RecordBatch) -> Result<Vec<Record>> {
    let (schema, mut records) = (batch.schema(), Vec::new());
    each_row(&batch.slice(0, batch.num_rows().min(MOST_ROWS)), |cells| {
        let filled = schema.fields().iter().zip(cells).filter(|(_, cell)| !cell.is_empty());
        records.push(filled.map(|(field, cell)| (field.name().clone(), cell.clone())).collect());
        Ok(())
    })?;
    Ok(records)
}

/// The name of a column of `instances`, with its meaning as its tooltip.
fn explained(column: &str) -> Item {
    let about =
        store::Table::Instances.columns().iter().find(|own| own.name == column).map(|own| own.about.clone());
    Item { about, ..Item::text(column).of_class("faint") }
}

fn pairs(title: &str, header: [&str; 2], rows: Vec<Vec<Item>>) -> Section {
    Section::new(
        title,
        (!rows.is_empty()).then(|| Block::Table(Table { header: header.map(Item::text).into(), rows })),
    )
}

fn facts(own: &Record) -> Vec<Section> {
    let row = |column: &str| Some(vec![explained(column), Item::text(own.get(column)?).of_class("long")]);
    let features = store::Table::Features.columns()[1..].iter().map(|column| column.name.as_str());
    let has_strings = own.get("has_strings").is_some_and(|value| value == "true");
    let fragment = |(column, value): (&String, &String)| {
        let name = column.strip_prefix("is_").or(column.strip_prefix("has_"))?;
        match (value.as_str(), own.get(&format!("why_not_{name}"))) {
            ("true", _)
                if column != "has_content"
                    && (has_strings || !["quadratic", "upper_bounded", "positive"].contains(&name)) =>
            {
                Some(vec![explained(column), Item::text("yes").of_class("good")])
            }
            (_, Some(why)) if has_strings => {
                Some(vec![explained(column), Item::text(format!("no: {why}")).of_class("long")])
            }
            _ => None,
        }
    };
    let mut header = pairs(
        "Header",
        ["field", "value"],
        HEADER.into_iter().chain(["why_printed"]).filter_map(row).collect(),
    );
    header.blocks.extend(own.get("source").map(|source| Block::Code(plot::shortened(source.trim(), 1500))));
    let fragments = pairs("Fragments", ["property", "holds"], own.iter().filter_map(fragment).collect());
    let counts = features.filter_map(|column| {
        let hundredths = (own.get(column)?.parse::<f64>().ok()? * 100.0).round();
        let shown = Item::text((hundredths / 100.0).to_string()).of_class("number");
        (hundredths != 0.0).then(|| vec![explained(column), shown])
    });
    vec![header, fragments, pairs("Facts", ["feature", "value"], counts.collect())]
}

/// The command that does `run` again.
fn command_line(name: &str, run: &Record) -> Option<String> {
    let place = quoted(name);
    let mut words = match (run.get("version").and(run.get("solver"))?.as_str(), run.get("mode")?.as_str()) {
        (solver, "plain") => vec!["smtquery", "smtsolver", solver, name],
        (solver, mode) => {
            let all = match mode {
                "first" => "--first-query",
                "incremental" => "--incremental",
                _ => "--each-query",
            };
            vec!["smtquery", "solve", "--rerun", all, "--solvers", solver, "--from", &place]
        }
    };
    let flags = [
        ("time_limit", "--timeout"),
        ("cpu_limit", "--cpu-timeout"),
        ("query_limit", "--query-timeout"),
        ("memory_limit", "--memory"),
        ("rlimit", "--rlimit"),
        ("input", "--input"),
    ];
    let stated = flags
        .into_iter()
        .filter_map(|(column, flag)| Some([flag, run.get(column).filter(|&value| value != "adapted")?]));
    words.extend(stated.flatten());
    shlex::try_join(words).ok()
}

fn run(name: &str, run: &Record) -> (Vec<Item>, Section) {
    let is = |column: &str| run.get(column).is_some_and(|value| value == "true");
    let result = run.get("result").map_or("", String::as_str);
    let is_decided = results::Answer::named(result).is_some_and(results::Answer::is_decided);
    let class = if is("wrong") {
        "bad"
    } else if is_decided {
        "good"
    } else {
        "faint"
    };
    let seconds =
        run.get("seconds").and_then(|own| own.parse::<f64>().ok()).map(|seconds| format!("{seconds:.3} s"));
    let marks = ["wrong", "outdated", "starved"].into_iter().filter(|mark| is(mark)).map(String::from);
    let marks = run
        .get("mode")
        .filter(|&mode| mode != "plain")
        .cloned()
        .into_iter()
        .chain(run.get("model_check").map(|check| format!("model {check}")))
        .chain(marks);
    let summary = [
        Item::text(run.get("solver").map_or("", String::as_str)),
        Item::text(result).of_class(class),
        Item::text(seconds.unwrap_or_default()),
    ];
    let settings = [
        "version",
        "arguments",
        "time_limit",
        "cpu_seconds",
        "peak_memory",
        "input",
        "edits",
        "signal",
        "model_checker",
        "why_unchecked",
    ];
    let settings = settings
        .into_iter()
        .filter_map(|column| Some(Item::text(format!("{column} {}", run.get(column)?)).of_class("chip")));
    let texts = [
        ("To repeat it:", command_line(name, run)),
        ("Refused settings:", run.get("refusals").cloned()),
        ("Model:", run.get("model").cloned()),
        ("Output:", run.get("output").cloned()),
    ];
    let texts = texts.into_iter().filter_map(|(label, text)| {
        Some([Block::words(label), Block::Code(plot::shortened(&text?, LONGEST_TEXT))])
    });
    let blocks = [Block::Paragraph(settings.collect())].into_iter().chain(texts.flatten());
    (
        summary.into_iter().chain(marks.map(|mark| Item::text(mark).of_class("chip"))).collect(),
        Section::new("", blocks),
    )
}

fn source(script: &[u8], name: &str, request: &Request) -> Source {
    let count = highlight::piece_count(script);
    let number = request.ordinal("piece").min(count);
    let (spans, line) = highlight::piece(script, number - 1);
    let mut links = vec![
        Item::text(size(script.len() as i64)),
        Item::text("Download").to(address("source", [("name", name)])).of_class("chip"),
    ];
    links.extend((count > 1).then(|| Item::text(format!("Piece {number} of {count}, from line {line}."))));
    let others =
        [("First", 1), ("← Previous", number - 1), ("Next →", number + 1), ("Last", count)].into_iter();
    let link = |(shown, to): (&str, usize)| {
        Item::text(shown)
            .to(changed("instance", request, &[("piece", &to.to_string())]) + "#source")
            .of_class("chip")
    };
    links.extend(others.filter(|&(_, to)| to != number && (1..=count).contains(&to)).map(link));
    Source { links, spans }
}

fn list(title: &str, rows: &RecordBatch) -> Result<Section> {
    let table = links::with_instances(Table::of(&rows.slice(0, rows.num_rows().min(MOST_ROWS)))?);
    let remark =
        (rows.num_rows() > MOST_ROWS).then(|| Block::words(format!("These are the first {MOST_ROWS}.")));
    Ok(Section::new(title, (rows.num_rows() > 0).then_some(Block::Table(table)).into_iter().chain(remark)))
}

pub(crate) fn instance(database: &Database, request: &Request) -> Result<Reply, Refusal> {
    let name = request.get("name").unwrap_or_default();
    let found = sql_with(database, "SELECT * FROM instances WHERE name = ?", [name])?;
    let own = records(&found)?
        .pop()
        .ok_or_else(|| Refusal(StatusCode::NOT_FOUND, format!("the store has no instance `{name}`")))?;
    let (formula, shape) = (found.ints("formula")(0), found.texts("shape_hash")(0));
    let queries = "SELECT query, status, assertions, assumptions, level, line FROM queries WHERE formula = ? ORDER BY query LIMIT 201";
    let duplicates = "SELECT name, formula = $2 AS same_bytes FROM instances WHERE shape_hash = $1 AND name <> $3 ORDER BY name LIMIT 201";
    let ((queries, duplicates), (runs, script)) = rayon::join(
        || {
            (
                sql_with(database, queries, [formula]),
                sql_with(
                    database,
                    duplicates,
                    [datafusion::common::ScalarValue::from(shape), formula.into(), name.into()],
                ),
            )
        },
        || (sql_with(database, RUNS, [formula]), database.source(name)),
    );
    let graph = |extractor: &str| {
        address("api/qlang", [("q", format!("Extract {extractor} From {}", quoted(name)).as_str())])
    };
    let graphs = [("Syntax tree", graph("SMTPlot")), ("Variables and assertions", graph("VarDepPlot"))];
    let parts = Parts {
        facts: facts(&own),
        runs: records(&runs?)?.iter().map(|record| run(name, record)).collect(),
        source: script.as_ref().ok().map(|script| source(script, name, request)),
        graphs: graphs.into_iter().filter(|_| script.is_ok() && shape.is_some()).collect(),
        lists: vec![list("Queries", &queries?)?, list("Duplicates", &duplicates?)?],
    };
    let places = [("set", "benchmark"), ("logic", "logic"), ("family", "family")].into_iter().filter_map(
        |(parameter, column)| {
            let value = own.get(column)?;
            Some(
                Item::text(format!("{parameter} {value}"))
                    .to(address("instances", [(parameter, value.as_str())]))
                    .of_class("chip"),
            )
        },
    );
    let faults = own
        .get("error")
        .map(|error| format!("The file cannot be read: {error}"))
        .into_iter()
        .chain(script.err().map(|why| format!("There is no source: {why}.")));
    let sections = vec![Section::new(
        "",
        [Block::Paragraph(places.collect())].into_iter().chain(faults.map(Block::Warning)),
    )];
    Page { tab: "Instances", title: name, sections, rest: parts.render()?, ..Page::default() }.reply()
}
