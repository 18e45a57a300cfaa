//! What a strict reader of SMT-LIB 2.6 would refuse in a script, with smt2parser as a second opinion.

use smt2parser::CommandStream;
use smt2parser::concrete::SyntaxBuilder;

use super::dialect::Dialect;
use super::error::{Cause, Fault, ReadError};
use super::formula::Command;
use super::lexer::{Lexer, Token, without_bom};
use super::reader::Reader;

/// smt2parser drops its terms by recursion, so it is asked only up to this depth, and on a stack that holds it.
const SECOND_OPINION_DEPTH: usize = 50_000;
const SECOND_OPINION_STACK: usize = 256 << 20;

/// The findings, the first of each kind, in the order of the file. An error if the script cannot be read at all.
pub(crate) fn check(file: &[u8], dialect: Dialect) -> Result<Vec<ReadError>, ReadError> {
    let text = without_bom(file);
    let reader = Reader::script(text, dialect)?;
    let mut findings = reader.leniences;
    let mut find = |what: String| findings.push((0, Cause::Lenient(what)));
    if text.len() != file.len() {
        find("the file starts with a byte order mark".into());
    }
    let formula = reader.formula;
    match (formula.logic.as_deref(), formula.needed_logic()) {
        (None, needed) => find(format!("there is no `set-logic`; {needed} would do")),
        (Some(stated), needed @ ("QF_S" | "QF_SLIA")) if stated != "ALL" && !stated.contains('S') => {
            find(format!("the logic {stated} has no strings; {needed} would do"));
        }
        (Some("QF_S"), needed)
            if formula
                .reachable(formula.roots())
                .iter()
                .any(|&id| formula.op(id).family() == super::Family::Ints) =>
        {
            find(format!("the logic QF_S has no arithmetic; {needed} would do"));
        }
        _ => {}
    }
    let assertions = formula.commands.iter().filter(|command| matches!(command, Command::Assert(_))).count();
    findings.extend(second_opinion(text, assertions).map_err(|fault| fault.locate(text))?);
    findings.sort_by_key(|&(at, _)| at);
    Ok(findings.into_iter().map(|(at, cause)| cause.at(at).locate(text)).collect())
}

/// Gives smt2parser one command at a time: it stops silently at a token it does not know, and this shows where.
fn second_opinion(text: &[u8], assertions: usize) -> Result<Option<(usize, Cause)>, Fault> {
    let mut commands = Vec::new();
    let (mut lexer, mut depth, mut start) = (Lexer::new(text), 0, 0);
    loop {
        match lexer.next()? {
            Token::End => break,
            Token::Open if depth == SECOND_OPINION_DEPTH => {
                let what = format!("was not asked: terms nest deeper than {SECOND_OPINION_DEPTH} levels");
                return Ok(Some((lexer.start, Cause::SecondOpinion(what))));
            }
            Token::Open => (start, depth) = (if depth == 0 { lexer.start } else { start }, depth + 1),
            Token::Close if depth == 1 => {
                commands.push((start, standard_characters(&text[start..lexer.position])));
                depth = 0;
            }
            Token::Close => depth -= 1,
            _ => {}
        }
    }
    let ask = || {
        let mut found = 0;
        for (at, command) in &commands {
            match CommandStream::new(&command[..], SyntaxBuilder, None).next() {
                Some(Ok(command)) => {
                    found += usize::from(matches!(command, smt2parser::concrete::Command::Assert { .. }))
                }
                _ => return Some((*at, Cause::SecondOpinion("refuses this command".into()))),
            }
        }
        (found != assertions)
            .then(|| (0, Cause::SecondOpinion(format!("finds {found} assertions, not {assertions}"))))
    };
    Ok(stacker::grow(SECOND_OPINION_STACK, ask))
}

/// Hides from smt2parser what the standard allows and it does not: `(_ char #x41)`, and text beyond ASCII.
fn standard_characters(command: &[u8]) -> Vec<u8> {
    static UNSUPPORTED: std::sync::LazyLock<regex::bytes::Regex> = std::sync::LazyLock::new(|| {
        regex::bytes::Regex::new(r"(?-u)\(\s*_\s+char\s+#x[0-9a-fA-F]+\s*\)|[\x80-\xFF]+")
            .expect("a valid pattern")
    });
    UNSUPPORTED.replace_all(command, b"c").into_owned()
}
