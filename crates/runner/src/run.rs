//! One run of one solver on one problem, from its start to the checked model.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use foldhash::HashMap;
use progress::Progress;
use results::{Answer, ModelValidity, Run};
use smtlib::{Model, ModelCheck};

use crate::answer::answer_of;
use crate::pauses::Pauses;
use crate::process::{End, Launcher, Process, Reply};
use crate::{Problem, Result, Script, Settings, Solver};

/// So many bytes are kept of the end of each output.
const TAIL: usize = 4096;

/// A reused process is replaced after this many formulas, and is given none with more text than this.
const MOST_REUSES: usize = 200;
const MOST_REUSED_BYTES: usize = 256 << 10;

const MARKER: &str = "smtquery-end-of-reply";

/// A run that reaches its wall limit with less than this share of it in CPU time is starved.
const FAIR_CPU_SHARE: f64 = 0.5;

/// A run is done again if we were paused for more than this share of it, and at most this often.
const HARMLESS_PAUSE_SHARE: f64 = 0.02;
const MOST_RESTARTS: usize = 10;

/// Seconds since 1970.
pub fn now() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}

/// Runs solvers outside a campaign. It is also what the threads of a campaign share.
pub struct SingleRuns<'a> {
    pub(crate) launcher: Launcher,
    pauses: Pauses,
    verifiers: Vec<Solver>,
    pub(crate) progress: &'a Progress,
}

impl<'a> SingleRuns<'a> {
    pub fn new(verifiers: Vec<Solver>, progress: &'a Progress) -> Result<Self> {
        Ok(SingleRuns { launcher: Launcher::new()?, pauses: Pauses::watch(), verifiers, progress })
    }

    /// Runs `solver` in a new process. The run is not stored.
    pub fn run(&self, solver: &Solver, problem: &Problem, settings: &Settings) -> Result<Run> {
        Runner::new(self, &Settings { reuse: false, ..settings.clone() }).run(solver, problem)
    }

    /// Feeds `script` to a new process of `solver`, query by query. The run is not stored.
    pub fn run_incrementally(&self, solver: &Solver, script: &Script, settings: &Settings) -> Result<Run> {
        Runner::new(self, settings).run_incrementally(solver, script)
    }

    /// Does `work` until no pause has spoilt its times.
    pub(crate) fn without_pause<T>(&self, mut work: impl FnMut() -> Result<T>) -> Result<T> {
        for _ in 0..MOST_RESTARTS {
            let (paused_before, started) = (self.pauses.total(), std::time::Instant::now());
            let result = work()?;
            if self.pauses.total() - paused_before <= started.elapsed().mul_f64(HARMLESS_PAUSE_SHARE) {
                return Ok(result);
            }
        }
        work()
    }
}

/// Runs solvers one after the other, for one thread.
pub(crate) struct Runner<'a> {
    pub(crate) shared: &'a SingleRuns<'a>,
    pub(crate) settings: &'a Settings,
    /// The processes that wait for another formula, each with how many it has had.
    idle: HashMap<String, (Process, usize)>,
}

/// What the check of a model found.
pub(crate) enum Checked {
    /// With the name of the checker.
    Decided(ModelValidity, String),
    /// With the reason.
    Undecided(String),
}

impl<'a> Runner<'a> {
    pub(crate) fn new(shared: &'a SingleRuns<'a>, settings: &'a Settings) -> Self {
        Runner { shared, settings, idle: HashMap::default() }
    }

