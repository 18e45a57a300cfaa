//! The list of the instances that a filter leaves.

use std::collections::BTreeSet;

use askama::Template;

use super::{Page, remarks, solver_names, texts};
use crate::qlang::Wanted;
use crate::response::html::{Block, Item, Section, Table, with_commas};
use crate::serve::filter;
use crate::serve::form::{Field, Form};
use crate::serve::links::{self, address, changed, word};
use crate::serve::message::{Refusal, Reply, Request};
use crate::store::Columns;
use crate::{Database, QueryOptions, Result, Topic};

const COLUMNS: [&str; 8] =
    ["name", "logic", "family", "status", "bytes", "assertions", "dag_nodes", "queries"];
const PAGE_ROWS: usize = 50;

/// The fields for the set, the logic and the family. Each offers what goes with those before it.
pub(super) fn place_fields(database: &Database, request: &Request) -> Result<Vec<Field>> {
    let places = database.sql("SELECT DISTINCT benchmark AS set, logic, family FROM instances")?;
    let (mut rows, mut fields) = (Vec::from_iter(0..places.num_rows()), Vec::new());
    for (label, name) in [("Set", "set"), ("Logic", "logic"), ("Family", "family")] {
        let (value, chosen) = (places.texts(name), request.get(name));
        fields.push(Field::choice(
            label,
            name,
            chosen,
            Some("any"),
            BTreeSet::from_iter(rows.iter().copied().filter_map(&value)),
        ));
        rows.retain(|&row| chosen.is_none() || value(row) == chosen);
    }
    Ok(fields)
}

fn form(database: &Database, request: &Request) -> Result<String> {
    let mut fields = place_fields(database, request)?;
    let predicates =
        texts(&database.list(Topic::Predicates)?, "name").into_iter().filter(|name| !name.contains('('));
    let predicates = predicates.flat_map(|name| [name.clone(), format!("Not {name}")]);
    fields.push(Field::choice("Predicate", "where", None, Some("add one"), predicates));
    let of_solver = |solver: String| {
        let tests = ["isSAT", "isUNSAT", "isTimeout", "isError", "isCorrect", "isWrong", "onlySolvedBy"];
        tests.map(|test| format!("{test}({})", word(&solver)))
    };
    let results: Vec<String> = solver_names(database, "plain")?.into_iter().flat_map(of_solver).collect();
    fields.extend(
        (!results.is_empty()).then(|| Field::choice("Result", "where", None, Some("add one"), results)),
    );
    fields.push(Field::text(request, "Name", "search", "part of a name"));
    fields.push(Field::Text {
        label: "Condition",
        name: "where",
        value: String::new(),
        example: "depth > 10",
    });
    for name in ["where", "sort", "order"] {
        fields.extend(request.all(name).map(|value| Field::Hidden { name, value: value.into() }));
    }
    Ok(Form { action: "instances", tabs: Vec::new(), fields }.render()?)
}

/// A link for each condition, to the list without it.
fn conditions(request: &Request) -> Vec<Item> {
    let without = |condition: &str| {
        let kept = request
            .parameters
            .iter()
            .filter(|(name, value)| name != "page" && (name != "where" || value != condition));
        let link = address("instances", kept.map(|(name, value)| (name.as_str(), value.as_str())));
        Item {
            about: Some("Remove this condition".into()),
            ..Item::text(format!("{condition} ×")).to(link).of_class("chip")
        }
    };
    request.all("where").map(without).collect()
}

fn list(database: &Database, request: &Request) -> Result<Vec<Section>> {
    let (instances, number) = (filter::instances(request), request.ordinal("page"));
    let (sort, descending) = (
        request.get("sort").filter(|own| COLUMNS.contains(own)).unwrap_or("name"),
        request.get("order") == Some("down"),
    );
    let counts =
        database.answer(&instances.query(Wanted::Extract("Count", &[], &[]))?, &QueryOptions::default())?;
    let warnings = remarks(&counts);
    let counts = counts.into_batch()?;
    let total: i64 = (0..counts.num_rows()).filter_map(counts.ints("matching")).sum();
    let page = crate::Page {
        sort: Some(sort.into()),
        descending,
        offset: (number - 1) * PAGE_ROWS,
        rows: PAGE_ROWS,
    };
    let options = QueryOptions { page: Some(page), ..QueryOptions::default() };
    let rows = database.answer(&instances.query(Wanted::Columns(&COLUMNS))?, &options)?.into_batch()?;
    let mut table = links::with_instances(Table::of(&rows)?);
    table.rows.iter_mut().for_each(|row| row[0].class = "long");
    for (title, column) in table.header.iter_mut().zip(COLUMNS) {
        let order = if column == sort && !descending { "down" } else { "" };
        title.address =
            Some(changed("instances", request, &[("sort", column), ("order", order), ("page", "")]));
        title.text += if column != sort {
            ""
        } else if descending {
            " ↓"
        } else {
            " ↑"
        };
    }

    let query = instances.query(Wanted::NAMES)?.text;
    let mut head = vec![
        Item::text(format!("{} {}.", with_commas(total), if total == 1 { "instance" } else { "instances" })),
        Item::text("Download:").of_class("faint"),
    ];
    let downloads = [("names", "names"), ("CSV", "csv"), ("Parquet", "parquet"), ("files", "files")];
    head.extend(downloads.map(|(shown, kind)| {
        Item::text(shown).to(changed("download", request, &[("as", kind), ("page", "")])).of_class("chip")
    }));
    head.push(
        Item::text("Compare solvers on these")
            .to(changed("solvers", request, &[("page", ""), ("sort", ""), ("order", "")]))
            .of_class("chip"),
    );
    head.push(Item::text("Edit the query").to(address("query", [("q", query.as_str())])).of_class("chip"));
    let pages = (total as usize).div_ceil(PAGE_ROWS).max(1);
    let turns = [("← Previous", number - 1), ("Next →", number + 1)]
        .into_iter()
        .filter(|(_, to)| (1..=pages).contains(to));
    let turns = turns.map(|(shown, to)| {
        Item::text(shown).to(changed("instances", request, &[("page", &to.to_string())])).of_class("chip")
    });
    let foot =
        [Item::text(format!("Page {number} of {}", with_commas(pages as i64)))].into_iter().chain(turns);
    let above = [Block::Code(query), Block::Paragraph(head)].into_iter().chain(warnings);
    Ok(vec![Section::new("", above.chain([Block::Table(table), Block::Paragraph(foot.collect())]))])
}

pub(crate) fn instances(database: &Database, request: &Request) -> Result<Reply, Refusal> {
    let form =
        form(database, request)? + &Section::new("", [Block::Paragraph(conditions(request))]).render()?;
    let page = Page {
        tab: "Instances",
        title: "Instances",
        revision: Some(database.revision()?),
        form,
        ..Page::default()
    };
    page.reply_with(list(database, request))
}
