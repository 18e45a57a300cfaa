//! What differs between SMT-LIB 2.5 and 2.6: some names, and the escapes in string literals.

use std::fmt::Write;
use std::sync::LazyLock;

use crate::error::Cause;
use crate::lexer::{Lexer, Token};

/// The last character of the SMT-LIB alphabet.
pub const MAX_CHAR: u32 = 0x2FFFF;

/// A string value. Not a `str`, because the alphabet includes the surrogate code points.
pub type Word = [u32];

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
    /// As the column `dialect` has it.
    #[doc(hidden)]
    pub fn name(self) -> &'static str {
        match self {
            Dialect::Legacy => "legacy",
            Dialect::Standard => "standard",
        }
    }

    /// The dialect of this [`name`](Self::name).
    #[doc(hidden)]
    pub fn named(name: &str) -> Option<Self> {
        [Dialect::Legacy, Dialect::Standard].into_iter().find(|dialect| dialect.name() == name)
    }

    /// Legacy if the script uses a name that only 2.5 has, outside comments and literals.
    #[doc(hidden)]
    pub fn detect(text: &[u8]) -> Self {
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

    pub(crate) fn escapes(self) -> Escapes {
        match self {
            Dialect::Legacy => legacy_escape,
            Dialect::Standard => standard_escape,
        }
    }
}

/// Gives the character and the length of the escape at the start of a text, which starts with a backslash.
pub(crate) type Escapes = fn(&str) -> Option<(u32, usize)>;

/// The value of a literal, given the text between its outer quotes.
pub(crate) fn decode_with(raw: &[u8], escapes: Escapes) -> Result<Vec<u32>, Cause> {
    let mut rest = std::str::from_utf8(raw).map_err(|_| Cause::NotUtf8("a string literal"))?;
    let mut word = Vec::with_capacity(raw.len());
    while let Some(first) = rest.chars().next() {
        let escape = if first == '\\' { escapes(rest) } else { None };
        let (code, length) = escape.unwrap_or_else(|| plain_character(first));
        if code > MAX_CHAR {
            return Err(Cause::BeyondAlphabet(code));
        }
        word.push(code);
        rest = &rest[length..];
    }
    Ok(word)
}

/// The code of a character that is no escape, and its length in a literal, where a quote is doubled.
fn plain_character(character: char) -> (u32, usize) {
    (character.into(), if character == '"' { 2 } else { character.len_utf8() })
}

/// Whether the text of a literal holds a backslash that only 2.5 would read as an escape.
pub(crate) fn looks_legacy(raw: &[u8]) -> bool {
    let is_legacy_only = |at: usize| at + 1 < raw.len() && unicode_escape(&raw[at..]).is_none();
    memchr::memchr_iter(b'\\', raw).any(is_legacy_only)
}

fn number(digits: &[u8], radix: u32) -> Option<u32> {
    digits.iter().try_fold(0, |value, &digit| Some(value * radix + char::from(digit).to_digit(radix)?))
}

/// The solvers of 2.5 drop a backslash that starts no escape. One at the end of a literal stays.
fn legacy_escape(text: &str) -> Option<(u32, usize)> {
    let braced = if text.starts_with("\\u{") { standard_escape(text) } else { None };
    braced.or_else(|| c_escape(text.as_bytes())).or_else(|| {
        let (code, length) = plain_character(text.chars().nth(1)?);
        Some((code, 1 + length))
    })
}

/// The escapes that 2.5 took from C.
pub(crate) fn c_escape(text: &[u8]) -> Option<(u32, usize)> {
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
        _ => return None,
    };
    Some((code.into(), 2))
}

fn standard_escape(text: &str) -> Option<(u32, usize)> {
    unicode_escape(text.as_bytes())
}

fn unicode_escape(text: &[u8]) -> Option<(u32, usize)> {
    let Some(braced) = text.strip_prefix(b"\\u{") else {
        return Some((number(text.strip_prefix(b"\\u")?.get(..4)?, 16)?, 6));
    };
    let digits = braced.iter().take(6).position(|&b| b == b'}').filter(|&digits| digits > 0)?;
    Some((number(&braced[..digits], 16).filter(|&code| code <= MAX_CHAR)?, digits + 4))
}

/// Appends `word` as printable ASCII, with `\u{..}` for other characters and for the backslash.
pub fn escape(word: &Word, out: &mut String) {
    for &code in word {
        match u8::try_from(code) {
            Ok(byte @ b' '..=b'~') if byte != b'\\' => out.push(byte.into()),
            _ => _ = write!(out, "\\u{{{code:x}}}"),
        }
    }
}
