//! A repair for each proof of a selection that fails some trial, and the one change that mends most of them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use progress::DiagnosticKind;
use repair::{Bench, Diagnosis, Edit, Kind, Portable, Proof, Repair, SCORED_TRIALS, Script};
use results::{FormulaId, Stability};
use runner::{RunOptions, Solver};
use tempfile::TempDir;
use wording::counted;

use crate::error::{AtPath, Error, Result};
use crate::extract::{Extractor, Job, Need, Parameter};
use crate::response::Response;
use crate::store::{batch_of, may_write};

pub(super) const EXTRACTOR: Extractor = Extractor::new(
    "Repairs",
    "For each proof that fails some trial of the first solver, a change that mends it; then the one change that mends most, and what it breaks. The second solver is one that had the proofs",
    run,
)
.of_solvers()
.taking(&[Parameter::Solver, Parameter::Solver])
.needing(&[Need::Solvers]);

pub(crate) const SECONDS_FOR_A_REPAIR: f64 = 600.0;

/// So many of the commonest repairs are tried on all proofs.
const COMMON_CHANGES: usize = 3;

/// A cell names at most so many lines or qids.
const MOST_PLACES: usize = 13;

/// Where the trials of repairs are kept: in the store if there is one to write to, or else for this call alone.
pub(crate) struct TrialFolder {
    pub(crate) path: PathBuf,
    _temporary: TempDir,
}

impl TrialFolder {
    pub(crate) fn of(store: &Path) -> Result<TrialFolder> {
        let temporary = TempDir::new().at(&std::env::temp_dir())?;
        let parent = if store.is_dir() && may_write(store) { store } else { temporary.path() };
        Ok(TrialFolder { path: parent.join("repairs"), _temporary: temporary })
    }
}

rows::row! {
    #[derive(Clone, Default)]
    pub(crate) struct RepairLine {
        query: Option<usize>,
        kind: Option<Kind>,
        repair: Option<String>,
        line: Option<String>,
        qid: Option<String>,
        trials: Option<usize>,
        before: Option<usize>,
        after: Option<usize>,
        stability: Option<Stability>,
        breaks: Option<usize>,
    }
}

fn listed(mut all: impl Iterator<Item = String>) -> Option<String> {
    let shown = Vec::from_iter(all.by_ref().take(MOST_PLACES)).join(", ");
    let rest = Some(all.count()).filter(|&more| more > 0).map(|more| format!(" and {more} more"));
    Some(shown + &rest.unwrap_or_default()).filter(|text| !text.is_empty())
}

/// `None` if the work was stopped.
fn in_time<T>(result: runner::Result<T>) -> Result<Option<T>> {
    match result {
        Err(runner::Error::Interrupted(_)) => Ok(None),
        result => Ok(Some(result?)),
    }
}

impl RepairLine {
    pub(crate) fn of(
        script: &Script,
        proof: &Proof,
        Repair { edit, before, after }: &Repair,
    ) -> Result<RepairLine> {
        let places = script.places(edit, proof.query());
        Ok(RepairLine {
            query: Some(proof.query() + 1),
            kind: Some(edit.kind()),
            repair: Some(script.in_words(edit, proof.query())),
            line: listed(places.iter().map(|(line, _)| line.to_string())),
            qid: listed(places.iter().filter_map(|(_, qid)| qid.clone())),
            trials: Some(after.trials),
            before: Some(before.successes),
            after: Some(after.successes),
            stability: (after.trials == SCORED_TRIALS).then(|| after.stability()),
            breaks: if script.queries() > 1 { in_time(proof.queries_broken_by(edit))? } else { None },
        })
    }
}

rows::row! {
    struct Line<'a> {
        name: &'a str,
        repair: RepairLine,
    }
}

rows::row! {
    struct CommonChange {
        change: String,
        mends: usize,
        breaks: Option<usize>,
        broken: Option<String>,
    }
}

/// The proofs of a selection. Their trials are kept, so it costs little to come back to one.
struct Proofs<'a> {
    job: &'a Job<'a>,
    bench: Bench<'a>,
    names: BTreeMap<FormulaId, Vec<String>>,
}

