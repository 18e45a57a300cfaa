use std::collections::{BTreeMap, BTreeSet};

use datafusion::prelude::{Expr, ident};
use results::{Answer, ModelValidity, Standing};
use runner::SingleRuns;
use serde_json::json;

use super::bug_report::{BugReport, BugReporter, Fault, Finding};
use super::side_findings::{SideFinding, side_findings};
use crate::error::Result;
use crate::extract::{Extractor, Job, Need};
use crate::qlang::{NamedSolver, instance};
use crate::response::Response;
use crate::store::{Columns, FormulaId, Kind, RunFields, table_of};

pub(super) const EXTRACTOR: Extractor = Extractor::new(
    "Discrepancies",
    "Wrong answers, invalid models, crashes, contradicting trials and refuted cores, grouped by kind. One of each is shrunk and written to `discrepancies/`, ready for a bug tracker",
    run,
)
.of_solvers().needing(&[Need::Results, Need::Solvers]);

/// The instances with a fault, by solver and fault.
type Findings = BTreeMap<(String, Fault), BTreeSet<Finding>>;

fn places(job: &Job) -> [Expr; 3] {
    ["name", "formula", "bytes"].map(|name| instance(&job.engine.built_in_column(name)).alias(name))
}

fn add_findings(job: &Job, solver: &NamedSolver, findings: &mut Findings) -> Result<()> {
    let mut selection = job.selection.with_text();
    let own = solver.join(job.engine, &mut selection, solver.time_limit)?;
    let columns = places(job).into_iter();
    let columns = columns.chain(["version", "standing", "verdict"].map(|name| own.column(name)));
    let batch = job.engine.collect(selection.and(own.has_row()).rows()?.project(columns)?)?;
    let [name, version, standing, verdict] =
        ["name", "version", "standing", "verdict"].map(|name| batch.texts(name));
    let [formula, bytes] = ["formula", "bytes"].map(|name| batch.ints(name));
    let formulas = (0..batch.num_rows()).filter_map(&formula).map(FormulaId).collect();
    let runs = job.engine.snapshot.runs(RunFields::All, &formulas, |name| name == solver.solver)?;
    for row in 0..batch.num_rows() {
        let (Some(name), Some(formula)) = (name(row), formula(row).map(FormulaId)) else { continue };
        let of_formula = results::runs_on(&runs, formula).iter();
        for run in of_formula.filter(|run| solver.may_have(run) && Some(&*run.version) == version(row)) {
            let is_wrong = !run.lists_queries()
                && standing(row) == Some(Standing::Wrong.name())
                && run.result.is_decided()
                && verdict(row).and_then(Answer::named) != Some(run.result);
            let wrong_answer = (is_wrong && !run.has_invalid_model()).then_some(Fault::Wrong(run.result));
            // A crash ends the run of a script, and the other faults of a query are found below.
            let faults =
                Fault::shown_by(run).filter(|fault| !run.lists_queries() || *fault != Fault::InvalidModel);
            for fault in faults.chain(wrong_answer) {
                let finding =
                    Finding { bytes: bytes(row).unwrap_or(0), name: name.into(), formula, query: None };
                findings.entry((solver.name.clone(), fault)).or_default().insert(finding);
            }
        }
    }
    Ok(())
}

/// The first query of each instance that has each fault.
fn add_wrong_queries(job: &Job, solver: &NamedSolver, findings: &mut Findings) -> Result<()> {
    let mut selection = job.selection.with_text();
    let own = selection
        .join(solver.query_standings(job.engine, solver.time_limit)?.filter(ident("wrong"))?, "formula")?;
    let columns =
        places(job).into_iter().chain(["query", "result", "model_check"].map(|name| own.column(name)));
    let batch = job
        .engine
        .collect(selection.and(own.has_row()).rows()?.project(columns)?.sort_by([ident("query")])?)?;
    let [name, result, model_check] = ["name", "result", "model_check"].map(|name| batch.texts(name));
    let [formula, bytes, query] = ["formula", "bytes", "query"].map(|name| batch.ints(name));
    let finding = |row| {
        let is_invalid = model_check(row) == Some(ModelValidity::Invalid.name());
        let fault = if is_invalid { Fault::InvalidModel } else { Fault::Wrong(Answer::named(result(row)?)?) };
        Some((
            fault,
            Finding {
                bytes: bytes(row)?,
                name: name(row)?.into(),
                formula: FormulaId(formula(row)?),
                query: Some(query(row)? as usize),
            },
        ))
    };
    let mut seen = BTreeSet::new();
    for (fault, finding) in (0..batch.num_rows()).filter_map(finding) {
        if seen.insert((fault.clone(), finding.name.clone())) {
            findings.entry((solver.name.clone(), fault)).or_default().insert(finding);
        }
    }
    Ok(())
}

fn run(job: &Job) -> Result<Response> {
    let mut findings = Findings::new();
    for solver in job.solvers {
        add_findings(job, solver, &mut findings)?;
        add_wrong_queries(job, solver, &mut findings)?;
    }
    let lab = job.lab()?;
    let task = job.progress.start("kinds of fault", Some(findings.len()));
    let reporter = BugReporter { job, lab, runs: SingleRuns::new(lab.verifiers.clone(), job.progress)? };
    let mut rows = Vec::new();
    let mut files = Vec::new();
    let mut add = |solver: &str,
                   fault: &str,
                   instances: usize,
                   detail: Option<&str>,
                   report: BugReport|
     -> Result<()> {
        let folder = format!("{}-{solver}-{}", rows.len() + 1, fault.replace(' ', "-"));
        for (file, content) in &report.files {
            files.push(job.files.write(&["discrepancies", &folder, file], content)?);
        }
        let folder = files.last().and_then(|file| file.parent()).map(|folder| folder.to_string_lossy());
        rows.push(json!([solver, fault, instances, report.example, folder, detail]));
        Ok(())
    };
    for ((solver, fault), found) in &findings {
        add(solver, &fault.name(), found.len(), fault.detail(), reporter.report(solver, fault, found)?)?;
        task.advance(1)?;
    }
    drop(task);
    for SideFinding { solver, fault, instances, detail, report } in side_findings(job)? {
        add(&solver, fault, instances, Some(&detail), report)?;
    }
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
