//! The search for a repair: one race for each kind, until some winner never fails.

use std::collections::BTreeSet;
use std::time::Instant;

use indexmap::IndexSet;
use progress::Progress;
use race::{Arena, Race};
use results::{Answer, Perturbation, Stability, Tally};
use runner::{Error, Result, Trial};
use smtlib::script::Outline;
use wording::counted;

use crate::candidates::{self, Evidence, Witness};
use crate::script::{Edit, Kind, Script};
use crate::trials::{Bench, Trials};

/// A repair is scored on the first so many trials, which `Stability` has too.
pub const SCORED_TRIALS: usize = 30;

/// The search has trials of its own, from this number on. An edit holds if none of them fails.
const FIRST_SEARCH_TRIAL: usize = 1001;
const SEARCH_TRIALS: usize = 48;

/// A race has so many of them, and the look at a script before it.
const RACE_TRIALS: usize = 8;

/// So many winners of a race get all trials of the search.
const FINALISTS: usize = 3;

/// So many passing trials are asked for evidence, and so many failing ones.
const PASSING_WITNESSES: usize = 4;
const FAILING_WITNESSES: usize = 2;

/// The search may take this share of the budget, and one race this share of what is left of that.
const SHARE_OF_SEARCH: f64 = 0.7;
const SHARE_OF_RACE: f64 = 0.3;

/// What the trials say of a script as it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Diagnosis {
    /// No trial fails.
    Holds,
    Sat,
    /// It has several queries, and no trial proves any.
    ProvesNothing,
    Fails,
}

/// An edit, with how the script does on the same trials before and after it. The search never saw those.
pub struct Repair {
    pub edit: Edit,
    pub before: Tally,
    pub after: Tally,
}

/// One race.
pub struct Attempt {
    pub what: String,
    pub candidates: usize,
    /// The one that did best on the trials of the search, in words.
    pub best: Option<(String, Tally)>,
    edit: Option<Edit>,
}

#[derive(Default)]
pub struct Findings {
    /// Those that help, the best first.
    pub repairs: Vec<Repair>,
    pub attempts: Vec<Attempt>,
    /// The budget or the caller has stopped some of the work.
    pub is_cut_short: bool,
}

/// What a script should prove, and its trials so far.
pub struct Proof<'a> {
    bench: Bench<'a>,
    script: &'a Script<'a>,
    trials: Trials<'a>,
    pub diagnosis: Diagnosis,
    is_cut_short: bool,
}

fn search_trials(count: usize) -> Vec<usize> {
    (FIRST_SEARCH_TRIAL..).take(count).collect()
}

fn has_failure(tally: Tally) -> bool {
    tally.successes < tally.trials
}

/// When `share` of the time up to `deadline` has passed.
fn after_share(share: f64, deadline: Option<Instant>) -> Option<Instant> {
    let now = Instant::now();
    deadline.map(|deadline| now + deadline.saturating_duration_since(now).mul_f64(share))
}

