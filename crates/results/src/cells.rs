//! Text in a cell of a CSV file, which a spreadsheet must not take for a formula.
//!
//! A spreadsheet that splits on `;` or on tabs starts a cell after each of those and after each line end, whatever
//! our quotes say. So each such piece of a text is guarded by itself.

use std::borrow::Cow;

const SPLITTERS: [char; 4] = [';', '\t', '\n', '\r'];

/// A guard that the text has of its own is guarded again, so that exactly one can be taken away.
fn needs_guard(piece: &str) -> bool {
    let start =
        piece.trim_start_matches('\'').trim_matches(|c: char| c.is_whitespace() || c == '"' || c == ';');
    let is_lone_operator = start.chars().all(|c| "=+-@<>*/".contains(c));
    start.starts_with(['=', '+', '-', '@']) && !is_lone_operator && start.parse::<f64>().is_err()
}

fn with_pieces<'a>(text: &'a str, change: impl Fn(&'a str) -> Cow<'a, str>) -> Cow<'a, str> {
    let pieces = || text.split_inclusive(SPLITTERS);
    if pieces().any(needs_guard) { String::from_iter(pieces().map(change)).into() } else { text.into() }
}

/// `text` with a `'` wherever a formula would start.
pub fn guarded(text: &str) -> Cow<'_, str> {
    let is_one_piece = text.bytes().all(|byte| !SPLITTERS.contains(&byte.into()));
    if is_one_piece && text.starts_with(|first: char| first.is_ascii_alphanumeric()) {
        return text.into();
    }
    with_pieces(text, |piece| if needs_guard(piece) { format!("'{piece}").into() } else { piece.into() })
}

/// The text that [`guarded`] was given.
pub fn unguarded(text: &str) -> Cow<'_, str> {
    if !text.contains('\'') {
        return text.into();
    }
    with_pieces(text, |piece| {
        piece.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(piece).into()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_are_guarded_wherever_a_cell_may_start_and_come_back_the_same() {
        for (text, expected) in [
            ("=1+1", "'=1+1"),
            (" @SUM(A1)", "' @SUM(A1)"),
            ("a;+b\n-c", "a;'+b\n'-c"),
            ("a;\"=b", "a;'\"=b"),
            ("'=b", "''=b"),
            ("'quoted'", "'quoted'"),
            ("-1.5", "-1.5"),
            ("=>", "=>"),
            ("-", "-"),
            ("(= a b)", "(= a b)"),
        ] {
            assert_eq!(guarded(text), expected);
            assert_eq!(unguarded(expected), text);
        }
    }
}
