//! Works out which runs are missing, and does them on several threads, storing each as it ends.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use parking_lot::Mutex;
use progress::{DiagnosticKind, Progress};
use results::{FormulaId, Mode, Run};
use smtlib::script::Outline;
use wording::counted;

use crate::history::{self, Past, least_limit};
use crate::run::Runner;
use crate::separate::{SeparateRun, SolvedProblems};
use crate::summary::Summary;
use crate::trial::{Tallies, Trial, Verdicts};
use crate::{Error, Journal, Problem, Result, Settings, SingleRuns, Solver, Source, Store, cores};

/// A run that is still to be done: its formula, the name of its solver, and which repetition it is.
pub(crate) type MissingRun = (FormulaId, String, usize);

/// The formulas that we could not print for a solver, each with the reason.
pub type Unprintable = BTreeMap<FormulaId, String>;

pub struct Campaign<'a> {
    pub(crate) settings: &'a Settings,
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
        settings: &'a Settings,
        stored: &[Run],
    ) -> Result<Self> {
        let lacks_rlimit = |solver: &&Solver| solver.rlimit.is_none() && solver.built_in.is_none();
        if let Some(Solver { name, .. }) =
            solvers.iter().find(lacks_rlimit).filter(|_| settings.rlimit.is_some())
        {
            return Err(Error::Usage(format!(
                "--rlimit: set solvers.{name}.rlimit in conf.yml to the argument that {name} takes for it"
            )));
        }
        if let Some(Solver { name, .. }) =
            solvers.iter().find(|own| settings.mode == Mode::Incremental && !own.can_converse())
        {
            return Err(Error::Usage(format!(
                "--incremental: {name} does not read a script from standard input; use --each-query"
            )));
        }
        let mut missing: BTreeMap<FormulaId, Vec<_>> = BTreeMap::new();
        for solver in solvers {
            let formulas = formulas_of(solver);
            let least_limit = least_limit(&formulas, stored, solver, settings);
            for formula in formulas {
                let runs = results::runs_on(stored, formula);
                let repetitions: Vec<usize> = if settings.mode == Mode::Trial {
                    let done = history::trials(runs, solver, settings);
                    (1..=settings.trials).filter(|number| !done.contains_key(number)).collect()
                } else {
                    let past = Past::of(runs, solver, settings, least_limit);
                    (1..=settings.repeat.map_or(1, usize::from).saturating_sub(past.reusable))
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
                .entry(settings.deadline.map(|_| history::rank(results::runs_on(stored, formula))))
                .or_default()
                .insert(formula);
        }
        let solved = SolvedProblems::of(stored, solvers, settings);
        Ok(Campaign {
            settings,
            chosen: solvers,
            missing,
            solved,
            turns: turns.into_values().collect(),
            tallies: None,
        })
    }

    /// Leaves out each trial that cannot change the stability of its formula, now and as the campaign goes on.
    pub fn stop_trials_early(&mut self, stored: &[Run], verdicts: Verdicts) {
        let tallies = Tallies::new(verdicts, self.settings);
        for (&formula, missing) in &mut self.missing {
            for solver in self.chosen {
                history::trials(results::runs_on(stored, formula), solver, self.settings)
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
    pub(crate) fn of(runs: Vec<MissingRun>, solvers: &'a [Solver], settings: &'a Settings) -> Self {
        let mut missing: BTreeMap<FormulaId, Vec<_>> = BTreeMap::new();
        for (formula, name, repetition) in runs {
            let solver = solvers.iter().find(|solver| solver.name == name);
            missing.entry(formula).or_default().extend(solver.map(|solver| (solver, repetition)));
        }
        let turns = vec![missing.keys().copied().collect()];
        Campaign {
            settings,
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
        let seconds = self.settings_of_one_process().limits().seconds;
        let runs = |kind| format!("{} of at most {seconds} s", counted(self.runs(), kind));
        match self.settings.mode {
            Mode::Separate => {
                format!("Solving each query of {formulas} with {solvers}, for at most {seconds} s.")
            }
            Mode::Trial => format!("Perturbing {formulas} for {solvers}: up to {}.", runs("trial")),
            mode if mode.is_aside() => {
                format!("Asking {solvers} for a {mode} of {formulas}: {}.", runs("run"))
            }
            _ => format!("Solving {formulas} with {solvers}: {}.", runs("run")),
        }
    }

    /// How long the runs take on this machine if each reaches its time limit, in seconds. `queries` says how
    /// many a formula has.
    pub fn longest_time(&self, queries: impl Fn(FormulaId) -> usize) -> Result<f64> {
        let is_separate = self.settings.mode == Mode::Separate;
        let steps = |formula| if is_separate { queries(formula).max(1) } else { 1 };
        let all: usize = self.missing.iter().map(|(&formula, runs)| runs.len() * steps(formula)).sum();
        let longest = self.missing.keys().map(|&formula| steps(formula)).max().unwrap_or(0);
        let rounds = all.div_ceil(cores::jobs(self.settings)?.len()).max(longest);
        let budget = self
            .settings
            .deadline
            .map(|deadline| deadline.saturating_duration_since(Instant::now()).as_secs_f64());
        Ok((rounds as f64 * self.settings_of_one_process().limits().seconds)
            .min(budget.unwrap_or(f64::INFINITY)))
    }

    fn settings_of_one_process(&self) -> Settings {
        let of_query = self.settings.query_limit().filter(|_| self.settings.mode == Mode::Separate);
        Settings { timeout: of_query.or(self.settings.timeout), ..self.settings.clone() }
    }

    /// Does one run in the mode of the campaign. The inner error says why we cannot give the formula to a solver.
    fn run_one(
        &self,
        runner: &mut Runner,
        source: &Source,
        solver: &Solver,
        repetition: usize,
        checkpoint: &dyn Fn(Run) -> Result<()>,
    ) -> Result<Result<Run, String>> {
        let Source { content, dialect, .. } = source;
        let mode = self.settings.mode;
        let problem = match mode {
            Mode::Plain | Mode::Incremental | Mode::Core | Mode::Profile => {
                Problem::of(content, *dialect, self.settings.input)
            }
            Mode::Trial => {
                return Trial::of(repetition, solver, source, self.settings)
                    .map_or_else(|why| Ok(Err(why)), |trial| trial.run(runner).map(Ok));
            }
            Mode::First => Problem::of_first_query(content, *dialect, self.settings.input),
            Mode::Separate | Mode::Checkpoint => {
                let Some(formula) = source.read() else { return Ok(Err("it cannot be read".into())) };
                // Runs that are done again share their answers with each other, whichever repetition they are.
                let repetition = if self.settings.repeat.is_some() { repetition } else { 1 };
                return SeparateRun { solver, repetition, solved: &self.solved, checkpoint }
                    .on(&formula, runner);
            }
        };
        let mut run = match problem {
            Ok(problem) => runner.run_in_mode(solver, &problem)?,
            Err(why) => return Ok(Err(why)),
        };
        // The first query of a script that has no other is the whole script.
        if mode == Mode::First && Outline::of(content).queries > 1 {
            run.mode = Mode::First;
        }
        Ok(Ok(run))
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
        let within_budget = progress.until(self.settings.deadline);
        let shared = SingleRuns::new(verifiers, &within_budget)?;
        let task = progress.start("runs", Some(self.runs()));
        let job = |cores: &[usize]| -> Result<()> {
            cores::pin_thread(cores)?;
            let settings = self.settings_of_one_process();
            let mut runner = Runner::new(&shared, &settings);
            let record = || record.lock();
            while let Some((source, solver, repetition)) = next().transpose()? {
                within_budget.go_on()?;
                let formula = source.formula;
                if self.tallies.as_ref().is_some_and(|tallies| tallies.is_settled(formula, solver)) {
                    record().summary.spared_trials += 1;
                } else {
                    let checkpoint = |run| record().journal.append(&Run { formula, ..run });
                    match self.run_one(&mut runner, &source, solver, repetition, &checkpoint)? {
                        Ok(run) => {
                            let run = Run { formula, repetition: repetition as i64, ..run };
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
        let jobs = cores::jobs(self.settings)?;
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
