//! Removes runs.

use foldhash::HashSet;
use results::Run;
use wording::counted;

use crate::error::{Error, Result};
use crate::qlang::Wanted;
use crate::query::Execution;
use crate::response::Response;
use crate::store::{NewTable, RunFields};
use crate::workspace::{Instances, SolverOptions, Workspace};

pub(crate) fn forget(
    workspace: &Workspace,
    solvers: &[String],
    instances: &Instances,
    confirm: impl FnOnce(&str) -> bool,
) -> Result<Response> {
    let ids = runs_to_forget(workspace, solvers, instances)?;
    let runs = counted(ids.len(), "run");
    if !ids.is_empty() {
        if !confirm(&format!("Remove {runs} of {}?", solvers.join(", "))) {
            return Err(Error::Failed("nothing was removed; --yes removes them without asking".into()));
        }
        let mut transaction = workspace.begin()?;
        transaction.absorb_journals()?;
        if transaction.snapshot.journal_runs()?.iter().any(|run| ids.contains(&run.id)) {
            return Err(Error::Failed(
                "a campaign that made some of these runs is under way; nothing was removed".into(),
            ));
        }
        transaction.remove_runs(&ids)?;
        transaction.commit()?;
    }
    Ok(Response::of_batch(NewTable::default().column("removed", [ids.len()]).finish()?)
        .with_summary(format!("{runs} removed")))
}

fn runs_to_forget(
    workspace: &Workspace,
    solvers: &[String],
    instances: &Instances,
) -> Result<HashSet<String>> {
    let query = instances.query(Wanted::NAMES)?;
    let options = SolverOptions { solvers: solvers.into(), no_solve: true, ..SolverOptions::default() };
    let mut execution = Execution::new(workspace, &query, &options)?;
    let solvers = execution.solvers.chosen()?;
    let selection = execution.selection()?;
    // Without a selection, the runs on transformed formulas and on vanished files go too.
    let snapshot = &execution.engine.snapshot;
    let formulas = match instances.from.is_none() && instances.condition.is_none() {
        true => snapshot.all_formulas(),
        false => selection.formulas(&execution.engine)?,
    };
    let runs = snapshot.runs(RunFields::WithoutTexts, &formulas, |name| {
        solvers.iter().any(|named| named.runs.solver == name)
    })?;
    let is_named = |run: &Run| {
        let mut filters =
            solvers.iter().map(|named| &named.runs).filter(|filter| filter.solver == run.solver);
        let build = run.setting().map(|setting| &setting.build);
        filters.any(|filter| filter.setting().is_none_or(|setting| Some(&setting.build) == build))
    };
    Ok(runs.into_iter().filter(is_named).map(|run| run.id).collect())
}