    /// All fields of the run but `formula` and `repetition`.
    pub(crate) fn run(&mut self, solver: &Solver, problem: &Problem) -> Result<Run> {
        let started = now();
        let reply = self.shared.without_pause(|| self.reply(solver, problem))?;
        let (answer, rest) = answer_of(&reply);
        let model = (answer == Answer::Sat).then(|| problem.read_model(rest, problem.input));
        let shown = match &model {
            Some(Some((_, length))) => &rest[*length..],
            _ => &reply.stdout,
        };
        let mut run = self.record(solver, &reply, answer, shown);
        (run.started, run.input, run.input_sha256) = (started, Some(problem.input), Some(problem.digest()));
        match model {
            None => {}
            Some(None) => run.why_unchecked = Some(format!("{} gave no model that we can read", solver.name)),
            Some(Some((model, length))) => {
                run.model = Some(String::from_utf8_lossy(rest[..length].trim_ascii()).into());
                (run.model_check, run.model_checker, run.why_unchecked) = match self.check(solver, &model)? {
                    Checked::Decided(validity, checker) => (Some(validity), Some(checker), None),
                    Checked::Undecided(why) => (Some(ModelValidity::Undecided), None, Some(why)),
                };
            }
        }
        Ok(run)
    }

    /// A run with only its settings.
    pub(crate) fn blank(&self, solver: &Solver) -> Run {
        let limits = self.settings.limits();
        Run {
            run: format!("{:016x}", rand::random::<u64>()),
            solver: solver.name.clone(),
            version: solver.version.clone(),
            arguments: solver.arguments_text(),
            rlimit: self.settings.rlimit,
            time_limit: Some(limits.seconds),
            cpu_limit: limits.cpu_seconds,
            memory_limit: Some(limits.memory_mib.into()),
            host: Some(gethostname::gethostname().to_string_lossy().into()),
            ..Run::default()
        }
    }

    /// A run with the settings, the measurements and the output. `stdout` is the part of it that is worth keeping.
    pub(crate) fn record(&self, solver: &Solver, reply: &Reply, result: Answer, stdout: &[u8]) -> Run {
        let limits = self.settings.limits();
        let ending = match reply.end {
            End::Flood => "stopped: more than 64 MiB of output".into(),
            End::CpuTimeout => "stopped at the limit on CPU time".into(),
            End::Exited(status) if result == Answer::Error || reply.signal().is_some() => status.to_string(),
            _ => String::new(),
        };
        let mut output = vec![tail(stdout), tail(&reply.stderr), ending];
        output.retain(|part| !part.is_empty());
        let seconds = reply.seconds.min(limits.seconds);
        Run {
            result,
            seconds: Some(seconds),
            cpu_seconds: reply.cpu_seconds,
            peak_memory: reply.peak_memory.map(|bytes| bytes as i64),
            starved: reply.end == End::Timeout
                && reply.cpu_seconds.is_some_and(|cpu| cpu < FAIR_CPU_SHARE * seconds),
            signal: reply.signal().map(i64::from),
            output: Some(output.join("\n")),
            stats: statistics(solver, reply),
            ..self.blank(solver)
        }
    }

    fn reply(&mut self, solver: &Solver, problem: &Problem) -> Result<Reply> {
        let (SingleRuns { launcher, progress, .. }, settings) = (self.shared, self.settings);
        if let Some(built_in) = solver.built_in {
            return built_in.reply(problem, settings, progress);
        }
        if let Some(reply) = self.reply_of_reused(solver, problem)? {
            return Ok(reply);
        }
        let arguments = solver.all_arguments(settings.rlimit, problem.changes_scope);
        let reply = launcher.run(
            &solver.binary,
            &arguments,
            &solver.readable(problem.script()),
            settings.limits(),
            progress,
        )?;
        self.wait_if_terminated(&reply).map(|()| reply)
    }

    /// A scheduler that ends a job may signal the solver just before us, and that is no crash.
    pub(crate) fn wait_if_terminated(&self, reply: &Reply) -> Result<()> {
        if reply.signal() == Some(libc::SIGTERM) {
            std::thread::sleep(Duration::from_millis(500));
        }
        Ok(self.shared.progress.go_on()?)
    }

