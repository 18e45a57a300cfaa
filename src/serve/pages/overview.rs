//! Sets, logics and families, with their sizes, theories and results.

use std::collections::BTreeMap;

use datafusion::arrow::array::RecordBatch;

use super::{Page, size};
use crate::Database;
use crate::response::html::{Block, Item, Section, Table, with_commas};
use crate::serve::links::{address, word};
use crate::serve::message::{Refusal, Reply, Request};
use crate::store::Columns;

/// Each as a page names it, as a column of `GROUPS`, and as a condition.
const RESULTS: [(&str, &str, &str); 3] = [
    ("solved", "solved", "Not isUnsolved"),
    ("unsolved", "unsolved", "isUnsolved"),
    ("disputed", "disputed", "isDisputed"),
];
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
const SOLVERS: &str = include_str!("solvers.sql");

/// Without `all`, only this many families are shown, the largest.
const MOST_FAMILIES: usize = 40;

/// A count that links to its instances, unless there are none.
fn counted(count: i64, filter: &[(&str, &str)], condition: &str) -> Item {
    let link = address("instances", filter.iter().copied().chain([("where", condition)]));
    if count == 0 { Item::text("").of_class("number") } else { Item::count(count).to(link) }
}

/// A row for each value of `column`, which the list of instances calls `parameter`. Also gives how many there are.
fn table_by(groups: &RecordBatch, column: &str, parameter: &str, most: usize) -> (Table, usize) {
    // An unreadable file matches no condition on its logic, so such files have a row of their own.
    let mut rows_by_value: BTreeMap<(bool, Option<&str>), Vec<usize>> = BTreeMap::new();
    for row in 0..groups.num_rows() {
        let is_unreadable = column == "logic" && groups.bools("is_unreadable")(row) == Some(true);
        rows_by_value
            .entry((is_unreadable, groups.texts(column)(row).filter(|_| !is_unreadable)))
            .or_default()
            .push(row);
    }
    let sum = |rows: &[usize], name: &str| rows.iter().copied().filter_map(groups.ints(name)).sum::<i64>();
    let count = rows_by_value.len();
    let mut values = Vec::from_iter(rows_by_value);
    if count > most {
        values.sort_by_cached_key(|(_, rows)| -sum(rows, "instances"));
    }
    let all = Vec::from_iter(0..groups.num_rows());
    let results = Vec::from_iter(RESULTS.iter().filter(|(_, name, _)| sum(&all, name) > 0));
    let has_none = format!("Not {column} Like %");
    let row = |((is_unreadable, value), rows): ((bool, Option<&str>), Vec<usize>)| {
        let (name, filter) = match value {
            Some(value) => (value, [(parameter, value)]),
            None if is_unreadable => ("(unreadable)", [("where", UNREADABLE)]),
            None => ("(none)", [("where", has_none.as_str())]),
        };
        let name = Item::text(name).to(address("instances", filter));
        let bytes = Item::text(size(sum(&rows, "bytes"))).of_class("number");
        let bytes =
            bytes.to(address("instances", filter.into_iter().chain([("sort", "bytes"), ("order", "down")])));
        let of_results =
            results.iter().map(|(_, name, condition)| counted(sum(&rows, name), &filter, condition));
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

fn solver_table(solvers: &RecordBatch) -> Table {
    let columns = [
        ("results", "result({}) Like %"),
        ("correct", "isCorrect({})"),
        ("wrong", "isWrong({})"),
        ("timeouts", "isTimeout({})"),
        ("errors", "isError({})"),
    ];
    let row = |(row, solver): (usize, &str)| {
        let counts = columns.map(|(name, condition)| {
            counted(solvers.ints(name)(row).unwrap_or(0), &[], &condition.replace("{}", &word(solver)))
        });
        [Item::text(solver).to(address("solvers", [("solver", solver)]))].into_iter().chain(counts).collect()
    };
    let header = [Item::text("solver")]
        .into_iter()
        .chain(columns.map(|(name, _)| Item::text(name).of_class("number")));
    Table {
        header: header.collect(),
        rows: (0..solvers.num_rows()).filter_map(solvers.texts("solver")).enumerate().map(row).collect(),
    }
}

pub(crate) fn overview(database: &Database, request: &Request) -> Result<Reply, Refusal> {
    let page =
        Page { tab: "Overview", title: "Overview", revision: Some(database.revision()?), ..Page::default() };
    let (groups, solvers) = std::thread::scope(|scope| {
        let solvers = scope.spawn(|| database.sql(SOLVERS));
        (database.sql(GROUPS), solvers.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    let groups = groups?;
    let total = |name| (0..groups.num_rows()).filter_map(groups.ints(name)).sum::<i64>();
    if total("instances") == 0 {
        let commands = "smtquery ingest FOLDER                       # a folder or an archive of SET/TRACK/FILE.smt2\n\
            smtquery solve --timeout 10                  # run the installed solvers\n\
            smtquery import results.csv --keep-unmatched # or bring results from elsewhere";
        let advice = [
            Block::words("The store is empty. Fill it at a prompt, and this page will follow:"),
            Block::Code(commands.into()),
        ];
        return Page { sections: vec![Section::new("", advice)], ..page }.reply();
    }
    let mut summary = vec![
        counted(total("instances"), &[], ""),
        Item::text(format!("instances in {}.", size(total("bytes")))),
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
    let most_families = if request.get("all").is_some() { usize::MAX } else { MOST_FAMILIES };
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
    if total("solved") + total("unsolved") > 0 {
        sections.insert(2, Section::new("Solvers", [Block::Table(solver_table(&solvers?))]));
    }
    Page { sections, ..page }.reply()
}
