//! Bytes to tokens, without copying. Comments may hold any bytes.

use crate::error::{Cause, Fault};

/// The largest script that is read.
pub const MAX_BYTES: usize = 3 << 30;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Token<'a> {
    Open,
    Close,
    /// A simple symbol, a keyword or a number.
    Atom(&'a [u8]),
    /// A symbol without its bars.
    Quoted(&'a [u8]),
    /// A string literal without its outer quotes, escapes undecoded.
    Literal(&'a [u8]),
    End,
}

impl Token<'_> {
    /// The token as an error message shows it.
    pub(crate) fn describe(self) -> String {
        match self {
            Token::Open => "`(`".into(),
            Token::Close => "`)`".into(),
            Token::Atom(text) | Token::Quoted(text) => format!("`{}`", excerpt(text)),
            Token::Literal(_) => "a string literal".into(),
            Token::End => "the end of the file".into(),
        }
    }
}

/// The start of `text`, safe to show on one line of a terminal.
pub(crate) fn excerpt(text: &[u8]) -> String {
    let start = String::from_utf8_lossy(&text[..text.len().min(80)]);
    start.chars().map(|c| if c.is_control() { char::REPLACEMENT_CHARACTER } else { c }).collect()
}

/// `text` without the byte order mark that some editors put first.
pub fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(text)
}

const fn table_of(bytes: &[u8]) -> [bool; 256] {
    let mut table = [false; 256];
    let mut position = 0;
    while position < bytes.len() {
        table[bytes[position] as usize] = true;
        position += 1;
    }
    table
}

/// No atom starts with one of these.
const IS_DELIMITER: [bool; 256] = table_of(b" \t\r\n\x0c();\"|");

/// A colon starts a keyword, also right after a symbol, as in `(! p:named q)`.
const ENDS_ATOM: [bool; 256] = table_of(b" \t\r\n\x0c();\"|:");

#[derive(Clone)]
pub(crate) struct Lexer<'a> {
    text: &'a [u8],
    /// Where the next token is looked for.
    pub(crate) position: usize,
    /// Where the latest token began.
    pub(crate) start: usize,
}

impl<'a> Lexer<'a> {
    pub(crate) fn new(text: &'a [u8]) -> Self {
        Lexer { text, position: 0, start: 0 }
    }

    #[inline(always)]
    pub(crate) fn next(&mut self) -> Result<Token<'a>, Fault> {
        let text = self.text;
        let mut at = self.position;
        loop {
            let Some(&byte) = text.get(at) else {
                self.start = at;
                self.position = at;
                return Ok(Token::End);
            };
            if !IS_DELIMITER[byte as usize] {
                let mut end = at + 1;
                while text.get(end).is_some_and(|&b| !ENDS_ATOM[b as usize]) {
                    end += 1;
                }
                self.start = at;
                self.position = end;
                return Ok(Token::Atom(&text[at..end]));
            }
            if byte <= b' ' {
                at += 1;
                continue;
            }
            self.start = at;
            self.position = at + 1;
            match byte {
                b'(' => return Ok(Token::Open),
                b')' => return Ok(Token::Close),
                b'"' => return self.literal(),
                b'|' => return self.quoted(),
                _ => at += memchr::memchr2(b'\n', b'\r', &text[at..]).unwrap_or(text.len() - at),
            }
        }
    }

    fn pass(&mut self, closer: u8, missing: fn() -> Cause) -> Result<(), Fault> {
        let length =
            memchr::memchr(closer, &self.text[self.position..]).ok_or_else(|| missing().at(self.start))?;
        self.position += length + 1;
        Ok(())
    }

    fn literal(&mut self) -> Result<Token<'a>, Fault> {
        loop {
            self.pass(b'"', || Cause::UnterminatedLiteral)?;
            if self.text.get(self.position) != Some(&b'"') {
                return Ok(Token::Literal(&self.text[self.start + 1..self.position - 1]));
            }
            self.position += 1;
        }
    }

    fn quoted(&mut self) -> Result<Token<'a>, Fault> {
        self.pass(b'|', || Cause::UnterminatedSymbol)?;
        Ok(Token::Quoted(&self.text[self.start + 1..self.position - 1]))
    }

    pub(crate) fn peek(&self) -> Result<Token<'a>, Fault> {
        self.clone().next()
    }

    /// After `(_`: moves past the name of an indexed identifier, which is built in whatever a script declares. In a
    /// case of `match`, `_` is the wildcard and only one term follows it.
    pub(crate) fn skip_indexed_name(&mut self) {
        let mut ahead = self.clone();
        if matches!(ahead.next(), Ok(Token::Atom(_) | Token::Quoted(_)))
            && !matches!(ahead.peek(), Ok(Token::Close))
        {
            *self = ahead;
        }
    }

    /// A fault at the latest token.
    #[cold]
    pub(crate) fn unexpected(&self, expected: &'static str, found: Token) -> Fault {
        Cause::Expected { expected, found: found.describe() }.at(self.start)
    }

    pub(crate) fn open(&mut self) -> Result<(), Fault> {
        match self.next()? {
            Token::Open => Ok(()),
            other => Err(self.unexpected("`(`", other)),
        }
    }

    pub(crate) fn close(&mut self) -> Result<(), Fault> {
        match self.next()? {
            Token::Close => Ok(()),
            other => Err(self.unexpected("`)`", other)),
        }
    }

    pub(crate) fn symbol(&mut self) -> Result<&'a [u8], Fault> {
        match self.next()? {
            Token::Atom(name) if !name[0].is_ascii_digit() => Ok(name),
            Token::Quoted(name) => Ok(name),
            other => Err(self.unexpected("a name", other)),
        }
    }

    /// In a list of lists: enters the next item, or leaves the list and returns false.
    pub(crate) fn next_item(&mut self) -> Result<bool, Fault> {
        match self.next()? {
            Token::Open => Ok(true),
            Token::Close => Ok(false),
            other => Err(self.unexpected("`(` or `)`", other)),
        }
    }

    /// Moves past the end of the list that was opened at `opened`.
    pub(crate) fn skip_list(&mut self, opened: usize) -> Result<(), Fault> {
        let mut depth = 1_usize;
        while depth > 0 {
            // No atom holds one of these bytes, so the atoms before it need not be told apart.
            let ahead = &self.text[self.position..];
            let may_nest = |&byte: &u8| IS_DELIMITER[byte as usize] & (byte > b' ');
            self.position += ahead.iter().position(may_nest).unwrap_or(ahead.len());
            match self.next()? {
                Token::Open => depth += 1,
                Token::Close => depth -= 1,
                Token::End => return Err(Cause::Unclosed.at(opened)),
                _ => {}
            }
        }
        Ok(())
    }
}
