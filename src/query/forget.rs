//! Removes runs.

use foldhash::HashSet;
use serde_json::json;
use wording::counted;

use super::execution::Execution;
use crate::error::{Error, Result};
use crate::qlang::Wanted;
use crate::response::Response;
use crate::store::{Kind, RunFields, table_of};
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
        if transaction.snapshot.journal_runs()?.iter().any(|run| ids.contains(&run.run)) {
            return Err(Error::Failed(
                "a campaign that made some of these runs is under way; nothing was removed".into(),
            ));
        }
        transaction.remove_runs(&ids)?;
        transaction.commit()?;
    }
    Ok(Response::of_batch(table_of(&[("removed", Kind::Int)], [json!([ids.len()])])?)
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
    let runs = snapshot
        .runs(RunFields::WithoutTexts, &formulas, |name| solvers.iter().any(|own| own.solver == name))?;
    let is_named = |run: &results::Run| {
        let mut own = solvers.iter().filter(|named| named.solver == run.solver);
        own.any(|named| named.setting.as_ref().is_none_or(|setting| setting.version == run.version))
    };
    Ok(runs.into_iter().filter(is_named).map(|run| run.run).collect())
}
