//! The verdict on a formula, and who is right and wrong.

use crate::{Answer, FormulaId, Input, Mode, ModelValidity, QueryRun, Run};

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
    /// The `:status` of each query. It is needed only if some run is not plain.
    pub query_statuses: Vec<Option<Answer>>,
}

/// A row of `outcomes`: all runs of one setting of a solver on one formula. `schemas/outcomes.toml` describes
/// the fields.
#[derive(Debug, Clone, Default)]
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
    pub contradicts_status: bool,
    pub mode: Mode,
    pub query_limit: Option<f64>,
    pub correct_queries: Option<i64>,
    pub wrong_queries: Option<i64>,
    pub cpu_seconds: Option<f64>,
    pub least_seconds: Option<f64>,
    pub most_seconds: Option<f64>,
    /// The runs say both sat and unsat.
    flips: bool,
    has_valid_model: bool,
    last_started: f64,
    /// The runs that it is made of.
    pub(crate) runs: Vec<&'a Run>,
}

impl<'a> Outcome<'a> {
    pub(crate) fn set_par2(&mut self) {
        let solved_in = self.seconds.filter(|_| self.result.is_decided() && !self.wrong);
        self.par2 = par2_under(solved_in, self.time_limit);
    }

    /// What this setting did on one query, to which its runs gave `answers`. It has only what judging needs.
    pub(crate) fn on_query(&self, answers: &mut [&QueryRun]) -> Outcome<'a> {
        answers.sort_by(|a, b| {
            b.result.is_decided().cmp(&a.result.is_decided()).then(a.seconds.total_cmp(&b.seconds))
        });
        let (median, upper) = (answers[(answers.len() - 1) / 2], answers[answers.len() / 2]);
        let seconds = Some(median.seconds.midpoint(upper.seconds));
        let said =
            what_was_said(answers.iter().map(|answer| (answer.result, answer.model_check)), median.result);
        Outcome { solver: self.solver, is_current: self.is_current, seconds, ..said }
    }
}

/// The time of a solved instance, or else twice the limit.
pub fn par2(solved_in: Option<f64>, time_limit: f64) -> f64 {
    solved_in.unwrap_or(2.0 * time_limit)
}

/// The same under a limit that may be unknown, which leaves the PAR-2 of an unsolved instance unknown too.
pub fn par2_under(solved_in: Option<f64>, time_limit: Option<f64>) -> Option<f64> {
    time_limit.map(|limit| par2(solved_in, limit)).or(solved_in)
}

/// One outcome for each setting of each solver among `runs`, not yet judged.
pub(crate) fn by_setting<'a>(runs: impl Iterator<Item = &'a Run>, known: &Known) -> Vec<Outcome<'a>> {
    let auto = if known.is_printed { Input::Printed } else { Input::Original };
    let is_auto = |run: &Run| {
        run.mode == Mode::Separate || run.input.is_none_or(|input| input == auto || input == Input::Earlier)
    };
    let setting = |run: &'a Run| {
        let limits = (run.rlimit, run.cpu_limit.map(f64::to_bits), run.query_limit.map(f64::to_bits));
        (&run.solver, run.mode, &run.version, &run.arguments, limits, is_auto(run))
    };
    let mut runs: Vec<&Run> = runs.filter(|run| !run.outdated).collect();
    runs.sort_by_key(|run| setting(run));
    let of_settings = runs.chunk_by(|a, b| setting(a) == setting(b));
    let mut outcomes: Vec<Outcome> =
        of_settings.map(|runs| Outcome { is_auto: is_auto(runs[0]), ..combined(runs.into()) }).collect();
    for of_solver in outcomes.chunk_by_mut(|a, b| (a.solver, a.mode) == (b.solver, b.mode)) {
        let latest = of_solver.iter_mut().rev().max_by(|a, b| a.last_started.total_cmp(&b.last_started));
        latest.into_iter().for_each(|latest| latest.is_current = true);
    }
    outcomes
}

/// The outcomes of `runs`, which are all of the same query.
pub(crate) fn judge<'a>(runs: impl IntoIterator<Item = &'a Run>, known: &Known) -> Vec<Outcome<'a>> {
    let mut outcomes = by_setting(runs.into_iter(), known);
    give_verdict(&mut outcomes, known);
    outcomes
}

