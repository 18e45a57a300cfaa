//! Gives each distinct content its formula id, and writes the tables of the new ones.

use std::collections::BTreeSet;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::compute::concat_batches;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use smtlib::Dialect;

use super::batches::{self, GROUP_BYTES};
use super::tables::{Content, FormulaRows};
use crate::error::Result;
use crate::store::{Columns, FormulaId, SegmentWriter, Snapshot, Table, Transaction, source_columns};

pub(crate) struct FormulaWriter {
    ids: HashMap<([u8; 32], Dialect), FormulaId>,
    next: i64,
    pending: Vec<(FormulaId, Content)>,
    formulas: SegmentWriter,
    /// For the other analysed tables, and then for `sources` unless it is being read.
    writers: Vec<(Table, SegmentWriter)>,
    /// Why formulas cannot be read.
    pub(super) errors: HashMap<FormulaId, String>,
    /// Standard formulas with what looks like a legacy escape.
    pub(super) doubtful: HashSet<FormulaId>,
}

impl FormulaWriter {
    pub(crate) fn open(transaction: &Transaction) -> Result<FormulaWriter> {
        let mut formula_writer = FormulaWriter::for_stored_sources(transaction)?;
        formula_writer.writers.push((Table::Sources, transaction.table_writer(Table::Sources)?));
        for batch in transaction
            .snapshot
            .read(Table::Formulas, &["formula", "sha256", "dialect", "error", "has_ambiguous_escapes"])?
        {
            let ids = batch.ints("formula");
            let hashes = batch.texts("sha256");
            let dialects = batch.texts("dialect");
            formula_writer.ids.extend((0..batch.num_rows()).filter_map(|row| {
                let sha256 = hex::FromHex::from_hex(hashes(row)?).ok()?;
                Some(((sha256, Dialect::named(dialects(row)?)?), FormulaId(ids(row)?)))
            }));
            formula_writer.note_flaws(&batch);
        }
        Ok(formula_writer)
    }

    /// A formula_writer that writes no `sources`.
    pub(super) fn for_stored_sources(transaction: &Transaction) -> Result<FormulaWriter> {
        let [formulas, others @ ..] = Table::ANALYSED;
        let writers = others.into_iter().map(|table| Ok((table, transaction.table_writer(table)?)));
        Ok(FormulaWriter {
            ids: HashMap::default(),
            next: transaction.snapshot.manifest.next_formula,
            pending: Vec::new(),
            formulas: transaction.table_writer(formulas)?,
            writers: writers.collect::<Result<_>>()?,
            errors: HashMap::default(),
            doubtful: HashSet::default(),
        })
    }

    fn note_flaws(&mut self, formulas: &RecordBatch) {
        let ids = formulas.ints("formula");
        let dialects = formulas.texts("dialect");
        let errors = formulas.texts("error");
        let escapes = formulas.bools("has_ambiguous_escapes");
        for (row, id) in (0..formulas.num_rows()).filter_map(|row| Some((row, FormulaId(ids(row)?)))) {
            self.errors.extend(errors(row).map(|error| (id, error.into())));
            if escapes(row) == Some(true) && dialects(row) == Some(Dialect::Standard.name()) {
                self.doubtful.insert(id);
            }
        }
    }

    /// The id of `content`. If it is new, the next flush writes it.
    pub(crate) fn add(&mut self, content: Content) -> FormulaId {
        *self.ids.entry((content.sha256, content.dialect)).or_insert_with(|| {
            self.pending.push((FormulaId(self.next), content));
            self.next += 1;
            FormulaId(self.next - 1)
        })
    }

    /// Has the next flush analyse a formula that already has its id.
    pub(super) fn add_again(&mut self, id: FormulaId, content: Content) {
        self.pending.push((id, content));
    }

