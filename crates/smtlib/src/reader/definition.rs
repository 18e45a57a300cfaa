//! Reads definitions, and expands the calls of those with parameters.
//!
//! A call in the body of another definition stays a call until that one is used, so a chain of definitions
//! costs what its last use expands to.

use foldhash::{HashMap, HashSet};

use super::Reader;
use super::declaration::SortedNames;
use super::scope::Meaning;
use crate::error::{Cause, Fault};
use crate::formula::{Command, Definition, NodeId, SymbolId, SymbolKind};
use crate::operator::Op;
use crate::sort::Sort;

/// Definitions with parameters can multiply distinct terms, which no sharing undoes.
const MAX_EXPANSION: usize = 20_000_000;

/// A `define-fun` with parameters.
struct Macro {
    body: NodeId,
    /// The parameters, and then the nodes of the body that may hold one, in ascending order.
    template: Vec<NodeId>,
}

#[derive(Default)]
pub(super) struct Macros {
    defined: Vec<Macro>,
    /// What each call has been expanded to.
    expansions: HashMap<NodeId, NodeId>,
    /// The first parameter of the definition whose body is being read.
    open_parameter: Option<NodeId>,
    /// Nodes and edges visited so far to expand calls.
    work: usize,
}

/// A call that is being expanded.
struct Expansion {
    call: NodeId,
    definition: usize,
    /// What the first nodes of the template have become.
    done: Vec<NodeId>,
}

impl<'a> Reader<'a> {
    /// Reads the parameters and the result sort of a definition.
    pub(super) fn signature(&mut self) -> Result<(SortedNames<'a>, Sort), Fault> {
        let at = self.lexer.start;
        let names = self.sorted_names()?;
        if self.options.keeps_positions {
            let mut seen = HashSet::default();
            if let Some((name, _)) = names.iter().find(|(name, _)| !seen.insert(name)) {
                self.nonstandard(at, || format!("a definition has two parameters named `{name}`"));
            }
        }
        Ok((names, self.sort()?))
    }

    /// Reads the body of a definition, and returns its parameters with it.
    pub(super) fn body(
        &mut self,
        names: SortedNames<'a>,
        sort: Sort,
        is_macro: bool,
    ) -> Result<(Vec<NodeId>, NodeId), Fault> {
        let mark = self.scopes.mark();
        let parameters = self.bind_variables(names, self.lexer.start);
        self.macros.open_parameter = parameters.first().copied().filter(|_| is_macro);
        let body = self.term_of_sort(sort, "the body of the definition");
        self.macros.open_parameter = None;
        self.scopes.unbind(mark);
        Ok((parameters, body?))
    }

    /// `define-fun`, or `define-const` if it is not `with_parameters`.
    pub(super) fn define_function(&mut self, with_parameters: bool) -> Result<(), Fault> {
        let (name, at) = self.new_name()?;
        let (names, sort) = if with_parameters { self.signature()? } else { (Vec::new(), self.sort()?) };
        let (parameters, body) = self.body(names, sort, true)?;
        let meaning = match parameters.first() {
            None => Meaning::Term(body),
            Some(&first) => Meaning::Function(self.add_macro(name, first, parameters, body)),
        };
        self.introduce(name, at, meaning)?;
        self.lexer.close()
    }

    fn add_macro(&mut self, name: &str, first: NodeId, parameters: Vec<NodeId>, body: NodeId) -> SymbolId {
        // A term that is older than the parameters cannot hold one.
        let mut seen = HashSet::default();
        let mut pending = vec![body];
        while let Some(id) = pending.pop() {
            if id > first && !self.formula.children(id).is_empty() && seen.insert(id) {
                pending.extend(self.formula.parts(id));
            }
        }
        let mut template = Vec::from_iter(parameters.iter().copied().chain(seen));
        template.sort_unstable();
        let kind = SymbolKind::Macro(self.macros.defined.len() as u32);
        let sorts = parameters.iter().map(|&parameter| self.formula.sort(parameter)).collect();
        self.macros.defined.push(Macro { body, template });
        self.formula.add_symbol(name, kind, sorts, self.formula.sort(body))
    }

