//! Reads sorts and their declarations.

use std::ops::Range;

use super::Reader;
use super::scope::SortMeaning;
use crate::error::{Cause, Fault};
use crate::extension;
use crate::form::Form;
use crate::formula::{Command, SortAlias, SymbolKind};
use crate::lexer::Token;
use crate::sexpr::Sexpr;
use crate::sort::{FloatFormat, Sort, SortConstructor};

const FLOAT_NAMES: [(&str, u32, u32); 4] =
    [("Float16", 5, 11), ("Float32", 8, 24), ("Float64", 11, 53), ("Float128", 15, 113)];

/// The sort parameters in scope, each with the sort that stands for it.
pub(super) type Parameters<'a> = [(&'a str, Sort)];

impl<'a> Reader<'a> {
    pub(super) fn sort(&mut self) -> Result<Sort, Fault> {
        let mut ahead = self.lexer.clone();
        let is_list = ahead.next()? == Token::Open;
        let first_token = &self.text[ahead.start..ahead.position];
        let text = if is_list { self.flat_list(ahead.start).unwrap_or_default() } else { first_token };
        let end = ahead.start + text.len();
        if let Some(known) = self.scopes.sorts_by_text.get(text) {
            self.lexer.start = if is_list { end - 1 } else { ahead.start };
            self.lexer.position = end;
            return Ok(known);
        }
        let edits = self.edits.len();
        let tree = Sexpr::read(&mut self.lexer)?;
        let sort = self.sort_of(&tree, &[])?;
        // Each place of an odd sort needs its own edit.
        if self.lexer.position == end && self.edits.len() == edits {
            self.scopes.sorts_by_text.insert(text, sort);
        }
        Ok(sort)
    }

    pub(super) fn sort_of(&mut self, tree: &Sexpr<'a>, parameters: &Parameters) -> Result<Sort, Fault> {
        let (name, rest) = tree.named()?;
        if let ("_", [name, indices @ ..]) = (name, rest) {
            return self.indexed_sort(name.name()?, indices, tree.at);
        }
        if let Some(&(_, sort)) = parameters.iter().find(|(parameter, _)| *parameter == name) {
            return Ok(sort);
        }
        let arguments =
            rest.iter().map(|item| self.sort_of(item, parameters)).collect::<Result<Vec<_>, _>>()?;
        let sort = match self.declared_sort(name, tree.at) {
            Some(meaning) => self.apply_sort(name, meaning, arguments),
            None => self.theory_sort(name, arguments, tree.span()),
        };
        sort.map_err(|cause| cause.at(tree.at))
    }

    fn declared_sort(&mut self, name: &str, at: usize) -> Option<SortMeaning> {
        if let Some(meaning) = self.scopes.sort(name) {
            return Some(meaning.clone());
        }
        let removed = self.scopes.removed_sorts.get(name)?.clone();
        self.use_removed(at);
        Some(removed)
    }

    fn indexed_sort(&mut self, name: &str, indices: &[Sexpr], at: usize) -> Result<Sort, Fault> {
        let indices = indices.iter().map(Sexpr::number).collect::<Result<Vec<_>, _>>()?;
        let (sort, is_standard) = match (name, &indices[..]) {
            ("BitVec", &[width]) => (self.formula.sorts.bit_vector(width), width > 0),
            ("FloatingPoint", &[exponent, significand]) => {
                let format = FloatFormat { exponent, significand };
                (self.formula.sorts.float(format), exponent > 1 && significand > 1)
            }
            _ => {
                let numbers: String = indices.iter().map(|index| format!(" {index}")).collect();
                let constructor = SortConstructor::Extension(format!("(_ {name}{numbers})"));
                (self.formula.sorts.applied(constructor, Vec::new()).map_err(|cause| cause.at(at))?, false)
            }
        };
        if !is_standard {
            let text = self.formula.sorts.text(sort).to_owned();
            self.nonstandard(at, || format!("the standard has no sort `{text}`"));
        }
        Ok(sort)
    }

    fn apply_sort(&mut self, name: &str, meaning: SortMeaning, arguments: Vec<Sort>) -> Result<Sort, Cause> {
        match meaning {
            SortMeaning::Alias { parameters, body } if parameters.is_empty() && arguments.is_empty() => {
                Ok(body)
            }
            SortMeaning::Alias { parameters, body } if parameters.len() == arguments.len() => {
                self.formula.sorts.substitute(body, &Vec::from_iter(parameters.into_iter().zip(arguments)))
            }
            SortMeaning::Declared { symbol, arity } if arity == arguments.len() => {
                let own_name = self.formula.symbol(symbol).name.clone();
                self.formula.sorts.applied(SortConstructor::Declared(symbol, own_name), arguments)
            }
            SortMeaning::Parameter(sort) if arguments.is_empty() => Ok(sort),
            _ => Err(Cause::Arity { name: name.into(), found: arguments.len() }),
        }
    }

