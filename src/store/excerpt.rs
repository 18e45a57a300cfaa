//! The rows that some formulas have in one row group. Each column is decoded once, when it is first asked for.

use std::ops::Range;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, Int64Array, ListArray};
use datafusion::arrow::buffer::OffsetBuffer;
use datafusion::arrow::datatypes::{DataType, Field};
use foldhash::HashMap;

use super::{FormulaId, FormulaSet, Part};
use crate::error::Result;

pub(crate) struct Excerpt<'a> {
    pub(crate) part: &'a Part,
    /// Each formula with its rows in the part.
    formulas: Vec<(FormulaId, Range<usize>)>,
    decoded: HashMap<String, ArrayRef>,
}

impl<'a> Excerpt<'a> {
    /// `None` if `part` has no row of the `wanted` formulas.
    pub(crate) fn of(part: &'a Part, wanted: &FormulaSet) -> Result<Option<Excerpt<'a>>> {
        if !part.may_have(wanted) {
            return Ok(None);
        }
        let mut formulas = part.formula_rows()?;
        formulas.retain(|(formula, _)| wanted.contains(*formula));
        Ok((!formulas.is_empty()).then(|| Excerpt { part, formulas, decoded: HashMap::default() }))
    }

    pub(crate) fn formulas(&self) -> &[(FormulaId, Range<usize>)] {
        &self.formulas
    }

    pub(super) fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.formulas.iter().map(|(_, rows)| rows.clone())
    }

    pub(crate) fn rows(&self) -> usize {
        self.ranges().map(|rows| rows.len()).sum()
    }

    pub(crate) fn column(&mut self, name: &str) -> Result<ArrayRef> {
        if let Some(column) = self.decoded.get(name) {
            return Ok(column.clone());
        }
        let column = match name {
            "formula" => self.ids(),
            "children" => self.children()?,
            _ => self.part.read_ranges(&[name], self.ranges())?.column(0).clone(),
        };
        self.decoded.insert(name.into(), column.clone());
        Ok(column)
    }

    fn ids(&self) -> ArrayRef {
        let mut ids = Vec::with_capacity(self.rows());
        for (formula, rows) in &self.formulas {
            ids.resize(ids.len() + rows.len(), formula.0);
        }
        Arc::new(Int64Array::from(ids))
    }

    fn children(&self) -> Result<ArrayRef> {
        let lists = self.part.lists("children", self.ranges())?;
        let offsets = OffsetBuffer::new(lists.starts.into_iter().map(|start| start as i32).collect());
        let item = Field::new_list_field(DataType::Int64, true);
        Ok(Arc::new(ListArray::try_new(item.into(), offsets, Arc::new(Int64Array::from(lists.items)), None)?))
    }
}
