//! Which solvers there are, where their binaries lie, and which version each is.

use std::collections::BTreeMap;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use regex::Regex;

use super::Settings;
use super::built_in::{BUILT_IN, BuiltIn};
use super::process::{Launcher, Limits};
use crate::config::{Config, Program};
use crate::digest::sha256;
use crate::error::{AtPath, Error, Result};
use crate::progress::Progress;
use crate::store::replace_file;

/// Name, binary and arguments.
const PRESETS: [(&str, &str, &[&str]); 3] = [
    ("CVC5", "cvc5", &["--lang", "smt2", "--strings-exp"]),
    ("Z3Seq", "z3", &["smt.string_solver=seq"]),
    ("Z3Str3", "z3", &["smt.string_solver=z3str3"]),
];

/// An installed solver.
#[derive(Debug, Clone, Default)]
pub(crate) struct Solver {
    pub(super) built_in: Option<&'static BuiltIn>,
    pub(crate) name: String,
    pub(crate) version: String,
    pub(crate) binary: PathBuf,
    pub(super) arguments: Vec<String>,
    pub(super) rlimit: Option<String>,
    pub(super) reusable: bool,
    pub(super) stats: Vec<(String, Regex)>,
}

impl Solver {
    pub(crate) fn about(&self) -> String {
        let program =
            || format!("Version {}: {} {}", self.version, self.binary.display(), self.arguments.join(" "));
        self.built_in.map_or_else(program, |built_in| built_in.about.into())
    }

    /// With the one that sets the deterministic limit.
    pub(super) fn arguments_under(&self, settings: &Settings) -> Vec<String> {
        let rlimit = self
            .rlimit
            .as_ref()
            .zip(settings.rlimit)
            .map(|(argument, limit)| argument.replace("{}", &limit.to_string()));
        self.arguments.iter().cloned().chain(rlimit).collect()
    }

    /// The shell command that runs it on `file`.
    pub(crate) fn command_line(&self, file: &str, settings: &Settings) -> String {
        if self.built_in.is_some() {
            return format!(
                "smtquery ingest {file} --set bug && smtquery smtsolver {} bug '' {file}",
                self.name
            );
        }
        let words: Vec<String> = [self.binary.to_string_lossy().into()]
            .into_iter()
            .chain(self.arguments_under(settings))
            .collect();
        let quoted =
            |word: &String| shlex::try_quote(&word.replace("{file}", file)).unwrap_or_default().into_owned();
        let input = if words.iter().any(|word| word.contains("{file}")) {
            String::new()
        } else {
            format!(" < {file}")
        };
        words.iter().map(quoted).collect::<Vec<_>>().join(" ") + &input
    }

    /// As the column `runs.arguments` has them.
    pub(crate) fn arguments_text(&self) -> String {
        serde_json::Value::from(self.arguments.clone()).to_string()
    }
}

/// The solvers that `conf.yml` and the presets define.
pub(crate) struct Roster<'a> {
    pub(crate) config: &'a Config,
    /// The store, which remembers what each binary said about itself.
    pub(crate) store: &'a Path,
    pub(crate) progress: &'a Progress,
}

/// The executable file that a shell would run for `binary`.
pub(super) fn locate(binary: &Path) -> Option<PathBuf> {
    let executable = |path: &PathBuf| {
        path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    };
    if binary.components().count() > 1 {
        return std::path::absolute(binary).ok().filter(executable);
    }
    std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(binary)).find(executable)
}

