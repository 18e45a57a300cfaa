use datafusion::arrow::datatypes::DataType;
use datafusion::prelude::{cast, ident};
use wording::counted;

use super::split::{Split, split};
use crate::error::{Error, Result};
use crate::extract::standings::comparison::rounded;
use crate::extract::standings::scenario::{feature_columns, feature_names};
use crate::extract::{Extractor, Job};
use crate::qlang::predicate_holds;
use crate::response::Response;
use crate::store::{Columns, batch_of};

pub(super) const EXTRACTOR: Extractor = Extractor::new(
    "Contrast",
    "The 20 features and predicates that best tell the matching instances from the rest of `From`, with effect sizes and supports",
    run,
);

const SHOWN: usize = 20;

rows::row! {
    struct Line {
        condition: String,
        separation: f64,
        cliffs_delta: f64,
        matching: usize,
        matching_share: f64,
        rest: usize,
        rest_share: f64,
    }
}

fn run(job: &Job) -> Result<Response> {
    let mut selection = job.selection.clone();
    let mut columns = feature_columns(job.engine);
    let mut predicates = Vec::new();
    for predicate in &job.engine.predicates().usable {
        match predicate_holds(job.engine, predicate, &mut selection) {
            Ok(holds) => {
                let column = format!("predicate_{}", predicates.len());
                columns.push(cast(holds.is_true(), DataType::Float64).alias(&column));
                predicates.push((column, predicate.spellings()[0]));
            }
            Err(fault) => job.progress.warn(&fault.to_string()),
        }
    }
    let batch = job.engine.collect(selection.labelled(columns)?.filter(ident("matches").is_not_null())?)?;
    let matches: Vec<bool> = (0..batch.num_rows()).filter_map(batch.bools("matches")).collect();
    let sizes = [true, false].map(|wanted| matches.iter().filter(|&&matches| matches == wanted).count());
    if sizes.contains(&0) {
        return Err(Error::Usage(format!(
            "Contrast needs instances on both sides of its Where: {} match and {} do not",
            sizes[0], sizes[1]
        )));
    }
    job.progress.note(&format!(
        "{} against {}.",
        counted(sizes[0], "matching instance"),
        counted(sizes[1], "other")
    ));
    let features = feature_names().into_iter().map(|name| (name, None));
    let candidates = predicates.into_iter().map(|(column, name)| (column, Some(name))).chain(features);
    let ranked = candidates.filter_map(|(column, predicate)| {
        let values = (0..batch.num_rows()).map(batch.floats(&column)).map(Option::unwrap_or_default);
        let split = split(values.zip(matches.iter().copied()).collect(), sizes)?;
        let condition = match (predicate, split.above) {
            (Some(name), true) => name.to_owned(),
            (Some(name), false) => format!("Not {name}"),
            (None, above) => format!("{column} {} {}", if above { ">" } else { "<=" }, split.at_most),
        };
        Some((condition, split))
    });
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_by(|a, b| b.1.separation.total_cmp(&a.1.separation));
    let row = |(condition, Split { support, separation, delta, .. }): (String, Split)| {
        let share = |group: usize| rounded(support[group] as f64 / sizes[group] as f64);
        Line {
            condition,
            separation: rounded(separation),
            cliffs_delta: rounded(delta),
            matching: support[0],
            matching_share: share(0),
            rest: support[1],
            rest_share: share(1),
        }
    };
    Ok(Response::of_batch(batch_of::<Line>(ranked.into_iter().take(SHOWN).map(row))?))
}
