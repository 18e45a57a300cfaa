//! One script through one process of a solver, and the answers that can be trusted.

use std::time::Duration;

use results::Answer;
use smtlib::script::Outline;

use crate::evidence::statistics;
use crate::feed::{Commands, Feed, Recipe, Requests};
use crate::process::{End, Limits, Process, Reply};
use crate::run::Runner;
use crate::transcript::{Findings, Pace, Said, Transcript};
use crate::{Result, Solver};

/// A reused process is replaced after this many formulas, and is given none with more text than this.
const MOST_REUSES: usize = 200;
const MOST_REUSED_BYTES: usize = 256 << 10;

/// A script as one solver is to get it.
#[derive(Clone, Copy)]
pub(crate) struct Script<'a> {
    pub(crate) solver: &'a Solver,
    pub(crate) text: &'a [u8],
    pub(crate) outline: Outline,
}

/// The terms on which a solver gets a script.
#[derive(Clone, Copy)]
pub(crate) struct Terms<'a> {
    pub(crate) requests: Requests<'a>,
    pub(crate) asks_for_statistics: bool,
    /// No query is sent after so many seconds.
    pub(crate) last_call: Option<f64>,
    pub(crate) pace: Pace,
    pub(crate) limits: Limits,
    pub(crate) query_limit: Option<f64>,
    pub(crate) rlimit: Option<i64>,
}

impl Terms<'_> {
    pub(crate) fn within(limits: Limits) -> Self {
        Terms {
            requests: Requests::None,
            asks_for_statistics: false,
            last_call: None,
            pace: Pace::AtOnce,
            limits,
            query_limit: None,
            rlimit: None,
        }
    }
}

/// A process that waits for another script.
pub(crate) struct Idle {
    process: Process,
    uses: usize,
}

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
        self.findings.said.first().map(|said| said.answer).or(self.ending()).unwrap_or_default()
    }

    /// What the solver printed after the answer `said`.
    pub(crate) fn sequel(&self, said: &Said) -> &[u8] {
        &self.reply.stdout[said.sequel.clone()]
    }

    /// Memory and CPU time are looked at only now and then, so the last answer may have come past their limits.
    fn void_answer_past(&mut self, limits: Limits) {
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

impl Script<'_> {
    fn feed(&self, recipe: Recipe) -> Feed {
        Feed::of(
            self.text,
            self.outline,
            Recipe { joins_info_lines: self.solver.needs_tokens_on_one_line(), ..recipe },
        )
    }
}

