//! The formulas of a selection, read again from the store's sources.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::Job;
use crate::engine::Engine;
use crate::error::Result;
use crate::progress::{Progress, counted};
use crate::qlang::Selection;
use crate::smtlib::Formula;
use crate::store::{Columns, FormulaId};

/// For each formula the set, the track and the file of each instance that has it.
pub(crate) struct Chosen(pub(crate) BTreeMap<FormulaId, Vec<[String; 3]>>);

impl Chosen {
    pub(crate) fn read(engine: &Engine, selection: &Selection, progress: &Progress) -> Result<Chosen> {
        let batch = engine.collect(
            &(selection.sql("i.formula, i.benchmark, i.track, i.file, i.error") + " ORDER BY i.name"),
        )?;
        let (formula, error, place) = (
            batch.ints("formula"),
            batch.texts("error"),
            ["benchmark", "track", "file"].map(|name| batch.texts(name)),
        );
        let (mut chosen, mut unreadable) = (BTreeMap::<_, Vec<_>>::new(), 0);
        for row in 0..batch.num_rows() {
            match formula(row).filter(|_| error(row).is_none()) {
                Some(id) => chosen
                    .entry(FormulaId(id))
                    .or_default()
                    .push(place.each_ref().map(|part| part(row).unwrap_or_default().to_owned())),
                None => unreadable += 1,
            }
        }
        if unreadable > 0 {
            progress.note(&format!("Left out {}.", counted(unreadable, "unreadable file")));
        }
        Ok(Chosen(chosen))
    }

    /// Calls `work` on each formula, on all cores, and `then` on the results, a bounded number at a time.
    pub(crate) fn each<T: Send>(
        &self,
        engine: &Engine,
        progress: &Progress,
        work: impl Fn(FormulaId, Formula) -> Result<T> + Sync,
        mut then: impl FnMut(Vec<T>) -> Result<()>,
    ) -> Result<()> {
        let wanted: BTreeSet<FormulaId> = self.0.keys().copied().collect();
        let task = progress.start("formulas", Some(wanted.len()));
        for parts in engine.snapshot.source_parts(&wanted)?.chunks(4 * rayon::current_num_threads()) {
            let sources = parts
                .par_iter()
                .map(|part| part.sources(|id| wanted.contains(id)))
                .collect::<Result<Vec<_>>>()?;
            let sources: Vec<_> = sources.into_iter().flatten().collect();
            let results = sources.into_par_iter().filter_map(|source| {
                let formula = source.read()?;
                Some(task.advance(1).and_then(|()| work(source.formula, formula)))
            });
            then(results.collect::<Result<_>>()?)?;
        }
        Ok(())
    }
}

impl Job<'_> {
    /// Writes files for each instance to `folder/SET/TRACK/FILE`, and prints their paths in order.
    /// `make` gives the suffix and the content of each. Unless they are `titled` with the name, copies share them.
    pub(super) fn save_each(
        &mut self,
        folder: &str,
        make: impl Fn(&Formula, &str) -> Result<Vec<(&'static str, Vec<u8>)>> + Sync,
        titled: bool,
    ) -> Result<()> {
        let chosen = Chosen::read(self.engine, self.selection, self.progress)?;
        if chosen.0.is_empty() {
            return self.nothing();
        }
        let (files, mut paths) = (&self.files, Vec::new());
        let write = |id, formula| {
            let (mut written, mut made) = (Vec::new(), Vec::new());
            for place @ [set, track, file] in &chosen.0[&id] {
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
        chosen.each(self.engine, self.progress, write, |written| {
            paths.extend(written.into_iter().flatten());
            Ok(())
        })?;
        paths.sort_unstable();
        Ok(paths.iter().try_for_each(|path| writeln!(self.out, "{}", path.display()))?)
    }
}
