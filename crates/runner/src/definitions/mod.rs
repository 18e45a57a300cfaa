//! Which solvers there are: the presets, those of `conf.yml`, and the built-in ones.

mod build;
mod digests;
mod loaded_files;
mod variants;

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

pub use build::{ExaminedCommands, is_starter};
pub use digests::digest_of;
use progress::Progress;
use regex::Regex;
use results::{Build, Purpose};
pub use variants::options_in_name;
use wording::unknown;

use crate::config::Program;
use crate::process::locate;
use crate::solver::{BUILT_IN, Make, RememberedReplies};
use crate::{Config, Error, Result, Solver};

struct Preset {
    name: &'static str,
    binary: &'static str,
    arguments: &'static [&'static str],
}

/// These run when the user chooses no solver. An entry of `conf.yml` with such a name only adjusts the preset.
const DEFAULT_PRESETS: [Preset; 3] = [
    Preset { name: "CVC5", binary: "cvc5", arguments: &["--lang", "smt2", "--strings-exp"] },
    Preset { name: "Z3Seq", binary: "z3", arguments: &["smt.string_solver=seq"] },
    Preset { name: "Z3Str3", binary: "z3", arguments: &["smt.string_solver=z3str3"] },
];

/// These run only when they are named. An entry of `conf.yml` with such a name is a solver of its own.
const FURTHER_PRESETS: [Preset; 3] = [
    Preset { name: "Z3", binary: "z3", arguments: &[] },
    Preset { name: "Yices", binary: "yices-smt2", arguments: &[] },
    Preset { name: "Bitwuzla", binary: "bitwuzla", arguments: &[] },
];

pub struct Definitions<'a> {
    /// With the solvers that a command has defined beside those of `conf.yml`.
    pub config: Cow<'a, Config>,
    /// The store, which remembers the digests of large files and what each build takes.
    pub store: &'a Path,
    pub progress: &'a Progress,
    pub examined: Arc<ExaminedCommands>,
}