impl<'a> Proof<'a> {
    /// Tries the query at `position`. Without one, a longer script is about the first query that is proved only in some
    /// trials, or only by the old solver.
    pub fn examine(bench: Bench<'a>, script: &'a Script<'a>, position: Option<usize>) -> Result<Proof<'a>> {
        let original = Edit::default();
        let source = script.source(&original, script.queries());
        if Trial::of(1, bench.solver, &source, bench.options).map_err(Error::Usage)?.perturbation
            == Perturbation::None
        {
            return Err(Error::Usage(format!("nothing that we can change reaches {}", bench.solver.name)));
        }
        let named = position.or((script.queries() == 1).then_some(0));
        let goals =
            named.map_or_else(|| Self::proved_queries(bench, script), |position| Ok(vec![position]))?;
        let mut trials = Trials::new(bench, bench.solver, script, goals.clone());
        if goals.is_empty() {
            return Ok(Proof {
                bench,
                script,
                trials,
                diagnosis: Diagnosis::ProvesNothing,
                is_cut_short: false,
            });
        }
        let numbers = search_trials(SEARCH_TRIALS);
        let tally = trials.run_until(&[&original], &numbers, has_failure)?;
        let runs = Vec::from_iter(numbers.iter().filter_map(|&number| trials.trial(&original, number)));
        if let Some(run) = runs.first().filter(|_| runs.iter().all(|run| run.result == Answer::Error))
            && tally.successes == 0
        {
            let output = run.output().unwrap_or_default().trim();
            return Err(Error::Program(format!("{} has failed: {output}", bench.solver.name)));
        }
        let failing = goals.iter().copied().find(|&goal| runs.iter().any(|run| !trials.proves(run, goal)));
        let is_sat =
            |goal| runs.iter().any(|run| run.said(goal).is_some_and(|said| said.answer == Answer::Sat));
        let diagnosis = match failing {
            None => Diagnosis::Holds,
            Some(goal) if is_sat(goal) => Diagnosis::Sat,
            Some(_) => Diagnosis::Fails,
        };
        if let Some(goal) = failing.filter(|_| goals.len() > 1) {
            trials = Trials::new(bench, bench.solver, script, vec![goal]);
        }
        Ok(Proof { bench, script, trials, diagnosis, is_cut_short: false })
    }

    /// The positions of the queries that some trial proves.
    fn proved_queries(bench: Bench<'a>, script: &'a Script<'a>) -> Result<Vec<usize>> {
        let original = Edit::default();
        let numbers = search_trials(RACE_TRIALS);
        let mut proved = BTreeSet::new();
        for solver in [bench.solver].into_iter().chain(bench.old) {
            let mut trials = Trials::new(bench, solver, script, (0..script.queries()).collect());
            race::complete(&mut trials, &[&original], &numbers)?;
            for run in numbers.iter().filter_map(|&number| trials.trial(&original, number)) {
                proved.extend((0..script.queries()).filter(|&query| trials.proves(run, query)));
            }
        }
        Ok(proved.into_iter().collect())
    }

    /// The position of the first query that it is about.
    pub fn query(&self) -> usize {
        self.trials.goals().first().copied().unwrap_or(0)
    }

    /// Whether the script is stable after `edit`, on the trials that score.
    pub fn is_stable_after(&mut self, edit: &Edit) -> Result<bool> {
        let is_known = |tally: Tally| tally.successes + 1 < tally.trials;
        let numbers = Vec::from_iter(1..=SCORED_TRIALS);
        Ok(self.trials.run_until(&[edit], &numbers, is_known)?.stability() == Stability::Stable)
    }

    /// How many other queries of the script one trial proves before `edit`, and not after it.
    pub fn queries_broken_by(&self, edit: &Edit) -> Result<usize> {
        let original = Edit::default();
        let mut trials =
            Trials::new(self.bench, self.bench.solver, self.script, (0..self.script.queries()).collect());
        trials.deadline = None;
        race::complete(&mut trials, &[&original, edit], &[1])?;
        let proves = |edit, query| trials.trial(edit, 1).is_some_and(|run| trials.proves(run, query));
        let others = (0..self.script.queries()).filter(|&query| query != self.query());
        Ok(others.filter(|&query| proves(&original, query) && !proves(edit, query)).count())
    }

    /// Does `work` until `deadline`. `None` if it did not get to its end.
    fn until<T>(
        &mut self,
        deadline: Option<Instant>,
        work: impl FnOnce(&mut Self, &Progress) -> Result<T>,
    ) -> Result<Option<T>> {
        self.trials.deadline = deadline;
        let result = work(self, &self.bench.progress.muted().until(deadline));
        self.trials.deadline = self.bench.options.deadline;
        match result {
            Err(Error::Interrupted(_)) => {
                self.is_cut_short = true;
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    /// How `edit` has done in the search. A trial that was cut counts as a failure.
    fn record(&self, edit: &Edit) -> Tally {
        let done = search_trials(SEARCH_TRIALS)
            .into_iter()
            .filter(|&number| self.trials.trial(edit, number).is_some());
        done.map(|number| self.trials.succeeds(edit, number) == Some(true)).collect()
    }

    /// The one whose share of successes is surest to be high.
    fn best_of<'e>(&self, edits: impl DoubleEndedIterator<Item = &'e Edit>) -> Option<(Edit, Tally)> {
        let passing =
            edits.rev().map(|edit| (edit, self.record(edit))).filter(|(_, tally)| tally.successes > 0);
        let best = passing.max_by(|(_, one), (_, other)| one.interval()[0].total_cmp(&other.interval()[0]));
        best.map(|(edit, tally)| (edit.clone(), tally))
    }

    /// Races `edits`, and tries the winners until one holds. A proof that needs more than `share_of_limit` on average is
    /// too slow.
    fn race(&mut self, edits: Vec<Edit>, share_of_limit: f64) -> Result<()> {
        let original = Edit::default();
        let mut tasks = search_trials(RACE_TRIALS);
        race::complete(&mut self.trials, &[&original], &tasks)?;
        // The trials that fail without a repair come first, since they tell most.
        tasks.sort_by_key(|&number| self.trials.succeeds(&original, number));
        let ceiling = share_of_limit * self.bench.options.time_limit();
        let mut winners = Race { champion: &original, tasks: &tasks, first_round: 2, ceiling }
            .run(&mut self.trials, edits)?;
        // Among those that are about as fast, the smallest is the best repair.
        let cost = |edit: &Edit| race::total(&self.trials, edit, &tasks).unwrap_or(f64::INFINITY);
        let fast = winners.first().map_or(0.0, |first| 2.0 * cost(first));
        winners
            .sort_by_key(|edit| if cost(edit) <= fast { (false, Some(edit.size())) } else { (true, None) });
        // The last races have no later one to leave time for.
        let finalists = if share_of_limit < 1.0 { FINALISTS } else { winners.len() };
        for winner in winners.iter().take(finalists) {
            if !has_failure(self.trials.run_until(&[winner], &search_trials(SEARCH_TRIALS), has_failure)?) {
                break;
            }
        }
        Ok(())
    }

    /// Which trials are asked for evidence. The `helper` is an option under which more of them may pass.
    fn evidence(&self, helper: Option<&Edit>) -> Evidence<'a> {
        let original = Edit::default();
        let Bench { solver, old, options, .. } = self.bench;
        let those = |edit: &Edit, has_passed: bool| {
            let numbers = search_trials(SEARCH_TRIALS).into_iter();
            let numbers = numbers.filter(|&number| self.trials.succeeds(edit, number) == Some(has_passed));
            let mut numbers = Vec::from_iter(numbers);
            numbers.sort_by(|&a, &b| {
                self.trials.cost(edit, a).least().total_cmp(&self.trials.cost(edit, b).least())
            });
            Vec::from_iter(numbers.into_iter().map(|number| Witness {
                solver,
                edit: edit.clone(),
                number: Some(number),
            }))
        };
        let of_old = [None, Some(FIRST_SEARCH_TRIAL)].into_iter();
        let mut passing = Vec::from_iter(
            of_old.filter_map(|number| Some(Witness { solver: old?, edit: original.clone(), number })),
        );
        passing.extend(those(&original, true).into_iter().take(PASSING_WITNESSES));
        passing.extend(helper.into_iter().flat_map(|edit| those(edit, true)).take(PASSING_WITNESSES / 2));
        if passing.len() < PASSING_WITNESSES {
            passing.push(Witness { solver, edit: original.clone(), number: None });
        }
        let failing = those(&original, false).into_iter().take(FAILING_WITNESSES).collect();
        Evidence { script: self.script, query: self.query(), options, passing, failing, cores: Vec::new() }
    }

    /// Races what `propose` gives, within `share` of the time up to `end`. Says whether the search can stop.
    fn attempt(
        &mut self,
        attempts: &mut Vec<Attempt>,
        what: &str,
        (share, end): (f64, Option<Instant>),
        propose: impl FnOnce(&Progress) -> Result<Vec<Edit>>,
    ) -> Result<bool> {
        if self.bench.progress.until(end).go_on().is_err() {
            self.is_cut_short = true;
            return Ok(true);
        }
        let edits =
            self.until(after_share(share / 2.0, end), |_, progress| propose(progress))?.unwrap_or_default();
        if !edits.is_empty() {
            self.bench.progress.note(&format!("Trying {what}: {}.", counted(edits.len(), "candidate")));
            // The first races look only for a proof with time to spare.
            let share_of_limit = if share < 1.0 { 0.5 } else { 1.0 };
            self.until(after_share(share, end), |proof, _| proof.race(edits.clone(), share_of_limit))?;
        }
        let best = self.best_of(edits.iter());
        let holds =
            best.as_ref().is_some_and(|(_, tally)| tally.successes >= SCORED_TRIALS && !has_failure(*tally));
        attempts.push(Attempt {
            what: what.into(),
            candidates: edits.len(),
            best: best.as_ref().map(|(edit, tally)| (self.script.in_words(edit, self.query()), *tally)),
            edit: best.map(|(edit, _)| edit),
        });
        Ok(holds)
    }

    fn search(&mut self) -> Result<Vec<Attempt>> {
        let Bench { solver, options: run_options, .. } = self.bench;
        let script = self.script;
        let end = after_share(SHARE_OF_SEARCH, run_options.deadline);
        let part = (SHARE_OF_RACE, end);
        let mut attempts = Vec::new();
        let mut options = Vec::new();
        let propose = |progress: &Progress| {
            candidates::options(script, solver, progress).inspect(|all| options.clone_from(all))
        };
        // We cannot know what a command that we do not understand does with fewer assertions.
        if self.attempt(&mut attempts, "an option", part, propose)?
            || Outline::of(script.text).has_unknown_commands
        {
            return Ok(attempts);
        }
        let mut evidence = self.evidence(attempts.first().and_then(|attempt| attempt.edit.as_ref()));
        self.until(after_share(SHARE_OF_RACE / 2.0, end), |_, progress| evidence.find_cores(progress))?;
        if self.attempt(&mut attempts, "fewer axioms", part, |progress| evidence.without_axioms(progress))?
            || self.attempt(&mut attempts, "instances", part, |progress| evidence.with_instances(progress))?
            || self.attempt(&mut attempts, "only the cores", (0.5, end), |progress| {
                evidence.only_cores(progress)
            })?
        {
            return Ok(attempts);
        }
        self.combine(&mut attempts, &options, end)?;
        Ok(attempts)
    }

    /// Changes that each help may hold together. So the best edit gets one more of `options`, for as long as that gives
    /// a new best.
    fn combine(&mut self, attempts: &mut Vec<Attempt>, options: &[Edit], end: Option<Instant>) -> Result<()> {
        let edits = |attempts: &[Attempt]| Vec::from_iter(attempts.iter().filter_map(|one| one.edit.clone()));
        let best = |proof: &Self, attempts: &[Attempt]| Some(proof.best_of(edits(attempts).iter())?.0);
        let mut bases = IndexSet::<Edit>::from_iter(best(self, attempts));
        bases.extend(edits(attempts).into_iter().filter(|edit| edit.kind() == Kind::Cores));
        let mut what = "the best of those with an option";
        let mut extended = 0;
        loop {
            let with_one_more = bases[extended..]
                .iter()
                .flat_map(|base| options.iter().filter_map(|one| base.with_option(one)));
            let candidates = IndexSet::<Edit>::from_iter(with_one_more);
            extended = bases.len();
            let is_over = self.attempt(attempts, what, (1.0, end), |_| Ok(Vec::from_iter(candidates)))?;
            bases.extend(best(self, attempts));
            if is_over || bases.len() == extended {
                return Ok(());
            }
            what = "that with one more option";
        }
    }

    /// Searches until the deadline of its options or until it is stopped, and gives what it has by then.
    pub fn repair(&mut self) -> Result<Findings> {
        let attempts = self.search()?;
        let original = Edit::default();
        let usual = self.record(&original);
        let share = |tally: &Tally| tally.successes as f64 / tally.trials.max(1) as f64;
        let mut bests = Vec::from_iter(
            attempts.iter().filter_map(|attempt| attempt.edit.clone().zip(Some(attempt.best.as_ref()?.1))),
        );
        bests.retain(|(_, tally)| share(tally) > share(&usual));
        bests.sort_by(|(_, one), (_, other)| other.interval()[0].total_cmp(&one.interval()[0]));
        let is_cut_short = self.is_cut_short;

        let numbers = Vec::from_iter(1..=SCORED_TRIALS);
        let mut repairs = Vec::new();
        for (edit, _) in bests.into_iter().take(FINALISTS) {
            self.until(self.bench.options.deadline, |proof, _| {
                proof.trials.run_until(&[&edit, &original], &numbers, |_| false)
            })?;
            let pairs = numbers.iter().filter_map(|&one| {
                self.trials.succeeds(&original, one).zip(self.trials.succeeds(&edit, one))
            });
            let before = Tally::from_iter(pairs.clone().map(|(before, _)| before));
            let after = Tally::from_iter(pairs.map(|(_, after)| after));
            // One that could not be scored is still all that the search has found.
            let is_all_there_is = after.trials == 0 && repairs.is_empty();
            if after.successes > before.successes
                || (after.trials > 0 && !has_failure(after))
                || is_all_there_is
            {
                repairs.push(Repair { edit, before, after });
            }
        }
        Ok(Findings { repairs, attempts, is_cut_short: is_cut_short || self.is_cut_short })
    }
}
