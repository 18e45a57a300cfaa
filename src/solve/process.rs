//! Child processes under limits on time, memory and output, none of which outlives us.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use super::usage;
use crate::error::{AtPath, Result};
use crate::progress::Progress;

const MAX_OUTPUT: usize = 64 << 20;

/// How often memory and Ctrl-C are looked at.
const TICK: Duration = Duration::from_millis(20);

const MARK: &str = "SMTQUERY_CAMPAIGN";

/// Waits until its input closes, then kills each process whose environment holds `$1`.
const WARDEN: &str = r#"read -r _
while found=$(grep -lszxF "$1" /proc/[0-9]*/environ | cut -d/ -f3); [ -n "$found" ] && kill -9 $found; do :; done"#;

#[derive(Debug, Clone, Copy)]
pub(super) struct Limits {
    pub(super) seconds: f64,
    /// Of resident memory. A limit on address space would stop a JVM from starting.
    pub(super) memory_mib: u32,
}

/// Why an exchange with a process ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum End {
    Exited(ExitStatus),
    /// It printed the marker and waits for more.
    Replied,
    Timeout,
    Memout,
    Flood,
}

pub(super) struct Reply {
    pub(super) end: End,
    pub(super) stdout: Vec<u8>,
    pub(super) stderr: Vec<u8>,
    pub(super) seconds: f64,
    pub(super) cpu_seconds: Option<f64>,
    pub(super) peak_memory: Option<u64>,
}

/// Starts processes. Each is killed with its process group when its run ends. A warden process kills those
/// that left their group once this is dropped, and all of them if we are killed ourselves.
pub(super) struct Launcher {
    mark: String,
    warden: Child,
}

impl Launcher {
    pub(super) fn new() -> Result<Launcher> {
        let mark = format!("{:016x}", rand::random::<u64>());
        let mut warden = Command::new("/bin/sh");
        warden
            .args(["-c", WARDEN, "smtquery-warden", &format!("{MARK}={mark}")])
            .env("PATH", "/usr/bin:/bin");
        let warden =
            warden.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0).spawn();
        Ok(Launcher { mark, warden: warden.at("/bin/sh".as_ref())? })
    }

    pub(super) fn start(&self, binary: &Path, arguments: &[String]) -> Result<Process> {
        let started = Instant::now();
        let mut command = Command::new(binary);
        command.args(arguments).env(MARK, &self.mark).process_group(0);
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
            cpu_before: 0.0,
            alive: true,
        })
    }

    /// Runs a program on `input`: on its standard input, or in the file that an argument names as `{file}`.
    pub(super) fn run(
        &self,
        binary: &Path,
        arguments: &[String],
        input: &str,
        limits: Limits,
        progress: &Progress,
    ) -> Result<Reply> {
        if !arguments.iter().any(|argument| argument.contains("{file}")) {
            return self.start(binary, arguments)?.exchange(input, None, limits, progress);
        }
        let file = tempfile::Builder::new().suffix(".smt2").tempfile().at(&std::env::temp_dir())?;
        std::fs::write(&file, input).at(file.path())?;
        let arguments: Vec<String> = arguments
            .iter()
            .map(|argument| argument.replace("{file}", &file.path().to_string_lossy()))
            .collect();
        self.start(binary, &arguments)?.exchange("", None, limits, progress)
    }
}

impl Drop for Launcher {
    fn drop(&mut self) {
        // Waiting closes its input first.
        _ = self.warden.wait();
    }
}

pub(super) struct Process {
    pid: u32,
    /// Standard input, output and error, while they are open.
    pipes: [Option<File>; 3],
    /// Until the first exchange, whose time includes the start.
    started: Option<Instant>,
    cpu_before: f64,
    alive: bool,
}