impl Definitions<'_> {
    pub fn names(&self) -> Vec<&str> {
        let further = FURTHER_PRESETS.iter().map(|preset| preset.name);
        let others = further.chain(BUILT_IN.iter().map(|built_in| built_in.name));
        self.default_names()
            .into_iter()
            .chain(others.filter(|name| self.configured(name).is_none()))
            .collect()
    }

    fn default_names(&self) -> Vec<&str> {
        let presets = DEFAULT_PRESETS.map(|preset| preset.name);
        let is_own = |name: &&str| !presets.iter().any(|preset| preset.eq_ignore_ascii_case(name));
        // An entry may only state the family of an imported solver.
        let programs = self.config.solvers.iter().filter(|(name, entry)| {
            let has_only_family =
                entry.family.is_some() && entry.binary.is_none() && entry.arguments.is_none();
            let is_preset = FURTHER_PRESETS.iter().any(|preset| preset.name.eq_ignore_ascii_case(name));
            !has_only_family || is_preset || locate(name.as_ref()).is_some()
        });
        presets.into_iter().chain(programs.map(|(name, _)| name.as_str()).filter(is_own)).collect()
    }

    pub(crate) fn configured(&self, name: &str) -> Option<&Program> {
        self.config
            .solvers
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name))
            .map(|(_, program)| program)
    }

    pub fn is_built_in(&self, name: &str) -> bool {
        self.configured(name).is_none() && BUILT_IN.iter().any(|built_in| built_in.name == name)
    }

    /// The defined name that `name` is, whatever its case.
    pub(crate) fn defined(&self, name: &str) -> Option<&str> {
        self.names().into_iter().find(|known| known.eq_ignore_ascii_case(name))
    }

    /// How tables spell `name`, if that is a defined solver or one with options, such as `Z3+smt.mbqi=true`.
    pub fn canonical(&self, name: &str) -> Option<String> {
        self.variant(name).map(|variant| variant.name())
    }

    /// The solvers that may check a model when the evaluator cannot: those of `verifiers`, or else the `chosen` ones.
    pub fn verifiers(&self, chosen: &[Solver]) -> Result<Vec<Solver>> {
        let mut verifiers = if self.config.verifiers.is_empty() { chosen.to_vec() } else { Vec::new() };
        for name in &self.config.verifiers {
            match self.solver(name) {
                Err(Error::Program(why)) => self.progress.warn(&why),
                solver => verifiers.push(solver?),
            }
        }
        verifiers.retain(|solver| solver.built_in.is_none());
        Ok(verifiers)
    }

    /// The solvers that check the evidence of runs for `purpose`.
    pub fn checkers_for(&self, purpose: Purpose, chosen: &[Solver]) -> Result<Vec<Solver>> {
        match purpose {
            Purpose::Core => self.core_checkers(chosen),
            Purpose::Solve(_) | Purpose::Trial | Purpose::Profile | Purpose::Reason => self.verifiers(chosen),
        }
    }

    /// The solvers that may check a core: the verifiers, or else the `chosen` ones and then the installed presets.
    fn core_checkers(&self, chosen: &[Solver]) -> Result<Vec<Solver>> {
        let mut checkers = self.verifiers(chosen)?;
        if self.config.verifiers.is_empty() {
            checkers.extend(["CVC5", "Z3"].into_iter().filter_map(|name| self.solver(name).ok()));
        }
        let mut families: Vec<Solver> = Vec::new();
        for checker in checkers {
            if !families.iter().any(|known| known.is_related_to(&checker)) {
                families.push(checker);
            }
        }
        Ok(families)
    }

    /// The solvers that run when the user chooses none: the installed programs, or else the built-in solvers.
    /// Only on files that may have strings is z3 worth running twice.
    pub fn defaults(&self, may_have_strings: bool) -> Result<Vec<Solver>> {
        let mut installed = Vec::new();
        let is_needed =
            |name: &&str| may_have_strings || *name != "Z3Str3" || self.configured(name).is_some();
        for name in self.default_names().into_iter().filter(is_needed) {
            match self.solver(name) {
                Err(Error::Program(why)) if self.config.solvers.contains_key(name) => {
                    self.progress.warn(&why)
                }
                Err(Error::Program(_)) => {}
                solver => installed.push(solver?),
            }
        }
        if installed.is_empty() {
            return BUILT_IN.iter().map(|built_in| self.solver(built_in.name)).collect();
        }
        Ok(installed)
    }

    /// An [`Error::Program`] if the solver is defined but cannot be started.
    pub fn solver(&self, name: &str) -> Result<Solver> {
        let variant =
            self.variant(name).ok_or_else(|| Error::Usage(unknown("solver", name, self.names())))?;
        if !variant.options.is_empty() {
            return self.with_options(&variant);
        }
        let name = variant.base;
        let built_in = BUILT_IN.iter().find(|built_in| built_in.name == name);

        match self.configured(name) {
            None if built_in.is_some() => {
                let build = Build(search::VERSION.into());
                let stored_arguments = "[]".into();
                Ok(Solver {
                    name: name.into(),
                    installed: build.clone(),
                    build,
                    stored_arguments,
                    built_in,
                    ..Solver::default()
                })
            }
            entry => self.program(name, entry.unwrap_or(&Program::default())),
        }
    }

    fn program(&self, name: &str, entry: &Program) -> Result<Solver> {
        let preset = DEFAULT_PRESETS
            .iter()
            .chain(&FURTHER_PRESETS)
            .find(|preset| preset.name.eq_ignore_ascii_case(name));
        let wanted =
            entry.binary.clone().unwrap_or_else(|| preset.map_or(name, |preset| preset.binary).into());
        let is_own_name = entry.binary.is_none() && !DEFAULT_PRESETS.iter().any(|preset| preset.name == name);
        let by_name = self.configured(name).filter(|_| is_own_name).and_then(|_| locate(name.as_ref()));
        let Some(binary) = by_name.or_else(|| locate(&wanted)) else {
            let wanted = wanted.display();
            let cure = format!("install it, or set solvers.{name}.binary in conf.yml");
            return Err(Error::Program(format!(
                "the solver {name} is not installed: there is no executable `{wanted}`; {cure}"
            )));
        };
        let mut arguments = match &entry.arguments {
            Some(arguments) => arguments.words(),
            None => preset.iter().flat_map(|preset| preset.arguments).map(|&word| word.into()).collect(),
        };
        let build::Examined { banner, build, files, last_changed } =
            self.examine(&binary, &arguments, &entry.depends_on)?;
        let is_z3 = banner.make == Make::Z3;
        if is_z3
            && banner.release[..] >= [4, 15, 3][..]
            && arguments.iter().any(|word| word.ends_with("=z3str3"))
        {
            return Err(Error::Program(format!(
                "the solver {name} cannot run: z3 dropped Z3str3 in 4.15.3 and would answer unknown throughout; \
                 set solvers.{name}.binary in conf.yml to an older z3"
            )));
        }
        let takes_file = arguments.iter().any(|argument| argument.contains("{file}"));
        if is_z3 && !takes_file && !arguments.iter().any(|argument| argument == "-in") {
            arguments.push("-in".into());
        }
        let known_rlimit = match banner.make {
            Make::Z3 => Some("rlimit={}"),
            Make::Cvc4 | Make::Cvc5 => Some("--rlimit={}"),
            Make::Yices | Make::Bitwuzla | Make::Other => None,
        };
        let known_seed = match banner.make {
            Make::Z3 if banner.release[..] >= [4, 8][..] => {
                Some("smt.random_seed={} sat.random_seed={} nlsat.seed={} fp.spacer.random_seed={}")
            }
            Make::Z3 => Some("smt.random_seed={} sat.random_seed={} nlsat.seed={}"),
            Make::Cvc5 => Some("--seed={} --sat-random-seed={}"),
            Make::Cvc4 => Some("--seed={} --random-seed={}"),
            Make::Yices => Some("(set-option :random-seed {})"),
            Make::Bitwuzla => Some("--seed {}"),
            Make::Other => None,
        };
        if entry.seed.as_ref().is_some_and(|pattern| !pattern.contains("{}")) {
            return Err(Error::Usage(format!(
                "conf.yml: solvers.{name}.seed needs `{{}}` in the place of the number"
            )));
        }
        // Statistics are printed when a solver exits.
        let is_known_to_reset = known_rlimit.is_some() && entry.stats.is_empty();
        let stored_arguments = build::stored_arguments(&arguments, &files);
        Ok(Solver {
            built_in: None,
            name: name.into(),
            replies: RememberedReplies::of(self.store, &build, &stored_arguments).into(),
            installed: build.clone(),
            build,
            stored_arguments,
            binary,
            banner,
            arguments,
            rlimit: entry.rlimit.clone().or(known_rlimit.map(String::from)),
            seed: entry.seed.clone().or(known_seed.map(String::from)),
            overridden_options: Vec::new(),
            last_changed,
            further_arguments: Vec::new(),
            family: entry.family.clone(),
            reusable: entry.reuse.unwrap_or(is_known_to_reset) && !takes_file,
            stats: patterns(name, entry)?,
        })
    }
}

fn patterns(solver: &str, program: &Program) -> Result<Vec<(String, Regex)>> {
    let compile = |(statistic, pattern): (&String, &String)| {
        let cause = match Regex::new(&format!("(?m){pattern}")) {
            Ok(regex) if regex.captures_len() > 1 => return Ok((statistic.clone(), regex)),
            Ok(_) => "it needs a group around the number".into(),
            Err(cause) => cause.to_string(),
        };
        Err(Error::Usage(format!("conf.yml: solvers.{solver}.stats.{statistic}: {cause}")))
    };
    program.stats.iter().map(compile).collect()
}
