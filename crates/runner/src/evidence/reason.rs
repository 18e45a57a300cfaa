//! Why a solver says `unknown`, in its own words.

use results::{Answer, Answers};
use smtlib::script;

use super::Draft;
use crate::Result;
use crate::script::{Problem, Request, Requests};
use crate::session::{Asking, Session};
use crate::solver::Solver;

const GET_REASON: Request = Request { option: None, command: "(get-info :reason-unknown)" };

/// A reason is kept with at most this many characters.
const LONGEST_REASON: usize = 200;

/// The value in a reply such as `(:reason-unknown "smt tactic failed")`.
fn read(reply: &[u8]) -> Option<String> {
    let (_, list) = script::commands(reply).next()?;
    let [keyword, value] = <[_; 2]>::try_from(script::elements(reply, list)).ok()?;
    let value = String::from_utf8_lossy(&reply[value]);
    let words = Vec::from_iter(value.trim_matches('"').split_whitespace());
    let is_reason = &reply[keyword] == b":reason-unknown" && !words.is_empty();
    is_reason.then(|| words.join(" ").chars().take(LONGEST_REASON).collect())
}

/// All queries are sent before any answer is known, so the question follows each.
pub(super) fn gather(session: &mut Session, solver: &Solver, problem: &Problem) -> Result<Draft> {
    let options = session.options;
    let all = (0..problem.outline.queries.max(1)).collect();
    let asking = Asking {
        requests: Requests::Of(GET_REASON, &all),
        query_limit: options.query_timeout,
        rlimit: options.rlimit,
        ..Asking::within(options.limits())
    };
    let (_, conversation) = session.adapt_and_converse(solver, problem, asking)?;
    let mut draft = Draft::untimed(options, solver, problem, &conversation);
    if let Answers::ByQuery(queries) = &mut draft.run.answers {
        let answered = queries.iter_mut().zip(&conversation.findings.said);
        for (query, said) in answered.filter(|(_, said)| said.answer == Answer::Unknown) {
            query.reason_unknown = read(conversation.sequel(said));
        }
    }
    Ok(draft)
}
