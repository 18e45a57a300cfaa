//! Single runs that are not stored, for shrinking a fault and for a portfolio.

use super::process::Launcher;
use super::run::Runner;
use super::{Settings, Solver};
use crate::error::Result;
use crate::progress::Progress;
use crate::smtlib::Formula;
use crate::store::Run;

pub(crate) struct Trials<'a> {
    launcher: Launcher,
    verifiers: Vec<Solver>,
    progress: &'a Progress,
}

impl<'a> Trials<'a> {
    pub(crate) fn new(verifiers: Vec<Solver>, progress: &'a Progress) -> Result<Self> {
        Ok(Trials { launcher: Launcher::new()?, verifiers, progress })
    }

    /// `first_query` has no scopes or checks. Each run gets a new process.
    pub(crate) fn run(&self, solver: &Solver, first_query: &Formula, settings: &Settings) -> Result<Run> {
        let (settings, idle) = (&Settings { reuse: false, ..settings.clone() }, Default::default());
        Runner {
            launcher: &self.launcher,
            settings,
            verifiers: &self.verifiers,
            progress: self.progress,
            idle,
        }
        .run(solver, first_query)
    }
}
