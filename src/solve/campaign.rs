//! Works out which runs are missing, and does them on several threads, storing each as it ends.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use super::process::Launcher;
use super::run::Runner;
use super::{History, Settings, Solver};
use crate::error::{Error, Result};
use crate::progress::{Progress, counted};
use crate::store::{FormulaId, Journal, Run, Snapshot, Source};

/// A run that is still to be done: its formula, the name of its solver, and which repetition it is.
pub(super) type Missing = (FormulaId, String, usize);

pub(crate) struct Campaign<'a> {
    pub(super) settings: &'a Settings,
    /// For each formula its missing runs: the solver, and which repetition it is.
    missing: BTreeMap<FormulaId, Vec<(&'a Solver, usize)>>,
}

impl<'a> Campaign<'a> {
    pub(crate) fn plan(
        formulas: &BTreeSet<FormulaId>,
        solvers: &'a [Solver],
        settings: &'a Settings,
        history: &History,
    ) -> Result<Self> {
        let mut missing: BTreeMap<FormulaId, Vec<_>> = BTreeMap::new();
        for solver in solvers {
            if settings.rlimit.is_some() && solver.rlimit.is_none() && solver.built_in.is_none() {
                let name = &solver.name;
                return Err(Error::Usage(format!(
                    "--rlimit: set solvers.{name}.rlimit in conf.yml to the argument that {name} takes for it"
                )));
            }
            let history = history.of(solver, settings);
            for &formula in formulas {
                let past = history.get(&formula).copied().unwrap_or_default();
                let wanted = settings.repeat.map_or(1, usize::from).saturating_sub(past.serving);
                (1..=wanted)
                    .for_each(|more| missing.entry(formula).or_default().push((solver, past.runs + more)));
            }
        }
        Ok(Campaign { settings, missing })
    }

    /// A part of a campaign that was planned elsewhere.
    pub(super) fn of(runs: Vec<Missing>, solvers: &'a [Solver], settings: &'a Settings) -> Self {
        let mut missing: BTreeMap<FormulaId, Vec<_>> = BTreeMap::new();
        for (formula, name, repetition) in runs {
            let solver = solvers.iter().find(|solver| solver.name == name);
            missing.entry(formula).or_default().extend(solver.map(|solver| (solver, repetition)));
        }
        Campaign { settings, missing }
    }

    pub(super) fn missing(&self) -> impl Iterator<Item = Missing> {
        self.missing.iter().flat_map(|(&formula, runs)| {
            runs.iter().map(move |&(solver, repetition)| (formula, solver.name.clone(), repetition))
        })
    }

    /// Those that have something to do, by name.
    pub(super) fn solvers(&self) -> impl Iterator<Item = &'a Solver> {
        let solvers = self.missing.values().flatten().map(|&(solver, _)| (&solver.name, solver));
        solvers.collect::<BTreeMap<_, _>>().into_values()
    }

    pub(crate) fn runs(&self) -> usize {
        self.missing.values().map(Vec::len).sum()
    }

    /// What is about to be done.
    pub(crate) fn announcement(&self) -> String {
        let solvers: Vec<&str> = self.solvers().map(|solver| solver.name.as_str()).collect();
        let (formulas, runs) = (counted(self.missing.len(), "formula"), counted(self.runs(), "run"));
        format!(
            "Solving {formulas} with {}: {runs} of at most {} s.",
            solvers.join(", "),
            self.settings.limits().seconds
        )
    }

    /// Does the runs, appending each to `journal`.
    pub(crate) fn run(
        &self,
        snapshot: &Snapshot,
        journal: Journal,
        verifiers: &[Solver],
        progress: &Progress,
    ) -> Result<()> {
        let wanted: BTreeSet<FormulaId> = self.missing.keys().copied().collect();
        let work = snapshot.source_parts(&wanted)?.into_iter().flat_map(|part| {
            match part.sources(|id| wanted.contains(id)) {
                Ok(sources) => sources
                    .into_iter()
                    .map(Arc::new)
                    .flat_map(|source| self.runs_of(source))
                    .map(Ok)
                    .collect(),
                Err(error) => vec![Err(error)],
            }
        });
        let (work, failed) = (Mutex::new(work), AtomicBool::new(false));
        let journal = Mutex::new(journal);
        let (launcher, task) = (Launcher::new()?, progress.start("runs", Some(self.runs())));
        let next = || work.lock().ok()?.next().filter(|_| !failed.load(Ordering::Relaxed));
        let worker = || -> Result<()> {
            let mut runner = Runner {
                launcher: &launcher,
                settings: self.settings,
                verifiers,
                progress,
                idle: Default::default(),
            };
            while let Some((source, solver, repetition)) = next().transpose()? {
                if let Some(formula) = source.read() {
                    let run = Run {
                        formula: source.formula,
                        repetition: repetition as i64,
                        ..runner.run(solver, &formula.into_first_query())?
                    };
                    journal.lock().unwrap_or_else(PoisonError::into_inner).append(&run)?;
                }
                task.advance(1)?;
            }
            Ok(())
        };
        let jobs = self
            .settings
            .jobs
            .or(std::thread::available_parallelism().ok())
            .map_or(1, usize::from)
            .min(self.runs());
        std::thread::scope(|scope| {
            let start = |_| scope.spawn(|| worker().inspect_err(|_| failed.store(true, Ordering::Relaxed)));
            let threads: Vec<_> = (0..jobs).map(start).collect();
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    }

    fn runs_of(&self, source: Arc<Source>) -> impl Iterator<Item = (Arc<Source>, &'a Solver, usize)> {
        self.missing[&source.formula]
            .iter()
            .map(move |&(solver, repetition)| (source.clone(), solver, repetition))
    }
}
