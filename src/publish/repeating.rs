//! Repeating the runs of a snapshot on a clone of it, with one's own binaries.
//!
//! A snapshot may come from anyone. So it can name only a well-known program, and give it only such arguments as
//! `publish` would have kept.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use progress::Progress;
use results::{FormulaId, Purpose, RunLimits};
use runner::options_in_name;

use super::safe_texts::{KNOWN_PROGRAMS, safe_arguments};
use crate::error::{Error, Result};
use crate::qlang::Wanted;
use crate::query::Execution;
use crate::response::Response;
use crate::store::{RunFields, Snapshot, StoredSolver};
use crate::workspace::{Instances, QueryOptions, SolverOptions, Workspace};

pub(super) fn warn_of_left_out_arguments(solvers: &[StoredSolver], progress: &Progress) {
    let private = solvers.iter().filter(|stored| !stored.is_imported() && safe_arguments(stored).is_none());
    if let names @ [_, ..] =
        &Vec::from_iter(BTreeSet::from_iter(private.map(|stored| stored.solver.as_str())))[..]
    {
        progress.warn(&format!(
            "the arguments of {} may be private and are left out; tell them to whoever is to repeat the runs",
            names.join(", ")
        ));
    }
}

/// The latest setting of each solver that the publisher has run. Says how to repeat them in `folder`.
pub(super) fn to_repeat(source: &Snapshot, folder: &Path, progress: &Progress) -> Result<Vec<StoredSolver>> {
    let mut solvers = source.solvers()?;
    solvers.retain(|stored| !stored.is_imported() && matches!(stored.purpose, Purpose::Solve(_)));
    solvers.sort_by(|a, b| b.last_started.total_cmp(&a.last_started));
    let mut seen = BTreeSet::new();
    solvers.retain(|stored| seen.insert((stored.solver.clone(), stored.purpose)));
    solvers.sort_by(|a, b| a.solver.cmp(&b.solver));
    if !solvers.is_empty() {
        let command = shlex::try_join(["smtquery", "--db", &folder.to_string_lossy(), "solve", "--rerun"]);
        progress.note(&format!("To repeat its runs with your own binaries: {}", command.unwrap_or_default()));
    }
    Ok(solvers)
}

/// Gives `stored` its published program and arguments, as far as the user has not stated others. False if it then
/// lacks one of them.
fn define(workspace: &mut Workspace, stored: &StoredSolver, family: Option<&String>) -> bool {
    let (base, options) = options_in_name(&stored.solver);
    let definitions = workspace.definitions();
    let is_defined = definitions.canonical(base).is_some();
    let is_built_in = definitions.is_built_in(base);
    let mut known = workspace.config.solvers.iter().filter(|(name, _)| name.eq_ignore_ascii_case(base));
    let mut entry = known.next().map(|(_, entry)| entry.clone()).unwrap_or_default();
    if is_built_in || entry.arguments.is_some() {
        return true;
    }
    let Some(mut arguments) = safe_arguments(stored) else { return false };
    arguments.truncate(arguments.len().saturating_sub(options.len()));
    entry.arguments = Some(runner::Arguments::List(arguments.into_iter().map(Into::into).collect()));
    entry.family = entry.family.or(family.cloned());
    let program = stored.program.as_deref().filter(|program| KNOWN_PROGRAMS.contains(program));
    entry.binary = entry
        .binary
        .or(program.map(|program| if program == "yices" { "yices-smt2" } else { program }.into()));
    let has_program = is_defined || entry.binary.is_some();
    workspace.config.solvers.retain(|name, _| !name.eq_ignore_ascii_case(base));
    workspace.config.solvers.insert(base.into(), entry);
    has_program
}

/// `options` with `limits`, where it has none of its own.
fn under(limits: RunLimits, options: &SolverOptions) -> SolverOptions {
    SolverOptions {
        timeout: options.timeout.or(limits.time_limit),
        cpu_timeout: options.cpu_timeout.or(limits.cpu_limit),
        query_timeout: options.query_timeout.or(limits.query_limit),
        rlimit: options.rlimit.or(limits.rlimit),
        memory: options.memory.or(limits.memory_limit.and_then(|mebibytes| mebibytes.try_into().ok())),
        ..options.clone()
    }
}

