//! Child processes under limits on time, memory and output, none of which outlives us.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use files::AtPath;
use progress::Progress;

use crate::Result;
use crate::usage::{self, Usage};

const MAX_OUTPUT: usize = 64 << 20;

/// How often memory and Ctrl-C are looked at.
const TICK: Duration = Duration::from_millis(20);

/// Each launcher has a variable of its own that starts so, since one may run within another.
const MARK: &str = "SMTQUERY_CAMPAIGN";

/// Waits until its input closes, then kills each process whose environment holds `$1`.
const REAPER: &str = r#"read -r _
while found=$(grep -lszxF "$1" /proc/[0-9]*/environ | cut -d/ -f3); [ -n "$found" ] && kill -9 $found; do :; done"#;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Limits {
    pub(crate) seconds: f64,
    pub(crate) cpu_seconds: Option<f64>,
    /// Of resident memory. A limit on address space would stop a JVM from starting.
    pub(crate) memory_mib: u32,
}

/// Why an exchange with a process ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum End {
    Exited(ExitStatus),
    /// It has printed what was waited for, and waits for more input.
    Replied,
    Timeout,
    CpuTimeout,
    Memout,
    /// It printed more than we keep.
    Flood,
}

/// Follows the output of a process, and says what it may get next. The defaults send all, and wait until it exits.
pub(crate) trait Listener {
    /// Takes all that the process has printed `seconds` after its start. It `is_all` if no more will come.
    fn hear(&mut self, _output: &[u8], _is_all: bool, _seconds: f64) {}

    /// How many bytes of the input may have been sent by now. `None` closes the input at once.
    fn sendable(&self) -> Option<usize> {
        Some(usize::MAX)
    }

    /// The input stays open when those bytes are sent.
    fn has_more_to_send(&self) -> bool {
        false
    }

    /// The seconds after the start at which the process is stopped, even before its time limit.
    fn deadline(&self) -> Option<f64> {
        None
    }

    /// What the process does from now on is not measured.
    fn has_all_answers(&self) -> bool {
        false
    }

    /// The exchange ends, and the process lives on.
    fn has_heard_enough(&self) -> bool {
        false
    }
}

/// Waits until the process exits.
pub(crate) struct UntilExit;

impl Listener for UntilExit {}

/// How an exchange went. It is measured up to the last answer, if that came.
pub(crate) struct Reply {
    pub(crate) end: End,
    pub(crate) stdout: Vec<u8>,
    pub(crate) stderr: Vec<u8>,
    pub(crate) seconds: f64,
    pub(crate) cpu_seconds: Option<f64>,
    pub(crate) peak_memory: Option<u64>,
    /// The temporary file that held the input.
    pub(crate) input_file: Option<PathBuf>,
}

impl Reply {
    /// `output` with `{file}` for the name of the input file. That name is random, and would make equal messages differ.
    pub(crate) fn without_file_name(&self, output: Vec<u8>) -> Vec<u8> {
        let pattern = self.input_file.as_ref().map(|file| regex::escape(&file.to_string_lossy()));
        match pattern.and_then(|pattern| regex::bytes::Regex::new(&pattern).ok()) {
            Some(name) => name.replace_all(&output, b"{file}").into(),
            None => output,
        }
    }

