//! The runs of a store. Those of a campaign that is under way lie in its journal, and later move to a segment.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;

use datafusion::arrow::array::BooleanArray;
use datafusion::arrow::compute::filter_record_batch;
use files::entries;
use foldhash::{HashMap, HashSet};
use progress::Progress;
use rayon::prelude::*;
use results::{Answers, Purpose, Run, Statistic};
use runner::{Journal, SourceBatches};

use super::run_rows::OfRun;
use super::stored_solver::count_runs;
use super::{
    Columns, FormulaId, FormulaSet, Part, Reader, RunFields, Snapshot, StoredSolver, Table, Transaction,
    run_batch,
};
use crate::error::{AtPath, Result};

const GROUP_ROWS: usize = 16_384;

/// Says by the name of a solver whether its runs are wanted.
type SolverTest<'a> = &'a (dyn Fn(&str) -> bool + Sync);

/// The runs in `parts` of the table `runs` that are on the `wanted` formulas, by the solvers that `are_wanted`.
pub(super) fn runs_in(
    parts: &[Part],
    fields: RunFields,
    wanted: &FormulaSet,
    are_wanted: SolverTest,
) -> Result<Vec<Run>> {
    let columns = fields.columns();
    let of_part = |part: &Part| {
        part.read_of(&columns, wanted)?.map_or(Ok(Vec::new()), |batch| fields.runs_of(&batch, are_wanted))
    };
    let of_parts = parts.par_iter().map(of_part).collect::<Result<Vec<_>>>()?;
    let mut runs = Vec::with_capacity(of_parts.iter().map(Vec::len).sum());
    of_parts.into_iter().for_each(|more| runs.extend(more));
    Ok(runs)
}

impl Snapshot {
    pub(crate) fn all_formulas(&self) -> FormulaSet {
        FormulaSet::below(self.manifest.next_formula)
    }

    /// The journals whose runs are in no segment, relative to the store.
    pub(crate) fn journals(&self) -> Result<Vec<String>> {
        if self.is_published() {
            return Ok(Vec::new());
        }
        let paths = entries(&self.folder.join(Journal::FOLDER))?;
        let files = paths
            .iter()
            .filter_map(|path| Some(format!("{}/{}", Journal::FOLDER, path.file_name()?.display())));
        let all: BTreeSet<String> =
            files.chain(self.held.keys().cloned()).filter(|file| file.ends_with(".jsonl")).collect();
        Ok(all.into_iter().filter(|file| !self.manifest.retired.contains_key(file)).collect())
    }

    pub(crate) fn journal_runs(&self) -> Result<Vec<Run>> {
        let mut runs = Vec::new();
        for file in self.journals()? {
            let path = self.folder.join(&file);
            runs.extend(match self.held.get(&file) {
                Some(held) => runner::read_open_journal(held, &path)?,
                None => runner::read_journal(&path)?,
            });
        }
        Ok(runs)
    }

    /// Changes whenever a query could have another answer.
    pub(crate) fn revision(&self) -> Result<String> {
        let sizes = self
            .journals()?
            .into_iter()
            .filter_map(|file| Some(self.folder.join(file).metadata().ok()?.len()));
        Ok(format!("{}.{}", self.manifest.generation, sizes.sum::<u64>()))
    }

    /// The runs in segments on the `wanted` formulas, by the solvers that `are_wanted`.
    pub(super) fn segment_runs(
        &self,
        fields: RunFields,
        wanted: &FormulaSet,
        are_wanted: SolverTest,
    ) -> Result<Vec<Run>> {
        if !self.manifest.solvers.iter().any(|stored| are_wanted(&stored.solver)) {
            return Ok(Vec::new());
        }
        runs_in(&self.parts(Table::Runs)?, fields, wanted, are_wanted)
    }

    /// Calls `visit` on each of the same runs. Only some are in memory at a time.
    pub(crate) fn each_segment_run(
        &self,
        fields: RunFields,
        wanted: &FormulaSet,
        are_wanted: SolverTest,
        mut visit: impl FnMut(Run) -> Result<()>,
    ) -> Result<()> {
        if !self.manifest.solvers.iter().any(|stored| are_wanted(&stored.solver)) {
            return Ok(());
        }
        for parts in self.parts(Table::Runs)?.chunks(2 * rayon::current_num_threads()) {
            runs_in(parts, fields, wanted, are_wanted)?.into_iter().try_for_each(&mut visit)?;
        }
        Ok(())
    }

    /// The formulas that have a run which was imported from one of `sources`.
    pub(crate) fn formulas_imported_from(&self, sources: &HashSet<&str>) -> Result<FormulaSet> {
        let of_part = |part: &Part| {
            let batch = part.read(&["imported_from"])?;
            let rows = (0..batch.num_rows()).map(batch.texts("imported_from"));
            let mask =
                rows.map(|source| Some(source.is_some_and(|source| sources.contains(source)))).collect();
            part.read_where(&["formula"], &mask)
        };
        let batches = self.parts(Table::Runs)?.par_iter().map(of_part).collect::<Result<Vec<_>>>()?;
        let mut formulas = FormulaSet::default();
        batches.iter().flatten().for_each(|batch| formulas.add_column(batch));
        Ok(formulas)
    }

