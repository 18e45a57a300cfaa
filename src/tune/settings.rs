//! The arena of `tune`. A candidate is a setting of the solver, a task is an instance, and each run is stored.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use foldhash::HashMap;
use indexmap::IndexMap;
use race::{Arena, Cost, Point, Start};
use results::{Answer, FormulaId, Purpose, Run};
use runner::{Campaign, RunOptions, Solver, Variation, Verdicts};

use super::holdout::Instance;
use super::objective::Objective;
use crate::error::{Error, Result};
use crate::qlang::verdicts_on;
use crate::query::Execution;
use crate::store::{FormulaSet, RunFields};

/// A setting that has entered a race.
#[derive(Default)]
pub(super) struct Entrant {
    /// `None` if the solver refuses it.
    program: Option<Solver>,
    /// On each task, the latest last.
    runs: BTreeMap<usize, Vec<Run>>,
    /// Why it may not win.
    pub(super) fault: Option<String>,
}

pub(super) struct Settings<'a> {
    execution: Execution<'a>,
    pub(super) base: Solver,
    pub(super) variations: Vec<Variation>,
    pub(super) objective: Objective,
    pub(super) instances: Vec<Instance>,
    pub(super) options: RunOptions,
    pub(super) entrants: IndexMap<Point, Entrant>,
    verdicts: Verdicts,
    /// The greatest value of a run that has solved its instance.
    greatest: f64,
    /// In seconds since 1970.
    started: f64,
    pub(super) deadline: Option<Instant>,
    /// Times count only if they were taken side by side.
    pub(super) needs_heats: bool,
}

pub(super) fn is_default(point: &Point) -> bool {
    point.iter().all(Option::is_none)
}

impl<'a> Settings<'a> {
    pub(super) fn new(
        execution: Execution<'a>,
        base: Solver,
        variations: Vec<Variation>,
        objective: Objective,
        instances: Vec<Instance>,
    ) -> Self {
        Settings {
            options: execution.solvers.run_options.for_purpose(objective.purpose()),
            execution,
            base,
            variations,
            objective,
            instances,
            entrants: IndexMap::new(),
            verdicts: Verdicts::default(),
            greatest: 0.0,
            started: runner::now(),
            deadline: None,
            needs_heats: false,
        }
    }