    /// The signal that ended the process, unless we sent it.
    pub(crate) fn signal(&self) -> Option<i32> {
        if let End::Exited(status) = self.end { status.signal() } else { None }
    }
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
        let started = Instant::now();
        let mut command = self.command(binary);
        command.args(arguments).process_group(0);
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().at(binary)?;
        let pipes = [
            child.stdin.take().map(OwnedFd::from),
            child.stdout.take().map(OwnedFd::from),
            child.stderr.take().map(OwnedFd::from),
        ];
        for pipe in pipes.iter().flatten() {
            // SAFETY: the descriptor is open and ours.
            unsafe { libc::fcntl(pipe.as_raw_fd(), libc::F_SETFL, libc::O_NONBLOCK) };
        }
        Ok(Process {
            pid: child.id(),
            pipes: pipes.map(|pipe| pipe.map(File::from)),
            started: Some(started),
            sampled: started,
            cpu_before: 0.0,
            alive: true,
        })
    }

    /// Runs a program on `input`: on its standard input, or in the file that an argument names as `{file}`.
    pub(crate) fn run(
        &self,
        binary: &Path,
        arguments: &[String],
        input: &[u8],
        listener: &mut dyn Listener,
        limits: Limits,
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

pub(crate) struct Process {
    pid: u32,
    /// Standard input, output and error, while they are open.
    pipes: [Option<File>; 3],
    /// Until the first exchange, whose time includes the start.
    started: Option<Instant>,
    /// When its memory was last measured.
    sampled: Instant,
    cpu_before: f64,
    alive: bool,
}

impl Process {
    /// Sends `input` as `listener` allows, and reads until the process exits, reaches a limit or has said enough.
    pub(crate) fn exchange(
        &mut self,
        input: &[u8],
        listener: &mut dyn Listener,
        limits: Limits,
        progress: &Progress,
    ) -> Result<Reply> {
        let started = self.started.take().unwrap_or_else(Instant::now);
        let max_memory = u64::from(limits.memory_mib) << 20;
        let max_cpu = limits.cpu_seconds.map_or(f64::INFINITY, |seconds| self.cpu_before + seconds);
        let mut outputs = [Vec::new(), Vec::new()];
        let mut sent = 0;
        let mut used = Usage { memory: 0, cpu_seconds: self.cpu_before };
        // When the last answer came, and what the process had used by then.
        let mut answered: Option<(f64, Usage)> = None;
        let stopped = loop {
            let exited = self.has_exited();
            let has_read_all = self.receive(&mut outputs);
            let seconds = started.elapsed().as_secs_f64();
            if !exited && self.sampled.elapsed() >= TICK {
                used = used.max(self.usage());
            }
            if outputs[0].len() + outputs[1].len() > MAX_OUTPUT {
                break Some(End::Flood);
            } else if used.memory > max_memory {
                break Some(End::Memout);
            } else if used.cpu_seconds > max_cpu {
                break Some(End::CpuTimeout);
            } else if seconds > listener.deadline().map_or(limits.seconds, |own| own.min(limits.seconds)) {
                break Some(End::Timeout);
            }
            listener.hear(&outputs[0], exited && has_read_all, seconds);
            if answered.is_none() && listener.has_all_answers() {
                used = used.max(self.usage());
                answered = Some((seconds, used));
            }
            if exited && has_read_all {
                break None;
            } else if listener.has_heard_enough() {
                break Some(End::Replied);
            }
            progress.go_on()?;
            let has_unsent = self.send(input, &mut sent, listener);
            self.wait(has_unsent, TICK.min(Duration::from_secs_f64(limits.seconds - seconds)));
        };
        let seconds = started.elapsed().as_secs_f64();
        let end = if stopped == Some(End::Replied) {
            used.cpu_seconds = used.cpu_seconds.max(usage::cpu_seconds(self.pid).unwrap_or_default());
            End::Replied
        } else {
            let (status, in_all) = self.reap();
            used = used.max(in_all);
            match stopped {
                Some(end) => end,
                None if used.memory > max_memory => End::Memout,
                None if used.cpu_seconds > max_cpu => End::CpuTimeout,
                None => End::Exited(status),
            }
        };
        let cpu_before = std::mem::replace(&mut self.cpu_before, used.cpu_seconds);
        let (seconds, used) = match answered {
            // What Linux says of a process that has ended is more exact, above all for a wrapper script.
            Some((at, _)) if seconds - at < TICK.as_secs_f64() => (at, used),
            Some(at_answer) => at_answer,
            None => (seconds, used),
        };
        let [stdout, stderr] = outputs;
        Ok(Reply {
            end,
            stdout,
            stderr,
            seconds,
            cpu_seconds: Some(used.cpu_seconds - cpu_before),
            peak_memory: (used.memory > 0).then_some(used.memory),
            input_file: None,
        })
    }

    fn usage(&mut self) -> Usage {
        self.sampled = Instant::now();
        let exact = Usage { memory: 0, cpu_seconds: usage::cpu_seconds(self.pid).unwrap_or_default() };
        Usage::of_tree(self.pid).max(exact)
    }

    /// Sends what `listener` allows of `input` after the bytes that are `sent`. Says whether some of that is left.
    fn send(&mut self, input: &[u8], sent: &mut usize, listener: &dyn Listener) -> bool {
        let Some(allowed) = listener.sendable().map(|allowed| allowed.min(input.len())) else {
            self.pipes[0] = None;
            return false;
        };
        if *sent < allowed {
            match self.pipes[0].as_mut().map(|pipe| pipe.write(&input[*sent..allowed])) {
                Some(Ok(written)) => *sent += written,
                Some(Err(error)) if is_transient(&error) => {}
                // It does not read its input. What it prints still decides the run.
                _ => *sent = input.len(),
            }
        }
        if *sent >= allowed && !listener.has_more_to_send() {
            self.pipes[0] = None;
        }
        *sent < allowed
    }

    /// Says whether the pipes are empty now.
    fn receive(&mut self, outputs: &mut [Vec<u8>; 2]) -> bool {
        const AT_ONCE: usize = 4 << 20;
        let mut has_read_all = true;
        for (pipe, output) in self.pipes[1..].iter_mut().zip(outputs) {
            match pipe.as_mut().map(|pipe| pipe.take(AT_ONCE as u64).read_to_end(output)) {
                Some(Ok(AT_ONCE)) => has_read_all = false,
                Some(Err(error)) if is_transient(&error) => {}
                _ => *pipe = None,
            }
        }
        has_read_all
    }

    fn wait(&self, to_write: bool, at_most: Duration) {
        let wanted =
            self.pipes.iter().zip([libc::POLLOUT, libc::POLLIN, libc::POLLIN]).skip(usize::from(!to_write));
        let mut polled: Vec<_> = wanted
            .filter_map(|(pipe, events)| {
                Some(libc::pollfd { fd: pipe.as_ref()?.as_raw_fd(), events, revents: 0 })
            })
            .collect();
        if polled.is_empty() {
            // Its pipes close a moment before it can be waited for.
            return std::thread::sleep(Duration::from_micros(100));
        }
        // SAFETY: the pointer and the length are those of `polled`.
        unsafe { libc::poll(polled.as_mut_ptr(), polled.len() as _, at_most.as_millis() as i32 + 1) };
    }

    /// Leaves the process a zombie, so that its id cannot be reused before its group is killed.
    fn has_exited(&self) -> bool {
        // SAFETY: all zeros is a valid `siginfo_t`, and `waitid` only writes to it.
        unsafe {
            let mut info: libc::siginfo_t = std::mem::zeroed();
            libc::waitid(libc::P_PID, self.pid, &mut info, libc::WEXITED | libc::WNOHANG | libc::WNOWAIT) != 0
                || info.si_pid() != 0
        }
    }

    /// Kills the process with its group, and says how it ended and what it used.
    fn reap(&mut self) -> (ExitStatus, Usage) {
        self.alive = false;
        let pid = self.pid as i32;
        let mut status = 0;
        // SAFETY: the process is our child and not yet waited for; all zeros is a valid `rusage`.
        let used = unsafe {
            let mut used: libc::rusage = std::mem::zeroed();
            libc::kill(-pid, libc::SIGKILL);
            libc::kill(pid, libc::SIGKILL);
            while libc::wait4(pid, &mut status, 0, &mut used) < 0 && is_transient(&io::Error::last_os_error())
            {
            }
            used
        };
        let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
        let memory =
            Some((used.ru_maxrss as u64) << 10).filter(|&peak| peak > usage::own_peak_memory()).unwrap_or(0);
        (
            ExitStatus::from_raw(status),
            Usage { memory, cpu_seconds: seconds(used.ru_utime) + seconds(used.ru_stime) },
        )
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.alive {
            self.reap();
        }
    }
}

fn is_transient(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}
