//! SMT-LIB's rules for the header and the end of a benchmark.

use super::Located;
use crate::error::Cause;
use crate::formula::Formula;
use crate::script::{self, CommandKind};

const CATEGORIES: [&str; 3] = ["crafted", "random", "industrial"];

pub(super) fn findings(formula: &Formula, text: &[u8]) -> Vec<Located> {
    let mut findings = Vec::new();
    let mut find = |at: Option<usize>, what: String| findings.push((at, Cause::Submission(what)));
    let header = &formula.header;
    let values = [
        (":smt-lib-version", header.version.as_deref()),
        (":source", header.credit(":source")),
        (":license", header.credit(":license")),
        (":category", header.credit(":category")),
    ];
    for (key, _) in values.iter().filter(|(_, value)| value.is_none_or(|value| value.trim().is_empty())) {
        find(None, format!("there is no `(set-info {key} ...)`"));
    }
    if header.credit(":category").is_some_and(|category| !CATEGORIES.contains(&category)) {
        find(None, "the `:category` is not \"crafted\", \"random\" or \"industrial\"".into());
    }

    let queries = script::commands(text).filter(|(kind, _)| *kind == CommandKind::Query);
    let timeline = formula.timeline();
    if let Some((_, (_, bytes))) =
        timeline.queries.iter().zip(queries).find(|(query, _)| query.status.is_none())
    {
        find(Some(bytes.start), "a query has no `:status` of sat, unsat or unknown before it".into());
    }
    if timeline.queries.is_empty() {
        find(None, "there is no `check-sat`".into());
    }
    match script::commands(text).last() {
        Some((CommandKind::Exit, _)) => {}
        last => find(last.map(|(_, bytes)| bytes.start), "the last command is not `exit`".into()),
    }
    findings
}
