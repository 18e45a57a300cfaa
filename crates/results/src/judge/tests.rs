use std::collections::BTreeMap;

use super::Standing::{Correct, Disputed, Unsolved, Wrong};
use super::*;
use crate::Answer::{Sat, Timeout, Unsat};
use crate::{Families, Input, Judged, Known, Member, Mode, Outcome, QueryRun, Run, judge_formula};

fn run(solver: &str, result: Answer, seconds: f64) -> Run {
    Run {
        solver: solver.into(),
        version: "1".into(),
        input: Some(Input::Original),
        is_auto: true,
        result,
        seconds: Some(seconds),
        time_limit: Some(10.0),
        ..Run::default()
    }
}

fn script_run(solver: &str, mode: Mode, answers: &[Answer]) -> Run {
    let query = |(&result, query)| QueryRun { query, result, seconds: 1.0, ..QueryRun::default() };
    let queries = answers.iter().zip(1..).map(query).collect();
    Run { mode, queries, query_count: Some(3), ..run(solver, answers[answers.len() - 1], 3.0) }
}

fn judged<'a>(runs: &'a [Run], known: &Known) -> Judged<'a> {
    let members = runs.iter().map(|run| Member {
        solver: &run.solver,
        version: &run.version,
        program: None,
        has_variant: false,
    });
    judge_formula(runs, known, &Families::of(members, &BTreeMap::new()))
}

fn judge(runs: &[Run], status: Option<Answer>) -> Vec<Outcome<'_>> {
    judged(runs, &Known { status, ..Known::default() }).outcomes
}

fn standings(runs: &[Run]) -> (Vec<Standing>, Option<Basis>) {
    let outcomes = judge(runs, None);
    (outcomes.iter().map(|outcome| outcome.standing).collect(), outcomes[0].verdict.basis)
}

#[test]
fn the_status_overrules_a_vote_and_yields_to_a_model() {
    let lone = [run("a", Sat, 1.0)];
    let outcome = &judge(&lone, Some(Unsat))[0];
    assert_eq!(
        (outcome.verdict.answer, outcome.verdict.basis, outcome.standing),
        (Some(Unsat), Some(Basis::Status), Wrong)
    );
    assert_eq!((outcome.verdict.without_status, outcome.par2()), (Some(Sat), Some(20.0)));
    assert_eq!(judge(&lone, Some(Sat))[0].verdict.basis, Some(Basis::Single));
    assert_eq!(judge(&[run("a", Timeout, 10.0)], Some(Sat))[0].verdict.basis, Some(Basis::Status));

    let proven = [Run { model_check: Some(ModelValidity::Valid), ..run("a", Sat, 1.0) }];
    let outcome = &judge(&proven, Some(Unsat))[0];
    assert_eq!(
        (outcome.verdict.answer, outcome.verdict.basis, outcome.standing),
        (Some(Sat), Some(Basis::Model), Correct)
    );
}

#[test]
fn a_family_has_one_vote_and_none_if_it_contradicts_itself() {
    let votes = |said: &[(&str, Answer)]| {
        standings(&Vec::from_iter(said.iter().map(|&(solver, answer)| run(solver, answer, 1.0))))
    };
    assert_eq!(votes(&[("a@1", Sat), ("a@2", Sat)]), (vec![Correct, Correct], Some(Basis::Single)));
    assert_eq!(votes(&[("a@1", Sat), ("a@2", Sat), ("b", Unsat)]), (vec![Disputed; 3], None));
    assert_eq!(
        votes(&[("a@1", Sat), ("a@2", Unsat), ("b", Timeout)]),
        (vec![Disputed, Disputed, Unsolved], None)
    );
    assert_eq!(
        votes(&[("a@1", Sat), ("a@2", Unsat), ("b", Unsat)]),
        (vec![Wrong, Correct, Correct], Some(Basis::Single))
    );
    assert_eq!(
        votes(&[("a", Sat), ("b", Unsat), ("c", Unsat)]),
        (vec![Wrong, Correct, Correct], Some(Basis::Majority))
    );
}

#[test]
fn an_answer_to_a_text_that_the_solver_misreads_does_not_silence_its_family() {
    let misread = Run { is_auto: false, ..run("a", Unsat, 1.0) };
    assert_eq!(standings(std::slice::from_ref(&misread)).0, [Correct]);
    let adapted = Run { input: Some(Input::Adapted), ..run("a", Sat, 1.0) };
    assert_eq!(standings(&[misread, adapted]).0, [Wrong, Correct]);
}

