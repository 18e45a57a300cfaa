//! The runs of a store. Those of a campaign that is under way lie in its journal, and later move to a segment.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::Path;

use datafusion::arrow::array::{BooleanArray, RecordBatch, new_null_array};
use datafusion::arrow::compute::filter_record_batch;
use files::entries;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use results::{Answer, Input, Mode, ModelValidity, QueryRun, Run};
use runner::{Journal, SourceBatches};
use serde_json::json;

use super::{Columns, FormulaId, Rows, Snapshot, Table, Transaction, from_records};
use crate::error::{AtPath, Result};

/// The columns of `runs` that hold long texts. Judging and planning do without them.
const TEXTS: [&str; 6] = ["model", "model_checker", "output", "input_sha256", "host", "why_unchecked"];

const GROUP_ROWS: usize = 16_384;

/// Which fields of a run are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum RunFields {
    All,
    WithoutTexts,
}

/// The rows that `runs` add to `table`, which is one of [`Table::OF_RUNS`].
pub(crate) fn run_batch(table: Table, runs: &[Run]) -> Result<RecordBatch> {
    if table == Table::Runs {
        return from_records(table.schema(), runs);
    }
    if table == Table::QueryRuns {
        return query_batch(runs);
    }
    let mut rows = Vec::new();
    for Run { run, formula, solver, stats, .. } in runs {
        for (statistic, value) in stats {
            rows.push(json!({ "run": run, "formula": formula, "solver": solver, "statistic": statistic, "value": value }));
        }
    }
    from_records(table.schema(), &rows)
}

fn query_batch(runs: &[Run]) -> Result<RecordBatch> {
    let mut rows = Rows::new(Table::QueryRuns);
    for Run { run, formula, solver, queries, .. } in runs {
        for query in queries {
            rows.text("run", run.as_str())
                .int("formula", formula.0)
                .text("solver", solver.as_str())
                .int("query", query.query);
            rows.text("result", query.result.name()).float("seconds", query.seconds);
            rows.text("model_check", query.model_check.map(ModelValidity::name));
            rows.text("problem", query.problem.as_deref()).bool("is_shared", query.is_shared);
        }
    }
    rows.finish()
}

/// The runs of `batch` whose formula and solver are `wanted`. A column that the batch lacks reads as NULL.
fn runs_of(batch: &RecordBatch, wanted: impl Fn(FormulaId, &str) -> bool) -> Result<Vec<Run>> {
    let schema = Table::Runs.schema();
    let columns = schema.fields().iter().map(|field| match batch.column_by_name(field.name()) {
        Some(column) => column.clone(),
        None => new_null_array(field.data_type(), batch.num_rows()),
    });
    let batch = RecordBatch::try_new(schema.clone(), columns.collect())?;
    let [id, solver, version, arguments, result, model_check, input, mode] =
        ["run", "solver", "version", "arguments", "result", "model_check", "input", "mode"]
            .map(|name| batch.texts(name));
    let [model, model_checker, output, input_sha256, host, why_unchecked] =
        TEXTS.map(|name| batch.texts(name));
    let [formula, rlimit, memory_limit, peak_memory, repetition, signal] =
        ["formula", "rlimit", "memory_limit", "peak_memory", "repetition", "signal"]
            .map(|name| batch.ints(name));
    let [seconds, time_limit, cpu_seconds, cpu_limit, query_limit, started] =
        ["seconds", "time_limit", "cpu_seconds", "cpu_limit", "query_limit", "started"]
            .map(|name| batch.floats(name));
    let [outdated, needs_refresh, starved, checks_models] =
        ["outdated", "needs_refresh", "starved", "checks_models"].map(|name| batch.bools(name));
    let run = |row| {
        let (formula, solver) = (FormulaId(formula(row)?), solver(row)?);
        let run = wanted(formula, solver).then(|| Run {
            run: id(row).unwrap_or_default().into(),
            formula,
            solver: solver.into(),
            version: version(row).unwrap_or_default().into(),
            arguments: arguments(row).unwrap_or_default().into(),
            rlimit: rlimit(row),
            result: result(row).and_then(Answer::named).unwrap_or_default(),
            seconds: seconds(row),
            time_limit: time_limit(row),
            memory_limit: memory_limit(row),
            model_check: model_check(row).and_then(ModelValidity::named),
            cpu_seconds: cpu_seconds(row),
            peak_memory: peak_memory(row),
            repetition: repetition(row).unwrap_or_default(),
            started: started(row).unwrap_or_default(),
            host: host(row).map(String::from),
            model: model(row).map(String::from),
            model_checker: model_checker(row).map(String::from),
            output: output(row).map(String::from),
            input_sha256: input_sha256(row).map(String::from),
            outdated: outdated(row) == Some(true),
            input: input(row).and_then(Input::named),
            needs_refresh: needs_refresh(row) == Some(true),
            cpu_limit: cpu_limit(row),
            starved: starved(row) == Some(true),
            signal: signal(row),
            mode: mode(row).and_then(Mode::named).unwrap_or_default(),
            query_limit: query_limit(row),
            checks_models: checks_models(row) == Some(true),
            why_unchecked: why_unchecked(row).map(String::from),
            ..Run::default()
        });
        run.map(Run::migrated)
    };
    Ok((0..batch.num_rows()).filter_map(run).collect())
}

