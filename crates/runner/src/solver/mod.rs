//! An installed solver, and the command line that starts it.

mod banner;
mod built_in;
mod replies;
mod variations;

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

pub use banner::Banner;
pub(crate) use banner::Make;
pub(crate) use built_in::{BUILT_IN, BuiltIn};
use regex::Regex;
pub(crate) use replies::{RememberedReplies, Replies};
use results::{Build, RunFilter, Setting, Wanted};

pub use self::variations::Variation;
use crate::RunOptions;

/// It also turns on `--fmf-bound`, which changes how cvc5 treats quantifiers. So only a script that cvc5 has refused
/// for want of it gets it.
pub(crate) const ARRAYS_FLAG: &str = "--arrays-exp";

/// A solver that can be started here.
#[derive(Debug, Clone, Default)]
pub struct Solver {
    pub name: String,
    /// The one that its files and its banner make.
    pub installed: Build,
    /// The one that its runs are stored under. It is the installed one, unless the store knows that by another name.
    pub build: Build,
    /// As the column `runs.arguments` has them. They are part of its setting, unlike the flags that we add.
    pub stored_arguments: String,
    pub(crate) built_in: Option<&'static BuiltIn>,
    pub binary: PathBuf,
    pub banner: Banner,
    pub arguments: Vec<String>,
    /// The argument that sets a deterministic limit, with `{}` for the number.
    pub(crate) rlimit: Option<String>,
    /// The arguments or the command that set its random seed, with `{}` for the number.
    pub(crate) seed: Option<String>,
    /// The options that its name sets. Its arguments have them, and a script must not set them again.
    pub(crate) overridden_options: Vec<String>,
    /// When a file of its build other than `binary` last changed, in seconds since 1970.
    pub last_changed: f64,
    /// For one run only. They are no part of its identity.
    pub(crate) further_arguments: Vec<String>,
    /// As `conf.yml` states it.
    pub(crate) family: Option<String>,
    pub(crate) reusable: bool,
    pub(crate) replies: Arc<RememberedReplies>,
    pub(crate) stats: Vec<(String, Regex)>,
}

impl Solver {
    pub fn about(&self) -> String {
        match self.built_in {
            Some(built_in) => built_in.about.into(),
            None => {
                format!("Version {}: {} {}", self.build.0, self.binary.display(), self.arguments.join(" "))
            }
        }
    }

    /// How it is told that `option` has `value`.
    pub fn argument_for(&self, option: &str, value: &str) -> String {
        match (self.banner.make, value) {
            _ if option.starts_with('-') => format!("{option}={value}"),
            (Make::Z3, _) => format!("{option}={value}"),
            (Make::Cvc4 | Make::Cvc5, "true") => format!("--{option}"),
            (Make::Cvc4 | Make::Cvc5, "false") => format!("--no-{option}"),
            _ => format!("--{option}={value}"),
        }
    }