#[test]
fn a_late_answer_is_unsolved_and_still_evidence() {
    let runs = [run("a", Sat, 11.0), run("b", Unsat, 1.0)];
    let [late, other] = &judge(&runs, None)[..] else { panic!("two solvers ran") };
    assert_eq!((late.standing_in_time(), late.par2(), other.standing), (Unsolved, Some(20.0), Disputed));
}

#[test]
fn the_median_gives_the_time_and_hides_no_flip_and_no_invalid_model() {
    let flipping = [run("a", Sat, 1.0), run("a", Sat, 2.0), run("a", Unsat, 9.0), run("b", Sat, 1.0)];
    let [a, b] = &judge(&flipping, None)[..] else { panic!("two solvers ran") };
    assert_eq!(
        (a.seconds, a.testimony.is_unstable, a.standing, a.verdict.is_disputed),
        (Some(2.0), true, Wrong, true)
    );
    assert_eq!((b.standing, b.verdict.basis), (Correct, Some(Basis::Single)));

    let invalid = Run { model_check: Some(ModelValidity::Invalid), ..run("a", Sat, 9.0) };
    let runs = [run("a", Sat, 1.0), run("a", Sat, 2.0), invalid];
    let Outcome { testimony, standing, .. } = &judge(&runs, None)[0];
    assert_eq!(
        (testimony.model_check, testimony.is_unstable, *standing),
        (Some(ModelValidity::Invalid), true, Wrong)
    );

    let runs = [run("a", Unsat, 9.0), run("a", Timeout, 10.0), run("a", Timeout, 10.0)];
    let outcome = &judge(&runs, Some(Sat))[0];
    assert_eq!((outcome.testimony.answer, outcome.seconds, outcome.standing), (Unsat, Some(10.0), Wrong));
}

#[test]
fn a_starved_run_and_one_on_a_text_that_lost_something_count_only_until_there_are_others() {
    let starved = Run { starved: true, ..run("a", Timeout, 10.0) };
    let lossy = Run { needs_refresh: true, ..run("a", Answer::Unknown, 1.0) };
    for old in [starved, lossy] {
        assert_eq!(judge(std::slice::from_ref(&old), None)[0].testimony.answer, old.result);
        let runs = [old, run("a", Sat, 3.0)];
        let [outcome] = &judge(&runs, None)[..] else { panic!("one setting ran") };
        assert_eq!((outcome.testimony.answer, outcome.runs.len()), (Sat, 1));
    }
}

#[test]
fn the_input_and_the_cpu_limit_are_part_of_a_setting() {
    let runs = [
        run("a", Sat, 1.0),
        Run { input: Some(Input::Printed), is_auto: false, started: 2.0, ..run("a", Unsat, 1.0) },
        Run { cpu_limit: Some(1.0), started: 1.0, ..run("a", Timeout, 1.0) },
    ];
    let rows: Vec<_> =
        judge(&runs, None).iter().map(|row| (row.testimony.answer, row.is_auto, row.is_current)).collect();
    assert_eq!(rows, [(Sat, true, false), (Unsat, false, true), (Timeout, true, false)]);
}

#[test]
fn each_query_has_its_own_verdict_and_one_wrong_query_makes_the_script_wrong() {
    let runs = [
        script_run("a", Mode::Plain, &[Sat, Sat, Unsat]),
        script_run("a", Mode::Separate, &[Sat, Unsat, Unsat]),
        Run { mode: Mode::First, ..run("b", Sat, 1.0) },
        script_run("c", Mode::Incremental, &[Unsat, Timeout]),
    ];
    let judged = judged(&runs, &Known { query_statuses: vec![None, Some(Unsat), None], ..Known::default() });
    let summaries: Vec<_> =
        judged.outcomes.iter().map(|outcome| (outcome.standing, outcome.correct_queries)).collect();
    assert_eq!(summaries, [(Wrong, Some(2)), (Correct, Some(3)), (Correct, None), (Wrong, Some(0))]);
    let of_first = judged.queries.iter().filter(|query| query.outcome == 0);
    let bases: Vec<_> = of_first.map(|query| query.verdict.basis.map(Basis::name)).collect();
    assert_eq!(bases, [Some("majority"), Some("status"), Some("single")]);
    let Verdict { answer, basis, .. } = judged.outcomes[0].verdict;
    assert_eq!((answer, basis), (Some(Unsat), Some(Basis::Single)));
}