impl Snapshot {
    /// The journals whose runs are in no segment, relative to the store.
    pub(crate) fn journals(&self) -> Result<Vec<String>> {
        let paths = entries(&self.folder.join(Journal::FOLDER))?;
        let files = paths
            .iter()
            .filter_map(|path| Some(format!("{}/{}", Journal::FOLDER, path.file_name()?.display())));
        Ok(files
            .filter(|file| file.ends_with(".jsonl") && !self.manifest.retired.contains_key(file))
            .collect())
    }

    pub(crate) fn journal_runs(&self) -> Result<Vec<Run>> {
        let mut runs = Vec::new();
        for file in self.journals()? {
            runs.extend(runner::read_journal(&self.folder.join(file))?);
        }
        Ok(runs)
    }

    /// The runs in segments whose formula and solver are `wanted`.
    pub(crate) fn segment_runs(
        &self,
        fields: RunFields,
        wanted: impl Fn(FormulaId, &str) -> bool + Sync,
    ) -> Result<Vec<Run>> {
        let names = Table::Runs.columns().iter().map(|column| column.name.as_str());
        let columns: Vec<&str> =
            names.filter(|name| fields == RunFields::All || !TEXTS.contains(name)).collect();
        let parts = self.parts(Table::Runs)?;
        let runs = parts.par_iter().map(|part| runs_of(&part.read(&columns)?, &wanted));
        Ok(runs.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    /// The runs in segments and journals whose formula and solver are `wanted`, sorted by formula.
    pub(crate) fn runs(
        &self,
        fields: RunFields,
        wanted: impl Fn(FormulaId, &str) -> bool + Sync,
    ) -> Result<Vec<Run>> {
        let mut runs = self.segment_runs(fields, &wanted)?;
        runs.extend(self.journal_runs()?.into_iter().filter(|run| wanted(run.formula, &run.solver)));
        runs.sort_by_cached_key(|run| run.formula);
        Ok(runs)
    }

    /// Gives those of `runs` that come from segments their queries.
    pub(crate) fn add_queries(&self, runs: &mut [Run]) -> Result<()> {
        let lacking = runs.iter_mut().filter(|run| run.mode != Mode::Plain && run.queries.is_empty());
        let mut queries: HashMap<&str, &mut Vec<QueryRun>> =
            lacking.map(|run| (run.run.as_str(), &mut run.queries)).collect();
        if queries.is_empty() {
            return Ok(());
        }
        for part in self.parts(Table::QueryRuns)? {
            let batch = part.read(&[])?;
            let [run, result, model_check, problem] =
                ["run", "result", "model_check", "problem"].map(|name| batch.texts(name));
            let (query, seconds, is_shared) =
                (batch.ints("query"), batch.floats("seconds"), batch.bools("is_shared"));
            for row in 0..batch.num_rows() {
                let Some(of_run) = run(row).and_then(|id| queries.get_mut(id)) else { continue };
                of_run.push(QueryRun {
                    query: query(row).unwrap_or_default(),
                    result: result(row).and_then(Answer::named).unwrap_or_default(),
                    seconds: seconds(row).unwrap_or_default(),
                    model_check: model_check(row).and_then(ModelValidity::named),
                    problem: problem(row).map(String::from),
                    is_shared: is_shared(row) == Some(true),
                });
            }
        }
        Ok(())
    }

    /// The number of runs of each solver and version. The version of an imported solver is empty.
    pub(crate) fn solver_versions(&self) -> Result<BTreeMap<(String, String), usize>> {
        let (batches, journal_runs) = (self.read(Table::Runs, &["solver", "version"])?, self.journal_runs()?);
        let mut counts: HashMap<(&str, &str), usize> = HashMap::default();
        for batch in &batches {
            let (solver, version) = (batch.texts("solver"), batch.texts("version"));
            for key in (0..batch.num_rows()).filter_map(|row| solver(row).zip(version(row))) {
                *counts.entry(key).or_default() += 1;
            }
        }
        journal_runs.iter().for_each(|run| *counts.entry((&run.solver, &run.version)).or_default() += 1);
        Ok(counts
            .into_iter()
            .map(|((solver, version), runs)| ((solver.into(), version.into()), runs))
            .collect())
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
        let runs =
            Snapshot::open(&self.folder).and_then(|now| now.runs(RunFields::WithoutTexts, |_, _| true));
        Ok(runs.map_err(runner::Error::other)?.into_iter().map(|run| run.run).collect())
    }
}

impl Transaction {
    pub(crate) fn append_runs(&mut self, mut runs: Vec<Run>) -> Result<()> {
        runs.sort_by_cached_key(|run| run.formula);
        for table in Table::OF_RUNS {
            let batches = runs.chunks(GROUP_ROWS).map(|chunk| run_batch(table, chunk));
            self.append(table, &batches.collect::<Result<Vec<_>>>()?)?;
        }
        Ok(())
    }

    /// Removes the runs with these ids, with their statistics and queries.
    pub(crate) fn remove_runs(&mut self, ids: &HashSet<String>) -> Result<()> {
        self.clear(Table::Outcomes);
        Table::OF_RUNS.into_iter().try_for_each(|table| {
            self.rewrite(table, 0, |batch| {
                let is_kept =
                    (0..batch.num_rows()).map(batch.texts("run")).map(|id| id.map(|id| !ids.contains(id)));
                Ok(filter_record_batch(&batch, &is_kept.collect::<BooleanArray>())?)
            })
        })
    }

    /// Writes all runs again with the columns of this release. `change` gets them some thousands at a time.
    pub(crate) fn migrate_runs(&mut self, change: impl Fn(&mut [Run]) -> Result<()>) -> Result<()> {
        self.clear(Table::Outcomes);
        self.rewrite(Table::Runs, 0, |batch| {
            let mut runs = runs_of(&batch, |_, _| true)?;
            change(&mut runs)?;
            run_batch(Table::Runs, &runs)
        })
    }

    /// Moves the runs of campaigns that have ended into segments.
    pub(crate) fn absorb_journals(&mut self) -> Result<()> {
        for file in self.snapshot.journals()? {
            let path = self.snapshot.folder.join(&file);
            if File::open(&path).at(&path)?.try_lock_shared().is_ok() {
                self.append_runs(runner::read_journal(&path)?)?;
                self.retire(file);
            }
        }
        Ok(())
    }
}
