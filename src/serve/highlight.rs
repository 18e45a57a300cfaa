//! A script in pieces that a browser shows quickly, with its comments, literals and commands marked.

use std::sync::LazyLock;

use regex::bytes::Regex;

/// About this many bytes make a piece.
const PIECE: usize = 48 << 10;

/// What may hold any character, so that a piece cannot tell by itself whether it starts within one.
const QUOTED: &str = r#"(?-u);[^\r\n]*|"[^"]*"?|\|[^|]*\|?"#;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

pub(super) fn piece_count(script: &[u8]) -> usize {
    script.len().div_ceil(PIECE).max(1)
}

/// Where the piece `index` starts: after the end of a line if one is near, and else between two characters.
fn start_of(script: &[u8], index: usize) -> usize {
    let least = if index == 0 { return 0 } else { index.saturating_mul(PIECE).min(script.len()) };
    let near = || script[least..].iter().take(PIECE / 8);
    let cut = near()
        .position(|&byte| byte == b'\n')
        .map(|at| at + 1)
        .or(near().position(|byte| !(0x80..0xC0).contains(byte)));
    least + cut.unwrap_or(0)
}

/// The piece in which `line` starts, counted from 0.
pub(super) fn piece_of_line(script: &[u8], line: usize) -> usize {
    let start: usize = script.split_inclusive(|&byte| byte == b'\n').take(line - 1).map(<[u8]>::len).sum();
    (0..piece_count(script)).rfind(|&index| start_of(script, index) <= start).unwrap_or(0)
}

/// The stretches of the piece `index`, each with its class in the style sheet, and the line on which it starts.
/// What lies in one of `matches`, which are in order and apart, has the class `match`.
pub(super) fn piece(
    script: &[u8],
    index: usize,
    matches: &[std::ops::Range<usize>],
) -> (Vec<(&'static str, String)>, usize) {
    static SKIPPED: LazyLock<Regex> = LazyLock::new(|| pattern(QUOTED));
    static MARKED: LazyLock<Regex> = LazyLock::new(|| {
        let commands =
            r"\((?:assert|check-sat[a-z-]*|(?:declare|define|get|set)-[a-z-]+|push|pop|reset[a-z-]*|exit)\b";
        pattern(&format!(r"{QUOTED}|{commands}|\((?:let|forall|exists|match)\b|\s:[a-z-]+"))
    });
    let start = start_of(script, index);
    let end = start_of(script, index + 1);
    let open = SKIPPED
        .find_iter(script)
        .take_while(|found| found.start() < start)
        .last()
        .filter(|found| found.end() > start);
    let mut spans = Vec::new();
    let mut shown = start;
    let mut show = |class, until: usize| {
        while shown < until {
            let (class, end) = match matches.get(matches.partition_point(|bytes| bytes.end <= shown)) {
                Some(bytes) if bytes.start <= shown => ("match", until.min(bytes.end)),
                Some(bytes) => (class, until.min(bytes.start)),
                None => (class, until),
            };
            spans.push((class, String::from_utf8_lossy(&script[shown..end]).into_owned()));
            shown = end;
        }
    };
    let from = open.map_or(start, |found| found.start());
    for found in MARKED.find_iter(&script[from..end]) {
        let (class, sign) = match found.as_bytes() {
            [b';' | b'|', ..] => ("comment", 0),
            [b'"', ..] => ("literal", 0),
            b"(let" | b"(forall" | b"(exists" | b"(match" => ("keyword", 1),
            [b'(', ..] => ("command", 1),
            _ => ("keyword", 1),
        };
        show("", from + found.start() + sign);
        show(class, from + found.end());
    }
    show("", end);
    (spans, 1 + script[..start].iter().filter(|&&byte| byte == b'\n').count())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pieces_are_the_whole_script_and_a_literal_stays_one_across_them() {
        let script = format!("; \"\n(assert (= x \"{}\"))\n(check-sat)", "é;".repeat(PIECE));
        let pieces: Vec<_> =
            (0..piece_count(script.as_bytes())).map(|index| piece(script.as_bytes(), index, &[])).collect();
        assert_eq!(
            pieces.iter().flat_map(|(spans, _)| spans).map(|(_, text)| text.as_str()).collect::<String>(),
            script
        );
        let classes = |index: usize| Vec::from_iter(pieces[index].0.iter().map(|(class, _)| *class));
        assert_eq!(
            (classes(0), classes(1), pieces[1].1),
            (vec!["comment", "", "command", "", "literal"], vec!["literal"], 2)
        );
    }
}
