//! Brings a store of an older release up to date. Facts are computed again from the sources. Runs cannot be, so
//! they are kept, and each is checked for whether it still stands.

use std::collections::BTreeMap;

use rayon::prelude::*;
use results::{Answer, Input, Mode, ModelValidity, Run};
use runner::{Problem, Source};
use smtlib::{ModelCheck, first_release};

use super::Database;
use crate::error::Result;
use crate::ingest;
use crate::store::{FormulaId, Snapshot, Transaction};

impl Database {
    /// The store as it is now, brought up to date if an older release made it.
    pub(super) fn snapshot(&self) -> Result<Snapshot> {
        let snapshot = Snapshot::open(&self.folder)?;
        if !snapshot.manifest.is_stale() {
            return Ok(snapshot);
        }
        self.check_unrestricted("bring an older store up to date")?;
        let mut transaction = Transaction::begin(&self.folder, &self.progress)?;
        if !transaction.snapshot.manifest.is_stale() {
            return Ok(transaction.snapshot);
        }
        self.upgrade(&mut transaction)?;
        transaction.commit()
    }

    pub(super) fn upgrade(&self, transaction: &mut Transaction) -> Result<()> {
        self.progress.note("The store is from an older release; computing its facts again from its sources.");
        transaction.absorb_journals()?;
        ingest::rebuild(transaction, &self.progress)?;
        let snapshot = transaction.snapshot.clone();
        transaction.change_runs(|runs| {
            self.progress.go_on()?;
            review_runs(&snapshot, runs)
        })?;
        transaction.manifest().analyses.clear();
        transaction.manifest().kept.clear();
        transaction.manifest().mark_current();
        Ok(())
    }
}

fn review_runs(snapshot: &Snapshot, runs: &mut [Run]) -> Result<()> {
    let mut by_formula: BTreeMap<FormulaId, Vec<&mut Run>> = BTreeMap::new();
    for run in runs.iter_mut().filter(|run| run.mode == Mode::Plain && !run.is_imported() && !run.outdated) {
        by_formula.entry(run.formula).or_default().push(run);
    }
    let sources = snapshot.sources(&by_formula.keys().copied().collect())?;
    let work: Vec<_> = sources
        .into_iter()
        .filter_map(|source| Some((by_formula.remove(&source.formula)?, source)))
        .collect();
    let checks_models = snapshot.manifest.has_changed("evaluator");
    work.into_par_iter().for_each(|(runs, source)| review_formula(&source, runs, checks_models));
    Ok(())
}

/// A run goes on counting unless the formula now means something else, or it is an error on text that has changed.
fn review_formula(source: &Source, runs: Vec<&mut Run>, checks_models: bool) {
    let mut problems = BTreeMap::new();
    for run in runs {
        let (is_earlier, input) =
            (run.input == Some(Input::Earlier), run.input.filter(|&input| input != Input::Earlier));
        let (problem, means_the_same) = problems.entry(input).or_insert_with(|| {
            let problem = Problem::of(&source.content, source.dialect, input).ok();
            let is_same = |now: &Problem| {
                first_release::read_the_same(&source.content, source.dialect, &now.first_query)
            };
            let means_the_same = !is_earlier || problem.as_ref().is_none_or(is_same);
            (problem, means_the_same)
        });
        let has_other_text =
            run.input_sha256.is_none() || problem.as_ref().map(Problem::digest) != run.input_sha256;
        run.outdated = !*means_the_same || (run.result == Answer::Error && has_other_text);
        let Some(problem) = problem.as_ref().filter(|_| !run.outdated) else { continue };
        let has_other_logic =
            || problem.logic().as_deref() != Some(first_release::logic(&problem.first_query));
        run.needs_refresh = is_earlier && (problem.first_query.has_attributes() || has_other_logic());
        if checks_models {
            check_again(run, problem);
        }
    }
}

/// What the evaluator can now decide replaces the earlier check, whoever made that.
fn check_again(run: &mut Run, problem: &Problem) {
    let reply = run.model.as_deref().zip(run.input);
    let Some((model, _)) = reply.and_then(|(text, input)| problem.read_model(text.as_bytes(), input)) else {
        return;
    };
    let validity = match model.check() {
        ModelCheck::Valid => ModelValidity::Valid,
        ModelCheck::Invalid => ModelValidity::Invalid,
        ModelCheck::Open(_) | ModelCheck::Uncheckable(_) => return,
    };
    (run.model_check, run.model_checker, run.why_unchecked) =
        (Some(validity), Some(Run::EVALUATOR.into()), None);
}
