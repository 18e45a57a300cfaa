use progress::DiagnosticKind;
use runner::{SingleRuns, Trial};
use serde_json::json;

use crate::error::{Error, Result};
use crate::extract::{Extractor, Job, Need, Parameter, SelectedFormulas};
use crate::response::Response;
use crate::store::{Kind, table_of};

pub(super) const EXTRACTOR: Extractor = Extractor {
    parameters: &[Parameter::Solver, Parameter::Count],
    needs: &[Need::Solvers],
    ..Extractor::new(
        "Trial",
        "The file that the solver gets in its trial n, in `trial-N/SET/TRACK/FILE`, and the command that repeats the trial",
        run,
    )
};

fn run(job: &Job) -> Result<Response> {
    let lab = job.lab()?;
    let Some(solver) = lab.runnable.first() else {
        return Err(Error::Usage(format!(
            "Trial has to ask {} which text it takes, and cannot start it",
            job.solvers[0].name
        )));
    };
    let number = job.counts[0] as usize;
    let folder = format!("trial-{number}");
    let runs = SingleRuns::new(Vec::new(), job.progress)?;
    let selected = SelectedFormulas::read(job.engine, job.selection, job.progress)?;
    let mut rows = Vec::new();
    let mut files = Vec::new();
    for part in job.engine.snapshot.source_parts(&selected.0.keys().copied().collect())? {
        for source in part.sources(|formula| selected.0.contains_key(formula))? {
            job.progress.go_on()?;
            let trial = Trial::of(number, solver, &source, lab.settings);
            for place @ [set, track, file] in &selected.0[&source.formula] {
                let name = place.join(":");
                let Ok(trial) = trial.as_ref().inspect_err(|why| {
                    job.progress.report(DiagnosticKind::LeftOut, &format!("{name} is left out: {why}"))
                }) else {
                    continue;
                };
                let parts: Vec<&str> = [folder.as_str(), set]
                    .into_iter()
                    .chain(track.split('/'))
                    .chain([file.as_str()])
                    .collect();
                let path =
                    job.files.write(&parts, &runs.text_for(&trial.solver, &trial.problem, lab.settings)?)?;
                let command = trial.command_line(&path.to_string_lossy(), lab.settings);
                rows.push(json!([name, trial.perturbation, path, command]));
                files.push(path);
            }
        }
    }
    rows.sort_by(|a, b| a[0].as_str().cmp(&b[0].as_str()));
    let columns = ["name", "perturbation", "file", "command"].map(|name| (name, Kind::Text));
    Ok(Response { files, ..Response::of_batch(table_of(&columns, rows)?) })
}