impl Runner<'_> {
    /// Has the solver answer `script`. An answer that follows a refused command is void, unless that was a setting.
    pub(crate) fn converse(&mut self, script: Script, terms: Terms) -> Result<Conversation> {
        // With one query that we understand, the first answer can be to nothing else.
        let needs_markers = script.outline.queries > 1 || script.outline.has_unknown_commands;
        let has_markers = needs_markers && self.echoes(script.solver)?;
        let recipe = Recipe { requests: terms.requests, has_markers, ..Recipe::default() };
        let shared = self.shared;
        let mut conversation =
            shared.without_pause(|| match self.converse_with_reused(script, recipe, terms)? {
                Some(conversation) => Ok(conversation),
                None => self.send(script, recipe, terms),
            })?;
        conversation.void_answer_past(terms.limits);
        if !conversation.findings.complaints.is_empty() {
            self.explain_complaints(script, &mut conversation.findings, terms.limits)?;
        }
        Ok(conversation)
    }

    /// Starts a process for `script`. Its complaints are left as they are.
    pub(crate) fn send(&self, script: Script, recipe: Recipe, terms: Terms) -> Result<Conversation> {
        let after_last_query = statistics::request(script.solver).filter(|_| terms.asks_for_statistics);
        let feed = script.feed(Recipe { after_last_query, ..recipe });
        let is_incremental = feed.needs_incremental_mode || terms.pace == Pace::QueryByQuery;
        let arguments = script.solver.all_arguments(terms.rlimit, is_incremental);
        let mut transcript = Transcript::new(&feed, terms.pace, terms.query_limit);
        transcript.last_call = terms.last_call;
        let reply = self.shared.launcher.run(
            &script.solver.binary,
            &arguments,
            &feed.text,
            &mut transcript,
            terms.limits,
            self.shared.progress,
        )?;
        // A scheduler that ends a job may signal the solver just before us, and that is no crash.
        if reply.signal() == Some(libc::SIGTERM) {
            std::thread::sleep(Duration::from_millis(500));
        }
        self.shared.progress.go_on()?;
        let digest = Some(hex::encode(files::sha256(&feed.text)));
        let mut conversation = Conversation {
            reply,
            findings: transcript.findings,
            queries: feed.query_ends.len(),
            digest,
            statistics: Vec::new(),
        };
        if after_last_query.is_some() {
            statistics::take_reply(&mut conversation);
        }
        Ok(conversation)
    }

    /// `None` if a fresh process must run: a fault in a reused one may stem from an earlier formula.
    fn converse_with_reused(
        &mut self,
        script: Script,
        recipe: Recipe,
        terms: Terms,
    ) -> Result<Option<Conversation>> {
        let Script { solver, text, outline } = script;
        // A deterministic limit counts over the life of a process, and options may outlast a `reset`.
        let may_reuse =
            self.settings.reuse && solver.reusable && terms.rlimit.is_none() && terms.pace == Pace::AtOnce;
        let is_plain =
            outline.queries < 2 && !outline.needs_incremental_mode && !outline.has_unknown_commands;
        if !may_reuse || !is_plain || outline.sets_options || text.len() > MOST_REUSED_BYTES {
            return Ok(None);
        }
        let key = (solver.name.clone(), matches!(terms.requests, Requests::Of(..)));
        let Idle { mut process, uses } = match self.idle.remove(&key) {
            Some(idle) => idle,
            None => {
                let process =
                    self.shared.launcher.start(&solver.binary, &solver.all_arguments(None, false))?;
                Idle { process, uses: 0 }
            }
        };
        let feed = script.feed(Recipe { commands: Commands::UpToLastQuery, ..recipe });
        let digest = Some(hex::encode(files::sha256(&feed.text)));
        let mut feed = feed.with_end_marker();
        if uses > 0 {
            feed.text.splice(..0, *b"(reset)\n");
        }
        let mut transcript = Transcript::new(&feed, Pace::Reused, terms.query_limit);
        let reply = process.exchange(&feed.text, &mut transcript, terms.limits, self.shared.progress)?;
        let conversation =
            Conversation { reply, findings: transcript.findings, queries: 1, digest, statistics: Vec::new() };
        match (conversation.first_answer(), conversation.reply.end) {
            _ if !conversation.findings.complaints.is_empty() => return Ok(None),
            (Answer::Sat | Answer::Unsat | Answer::Unknown, End::Replied) if uses + 1 < MOST_REUSES => {
                self.idle.insert(key, Idle { process, uses: uses + 1 });
            }
            (Answer::Sat | Answer::Unsat | Answer::Unknown, End::Replied) | (Answer::Timeout, _) => {}
            _ => return Ok(None),
        }
        Ok(Some(conversation))
    }

    /// Finds out whether all complaints are about settings, by sending the script again without its queries.
    fn explain_complaints(&self, script: Script, findings: &mut Findings, limits: Limits) -> Result<()> {
        let complaints = std::mem::take(&mut findings.complaints);
        let again = |script, commands, has_markers| -> Result<Findings> {
            let recipe = Recipe { commands, has_markers, ..Recipe::default() };
            Ok(self.send(script, recipe, Terms::within(limits))?.findings)
        };
        if self.echoes(script.solver)? {
            let marked = again(script, Commands::NoQueries, true)?;
            findings.refusals = marked.refusals;
            findings.fault =
                findings.fault.take().or(marked.fault.clone().filter(|_| marked.refused < complaints.len()));
            if marked.refused >= complaints.len() {
                return Ok(());
            }
        } else {
            let of_settings = again(script, Commands::OnlySettings, false)?.complaints;
            let nothing = Script { text: b"", ..script };
            if of_settings.len() == complaints.len()
                && again(nothing, Commands::OnlySettings, false)?.fault.is_none()
            {
                findings.refusals.extend(complaints.into_iter().map(|complaint| complaint.text));
                return Ok(());
            }
        }
        findings.said.truncate(complaints[0].answers_before);
        findings.fault.get_or_insert_with(|| complaints[complaints.len() - 1].text.clone());
        Ok(())
    }
}
