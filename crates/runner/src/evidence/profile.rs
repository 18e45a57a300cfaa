//! How often z3 or cvc5 instantiates each quantifier, also in a run that does not end in time.

use std::cmp::Reverse;

use indexmap::IndexMap;
use results::{Answer, Instantiated, Purpose, Run};
use smtlib::script::{self, Layout, Quantifier};

use crate::evidence::Draft;
use crate::options::ProcessLimits;
use crate::reply::{Conversation, Pace};
use crate::session::{Asking, Session};
use crate::solver::Make;
use crate::{Problem, Result, RunOptions, Runner, Solver, Source, Trial};

/// Solvers name a quantifier by its `:qid` alone, and many may share one. So each `:qid` gets this at its end, and then
/// the position of its quantifier.
pub(super) const QID_MARK: &str = "smtquery-quantifier-";

/// With a lower `smt.qi.profile_freq`, z3 also prints running totals.
const NO_RUNNING_TOTALS: u32 = u32::MAX;

/// z3 prints its profile as it cleans up, which may take this many seconds after its last query.
const SECONDS_TO_END: f64 = 10.0;

/// A loop matters from this many instantiations on.
const INSTANTIATIONS_OF_LOOP: i64 = 1000;
/// A chain of so many instantiations suggests a loop. It takes fewer where the body shows it.
const DEEP_GENERATION: i64 = 50;
const GENERATION_OF_SHOWN_LOOP: i64 = 10;
/// Quick proofs about sequences have such chains too, so in a run that decides they count only with so many.
const INSTANTIATIONS_OF_LOOP_IN_PROOF: i64 = 10_000;

/// By the names that the solver has for the quantifiers.
type Profile = IndexMap<String, Instantiated>;

/// The name, the number of instantiations and the highest generation in one line of output.
fn read_line(line: &str) -> Option<(&str, i64, Option<i64>)> {
    if let Some(of_cvc5) = line.strip_prefix("(num-instantiations ") {
        let (name, count) = of_cvc5.strip_suffix(')')?.rsplit_once(' ')?;
        // It prints a quantifier of its own making whole.
        return Some((
            if name.starts_with('(') { "(unnamed)" } else { name.trim_matches('|') },
            count.parse().ok()?,
            None,
        ));
    }
    // Between the count and the generation, newer versions of z3 have two more figures. The last is a cost.
    let line = line.strip_prefix("[quantifier_instances] ")?;
    let from_mark = &line[line.rfind(QID_MARK).unwrap_or(0)..];
    let fields: Vec<&str> = from_mark.split(" : ").map(str::trim).collect();
    let [name, count, .., generation, _] = fields[..] else { return None };
    Some((name.trim_matches('|'), count.parse().ok()?, generation.parse().ok()))
}

fn sign_of_loop(row: &Instantiated, quantifier: &Quantifier, text: &[u8], result: Answer) -> Option<String> {
    let is_busy = row.instantiations >= INSTANTIATIONS_OF_LOOP;
    let is_costly =
        is_busy && (!result.is_decided() || row.instantiations >= INSTANTIATIONS_OF_LOOP_IN_PROOF);
    let is_chained = row.generation.is_none_or(|generation| generation >= GENERATION_OF_SHOWN_LOOP);
    match (is_busy && is_chained).then(|| quantifier.term_that_feeds_it(text)).flatten() {
        Some(term) => {
            let term =
                Vec::from_iter(String::from_utf8_lossy(term).split_whitespace().map(String::from)).join(" ");
            Some(format!(
                "its body has {}, which matches its pattern again",
                String::from_iter(term.chars().take(80))
            ))
        }
        None => row
            .generation
            .filter(|&generation| is_costly && generation >= DEEP_GENERATION)
            .map(|generation| format!("a chain of {generation} instantiations led to it")),
    }
}

/// A row for each name that the solver has reported, which it does once for each scope or round. `order` has the
/// position in `quantifiers` of each that the solver got.
fn read(output: &str, quantifiers: &[Quantifier], order: &[usize], text: &[u8]) -> Profile {
    let mut rows = Profile::new();
    for (name, count, generation) in output.lines().filter_map(read_line) {
        let row = rows.entry(name.into()).or_insert_with(|| {
            let position = marked_position(name).and_then(|position| order.get(position).copied());
            let quantifier = position.map(|position| &quantifiers[position]);
            let position = position.map(|position| position + 1);
            let qid = quantifier.and_then(|quantifier| quantifier.qid(text)).map(String::from_utf8_lossy);
            Instantiated {
                quantifier: match (qid, position) {
                    (Some(qid), _) => qid.into(),
                    (None, Some(position)) => format!("#{position}"),
                    (None, None) => name.into(),
                },
                position,
                line: quantifier.map(|quantifier| quantifier.line),
                instantiations: 0,
                generation: None,
                matching_loop: None,
            }
        });

        row.instantiations += count;
        row.generation = row.generation.max(generation);
    }
    rows
}

/// The position, counted from 0, of the quantifier to which [`prepared`] has given the `:qid` `name`.
pub(super) fn marked_position(name: &str) -> Option<usize> {
    name.rsplit_once(QID_MARK)?.1.trim_end_matches('|').parse::<usize>().ok()?.checked_sub(1)
}

/// The most instantiated first, with the signs of loops.
fn finished(rows: Profile, quantifiers: &[Quantifier], text: &[u8], result: Answer) -> Vec<Instantiated> {
    let mut rows: Vec<Instantiated> = rows.into_values().filter(|row| row.instantiations > 0).collect();
    for row in &mut rows {
        row.matching_loop =
            row.position.and_then(|position| sign_of_loop(row, &quantifiers[position - 1], text, result));
    }
    rows.sort_by_key(|row| (Reverse(row.instantiations), row.position));
    rows
}

