//! The programs under `programs` in `conf.yml`, which rewrite a script.

use std::path::PathBuf;

use super::Settings;
use super::process::{End, Launcher, Limits};
use super::solver::locate;
use crate::config::Config;
use crate::error::{Error, Result, unknown};
use crate::progress::Progress;

pub(crate) struct External {
    binary: PathBuf,
    arguments: Vec<String>,
    limits: Limits,
    launcher: Launcher,
}

impl External {
    pub(crate) fn named(name: &str, config: &Config, settings: &Settings) -> Result<External> {
        let Some((_, program)) = config.programs.iter().find(|(known, _)| known.eq_ignore_ascii_case(name))
        else {
            return Err(Error::Usage(
                unknown("program", name, config.programs.keys()) + "; set programs.NAME.binary in conf.yml",
            ));
        };
        let wanted = program.binary.clone().unwrap_or_else(|| name.into());
        let binary = locate(&wanted).ok_or_else(|| {
            Error::Program(format!("the program {name} has no executable `{}`", wanted.display()))
        })?;
        let arguments = program.arguments.as_ref().map(|arguments| arguments.words()).unwrap_or_default();
        Ok(External { binary, arguments, limits: settings.limits(), launcher: Launcher::new()? })
    }

    /// What the program prints for `script`, or why it failed.
    pub(crate) fn pipe(&self, script: &str, progress: &Progress) -> Result<Vec<u8>, String> {
        let reply = self
            .launcher
            .run(&self.binary, &self.arguments, script, self.limits, progress)
            .map_err(|error| error.to_string())?;
        let complaint = String::from_utf8_lossy(&reply.stderr);
        match reply.end {
            End::Exited(status) if !status.success() => {
                Err(format!("it ended with {status}: {}", complaint.lines().last().unwrap_or_default()))
            }
            End::Exited(_) | End::Replied => Ok(reply.stdout),
            End::Timeout => Err(format!("it passed the time limit of {} s", self.limits.seconds)),
            End::Memout => Err(format!("it passed the memory limit of {} MiB", self.limits.memory_mib)),
            End::Flood => Err("it printed more than 64 MiB".into()),
        }
    }
}
