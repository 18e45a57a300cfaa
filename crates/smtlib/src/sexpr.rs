//! Small trees for the parts of a script that are not terms: sorts, indices and datatypes.

use crate::error::{Cause, Fault};
use crate::lexer::{Lexer, Token};

/// Trees are walked by recursion, so their depth is limited. Terms never become trees.
const MAX_DEPTH: usize = 200;

pub(crate) struct Sexpr<'a> {
    pub(crate) at: usize,
    pub(crate) end: usize,
    token: Token<'a>,
    items: Vec<Sexpr<'a>>,
}

impl<'a> Sexpr<'a> {
    pub(crate) fn read(lexer: &mut Lexer<'a>) -> Result<Self, Fault> {
        Self::read_below(lexer, 0)
    }

    /// A name that stands nowhere in the text.
    pub(crate) fn bare(name: &'a str) -> Self {
        Sexpr { at: 0, end: 0, token: Token::Quoted(name.as_bytes()), items: Vec::new() }
    }

    /// Reads what is left of a list that is already open.
    pub(crate) fn read_rest(lexer: &mut Lexer<'a>) -> Result<Vec<Self>, Fault> {
        Self::read_items(lexer, 0)
    }

    fn read_below(lexer: &mut Lexer<'a>, depth: usize) -> Result<Self, Fault> {
        let token = lexer.next()?;
        let at = lexer.start;
        let items = match token {
            Token::Open if depth == MAX_DEPTH => {
                return Err(Cause::Limit { limit: MAX_DEPTH, what: "levels in a sort or datatype" }.at(at));
            }
            Token::Open => Self::read_items(lexer, depth + 1)?,
            Token::Close | Token::End => return Err(lexer.unexpected("a name or a list", token)),
            _ => Vec::new(),
        };
        Ok(Sexpr { at, end: lexer.position, token, items })
    }

    fn read_items(lexer: &mut Lexer<'a>, depth: usize) -> Result<Vec<Self>, Fault> {
        let mut items = Vec::new();
        while lexer.peek()? != Token::Close {
            items.push(Self::read_below(lexer, depth)?);
        }
        lexer.close()?;
        Ok(items)
    }

    pub(crate) fn unexpected(&self, expected: &'static str) -> Fault {
        Cause::Expected { expected, found: self.token.describe() }.at(self.at)
    }

    /// Where it stands in the text.
    pub(crate) fn span(&self) -> std::ops::Range<usize> {
        self.at..self.end
    }

    pub(crate) fn is(&self, word: &str) -> bool {
        self.token == Token::Atom(word.as_bytes())
    }

    pub(crate) fn is_list(&self) -> bool {
        self.token == Token::Open
    }

    pub(crate) fn list(&self) -> Result<&[Self], Fault> {
        if self.is_list() { Ok(&self.items) } else { Err(self.unexpected("a list")) }
    }

    pub(crate) fn name(&self) -> Result<&'a str, Fault> {
        match self.token {
            Token::Atom(name) | Token::Quoted(name) => utf8_name(name, self.at),
            _ => Err(self.unexpected("a name")),
        }
    }

    /// The name at the head of a list, and the other items. A bare name has none.
    pub(crate) fn named(&self) -> Result<(&'a str, &[Self]), Fault> {
        match self.items.split_first() {
            Some((head, rest)) => Ok((head.name()?, rest)),
            None => Ok((self.name()?, &[])),
        }
    }

    pub(crate) fn digits(&self) -> Result<&'a str, Fault> {
        let digits =
            self.name().ok().filter(|text| !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit()));
        digits.map(without_leading_zeros).ok_or_else(|| self.unexpected("a numeral"))
    }

    pub(crate) fn number(&self) -> Result<u32, Fault> {
        self.digits()?.parse().map_err(|_| self.unexpected("a numeral below 2^32"))
    }
}

pub(crate) fn utf8_name(name: &[u8], at: usize) -> Result<&str, Fault> {
    std::str::from_utf8(name).map_err(|_| Cause::NotUtf8("a name").at(at))
}

pub(crate) fn without_leading_zeros(digits: &str) -> &str {
    let trimmed = digits.trim_start_matches('0');
    if trimmed.is_empty() { "0" } else { trimmed }
}
