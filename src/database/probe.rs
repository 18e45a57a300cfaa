//! Asks whether a QLANG condition holds for a formula that is not in the store, and keeps nothing of it.

use tempfile::TempDir;

use super::session::Session;
use super::{Database, SolverOptions};
use crate::error::{AtPath, Error, Result};
use crate::ingest::{self, Catalogue, Content};
use crate::qlang::{self, Query};
use crate::smtlib::{Dialect, Formula, Printer};
use crate::store::{Snapshot, Transaction};

pub(super) struct Probe {
    database: Database,
    query: Query,
    options: SolverOptions,
}

impl Probe {
    /// Checks the names in `condition`.
    pub(super) fn new(session: &Session, condition: &str) -> Result<Probe> {
        let mut database = session.database.clone();
        database.progress.listener = None;
        let probe = Probe {
            database,
            query: qlang::parse(&format!("Select Name From * Where {condition}"))?,
            options: session.panel.options.clone(),
        };
        let plan = Session::new(&probe.database, &probe.query, &probe.options)?
            .planning(|planner| planner.originals())?;
        match plan.demands.iter().flat_map(|demand| &demand.solvers).find(|entrant| !entrant.runnable) {
            Some(entrant) => Err(Error::Usage(format!(
                "Shrink has to run {} on new formulas, and cannot use stored results",
                entrant.name
            ))),
            None => Ok(probe),
        }
    }

    pub(super) fn holds(&self, formula: &Formula) -> Result<bool> {
        let folder = TempDir::new().at(&std::env::temp_dir())?;
        let mut scratch = Transaction::scratch(Snapshot::empty(folder.path()))?;
        let mut catalogue = Catalogue::open(&scratch)?;
        let id = catalogue.add(Content::new(
            Printer::new(formula).script().map_err(Error::failed)?.into(),
            Some(Dialect::Standard),
        ));
        catalogue.finish(&mut scratch)?;
        ingest::stand_in(&mut scratch, vec![(Default::default(), id)])?;
        let extensions = self.database.extensions()?;
        self.database.compute_lacking(&mut scratch, &self.query.text, &extensions.predicates)?;

        let mut session =
            Session::on(scratch.snapshot.clone(), extensions, &self.database, &self.query, &self.options)?;
        session.is_scratch = true;
        let plan = session.planning(|planner| planner.originals())?;
        session.meet(&plan.demands)?;
        Ok(!session.formulas(&plan.selection)?.is_empty())
    }
}
