use datafusion::arrow::datatypes::DataType;
use datafusion::functions_aggregate::expr_fn::count;
use datafusion::prelude::{cast, ident, lit};
use indexmap::IndexMap;
use wording::counted;

use crate::error::Result;
use crate::extract::groups::Key;
use crate::extract::picture::{Panel, Plotted};
use crate::extract::{Extractor, Job, Parameter};
use crate::qlang::instance;
use crate::response::Response;
use crate::store::{Columns, batch_of};

pub(crate) const EXTRACTOR: Extractor = Extractor {
    parameters: &[Parameter::Column],
    ..Extractor::new(
        "Histogram",
        "How many instances have each value, or range of values, of a column of `instances`",
        run,
    )
    .with_groups()
};

const MOST_BARS: usize = 14;

rows::row! {
    struct Bar<'a> {
        value: &'a str,
        instances: i64,
    }
}

fn run(job: &Job) -> Result<Response> {
    let column = &job.columns[0];
    job.save_panels(&format!("histogram-{column}"), panels(job, column)?)
}

/// Round numbers that cut `least..=most` into at most `MOST_BARS` ranges. They grow geometrically
/// where equal ranges would put most instances into the first.
fn edges(least: f64, median: f64, most: f64, whole: bool) -> Vec<f64> {
    let round = || {
        (if whole { 0 } else { -6 }..=308).flat_map(|power| {
            [1, 2, 5].map(|digit| format!("{digit}e{power}").parse().unwrap_or(f64::INFINITY))
        })
    };
    let count = |step: f64| (most / step).floor() - (least / step).floor() + 1.0;
    let step = round().find(|&step| count(step) <= MOST_BARS as f64).unwrap_or(f64::MAX);
    let first = (least / step).floor();
    if least < 0.0 || step <= 1.0 || median >= (first + 1.0) * step {
        return (0..=count(step) as u32)
            .map(|index| ((first + f64::from(index)) * step * 1e6).round() / 1e6)
            .collect();
    }
    let ladder = |stride| {
        let all: Vec<f64> =
            [0.0].into_iter().chain(round().filter(|&edge| edge >= 1.0).step_by(stride)).collect();
        all[all.partition_point(|&edge| edge <= least) - 1
            ..=all.partition_point(|&edge| edge <= most).min(all.len() - 1)]
            .to_vec()
    };
    [1, 3, 6, 12]
        .into_iter()
        .map(ladder)
        .find(|edges| edges.len() <= MOST_BARS + 1)
        .unwrap_or_else(|| ladder(90))
}

fn ranges(mut values: Vec<(f64, i64)>) -> Vec<(String, i64)> {
    values.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (Some(&(least, _)), Some(&(most, _))) = (values.first(), values.last()) else { return Vec::new() };
    let mut rest = values.iter().map(|(_, count)| count).sum::<i64>() / 2;
    let median = values.iter().find(|(_, count)| {
        rest -= count;
        rest < 0
    });
    let whole = values.iter().all(|(value, _)| value.fract() == 0.0);
    let bar = |range: &[f64]| {
        let label = match (range[0], range[1]) {
            (from, to) if whole && to - from == 1.0 => from.to_string(),
            (from, to) => format!("{from}–{}", to - f64::from(u8::from(whole))),
        };
        (
            label,
            values
                .iter()
                .filter(|(value, _)| (range[0]..range[1]).contains(value))
                .map(|(_, count)| count)
                .sum(),
        )
    };
    edges(least, median.map_or(most, |median| median.0), most, whole).windows(2).map(bar).collect()
}

pub(crate) fn panels(job: &Job, column: &str) -> Result<Vec<(Key, Plotted)>> {
    let keys = job.grouping.columns().chain([instance(column).alias("value")]).collect::<Vec<_>>();
    let names: Vec<_> = keys.iter().map(|key| ident(key.schema_name().to_string())).collect();
    let values = job
        .selection
        .readable()
        .rows()?
        .project(keys)?
        .aggregate(names.clone(), [count(lit(1)).alias("n")])?;
    let values = values
        .project(names.into_iter().chain([cast(ident("value"), DataType::Utf8).alias("text"), ident("n")]))?;
    let batch = job
        .engine
        .collect(values.sort([ident("n").sort(false, false), ident("value").sort(true, false)])?)?;
    let texts = batch.texts("text");
    let counts = batch.ints("n");
    let mut groups = IndexMap::<Key, Vec<_>>::new();
    for row in 0..batch.num_rows() {
        groups.entry(job.grouping.key(&batch, row)).or_default().push((texts(row), counts(row).unwrap_or(0)));
    }
    groups.sort_keys();
    let is_numeric = batch.array("value").data_type().is_numeric();
    groups.into_iter().map(|(key, values)| Ok((key, panel(column, &values, is_numeric)?))).collect()
}

/// `values` has how many instances have each, the most frequent first.
fn panel(column: &str, values: &[(Option<&str>, i64)], is_numeric: bool) -> Result<Plotted> {
    let groups = || values.iter().copied();
    let mut bars = if is_numeric {
        ranges(
            groups()
                .filter_map(|(value, count)| {
                    Some((value?.parse().ok().filter(|value: &f64| value.is_finite())?, count))
                })
                .collect(),
        )
    } else {
        groups().filter_map(|(value, count)| Some((value?.to_owned(), count))).take(MOST_BARS).collect()
    };
    let total: i64 = groups().map(|(_, count)| count).sum();
    let missing: i64 = groups().filter(|(value, _)| value.is_none()).map(|(_, count)| count).sum();

    let other = total - missing - bars.iter().map(|(_, count)| count).sum::<i64>();
    bars.extend(
        [("(other)".to_owned(), other), ("(none)".to_owned(), missing)]
            .into_iter()
            .filter(|&(_, count)| count > 0),
    );
    let numbers = batch_of::<Bar>(bars.iter().map(|(value, count)| Bar { value, instances: *count }))?;
    let axis = column.to_owned();
    let draw = Box::new(move |look: &_| plot::bars(look, &axis, &bars));
    Ok((Panel { topic: column.into(), subject: counted(total, "instance"), draw }, numbers))
}
