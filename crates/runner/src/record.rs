//! Stands in for a solver under any tool, and saves their conversation as a benchmark.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, PoisonError};

use files::{AtPath, FileError};
use results::Answer;
use smtlib::script::{self, CommandKind};

use crate::{Error, Result, now};

/// What the tool has said, and the benchmark that is made of it.
struct Conversation {
    path: PathBuf,
    /// It is made at the first query. Each query is written before the tool sees the answer, since a tool may kill
    /// its solver at any time after that.
    file: Option<File>,
    /// The commands that are not written yet.
    unwritten: Vec<u8>,
    /// The errors since the last answer.
    errors: usize,
    /// The solver has refused a command, so its answers may be of another problem.
    has_refused: bool,
    /// The first failure to write. It must not disturb the tool.
    failure: Option<FileError>,
}

impl Conversation {
    fn hear_solver(&mut self, line: &[u8]) {
        let line = line.trim_ascii();
        self.errors += usize::from(line.starts_with(b"(error"));
        if let Some(answer) = std::str::from_utf8(line).ok().and_then(Answer::named) {
            self.write_query(answer);
        }
    }

    /// Writes the commands up to the next query, and says whether there was one.
    fn write_query(&mut self, answer: Answer) -> bool {
        let (mut text, mut requests) = (Vec::new(), 0);
        let mut commands = script::commands(&self.unwritten);
        let query = loop {
            match commands.next() {
                None => return false,
                Some((CommandKind::Query, bytes)) => break bytes,
                Some((CommandKind::Request | CommandKind::OutputOption, _)) => requests += 1,
                Some((CommandKind::Status, _)) => {}
                Some((_, bytes)) => text.extend([&self.unwritten[bytes], b"\n"].concat()),
            }
        };
        drop(commands);
        // A request for a model may fail without harm.
        self.has_refused |= std::mem::take(&mut self.errors) > requests;
        let status = if answer.is_decided() && !self.has_refused { answer } else { Answer::Unknown };
        text.extend(
            [format!("(set-info :status {status})\n").as_bytes(), &self.unwritten[query.clone()], b"\n"]
                .concat(),
        );
        self.unwritten.drain(..query.end);
        self.write(&text);
        true
    }

    fn write(&mut self, text: &[u8]) {
        let mut append = || {
            let file = match &mut self.file {
                Some(file) => file,
                none => none.insert(File::create_new(&self.path)?),
            };
            file.write_all(text)
        };
        if self.failure.is_none() {
            self.failure = append().at(&self.path).err();
        }
    }
}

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
    // A tool may hand the solver a file in place of talking to it.
    let is_script = |argument: &&OsString| {
        Path::new(argument).extension().is_some_and(|end| end == "smt2" || end == "smt")
    };
    let unwritten =
        arguments.iter().filter(is_script).find_map(|file| fs::read(file).ok()).unwrap_or_default();
    let conversation =
        Conversation { path, file: None, unwritten, errors: 0, has_refused: false, failure: None };
    let conversation = Arc::new(Mutex::new(conversation));

    let mut command = Command::new(solver);
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped());
    // SAFETY: the call is safe between fork and exec. It makes the solver die when the tool kills us.
    unsafe { command.pre_exec(|| Ok(_ = libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL))) };
    let mut child = command
        .spawn()
        .map_err(|cause| Error::Program(format!("cannot run {}: {cause}", solver.display())))?;
    let (Some(to_solver), Some(from_solver)) = (child.stdin.take(), child.stdout.take()) else {
        return Err(Error::other("the solver has no pipes"));
    };
    let of_tool = conversation.clone();
    // The tool may keep its end open after the solver has ended, so nobody waits for this thread.
    std::thread::spawn(move || {
        relay(io::stdin(), to_solver, |bytes| {
            of_tool.lock().unwrap_or_else(PoisonError::into_inner).unwritten.extend(bytes)
        })
    });
    let lock = || conversation.lock().unwrap_or_else(PoisonError::into_inner);
    let mut line = Vec::new();
    // If the tool stops listening, the solver learns that from its own pipe.
    _ = relay(from_solver, io::stdout(), |bytes| {
        for part in bytes.split_inclusive(|&byte| byte == b'\n') {
            line.extend(part);
            if line.ends_with(b"\n") {
                lock().hear_solver(&std::mem::take(&mut line));
            }
        }
    });
    let status = child.wait().map_err(Error::other)?;

    let mut conversation = lock();
    conversation.hear_solver(&line);
    while conversation.write_query(Answer::Unknown) {}
    if conversation.file.is_some() {
        conversation.write(b"(exit)\n");
    }
    match conversation.failure.take() {
        Some(failure) => Err(failure.into()),
        None => Ok((status, conversation.file.is_some().then(|| conversation.path.clone()))),
    }
}
