//! Solvers that a command defines: by `--solver NAME=COMMAND`, and as the settings of `--vary`.

use results::{Answer, InputChoice};
use smtlib::Dialect;

use crate::config::Arguments;
use crate::solver::Make;
use crate::{Definitions, Error, ModelChoice, Problem, Result, RunOptions, Runner, Solver};

/// More combinations than this are most likely a slip.
const MOST_SETTINGS: usize = 1000;

fn listed(words: impl IntoIterator<Item = String>) -> Option<Arguments> {
    Some(Arguments::List(words.into_iter().map(Into::into).collect()))
}

/// Each way to take one value of each `OPTION=A,B`.
fn combinations(variations: &[String]) -> Result<Vec<Vec<String>>> {
    let mut all = vec![Vec::new()];
    for variation in variations {
        let parts = variation
            .split_once('=')
            .map(|(option, values)| (option.trim(), Vec::from_iter(values.split(',').map(str::trim))));
        let Some((option, values)) =
            parts.filter(|(option, values)| !option.is_empty() && !values.contains(&""))
        else {
            return Err(Error::Usage(format!("--vary {variation}: write it as OPTION=A,B")));
        };
        if all.len() * values.len() > MOST_SETTINGS {
            return Err(Error::Usage(format!("--vary: past the limit of {MOST_SETTINGS} settings")));
        }
        let extended = |before: &Vec<String>| {
            Vec::from_iter(values.iter().map(|value| [&before[..], &[format!("{option}={value}")]].concat()))
        };
        all = all.iter().flat_map(extended).collect();
    }
    Ok(all)
}

impl Definitions<'_> {
    /// Defines the solver of `NAME=COMMAND`, and returns its name. It keeps what else `conf.yml` says of that name.
    /// A name alone defines nothing.
    pub fn define(&mut self, definition: &str) -> Result<String> {
        let fault = |cause: &str| Error::Usage(format!("--solver {definition}: {cause}"));
        let Some((name, command)) = definition.split_once('=') else { return Ok(definition.trim().into()) };
        let name = self.canonical(name.trim()).unwrap_or(name.trim()).to_owned();
        if name.is_empty() || name.contains(['@', ',', '/']) {
            return Err(fault("a name cannot be empty, or hold `@`, `,` or `/`"));
        }
        let mut words = shlex::split(command).ok_or_else(|| fault("a quote is never closed"))?.into_iter();
        let binary = words.next().ok_or_else(|| fault("the command is empty"))?;
        let mut program = self.configured(&name).cloned().unwrap_or_default();
        // A shell leaves a `~` after `=` as it is.
        program.binary = binary
            .strip_prefix("~/")
            .and_then(|rest| Some(std::env::home_dir()?.join(rest)))
            .or(Some(binary.into()));
        program.arguments = if words.len() > 0 { listed(words) } else { program.arguments };
        let solvers = &mut self.config.to_mut().solvers;
        solvers.retain(|other, _| !other.eq_ignore_ascii_case(&name));
        solvers.insert(name.clone(), program);
        Ok(name)
    }

    /// Defines a setting of `base` for each combination of `variations`, and returns their names.
    pub fn vary(&mut self, base: &str, variations: &[String]) -> Result<Vec<String>> {
        let solver = self.solver(base)?;
        if solver.built_in.is_some() {
            return Err(Error::Usage(format!("--vary: {} is built in, and has no options", solver.name)));
        }
        let argument = |setting: &String| match solver.banner.make == Make::Z3 || setting.starts_with('-') {
            true => setting.clone(),
            false => format!("--{setting}"),
        };
        let mut names = Vec::new();
        for settings in combinations(variations)? {
            let name = format!("{}+{}", solver.name, settings.join("+"));
            let mut program = self.configured(base).cloned().unwrap_or_default();
            program.binary = Some(solver.binary.clone());
            program.arguments = listed(solver.arguments.iter().cloned().chain(settings.iter().map(argument)));
            self.config.to_mut().solvers.insert(name.clone(), program);
            self.check_takes_arguments(&self.solver(&name)?, &solver)?;
            names.push(name);
        }
        Ok(names)
    }

    /// An error with the solver's message if `setting` fails on a script that `base` takes.
    fn check_takes_arguments(&self, setting: &Solver, base: &Solver) -> Result<()> {
        let problem = Problem::of(b"(set-logic QF_BV)(check-sat)", Dialect::Standard, InputChoice::Auto)
            .map_err(Error::other)?;
        let runs = Runner::new(Vec::new(), self.progress)?;
        let options = RunOptions { models: ModelChoice::None, ..RunOptions::default() };
        let run = runs.run(setting, &problem, &options)?;
        if run.result == Answer::Error && runs.run(base, &problem, &options)?.result != Answer::Error {
            let output = run.output().unwrap_or_default();
            let message =
                output.lines().find(|line| line.to_lowercase().contains("error")).or(output.lines().next());
            return Err(Error::Usage(format!(
                "{} refuses its setting: {}",
                setting.name,
                message.unwrap_or_default()
            )));
        }
        Ok(())
    }
}
