//! Arrays and maps, which are equal if they hold the same everywhere.

use std::rc::Rc;

use rpds::RedBlackTreeMap;

use super::functions::Bindings;
use super::{Evaluator, Value, all};
use crate::{Formula, NodeId, Op, Shape, Sort, SymbolId};

/// With no more indices than this, two functions are compared at each.
const MOST_ENUMERATED: u64 = 1 << 12;

/// Stands for any index that a table does not name.
const OTHER_INDEX: Value = Value::Element(SymbolId(u32::MAX));

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Array {
    /// What it holds where it has no entry.
    pub(super) background: Background,
    /// A `store` shares all but a few of these with its argument.
    pub(super) entries: RedBlackTreeMap<Value, Value>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Background {
    Constant(Value),
    /// A `lambda`, with the values of the variables around it and of its own first ones.
    Lambda(NodeId, Bindings),
}

/// How many values a sort has.
#[derive(Clone, Copy)]
enum Size {
    Exactly(u64),
    AtLeast(u64),
}

impl Value {
    pub(super) fn array(background: Background) -> Value {
        Value::Array(Rc::new(Array { background, entries: RedBlackTreeMap::new() }))
    }
}

impl Evaluator {
    pub(super) fn array_operator(
        &mut self,
        formula: &Formula,
        id: NodeId,
        arguments: &[&Value],
    ) -> Option<Value> {
        let sort = formula.sort(formula.children(id)[0]);
        match (formula.op(id), arguments) {
            (Op::ConstArray, &[element]) => Some(Value::array(Background::Constant(element.clone()))),
            (Op::Store, &[Value::Array(array), index, element]) => {
                self.spend(64)?;
                let entries = array.entries.insert(self.key(formula, sort, array, index)?, element.clone());
                Some(Value::Array(Rc::new(Array { background: array.background.clone(), entries })))
            }
            (Op::Select, &[Value::Array(array), index]) => self.select(formula, sort, array, index),
            (Op::MapApply, [map, indices @ ..]) => {
                let mut value = (*map).clone();
                let mut sort = sort;
                for index in indices {
                    let Value::Array(map) = &value else { return None };
                    value = self.select(formula, sort, map, index)?;
                    sort = *formula.sorts.arguments(sort).last()?;
                }
                Some(value)
            }
            _ => None,
        }
    }

    /// How `array`, of `sort`, writes `index` in its entries. An array as an index may be written in several ways.
    fn key(&mut self, formula: &Formula, sort: Sort, array: &Array, index: &Value) -> Option<Value> {
        if !self.is_plain(index) {
            self.spend(array.entries.size())?;
            for key in array.entries.keys() {
                if self.equal(formula, index_sort(formula, sort), key, index)? {
                    return Some(key.clone());
                }
            }
        }
        Some(index.clone())
    }

    fn select(&mut self, formula: &Formula, sort: Sort, array: &Array, index: &Value) -> Option<Value> {
        match (array.entries.get(&self.key(formula, sort, array, index)?), &array.background) {
            (Some(element), _) | (None, Background::Constant(element)) => Some(element.clone()),
            (None, Background::Lambda(lambda, bindings)) => {
                self.apply_lambda(formula, *lambda, bindings, index)
            }
        }
    }

    fn apply_lambda(
        &mut self,
        formula: &Formula,
        lambda: NodeId,
        outer: &[(NodeId, Value)],
        argument: &Value,
    ) -> Option<Value> {
        let (&body, variables) = formula.children(lambda).split_last()?;
        let position =
            variables.iter().position(|variable| outer.iter().all(|(bound, _)| bound != variable))?;
        let bindings = [outer, &[(variables[position], argument.clone())]].concat();
        if position + 1 < variables.len() {
            return Some(Value::array(Background::Lambda(lambda, bindings)));
        }
        self.lazily(formula, body, &bindings)
    }

    /// The value of a `lambda`. Models mostly give tables, and those become entries so that they can be compared.
    pub(super) fn lambda(
        &mut self,
        formula: &Formula,
        id: NodeId,
        outer: &[(NodeId, Value)],
    ) -> Option<Value> {
        // The expansions of one definition share their variables, and may be nested.
        let (_, variables) = formula.children(id).split_last()?;
        let outer: Bindings = outer.iter().filter(|(bound, _)| !variables.contains(bound)).cloned().collect();
        let is_array_of_several = formula.sorts.arguments(formula.sort(id)).len() > 2;
        if is_array_of_several {
            return None;
        }
        Some(self.table(formula, id, &outer).unwrap_or_else(|| Value::array(Background::Lambda(id, outer))))
    }

    /// The `lambda` as entries, if it does nothing with its one variable but compare it with other terms.
    fn table(&mut self, formula: &Formula, lambda: NodeId, outer: &[(NodeId, Value)]) -> Option<Value> {
        let &[variable, body] = formula.children(lambda) else { return None };
        let interpretation = self.interpretation.clone();
        let (variable, body, outer) = match formula.term(body) {
            // This is how `as-array` is read.
            (Op::Apply, &[argument]) if argument == variable => {
                let definition = interpretation.definitions.get(&formula.symbol_id(body))?;
                (*definition.parameters.first()?, definition.body, &[][..])
            }
            _ => (variable, body, outer),
        };
        let mut compared = Vec::new();
        for id in formula.in_reading_order([body]) {
            self.spend(1)?;
            match formula.term(id) {
                (Op::Eq | Op::Distinct, &[a, b]) if (a == variable) != (b == variable) => {
                    compared.push(if a == variable { b } else { a })
                }
                (_, children) if body == variable || children.contains(&variable) => return None,
                _ => {}
            }
        }
        let at = |evaluator: &mut Self, index: Value| {
            evaluator.lazily(formula, body, &[outer, &[(variable, index)]].concat())
        };
        let mut entries = RedBlackTreeMap::new();
        for term in compared {
            let index = self.lazily(formula, term, outer).filter(|index| self.is_plain(index))?;
            entries.insert_mut(index.clone(), at(self, index)?);
        }
        // An inner `lambda` that is no table would keep the stand-in for other indices among its bindings.
        let background = at(self, OTHER_INDEX).filter(|value| !holds_lambda(value))?;
        Some(Value::Array(Rc::new(Array { background: Background::Constant(background), entries })))
    }

    pub(super) fn equal_arrays(
        &mut self,
        formula: &Formula,
        sort: Sort,
        a: &Rc<Array>,
        b: &Rc<Array>,
    ) -> Option<bool> {
        if Rc::ptr_eq(a, b) {
            return Some(true);
        }
        let element_sort = formula.sorts.arguments(sort).last().copied().unwrap_or(Sort::UNKNOWN);
        let agree_at = |evaluator: &mut Self, index: &Value| {
            evaluator.spend(16)?;
            let left = evaluator.select(formula, sort, a, index)?;
            let right = evaluator.select(formula, sort, b, index)?;
            evaluator.equal(formula, element_sort, &left, &right)
        };
        let mut named: Vec<&Value> = a.entries.keys().collect();
        for key in b.entries.keys() {
            if !a.entries.contains_key(&self.key(formula, sort, a, key)?) {
                named.push(key);
            }
        }
        let at_entries = all(named.iter().map(|index| agree_at(self, index)));
        let size = self.size(formula, index_sort(formula, sort));
        let elsewhere = match (&a.background, &b.background, size) {
            (.., Size::Exactly(size)) if size == named.len() as u64 => Some(true),
            (
                Background::Constant(left),
                Background::Constant(right),
                Size::Exactly(least) | Size::AtLeast(least),
            ) => {
                let has_other_index = least > named.len() as u64;
                self.equal(formula, element_sort, left, right).filter(|&same| same || has_other_index)
            }
            (left, right, _) if left == right => Some(true),
            _ => every_value(formula, index_sort(formula, sort))
                .and_then(|all_indices| all(all_indices.iter().map(|index| agree_at(self, index)))),
        };
        all([at_entries, elsewhere].into_iter())
    }

    fn size(&self, formula: &Formula, sort: Sort) -> Size {
        let power_of_two = |bits: u32| 1_u64.checked_shl(bits).map_or(Size::AtLeast(u64::MAX), Size::Exactly);
        match (sort, formula.sorts.shape(sort), formula.datatype(sort)) {
            (Sort::BOOL, ..) => Size::Exactly(2),
            (Sort::ROUNDING_MODE, ..) => Size::Exactly(5),
            (Sort::INT | Sort::REAL | Sort::STRING | Sort::REGEX, ..) => Size::AtLeast(u64::MAX),
            (_, &Shape::BitVector(width), _) => power_of_two(width),
            (_, Shape::Float(format), _) => {
                match power_of_two(format.exponent.saturating_add(format.significand)) {
                    // All but one of the patterns for NaN fall away.
                    Size::Exactly(patterns) => {
                        Size::Exactly((patterns + 3).saturating_sub(1 << format.significand))
                    }
                    huge => huge,
                }
            }
            (_, _, Some(datatype)) => {
                let fields =
                    datatype.members.iter().flat_map(|&constructor| &formula.symbol(constructor).parameters);
                let is_endless =
                    |&field: &Sort| field == sort || matches!(field, Sort::INT | Sort::REAL | Sort::STRING);
                match fields.clone().next() {
                    None => Size::Exactly(datatype.members.len() as u64),
                    Some(_) if fields.clone().any(is_endless) => Size::AtLeast(u64::MAX),
                    Some(_) => Size::AtLeast(datatype.members.len() as u64),
                }
            }
            _ => {
                let known =
                    self.interpretation.elements.get(&sort).map_or(1, |elements| elements.len() as u64);
                if self.interpretation.complete_sorts.contains(&sort) {
                    Size::Exactly(known)
                } else {
                    Size::AtLeast(known)
                }
            }
        }
    }
}

fn holds_lambda(value: &Value) -> bool {
    let Value::Array(array) = value else { return false };
    match &array.background {
        Background::Lambda(..) => true,
        Background::Constant(element) => holds_lambda(element) || array.entries.values().any(holds_lambda),
    }
}

fn index_sort(formula: &Formula, array: Sort) -> Sort {
    formula.sorts.arguments(array).first().copied().unwrap_or(Sort::UNKNOWN)
}

/// All values of `sort`, if they are few.
fn every_value(formula: &Formula, sort: Sort) -> Option<Vec<Value>> {
    if sort == Sort::BOOL {
        return Some(vec![Value::Bool(false), Value::Bool(true)]);
    }
    let width = formula.sorts.width(sort).filter(|&width| width <= MOST_ENUMERATED.ilog2())?;
    Some((0..1_u32 << width).map(|number| Value::bits(width, number.into())).collect())
}
