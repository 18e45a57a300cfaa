//! The server's side of the workers: starts them, hands them requests, and kills one that passes a limit.

#![allow(
    clippy::disallowed_macros,
    clippy::disallowed_methods,
    reason = "the server starts its workers, and logs their faults"
)]

use std::ffi::OsString;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use parking_lot::{Mutex, MutexGuard};

use super::RequestLimits;
use super::message::{Refusal, Reply, Request};

/// How often a busy worker is looked at.
const TICK: Duration = Duration::from_millis(10);

/// A worker that keeps more than this after a request is replaced, so that a server does not grow over months.
const MOST_IDLE_MEBIBYTES: usize = 512;

struct Worker {
    process: Child,
    socket: UnixStream,
}

impl Drop for Worker {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

fn lost(cause: impl std::fmt::Display) -> Refusal {
    Refusal(StatusCode::INTERNAL_SERVER_ERROR, format!("the request could not be answered: {cause}"))
}

impl Worker {
    fn start(command: &[OsString]) -> io::Result<Worker> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_read_timeout(Some(TICK))?;
        // In a group of its own, Ctrl-C reaches the server alone.
        let process = Command::new(&command[0])
            .args(&command[1..])
            .stdin(OwnedFd::from(theirs))
            .process_group(0)
            .spawn()?;
        Ok(Worker { process, socket })
    }

    /// What it has in memory, apart from the program's own file.
    fn mebibytes(&self) -> usize {
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", self.process.id())).unwrap_or_default();
        let kibibytes = status
            .lines()
            .find_map(|line| line.strip_prefix("RssAnon:")?.trim_end_matches("kB").trim().parse().ok());
        kibibytes.unwrap_or(0_usize) >> 10
    }

    /// The next bytes that it sends. `check` is called while it sends none.
    fn receive(
        &mut self,
        length: usize,
        check: &dyn Fn(&Worker) -> Result<(), Refusal>,
    ) -> Result<Vec<u8>, Refusal> {
        let mut bytes = vec![0; length];
        let mut filled = 0;
        while filled < length {
            match self.socket.read(&mut bytes[filled..]) {
                Ok(0) => return Err(lost("its worker has ended")),
                Ok(more) => filled += more,
                Err(cause) if matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
                    check(self)?
                }
                Err(cause) => return Err(lost(cause)),
            }
        }
        Ok(bytes)
    }

    fn ask(
        &mut self,
        request: &Request,
        check: &dyn Fn(&Worker) -> Result<(), Refusal>,
    ) -> Result<Reply, Refusal> {
        self.socket
            .write_all((serde_json::to_string(request).map_err(lost)? + "\n").as_bytes())
            .map_err(lost)?;
        let lengths = self.receive(8, check)?;
        let length = |index: usize| u32::from_le_bytes(lengths.as_chunks().0[index]) as usize;
        let head: Reply = serde_json::from_slice(&self.receive(length(0), check)?).map_err(lost)?;
        Ok(Reply { body: self.receive(length(1), check)?, ..head })
    }
}

pub(super) struct Workers {
    command: Vec<OsString>,
    limits: RequestLimits,
    idle: Mutex<Vec<Worker>>,
}

impl Workers {
    pub(super) fn start(command: Vec<OsString>, limits: RequestLimits) -> io::Result<Workers> {
        let idle = (0..limits.jobs).map(|_| Worker::start(&command)).collect::<io::Result<Vec<_>>>()?;
        Ok(Workers { command, limits, idle: idle.into() })
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Worker>> {
        self.idle.lock()
    }

    /// Waits for the reply to `request`, for as long as it `is_wanted`.
    pub(super) fn answer(&self, request: &Request, is_wanted: impl Fn() -> bool) -> Result<Reply, Refusal> {
        let RequestLimits { time, mebibytes, .. } = self.limits;
        let start = Instant::now();
        let check = |worker: &Worker| match is_wanted() {
            false => Err(lost("nobody waits for it")),
            true if start.elapsed() > time => Err(Refusal::past_limit(format!("{} s", time.as_secs_f64()))),
            true if worker.mebibytes() > mebibytes => {
                Err(Refusal::past_limit(format!("{mebibytes} MiB of memory")))
            }
            true => Ok(()),
        };
        let living = self
            .idle()
            .pop()
            .and_then(|mut worker| matches!(worker.process.try_wait(), Ok(None)).then_some(worker));
        let mut worker = living.map_or_else(|| Worker::start(&self.command), Ok).map_err(lost)?;
        let reply = worker.ask(request, &check)?;
        if worker.mebibytes() <= MOST_IDLE_MEBIBYTES.min(mebibytes / 2) {
            self.idle().push(worker);
        }
        Ok(reply)
    }
}
