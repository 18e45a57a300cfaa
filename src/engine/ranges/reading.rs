//! Finds the formulas that each input needs, cuts them into ranges, and reads the inputs of a range.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use datafusion::arrow::array::{
    ArrayRef, AsArray, BooleanArray, Int64Array, RecordBatch, RecordBatchOptions,
};
use datafusion::arrow::compute::{filter, filter_record_batch, sort_to_indices, take_record_batch};
use datafusion::arrow::datatypes::{Field, Int64Type, Schema};
use datafusion::common::utils::memory::RecordBatchMemoryCounter;
use datafusion::common::{Column, DFSchema};
use datafusion::execution::SessionState;
use datafusion::execution::memory_pool::MemoryReservation;
use datafusion::logical_expr::Expr;
use datafusion::logical_expr::utils::{conjunction, split_conjunction};
use datafusion::physical_expr::PhysicalExpr;
use foldhash::HashMap;

use super::cuts;
use super::division::Local;
use super::inputs::{Bound, InputId, Origin, Slot};
use super::term_keys::TermKeys;
use crate::engine::formula_tables::FormulaTable;
use crate::error::{Error, Result};
use crate::store::{Columns, Excerpt, FormulaId, FormulaSet, Part, Snapshot, Table};

/// About what a decoded value takes.
const VALUE_BYTES: usize = 12;

/// The rows of each input in one range.
pub(super) type Rows = BTreeMap<InputId, Vec<RecordBatch>>;

/// The rows of a shared input.
struct Shared {
    /// In the order of their formulas. Without `formulas` every range gets them all.
    rows: RecordBatch,
    formulas: Option<Int64Array>,
    /// The rows whose column holds NULL, or a number that no formula has.
    strays: RecordBatch,
}

struct Scan {
    slot: Slot,
    table: Arc<dyn FormulaTable>,
    filter: Option<Arc<dyn PhysicalExpr>>,
    wanted: FormulaSet,
}

pub(super) struct Reader {
    shared: BTreeMap<InputId, Shared>,
    scans: Vec<Scan>,
    /// The row groups that some scan needs, each with its least and its greatest formula.
    parts: BTreeMap<Table, Vec<(i64, i64, Part)>>,
    /// `None` is the range of the strays.
    pub(super) ranges: Vec<Option<Range<i64>>>,
}

impl Shared {
    /// Ids lie below `end`.
    fn of(rows: RecordBatch, formula: Option<usize>, end: i64) -> Result<Shared> {
        let Some(formula) = formula else { return Ok(Shared { strays: rows.clone(), rows, formulas: None }) };
        let ids = |rows: &RecordBatch| rows.column(formula).as_primitive::<Int64Type>().clone();
        let is_stray: BooleanArray =
            ids(&rows).iter().map(|id| Some(id.is_none_or(|id| !(0..end).contains(&id)))).collect();
        let strays = filter_record_batch(&rows, &is_stray)?;
        let mut rows = filter_record_batch(&rows, &datafusion::arrow::compute::not(&is_stray)?)?;
        if !ids(&rows).values().is_sorted() {
            rows = take_record_batch(&rows, &sort_to_indices(&ids(&rows), None, None)?)?;
        }
        Ok(Shared { formulas: Some(ids(&rows)), rows, strays })
    }

    fn rows_in(&self, range: Option<&Range<i64>>) -> RecordBatch {
        let Some((range, formulas)) = range.zip(self.formulas.as_ref()) else { return self.strays.clone() };
        let [start, end] =
            [range.start, range.end].map(|id| formulas.values().partition_point(|&other| other < id));
        self.rows.slice(start, end - start)
    }
}

/// What is needed to say which formulas lie within a bound.
struct Bounds<'a> {
    local: &'a Local,
    shared: &'a BTreeMap<InputId, Shared>,
    snapshot: &'a Snapshot,
    session: &'a SessionState,
    /// Those that have been found. They hold only among the formulas within the bounds of the whole plan.
    known: HashMap<Bound, FormulaSet>,
}

