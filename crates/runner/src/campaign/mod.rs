//! Works out which runs are missing, and does them on several threads, storing each as it ends.

mod history;
mod journal;
mod separate;
mod summary;
mod tallies;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

pub use journal::{Journal, read_journal, read_open_journal};
use parking_lot::Mutex;
use progress::{DiagnosticKind, Progress};
use results::{FormulaId, Purpose, Run};
pub use tallies::Verdicts;
use wording::counted;

use self::history::{Past, least_limit};
use crate::campaign::separate::{SeparateRun, SolvedProblems};
use crate::campaign::summary::Summary;
use crate::campaign::tallies::Tallies;
use crate::evidence::Draft;
use crate::process::cpus;
use crate::session::Session;
use crate::{Error, Problem, Result, RunOptions, Runner, Solver, Source, Store, Trial, evidence};

/// A run that is still to be done: its formula, the name of its solver, and which repetition it is.
pub(crate) type MissingRun = (FormulaId, String, usize);

/// The formulas that we could not print for a solver, each with the reason.
pub type Unprintable = BTreeMap<FormulaId, String>;

pub struct Campaign<'a> {
    pub(crate) options: &'a RunOptions,
    /// All solvers that were chosen, whether or not they have something to do.
    pub(crate) chosen: &'a [Solver],
    /// For each formula its missing runs: the solver, and which repetition it is.
    missing: BTreeMap<FormulaId, Vec<(&'a Solver, usize)>>,
    solved: SolvedProblems,
    /// The formulas in the order of their turns. Without a budget all have one turn.
    turns: Vec<BTreeSet<FormulaId>>,
    /// With these, a trial is left out once it can change nothing.
    tallies: Option<Tallies>,
}

/// What the threads of a campaign write to.
struct Record {
    journal: Journal,
    unprintable: Unprintable,
    summary: Summary,
    /// How many runs have not had their turn, or have not ended.
    left: usize,
}

impl<'a> Campaign<'a> {
    /// `formulas_of` gives the formulas on which a solver should have runs. `stored` is sorted by formula.
    pub fn plan(
        solvers: &'a [Solver],
        formulas_of: impl Fn(&Solver) -> BTreeSet<FormulaId>,
        options: &'a RunOptions,
        stored: &[Run],
    ) -> Result<Self> {
        let lacks_rlimit = |solver: &&Solver| solver.rlimit.is_none() && solver.built_in.is_none();
        if let Some(Solver { name, .. }) =
            solvers.iter().find(lacks_rlimit).filter(|_| options.rlimit.is_some())
        {
            return Err(Error::Usage(format!(
                "--rlimit: set solvers.{name}.rlimit in conf.yml to the argument that {name} takes for it"
            )));
        }
        if let Some(Solver { name, .. }) =
            solvers.iter().find(|solver| options.purpose == Purpose::INCREMENTAL && !solver.can_converse())
        {
            return Err(Error::Usage(format!(
                "--incremental: {name} does not read a script from standard input; use --each-query"
            )));
        }
        let mut missing: BTreeMap<FormulaId, Vec<_>> = BTreeMap::new();
        for solver in solvers {
            let formulas = formulas_of(solver);
            let wanted = solver.runs_under(options);
            let least_limit = least_limit(&formulas, stored, &wanted, options);
            for formula in formulas {
                let runs = results::runs_on(stored, formula);
                let repetitions: Vec<usize> = if options.purpose == Purpose::Trial {
                    let done = history::trials(runs, solver, options);
                    (1..=options.trials).filter(|number| !done.contains_key(number)).collect()
                } else {
                    let past = Past::of(runs, &wanted, options, least_limit);
                    (1..=options.repeat.map_or(1, usize::from).saturating_sub(past.reusable))
                        .map(|more| past.runs + more)
                        .collect()
                };
                repetitions
                    .into_iter()
                    .for_each(|repetition| missing.entry(formula).or_default().push((solver, repetition)));
            }
        }
        let mut turns: BTreeMap<Option<i32>, BTreeSet<FormulaId>> = BTreeMap::new();
        for &formula in missing.keys() {
            turns
                .entry(options.deadline.map(|_| history::rank(results::runs_on(stored, formula))))
                .or_default()
                .insert(formula);
        }
        let solved = SolvedProblems::of(stored, solvers, options);
        Ok(Campaign {
            options,
            chosen: solvers,
            missing,
            solved,
            turns: turns.into_values().collect(),
            tallies: None,
        })
    }

