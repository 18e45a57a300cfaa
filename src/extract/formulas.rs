//! The formulas of a selection, read again from the store's sources.

use std::collections::{BTreeMap, BTreeSet};

use progress::{DiagnosticKind, Progress};
use rayon::prelude::*;
use smtlib::Formula;
use wording::counted;

use super::Job;
use super::picture::File;
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::formula::Formula as NamedFormula;
use crate::qlang::Selection;
use crate::response::Response;
use crate::store::{FormulaId, Part};

/// For each formula the set, the track and the file of each instance that has it.
pub(crate) struct SelectedFormulas(pub(crate) BTreeMap<FormulaId, Vec<[String; 3]>>);

rows::row! {
    struct Selected {
        formula: Option<FormulaId>,
        benchmark: String,
        track: String,
        file: String,
        error: Option<String>,
        has_content: bool,
    }
}

impl SelectedFormulas {
    /// Those that we can read.
    pub(crate) fn read(
        engine: &Engine,
        selection: &Selection,
        progress: &Progress,
    ) -> Result<SelectedFormulas> {
        let has_no_fault = |instance: &Selected| instance.error.is_none();
        Ok(SelectedFormulas::read_where(engine, selection, progress, has_no_fault)?.0)
    }

    /// All whose bytes the store has, and a line on each instance that is left out.
    pub(crate) fn with_bytes(
        engine: &Engine,
        selection: &Selection,
        progress: &Progress,
    ) -> Result<(SelectedFormulas, Vec<String>)> {
        SelectedFormulas::read_where(engine, selection, progress, |_| true)
    }

    fn read_where(
        engine: &Engine,
        selection: &Selection,
        progress: &Progress,
        is_usable: impl Fn(&Selected) -> bool,
    ) -> Result<(SelectedFormulas, Vec<String>)> {
        let mut selected: BTreeMap<FormulaId, Vec<[String; 3]>> = BTreeMap::new();
        let mut left_out = Vec::new();
        let mut without_content = 0;
        for instance in selection.read::<Selected>(engine)? {
            let formula = instance.formula.filter(|_| instance.has_content && is_usable(&instance));
            let place = [instance.benchmark, instance.track, instance.file];
            if let Some(formula) = formula {
                selected.entry(formula).or_default().push(place);
                continue;
            }
            without_content += usize::from(instance.error.is_none());
            let why = instance.error.as_deref().unwrap_or("only imported results name it");
            left_out.push(format!("{}: {why}", place.join(":")));
        }
        if without_content > 0 {
            progress.warn(&format!("Left out {} without content.", counted(without_content, "instance")));
        }
        if let unreadable @ 1.. = left_out.len() - without_content {
            let message = format!("Left out {}.", counted(unreadable, "unreadable file"));
            progress.report(DiagnosticKind::UnreadableFiles, &message);
        }
        Ok((SelectedFormulas(selected), left_out))
    }

    pub(crate) fn ids(&self) -> BTreeSet<FormulaId> {
        self.0.keys().copied().collect()
    }

    /// Calls `work` on each formula, on all cores, and `then` on the results, a bounded number at a time.
    pub(crate) fn each<T: Send>(
        &self,
        engine: &Engine,
        progress: &Progress,
        work: impl Fn(runner::Source, Formula) -> Result<T> + Sync,
        mut then: impl FnMut(Vec<T>) -> Result<()>,
    ) -> Result<()> {
        let wanted = self.ids();
        let task = progress.start("formulas", Some(wanted.len()));
        for parts in engine.snapshot.source_parts(&wanted)?.chunks(4 * rayon::current_num_threads()) {
            let sources = parts
                .par_iter()
                .map(|part| part.sources(|id| wanted.contains(id)))
                .collect::<Result<Vec<_>>>()?;
            let sources: Vec<_> = sources.into_iter().flatten().collect();
            let results = sources.into_par_iter().map(|source| {
                task.advance(1)?;
                let formula = read(&source)?;
                work(source, formula)
            });
            then(results.collect::<Result<_>>()?)?;
        }
        Ok(())
    }

