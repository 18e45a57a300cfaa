//! A script as text: its commands, and what each is to a solver.

mod layout;
mod names;
mod quantifiers;
mod weakening;

use std::ops::Range;

pub use layout::{Layout, Premise};
pub(crate) use names::{each_symbol, introduced};
pub use quantifiers::{Quantifier, quantifiers};
pub use weakening::Splice;

use crate::lexer::{Lexer, Token, without_bom};

const STANDARD_REQUESTS: &str = "echo get-assertions get-assignment get-info get-model get-option get-proof \
    get-unsat-assumptions get-unsat-core get-value";

/// Beside those that start with `get-`, these commands of z3, cvc5 and Yices are known to do nothing but print.
const OTHER_REQUESTS: &str =
    "apply compute-interpolant display eval help help-tactic labels simplify find-synth find-synth-next";

const DECLARATIONS: &str = "declare-const declare-datatype declare-datatypes declare-fun declare-sort \
    declare-sort-parameter define-const define-fun define-fun-rec define-funs-rec define-sort";

/// How the options start that change or redirect the output, spelt as by [`option_name`].
const OUTPUT_OPTIONS: [&str; 12] = [
    ":print_",
    ":regular_output_channel",
    ":diagnostic_output_channel",
    ":verbos",
    ":dump_",
    ":output_lang",
    ":stats",
    ":statistics",
    ":pp.",
    ":model.v1",
    ":model.v2",
    ":model_u_print",
];

fn is_among(names: &str, name: &[u8]) -> bool {
    names.split(' ').any(|listed| listed.as_bytes() == name)
}

/// Whether the standard has this command, and it only prints something.
pub(crate) fn is_standard_request(name: &[u8]) -> bool {
    is_among(STANDARD_REQUESTS, name)
}

/// Whether the command only prints something, in the standard or in a solver.
pub(crate) fn only_prints(name: &[u8]) -> bool {
    is_standard_request(name) || name.starts_with(b"get-") || is_among(OTHER_REQUESTS, name)
}

/// One spelling for the keyword of an option. z3 ignores case, and takes `-` for `_`.
pub(crate) fn option_name(keyword: &[u8]) -> String {
    String::from_utf8_lossy(keyword).to_lowercase().replace('-', "_")
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CommandKind {
    Assert,
    /// A declaration or a definition.
    Declare,
    Query,
    /// `push`, `pop` or `reset-assertions`.
    ChangesScope,
    Reset,
    Exit,
    Logic,
    Status,
    /// Any other `set-info`.
    Info,
    /// `:produce-models`.
    ModelOption,
    /// An option that changes how or where a solver prints.
    OutputOption,
    /// Any other `set-option`.
    Option,
    /// It only prints something.
    Request,
    /// We do not understand it.
    Unknown,
}

impl CommandKind {
    /// Whether it only sets up the solver, so that the problem stays the same if the solver refuses it.
    pub fn is_setting(self) -> bool {
        use CommandKind::*;
        matches!(self, Logic | Status | Info | ModelOption | OutputOption | Option)
    }

    /// Of the command whose name `lexer` stands before.
    fn of(mut lexer: Lexer) -> CommandKind {
        let name = lexer.symbol().unwrap_or_default();
        let mut word = || if let Ok(Token::Atom(word)) = lexer.next() { word } else { b"" };
        match name {
            b"assert" => CommandKind::Assert,
            // `query` asks z3's engine for Horn clauses.
            b"check-sat" | b"check-sat-assuming" | b"check-sat-using" | b"query" => CommandKind::Query,
            b"push" | b"pop" | b"reset-assertions" => CommandKind::ChangesScope,
            b"reset" => CommandKind::Reset,
            b"exit" => CommandKind::Exit,
            b"set-logic" => CommandKind::Logic,
            b"set-info" if word() == b":status" => CommandKind::Status,
            b"set-info" => CommandKind::Info,
            b"set-option" => match option_name(word()).as_str() {
                ":produce_models" => CommandKind::ModelOption,
                option
                    if OUTPUT_OPTIONS.iter().any(|start| option.starts_with(start)) && word() != b"false" =>
                {
                    CommandKind::OutputOption
                }
                _ => CommandKind::Option,
            },
            _ if is_among(DECLARATIONS, name) => CommandKind::Declare,
            _ if only_prints(name) => CommandKind::Request,
            _ => CommandKind::Unknown,
        }
    }
}

/// The kind and the bytes of each command of `text`, up to the end or to what is no whole command.
pub fn commands(text: &[u8]) -> impl Iterator<Item = (CommandKind, Range<usize>)> {
    let mut lexer = Lexer::new(text);
    std::iter::from_fn(move || {
        lexer.open().ok()?;
        let opened = lexer.start;
        let kind = CommandKind::of(lexer.clone());
        lexer.skip_list(opened).ok()?;
        Some((kind, opened..lexer.position))
    })
    .fuse()
}

/// What kinds of commands a script has before its `exit`. It need not be readable.
#[derive(Debug, Clone, Copy, Default)]
pub struct Outline {
    pub queries: usize,
    /// It has scopes, or asks twice without a `reset`. Some solvers take that only in a mode of its own.
    pub needs_incremental_mode: bool,
    /// It sets an option that is about more than output and models.
    pub sets_options: bool,
    pub has_unknown_commands: bool,
}

impl Outline {
    pub fn of(text: &[u8]) -> Outline {
        let mut outline = Outline::default();
        let mut has_asked = false;
        for (kind, _) in commands(without_bom(text)) {
            match kind {
                CommandKind::Exit => break,
                CommandKind::Query => {
                    outline.queries += 1;
                    outline.needs_incremental_mode |= std::mem::replace(&mut has_asked, true);
                }
                CommandKind::Reset => has_asked = false,
                CommandKind::ChangesScope => outline.needs_incremental_mode = true,
                CommandKind::Option => outline.sets_options = true,
                CommandKind::Unknown => outline.has_unknown_commands = true,
                _ => {}
            }
        }
        outline
    }
}

/// `text` up to and with its query number `last`, counted from 1. It is all of `text` if no query follows that one.
pub fn up_to_query(text: &[u8], last: usize) -> &[u8] {
    let text = without_bom(text);
    let before_exit = commands(text).take_while(|(kind, _)| *kind != CommandKind::Exit);
    let mut ends = before_exit.filter(|(kind, _)| *kind == CommandKind::Query).map(|(_, bytes)| bytes.end);
    let end = ends.nth(last.saturating_sub(1)).filter(|_| ends.next().is_some());
    end.map_or(text, |end| &text[..end])
}

pub fn has_constant_arrays(text: &[u8]) -> bool {
    tokens(text).unwrap_or_default().windows(2).any(|pair| pair == [&b"as"[..], b"const"])
}

/// Whether `text` has nothing but white space and comments.
pub fn is_blank(text: &[u8]) -> bool {
    matches!(Lexer::new(text).next(), Ok(Token::End))
}

/// The tokens of `text` as they are written, without comments. `None` if a literal or a symbol never ends.
pub fn tokens(text: &[u8]) -> Option<Vec<&[u8]>> {
    let text = without_bom(text);
    let mut lexer = Lexer::new(text);
    let mut tokens = Vec::new();
    while lexer.next().ok()? != Token::End {
        tokens.push(&text[lexer.start..lexer.position]);
    }
    Some(tokens)
}

/// `text` with each of `edits` in the place of its bytes. They are in order, and do not overlap.
pub fn spliced(text: &[u8], edits: impl IntoIterator<Item = (Range<usize>, impl AsRef<[u8]>)>) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    let mut copied = 0;
    for (bytes, new) in edits {
        out.extend(&text[copied..bytes.start]);
        out.extend(new.as_ref());
        copied = bytes.end;
    }
    out.extend(&text[copied..]);
    out
}

