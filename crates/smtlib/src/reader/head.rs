//! Resolves what stands at the head of a term: a name, `(_ name index ...)` or `(as name sort)`.

use super::Reader;
use super::scope::{Meaning, SortMeaning};
use crate::error::{Cause, Fault};
use crate::extension::{self, ResultRule};
use crate::form::Form;
use crate::formula::{NodeId, SymbolId, SymbolKind};
use crate::lexer::excerpt;
use crate::operator::Op;
use crate::sexpr::Sexpr;
use crate::sort::{Shape, Sort, SortConstructor};
use crate::spelling::quoted;

/// How far the `)` of an indexed name is looked for, to recognise one that was read before.
const LONGEST_REMEMBERED: usize = 128;

#[derive(Clone)]
pub(super) enum Head<'a> {
    Operator(Op),
    /// An operator with its indices as an interned text.
    Indexed(Op, u32),
    /// `((_ re.loop n) r)`: at least n times.
    AtLeast(u32),
    Function(SymbolId),
    /// A name whose rank depends on the arguments, and on the sort of the result if that is given.
    Ranks(Meaning, Option<Sort>),
    /// A term of a map sort, applied without `@`.
    Map(NodeId),
    ConstantArray(Sort),
    /// The name of a constructor.
    Tester(&'a [u8]),
    /// As it is printed, and how its sort follows.
    Extension(Box<(String, ResultRule)>),
}

fn extension_head<'a>(text: String, rule: ResultRule) -> Head<'a> {
    Head::Extension(Box::new((text, rule)))
}

impl<'a> Reader<'a> {
    /// What `name` means, or meant until a `reset-assertions`.
    pub(super) fn declared_meaning(&mut self, name: &[u8], at: usize) -> Meaning {
        match (self.scopes.meaning(name), self.scopes.removed_names.get(name)) {
            (Meaning::Free, Some(&removed)) => {
                self.use_removed(at);
                removed
            }
            (meaning, _) => meaning,
        }
    }

    pub(super) fn use_removed(&mut self, at: usize) {
        self.formula.global_declarations = true;
        self.lenient(at, || "a name is used after `reset-assertions` has removed it".into());
        self.prepend(Form::RemovedName, 0, "(set-option :global-declarations true)");
    }

    pub(super) fn head(&mut self, name: &'a [u8]) -> Result<Head<'a>, Fault> {
        let at = self.lexer.start;
        let meaning = self.declared_meaning(name, at);
        match meaning {
            Meaning::Operator(op) => return Ok(Head::Operator(op)),
            Meaning::Function(symbol) => return Ok(Head::Function(symbol)),
            Meaning::Overloaded(_) => return Ok(Head::Ranks(meaning, None)),
            Meaning::Term(term) | Meaning::Local(term, _) if self.is_map(term) => return Ok(Head::Map(term)),
            _ => {}
        }
        let text = std::str::from_utf8(name).unwrap_or_default();
        if let Some(op) = Op::named(text) {
            if op.old_name(text).is_some() {
                self.lenient(at, || format!("`{text}` is now `{}`", op.name()));
            }
            let has_edit = self.note_spelling(op, text);
            if meaning == Meaning::Free && !has_edit {
                self.scopes.remember(name, Meaning::Operator(op));
            }
            return Ok(Head::Operator(op));
        }
        if let Some(rule) = extension::lookup(text) {
            return Ok(extension_head(text.into(), rule));
        }
        if let Some(constructor) = name.strip_prefix(b"is-")
            && self.constructor_named(constructor, Sort::UNKNOWN, at).is_some()
        {
            self.lenient(at, || "a tester is written as in `is-nil`, not `(_ is nil)`".into());
            let tester = format!("(_ is {})", quoted(&String::from_utf8_lossy(constructor)));
            self.edit_token(Form::OldTester, name, tester);
            return Ok(Head::Tester(constructor));
        }
        let cause = match meaning {
            Meaning::Term(_) | Meaning::Local(..) => {
                Cause::Expected { expected: "a function", found: format!("the constant `{text}`") }
            }
            _ => Cause::Undeclared { kind: "function", name: excerpt(name) },
        };
        Err(cause.at(at))
    }

    pub(super) fn is_map(&self, term: NodeId) -> bool {
        matches!(self.formula.sorts.shape(self.formula.sort(term)), Shape::Applied(SortConstructor::Map, _))
    }

    /// The text from the `(` at `opened` to the first `)`, if that is near.
    pub(super) fn flat_list(&self, opened: usize) -> Option<&'a [u8]> {
        let ahead = &self.text[opened..self.text.len().min(opened + LONGEST_REMEMBERED)];
        Some(&ahead[..=memchr::memchr(b')', ahead)?])
    }

