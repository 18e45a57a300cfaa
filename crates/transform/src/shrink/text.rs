//! The steps that only know parentheses: dropping elements of a list, putting an inner element in the place of
//! a list, and shortening names and constants.

use std::ops::Range;

use foldhash::HashSet;
use indexmap::IndexSet;
use smtlib::script::{self, CommandKind};
use smtlib::{Dialect, Rules};

use super::{Candidates, Shrinker, chunks, deepest_first, halved};

/// A script as tokens. An element is a token, or a list with its parentheses.
struct Tokens<'a> {
    tokens: Vec<&'a [u8]>,
    /// For each token that starts an element, the position after that element.
    ends: Vec<usize>,
    candidates: Candidates,
    /// How many kinds of fault `check` finds in the script. A readable candidate has no more.
    faults: usize,
}

/// `None` if the script cannot be read.
fn faults(text: &[u8], dialect: Dialect) -> Option<usize> {
    smtlib::check(text, dialect, Rules::Standard).ok().map(|findings| findings.len())
}

impl<'a> Tokens<'a> {
    /// A list that is never closed ends with the script.
    fn of(text: &'a [u8], candidates: Candidates) -> Option<Tokens<'a>> {
        let tokens = script::tokens(text)?;
        let mut ends = Vec::from_iter(1..=tokens.len());
        let mut open = Vec::new();
        for (position, &token) in tokens.iter().enumerate() {
            if token == b"(" {
                ends[position] = tokens.len();
                open.push(position);
            } else if token == b")"
                && let Some(start) = open.pop()
            {
                ends[start] = position + 1;
            }
        }
        let faults = if let Candidates::Readable(dialect) = candidates {
            faults(text, dialect).unwrap_or(0)
        } else {
            0
        };
        Some(Tokens { tokens, ends, candidates, faults })
    }

    /// The elements of the list that starts at `start`, or the commands if there is none.
    fn elements(&self, start: Option<usize>) -> Vec<Range<usize>> {
        let (mut next, end) = start.map_or((0, self.tokens.len()), |start| (start + 1, self.ends[start] - 1));
        let mut elements = Vec::new();
        while next < end {
            elements.push(next..self.ends[next]);
            next = self.ends[next];
        }
        elements
    }

    /// The script with `new` in the place of the tokens `old`.
    fn replacing(&self, old: Range<usize>, new: &[&[u8]]) -> Option<Vec<u8>> {
        self.written(self.tokens[..old.start].iter().chain(new).chain(&self.tokens[old.end..]).copied())
    }

    /// One command a line. `None` if that is no candidate.
    fn written<'t>(&self, tokens: impl Iterator<Item = &'t [u8]>) -> Option<Vec<u8>> {
        let mut text = Vec::new();
        let mut depth = 0_usize;
        let mut after_open = true;
        for token in tokens {
            if depth > 0 && !after_open && token != b")" {
                text.push(b' ');
            }
            text.extend(token);
            after_open = token == b"(";
            depth = (depth + usize::from(after_open)).saturating_sub(usize::from(token == b")"));
            if depth == 0 {
                text.push(b'\n');
            }
        }
        let Candidates::Readable(dialect) = self.candidates else { return Some(text) };
        let has_query = script::commands(&text).any(|(kind, _)| kind == CommandKind::Query);
        (has_query && faults(&text, dialect).is_some_and(|faults| faults <= self.faults)).then_some(text)
    }

