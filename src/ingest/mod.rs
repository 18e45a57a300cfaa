//! Finds, hashes, reads and analyses files in parallel, and writes the tables. It builds on `store`.

pub(crate) mod absent;
mod archive;
mod assertions;
mod batches;
mod compression;
mod computed;
mod descriptions;
mod discover;
mod file_table;
mod formula_writer;
mod instances;
mod local_names;
mod namesakes;
mod nodes;
mod paths;
mod rebuild;
mod release;
mod result_files;
mod scripts;
mod shapes;
mod summary;
mod tables;

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant};

pub(crate) use compression::read_script;
pub(crate) use computed::compute;
pub(crate) use descriptions::describe_instances;
use discover::{Body, Found};
use file_table::{FileRow, Files, Name, Named, Sorted};
use foldhash::HashSet;
pub(crate) use formula_writer::{FormulaWriter, take_over};
pub(crate) use instances::stand_in;
use namesakes::Namesakes;
pub(crate) use paths::{Ingested, IngestedPaths};
use progress::Progress;
use rayon::prelude::*;
pub(crate) use rebuild::{drop_unused, forget_paths, keep_only, rebuild, recover_files};
pub(crate) use result_files::{origin_of, read_results};
pub(crate) use scripts::{FoundScript, holds_scripts, scripts_in};
pub(crate) use shapes::{add_shapes, with_shapes};
use smtlib::Dialect;
pub use summary::IngestSummary;
pub(crate) use tables::Content;
use wording::counted;

use crate::error::{AtPath, Error, Result};
use crate::store::{FormulaId, Transaction};

/// An ingest that is killed loses no more of its work than this, or an eighth.
const LEAST_BETWEEN_DRAFTS: Duration = Duration::from_secs(5);

/// How the escapes in string literals are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum DialectChoice {
    /// Legacy if the file uses a name that only SMT-LIB 2.5 has
    Auto,
    /// SMT-LIB 2.5, where \x41 and \n are escapes
    Legacy,
    /// SMT-LIB 2.6
    Standard,
}

impl DialectChoice {
    pub(crate) fn fixed(self) -> Option<Dialect> {
        match self {
            DialectChoice::Auto => None,
            DialectChoice::Legacy => Some(Dialect::Legacy),
            DialectChoice::Standard => Some(Dialect::Standard),
        }
    }
}

/// How to ingest. Start from `default()` and set the fields that you need.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct IngestOptions {
    /// Makes each root one set of this name, rather than a folder of sets.
    pub set: Option<String>,
    /// How each file is read. Without it a known file is read as it was before, and a new one by the names that it uses.
    pub dialect: Option<DialectChoice>,
    /// Drops the instances whose files have vanished from the roots.
    pub prune: bool,
    /// A file may take the place of another of the same name, which came from elsewhere.
    pub replace: bool,
}

/// What a file turned out to hold.
enum Loaded {
    /// Its stamp has not changed, so it was not opened.
    Same(Option<FormulaId>),
    Content(Content),
    /// A link to another member of the archive.
    Link(Name),
    Failed(String),
}

struct Ingest<'a> {
    options: &'a IngestOptions,
    /// The stored rows, each replaced when its file is found.
    files: Files,
    /// Some row differs from what is stored.
    changed: bool,
    links: Vec<(Found, Name)>,
    namesakes: Namesakes,
    /// For each set, how many of its files may be of either dialect.
    ambiguous: BTreeMap<String, usize>,
    /// Formulas that some instance has.
    used: HashSet<FormulaId>,
    summary: IngestSummary,
}

