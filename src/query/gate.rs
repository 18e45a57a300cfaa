//! A diff as the check of a build: one that passes is accepted, and `NAME@accepted` then stands for it.

use std::collections::BTreeSet;

use progress::DiagnosticKind;
use results::{Change, FormulaId, Standing};
use wording::counted;

use super::{QuerySolvers, answer};
use crate::error::{Error, Result};
use crate::qlang::{Instances, Wanted};
use crate::response::Response;
use crate::store::{ACCEPTED, Accepted, may_write, rows_of};
use crate::workspace::{QueryOptions, SolverOptions, Workspace};

pub(crate) fn diff(
    workspace: &Workspace,
    [old, new]: [&str; 2],
    instances: &Instances,
    by: &[String],
    options: &QueryOptions,
) -> Result<Response> {
    let groups = trimmed(by);
    let compare =
        || answer(workspace, &instances.query(Wanted::Extract("Diff", &[old, new], &groups))?, options);
    if options.fail_on.is_empty() && !options.accept {
        return compare();
    }
    options.failures()?;
    let solvers = QuerySolvers::new(workspace, &options.solving, workspace.snapshot()?)?;
    let old = solvers.with_settings(old)?;
    if let Some((solver, _)) = old.split_once('@').filter(|(_, build)| build.eq_ignore_ascii_case(ACCEPTED))
        && solver.eq_ignore_ascii_case(&solvers.named(new)?.runs.solver)
        && solvers.names()?.last_accepted(solver).is_none()
    {
        let results = instances.query(Wanted::Extract("ResultsTable", &[], &groups))?;
        let mut of_new = options.clone();
        of_new.solving.only = Some(new.into());
        let mut response = answer(workspace, &results, &of_new)?;
        response.caption =
            Some(format!("No build of {solver} has been accepted yet, so there is nothing to compare with."));
        return accept(workspace, new, options, response);
    }

    let response = compare()?;
    let has_passed = !workspace.progress.diagnostics().iter().any(|said| {
        matches!(
            said.kind,
            DiagnosticKind::Regression | DiagnosticKind::Inconclusive | DiagnosticKind::LeftOut
        )
    });
    let old = solvers.named(&old)?.runs;
    let of_new = solvers.named(new)?.runs.solver;
    // A build that is no worse than a broken one has not passed.
    let is_off_the_line = old.solver == of_new
        && solvers
            .names()?
            .last_accepted(&of_new)
            .is_some_and(|accepted| old.setting().is_none_or(|setting| setting.build.0 != accepted.version));
    if options.accept || (has_passed && !is_off_the_line) {
        return accept(workspace, new, options, response);
    }
    Ok(response)
}

/// Compares `solver` before and after `functions`.
pub(crate) fn diff_of_transformation(
    workspace: &Workspace,
    solver: &str,
    functions: &str,
    instances: &Instances,
    by: &[String],
    options: &QueryOptions,
) -> Result<Response> {
    if options.accept {
        return Err(Error::Usage("--accept is for a build, and --apply compares no builds".into()));
    }
    let query =
        instances.query_applying(Wanted::Extract("Diff", &[solver], &trimmed(by)), Some(functions))?;
    answer(workspace, &query, options)
}

fn trimmed(columns: &[String]) -> Vec<&str> {
    columns.iter().map(|column| column.trim()).collect()
}

/// Records the build of the solver `name`, and says so in the caption of `response`. Imported results have no build.
fn accept(
    workspace: &Workspace,
    name: &str,
    options: &QueryOptions,
    mut response: Response,
) -> Result<Response> {
    let snapshot = workspace.snapshot()?;
    let solvers = QuerySolvers::new(workspace, &options.solving, snapshot.clone())?;
    let Some(build) = solvers.names()?.build_of(&solvers.named(name)?.runs) else { return Ok(response) };
    if workspace.is_restricted || snapshot.is_published() || !may_write(&workspace.folder) {
        workspace.progress.warn(&format!(
            "{} is not recorded as accepted, since you may not write to the store",
            build.build
        ));
        return Ok(response);
    }
    let is_compared = !options.accept && solvers.names()?.last_accepted(&build.solver).is_some();
    let except =
        if is_compared { setbacks(workspace, &build.solver, name, options)? } else { BTreeSet::new() };
    let mut sentence = format!("{} is now {}@{ACCEPTED}", build.build, build.solver);
    if !except.is_empty() {
        sentence += &format!(", except on {} where it does worse", counted(except.len(), "formula"));
    }
    sentence += ".";
    let accepted =
        Accepted { solver: build.solver.clone(), version: build.version.clone(), at: runner::now(), except };
    let mut transaction = workspace.begin_with_runs()?;
    transaction.accept(accepted);
    transaction.commit()?;

    response.caption = Some(Vec::from_iter(response.caption.into_iter().chain([sentence])).join("\n"));
    Ok(response)
}

rows::row! {
    struct Listed<'a> {
        change: Change,
        instance: &'a str,
        new_standing: Standing,
    }
}

rows::row! {
    struct Instance {
        name: String,
        formula: Option<FormulaId>,
    }
}

/// The formulas of the whole store on which `new` does worse than the accepted build of `solver`. A check may pass in
/// spite of them: it may cover other instances or other changes, or call them flaky.
fn setbacks(
    workspace: &Workspace,
    solver: &str,
    new: &str,
    options: &QueryOptions,
) -> Result<BTreeSet<FormulaId>> {
    let workspace = Workspace { progress: workspace.progress.muted(), ..workspace.clone() };
    let solving =
        SolverOptions { no_solve: true, rerun: false, confirm_with: None, ..options.solving.clone() };
    let options = QueryOptions { solving, ..QueryOptions::default() };
    let old = format!("{solver}@{ACCEPTED}");
    let query = Instances::default().query(Wanted::Extract("Changes", &[&old, new], &[]))?;
    let list = match answer(&workspace, &query, &options) {
        Err(Error::NoCommonInstance(..)) => return Ok(BTreeSet::new()),
        response => response?.into_batch()?,
    };
    let is_worse = |listed: &Listed| match listed.change {
        Change::Wrong | Change::Lost => true,
        Change::Flipped => listed.new_standing != Standing::Correct,
        Change::Gained | Change::Slower | Change::Faster | Change::Flaky => false,
    };
    let names: BTreeSet<&str> =
        rows_of(&list)?.into_iter().filter(is_worse).map(|listed| listed.instance).collect();
    if names.is_empty() {
        return Ok(BTreeSet::new());
    }
    let engine = workspace.engine("instances")?;
    let instances: Vec<Instance> = engine.rows(engine.scan_instances()?)?;
    Ok(instances.iter().filter(|one| names.contains(&*one.name)).filter_map(|one| one.formula).collect())
}
