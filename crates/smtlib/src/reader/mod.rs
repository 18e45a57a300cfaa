//! Reads a script into a [`Formula`], expanding `let`, `define-fun`, `define-sort` and `match` on the way.

mod application;
mod atom;
mod attribute;
mod command;
mod datatype;
mod declaration;
mod definition;
mod edits;
mod function;
mod head;
mod in_scope;
mod model;
mod name;
mod places;
mod repeats;
mod scope;
mod sort;
mod term;

pub use in_scope::Declarations;
pub(crate) use model::read_model;
use name::ByName;
pub use places::{Places, read_with_places};
use repeats::Repeats;
use scope::Scopes;

use crate::dialect::{Dialect, Escapes};
use crate::error::{Cause, Fault, LineCounter, ReadError};
use crate::form::Edit;
use crate::formula::{Formula, NodeId, Status};
use crate::lexer::{Lexer, MAX_BYTES, Token, without_bom};
use crate::logic::{Feature, Logic, Needs};
use crate::sort::Sort;

/// Findings beyond this many different ones are not kept.
const MAX_FINDINGS: usize = 50;

/// A column of a formula's terms must fit into a page of Parquet. Two arguments count as one more term.
const MAX_TERMS: usize = 250_000_000;

/// How a script is read.
#[derive(Clone, Copy)]
pub(crate) struct Options {
    pub(crate) dialect: Dialect,
    pub(crate) escapes: Escapes,
    /// Nothing after `exit` is read.
    pub(crate) stops_at_exit: bool,
    /// Keeps where each node and symbol stands, for `check`.
    pub(crate) keeps_positions: bool,
    /// Keeps an edit for each place where a form stands that some solver may refuse.
    pub(crate) keeps_edits: bool,
    /// In a logic of reals alone, numerals are reals.
    pub(crate) trusts_logic: bool,
}

impl Options {
    pub(crate) fn of(dialect: Dialect) -> Options {
        let escapes = dialect.escapes();
        Options {
            dialect,
            escapes,
            stops_at_exit: true,
            keeps_positions: false,
            keeps_edits: false,
            trusts_logic: true,
        }
    }
}

/// The byte offsets at which nodes and symbols first stand, by their index.
#[derive(Default)]
pub(crate) struct Positions {
    pub(crate) nodes: Vec<usize>,
    pub(crate) symbols: Vec<usize>,
}

pub(crate) struct Reader<'a> {
    text: &'a [u8],
    lexer: Lexer<'a>,
    options: Options,
    pub(crate) formula: Formula,
    /// What a strict reader would refuse, the first of each kind, with its offset.
    pub(crate) findings: Vec<(usize, Cause)>,
    pub(crate) positions: Positions,
    pub(crate) edits: Vec<Edit>,
    scopes: Scopes<'a>,
    repeats: Repeats<'a>,
    /// Literals and indexed constants by their text, as files repeat the same few.
    literals: ByName<'a, NodeId>,
    indexed_constants: ByName<'a, NodeId>,
    indexed_operators: ByName<'a, (crate::Op, u32)>,
    /// Bytes of the literals that may be written as escapes.
    escaped_bytes: usize,
    /// Some decimal is written with exactly six places.
    has_six_places: bool,
    macros: definition::Macros,
    quantifier_attributes: attribute::Pending,
    stacks: term::Stacks<'a>,
    lines: LineCounter,
    /// The latest `:named`, and where the `!` around it ends.
    last_named: Option<(crate::SymbolId, usize)>,
    /// The logic in force, once the script has stated it.
    logic: Option<Logic>,
    numeral_sort: Sort,
    has_read_real_numerals: bool,
    /// The script has shown that it means the `lambda` of 2.7, not that of z3.
    has_maps: bool,
    /// `:global-declarations` is on.
    declarations_are_global: bool,
    /// The `:status` that the next query will carry.
    next_status: Option<Status>,
    /// How many queries have been read.
    queries: usize,
    has_exited: bool,
    /// The values of declared sorts so far, if the text is a model.
    elements: Option<model::Elements>,
}

/// Reads a whole script.
pub fn read(text: &[u8], dialect: Dialect) -> Result<Formula, ReadError> {
    let text = without_bom(text);
    let reader = Reader::script(text, Options::of(dialect)).map_err(|fault| fault.locate(text))?;
    Ok(reader.formula)
}

/// Reads one standard term that needs no declarations.
pub fn read_term(text: &str) -> Result<(Formula, NodeId), ReadError> {
    let mut reader = Reader::new(text.as_bytes(), Options::of(Dialect::Standard));
    let term = reader.only_term()?;
    Ok((reader.formula, term))
}

