//! The columns that a snapshot may have. Any other is NULL there, so a new column is left out until it is listed here.

use std::collections::BTreeSet;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch, StringViewArray, new_null_array};
use progress::Progress;

use super::safe_texts::{self, Renaming};
use crate::error::Result;
use crate::ingest;
use crate::store::{Columns, Snapshot, StoredSolver, Table, Transaction};

/// These hold numbers, truth values, digests, words of ours, or names from the author's files. They stay as they are.
const SAFE: &str = "answer assertion assertion_name basis checks_models competition_track \
    contradicts_status core_check core_size correct correct_answers correct_queries coverage cpu_limit \
    cpu_seconds disputed edits elapsed evaluation formula generation has_only_cpu_time has_refuted_core heat input \
    input_sha256 instantiations is_auto is_current is_latest_auto is_latest_of_input is_partial is_repeated \
    is_shared judgement least_seconds line matching_loop memory_limit mode model_check most_seconds \
    occurrence outdated par2 parent peak_memory perturbation position problem quantifier queries query \
    query_count query_limit reason reduction repetition repetitions result reuse rlimit run seconds seed \
    signal solver_family standing started starved taken_up time_limit unstable value verdict verdict_without_status wrong \
    wrong_answers wrong_queries";

/// Whether all that `table` has comes from the author's files and their names, or from SMT-LIB's catalog.
fn is_of_authors(table: Table) -> bool {
    table.holds_facts()
        || Table::STATED.contains(&table)
        || [Table::Sources, Table::Files, Table::Absent, Table::Evaluations].contains(&table)
}

/// What becomes of the texts that users and solvers have chosen.
struct Renamings {
    solvers: Renaming,
    versions: Renaming,
    arguments: Renaming,
    programs: Renaming,
    origins: Renaming,
    statistics: Renaming,
}

fn distinct_texts(snapshot: &Snapshot, table: Table, column: &str) -> Result<BTreeSet<String>> {
    let batches = snapshot.read(table, &[column])?;
    let texts: BTreeSet<&str> =
        batches.iter().flat_map(|batch| (0..batch.num_rows()).filter_map(batch.texts(column))).collect();
    Ok(texts.into_iter().map(String::from).collect())
}

impl Renamings {
    fn of(snapshot: &Snapshot) -> Result<Renamings> {
        let stored = snapshot.solvers()?;
        let families =
            Vec::from_iter(snapshot.manifest.families.values().map(|family| family.to_lowercase()));
        let without_folders = |table, column| -> Result<Renaming> {
            Ok(safe_texts::without_folders(
                distinct_texts(snapshot, table, column)?.iter().map(String::as_str),
            ))
        };
        Ok(Renamings {
            solvers: safe_texts::solver_names(&stored),
            versions: safe_texts::versions(&stored),
            arguments: safe_texts::argument_lists(&stored),
            programs: safe_texts::programs(&stored, families.iter().map(String::as_str)),
            origins: without_folders(Table::Answers, "origin")?,
            statistics: without_folders(Table::Stats, "statistic")?,
        })
    }

    /// What a snapshot has in place of `text` in a column that is not safe as it is.
    fn text(&self, column: &str, text: &str) -> Option<String> {
        match column {
            "solver" => Some(self.solvers.apply(text)),
            "model_checker" | "checker" => safe_texts::unless_path(&self.solvers.apply(text)),
            "version" => Some(self.versions.apply(text)),
            "arguments" => Some(self.arguments.apply(text)),
            "program" => Some(self.programs.apply(text)),
            "origin" => Some(self.origins.apply(text)),
            "statistic" => Some(self.statistics.apply(text)),
            "output" => Some(safe_texts::gist_of(text)),
            "model" => Some(safe_texts::model(text)),
            "function" => Some(safe_texts::functions(text)),
            "why_unchecked" => safe_texts::unless_path(text),
            _ => None,
        }
    }

    fn batch(&self, batch: &RecordBatch) -> Result<RecordBatch> {
        let schema = batch.schema();
        let column = |(name, stored): (&str, &ArrayRef)| -> ArrayRef {
            if SAFE.split_whitespace().any(|safe| safe == name) {
                stored.clone()
            } else if stored.data_type().is_string() {
                let texts = (0..batch.num_rows()).map(batch.texts(name));
                Arc::new(StringViewArray::from_iter(texts.map(|text| self.text(name, text?))))
            } else {
                new_null_array(stored.data_type(), stored.len())
            }
        };
        let names = schema.fields().iter().map(|field| field.name().as_str());
        Ok(RecordBatch::try_new(schema.clone(), names.zip(batch.columns()).map(column).collect())?)
    }

    /// Only solvers with runs are named, with their plain labels and their families.
    fn apply_to_manifest(&self, transaction: &mut Transaction) -> Result<()> {
        let stored = transaction.snapshot.solvers()?;
        let manifest = transaction.manifest();
        let has_runs = |name: &str, version: &str| {
            stored.iter().any(|one| one.solver == name && one.columns().version == version)
        };
        manifest.older_builds.clear();
        manifest.labels.retain(|label| {
            safe_texts::is_plain_word(&label.text) && has_runs(&label.solver, &label.version)
        });
        manifest.accepted.retain(|build| has_runs(&build.solver, &build.version));
        for build in &mut manifest.accepted {
            build.solver = self.solvers.apply(&build.solver);
            build.version = self.versions.apply(&build.version);
        }
        for label in &mut manifest.labels {
            let same_files_as = label.same_files_as.take().filter(|version| has_runs(&label.solver, version));
            label.same_files_as = same_files_as.map(|version| self.versions.apply(&version));
            label.solver = self.solvers.apply(&label.solver);
            label.version = self.versions.apply(&label.version);
        }
        let family_of = |one: &StoredSolver| {
            let family = one.as_member().stated_family(&manifest.families)?;
            Some((self.solvers.apply(&one.solver).to_lowercase(), self.programs.apply(&family)))
        };
        manifest.families = stored.iter().filter_map(family_of).collect();
        transaction.rename_solvers(|one| {
            one.solver = self.solvers.apply(&one.solver);
            one.variant = self.arguments.apply(&one.variant);
            if let Some(setting) = &mut one.setting {
                setting.build.0 = self.versions.apply(&setting.build.0);
                setting.arguments = self.arguments.apply(&setting.arguments);
            }

            one.program = one.program.as_deref().map(|program| self.programs.apply(program));
        });
        Ok(())
    }
}

/// All runs of `transaction` are in segments, and judged. Nothing is judged again.
pub(super) fn keep_only_what_is_safe(transaction: &mut Transaction, progress: &Progress) -> Result<()> {
    let renamings = Renamings::of(&transaction.snapshot)?;
    for &table in Table::ALL.iter().filter(|&&table| !is_of_authors(table)) {
        if !transaction.snapshot.manifest.segments(table).is_empty() {
            transaction.rewrite(table, 0, |batch| {
                progress.go_on()?;
                renamings.batch(&batch)
            })?;
        }
    }
    renamings.apply_to_manifest(transaction)?;
    ingest::forget_paths(transaction)
}