/// Brings the instances of the store in `folder` up to date with `roots`.
pub(crate) fn ingest(
    folder: &Path,
    roots: &[PathBuf],
    options: &IngestOptions,
    progress: &Progress,
) -> Result<IngestSummary> {
    let absolute = roots.iter().map(|root| root.canonicalize().at(root)).collect::<Result<Vec<_>>>()?;
    let mut transaction = Transaction::begin(folder, progress)?;
    let first_new = transaction.snapshot.manifest.next_formula;
    transaction.resume_draft();
    let resumed = first_new..transaction.snapshot.manifest.next_formula;
    if !resumed.is_empty() {
        let count = counted(resumed.clone().count(), "formula");
        progress.note(&format!("Going on from an ingest that did not end, and that has read {count}."));
    }
    let task = progress.start("files", None);
    let store = &transaction.snapshot.folder.clone();
    let start = Instant::now();
    let mut next_draft = LEAST_BETWEEN_DRAFTS;
    let (mut ingest, formula_writer) = std::thread::scope(|scope| {
        let (sender, batches) = mpsc::sync_channel(0);
        let finder = scope.spawn(|| discover::walk(roots, &absolute, options.set.as_deref(), store, sender));

        let (before, formula_writer) =
            rayon::join(|| file_table::read(&transaction.snapshot), || FormulaWriter::open(&transaction));
        let mut ingest = Ingest::new(options, before?);
        let mut formula_writer = formula_writer?;
        for batch in batches {
            let count = batch.len();
            ingest.add(batch, &mut formula_writer)?;
            if start.elapsed() >= next_draft {
                formula_writer.hand_over(&mut transaction)?;
                transaction.keep_draft(first_new)?;
                next_draft = start.elapsed() + LEAST_BETWEEN_DRAFTS.max(start.elapsed() / 8);
            }
            task.advance(count)?;
        }
        ingest.summary.ignored = finder.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        Ok::<_, Error>((ingest, formula_writer))
    })?;
    drop(task);
    ingest.resolve_links(&formula_writer)?;
    if !options.replace {
        ingest.namesakes.check()?;
    }
    ingest.report(progress);

    ingest.note_vanished(&absolute);
    formula_writer.finish(&mut transaction)?;
    let Ingest { files, changed, summary, .. } = ingest;
    if changed {
        let used: HashSet<FormulaId> = files.values().filter_map(|row| row.formula).collect();
        rebuild::drop_new_formulas(
            &mut transaction,
            &resumed.map(FormulaId).filter(|id| !used.contains(id)).collect(),
        )?;
        let files = Sorted::of(&files);
        file_table::write(&mut transaction, &files)?;
        instances::write(&mut transaction, &files, progress)?;
        transaction.commit()?;
    }
    // Freeing a row for each file takes a tenth of an ingest that finds nothing new.
    rayon::spawn(|| drop(files));
    Ok(summary)
}

impl<'a> Ingest<'a> {
    fn new(options: &'a IngestOptions, files: Files) -> Self {
        Ingest {
            options,
            changed: false,
            links: Vec::new(),
            namesakes: Namesakes::default(),
            ambiguous: BTreeMap::new(),
            used: files.values().filter_map(|row| row.formula).collect(),
            summary: IngestSummary::default(),
            files,
        }
    }

    fn load(&self, found: &mut Found) -> Loaded {
        let old = self.files.get(&found.name);
        found.row.asked = self.options.dialect.map_or(old.and_then(|old| old.asked), DialectChoice::fixed);
        let same = |old: &FileRow| {
            old.stamp.is_some()
                && (old.stamp, old.asked, &old.error) == (found.row.stamp, found.row.asked, &None)
        };
        match std::mem::replace(&mut found.body, Body::Bytes(Vec::new())) {
            Body::Path(_) if old.is_some_and(same) => Loaded::Same(old.and_then(|old| old.formula)),
            Body::Path(path) => match read_script(&path) {
                Ok(bytes) => Loaded::Content(Content::new(bytes, found.row.asked)),
                Err(cause) => Loaded::Failed(cause.to_string()),
            },
            Body::Bytes(bytes) => Loaded::Content(Content::new(bytes, found.row.asked)),
            Body::Link(target) => Loaded::Link(target),
            Body::Failed(cause) => Loaded::Failed(cause),
        }
    }

    fn add(&mut self, mut batch: Vec<Found>, formula_writer: &mut FormulaWriter) -> Result<()> {
        let loaded: Vec<Loaded> = batch.par_iter_mut().map(|found| self.load(found)).collect();
        let mut files = Vec::with_capacity(batch.len());
        for (mut found, loaded) in batch.into_iter().zip(loaded) {
            match loaded {
                Loaded::Same(formula) => found.row.formula = formula,
                Loaded::Content(content) => found.row.formula = Some(formula_writer.add(content)),
                Loaded::Failed(cause) => found.row.error = Some(cause.into()),
                Loaded::Link(target) => {
                    self.links.push((found, target));
                    continue;
                }
            }
            files.push(found);
        }
        formula_writer.flush()?;
        files.into_iter().try_for_each(|found| self.record(found, formula_writer))
    }

    fn resolve_links(&mut self, formula_writer: &FormulaWriter) -> Result<()> {
        for (mut found, target) in std::mem::take(&mut self.links) {
            found.row.formula =
                self.files.get(&target).filter(|row| row.is_found).and_then(|row| row.formula);
            if found.row.formula.is_none() {
                found.row.error = Some("it links to something that is not an instance in the archive".into());
            }
            self.record(found, formula_writer)?;
        }
        Ok(())
    }

