//! `matches('P')` in SQL: a row for each term that a pattern matches.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, Int64Array, ListArray, RecordBatch, StringViewArray};
use datafusion::arrow::datatypes::{Int64Type, Schema, SchemaRef};
use datafusion::catalog::streaming::StreamingTable;
use datafusion::catalog::{TableFunctionImpl, TableProvider};
use datafusion::common::plan_err;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::Expr;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::PartitionStream;
use patterns::{Binding, HoleKind, Match, Pattern};

use super::{Searches, column_of_hole, external};
use crate::error::{Error, Result};
use crate::store::{FormulaSet, Kind, NodeColumns, Nodes, Part, StoredTerms, field};

const COLUMNS: [&str; 3] = ["formula", "node", "occurrences"];

#[derive(Debug)]
pub(super) struct MatchesFunction(pub(super) Arc<Searches>);

#[derive(Debug)]
struct Search {
    searches: Arc<Searches>,
    pattern: Pattern,
    candidates: FormulaSet,
    schema: SchemaRef,
}

/// One thread's part of a search: the row groups whose positions leave `remainder` when divided by `threads`.
#[derive(Debug)]
struct Share {
    search: Arc<Search>,
    remainder: usize,
    threads: usize,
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

impl Search {
    fn rows_in(&self, part: &Part) -> Result<Option<RecordBatch>> {
        self.searches.progress.go_on()?;
        let holes = self.pattern.holes();
        let mut columns = NodeColumns { occurrences: true, ..NodeColumns::to_match(&self.pattern) };
        columns.sorts |= holes.iter().any(|hole| hole.kind == HoleKind::Head);
        let Some(nodes) = Nodes::read(part, &self.candidates, columns)? else { return Ok(None) };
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
        Ok(Some(RecordBatch::try_new(self.schema.clone(), arrays)?))
    }
}

impl PartitionStream for Share {
    fn schema(&self) -> &SchemaRef {
        &self.search.schema
    }

    fn execute(&self, _: Arc<TaskContext>) -> SendableRecordBatchStream {
        let search = self.search.clone();
        let parts = search.searches.parts.get().map_or(0, Vec::len);
        let rows =
            move |position: usize| search.searches.parts().and_then(|parts| search.rows_in(&parts[position]));
        let batches = (self.remainder..parts)
            .step_by(self.threads)
            .filter_map(move |position| rows(position).map_err(external).transpose());
        Box::pin(RecordBatchStreamAdapter::new(self.schema().clone(), futures::stream::iter(batches)))
    }
}

impl MatchesFunction {
    fn table(&self, text: &str) -> Result<StreamingTable> {
        let searches = self.0.clone();
        let pattern = searches.checked_pattern(text)?;
        let of_holes = pattern
            .holes()
            .into_iter()
            .map(|hole| field(kind_of(hole.kind), &column_of_hole(hole, &COLUMNS)));
        let fields = COLUMNS.iter().map(|name| field(Kind::Int, name)).chain(of_holes);
        let schema = Arc::new(Schema::new(Vec::from_iter(fields)));
        let threads = rayon::current_num_threads().min(searches.parts()?.len()).max(1);
        let search = Arc::new(Search {
            candidates: searches.candidates(&pattern)?,
            searches,
            pattern,
            schema: schema.clone(),
        });
        let share = |remainder| Arc::new(Share { search: search.clone(), remainder, threads }) as _;
        Ok(StreamingTable::try_new(schema, (0..threads).map(share).collect())?)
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
