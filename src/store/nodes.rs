//! The rows of `nodes` as terms that patterns can match. A row group holds whole formulas.

use std::borrow::Cow;
use std::ops::Range;

use datafusion::arrow::array::{Array, AsArray, RecordBatch, StringArray, StringViewArray};
use datafusion::arrow::buffer::ScalarBuffer;
use datafusion::arrow::datatypes::{Int32Type, Int64Type};
use patterns::{Pattern, Term, Terms, operator_called};
use smtlib::Op;

use super::lists::Lists;
use super::{Columns, Excerpt, FormulaId, FormulaSet, Part};
use crate::error::Result;

/// What a number has for its row if it is no term.
const NO_ROW: u32 = u32::MAX;

/// Which columns are read beside the operators and the children.
#[derive(Debug, Clone, Copy)]
pub(crate) struct NodeColumns {
    pub(crate) values: bool,
    pub(crate) sorts: bool,
    pub(crate) occurrences: bool,
}

impl NodeColumns {
    pub(crate) const OF_TEXT: NodeColumns = NodeColumns { values: true, sorts: true, occurrences: false };

    pub(crate) fn to_match(pattern: &Pattern) -> NodeColumns {
        NodeColumns { values: pattern.reads_values(), sorts: pattern.reads_sorts(), occurrences: false }
    }
}

/// A column of few different texts.
struct Names {
    positions: ScalarBuffer<i32>,
    texts: StringArray,
}

impl Names {
    fn of(batch: &RecordBatch, column: &str) -> Option<Names> {
        let names = batch.column_by_name(column)?.as_dictionary::<Int32Type>();
        Some(Names { positions: names.keys().values().clone(), texts: names.values().as_string().clone() })
    }

    #[inline]
    fn at(&self, row: usize) -> &str {
        self.texts.value(self.positions[row] as usize)
    }
}

/// Where one formula stands.
struct Stretch {
    formula: FormulaId,
    rows: Range<usize>,
    /// Its part of [`Nodes::ops`] and of [`Nodes::rows`].
    terms: Range<usize>,
}

/// Some formulas of one row group.
pub(crate) struct Nodes {
    stretches: Vec<Stretch>,
    /// For each number of each formula. A formula has gaps in its numbers where it has read a term that it does not use.
    ops: Vec<Op>,
    rows: Vec<u32>,
    numbers: ScalarBuffer<i64>,
    op_names: Names,
    starts: Vec<u32>,
    children: Vec<i64>,
    sorts: Option<Names>,
    values: Option<StringViewArray>,
    occurrences: Option<ScalarBuffer<i64>>,
}

/// One formula of some [`Nodes`].
pub(crate) struct StoredTerms<'a> {
    pub(crate) formula: FormulaId,
    nodes: &'a Nodes,
    own_rows: Range<usize>,
    ops: &'a [Op],
    rows: &'a [u32],
}

impl Nodes {
    /// The `wanted` formulas of a part of `nodes`, unless it has none of them.
    pub(crate) fn read(part: &Part, wanted: &FormulaSet, columns: NodeColumns) -> Result<Option<Nodes>> {
        Excerpt::of(part, wanted)?.map(|rows| Nodes::of_excerpt(&rows, columns)).transpose()
    }

    pub(crate) fn of_excerpt(rows: &Excerpt, columns: NodeColumns) -> Result<Nodes> {
        let further =
            [("value", columns.values), ("sort", columns.sorts), ("occurrences", columns.occurrences)];
        let mut names = vec!["node", "op"];
        names.extend(further.iter().filter(|(_, is_read)| *is_read).map(|(name, _)| name));
        let part = rows.part.with_dictionaries(&["op", "sort"])?;
        let batch = part.read_rows(&names, rows.ranges())?;
        Ok(Nodes::of(&batch, part.lists("children", rows.ranges())?, rows.formulas()))
    }