    /// Leaves out each trial that cannot change the stability of its formula, now and as the campaign goes on.
    pub fn stop_trials_early(&mut self, stored: &[Run], verdicts: Verdicts) {
        let tallies = Tallies::new(verdicts, self.options);
        for (&formula, missing) in &mut self.missing {
            for solver in self.chosen {
                history::trials(results::runs_on(stored, formula), solver, self.options)
                    .values()
                    .for_each(|run| tallies.add(run));
            }
            missing.retain(|(solver, _)| !tallies.is_settled(formula, solver));
        }
        self.missing.retain(|_, missing| !missing.is_empty());
        self.turns.iter_mut().for_each(|turn| turn.retain(|formula| self.missing.contains_key(formula)));
        self.tallies = Some(tallies);
    }

    /// A part of a campaign that was planned elsewhere.
    pub(crate) fn of(runs: Vec<MissingRun>, solvers: &'a [Solver], options: &'a RunOptions) -> Self {
        let mut missing: BTreeMap<FormulaId, Vec<_>> = BTreeMap::new();
        for (formula, name, repetition) in runs {
            let solver = solvers.iter().find(|solver| solver.name == name);
            missing.entry(formula).or_default().extend(solver.map(|solver| (solver, repetition)));
        }
        let turns = vec![missing.keys().copied().collect()];
        Campaign {
            options,
            chosen: solvers,
            missing,
            solved: SolvedProblems::default(),
            turns,
            tallies: None,
        }
    }

    pub(crate) fn missing(&self) -> impl Iterator<Item = MissingRun> {
        self.missing.iter().flat_map(|(&formula, runs)| {
            runs.iter().map(move |&(solver, repetition)| (formula, solver.name.clone(), repetition))
        })
    }

    pub fn runs(&self) -> usize {
        self.missing.values().map(Vec::len).sum()
    }

    /// What is about to be done.
    pub fn announcement(&self) -> String {
        let busy: BTreeSet<&str> =
            self.missing.values().flatten().map(|(solver, _)| solver.name.as_str()).collect();
        let formulas = counted(self.missing.len(), "formula");
        let solvers = Vec::from_iter(busy).join(", ");
        let seconds = self.options_of_one_process().limits().seconds;
        let runs = |kind| format!("{} of at most {seconds} s", counted(self.runs(), kind));
        match self.options.purpose {
            Purpose::SEPARATE => {
                format!("Solving each query of {formulas} with {solvers}, for at most {seconds} s.")
            }
            Purpose::Trial => format!("Perturbing {formulas} for {solvers}: up to {}.", runs("trial")),
            purpose @ (Purpose::Core | Purpose::Profile) => {
                format!("Asking {solvers} for a {purpose} of {formulas}: {}.", runs("run"))
            }
            Purpose::Solve(_) => format!("Solving {formulas} with {solvers}: {}.", runs("run")),
        }
    }

    /// How long the runs take on this machine if each reaches its time limit, in seconds. `queries` says how
    /// many a formula has.
    pub fn longest_time(&self, queries: impl Fn(FormulaId) -> usize) -> Result<f64> {
        let is_separate = self.options.purpose == Purpose::SEPARATE;
        let steps = |formula| if is_separate { queries(formula).max(1) } else { 1 };
        let all: usize = self.missing.iter().map(|(&formula, runs)| runs.len() * steps(formula)).sum();
        let longest = self.missing.keys().map(|&formula| steps(formula)).max().unwrap_or(0);
        let rounds = all.div_ceil(cpus::jobs(self.options)?.len()).max(longest);
        let budget = self
            .options
            .deadline
            .map(|deadline| deadline.saturating_duration_since(Instant::now()).as_secs_f64());
        Ok((rounds as f64 * self.options_of_one_process().limits().seconds)
            .min(budget.unwrap_or(f64::INFINITY)))
    }

