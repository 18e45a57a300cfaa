//! One script through one process of a solver, and the answers that can be trusted.

use std::time::Duration;

use results::Answer;
use smtlib::script::Outline;

use crate::options::ProcessLimits;
use crate::process::{End, Process};
use crate::reply::{Conversation, Findings, Pace, Transcript, statistics};
use crate::script::{Commands, Feed, Recipe, Requests};
use crate::session::Session;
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

/// What a solver is asked beside its script, and under which limits.
#[derive(Clone, Copy)]
pub(crate) struct Asking<'a> {
    pub(crate) requests: Requests<'a>,
    pub(crate) asks_for_statistics: bool,
    /// No query is sent after so many seconds.
    pub(crate) last_call: Option<f64>,
    pub(crate) pace: Pace,
    pub(crate) limits: ProcessLimits,
    pub(crate) query_limit: Option<f64>,
    pub(crate) rlimit: Option<i64>,
}

impl Asking<'_> {
    pub(crate) fn within(limits: ProcessLimits) -> Self {
        Asking {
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

impl Script<'_> {
    fn feed(&self, recipe: Recipe) -> Feed {
        Feed::of(
            &self.solver.without_overridden_options(self.text),
            self.outline,
            Recipe { joins_info_lines: self.solver.needs_tokens_on_one_line(), ..recipe },
        )
    }
}

impl Session<'_> {
    /// Has the solver answer `script`. An answer that follows a refused command is void, unless that was a setting.
    pub(crate) fn converse(&mut self, script: Script, asking: Asking) -> Result<Conversation> {
        // With one query that we understand, the first answer can be to nothing else.
        let needs_markers = script.outline.queries > 1 || script.outline.has_unknown_commands;
        let has_markers = needs_markers && self.echoes(script.solver)?;
        let recipe = Recipe { requests: asking.requests, has_markers, ..Recipe::default() };
        let runner = self.runner;
        let mut conversation =
            runner.without_pause(|| match self.converse_with_reused(script, recipe, asking)? {
                Some(conversation) => Ok(conversation),
                None => self.send(script, recipe, asking),
            })?;
        conversation.void_answer_past(asking.limits);
        if !conversation.findings.complaints.is_empty() {
            self.explain_complaints(script, &mut conversation.findings, asking.limits)?;
        }
        Ok(conversation)
    }

    /// Starts a process for `script`. Its complaints are left as they are.
    pub(crate) fn send(&self, script: Script, recipe: Recipe, asking: Asking) -> Result<Conversation> {
        let after_last_query = statistics::request(script.solver).filter(|_| asking.asks_for_statistics);
        let feed = script.feed(Recipe { after_last_query, ..recipe });
        let is_incremental = feed.needs_incremental_mode || asking.pace == Pace::QueryByQuery;
        let arguments = script.solver.all_arguments(asking.rlimit, is_incremental);
        let mut transcript = Transcript::new(&feed, asking.pace, asking.query_limit);
        transcript.last_call = asking.last_call;
        let reply = self.runner.launcher.run(
            &script.solver.binary,
            &arguments,
            &feed.text,
            &mut transcript,
            asking.limits,
            self.runner.progress,
        )?;
        // A scheduler that ends a job may signal the solver just before us, and that is no crash.
        if reply.signal() == Some(rustix::process::Signal::TERM.as_raw()) {
            std::thread::sleep(Duration::from_millis(500));
        }
        self.runner.progress.go_on()?;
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
        asking: Asking,
    ) -> Result<Option<Conversation>> {
        let Script { solver, text, outline } = script;
        // A deterministic limit counts over the life of a process, and options may outlast a `reset`.
        let may_reuse = self.options.effective_feeding().reuses_process
            && solver.reusable
            && asking.rlimit.is_none()
            && asking.pace == Pace::AtOnce;
        let is_plain =
            outline.queries < 2 && !outline.needs_incremental_mode && !outline.has_unknown_commands;
        if !may_reuse || !is_plain || outline.sets_options || text.len() > MOST_REUSED_BYTES {
            return Ok(None);
        }
        let key = (solver.name.clone(), matches!(asking.requests, Requests::Of(..)));
        let Idle { mut process, uses } = match self.idle.remove(&key) {
            Some(idle) => idle,
            None => {
                let process =
                    self.runner.launcher.start(&solver.binary, &solver.all_arguments(None, false))?;
                Idle { process, uses: 0 }
            }
        };
        let feed = script.feed(Recipe { commands: Commands::UpToLastQuery, ..recipe });
        let digest = Some(hex::encode(files::sha256(&feed.text)));
        let mut feed = feed.with_end_marker();
        if uses > 0 {
            feed.text.splice(..0, *b"(reset)\n");
        }
        let mut transcript = Transcript::new(&feed, Pace::Reused, asking.query_limit);
        let reply = process.exchange(&feed.text, &mut transcript, asking.limits, self.runner.progress)?;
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
    fn explain_complaints(
        &self,
        script: Script,
        findings: &mut Findings,
        limits: ProcessLimits,
    ) -> Result<()> {
        let complaints = std::mem::take(&mut findings.complaints);
        let again = |script, commands, has_markers| -> Result<Findings> {
            let recipe = Recipe { commands, has_markers, ..Recipe::default() };
            Ok(self.send(script, recipe, Asking::within(limits))?.findings)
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
