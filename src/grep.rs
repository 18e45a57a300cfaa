//! Searches files, or the store, for the terms that a pattern matches.

use std::path::PathBuf;

use datafusion::arrow::array::RecordBatch;
use patterns::{Pattern, UnknownNames};
use progress::{DiagnosticKind, Progress};
use rayon::prelude::*;
use results::FormulaId;
use smtlib::Dialect;

use crate::engine::Batches;
use crate::engine::patterns::{MAX_WIDTH, USUAL_WIDTH};
use crate::error::{Error, Result};
use crate::extract::{Listed, Listing, SelectedFormulas, stored_matches};
use crate::ingest::{FoundScript, scripts_in};
use crate::qlang::Wanted;
use crate::query::Execution;
use crate::store::batch_of;
use crate::workspace::{Instances, SolverOptions, Workspace};

/// What a search gives. Start from `default()` and set the fields that you need.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct GrepOptions {
    /// Gives a row for each file, with its `name` and its number of `matches`, in place of one for each match.
    pub counts: bool,
    /// Takes at most this many matches of each file.
    pub most: Option<usize>,
    /// Terms are folded to this many characters; 4,096 by default.
    pub width: Option<usize>,
    /// Leaves out the columns of the holes.
    pub no_holes: bool,
    /// Without it, each file is read by the names that it uses. The files of a store have theirs.
    pub dialect: Option<Dialect>,
}

rows::row! {
    struct Counted<'a> {
        name: &'a str,
        matches: usize,
    }
}

impl GrepOptions {
    fn listing(&self, text: &str) -> Result<Listing> {
        let width = self.width.unwrap_or(USUAL_WIDTH);
        if !(1..=MAX_WIDTH).contains(&width) {
            return Err(Error::Usage(format!("the width must lie between 1 and {MAX_WIDTH}")));
        } else if self.most == Some(0) {
            return Err(Error::Usage("the most matches of a file must be at least 1".into()));
        }
        let pattern = Pattern::parse(text).map_err(|fault| Error::in_pattern(text, fault))?;
        Ok(Listing { pattern, most: self.most.unwrap_or(usize::MAX), width, has_holes: !self.no_holes })
    }
}

pub(crate) fn in_store(
    workspace: &Workspace,
    text: &str,
    instances: &Instances,
    options: &GrepOptions,
) -> Result<Batches> {
    let listing = options.listing(text)?;
    let query = instances.query(Wanted::NAMES)?;
    let solving = SolverOptions { no_solve: true, ..SolverOptions::default() };
    let mut execution = Execution::new(workspace, &query, &solving)?;
    let selection = execution.selection()?;
    let engine = &execution.engine;
    if let Some(fault) = selection.unknown_name(engine, &listing.pattern)? {
        return Err(Error::in_pattern(text, fault));
    }
    if !options.counts {
        return stored_matches(engine, &selection, text, listing);
    }
    let selected = SelectedFormulas::read(engine, &selection, &workspace.progress)?;
    let formulas: Vec<Option<FormulaId>> = selected.0.keys().copied().map(Some).collect();
    let mut counts = Vec::new();
    for (places, count) in selected.0.values().zip(engine.searches.counts(text, &formulas, listing.most)?) {
        counts.extend(places.iter().filter_map(|place| Some((place.join(":"), count?))));
    }
    counts.sort_unstable();
    let batch =
        batch_of::<Counted>(counts.iter().map(|(name, matches)| Counted { name, matches: *matches }))?;
    Ok(Batches::of_iterator(batch.schema(), std::iter::once(Ok(batch)), workspace.progress.clone()))
}

/// A search of files.
struct Search {
    listing: Listing,
    options: GrepOptions,
    unknown: UnknownNames,
    progress: Progress,
}

impl Search {
    /// How many matches `script` has, and their rows if those are wanted. The error is what follows the name of the file.
    fn in_script(&self, script: &[u8]) -> Result<(usize, Vec<Listed>), String> {
        let dialect = self.options.dialect.unwrap_or_else(|| Dialect::detect(script));
        let (formula, places) =
            smtlib::read_with_places(script, dialect).map_err(|cause| cause.to_string())?;
        self.unknown.see_formula(&formula);
        let found = match self.options.counts {
            true => self
                .listing
                .pattern
                .count_in_assertions(&formula, self.listing.most)
                .map(|count| (count, Vec::new())),
            false => self.listing.matches_in(&formula, &places).map(|rows| (rows.len(), rows)),
        };
        found.map_err(|cause| format!(" it is undecided, since {cause}"))
    }

    fn rows(&self, scripts: Vec<FoundScript>) -> Result<RecordBatch> {
        let search = |script: FoundScript| {
            self.progress.go_on()?;
            let (name, bytes) = script.read();
            Ok((name, bytes.map_err(|cause| format!(" {cause}")).and_then(|bytes| self.in_script(&bytes))))
        };
        let mut found = Vec::new();
        for (name, outcome) in
            scripts.into_par_iter().with_max_len(8).map(search).collect::<Result<Vec<_>>>()?
        {
            match outcome {
                Ok((count, rows)) => found.push((name, count, rows)),
                Err(cause) => self.progress.report(DiagnosticKind::LeftOut, &format!("{name}:{cause}")),
            }
        }
        match self.options.counts {
            true => batch_of::<Counted>(
                found.iter().map(|(name, matches, _)| Counted { name, matches: *matches }),
            ),
            false => self
                .listing
                .batch(&Vec::from_iter(found.iter().map(|(name, _, rows)| (name.as_str(), &rows[..])))),
        }
    }
}

pub(crate) fn in_files(
    workspace: &Workspace,
    text: &str,
    paths: Vec<PathBuf>,
    options: &GrepOptions,
) -> Result<Batches> {
    workspace.check_unrestricted("read a file")?;
    let listing = options.listing(text)?;
    let progress = workspace.progress.clone();
    let unknown = UnknownNames::of(&listing.pattern);
    let search = Search { listing, options: options.clone(), unknown, progress: progress.clone() };
    let schema = search.rows(Vec::new())?.schema();
    let mut scripts = scripts_in(paths)?;
    let text = text.to_owned();
    let mut searched = 0;
    let next = move || match scripts.next() {
        Some(scripts) => Some(
            scripts.inspect(|scripts| searched += scripts.len()).and_then(|scripts| search.rows(scripts)),
        ),
        None if searched == 0 => {
            Some(Err(Error::Usage("there is no .smt, .smt2 or .smt25 file to search".into())))
        }
        None => search.unknown.fault().map(|fault| Err(Error::in_pattern(&text, fault))),
    };
    Ok(Batches::of_iterator(schema, std::iter::from_fn(next), progress))
}
