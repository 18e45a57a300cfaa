//! Changes to a script that mean nothing, made in place. Its options, patterns and queries stay as they are written.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use twox_hash::XxHash64;

use crate::built_in::{is_built_in_function, is_built_in_sort};
use crate::lexer::{Lexer, Token, without_bom};
use crate::script::{self, CommandKind, each_symbol, elements, introduced, spliced, without_bars};
use crate::spelling::is_reserved_word;

/// The commands before `exit`.
fn commands(text: &[u8]) -> Vec<(CommandKind, Range<usize>)> {
    script::commands(text).take_while(|(kind, _)| *kind != CommandKind::Exit).collect()
}

/// The runs of several consecutive assertions in `text`. One whose `:named` another command mentions is in none.
fn movable_runs(text: &[u8]) -> Vec<Vec<Range<usize>>> {
    let commands = commands(text);
    let assertions = || commands.iter().filter(|(kind, _)| *kind == CommandKind::Assert);
    let mut mentions: HashMap<&[u8], usize> =
        assertions().flat_map(|(_, bytes)| introduced(text, bytes.clone())).map(|name| (name, 0)).collect();
    for (_, bytes) in assertions().take(if mentions.is_empty() { 0 } else { usize::MAX }) {
        each_symbol(text, bytes.clone(), |name, _, _| {
            mentions.get_mut(name).into_iter().for_each(|count| *count += 1)
        });
    }
    let can_move = |(kind, bytes): &(CommandKind, Range<usize>)| {
        *kind == CommandKind::Assert && introduced(text, bytes.clone()).iter().all(|name| mentions[name] == 1)
    };
    let commands: Vec<(bool, &Range<usize>)> =
        commands.iter().map(|command| (can_move(command), &command.1)).collect();
    let runs = commands.chunk_by(|a, b| a.0 && b.0).filter(|run| run.len() > 1);
    runs.map(|run| run.iter().map(|&(_, bytes)| bytes.clone()).collect()).collect()
}

/// Whether [`shuffled`] has anything to move in `text`.
pub fn can_be_shuffled(text: &[u8]) -> bool {
    !movable_runs(without_bom(text)).is_empty()
}

/// `text` with another order within each run of consecutive assertions. One whose `:named` another command mentions
/// keeps its place.
pub fn shuffled(text: &[u8], seed: u64) -> Vec<u8> {
    let text = without_bom(text);
    spliced(text, moves(text, seed).into_iter().map(|(place, moved)| (place, &text[moved])))
}

/// The bytes of each assertion that can move, with those of the one that takes its place.
fn moves(text: &[u8], seed: u64) -> Vec<(Range<usize>, Range<usize>)> {
    let mut moves = Vec::new();
    for run in movable_runs(text) {
        let mut order = run.clone();
        order.sort_by_cached_key(|bytes| XxHash64::oneshot(seed, &(bytes.start as u64).to_le_bytes()));
        moves.extend(run.into_iter().zip(order));
    }
    moves
}

/// The positions in `offsets` in the order that [`shuffled`] gives to what stands at those bytes of `text`.
pub fn order_after_shuffle(text: &[u8], seed: u64, offsets: &[usize]) -> Vec<usize> {
    let mut moves = moves(without_bom(text), seed);
    moves.sort_by_key(|(_, moved)| moved.start);
    let new_place = |offset: usize| {
        let around = moves.get(moves.partition_point(|(_, moved)| moved.end <= offset));
        around.filter(|(_, moved)| moved.contains(&offset)).map_or(offset, |(place, _)| place.start)
    };
    let mut order = Vec::from_iter(0..offsets.len());
    order.sort_by_key(|&position| new_place(offsets[position]));
    order
}

