//! The symbols of a formula under a model.

use std::collections::BTreeMap;

use foldhash::HashMap;
use num_bigint::BigUint;

use super::arrays::Background;
use super::{Evaluator, Value, truth};
use crate::{Formula, NodeId, Op, Shape, Sort, SymbolId, SymbolKind};

/// Calls nest no deeper, as those of a recursive definition might without end.
const MAX_CALL_DEPTH: usize = 10_000;

/// The values of bound variables.
pub(super) type Bindings = Vec<(NodeId, Value)>;

#[derive(Default)]
pub(super) struct Calls {
    known: BTreeMap<(SymbolId, Vec<Value>), Option<Value>>,
    depth: usize,
    has_chosen_values: bool,
}

impl Evaluator {
    /// Whether it has filled a gap of the model in a sort that has no plainest value. Another choice may then
    /// be what the solver meant.
    pub(crate) fn has_chosen_values(&self) -> bool {
        self.calls.has_chosen_values
    }

    /// The value of a variable or an application.
    pub(super) fn symbol(&mut self, formula: &Formula, id: NodeId, arguments: &[&Value]) -> Option<Value> {
        let symbol = formula.symbol_id(id);
        let sort = formula.sort(id);
        match formula.symbol(symbol).kind {
            // The function stands as a value, or has only some of its arguments.
            _ if arguments.len() < formula.symbol(symbol).parameters.len() => None,
            SymbolKind::Element => Some(Value::Element(symbol)),
            SymbolKind::Constructor => self.construct(symbol, arguments.iter().copied().cloned().collect()),
            // On a value of another constructor, the standard leaves a selector to the model.
            SymbolKind::Selector { .. } => self
                .field(formula, symbol, arguments.first()?)
                .or_else(|| self.call(formula, symbol, sort, arguments)),
            _ => self.call(formula, symbol, sort, arguments),
        }
    }

    /// What the model says that `function` gives, which is of `sort`.
    pub(crate) fn call(
        &mut self,
        formula: &Formula,
        function: SymbolId,
        sort: Sort,
        arguments: &[&Value],
    ) -> Option<Value> {
        let interpretation = self.interpretation.clone();
        let Some(definition) = interpretation.definitions.get(&function) else {
            let is_declared =
                matches!(formula.symbol(function).kind, SymbolKind::Variable | SymbolKind::Function);
            let is_omitted = is_declared && !interpretation.unreadable.contains(&function);
            return (is_omitted && interpretation.fills_gaps)
                .then(|| self.any_value(formula, sort, 0))
                .flatten();
        };
        let key = (function, arguments.iter().copied().cloned().collect::<Vec<_>>());
        if let Some(known) = self.calls.known.get(&key) {
            return known.clone();
        }
        self.spend(32)?;
        let bindings: Bindings = definition.parameters.iter().copied().zip(key.1.iter().cloned()).collect();
        // A definition that needs itself has no value.
        self.calls.known.insert(key.clone(), None);
        let value = self.lazily(formula, definition.body, &bindings);
        self.calls.known.insert(key, value.clone());
        value
    }

    /// The value of `root`, for which it evaluates only one branch of each `ite`.
    #[recursive::recursive]
    pub(super) fn lazily(
        &mut self,
        formula: &Formula,
        root: NodeId,
        bindings: &[(NodeId, Value)],
    ) -> Option<Value> {
        (self.calls.depth < MAX_CALL_DEPTH).then_some(())?;
        self.calls.depth += 1;
        let mut values: HashMap<NodeId, Option<Value>> =
            bindings.iter().map(|(variable, value)| (*variable, Some(value.clone()))).collect();
        let mut pending = vec![root];
        while let Some(&id) = pending.last().filter(|_| self.spend(1).is_some()) {
            if values.contains_key(&id) {
                pending.pop();
                continue;
            }
            let (op, children) = formula.term(id);
            let needed = match (op, children.first().and_then(|first| values.get(first)).map(truth)) {
                (Op::Ite, None | Some(None)) => &children[..1],
                (Op::Ite, Some(Some(holds))) => &children[if holds { 1 } else { 2 }..][..1],
                _ if op.is_binder() => &[],
                _ => children,
            };
            let waiting = pending.len();
            pending.extend(needed.iter().filter(|child| !values.contains_key(child)));
            if pending.len() == waiting {
                let arguments: Vec<_> =
                    children.iter().map(|child| values.get(child).unwrap_or(&None)).collect();
                let value = match op {
                    Op::Lambda => self.lambda(formula, id, bindings),
                    _ => self.node(formula, id, &arguments),
                };
                values.insert(id, value);
            }
        }
        self.calls.depth -= 1;
        values.remove(&root).flatten()
    }

    /// Some value of `sort`, the same each time. `depth` counts the constructors around it.
    fn any_value(&mut self, formula: &Formula, sort: Sort, depth: usize) -> Option<Value> {
        const MAX_DEPTH: usize = 8;
        self.spend(16).filter(|()| depth < MAX_DEPTH)?;
        match formula.sorts.shape(sort) {
            Shape::Basic => return Value::plain(sort),
            Shape::BitVector(width) => return Some(Value::bits(*width, BigUint::ZERO)),
            Shape::Float(format) => return Some(format.affordable(&mut self.regexes.budget)?.zero(false)),
            Shape::Applied(..) => self.calls.has_chosen_values = true,
        }
        if let Some([_, element]) = formula.sorts.array_parts(sort) {
            return Some(Value::array(Background::Constant(self.any_value(formula, element, depth)?)));
        }
        let Some(datatype) = formula.datatype(sort) else {
            // Where the model names no element, the symbol of the sort stands for one.
            let named = self.interpretation.elements.get(&sort).and_then(|elements| elements.first());
            return named
                .map(|&element| formula.symbol_id(element))
                .or(formula.sorts.symbol(sort))
                .map(Value::Element);
        };
        let mut constructors = datatype.members.clone();
        constructors.sort_by_key(|&constructor| formula.symbol(constructor).parameters.len());
        constructors.into_iter().find_map(|constructor| {
            let sorts = formula.symbol(constructor).parameters.iter();
            let fields =
                sorts.map(|&field| self.any_value(formula, field, depth + 1)).collect::<Option<_>>()?;
            self.construct(constructor, fields)
        })
    }
}
