//! Applies a function that the script has declared or defined.

use std::cmp::Ordering;

use super::Reader;
use super::head::Head;
use super::scope::Meaning;
use crate::error::{Cause, Fault};
use crate::formula::{NodeId, SymbolId, SymbolKind};
use crate::operator::Op;
use crate::sort::Sort;

impl Reader<'_> {
    /// The values of the sort parameters with which the function takes `arguments` and gives `result`.
    fn instantiate(
        &self,
        id: SymbolId,
        result: Option<Sort>,
        arguments: &[NodeId],
    ) -> Result<Vec<(Sort, Sort)>, Cause> {
        let symbol = self.formula.symbol(id);
        let sorts = &self.formula.sorts;
        if symbol.parameters.len() != arguments.len() {
            return Err(Cause::Arity { name: symbol.name.clone(), found: arguments.len() });
        }
        let mut values = Vec::new();
        if let Some(result) = result.filter(|&result| !sorts.unify(symbol.sort, result, &mut values)) {
            return Err(Cause::IllSorted(format!("`{}` gives no {}", symbol.name, sorts.text(result))));
        }
        for (position, (&wanted, &argument)) in symbol.parameters.iter().zip(arguments).enumerate() {
            if !sorts.unify(wanted, self.formula.sort(argument), &mut values) {
                return Err(self.ill_sorted_argument(&symbol.name, position, arguments, sorts.text(wanted)));
            }
        }
        Ok(values)
    }

    pub(super) fn function(
        &mut self,
        id: SymbolId,
        result: Option<Sort>,
        arguments: &[NodeId],
        at: usize,
    ) -> Result<NodeId, Fault> {
        let symbol = self.formula.symbol(id);
        let sorts = arguments.iter().map(|&argument| self.formula.sort(argument));
        // Nearly always the arguments have just the declared sorts, and nothing is left to check.
        if result.is_none()
            && sorts.eq(symbol.parameters.iter().copied())
            && !self.formula.sorts.is_parametric(symbol.sort)
        {
            let term = self.formula.apply_symbol(id, symbol.sort, arguments);
            return self.expanded(id, term, at);
        }
        let values = match self.instantiate(id, result, arguments) {
            Ok(values) => values,
            Err(cause) => return self.function_misfit(id, cause, arguments, at),
        };
        let mut sort = self.formula.symbol(id).sort;
        if self.formula.sorts.is_parametric(sort) {
            sort = self.formula.sorts.substitute(sort, &values).unwrap_or(Sort::UNKNOWN);
        }
        self.call(id, sort, arguments, at)
    }

    /// The application of `id`, which gives `sort`. A definition is expanded.
    fn call(&mut self, id: SymbolId, sort: Sort, arguments: &[NodeId], at: usize) -> Result<NodeId, Fault> {
        let term = self.formula.apply_symbol(id, sort, arguments);
        if self.formula.has_integer_for_real(term) {
            self.integer_for_real(at);
        }
        self.expanded(id, term, at)
    }

    /// What `term`, which applies `id`, stands for.
    #[inline]
    fn expanded(&mut self, id: SymbolId, term: NodeId, at: usize) -> Result<NodeId, Fault> {
        match self.formula.symbol(id).kind {
            SymbolKind::Macro(_) => self.call_macro(term).map_err(|cause| cause.at(at)),
            _ => Ok(term),
        }
    }

    /// The map that a function is once it has got `arguments`, which are fewer than it takes.
    fn function_as_value(&mut self, id: SymbolId, arguments: &[NodeId], at: usize) -> Result<NodeId, Fault> {
        let symbol = self.formula.symbol(id).clone();
        self.nonstandard(at, || format!("the function `{}` stands as a value", symbol.name));
        let missing = &symbol.parameters[arguments.len()..];
        if !matches!(symbol.kind, SymbolKind::Macro(_)) {
            let sort = self.map_sort(missing, symbol.sort).map_err(|cause| cause.at(at))?;
            return Ok(self.formula.apply_symbol(id, sort, arguments));
        }
        // A definition is no symbol of the formula, so its body becomes that of a `lambda`.
        let mut children: Vec<NodeId> =
            missing.iter().map(|&sort| self.formula.leaf("argument", SymbolKind::Bound, sort)).collect();
        children.push(self.call(id, symbol.sort, &[arguments, &children].concat(), at)?);
        self.close_binder(Op::Lambda, &children).map_err(|cause| cause.at(at))
    }

    #[cold]
    fn function_misfit(
        &mut self,
        id: SymbolId,
        cause: Cause,
        arguments: &[NodeId],
        at: usize,
    ) -> Result<NodeId, Fault> {
        let symbol = self.formula.symbol(id);
        let is_datatype = matches!(symbol.kind, SymbolKind::Constructor | SymbolKind::Selector { .. });
        if is_datatype && symbol.parameters.len() == arguments.len() {
            let sort =
                if self.formula.sorts.is_parametric(symbol.sort) { Sort::UNKNOWN } else { symbol.sort };
            self.find(at, || cause);
            return Ok(self.formula.apply_symbol(id, sort, arguments));
        }
        let sorts = &self.formula.sorts;
        let may_fit = |(&wanted, &argument): (&Sort, &NodeId)| {
            self.formula.sort(argument).fits(wanted)
                || sorts.may_be_alike(wanted, self.formula.sort(argument))
        };
        if symbol.parameters.iter().zip(arguments).all(may_fit) {
            match arguments.len().cmp(&symbol.parameters.len()) {
                Ordering::Equal if !sorts.is_parametric(symbol.sort) => {
                    let sort = symbol.sort;
                    self.find(at, || cause);
                    return self.call(id, sort, arguments, at);
                }
                Ordering::Less if self.has_maps => return self.function_as_value(id, arguments, at),
                Ordering::Greater if self.has_maps => {
                    let (declared, further) = arguments.split_at(symbol.parameters.len());
                    let map = self.function(id, None, declared, at)?;
                    return if self.is_map(map) {
                        self.apply(Head::Map(map), further, at)
                    } else {
                        Err(cause.at(at))
                    };
                }
                _ => {}
            }
        }
        // A script may give the name of an operator a rank of its own, and use both.
        let operator = Op::named(&symbol.name).filter(|op| !op.is_indexed());
        match operator.filter(|&op| self.formula.result_sort(op, 0, arguments).is_ok()) {
            Some(op) => self.operator(op, 0, arguments, at),
            None => Err(cause.at(at)),
        }
    }

    /// Applies the one rank of `meaning` that fits. One that needs no integer to stand for a real comes first.
    pub(super) fn overloaded(
        &mut self,
        meaning: Meaning,
        result: Option<Sort>,
        arguments: &[NodeId],
        at: usize,
    ) -> Result<NodeId, Fault> {
        let ranks: Vec<Meaning> = self.scopes.ranks(meaning).collect();
        let fits = |rank: &Meaning| match *rank {
            Meaning::Function(id) => self.instantiate(id, result, arguments).is_ok(),
            _ => arguments.is_empty() && result.is_none_or(|result| self.rank(*rank).1 == result),
        };
        let is_exact = |rank: &Meaning| {
            self.rank(*rank)
                .0
                .iter()
                .copied()
                .eq(arguments.iter().map(|&argument| self.formula.sort(argument)))
        };
        let mut fitting: Vec<Meaning> = ranks.iter().copied().filter(fits).collect();
        if fitting.iter().any(is_exact) {
            fitting.retain(is_exact);
        }
        match (&fitting[..], &ranks[..]) {
            (&[Meaning::Function(id)], _) | ([], &[Meaning::Function(id)]) => {
                self.function(id, result, arguments, at)
            }
            (&[Meaning::Term(term)], _) => Ok(term),
            ([], &[Meaning::Term(term)]) if arguments.is_empty() => {
                self.find(at, || Cause::IllSorted("`as` gives a constant another sort than its own".into()));
                Ok(term)
            }
            ([], _) => Err(Cause::IllSorted("no rank of this name takes these arguments".into()).at(at)),
            _ => Err(Cause::IllSorted("several ranks of this name fit; say which with `as`".into()).at(at)),
        }
    }
}
