//! How a name is written.

use std::borrow::Cow;
use std::sync::LazyLock;

use foldhash::HashSet;

const RESERVED_WORDS: &str = "! _ as BINARY DECIMAL exists forall HEXADECIMAL lambda let match NUMERAL par STRING \
    assert check-sat check-sat-assuming declare-const declare-datatype declare-datatypes declare-fun declare-sort \
    declare-sort-parameter define-const define-fun define-fun-rec define-funs-rec define-sort echo exit \
    get-assertions get-assignment get-info get-model get-option get-proof get-unsat-assumptions get-unsat-core \
    get-value pop push reset reset-assertions set-info set-logic set-option include simplify";

pub(crate) fn is_reserved_word(name: &str) -> bool {
    static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| RESERVED_WORDS.split_whitespace().collect());
    WORDS.contains(name)
}

/// Whether the standard lets `name` stand without bars, if it is no reserved word.
pub(crate) fn is_simple_symbol(name: impl AsRef<[u8]>) -> bool {
    static IS_PLAIN: LazyLock<[bool; 256]> = LazyLock::new(|| {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"~!@$%^&*_-+=<>.?/".contains(&byte);
        std::array::from_fn(|byte| is_plain(byte as u8))
    });
    let table = &*IS_PLAIN;
    let name = name.as_ref();
    name.first().is_some_and(|first| !first.is_ascii_digit())
        && name.iter().all(|&byte| table[usize::from(byte)])
}

/// `name` as a symbol, between bars if it needs them.
pub fn quoted(name: &str) -> Cow<'_, str> {
    // z3 reads `-1` as a number.
    let is_negative =
        name.strip_prefix('-').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    if is_simple_symbol(name) && !is_negative && !is_reserved_word(name) {
        name.into()
    } else {
        format!("|{name}|").into()
    }
}

/// `name` without what no symbol of a script may hold or start with.
pub(crate) fn legal(name: &str) -> String {
    let mut name = name.replace(|character: char| character == '\\' || character.is_control(), "_");
    if name.is_empty() || name.starts_with(['@', '.']) {
        name.insert(0, '_');
    }
    name
}
