//! Where the assertions and queries of a script stand, and the script with only some of them. All else keeps the
//! author's words.

use std::ops::Range;

use foldhash::HashSet;

use super::{CommandKind, commands, each_symbol, elements, introduced, option_name, spliced, without_bars};
use crate::error::LineCounter;
use crate::lexer::without_bom;

/// An assertion, or an assumption of a query.
#[derive(Debug, Clone)]
pub struct Premise<'a> {
    /// Which `assert` it is, from 1. `None` for an assumption.
    pub assertion: Option<usize>,
    pub line: usize,
    /// The `:named` of an assertion, or the text of an assumption.
    pub name: Option<&'a [u8]>,
    pub(super) command: usize,
    /// The bytes of its term.
    pub term: Range<usize>,
}

pub struct Layout<'a> {
    pub(super) text: &'a [u8],
    /// Those before `exit`.
    pub(super) commands: Vec<(CommandKind, Range<usize>)>,
    /// In the order of the text. Each is known by its position here.
    pub premises: Vec<Premise<'a>>,
    /// The position of the command of each query. A script without one has one at its end.
    queries: Vec<usize>,
}

/// What counts at one query. Both lists have positions of commands, in ascending order.
struct InForce {
    commands: Vec<usize>,
    /// The assertions whose scope has ended while their names stay, as under `:global-declarations`.
    retracted: Vec<usize>,
}

/// The `:named` of the outermost `!` of `term`.
fn name_of(text: &[u8], term: Range<usize>) -> Option<&[u8]> {
    text[term.clone()].strip_prefix(b"(")?.trim_ascii_start().strip_prefix(b"!")?;
    let parts = elements(text, term);
    let pair = parts.get(2..)?.windows(2).find(|pair| &text[pair[0].clone()] == b":named")?;
    Some(without_bars(&text[pair[1].clone()]))
}

