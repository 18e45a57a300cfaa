//! Asks whether a QLANG condition holds for a script that is not in the store, and keeps nothing of it.

use smtlib::Dialect;
use tempfile::TempDir;

use super::execution::Execution;
use super::{Database, SolverOptions};
use crate::error::{AtPath, Error, Result};
use crate::ingest::{self, Content, FormulaWriter};
use crate::qlang::{self, Query};
use crate::store::{Snapshot, Transaction};

pub(super) struct ConditionTest {
    database: Database,
    query: Query,
    options: SolverOptions,
}

impl ConditionTest {
    /// Checks the names in `condition` against `snapshot`.
    pub(super) fn new(
        database: &Database,
        snapshot: Snapshot,
        condition: &str,
        options: &SolverOptions,
    ) -> Result<Self> {
        let database = Database { progress: database.progress.muted(), ..database.clone() };
        let query = qlang::parse(&format!("Select Name From * Where {condition}"))?;
        let options = SolverOptions { cluster: None, confirm: None, ..options.clone() };
        let mut scratch = Transaction::scratch(snapshot)?;
        let extensions = database.extensions()?;
        database.compute_lacking(&mut scratch, &query.text, &extensions.predicates)?;
        let execution = Execution::on(scratch.snapshot.clone(), extensions, &database, &query, &options)?;
        let plan = execution.planning(|planner| planner.originals(&execution.scope))?;
        let mut solvers = plan.needed_runs.iter().flat_map(|needed| &needed.solvers);
        if let Some(stored) = solvers.find(|solver| !solver.is_runnable) {
            let name = &stored.name;
            return Err(Error::Usage(format!(
                "Shrink has to run {name} on new formulas, and cannot use stored results"
            )));
        }
        Ok(ConditionTest { database, query, options })
    }

    /// `script` is in the standard dialect.
    pub(super) fn holds(&self, script: &[u8]) -> Result<bool> {
        let folder = TempDir::new().at(&std::env::temp_dir())?;
        let mut scratch = Transaction::scratch(Snapshot::empty(folder.path()))?;
        let mut writer = FormulaWriter::open(&scratch)?;
        let id = writer.add(Content::new(script.into(), Some(Dialect::Standard)));
        writer.finish(&mut scratch)?;
        ingest::stand_in(&mut scratch, vec![(Default::default(), id)])?;
        self.database.call(|database| {
            let extensions = database.extensions()?;
            database.compute_lacking(&mut scratch, &self.query.text, &extensions.predicates)?;
            let mut execution =
                Execution::on(scratch.snapshot.clone(), extensions, database, &self.query, &self.options)?;
            execution.is_scratch = true;
            let selection = execution.selection()?;
            Ok(!execution.formulas(&selection)?.is_empty())
        })
    }
}
