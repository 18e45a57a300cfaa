//! Campaigns that a user asks for by name, rather than through a query.

use std::path::Path;

use datafusion::prelude::lit;

use super::execution::Execution;
use super::{Database, Instances, QueryOptions, SolverOptions};
use crate::error::{Error, Result};
use crate::qlang::{self, instance};
use crate::response::Response;
use crate::store::{Columns, RunFields, Snapshot, Table, only_for_reading, run_batch};

impl Database {
    /// Runs solvers on `instances` wherever their results are missing. The rows are those of `Extract ResultsTable`.
    pub fn solve(&self, instances: &Instances, options: &SolverOptions) -> Result<Response> {
        self.respond(|database| {
            database.check_takes_runs()?;
            let mut solving = SolverOptions { no_solve: false, ..options.clone() };
            solving.solvers.iter().try_for_each(|name| database.check_runnable(name))?;
            if let Some(cluster) = &options.cluster {
                database.collect_runs(!cluster.detach)?;
            }
            if solving.solvers.is_empty() {
                solving.solvers =
                    database.definitions().defaults()?.into_iter().map(|solver| solver.name).collect();
            }
            let query = qlang::parse(&instances.query("Extract ResultsTable"))?;
            let mut execution = Execution::new(database, &query, &solving)?;
            execution.solvers.settings.full_limits = true;
            execution.answer(&QueryOptions::default())
        })
    }

    /// Runs `solver` once more on the instance in `set`, `track` and `file`. The one row is the new one of `runs`,
    /// and the details are its rows of `query_runs`.
    pub fn solve_one(
        &self,
        solver: &str,
        [set, track, file]: [&str; 3],
        options: &SolverOptions,
    ) -> Result<Response> {
        self.respond(|database| {
            database.check_takes_runs()?;
            database.check_runnable(solver)?;
            let options = SolverOptions {
                solvers: vec![solver.into()],
                rerun: true,
                no_solve: false,
                ..options.clone()
            };
            let name = [set, track, file].join(":");
            let query = qlang::parse(&format!(
                "Select Name From {}",
                [set, track, file].map(qlang::quoted).join(":")
            ))?;
            let mut execution = Execution::new(database, &query, &options)?;
            execution.solvers.settings.full_limits = true;
            let (selection, chosen) = (execution.selection()?, execution.solvers.chosen()?);
            let found =
                selection.rows()?.filter(instance("name").eq(lit(&name)))?.project([instance("formula")])?;
            let found = execution.engine.collect(found)?;
            execution.solve(&selection, &chosen)?;
            let (formula, since) = (
                (0..found.num_rows()).find_map(found.ints("formula")),
                execution.solvers.settings.rerun_before,
            );
            let wanted = formula.into_iter().map(results::FormulaId).collect();
            let runs =
                execution.engine.snapshot.runs(RunFields::All, &wanted, |own| own == chosen[0].solver)?;
            let new = runs.into_iter().rfind(|run| Some(run.started) >= since);
            let mut new =
                [new.ok_or_else(|| Error::Failed(format!("{name} could not be given to the solver")))?];
            execution.engine.snapshot.add_queries(&mut new)?;
            let details = new[0].lists_queries().then(|| run_batch(Table::QueryRuns, &new)).transpose()?;
            Ok(Response { details, ..Response::of_batch(run_batch(Table::Runs, &new)?) })
        })
    }

    /// Fetches the results of the campaigns on a Slurm cluster, and submits again what failed tasks left. With
    /// `wait` it returns only when all are complete.
    pub fn collect_runs(&self, wait: bool) -> Result<()> {
        self.call(|database| {
            runner::slurm::collect(&database.snapshot()?, wait, &database.progress)?;
            database.settle().map(drop)
        })
    }

    /// Does one task of the campaign in the folder `campaign`, on a node of the cluster.
    #[doc(hidden)]
    pub fn work_on_slurm_task(&self, campaign: &Path, task: usize) -> Result<()> {
        Ok(runner::slurm::work(&Snapshot::open(&campaign.join("../.."))?, campaign, task, &self.progress)?)
    }

    fn check_takes_runs(&self) -> Result<()> {
        self.check_unrestricted("start a solver")?;
        if self.snapshot()?.is_published() { Err(only_for_reading(&self.folder)) } else { Ok(()) }
    }

    /// Refuses the name of results that no run can add to.
    fn check_runnable(&self, name: &str) -> Result<()> {
        let (definitions, name) = (self.definitions(), name.trim());
        if name.contains('@') && definitions.canonical(name).is_none() {
            return Err(Error::Usage(format!(
                "`{name}` names imported results or an older version, which cannot be started"
            )));
        }
        Ok(definitions.solver(name).map(drop)?)
    }
}
