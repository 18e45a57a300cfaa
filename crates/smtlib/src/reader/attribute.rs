//! Reads the attributes of `(! term ...)`.

use super::Reader;
use super::scope::Meaning;
use crate::error::Fault;
use crate::form::Form;
use crate::formula::{Attribute, Label, NodeId, SymbolKind};
use crate::lexer::Token;

/// The attributes that wait for their quantifier to close.
#[derive(Default)]
pub(super) struct Pending {
    /// The body that they stand around, and they themselves.
    attributes: Option<(NodeId, Vec<Attribute>)>,
    /// Patterns are read by recursion, so one within another is passed over.
    is_in_pattern: bool,
}

impl<'a> Reader<'a> {
    /// Reads the attributes of `term`, which `is_body` of a quantifier or not, up to and with the `)`.
    pub(super) fn attributes(&mut self, term: NodeId, is_body: bool) -> Result<(), Fault> {
        let mut attributes = if is_body { self.take_attributes(term) } else { Vec::new() };
        let mut label = Label { name: None, others: Vec::new() };
        loop {
            match self.lexer.next()? {
                Token::Close => break,
                Token::Atom(b":named") => label.name = Some(self.name_term(term)?),
                Token::Atom(keyword @ (b":pattern" | b":no-pattern")) => {
                    let at = self.lexer.start;
                    if !is_body {
                        self.lenient(at, || {
                            "a pattern stands elsewhere than on the body of a quantifier".into()
                        });
                    }
                    attributes.extend(self.pattern_attribute(keyword == b":pattern")?);
                    if !is_body {
                        self.disable_attribute(Form::MisplacedPattern, at);
                    }
                }
                Token::Atom(keyword) if keyword.starts_with(b":") => {
                    let start = self.lexer.start;
                    self.skip_value()?;
                    let text = String::from_utf8_lossy(&self.text[start..self.lexer.position]).into_owned();
                    if is_body { attributes.push(Attribute::Text(text)) } else { label.others.push(text) }
                }
                Token::Open => self.lexer.skip_list(self.lexer.start)?,
                Token::End => return Err(self.lexer.unexpected("`)`", Token::End)),
                _ => {}
            }
        }
        if is_body {
            self.quantifier_attributes.attributes = Some((term, attributes));
        }
        self.last_named = label.name.map(|name| (name, self.lexer.position));
        if label.name.is_some() || !label.others.is_empty() {
            self.formula.labels.entry(term).or_default().push(label);
        }
        Ok(())
    }

    /// The attributes that were read around `body`.
    pub(super) fn take_attributes(&mut self, body: NodeId) -> Vec<Attribute> {
        let pending = self.quantifier_attributes.attributes.take();
        pending.filter(|(term, _)| *term == body).map(|(_, attributes)| attributes).unwrap_or_default()
    }

    fn name_term(&mut self, term: NodeId) -> Result<crate::SymbolId, Fault> {
        let keyword = self.lexer.start;
        let (name, at) = self.new_name()?;
        if self.scopes.mark() > 0 {
            self.disable_attribute(Form::NameInBinder, keyword);
            self.formula.lenient_form.get_or_insert_with(|| "cvc5 refuses `:named` within a binder".into());
        }
        let term = self.without_calls(term).map_err(|cause| cause.at(at))?;
        self.introduce(name, at, Meaning::Term(term))?;
        let symbol = self.formula.add_symbol(name, SymbolKind::Label, Vec::new(), self.formula.sort(term));
        self.keep_position(at);
        Ok(symbol)
    }

    /// Moves past the value of an attribute, if it has one.
    fn skip_value(&mut self) -> Result<(), Fault> {
        match self.lexer.peek()? {
            Token::Close | Token::End | Token::Atom([b':', ..]) => Ok(()),
            _ if self.lexer.next()? == Token::Open => self.lexer.skip_list(self.lexer.start),
            _ => Ok(()),
        }
    }

    /// Reads the value of `:pattern`, which `is_list`, or of `:no-pattern`. A pattern means nothing, so one that
    /// cannot be read is passed over.
    fn pattern_attribute(&mut self, is_list: bool) -> Result<Option<Attribute>, Fault> {
        let start = self.lexer.clone();
        let mark = self.scopes.mark();
        let keyword = start.start;
        let is_nested = std::mem::replace(&mut self.quantifier_attributes.is_in_pattern, true);
        if !is_nested {
            let attribute =
                if is_list { self.pattern_terms() } else { self.term().map(Attribute::NoPattern) };
            self.quantifier_attributes = Pending::default();
            match attribute {
                Ok(attribute) => return Ok(Some(attribute)),
                Err(fault) => self.lenient(fault.0.0, || format!("a pattern cannot be read: {}", fault.0.1)),
            }
        }
        self.scopes.unbind(mark);
        self.lexer = start;
        self.skip_value()?;
        if !is_nested {
            self.disable_attribute(Form::UnreadablePattern, keyword);
        }
        Ok(None)
    }

    fn pattern_terms(&mut self) -> Result<Attribute, Fault> {
        self.lexer.open()?;
        let mut terms = vec![self.term()?];
        while self.lexer.peek()? != Token::Close {
            terms.push(self.term()?);
        }
        self.lexer.close()?;
        Ok(Attribute::Pattern(terms))
    }
}
