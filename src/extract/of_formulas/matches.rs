//! The matches of a pattern in a store. `nodes` says which formulas have any, and only their files are read again.

use progress::DiagnosticKind;
use rayon::prelude::*;
use runner::Source;

use crate::engine::patterns::USUAL_WIDTH;
use crate::engine::{Batches, Engine};
use crate::error::{Error, Result};
use crate::extract::{Extractor, Job, Listing, Parameter, SelectedFormulas};
use crate::qlang::Selection;
use crate::response::Response;

pub(super) const EXTRACTOR: Extractor = Extractor {
    parameters: &[Parameter::Pattern],
    ..Extractor::new(
        "Matches",
        "Each term that the pattern matches, with its line, its column and its holes",
        run,
    )
};

fn run(job: &Job) -> Result<Response> {
    let word = &job.arguments[0];
    let pattern = job.query.pattern_for(word, job.engine, job.selection)?;
    let listing = Listing { pattern, most: usize::MAX, width: USUAL_WIDTH, has_holes: true };
    Ok(Response::of_rows(stored_matches(job.engine, job.selection, &word.text, listing)?))
}

/// The rows of `listing`, whose pattern is `text`. They are made when they are asked for.
pub(crate) fn stored_matches(
    engine: &Engine,
    selection: &Selection,
    text: &str,
    listing: Listing,
) -> Result<Batches> {
    let progress = engine.progress().clone();
    let mut selected = SelectedFormulas::read(engine, selection, &progress)?;
    let counts = engine.searches.counts(text, &Vec::from_iter(selected.0.keys().copied().map(Some)), 1)?;
    let mut counts = counts.into_iter();
    selected.0.retain(|_, _| counts.next() == Some(Some(1)));
    let parts = engine.snapshot.source_parts(&selected.ids())?;
    let schema = listing.schema();
    let reporter = progress.clone();
    let mut sources = parts.into_iter();
    let next = move || {
        let parts = Vec::from_iter(sources.by_ref().take(rayon::current_num_threads()));
        let rows_of = |source: Source| {
            reporter.go_on()?;
            let (formula, places) =
                smtlib::read_with_places(&source.content, source.dialect).map_err(Error::failed)?;
            let names = Vec::from_iter(selected.0[&source.formula].iter().map(|place| place.join(":")));
            let rows = listing.matches_in(&formula, &places).unwrap_or_else(|cause| {
                names.iter().for_each(|name| {
                    reporter.report(DiagnosticKind::LeftOut, &format!("{name} is undecided: {cause}"))
                });
                Vec::new()
            });
            Ok((names, rows))
        };
        let batch = || {
            let sources = parts.par_iter().map(|part| part.sources(|id| selected.0.contains_key(id)));
            let sources = sources.collect::<Result<Vec<_>>>()?.into_par_iter().flatten();
            let found = sources.map(rows_of).collect::<Result<Vec<_>>>()?;
            let files =
                found.iter().flat_map(|(names, rows)| names.iter().map(|name| (name.as_str(), &rows[..])));
            listing.batch(&Vec::from_iter(files))
        };
        (!parts.is_empty()).then(batch)
    };
    Ok(Batches::of_iterator(schema, std::iter::from_fn(next), progress))
}
