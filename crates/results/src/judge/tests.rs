use std::collections::BTreeMap;

use super::Standing::{Correct, Disputed, Unsolved, Wrong};
use super::*;
use crate::Answer::{Sat, Timeout, Unsat};
use crate::{Answer, Build, Input, InputChoice, Local, Member, ModelValidity, Origin, QueryRun, Setting};

fn run(solver: &str, result: Answer, seconds: f64) -> Run {
    let setting = Setting { build: Build("1".into()), ..Setting::default() };
    Run {
        solver: solver.into(),
        origin: Origin::Local(Local::of(setting, Input::Original).into()),
        result,
        seconds: Some(seconds),
        time_limit: Some(10.0),
        ..Run::default()
    }
}

fn changed(mut run: Run, change: impl FnOnce(&mut Local)) -> Run {
    let Origin::Local(local) = &mut run.origin else { panic!("the run is imported") };
    change(local);
    run
}

fn forced(input: Input, run: Run) -> Run {
    changed(run, |local| {
        local.input = input;
        local.setting.feeding.input = InputChoice::Forced(input);
    })
}

fn with_model(check: ModelValidity, mut run: Run) -> Run {
    run.evidence.models.check = Some(check);
    run
}

fn script_run(solver: &str, purpose: Purpose, answers: &[Answer]) -> Run {
    let query = |(&result, query)| QueryRun { query, result, seconds: 1.0, ..QueryRun::default() };
    let queries = Answers::ByQuery(answers.iter().zip(1..).map(query).collect());
    let run = Run { purpose, answers: queries, ..run(solver, answers[answers.len() - 1], 3.0) };
    changed(run, |local| local.query_count = 3)
}

