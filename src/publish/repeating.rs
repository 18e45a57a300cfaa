//! Repeating the runs of a snapshot on a clone of it, with one's own binaries.
//!
//! A snapshot may come from anyone. So it can name only a well-known program, and give it only such arguments as
//! `publish` would have kept.

use std::collections::BTreeSet;
use std::path::Path;

use progress::Progress;
use results::{Purpose, RunLimits};
use runner::options_in_name;

use super::safe_texts::{KNOWN_PROGRAMS, safe_arguments};
use crate::error::{Error, Result};
use crate::store::{Snapshot, StoredSolver};
use crate::workspace::{SolverOptions, Workspace};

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

/// Gives `options` the limits that all of `solvers` had, where it has none of its own.
fn take_limits(options: &mut SolverOptions, solvers: &[&StoredSolver]) -> Result<()> {
    let first = solvers[0].limits;
    let Some(limits) = first.filter(|_| solvers.iter().all(|stored| stored.limits == first)) else {
        let advice = "give --timeout, or choose solvers that had the same with --solvers";
        return match options.timeout {
            Some(_) => Ok(()),
            None => Err(Error::Usage(format!("the published runs had several limits; {advice}"))),
        };
    };
    let RunLimits { time_limit, cpu_limit, query_limit, rlimit, memory_limit } = limits;
    options.timeout = options.timeout.or(time_limit);
    options.cpu_timeout = options.cpu_timeout.or(cpu_limit);
    options.query_timeout = options.query_timeout.or(query_limit);
    options.rlimit = options.rlimit.or(rlimit);
    options.memory = options.memory.or(memory_limit.and_then(|mebibytes| mebibytes.try_into().ok()));
    Ok(())
}

/// On a clone, defines the publisher's solvers in `workspace`, and makes them and their limits the defaults of `options`.
pub(crate) fn repeat_as_published(workspace: &mut Workspace, options: &mut SolverOptions) -> Result<()> {
    let manifest = Snapshot::open(&workspace.folder)?.manifest;
    let purpose = options.run_options()?.purpose;
    // Each is a name, and for `--solver` its command.
    let own = options.definitions.iter().map(|text| text.split_once('=').unwrap_or((text, "")));
    let own = Vec::from_iter(own.map(|(name, command)| (name.trim().to_owned(), command.trim().to_owned())));
    let names = [options.solvers.clone(), own.iter().map(|(name, _)| name.clone()).collect()].concat();
    let mut repeated = Vec::new();
    for stored in manifest.cloned_solvers.iter().filter(|stored| stored.purpose == purpose) {
        let base = options_in_name(&stored.solver).0;
        if !names.is_empty()
            && !names
                .iter()
                .any(|name| [base, &stored.solver].iter().any(|own| own.eq_ignore_ascii_case(name.trim())))
        {
            continue;
        }
        let has_command =
            own.iter().any(|(name, command)| name.eq_ignore_ascii_case(base) && !command.is_empty());
        if define(workspace, stored, manifest.families.get(&base.to_lowercase())) || has_command {
            repeated.push(stored);
            continue;
        }
        let why = format!(
            "the snapshot does not say how to start {}; define it with --solver {base}=COMMAND",
            stored.solver
        );
        if !names.is_empty() {
            return Err(Error::Usage(why));
        }
        workspace.progress.warn(&why);
    }
    if repeated.is_empty() {
        return Ok(());
    }
    if names.is_empty() {
        options.solvers = repeated.iter().map(|stored| stored.solver.clone()).collect();
    }
    take_limits(options, &repeated)
}
