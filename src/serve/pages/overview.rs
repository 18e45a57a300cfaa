//! Sets, logics and families, with their sizes, theories and results.

use std::collections::BTreeMap;

use datafusion::arrow::array::RecordBatch;
use rayon::prelude::*;
use results::Purpose;
use wording::size_in_words;

use super::{Page, cut};
use crate::response::html::{Block, Item, Section, Table, with_commas};
use crate::serve::filter;
use crate::serve::links::{address, word};
use crate::serve::message::{Refusal, Reply, Request};
use crate::store::Columns;
use crate::{Database, QueryOptions, Result};

/// Each as a page names it, and as a condition.
const RESULTS: [(&str, &str); 3] =
    [("solved", "Not isUnsolved"), ("unsolved", "isUnsolved"), ("disputed", "isDisputed")];
const OF_A_SOLVER: [(&str, &str); 5] = [
    ("results", "result({}) Like %"),
    ("correct", "isCorrect({})"),
    ("wrong", "isWrong({})"),
    ("timeouts", "isTimeout({})"),
    ("errors", "isError({})"),
];

/// Each as a page names it, as a column of `GROUPS`, and as a condition.
const THEORIES: [(&str, &str, &str); 9] = [
    ("strings", "strings", "hasStrings"),
    ("integers", "integers", "hasLinears"),
    ("reals", "reals", "hasReals"),
    ("bit-vectors", "bit_vectors", "hasBitVectors"),
    ("floats", "floats", "hasFloats"),
    ("arrays", "arrays", "hasArrays"),
    ("datatypes", "datatypes", "hasDatatypes"),
    ("functions", "functions", "hasFunctions"),
    ("quantifiers", "quantifiers", "hasQuantifiers"),
];

const UNREADABLE: &str = "error Like %";

const GROUPS: &str = include_str!("groups.sql");

/// Without `all`, only this many families are shown, the largest.
const MOST_FAMILIES: usize = 40;
const MOST_SOLVERS: usize = 20;

/// A row of a table that has the columns `benchmark`, `logic`, `family` and `error`, and some counts.
type Group<'a> = (&'a RecordBatch, usize);

fn sum(groups: &[Group], column: &str) -> i64 {
    let with_column = groups.iter().filter(|(batch, _)| batch.column_by_name(column).is_some());
    with_column.filter_map(|(batch, row)| batch.ints(column)(*row)).sum()
}

/// The table of `Count` on `conditions` without its row of totals, and the time limits that it stands under.
fn count(database: &Database, conditions: &[&str], by: &str) -> Result<(RecordBatch, Vec<f64>)> {
    let query = format!("Extract Count({}) From * By {by}", conditions.join(", "));
    let response = database.query(&query, &QueryOptions::default())?;
    let limits = response.time_limits.clone();
    let table = response.into_batch()?;
    let conditions = table.project(&Vec::from_iter(
        (0..table.num_columns()).filter(|&at| table.schema().field(at).name() != "instances"),
    ))?;
    Ok((conditions.slice(0, table.num_rows() - 1), limits))
}

fn rows(batch: &RecordBatch) -> impl Iterator<Item = Group<'_>> {
    (0..batch.num_rows()).map(move |row| (batch, row))
}

/// A count that links to its instances, unless there are none.
fn counted(count: i64, filter: &[(&str, &str)], condition: &str) -> Item {
    let link = address("instances", filter.iter().copied().chain([("where", condition)]));
    if count == 0 { Item::text("").of_class("number") } else { Item::count(count).to(link) }
}

/// A row for each value of `column`, which the list of instances calls `parameter`. Also gives how many there are.
fn table_by(groups: &[Group], column: &str, parameter: &str, most: usize) -> (Table, usize) {
    // An unreadable file matches no condition on its logic, so such files have a row of their own.
    let mut rows_by_value: BTreeMap<(bool, Option<&str>), Vec<Group>> = BTreeMap::new();
    for &(batch, row) in groups {
        let is_unreadable = column == "logic" && batch.texts("error")(row).is_some();
        rows_by_value
            .entry((is_unreadable, batch.texts(column)(row).filter(|_| !is_unreadable)))
            .or_default()
            .push((batch, row));
    }
    let count = rows_by_value.len();
    let mut values = Vec::from_iter(rows_by_value);
    if count > most {
        values.sort_by_cached_key(|(_, rows)| -sum(rows, "instances"));
    }
    let results = Vec::from_iter(RESULTS.iter().filter(|(_, condition)| sum(groups, condition) > 0));
    let has_none = format!("Not {column} Like %");
    let row = |((is_unreadable, value), rows): ((bool, Option<&str>), Vec<Group>)| {
        let (name, filter) = match value {
            Some(value) => (value, [(parameter, value)]),
            None if is_unreadable => ("(unreadable)", [("where", UNREADABLE)]),
            None => ("(none)", [("where", has_none.as_str())]),
        };
        let name = Item::text(name).to(address("instances", filter));
        let bytes = Item::text(size_in_words(sum(&rows, "bytes"))).of_class("number");
        let bytes =
            bytes.to(address("instances", filter.into_iter().chain([("sort", "bytes"), ("order", "down")])));
        let of_results =
            results.iter().map(|(_, condition)| counted(sum(&rows, condition), &filter, condition));
        let of_theories =
            THEORIES.iter().filter(|(_, name, _)| sum(&rows, name) > 0).map(|(shown, name, condition)| {
                let count = counted(sum(&rows, name), &filter, condition);
                Item { text: format!("{shown} {}", count.text), class: "chip", ..count }
            });
        [name, counted(sum(&rows, "instances"), &filter, ""), bytes]
            .into_iter()
            .chain(of_results)
            .chain(of_theories)
            .collect()
    };
    let numbers = ["instances", "size"].into_iter().chain(results.iter().map(|(shown, ..)| *shown));
    let header =
        [Item::text(parameter)].into_iter().chain(numbers.map(|name| Item::text(name).of_class("number")));
    (
        Table {
            header: header.chain([Item::text("theories")]).collect(),
            rows: values.into_iter().take(most).map(row).collect(),
        },
        count,
    )
}