    fn theory_sort(&mut self, name: &str, arguments: Vec<Sort>, span: Range<usize>) -> Result<Sort, Cause> {
        let at = span.start;
        if let Some(sort) = Sort::basic(name).filter(|_| arguments.is_empty()) {
            if sort == Sort::REGEX {
                self.edit(Form::NewRegexSort, span, "(RegEx String)");
            }
            return Ok(sort);
        }
        let float = FLOAT_NAMES.iter().find(|(float, ..)| *float == name);
        match (name, &arguments[..], float) {
            (_, [], Some(&(_, exponent, significand))) => {
                Ok(self.formula.sorts.float(FloatFormat { exponent, significand }))
            }
            ("RegEx", [Sort::STRING], _) => {
                self.lenient(at, || "`(RegEx String)` is now `RegLan`".into());
                self.edit(Form::OldRegexSort, span, "RegLan");
                Ok(Sort::REGEX)
            }
            ("bool", [], _) => {
                self.lenient(at, || "the sort `bool` is `Bool`".into());
                self.edit(Form::LowerCaseBool, span, "Bool");
                Ok(Sort::BOOL)
            }
            ("Array", [_, _, more @ ..], _) => {
                if !more.is_empty() {
                    self.nonstandard(at, || "an array has more than one index".into());
                }
                self.formula.sorts.applied(SortConstructor::Array, arguments)
            }
            ("->", [sources @ .., target], _) if !sources.is_empty() => {
                self.has_maps = true;
                self.map_sort(sources, *target)
            }
            _ if name == "Array" || extension::SORTS.contains(&name) => {
                self.nonstandard(at, || format!("the standard has no sort `{name}`"));
                self.formula.sorts.applied(SortConstructor::Extension(name.into()), arguments)
            }
            _ => Err(Cause::Undeclared { kind: "sort", name: name.into() }),
        }
    }

    /// `->` associates to the right.
    pub(super) fn map_sort(&mut self, sources: &[Sort], target: Sort) -> Result<Sort, Cause> {
        let sorts = &mut self.formula.sorts;
        sources
            .iter()
            .try_rfold(target, |target, &source| sorts.applied(SortConstructor::Map, vec![source, target]))
    }

    pub(super) fn sort_parameters(&mut self, list: &Sexpr<'a>) -> Result<Vec<(&'a str, Sort)>, Fault> {
        let mut parameters = Vec::new();
        for (item, position) in list.list()?.iter().zip(0..) {
            let sort = self.formula.sorts.applied(SortConstructor::Parameter(position), Vec::new());
            parameters.push((item.name()?, sort.map_err(|cause| cause.at(item.at))?));
        }
        Ok(parameters)
    }

    pub(super) fn introduce_sort(
        &mut self,
        name: &'a str,
        at: usize,
        meaning: SortMeaning,
    ) -> Result<(), Fault> {
        if self.scopes.sort(name).is_some() {
            return Err(Cause::Redeclared(name.into()).at(at));
        }
        self.note_declared_name(name, true);
        self.scopes.declare_sort(name, meaning);
        Ok(())
    }

    pub(super) fn declare_sort(&mut self) -> Result<(), Fault> {
        let (name, at) = self.new_name()?;
        let arity = match Sexpr::read_rest(&mut self.lexer)?.first() {
            Some(arity) => arity.number()?,
            None => {
                self.lenient(at, || "`declare-sort` without an arity".into());
                self.append(Form::SortWithoutArity, self.lexer.start, " 0");
                0
            }
        };
        let symbol = self.formula.add_symbol(name, SymbolKind::Sort { arity }, Vec::new(), Sort::UNKNOWN);
        self.formula.commands.push(Command::Declare(symbol));
        self.introduce_sort(name, at, SortMeaning::Declared { symbol, arity: arity as usize })
    }

    pub(super) fn declare_sort_parameter(&mut self) -> Result<(), Fault> {
        let (name, at) = self.new_name()?;
        let symbol = self.formula.add_symbol(name, SymbolKind::SortParameter, Vec::new(), Sort::UNKNOWN);
        let sort =
            self.formula.sorts.applied(SortConstructor::GlobalParameter(symbol, name.into()), Vec::new());
        self.introduce_sort(name, at, SortMeaning::Parameter(sort.map_err(|cause| cause.at(at))?))?;
        self.formula.commands.push(Command::Declare(symbol));
        self.lexer.close()
    }

    pub(super) fn define_sort(&mut self) -> Result<(), Fault> {
        let (name, at) = self.new_name()?;
        let list = Sexpr::read(&mut self.lexer)?;
        let parameters = self.sort_parameters(&list)?;
        let body = Sexpr::read(&mut self.lexer)?;
        let body = self.sort_of(&body, &parameters)?;
        let parameters: Vec<Sort> = parameters.into_iter().map(|(_, sort)| sort).collect();
        self.formula.sort_aliases.push(SortAlias { name: name.into(), parameters: parameters.clone(), body });
        self.introduce_sort(name, at, SortMeaning::Alias { parameters, body })?;
        self.lexer.close()
    }
}
