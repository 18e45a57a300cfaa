//! The header, the fragments and the features of an instance.

use datafusion::arrow::array::RecordBatch;
use indexmap::IndexMap;
use smtlib::COUNT_CAP;

use crate::response::cells::each_row;
use crate::response::html::{Block, Item, Section, Table, with_commas};
use crate::{Result, store};
use wording::size_in_words;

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

/// The cells of one row that are not empty, by their column.
pub(super) type Record = IndexMap<String, String>;

/// That of the first row.
pub(super) fn record(batch: &RecordBatch) -> Result<Option<Record>> {
    let schema = batch.schema();
    let mut record = None;
    each_row(batch, |cells| {
        let filled = schema.fields().iter().zip(cells).filter(|(_, cell)| !cell.is_empty());
        record.get_or_insert(filled.map(|(field, cell)| (field.name().clone(), cell.clone())).collect());
        Ok(())
    })?;
    Ok(record)
}

fn figure(column: &str, value: f64) -> String {
    match value as i64 {
        bytes if column == "bytes" => size_in_words(bytes),
        COUNT_CAP.. => format!("at least {}", with_commas(COUNT_CAP)),
        count if value.fract() == 0.0 => with_commas(count),
        _ => format!("{value:.2}"),
    }
}

/// The name of a column of `instances`, with its meaning as its tooltip.
fn explained(column: &str) -> Item {
    let about = store::Table::Instances
        .columns()
        .iter()
        .find(|known| known.name == column)
        .map(|known| known.about.clone());
    Item { about, ..Item::text(column).of_class("faint") }
}

fn pairs(title: &str, header: [&str; 2], rows: Vec<Vec<Item>>) -> Section {
    Section::new(
        title,
        (!rows.is_empty()).then(|| Block::Table(Table { header: header.map(Item::text).into(), rows })),
    )
}

pub(super) fn facts(record: &Record) -> Vec<Section> {
    let row = |column: &str| Some(vec![explained(column), Item::text(record.get(column)?).of_class("long")]);
    let features = store::Table::Features.columns()[1..].iter().map(|column| column.name.as_str());
    let has_strings = record.get("has_strings").is_some_and(|value| value == "true");
    let fragment = |(column, value): (&String, &String)| {
        let name = column.strip_prefix("is_").or(column.strip_prefix("has_"))?;
        match (value.as_str(), record.get(&format!("why_not_{name}"))) {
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
    let mut header = pairs("Header", ["field", "value"], HEADER.into_iter().filter_map(row).collect());
    header
        .blocks
        .extend(record.get("source").map(|source| Block::Code(plot::shortened(source.trim(), 1500))));
    let fragments = pairs("Fragments", ["property", "holds"], record.iter().filter_map(fragment).collect());
    let counts = features.filter_map(|column| {
        let value = record.get(column)?.parse::<f64>().ok().filter(|&value| value != 0.0)?;
        Some(vec![explained(column), Item::text(figure(column, value)).of_class("number")])
    });
    vec![header, fragments, pairs("Facts", ["feature", "value"], counts.collect())]
}