    /// The runs in segments and journals on the `wanted` formulas, by the solvers that `are_wanted`, sorted by formula.
    pub(crate) fn runs(
        &self,
        fields: RunFields,
        wanted: &FormulaSet,
        are_wanted: impl Fn(&str) -> bool + Sync,
    ) -> Result<Vec<Run>> {
        let mut runs = self.segment_runs(fields, wanted, &are_wanted)?;
        runs.extend(
            self.journal_runs()?
                .into_iter()
                .filter(|run| wanted.contains(run.formula) && are_wanted(&run.solver)),
        );
        runs.sort_by_cached_key(|run| run.formula);
        Ok(runs)
    }

    /// Gives those of `runs` that come from segments their queries.
    pub(crate) fn add_queries(&self, runs: &mut [Run]) -> Result<()> {
        let lacking = runs.iter_mut().filter(|run| run.answers == Answers::ByQuery(Vec::new()));
        self.add_parts(Table::QueryRuns, lacking, |run, query| {
            if let Answers::ByQuery(queries) = &mut run.answers {
                queries.push(query);
            }
        })
    }

    /// Gives those of `runs` that come from segments their cores and profiles.
    pub(crate) fn add_evidence(&self, runs: &mut [Run]) -> Result<()> {
        for &purpose in Purpose::ALL {
            let runs = runs.iter_mut().filter(|run| run.purpose == purpose);
            match purpose {
                Purpose::Solve(_) | Purpose::Trial | Purpose::Reason => {}
                Purpose::Core => {
                    let lacking = runs.filter(|run| run.evidence.cores.is_empty());
                    self.add_parts(Table::Cores, lacking, |run, member| run.evidence.cores.push(member))?
                }
                Purpose::Profile => {
                    let lacking = runs.filter(|run| run.evidence.profile.is_empty());
                    self.add_parts(Table::Profiles, lacking, |run, row| run.evidence.profile.push(row))?
                }
            }
        }
        Ok(())
    }

    /// Gives them their statistics.
    pub(crate) fn add_statistics(&self, runs: &mut [Run]) -> Result<()> {
        let lacking = runs.iter_mut().filter(|run| run.evidence.statistics.is_empty());
        self.add_parts(Table::Stats, lacking, |run, row: Statistic| {
            run.evidence.statistics.entry(row.statistic).or_default().push(row.value)
        })
    }

    /// Calls `add` on each row of `table` that belongs to one of `runs`.
    fn add_parts<'r, R: for<'a> rows::Row<'a>>(
        &self,
        table: Table,
        runs: impl Iterator<Item = &'r mut Run>,
        add: impl Fn(&mut Run, R),
    ) -> Result<()> {
        let mut runs: HashMap<String, &mut Run> = runs.map(|run| (run.id.clone(), run)).collect();
        let formulas: FormulaSet = runs.values().map(|run| run.formula).collect();
        if formulas.is_empty() {
            return Ok(());
        }
        for part in self.parts(table)? {
            let Some(batch) = part.read_of(&[], &formulas)? else { continue };
            let keys = Reader::<OfRun>::of(&batch)?;
            let parts = Reader::<R>::of(&batch)?;
            for row in 0..batch.num_rows() {
                if let Some(run) = runs.get_mut(keys.row(row)?.run) {
                    add(run, parts.row(row)?);
                }
            }
        }
        Ok(())
    }

    /// The settings that have runs in segments or journals, sorted.
    pub(crate) fn solvers(&self) -> Result<Vec<StoredSolver>> {
        let mut solvers = self.manifest.solvers.clone();
        count_runs(&mut solvers, &self.journal_runs()?);
        Ok(solvers)
    }

    /// The names of those that have runs for `purpose`, sorted.
    pub(crate) fn solver_names(&self, purpose: Purpose) -> Result<Vec<String>> {
        let mut names: Vec<String> = self
            .solvers()?
            .into_iter()
            .filter(|stored| stored.purpose == purpose)
            .map(|stored| stored.solver)
            .collect();
        names.dedup();
        Ok(names)
    }

    pub(crate) fn has_side_runs(&self) -> Result<bool> {
        Ok(self.solvers()?.iter().any(|stored| stored.purpose.is_aside()))
    }

    /// Whether a campaign, here or on a cluster, may yet bring runs.
    pub(crate) fn awaits_runs(&self) -> Result<bool> {
        Ok(!self.journals()?.is_empty() || !entries(&self.folder.join(runner::slurm::FOLDER))?.is_empty())
    }
}

impl runner::Store for Snapshot {
    fn folder(&self) -> &Path {
        &self.folder
    }

