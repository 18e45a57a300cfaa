//! `matches('P')` in SQL: a row for each term that a pattern matches.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, Int64Array, ListArray, StringViewArray};
use datafusion::arrow::datatypes::{Int64Type, Schema, SchemaRef};
use datafusion::catalog::{TableFunctionImpl, TableProvider};
use datafusion::common::plan_err;
use datafusion::logical_expr::Expr;
use patterns::{Binding, HoleKind, Match, Pattern};

use super::{Searches, column_of_hole, external};
use crate::engine::formula_tables::{FormulaTable, OnlyInRanges};
use crate::error::{Error, Result};
use crate::store::{Excerpt, FormulaSet, Kind, NodeColumns, Nodes, StoredTerms, Table, field};

const COLUMNS: [&str; 3] = ["formula", "node", "occurrences"];

#[derive(Debug)]
pub(super) struct MatchesFunction(pub(super) Arc<Searches>);

#[derive(Debug)]
struct Search {
    pattern: Pattern,
    candidates: FormulaSet,
    schema: SchemaRef,
}

fn kind_of(hole: HoleKind) -> Kind {
    match hole {
        HoleKind::Term | HoleKind::Number => Kind::Int,
        HoleKind::List => Kind::Ints,
        HoleKind::Head | HoleKind::Sort => Kind::Text,
    }
}

/// The column of a hole of this `kind`.
fn column<'a>(
    kind: HoleKind,
    cells: impl Iterator<Item = Option<(&'a StoredTerms<'a>, &'a Binding)>>,
) -> ArrayRef {
    let number = |(_, binding): (_, &Binding)| match *binding {
        Binding::Term(term) => Some(i64::from(term)),
        Binding::Number(number) => number.try_into().ok(),
        _ => None,
    };
    let list = |(terms, binding): (&StoredTerms, &Binding)| {
        binding.terms(terms).into_iter().map(|term| Some(i64::from(term)))
    };
    match kind_of(kind) {
        Kind::Int => Arc::new(Int64Array::from_iter(cells.map(|cell| cell.and_then(number)))),
        Kind::Ints => {
            Arc::new(ListArray::from_iter_primitive::<Int64Type, _, _>(cells.map(|cell| cell.map(list))))
        }
        _ => Arc::new(StringViewArray::from_iter(
            cells.map(|cell| cell.map(|(terms, binding)| binding.text(terms, usize::MAX))),
        )),
    }
}

impl FormulaTable for Search {
    fn stored(&self) -> Table {
        Table::Nodes
    }

    fn formulas(&self) -> Option<&FormulaSet> {
        Some(&self.candidates)
    }

    fn read(&self, rows: &mut Excerpt, names: &[&str]) -> Result<Vec<ArrayRef>> {
        let holes = self.pattern.holes();
        let mut columns = NodeColumns { occurrences: true, ..NodeColumns::to_match(&self.pattern) };
        columns.sorts |= holes.iter().any(|hole| hole.kind == HoleKind::Head);
        let nodes = Nodes::of_excerpt(rows, columns)?;
        let formulas = Vec::from_iter(nodes.formulas());
        let mut found: Vec<(&StoredTerms, Match)> = Vec::new();
        for terms in &formulas {
            let matches = self.pattern.matches(terms, terms.all()).map_err(|cause| {
                let cure = "`has_match` and `match_count` give NULL for it, and go on";
                Error::Failed(format!("the formula {} is undecided: {cause}; {cure}", terms.formula.0))
            })?;
            found.extend(matches.into_iter().map(|one| (terms, one)));
        }
        let integers = |of: fn(&StoredTerms, &Match) -> i64| -> ArrayRef {
            Arc::new(Int64Array::from_iter_values(found.iter().map(|(terms, one)| of(terms, one))))
        };
        let mut arrays = vec![
            integers(|terms, _| terms.formula.0),
            integers(|_, one| one.term.into()),
            integers(|terms, one| terms.occurrences(one.term)),
        ];
        for (position, hole) in holes.iter().enumerate() {
            arrays.push(column(
                hole.kind,
                found.iter().map(|(terms, one)| Some((*terms, one.bindings[position].as_ref()?))),
            ));
        }
        names.iter().map(|name| Ok(arrays[self.schema.index_of(name)?].clone())).collect()
    }
}

impl MatchesFunction {
    fn table(&self, text: &str) -> Result<OnlyInRanges> {
        let searches = &self.0;
        let pattern = searches.checked_pattern(text)?;
        let of_holes = pattern
            .holes()
            .into_iter()
            .map(|hole| field(kind_of(hole.kind), &column_of_hole(hole, &COLUMNS)));
        let fields = COLUMNS.iter().map(|name| field(Kind::Int, name)).chain(of_holes);
        let schema = Arc::new(Schema::new(Vec::from_iter(fields)));
        let search = Search { candidates: searches.candidates(&pattern)?, pattern, schema: schema.clone() };
        Ok(OnlyInRanges { table: Arc::new(search), snapshot: searches.snapshot.clone(), schema })
    }
}

impl TableFunctionImpl for MatchesFunction {
    fn call(&self, arguments: &[Expr]) -> datafusion::error::Result<Arc<dyn TableProvider>> {
        let text = arguments.first().and_then(Expr::as_literal).and_then(|text| text.try_as_str().flatten());
        let (Some(text), 1) = (text, arguments.len()) else {
            return plan_err!("`matches` takes a pattern in single quotes, as in matches('(not (not ?x))')");
        };
        Ok(Arc::new(self.table(text).map_err(external)?))
    }
}
