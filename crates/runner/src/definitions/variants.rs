//! Solvers that a command defines: by `--solver NAME=COMMAND`, and by options in their names, as `--set` and `--vary` do.

use results::Answer;
use wording::unknown;

use crate::config::Arguments;

use crate::{Definitions, Error, Result, Runner, Solver, Variation};

/// More combinations than this are most likely a slip.
const MOST_SETTINGS: usize = 1000;

/// A defined solver, and options that hold for it whatever a script says.
pub(super) struct Variant<'a> {
    pub(super) base: &'a str,
    /// Each with its value.
    pub(super) options: Vec<(String, String)>,
}

impl Variant<'_> {
    pub(super) fn name(&self) -> String {
        let options = self.options.iter().map(|(option, value)| format!("+{option}={value}"));
        self.base.to_owned() + &String::from_iter(options)
    }
}

/// Those of `A=1+B=2`.
fn options_in(text: &str) -> Option<Vec<(String, String)>> {
    let mut options: Vec<(String, String)> = Vec::new();
    for part in text.split('+') {
        match part.split_once('=') {
            Some((option, value)) => options.push((option.into(), value.into())),
            // A value may have a `+` itself, as `1e+6` does.
            None => options.last_mut()?.1 += &format!("+{part}"),
        }
    }
    Some(options)
}

/// The solver and the options of a name such as `Z3+smt.mbqi=true`, whether or not that solver is defined.
pub fn options_in_name(name: &str) -> (&str, Vec<(String, String)>) {
    let split = |(at, _): (usize, &str)| Some((&name[..at], options_in(&name[at + 1..])?));
    name.match_indices('+').find_map(split).unwrap_or((name, Vec::new()))
}

fn listed(words: impl IntoIterator<Item = String>) -> Option<Arguments> {
    Some(Arguments::List(words.into_iter().map(Into::into).collect()))
}

/// Each way to take one value of each `OPTION=A,B`.
fn combinations(variations: &[String]) -> Result<Vec<Vec<String>>> {
    let mut all = vec![Vec::new()];
    for variation in variations {
        let Variation { option, values, .. } = Variation::read(variation)?;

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
        let name = self.defined(name.trim()).unwrap_or(name.trim()).to_owned();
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

    /// The solver that `name` is, with the options in that name.
    pub(super) fn variant(&self, name: &str) -> Option<Variant<'_>> {
        if let Some(base) = self.defined(name) {
            return Some(Variant { base, options: Vec::new() });
        }
        let split = |(at, _): (usize, &str)| Some((self.defined(&name[..at])?, &name[at + 1..]));
        let (base, rest) = name.rmatch_indices('+').find_map(split).filter(|_| !name.contains('@'))?;
        Some(Variant { base, options: options_in(rest)? })
    }

    /// The name of the solver `name` with each `OPTION=VALUE` of `settings`. A name that is not defined stays as it is.
    pub fn with_settings(&self, name: &str, settings: &[String]) -> Result<String> {
        let (solver, build) = name.split_at(name.find('@').unwrap_or(name.len()));
        let Some(mut variant) = self.variant(solver).filter(|_| !settings.is_empty()) else {
            return Ok(name.into());
        };
        for setting in settings {
            let parts = setting.split_once('=').map(|(option, value)| (option.trim(), value.trim()));
            let Some((option, value)) =
                parts.filter(|(option, value)| !option.is_empty() && !value.is_empty())
            else {
                return Err(Error::Usage(format!("--set {setting}: write it as OPTION=VALUE")));
            };
            let option = option.trim_start_matches(':');
            if setting.contains('@') {
                return Err(Error::Usage(format!(
                    "{setting}: this becomes part of a name, and cannot hold `@`"
                )));
            }
            match variant.options.iter_mut().find(|(known, _)| known == option) {
                Some((_, earlier)) => *earlier = value.into(),
                None => variant.options.push((option.into(), value.into())),
            }
        }
        Ok(variant.name() + build)
    }

    /// The name of a setting of `base` for each combination of `variations`.
    pub fn vary(&self, base: &str, variations: &[String]) -> Result<Vec<String>> {
        self.canonical(base).ok_or_else(|| Error::Usage(unknown("solver", base, self.names())))?;
        combinations(variations)?.iter().map(|settings| self.with_settings(base, settings)).collect()
    }

    pub(super) fn with_options(&self, variant: &Variant) -> Result<Solver> {
        let base = self.solver(variant.base)?;
        if base.built_in.is_some() {
            return Err(Error::Usage(format!("{} is built in, and has no options", base.name)));
        }
        let argument = |(option, value): &(String, String)| base.argument_for(option, value);

        let mut program = self.configured(variant.base).cloned().unwrap_or_default();
        program.binary = Some(base.binary.clone());
        program.arguments =
            listed(base.arguments.iter().cloned().chain(variant.options.iter().map(argument)));
        let mut solver = self.program(&variant.name(), &program)?;
        solver.overridden_options =
            variant.options.iter().map(|(option, _)| option.trim_start_matches('-').into()).collect();
        if !solver.replies.known.lock().takes_arguments {
            self.check_takes_arguments(&solver, &base)?;
            solver.replies.store(|replies| replies.takes_arguments = true);
        }
        Ok(solver)
    }

    /// An error with the solver's message if `setting` fails on a script that `base` takes.
    fn check_takes_arguments(&self, setting: &Solver, base: &Solver) -> Result<()> {
        let runner = Runner::new(Vec::new(), self.progress)?;
        let run = runner.run_empty(setting)?;
        if run.result == Answer::Error && runner.run_empty(base)?.result != Answer::Error {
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
