use rayon::prelude::*;

use crate::error::Result;
use crate::extract::{Extractor, Job, SelectedFormulas};
use crate::response::Response;

pub(super) const EXTRACTOR: Extractor = Extractor::new(
    "Files",
    "Each instance with the bytes that were ingested, readable or not, in `files/SET/TRACK/FILE`",
    run,
);

fn run(job: &Job) -> Result<Response> {
    let (selected, _) = SelectedFormulas::with_bytes(job.engine, job.selection, job.progress)?;
    if selected.0.is_empty() {
        return job.nothing();
    }
    let wanted = selected.ids();

    let task = job.progress.start("formulas", Some(wanted.len()));
    let files = job.files;
    let write_all = |part: &crate::store::Part| {
        let mut paths = Vec::new();
        for source in part.sources(|id| wanted.contains(id))? {
            for [set, track, file] in &selected.0[&source.formula] {
                let parts: Vec<&str> =
                    ["files", set].into_iter().chain(track.split('/')).chain([file.as_str()]).collect();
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
