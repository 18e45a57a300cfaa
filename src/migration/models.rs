//! Checks stored models again when the evaluator has changed.

use std::collections::BTreeMap;

use rayon::iter::{IntoParallelIterator, ParallelIterator};
use results::{Input, ModelValidity, Models, Run};
use smtlib::{Dialect, Formula, Model, ModelCheck, Printer};

use crate::error::Result;
use crate::store::{FormulaId, Snapshot};

pub(super) fn check_again(snapshot: &Snapshot, runs: &mut [Run]) -> Result<()> {
    // The names in an adapted text are not those of the file.
    let can_be_checked = |run: &&mut Run| {
        run.counts()
            && run.evidence.models.text.is_some()
            && run.local().is_some_and(|local| local.edits.is_none())
    };
    let mut by_formula: BTreeMap<FormulaId, Vec<&mut Run>> = BTreeMap::new();
    runs.iter_mut()
        .filter(can_be_checked)
        .for_each(|run| by_formula.entry(run.formula).or_default().push(run));
    let sources = snapshot.sources(&by_formula.keys().copied().collect())?;
    let work = Vec::from_iter(
        sources.into_iter().filter_map(|source| Some((by_formula.remove(&source.formula)?, source))),
    );
    work.into_par_iter().for_each(|(runs, source)| {
        if let Some(query) = source.read().map(Formula::into_first_query) {
            runs.into_iter().for_each(|run| check(run, &query));
        }
    });
    Ok(())
}

/// What the evaluator can now decide replaces the earlier check, whoever made that. Only it can refute a model.
fn check(run: &mut Run, query: &Formula) {
    let printer = (run.origin.input() == Some(Input::Printed)).then(|| Printer::new(query));
    let name = |symbol| {
        printer.as_ref().map_or(query.symbol(symbol).name.as_str(), |printer| printer.name(symbol)).into()
    };
    let text = run.evidence.models.text.as_deref().unwrap_or_default();
    let found = Model::read(text.as_bytes(), query, name, Dialect::Standard).map(|(model, _)| model.check());
    let (validity, why_unchecked) = match found {
        Some(ModelCheck::Valid) => (ModelValidity::Valid, None),
        Some(ModelCheck::Invalid) => (ModelValidity::Invalid, None),
        Some(ModelCheck::Open(why) | ModelCheck::Uncheckable(why))
            if run.has_invalid_model() || query.opaque.is_some() =>
        {
            (ModelValidity::Undecided, Some(why))
        }
        _ => return,
    };
    let models = &mut run.evidence.models;
    models.check = Some(validity);
    models.checker = why_unchecked.is_none().then(|| Models::EVALUATOR.into());
    models.why_unchecked = why_unchecked.map(String::from);
}
