//! Values of datatypes. They are interned, so that comparing or dropping a long list needs no recursion.

use std::collections::BTreeMap;

use super::{Evaluator, Value, all};
use crate::{Formula, SymbolId};

/// A constructor applied to values, by its position in the [`Table`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Constructed(usize);

#[derive(Clone)]
pub(super) struct Entry {
    pub(super) constructor: SymbolId,
    pub(super) fields: Vec<Value>,
    /// It holds no array or regex.
    is_plain: bool,
}

#[derive(Default)]
pub(super) struct Table {
    entries: Vec<Entry>,
    known: BTreeMap<(SymbolId, Vec<Value>), Constructed>,
}

impl Table {
    pub(super) fn get(&self, value: Constructed) -> &Entry {
        &self.entries[value.0]
    }

    pub(super) fn is_plain(&self, value: Constructed) -> bool {
        self.get(value).is_plain
    }
}

impl Evaluator {
    pub(super) fn construct(&mut self, constructor: SymbolId, fields: Vec<Value>) -> Option<Value> {
        self.spend(16 + 4 * fields.len())?;
        let is_plain = fields.iter().all(|field| self.is_plain(field));
        let Table { entries, known } = &mut self.datatypes;
        let value = known.entry((constructor, fields.clone())).or_insert_with(|| {
            entries.push(Entry { constructor, fields, is_plain });
            Constructed(entries.len() - 1)
        });
        Some(Value::Constructed(*value))
    }

    pub(super) fn is_made_by(&self, constructor: SymbolId, value: &Value) -> Option<Value> {
        let Value::Constructed(value) = value else { return None };
        Some(Value::Bool(self.datatypes.get(*value).constructor == constructor))
    }

    /// The field that `selector` picks, if the constructor of `value` has it.
    pub(super) fn field(&self, formula: &Formula, selector: SymbolId, value: &Value) -> Option<Value> {
        let Value::Constructed(value) = value else { return None };
        let Entry { constructor, fields, .. } = self.datatypes.get(*value);
        let position = formula.symbol(*constructor).members.binary_search(&selector).ok()?;
        fields.get(position).cloned()
    }

    pub(super) fn equal_constructed(
        &mut self,
        formula: &Formula,
        a: Constructed,
        b: Constructed,
    ) -> Option<bool> {
        let left = self.datatypes.get(a);
        let right = self.datatypes.get(b);
        if a == b || left.constructor != right.constructor || left.is_plain {
            return Some(a == b);
        }
        let left = left.clone();
        let right = right.clone();
        self.spend(16 + left.fields.len())?;
        let fields = left.fields.iter().zip(&right.fields).zip(&formula.symbol(left.constructor).parameters);
        all(fields.map(|((a, b), &sort)| self.equal(formula, sort, a, b)))
    }
}
