//! Reads what a solver prints, line by line as it comes, and finds the answer to each query.

use std::ops::Range;

use indexmap::IndexSet;
use results::Answer;

use crate::process::Listener;
use crate::script::{Feed, MARKER, Stretch};

/// After a fault the solver has this many seconds to finish its message, or to die of a signal.
const SECONDS_AFTER_FAULT: f64 = 0.5;

/// A complaint is kept with at most this many of its bytes.
const COMPLAINT_BYTES: usize = 300;

/// The answer to one query.
#[derive(Debug, Clone)]
pub(crate) struct Said {
    pub(crate) answer: Answer,
    /// When it came, in seconds since the start.
    pub(crate) at: f64,
    /// Where the output stands that follows it, up to the next answer or marker.
    pub(crate) sequel: Range<usize>,
}

/// When the solver gets the next commands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pace {
    AtOnce,
    /// Once it has answered the query before them.
    QueryByQuery,
    /// At once, and its input stays open for another script.
    Reused,
}

/// An error or an `unsupported` before the last answer, where no marker says which command it is about.
pub(crate) struct Complaint {
    pub(crate) text: String,
    pub(crate) answers_before: usize,
}

/// What has been made of the output so far.
#[derive(Default)]
pub(crate) struct Findings {
    pub(crate) said: Vec<Said>,
    /// The settings that the solver has refused, each with its message.
    pub(crate) refusals: IndexSet<String>,
    /// How many complaints those were.
    pub(crate) refused: usize,
    pub(crate) complaints: Vec<Complaint>,
    /// Why no later answer would be of the author's problem.
    pub(crate) fault: Option<String>,
}

pub(crate) struct Transcript<'a> {
    feed: &'a Feed,
    pace: Pace,
    query_limit: Option<f64>,
    /// The input is closed after so many seconds, so that the solver ends of itself.
    pub(crate) last_call: Option<f64>,
    seconds: f64,
    pub(crate) findings: Findings,
    /// Where the line starts that is not complete yet, and how far we have looked for its end.
    line_start: usize,
    searched: usize,
    /// What the last marker has announced.
    stretch: Option<&'a Stretch>,
    /// An error message goes on in the next line.
    is_in_error: bool,
    /// The sequel of the last answer has not ended.
    is_in_sequel: bool,
    /// How many queries the solver can have seen.
    asked: usize,
    fault_at: Option<f64>,
    has_ended: bool,
}

/// What follows [`MARKER`] in a line that echoes one. Some solvers echo a string with its quotes.
pub(crate) fn marker_in(line: &[u8]) -> Option<&str> {
    let line = line.trim_ascii();
    let unquoted = line.strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\"")).unwrap_or(line);
    std::str::from_utf8(unquoted.strip_prefix(MARKER.as_bytes())?).ok()
}

impl<'a> Transcript<'a> {
    pub(crate) fn new(feed: &'a Feed, pace: Pace, query_limit: Option<f64>) -> Self {
        Transcript {
            feed,
            pace,
            query_limit,
            last_call: None,
            seconds: 0.0,
            findings: Findings::default(),
            line_start: 0,
            searched: 0,
            stretch: None,
            is_in_error: false,
            is_in_sequel: false,
            asked: 0,
            fault_at: None,
            has_ended: false,
        }
    }

    fn queries(&self) -> usize {
        self.feed.query_ends.len()
    }

    fn fail(&mut self, why: String, seconds: f64) {
        self.findings.fault = Some(why);
        self.fault_at = Some(seconds);
    }