    /// The options that `point` sets, each with its value.
    pub(super) fn choices<'s>(&'s self, point: &'s Point) -> impl Iterator<Item = (&'s str, &'s str)> {
        let pairs = self.variations.iter().zip(point);
        pairs.filter_map(|(variation, value)| Some((&*variation.option, &*variation.values[(*value)?])))
    }

    /// The name that starts it.
    pub(super) fn name(&self, point: &Point) -> Result<String> {
        let settings = Vec::from_iter(self.choices(point).map(|(option, value)| format!("{option}={value}")));
        Ok(self.execution.solvers.definitions.with_settings(&self.base.name, &settings)?)
    }

    /// The error is the solver's, if it refuses the setting.
    pub(super) fn program(&self, point: &Point) -> Result<Solver> {
        let solvers = &self.execution.solvers;
        Ok(solvers.identified(solvers.definitions.solver(&self.name(point)?)?))
    }

    fn enter(&mut self, point: &Point) -> Result<()> {
        if !self.entrants.contains_key(point) {
            let entrant = match self.program(point) {
                Err(Error::Usage(refusal)) => Entrant { fault: Some(refusal), ..Entrant::default() },
                program => Entrant { program: Some(program?), ..Entrant::default() },
            };
            self.entrants.insert(point.clone(), entrant);
        }
        Ok(())
    }

    pub(super) fn runs(&self, point: &Point, task: usize) -> &[Run] {
        self.entrants.get(point).and_then(|entrant| entrant.runs.get(&task)).map_or(&[], Vec::as_slice)
    }

    /// How many settings beside the defaults have some run, and on how many of `tasks` those runs are.
    pub(super) fn reach(&self, tasks: &[usize]) -> (usize, usize) {
        let others = || self.entrants.keys().filter(|point| !is_default(point));
        let has_run = |point: &Point, task: usize| !self.runs(point, task).is_empty();
        (
            others().filter(|point| tasks.iter().any(|&task| has_run(point, task))).count(),
            tasks.iter().filter(|&&task| others().any(|point| has_run(point, task))).count(),
        )
    }

    /// Where times are minimised, the statistic that tells a change of work from noise.
    fn work_statistic(&self) -> Option<&str> {
        self.base.work_statistic().filter(|_| self.objective.is_time())
    }

    /// Whether the costs of both `points` on `task` can be set side by side. Times cannot if they were taken more than
    /// the budget apart, since the machine may have had another load.
    pub(super) fn are_comparable(&self, points: [&Point; 2], task: usize, budget: f64) -> bool {
        let [one, other] = points.map(|point| Some(self.runs(point, task).last()?.started));
        !self.objective.is_time() || one.zip(other).is_some_and(|(one, other)| (one - other).abs() <= budget)
    }

    fn verdicts_on(&self, task: usize) -> &[Option<Answer>] {
        self.verdicts.get(&self.instances[task].formula).map_or(&[], Vec::as_slice)
    }

    /// Whether `run` is one of `program`, perhaps with a cap.
    fn serves(&self, run: &Run, program: &Solver) -> bool {
        let own = run.setting().and_then(|setting| setting.rlimit);
        let is_lower = own.is_some_and(|own| self.options.rlimit.is_none_or(|limit| own < limit));
        let is_cap = is_lower && matches!(self.objective, Objective::Work(_));
        let options =
            RunOptions { rlimit: if is_cap { own } else { self.options.rlimit }, ..self.options.clone() };
        run.counts()
            && !run.is_partial()
            && (!run.has_starved() || run.started >= self.started)
            && Some(run.started) >= options.rerun_before
            && program.runs_under(&options).fits(run)
    }

    /// Reads the stored runs of the settings and the instances of `starts`, and looks for wrong answers there.
    fn read(&mut self, starts: &[Start<Point>]) -> Result<()> {
        let tasks: HashMap<FormulaId, usize> =
            starts.iter().map(|start| (self.instances[start.task].formula, start.task)).collect();
        let formulas: FormulaSet = tasks.keys().copied().collect();
        let program_of = |start: &Start<Point>| self.entrants[start.candidate].program.clone();
        let programs: HashMap<String, (&Point, Solver)> = starts
            .iter()
            .filter_map(|start| {
                program_of(start).map(|program| (program.name.clone(), (start.candidate, program)))
            })
            .collect();
        let snapshot = &self.execution.engine.snapshot;
        let mut runs =
            snapshot.runs(RunFields::WithoutTexts, &formulas, |name| programs.contains_key(name))?;
        runs.retain(|run| self.serves(run, &programs[&run.solver].1));
        snapshot.add_queries(&mut runs)?;
        if self.objective.statistic().or(self.work_statistic()).is_some() {
            snapshot.add_statistics(&mut runs)?;
        }
        self.verdicts.retain(|formula, _| !tasks.contains_key(formula));
        let verdicts = verdicts_on(&self.execution.engine, &formulas)?;
        self.verdicts.extend(verdicts.into_iter().filter(|(formula, _)| tasks.contains_key(formula)));

        runs.sort_by(|one, other| one.started.total_cmp(&other.started));
        for run in runs {
            if run.result.is_decided() {
                self.greatest = self.greatest.max(self.objective.value(&run, &self.options));
            }
            let known = self.entrants[programs[&run.solver].0].runs.entry(tasks[&run.formula]).or_default();
            if known.iter().all(|known| known.id != run.id) {
                known.push(run);
            }
        }
        BTreeSet::from_iter(tasks.into_values()).into_iter().for_each(|task| self.find_faults(task));
        Ok(())
    }

    /// Where no verdict settles a query, the defaults do. Where those have no answer either, each side of a dispute is out.
    fn find_faults(&mut self, task: usize) {
        let all = || {
            self.entrants.keys().flat_map(|point| self.runs(point, task).iter().map(move |run| (point, run)))
        };
        let answers = |run: &Run| {
            Vec::from_iter(run.all_said().map(|said| Some(said.answer).filter(|one| one.is_decided())))
        };
        let verdicts = self.verdicts_on(task);
        let is_open = |query: usize| verdicts.get(query - 1).is_none_or(Option::is_none);
        let mut faults = Vec::new();
        for (point, run) in all() {
            let is_contradicted = |(other_point, other): (&Point, &Run)| {
                run.contradiction(&answers(other)).is_some_and(|(query, _)| {
                    let is_answered = |(point, run): (&Point, &Run)| {
                        is_default(point) && run.said(query - 1).is_some_and(|said| said.answer.is_decided())
                    };
                    is_open(query) && (is_default(other_point) || !all().any(is_answered))
                })
            };
            let what = match run.contradiction(verdicts) {
                _ if run.has_invalid_model() => "an invalid model",
                Some(_) => "a wrong answer",
                None if all().any(is_contradicted) => "an answer that another setting contradicts",
                None => continue,
            };
            faults.push((point.clone(), format!("{what} on {}", self.instances[task].name)));
        }
        for (point, fault) in faults {
            self.entrants[&point].fault.get_or_insert(fault);
        }
    }

    /// Whether the last runs of all settings that `starts` has for `task` were of one heat.
    fn is_fair_on(&self, starts: &[Start<Point>], task: usize) -> bool {
        let of_task = starts.iter().filter(|start| start.task == task);
        let heats =
            Vec::from_iter(of_task.map(|start| self.runs(start.candidate, task).last()?.local()?.heat));
        heats.iter().all(|heat| heat.is_some() && *heat == heats[0])
    }

    /// A statistic that no run reports would be zero for each setting.
    fn check_statistic(&self) -> Result<()> {
        let Some(name) = self.objective.statistic().filter(|_| self.greatest == 0.0) else { return Ok(()) };
        let runs = self.entrants.values().flat_map(|entrant| entrant.runs.values().flatten());
        let solved = Vec::from_iter(runs.filter(|run| run.result.is_decided()));
        let known = BTreeSet::from_iter(solved.iter().flat_map(|run| run.evidence.statistics.keys()));
        if solved.len() < super::RUNS_TO_SHOW_A_STATISTIC || known.iter().any(|known| *known == name) {
            return Ok(());
        }
        Err(Error::Usage(format!("--measure: {}", wording::unknown("statistic", name, known))))
    }
}