/// `text` with a `:qid` of its own on each quantifier, and with no option that stands in the way of a profile.
pub(super) fn prepared(text: &[u8], milliseconds: u64) -> Vec<u8> {
    let quantifiers = &script::quantifiers(text);
    let naming = |(position, quantifier): (usize, &Quantifier)| {
        // The author's qid stays in front, since `smt.mbqi.id` chooses quantifiers by how that starts.
        let qid = String::from_utf8_lossy(quantifier.qid(text).unwrap_or_default());
        let qid = qid.replace(|c: char| c.is_control() || "|\\\"()".contains(c), "_");
        quantifier.naming(text, &format!("|{qid}{QID_MARK}{position}|"))
    };
    let mut edits: Vec<_> = (1..).zip(quantifiers).flat_map(naming).collect();
    edits.sort_by_key(|(bytes, _)| bytes.start);
    script::with_option_values(&script::spliced(text, edits), |name, value| match name {
        _ if name.ends_with("qi.profile") => Some("true".into()),
        _ if name.ends_with("qi.profile_freq") => Some(NO_RUNNING_TOTALS.to_string()),
        ":timeout" | ":tlimit_per" => {
            let stated: u64 = str::from_utf8(value).ok()?.parse().ok()?;
            (stated == 0 || stated > milliseconds).then(|| milliseconds.to_string())
        }
        _ => None,
    })
}

/// z3 prints no profile when it is killed. So the solver gets the time limit as one of its own for each query, and no
/// further query once the time is up.
fn converse(session: &mut Session, solver: &Solver, problem: &Problem) -> Result<(Conversation, String)> {
    let limits = session.options.limits();
    let milliseconds = (limits.seconds * 1000.0).ceil() as u64;
    let profiling = solver.with_further_arguments(match solver.banner.make {
        Make::Z3 => vec![
            "smt.qi.profile=true".into(),
            format!("smt.qi.profile_freq={NO_RUNNING_TOTALS}"),
            format!("-t:{milliseconds}"),
        ],
        _ => vec!["--output=inst".into(), format!("--tlimit-per={milliseconds}")],
    });
    let text = problem.script.text();
    let is_paced = problem.outline.queries > 1 && solver.can_converse();
    let asking = Asking {
        asks_for_statistics: true,
        pace: if is_paced { Pace::QueryByQuery } else { Pace::AtOnce },
        last_call: is_paced.then_some(limits.seconds),
        rlimit: session.options.rlimit,
        ..Asking::within(ProcessLimits {
            seconds: 2.0 * limits.seconds + SECONDS_TO_END,
            cpu_seconds: None,
            ..limits
        })
    };
    let (_, conversation) =
        session.adapt_and_converse(&profiling, &problem.with_text(&prepared(text, milliseconds)), asking)?;
    let output = [&conversation.reply.stdout[..], &conversation.reply.stderr].concat();
    let output = String::from_utf8_lossy(&output).into();
    Ok((conversation, output))
}

pub(super) fn gather(session: &mut Session, solver: &Solver, problem: &Problem) -> Result<Draft> {
    of_part(session, solver, problem, problem.script.text(), None, false)
}

/// The profile of `problem` with the positions and lines of `original`, of which it may be a `trial`. Solvers count over
/// a whole script, so for the last query alone the profile of all before it is taken off.
fn of_part(
    session: &mut Session,
    solver: &Solver,
    problem: &Problem,
    original: &[u8],
    trial: Option<&Trial>,
    is_of_last_query: bool,
) -> Result<Draft> {
    let quantifiers = script::quantifiers(original);
    let offsets = quantifiers.iter().map(|quantifier| quantifier.variables.start);
    let order =
        trial.map_or_else(|| (0..quantifiers.len()).collect(), |trial| trial.order(original, offsets));
    let (conversation, output) = converse(session, solver, problem)?;
    let mut rows = read(&output, &quantifiers, &order, original);
    let mut draft = Draft::untimed(session.options, solver, problem, &conversation);
    let run = &mut draft.run;
    if let Some(last) = problem.outline.queries.checked_sub(1).filter(|&last| is_of_last_query && last > 0) {
        run.result = conversation.answer_to(last);
        let text = problem.script.text();
        let history = script::spliced(text, [Layout::of(text).leaving_out_query(last)]);
        let (_, output) = converse(session, solver, &problem.with_text(&history))?;
        for (name, earlier) in read(&output, &quantifiers, &order, original) {
            if let Some(row) = rows.get_mut(&name) {
                row.instantiations -= earlier.instantiations;
                row.generation = row.generation.filter(|_| row.generation > earlier.generation);
            }
        }
        rows.retain(|_, _| conversation.findings.said.len() > last);
    }
    run.evidence.profile = finished(rows, &quantifiers, original, run.result);
    if !run.result.is_decided() && conversation.reply.seconds >= session.options.limits().seconds {
        run.result = Answer::Timeout;
    }
    Ok(draft)
}

impl Runner<'_> {
    /// A run for the profile of `source`, or of its `trial`. It is not stored.
    pub fn profile(
        &self,
        solver: &Solver,
        source: &Source,
        trial: Option<usize>,
        is_of_last_query: bool,
        options: &RunOptions,
    ) -> Result<Run> {
        let options = options.for_purpose(Purpose::Profile);
        let is_perturbed = trial.is_some();
        let trial = Trial::or_plain(trial, solver, source, &options)?;
        let Trial { solver, problem, .. } = &trial;
        let original =
            if is_perturbed { smtlib::without_bom(&source.content) } else { problem.script.text() };
        let session = &mut Session::new(self, &options);
        Ok(of_part(session, solver, problem, original, Some(&trial), is_of_last_query)?.finish())
    }
}