fn judged<'a>(runs: &'a [Run], known: &Known) -> Judged<'a> {
    let members = runs.iter().map(|run| Member {
        solver: &run.solver,
        build: run.setting().map(|setting| &setting.build),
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
    (outcomes.iter().map(|outcome| outcome.judgement.standing()).collect(), outcomes[0].verdict.basis)
}

#[test]
fn the_status_overrules_a_vote_and_yields_to_a_model() {
    let lone = [run("a", Sat, 1.0)];
    let outcome = &judge(&lone, Some(Unsat))[0];
    assert_eq!(
        (outcome.verdict.answer, outcome.verdict.basis, outcome.judgement.standing()),
        (Some(Unsat), Some(Basis::Status), Wrong)
    );
    assert_eq!((outcome.verdict.without_status, outcome.row().par2), (Some(Sat), Some(20.0)));
    assert_eq!(judge(&lone, Some(Sat))[0].verdict.basis, Some(Basis::Single));
    assert_eq!(judge(&[run("a", Timeout, 10.0)], Some(Sat))[0].verdict.basis, Some(Basis::Status));

    let proven = [with_model(ModelValidity::Valid, run("a", Sat, 1.0))];
    let outcome = &judge(&proven, Some(Unsat))[0];
    assert_eq!(
        (outcome.verdict.answer, outcome.verdict.basis, outcome.judgement.standing()),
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
    let misread = forced(Input::Original, run("a", Unsat, 1.0));
    assert_eq!(standings(std::slice::from_ref(&misread)).0, [Correct]);
    let adapted = changed(run("a", Sat, 1.0), |local| local.input = Input::Adapted);
    assert_eq!(standings(&[misread, adapted]).0, [Wrong, Correct]);
}

#[test]
fn a_late_answer_is_unsolved_and_still_evidence() {
    let runs = [run("a", Sat, 11.0), run("b", Unsat, 1.0)];
    let [late, other] = &judge(&runs, None)[..] else { panic!("two solvers ran") };
    let OutcomeRow { worth, par2, .. } = late.row();
    assert_eq!(
        (worth.standing, worth.reason, worth.correct, par2),
        (Unsolved, Some("late"), false, Some(20.0))
    );
    assert_eq!(other.judgement, Judgement::Disputed);
}

#[test]
fn the_median_gives_the_time_and_hides_no_flip_and_no_invalid_model() {
    let flipping = [run("a", Sat, 1.0), run("a", Sat, 2.0), run("a", Unsat, 9.0), run("b", Sat, 1.0)];
    let [a, b] = &judge(&flipping, None)[..] else { panic!("two solvers ran") };
    assert_eq!(
        (a.row().seconds, a.is_unstable, a.judgement, a.verdict.is_disputed),
        (Some(2.0), true, Judgement::AgainstItself, true)
    );
    assert_eq!((b.judgement.standing(), b.verdict.basis), (Correct, Some(Basis::Single)));

    let invalid = with_model(ModelValidity::Invalid, run("a", Sat, 9.0));
    let runs = [run("a", Sat, 1.0), run("a", Sat, 2.0), invalid];
    let row = judge(&runs, None)[0].row();
    assert_eq!(
        (row.model_check, row.unstable, row.judgement),
        (Some(ModelValidity::Invalid), true, Judgement::InvalidModel)
    );

    let runs = [run("a", Unsat, 9.0), run("a", Timeout, 10.0), run("a", Timeout, 10.0)];
    let outcome = &judge(&runs, Some(Sat))[0];
    assert_eq!(
        (outcome.result, outcome.row().seconds, outcome.judgement.standing()),
        (Unsat, Some(10.0), Wrong)
    );
}

#[test]
fn a_starved_run_counts_only_until_there_is_another() {
    let starved = changed(run("a", Timeout, 10.0), |local| local.has_starved = true);
    assert_eq!(judge(std::slice::from_ref(&starved), None)[0].result, Timeout);
    let runs = [starved, run("a", Sat, 3.0)];
    let [outcome] = &judge(&runs, None)[..] else { panic!("one setting ran") };
    assert_eq!((outcome.result, outcome.repetitions.runs.len()), (Sat, 1));
}

#[test]
fn the_input_and_the_cpu_limit_are_part_of_a_setting() {
    let runs = [
        run("a", Sat, 1.0),
        Run { started: 2.0, ..forced(Input::Printed, run("a", Unsat, 1.0)) },
        Run { started: 1.0, ..changed(run("a", Timeout, 1.0), |local| local.setting.cpu_limit = Some(1.0)) },
    ];
    let rows: Vec<_> = judge(&runs, None)
        .iter()
        .map(|row| (row.result, row.repetitions.is_auto, row.repetitions.is_current))
        .collect();
    assert_eq!(rows, [(Sat, true, false), (Unsat, false, false), (Timeout, true, true)]);
}

#[test]
fn each_query_has_its_own_verdict_and_one_wrong_query_makes_the_script_wrong() {
    let runs = [
        script_run("a", Purpose::PLAIN, &[Sat, Sat, Unsat]),
        script_run("a", Purpose::SEPARATE, &[Sat, Unsat, Unsat]),
        changed(script_run("b", Purpose::PLAIN, &[Sat]), |local| local.is_partial = true),
        script_run("c", Purpose::INCREMENTAL, &[Unsat, Timeout]),
    ];
    let judged = judged(&runs, &Known { query_statuses: vec![None, Some(Unsat), None], ..Known::default() });
    let summaries: Vec<_> = judged
        .outcomes
        .iter()
        .map(|outcome| (outcome.judgement.standing(), outcome.correct_queries))
        .collect();
    assert_eq!(summaries, [(Wrong, 2), (Correct, 3), (Unsolved, 1), (Wrong, 0)]);
    let of_first = judged.queries.iter().filter(|query| query.outcome == 0);
    let bases: Vec<_> =
        of_first.map(|query| judged.verdicts[query.position].basis.map(Basis::name)).collect();
    assert_eq!(bases, [Some("majority"), Some("status"), Some("single")]);
    let Verdict { answer, basis, .. } = judged.outcomes[0].verdict;
    assert_eq!((answer, basis), (Some(Unsat), Some(Basis::Single)));
}