impl Arena for Settings<'_> {
    type Candidate = Point;
    type Error = Error;

    fn run(&mut self, starts: &[Start<Point>]) -> Result<()> {
        let within_budget = self.execution.workspace.progress.until(self.deadline);
        for start in starts {
            within_budget.go_on()?;
            self.enter(start.candidate)?;
        }
        self.read(starts)?;
        let mut options = RunOptions { deadline: self.deadline, ..self.options.clone() };
        let mut programs = IndexMap::new();
        let mut missing = Vec::new();
        for start @ &Start { candidate, task, .. } in starts {
            let is_unfair = self.needs_heats && !self.is_fair_on(starts, task);
            let is_needless = !is_unfair && start.is_answered_by(self.cost(candidate, task));
            let Some(program) = self.entrants[candidate].program.as_ref().filter(|_| !is_needless) else {
                continue;
            };
            programs.entry(&program.name).or_insert_with(|| program.clone());
            let formula = self.instances[task].formula;
            let done = self.runs(candidate, task);
            let repetitions = match options.purpose {
                Purpose::Trial => {
                    (1..=options.trials).filter(|&one| done.iter().all(|run| run.repetition != one)).collect()
                }
                _ => vec![done.len() + 1],
            };
            missing.extend(
                repetitions.into_iter().map(|repetition| (formula, program.name.clone(), repetition)),
            );
            // The runs of the defaults serve every other table too, so they are never cut.
            if let Some(cap) = start
                .cap
                .filter(|_| !is_default(candidate))
                .and_then(|most| self.objective.cap(most, &options))
            {
                options.caps.entry(formula).or_default().insert(program.name.clone(), cap);
            }
        }
        if missing.is_empty() {
            return self.check_statistic();
        }
        let programs = Vec::from_iter(programs.into_values());
        self.execution.run_quietly(&Campaign::of_runs(missing, &programs, &options))?;
        self.read(starts)?;
        self.check_statistic()?;
        Ok(within_budget.go_on()?)
    }

    fn cost(&self, point: &Point, task: usize) -> Cost {
        self.objective.cost(self.runs(point, task), self.verdicts_on(task), self.greatest, &self.options)
    }

    fn is_barred(&self, point: &Point) -> bool {
        !is_default(point) && self.entrants.get(point).is_some_and(|entrant| entrant.fault.is_some())
    }

    /// A run that was stopped has no count, even if it had answered by then.
    fn is_same_work(&self, points: [&Point; 2], task: usize) -> Option<bool> {
        let name = self.work_statistic()?;
        let have_ended = points.iter().all(|point| self.cost(point, task).exact().is_some());
        match points.map(|point| self.runs(point, task).iter().rfind(|run| run.result.is_decided())) {
            [Some(one), Some(other)] => {
                Some(one.evidence.statistics.get(name)? == other.evidence.statistics.get(name)?)
            }
            [None, None] => None,
            _ => have_ended.then_some(false),
        }
    }
}
