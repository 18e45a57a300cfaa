//! The verdict on a formula, and who is right and wrong.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::{Answer, FormulaId, Input, ModelValidity, Run};

crate::words! {
    /// What a verdict rests on, the strongest first.
    Basis {
        Model = "model",
        Reference = "reference",
        Status = "status",
        Majority = "majority",
        Single = "single",
    }
}

/// What is known of a formula apart from its runs.
#[derive(Debug, Clone, Default)]
pub struct Known {
    /// The `:status` of its first query, if that is sat or unsat.
    pub status: Option<Answer>,
    /// The answers that were imported for it, one for each origin.
    pub references: Vec<Answer>,
    /// Under `--input auto` a solver gets our printing of it.
    pub is_printed: bool,
}

/// A row of `outcomes`: all runs of one setting of a solver on one formula. `schemas/outcomes.toml` describes
/// the fields.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Outcome<'a> {
    pub formula: FormulaId,
    pub solver: &'a str,
    pub version: &'a str,
    pub arguments: &'a str,
    pub rlimit: Option<i64>,
    pub is_current: bool,
    pub result: Answer,
    pub seconds: Option<f64>,
    pub time_limit: Option<f64>,
    pub memory_limit: Option<i64>,
    pub model_check: Option<ModelValidity>,
    pub repetitions: i64,
    pub correct: bool,
    pub wrong: bool,
    pub par2: Option<f64>,
    pub verdict: Option<Answer>,
    pub basis: Option<Basis>,
    pub disputed: bool,
    pub input: Option<Input>,
    pub cpu_limit: Option<f64>,
    pub unstable: bool,
    pub starved: bool,
    pub needs_refresh: bool,
    pub is_auto: bool,
    pub verdict_without_status: Option<Answer>,
    /// The runs say both sat and unsat.
    #[serde(skip)]
    flips: bool,
    #[serde(skip)]
    last_started: f64,
}

/// The time of a solved instance, or else twice the limit.
pub fn par2(solved_in: Option<f64>, time_limit: f64) -> f64 {
    solved_in.unwrap_or(2.0 * time_limit)
}

/// The outcomes of `runs`, which are all the runs of one formula.
pub fn judge<'a>(runs: &'a [Run], known: &Known) -> Vec<Outcome<'a>> {
    let auto = if known.is_printed { Input::Printed } else { Input::Original };
    let counted = || runs.iter().filter(|run| !run.outdated);
    let mut settings: BTreeMap<_, Vec<&Run>> = BTreeMap::new();
    for run in counted() {
        let is_auto = run.input.is_none_or(|input| input == auto || input == Input::Earlier);
        let limits = (run.rlimit, run.cpu_limit.map(f64::to_bits));
        settings.entry((&run.solver, &run.version, &run.arguments, limits, is_auto)).or_default().push(run);
    }

    let mut outcomes: Vec<Outcome> =
        settings.into_iter().map(|((.., is_auto), runs)| Outcome { is_auto, ..combined(runs) }).collect();
    for of_solver in outcomes.chunk_by_mut(|a, b| a.solver == b.solver) {
        let latest = of_solver.iter_mut().rev().max_by(|a, b| a.last_started.total_cmp(&b.last_started));
        latest.into_iter().for_each(|latest| latest.is_current = true);
    }

    let voters: Vec<&Outcome> = outcomes.iter().filter(|outcome| outcome.is_current).collect();
    let is_said = |answer| voters.iter().any(|voter| voter.result == answer || voter.flips);
    let disputed = Answer::DECIDED.into_iter().all(is_said);
    let proven = counted().any(Run::has_valid_model).then_some((Answer::Sat, Basis::Model));
    let proven = proven.or_else(|| reference(known));
    let voted = vote(&voters);
    let overruling = known.status.filter(|&status| voted.is_none_or(|(answer, _)| answer != status));
    let (verdict, basis) = proven.or(overruling.map(|status| (status, Basis::Status))).or(voted).unzip();

    for outcome in &mut outcomes {
        let is_faulty = outcome.flips || outcome.model_check == Some(ModelValidity::Invalid);
        let is_decided = outcome.result.is_decided();
        (outcome.verdict, outcome.basis, outcome.disputed) = (verdict, basis, disputed);
        outcome.verdict_without_status = proven.or(voted).map(|(answer, _)| answer);
        outcome.correct = !is_faulty && verdict == Some(outcome.result);
        outcome.wrong = is_faulty || (is_decided && verdict.is_some_and(|verdict| verdict != outcome.result));
        let solved_in = outcome.seconds.filter(|_| is_decided && !outcome.wrong);
        outcome.par2 = outcome.time_limit.map(|limit| par2(solved_in, limit)).or(solved_in);
    }
    outcomes
}

