//! What a solver's output and its way of ending amount to.

use super::process::{End, Reply};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Answer {
    Sat,
    Unsat,
    Unknown,
    Timeout,
    Memout,
    Error,
}

impl Answer {
    pub(super) fn name(self) -> &'static str {
        match self {
            Answer::Sat => "sat",
            Answer::Unsat => "unsat",
            Answer::Unknown => "unknown",
            Answer::Timeout => "timeout",
            Answer::Memout => "memout",
            Answer::Error => "error",
        }
    }

    /// The answer of `reply`, and what it printed after that.
    pub(super) fn of(reply: &Reply) -> (Answer, &[u8]) {
        let said = match reply.end {
            End::Timeout => return (Answer::Timeout, &[]),
            End::Memout => return (Answer::Memout, &[]),
            End::Flood => return (Answer::Error, &[]),
            End::Exited(_) | End::Replied => first_answer(&reply.stdout),
        };
        let mentions = |text: &str| {
            [&reply.stdout, &reply.stderr]
                .iter()
                .any(|output| memchr::memmem::find(output, text.as_bytes()).is_some())
        };
        match said {
            Some(answer) => answer,
            None if ["out of memory", "bad_alloc", "OutOfMemoryError"].into_iter().any(mentions) => {
                (Answer::Memout, &[])
            }
            None if mentions("interrupted by timeout") => (Answer::Timeout, &[]),
            None => (Answer::Error, &[]),
        }
    }
}

/// z3 skips a command that it refuses and answers all the same, so an error before the answer voids it.
fn first_answer(output: &[u8]) -> Option<(Answer, &[u8])> {
    let mut read = 0;
    for line in output.split_inclusive(|&byte| byte == b'\n') {
        read += line.len();
        let line = line.trim_ascii();
        if line.starts_with(b"(error") {
            return None;
        }
        let answers = [Answer::Sat, Answer::Unsat, Answer::Unknown, Answer::Timeout, Answer::Memout];
        if let Some(answer) = answers.into_iter().find(|answer| answer.name().as_bytes() == line) {
            return Some((answer, &output[read..]));
        }
    }
    None
}
