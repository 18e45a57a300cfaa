//! Leaves out of a snapshot all that could tell of the machine or its user.
//!
//! No free text is searched for paths: it is left out whole. Different solvers, settings and instances keep different
//! names, and nothing is judged again, so every count stays as it is.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use datafusion::arrow::array::{ArrayRef, RecordBatch, StringViewArray};
use foldhash::HashMap;
use progress::Progress;
use regex::Regex;
use results::import::is_local_path;

use crate::error::Result;
use crate::extract::declines;
use crate::ingest;
use crate::store::{Columns, StoredSolver, Table, Transaction};

const SEPARATORS: [char; 2] = ['/', '\\'];

/// The new text for each that must change.
#[derive(Default)]
struct Renaming(HashMap<String, String>);

impl Renaming {
    /// Each of `texts` for which `safe` gives a function gets what that makes of the first number whose result is free.
    fn of<'a, F: Fn(usize) -> String>(
        texts: impl Iterator<Item = &'a str>,
        safe: impl Fn(&'a str) -> Option<F>,
    ) -> Renaming {
        let texts: BTreeSet<&str> = texts.collect();
        let mut taken: BTreeSet<String> = texts.iter().map(|text| text.to_lowercase()).collect();
        let renamed = |&text: &&'a str| {
            let free = (1..).map(safe(text)?).find(|new| taken.insert(new.to_lowercase()))?;
            Some((text.into(), free))
        };
        Renaming(texts.iter().filter_map(renamed).collect())
    }

    fn apply(&self, text: &str) -> String {
        self.0.get(text).map_or(text, String::as_str).into()
    }
}

fn last_part(path: &str) -> &str {
    path.rsplit(SEPARATORS).find(|part| !part.is_empty()).unwrap_or_default()
}

fn numbered(name: &str, number: usize) -> String {
    if number == 1 { name.into() } else { format!("{name} ({number})") }
}

/// A `/` in the name of an imported solver may also stand before its track or its configuration.
fn is_named_by_path(stored: &StoredSolver) -> bool {
    let (name, origin) = stored.solver.rsplit_once('@').unwrap_or((&stored.solver, ""));
    let variant: Vec<String> = serde_json::from_str(&stored.arguments)
        .ok()
        .filter(|_| stored.version.is_empty())
        .unwrap_or_default();
    let safe_parts = variant.iter().rev().filter(|part| !part.contains(SEPARATORS));
    let name = safe_parts.fold(name, |name, part| name.strip_suffix(&format!("/{part}")).unwrap_or(name));
    name.contains(SEPARATORS) || origin.contains(SEPARATORS)
}

fn solver_names(solvers: &[StoredSolver]) -> Renaming {
    Renaming::of(solvers.iter().map(|stored| stored.solver.as_str()), |solver| {
        let (name, origin) =
            solver.rsplit_once('@').map_or((solver, None), |(name, origin)| (name, Some(origin)));
        let origin = origin.map(|origin| format!("@{}", last_part(origin))).unwrap_or_default();
        let is_unsafe = solvers.iter().any(|stored| stored.solver == solver && is_named_by_path(stored));
        is_unsafe.then_some(move |number| numbered(last_part(name), number) + &origin)
    })
}

/// A path with a space may have become several arguments, so one path hides them all.
fn argument_lists(solvers: &[StoredSolver]) -> Renaming {
    Renaming::of(solvers.iter().map(|stored| stored.arguments.as_str()), |arguments| {
        let words: Vec<String> = serde_json::from_str(arguments).unwrap_or_default();
        let has_path = words.iter().any(|word| word.contains(SEPARATORS) || is_local_path(word));
        has_path.then_some(|number| format!("[\"left out {number}\"]"))
    })
}

/// What `Discrepancies` needs of an output, in our own words: whether the solver declined, and how it ended.
fn gist_of(output: &str) -> String {
    static ENDING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:^|\n)(exit status: \d+|signal: \d+ \(SIG\w+\)(?: \(core dumped\))?)$")
            .expect("a valid pattern")
    });
    let ending = ENDING.captures(output).and_then(|found| found.get(1)).map(|ending| ending.as_str());
    Vec::from_iter(declines(output).then_some("(error)").into_iter().chain(ending)).join("\n")
}

/// `batch` with each text of a column replaced by what `change` makes of the column's name and the text.
fn with_texts(
    batch: &RecordBatch,
    columns: &[&str],
    change: impl Fn(&str, &str) -> Option<String>,
) -> Result<RecordBatch> {
    let schema = batch.schema();
    let column = |(name, old): (&str, &ArrayRef)| -> ArrayRef {
        if !columns.contains(&name) {
            return old.clone();
        }
        let texts = (0..batch.num_rows()).map(batch.texts(name));
        Arc::new(StringViewArray::from_iter(texts.map(|text| change(name, text?))))
    };
    let names = schema.fields().iter().map(|field| field.name().as_str());
    Ok(RecordBatch::try_new(schema.clone(), names.zip(batch.columns()).map(column).collect())?)
}

/// All runs of `transaction` are in segments, and judged.
pub(super) fn make_anonymous(transaction: &mut Transaction, progress: &Progress) -> Result<()> {
    let stored = transaction.snapshot.solvers()?;
    let solvers = solver_names(&stored);
    let arguments = argument_lists(&stored);
    let answers = transaction.snapshot.read(Table::Answers, &["origin"])?;
    let origins = answers.iter().flat_map(|batch| (0..batch.num_rows()).filter_map(batch.texts("origin")));
    let origins = Renaming::of(origins, |origin| {
        origin.contains(SEPARATORS).then_some(move |number| numbered(last_part(origin), number))
    });
    let safe = |column: &str, text: &str| match column {
        "solver" => Some(solvers.apply(text)),
        "model_checker" | "checker" => {
            Some(solvers.0.get(text).map_or(last_part(text), String::as_str).into())
        }
        "arguments" => Some(arguments.apply(text)),
        "origin" => Some(origins.apply(text)),
        "output" => Some(gist_of(text)),
        "function" if text.contains(SEPARATORS) => text.split('(').next().map(String::from),
        "why_unchecked" | "function" => (!text.contains(SEPARATORS)).then(|| text.into()),
        _ => None,
    };
    let columns = [
        "solver",
        "model_checker",
        "checker",
        "arguments",
        "origin",
        "output",
        "function",
        "why_unchecked",
        "host",
        "refusals",
        "imported_from",
    ];
    for table in Table::OF_RUNS.into_iter().chain(Table::LAYERED).chain([Table::Answers, Table::Derivations])
    {
        transaction.rewrite(table, 0, |batch| {
            progress.go_on()?;
            with_texts(&batch, &columns, safe)
        })?;
    }
    transaction.rename_solvers(|name| solvers.apply(name), |text| arguments.apply(text));
    ingest::forget_paths(transaction)
}
