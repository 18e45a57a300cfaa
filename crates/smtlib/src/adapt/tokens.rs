//! The forms that show in a single token: literals and names. They can be rewritten in any script, readable or not.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::Range;

use super::Form;
use crate::dialect::{Dialect, Word, decode_with, escape, looks_legacy};
use crate::lexer::{Lexer, Token};
use crate::spelling::{is_simple_symbol, legal, quoted};

/// Calls `visit` on each literal and name of the problem with its bytes. Settings and requests have none.
fn each_token<'a>(text: &'a [u8], mut visit: impl FnMut(Token<'a>, Range<usize>)) {
    let mut lexer = Lexer::new(text);
    let mut previous = Token::End;
    while let Some(token) = lexer.next().ok().filter(|token| *token != Token::End) {
        match (previous, token) {
            (Token::Open, Token::Atom(b"set-info" | b"set-option" | b"echo" | b"include")) => {
                _ = lexer.skip_list(0)
            }
            (Token::Open, Token::Atom(b"_")) => lexer.skip_indexed_name(),
            // This names what is built in, whatever the script has declared.
            (Token::Atom(b"as"), Token::Atom(b"const")) => {}
            (_, Token::Open | Token::Close) => {}
            _ => visit(token, lexer.start..lexer.position),
        }
        previous = token;
    }
}

pub(super) fn forms(text: &[u8], dialect: Dialect) -> BTreeSet<Form> {
    let mut forms = BTreeSet::new();
    each_token(text, |token, _| match token {
        Token::Literal(raw) => forms.extend(literal_forms(raw, dialect)),
        Token::Atom(name) if !matches!(name[0], b'@' | b'.') && is_simple_symbol(name) => {}
        Token::Quoted(name) => forms.extend(name_forms(name)),
        Token::Atom(name) => {
            forms.extend(name_forms(name).chain(needs_bars(name).then_some(Form::NameWithoutBars)))
        }
        _ => {}
    });
    forms.extend((!returns_after_comments(text).is_empty()).then_some(Form::CommentEndedByReturn));
    forms
}

/// The place of each carriage return that ends a comment without a line feed after it.
fn returns_after_comments(text: &[u8]) -> Vec<usize> {
    let is_lone = |&at: &usize| text.get(at + 1) != Some(&b'\n');
    let mut places = Vec::new();
    if !memchr::memchr_iter(b'\r', text).any(|at| is_lone(&at)) {
        return places;
    }
    let mut lexer = Lexer::new(text);
    let mut gap_start = 0;
    while let Ok(token) = lexer.next() {
        let mut is_in_comment = false;
        for (at, byte) in (gap_start..).zip(&text[gap_start..lexer.start]) {
            places.extend(Some(at).filter(|at| is_in_comment && *byte == b'\r' && is_lone(at)));
            is_in_comment = *byte == b';' || (is_in_comment && !matches!(byte, b'\r' | b'\n'));
        }
        gap_start = lexer.position;
        if token == Token::End {
            break;
        }
    }
    places
}

fn literal_forms(raw: &[u8], dialect: Dialect) -> impl Iterator<Item = Form> {
    let backslash = if dialect == Dialect::Legacy { Form::OldEscape } else { Form::PlainBackslash };
    let forms = [
        looks_legacy(raw).then_some(backslash),
        raw.iter().any(u8::is_ascii_control).then_some(Form::RawControlCharacter),
        (!raw.is_ascii()).then_some(Form::RawNonAscii),
        raw.windows(2).any(|pair| pair == b"\\u").then_some(Form::UnicodeEscape),
    ];
    forms.into_iter().flatten()
}

fn name_forms(name: &[u8]) -> impl Iterator<Item = Form> {
    let forms = [
        matches!(name, [b'@' | b'.', _, ..]).then_some(Form::SolversName),
        memchr::memchr(b'\\', name).is_some().then_some(Form::NameWithBackslash),
        memchr::memchr(b'\n', name).is_some().then_some(Form::NameOnSeveralLines),
    ];
    forms.into_iter().flatten()
}

fn needs_bars(atom: &[u8]) -> bool {
    let is_name = !matches!(atom[0], b'0'..=b'9' | b'#' | b':');
    is_name && std::str::from_utf8(atom).is_ok_and(|name| !is_simple_symbol(name))
}

/// What the symbol `name` is called once `forms` are rewritten. A hash keeps different names apart.
pub fn name_after<'a>(name: &'a str, forms: &BTreeSet<Form>) -> Cow<'a, str> {
    let is_built_in =
        |form: &Form| matches!(form, Form::BuiltInName { name: built_in, .. } if built_in == name);
    if !name_forms(name.as_bytes()).any(|form| forms.contains(&form)) && !forms.iter().any(is_built_in) {
        return name.into();
    }
    format!("{}!{:08x}", legal(name), twox_hash::XxHash32::oneshot(0, name.as_bytes())).into()
}

/// `word` as a solver of 2.5 reads it. Those have no character beyond one byte.
fn legacy_text(word: &Word) -> Option<String> {
    let mut text = String::new();
    for &code in word {
        match u8::try_from(code).ok()? {
            byte @ b' '..=b'~' if byte != b'\\' => text.push(byte.into()),
            byte => _ = write!(text, "\\x{byte:02x}"),
        }
    }
    Some(text)
}

fn rewritten_literal(raw: &[u8], dialect: Dialect, forms: &BTreeSet<Form>) -> Option<String> {
    let form = literal_forms(raw, dialect).find(|form| forms.contains(form))?;
    let word = decode_with(raw, dialect.escapes()).ok()?;
    let mut text = String::new();
    match form {
        Form::UnicodeEscape | Form::PlainBackslash => text = legacy_text(&word)?,
        _ => escape(&word, &mut text),
    }
    Some(format!("\"{}\"", text.replace('"', "\"\"")))
}

pub(super) fn rewritten(text: &[u8], dialect: Dialect, forms: &BTreeSet<Form>) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    let mut copied = 0;
    each_token(text, |token, bytes| {
        let new = match token {
            Token::Literal(raw) => rewritten_literal(raw, dialect, forms),
            Token::Atom(name) | Token::Quoted(name) => std::str::from_utf8(name).ok().and_then(|old| {
                let new = name_after(old, forms);
                let lacks_bars =
                    forms.contains(&Form::NameWithoutBars) && token == Token::Atom(name) && needs_bars(name);
                (new != old || lacks_bars).then(|| quoted(&new).into_owned())
            }),
            _ => None,
        };
        if let Some(new) = new {
            out.extend(&text[copied..bytes.start]);
            out.extend(new.as_bytes());
            copied = bytes.end;
        }
    });
    out.extend(&text[copied..]);
    if forms.contains(&Form::CommentEndedByReturn) {
        returns_after_comments(&out).into_iter().for_each(|at| out[at] = b'\n');
    }
    out
}