    /// The statistic that counts what its deterministic limit bounds.
    pub fn work_statistic(&self) -> Option<&'static str> {
        match self.banner.make {
            Make::Z3 => Some("rlimit-count"),
            Make::Cvc5 => Some("resource::resourceUnitsUsed"),
            _ => None,
        }
    }

    pub fn is_z3(&self) -> bool {
        self.is_program() && self.banner.make == Make::Z3
    }

    /// Its arguments for showing a script on standard input as it has simplified it, if it can do that.
    pub fn preprocessing_arguments(&self) -> Option<Vec<String>> {
        let further: &[&str] = match self.banner.make {
            Make::Z3 => &["-smt2", "-in"],
            Make::Cvc5 => &["--lang=smt2", "-o", "post-asserts", "--preprocess-only"],
            _ => return None,
        };
        let own = self.arguments.iter().filter(|argument| !argument.contains("{file}")).cloned();
        Some(own.chain(further.iter().map(|&argument| argument.into())).collect())
    }

    /// Whether it runs in a process of its own, unlike a built-in solver.
    pub fn is_program(&self) -> bool {
        self.built_in.is_none()
    }

    /// That of its runs under `options`.
    pub fn setting(&self, options: &RunOptions) -> Setting {
        Setting {
            build: self.build.clone(),
            arguments: self.stored_arguments.clone(),
            rlimit: options.rlimit,
            cpu_limit: options.cpu_timeout,
            query_limit: options.query_limit(),
            feeding: options.effective_feeding(),
        }
    }

    /// The stored runs that stand for its runs under `options`.
    pub fn runs_under(&self, options: &RunOptions) -> RunFilter {
        RunFilter::new(&self.name, options.purpose, Wanted::Exactly(self.setting(options)))
    }

    /// As the column `runs.command` has it.
    pub(crate) fn command(&self) -> Option<String> {
        let binary = self.binary.to_string_lossy();
        let words = [&*binary].into_iter().chain(self.arguments.iter().map(String::as_str));
        shlex::try_join(words).ok().filter(|_| self.built_in.is_none())
    }

    /// Whether the two have the same program, whatever its libraries and its arguments.
    pub(crate) fn has_program_of(&self, other: &Solver) -> bool {
        self.build.program_digest() == other.build.program_digest()
    }

    pub(crate) fn with_further_arguments(&self, further_arguments: Vec<String>) -> Solver {
        let reusable = self.reusable && further_arguments.is_empty();
        let further_arguments = [self.further_arguments.clone(), further_arguments].concat();
        Solver { reusable, further_arguments, ..self.clone() }
    }

    /// Whether the two are of one family, and so may share a fault.
    pub(crate) fn is_related_to(&self, other: &Solver) -> bool {
        let family = |solver: &Solver| {
            solver.family.as_ref().or(solver.banner.program.as_ref()).unwrap_or(&solver.name).to_lowercase()
        };
        let is_stated = self.family.is_some() || other.family.is_some();
        family(self) == family(other) || (!is_stated && self.built_in.is_none() && self.has_program_of(other))
    }

    /// Its own arguments, then the flags that its version needs, then the deterministic limit.
    pub(crate) fn all_arguments(&self, rlimit: Option<i64>, is_incremental: bool) -> Vec<String> {
        let make = &self.banner.make;
        let flags = [
            ("incremental", is_incremental && matches!(make, Make::Cvc4 | Make::Cvc5 | Make::Yices)),
            ("smt2-model-format", *make == Make::Yices),
        ];
        let is_stated = |flag: &str| self.arguments.iter().any(|argument| argument.contains(flag));
        let flags = flags.into_iter().filter(|&(flag, is_needed)| is_needed && !is_stated(flag));
        let rlimit = self
            .rlimit
            .as_ref()
            .zip(rlimit)
            .map(|(argument, limit)| argument.replace("{}", &limit.to_string()));
        self.arguments
            .iter()
            .cloned()
            .chain(flags.map(|(flag, _)| format!("--{flag}")))
            .chain(rlimit)
            .chain(self.further_arguments.iter().cloned())
            .collect()
    }

    /// A `set-option` would win over the same option on its command line.
    pub(crate) fn without_overridden_options<'t>(&self, text: &'t [u8]) -> Cow<'t, [u8]> {
        match self.overridden_options.is_empty() {
            true => text.into(),
            false => smtlib::script::without_options(text, &self.overridden_options).into(),
        }
    }

    /// Whether it does the same work under any names and seeds, as cvc5 and Bitwuzla do unless they are told otherwise.
    pub(crate) fn ignores_names_and_seeds(&self) -> bool {
        matches!(self.banner.make, Make::Cvc5 | Make::Bitwuzla)
            && !self.arguments.iter().any(|argument| argument.contains("random-freq"))
    }

    /// Whether it refuses constant arrays without [`ARRAYS_FLAG`], and may be given that.
    pub(crate) fn lacks_arrays_flag(&self) -> bool {
        let decides_it =
            |argument: &String| ["arrays-exp", "safe-mode"].iter().any(|flag| argument.contains(flag));
        self.banner.make == Make::Cvc5
            && self.banner.release[..] >= [1, 3][..]
            && !self.arguments.iter().any(decides_it)
    }

    /// cvc5 1.0.3 and CVC4 fail on a token that spans lines when they read from a pipe, and take it in a file.
    pub(crate) fn needs_tokens_on_one_line(&self) -> bool {
        matches!(self.banner.make, Make::Cvc4 | Make::Cvc5)
    }

    /// Whether it can be fed a script query by query.
    pub(crate) fn can_converse(&self) -> bool {
        self.built_in.is_none() && !self.arguments.iter().any(|argument| argument.contains("{file}"))
    }

    /// The shell command that runs it on `file`, which holds `script`.
    pub fn command_line(
        &self,
        file: &str,
        script: &[u8],
        options: &RunOptions,
        is_incremental: bool,
    ) -> String {
        if self.built_in.is_some() {
            return format!(
                "smtquery ingest {file} --set bug && smtquery smtsolver {} bug '' {file}",
                self.name
            );
        }
        let mut words = vec![self.binary.to_string_lossy().into_owned()];
        words.extend(self.all_arguments(options.rlimit, is_incremental));
        if self.lacks_arrays_flag() && smtlib::script::has_constant_arrays(script) {
            words.push(ARRAYS_FLAG.into());
        }
        let quoted =
            |word: &String| shlex::try_quote(&word.replace("{file}", file)).unwrap_or_default().into_owned();
        let command = words.iter().map(quoted).collect::<Vec<_>>().join(" ");
        if words.iter().any(|word| word.contains("{file}")) {
            command
        } else {
            format!("{command} < {}", quoted(&"{file}".into()))
        }
    }
}
