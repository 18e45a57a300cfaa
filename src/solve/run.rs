//! One run of one solver on one formula, from the printed input to the checked model.

use std::os::unix::process::ExitStatusExt;
use std::time::{Duration, SystemTime};

use foldhash::HashMap;

use super::answer::Answer;
use super::process::{End, Launcher, Process, Reply};
use super::{Settings, Solver, model_check};
use crate::digest::sha256;
use crate::error::Result;
use crate::progress::Progress;
use crate::smtlib::{Cause, Formula, Model, Printer};
use crate::store::Run;

const TAIL: usize = 4096;

/// A reused process is replaced after this many formulas, and is given none with more text than this.
const REUSES: usize = 200;
const SMALL: usize = 256 << 10;

const MARKER: &str = "smtquery-end-of-reply";

/// What a solver gets: strict 2.6 with a logic that fits, and no `:status` that could sway or abort it.
pub(super) fn input(first_query: &Formula, printer: &Printer) -> Result<String, Cause> {
    let mut text = format!("(set-option :produce-models true)\n(set-logic {})\n", first_query.needed_logic());
    first_query.commands.iter().try_for_each(|command| printer.command(command, &mut text))?;
    Ok(text + "(check-sat)\n")
}

/// All that a solver reads, as a file for a bug report.
pub(crate) fn complete_input(first_query: &Formula) -> Result<String, Cause> {
    Ok(input(first_query, &Printer::new(first_query))? + "(get-model)\n")
}

pub(super) fn digest(input: &str) -> String {
    hex::encode(sha256(input.as_bytes()))
}

pub(crate) fn now() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}

/// Runs solvers one after the other, for one thread.
pub(super) struct Runner<'a> {
    pub(super) launcher: &'a Launcher,
    pub(super) settings: &'a Settings,
    pub(super) verifiers: &'a [Solver],
    pub(super) progress: &'a Progress,
    /// The processes that wait for another formula, each with how many it has had.
    pub(super) idle: HashMap<String, (Process, usize)>,
}