impl Roster<'_> {
    pub(crate) fn names(&self) -> Vec<&str> {
        let is_free = |name: &&str| !self.config.solvers.keys().any(|own| own.eq_ignore_ascii_case(name));
        self.programs()
            .into_iter()
            .chain(BUILT_IN.iter().map(|built_in| built_in.name).filter(is_free))
            .collect()
    }

    fn programs(&self) -> Vec<&str> {
        let presets = PRESETS.map(|(name, ..)| name);
        let own = self
            .config
            .solvers
            .keys()
            .filter(|name| !presets.iter().any(|preset| preset.eq_ignore_ascii_case(name)));
        presets.into_iter().chain(own.map(String::as_str)).collect()
    }

    /// The defined name that `name` is, whatever its case.
    pub(crate) fn canonical(&self, name: &str) -> Option<&str> {
        self.names().into_iter().find(|known| known.eq_ignore_ascii_case(name))
    }

    /// The solvers that check a model when the evaluator cannot: those of `verifiers`, or else the default ones.
    pub(crate) fn verifiers(&self) -> Result<Vec<Solver>> {
        let names = if self.config.verifiers.is_empty() {
            self.programs()
        } else {
            self.config.verifiers.iter().map(String::as_str).collect()
        };
        names
            .into_iter()
            .map(|name| self.solver(name))
            .filter(|solver| !matches!(solver, Err(Error::Program(_)) | Ok(Solver { built_in: Some(_), .. })))
            .collect()
    }

    /// The solvers that run when the user chooses none: the installed programs, or else the built-in solvers.
    pub(crate) fn defaults(&self) -> Result<Vec<Solver>> {
        let usable = |name| match self.solver(name) {
            Err(Error::Program(why)) if self.config.solvers.contains_key(name) => {
                self.progress.warn(&why);
                None
            }
            Err(Error::Program(_)) => None,
            other => Some(other),
        };
        let installed = self.programs().into_iter().filter_map(usable).collect::<Result<Vec<_>>>()?;
        if installed.is_empty() {
            BUILT_IN.iter().map(|built_in| self.solver(built_in.name)).collect()
        } else {
            Ok(installed)
        }
    }

    /// An [`Error::Program`] if the solver is defined but cannot be started.
    pub(crate) fn solver(&self, name: &str) -> Result<Solver> {
        let name = self
            .canonical(name)
            .ok_or_else(|| Error::Usage(crate::error::unknown("solver", name, self.names())))?;
        if let Some(built_in) =
            BUILT_IN.iter().find(|built_in| built_in.name == name && !self.config.solvers.contains_key(name))
        {
            return Ok(Solver {
                name: name.into(),
                version: env!("CARGO_PKG_VERSION").into(),
                built_in: Some(built_in),
                ..Solver::default()
            });
        }
        let (default, preset) = (Program::default(), PRESETS.iter().find(|(preset, ..)| *preset == name));
        let own = self
            .config
            .solvers
            .iter()
            .find(|(own, _)| own.eq_ignore_ascii_case(name))
            .map_or(&default, |(_, own)| own);
        let wanted = own.binary.clone().unwrap_or_else(|| preset.map_or(name, |preset| preset.1).into());
        let binary = locate(&wanted).ok_or_else(|| {
            Error::Program(format!(
                "the solver {name} is not installed: there is no executable `{}`; install it, or set solvers.{name}.binary in conf.yml",
                wanted.display()
            ))
        })?;
        let mut arguments = match (&own.arguments, preset) {
            (Some(arguments), _) => arguments.words(),
            (None, preset) => preset.iter().flat_map(|preset| preset.2).map(|&word| word.into()).collect(),
        };
        let (banner, digest) = self.identify(&binary)?;
        let number = banner
            .split_whitespace()
            .map(|word| word.trim_start_matches('v').trim_end_matches([',', '.', ')']));
        let number = number
            .into_iter()
            .find(|word| word.starts_with(|c: char| c.is_ascii_digit()) && word.contains('.'));
        let (z3, cvc) = (banner.starts_with("Z3"), banner.to_lowercase().contains("cvc"));
        let release: Vec<u32> =
            number.unwrap_or_default().split('.').map_while(|part| part.parse().ok()).collect();
        if z3
            && release[..] >= [4, 15, 3][..]
            && arguments.iter().any(|argument| argument.ends_with("=z3str3"))
        {
            return Err(Error::Program(format!(
                "the solver {name} cannot run: z3 dropped Z3str3 in 4.15.3 and would answer unknown throughout; \
                 set solvers.{name}.binary in conf.yml to an older z3"
            )));
        }
        let takes_file = arguments.iter().any(|argument| argument.contains("{file}"));
        if z3 && !takes_file && !arguments.iter().any(|argument| argument == "-in") {
            arguments.push("-in".into());
        }
        let pattern = |(statistic, pattern): (&String, &String)| match Regex::new(&format!("(?m){pattern}")) {
            Ok(regex) if regex.captures_len() > 1 => Ok((statistic.clone(), regex)),
            other => {
                let cause = other
                    .map_or_else(|cause| cause.to_string(), |_| "it needs a group around the number".into());
                Err(Error::Usage(format!("conf.yml: solvers.{name}.stats.{statistic}: {cause}")))
            }
        };
        Ok(Solver {
            built_in: None,
            name: name.into(),
            version: number.map_or_else(|| digest.clone(), |number| format!("{number}+{digest}")),
            binary,
            arguments,
            rlimit: own
                .rlimit
                .clone()
                .or((z3 || cvc).then(|| if z3 { "rlimit={}" } else { "--rlimit={}" }.into())),
            // Statistics are printed when a solver exits.
            reusable: own.reuse.unwrap_or((z3 || cvc) && own.stats.is_empty()) && !takes_file,
            stats: own.stats.iter().map(pattern).collect::<Result<_>>()?,
        })
    }

    /// The first line of `binary --version`, and the start of the file's SHA-256.
    fn identify(&self, binary: &Path) -> Result<(String, String)> {
        let file = binary.metadata().at(binary)?;
        let key = format!(
            "{} {} {} {}.{}",
            binary.display(),
            file.len(),
            file.ino(),
            file.ctime(),
            file.ctime_nsec()
        );
        let cache = self.store.join("solvers.json");
        let mut known: BTreeMap<String, (String, String)> = std::fs::read(&cache)
            .ok()
            .and_then(|text| serde_json::from_slice(&text).ok())
            .unwrap_or_default();
        if let Some(identity) = known.get(&key) {
            return Ok(identity.clone());
        }
        let limits = Limits { seconds: 3.0, memory_mib: 4096 };
        let reply = Launcher::new()?.run(binary, &["--version".into()], "", limits, self.progress)?;
        let banner = String::from_utf8_lossy(&reply.stdout[..reply.stdout.len().min(200)]);
        let digest = sha256(&std::fs::read(binary).at(binary)?);
        let identity = (banner.lines().next().unwrap_or_default().to_owned(), hex::encode(&digest[..4]));
        known.insert(key, identity.clone());
        // A store that is read-only just asks again next time.
        _ = replace_file(&cache, &serde_json::to_vec_pretty(&known).map_err(Error::failed)?);
        Ok(identity)
    }
}
