//! What a solver says of its own work: the figures of z3 and cvc5, and what the patterns of `conf.yml` capture.

use std::collections::BTreeMap;

use smtlib::script;

use crate::Solver;
use crate::reply::Conversation;
use crate::solver::Make;

/// The command with which `solver` is asked after its last answer, if we can read its reply.
pub(crate) fn request(solver: &Solver) -> Option<&'static str> {
    matches!(solver.banner.make, Make::Z3 | Make::Cvc5).then_some("(get-info :all-statistics)")
}

/// z3 writes `(:name 1 ...)`, and cvc5 `(:all-statistics (("name" 1) ("name" 2ms) ...))`. cvc5 lists hundreds that are
/// zero, and those are left out, as z3 does.
fn read(reply: &[u8]) -> Vec<(String, f64)> {
    let figure = |pair: &[&[u8]]| {
        let name = pair[0].strip_prefix(b":").or_else(|| pair[0].strip_prefix(b"\"")?.strip_suffix(b"\""))?;
        let value = str::from_utf8(pair[1]).ok()?;
        let (number, unit) = value.strip_suffix("ms").map_or((value, 1.0), |number| (number, 1000.0));
        let number = number.parse::<f64>().ok().filter(|number| number.is_finite() && *number != 0.0)?;
        Some((String::from_utf8_lossy(name).into(), number / unit))
    };
    script::tokens(reply).unwrap_or_default().windows(2).filter_map(figure).collect()
}

/// Moves the reply to the request from the output to the statistics.
pub(crate) fn take_reply(conversation: &mut Conversation) {
    let Conversation { reply, findings, queries, statistics, .. } = conversation;
    let Some(last) = findings.said.get_mut(queries.saturating_sub(1)) else { return };
    let sequel = &reply.stdout[last.sequel.clone()];
    let first = script::commands(sequel).next();
    if let Some((_, list)) = first.filter(|(_, list)| sequel[list.clone()].starts_with(b"(:")) {
        let end = list.end + usize::from(sequel.get(list.end) == Some(&b'\n'));
        *statistics = read(&sequel[list.clone()]);
        reply.stdout.drain(last.sequel.start + list.start..last.sequel.start + end);
        last.sequel.end -= end - list.start;
    }
}

pub(crate) fn of(solver: &Solver, conversation: &Conversation) -> BTreeMap<String, Vec<f64>> {
    let mut all: BTreeMap<String, Vec<f64>> =
        conversation.statistics.iter().map(|(name, value)| (name.clone(), vec![*value])).collect();
    for (name, pattern) in &solver.stats {
        let mut values = Vec::new();
        for output in [&conversation.reply.stdout, &conversation.reply.stderr] {
            let number = |found: regex::Captures| found.get(1)?.as_str().trim().parse::<f64>().ok();
            values.extend(
                pattern
                    .captures_iter(&String::from_utf8_lossy(output))
                    .filter_map(number)
                    .filter(|number| number.is_finite()),
            );
        }
        if !values.is_empty() {
            all.insert(name.clone(), values);
        }
    }
    all
}
