//! Converts the runs of the releases up to format 4: those in segments, in journals, and in campaigns on a cluster.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use datafusion::arrow::array::{Int64Array, RecordBatch};
use datafusion::arrow::datatypes::Schema;
use foldhash::HashMap;
use indexmap::IndexMap;
use progress::Progress;
use rayon::iter::{IntoParallelIterator, ParallelIterator};

use super::builds::OlderBuilds;
use super::doubled::Doubles;
use super::older_run::{Line, OlderRun};
use super::review::review;
use crate::error::{AtPath, Error, Result};
use crate::migration::runs::fs::File;
use crate::store::{Columns, FormulaId, Table, Transaction, field, rows_of};

/// About so many runs are in memory at a time.
const RUNS_AT_ONCE: usize = 1 << 18;

rows::row! {
    struct Script {
        formula: FormulaId,
        queries: Option<usize>,
    }
}

/// The folders of the campaigns that an older release has submitted to a cluster.
fn submissions(store: &Path) -> Vec<PathBuf> {
    let folders = files::entries(&store.join(runner::slurm::FOLDER)).unwrap_or_default();
    folders.into_iter().filter(|folder| folder.join("order.json").exists()).collect()
}

/// Their results are in the store by now, and `solve` does the rest again.
pub(super) fn remove_submissions(store: &Path) {
    submissions(store).iter().for_each(|folder| _ = fs::remove_dir_all(folder));
}

/// A separate run has left a checkpoint for each answer. They become one, or none if the run itself is there.
fn read_journal(path: &Path) -> Result<Vec<Line>> {
    let file = File::open(path).at(path)?;
    if files::is_locked(&file).at(path)? {
        return Err(Error::input(
            path,
            "an older release is still running this campaign; try again when it has ended",
        ));
    }
    let text = fs::read(path).at(path)?;
    let mut lines: IndexMap<String, Line> = IndexMap::new();
    for (line, number) in
        text.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n")).zip(1..)
    {
        let damaged =
            |cause| Error::input(path, format!("line {number} is damaged ({cause}); delete it to go on"));
        let mut line: Line = serde_json::from_slice(line).map_err(damaged)?;
        lines.swap_remove(&format!("{}-checkpoint", line.run.run));
        match lines.get_mut(&line.run.run) {
            Some(earlier) => earlier.queries.append(&mut line.queries),
            None => _ = lines.insert(line.run.run.clone(), line),
        }
    }
    Ok(lines.into_values().collect())
}

struct Converter<'a> {
    transaction: &'a mut Transaction,
    builds: OlderBuilds,
    pending: Vec<Line>,
}

impl Converter<'_> {
    fn flush(&mut self) -> Result<()> {
        let snapshot = &self.transaction.snapshot;
        let mut lines = std::mem::take(&mut self.pending);
        lines.sort_by_key(|line| line.run.formula);
        lines.iter_mut().for_each(|line| self.builds.name_program(&mut line.run));
        if !snapshot.is_published() {
            review(snapshot, lines.iter_mut().map(|line| &mut line.run))?;
        }
        lines.iter_mut().for_each(|line| self.builds.add(&mut line.run));

        let formulas =
            lines.iter().filter(|line| !line.run.is_imported()).map(|line| line.run.formula).collect();
        let scripts = snapshot.rows_of::<Script>(Table::Formulas, &formulas)?;
        let queries: HashMap<_, _> =
            scripts.into_iter().map(|script| (script.formula, script.queries)).collect();
        let convert = |line: Line| {
            let count = queries.get(&line.run.formula).copied().flatten().unwrap_or(1);
            line.into_run(snapshot.manifest.format, count.max(1))
        };
        let runs = lines.into_par_iter().map(convert).collect::<Result<Vec<_>>>()?;
        self.transaction.append_runs(&runs)
    }
}

pub(super) fn convert(transaction: &mut Transaction, progress: &Progress) -> Result<()> {
    let snapshot = transaction.snapshot.clone();
    // Before format 4 a pattern had one match in a run.
    transaction.rewrite(Table::Stats, 0, |batch| {
        let occurrences =
            (0..batch.num_rows()).map(batch.ints("occurrence")).map(|number| number.unwrap_or(1));
        let mut columns = batch.columns().to_vec();
        columns[batch.schema().index_of("occurrence")?] = Arc::new(Int64Array::from_iter_values(occurrences));
        Ok(RecordBatch::try_new(batch.schema(), columns)?)
    })?;

    let mut unsettled = Vec::new();
    for file in snapshot.journals()? {
        unsettled.extend(read_journal(&snapshot.folder.join(&file))?);
        transaction.retire(file);
    }
    for folder in submissions(&snapshot.folder) {
        for file in files::entries(&folder.join("results"))? {
            unsettled.extend(read_journal(&file)?);
        }
    }
    // A run from a cluster may have been collected already.
    let mut unsettled: IndexMap<String, Line> =
        unsettled.into_iter().map(|line| (line.run.run.clone(), line)).collect();

    let fields =
        <OlderRun as rows::Row>::columns().into_iter().map(|column| field(column.kind, &column.name));
    let parts =
        snapshot.parts_of(&transaction.clear(Table::Runs), &Schema::new(Vec::from_iter(fields)).into())?;
    let mut converter =
        Converter { transaction, builds: OlderBuilds::of_store(&snapshot.folder), pending: Vec::new() };
    let mut doubles = Doubles::default();
    for part in parts {
        progress.go_on()?;
        for run in rows_of::<OlderRun>(&part.read(&[])?)? {
            unsettled.swap_remove(&run.run);
            if !doubles.is_second(&run) {
                converter.pending.push(Line::of(run));
            }
        }
        if converter.pending.len() >= RUNS_AT_ONCE {
            converter.flush()?;
        }
    }
    doubles.remove_their_parts(converter.transaction)?;
    converter.pending.extend(unsettled.into_values());
    converter.flush()?;
    converter.builds.record(converter.transaction);
    Ok(())
}