    fn hear_line(&mut self, output: &[u8], bytes: Range<usize>, seconds: f64) {
        let line = output[bytes.clone()].trim_ascii();
        if let Some(marker) = marker_in(line) {
            return self.hear_marker(marker, seconds);
        }
        let answer = std::str::from_utf8(line).ok().and_then(Answer::named);
        if self.findings.fault.is_some() {
            return;
        } else if self.is_in_error {
            self.is_in_error = !line.ends_with(b"\")");
        } else if line.starts_with(b"(error") || line == b"unsupported" {
            self.is_in_error = line.contains(&b'"') && !line.ends_with(b"\")");
            self.hear_complaint(line, seconds);
        } else if let Some(answer) = answer.filter(|&answer| answer != Answer::Error)
            && self.hear_answer(answer, bytes.end, seconds)
        {
            return;
        }
        if let Some(last) = self.findings.said.last_mut().filter(|_| self.is_in_sequel) {
            last.sequel.end = bytes.end;
        }
    }

    fn hear_marker(&mut self, marker: &str, seconds: f64) {
        if let Some(&Stretch::Query(position)) = self.stretch
            && position >= self.findings.said.len()
            && self.findings.fault.is_none()
        {
            self.fail(format!("it gave no answer to query {}", position + 1), seconds);
        }
        self.is_in_error = false;
        self.is_in_sequel = false;
        self.has_ended |= marker == "end";
        self.stretch = marker.parse().ok().and_then(|number: usize| self.feed.stretches.get(number));
    }

    /// z3 skips a command that it refuses and answers all the same. That is harmless only if the command is a setting.
    fn hear_complaint(&mut self, line: &[u8], seconds: f64) {
        let text = String::from_utf8_lossy(&line[..line.len().min(COMPLAINT_BYTES)]).into_owned();
        let answers_before = self.findings.said.len();
        match self.stretch {
            _ if self.has_all_answers() => {}
            Some(Stretch::Query(position)) if *position < answers_before => {}
            Some(Stretch::Setting(command)) => {
                self.findings.refusals.insert(format!("{command}: {}", message_of(&text)));
                self.findings.refused += 1;
            }
            None if self.feed.has_settings => {
                self.findings.complaints.push(Complaint { text, answers_before })
            }
            _ => self.fail(text, seconds),
        }
    }

    /// Says whether the word is the answer to the next query.
    fn hear_answer(&mut self, answer: Answer, end: usize, seconds: f64) -> bool {
        let answered = self.findings.said.len();
        let is_repeated = self.findings.said.last().is_some_and(|last| last.answer == answer);
        let is_due = match self.stretch {
            // A solver that reaches a limit of its own says so wherever it is.
            _ if matches!(answer, Answer::Timeout | Answer::Memout) => answered < self.queries(),
            Some(&Stretch::Query(position)) if position < answered && !is_repeated => {
                self.findings.said.pop();
                self.fail(format!("it gave two different answers to query {answered}"), seconds);
                false
            }
            Some(&Stretch::Query(position)) => position == answered,
            _ if !self.feed.stretches.is_empty() => false,
            _ if answered < self.asked => true,
            _ if self.queries() < 2 || (is_repeated && answered < self.queries()) => false,
            _ => {
                self.findings.said.clear();
                self.fail("it gave more answers than it was asked for, and cannot `echo`".into(), seconds);
                false
            }
        };
        if is_due {
            self.findings.said.push(Said { answer, at: seconds, sequel: end..end });
            self.is_in_sequel = true;
        }
        is_due
    }

    fn has_given_up(&self) -> bool {
        self.findings.said.last().is_some_and(|last| matches!(last.answer, Answer::Timeout | Answer::Memout))
    }
}

/// The start of an error without its wrapping and its place, which differs from file to file.
fn message_of(complaint: &str) -> &str {
    let message = complaint.strip_prefix("(error \"").unwrap_or(complaint).trim_end_matches("\")");
    let after_place = message.strip_prefix("line ").and_then(|rest| rest.split_once(": "));
    after_place.map_or(message, |(_, rest)| rest)
}

