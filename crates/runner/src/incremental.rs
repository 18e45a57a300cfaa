//! One process for a whole script. The solver never sees a command before it has answered the query before it.

use results::{Answer, Mode, ModelValidity, QueryRun, Run};
use smtlib::{Formula, Model, script};

use crate::answer::{answer_of, has_answer};
use crate::process::{End, Limits, Reply};
use crate::run::{Checked, Runner};
use crate::{Result, Script, Solver, now};

/// The result of a run over all queries: the first answer that decides nothing, or else the last answer.
pub(crate) fn result_of(queries: &[QueryRun]) -> Answer {
    let undecided = queries.iter().find(|query| !query.result.is_decided());
    undecided.or(queries.last()).map_or(Answer::Unknown, |query| query.result)
}

fn has_list(output: &[u8]) -> bool {
    let is_refusal = output.trim_ascii() == b"unsupported";
    output.ends_with(b"\n") && (is_refusal || script::commands(output).next().is_some())
}

impl Runner<'_> {
    pub(crate) fn run_incrementally(&self, solver: &Solver, script: &Script) -> Result<Run> {
        self.shared.without_pause(|| self.converse(solver, script))
    }

    /// The conversation ends at a crash, a limit or an error, since later answers would be of another problem.
    fn converse(&self, solver: &Solver, script: &Script) -> Result<Run> {
        let (settings, started, limits) = (self.settings, now(), self.settings.limits());
        let timeline = settings.check_models.then(|| script.formula.timeline());
        // The text is cut up before the clock starts.
        let pieces: Vec<_> =
            script::pieces(&solver.readable(script.text.clone()), settings.check_models).collect();
        let mut process =
            self.shared.launcher.start(&solver.binary, &solver.all_arguments(settings.rlimit, true))?;
        process.measures_each = false;
        let mut total = Reply {
            end: End::Replied,
            stdout: Vec::new(),
            stderr: Vec::new(),
            seconds: 0.0,
            cpu_seconds: Some(0.0),
            peak_memory: None,
        };
        let (mut queries, mut why_unchecked) = (Vec::new(), None);
        for (index, piece) in pieces.iter().enumerate() {
            let left = Limits {
                seconds: (limits.seconds - total.seconds)
                    .clamp(0.0, settings.query_timeout.unwrap_or(f64::INFINITY)),
                cpu_seconds: limits.cpu_seconds.zip(total.cpu_seconds).map(|(limit, used)| limit - used),
                ..limits
            };
            let reply = process.exchange(&piece.text, Some(has_answer), left, self.shared.progress)?;
            let mut query = QueryRun {
                query: index as i64 + 1,
                result: answer_of(&reply).0,
                seconds: reply.seconds.min(left.seconds),
                ..QueryRun::default()
            };
            let mut goes_on =
                reply.end == End::Replied && (query.result.is_decided() || query.result == Answer::Unknown);
            total.add(reply);
            if goes_on
                && query.result == Answer::Sat
                && let Some(timeline) = &timeline
            {
                let asked =
                    process.exchange(b"(get-model)\n", Some(has_list), limits, self.shared.progress)?;
                let checked = self.check_reply(
                    solver,
                    &script.formula.excerpt(&timeline.terms_at(index)),
                    &asked.stdout,
                )?;
                query.model_check = Some(match checked {
                    Checked::Decided(validity, _) => validity,
                    Checked::Undecided(why) => {
                        why_unchecked = Some(why);
                        ModelValidity::Undecided
                    }
                });
                (goes_on, total.end) = (asked.end == End::Replied, asked.end);
            }
            queries.push(query);
            if !goes_on {
                break;
            }
        }
        self.wait_if_terminated(&total)?;
        let is_cut_short = queries.len() < pieces.len();
        // A solver that dies after an answer leaves the next query unanswered.
        if is_cut_short
            && queries.last().is_some_and(|last| last.result.is_decided() || last.result == Answer::Unknown)
        {
            total.stdout.clear();
            queries.push(QueryRun {
                query: queries.len() as i64 + 1,
                result: answer_of(&total).0,
                ..QueryRun::default()
            });
        }
        let ending =
            queries.last().map(|last| last.result).filter(|_| is_cut_short || total.end != End::Replied);
        let result = ending.filter(|ending| !ending.is_decided()).unwrap_or_else(|| result_of(&queries));
        let run = self.record(solver, &total, result, &total.stdout);
        Ok(Run {
            started,
            mode: Mode::Incremental,
            input: Some(script.input),
            input_sha256: Some(hex::encode(files::sha256(&script.text))),
            query_limit: settings.query_timeout,
            checks_models: settings.check_models,
            model_check: queries.iter().filter_map(|query| query.model_check).max(),
            why_unchecked,
            queries,
            ..run
        })
    }

    /// Checks the model in `reply` against the query `alone`.
    fn check_reply(&self, solver: &Solver, alone: &Formula, reply: &[u8]) -> Result<Checked> {
        match Model::read(reply, alone, |symbol| alone.symbol(symbol).name.clone()) {
            Some((model, _)) if !reply.trim_ascii().starts_with(b"(error") => self.check(solver, &model),
            _ => Ok(Checked::Undecided(format!("{} gave no model that we can read", solver.name))),
        }
    }
}

impl Reply {
    /// Adds the measurements of a later exchange with the same process, and takes its ending and its output.
    fn add(&mut self, later: Reply) {
        *self = Reply {
            seconds: self.seconds + later.seconds,
            cpu_seconds: self.cpu_seconds.zip(later.cpu_seconds).map(|(before, more)| before + more),
            peak_memory: self.peak_memory.max(later.peak_memory),
            ..later
        };
    }
}
