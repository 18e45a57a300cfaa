//! A trial: one run on a script that is changed in a way that means nothing.

use results::{Input, InputChoice, Perturbation};
use smtlib::perturb;

use crate::evidence::{Draft, measure};
use crate::session::Session;
use crate::solver::Make;
use crate::{Error, Problem, Result, RunOptions, Solver, Source};

/// What the solver gets in one trial.
pub struct Trial {
    pub perturbation: Perturbation,
    /// With the arguments that set its seed.
    pub solver: Solver,
    pub problem: Problem,
    /// The seed by which its assertions are shuffled, if they are.
    shuffle: Option<u64>,
}

impl Trial {
    /// The trial `number`, counted from 1, which is also its seed. The error says why the script cannot be perturbed.
    pub fn of(
        number: usize,
        solver: &Solver,
        source: &Source,
        options: &RunOptions,
    ) -> Result<Trial, String> {
        // A command that we do not understand may have names and assertions that we do not see.
        let obstacle = match smtlib::read(&source.content, source.dialect) {
            Ok(formula) => formula.opaque.map(|opaque| opaque.to_string()),
            Err(cause) => Some(format!("it cannot be read: {cause}")),
        };
        let can_shuffle = obstacle.is_none() && perturb::can_be_shuffled(&source.content);
        let perturbation = match (obstacle, &solver.seed) {
            _ if solver.ignores_names_and_seeds() && !can_shuffle => Perturbation::None,
            (None, seed) => Perturbation::of_trial(number, seed.is_some()),
            (Some(_), Some(_)) => Perturbation::Reseed,
            (Some(why), None) => {
                return Err(format!("{why}, and we do not know how to reseed {}", solver.name));
            }
        };
        // A trial that the solver cannot tell from the first run is no sample, so it gets a change that it can tell.
        let is_shuffled =
            can_shuffle && (perturbation == Perturbation::Shuffle || solver.ignores_names_and_seeds());
        let has_idle_shuffle =
            perturbation == Perturbation::Shuffle && !can_shuffle && solver.banner.make != Make::Other;
        let is_reseeded = perturbation == Perturbation::Reseed || has_idle_shuffle;

        let seed = number as u64;
        let mut text =
            if is_shuffled { perturb::shuffled(&source.content, seed) } else { source.content.clone() };
        if perturbation == Perturbation::Rename {
            text = perturb::renamed(&text, seed);
        }
        let mut further_arguments = Vec::new();
        if let Some(pattern) = solver.seed.as_ref().filter(|_| is_reseeded) {
            let setting = pattern.replace("{}", &seed.to_string());
            text = perturb::reseeded(&text, seed);
            match setting.starts_with('(') {
                true => text = perturb::with_setting(&text, &setting),
                false => further_arguments.extend(setting.split_whitespace().map(String::from)),
            }
        }

        let problem = Problem::of(&text, source.dialect, options.feeding.input)?;
        if (is_shuffled || perturbation == Perturbation::Rename)
            && let Err(cause) = &problem.script.formula
        {
            return Err(format!("it cannot be read once it is perturbed: {cause}"));
        }
        let solver = solver.with_further_arguments(further_arguments);
        Ok(Trial { perturbation, solver, problem, shuffle: is_shuffled.then_some(seed) })
    }

    /// The trial `number`, or without one the script as it is.
    pub(super) fn or_plain(
        number: Option<usize>,
        solver: &Solver,
        source: &Source,
        options: &RunOptions,
    ) -> Result<Trial> {
        let input = options.feeding.input;
        let trial = match number {
            Some(_) if input == InputChoice::Forced(Input::Printed) => {
                Err("the lines of a trial are known only without `--input printed`".into())
            }
            Some(number) => Trial::of(number, solver, source, options),
            None => Problem::of(&source.content, source.dialect, input).map(|problem| Trial {
                perturbation: Perturbation::None,
                solver: solver.clone(),
                problem,
                shuffle: None,
            }),
        };
        trial.map_err(Error::Usage)
    }

    /// The positions in `offsets` in the order that it gives to what stands at those bytes of the `original` script.
    pub(super) fn order(&self, original: &[u8], offsets: impl Iterator<Item = usize>) -> Vec<usize> {
        let offsets = Vec::from_iter(offsets);
        match self.shuffle {
            Some(seed) => perturb::order_after_shuffle(original, seed, &offsets),
            None => (0..offsets.len()).collect(),
        }
    }

    /// The shell command that repeats it, once `file` has the text that the solver gets.
    pub fn command_line(&self, file: &str, options: &RunOptions) -> String {
        let outline = self.problem.outline;
        let is_incremental = outline.needs_incremental_mode || outline.queries > 1;
        self.solver.command_line(file, self.problem.script.text(), options, is_incremental)
    }

    pub(crate) fn run(&self, session: &mut Session) -> Result<Draft> {
        let mut draft = measure(session, &self.solver, &self.problem)?;
        draft.local.perturbation = Some(self.perturbation);
        Ok(draft)
    }
}
