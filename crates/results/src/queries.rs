//! Judges the runs that cover all queries of a script. Each query is judged as an instance is, with its own status.

use foldhash::HashMap;

use crate::judge::{by_setting, give_verdict, judge};
use crate::{Answer, Basis, Known, Mode, ModelValidity, Outcome, QueryRun, Run};

/// A row of `query_outcomes`.
#[derive(Debug, Clone)]
pub struct QueryOutcome {
    /// The position of the outcome of the whole script.
    pub outcome: usize,
    pub query: i64,
    pub result: Answer,
    pub seconds: Option<f64>,
    pub model_check: Option<ModelValidity>,
    pub correct: bool,
    pub wrong: bool,
    pub verdict: Option<Answer>,
    pub basis: Option<Basis>,
    pub is_repeated: bool,
}

/// All that follows from the runs of one formula.
#[derive(Debug, Default)]
pub struct Judged<'a> {
    pub outcomes: Vec<Outcome<'a>>,
    pub queries: Vec<QueryOutcome>,
}

/// Judges `runs`, which are all the runs of one formula. Plain runs and the others never vote on each other.
pub fn judge_formula<'a>(runs: &'a [Run], known: &Known) -> Judged<'a> {
    let of_scripts = runs.iter().filter(|run| matches!(run.mode, Mode::Incremental | Mode::Separate));
    let mut judged = Judged { outcomes: by_setting(of_scripts, known), queries: Vec::new() };
    judge_queries(&mut judged, known);
    judged.outcomes.extend(judge(runs.iter().filter(|run| run.mode == Mode::Plain), known));
    judged
}

/// What the runs of `outcome` said on the query at `index`. A run has its queries in order, from the first.
fn answers_to<'a>(outcome: &Outcome<'a>, index: usize) -> Vec<&'a QueryRun> {
    outcome.runs.iter().filter_map(|run| run.queries.get(index)).collect()
}

fn judge_queries(Judged { outcomes, queries }: &mut Judged, known: &Known) {
    let runs = outcomes.iter().flat_map(|outcome| &outcome.runs);
    let count = runs.map(|run| run.queries.len()).max().unwrap_or(0);
    let mut first_with_problem: HashMap<&str, usize> = HashMap::default();
    for outcome in outcomes.iter_mut() {
        // An imported run has no answers to judge, and comes with its counts.
        outcome.correct_queries.get_or_insert(0);
        outcome.wrong_queries.get_or_insert(0);
        outcome.unstable = false;
    }
    for index in 0..count {
        let (mut positions, mut on_query, mut is_repeated) = (Vec::new(), Vec::new(), false);
        for (position, outcome) in outcomes.iter().enumerate() {
            let mut answers = answers_to(outcome, index);
            if let Some(first) = answers.first() {
                is_repeated |= first
                    .problem
                    .as_deref()
                    .is_some_and(|own| *first_with_problem.entry(own).or_insert(index) < index);
                positions.push(position);
                on_query.push(outcome.on_query(&mut answers));
            }
        }
        let references = if index == 0 { known.references.clone() } else { Vec::new() };
        let status = known.query_statuses.get(index).copied().flatten();
        give_verdict(&mut on_query, &Known { status, references, ..Known::default() });
        for (position, own) in positions.into_iter().zip(on_query) {
            let Outcome { result, seconds, model_check, correct, wrong, verdict, basis, .. } = own;
            let (outcome, query) = (position, index as i64 + 1);
            queries.push(QueryOutcome {
                outcome,
                query,
                result,
                seconds,
                model_check,
                correct,
                wrong,
                verdict,
                basis,
                is_repeated,
            });
            let whole = &mut outcomes[position];
            whole.correct_queries = whole.correct_queries.map(|count| count + i64::from(correct));
            whole.wrong_queries = whole.wrong_queries.map(|count| count + i64::from(wrong));
            whole.unstable |= own.unstable;
            whole.disputed |= own.disputed;
            whole.contradicts_status |= own.contradicts_status;
        }
    }
    for whole in outcomes {
        whole.wrong = whole.wrong_queries > Some(0);
        let has_all = whole.correct_queries >= Some(known.query_statuses.len().max(1) as i64);
        if let Some(&Some(last)) =
            known.query_statuses.last().filter(|_| has_all && whole.result == Answer::Unknown)
        {
            whole.result = last;
        }
        whole.correct = whole.result.is_decided() && has_all;
        whole.set_par2();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Answer::{Sat, Timeout, Unsat};

    fn run(solver: &str, mode: Mode, answers: &[Answer]) -> Run {
        let query = |(&result, query)| QueryRun { query, result, seconds: 1.0, ..QueryRun::default() };
        let queries = answers.iter().zip(1..).map(query).collect();
        let (run, result) = (format!("{solver} {mode}"), answers[answers.len() - 1]);
        Run { run, solver: solver.into(), version: "1".into(), mode, result, queries, ..Run::default() }
    }

    #[test]
    fn each_query_has_its_own_verdict_and_one_wrong_query_makes_the_script_wrong() {
        let runs = [
            run("a", Mode::Incremental, &[Sat, Sat, Unsat]),
            run("a", Mode::Separate, &[Sat, Unsat, Unsat]),
            run("b", Mode::Incremental, &[Sat, Timeout]),
            run("b", Mode::Plain, &[Unsat]),
        ];
        let judged = judge_formula(
            &runs,
            &Known { query_statuses: vec![None, Some(Unsat), None], ..Known::default() },
        );
        let summary = |own: &Outcome| (own.correct, own.wrong, own.correct_queries);
        let expected =
            [(false, true, Some(2)), (true, false, Some(3)), (false, false, Some(1)), (true, false, None)];
        assert_eq!(judged.outcomes.iter().map(summary).collect::<Vec<_>>(), expected);
        let of_first = judged.queries.iter().filter(|query| query.outcome == 0);
        let bases: Vec<_> = of_first.map(|query| query.basis.map(Basis::name)).collect();
        assert_eq!(bases, [Some("majority"), Some("status"), Some("single")]);
    }
}