    fn options_of_one_process(&self) -> RunOptions {
        let of_query = self.options.query_limit().filter(|_| self.options.purpose == Purpose::SEPARATE);
        RunOptions { timeout: of_query.or(self.options.timeout), ..self.options.clone() }
    }

    /// Does one run for the purpose of the campaign. The inner error says why we cannot give the formula to a solver.
    fn run_one(
        &self,
        session: &mut Session,
        source: &Source,
        solver: &Solver,
        repetition: usize,
        checkpoint: &dyn Fn(Run) -> Result<()>,
    ) -> Result<Result<Draft, String>> {
        let problem = || Problem::of(&source.content, source.dialect, self.options.feeding.input);
        match self.options.purpose {
            Purpose::PLAIN | Purpose::INCREMENTAL | Purpose::Core | Purpose::Profile => match problem() {
                Ok(problem) => evidence::gather(session, solver, &problem).map(Ok),
                Err(why) => Ok(Err(why)),
            },
            Purpose::Trial => match Trial::of(repetition, solver, source, self.options) {
                Ok(trial) => trial.run(session).map(Ok),
                Err(why) => Ok(Err(why)),
            },
            Purpose::SEPARATE => {
                let Some(formula) = source.read() else { return Ok(Err("it cannot be read".into())) };
                // Runs that are done again share their answers with each other, whichever repetition they are.
                let repetition = if self.options.repeat.is_some() { repetition } else { 1 };
                SeparateRun { solver, repetition, solved: &self.solved, checkpoint }.on(&formula, session)
            }
        }
    }

    /// Does the runs, appending each to `journal`.
    pub fn run(
        &self,
        store: &dyn Store,
        journal: Journal,
        verifiers: Vec<Solver>,
        progress: &Progress,
    ) -> Result<Unprintable> {
        let sources = self.turns.iter().map(|turn| store.sources(turn)).collect::<Result<Vec<_>>>()?;
        let work = Mutex::new(sources.into_iter().flatten().flat_map(|sources| match sources {
            Ok(sources) => sources.into_iter().flat_map(|source| self.runs_of(source)).map(Ok).collect(),
            Err(error) => vec![Err(error)],
        }));
        let has_failed = AtomicBool::new(false);
        let next = || work.lock().next().filter(|_| !has_failed.load(Ordering::Relaxed));
        let record = Mutex::new(Record {
            journal,
            unprintable: BTreeMap::new(),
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
            while let Some((source, solver, repetition)) = next().transpose()? {
                within_budget.go_on()?;
                let formula = source.formula;
                if self.tallies.as_ref().is_some_and(|tallies| tallies.is_settled(formula, solver)) {
                    record().summary.spared_trials += 1;
                } else {
                    let checkpoint = |run| record().journal.append(&Run { formula, ..run });
                    match self.run_one(&mut session, &source, solver, repetition, &checkpoint)? {
                        Ok(draft) => {
                            let run = Run { formula, repetition, ..draft.finish() };
                            self.tallies.iter().for_each(|tallies| tallies.add(&run));
                            record().add(run)?;
                        }
                        Err(why) => _ = record().unprintable.insert(formula, why),
                    }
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
                progress.report(DiagnosticKind::Inconclusive, &message);
            }
            other => other?,
        }
        record.summary.tell(progress);
        Ok(record.unprintable)
    }

    fn runs_of(&self, source: Source) -> impl Iterator<Item = (Arc<Source>, &'a Solver, usize)> {
        let source = Arc::new(source);
        self.missing[&source.formula]
            .iter()
            .map(move |&(solver, repetition)| (source.clone(), solver, repetition))
    }
}

impl Record {
    fn add(&mut self, run: Run) -> Result<()> {
        self.summary.add(&run);
        self.journal.append(&run)
    }
}