/// The names that the binders and the definitions of the command at `bytes` bind.
fn bound<'a>(text: &'a [u8], bytes: Range<usize>, names: &mut HashSet<&'a [u8]>) {
    /// What an open list is.
    #[derive(Clone, Copy, PartialEq)]
    enum List {
        Other,
        /// A binder, whose next list has its bindings.
        Binder,
        Bindings,
        /// One of those, before its name.
        Binding,
        /// A `match`, before the term that it takes apart, and after that.
        Match,
        MatchOfTerm,
        Cases,
        /// One of those, before its pattern.
        Case,
        Pattern,
    }
    let mut lexer = Lexer::new(&text[..bytes.end]);
    lexer.position = bytes.start;
    let mut open = vec![List::Other];
    let mut previous = Token::End;
    while let (Ok(token), Some(list)) = (lexer.next(), open.last_mut()) {
        let before = *list;
        *list = match before {
            List::Binder | List::Binding | List::MatchOfTerm | List::Case => List::Other,
            List::Match => List::MatchOfTerm,
            same => same,
        };
        match (token, before) {
            (Token::End, _) => break,
            (Token::Open, List::Binder) => open.push(List::Bindings),
            (Token::Open, List::Bindings) => open.push(List::Binding),
            (Token::Open, List::MatchOfTerm) => open.push(List::Cases),
            (Token::Open, List::Cases) => open.push(List::Case),
            (Token::Open, List::Case) => open.push(List::Pattern),
            (Token::Open, _) => open.push(List::Other),
            (Token::Close, _) => _ = open.pop(),
            (Token::Atom(name) | Token::Quoted(name), List::Binding | List::Case | List::Pattern) => {
                _ = names.insert(name)
            }
            (Token::Atom(b"let" | b"forall" | b"exists" | b"lambda"), _) if previous == Token::Open => {
                *list = List::Binder
            }
            (Token::Atom(b"match"), _) if previous == Token::Open => *list = List::Match,
            _ => {}
        }
        previous = token;
    }
    if !text[bytes.start + 1..].trim_ascii_start().starts_with(b"define-fun") {
        return;
    }
    let parts = elements(text, bytes);
    let signatures = match &parts[..] {
        [command, functions, _] if &text[command.clone()] == b"define-funs-rec" => {
            elements(text, functions.clone()).into_iter().map(|function| elements(text, function)).collect()
        }
        _ => vec![parts[1..].to_vec()],
    };
    let parameters = signatures
        .iter()
        .filter_map(|signature| signature.get(1))
        .flat_map(|list| elements(text, list.clone()));
    names.extend(
        parameters
            .filter_map(|parameter| Some(without_bars(&text[elements(text, parameter).first()?.clone()]))),
    );
}

/// A script may give a name of a theory to something of its own, and mean the theory's elsewhere.
fn may_be_built_in(name: &[u8]) -> bool {
    let is_known = |name| is_reserved_word(name) || is_built_in_function(name) || is_built_in_sort(name);
    str::from_utf8(name).is_ok_and(|name| is_known(name) || ["const", "is", "implies", "iff"].contains(&name))
}

/// `text` with a new name for each that it declares or binds.
pub fn renamed(text: &[u8], seed: u64) -> Vec<u8> {
    let text = without_bom(text);
    let mut commands = commands(text);
    // Tactics and what is echoed are no names of the script.
    commands.retain(|(kind, bytes)| {
        !kind.is_setting() && !text[bytes.start + 1..].trim_ascii_start().starts_with(b"check-sat-using")
    });
    let mut names = HashSet::default();
    for (_, bytes) in &commands {
        names.extend(introduced(text, bytes.clone()));
        bound(text, bytes.clone(), &mut names);
    }
    let new_name = |name: &[u8]| format!("n{:016x}", XxHash64::oneshot(seed, name));
    let names: HashMap<&[u8], String> =
        names.into_iter().filter(|name| !may_be_built_in(name)).map(|name| (name, new_name(name))).collect();
    let mut out = Vec::with_capacity(text.len());
    let mut copied = 0;
    for (_, bytes) in commands {
        each_symbol(text, bytes, |name, place, before| {
            let tester = || Some((&b"is-"[..], names.get(name.strip_prefix(b"is-")?)?));
            let new = names.get(name).map(|new| (&b""[..], new)).or_else(tester);
            // These two name a quantifier for its profile.
            if let Some((start, new)) = new.filter(|_| !matches!(before, Token::Atom(b":qid" | b":skolemid")))
            {
                [&text[copied..place.start], start, new.as_bytes()]
                    .into_iter()
                    .for_each(|part| out.extend(part));
                copied = place.end;
            }
        });
    }
    out.extend(&text[copied..]);
    out
}

/// `text` with `command` at its start and after each `reset`, which undoes it.
pub fn with_setting(text: &[u8], command: &str) -> Vec<u8> {
    let text = without_bom(text);
    let resets = commands(text).into_iter().filter(|(kind, _)| *kind == CommandKind::Reset);
    let places = [0].into_iter().chain(resets.map(|(_, bytes)| bytes.end));
    spliced(text, places.map(|place| (place..place, command)))
}

/// `text` with `value` for the option `name`, which has no colon. Its lines keep their numbers.
pub fn with_option(text: &[u8], name: &str, value: &str) -> Vec<u8> {
    let wanted = script::option_name(format!(":{name}").as_bytes());
    let head = script::commands(text)
        .take_while(|(kind, _)| kind.is_setting())
        .last()
        .map_or(0, |(_, bytes)| bytes.end);
    let is_set_at_once = script::without_options(&text[..head], &[name.into()]).len() < head;
    let changed = script::with_option_values(text, |name, _| (name == wanted).then(|| value.into()));
    match is_set_at_once {
        true => changed,
        false => with_setting(&changed, &format!("(set-option :{name} {value})")),
    }
}

/// `text` with `seed` for each random seed that it sets.
pub fn reseeded(text: &[u8], seed: u64) -> Vec<u8> {
    script::with_option_values(without_bom(text), |name, _| name.ends_with("seed").then(|| seed.to_string()))
}