impl Proofs<'_> {
    /// What `work` gives for each of `formulas` that the budget reaches. `deadline` gets how many are left.
    fn each<T>(
        &self,
        formulas: &[FormulaId],
        deadline: impl Fn(usize) -> Option<Instant>,
        work: impl Fn(&Script, &mut Proof) -> Result<Option<T>>,
    ) -> Result<BTreeMap<FormulaId, T>> {
        let mut results = BTreeMap::new();
        let mut left = formulas.len();
        let task = self.job.progress.start("proofs", Some(left));
        for part in self.job.engine.snapshot.source_parts(&formulas.iter().copied().collect())? {
            for source in part.sources(|formula| formulas.binary_search(formula).is_ok())? {
                let script = Script::new(&source.content, source.dialect);
                let options = RunOptions { deadline: deadline(left), ..self.bench.options.clone() };
                let position = options.query.map(|query| query - 1);
                let proof = match position.filter(|&position| position >= script.queries()) {
                    Some(_) => {
                        Err(runner::Error::Usage(format!("it has {}", counted(script.queries(), "query"))))
                    }
                    None => Proof::examine(Bench { options: &options, ..self.bench }, &script, position),
                };
                match proof {
                    Ok(mut proof) => {
                        results.extend(work(&script, &mut proof)?.map(|one| (source.formula, one)))
                    }
                    Err(runner::Error::Interrupted(_)) => {}
                    Err(why @ (runner::Error::Usage(_) | runner::Error::Program(_))) => {
                        let message =
                            format!("{} is left out: {why}", self.names[&source.formula].join(", "));
                        self.job.progress.report(DiagnosticKind::LeftOut, &message);
                    }
                    Err(other) => return Err(other.into()),
                }
                left -= 1;
                _ = task.advance(1);
            }
        }
        Ok(results)
    }

    /// For each of `formulas` that the budget reaches, whether it is stable after `change`.
    fn after(&self, change: Option<&Portable>, formulas: &[FormulaId]) -> Result<BTreeMap<FormulaId, bool>> {
        self.each(
            formulas,
            |_| self.bench.options.deadline,
            |script, proof| {
                in_time(
                    proof
                        .is_stable_after(&change.map_or_else(Edit::default, |change| script.edit_of(change))),
                )
            },
        )
    }

    fn names_of(&self, formulas: impl Iterator<Item = FormulaId>) -> Vec<String> {
        formulas.flat_map(|formula| self.names[&formula].clone()).collect()
    }

    /// The best first. Only that one is tried on the proofs that are `holding`.
    fn common_changes(
        &self,
        found: impl Iterator<Item = Portable>,
        failing: &[FormulaId],
        holding: &[FormulaId],
    ) -> Result<Vec<CommonChange>> {
        let mut counts: IndexMap<Portable, usize> = IndexMap::new();
        found.for_each(|change| *counts.entry(change).or_default() += 1);
        counts.sort_by_cached_key(|_, count| Reverse(*count));
        let those = |stable: BTreeMap<FormulaId, bool>, wanted: bool| {
            self.names_of(stable.into_iter().filter(|&(_, is)| is == wanted).map(|(formula, _)| formula))
        };
        let mut changes = Vec::new();
        for change in counts.into_keys().take(COMMON_CHANGES) {
            changes.push((those(self.after(Some(&change), failing)?, true).len(), change));
        }
        changes.sort_by_key(|(mends, _)| Reverse(*mends));
        let mut rows = Vec::new();
        for (mends, change) in changes {
            let stable = rows.is_empty().then(|| self.after(Some(&change), holding)).transpose()?;
            let broken =
                stable.filter(|stable| stable.len() == holding.len()).map(|stable| those(stable, false));
            let breaks = broken.as_ref().map(Vec::len);
            rows.push(CommonChange {
                change: change.in_words(),
                mends,
                breaks,
                broken: listed(broken.into_iter().flatten()),
            });
        }
        Ok(rows)
    }
}

