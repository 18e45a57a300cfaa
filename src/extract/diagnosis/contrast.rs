use datafusion::arrow::datatypes::DataType;
use datafusion::prelude::{cast, ident};
use wording::counted;

use super::inquiry::{Inquiry, Reason, Subject, supports};
use crate::error::{Error, Result};
use crate::extract::standings::comparison::rounded;
use crate::extract::{Extractor, Job};
use crate::qlang::predicate_holds;
use crate::response::Response;
use crate::store::{Columns, batch_of};

pub(super) const EXTRACTOR: Extractor = Extractor::new(
    "Contrast",
    "The patterns, predicates and features that tell the matching instances from the rest of their families. Each row explains what is left",
    run,
);

/// It holds where an earlier instance has the same shape, which says nothing of a formula.
const UNTELLING: &str = "is_duplicate";

rows::row! {
    struct Line<'a> {
        condition: String,
        separation: f64,
        cliffs_delta: f64,
        matching: usize,
        matching_share: f64,
        rest: usize,
        rest_share: f64,
        newly: usize,
        example: Option<&'a str>,
        name: &'a str,
    }
}

/// The share of pairs in which the matching instance has more, less that in which it has less. Both are sorted.
fn cliffs_delta([matching, rest]: &[Vec<f64>; 2]) -> f64 {
    let balance = |value: &f64| {
        let less = rest.partition_point(|other| other < value);
        let more = rest.len() - rest.partition_point(|other| other <= value);
        less as f64 - more as f64
    };
    matching.iter().map(balance).sum::<f64>() / (matching.len() * rest.len()) as f64
}

fn line<'a>(reason: &'a Reason, inquiry: &Inquiry) -> Line<'a> {
    let Reason { tried, finding, instance, example } = reason;
    let groups = tried.column.groups(&inquiry.cases);
    let (support, sizes) = supports(&groups, finding);
    let shares = [0, 1].map(|group| support[group] as f64 / sizes[group] as f64);
    Line {
        condition: tried.condition(finding.is_above, finding.threshold),
        separation: rounded(shares[0] - shares[1]),
        cliffs_delta: rounded(cliffs_delta(&groups)),
        matching: support[0],
        matching_share: rounded(shares[0]),
        rest: support[1],
        rest_share: rounded(shares[1]),
        newly: finding.newly,
        example: example.as_deref(),
        name: instance,
    }
}

fn run(job: &Job) -> Result<Response> {
    let mut selection = job.selection.clone();
    let mut columns = Inquiry::columns(job.engine);
    let mut predicates = Vec::new();
    for predicate in job.engine.predicates().usable.iter().filter(|predicate| predicate.name != UNTELLING) {
        match predicate_holds(job.engine, predicate, &mut selection) {
            Ok(holds) => {
                let column = format!("predicate_{}", predicates.len());
                columns.push(cast(holds, DataType::Float64).alias(&column));
                predicates.push((column, Subject::Predicate(predicate.spellings()[0].into())));
            }
            Err(fault) => job.progress.warn(&fault.to_string()),
        }
    }
    let labelled = selection.labelled(columns)?.filter(ident("matches").is_not_null())?;
    let batch = job.engine.collect(labelled.sort_by([ident("name")])?)?;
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

    let inquiry = Inquiry::new(job.engine, &batch, &matches)?;
    // Of equally good conditions a predicate comes first, then a pattern, and last a feature.
    let predicate_count = predicates.len();
    let mut tried = inquiry.facts(predicates, 0.5);
    tried.splice(predicate_count..predicate_count, inquiry.patterns(0.5)?);
    let reasons = inquiry.explanation(&tried)?;
    let mut caption = None;
    if reasons.is_empty() {
        let nothing = || "No pattern, predicate or feature sets them apart more than chance would.".into();
        caption = Some(inquiry.sentence_on_family().unwrap_or_else(nothing));
    }
    let lines = batch_of::<Line>(reasons.iter().map(|reason| line(reason, &inquiry)))?;
    Ok(Response {
        caption,
        details: inquiry.families(&reasons, ["matching", "instances"])?,
        ..Response::of_batch(lines)
    })
}