    fn sources<'a>(&self, wanted: &'a BTreeSet<FormulaId>) -> runner::Result<SourceBatches<'a>> {
        let parts = self.source_parts(wanted).map_err(runner::Error::other)?;
        Ok(Box::new(
            parts
                .into_iter()
                .map(|part| part.sources(|id| wanted.contains(id)).map_err(runner::Error::other)),
        ))
    }

    fn run_ids(&self) -> runner::Result<HashSet<String>> {
        let runs = Snapshot::open(&self.folder)
            .and_then(|now| now.runs(RunFields::WithoutTexts, &now.all_formulas(), |_| true));
        Ok(runs.map_err(runner::Error::other)?.into_iter().map(|run| run.id).collect())
    }
}

impl Transaction {
    /// `runs` are sorted by formula.
    pub(crate) fn append_runs(&mut self, runs: &[Run]) -> Result<()> {
        self.append_runs_with_progress(runs, Run::clone, &Progress::default())
    }

    /// Adds the run that `make` gives for each of `items`, which are sorted by formula. Only a few thousand runs
    /// are in memory at a time.
    pub(crate) fn append_runs_with_progress<T: Sync>(
        &mut self,
        items: &[T],
        make: impl Fn(&T) -> Run + Sync,
        progress: &Progress,
    ) -> Result<()> {
        let task = progress.start("runs", Some(items.len()));
        let mut writers =
            Table::OF_RUNS.into_iter().map(|table| self.table_writer(table)).collect::<Result<Vec<_>>>()?;
        for some in items.chunks(GROUP_ROWS * rayon::current_num_threads()) {
            let encode = |items: &[T]| {
                let runs: Vec<Run> = items.iter().map(&make).collect();
                let tables = Table::OF_RUNS.into_iter().zip(&writers);
                let groups = tables.map(|(table, writer)| writer.encode(&run_batch(table, &runs)?));
                Ok((groups.collect::<Result<Vec<_>>>()?, runs))
            };
            let encoded = some.par_chunks(GROUP_ROWS).map(encode).collect::<Result<Vec<_>>>()?;
            let (of_chunks, runs): (Vec<_>, Vec<_>) = encoded.into_iter().unzip();
            for (groups, runs) in of_chunks.into_iter().zip(&runs) {
                writers.iter_mut().zip(groups).try_for_each(|(writer, group)| writer.append(group))?;
                count_runs(&mut self.manifest().solvers, runs);
                self.unjudged.extend(runs.iter().map(|run| run.formula));
            }
            // Each run has several texts, and freeing them on one thread would keep the others waiting.
            runs.into_par_iter().for_each(drop);
            task.advance(some.len())?;
        }
        Table::OF_RUNS.into_iter().zip(writers).try_for_each(|(table, writer)| self.add(table, writer))
    }

    /// After runs have been removed or changed, counts them again and has the commit judge them all.
    pub(crate) fn recount_runs(&mut self) -> Result<()> {
        self.manifest().solvers.clear();
        for part in self.snapshot.parts(Table::Runs)? {
            let runs =
                RunFields::Anonymous.runs_of(&part.read(&RunFields::Anonymous.columns())?, &|_| true)?;
            count_runs(&mut self.manifest().solvers, &runs);
        }
        self.judge_all_again();
        Ok(())
    }

    pub(crate) fn judge_all_again(&mut self) {
        self.unjudged = self.snapshot.all_formulas();
        Table::LAYERED.into_iter().for_each(|table| _ = self.clear(table));
    }

    /// Removes the runs with these ids, with their statistics and queries.
    pub(crate) fn remove_runs(&mut self, ids: &HashSet<String>) -> Result<()> {
        Table::OF_RUNS.into_iter().try_for_each(|table| {
            self.rewrite(table, 0, |batch| {
                let is_kept =
                    (0..batch.num_rows()).map(batch.texts("run")).map(|id| id.map(|id| !ids.contains(id)));
                Ok(filter_record_batch(&batch, &is_kept.collect::<BooleanArray>())?)
            })
        })?;
        self.recount_runs()
    }

    /// Writes all runs again. `change` gets them some thousands at a time.
    pub(crate) fn change_runs(&mut self, change: impl Fn(&mut [Run]) -> Result<()>) -> Result<()> {
        self.rewrite(Table::Runs, 0, |batch| {
            let mut runs = RunFields::All.runs_of(&batch, &|_| true)?;
            change(&mut runs)?;
            run_batch(Table::Runs, &runs)
        })?;
        self.recount_runs()
    }

    /// Moves the runs of campaigns that have ended into segments.
    pub(crate) fn absorb_journals(&mut self) -> Result<()> {
        for file in self.snapshot.journals()? {
            let path = self.snapshot.folder.join(&file);
            if !File::open(&path).and_then(|journal| files::is_locked(&journal)).at(&path)? {
                let mut runs = runner::read_journal(&path)?;
                runs.sort_by_cached_key(|run| run.formula);
                self.append_runs(&runs)?;
                self.retire(file);
            }
        }
        Ok(())
    }
}
