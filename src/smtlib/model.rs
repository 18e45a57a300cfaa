//! Reads a solver's reply to `get-model`.

use foldhash::HashMap;

use super::dialect::Dialect;
use super::error::{Cause, Fault};
use super::formula::{Formula, NodeId};
use super::lexer::{Lexer, Token};
use super::printer::{Printer, quoted};
use super::reader::Reader;

/// The definitions of a model, by name. One that cannot be read, such as an element of an
/// uninterpreted sort, is `None`.
pub(crate) struct Model {
    pub(crate) terms: Formula,
    pub(crate) definitions: HashMap<String, Option<(Vec<NodeId>, NodeId)>>,
}

impl Model {
    /// The model and the length of its text. `None` if `reply` does not start with a whole list of definitions.
    pub(crate) fn read(reply: &[u8]) -> Option<(Model, usize)> {
        let mut reader = Reader::new(reply, Dialect::Standard);
        let mut lexer = Lexer::new(reply);
        let mut definitions = HashMap::default();
        lexer.open().ok()?;
        if lexer.peek().ok()? == Token::Atom(b"model") {
            lexer.next().ok()?;
        }
        while lexer.next_item().ok()? {
            let opened = lexer.start;
            if lexer.peek().ok()? == Token::Atom(b"define-fun") {
                lexer.next().ok()?;
                let name = String::from_utf8_lossy(lexer.symbol().ok()?).into_owned();
                reader.lexer = lexer.clone();
                definitions.insert(name, definition(&mut reader).ok());
            }
            lexer.skip_list(opened).ok()?;
        }
        Some((Model { terms: reader.formula, definitions }, lexer.position))
    }

    /// Appends the `define-fun` for `name` and returns true, if the model has one that could be read.
    pub(crate) fn define(
        &self,
        printer: &Printer,
        name: &str,
        sort: &str,
        out: &mut String,
    ) -> Result<bool, Cause> {
        let Some(Some((parameters, body))) = self.definitions.get(name) else { return Ok(false) };
        *out += &format!("(define-fun {} ", quoted(name));
        printer.sorted_variables(parameters, out);
        *out += &format!(" {sort} ");
        printer.term(*body, out)?;
        *out += ")\n";
        Ok(true)
    }
}

fn definition(reader: &mut Reader) -> Result<(Vec<NodeId>, NodeId), Fault> {
    let (names, sort) = reader.signature()?;
    reader.body(names, sort)
}
