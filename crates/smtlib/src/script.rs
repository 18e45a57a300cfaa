//! A script as text: its commands, and what a solver gets of them.

use std::ops::Range;

use crate::lexer::{Lexer, Token, without_bom};

const REQUEST_FOR_MODELS: &[u8] = b"(set-option :produce-models true)\n";

const STANDARD_REQUESTS: &str = "echo get-assertions get-assignment get-info get-model get-option get-proof \
    get-unsat-assumptions get-unsat-core get-value";

/// How the options start that change or redirect the output.
const OUTPUT_OPTIONS: [&str; 12] = [
    ":print-",
    ":regular-output-channel",
    ":diagnostic-output-channel",
    ":verbos",
    ":produce-models",
    ":dump-",
    ":output-lang",
    ":stats",
    ":statistics",
    ":pp.",
    ":model.",
    ":smtlib2_compliant",
];

/// Whether the standard has this command, and it only prints something.
pub(crate) fn is_standard_request(name: &[u8]) -> bool {
    STANDARD_REQUESTS.split_whitespace().any(|request| request.as_bytes() == name)
}

/// Whether the command only prints something, in the standard or in z3 or cvc5.
pub(crate) fn only_prints(name: &[u8]) -> bool {
    name.starts_with(b"get-")
        || matches!(name, b"echo" | b"eval" | b"simplify" | b"display" | b"help" | b"labels")
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CommandKind {
    Query,
    /// `push`, `pop` or `reset-assertions`.
    ChangesScope,
    Reset,
    Exit,
    Status,
    /// It only prints, or changes how a solver prints.
    Output,
    Other,
}

/// The kind and the bytes of each command of `text`, up to the end or to what is no whole command.
pub fn commands(text: &[u8]) -> impl Iterator<Item = (CommandKind, Range<usize>)> {
    let mut lexer = Lexer::new(text);
    std::iter::from_fn(move || {
        lexer.open().ok()?;
        let (opened, mut ahead) = (lexer.start, lexer.clone());
        lexer.skip_list(opened).ok()?;
        let name = ahead.symbol().unwrap_or_default();
        let key = if let Ok(Token::Atom(key)) = ahead.next() { key } else { b"" };
        let kind = match name {
            b"check-sat" | b"check-sat-assuming" | b"check-sat-using" => CommandKind::Query,
            b"push" | b"pop" | b"reset-assertions" => CommandKind::ChangesScope,
            b"reset" => CommandKind::Reset,
            b"exit" => CommandKind::Exit,
            b"set-info" if key == b":status" => CommandKind::Status,
            b"set-option" if OUTPUT_OPTIONS.iter().any(|start| key.starts_with(start.as_bytes())) => {
                CommandKind::Output
            }
            _ if only_prints(name) => CommandKind::Output,
            _ => CommandKind::Other,
        };
        Some((kind, opened..lexer.position))
    })
}

/// The tokens of `text` as they are written, without comments. `None` if a literal or a symbol never ends.
pub fn tokens(text: &[u8]) -> Option<Vec<&[u8]>> {
    let text = without_bom(text);
    let (mut lexer, mut tokens) = (Lexer::new(text), Vec::new());
    while lexer.next().ok()? != Token::End {
        tokens.push(&text[lexer.start..lexer.position]);
    }
    Some(tokens)
}

/// `text` with spaces for the line ends in quoted symbols and in the values of `set-info`. The problem stays the same.
pub fn with_tokens_on_one_line(mut text: Vec<u8>) -> Vec<u8> {
    let (mut lexer, mut is_info, mut spans) = (Lexer::new(&text), false, Vec::new());
    while let Ok(token) = lexer.next()
        && token != Token::End
    {
        let written = &text[lexer.start..lexer.position];
        is_info = written == b"set-info" || (is_info && written != b")");
        if is_info || written.starts_with(b"|") {
            spans.push(lexer.start..lexer.position);
        }
    }
    for span in spans {
        text[span].iter_mut().filter(|byte| matches!(byte, b'\n' | b'\r')).for_each(|byte| *byte = b' ');
    }
    text
}

/// The text that leads a solver from one query to the next, that query included.
pub struct Piece {
    pub text: Vec<u8>,
    /// It holds a command that some solvers take only in their incremental mode.
    pub changes_scope: bool,
}

/// What a solver gets of a script: its own text, without `:status` and without what prints or changes the
/// output. A script without a query gets one at its end.
pub fn pieces(script: &[u8], asks_for_models: bool) -> impl Iterator<Item = Piece> {
    let script = without_bom(script);
    let start = if asks_for_models { REQUEST_FOR_MODELS } else { b"" };
    let mut commands = commands(script).take_while(|(kind, _)| *kind != CommandKind::Exit).fuse();
    let (mut copied, mut is_first) = (0, true);
    std::iter::from_fn(move || {
        let was_first = std::mem::take(&mut is_first);
        let mut piece =
            Piece { text: if was_first { start.into() } else { Vec::new() }, changes_scope: false };
        for (kind, bytes) in commands.by_ref() {
            let is_dropped = matches!(kind, CommandKind::Status | CommandKind::Output);
            piece.text.extend(&script[copied..if is_dropped { bytes.start } else { bytes.end }]);
            copied = bytes.end;
            match kind {
                CommandKind::Query => {
                    piece.text.push(b'\n');
                    return Some(piece);
                }
                CommandKind::ChangesScope => piece.changes_scope = true,
                CommandKind::Reset => piece.text.extend(start),
                _ => {}
            }
        }
        piece.text.extend(b"\n(check-sat)\n");
        was_first.then_some(piece)
    })
}
