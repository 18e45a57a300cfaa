//! The list of the instances that a filter leaves.

use askama::Template;
use datafusion::arrow::array::RecordBatch;

use super::{Page, chip, instances_in_words, remarks, solver_names, texts};
use crate::qlang::Wanted;
use crate::response::html::{Block, Item, Section, Table, with_commas};
use crate::serve::filter;
use crate::serve::form::{Field, Form};
use crate::serve::links::{self, OF_RESULTS, address, changed, word};
use crate::serve::message::{Refusal, Reply, Request};
use crate::store::rows_of;
use crate::{Database, Error, Instances, QueryOptions, Result, Topic};
use wording::size_in_words;

const COLUMNS: [&str; 8] =
    ["name", "logic", "family", "status", "bytes", "assertions", "dag_nodes", "queries"];
const PAGE_ROWS: usize = 50;

/// The fields for the set, the logic and the family. Each offers what goes with those before it.
pub(super) fn place_fields(database: &Database, request: &Request) -> Result<Vec<Field>> {
    let field = |(label, (name, values))| Field::choice(label, name, request.get(name), Some("any"), values);
    let choices = ["Set", "Logic", "Family"].into_iter().zip(filter::places(database, request)?).map(field);
    let names = request.all("name").map(|value| Field::Hidden { name: "name", value: value.into() });
    Ok(choices.chain(names).collect())
}

/// A condition that has just been typed stays in its field until it `works`.
fn form(database: &Database, request: &Request, works: bool) -> Result<String> {
    let mut fields = place_fields(database, request)?;
    let predicates =
        texts(&database.list(Topic::Predicates)?, "name").into_iter().filter(|name| !name.contains('('));
    let predicates = predicates.flat_map(|name| [name.clone(), format!("Not {name}")]);
    fields.push(Field::choice("Predicate", "where", None, Some("add one"), predicates));
    let of_solver = |solver: String| {
        let tests = ["isSAT", "isUNSAT", "isTimeout", "isError", "isCorrect", "isWrong", "onlySolvedBy"];
        tests.map(|test| format!("{test}({})", word(&solver)))
    };
    let results: Vec<String> = solver_names(database, request)?.into_iter().flat_map(of_solver).collect();
    fields.extend(
        (!results.is_empty()).then(|| Field::choice("Result", "where", None, Some("add one"), results)),
    );
    fields.push(Field::text(request, "Name", "search", "part of a name"));
    fields.push(Field::text(request, "Pattern", "pattern", "(not (not ?x))"));
    let typed = request.get("typed").filter(|_| !works).unwrap_or_default();
    fields.push(Field::Text {
        label: "Condition",
        name: "typed",
        value: typed.into(),
        example: "depth > 10",
    });
    let standing = request.all("where").chain(request.all("typed").filter(|_| works));
    fields.extend(standing.map(|value| Field::Hidden { name: "where", value: value.into() }));
    for name in ["sort", "order"].into_iter().chain(OF_RESULTS) {
        fields.extend(request.all(name).map(|value| Field::Hidden { name, value: value.into() }));
    }
    Ok(Form { action: "instances", tabs: Vec::new(), fields }.render()?)
}

/// A link for each condition and each choice of results, to the list without it.
fn choices(request: &Request, works: bool) -> Vec<Item> {
    let chosen = links::kept(request, &[]).filter(|(_, value)| !value.trim().is_empty());
    let without = |(name, value): (&str, &str)| {
        let text = match name {
            "typed" if works => value.into(),
            "where" => value.into(),
            _ if OF_RESULTS.contains(&name) && value != "plain" => format!("{name} {value}"),
            _ => return None,
        };
        let link =
            address("instances", links::kept(request, &["page"]).filter(|&other| other != (name, value)));
        Some(Item { about: Some("Remove this".into()), ..chip(format!("{text} ×"), link) })
    };
    let named = request.all("name").count();
    let names = (named > 0).then(|| {
        let link = changed("instances", request, &[("name", ""), ("page", "")]);
        Item { about: Some("Remove this".into()), ..chip(format!("{named} by name ×"), link) }
    });
    chosen.filter_map(without).chain(names).collect()
}

rows::row! {
    struct Counted {
        has_content: bool,
        matching: i64,
        unreadable: i64,
    }
}

rows::row! {
    struct Marks {
        bytes: Option<i64>,
        error: Option<String>,
        has_content: bool,
    }
}

fn table(rows: &RecordBatch, request: &Request, sort: &str, is_descending: bool) -> Result<Table> {
    let mut table = links::with_instances(Table::of(&rows.project(&Vec::from_iter(0..COLUMNS.len()))?)?);
    let [status, bytes] =
        ["status", "bytes"].map(|name| COLUMNS.iter().position(|column| *column == name).unwrap_or(0));
    for (row, marks) in table.rows.iter_mut().zip(rows_of::<Marks>(rows)?) {
        if let Some(pattern) = request.get("pattern") {
            row[0].address =
                Some(address("instance", [("name", row[0].text.as_str()), ("pattern", pattern)]) + "#source");
        }
        row[bytes].text = marks.bytes.map(size_in_words).unwrap_or_default();
        if marks.error.is_some() {
            row[status] = Item { about: marks.error, ..Item::text("unreadable").of_class("bad") };
        } else if !marks.has_content {
            row[status] = Item::text("no content").of_class("faint");
        }
    }
    for (title, column) in table.header.iter_mut().zip(COLUMNS) {
        let order = if column == sort && !is_descending { "down" } else { "" };
        title.address =
            Some(changed("instances", request, &[("sort", column), ("order", order), ("page", "")]));
        if column == sort {
            title.text += if is_descending { " ↓" } else { " ↑" };
        }
    }
    Ok(table)
}