impl Bounds<'_> {
    /// Those of `formulas` that lie within all `bounds`.
    fn narrowed(&mut self, mut formulas: FormulaSet, bounds: &[Bound]) -> Result<FormulaSet> {
        let mut bounds = bounds.to_vec();
        bounds.sort_by_key(Bound::cost);
        for bound in bounds {
            formulas.keep_only(&self.within(&bound, &formulas)?);
        }
        Ok(formulas)
    }

    /// The same for each bound alone, so that what one input finds out serves the others. `all` is always the same.
    fn narrowed_for_input(&mut self, all: &FormulaSet, bounds: &[Bound]) -> Result<FormulaSet> {
        let mut formulas = all.clone();
        for bound in bounds {
            if !self.known.contains_key(bound) {
                self.known.insert(bound.clone(), self.within(bound, all)?);
            }
            formulas.keep_only(&self.known[bound]);
        }
        Ok(formulas)
    }

    /// A set that has those of `formulas` that lie within `bound`, and no other of them.
    fn within(&self, bound: &Bound, formulas: &FormulaSet) -> Result<FormulaSet> {
        match bound {
            Bound::Shared(input) => {
                Ok(self.shared[input].formulas.iter().flatten().flatten().map(FormulaId).collect())
            }
            Bound::Ids(condition) => {
                let ids: ArrayRef = Arc::new(Int64Array::from_iter_values(formulas.iter().map(|id| id.0)));
                Ok(self.with_value_that_meets(condition, &ids, &ids))
            }
            Bound::Table(id) => {
                let input = self.local.inputs.iter().find(|input| input.slot.id == *id);
                let Some(Origin::Table { table, filter, .. }) = input.map(|input| &input.origin) else {
                    return Ok(formulas.clone());
                };
                let is_on_operator = |part: &&Expr| {
                    let columns = part.column_refs();
                    columns.len() == 1
                        && columns.iter().all(|column| Some(column.name()) == table.operator_column())
                };
                let on_operator = filter.iter().flat_map(split_conjunction).filter(is_on_operator);
                match conjunction(on_operator.cloned()).filter(|_| self.snapshot.manifest.stores_operators())
                {
                    Some(condition) => self.with_operator_that_meets(&condition, formulas),
                    None => Ok(table.formulas().unwrap_or(formulas).clone()),
                }
            }
        }
    }

    fn with_operator_that_meets(&self, condition: &Expr, formulas: &FormulaSet) -> Result<FormulaSet> {
        let batches = self.snapshot.read_of(Table::Operators, &["formula", "op"], formulas)?;
        let Some(first) = batches.first() else { return Ok(FormulaSet::default()) };
        let rows = datafusion::arrow::compute::concat_batches(first.schema_ref(), &batches)?;
        Ok(self.with_value_that_meets(condition, rows.array("op"), rows.array("formula")))
    }

    /// Those of `ids` beside which stands one of `values` for which `condition`, which names one column, holds.
    fn with_value_that_meets(&self, condition: &Expr, values: &ArrayRef, ids: &ArrayRef) -> FormulaSet {
        let meeting = |column: &Column| -> Result<ArrayRef> {
            let field = Arc::new(Field::new(column.name(), values.data_type().clone(), true));
            let schema = DFSchema::new_with_metadata(
                vec![(column.relation.clone(), field)],
                std::collections::HashMap::<String, String>::new(),
            )?;
            let rows = RecordBatch::try_new(schema.inner().clone(), vec![values.clone()])?;
            let condition = self.session.create_physical_expr(condition.clone(), &schema)?;
            Ok(filter(ids, &holds(&*condition, &rows)?)?)
        };
        // A condition may fail on a value that the query never shows it. Then it narrows nothing.
        let ids = condition
            .column_refs()
            .into_iter()
            .find_map(|column| meeting(column).ok())
            .unwrap_or(ids.clone());
        ids.as_primitive::<Int64Type>().values().iter().copied().map(FormulaId).collect()
    }
}

fn holds(condition: &dyn PhysicalExpr, rows: &RecordBatch) -> Result<BooleanArray> {
    let values = condition.evaluate(rows)?.into_array(rows.num_rows())?;
    Ok(datafusion::common::cast::as_boolean_array(&values)?.clone())
}

impl Scan {
    fn read(&self, excerpt: &mut Excerpt) -> Result<RecordBatch> {
        let schema: &Arc<Schema> = self.slot.schema.inner();
        let names = Vec::from_iter(schema.fields().iter().map(|field| field.name().as_str()));
        // A count needs no column, but only a column says how many rows there are.
        let mut columns = self.table.read(excerpt, if names.is_empty() { &["formula"] } else { &names })?;
        let options = RecordBatchOptions::new().with_row_count(Some(columns[0].len()));
        columns.truncate(names.len());
        let rows = RecordBatch::try_new_with_options(schema.clone(), columns, &options)?;
        let Some(condition) = &self.filter else { return Ok(rows) };
        Ok(filter_record_batch(&rows, &holds(&**condition, &rows)?)?)
    }
}

