use progress::DiagnosticKind;
use results::Perturbation;
use runner::{Runner, Trial};

use crate::error::{Error, Result};
use crate::extract::{Extractor, Job, Need, Parameter, SelectedFormulas};
use crate::response::Response;
use crate::store::batch_of;

pub(super) const EXTRACTOR: Extractor = Extractor {
    parameters: &[Parameter::Solver, Parameter::Count],
    needs: &[Need::Solvers],
    ..Extractor::new(
        "Trial",
        "The file that the solver gets in its trial n, in `trial-N/SET/TRACK/FILE`, and the command that repeats the trial",
        run,
    )
};

rows::row! {
    struct WrittenTrial {
        name: String,
        perturbation: Perturbation,
        file: String,
        command: String,
    }
}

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
    let runs = Runner::new(Vec::new(), job.progress)?;
    let selected = SelectedFormulas::read(job.engine, job.selection, job.progress)?;
    let mut rows = Vec::new();
    let mut files = Vec::new();
    for part in job.engine.snapshot.source_parts(&selected.0.keys().copied().collect())? {
        for source in part.sources(|formula| selected.0.contains_key(formula))? {
            job.progress.go_on()?;
            let trial = Trial::of(number, solver, &source, lab.run_options);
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
                let path = job
                    .files
                    .write(&parts, &runs.text_for(&trial.solver, &trial.problem, lab.run_options)?)?;
                let command = trial.command_line(&path.to_string_lossy(), lab.run_options);
                rows.push(WrittenTrial {
                    name,
                    perturbation: trial.perturbation,
                    file: path.to_string_lossy().into(),
                    command,
                });
                files.push(path);
            }
        }
    }
    rows.sort_by(|a, b| a.name.cmp(&b.name));

    Ok(Response { files, ..Response::of_batch(batch_of::<WrittenTrial>(rows)?) })
}
