//! The names that a command introduces and mentions, by its text alone.

use std::ops::Range;

use super::{elements, without_bars};
use crate::lexer::{Lexer, Token};

/// Calls `visit` on each symbol at `bytes` with its bytes and the token before it.
pub(crate) fn each_symbol<'a>(
    text: &'a [u8],
    bytes: Range<usize>,
    mut visit: impl FnMut(&'a [u8], Range<usize>, Token<'a>),
) {
    let mut lexer = Lexer::new(&text[..bytes.end]);
    lexer.position = bytes.start;
    let mut previous = Token::End;
    while let Some(token) = lexer.next().ok().filter(|token| *token != Token::End) {
        match token {
            Token::Atom(b"_") if previous == Token::Open => lexer.skip_indexed_name(),
            Token::Atom(b"_" | [b'0'..=b'9' | b'#' | b':', ..]) => {}
            Token::Atom(name) | Token::Quoted(name) => visit(name, lexer.start..lexer.position, previous),
            _ => {}
        }
        previous = token;
    }
}

/// The names that the command at `bytes` declares or defines, with those of `:named`.
pub(crate) fn introduced(text: &[u8], bytes: Range<usize>) -> Vec<&[u8]> {
    let inner = |list: &Range<usize>| elements(text, list.clone());
    let is_word = |element: &Range<usize>, word: &[u8]| &text[element.clone()] == word;
    // The name at the head of a list, or a bare name.
    let head =
        |element: &Range<usize>| without_bars(&text[inner(element).first().unwrap_or(element).clone()]);
    let of_constructors = |constructors: &[Range<usize>]| -> Vec<&[u8]> {
        let selectors = constructors.iter().flat_map(|constructor| inner(constructor).into_iter().skip(1));
        constructors.iter().cloned().chain(selectors).map(|element| head(&element)).collect()
    };
    let of_datatype = |datatype: &Range<usize>| match &inner(datatype)[..] {
        [par, _, constructors] if is_word(par, b"par") => of_constructors(&inner(constructors)),
        // Before SMT-LIB 2.6 the name of the sort stands first, and it reads as a constructor without selectors.
        constructors => of_constructors(constructors),
    };
    let mut names = Vec::new();
    if memchr::memmem::find(&text[bytes.clone()], b":named").is_some() {
        each_symbol(text, bytes.clone(), |name, _, before| {
            names.extend((before == Token::Atom(b":named")).then_some(name))
        });
    }
    if text[bytes.start + 1..].starts_with(b"assert") {
        return names;
    }
    match &inner(&bytes)[..] {
        [command, sorts, datatypes] if is_word(command, b"declare-datatypes") => {
            names.extend(inner(sorts).iter().filter(|sort| text[sort.start] == b'(').map(head));
            names.extend(inner(datatypes).iter().flat_map(of_datatype));
        }
        [command, name, datatype] if is_word(command, b"declare-datatype") => {
            names.push(head(name));
            names.extend(of_datatype(datatype));
        }
        [command, functions, _] if is_word(command, b"define-funs-rec") => {
            names.extend(inner(functions).iter().map(head))
        }
        [command, name, ..] if text[command.clone()].starts_with(b"de") => names.push(head(name)),
        _ => {}
    }
    names
}
