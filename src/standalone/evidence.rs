//! The core and the profile of one file.

use std::num::NonZeroUsize;
use std::path::Path;

use results::{Answer, CoreCheck, FormulaId, Purpose};
use runner::{Cut, ModelChoice, Problem, RunOptions, Runner, Solver, Source};
use smtlib::Dialect;
use smtlib::script::{self, Outline};
use wording::counted;

use crate::error::{AtPath, Error, Result};
use crate::extract::profile_table;
use crate::ingest::read_script;
use crate::response::Response;
use crate::store::batch_of;
use crate::workspace::{SolverOptions, Workspace};

/// How to get the core or the profile of one file. Start from `default()` and set the fields that you need.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct EvidenceOptions {
    /// Without it, the file is read by the names that it uses.
    pub dialect: Option<Dialect>,
    /// A core is cut down until no assertion can be left out.
    pub minimal: bool,
    /// A profile is that of this trial, with the lines of the file itself.
    pub trial: Option<NonZeroUsize>,
    /// The solvers, their limits and the `query`. Without any, it is z3, or else the first of the default ones.
    pub solving: SolverOptions,
}

/// The solvers of a command that has no store.
pub(super) struct Bench {
    /// At least one.
    pub(super) solvers: Vec<Solver>,
    checkers: Vec<Solver>,
    pub(super) run_options: RunOptions,
}

impl Bench {
    pub(super) fn new(workspace: &Workspace, options: &SolverOptions, purpose: Purpose) -> Result<Bench> {
        workspace.check_unrestricted("start a solver")?;
        let mut definitions = workspace.definitions();
        let names = options.define(&mut definitions)?;
        let mut solvers = names.iter().map(|name| definitions.solver(name)).collect::<Result<Vec<_>, _>>()?;
        if solvers.is_empty() {
            solvers = definitions.solver("Z3").map(|z3| vec![z3]).or_else(|_| definitions.defaults(false))?;
            solvers.truncate(1);
        }
        if let Some(why) = solvers.iter().find_map(|solver| solver.refusal(purpose)) {
            return Err(Error::Program(why));
        }
        let run_options = RunOptions { purpose, ..options.run_options()?.or(&workspace.config) };
        solvers.iter().try_for_each(|solver| solver.check_takes(&run_options))?;
        Ok(Bench { checkers: definitions.checkers_for(purpose, &solvers)?, solvers, run_options })
    }
}

/// The position of the query of `script` that `options` name, if they name one.
pub(super) fn position_of_query(
    path: &Path,
    script: &[u8],
    options: &SolverOptions,
) -> Result<Option<usize>> {
    let queries = Outline::of(script).queries.max(1);
    match options.query.map(usize::from) {
        Some(query) if query > queries => Err(Error::Usage(format!(
            "--query {query}: {} has {}",
            path.display(),
            counted(queries, "query")
        ))),
        query => Ok(query.map(|query| query - 1)),
    }
}

/// The script in `path` up to the query that `options` name, and the position of that.
fn source(path: &Path, options: &EvidenceOptions) -> Result<(Source, Option<usize>)> {
    let mut content = read_script(path).at(path)?;
    let dialect = options.dialect.unwrap_or_else(|| Dialect::detect(&content));
    let position = position_of_query(path, &content, &options.solving)?;
    if let Some(position) = position {
        content = script::up_to_query(&content, position + 1).into();
    }
    Ok((Source { formula: FormulaId::default(), dialect, content }, position))
}

rows::row! {
    struct CutCore<'a> {
        query: usize,
        kept: usize,
        assertions: usize,
        added_back: usize,
        may_shrink: bool,
        core_check: CoreCheck,
        script: &'a str,
    }
}