    /// `batch` has as many rows for each of `formulas` as that had in its part.
    fn of(batch: &RecordBatch, children: Lists, formulas: &[(FormulaId, Range<usize>)]) -> Nodes {
        let integers = |array: &dyn Array| array.as_primitive::<Int64Type>().values().clone();
        let numbers = integers(batch.array("node"));
        let op_names = Names::of(batch, "op").expect("the operators have been read");
        let called =
            Vec::from_iter(op_names.texts.iter().map(|name| operator_called(name.unwrap_or_default())));
        let mut stretches: Vec<Stretch> = Vec::with_capacity(formulas.len());
        for (formula, rows) in formulas {
            let (first_row, first_term) =
                stretches.last().map_or((0, 0), |last| (last.rows.end, last.terms.end));
            let rows = first_row..first_row + rows.len();
            let terms = first_term..first_term + numbers[rows.end - 1] as usize + 1;
            stretches.push(Stretch { formula: *formula, rows, terms });
        }
        let size = stretches.last().map_or(0, |last| last.terms.end);
        let mut ops = vec![Op::True; size];
        let mut rows = vec![NO_ROW; size];
        for stretch in &stretches {
            for row in stretch.rows.clone() {
                let term = stretch.terms.start + numbers[row] as usize;
                ops[term] = called[op_names.positions[row] as usize];
                rows[term] = row as u32;
            }
        }

        Nodes {
            stretches,
            ops,
            rows,
            numbers,
            op_names,
            starts: children.starts,
            children: children.items,
            sorts: Names::of(batch, "sort"),
            values: batch.column_by_name("value").map(|values| values.as_string_view().clone()),
            occurrences: batch.column_by_name("occurrences").map(|counts| integers(counts)),
        }
    }

    fn terms_of(&self, stretch: &Stretch) -> StoredTerms<'_> {
        StoredTerms {
            formula: stretch.formula,
            nodes: self,
            own_rows: stretch.rows.clone(),
            ops: &self.ops[stretch.terms.clone()],
            rows: &self.rows[stretch.terms.clone()],
        }
    }

    pub(crate) fn formulas(&self) -> impl Iterator<Item = StoredTerms<'_>> {
        self.stretches.iter().map(|stretch| self.terms_of(stretch))
    }
}

impl StoredTerms<'_> {
    /// In ascending order.
    pub(crate) fn all(&self) -> impl ExactSizeIterator<Item = Term> {
        self.nodes.numbers[self.own_rows.clone()].iter().map(|&number| number as Term)
    }

    pub(crate) fn has(&self, term: Term) -> bool {
        self.rows.get(term as usize).is_some_and(|&row| row != NO_ROW)
    }

    pub(crate) fn occurrences(&self, term: Term) -> i64 {
        self.nodes.occurrences.as_ref().expect("the occurrences have been read")
            [self.rows[term as usize] as usize]
    }

    #[inline]
    fn row(&self, term: Term) -> Option<usize> {
        Some(self.rows[term as usize]).filter(|&row| row != NO_ROW).map(|row| row as usize)
    }

    fn stored_value(&self, term: Term) -> &str {
        let values = self.nodes.values.as_ref().expect("the values have been read");
        self.row(term).filter(|&row| values.is_valid(row)).map_or("", |row| values.value(row))
    }
}

impl Terms for StoredTerms<'_> {
    fn end(&self) -> Term {
        self.ops.len() as Term
    }

    fn edges(&self) -> usize {
        (self.nodes.starts[self.own_rows.end] - self.nodes.starts[self.own_rows.start]) as usize
    }

    #[inline]
    fn op(&self, term: Term) -> Op {
        self.ops[term as usize]
    }

    fn op_name(&self, term: Term) -> &str {
        self.row(term).map_or("", |row| self.nodes.op_names.at(row))
    }

    #[inline]
    fn arity(&self, term: Term) -> usize {
        self.row(term).map_or(0, |row| (self.nodes.starts[row + 1] - self.nodes.starts[row]) as usize)
    }

    #[inline]
    fn child(&self, term: Term, position: usize) -> Term {
        self.nodes.children[self.nodes.starts[self.rows[term as usize] as usize] as usize + position] as Term
    }

    fn sort(&self, term: Term) -> &str {
        let sorts = self.nodes.sorts.as_ref().expect("the sorts have been read");
        self.row(term).map_or("", |row| sorts.at(row))
    }

    fn value(&self, term: Term) -> Cow<'_, str> {
        self.stored_value(term).into()
    }

    fn indices(&self, term: Term) -> &str {
        if self.op(term).has_text() { smtlib::indices_in(self.stored_value(term)) } else { "" }
    }
}
