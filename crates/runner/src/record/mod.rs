//! Stands in for a solver under any tool, and saves their conversation as a benchmark.

#![allow(clippy::disallowed_methods, reason = "it stands in for a solver, and passes on what that prints")]

mod benchmark;
mod splitting;

use std::ffi::OsString;
use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;

use benchmark::Benchmark;
use files::AtPath;
use parking_lot::Mutex;
use splitting::{Commands, Replies};

use crate::process::Launcher;
use crate::{Error, Result, now};

/// Copies `from` to `to` as the bytes come, after `listen` has seen them.
fn relay(mut from: impl Read, mut to: impl Write, mut listen: impl FnMut(&[u8])) -> io::Result<()> {
    let mut block = vec![0; 1 << 16];
    loop {
        match from.read(&mut block) {
            Ok(0) => return Ok(()),
            Ok(length) => {
                listen(&block[..length]);
                to.write_all(&block[..length])?;
                to.flush()?;
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}

/// Runs `solver` between our standard input and output, and saves the conversation as a new file in `folder`.
/// Returns how the solver ended, and the file unless there was no query.
pub fn record(
    solver: &OsString,
    arguments: &[OsString],
    folder: &Path,
) -> Result<(ExitStatus, Option<PathBuf>)> {
    fs::create_dir_all(folder).at(folder)?;
    let path = folder.join(format!("{:.0}-{:08x}.smt2", now() * 1000.0, rand::random::<u32>()));
    let mut benchmark = Benchmark::at(path);
    // A tool may hand the solver a file in place of talking to it.
    let is_script = |argument: &&OsString| {
        Path::new(argument).extension().is_some_and(|end| end == "smt2" || end == "smt")
    };
    let given = arguments.iter().filter(is_script).find_map(|file| fs::read(file).ok());
    Commands::default().add(given.as_deref().unwrap_or_default(), |command| benchmark.hear_tool(command));
    let benchmark = Arc::new(Mutex::new(benchmark));
    let lock = || benchmark.lock();

    let launcher = Launcher::new()?;
    let mut command = launcher.command(solver.as_ref());
    let child = command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut child =
        child.map_err(|cause| Error::Program(format!("cannot run {}: {cause}", solver.display())))?;
    let (Some(to_solver), Some(from_solver)) = (child.stdin.take(), child.stdout.take()) else {
        return Err(Error::other("the solver has no pipes"));
    };
    let of_tool = benchmark.clone();
    // The tool may keep its end open after the solver has ended, so nobody waits for this thread.
    std::thread::spawn(move || {
        let mut commands = Commands::default();
        relay(io::stdin(), to_solver, |bytes| {
            let mut benchmark = of_tool.lock();
            commands.add(bytes, |command| benchmark.hear_tool(command));
        })
    });
    let waiter = std::thread::spawn(move || {
        let status = child.wait();
        // What a wrapper script has left running would keep the output open.
        drop(launcher);
        status
    });
    let mut replies = Replies::default();
    // The caller may hold the lock of standard output, so this thread writes to it. If the tool stops listening, the
    // solver learns that from its own pipe.
    _ = relay(from_solver, io::stdout(), |bytes| {
        let mut benchmark = lock();
        replies.add(bytes, |line| benchmark.hear_solver(line));
    });
    replies.finish(|line| lock().hear_solver(line));
    let status = waiter.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    let file = lock().finish()?;
    Ok((status.map_err(Error::other)?, file))
}
