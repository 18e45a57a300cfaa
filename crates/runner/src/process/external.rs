//! Programs other than solvers under our control: those under `programs` in `conf.yml`, which rewrite a script,
//! and the command whose behaviour `shrink` keeps.

use std::path::PathBuf;
use std::process::ExitStatus;

use progress::Progress;
use wording::unknown;

use crate::options::ProcessLimits;
use crate::process::{End, Launcher, UntilExit, locate};
use crate::{Config, Error, Result, RunOptions};

pub struct External {
    binary: PathBuf,
    arguments: Vec<String>,
    limits: ProcessLimits,
    launcher: Launcher,
}

/// What a program printed, and how it ended.
#[derive(Debug, Clone)]
pub struct Printout {
    /// Its exit status, or the limit at which it was stopped.
    pub ending: Result<ExitStatus, String>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub seconds: f64,
}

impl External {
    /// The program that `conf.yml` defines under `name`.
    pub fn named(name: &str, config: &Config, options: &RunOptions) -> Result<External> {
        let Some((_, program)) = config.programs.iter().find(|(known, _)| known.eq_ignore_ascii_case(name))
        else {
            let complaint = unknown("program", name, config.programs.keys());
            return Err(Error::Usage(complaint + "; set programs.NAME.binary in conf.yml"));
        };
        let arguments = program.arguments.as_ref().map(|arguments| arguments.words()).unwrap_or_default();
        External::new(name, program.binary.clone().unwrap_or_else(|| name.into()), arguments, options)
    }

    /// An argument may name the script as `{file}`. Otherwise the script comes on standard input.
    pub fn new(
        name: &str,
        binary: PathBuf,
        arguments: Vec<String>,
        options: &RunOptions,
    ) -> Result<External> {
        let missing =
            || Error::Program(format!("the program {name} has no executable `{}`", binary.display()));
        let binary = locate(&binary).ok_or_else(missing)?;
        Ok(External { binary, arguments, limits: options.limits(), launcher: Launcher::new()? })
    }

    pub fn set_timeout(&mut self, seconds: f64) {
        self.limits.seconds = seconds;
    }

    pub fn run(&self, script: &[u8], progress: &Progress) -> Result<Printout> {
        let mut reply = self.launcher.run(
            &self.binary,
            &self.arguments,
            script,
            &mut UntilExit,
            self.limits,
            progress,
        )?;
        let ending = match reply.end {
            End::Exited(status) => Ok(status),
            End::Replied => Ok(ExitStatus::default()),
            End::Timeout | End::CpuTimeout => {
                Err(format!("it passed the time limit of {} s", self.limits.seconds))
            }
            End::Memout => Err(format!("it passed the memory limit of {} MiB", self.limits.memory_mib)),
            End::Flood => Err("it printed more than 64 MiB".into()),
        };
        let outputs = [&mut reply.stdout, &mut reply.stderr].map(std::mem::take);
        let [stdout, stderr] = outputs.map(|output| reply.without_file_name(output));
        Ok(Printout { ending, stdout, stderr, seconds: reply.seconds })
    }

    /// What the program prints for `script`, or why it failed.
    pub fn pipe(&self, script: &str, progress: &Progress) -> Result<Vec<u8>, String> {
        let printout = self.run(script.as_bytes(), progress).map_err(|error| error.to_string())?;
        let status = printout.ending?;
        if !status.success() {
            let [printed, complaint] =
                [&printout.stdout, &printout.stderr].map(|bytes| String::from_utf8_lossy(bytes));
            // A solver says on standard output what is wrong.
            let cause = printed.lines().find(|line| line.starts_with("(error")).or(complaint.lines().last());
            return Err(format!("it ended with {status}: {}", cause.unwrap_or_default()));
        }
        Ok(printout.stdout)
    }
}