/// The solver whose proofs are repaired, and the one that had them.
fn solvers<'a>(job: &'a Job) -> Result<(&'a Solver, Option<&'a Solver>)> {
    let lab = job.lab()?;
    let mut programs = Vec::new();
    for solver in job.solvers {
        let program = lab.runnable.iter().find(|program| program.name == solver.runs.solver);
        programs.push(
            program
                .ok_or_else(|| Error::Usage(format!("Repairs has to start {}, and cannot", solver.name)))?,
        );
    }
    if !job.names_solvers {
        programs.sort_by_key(|program| !program.is_z3());
        programs.truncate(1);
    }
    let solver = programs.first().ok_or_else(|| Error::Usage("Repairs has to start a solver".into()))?;
    Ok((solver, programs.get(1).copied()))
}

fn run(job: &Job) -> Result<Response> {
    let (solver, old) = solvers(job)?;
    let options = job.lab()?.run_options;
    let folder = TrialFolder::of(&job.engine.snapshot.folder)?;
    let mut names: BTreeMap<FormulaId, Vec<String>> = BTreeMap::new();
    job.places()?.into_iter().for_each(|place| names.entry(place.formula).or_default().push(place.name));
    let all = Vec::from_iter(names.keys().copied());
    job.progress.note(&format!(
        "Trying the proofs of {} with {}. A trial succeeds if it proves within {} s.",
        counted(all.len(), "formula"),
        solver.name,
        options.time_limit()
    ));
    let quiet = job.progress.muted();
    let proofs =
        Proofs { job, bench: Bench { solver, old, options, folder: &folder.path, progress: &quiet }, names };

    let diagnoses = proofs.each(&all, |_| options.deadline, |_, proof| Ok(Some(proof.diagnosis)))?;
    let those = |wanted| {
        Vec::from_iter(diagnoses.iter().filter(|(_, is)| **is == wanted).map(|(&formula, _)| formula))
    };
    let holding = those(Diagnosis::Holds);
    // A single failure among many trials leaves a proof stable.
    let stable_enough = proofs.after(None, &those(Diagnosis::Fails))?;
    let mut failing = those(Diagnosis::Fails);
    failing.retain(|formula| stable_enough.get(formula) != Some(&true));

    // Under a budget the repairs share it, and the common changes get one more share.
    let deadline = |left: usize| {
        let now = Instant::now();
        let share = options.deadline.map(|end| end.saturating_duration_since(now) / (left as u32 + 1));
        Some(now + share.unwrap_or(Duration::from_secs_f64(SECONDS_FOR_A_REPAIR)))
    };
    let repairs = proofs.each(&failing, deadline, |script, proof| {
        let repairs = proof.repair()?.repairs;
        let portable = Vec::from_iter(repairs.iter().filter_map(|repair| script.portable(&repair.edit)));
        Ok(match repairs.first() {
            Some(best) => Some((RepairLine::of(script, proof, best)?, portable)),
            None => Some((RepairLine { query: Some(proof.query() + 1), ..RepairLine::default() }, portable)),
        })
    })?;
    let found = repairs.values().flat_map(|(_, portable)| portable.iter().cloned());
    let changes = proofs.common_changes(found, &failing, &holding)?;

    let mut lines = Vec::new();
    for formula in &failing {
        let repair = repairs.get(formula).map(|(line, _)| line.clone()).unwrap_or_default();
        lines.extend(proofs.names[formula].iter().map(|name| Line { name, repair: repair.clone() }));
    }
    lines.sort_by_key(|line| line.name);
    if job.progress.until(options.deadline).go_on().is_err() {
        let message = "the work was stopped before its end; the same command goes on from the stored trials";
        job.progress.report(DiagnosticKind::Inconclusive, message);
    }
    let mended = lines.iter().filter(|line| line.repair.stability == Some(Stability::Stable)).count();
    let held = proofs.names_of(holding.iter().copied()).len();
    let mut caption = format!("A repair makes {mended} of {} stable.", counted(lines.len(), "failed proof"));
    if let Some(CommonChange { change, mends, breaks, .. }) = changes.first().filter(|best| best.mends > 0) {
        let harm = match breaks {
            Some(breaks) => format!("breaks {breaks} of the {held} that never failed"),
            None => format!("was not tried on all {held} that never failed"),
        };
        caption += &format!("\nThe one change that mends most: {change}. It mends {mends}, and {harm}.");
    }
    Ok(Response {
        caption: Some(caption),
        details: Some(batch_of::<CommonChange>(changes)?),
        ..Response::of_batch(batch_of::<Line>(lines)?)
    })
}
