//! Starts processes, and sees to it that none outlives us.

#![allow(clippy::disallowed_methods, reason = "each solver is started here")]

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use files::AtPath;
use progress::Progress;

use crate::Result;
use crate::options::ProcessLimits;
use crate::process::{Listener, Process, Reply};

/// Each launcher has a variable of its own that starts so, since one may run within another.
const MARK: &str = "SMTQUERY_CAMPAIGN";

/// Waits until its input closes, then kills each process whose environment holds `$1`.
const REAPER: &str = r#"read -r _
while found=$(grep -lszxF "$1" /proc/[0-9]*/environ | cut -d/ -f3); [ -n "$found" ] && kill -9 $found; do :; done"#;

/// The executable file that a shell would run for `binary`.
pub(crate) fn locate(binary: &Path) -> Option<PathBuf> {
    which::which(binary).ok().and_then(|path| std::path::absolute(path).ok())
}

/// Starts processes. Each is killed with its process group when its run ends. A reaper process kills those
/// that left their group once this is dropped, and all of them if we are killed ourselves.
pub(crate) struct Launcher {
    mark: String,
    reaper: Child,
}

impl Launcher {
    pub(crate) fn new() -> Result<Launcher> {
        let mark = format!("{MARK}_{:016x}", rand::random::<u64>());
        let mut reaper = Command::new("/bin/sh");
        reaper.args(["-c", REAPER, "smtquery-reaper", &format!("{mark}=1")]).env("PATH", "/usr/bin:/bin");
        let reaper =
            reaper.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0).spawn();
        Ok(Launcher { mark, reaper: reaper.at("/bin/sh".as_ref())? })
    }

    /// A command whose processes all die when this is dropped.
    pub(crate) fn command(&self, binary: &Path) -> Command {
        let mut command = Command::new(binary);
        command.env(&self.mark, "1");
        command
    }

    pub(crate) fn start(&self, binary: &Path, arguments: &[String]) -> Result<Process> {
        Process::start(self.command(binary).args(arguments)).at(binary).map_err(Into::into)
    }

    /// Runs a program on `input`: on its standard input, or in the file that an argument names as `{file}`.
    pub(crate) fn run(
        &self,
        binary: &Path,
        arguments: &[String],
        input: &[u8],
        listener: &mut dyn Listener,
        limits: ProcessLimits,
        progress: &Progress,
    ) -> Result<Reply> {
        if !arguments.iter().any(|argument| argument.contains("{file}")) {
            return self.start(binary, arguments)?.exchange(input, listener, limits, progress);
        }
        let file = tempfile::Builder::new().suffix(".smt2").tempfile().at(&std::env::temp_dir())?;
        std::fs::write(&file, input).at(file.path())?;
        let arguments: Vec<String> = arguments
            .iter()
            .map(|argument| argument.replace("{file}", &file.path().to_string_lossy()))
            .collect();
        let reply = self.start(binary, &arguments)?.exchange(b"", listener, limits, progress)?;
        Ok(Reply { input_file: Some(file.path().into()), ..reply })
    }
}

impl Drop for Launcher {
    fn drop(&mut self) {
        // Waiting closes its input first.
        _ = self.reaper.wait();
    }
}
