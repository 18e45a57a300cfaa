use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use crate::error::Result;
use crate::extract::{Extractor, Job};
use crate::qlang::instance;
use crate::response::Response;
use crate::store::{Columns, FormulaId};

pub(super) const EXTRACTOR: Extractor = Extractor::new(
    "Files",
    "Each instance with the bytes that were ingested, readable or not, in `files/SET/TRACK/FILE`",
    run,
);

fn run(job: &Job) -> Result<Response> {
    let columns = ["formula", "benchmark", "track", "file"].map(instance);
    let batch = job.engine.collect(job.selection.with_text().rows()?.project(columns)?)?;
    let formula = batch.ints("formula");
    let place = ["benchmark", "track", "file"].map(|name| batch.texts(name));
    let mut places: BTreeMap<FormulaId, Vec<[&str; 3]>> = BTreeMap::new();
    for row in 0..batch.num_rows() {
        let of_formula = places.entry(FormulaId(formula(row).unwrap_or_default())).or_default();
        of_formula.push(place.each_ref().map(|part| part(row).unwrap_or_default()));
    }
    if places.is_empty() {
        return job.nothing();
    }
    let wanted: BTreeSet<FormulaId> = places.keys().copied().collect();
    let task = job.progress.start("formulas", Some(wanted.len()));
    let files = job.files;
    let write_all = |part: &crate::store::Part| {
        let mut paths = Vec::new();
        for source in part.sources(|id| wanted.contains(id))? {
            for &[set, track, file] in &places[&source.formula] {
                let parts: Vec<&str> =
                    ["files", set].into_iter().chain(track.split('/')).chain([file]).collect();
                paths.push(files.write(&parts, &source.content)?);
            }
            task.advance(1)?;
        }
        Ok(paths)
    };
    let parts = job.engine.snapshot.source_parts(&wanted)?;
    let mut paths = parts.par_iter().map(write_all).collect::<Result<Vec<_>>>()?.concat();
    paths.sort_unstable();
    Ok(Response::of_files(paths))
}
