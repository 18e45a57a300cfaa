//! The functions on strings, as the SMT-LIB theory of Unicode strings defines them.

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};

use super::Value;
use super::regex::{Regex, Regexes};
use crate::{MAX_CHAR, Op, Word};

/// `None` if negative; what is too large to be a position becomes `usize::MAX`.
fn position(number: &BigInt) -> Option<usize> {
    (!number.is_negative()).then(|| number.to_usize().unwrap_or(usize::MAX))
}

/// The starts of the leftmost occurrences of `needle` that do not overlap, in linear time.
fn occurrences(text: &Word, needle: &Word) -> Vec<usize> {
    // Three bytes a character, the first marked, so that a match cannot start inside one.
    let bytes = |word: &Word| -> Vec<u8> {
        word.iter()
            .flat_map(|code| [0x80 | (code >> 14) as u8, (code >> 7) as u8 & 0x7F, *code as u8 & 0x7F])
            .collect()
    };
    memchr::memmem::find_iter(&bytes(text), &bytes(needle)).map(|start| start / 3).collect()
}

fn find(text: &Word, needle: &Word) -> Option<usize> {
    occurrences(text, needle).first().copied()
}

fn substring<'a>(text: &'a Word, start: &BigInt, count: &BigInt) -> &'a Word {
    let rest = position(start).and_then(|start| text.get(start..)).unwrap_or_default();
    &rest[..position(count).unwrap_or(0).min(rest.len())]
}

fn digit(code: u32) -> Option<u8> {
    char::from_u32(code)?.to_digit(10).map(|digit| digit as u8)
}

/// The leftmost, then shortest matches of `regex`: the first one, or with `all` the non-empty ones.
fn regex_matches(text: &Word, regex: Regex, all: bool, regexes: &mut Regexes) -> Option<Vec<(usize, usize)>> {
    if !all && regexes.nullable(regex) {
        return Some(vec![(0, 0)]);
    }
    let mut spans = Vec::new();
    let mut start = 0;
    while start < text.len() && (all || spans.is_empty()) {
        let length = regexes.shortest_prefix(regex, &text[start..])?;
        spans.extend(length.map(|length| (start, start + length)));
        start += length.unwrap_or(1);
    }
    Some(spans)
}

fn replaced(text: &Word, spans: Vec<(usize, usize)>, with: &Word, regexes: &mut Regexes) -> Option<Value> {
    regexes.budget.spend(spans.len().checked_mul(with.len())?)?;
    let mut result = Vec::new();
    let mut done = 0;
    for (start, end) in spans {
        result.extend_from_slice(&text[done..start]);
        result.extend_from_slice(with);
        done = end;
    }
    result.extend_from_slice(&text[done..]);
    Some(Value::Word(result.into()))
}

pub(super) fn apply(op: Op, arguments: &[&Value], regexes: &mut Regexes) -> Option<Value> {
    use Value::{Bool, Int, Word as Text};
    let words: Vec<&Word> = arguments
        .iter()
        .filter_map(|argument| if let Text(word) = argument { Some(&**word) } else { None })
        .collect();
    if op != Op::Len {
        regexes.budget.spend(words.iter().map(|word| word.len()).sum())?;
    }
    let or_minus_one = |number: Option<BigInt>| Value::int(number.unwrap_or(BigInt::from(-1)));
    Some(match (op, arguments) {
        (Op::Concat, _) => Text(words.concat().into()),
        (Op::StrLt, _) => Bool(words.is_sorted_by(|a, b| a < b)),
        (Op::StrLe, _) => Bool(words.is_sorted()),
        (Op::Len, [Text(text)]) => Value::int(text.len()),
        (Op::At, [Text(text), Int(at)]) => Text(substring(text, at, &1.into()).into()),
        (Op::Substr, [Text(text), Int(start), Int(count)]) => Text(substring(text, start, count).into()),
        (Op::PrefixOf, [Text(part), Text(text)]) => Bool(text.starts_with(part)),
        (Op::SuffixOf, [Text(part), Text(text)]) => Bool(text.ends_with(part)),
        (Op::Contains, [Text(text), Text(part)]) => Bool(find(text, part).is_some()),
        (Op::IndexOf, [Text(text), Text(part), Int(from)]) => {
            or_minus_one(position(from).and_then(|from| Some((from + find(text.get(from..)?, part)?).into())))
        }
        (Op::ReplaceAll, [Text(text), Text(part), _]) if part.is_empty() => Text(text.clone()),
        (Op::Replace | Op::ReplaceAll, [Text(text), Text(part), Text(with)]) => {
            let starts =
                occurrences(text, part).into_iter().take(if op == Op::Replace { 1 } else { usize::MAX });
            replaced(text, starts.map(|start| (start, start + part.len())).collect(), with, regexes)?
        }
        (Op::ReplaceRe | Op::ReplaceReAll, [Text(text), Value::Regex(regex), Text(with)]) => {
            replaced(text, regex_matches(text, *regex, op == Op::ReplaceReAll, regexes)?, with, regexes)?
        }
        (Op::InRe, [Text(text), Value::Regex(regex)]) => Bool(regexes.matches(*regex, text)?),
        (Op::IsDigit, [Text(text)]) => Bool(matches!(**text, [only] if digit(only).is_some())),
        (Op::ToCode, [Text(text)]) => or_minus_one((text.len() == 1).then(|| text[0].into())),
        (Op::FromCode, [Int(code)]) => {
            Text(code.to_u32().filter(|&code| code <= MAX_CHAR).into_iter().collect())
        }
        (Op::ToInt, [Text(text)]) => {
            regexes.budget.spend(text.len() * text.len() / 1000)?;
            let digits: Option<Vec<u8>> = text.iter().map(|&code| digit(code)).collect();
            or_minus_one(
                digits
                    .filter(|digits| !digits.is_empty())
                    .and_then(|digits| BigInt::from_radix_be(num_bigint::Sign::Plus, &digits, 10)),
            )
        }
        (Op::FromInt, [Int(number)]) if number.is_negative() => Text([].into()),
        (Op::FromInt, [Int(number)]) => Text(number.to_string().bytes().map(u32::from).collect()),
        _ => return None,
    })
}