impl<'a> Reader<'a> {
    /// Reads a text that is one term.
    fn only_term(&mut self) -> Result<NodeId, ReadError> {
        let term = self.term().and_then(|term| match self.lexer.next()? {
            Token::End => Ok(term),
            other => Err(self.lexer.unexpected("nothing after the term", other)),
        });
        term.map_err(|fault| fault.locate(self.text))
    }

    fn new(text: &'a [u8], options: Options) -> Self {
        Reader {
            text,
            lexer: Lexer::new(text),
            options,
            formula: Formula::with_capacity((text.len() / 20).min(1 << 20)),
            findings: Vec::new(),
            positions: Positions::default(),
            edits: Vec::new(),
            scopes: Scopes::with_capacity((text.len() / 128).min(3500)),
            repeats: Repeats::new(text),
            literals: ByName::with_capacity(14),
            indexed_constants: ByName::default(),
            indexed_operators: ByName::default(),
            escaped_bytes: 0,
            has_six_places: false,
            macros: definition::Macros::default(),
            quantifier_attributes: attribute::Pending::default(),
            stacks: term::Stacks::with_capacity((text.len() / 32).min(1024)),
            lines: LineCounter::default(),
            last_named: None,
            logic: None,
            numeral_sort: Sort::INT,
            has_read_real_numerals: false,
            has_maps: false,
            declarations_are_global: false,
            next_status: None,
            queries: 0,
            has_exited: false,
            elements: None,
        }
    }

    /// Reads all commands of `text`, which has no byte order mark.
    pub(crate) fn script(text: &'a [u8], options: Options) -> Result<Self, Fault> {
        if let Some(cause) = foreign_content(text) {
            return Err(cause.at(0));
        }
        let mut reader = Reader::new(text, options);
        let outcome = reader.commands();
        // A file may state a logic of reals and have integers all the same.
        if reader.has_read_real_numerals && (outcome.is_err() || reader.has_integers()) {
            drop(reader);
            return Reader::script(text, Options { trusts_logic: false, ..options });
        }
        outcome?;
        if reader.formula.node_count() + reader.formula.edge_count() / 2 > MAX_TERMS {
            return Err(Cause::Limit { limit: MAX_TERMS, what: "terms in a file" }.at(text.len()));
        }
        reader.end_part();
        if reader.queries == 0 {
            reader.formula.status = reader.next_status;
        }
        reader.formula.source_bytes_per_node = text.len() / reader.formula.node_count().max(1);
        Ok(reader)
    }

    fn has_integers(&self) -> bool {
        let needs = Needs::of_file(&self.formula);
        needs.has(Feature::IntSort) || needs.has(Feature::IntOperators)
    }

    fn commands(&mut self) -> Result<(), Fault> {
        while !self.has_exited {
            let before = self.lexer.clone();
            let outcome = match self.lexer.next()? {
                Token::End => return Ok(()),
                Token::Open => self.command(),
                Token::Close => Err(Cause::Unopened.at(self.lexer.start)),
                other => Err(self.lexer.unexpected("a command", other)),
            };
            outcome.map_err(|fault| root_cause(before, fault))?;
        }
        if !matches!(self.lexer.next(), Ok(Token::End)) {
            self.nonstandard(self.lexer.start, || "there is text after `exit`".into());
        }
        Ok(())
    }

    /// Gives `at` to the nodes and symbols that have no position yet.
    #[inline]
    fn keep_position(&mut self, at: usize) {
        if self.options.keeps_positions {
            self.positions.nodes.resize(self.formula.node_count(), at);
            self.positions.symbols.resize(self.formula.symbols.len(), at);
        }
    }

    /// Notes a form that some solver misreads or refuses.
    #[cold]
    fn lenient(&mut self, at: usize, what: impl FnOnce() -> String) {
        if self.formula.lenient_form.is_none() || self.options.keeps_positions {
            let what = what();
            self.formula.lenient_form.get_or_insert_with(|| what.clone());
            self.find(at, || Cause::Lenient(what));
        }
    }

    /// Notes a form that the standard forbids, but that the solvers take that know it.
    #[cold]
    fn nonstandard(&mut self, at: usize, what: impl FnOnce() -> String) {
        self.find(at, || Cause::Nonstandard(what()));
    }

    fn find(&mut self, at: usize, cause: impl FnOnce() -> Cause) {
        if self.options.keeps_positions && self.findings.len() < MAX_FINDINGS {
            let cause = cause();
            if self.findings.iter().all(|(_, known)| *known != cause) {
                self.findings.push((at, cause));
            }
        }
    }
}

/// Recognises what downloads and editors leave in place of a script.
fn foreign_content(text: &[u8]) -> Option<Cause> {
    if text.len() > MAX_BYTES {
        Some(Cause::Limit { limit: MAX_BYTES >> 30, what: "GiB in a file" })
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