    pub(crate) fn flush(&mut self) -> Result<()> {
        if self.pending.is_empty() {
            return Ok(());
        }
        let pending = std::mem::take(&mut self.pending);
        let size = |(_, content): &(FormulaId, Content)| content.bytes.len() + 256;
        // Equal groups, as many as a multiple of the threads, so that all threads finish together.
        let total: usize = pending.iter().map(size).sum();
        let threads = rayon::current_num_threads().min(total.div_ceil(GROUP_BYTES / 4)).max(1);
        let group_count =
            total.div_ceil(batches::group_bytes(total, pending.len())).next_multiple_of(threads);
        let target = total.div_ceil(group_count);
        let mut groups: Vec<Vec<_>> = Vec::new();
        let mut filled: usize = 0;
        for formula in pending {
            let has_room = filled < target * groups.len();
            let bytes = size(&formula);
            match groups.last_mut() {
                Some(group) if has_room => group.push(formula),
                _ => groups.push(vec![formula]),
            }
            filled += bytes;
        }
        let encode = |group: Vec<(FormulaId, Content)>| {
            let mut sources = None;
            if let Some((Table::Sources, writer)) = self.writers.last() {
                let texts = group.iter().map(|(id, content)| (*id, content.dialect, &content.bytes[..]));
                sources = Some(writer.encode_columns(source_columns(&Vec::from_iter(texts))?));
            }
            let mut rows = FormulaRows::new(target);
            group.into_iter().for_each(|(id, content)| rows.add(id, content));
            let (formulas, tables) = rows.finish()?;
            let encoded =
                self.writers.iter().zip(tables).map(|((_, writer), columns)| writer.encode_columns(columns));
            Ok((formulas, encoded.chain(sources).collect::<Result<Vec<_>>>()?))
        };

        let (formulas, encoded): (Vec<_>, Vec<_>) =
            groups.into_par_iter().with_max_len(1).map(encode).collect::<Result<_>>()?;
        for groups in encoded {
            self.writers.iter_mut().zip(groups).try_for_each(|((_, writer), group)| writer.append(group))?;
        }
        // Each column of a row group has a fixed cost, and this table has a hundred.
        let formulas = concat_batches(&Table::Formulas.schema(), &formulas)?;
        self.note_flaws(&formulas);
        self.formulas.write(&formulas)
    }

    /// Adds what has been written so far to `transaction`, and goes on in new segments.
    pub(super) fn hand_over(&mut self, transaction: &mut Transaction) -> Result<()> {
        self.flush()?;
        transaction.manifest().next_formula = self.next;
        let others = self.writers.iter_mut().map(|(table, writer)| (*table, writer));
        for (table, writer) in [(Table::Formulas, &mut self.formulas)].into_iter().chain(others) {
            let full = std::mem::replace(writer, transaction.table_writer(table)?);
            transaction.add(table, full)?;
        }
        Ok(())
    }

    pub(crate) fn finish(mut self, transaction: &mut Transaction) -> Result<()> {
        self.flush()?;
        let manifest = transaction.manifest();
        manifest.lacks_shapes |= self.next > manifest.next_formula;
        manifest.next_formula = self.next;
        transaction.add(Table::Formulas, self.formulas)?;
        self.writers.into_iter().try_for_each(|(table, writer)| transaction.add(table, writer))
    }
}

/// Adds the `wanted` formulas of the scratch snapshot `from` to the store, and gives the id that each has there.
pub(crate) fn take_over(
    transaction: &mut Transaction,
    from: &Snapshot,
    wanted: &BTreeSet<FormulaId>,
) -> Result<HashMap<FormulaId, FormulaId>> {
    let mut writer = FormulaWriter::open(transaction)?;
    let mut ids = HashMap::default();
    for parts in batches::of_parts(&from.source_parts(wanted)?) {
        for part in parts {
            for source in part.sources(|id| wanted.contains(id))? {
                ids.insert(source.formula, writer.add(Content::new(source.content, Some(source.dialect))));
            }
        }
        writer.flush()?;
    }
    writer.finish(transaction).map(|()| ids)
}
