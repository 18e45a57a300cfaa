//! What a strict reader of SMT-LIB would refuse in a script: sorts, the stated logic, names and scopes.

mod logic;
mod submission;

use std::fmt;

use crate::dialect::Dialect;
use crate::error::{Cause, LineCounter, ReadError};
use crate::lexer::{Lexer, Token, excerpt, without_bom};
use crate::reader::{Options, Reader};

/// Which rules a script has to keep.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rules {
    Standard,
    /// Also SMT-LIB's rules for the header of a benchmark.
    Submission,
}

/// One fault of a script.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub fault: ReadError,
    /// The start of the term or the command at fault, on one line. It is empty for a fault of the whole file.
    pub term: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.term.as_str() {
            "" => write!(out, "{}", self.fault),
            term => write!(out, "{}, in `{term}`", self.fault),
        }
    }
}

/// Where a fault lies: at a byte offset, or in the file as a whole.
type Located = (Option<usize>, Cause);

/// The findings, the first of each kind, in the order of the file. An error if the script cannot be read at all.
pub fn check(file: &[u8], dialect: Dialect, rules: Rules) -> Result<Vec<Finding>, Finding> {
    let text = without_bom(file);
    let mut lines = LineCounter::default();
    let mut locate = |(at, cause): Located| Finding {
        fault: lines.locate(text, at.unwrap_or(0), cause),
        term: at.map(|at| start_of_term(&text[at..])).unwrap_or_default(),
    };
    let reader = Reader::script(text, Options { keeps_positions: true, ..Options::of(dialect) });
    let reader = reader.map_err(|fault| {
        let (at, cause) = *fault.0;
        let finding = locate((Some(at), cause));
        let shows_term = matches!(finding.fault.cause, Cause::IllSorted(_) | Cause::Arity { .. });
        if shows_term { finding } else { Finding { term: String::new(), ..finding } }
    })?;

    let mut findings: Vec<Located> =
        reader.findings.iter().map(|(at, cause)| (Some(*at), cause.clone())).collect();
    if text.len() != file.len() {
        findings.push((None, Cause::Lenient("the file starts with a byte order mark".into())));
    }
    findings.extend(open_named_term(&reader));
    findings.extend(logic::findings(&reader.formula, &reader.positions, text));
    if rules == Rules::Submission {
        findings.extend(submission::findings(&reader.formula, text));
    }
    findings.sort_by_key(|&(at, _)| at);
    Ok(findings.into_iter().map(locate).collect())
}

fn open_named_term(Reader { formula, positions, .. }: &Reader) -> Option<Located> {
    let is_closed = (!formula.labels.is_empty()).then(|| formula.closed_nodes())?;
    let open = formula.labels.iter().filter(|(id, _)| !is_closed[id.index()]);
    let first = open.flat_map(|(_, labels)| labels).filter_map(|label| label.name).min()?;
    Some((
        Some(positions.symbols[first.index()]),
        Cause::Nonstandard("a named term has a bound variable".into()),
    ))
}

/// The first tokens of the term at the start of `text`.
fn start_of_term(text: &[u8]) -> String {
    const LONGEST: usize = 72;
    let mut lexer = Lexer::new(text);
    let mut shown = String::new();
    let mut depth = 0_usize;
    while let Ok(token) = lexer.next() {
        if shown.len() > LONGEST {
            return shown + " ...";
        }
        if !(shown.is_empty() || shown.ends_with('(') || token == Token::Close) {
            shown.push(' ');
        }
        shown += &excerpt(&text[lexer.start..lexer.position]);
        depth = match token {
            Token::Open => depth + 1,
            Token::Close => depth.saturating_sub(1),
            Token::End => 0,
            _ => depth,
        };
        if depth == 0 {
            break;
        }
    }
    shown
}
