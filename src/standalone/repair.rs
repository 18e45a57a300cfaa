//! Repairs the proof of one file.

use std::path::{Path, PathBuf};

use progress::DiagnosticKind;
use repair::{Diagnosis, Findings, Proof, SCORED_TRIALS, Script};
use results::{Purpose, Stability};
use smtlib::Dialect;
use wording::{counted, duration_in_words};

use super::evidence::{Bench, position_of_query};
use crate::error::{AtPath, Error, Result};
use crate::extract::{RepairLine, SECONDS_FOR_A_REPAIR, TrialFolder};
use crate::ingest::read_script;
use crate::response::Response;
use crate::store::{batch_of, without_columns};
use crate::workspace::{SolverOptions, Workspace};

/// How to repair a proof. Start from `default()` and set the fields that you need.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct RepairOptions {
    /// Without it, the file is read by the names that it uses.
    pub dialect: Option<Dialect>,
    /// A solver that had the proof: its name, or `NAME=COMMAND`.
    pub old: Option<String>,
    /// The file that gets the repaired script.
    pub out: Option<PathBuf>,
    /// Overwrites a file that smtquery did not write.
    pub force: bool,
    /// The solver, which is z3 by default, its limits, the `query`, and the `budget`, which is ten minutes by default.
    pub solving: SolverOptions,
}

rows::row! {
    struct Tried {
        tried: String,
        candidates: usize,
        best: Option<String>,
        successes: Option<usize>,
        trials: Option<usize>,
    }
}

/// The solver whose proof is repaired, and the old one.
fn benches(workspace: &Workspace, options: &RepairOptions) -> Result<(Bench, Option<Bench>)> {
    let mut solving = options.solving.clone();
    solving.budget = solving.budget.or(Some(SECONDS_FOR_A_REPAIR));
    let mut old = None;
    if let Some(text) = &options.old {
        let name_in = |text: &str| text.split('=').next().unwrap_or_default().trim().to_lowercase();
        let is_defined_here = text.contains('=') && workspace.definitions().canonical(text).is_none();
        let mut of_old = SolverOptions { only: Some(text.trim().into()), ..solving.clone() };
        if is_defined_here {
            of_old.definitions.push(text.clone());
            of_old.only = Some(name_in(text));
        }
        solving.definitions.retain(|definition| name_in(definition) != name_in(text));
        old = Some(Bench::new(workspace, &of_old, Purpose::Trial)?);
    }
    let mut bench = Bench::new(workspace, &solving, Purpose::Trial)?;
    bench.solvers.dedup_by(|one, other| one.name == other.name);
    if bench.solvers.len() > 1 {
        return Err(Error::Usage(
            "repair takes one solver; name the one that had the proof with --old".into(),
        ));
    }
    Ok((bench, old))
}

fn conclusion(script: &Script, proof: &Proof, findings: &Findings) -> String {
    let of_query =
        if script.queries() > 1 { format!(" query {}", proof.query() + 1) } else { " the proof".into() };
    let stopped = if findings.is_cut_short {
        " Some of the search was stopped, so more time may find more."
    } else {
        ""
    };
    let Some(repair) = findings.repairs.first() else {
        return format!("Nothing that was tried helps{of_query}.{stopped}");
    };
    let change = script.in_words(&repair.edit, proof.query());
    let counts = format!(
        "{} of {} succeed, and {} before",
        repair.after.successes,
        counted(repair.after.trials, "new trial"),
        repair.before.successes
    );
    match repair.after.stability() {
        _ if repair.after.trials == 0 => {
            format!("The best so far for{of_query}: {change}. It was not scored on new trials.")
        }
        Stability::Stable if repair.after.trials == SCORED_TRIALS => {
            format!("To mend{of_query}, {change}: {counts}.")
        }
        _ => {
            format!("It helps{of_query} to {change}, but is not shown to make it stable: {counts}.{stopped}")
        }
    }
}

pub(crate) fn repair(workspace: &Workspace, path: &Path, options: &RepairOptions) -> Result<Response> {
    let folder = TrialFolder::of(&workspace.folder)?;
    let (workspace, _temporary) = &workspace.without_store()?;
    let text = read_script(path).at(path)?;
    let position = position_of_query(path, &text, &options.solving)?;
    let output = workspace.output(options.force);
    options.out.iter().try_for_each(|file| output.check_may_replace(file))?;
    let (bench, old) = benches(workspace, options)?;
    let solver = &bench.solvers[0];
    let script = Script::new(&text, options.dialect.unwrap_or_else(|| Dialect::detect(&text)));
    workspace.progress.note(&format!(
        "Repairing {} for {}, within {}. A trial succeeds if it proves within {} s.",
        path.display(),
        solver.name,
        duration_in_words(options.solving.budget.unwrap_or(SECONDS_FOR_A_REPAIR)),
        bench.run_options.time_limit(),
    ));
    let bench = repair::Bench {
        solver,
        old: old.as_ref().map(|old| &old.solvers[0]),
        options: &bench.run_options,
        folder: &folder.path,
        progress: &workspace.progress,
    };
    let mut findings = Findings::default();
    let mut lines = Vec::new();
    let caption = match Proof::examine(bench, &script, position) {
        Err(runner::Error::Interrupted(_)) if workspace.progress.go_on().is_ok() => {
            "The budget ended before some trial had failed, so nothing was tried.".into()
        }
        proof => {
            let mut proof = proof?;
            if proof.diagnosis == Diagnosis::Fails {
                findings = proof.repair()?;
            }
            lines = findings
                .repairs
                .iter()
                .map(|one| RepairLine::of(&script, &proof, one))
                .collect::<Result<_>>()?;
            match proof.diagnosis {
                Diagnosis::Holds => "No trial fails, so there is nothing to repair.".into(),
                Diagnosis::Sat => format!("{} says sat, so there is no proof to repair.", solver.name),
                Diagnosis::ProvesNothing => {
                    "No trial proves any query; name the one to repair with --query.".into()
                }
                Diagnosis::Fails => conclusion(&script, &proof, &findings),
            }
        }
    };
    let mut files = Vec::new();
    match (&options.out, findings.repairs.first()) {
        (Some(file), Some(repair)) => {
            output.replace(file, |file| Ok(file.write_all(&script.edited(&repair.edit))?))?;
            files.push(file.clone());
        }
        (Some(file), None) => {
            let message = format!("{} is not written, since there is no repair", file.display());
            workspace.progress.report(DiagnosticKind::LeftOut, &message);
        }
        (None, _) => {}
    }
    let tried = findings.attempts.iter().map(|attempt| Tried {
        tried: attempt.what.clone(),
        candidates: attempt.candidates,
        best: attempt.best.as_ref().map(|(change, _)| change.clone()),
        successes: attempt.best.as_ref().map(|(_, tally)| tally.successes),
        trials: attempt.best.as_ref().map(|(_, tally)| tally.trials),
    });
    let unused: &[&str] = if script.queries() > 1 { &[] } else { &["query", "breaks"] };
    Ok(Response {
        caption: Some(caption),
        details: Some(batch_of::<Tried>(tried)?),
        files,
        ..Response::of_batch(without_columns(batch_of::<RepairLine>(lines)?, unused))
    })
}
