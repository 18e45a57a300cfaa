use super::*;
use crate::Answer::{Sat, Timeout, Unsat};

fn run(solver: &str, result: Answer, seconds: f64) -> Run {
    Run {
        solver: solver.into(),
        version: "1".into(),
        input: Some(Input::Original),
        result,
        seconds: Some(seconds),
        time_limit: Some(10.0),
        ..Run::default()
    }
}

fn with_status(status: Answer) -> Known {
    Known { status: Some(status), ..Known::default() }
}

#[test]
fn the_status_overrules_a_vote_and_yields_to_a_model() {
    let lone = [run("a", Sat, 1.0)];
    let outcome = &judge(&lone, &with_status(Unsat))[0];
    assert_eq!((outcome.verdict, outcome.basis, outcome.wrong), (Some(Unsat), Some(Basis::Status), true));
    assert_eq!((outcome.verdict_without_status, outcome.par2), (Some(Sat), Some(20.0)));
    assert_eq!(judge(&lone, &with_status(Sat))[0].basis, Some(Basis::Single));
    assert_eq!(judge(&[run("a", Timeout, 10.0)], &with_status(Sat))[0].basis, Some(Basis::Status));

    let proven = [Run { model_check: Some(ModelValidity::Valid), ..run("a", Sat, 1.0) }];
    let outcome = &judge(&proven, &with_status(Unsat))[0];
    assert_eq!((outcome.verdict, outcome.basis, outcome.correct), (Some(Sat), Some(Basis::Model), true));
}

#[test]
fn the_median_gives_the_time_and_hides_no_flip_and_no_invalid_model() {
    let flipping = [run("a", Sat, 1.0), run("a", Sat, 2.0), run("a", Unsat, 9.0), run("b", Sat, 1.0)];
    let [a, b] = &judge(&flipping, &Known::default())[..] else { panic!("two solvers ran") };
    assert_eq!((a.seconds, a.unstable, a.wrong, a.correct, a.disputed), (Some(2.0), true, true, false, true));
    assert_eq!((b.correct, b.basis), (true, Some(Basis::Single)));

    let invalid = Run { model_check: Some(ModelValidity::Invalid), ..run("a", Sat, 9.0) };
    let runs = [run("a", Sat, 1.0), run("a", Sat, 2.0), invalid];
    let outcome = &judge(&runs, &Known::default())[0];
    assert_eq!(
        (outcome.model_check, outcome.unstable, outcome.wrong),
        (Some(ModelValidity::Invalid), true, true)
    );

    let runs = [run("a", Unsat, 9.0), run("a", Timeout, 10.0), run("a", Timeout, 10.0)];
    let outcome = &judge(&runs, &with_status(Sat))[0];
    assert_eq!((outcome.result, outcome.seconds, outcome.wrong), (Unsat, Some(10.0), true));
}

#[test]
fn starved_and_refreshed_runs_count_only_until_there_are_others() {
    let starved = Run { starved: true, ..run("a", Timeout, 10.0) };
    let earlier = Run { input: Some(Input::Earlier), needs_refresh: true, ..run("a", Answer::Unknown, 1.0) };
    for old in [starved, earlier] {
        assert_eq!(judge(std::slice::from_ref(&old), &Known::default())[0].result, old.result);
        let runs = [old, run("a", Sat, 3.0)];
        let [outcome] = &judge(&runs, &Known::default())[..] else { panic!("one setting ran") };
        assert_eq!((outcome.result, outcome.repetitions, outcome.input), (Sat, 1, Some(Input::Original)));
    }
}

#[test]
fn the_input_and_the_cpu_limit_are_part_of_a_setting() {
    let runs = [
        run("a", Sat, 1.0),
        Run { input: Some(Input::Printed), started: 2.0, ..run("a", Unsat, 1.0) },
        Run { cpu_limit: Some(1.0), started: 1.0, ..run("a", Timeout, 1.0) },
    ];
    let outcomes = judge(&runs, &Known::default());
    let rows: Vec<_> = outcomes.iter().map(|row| (row.result, row.is_auto, row.is_current)).collect();
    assert_eq!(rows, [(Unsat, false, true), (Sat, true, false), (Timeout, true, false)]);
}