impl Reader {
    /// `computed` are the rows of the shared inputs of `local`. A range holds about `most_bytes` at most.
    pub(super) fn new(
        local: &Local,
        computed: Vec<RecordBatch>,
        session: &SessionState,
        most_bytes: usize,
    ) -> Result<Reader> {
        let snapshot = local.inputs.iter().find_map(|input| match &input.origin {
            Origin::Table { snapshot, .. } => Some(snapshot),
            Origin::Shared { .. } => None,
        });
        let snapshot = snapshot.ok_or_else(|| Error::failed("a plan in ranges reads no table"))?;
        let end = snapshot.manifest.next_formula;
        let mut computed = computed.into_iter();
        let mut shared = BTreeMap::new();
        for input in &local.inputs {
            if let Origin::Shared { formula, .. } = input.origin
                && let Some(rows) = computed.next()
            {
                shared.insert(input.slot.id, Shared::of(rows, formula, end)?);
            }
        }

        let mut bounds = Bounds { local, shared: &shared, snapshot, session, known: HashMap::default() };
        let all = bounds.narrowed(FormulaSet::below(end), &local.bounds)?;
        let mut scans = Vec::new();
        for input in &local.inputs {
            let Origin::Table { table, filter, .. } = &input.origin else { continue };
            let filter =
                filter.clone().map(|filter| session.create_physical_expr(filter, &input.slot.schema));
            scans.push(Scan {
                slot: input.slot.clone(),
                table: table.clone(),
                filter: filter.transpose()?,
                wanted: bounds.narrowed_for_input(&all, &input.bounds)?,
            });
        }

        let mut parts = BTreeMap::new();
        for table in scans.iter().map(|scan| scan.table.stored()).collect::<std::collections::BTreeSet<_>>() {
            let is_needed = |part: &Part| {
                scans.iter().any(|scan| scan.table.stored() == table && part.may_have(&scan.wanted))
            };
            let with_ends = |part: Part| (*part.formulas().start(), *part.formulas().end(), part);
            parts.insert(
                table,
                Vec::from_iter(snapshot.parts(table)?.into_iter().filter(is_needed).map(with_ends)),
            );
        }
        let ranges = cuts::ranges(parts.values().flatten().map(|(.., part)| part), most_bytes, end)?;
        let has_strays =
            shared.values().any(|shared| shared.formulas.is_some() && shared.strays.num_rows() > 0);
        let ranges =
            ranges.into_iter().filter(|range| all.count_in(&(range.start..=range.end - 1)) > 0).map(Some);
        Ok(Reader { ranges: ranges.chain(has_strays.then_some(None)).collect(), shared, scans, parts })
    }

    /// The rows of all inputs in `range`. `memory` is made to cover them.
    pub(super) fn read(&self, range: Option<&Range<i64>>, memory: &MemoryReservation) -> Result<Rows> {
        let mut rows: Rows =
            self.shared.iter().map(|(&id, shared)| (id, vec![shared.rows_in(range)])).collect();
        let ids = range.cloned().unwrap_or_default();
        // Scans of the same rows share the decoded columns.
        let mut opened: HashMap<(Table, FormulaSet), Vec<Excerpt>> = HashMap::default();
        let mut counter = RecordBatchMemoryCounter::new();
        for scan in &self.scans {
            let key = (scan.table.stored(), scan.wanted.within(&ids));
            if !opened.contains_key(&key) {
                let parts = self.parts[&key.0]
                    .iter()
                    .filter(|(first, last, _)| *first < ids.end && *last >= ids.start);
                let excerpts = parts.filter_map(|(.., part)| Excerpt::of(part, &key.1).transpose());
                opened.insert(key.clone(), excerpts.collect::<Result<_>>()?);
            }
            let mut batches = Vec::new();
            for excerpt in opened.get_mut(&key).into_iter().flatten() {
                memory.try_grow(excerpt.rows() * scan.slot.schema.fields().len() * VALUE_BYTES)?;
                let batch = scan.read(excerpt)?;
                counter.count_batch(&batch);
                memory.try_resize(counter.memory_usage())?;
                batches.push(batch);
            }
            batches
                .extend(batches.is_empty().then(|| RecordBatch::new_empty(scan.slot.schema.inner().clone())));
            rows.insert(scan.slot.id, batches);
        }
        Ok(rows)
    }

    /// The keys of the terms in `rows`.
    pub(super) fn term_keys(&self, rows: &Rows) -> TermKeys {
        let of_scan = |scan: &Scan| {
            let columns = scan.table.term_columns();
            rows[&scan.slot.id].iter().map(move |batch| (batch, columns))
        };
        TermKeys::of(self.scans.iter().flat_map(of_scan))
    }
}