/// Finds the verdict of the query that `outcomes` are of, and marks each as correct or wrong.
pub(crate) fn give_verdict(outcomes: &mut [Outcome], known: &Known) {
    let voters: Vec<&Outcome> = outcomes.iter().filter(|outcome| outcome.is_current).collect();
    let is_said = |answer| voters.iter().any(|voter| voter.result == answer || voter.flips);
    let disputed = Answer::DECIDED.into_iter().all(is_said);
    let proven =
        outcomes.iter().any(|outcome| outcome.has_valid_model).then_some((Answer::Sat, Basis::Model));
    let proven = proven.or_else(|| reference(known));
    let voted = vote(&voters);
    let overruling = known.status.filter(|&status| voted.is_none_or(|(answer, _)| answer != status));
    let (verdict, basis) = proven.or(overruling.map(|status| (status, Basis::Status))).or(voted).unzip();

    for outcome in outcomes {
        let is_faulty = outcome.flips || outcome.model_check == Some(ModelValidity::Invalid);
        let is_decided = outcome.result.is_decided();
        (outcome.verdict, outcome.basis, outcome.disputed) = (verdict, basis, disputed);
        outcome.verdict_without_status = proven.or(voted).map(|(answer, _)| answer);
        outcome.contradicts_status =
            known.status.zip(outcome.verdict_without_status).is_some_and(|(a, b)| a != b);
        outcome.correct = !is_faulty && verdict == Some(outcome.result);
        outcome.wrong = is_faulty || (is_decided && verdict.is_some_and(|verdict| verdict != outcome.result));
        outcome.set_par2();
    }
}

/// Origins that contradict each other leave no reference.
fn reference(known: &Known) -> Option<(Answer, Basis)> {
    let first = *known.references.first()?;
    known.references.iter().all(|&answer| answer == first).then_some((first, Basis::Reference))
}

/// `voters` are sorted by solver. One has no vote if it contradicts itself or its model is invalid.
fn vote(voters: &[&Outcome]) -> Option<(Answer, Basis)> {
    let has_vote = |voter: &Outcome| !voter.flips && voter.model_check != Some(ModelValidity::Invalid);
    // A solver that says the same in two modes has one vote.
    let votes = |answer| {
        let agreeing = voters.iter().filter(|voter| voter.result == answer && has_vote(voter));
        let mut solvers: Vec<&str> = agreeing.map(|voter| voter.solver).collect();
        solvers.dedup();
        solvers.len()
    };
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
    let has_valid_model = runs.iter().any(|run| run.has_valid_model());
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
        decided_first.then(time(a).total_cmp(&time(b))).then(a.result.cmp(&b.result))
    });
    let (median, upper) = (runs[(runs.len() - 1) / 2], runs[runs.len() / 2]);
    let middle = |time: fn(&Run) -> Option<f64>| {
        let above = time(upper).filter(|_| upper.result.is_decided());
        time(median).map(|below| below.midpoint(above.unwrap_or(below)))
    };
    let (seconds, cpu_seconds) = (middle(|run| run.seconds), middle(|run| run.cpu_seconds));

    let said = what_was_said(runs.iter().map(|run| (run.result, run.model_check)), median.result);
    // An imported timeout may have no time.
    let stand_in = median.time_limit.or(runs[0].seconds).filter(|_| said.result.is_decided());
    Outcome {
        formula: median.formula,
        solver: &median.solver,
        version: &median.version,
        arguments: &median.arguments,
        rlimit: median.rlimit,
        cpu_limit: median.cpu_limit,
        mode: median.mode,
        query_limit: median.query_limit,
        input: runs.iter().filter_map(|run| run.input).min(),
        seconds: seconds.or(stand_in),
        time_limit: median.time_limit,
        memory_limit: median.memory_limit,
        starved: median.starved,
        needs_refresh: median.needs_refresh,
        has_valid_model,
        last_started,
        cpu_seconds,
        least_seconds: runs[0].seconds,
        most_seconds: runs.iter().filter_map(|run| run.seconds).reduce(f64::max),
        correct_queries: median.correct_answers,
        wrong_queries: runs.iter().filter_map(|run| run.wrong_answers).max(),
        runs,
        ..said
    }
}

/// The answer and the model check that repeated runs amount to. Where none decided, the answer is `undecided`.
fn what_was_said<'a>(
    runs: impl Iterator<Item = (Answer, Option<ModelValidity>)> + Clone,
    undecided: Answer,
) -> Outcome<'a> {
    let [sat, unsat] = Answer::DECIDED.map(|answer| runs.clone().filter(|&(own, _)| own == answer).count());
    let result = match (sat, unsat) {
        (0, 0) => undecided,
        _ if sat >= unsat => Answer::Sat,
        _ => Answer::Unsat,
    };
    let mut checks = runs.clone().filter_map(|(_, check)| check);
    let (model_check, repetitions, flips) = (checks.clone().max(), runs.count() as i64, sat > 0 && unsat > 0);
    let unstable = flips || (repetitions > 1 && model_check == Some(ModelValidity::Invalid));
    let has_valid_model = checks.any(|check| check == ModelValidity::Valid);
    Outcome { result, model_check, repetitions, unstable, flips, has_valid_model, ..Outcome::default() }
}

#[cfg(test)]
mod tests;