fn head(request: &Request, query: &str, total: i64, with_files: i64) -> Block {
    let files = if with_files == total {
        "files".into()
    } else {
        format!("files (only {} have one)", with_commas(with_files))
    };
    let downloads = [("names", "names"), ("CSV", "csv"), ("Parquet", "parquet"), (&files, "files")];
    let mut head =
        vec![Item::text(instances_in_words(total) + "."), Item::text("Download:").of_class("faint")];
    head.extend(
        downloads
            .map(|(shown, kind)| chip(shown, changed("download", request, &[("as", kind), ("page", "")]))),
    );
    head.push(chip(
        "Compare solvers on these",
        changed("solvers", request, &[("page", ""), ("sort", ""), ("order", "")]),
    ));
    head.push(chip("Edit the query", links::query(request, query)));
    Block::Paragraph(head)
}

fn foot(request: &Request, number: usize, total: i64) -> Block {
    let pages = (total as usize).div_ceil(PAGE_ROWS).max(1);
    let turn =
        |shown: &str, to: usize| chip(shown, changed("instances", request, &[("page", &to.to_string())]));
    if number > pages {
        return Block::Paragraph(vec![
            Item::text(format!("There is no page {number}.")),
            turn("Go to the last page", pages),
        ]);
    }
    let mut foot = vec![Item::text(format!("Page {number} of {}", with_commas(pages as i64)))];
    foot.extend((number > 1).then(|| turn("← Previous", number - 1)));
    foot.extend((number < pages).then(|| turn("Next →", number + 1)));
    Block::Paragraph(foot)
}

fn list(database: &Database, request: &Request) -> Result<Vec<Section>> {
    let instances = filter::instances(request)?;
    let options = filter::options(request)?;
    let number = request.ordinal("page");
    let sort = request.get("sort").filter(|column| COLUMNS.contains(column)).unwrap_or("name");
    let descending = request.get("order") == Some("down");

    let page = crate::Page {
        sort: Some(sort.into()),
        descending,
        offset: (number - 1) * PAGE_ROWS,
        rows: PAGE_ROWS,
    };
    let columns = [&COLUMNS[..], &["error", "has_content"]].concat();
    let (counts, rows) = rayon::join(
        || database.answer(&instances.query(Wanted::Extract("Count", &[], &["has_content"]))?, &options),
        || {
            database
                .answer(
                    &instances.query(Wanted::Columns(&columns))?,
                    &QueryOptions { page: Some(page), ..options.clone() },
                )?
                .into_batch()
        },
    );
    let table = table(
        &rows.map_err(|error| in_words_of_list(database, &instances, &options).unwrap_or(error))?,
        request,
        sort,
        descending,
    )?;
    let counts = counts?;
    let warnings = remarks(&counts);
    let counts: Vec<Counted> = rows_of(&counts.into_batch()?)?;
    let total = counts.iter().map(|count| count.matching).sum();
    let mut with_files = counts.iter().filter(|count| count.has_content).map(|count| count.matching).sum();
    if counts.iter().any(|count| count.unreadable > 0) {
        // A file that could not even be opened has no formula.
        let unreadable = instances.narrowed("error Like %").query(Wanted::Columns(&["formula"]))?;
        with_files -= database.answer(&unreadable, &options)?.into_batch()?.column(0).null_count() as i64;
    }

    let query = instances.query(Wanted::NAMES)?.text;
    let mut blocks = vec![
        Block::Code(filter::qlang_command(database, request, &query, &options)),
        head(request, &query, total, with_files),
    ];
    blocks.extend(warnings);
    blocks.extend((!table.rows.is_empty()).then_some(Block::Table(table)));
    blocks.push(foot(request, number, total));
    Ok(vec![Section::new("", blocks)])
}

/// The fault of the short query that the page shows, which is easier to read than that of the one with all columns.
fn in_words_of_list(database: &Database, instances: &Instances, options: &QueryOptions) -> Option<Error> {
    instances.query(Wanted::NAMES).and_then(|query| database.answer(&query, options)).err()
}

pub(crate) fn instances(database: &Database, request: &Request) -> Result<Reply, Refusal> {
    let revision = Some(database.revision()?);
    let list = list(database, request);
    let works = list.is_ok();
    let form = form(database, request, works)?
        + &Section::new("", [Block::Paragraph(choices(request, works))]).render()?;
    Page { tab: "Instances", title: "Instances", revision, form, ..Page::default() }.reply_with(list)
}
