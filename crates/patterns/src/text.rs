//! Terms as text of bounded length. A term of a DAG may stand for a tree that no disk could hold.

use std::borrow::Cow;

use smtlib::{Op, quoted};

use crate::binding::Binding;
use crate::terms::{Term, Terms};

const FOLDED: char = '…';

/// An argument that gets fewer characters than this is folded whole.
const LEAST_SHARE: usize = 8;

/// A term that is too long is shown down to this depth, so that folding it takes time in proportion to the limit.
const MOST_LEVELS: usize = 8;

/// A leaf, or what stands before the arguments of an application.
pub fn head_text(terms: &impl Terms, term: Term) -> Cow<'_, str> {
    let value = || terms.value(term);
    match terms.op(term) {
        Op::Variable | Op::Bound | Op::Apply => quoted(&value()).into_owned().into(),
        Op::Literal => format!("\"{}\"", value().replace('"', "\"\"")).into(),
        Op::Numeral if terms.sort(term) == "Real" => value() + ".0",
        Op::Numeral | Op::Constant => value(),
        op if op.is_indexed() && !terms.indices(term).is_empty() => {
            format!("(_ {} {})", terms.op_name(term), terms.indices(term)).into()
        }
        _ => Some(value()).filter(|value| !value.is_empty()).unwrap_or(terms.op_name(term).into()),
    }
}

/// The head of an application with the variables that it binds, and its further arguments.
fn opening(terms: &impl Terms, term: Term, room: usize) -> (String, std::ops::Range<usize>) {
    let arity = terms.arity(term);
    if !terms.op(term).is_binder() {
        return (head_text(terms, term).into(), 0..arity);
    }
    let declared = |variable| format!("({} {})", head_text(terms, variable), terms.sort(variable));
    let variables = Vec::from_iter(terms.children(term).take((arity - 1).min(room)).map(declared));
    (format!("{} ({})", terms.op_name(term), variables.join(" ")), arity - 1..arity)
}

/// The whole of `term`, unless that has more than `limit` bytes.
pub(crate) fn whole_text(terms: &impl Terms, term: Term, limit: usize) -> Option<String> {
    let mut text = String::new();
    let mut open: Vec<(Term, std::ops::Range<usize>)> = Vec::new();
    let mut next = Some(term);
    while text.len() <= limit {
        match next.take() {
            Some(leaf) if terms.arity(leaf) == 0 => text += &head_text(terms, leaf),
            Some(application) => {
                let (head, arguments) = opening(terms, application, limit);
                text.extend(["(", &head]);
                open.push((application, arguments));
            }
            None => {
                let Some((parent, arguments)) = open.last_mut() else { return Some(text) };
                next = arguments.next().map(|position| terms.child(*parent, position));
                text.push(if next.is_some() { ' ' } else { ')' });
                if next.is_none() {
                    open.pop();
                }
            }
        }
    }
    None
}

fn cut(text: &str, limit: usize) -> String {
    match text.chars().nth(limit) {
        Some(_) => text.chars().take(limit.saturating_sub(1)).chain([FOLDED]).collect(),
        None => text.into(),
    }
}

/// `parts` with spaces between them. Short ones stay whole, and the others share the rest of `limit`.
fn list_text(
    terms: &impl Terms,
    parts: impl ExactSizeIterator<Item = Term>,
    limit: usize,
    depth: usize,
) -> String {
    let count = parts.len();
    let shown =
        Vec::from_iter(parts.take((limit / LEAST_SHARE).max(limit.min(2 * count) / 2).min(limit / 2)));
    let mut room = limit.saturating_sub(shown.len() + if shown.len() < count { 1 } else { 0 }) + 1;
    let fair_share = room / shown.len().max(1);
    let short = Vec::from_iter(shown.iter().map(|&part| whole_text(terms, part, fair_share)));
    room -= short.iter().flatten().map(String::len).sum::<usize>();
    let mut long_ones = short.iter().filter(|text| text.is_none()).count();
    let mut texts = Vec::new();
    for (&part, text) in shown.iter().zip(short) {
        texts.push(text.unwrap_or_else(|| {
            let text = folded_text(terms, part, room / long_ones, depth);
            room = room.saturating_sub(text.chars().count());
            long_ones -= 1;
            text
        }));
    }
    texts.extend((shown.len() < count).then(|| FOLDED.into()));
    texts.dedup_by(|one, other| one == other && one.chars().eq([FOLDED]));
    texts.join(" ")
}

/// `term` in about `limit` characters at most. Where it is longer, its deep parts are folded into `…`.
pub fn term_text(terms: &impl Terms, term: Term, limit: usize) -> String {
    folded_text(terms, term, limit, 0)
}

fn folded_text(terms: &impl Terms, term: Term, limit: usize, depth: usize) -> String {
    if let Some(text) = whole_text(terms, term, limit) {
        return text;
    } else if terms.arity(term) == 0 {
        return cut(&head_text(terms, term), limit.max(1));
    }
    let (head, arguments) = opening(terms, term, limit);
    let head = cut(&head, (limit / 2).max(terms.op_name(term).len()));
    match limit.checked_sub(head.chars().count() + "( )".len()) {
        Some(room @ 1..) if depth < MOST_LEVELS => {
            let arguments = arguments.map(|position| terms.child(term, position));
            format!("({head} {})", list_text(terms, arguments, room - 1, depth + 1))
        }
        _ => FOLDED.into(),
    }
}

impl Binding {
    /// In about `limit` characters at most.
    pub fn text(&self, terms: &impl Terms, limit: usize) -> String {
        match self {
            Binding::Term(term) => term_text(terms, *term, limit),
            Binding::Stretch { .. } | Binding::Rest { .. } => {
                list_text(terms, self.terms(terms).into_iter(), limit, 0)
            }
            Binding::Number(number) => number.to_string(),
            Binding::LargeNumber(number) => number.to_string(),
            Binding::Head(term) => head_text(terms, *term).into(),
            Binding::Sort(sort) => sort.to_string(),
        }
    }
}
