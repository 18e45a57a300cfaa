//! The faults that trials and cores show: a trial that contradicts the verdict, and a core that has a model.

use results::{CoreCheck, Purpose, Run};
use runner::{Runner, Source, Trial};
use smtlib::script::Layout;

use super::bug_report::{BugReport, block};
use crate::engine::NamedSolver;
use crate::error::{Error, Result};
use crate::extract::Job;
use crate::extract::job::Place;
use crate::qlang::Trials;

/// One kind of fault of one solver, with a report on the smallest instance that shows it.
pub(super) struct SideFinding {
    pub(super) solver: String,
    pub(super) fault: &'static str,
    pub(super) instances: usize,
    pub(super) detail: String,
    pub(super) report: BugReport,
}

impl SideFinding {
    /// `script` shows the fault, and `command` runs the solver on it.
    fn of<T>(
        solver: &NamedSolver,
        fault: &'static str,
        found: &[(&Place, T)],
        source: Source,
        detail: String,
        script: Vec<u8>,
        command: Option<String>,
    ) -> SideFinding {
        let example = found[0].0.name.clone();
        let mut report = format!("# {}: {fault}\n\n{}", solver.name, block(&format!("{example}\n{detail}")));
        report.extend(
            command.map(|command| format!("\nThis repeats it:\n\n{}", block(&format!("$ {command}")))),
        );
        let files =
            [("formula.smt2", script), ("original.smt2", source.content), ("report.md", report.into())];
        SideFinding {
            solver: solver.name.clone(),
            fault,
            instances: found.len(),
            detail,
            report: BugReport { example, files },
        }
    }
}

fn source_of(job: &Job, place: &Place) -> Result<Source> {
    job.engine
        .snapshot
        .sources(&[place.formula].into())?
        .pop()
        .ok_or_else(|| Error::failed("a formula with results has no source"))
}

fn contradictions(
    job: &Job,
    solver: &NamedSolver,
    places: &[Place],
    trials: &Trials,
) -> Result<Option<SideFinding>> {
    let contradicts =
        |(number, run): (usize, &Run)| Some((number, run.contradiction(trials.verdicts_of(run.formula))?));
    let first_on = |place| {
        Some((place, trials.of(solver, Place::formula(place), usize::MAX).into_iter().find_map(contradicts)?))
    };
    let found: Vec<_> = places.iter().filter_map(first_on).collect();
    let Some(&(place, (number, (query, answer)))) = found.first() else { return Ok(None) };
    let source = source_of(job, place)?;
    let lab = job.lab()?;
    let program =
        lab.runnable.iter().find(|program| solver.is_runnable && program.name == solver.runs.solver);
    let trial = program.and_then(|program| Trial::of(number, program, &source, lab.run_options).ok());
    let script = match &trial {
        Some(trial) => {
            Runner::new(Vec::new(), job.progress)?.text_for(&trial.solver, &trial.problem, lab.run_options)?
        }
        None => source.content.clone(),
    };
    let command = trial.map(|trial| trial.command_line("formula.smt2", lab.run_options));
    let detail = format!("trial {number} says {answer} to query {query}");
    Ok(Some(SideFinding::of(solver, "contradicting trial", &found, source, detail, script, command)))
}

fn refuted_cores(
    job: &Job,
    solver: &NamedSolver,
    places: &[Place],
    runs: &[Run],
) -> Result<Option<SideFinding>> {
    let first_on = |place| {
        let mut cores = solver
            .latest(Purpose::Core, runs, Place::formula(place))?
            .evidence
            .cores
            .chunk_by(|a, b| a.query == b.query);
        Some((place, cores.find(|core| core[0].core_check == CoreCheck::Refuted)?))
    };
    let found: Vec<_> = places.iter().filter_map(first_on).collect();
    let Some(&(place, core)) = found.first() else { return Ok(None) };
    let source = source_of(job, place)?;
    let layout = Layout::of(&source.content);
    let is_member = |position: usize| {
        let premise = &layout.premises[position];
        let name = premise.name.map(String::from_utf8_lossy);
        core.iter().any(|member| {
            member.assertion == premise.assertion && member.assertion_name.as_deref() == name.as_deref()
        })
    };
    let script = layout.alone(core[0].query as usize - 1, is_member);
    let detail = format!(
        "{} has a model of the core of query {}",
        core[0].checker.as_deref().unwrap_or_default(),
        core[0].query
    );
    Ok(Some(SideFinding::of(solver, "refuted core", &found, source, detail, script, None)))
}

/// Of what is stored. No trial is run for this.
pub(super) fn side_findings(job: &Job) -> Result<Vec<SideFinding>> {
    if !job.engine.snapshot.has_side_runs()? {
        return Ok(Vec::new());
    }
    let mut places = job.places()?;
    places.sort_by_key(|place| place.bytes);
    let trials = Trials::read(job.engine, &places.iter().map(Place::formula).collect(), job.solvers)?;
    let runs = job.side_runs(Purpose::Core, &places)?;
    let mut findings = Vec::new();
    for solver in job.solvers {
        findings.extend(contradictions(job, solver, &places, &trials)?);
        findings.extend(refuted_cores(job, solver, &places, &runs)?);
    }
    Ok(findings)
}