impl<'a> Layout<'a> {
    pub fn of(text: &'a [u8]) -> Layout<'a> {
        let text = without_bom(text);
        let commands: Vec<_> = commands(text).take_while(|(kind, _)| *kind != CommandKind::Exit).collect();
        let mut premises = Vec::new();
        let mut queries = Vec::new();
        let mut lines = LineCounter::default();
        let mut assertions = 0;
        for (command, (kind, bytes)) in commands.iter().enumerate() {
            if !matches!(kind, CommandKind::Assert | CommandKind::Query) {
                continue;
            }
            let line = lines.line(text, bytes.start);
            match (kind, &elements(text, bytes.clone())[..]) {
                (CommandKind::Assert, [_, term, ..]) => {
                    assertions += 1;
                    let name = name_of(text, term.clone());
                    premises.push(Premise {
                        assertion: Some(assertions),
                        line,
                        name,
                        command,
                        term: term.clone(),
                    });
                }
                (CommandKind::Query, [name, assumed]) if &text[name.clone()] == b"check-sat-assuming" => {
                    let assumption = |term: Range<usize>| Premise {
                        assertion: None,
                        line,
                        name: Some(&text[term.clone()]),
                        command,
                        term,
                    };
                    premises.extend(elements(text, assumed.clone()).into_iter().map(assumption));
                }
                _ => {}
            }
            queries.extend((*kind == CommandKind::Query).then_some(command));
        }
        queries.extend(queries.is_empty().then_some(commands.len()));
        Layout { text, commands, premises, queries }
    }

    pub fn query_count(&self) -> usize {
        self.queries.len()
    }

    /// The bytes of the query at `position`.
    pub fn query_bytes(&self, position: usize) -> Range<usize> {
        let end = self.commands.last().map_or(0, |(_, bytes)| bytes.end);
        self.commands.get(self.queries[position]).map_or(end..end, |(_, bytes)| bytes.clone())
    }

    /// The premise that has the byte at `offset`.
    pub fn premise_around(&self, offset: usize) -> Option<usize> {
        let premise = self.premises.partition_point(|premise| premise.term.end <= offset);
        self.premises.get(premise)?.term.contains(&offset).then_some(premise)
    }

    fn premises_of(&self, command: usize) -> Range<usize> {
        let before = |end: usize| self.premises.partition_point(|premise| premise.command < end);
        before(command)..before(command + 1)
    }

    /// The script with a name on each premise, so that a solver can give a core. Each gets what `name` makes of its
    /// position, beside any names that it has. Assumptions are asserted in a scope of their own,
    /// since solvers differ in how they report those.
    pub fn with_names(&self, name: impl Fn(usize) -> String) -> Vec<u8> {
        let named = |position: usize| {
            [
                b"(! ",
                &self.text[self.premises[position].term.clone()],
                format!(" :named {})", name(position)).as_bytes(),
            ]
            .concat()
        };
        let mut edits: Vec<(Range<usize>, Vec<u8>)> = Vec::new();
        for (command, (kind, bytes)) in self.commands.iter().enumerate() {
            let premises = self.premises_of(command);
            match kind {
                CommandKind::Assert => {
                    edits.extend(
                        premises.map(|position| (self.premises[position].term.clone(), named(position))),
                    );
                }
                CommandKind::Query if !premises.is_empty() => {
                    let asserted =
                        premises.flat_map(|position| [b"(assert ", &named(position)[..], b")"].concat());
                    edits.push((
                        bytes.clone(),
                        [b"(push 1)", &asserted.collect::<Vec<u8>>()[..], b"(check-sat)(pop 1)"].concat(),
                    ));
                }
                CommandKind::Option
                    if self.option_at(bytes).is_some_and(|name| name.starts_with(":produce_unsat_")) =>
                {
                    edits.push((bytes.clone(), Vec::new()));
                }
                _ => {}
            }
        }
        spliced(self.text, edits)
    }

    fn option_at(&self, bytes: &Range<usize>) -> Option<String> {
        Some(option_name(&self.text[elements(self.text, bytes.clone()).get(1)?.clone()]))
    }

    /// The settings, declarations and assertions that are in force at the query at `position`, and the `push` of each
    /// scope that is open. After a `push` z3 searches in another way, and many proofs hold only there.
    fn in_force(&self, position: usize) -> InForce {
        let mut with_lasting_names = Vec::new();
        let mut lasting = Vec::new();
        let mut scoped: Vec<(u64, usize)> = Vec::new();
        let mut level = 0_u64;
        let mut are_declarations_global = false;
        for (command, (kind, bytes)) in self.commands[..self.queries[position]].iter().enumerate() {
            let words = || {
                Vec::from_iter(elements(self.text, bytes.clone()).into_iter().map(|word| &self.text[word]))
            };
            match kind {
                CommandKind::Status | CommandKind::Request | CommandKind::Query => {}
                CommandKind::Reset => {
                    lasting.clear();
                    with_lasting_names.clear();
                    scoped.clear();
                    level = 0;
                }
                CommandKind::ChangesScope => {
                    let words = words();
                    let count =
                        words.get(1).and_then(|count| str::from_utf8(count).ok()?.parse().ok()).unwrap_or(1);
                    match words[0] {
                        b"push" => {
                            level += count;
                            scoped.push((level, command));
                        }
                        b"pop" => level = level.saturating_sub(count),
                        _ => {
                            scoped.clear();
                            level = 0;
                        }
                    }
                    while scoped.pop_if(|(opened_at, _)| *opened_at > level).is_some() {}
                }
                _ if kind.is_setting() => {
                    if let [_, b":global-declarations" | b":global-decls", value] = words()[..] {
                        are_declarations_global = value == b"true";
                    }
                    lasting.push(command);
                }
                CommandKind::Declare if are_declarations_global => lasting.push(command),
                CommandKind::Assert if are_declarations_global => {
                    with_lasting_names.push(command);
                    scoped.push((level, command));
                }
                _ => scoped.push((level, command)),
            }
        }
        // Verifiers set some options anew before each query. Only the last value counts.
        let mut seen = HashSet::default();
        let is_last = |&command: &usize| match &self.commands[command] {
            (CommandKind::Option, bytes) => seen.insert(self.option_at(bytes)),
            _ => true,
        };
        let mut all: Vec<usize> = lasting
            .into_iter()
            .rev()
            .filter(is_last)
            .chain(scoped.into_iter().map(|(_, command)| command))
            .collect();
        all.sort_unstable();
        with_lasting_names.retain(|command| all.binary_search(command).is_err());
        InForce { commands: all, retracted: with_lasting_names }
    }

    /// The premises of the query at `position`.
    pub fn premises_at(&self, position: usize) -> Vec<usize> {
        let commands = self.in_force(position).commands.into_iter().chain([self.queries[position]]);
        commands.flat_map(|command| self.premises_of(command)).collect()
    }

    /// The query at `position` as a script of its own, with the premises that are `kept`.
    pub fn alone(&self, position: usize, is_kept: impl Fn(usize) -> bool) -> Vec<u8> {
        let query = self.queries[position];
        let assumptions = self.premises_of(query);
        let mut end = Vec::new();
        for assumption in assumptions.clone().filter(|&assumption| is_kept(assumption)) {
            end.extend([b"(assert ", &self.text[self.premises[assumption].term.clone()], b")\n"].concat());
        }
        let own_words = self.commands.get(query).filter(|_| assumptions.is_empty());
        end.extend(own_words.map_or(&b"(check-sat)"[..], |(_, bytes)| &self.text[bytes.clone()]));
        end.push(b'\n');
        let InForce { commands, retracted } = self.in_force(position);
        let is_asserted = |premise: usize| {
            is_kept(premise) && retracted.binary_search(&self.premises[premise].command).is_err()
        };
        let mut all = [&commands[..], &retracted].concat();
        all.sort_unstable();
        self.written(&all, is_asserted, &end)
    }

    /// The whole script with the assertions that are `kept`.
    pub fn with_only(&self, is_kept: impl Fn(usize) -> bool) -> Vec<u8> {
        self.written(&Vec::from_iter(0..self.commands.len()), is_kept, b"")
    }

    /// `commands` a line each, and then `end`. A declaration stays only if what follows it mentions a name of it. So
    /// does an assertion that is not kept, and then it asserts nothing.
    fn written(&self, commands: &[usize], is_kept: impl Fn(usize) -> bool, end: &[u8]) -> Vec<u8> {
        let mut mentioned: HashSet<&[u8]> = HashSet::default();
        each_symbol(end, 0..end.len(), |name, _, _| {
            mentioned.extend([name].into_iter().chain(name.strip_prefix(b"is-")))
        });
        let mut pieces: Vec<&[u8]> = vec![end];
        for &command in commands.iter().rev() {
            let (kind, bytes) = &self.commands[command];
            let left_out =
                self.premises_of(command).find(|&premise| *kind == CommandKind::Assert && !is_kept(premise));
            let may_go = *kind == CommandKind::Declare || left_out.is_some();
            if may_go && !introduced(self.text, bytes.clone()).iter().any(|name| mentioned.contains(name)) {
                continue;
            }
            each_symbol(self.text, bytes.clone(), |name, _, _| {
                mentioned.extend([name].into_iter().chain(name.strip_prefix(b"is-")))
            });
            match left_out {
                Some(premise) => {
                    let term = &self.text[self.premises[premise].term.clone()];
                    pieces.extend([b"))\n", term, b"(assert (or true "]);
                }
                None => pieces.extend([b"\n", &self.text[bytes.clone()]]),
            }
        }
        pieces.into_iter().rev().flatten().copied().collect()
    }
}