    /// `None` if a fresh process must run: a fault in a reused one may stem from an earlier formula.
    fn reply_of_reused(&mut self, solver: &Solver, problem: &Problem) -> Result<Option<Reply>> {
        // A deterministic limit counts over the life of a process.
        let may_reuse = self.settings.reuse && solver.reusable && self.settings.rlimit.is_none();
        if !may_reuse
            || problem.text.len() > MOST_REUSED_BYTES
            || problem.changes_scope
            || problem.sets_options()
        {
            return Ok(None);
        }
        let (mut process, uses) = match self.idle.remove(&solver.name) {
            Some(idle) => idle,
            None => (self.shared.launcher.start(&solver.binary, &solver.all_arguments(None, false))?, 0),
        };
        let reset = if uses > 0 { "(reset)\n" } else { "" };
        let script = [
            reset.as_bytes(),
            &solver.readable(problem.script()),
            format!("(echo \"{MARKER}\")\n").as_bytes(),
        ]
        .concat();
        let mut reply = process.exchange(
            &script,
            Some(ends_with_marker),
            self.settings.limits(),
            self.shared.progress,
        )?;
        match (answer_of(&reply).0, reply.end) {
            (Answer::Sat | Answer::Unsat | Answer::Unknown, End::Replied) => {
                reply.stdout.truncate(memchr::memrchr(b'\n', reply.stdout.trim_ascii_end()).unwrap_or(0));
                self.idle
                    .extend((uses + 1 < MOST_REUSES).then(|| (solver.name.clone(), (process, uses + 1))));
            }
            (Answer::Timeout, _) => {}
            _ => return Ok(None),
        }
        Ok(Some(reply))
    }

    /// Asks the evaluator, and where that cannot tell, a second solver.
    pub(crate) fn check(&self, solver: &Solver, model: &Model) -> Result<Checked> {
        let why = match model.check() {
            ModelCheck::Valid => return Ok(Checked::Decided(ModelValidity::Valid, Run::EVALUATOR.into())),
            ModelCheck::Invalid => {
                return Ok(Checked::Decided(ModelValidity::Invalid, Run::EVALUATOR.into()));
            }
            ModelCheck::Uncheckable(why) => return Ok(Checked::Undecided(why.into())),
            ModelCheck::Open(why) => why,
        };
        let SingleRuns { launcher, verifiers, progress, .. } = self.shared;
        let others: Vec<&Solver> =
            verifiers.iter().filter(|verifier| verifier.version != solver.version).collect();
        if others.is_empty() {
            return Ok(Checked::Undecided(format!(
                "{why}, and no second solver is chosen or among `verifiers`"
            )));
        }
        let script = model.script();
        for (verifier, script) in others.into_iter().zip(script.iter().cycle()) {
            let arguments = verifier.all_arguments(None, false);
            let reply = launcher.run(
                &verifier.binary,
                &arguments,
                &verifier.readable(script.clone().into()),
                self.settings.limits(),
                progress,
            )?;
            let validity = match answer_of(&reply).0 {
                Answer::Sat if model.is_whole() => ModelValidity::Valid,
                Answer::Unsat => ModelValidity::Invalid,
                _ => continue,
            };
            return Ok(Checked::Decided(validity, verifier.name.clone()));
        }
        Ok(Checked::Undecided(format!("{why}, and no second solver could tell")))
    }
}

/// Some solvers echo a string with its quotes.
fn ends_with_marker(output: &[u8]) -> bool {
    let line = output.strip_suffix(b"\n").unwrap_or_default();
    line.strip_suffix(b"\"").unwrap_or(line).ends_with(MARKER.as_bytes())
}

fn tail(output: &[u8]) -> String {
    String::from_utf8_lossy(output[output.len().saturating_sub(TAIL)..].trim_ascii()).into_owned()
}

/// What the solver's patterns capture, each at its last match.
fn statistics(solver: &Solver, reply: &Reply) -> BTreeMap<String, f64> {
    let captured = |pattern: &regex::Regex, output: &[u8]| {
        let text = String::from_utf8_lossy(output);
        let number = pattern.captures_iter(&text).last()?.get(1)?.as_str().trim().parse::<f64>().ok();
        number.filter(|number| number.is_finite())
    };
    let statistic = |(name, pattern): &(String, _)| {
        Some((name.clone(), captured(pattern, &reply.stdout).or_else(|| captured(pattern, &reply.stderr))?))
    };
    solver.stats.iter().filter_map(statistic).collect()
}
