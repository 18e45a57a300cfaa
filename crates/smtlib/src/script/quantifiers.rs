//! The quantifiers of a script, as its author wrote them.

use std::ops::Range;

use super::{elements, without_bars};
use crate::error::LineCounter;
use crate::lexer::{Lexer, Token};

/// Each range is one of bytes.
#[derive(Debug, Clone, Default)]
pub struct Quantifier {
    pub is_universal: bool,
    pub line: usize,
    /// The list of its variables.
    pub variables: Range<usize>,
    /// With its attributes, if it has any.
    pub body: Range<usize>,
    /// The value of `:qid`.
    pub qid: Option<Range<usize>>,
    /// The value of each `:pattern`.
    pub patterns: Vec<Range<usize>>,
}

/// A list that has not ended yet.
struct Open {
    start: usize,
    /// How many of its elements have ended.
    elements: usize,
    role: Role,
}

#[derive(Clone, Copy)]
enum Role {
    Other,
    /// It is the quantifier at this position.
    Quantifier(usize),
    /// It is a `!` around the body of that quantifier. The keyword is its last element, if that is one.
    Attributes(usize, Option<Keyword>),
}

#[derive(Clone, Copy)]
enum Keyword {
    Qid,
    Pattern,
}

/// In the order in which they start. `text` has no byte order mark.
pub fn quantifiers(text: &[u8]) -> Vec<Quantifier> {
    let mut found: Vec<Quantifier> = Vec::new();
    let mut open: Vec<Open> = Vec::new();
    let mut lines = LineCounter::default();
    let mut lexer = Lexer::new(text);
    while let Ok(token) = lexer.next() {
        let start = match (token, &mut open[..]) {
            (Token::End, _) | (Token::Atom(b"exit"), [Open { elements: 0, .. }]) => break,
            (Token::Open, _) => {
                open.push(Open { start: lexer.start, elements: 0, role: Role::Other });
                continue;
            }
            (Token::Close, _) => open.pop().map_or(lexer.start, |list| list.start),
            (Token::Atom(word @ (b"forall" | b"exists")), [.., list @ Open { elements: 0, .. }]) => {
                list.role = Role::Quantifier(found.len());
                found.push(Quantifier {
                    is_universal: word == b"forall",
                    line: lines.line(text, list.start),
                    ..Quantifier::default()
                });
                lexer.start
            }
            (Token::Atom(b"!"), [.., outer, list @ Open { elements: 0, .. }]) => {
                if let (Role::Quantifier(position), 2) | (Role::Attributes(position, _), 1) =
                    (outer.role, outer.elements)
                {
                    list.role = Role::Attributes(position, None);
                }
                lexer.start
            }
            _ => lexer.start,
        };
        let Some(list) = open.last_mut() else { continue };
        let element = start..lexer.position;
        match (list.role, list.elements) {
            (Role::Quantifier(position), 1) => found[position].variables = element,
            (Role::Quantifier(position), 2) => found[position].body = element,
            (Role::Attributes(position, keyword), _) => {
                match keyword {
                    Some(Keyword::Qid) => found[position].qid = Some(element),
                    Some(Keyword::Pattern) => found[position].patterns.push(element),
                    None => {}
                }
                let keyword = match token {
                    Token::Atom(b":qid") => Some(Keyword::Qid),
                    Token::Atom(b":pattern") => Some(Keyword::Pattern),
                    _ => None,
                };
                list.role = Role::Attributes(position, keyword);
            }
            _ => {}
        }
        list.elements += 1;
    }
    found.retain(|quantifier| !quantifier.body.is_empty());
    found
}

impl Quantifier {
    pub fn qid<'a>(&self, text: &'a [u8]) -> Option<&'a [u8]> {
        Some(without_bars(&text[self.qid.clone()?]))
    }

    /// The edits that give it the `:qid` `name`, in place of any that it has.
    pub fn naming(&self, text: &[u8], name: &str) -> Vec<(Range<usize>, String)> {
        let Range { start, end } = self.body;
        let has_attributes = is_annotated(&text[start..end]);
        match self.qid.clone() {
            Some(qid) => vec![(qid, name.into())],
            None if has_attributes => vec![(end - 1..end - 1, format!(" :qid {name}"))],
            None => vec![(start..start, "(! ".into()), (end..end, format!(" :qid {name})"))],
        }
    }

    /// A term of its body that matches one of its own patterns with a variable grown into a larger term. Each instance
    /// then makes the term that triggers the next.
    pub fn term_that_feeds_it<'a>(&self, text: &'a [u8]) -> Option<&'a [u8]> {
        let head = |list: Range<usize>| Some(&text[elements(text, list).first()?.clone()]);
        let variables: Vec<&[u8]> =
            elements(text, self.variables.clone()).into_iter().filter_map(head).collect();
        let formula = elements(text, self.body.clone()).get(1)?.clone();
        let single =
            |pattern: &Range<usize>| <[Range<usize>; 1]>::try_from(elements(text, pattern.clone())).ok();
        let patterns: Vec<Vec<&[u8]>> =
            self.patterns.iter().filter_map(single).filter_map(|[term]| super::tokens(&text[term])).collect();
        let mut lexer = Lexer::new(&text[..formula.end]);
        lexer.position = formula.start;
        loop {
            let before = lexer.clone();
            if lexer.next().ok().filter(|token| *token != Token::End)? == Token::Open
                && let Some(end) = patterns
                    .iter()
                    .find_map(|pattern| end_of_grown_match(text, before.clone(), pattern, &variables))
            {
                return Some(&text[lexer.start..end]);
            }
        }
    }
}

/// Where the term after `lexer` ends, if it matches `pattern` and has, in the place of some variable, a larger term
/// with that variable.
fn end_of_grown_match(
    text: &[u8],
    mut lexer: Lexer,
    pattern: &[&[u8]],
    variables: &[&[u8]],
) -> Option<usize> {
    let mut has_grown = false;
    for wanted in pattern {
        let token = lexer.next().ok()?;
        let start = lexer.start;
        match token {
            Token::Open if variables.contains(wanted) => {
                lexer.skip_list(start).ok()?;
                has_grown |= super::tokens(&text[start..lexer.position])?.contains(wanted);
            }
            Token::Atom(_) | Token::Quoted(_) | Token::Literal(_) if variables.contains(wanted) => {}
            _ if &text[start..lexer.position] == *wanted => {}
            _ => return None,
        }
    }
    has_grown.then_some(lexer.position)
}

fn is_annotated(term: &[u8]) -> bool {
    let mut lexer = Lexer::new(term);
    lexer.open().is_ok() && matches!(lexer.next(), Ok(Token::Atom(b"!")))
}
