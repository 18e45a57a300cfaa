//! The trials of the edits of one script. They are runs like any other, in journals of their own.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Instant;

use foldhash::{HashMap, HashSet};
use progress::Progress;
use race::{Arena, Cost, Start};
use results::{Answer, FormulaId, Purpose, Run, Tally};
use runner::{Campaign, Cap, Error, Journal, Result, RunOptions, Solver, Source, SourceBatches, Store};

use crate::script::{Edit, Script};

/// No trial is cut before so many seconds.
const LEAST_CAP: f64 = 0.25;

/// With what a proof is repaired.
#[derive(Clone, Copy)]
pub struct Bench<'a> {
    pub solver: &'a Solver,
    /// One that had the proof.
    pub old: Option<&'a Solver>,
    pub options: &'a RunOptions,
    /// Where the trials are kept.
    pub folder: &'a Path,
    pub progress: &'a Progress,
}

/// The scripts of one round.
struct Edited<'a> {
    folder: &'a Path,
    sources: BTreeMap<FormulaId, Source>,
}

impl Store for Edited<'_> {
    fn folder(&self) -> &Path {
        self.folder
    }

    fn sources<'a>(&self, wanted: &'a BTreeSet<FormulaId>) -> Result<SourceBatches<'a>> {
        let sources = wanted.iter().filter_map(|formula| self.sources.get(formula).cloned());
        Ok(Box::new([Ok(sources.collect())].into_iter()))
    }

    fn run_ids(&self) -> Result<HashSet<String>> {
        Ok(HashSet::default())
    }
}

/// An arena whose candidates are edits, and whose tasks are the numbers of trials. A trial costs its PAR-2.
pub(crate) struct Trials<'a> {
    solver: &'a Solver,
    options: RunOptions,
    progress: &'a Progress,
    script: &'a Script<'a>,
    folder: PathBuf,
    /// The positions of the queries that a trial must prove, in ascending order. The solver gets none after those.
    goals: Vec<usize>,
    formulas: HashMap<Edit, FormulaId>,
    /// For each formula and number the trial that says most.
    runs: HashMap<FormulaId, BTreeMap<usize, Run>>,
    journals: HashSet<PathBuf>,
    pub(crate) deadline: Option<Instant>,
}

impl<'a> Trials<'a> {
    pub(crate) fn new(
        bench: Bench<'a>,
        solver: &'a Solver,
        script: &'a Script<'a>,
        goals: Vec<usize>,
    ) -> Self {
        let whole = script.source(&Edit::default(), script.queries()).formula;
        Trials {
            solver,
            options: bench.options.for_purpose(Purpose::Trial),
            progress: bench.progress,
            script,
            folder: bench.folder.join(format!("{:016x}", whole.0)),
            goals,
            formulas: HashMap::default(),
            runs: HashMap::default(),
            journals: HashSet::default(),
            deadline: bench.options.deadline,
        }
    }

    pub(crate) fn goals(&self) -> &[usize] {
        &self.goals
    }

    fn source(&self, edit: &Edit) -> Source {
        self.script.source(edit, self.goals.last().map_or(0, |last| last + 1))
    }

    /// Takes in the journals that are new. A starved trial counts only if it `is_fresh`, so that it is done once more.
    fn read_journals(&mut self, is_fresh: bool) -> Result<()> {
        let wanted = self.solver.runs_under(&self.options);
        for path in files::entries(&self.folder.join(Journal::FOLDER))? {
            if !self.journals.insert(path.clone()) {
                continue;
            }
            // Another release may write its runs otherwise. They are then done again.
            for run in runner::read_journal(&path).unwrap_or_default() {
                if !wanted.fits(&run)
                    || Some(run.started) < self.options.rerun_before
                    || (run.has_starved() && !is_fresh)
                {
                    continue;
                }
                let of_formula = self.runs.entry(run.formula).or_default();
                if of_formula.get(&run.repetition).is_none_or(|known| known.time_limit < run.time_limit) {
                    of_formula.insert(run.repetition, run);
                }
            }
        }
        Ok(())
    }

