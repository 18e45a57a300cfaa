//! Works out which runs are missing, and in which order they are done.

mod heats;
mod history;
mod journal;
mod running;
mod separate;
mod summary;
mod tallies;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

pub use journal::{Journal, read_journal, read_open_journal};
use results::{FormulaId, Purpose, Run};
pub(crate) use running::Undone;
pub(crate) use tallies::Counts;
pub use tallies::Verdicts;
use wording::counted;

use self::history::{Past, least_limit};
use crate::campaign::separate::SolvedProblems;
use crate::campaign::tallies::Tallies;
use crate::process::cpus;
use crate::{Error, Result, RunOptions, Solver};

/// A run that is still to be done: its formula, the name of its solver, and which repetition it is.
pub type MissingRun = (FormulaId, String, usize);

/// The formulas that we could not print for a solver, each with the reason.
pub type Unprintable = BTreeMap<FormulaId, String>;

/// For some formulas, those that were made of them and are to be timed beside them.
pub type Twins = BTreeMap<FormulaId, BTreeSet<FormulaId>>;

pub struct Campaign<'a> {
    pub options: &'a RunOptions,
    /// All solvers that were chosen, whether or not they have something to do.
    pub(crate) chosen: &'a [Solver],
    /// For each formula its missing runs: the solver, and which repetition it is.
    missing: BTreeMap<FormulaId, Vec<(&'a Solver, usize)>>,
    solved: SolvedProblems,
    /// The formulas in the order of their turns. Without a budget all have one turn.
    turns: Vec<BTreeSet<FormulaId>>,
    /// With these, a trial is left out once it can change nothing.
    tallies: Option<Tallies>,
    /// The formulas made of others have no turn of their own.
    twins: Twins,
}

impl Solver {
    /// An error if it cannot be run under `options`.
    pub fn check_takes(&self, options: &RunOptions) -> Result<()> {
        let name = &self.name;
        if options.rlimit.is_some() && self.rlimit.is_none() && self.built_in.is_none() {
            return Err(Error::Usage(format!(
                "--rlimit: set solvers.{name}.rlimit in conf.yml to the argument that {name} takes for it"
            )));
        }
        if options.purpose == Purpose::INCREMENTAL && !self.can_converse() {
            return Err(Error::Usage(format!(
                "--incremental: {name} does not read a script from standard input; use --each-query"
            )));
        }
        Ok(())
    }
}

impl<'a> Campaign<'a> {
    /// `formulas_of` gives the formulas on which a solver should have runs. `stored` is sorted by formula.
    pub fn plan(
        solvers: &'a [Solver],
        formulas_of: impl Fn(&Solver) -> BTreeSet<FormulaId>,
        options: &'a RunOptions,
        stored: &[Run],
    ) -> Result<Self> {
        solvers.iter().try_for_each(|solver| solver.check_takes(options))?;

        let mut missing: BTreeMap<FormulaId, Vec<_>> = BTreeMap::new();
        for solver in solvers {
            let formulas = formulas_of(solver);
            let wanted = solver.runs_under(options);
            let least_limit = least_limit(&formulas, stored, &wanted, options);
            for formula in formulas {
                let runs = results::runs_on(stored, formula);
                let repetitions: Vec<usize> = if options.purpose == Purpose::Trial {
                    let done = history::trials(runs, solver, options);
                    let planned =
                        if done.values().any(|trial| trial.is_only_trial()) { 0 } else { options.trials };
                    (1..=planned).filter(|number| !done.contains_key(number)).collect()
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
            twins: Twins::new(),
        })
    }

    /// Leaves out each trial that cannot change the stability of its formula, now and as the campaign goes on.
    pub fn stop_trials_early(&mut self, stored: &[Run], verdicts: Verdicts) {
        let tallies = Tallies::new(Counts::new(verdicts), self.options);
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

    /// Has each of the formulas made of another run in the heats of that one.
    pub fn pair(&mut self, twins: &Twins) {
        let mut placed: BTreeSet<FormulaId> = twins.keys().copied().collect();
        let mut moved: BTreeSet<FormulaId> = BTreeSet::new();
        for (&original, made) in twins.iter().filter(|(original, _)| self.missing.contains_key(original)) {
            let made =
                made.iter().copied().filter(|twin| self.missing.contains_key(twin) && placed.insert(*twin));
            let made = BTreeSet::from_iter(made);
            moved.extend(&made);
            self.twins.insert(original, made);
        }
        self.turns.iter_mut().for_each(|turn| turn.retain(|formula| !moved.contains(formula)));
    }

    /// With these, a part of the campaign can stop its trials early.
    pub(crate) fn counts(&self) -> Option<Counts> {
        self.tallies.as_ref().map(|tallies| tallies.counts.lock().clone())
    }

    /// Does just `runs`, whatever is stored.
    pub fn of_runs(runs: Vec<MissingRun>, solvers: &'a [Solver], options: &'a RunOptions) -> Self {
        Campaign::of(runs, None, solvers, options)
    }

    /// A part of a campaign that was planned elsewhere.
    pub(crate) fn of(
        runs: Vec<MissingRun>,
        counts: Option<Counts>,
        solvers: &'a [Solver],
        options: &'a RunOptions,
    ) -> Self {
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
            tallies: counts.map(|counts| Tallies::new(counts, options)),
            twins: Twins::new(),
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
            purpose @ (Purpose::Core | Purpose::Profile | Purpose::Reason) => {
                format!("Asking {solvers} for a {purpose} of {formulas}: {}.", runs("run"))
            }
            Purpose::Solve(_) if self.options.is_timing_again => {
                format!("Timing {solvers} side by side on {formulas}: {}.", runs("run"))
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
}
