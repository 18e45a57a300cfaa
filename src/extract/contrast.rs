use crate::response::Response;
use datafusion::arrow::datatypes::DataType;
use datafusion::prelude::{cast, ident};
use serde_json::json;

use super::comparison::rounded;
use super::scenario::{feature_columns, feature_names};
use super::{Extractor, Job};
use crate::error::{Error, Result};
use crate::qlang::predicate_holds;
use crate::store::{Columns, Kind, table_of};
use progress::counted;

pub(super) const EXTRACTOR: Extractor = Extractor::new(
    "Contrast",
    "The 20 features and predicates that best tell the matching instances from the rest of `From`, with effect sizes and supports",
    run,
);

const SHOWN: usize = 20;

/// The threshold on one column that separates the two groups best.
struct Split {
    at_most: f64,
    /// The matching instances tend to lie above it.
    above: bool,
    /// How many of the matching instances, and of the rest, are on the side of the matching ones.
    support: [usize; 2],
    /// The difference of those two shares.
    separation: f64,
    /// Cliff's delta: the share of pairs in which the matching instance has more, less that in which it has less.
    delta: f64,
}

/// `cells` has the value of each instance, and whether it matches. `None` if all values are equal.
fn split(mut cells: Vec<(f64, bool)>, sizes: [usize; 2]) -> Option<Split> {
    cells.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut below, mut pairs, mut best) = ([0, 0], 0.0, None::<Split>);
    for tie in cells.chunk_by(|a, b| a.0 == b.0) {
        let matching = tie.iter().filter(|cell| cell.1).count();
        let before = below[1];
        below = [below[0] + matching, below[1] + tie.len() - matching];
        pairs += matching as f64 * (before as f64 - (sizes[1] - below[1]) as f64);
        let difference = below[0] as f64 / sizes[0] as f64 - below[1] as f64 / sizes[1] as f64;
        if difference.abs() > best.as_ref().map_or(0.0, |best| best.separation) {
            let above = difference < 0.0;
            let support = [0, 1].map(|group| if above { sizes[group] - below[group] } else { below[group] });
            best =
                Some(Split { at_most: tie[0].0, above, support, separation: difference.abs(), delta: 0.0 });
        }
    }
    best.map(|best| Split { delta: pairs / (sizes[0] as f64 * sizes[1] as f64), ..best })
}

fn run(job: &Job) -> Result<Response> {
    let (mut selection, mut columns, mut predicates) =
        (job.selection.clone(), feature_columns(job.engine), Vec::new());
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
        json!([condition, rounded(separation), rounded(delta), support[0], share(0), support[1], share(1)])
    };
    let columns = [
        ("condition", Kind::Text),
        ("separation", Kind::Float),
        ("cliffs_delta", Kind::Float),
        ("matching", Kind::Int),
        ("matching_share", Kind::Float),
        ("rest", Kind::Int),
        ("rest_share", Kind::Float),
    ];
    Ok(Response::of_batch(table_of(&columns, ranked.into_iter().take(SHOWN).map(row))?))
}
