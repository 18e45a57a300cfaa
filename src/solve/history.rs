//! The stored runs, and which of them make another run needless.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use datafusion::arrow::array::{BooleanArray, RecordBatch};
use foldhash::HashMap;
use rayon::prelude::*;

use super::{Settings, Solver, run};
use crate::error::Result;
use crate::smtlib::Printer;
use crate::store::{Columns, FormulaId, Run, Snapshot, Table, Transaction};

const COLUMNS: [&str; 12] = [
    "started",
    "formula",
    "solver",
    "version",
    "arguments",
    "rlimit",
    "result",
    "seconds",
    "time_limit",
    "memory_limit",
    "peak_memory",
    "outdated",
];

pub(crate) struct History {
    batches: Vec<RecordBatch>,
    versions: OnceLock<BTreeMap<(String, String), usize>>,
}

/// The runs of one solver on one formula.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Past {
    pub(super) runs: usize,
    /// Those that stand for a run under the present limits.
    pub(super) serving: usize,
}

impl History {
    pub(crate) fn read(snapshot: &Snapshot) -> Result<History> {
        let mut batches = snapshot.read(Table::Runs, &COLUMNS)?;
        for journal in snapshot.journals()? {
            batches.push(Run::batch(Table::Runs, &snapshot.read_journal(&journal)?)?);
        }
        Ok(History { batches, versions: OnceLock::new() })
    }

    /// Each solver and version in order, with its number of runs. The version of an imported solver is empty.
    pub(crate) fn versions(&self) -> impl Iterator<Item = ((&str, &str), usize)> {
        let count = || {
            let mut versions: HashMap<(&str, &str), usize> = HashMap::default();
            for batch in &self.batches {
                let (solver, version) = (batch.texts("solver"), batch.texts("version"));
                (0..batch.num_rows())
                    .filter_map(|row| solver(row).zip(version(row)))
                    .for_each(|key| *versions.entry(key).or_default() += 1);
            }
            versions
                .into_iter()
                .map(|((solver, version), runs)| ((solver.into(), version.into()), runs))
                .collect()
        };
        self.versions
            .get_or_init(count)
            .iter()
            .map(|((solver, version), &runs)| ((&solver[..], &version[..]), runs))
    }

    /// The arguments and the deterministic limit of the latest run of one version of a solver.
    pub(crate) fn latest_setting(&self, name: &str, version: &str) -> Option<(&str, Option<i64>)> {
        let runs = self.batches.iter().flat_map(|batch| {
            let [solver, own, arguments] = ["solver", "version", "arguments"].map(|name| batch.texts(name));
            let (started, rlimit) = (batch.floats("started"), batch.ints("rlimit"));
            let same = move |&row: &usize| (solver(row), own(row)) == (Some(name), Some(version));
            (0..batch.num_rows())
                .filter(same)
                .filter_map(move |row| Some((started(row)?, (arguments(row)?, rlimit(row)))))
        });
        runs.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, setting)| setting)
    }

    pub(super) fn of(&self, solver: &Solver, settings: &Settings) -> HashMap<FormulaId, Past> {
        let wanted = [&solver.name, &solver.version, &solver.arguments_text()].map(String::clone);
        let defaults = settings.full_limits.then(|| settings.limits());
        let least_time = settings.timeout.or(defaults.map(|limits| limits.seconds));
        let least_memory = settings.memory.or(defaults.map(|limits| limits.memory_mib)).map(i64::from);
        let mut past: HashMap<FormulaId, Past> = HashMap::default();
        for batch in &self.batches {
            let key = ["solver", "version", "arguments"].map(|name| batch.texts(name));
            let [formula, rlimit, memory_limit, peak] =
                ["formula", "rlimit", "memory_limit", "peak_memory"].map(|name| batch.ints(name));
            let (result, outdated, [seconds, time_limit]) = (
                batch.texts("result"),
                batch.bools("outdated"),
                ["seconds", "time_limit"].map(|name| batch.floats(name)),
            );
            let started = batch.floats("started");
            let same = |&row: &usize| {
                key.iter().zip(&wanted).all(|(cell, wanted)| cell(row) == Some(wanted))
                    && rlimit(row) == settings.rlimit
                    && outdated(row) != Some(true)
            };
            for row in (0..batch.num_rows()).filter(same) {
                let serves = match result(row) {
                    _ if started(row) < settings.rerun_before => false,
                    Some("timeout") => time_limit(row) >= least_time,
                    Some("memout") => memory_limit(row) >= least_memory,
                    _ => {
                        settings.timeout.is_none_or(|limit| seconds(row) <= Some(limit))
                            && settings.memory.is_none_or(|limit| peak(row) <= Some(i64::from(limit) << 20))
                    }
                };
                let entry = past.entry(FormulaId(formula(row).unwrap_or(-1))).or_default();
                entry.runs += 1;
                entry.serving += usize::from(serves);
            }
        }
        past
    }
}

/// Marks the runs whose solver was given other text than it would get now.
pub(crate) fn mark_outdated(transaction: &mut Transaction) -> Result<()> {
    let batches = transaction.snapshot.read(Table::Runs, &["formula"])?;
    let solved: BTreeSet<FormulaId> = batches
        .iter()
        .flat_map(|batch| (0..batch.num_rows()).filter_map(batch.ints("formula")))
        .map(FormulaId)
        .collect();
    let digests = transaction.snapshot.source_parts(&solved)?.into_par_iter().map(|part| {
        let digest = |source: &crate::store::Source| {
            let formula = source.read()?.into_first_query();
            Some((source.formula.0, run::digest(&run::input(&formula, &Printer::new(&formula)).ok()?)))
        };
        Ok(part.sources(|id| solved.contains(id))?.iter().filter_map(digest).collect::<Vec<_>>())
    });
    let digests: HashMap<i64, String> = digests.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    transaction.clear(Table::Outcomes);
    transaction.rewrite(Table::Runs, 0, |batch| {
        let (formula, given) = (batch.ints("formula"), batch.texts("input_sha256"));
        let outdated = |row| {
            Some(given(row).is_some_and(|given| {
                formula(row).and_then(|id| digests.get(&id)).is_none_or(|now| now != given)
            }))
        };
        let mut columns = batch.columns().to_vec();
        columns[batch.schema().index_of("outdated")?] =
            Arc::new((0..batch.num_rows()).map(outdated).collect::<BooleanArray>());
        Ok(RecordBatch::try_new(batch.schema(), columns)?)
    })
}