    /// The term that `call` stands for, unless it has to wait for the parameters of the definition around it.
    pub(super) fn call_macro(&mut self, call: NodeId) -> Result<NodeId, Cause> {
        let may_hold = |parameter| self.formula.children(call).iter().any(|&argument| argument >= parameter);
        if self.macros.open_parameter.is_some_and(may_hold) { Ok(call) } else { self.expand(call) }
    }

    /// `term` with the calls expanded that were left waiting, so that it can be used outside this definition.
    pub(super) fn without_calls(&mut self, term: NodeId) -> Result<NodeId, Cause> {
        let Some(first) = self.macros.open_parameter else { return Ok(term) };
        let symbol = self.add_macro("", first, Vec::new(), term);
        let call = self.formula.apply_symbol(symbol, self.formula.sort(term), &[]);
        self.expand(call)
    }

    /// The expansion of `call` at its start, if that is a call.
    fn start_expansion(&self, call: NodeId) -> Option<Expansion> {
        let symbol = (self.formula.op(call) == Op::Apply).then(|| self.formula.symbol_id(call))?;
        let SymbolKind::Macro(definition) = self.formula.symbol(symbol).kind else { return None };
        let mut done = Vec::with_capacity(self.macros.defined[definition as usize].template.len());
        done.extend(self.formula.children(call));
        Some(Expansion { call, definition: definition as usize, done })
    }

    fn expand(&mut self, call: NodeId) -> Result<NodeId, Cause> {
        if let Some(&known) = self.macros.expansions.get(&call) {
            return Ok(known);
        }
        let mut open = Vec::from_iter(self.start_expansion(call));
        while let Some(expansion) = open.last_mut() {
            let definition = &self.macros.defined[expansion.definition];
            let replacement = |id| definition.template.binary_search(&id).map_or(id, |at| expansion.done[at]);
            let Some(&id) = definition.template.get(expansion.done.len()) else {
                self.macros.expansions.insert(expansion.call, replacement(definition.body));
                open.pop();
                continue;
            };
            self.macros.work += 1 + self.formula.children(id).len();
            if self.macros.work > MAX_EXPANSION {
                return Err(Cause::Limit {
                    limit: MAX_EXPANSION,
                    what: "nodes and edges from expanding `define-fun`",
                });
            }
            let new = self.formula.with_parts(id, replacement);
            if let Some(&in_definition) = self.positions.nodes.get(id.index()) {
                self.positions.nodes.resize(self.formula.node_count(), in_definition);
            }
            let known =
                if self.formula.op(new) == Op::Apply { self.macros.expansions.get(&new) } else { None };
            match known.is_none().then(|| self.start_expansion(new)).flatten() {
                // This node is visited again once the inner call is known.
                Some(inner) => open.push(inner),
                None => expansion.done.push(known.copied().unwrap_or(new)),
            }
        }
        Ok(self.macros.expansions.get(&call).copied().unwrap_or(call))
    }

    fn recursive_head(&mut self) -> Result<(SymbolId, SortedNames<'a>), Fault> {
        let (name, at) = self.new_name()?;
        let (names, sort) = self.signature()?;
        let sorts = names.iter().map(|&(_, sort)| sort).collect();
        let kind = SymbolKind::Recursive { group: self.formula.recursive_groups.len() as u32 };
        let function = self.formula.add_symbol(name, kind, sorts, sort);
        self.keep_position(at);
        self.introduce(name, at, Meaning::Function(function))?;
        Ok((function, names))
    }

    /// `define-funs-rec`, or `define-fun-rec` if not `several`.
    pub(super) fn define_recursive(&mut self, several: bool) -> Result<(), Fault> {
        let mut heads = Vec::new();
        if several {
            self.lexer.open()?;
            while self.lexer.next_item()? {
                heads.push(self.recursive_head()?);
                self.lexer.close()?;
            }
            self.lexer.open()?;
        } else {
            heads.push(self.recursive_head()?);
        }
        let mut definitions = Vec::new();
        for (function, names) in heads {
            let (parameters, body) = self.body(names, self.formula.symbol(function).sort, false)?;
            definitions.push(Definition { function, parameters, body });
        }
        if several {
            self.lexer.close()?;
        }
        self.formula.commands.push(Command::DefineRecursive(self.formula.recursive_groups.len() as u32));
        self.formula.recursive_groups.push(definitions);
        self.lexer.close()
    }
}
