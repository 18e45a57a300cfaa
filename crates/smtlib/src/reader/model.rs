//! Reads a solver's reply to `get-model`, with the sorts and symbols of the formula in scope.

use foldhash::HashMap;

use super::declaration::SortedNames;
use super::scope::{Meaning, SortMeaning};
use super::{Options, Reader};
use crate::dialect::Dialect;
use crate::error::Fault;
use crate::formula::{Definition, Formula, NodeId, SortAlias, SymbolId, SymbolKind};
use crate::interpretation::Interpretation;
use crate::lexer::{Lexer, Token};
use crate::operator::Op;
use crate::sexpr::Sexpr;
use crate::sort::Sort;

/// What z3 calls the functions that say what dividing by zero gives.
const BY_ZERO: [(&str, Op); 3] = [("div0", Op::Div), ("mod0", Op::Mod), ("/0", Op::RealDiv)];

/// The values of declared sorts, by their sort and name.
pub(super) type Elements = HashMap<(Sort, String), NodeId>;

/// A `define-fun` whose body is still to be read. It may use any other, so all heads are read first.
struct Head<'a> {
    symbol: SymbolId,
    parameters: SortedNames<'a>,
    sort: Sort,
    body: Lexer<'a>,
}

/// Adds the terms of the model at the start of `reply` to `formula`. `names` has each symbol in force with
/// what the solver calls it. Returns the length of the model too, or `None` if there is no whole one.
pub(crate) fn read_model(
    reply: &[u8],
    formula: Formula,
    names: &[(SymbolId, String)],
    dialect: Dialect,
) -> Option<(Formula, Interpretation, usize)> {
    let aliases = formula.sort_aliases.clone();
    let mut reader = Reader::new(reply, Options::of(dialect));
    reader.formula = formula;
    reader.elements = Some(Elements::default());
    // Yices writes a sort by the name that `define-sort` gave it.
    for SortAlias { name, parameters, body } in &aliases {
        reader.scopes.declare_sort(name, SortMeaning::Alias { parameters: parameters.clone(), body: *body });
    }
    reader.put_in_scope(names);
    let mut interpretation = Interpretation::default();
    let heads = reader.model_heads(&mut interpretation).ok()?;
    let length = reader.lexer.position;
    for head in heads {
        let function = head.symbol;
        match reader.model_definition(head) {
            Ok(definition) => _ = interpretation.definitions.insert(function, definition),
            Err(_) => _ = interpretation.unreadable.insert(function),
        }
    }
    interpretation.has_rounded_numbers = reader.has_six_places;
    reader.add_unnamed_elements(&String::from_utf8_lossy(&reply[..length]), &mut interpretation);
    for ((sort, _), element) in reader.elements.take().unwrap_or_default() {
        interpretation.elements.entry(sort).or_default().insert(element);
    }
    Some((reader.formula, interpretation, length))
}

impl<'a> Reader<'a> {
    pub(super) fn put_in_scope(&mut self, names: &'a [(SymbolId, String)]) {
        for (id, name) in names {
            let symbol = self.formula.symbol(*id);
            let kind = symbol.kind;
            let sort = symbol.sort;
            let parameters = symbol.parameters.len();
            match kind {
                SymbolKind::Sort { arity } => self
                    .scopes
                    .declare_sort(name, SortMeaning::Declared { symbol: *id, arity: arity as usize }),
                SymbolKind::Datatype { .. } => {
                    self.scopes.declare_sort(name, SortMeaning::Declared { symbol: *id, arity: parameters })
                }
                SymbolKind::SortParameter => {}
                SymbolKind::Variable => {
                    let variable = self.formula.intern(Op::Variable, sort, id.0, &[]);
                    self.scopes.declare(name.as_bytes(), Meaning::Term(variable));
                }
                _ => self.scopes.declare(name.as_bytes(), Meaning::Function(*id)),
            }
        }
    }

