//! Options that hold whatever a script says, and one solver before and after a transformation.

use crate::sandbox::{Sandbox, assert_has, script};

/// z3 refutes it only with model-based instantiation.
const NEEDS_MBQI: &str =
    "(set-option :auto_config false)(set-option :SMT.MBQI false)(declare-fun f (Int) Int)
    (assert (forall ((x Int)) (! (< (f x) 0) :pattern ((f (f (f x)))))))
    (assert (forall ((x Int)) (! (> (f x) 0) :pattern ((f (f (f x)))))))(check-sat)";

#[test]
fn an_option_that_is_set_or_varied_wins_over_the_script() {
    let sandbox = Sandbox::with_scripts(&[NEEDS_MBQI]);
    sandbox.shell("smtquery solve --solvers Z3; smtquery solve --solvers Z3 --vary smt.mbqi=true,false").ok();
    let results = "SELECT solver, result FROM runs ORDER BY 1";
    let expected = "Z3,unknown\nZ3+smt.mbqi=false,unknown\nZ3+smt.mbqi=true,unsat";
    assert_eq!(sandbox.sql(results), expected);
    assert_eq!(sandbox.columns("smtquery diff Z3 z3+smt.mbqi=true", &["gained"]), "1");
    assert_has(
        &sandbox.shell("smtquery qlang --set smt.mbqi=true 'Extract Count From * Where isUNSAT(Z3)'").ok(),
        "1 of 1",
    );
    assert_eq!(sandbox.sql(results), expected);
    assert_eq!(sandbox.ok(&["smtsolver", "Z3", "s:t:0.smt2", "--set", "smt.mbqi=true"]), "unsat\n");
    sandbox.shell("smtquery solve --solvers Z3 --set smt.mbqy=true").fails(2, "refuses its setting");
    sandbox.shell("smtquery solve --solvers Z3 --set smt.mbqi").fails(2, "OPTION=VALUE");
}

#[test]
fn each_command_that_runs_a_solver_takes_its_definition() {
    let sandbox = Sandbox::with_terms(&["(= x y)"]);
    assert_has(&sandbox.ok(&["smtsolver", "mine", "s:t:0.smt2", "--solver", "mine=z3"]), "sat\n");
    sandbox.write(
        "a.smt2",
        "(declare-const p Bool)(declare-const q Bool)(assert q)(assert (and p (not p)))(check-sat)",
    );
    let small = sandbox.ok(&["shrink", "a.smt2", "--while", "isUNSAT(mine)", "--solver", "mine=z3"]);
    assert!(small.contains("assert") && !small.contains(" q"), "{small}");
}

#[test]
fn a_transformation_is_compared_in_heats_and_answers_for_what_it_turns() {
    let files = ["(and (= x \"a\") (= x \"b\"))", "(= x \"a\")"];
    let sandbox = Sandbox::with_scripts(&files.map(|term| format!("; by hand\n{}", script(term))));
    sandbox.program("merge", "sed 's/\"b\"/\"a\"/'");
    sandbox.write("data/conf/conf.yml", "programs:\n  merge: {binary: bin/merge}\n");
    let diff = "smtquery diff Z3 --apply 'External(merge)'";
    let listed =
        sandbox.columns(&format!("{diff} --list"), &["change", "instance", "old_result", "new_result"]);
    assert_eq!(listed, "flipped,s:t:0.smt2,unsat,sat");
    assert_eq!(
        sandbox.sql("SELECT input, count(*), count(DISTINCT heat), count(heat) FROM runs GROUP BY 1"),
        "printed,4,2,4"
    );
    assert_has(&sandbox.shell(diff).ok(), "The transformation changes 1 answer.");
    assert_has(
        &sandbox.shell(&format!("{diff} --no-solve")).ok(),
        "From Z3 to Z3 after External on 2 instances: 0 wrong, 1 flipped",
    );
    sandbox.shell(&format!("{diff} --fail-on wrong")).fails(4, "flipped");
    assert_eq!(sandbox.sql("SELECT count(*) FROM runs"), "4");
}

fn trial(sandbox: &Sandbox, solver: &str, number: usize) -> String {
    let command =
        sandbox.columns(&format!("smtquery qlang 'Extract Trial({solver}, {number}) From *'"), &["command"]);
    command + &sandbox.read(&format!("output/trial-{number}/s/t/0.smt2"))
}

#[test]
fn each_trial_has_a_change_that_reaches_its_solver() {
    let assertions = String::from_iter((0..20).map(|bound| format!("(assert (> x {bound}))")));
    let sandbox = Sandbox::with_scripts(&[format!("(declare-const x Int){assertions}(check-sat)")]);
    let bounds = |text: String| {
        Vec::from_iter(
            text.split("(assert ").skip(1).map(|rest| rest.split(' ').nth(2).unwrap()[..2].to_owned()),
        )
    };
    let as_written = bounds(assertions);
    for number in [2, 3] {
        assert_ne!(bounds(trial(&sandbox, "CVC5", number)), as_written);
        assert_eq!(bounds(trial(&sandbox, "Z3", number)), as_written);
    }
    assert_has(&trial(&sandbox, "Z3", 3), "fp.spacer.random_seed=3");

    let sandbox = Sandbox::with_scripts(&["(set-logic QF_UF)(check-sat)(reset)(set-logic QF_UF)(check-sat)"]);
    sandbox.program("yices-smt2", "[ \"$1\" = --version ] && echo 'Yices 2.6.4' || echo sat");
    assert_eq!(trial(&sandbox, "Yices", 3).matches("(set-option :random-seed 3)").count(), 2);
    assert_has(&trial(&sandbox, "Z3", 1), "smt.random_seed=1");
}

#[test]
fn where_no_change_reaches_the_solver_there_is_one_trial() {
    let sandbox = Sandbox::with_terms(&["(= x y)"]);
    let stability = "smtquery qlang 'Extract Stability(CVC5) From *'";
    for _ in 0..2 {
        assert_eq!(sandbox.columns(stability, &["stability", "trials"]), "stable,1");
        assert_eq!(sandbox.sql("SELECT perturbation FROM trials"), "none");
    }
    assert_has(&sandbox.shell(stability).err, "Nothing that we can change reaches CVC5 on 1 instance");
}

#[test]
fn a_boolean_option_is_spelt_as_cvc5_takes_it() {
    let sandbox = Sandbox::with_terms(&["(= x y)"]);
    sandbox.shell("smtquery solve --solvers CVC5 --vary cegqi=true,false").ok();
    assert_eq!(
        sandbox.sql("SELECT solver, result FROM runs ORDER BY 1"),
        "CVC5+cegqi=false,sat\nCVC5+cegqi=true,sat"
    );
}