fn in_words(cut: &Cut) -> String {
    let lines = Vec::from_iter(cut.lines.iter().map(usize::to_string)).join(", ");
    let place = match cut.lines.len() {
        0 => String::new(),
        1 => format!(", at line {lines}"),
        _ => format!(", at lines {lines}"),
    };
    let check = match cut.check {
        CoreCheck::Confirmed => "another solver confirms it",
        CoreCheck::Refuted => "another solver refutes it with a valid model",
        CoreCheck::Unchecked => "no other solver has decided it",
    };
    let remarks = cut.remarks().into_iter().fold(String::new(), |all, remark| format!("{all}; {remark}"));
    format!(
        "The core of query {} has {} of {}{place}; {check}{remarks}.",
        cut.query,
        cut.lines.len(),
        counted(cut.premises, "assertion")
    )
}

pub(crate) fn core(workspace: &Workspace, path: &Path, options: &EvidenceOptions) -> Result<Response> {
    let (workspace, _temporary) = &workspace.without_store()?;
    let bench = Bench::new(workspace, &options.solving, Purpose::Core)?;
    let (source, position) = source(path, options)?;
    let problem = Problem::of(&source.content, source.dialect, bench.run_options.feeding.input);
    let problem = problem.map_err(|why| Error::input(path, why))?;
    let solver = &bench.solvers[0];
    let runs = Runner::new(bench.checkers.clone(), &workspace.progress)?;
    let cuts =
        runs.cuts(solver, &problem, &path.to_string_lossy(), position, &bench.run_options, options.minimal)?;
    if cuts.is_empty() {
        let run = runs.run(
            solver,
            &problem,
            &RunOptions { purpose: Purpose::PLAIN, models: ModelChoice::None, ..bench.run_options.clone() },
        )?;
        let output =
            run.output().filter(|_| run.result == Answer::Error).map(|output| format!(": {}", output.trim()));
        return Err(Error::input(
            path,
            format!(
                "there is no core, since the result of {} is {}{}",
                solver.name,
                position.and_then(|position| run.said(position)).map_or(run.result, |said| said.answer),
                output.unwrap_or_default()
            ),
        ));
    }
    cuts.iter().for_each(|cut| workspace.progress.note(&in_words(cut)));
    let scripts: Vec<_> = cuts.iter().map(|cut| String::from_utf8_lossy(&cut.script)).collect();
    let rows = cuts.iter().zip(&scripts).map(|(cut, script)| CutCore {
        query: cut.query,
        kept: cut.lines.len(),
        assertions: cut.premises,
        added_back: cut.added_back,
        may_shrink: cut.may_shrink,
        core_check: cut.check,
        script,
    });
    Ok(Response::of_batch(batch_of::<CutCore>(rows)?)
        .with_summary(scripts.join("(reset)\n").trim_end().into()))
}

pub(crate) fn profile(workspace: &Workspace, path: &Path, options: &EvidenceOptions) -> Result<Response> {
    let (workspace, _temporary) = &workspace.without_store()?;
    let bench = Bench::new(workspace, &options.solving, Purpose::Profile)?;
    let (source, position) = source(path, options)?;
    let single = Runner::new(Vec::new(), &workspace.progress)?;
    let mut runs = Vec::new();
    for solver in &bench.solvers {
        let trial = options.trial.map(usize::from);
        let run = single.profile(solver, &source, trial, position.is_some(), &bench.run_options)?;
        if run.result == Answer::Error && run.evidence.profile.is_empty() {
            return Err(Error::input(
                path,
                format!("{} has failed: {}", solver.name, run.output().unwrap_or_default().trim()),
            ));
        }
        let all =
            counted(run.evidence.profile.iter().map(|row| row.instantiations).sum::<i64>(), "instantiation");
        workspace.progress.note(&format!("The result of {} is {}, after {all}.", solver.name, run.result));
        runs.push(run);
    }
    let names: Vec<&str> = bench.solvers.iter().map(|solver| solver.name.as_str()).collect();
    profile_table(&names, &[(&path.to_string_lossy(), runs.iter().map(Some).collect())], names.len() == 2)
}
