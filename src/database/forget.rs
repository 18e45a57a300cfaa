//! Removes runs.

use foldhash::HashSet;
use progress::counted;
use serde_json::json;

use super::execution::Execution;
use super::{Database, Instances, SolverOptions};
use crate::error::{Error, Result};
use crate::qlang;
use crate::response::Response;
use crate::store::{Kind, RunFields, table_of};

impl Database {
    /// Removes the runs of `solvers` on `instances`, imported ones too. A name stands for all its versions, and
    /// `NAME@VERSION` for one. Runs belong to formulas, so the copies of an instance lose them too.
    ///
    /// `confirm` gets a question that says how many runs those are, and nothing is removed unless it agrees.
    /// The one row has the number of `removed` runs.
    pub fn forget(
        &self,
        solvers: &[String],
        instances: &Instances,
        confirm: impl FnOnce(&str) -> bool,
    ) -> Result<Response> {
        self.respond(|database| {
            let ids = database.runs_to_forget(solvers, instances)?;
            let runs = counted(ids.len(), "run");
            if !ids.is_empty() {
                if !confirm(&format!("Remove {runs} of {}?", solvers.join(", "))) {
                    return Err(Error::Failed(
                        "nothing was removed; --yes removes them without asking".into(),
                    ));
                }
                let mut transaction = database.begin()?;
                transaction.absorb_journals()?;
                let stored = transaction.snapshot.segment_runs(RunFields::WithoutTexts, |_, _| true)?;
                if !ids.is_subset(&stored.into_iter().map(|run| run.run).collect()) {
                    return Err(Error::Failed(
                        "a campaign that made some of these runs is under way; nothing was removed".into(),
                    ));
                }
                transaction.remove_runs(&ids)?;
                transaction.commit_judged()?;
            }
            Ok(Response::of_batch(table_of(&[("removed", Kind::Int)], [json!([ids.len()])])?)
                .with_summary(format!("{runs} removed")))
        })
    }

    fn runs_to_forget(&self, solvers: &[String], instances: &Instances) -> Result<HashSet<String>> {
        let query = qlang::parse(&instances.query("Select Name"))?;
        let options = SolverOptions { solvers: solvers.into(), no_solve: true, ..SolverOptions::default() };
        let mut execution = Execution::new(self, &query, &options)?;
        let (solvers, selection) = (execution.solvers.chosen()?, execution.selection()?);
        // Without a selection, the runs on transformed formulas and on vanished files go too.
        let is_all = instances.from.is_none() && instances.condition.is_none();
        let formulas = execution.formulas(&selection)?;
        let runs = execution
            .engine
            .snapshot
            .runs(RunFields::WithoutTexts, |id, _| is_all || formulas.contains_key(&id))?;
        let is_named = |run: &results::Run| {
            let mut own = solvers.iter().filter(|named| named.solver == run.solver);
            own.any(|named| named.setting.as_ref().is_none_or(|setting| setting.version == run.version))
        };
        Ok(runs.into_iter().filter(is_named).map(|run| run.run).collect())
    }
}
