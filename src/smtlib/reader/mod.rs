//! Reads a script into a [`Formula`], expanding `let`, `define-fun`, `define-sort` and `match` on the way.

mod application;
mod command;
mod datatype;
mod name;
mod repeats;
mod scope;
mod sort;
mod term;

use foldhash::HashMap;

use super::dialect::Dialect;
use super::error::{Cause, Fault, ReadError};
use super::formula::{Formula, NodeId, Status, SymbolId};
use super::lexer::{Lexer, Token, without_bom};
use repeats::Repeats;
use scope::Scopes;

/// The largest script that is read.
pub(crate) const MAX_BYTES: usize = 512 << 20;

pub(super) struct Reader<'a> {
    pub(super) lexer: Lexer<'a>,
    dialect: Dialect,
    pub(super) formula: Formula,
    scopes: Scopes<'a>,
    repeats: Repeats<'a>,
    /// Literals by their text: files repeat the same few.
    literals: name::ByName<'a, NodeId>,
    /// Bytes of those literals that may be written as escapes.
    escaped: usize,
    macros: Vec<application::Macro>,
    /// Nodes and edges visited so far to expand definitions.
    expansion_work: usize,
    constructors: HashMap<SymbolId, Vec<SymbolId>>,
    /// The `:status` that the next check will carry.
    status: Option<Status>,
    /// What a strict reader would refuse, the first of each kind.
    pub(super) leniences: Vec<(usize, Cause)>,
    stacks: term::Stacks,
}

/// Reads a whole script.
pub(crate) fn read(text: &[u8], dialect: Dialect) -> Result<Formula, ReadError> {
    Reader::script(without_bom(text), dialect).map(|reader| reader.formula)
}

/// Reads one standard term that needs no declarations.
pub(crate) fn read_term(text: &str) -> Result<(Formula, NodeId), ReadError> {
    let mut reader = Reader::new(text.as_bytes(), Dialect::Standard);
    let term = reader.term().and_then(|term| match reader.lexer.next()? {
        Token::End => Ok(term),
        other => Err(reader.lexer.unexpected("nothing after the term", other)),
    });
    term.map(|term| (reader.formula, term)).map_err(|fault| fault.locate(text.as_bytes()))
}

impl<'a> Reader<'a> {
    pub(super) fn new(text: &'a [u8], dialect: Dialect) -> Self {
        Reader {
            lexer: Lexer::new(text),
            dialect,
            formula: Formula::with_capacity((text.len() / 32).min(4096)),
            scopes: Scopes::with_capacity((text.len() / 64).min(200)),
            repeats: Repeats::new(text),
            literals: name::ByName::with_capacity(14),
            escaped: 0,
            macros: Vec::new(),
            expansion_work: 0,
            constructors: HashMap::default(),
            status: None,
            leniences: Vec::new(),
            stacks: term::Stacks::with_capacity((text.len() / 32).min(1024)),
        }
    }

    pub(super) fn script(text: &'a [u8], dialect: Dialect) -> Result<Self, ReadError> {
        let mut reader = Reader::new(text, dialect);
        match foreign_content(text) {
            Some(cause) => Err(cause.at(0)),
            None => reader.commands(),
        }
        .map_err(|fault| fault.locate(text))?;
        if reader.formula.queries() == 0 {
            reader.formula.status = reader.status;
        }
        Ok(reader)
    }

    fn commands(&mut self) -> Result<(), Fault> {
        loop {
            let before = self.lexer.clone();
            let outcome = match self.lexer.next()? {
                Token::End => return Ok(()),
                Token::Open => self.command(),
                Token::Close => Err(Cause::Unopened.at(self.lexer.start)),
                other => Err(self.lexer.unexpected("a command", other)),
            };
            outcome.map_err(|fault| root_cause(before, fault))?;
        }
    }

    fn lenient(&mut self, at: usize, what: impl FnOnce() -> String) {
        const MOST: usize = 50;
        if self.leniences.len() < MOST {
            let cause = Cause::Lenient(what());
            if self.leniences.iter().all(|(_, known)| *known != cause) {
                self.leniences.push((at, cause));
            }
        }
    }
}

/// Recognises what downloads and editors leave in place of a script.
fn foreign_content(text: &[u8]) -> Option<Cause> {
    if text.len() > MAX_BYTES {
        Some(Cause::Limit { limit: MAX_BYTES >> 20, what: "MiB in a file" })
    } else if text[..text.len().min(16)].contains(&0) {
        Some(Cause::NotText)
    } else if text.trim_ascii_start().starts_with(b"<") {
        Some(Cause::Html)
    } else {
        text.starts_with(b"version https://git-lfs").then_some(Cause::LfsPointer)
    }
}

/// A missing quote or parenthesis shows only later, as some other fault. This looks for one in the
/// command that `lexer` stands before.
fn root_cause(mut lexer: Lexer, fault: Fault) -> Fault {
    let mut command = lexer.clone();
    let mut first_multiline = None;
    loop {
        match lexer.next() {
            Ok(Token::End) => break,
            Ok(Token::Literal(text)) if memchr::memchr2(b'\n', b'\r', text).is_some() => {
                first_multiline.get_or_insert(lexer.start);
            }
            Ok(_) => {}
            Err(open) => {
                let start = first_multiline.unwrap_or(open.0.0);
                return if start <= fault.0.0 { open.0.1.at(start) } else { fault };
            }
        }
    }
    match command.next() {
        Ok(Token::Open) => command.skip_list(command.start).err().unwrap_or(fault),
        _ => fault,
    }
}
