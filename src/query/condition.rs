//! Asks whether a QLANG condition holds for a script that is not in the store, and keeps nothing of it.

use smtlib::Dialect;
use smtlib::script::Layout;
use tempfile::TempDir;

use super::execution::Execution;
use crate::error::{AtPath, Error, Result};
use crate::ingest::{self, Content, FormulaWriter};
use crate::qlang::{Instances, Query, Wanted};
use crate::store::{Snapshot, Transaction};
use crate::workspace::{SolverOptions, Workspace};

pub(crate) struct ConditionTest {
    workspace: Workspace,
    query: Query,
    options: SolverOptions,
    first_solver: Option<String>,
}

impl ConditionTest {
    /// Checks the names in `condition` against `snapshot`.
    pub(crate) fn new(
        workspace: &Workspace,
        snapshot: Snapshot,
        condition: &str,
        options: &SolverOptions,
    ) -> Result<Self> {
        let workspace = Workspace { progress: workspace.progress.muted(), ..workspace.clone() };
        let query = Instances { from: None, condition: Some(condition.into()) }.query(Wanted::NAMES)?;
        let options = SolverOptions { cluster: None, confirm: None, ..options.clone() };
        let mut scratch = Transaction::scratch(snapshot)?;
        let extensions = workspace.extensions()?;
        workspace.compute_lacking(&mut scratch, &query.text, &extensions.predicates)?;
        let execution = Execution::on(scratch.snapshot.clone(), extensions, &workspace, &query, &options)?;
        let plan = execution.planning(|planner| planner.originals(&execution.scope))?;
        let mut solvers = plan.needed_runs.iter().flat_map(|needed| &needed.solvers);
        if let Some(stored) = solvers.find(|solver| !solver.is_runnable) {
            let name = &stored.name;
            return Err(Error::Usage(format!(
                "Shrink has to run {name} on new formulas, and cannot use stored results"
            )));
        }
        let first_solver =
            plan.needed_runs.iter().find_map(|needed| Some(needed.solvers.first()?.runs.solver.clone()));
        Ok(ConditionTest { workspace, query, options, first_solver })
    }

    /// The first that the condition names.
    pub(crate) fn first_solver(&self) -> Option<&str> {
        self.first_solver.as_deref()
    }

    /// `script` is in the standard dialect. If the options name a query, the condition is about the last one of `script`,
    /// which solvers get with all before it.
    pub(crate) fn holds(&self, script: &[u8]) -> Result<bool> {
        let mut options = SolverOptions { query: None, ..self.options.clone() };
        let mut script = script.to_vec();
        let layout = Layout::of(&script);
        if self.options.query.is_some() && layout.query_count() > 1 {
            options.history = Some(script[..].into());
            script = layout.alone(layout.query_count() - 1, |_| true);
        }
        let folder = TempDir::new().at(&std::env::temp_dir())?;
        let mut scratch = Transaction::scratch(Snapshot::empty(folder.path()))?;
        let mut writer = FormulaWriter::open(&scratch)?;
        let id = writer.add(Content::new(script, Some(Dialect::Standard)));
        writer.finish(&mut scratch)?;
        ingest::stand_in(&mut scratch, vec![(Default::default(), id)])?;
        self.workspace.call(|workspace| {
            // No solver changes between two candidates.
            let workspace = &Workspace { examined: self.workspace.examined.clone(), ..workspace.clone() };
            let extensions = workspace.extensions()?;
            workspace.compute_lacking(&mut scratch, &self.query.text, &extensions.predicates)?;
            let mut execution =
                Execution::on(scratch.snapshot.clone(), extensions, workspace, &self.query, &options)?;
            execution.is_scratch = true;
            let selection = execution.selection()?;
            Ok(!execution.formulas(&selection)?.is_empty())
        })
    }
}