/// Defines in `workspace` those of the publisher's solvers that `options` choose, or else all, and gives their names.
/// There are none if `options` also choose another.
fn define_chosen(workspace: &mut Workspace, options: &SolverOptions) -> Result<Vec<String>> {
    let manifest = workspace.snapshot()?.manifest;
    let purpose = options.run_options()?.purpose;
    let cloned = Vec::from_iter(manifest.cloned_solvers.iter().filter(|stored| stored.purpose == purpose));
    let with_commands =
        Vec::from_iter(options.definitions.iter().filter_map(|text| Some(text.split_once('=')?.0)));
    let others = options.solvers.iter().chain(options.definitions.iter().filter(|text| !text.contains('=')));
    let chosen = Vec::from_iter(others.map(String::as_str).chain(with_commands.iter().copied()));
    let is_called = |stored: &StoredSolver, name: &str| {
        [options_in_name(&stored.solver).0, &stored.solver]
            .iter()
            .any(|own| own.eq_ignore_ascii_case(name.trim()))
    };
    if !chosen.iter().all(|name| cloned.iter().any(|stored| is_called(stored, name))) {
        return Ok(Vec::new());
    }

    let mut defined = Vec::new();
    for stored in cloned
        .into_iter()
        .filter(|stored| chosen.is_empty() || chosen.iter().any(|name| is_called(stored, name)))
    {
        let base = options_in_name(&stored.solver).0;
        let has_command = with_commands.iter().any(|name| is_called(stored, name));
        let why = format!(
            "the snapshot does not say how to start {}; define it with --solver {base}=COMMAND",
            stored.solver
        );
        if define(workspace, stored, manifest.families.get(&base.to_lowercase())) || has_command {
            defined.push(stored.solver.clone());
        } else if chosen.is_empty() {
            workspace.progress.warn(&why);
        } else {
            return Err(Error::Usage(why));
        }
    }
    Ok(defined)
}

/// For each solver, the formulas on which it is to run under some limits.
type Campaign = (RunLimits, BTreeMap<String, BTreeSet<FormulaId>>);

/// The latest run of each of `solvers` on each formula that `execution` selects, by its limits.
fn campaigns(execution: &mut Execution, solvers: &[String]) -> Result<Vec<Campaign>> {
    let formulas = execution.selection()?.with_text().formulas(&execution.engine)?;
    let is_chosen = |name: &str| solvers.iter().any(|solver| solver == name);
    let mut runs = execution.engine.snapshot.runs(RunFields::Anonymous, &formulas, is_chosen)?;
    runs.retain(|run| run.purpose == execution.solvers.run_options.purpose);
    runs.sort_by(|a, b| a.started.total_cmp(&b.started));
    let latest = BTreeMap::from_iter(runs.iter().map(|run| ((&run.solver, run.formula), RunLimits::of(run))));
    let mut campaigns: Vec<Campaign> = Vec::new();
    for ((solver, formula), limits) in latest {
        let position = campaigns.iter().position(|(known, _)| *known == limits).unwrap_or_else(|| {
            campaigns.push((limits, BTreeMap::new()));
            campaigns.len() - 1
        });
        campaigns[position].1.entry(solver.clone()).or_default().insert(formula);
    }
    Ok(campaigns)
}

/// On a clone, does each published run on `instances` again under its own limits, and gives the table of results.
/// `None` if `options` ask for other runs than those.
pub(crate) fn repeat_as_published(
    workspace: &Workspace,
    instances: &Instances,
    options: &SolverOptions,
) -> Result<Option<Response>> {
    if !options.vary.is_empty()
        || !options.set.is_empty()
        || options.trials.is_some()
        || options.label.is_some()
    {
        return Ok(None);
    }
    let mut workspace = workspace.clone();
    let solvers = define_chosen(&mut workspace, options)?;
    if solvers.is_empty() {
        return Ok(None);
    }
    let query = instances.query(Wanted::Extract("ResultsTable", &[], &[]))?;
    let stored = SolverOptions {
        no_solve: true,
        rerun: false,
        solvers: Vec::new(),
        definitions: Vec::new(),
        ..options.clone()
    };
    let campaigns = campaigns(&mut Execution::new(&workspace, &query, &stored)?, &solvers)?;
    if campaigns.is_empty() {
        return Ok(None);
    }
    for (limits, formulas) in campaigns {
        let options = SolverOptions { solvers: formulas.keys().cloned().collect(), ..under(limits, options) };
        let mut execution = Execution::new(&workspace, &query, &options)?;
        execution.solvers.run_options.full_limits = true;
        let assign = |(name, formulas): (String, _)| Ok((execution.solvers.named(&name)?, formulas));
        let assigned = formulas.into_iter().map(assign).collect::<Result<Vec<_>>>()?;
        execution.solve_each(&execution.scope.clone(), &assigned, None)?;
    }
    let is_any_chosen = !options.solvers.is_empty() || !options.definitions.is_empty();
    let shown = SolverOptions { solvers: if is_any_chosen { solvers } else { Vec::new() }, ..stored };
    Execution::new(&workspace, &query, &shown)?.answer(&QueryOptions::default()).map(Some)
}