impl Listener for Transcript<'_> {
    fn hear(&mut self, output: &[u8], is_all: bool, seconds: f64) {
        self.seconds = seconds;
        // Lines that come together were all printed before the next query was sent.
        self.asked = match self.pace {
            Pace::QueryByQuery => self.queries().min(self.findings.said.len() + 1),
            Pace::AtOnce | Pace::Reused => self.queries(),
        };
        let searched = std::mem::replace(&mut self.searched, output.len());
        for offset in memchr::memchr_iter(b'\n', &output[searched..]) {
            let line = self.line_start..searched + offset + 1;
            self.line_start = line.end;
            self.hear_line(output, line, seconds);
        }
        if is_all && self.line_start < output.len() {
            self.hear_line(output, self.line_start..output.len(), seconds);
        }
    }

    fn sendable(&self) -> Option<usize> {
        match self.pace {
            _ if self.findings.fault.is_some() || self.has_given_up() => None,
            _ if self.last_call.is_some_and(|last_call| self.seconds > last_call) => None,
            Pace::QueryByQuery if !self.has_all_answers() => {
                Some(self.feed.query_ends[self.findings.said.len()])
            }
            _ => Some(self.feed.text.len()),
        }
    }

    fn has_more_to_send(&self) -> bool {
        self.pace == Pace::Reused || (self.pace == Pace::QueryByQuery && !self.has_all_answers())
    }

    fn deadline(&self) -> Option<f64> {
        let last_answer = self.findings.said.last().map_or(0.0, |last| last.at);
        self.fault_at.map(|at| at + SECONDS_AFTER_FAULT).or(self.query_limit.map(|limit| last_answer + limit))
    }

    fn has_all_answers(&self) -> bool {
        self.queries() > 0 && self.findings.said.len() == self.queries()
    }

    fn has_heard_enough(&self) -> bool {
        self.has_ended
    }
}

#[cfg(test)]
mod tests {
    use smtlib::script::Outline;

    use super::*;
    use crate::script::Recipe;

    /// Its stretches are the option, a query, the assertion and a query.
    const SCRIPT: &[u8] = b"(set-option :new 1)(check-sat)(assert false)(check-sat)";

    /// The findings where `output` has `#` for a marker, and comes byte by byte.
    fn findings(output: &str) -> (Vec<&'static str>, Findings) {
        let recipe = Recipe { has_markers: output.contains('#'), ..Recipe::default() };
        let feed = Feed::of(SCRIPT, Outline::of(SCRIPT), recipe);
        let mut transcript = Transcript::new(&feed, Pace::AtOnce, None);
        let output = output.replace('#', MARKER);
        for length in 1..=output.len() {
            transcript.hear(&output.as_bytes()[..length], length == output.len(), 0.0);
        }
        (transcript.findings.said.iter().map(|said| said.answer.name()).collect(), transcript.findings)
    }

    #[test]
    fn an_answer_that_is_repeated_or_not_asked_for_shifts_no_other() {
        assert_eq!(findings("#0\nsat\n#1\nsat\nsat\n\"#2\"\nunknown\n#3\nunsat").0, ["sat", "unsat"]);
    }

    #[test]
    fn answers_that_cannot_be_told_apart_are_void() {
        for output in ["sat\nsat\nunsat\n", "#0\n#1\nsat\nunsat\n#2\n#3\nunsat\n", "#0\n#1\n#2\n#3\nunsat\n"]
        {
            let (answers, findings) = findings(output);
            assert!(answers.is_empty() && findings.fault.is_some(), "{output}");
        }
    }

    #[test]
    fn a_refused_setting_is_kept_and_a_refused_assertion_voids_what_follows() {
        let (answers, findings) = findings(
            "#0\n(error \"line 1 column 9: no such option\nunsat\n\")\n#1\nsat\n#2\n(error \"no\")\n#3\nsat\n",
        );
        assert_eq!(answers, ["sat"]);
        assert_eq!(Vec::from_iter(findings.refusals), ["(set-option :new 1): no such option"]);
        assert_eq!(findings.fault.as_deref(), Some("(error \"no\")"));
    }
}
