//! Does the missing runs of a campaign on several threads, and stores each as it ends.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use progress::{DiagnosticKind, Progress};
use results::{FormulaId, Perturbation, Purpose, Run};
use serde::{Deserialize, Serialize};
use wording::counted;

use super::heats::Start;
use super::{Campaign, Journal, MissingRun, Unprintable, heats};
use crate::campaign::separate::SeparateRun;
use crate::campaign::summary::Summary;
use crate::evidence::Draft;
use crate::process::cpus;
use crate::session::Session;
use crate::{Error, Problem, Result, Runner, Solver, Source, Store, Trial, evidence};

/// What a campaign has left undone for good.
#[derive(Default, Serialize, Deserialize)]
pub struct Undone {
    pub unprintable: Unprintable,
    /// The trials that could change nothing.
    pub(crate) spared: Vec<MissingRun>,
}

/// What became of a run that had its turn.
enum Ending {
    Done(Box<Draft>),
    Spared,
    /// With the reason why we cannot give the formula to a solver.
    Unprintable(String),
}

/// What the threads of a campaign write to.
struct Record {
    journal: Journal,
    undone: Undone,
    summary: Summary,
    /// How many runs have not had their turn, or have not ended.
    left: usize,
}

impl<'a> Campaign<'a> {
    /// Does the runs, appending each to `journal`.
    pub fn run(
        &self,
        store: &dyn Store,
        journal: Journal,
        verifiers: Vec<Solver>,
        progress: &Progress,
    ) -> Result<Undone> {
        let sources = self.turns.iter().map(|turn| store.sources(turn)).collect::<Result<Vec<_>>>()?;
        let starts = sources.into_iter().flatten().map(|sources| self.starts_on(sources?, store));
        let work = Mutex::new(starts.flat_map(|starts| match starts {
            Ok(starts) => starts.into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error)],
        }));

        let has_failed = AtomicBool::new(false);
        let next = || work.lock().next().filter(|_| !has_failed.load(Ordering::Relaxed));
        let record = Mutex::new(Record {
            journal,
            undone: Undone::default(),
            summary: Summary::default(),
            left: self.runs(),
        });
        let within_budget = progress.until(self.options.deadline);
        let runner = Runner::new(verifiers, &within_budget)?;
        let task = progress.start("runs", Some(self.runs()));
        let job = |cores: &[usize]| -> Result<()> {
            cpus::pin_thread(cores)?;
            let options = self.options_of_one_process();
            let mut session = Session::new(&runner, &options);
            let record = || record.lock();
            while let Some(start) = next().transpose()? {
                within_budget.go_on()?;
                let Start { solver, repetition, heat, .. } = start;
                let formula = start.source.formula;
                let checkpoint = |run| record().journal.append(&Run { formula, ..run });
                let ending = match options.capped(formula, &solver.name) {
                    Some(capped) => self.run_one(&mut Session::new(&runner, &capped), &start, &checkpoint)?,
                    None => self.run_one(&mut session, &start, &checkpoint)?,
                };
                match ending {
                    Ending::Done(mut draft) => {
                        draft.local.heat = heat;
                        let run = Run { formula, repetition, ..draft.finish() };
                        self.tallies.iter().for_each(|tallies| tallies.add(&run));
                        record().add(run)?;
                    }
                    Ending::Spared => record().undone.spared.push((formula, solver.name.clone(), repetition)),
                    Ending::Unprintable(why) => _ = record().undone.unprintable.insert(formula, why),
                }

                record().left -= 1;
                task.advance(1)?;
            }
            Ok(())
        };
        let jobs = cpus::jobs(self.options)?;
        let ending = std::thread::scope(|scope| {
            let stop_all = |_: &Error| has_failed.store(true, Ordering::Relaxed);
            let start = |cores| scope.spawn(move || job(cores).inspect_err(stop_all));
            let threads: Vec<_> = jobs.iter().map(Vec::as_slice).take(self.runs()).map(start).collect();
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        drop(task);
        let record = record.into_inner();
        match ending {
            Err(Error::Interrupted(_)) if progress.go_on().is_ok() && within_budget.go_on().is_err() => {
                let message = format!(
                    "the budget ended before {} of {}; the same command goes on with those",
                    record.left,
                    counted(self.runs(), "run")
                );
                let kind = if self.options.is_timing_again {
                    DiagnosticKind::Warning
                } else {
                    DiagnosticKind::Inconclusive
                };
                progress.report(kind, &message);
            }
            other => other?,
        }
        record.undone.tell_spared(progress);
        record.summary.tell(progress);
        Ok(record.undone)
    }

    /// Does one run for the purpose of the campaign.
    fn run_one(
        &self,
        session: &mut Session,
        start: &Start,
        checkpoint: &dyn Fn(Run) -> Result<()>,
    ) -> Result<Ending> {
        let &Start { ref source, solver, repetition, .. } = start;
        if self.tallies.as_ref().is_some_and(|tallies| tallies.is_settled(source.formula, solver)) {
            return Ok(Ending::Spared);
        }
        let draft = match self.options.purpose {
            Purpose::PLAIN if let Some(history) = &self.options.history => {
                match Problem::of(history, source.dialect, self.options.feeding.input) {
                    Ok(problem) => Ok(evidence::gather(session, solver, &problem)?.of_last_query()),
                    Err(why) => Err(why),
                }
            }
            Purpose::PLAIN | Purpose::INCREMENTAL | Purpose::Core | Purpose::Profile | Purpose::Reason => {
                match Problem::of(&source.content, source.dialect, self.options.feeding.input) {
                    Ok(problem) => Ok(evidence::gather(session, solver, &problem)?),
                    Err(why) => Err(why),
                }
            }
            Purpose::Trial => match Trial::of(repetition, solver, source, self.options) {
                Ok(trial) if trial.perturbation == Perturbation::None && repetition > 1 => {
                    return Ok(Ending::Spared);
                }
                Ok(trial) => Ok(trial.run(session)?),
                Err(why) => Err(why),
            },
            Purpose::SEPARATE => {
                let Some(formula) = source.read() else {
                    return Ok(Ending::Unprintable("it cannot be read".into()));
                };
                // Runs that are done again share their answers with each other, whichever repetition they are.
                let repetition = if self.options.repeat.is_some() { repetition } else { 1 };
                SeparateRun { solver, repetition, solved: &self.solved, checkpoint }.on(&formula, session)?
            }
        };
        Ok(draft.map_or_else(Ending::Unprintable, |draft| Ending::Done(draft.into())))
    }

    /// The missing runs on `sources` and on their twins, in the order in which they are done.
    fn starts_on(&self, sources: Vec<Source>, store: &dyn Store) -> Result<Vec<Start<'a>>> {
        let twins_of = |source: &Source| self.twins.get(&source.formula).into_iter().flatten().copied();
        let wanted: BTreeSet<FormulaId> = sources.iter().flat_map(twins_of).collect();
        let mut twins = BTreeMap::new();
        if !wanted.is_empty() {
            for some in store.sources(&wanted)? {
                twins.extend(some?.into_iter().map(|twin| (twin.formula, twin)));
            }
        }
        let mut all = Vec::new();
        for source in sources {
            let mut together = Vec::from_iter(twins_of(&source).filter_map(|twin| twins.remove(&twin)));
            together.push(source);
            let starts = together.into_iter().map(Arc::new).flat_map(|source| {
                let runs = self.missing[&source.formula].iter();
                runs.map(move |&(solver, repetition)| Start {
                    source: source.clone(),
                    solver,
                    repetition,
                    heat: None,
                })
            });
            all.extend(heats::in_heats(starts.collect()));
        }
        Ok(all)
    }
}

impl Undone {
    pub(crate) fn tell_spared(&self, progress: &Progress) {
        if !self.spared.is_empty() {
            progress.note(&format!("Stopping early saved {}.", counted(self.spared.len(), "trial")));
        }
    }
}

impl Record {
    fn add(&mut self, run: Run) -> Result<()> {
        self.summary.add(&run);
        self.journal.append(&run)
    }
}