    /// The ways to make the element at `start` smaller, the boldest first: each is a range and what replaces it.
    fn steps(&self, start: usize) -> Vec<(Range<usize>, &[&'a [u8]])> {
        const SHORT: &[&[u8]] = &[b"0", b"\"\"", b"true", b"false"];
        let whole = start..self.ends[start];
        let constants = SHORT.chunks(1).map(|constant| (whole.clone(), constant));
        match self.tokens[start] {
            b"(" => {}
            [b'"' | b'1'..=b'9', _, ..] => return constants.take(2).collect(),
            _ => return Vec::new(),
        }
        let elements = self.elements(Some(start));
        let largest = |outer: &Range<usize>| {
            let inner = if outer.len() > 1 { self.elements(Some(outer.start)) } else { Vec::new() };
            inner.into_iter().max_by_key(Range::len)
        };
        let path: Vec<&[&[u8]]> =
            std::iter::successors(largest(&whole), largest).map(|inner| &self.tokens[inner]).collect();
        let inner =
            deepest_first(&path).chain(elements.iter().take(8).map(|element| &self.tokens[element.clone()]));
        let mut steps: Vec<_> = inner.map(|inner| (whole.clone(), inner)).chain(constants).collect();
        let mut size = elements.len();
        while size > 0 {
            let dropped = chunks(elements.len(), size)
                .map(|range| elements[range.start].start..elements[range.end - 1].end);
            steps.extend(dropped.map(|range| (range, &[][..])));
            size = halved(size);
        }
        steps
    }
}

impl<E: Send> Shrinker<'_, E> {
    pub(super) fn text(&mut self, mut best: Vec<u8>, candidates: Candidates) -> Result<Vec<u8>, E> {
        self.shortest = best.len();
        self.drop_commands(&mut best, candidates)?;
        let mut start = 0;
        while let Some(script) = Tokens::of(&best, candidates) {
            let script = &script;
            let smaller = (start..script.tokens.len()).flat_map(|position| {
                let steps = script.steps(position).into_iter();
                steps.map(move |(old, new)| Some((position, script.replacing(old, new)?)))
            });
            let Some(found) = self.first_passing(smaller)? else { break };
            (start, best) = found;
        }
        self.shorten_names(&mut best, candidates)?;
        Ok(best)
    }

    fn drop_commands(&mut self, best: &mut Vec<u8>, candidates: Candidates) -> Result<(), E> {
        let mut size = Tokens::of(best, candidates).map_or(0, |script| script.elements(None).len());
        while size > 0 {
            let mut end = usize::MAX;
            while let Some(script) = Tokens::of(best, candidates) {
                let commands = script.elements(None);
                let without = |range: Range<usize>| {
                    let tokens = commands[range.start].start..commands[range.end - 1].end;
                    Some((range.start, script.replacing(tokens, &[])?))
                };
                let Some(found) = self.first_passing(chunks(commands.len().min(end), size).map(without))?
                else {
                    break;
                };
                (end, *best) = found;
            }
            size /= 2;
        }
        self.drop_scopes(best, candidates)
    }

    /// A `push` can seldom go without its `pop`.
    fn drop_scopes(&mut self, best: &mut Vec<u8>, candidates: Candidates) -> Result<(), E> {
        while let Some(script) = Tokens::of(best, candidates) {
            let mut pushes = Vec::new();
            let mut scopes = Vec::new();
            for command in script.elements(None) {
                match script.tokens.get(command.start + 1).copied() {
                    Some(b"push") => pushes.push(command),
                    Some(b"pop") => scopes.extend(pushes.pop().map(|push| (push, command))),
                    _ => {}
                }
            }
            let without = scopes.iter().flat_map(|(push, pop)| {
                let inside = &script.tokens[push.end..pop.start];
                [&[], inside].into_iter().map(|kept| Some(((), script.replacing(push.start..pop.end, kept)?)))
            });
            let Some(((), text)) = self.first_passing(without)? else { break };
            *best = text;
        }
        Ok(())
    }

    fn shorten_names(&mut self, best: &mut Vec<u8>, candidates: Candidates) -> Result<(), E> {
        const LETTERS: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
        while let Some(script) = Tokens::of(best, candidates) {
            let taken: HashSet<&[u8]> = script.tokens.iter().copied().collect();
            let Some(short) = LETTERS.chunks(1).find(|letter| !taken.contains(letter)) else { break };
            // A name is what a command declares or defines, or the first of a list that a list starts with.
            let introduces = |before: &[&[u8]]| {
                before[1].starts_with(b"declare-") || before[1].starts_with(b"define-") || before[1] == b"("
            };
            let is_name = |name: &[u8]| {
                let is_operator = str::from_utf8(name).ok().and_then(smtlib::standard_name).is_some();
                name.len() > 1 && !is_operator && !name.starts_with(b"de")
            };
            let windows = script.tokens.windows(3).filter(|window| introduces(window));
            let names: IndexSet<&[u8]> =
                windows.map(|window| window[2]).filter(|name| is_name(name)).collect();
            let renamed = names.iter().map(|&name| {
                Some((
                    (),
                    script.written(
                        script.tokens.iter().map(|&token| if token == name { short } else { token }),
                    )?,
                ))
            });
            let Some(((), text)) = self.first_passing(renamed)? else { break };
            *best = text;
        }
        Ok(())
    }
}
