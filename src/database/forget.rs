//! Removes runs.

use foldhash::HashSet;
use progress::counted;
use serde_json::json;

use super::execution::Execution;
use super::{Database, Instances, SolverOptions};
use crate::error::{Error, Result};
use crate::qlang::{self, instance};
use crate::response::Response;
use crate::store::{FormulaSet, Kind, RunFields, table_of};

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
        })
    }

    fn runs_to_forget(&self, solvers: &[String], instances: &Instances) -> Result<HashSet<String>> {
        let query = qlang::parse(&instances.query("Select Name"))?;
        let options = SolverOptions { solvers: solvers.into(), no_solve: true, ..SolverOptions::default() };
        let mut execution = Execution::new(self, &query, &options)?;
        let (solvers, selection) = (execution.solvers.chosen()?, execution.selection()?);
        // Without a selection, the runs on transformed formulas and on vanished files go too.
        let snapshot = &execution.engine.snapshot;
        let mut formulas = FormulaSet::default();
        if instances.from.is_none() && instances.condition.is_none() {
            formulas = snapshot.all_formulas();
        } else {
            formulas
                .add_column(&execution.engine.collect(selection.rows()?.project([instance("formula")])?)?);
        }
        let runs = snapshot
            .runs(RunFields::WithoutTexts, &formulas, |name| solvers.iter().any(|own| own.solver == name))?;
        let is_named = |run: &results::Run| {
            let mut own = solvers.iter().filter(|named| named.solver == run.solver);
            own.any(|named| named.setting.as_ref().is_none_or(|setting| setting.version == run.version))
        };
        Ok(runs.into_iter().filter(is_named).map(|run| run.run).collect())
    }
}