    /// Calls `work` on each formula, under the name of its first instance, on this thread.
    pub(crate) fn in_turn(
        &self,
        engine: &Engine,
        progress: &Progress,
        mut work: impl FnMut(FormulaId, NamedFormula) -> Result<()>,
    ) -> Result<()> {
        let wanted = self.ids();
        let task = progress.start("formulas", Some(wanted.len()));
        for part in engine.snapshot.source_parts(&wanted)? {
            for (id, formula) in read_all(&part, self)? {
                work(id, NamedFormula::new(formula, Some(&self.0[&id][0].join(":"))))?;
                task.advance(1)?;
            }
        }
        Ok(())
    }

    pub(crate) fn into_formulas(self, engine: &Engine) -> Result<Formulas> {
        let parts = engine.snapshot.source_parts(&self.ids())?.into_iter();
        Ok(Formulas {
            left: self.0.values().map(Vec::len).sum(),
            selected: self,
            parts,
            ready: Vec::new().into_iter(),
        })
    }
}

/// The selected formulas of one part of `sources`, read on all cores.
fn read_all(part: &Part, selected: &SelectedFormulas) -> Result<Vec<(FormulaId, Formula)>> {
    let sources = part.sources(|id| selected.0.contains_key(id))?;
    sources.into_par_iter().map(|source| Ok((source.formula, read(&source)?))).collect()
}

/// A formula that could be read when it was ingested. Leaving it out now would falsify counts.
fn read(source: &runner::Source) -> Result<Formula> {
    smtlib::read(&source.content, source.dialect).map_err(|cause| {
        Error::Failed(format!("the stored formula {} cannot be read: {cause}", source.formula.0))
    })
}

/// The formula of each selected instance, in the order in which they were ingested. They are read a few at a time.
pub struct Formulas {
    selected: SelectedFormulas,
    parts: std::vec::IntoIter<Part>,
    ready: std::vec::IntoIter<NamedFormula>,
    left: usize,
}

impl Formulas {
    /// How many are still to come.
    pub fn left(&self) -> usize {
        self.left
    }
}

impl Iterator for Formulas {
    type Item = Result<NamedFormula>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.len() == 0 {
            let formulas = match read_all(&self.parts.next()?, &self.selected) {
                Ok(formulas) => formulas,
                Err(error) => return Some(Err(error)),
            };
            let of_instances = |(id, formula)| {
                let shared = NamedFormula::new(formula, None);
                self.selected.0[&id].iter().map(move |place| shared.named(&place.join(":")))
            };
            self.ready = Vec::from_iter(formulas.into_iter().flat_map(of_instances)).into_iter();
        }
        self.left -= 1;
        self.ready.next().map(Ok)
    }
}

impl Job<'_> {
    /// Writes files for each instance to `folder/SET/TRACK/FILE`.
    /// `make` gives the suffix and the content of each. Unless they are `titled` with the name, copies share them.
    pub(crate) fn save_each(
        &self,
        folder: &str,
        make: impl Fn(&Formula, &str) -> Result<Vec<File>> + Sync,
        titled: bool,
    ) -> Result<Response> {
        let selected = SelectedFormulas::read(self.engine, self.selection, self.progress)?;
        if selected.0.is_empty() {
            return self.nothing();
        }
        let files = self.files;
        let mut paths = Vec::new();
        let write = |runner::Source { formula: id, .. }, formula| {
            let mut written = Vec::new();
            let mut made = Vec::new();
            for place @ [set, track, file] in &selected.0[&id] {
                if titled || made.is_empty() {
                    made = make(&formula, &place.join(":"))?;
                }
                for (suffix, content) in &made {
                    let file = format!("{file}{suffix}");
                    let parts: Vec<&str> =
                        [folder, set].into_iter().chain(track.split('/')).chain([file.as_str()]).collect();
                    written.push(files.write(&parts, content)?.into_os_string());
                }
            }
            Ok(written)
        };
        selected.each(self.engine, self.progress, write, |written| {
            paths.extend(written.into_iter().flatten());
            Ok(())
        })?;
        paths.sort_unstable();
        Ok(Response::of_files(paths.into_iter().map(Into::into).collect()))
    }
}
