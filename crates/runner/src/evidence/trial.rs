//! A trial: one run on a script that is changed in a way that means nothing.

use results::Perturbation;
use smtlib::perturb;

use crate::evidence::{Draft, measure};
use crate::session::Session;
use crate::solver::Make;
use crate::{Problem, Result, RunOptions, Solver, Source};

/// What the solver gets in one trial.
pub struct Trial {
    pub perturbation: Perturbation,
    /// With the arguments that set its seed.
    pub solver: Solver,
    pub problem: Problem,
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
        Ok(Trial { perturbation, solver: solver.with_further_arguments(further_arguments), problem })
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