/// `text` where each `set-option` has the value that `change` makes of its name and its value, if it makes one. The
/// name is in lower case, with `_` for `-`.
pub fn with_option_values(text: &[u8], change: impl Fn(&str, &[u8]) -> Option<String>) -> Vec<u8> {
    let edit = |(kind, bytes): (CommandKind, Range<usize>)| {
        let parts = (kind == CommandKind::Option).then(|| elements(text, bytes))?;
        let [_, name, value] = <[Range<usize>; 3]>::try_from(parts).ok()?;
        Some((value.clone(), change(&option_name(&text[name]), &text[value])?))
    };
    spliced(text, commands(text).filter_map(edit))
}

/// `text` without each `set-option` of one of `names`, which have no colon. Its lines keep their numbers.
pub fn without_options(text: &[u8], names: &[String]) -> Vec<u8> {
    let unwanted = Vec::from_iter(names.iter().map(|name| option_name(format!(":{name}").as_bytes())));
    let edit = |(kind, bytes): (CommandKind, Range<usize>)| {
        let parts = matches!(kind, CommandKind::Option | CommandKind::ModelOption)
            .then(|| elements(text, bytes.clone()))?;
        let line_ends = Vec::from_iter(text[bytes.clone()].iter().copied().filter(|&byte| byte == b'\n'));
        unwanted.contains(&option_name(&text[parts.get(1)?.clone()])).then_some((bytes, line_ends))
    };
    spliced(text, commands(text).filter_map(edit))
}

/// The bytes of each element of the list at `list`. What is no list has none.
pub fn elements(text: &[u8], list: Range<usize>) -> Vec<Range<usize>> {
    let mut lexer = Lexer::new(&text[..list.end]);
    lexer.position = list.start;
    let mut elements = Vec::new();
    if lexer.open().is_err() {
        return elements;
    }
    while let Ok(token) = lexer.next() {
        let start = lexer.start;
        if matches!(token, Token::Close | Token::End)
            || (token == Token::Open && lexer.skip_list(start).is_err())
        {
            break;
        }
        elements.push(start..lexer.position);
    }
    elements
}

/// A symbol as it is written, without its bars.
pub fn without_bars(symbol: &[u8]) -> &[u8] {
    symbol.strip_prefix(b"|").and_then(|rest| rest.strip_suffix(b"|")).unwrap_or(symbol)
}