    /// Goes through the list of the model, and leaves the lexer behind it.
    fn model_heads(&mut self, interpretation: &mut Interpretation) -> Result<Vec<Head<'a>>, Fault> {
        let mut heads = Vec::new();
        self.lexer.open()?;
        if self.lexer.peek()? == Token::Atom(b"model") {
            self.lexer.next()?;
        }
        while self.lexer.next_item()? {
            let opened = self.lexer.start;
            let mut item = self.lexer.clone();
            match self.lexer.next()? {
                Token::Atom(b"define-fun") => heads.extend(self.model_head(interpretation)?),
                Token::Atom(b"declare-fun") => {
                    let (name, _) = self.new_name()?;
                    if let Some(sort) = self.signature().ok().map(|(_, sort)| sort)
                        && self.formula.is_uninterpreted(sort)
                        && !self.scopes.meaning(name.as_bytes()).is_declared()
                    {
                        let element = self.element(name, sort);
                        self.scopes.declare(name.as_bytes(), Meaning::Term(element));
                        interpretation.complete_sorts.insert(sort);
                    }
                }
                _ => {}
            }
            item.skip_list(opened)?;
            self.lexer = item;
        }
        Ok(heads)
    }

    fn model_head(&mut self, interpretation: &mut Interpretation) -> Result<Option<Head<'a>>, Fault> {
        let (name, _) = self.new_name()?;
        let symbol_of = |rank| match rank {
            Meaning::Term(term) => Some(self.formula.symbol_id(term)),
            Meaning::Function(symbol) => Some(symbol),
            _ => None,
        };
        let declared: Vec<SymbolId> =
            self.scopes.ranks(self.scopes.meaning(name.as_bytes())).filter_map(symbol_of).collect();
        let Ok((parameters, sort)) = self.signature() else {
            interpretation.unreadable.extend(declared);
            return Ok(None);
        };
        let sorts: Vec<Sort> = parameters.iter().map(|&(_, sort)| sort).collect();
        let symbol = match declared.iter().find(|&&symbol| self.has_rank(symbol, &sorts, sort)) {
            Some(&symbol) => symbol,
            None => {
                if let [only] = declared[..] {
                    interpretation.ill_sorted.insert(only);
                }
                let helper = self.formula.add_symbol(name, SymbolKind::Function, sorts, sort);
                self.scopes.declare(name.as_bytes(), Meaning::Function(helper));
                let by_zero = BY_ZERO.iter().find(|(listed, _)| *listed == name && parameters.len() == 2);
                interpretation.by_zero.extend(by_zero.map(|&(_, op)| (op, helper)));
                helper
            }
        };
        Ok(Some(Head { symbol, parameters, sort, body: self.lexer.clone() }))
    }

    /// Yices defines an array as a function of its index. A sort outside the standard may have several spellings.
    fn has_rank(&self, symbol: SymbolId, parameters: &[Sort], result: Sort) -> bool {
        let symbol = self.formula.symbol(symbol);
        let sorts = &self.formula.sorts;
        let mut wanted = symbol.parameters.clone();
        let mut wanted_result = symbol.sort;
        while let Some([index, element]) =
            sorts.array_parts(wanted_result).filter(|_| wanted.len() < parameters.len())
        {
            wanted.push(index);
            wanted_result = element;
        }
        let mut values = Vec::new();
        let mut pairs = wanted.iter().zip(parameters).chain([(&wanted_result, &result)]);
        wanted.len() == parameters.len()
            && pairs.all(|(&wanted, &found)| {
                sorts.unify(wanted, found, &mut values) || sorts.may_be_alike(wanted, found)
            })
    }

    fn model_definition(&mut self, head: Head<'a>) -> Result<Definition, Fault> {
        let at = head.body.position;
        self.lexer = head.body;
        let (mut parameters, mut body) = self.body(head.parameters, head.sort, false)?;
        self.lexer.close()?;
        let declared = self.formula.symbol(head.symbol).parameters.len();
        while let Some(index) = (parameters.len() > declared).then(|| parameters.pop()).flatten() {
            body = self.close_binder(Op::Lambda, &[index, body]).map_err(|cause| cause.at(at))?;
        }
        Ok(Definition { function: head.symbol, parameters, body })
    }

    fn element(&mut self, name: &str, sort: Sort) -> NodeId {
        let entry = self.elements.get_or_insert_default().entry((sort, name.into()));
        *entry.or_insert_with(|| self.formula.leaf(name, SymbolKind::Element, sort))
    }

    fn uninterpreted_sort(&mut self, text: &'a str) -> Option<Sort> {
        let sort = self.sort_of(&Sexpr::bare(text), &[]).ok()?;
        self.formula.is_uninterpreted(sort).then_some(sort)
    }

    /// In a model of z3, an element such as `U!val!0` that was not declared.
    pub(super) fn numbered_element(&mut self, name: &'a [u8]) -> Option<NodeId> {
        let name = std::str::from_utf8(name).ok().filter(|_| self.elements.is_some())?;
        let sort = self.uninterpreted_sort(name.rsplit_once("!val!")?.0)?;
        Some(self.element(name, sort))
    }

    /// In a model, `(as @U_0 U)` or `(_ as-array f)`.
    pub(super) fn model_constant(
        &mut self,
        kind: &str,
        name: &str,
        last: &Sexpr<'a>,
    ) -> Result<Option<NodeId>, Fault> {
        if self.elements.is_none() {
            return Ok(None);
        }
        if kind == "as" && !self.scopes.meaning(name.as_bytes()).is_declared() {
            let sort = self.sort_of(last, &[])?;
            return Ok(self.formula.is_uninterpreted(sort).then(|| self.element(name, sort)));
        }
        if (kind, name) != ("_", "as-array") {
            return Ok(None);
        }
        let Meaning::Function(function) = self.scopes.meaning(last.name()?.as_bytes()) else {
            return Err(last.unexpected("a function"));
        };
        let symbol = self.formula.symbol(function).clone();
        let indices =
            symbol.parameters.iter().map(|&sort| self.formula.leaf("index", SymbolKind::Bound, sort));
        let mut children: Vec<NodeId> = indices.collect();
        children.push(self.formula.apply_symbol(function, symbol.sort, &children));
        self.close_binder(Op::Lambda, &children).map(Some).map_err(|cause| cause.at(last.at))
    }

    /// In a model, reads the rest of `(root-obj ...)` or `(_ real_algebraic_number ...)`, whose `(` is at `at`. The
    /// term keeps the solver's text, which the evaluator reads.
    pub(super) fn algebraic_number(&mut self, at: usize) -> Result<NodeId, Fault> {
        self.lexer.skip_list(at)?;
        let payload = self.formula.intern_text(&String::from_utf8_lossy(&self.text[at..self.lexer.position]));
        Ok(self.formula.intern(Op::Extension, Sort::REAL, payload, &[]))
    }

    /// cvc5 says only in a comment how many elements a sort has, and need not name them all.
    fn add_unnamed_elements(&mut self, model: &str, interpretation: &mut Interpretation) {
        const MOST: usize = 100_000;
        for line in model.lines().filter_map(|line| line.strip_prefix("; cardinality of ")) {
            let Some((name, Ok(count @ ..MOST))) =
                line.rsplit_once(" is ").map(|(name, count)| (name, count.parse()))
            else {
                continue;
            };
            let Some(&SortMeaning::Declared { symbol, arity: 0 }) = self.scopes.sort(name.trim_matches('|'))
            else {
                continue;
            };
            let Some(sort) =
                self.formula.sorts.all().find(|&sort| self.formula.sorts.symbol(sort) == Some(symbol))
            else {
                continue;
            };
            let named =
                self.elements.iter().flatten().filter(|((of_element, _), _)| *of_element == sort).count();
            (named..count).for_each(|number| _ = self.element(&format!("unnamed {number}"), sort));
            interpretation.complete_sorts.insert(sort);
        }
    }
}