fn solver_row(database: &Database, solver: &str) -> Result<Vec<Item>> {
    let conditions = OF_A_SOLVER.map(|(_, condition)| condition.replace("{}", &word(solver)));
    let (counts, limits) = count(database, &conditions.each_ref().map(String::as_str), "has_content")?;
    let groups = Vec::from_iter(rows(&counts));
    let name = Item::text(solver).to(address("solvers", [("solver", solver)]));
    let limit = Item::text(limits.first().map(|seconds| format!("{seconds} s")).unwrap_or_default())
        .of_class("number");
    let counts = conditions.iter().map(|condition| counted(sum(&groups, condition), &[], condition));
    Ok([name, limit].into_iter().chain(counts).collect())
}

fn solver_section(database: &Database, request: &Request, solvers: &[String]) -> Result<Section> {
    let most = if request.get("all") == Some("solvers") { usize::MAX } else { MOST_SOLVERS };
    let rows =
        solvers.par_iter().take(most).map(|solver| solver_row(database, solver)).collect::<Result<_>>()?;
    let numbers = ["time limit"].into_iter().chain(OF_A_SOLVER.map(|(name, _)| name));
    let header =
        [Item::text("solver")].into_iter().chain(numbers.map(|name| Item::text(name).of_class("number")));
    let rest = cut(most, solvers.len(), "solvers", [Item::text("Show all.").to("./?all=solvers".into())]);
    Ok(Section::new(
        "Solvers",
        [Block::Table(Table { header: header.collect(), rows })].into_iter().chain(rest),
    ))
}

fn advice_on_filling(database: &Database, request: &Request) -> Section {
    let steps: [(&str, &[&str]); 3] = [
        (
            "The store is empty. Read a folder or an archive of .smt2 files into it, and this page will follow:",
            &["ingest", "FOLDER"],
        ),
        ("Then run the installed solvers:", &["solve", "--timeout", "10"]),
        ("Or bring results from elsewhere:", &["import", "results.csv", "--keep-unmatched"]),
    ];
    let blocks = |(words, arguments): (&str, &[&str])| {
        [Block::words(words), Block::Code(filter::command(database, request, arguments.iter().copied()))]
    };
    Section::new("", steps.into_iter().flat_map(blocks))
}

pub(crate) fn overview(database: &Database, request: &Request) -> Result<Reply, Refusal> {
    let page =
        Page { tab: "Overview", title: "Overview", revision: Some(database.revision()?), ..Page::default() };
    let solvers = database.stored_solvers(Purpose::PLAIN)?;
    let of_results =
        || count(database, &RESULTS.map(|(_, condition)| condition), "benchmark, logic, family, error");
    let (facts, (results, solver_section)) = rayon::join(
        || database.sql(GROUPS),
        || {
            rayon::join(
                || (!solvers.is_empty()).then(of_results),
                || solver_section(database, request, &solvers),
            )
        },
    );
    let facts = facts?;
    let results = results.transpose()?;
    let groups = Vec::from_iter(rows(&facts).chain(results.iter().flat_map(|(counts, _)| rows(counts))));
    let total = |name| sum(&groups, name);
    if total("instances") == 0 {
        return Page { sections: vec![advice_on_filling(database, request)], ..page }.reply();
    }
    let mut summary = vec![
        counted(total("instances"), &[], ""),
        Item::text(format!("instances in {}.", size_in_words(total("bytes")))),
    ];
    for (name, condition, words) in [
        ("unreadable", UNREADABLE, "cannot be read."),
        ("absent", "Not has_content", "are known only from imported results, and have no file."),
    ] {
        if total(name) > 0 {
            summary.extend([counted(total(name), &[], condition), Item::text(words)]);
        }
    }
    let mut sections = vec![Section::new("", [Block::Paragraph(summary)])];
    let most_families = if request.get("all") == Some("families") { usize::MAX } else { MOST_FAMILIES };
    for (title, column, parameter, most) in [
        ("Sets", "benchmark", "set", usize::MAX),
        ("Logics", "logic", "logic", usize::MAX),
        ("Families", "family", "family", most_families),
    ] {
        let (table, count) = table_by(&groups, column, parameter, most);
        let rest = (count > most).then(|| {
            Item::text(format!("These are the {most} largest of {}. Show all.", with_commas(count as i64)))
                .to("./?all=families".into())
        });
        sections.push(Section::new(
            title,
            [Block::Table(table)].into_iter().chain(rest.map(|link| Block::Paragraph(vec![link]))),
        ));
    }
    if !solvers.is_empty() {
        sections.insert(2, solver_section?);
    }
    Page { sections, ..page }.reply()
}
