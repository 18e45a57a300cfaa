//! What a solver said: its answers, its complaints, its statistics, and what a run keeps of its output.

pub(crate) mod output;
pub(crate) mod statistics;
mod transcript;

use results::Answer;
pub(crate) use transcript::{Findings, Pace, Said, Transcript, marker_in};

use crate::options::ProcessLimits;
use crate::process::{End, Reply};

/// One script through one process, and the answers that can be trusted.
pub(crate) struct Conversation {
    pub(crate) reply: Reply,
    pub(crate) findings: Findings,
    /// How many queries were to be answered.
    pub(crate) queries: usize,
    /// SHA-256 of all that the solver was to get.
    pub(crate) digest: Option<String>,
    /// What the solver said of its own work.
    pub(crate) statistics: Vec<(String, f64)>,
}

impl Conversation {
    /// What became of the first query without an answer, if there is one.
    pub(crate) fn ending(&self) -> Option<Answer> {
        let last = self.findings.said.last().map(|last| last.answer);
        if self.findings.said.len() >= self.queries || matches!(last, Some(Answer::Timeout | Answer::Memout))
        {
            return None;
        }
        let mentions = |text: &str| self.mentions(text);
        Some(match self.reply.end {
            End::Flood => Answer::Error,
            End::Timeout | End::CpuTimeout if self.findings.fault.is_none() => Answer::Timeout,
            End::Memout if self.findings.fault.is_none() => Answer::Memout,
            _ if ["out of memory", "bad_alloc", "OutOfMemoryError"].into_iter().any(mentions) => {
                Answer::Memout
            }
            _ if mentions("interrupted by timeout") => Answer::Timeout,
            _ => Answer::Error,
        })
    }

    /// Whether the solver has printed `text`, on either stream.
    pub(crate) fn mentions(&self, text: &str) -> bool {
        let outputs = [&self.reply.stdout, &self.reply.stderr];
        outputs.iter().any(|output| memchr::memmem::find(output, text.as_bytes()).is_some())
    }

    pub(crate) fn first_answer(&self) -> Answer {
        self.answer_to(0)
    }

    /// To the query at `position`, or else what kept the solver from that.
    pub(crate) fn answer_to(&self, position: usize) -> Answer {
        let said = &self.findings.said;
        let stop = said
            .last()
            .map(|last| last.answer)
            .filter(|last| matches!(last, Answer::Timeout | Answer::Memout));
        said.get(position).map(|said| said.answer).or(self.ending()).or(stop).unwrap_or_default()
    }

    /// What the solver printed after the answer `said`.
    pub(crate) fn sequel(&self, said: &Said) -> &[u8] {
        &self.reply.stdout[said.sequel.clone()]
    }

    /// Memory and CPU time are looked at only now and then, so the last answer may have come past their limits.
    pub(crate) fn void_answer_past(&mut self, limits: ProcessLimits) {
        let end = if self.reply.peak_memory > Some(u64::from(limits.memory_mib) << 20) {
            End::Memout
        } else if limits.cpu_seconds.is_some_and(|limit| self.reply.cpu_seconds > Some(limit)) {
            End::CpuTimeout
        } else {
            return;
        };
        self.findings.said.truncate(self.queries.saturating_sub(1));
        self.reply.end = end;
    }
}