impl Process {
    /// Sends `input` and reads until the output ends with the line `marker`. Without a marker, closes the
    /// input and reads until the process exits.
    pub(super) fn exchange(
        &mut self,
        input: &str,
        marker: Option<&str>,
        limits: Limits,
        progress: &Progress,
    ) -> Result<Reply> {
        let started = self.started.take().unwrap_or_else(Instant::now);
        let (limit, max_memory) =
            (Duration::from_secs_f64(limits.seconds), u64::from(limits.memory_mib) << 20);
        let (mut input, mut outputs) = (input.as_bytes(), [Vec::new(), Vec::new()]);
        let (mut peak, mut sampled, mut heard) = (0, started, false);
        let stopped = loop {
            self.send(&mut input, marker.is_none());
            let exited = self.has_exited();
            self.receive(&mut outputs);
            // The first output is the last good moment to measure a short run.
            if !exited && (sampled.elapsed() >= TICK || (!heard && !outputs[0].is_empty())) {
                (peak, sampled, heard) =
                    (usage::memory(self.pid).max(peak), Instant::now(), !outputs[0].is_empty());
            }
            let said = outputs[0].strip_suffix(b"\n").map(|line| line.strip_suffix(b"\"").unwrap_or(line));
            if outputs[0].len() + outputs[1].len() > MAX_OUTPUT {
                break Some(End::Flood);
            } else if peak > max_memory {
                break Some(End::Memout);
            } else if started.elapsed() > limit {
                break Some(End::Timeout);
            } else if exited {
                break None;
            } else if marker.zip(said).is_some_and(|(marker, said)| said.ends_with(marker.as_bytes())) {
                break Some(End::Replied);
            }
            progress.go_on()?;
            self.wait(!input.is_empty(), TICK.min(limit.saturating_sub(started.elapsed())));
        };
        let seconds = started.elapsed().as_secs_f64();
        let (end, cpu) = if stopped == Some(End::Replied) {
            (End::Replied, usage::cpu_seconds(self.pid))
        } else {
            let (status, used) = self.reap();
            let reported = (used.ru_maxrss as u64) << 10;
            peak = if reported > peak && reported > usage::own_peak_memory() { reported } else { peak };
            let time = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
            let exit = if peak > max_memory { End::Memout } else { End::Exited(status) };
            (stopped.unwrap_or(exit), Some(time(used.ru_utime) + time(used.ru_stime)))
        };
        let cpu_seconds = cpu.map(|total| total - std::mem::replace(&mut self.cpu_before, total));
        let [stdout, stderr] = outputs;
        Ok(Reply { end, stdout, stderr, seconds, cpu_seconds, peak_memory: (peak > 0).then_some(peak) })
    }

    fn send(&mut self, input: &mut &[u8], then_close: bool) {
        match self.pipes[0].as_mut().map(|pipe| pipe.write(input)) {
            Some(Ok(written)) => *input = &input[written..],
            Some(Err(error)) if is_transient(&error) => {}
            // It does not read its input. What it prints still decides the run.
            _ => *input = &[],
        }
        if input.is_empty() && then_close {
            self.pipes[0] = None;
        }
    }

    fn receive(&mut self, outputs: &mut [Vec<u8>; 2]) {
        const AT_ONCE: usize = 4 << 20;
        for (pipe, output) in self.pipes[1..].iter_mut().zip(outputs) {
            match pipe.as_mut().map(|pipe| pipe.take(AT_ONCE as u64).read_to_end(output)) {
                Some(Ok(AT_ONCE)) => {}
                Some(Err(error)) if is_transient(&error) => {}
                _ => *pipe = None,
            }
        }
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

    fn reap(&mut self) -> (ExitStatus, libc::rusage) {
        self.alive = false;
        let (pid, mut status) = (self.pid as i32, 0);
        // SAFETY: the process is our child and not yet waited for; all zeros is a valid `rusage`.
        unsafe {
            let mut used = std::mem::zeroed();
            libc::kill(-pid, libc::SIGKILL);
            libc::kill(pid, libc::SIGKILL);
            while libc::wait4(pid, &mut status, 0, &mut used) < 0 && is_transient(&io::Error::last_os_error())
            {
            }
            (ExitStatus::from_raw(status), used)
        }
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