    pub(crate) fn trial(&self, edit: &Edit, number: usize) -> Option<&Run> {
        self.runs.get(self.formulas.get(edit)?)?.get(&number)
    }

    /// Whether `run` proves the query at `position` in time.
    pub(crate) fn proves(&self, run: &Run, position: usize) -> bool {
        run.said(position).is_some_and(|said| said.answer == Answer::Unsat)
            && run.succeeds(&[], Some(self.options.time_limit()), Some(position + 1))
    }

    /// `None` if the trial has not been done, or was cut.
    pub(crate) fn succeeds(&self, edit: &Edit, number: usize) -> Option<bool> {
        Some(self.cost(edit, number).exact()? <= self.options.time_limit())
    }

    pub(crate) fn tally(&self, edit: &Edit, numbers: &[usize]) -> Tally {
        numbers.iter().filter_map(|&number| self.succeeds(edit, number)).collect()
    }

    /// Does the trials `numbers` of each of `edits`, a few at a time, until `is_enough` holds of the first one's tally.
    pub(crate) fn run_until(
        &mut self,
        edits: &[&Edit],
        numbers: &[usize],
        is_enough: impl Fn(Tally) -> bool,
    ) -> Result<Tally> {
        for some in numbers.chunks(2 * self.options.jobs_or_all_cores()) {
            race::complete(self, edits, some)?;
            if is_enough(self.tally(edits[0], numbers)) {
                break;
            }
        }
        Ok(self.tally(edits[0], numbers))
    }
}

impl Arena for Trials<'_> {
    type Candidate = Edit;
    type Error = Error;

    fn run(&mut self, starts: &[Start<Edit>]) -> Result<()> {
        self.read_journals(false)?;
        let mut options = RunOptions { deadline: self.deadline, ..self.options.clone() };
        let mut sources = BTreeMap::new();
        let mut missing = BTreeSet::new();
        let mut caps: BTreeMap<FormulaId, f64> = BTreeMap::new();
        for start in starts {
            let edit = start.candidate;
            if self.formulas.get(edit).is_none_or(|formula| !sources.contains_key(formula)) {
                let source = self.source(edit);
                self.formulas.insert(edit.clone(), source.formula);
                sources.insert(source.formula, source);
            }
            if !start.is_answered_by(self.cost(edit, start.task)) {
                let formula = self.formulas[edit];
                missing.insert((formula, self.solver.name.clone(), start.task));
                let cap = caps.entry(formula).or_insert(LEAST_CAP);
                *cap = cap.max(start.cap.unwrap_or(f64::INFINITY));
            }
        }
        if missing.is_empty() {
            return Ok(());
        }
        for (formula, cap) in caps.into_iter().filter(|&(_, cap)| cap < self.options.time_limit()) {
            options.caps.insert(formula, [(self.solver.name.clone(), Cap::Seconds(cap))].into());
        }
        let within_budget = self.progress.until(self.deadline);
        within_budget.go_on()?;
        let campaign =
            Campaign::of_runs(missing.into_iter().collect(), std::slice::from_ref(self.solver), &options);
        let store = Edited { folder: &self.folder, sources };
        let ending = campaign.run(&store, Journal::create(&self.folder)?, Vec::new(), &self.progress.muted());
        self.read_journals(true)?;
        ending?;
        Ok(within_budget.go_on()?)
    }

    fn cost(&self, edit: &Edit, number: usize) -> Cost {
        let Some(run) = self.trial(edit, number) else { return Cost::Unknown };
        let limit = self.options.time_limit();
        match run.time_limit {
            _ if self.goals.iter().all(|&goal| self.proves(run, goal)) => {
                Cost::Exactly(run.seconds.unwrap_or_default().min(limit))
            }
            Some(cap) if cap < limit && run.result == Answer::Timeout => Cost::AtLeast(cap),
            _ => Cost::Exactly(2.0 * limit),
        }
    }
}