    /// Reads a head in parentheses, whose `(` was the latest token.
    pub(super) fn head_in_parentheses(&mut self) -> Result<Head<'a>, Fault> {
        let at = self.lexer.start;
        let text = self.flat_list(at).unwrap_or_default();
        if let Some((op, indices)) = self.indexed_operators.get(text) {
            self.lexer.position = at + text.len();
            return Ok(Head::Indexed(op, indices));
        }
        let items = Sexpr::read_rest(&mut self.lexer)?;
        let Some((kind, rest)) = items.split_first() else {
            return Err(Cause::Expected { expected: "a function", found: "`)`".into() }.at(self.lexer.start));
        };
        let head = self.compound_head(kind.name()?, rest, at)?;
        if let (Head::Indexed(op, indices), true) = (&head, self.lexer.position == at + text.len()) {
            self.indexed_operators.insert(text, (*op, *indices));
        }
        Ok(head)
    }

    /// `(_ name index ...)` or `(as name sort)`, where `kind` is the first word.
    pub(super) fn compound_head(
        &mut self,
        kind: &str,
        items: &[Sexpr<'a>],
        at: usize,
    ) -> Result<Head<'a>, Fault> {
        match (kind, items) {
            ("as", [name, sort]) => {
                let sort = self.sort_of(sort, &[])?;
                self.qualified_head(name.name()?, sort, at)
            }
            ("_", [name, constructor]) if name.is("is") => {
                Ok(Head::Tester(constructor.named()?.0.as_bytes()))
            }
            ("_", [name, indices @ ..]) if !indices.is_empty() => {
                self.indexed_head(name.name()?, indices, at)
            }
            _ => Err(Cause::Expected { expected: "a function", found: "a term".into() }.at(at)),
        }
    }

    fn qualified_head(&mut self, name: &'a str, sort: Sort, at: usize) -> Result<Head<'a>, Fault> {
        let meaning = self.declared_meaning(name.as_bytes(), at);
        if name == "const" && self.formula.sorts.array_parts(sort).is_some() {
            return Ok(Head::ConstantArray(sort));
        }
        if meaning.is_declared() {
            return Ok(Head::Ranks(meaning, Some(sort)));
        }
        Ok(match self.head(name.as_bytes())? {
            Head::Extension(_) => {
                let text = format!("(as {} {})", quoted(name), self.formula.sorts.text(sort));
                extension_head(text, ResultRule::Always(sort))
            }
            head => head,
        })
    }

    /// An extension whose first index is a symbol, as in `(_ update head)`, or a symbol with its rank.
    fn symbol_indexed_head(
        &mut self,
        name: &str,
        rule: ResultRule,
        indices: &[Sexpr<'a>],
    ) -> Result<Head<'a>, Fault> {
        let (first, rank) = indices[0].named()?;
        let after_name = rank.first().map_or(indices[0].end, |sorts| sorts.at - 1);
        let rest = String::from_utf8_lossy(&self.text[after_name..indices[indices.len() - 1].end]);
        let text = format!("(_ {name} {}{}{rest})", if rank.is_empty() { "" } else { "(" }, quoted(first));
        let symbol = match (
            self.scopes.ranks(self.scopes.meaning(first.as_bytes())).next(),
            self.scopes.sort(first),
        ) {
            (_, Some(&SortMeaning::Declared { symbol, .. })) if name == "fmf.card" => Some(symbol),
            (Some(Meaning::Function(symbol)), _) => Some(symbol),
            _ if Op::named(first).is_some() => None,
            _ => return Err(Cause::Undeclared { kind: "index", name: first.into() }.at(indices[0].at)),
        };
        match symbol {
            // A printing expands definitions, so it would lose this one.
            Some(symbol) if matches!(self.formula.symbol(symbol).kind, SymbolKind::Macro(_)) => {
                self.not_understood(text.as_bytes(), indices[0].at)
            }
            Some(symbol) => _ = self.formula.index_symbols.insert(text.clone(), symbol),
            None => {}
        }
        Ok(extension_head(text, rule))
    }

    fn indexed_head(&mut self, name: &str, indices: &[Sexpr<'a>], at: usize) -> Result<Head<'a>, Fault> {
        if let Some(rule) = extension::lookup_indexed(name).filter(|_| indices[0].digits().is_err()) {
            return self.symbol_indexed_head(name, rule, indices);
        }
        let digits = indices.iter().map(Sexpr::digits).collect::<Result<Vec<_>, _>>()?.join(" ");
        let text = || format!("(_ {name} {digits})");
        match (Op::named(name), extension::lookup_indexed(name)) {
            (Some(op), _) if op.index_count() == indices.len() => {
                // Only counts of repetitions and divisors may be of any size.
                if !op.family().is_of_string_logic() {
                    indices.iter().try_for_each(|index| index.number().map(drop))?;
                }
                Ok(Head::Indexed(op, self.formula.intern_text(&digits)))
            }
            (Some(Op::ReLoop), _) if indices.len() == 1 => {
                self.lenient(at, || "`re.loop` has one index, not two".into());
                Ok(Head::AtLeast(indices[0].number()?))
            }
            (Some(op), _) if !op.family().is_of_string_logic() => {
                Ok(extension_head(text(), ResultRule::for_misfit(op, &mut self.formula.sorts, &[])))
            }
            (_, Some(rule)) => Ok(extension_head(text(), rule)),
            _ => Err(Cause::Undeclared { kind: "indexed function", name: text() }.at(at)),
        }
    }
}