/// Origins that contradict each other leave no reference.
fn reference(known: &Known) -> Option<(Answer, Basis)> {
    let first = *known.references.first()?;
    known.references.iter().all(|&answer| answer == first).then_some((first, Basis::Reference))
}

/// A solver has no vote if it contradicts itself or its model is invalid.
fn vote(voters: &[&Outcome]) -> Option<(Answer, Basis)> {
    let has_vote = |voter: &Outcome| !voter.flips && voter.model_check != Some(ModelValidity::Invalid);
    let votes = |answer| voters.iter().filter(|voter| voter.result == answer && has_vote(voter)).count();
    let [sat, unsat] = Answer::DECIDED.map(votes);
    let basis = if sat + unsat == 1 { Basis::Single } else { Basis::Majority };
    (sat != unsat).then_some((if sat > unsat { Answer::Sat } else { Answer::Unsat }, basis))
}

/// Keeps the runs for which `is_better` holds, if there are any.
fn prefer(runs: &mut Vec<&Run>, is_better: impl Fn(&Run) -> bool) {
    if runs.iter().any(|run| is_better(run)) {
        runs.retain(|run| is_better(run));
    }
}

/// The runs of one setting as one outcome that is not yet judged. The median gives the time, never the answer.
fn combined(mut runs: Vec<&Run>) -> Outcome<'_> {
    let last_started = runs.iter().map(|run| run.started).fold(f64::MIN, f64::max);
    prefer(&mut runs, |run| !run.needs_refresh);
    prefer(&mut runs, |run| !run.starved);
    // A run that gave up under tighter limits than another says nothing new.
    let limits = |run: &Run| (run.time_limit, run.memory_limit);
    let widest = runs.iter().map(|run| limits(run)).reduce(|a, b| if b > a { b } else { a });
    runs.retain(|run| run.result.is_decided() || Some(limits(run)) == widest);

    let time = |run: &Run| run.seconds.unwrap_or(f64::INFINITY);
    runs.sort_by(|a, b| {
        let decided_first = b.result.is_decided().cmp(&a.result.is_decided());
        decided_first.then(time(a).total_cmp(&time(b))).then(a.run.cmp(&b.run))
    });
    let (median, upper) = (runs[(runs.len() - 1) / 2], runs[runs.len() / 2]);
    let upper_seconds = upper.seconds.filter(|_| upper.result.is_decided());
    let seconds = median.seconds.map(|lower| lower.midpoint(upper_seconds.unwrap_or(lower)));

    let [sat, unsat] = Answer::DECIDED.map(|answer| runs.iter().filter(|run| run.result == answer).count());
    let result = match (sat, unsat) {
        (0, 0) => median.result,
        _ if sat >= unsat => Answer::Sat,
        _ => Answer::Unsat,
    };
    let model_check = runs.iter().filter_map(|run| run.model_check).max();
    let flips = sat > 0 && unsat > 0;
    Outcome {
        formula: median.formula,
        solver: &median.solver,
        version: &median.version,
        arguments: &median.arguments,
        rlimit: median.rlimit,
        cpu_limit: median.cpu_limit,
        input: runs.iter().filter_map(|run| run.input).min(),
        result,
        seconds: seconds
            .or(median.time_limit)
            .or(runs[0].seconds)
            .filter(|_| result.is_decided())
            .or(seconds),
        time_limit: median.time_limit,
        memory_limit: median.memory_limit,
        model_check,
        repetitions: runs.len() as i64,
        unstable: flips || (runs.len() > 1 && model_check == Some(ModelValidity::Invalid)),
        starved: median.starved,
        needs_refresh: median.needs_refresh,
        flips,
        last_started,
        ..Outcome::default()
    }
}

#[cfg(test)]
mod tests;