impl Runner<'_> {
    /// All fields of the run but `formula` and `repetition`.
    pub(super) fn run(&mut self, solver: &Solver, first_query: &Formula) -> Result<Run> {
        let limits = self.settings.limits();
        let mut run = Run {
            run: format!("{:016x}", rand::random::<u64>()),
            solver: solver.name.clone(),
            version: solver.version.clone(),
            arguments: solver.arguments_text(),
            rlimit: self.settings.rlimit,
            result: Answer::Error.name().into(),
            time_limit: Some(limits.seconds),
            memory_limit: Some(limits.memory_mib.into()),
            started: now(),
            host: Some(gethostname::gethostname().to_string_lossy().into()),
            ..Run::default()
        };
        let printer = Printer::new(first_query);
        let input = match input(first_query, &printer) {
            Ok(input) => input,
            Err(cause) => return Ok(Run { output: Some(cause.to_string()), ..run }),
        };
        let reply = match self.reused(solver, &input)? {
            Some(reply) => reply,
            None if let Some(built_in) = solver.built_in => {
                built_in.reply(first_query, &printer, self.settings, self.progress)?
            }
            None => self.fresh(solver, &format!("{input}(get-model)\n"))?,
        };
        if matches!(reply.end, End::Exited(status) if status.signal() == Some(libc::SIGTERM)) {
            // A scheduler that ends a job may signal the solver just before us, and that is no crash.
            std::thread::sleep(Duration::from_millis(500));
            self.progress.go_on()?;
        }
        let (answer, rest) = Answer::of(&reply);
        let mut stdout = &reply.stdout[..];
        if answer == Answer::Sat
            && let Some((model, length)) = Model::read(rest)
        {
            let (check, checker) = self.check(solver, first_query, &printer, &model)?;
            run.model = Some(String::from_utf8_lossy(rest[..length].trim_ascii()).into());
            run.model_check =
                Some(check.map_or("undecided", |valid| if valid { "valid" } else { "invalid" }).into());
            run.model_checker = checker;
            stdout = &rest[length..];
        }
        let tail = |output: &[u8]| {
            String::from_utf8_lossy(output[output.len().saturating_sub(TAIL)..].trim_ascii()).into_owned()
        };
        let ending = match reply.end {
            End::Flood => "stopped: more than 64 MiB of output".into(),
            End::Exited(status) if answer == Answer::Error => status.to_string(),
            _ => String::new(),
        };
        let parts: Vec<String> =
            [tail(stdout), tail(&reply.stderr), ending].into_iter().filter(|part| !part.is_empty()).collect();
        for (statistic, pattern) in &solver.stats {
            let value = [&reply.stdout, &reply.stderr].into_iter().find_map(|output| {
                pattern
                    .captures_iter(&String::from_utf8_lossy(output))
                    .last()?
                    .get(1)?
                    .as_str()
                    .trim()
                    .parse::<f64>()
                    .ok()
            });
            run.stats.extend(value.filter(|value| value.is_finite()).map(|value| (statistic.clone(), value)));
        }
        Ok(Run {
            result: answer.name().into(),
            seconds: Some(reply.seconds.min(limits.seconds)),
            cpu_seconds: reply.cpu_seconds,
            peak_memory: reply.peak_memory.map(|bytes| bytes as i64),
            output: Some(parts.join("\n")),
            input_sha256: Some(digest(&input)),
            ..run
        })
    }

    fn fresh(&self, solver: &Solver, input: &str) -> Result<Reply> {
        self.launcher.run(
            &solver.binary,
            &solver.arguments_under(self.settings),
            input,
            self.settings.limits(),
            self.progress,
        )
    }

    /// `None` if a fresh process must run: a fault in a reused one may stem from an earlier formula.
    fn reused(&mut self, solver: &Solver, input: &str) -> Result<Option<Reply>> {
        // A deterministic limit counts over the life of a process.
        if !(self.settings.reuse && solver.reusable && input.len() <= SMALL && self.settings.rlimit.is_none())
        {
            return Ok(None);
        }
        let (mut process, uses) = match self.idle.remove(&solver.name) {
            Some(idle) => idle,
            None => (self.launcher.start(&solver.binary, &solver.arguments)?, 0),
        };
        let script =
            format!("{}{input}(get-model)\n(echo \"{MARKER}\")\n", if uses > 0 { "(reset)\n" } else { "" });
        let mut reply = process.exchange(&script, Some(MARKER), self.settings.limits(), self.progress)?;
        match (Answer::of(&reply).0, reply.end) {
            (Answer::Sat | Answer::Unsat | Answer::Unknown, End::Replied) => {
                reply.stdout.truncate(memchr::memrchr(b'\n', reply.stdout.trim_ascii_end()).unwrap_or(0));
                self.idle.extend((uses + 1 < REUSES).then(|| (solver.name.clone(), (process, uses + 1))));
            }
            (Answer::Timeout, _) => {}
            _ => return Ok(None),
        }
        Ok(Some(reply))
    }

    /// Whether the model is valid, and who says so.
    fn check(
        &self,
        solver: &Solver,
        formula: &Formula,
        printer: &Printer,
        model: &Model,
    ) -> Result<(Option<bool>, Option<String>)> {
        if let Some(valid) = model_check::evaluate(formula, printer, model) {
            return Ok((Some(valid), Some("evaluator".into())));
        }
        let Some((script, whole)) = model_check::with_model(formula, printer, model) else {
            return Ok((None, None));
        };
        for verifier in self.verifiers.iter().filter(|verifier| verifier.version != solver.version) {
            let reply = self.launcher.run(
                &verifier.binary,
                &verifier.arguments,
                &script,
                self.settings.limits(),
                self.progress,
            )?;
            match Answer::of(&reply).0 {
                Answer::Sat if whole => return Ok((Some(true), Some(verifier.name.clone()))),
                Answer::Unsat => return Ok((Some(false), Some(verifier.name.clone()))),
                _ => {}
            }
        }
        Ok((None, None))
    }
}
