//! A trial: one run on a script that is changed in a way that means nothing.

use foldhash::HashMap;
use parking_lot::Mutex;
use results::{Answer, FormulaId, Mode, Perturbation, Run, Tally};
use smtlib::perturb;

use crate::run::Runner;
use crate::{Problem, Result, Settings, Solver, Source};

/// What the solver gets in one trial.
pub struct Trial {
    pub perturbation: Perturbation,
    /// With the arguments that set its seed.
    pub solver: Solver,
    pub problem: Problem,
}

impl Trial {
    /// The trial `number`, counted from 1, which is also its seed. The error says why the script cannot be perturbed.
    pub fn of(number: usize, solver: &Solver, source: &Source, settings: &Settings) -> Result<Trial, String> {
        // A command that we do not understand may have names and assertions that we do not see.
        let obstacle = match smtlib::read(&source.content, source.dialect) {
            Ok(formula) => formula.opaque.map(|opaque| opaque.to_string()),
            Err(cause) => Some(format!("it cannot be read: {cause}")),
        };
        let perturbation = match (obstacle, &solver.seed) {
            (None, seed) => Perturbation::of_trial(number, seed.is_some()),
            (Some(_), Some(_)) => Perturbation::Reseed,
            (Some(why), None) => {
                return Err(format!("{why}, and we do not know how to reseed {}", solver.name));
            }
        };
        let seed = number as u64;
        let mut further_arguments = Vec::new();
        let text = match (
            perturbation,
            solver.seed.as_ref().map(|pattern| pattern.replace("{}", &seed.to_string())),
        ) {
            (Perturbation::Shuffle, _) => perturb::shuffled(&source.content, seed),
            (Perturbation::Rename, _) => perturb::renamed(&source.content, seed),
            (_, Some(command)) if command.starts_with('(') => {
                [command.into_bytes(), perturb::reseeded(&source.content, seed)].concat()
            }
            (_, arguments) => {
                further_arguments
                    .extend(arguments.iter().flat_map(|words| words.split_whitespace()).map(String::from));
                perturb::reseeded(&source.content, seed)
            }
        };
        let problem = Problem::of(&text, source.dialect, settings.input)?;
        if perturbation != Perturbation::Reseed
            && let Err(cause) = &problem.script.formula
        {
            return Err(format!("it cannot be read once it is perturbed: {cause}"));
        }
        Ok(Trial { perturbation, solver: solver.with_further_arguments(further_arguments), problem })
    }

    /// The shell command that repeats it, once `file` has the text that the solver gets.
    pub fn command_line(&self, file: &str, settings: &Settings) -> String {
        let outline = self.problem.outline;
        let is_incremental = outline.needs_incremental_mode || outline.queries > 1;
        self.solver.command_line(file, self.problem.script.text(), settings, is_incremental)
    }

    pub(crate) fn run(&self, runner: &mut Runner) -> Result<Run> {
        Ok(Run {
            mode: Mode::Trial,
            perturbation: Some(self.perturbation),
            ..runner.run(&self.solver, &self.problem)?
        })
    }
}

/// For each formula the verdict on each of its queries.
pub type Verdicts = HashMap<FormulaId, Vec<Option<Answer>>>;

/// Counts the trials of a campaign as they end, to spare those that can change nothing.
pub(crate) struct Tallies {
    verdicts: Verdicts,
    limit: f64,
    planned: usize,
    counts: Mutex<HashMap<(FormulaId, String), Tally>>,
}

impl Tallies {
    pub(crate) fn new(verdicts: Verdicts, settings: &Settings) -> Tallies {
        Tallies { verdicts, limit: settings.time_limit(), planned: settings.trials, counts: Mutex::default() }
    }

    /// A trial that starved says nothing.
    pub(crate) fn add(&self, run: &Run) {
        if !run.starved {
            let is_success =
                run.succeeds(self.verdicts.get(&run.formula).map_or(&[], Vec::as_slice), self.limit);
            let mut counts = self.counts.lock();
            counts.entry((run.formula, run.solver.clone())).or_default().add(is_success);
        }
    }

    pub(crate) fn is_settled(&self, formula: FormulaId, solver: &Solver) -> bool {
        let counts = self.counts.lock();
        counts.get(&(formula, solver.name.clone())).is_some_and(|tally| tally.settled(self.planned).is_some())
    }
}