    fn record(&mut self, found: Found, formula_writer: &FormulaWriter) -> Result<()> {
        let Found { name, row, shown, .. } = found;
        let old = self.files.get(&name);
        let summary = &mut self.summary;
        match old {
            Some(FileRow { is_found: true, formula, .. }) if *formula == row.formula => return Ok(()),
            Some(FileRow { is_found: true, path, archived, .. }) => {
                let other = if *archived { format!("a member of {path}") } else { path.to_string() };
                let advice = "nothing was stored; ingest them one at a time with different --set names";
                return Err(Error::Usage(format!(
                    "{other} and {shown} differ, but both would be `{name}`; {advice}"
                )));
            }
            Some(old) if old.formula == row.formula => summary.unchanged += 1,
            _ => {
                *(if old.is_some() { &mut summary.changed } else { &mut summary.added }) += 1;
                summary.duplicates +=
                    usize::from(row.formula.is_some_and(|formula| !self.used.insert(formula)));
            }
        }
        old.into_iter().for_each(|old| self.namesakes.note(&name, old, &row, &shown));
        self.changed |= old != Some(&row);
        if let Some(cause) = &row.error {
            summary.unreadable.push(format!("{shown}: {cause}"));
        } else if let Some(error) = row.formula.and_then(|formula| formula_writer.errors.get(&formula)) {
            summary.unreadable.push(format!("{shown}:{error}"));
        } else if row.asked.is_none()
            && row.formula.is_some_and(|formula| formula_writer.doubtful.contains(&formula))
        {
            *self.ambiguous.entry(row.place(&name)[0].into()).or_default() += 1;
        }
        self.files.insert(name, FileRow { is_found: true, ..row });
        Ok(())
    }

    /// Sorts the unreadable files, and warns once for each set with ambiguous ones.
    fn report(&mut self, progress: &Progress) {
        self.summary.unreadable.sort();
        for (set, &count) in &self.ambiguous {
            progress.warn(&format!(
                "{set}: read {} as SMT-LIB 2.6 although a literal looks like it has a 2.5 escape such as \\x41; \
                 say which is meant with --dialect legacy or --dialect standard",
                counted(count, "file")
            ));
        }
    }

    /// Lists the stored files that `roots` no longer hold, and drops them if that was asked for.
    fn note_vanished(&mut self, roots: &[PathBuf]) {
        let Ingest { options, files, changed, summary, .. } = self;
        let found = files.iter().filter(|(_, row)| row.is_found);
        let sets: LazyCell<HashSet<&str>, _> =
            LazyCell::new(|| found.clone().map(|(name, row)| row.place(name)[0]).collect());
        let opened_archives: LazyCell<HashSet<&str>, _> = LazyCell::new(|| {
            found.clone().filter(|(_, row)| row.archived).map(|(_, row)| &*row.path).collect()
        });
        let vanished = |(name, row): &Named| {
            let path = Path::new(&*row.path);
            let same_set = || options.set.is_none() || sets.contains(row.place(name)[0]);
            !row.is_found
                && roots.iter().any(|root| path.starts_with(root))
                && if row.archived {
                    (roots.iter().any(|root| root == path) || opened_archives.contains(&*row.path))
                        && same_set()
                } else {
                    matches!(path.try_exists(), Ok(false))
                }
        };
        summary.vanished = files.iter().filter(vanished).map(|(name, _)| name.to_string()).collect();
        drop((sets, opened_archives));
        summary.vanished.sort();
        summary.pruned = options.prune;
        for name in summary.vanished.iter().filter(|_| options.prune) {
            *changed |= files.swap_remove(name.as_str()).is_some();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::{Columns, Snapshot, Table};

    #[test]
    fn an_ingest_goes_on_from_the_formulas_of_one_that_was_killed() {
        let folder = tempfile::tempdir().unwrap();
        let store = folder.path().join("store");
        let progress = Progress::default();
        let script = |name: &str| format!("(declare-const {name} Bool)(assert {name})").into_bytes();
        let variables = || {
            let batches = Snapshot::open(&store).unwrap().read(Table::Variables, &[]).unwrap();
            let rows = batches.iter().flat_map(|batch| (0..batch.num_rows()).map(move |row| (batch, row)));
            Vec::from_iter(rows.map(|(batch, row)| {
                format!("{} {}", batch.ints("formula")(row).unwrap(), batch.texts("variable")(row).unwrap())
            }))
        };

        Transaction::create_store(&store, &progress).unwrap();
        let mut killed = Transaction::begin(&store, &progress).unwrap();
        let mut writer = FormulaWriter::open(&killed).unwrap();
        writer.add(Content::new(script("gone"), None));
        writer.add(Content::new(script("kept"), None));
        writer.hand_over(&mut killed).unwrap();
        killed.keep_draft(0).unwrap();
        drop((writer, killed));
        // Another writer comes between, and no reader sees the formulas.
        Transaction::begin(&store, &progress).unwrap().commit().unwrap();
        assert_eq!(variables(), [""; 0]);

        let files = folder.path().join("in");
        std::fs::create_dir(&files).unwrap();
        std::fs::write(files.join("a.smt2"), script("fresh")).unwrap();
        std::fs::write(files.join("b.smt2"), script("kept")).unwrap();
        assert_eq!(ingest(&store, &[files], &IngestOptions::default(), &progress).unwrap().added, 2);
        assert_eq!(variables(), ["1 kept", "2 fresh"]);
        assert_eq!(files::entries(&store).unwrap().len(), ["lock", "manifest.json", "segments"].len());
    }
}
