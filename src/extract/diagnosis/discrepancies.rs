use std::collections::{BTreeMap, BTreeSet};

use datafusion::prelude::{Expr, ident};
use results::{Answer, Coverage, ModelValidity, Run, Standing};
use rows::Row;
use runner::Runner;

use super::bug_report::{BugReport, BugReporter, Fault, Finding};
use super::side_findings::{SideFinding, side_findings};
use crate::engine::NamedSolver;
use crate::error::Result;
use crate::extract::job::Place;
use crate::extract::{Extractor, Job, Need};
use crate::qlang::{Joined, instance};
use crate::response::Response;
use crate::store::{RunFields, batch_of, column_names};

pub(super) const EXTRACTOR: Extractor = Extractor::new(
    "Discrepancies",
    "Wrong answers, invalid models, crashes, contradicting trials and refuted cores, grouped by kind. One of each is shrunk and written to `discrepancies/`, ready for a bug tracker",
    run,
)
.of_solvers().needing(&[Need::Results, Need::Solvers]);

/// The instances with a fault, by solver and fault.
type Findings = BTreeMap<(String, Fault), BTreeSet<Finding>>;

rows::row! {
    /// A selected instance with the standing of one solver.
    struct Judged {
        place: Place,
        version: String,

        standing: Standing,
        verdict: Option<Answer>,
    }
}

rows::row! {
    struct WrongQuery {
        place: Place,
        query: usize,
        result: Answer,
        model_check: Option<ModelValidity>,
    }
}

rows::row! {
    struct Line {
        solver: String,
        fault: String,
        instances: usize,
        example: String,
        folder: Option<String>,
        detail: Option<String>,
    }
}

/// The columns of `R`, which are those of a [`Place`] and then those of `joined`.
fn columns_of<'a, R: Row<'a>>(job: &Job, joined: &Joined) -> Vec<Expr> {
    let of_place = column_names::<Place>();
    let column = |name: String| match of_place.contains(&name) {
        true => instance(&job.engine.built_in_column(&name)).alias(name),
        false => joined.column(&name),
    };
    column_names::<R>().into_iter().map(column).collect()
}

fn finding(place: &Place, query: Option<usize>) -> Finding {
    Finding { bytes: place.bytes.unwrap_or(0), name: place.name.clone(), formula: place.formula, query }
}

fn add_findings(job: &Job, solver: &NamedSolver, findings: &mut Findings) -> Result<()> {
    let mut selection = job.selection.with_text();
    let standings = selection.join_standings(job.engine, solver, solver.time_limit)?;
    let columns = columns_of::<Judged>(job, &standings);
    let all: Vec<Judged> = job.engine.rows(selection.and(standings.has_row()).rows()?.project(columns)?)?;
    let formulas = all.iter().map(|judged| judged.place.formula).collect();
    let runs = job.engine.snapshot.runs(RunFields::All, &formulas, |name| name == solver.runs.solver)?;
    for Judged { place, version, standing, verdict } in &all {
        let is_shown =
            |run: &&Run| run.counts() && solver.runs.fits(run) && run.origin.columns().version == version;
        for run in results::runs_on(&runs, place.formula).iter().filter(is_shown) {
            let is_script = run.coverage() == Coverage::ByQuery;
            let is_wrong = !is_script
                && *standing == Standing::Wrong
                && run.result.is_decided()
                && *verdict != Some(run.result);
            let wrong_answer = (is_wrong && !run.has_invalid_model()).then_some(Fault::Wrong(run.result));
            // A crash ends the run of a script, and the other faults of a query are found below.
            let faults = Fault::shown_by(run).filter(|fault| !is_script || *fault != Fault::InvalidModel);
            for fault in faults.chain(wrong_answer) {
                findings.entry((solver.name.clone(), fault)).or_default().insert(finding(place, None));
            }
        }
    }
    Ok(())
}

/// The first query of each instance that has each fault.
fn add_wrong_queries(job: &Job, solver: &NamedSolver, findings: &mut Findings) -> Result<()> {
    let mut selection = job.selection.with_text();
    let wrong =
        selection.join(solver.query_standings(solver.time_limit)?.filter(ident("wrong"))?, "formula")?;
    let columns = columns_of::<WrongQuery>(job, &wrong);
    let rows = selection.and(wrong.has_row()).rows()?.project(columns)?.sort_by([ident("query")])?;
    let mut seen = BTreeSet::new();
    for WrongQuery { place, query, result, model_check } in job.engine.rows(rows)? {
        let is_invalid = model_check == Some(ModelValidity::Invalid);
        let fault = if is_invalid { Fault::InvalidModel } else { Fault::Wrong(result) };
        if seen.insert((fault.clone(), place.name.clone())) {
            findings.entry((solver.name.clone(), fault)).or_default().insert(finding(&place, Some(query)));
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
    let reporter = BugReporter { job, lab, runs: Runner::new(lab.verifiers.clone(), job.progress)? };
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
        rows.push(Line {
            solver: solver.into(),
            fault: fault.into(),
            instances,
            example: report.example,
            folder: folder.map(String::from),
            detail: detail.map(String::from),
        });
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
    Ok(Response { files, ..Response::of_batch(batch_of::<Line>(rows)?) })
}
