use std::collections::{BTreeMap, BTreeSet};

use results::{Answer, Run};
use runner::SingleRuns;
use serde_json::json;

use super::bug_report::{BugReporter, Fault, Finding};
use super::{Extractor, Job};
use crate::error::Result;
use crate::qlang::{NamedSolver, instance};
use crate::response::Response;
use crate::store::{Columns, FormulaId, Kind, RunFields, table_of};

pub(super) const EXTRACTOR: Extractor = Extractor::new(
    "Discrepancies",
    "Wrong answers, invalid models and crashes, grouped by kind. One of each is shrunk and written to `discrepancies/`, ready for a bug tracker",
    run,
)
.of_solvers();

/// The instances with a fault, by solver and fault.
type Findings = BTreeMap<(String, Fault), BTreeSet<Finding>>;

/// Whether `run` is one of those that `solver` stands for.
fn is_of(run: &Run, solver: &NamedSolver, version: &str) -> bool {
    run.solver == solver.solver && run.version == version && !run.outdated
}

fn add_findings(job: &Job, solver: &NamedSolver, findings: &mut Findings) -> Result<()> {
    let mut selection = job.selection.readable();
    let own = solver.join(&mut selection)?;
    let columns = ["name", "formula", "bytes"].map(instance).into_iter();
    let columns = columns.chain(["version", "wrong", "verdict"].map(|name| own.column(name)));
    let batch = job.engine.collect(selection.and(own.has_row()).rows()?.project(columns)?)?;
    let [name, version, verdict] = ["name", "version", "verdict"].map(|name| batch.texts(name));
    let (formula, bytes, wrong) = (batch.ints("formula"), batch.ints("bytes"), batch.bools("wrong"));
    let formulas: BTreeSet<FormulaId> = (0..batch.num_rows()).filter_map(&formula).map(FormulaId).collect();
    let runs = job
        .engine
        .snapshot
        .runs(RunFields::All, |id, name| name == solver.solver && formulas.contains(&id))?;
    for row in 0..batch.num_rows() {
        let (Some(name), Some(formula)) = (name(row), formula(row).map(FormulaId)) else { continue };
        let of_formula = runs[runs.partition_point(|run| run.formula < formula)..]
            .iter()
            .take_while(|run| run.formula == formula);
        for run in of_formula.filter(|run| is_of(run, solver, version(row).unwrap_or_default())) {
            let is_wrong = wrong(row) == Some(true)
                && run.result.is_decided()
                && verdict(row).and_then(Answer::named) != Some(run.result);
            let wrong_answer = (is_wrong && !run.has_invalid_model()).then_some(Fault::Wrong(run.result));
            for fault in Fault::shown_by(run).chain(wrong_answer) {
                let finding = Finding { bytes: bytes(row).unwrap_or(0), name: name.into(), formula };
                findings.entry((solver.name.clone(), fault)).or_default().insert(finding);
            }
        }
    }
    Ok(())
}

fn run(job: &Job) -> Result<Response> {
    let mut findings = Findings::new();
    job.solvers.iter().try_for_each(|solver| add_findings(job, solver, &mut findings))?;
    let task = job.progress.start("kinds of fault", Some(findings.len()));
    let reporter =
        BugReporter { job, runs: SingleRuns::new(job.definitions.verifiers(job.runnable)?, job.progress)? };
    let (mut rows, mut files) = (Vec::new(), Vec::new());
    for (((solver, fault), found), number) in findings.iter().zip(1..) {
        let report = reporter.report(solver, fault, found)?;
        let folder = format!("{number}-{solver}-{}", fault.name().replace(' ', "-"));
        for (file, content) in &report.files {
            files.push(job.files.write(&["discrepancies", &folder, file], content)?);
        }
        let folder = files.last().and_then(|file| file.parent()).map(|folder| folder.to_string_lossy());
        rows.push(json!([solver, fault.name(), found.len(), report.example, folder, fault.detail()]));
        task.advance(1)?;
    }
    drop(task);
    if rows.is_empty() {
        job.progress.note("No solver gave a wrong answer or an invalid model, and none crashed.");
    }
    let columns = [
        ("solver", Kind::Text),
        ("fault", Kind::Text),
        ("instances", Kind::Int),
        ("example", Kind::Text),
        ("folder", Kind::Text),
        ("detail", Kind::Text),
    ];
    Ok(Response { files, ..Response::of_batch(table_of(&columns, rows)?) })
}
