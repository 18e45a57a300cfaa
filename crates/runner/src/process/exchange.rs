//! Sends to a process and reads from it, under limits on time, memory and output.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use progress::Progress;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group, waitid};

use super::usage::{self, Usage};
use crate::Result;
use crate::options::ProcessLimits;

const MAX_OUTPUT: usize = 64 << 20;

/// How often memory and Ctrl-C are looked at.
const TICK: Duration = Duration::from_millis(20);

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

pub(crate) struct Process {
    pid: Pid,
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
    /// It gets a process group of its own.
    pub(crate) fn start(command: &mut Command) -> io::Result<Process> {
        let started = Instant::now();
        command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn()?;
        let pipes = [
            child.stdin.take().map(OwnedFd::from),
            child.stdout.take().map(OwnedFd::from),
            child.stderr.take().map(OwnedFd::from),
        ];
        let process = Process {
            pid: Pid::from_child(&child),
            pipes: pipes.map(|pipe| pipe.map(File::from)),
            started: Some(started),
            sampled: started,
            cpu_before: 0.0,
            alive: true,
        };
        process.pipes.iter().flatten().try_for_each(|pipe| rustix::io::ioctl_fionbio(pipe, true))?;
        Ok(process)
    }
    /// Sends `input` as `listener` allows, and reads until the process exits, reaches a limit or has said enough.
    pub(crate) fn exchange(
        &mut self,
        input: &[u8],
        listener: &mut dyn Listener,
        limits: ProcessLimits,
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
            } else if seconds
                > listener.deadline().map_or(limits.seconds, |deadline| deadline.min(limits.seconds))
            {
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
        let events = [PollFlags::OUT, PollFlags::IN, PollFlags::IN];
        let wanted = self.pipes.iter().zip(events).skip(usize::from(!to_write));
        let mut polled =
            Vec::from_iter(wanted.filter_map(|(pipe, event)| Some(PollFd::new(pipe.as_ref()?, event))));
        if polled.is_empty() {
            // Its pipes close a moment before it can be waited for.
            return std::thread::sleep(Duration::from_micros(100));
        }
        // After a signal or a failure the caller looks at the pipes all the same.
        _ = poll(&mut polled, (at_most + Duration::from_millis(1)).try_into().ok().as_ref());
    }

    /// Leaves the process a zombie, so that its id cannot be reused before its group is killed.
    fn has_exited(&self) -> bool {
        let without_reaping = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        !matches!(waitid(WaitId::Pid(self.pid), without_reaping), Ok(None))
    }

    /// Kills the process with its group, and says how it ended and what it used.
    fn reap(&mut self) -> (ExitStatus, Usage) {
        self.alive = false;
        // Either may have ended already.
        _ = kill_process_group(self.pid, Signal::KILL);
        _ = kill_process(self.pid, Signal::KILL);
        let mut status = 0;
        // SAFETY: all zeros is a valid `rusage`, and the call only writes to that and to `status`. rustix has no `wait4`.
        let used = unsafe {
            let mut used: libc::rusage = std::mem::zeroed();
            while libc::wait4(self.pid.as_raw_pid(), &mut status, 0, &mut used) < 0
                && is_transient(&io::Error::last_os_error())
            {}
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
