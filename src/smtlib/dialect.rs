//! What differs between SMT-LIB 2.5 and 2.6: some names, and the escapes in string literals.

use std::fmt::Write;
use std::sync::LazyLock;

use super::error::Cause;
use super::lexer::{Lexer, Token};

/// The last character of the SMT-LIB alphabet.
pub(crate) const MAX_CHAR: u32 = 0x2FFFF;

/// A string value. Not a `str`, because the alphabet includes the surrogate code points.
pub(crate) type Word = [u32];

/// The version of SMT-LIB in which a file is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dialect {
    /// SMT-LIB 2.5, with escapes such as `\x41` and `\n`.
    Legacy,
    /// SMT-LIB 2.6, with escapes such as `\u{41}`.
    Standard,
}

const LEGACY_NAMES: [&str; 7] =
    ["str.in.re", "str.to.re", "int.to.str", "str.to.int", "re.nostr", "str.replaceall", "RegEx"];

impl Dialect {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Dialect::Legacy => "legacy",
            Dialect::Standard => "standard",
        }
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        [Dialect::Legacy, Dialect::Standard].into_iter().find(|dialect| dialect.name() == name)
    }

    /// Legacy if the script uses a name that only 2.5 has, outside comments and literals.
    pub(crate) fn detect(text: &[u8]) -> Self {
        static MENTION: LazyLock<regex::bytes::Regex> = LazyLock::new(|| {
            regex::bytes::Regex::new(&LEGACY_NAMES.map(regex::escape).join("|")).expect("escaped names")
        });
        if !MENTION.is_match(text) {
            return Dialect::Standard;
        }
        let mut lexer = Lexer::new(text);
        let mut previous = Token::End;
        loop {
            let token = match lexer.next() {
                Ok(Token::End) | Err(_) => return Dialect::Standard,
                Ok(token) => token,
            };
            let legacy = match token {
                Token::Atom(b"RegEx") => {
                    previous == Token::Open && matches!(lexer.peek(), Ok(Token::Atom(b"String")))
                }
                Token::Atom(name) => LEGACY_NAMES.iter().any(|legacy| legacy.as_bytes() == name),
                _ => false,
            };
            if legacy {
                return Dialect::Legacy;
            }
            previous = token;
        }
    }

    /// The value of a literal, given the text between its outer quotes.
    pub(super) fn decode(self, raw: &[u8]) -> Result<Vec<u32>, Cause> {
        let mut rest = std::str::from_utf8(raw).map_err(|_| Cause::NotUtf8("a string literal"))?;
        let mut word = Vec::with_capacity(raw.len());
        while let Some(first) = rest.chars().next() {
            let escape = match (first, self) {
                ('"', _) => Some((first.into(), 2)),
                ('\\', Dialect::Legacy) => legacy_escape(rest.as_bytes()),
                ('\\', Dialect::Standard) => standard_escape(rest.as_bytes()),
                _ => None,
            };
            let (code, length) = escape.unwrap_or((first.into(), first.len_utf8()));
            if code > MAX_CHAR {
                return Err(Cause::BeyondAlphabet(code));
            }
            word.push(code);
            rest = &rest[length..];
        }
        Ok(word)
    }
}

/// Whether the text of a literal holds something that 2.5 would decode.
pub(super) fn looks_legacy(raw: &[u8]) -> bool {
    memchr::memchr_iter(b'\\', raw).any(|at| legacy_escape(&raw[at..]).is_some())
}

fn number(digits: &[u8], radix: u32) -> Option<u32> {
    digits.iter().try_fold(0, |value, &digit| Some(value * radix + char::from(digit).to_digit(radix)?))
}

/// The character and the length of the escape at the start of `text`.
fn legacy_escape(text: &[u8]) -> Option<(u32, usize)> {
    let code = match *text.get(1)? {
        b'x' => return Some((number(text.get(2..4)?, 16)?, 4)),
        b'0'..=b'7' => {
            let octal = |end| Some((number(text.get(1..end)?, 8).filter(|&code| code <= 0xFF)?, end));
            return (2..=4).rev().find_map(octal);
        }
        b'\\' => b'\\',
        b'a' => 7,
        b'b' => 8,
        b't' => 9,
        b'n' => 10,
        b'v' => 11,
        b'f' => 12,
        b'r' => 13,
        b'e' => 27,
        _ => return None,
    };
    Some((code.into(), 2))
}

fn standard_escape(text: &[u8]) -> Option<(u32, usize)> {
    let Some(braced) = text.strip_prefix(b"\\u{") else {
        return Some((number(text.strip_prefix(b"\\u")?.get(..4)?, 16)?, 6));
    };
    let digits = braced.iter().take(6).position(|&b| b == b'}').filter(|&digits| digits > 0)?;
    Some((number(&braced[..digits], 16).filter(|&code| code <= MAX_CHAR)?, digits + 4))
}

/// Appends `word` as printable ASCII, with `\u{..}` for other characters and for the backslash.
pub(crate) fn escape(word: &Word, out: &mut String) {
    for &code in word {
        match u8::try_from(code) {
            Ok(byte @ b' '..=b'~') if byte != b'\\' => out.push(byte.into()),
            _ => _ = write!(out, "\\u{{{code:x}}}"),
        }
    }
}
