//! Stores what SMT-LIB's catalog says beside its runs, in place of what an earlier one said of the same things.

use catalog::{Benchmarks, Catalog, Description, Evaluation, Evaluations, Rating, SymbolCount};
use datafusion::arrow::array::{BooleanArray, RecordBatch};
use datafusion::arrow::compute::filter_record_batch;
use foldhash::HashSet;
use indexmap::IndexMap;
use rows::Row;

use crate::error::{Error, Result};
use crate::ingest::absent::Named;
use crate::ingest::describe_instances;
use crate::store::{
    Columns, Entrant, FormulaId, FormulaSet, OfFormula, SegmentWriter, Table, Transaction, batch_of,
};

const GROUP_ROWS: usize = 1 << 16;

/// Only the caller knows the path that belongs in a message on the catalog.
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error(transparent)]
    OfCatalog(#[from] catalog::Error),
    #[error(transparent)]
    OfStore(#[from] Error),
}

/// The rows of one table, which are written as they come.
struct Sink<'f, R> {
    table: Table,
    writer: SegmentWriter,
    /// For each benchmark. Of several with one formula, only the first has it.
    formulas: &'f [Option<FormulaId>],
    pending: Vec<(OfFormula, R)>,
}

impl<'f, 'r, R: Row<'r>> Sink<'f, R> {
    fn new(transaction: &Transaction, table: Table, formulas: &'f [Option<FormulaId>]) -> Result<Self> {
        Ok(Sink { table, writer: transaction.table_writer(table)?, formulas, pending: Vec::new() })
    }

    fn add(&mut self, benchmark: usize, row: R) -> Result<(), Failure> {
        self.pending.extend(self.formulas[benchmark].map(|formula| (OfFormula { formula }, row)));
        if self.pending.len() == GROUP_ROWS {
            self.write()?;
        }
        Ok(())
    }

    fn write(&mut self) -> Result<()> {
        self.writer.write(&batch_of::<(OfFormula, R)>(self.pending.drain(..))?)
    }

    fn finish(mut self, transaction: &mut Transaction) -> Result<()> {
        self.write()?;
        transaction.add(self.table, self.writer)
    }
}

fn kept_rows(batch: &RecordBatch, is_replaced: impl Fn(usize) -> bool) -> Result<RecordBatch> {
    let is_kept: BooleanArray = (0..batch.num_rows()).map(|row| Some(!is_replaced(row))).collect();
    Ok(filter_record_batch(batch, &is_kept)?)
}

/// `instances` has that of each benchmark.
pub(super) fn add(
    transaction: &mut Transaction,
    catalog: &Catalog,
    benchmarks: &Benchmarks,
    evaluations: &Evaluations,
    instances: &[Option<&Named>],
) -> Result<(), Failure> {
    let mut described = FormulaSet::default();
    let if_first = |named: &Option<&Named>| {
        let formula = named.map(|named| named.formula).filter(|&formula| !described.contains(formula));
        described.extend(formula);
        formula
    };
    let formulas = Vec::from_iter(instances.iter().map(if_first));
    for table in [Table::Catalog, Table::SymbolCounts] {
        transaction.rewrite(table, 0, |batch| described.without_rows_in(&batch))?;
    }
    let chosen: HashSet<&str> = evaluations.all.iter().map(|one| one.evaluation.as_str()).collect();
    transaction.rewrite(Table::Ratings, 0, |batch| {
        let is_described = described.mask(&batch);
        let evaluation = batch.texts("evaluation");
        kept_rows(&batch, |row| {
            is_described.value(row) && evaluation(row).is_some_and(|name| chosen.contains(name))
        })
    })?;

    let mut sink = Sink::<Description>::new(transaction, Table::Catalog, &formulas)?;
    catalog.each_description(benchmarks, |benchmark, row| sink.add(benchmark, row))?;
    sink.finish(transaction)?;
    describe_instances(transaction)?;

    let symbols = catalog.symbols()?;
    let mut sink = Sink::<SymbolCount>::new(transaction, Table::SymbolCounts, &formulas)?;
    catalog.each_symbol_count(benchmarks, &symbols, |benchmark, row| sink.add(benchmark, row))?;
    sink.finish(transaction)?;

    let mut sink = Sink::<Rating>::new(transaction, Table::Ratings, &formulas)?;
    catalog.each_rating(benchmarks, evaluations, |benchmark, row| sink.add(benchmark, row))?;
    sink.finish(transaction)?;
    // The numbers of queries and assertions may change how their runs are judged.
    transaction.unjudged.extend(described.iter());
    Ok(())
}

/// Replaces the rows of `table` that have the same text in the column `key` as one of `new`.
fn replace(transaction: &mut Transaction, table: Table, key: &str, new: RecordBatch) -> Result<()> {
    let keys: HashSet<Option<&str>> = (0..new.num_rows()).map(new.texts(key)).collect();
    transaction.rewrite(table, 0, |batch| {
        let key = batch.texts(key);
        kept_rows(&batch, |row| keys.contains(&key(row)))
    })?;
    transaction.append(table, std::slice::from_ref(&new))
}

/// The variants of one solver get one vote between them.
pub(super) fn add_entrants(
    transaction: &mut Transaction,
    evaluations: &Evaluations,
    entrants: &[Entrant],
) -> Result<()> {
    let distinct: IndexMap<&str, &Entrant> =
        entrants.iter().map(|entrant| (entrant.solver.as_str(), entrant)).collect();
    let family = |entrant: &&Entrant| (entrant.solver.to_lowercase(), entrant.solver_family.clone());
    transaction.manifest().families.extend(distinct.values().map(family));
    replace(transaction, Table::Entrants, "solver", batch_of::<Entrant>(distinct.into_values())?)?;
    replace(transaction, Table::Evaluations, "evaluation", batch_of::<Evaluation>(&evaluations.all)?)
}
