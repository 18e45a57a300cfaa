//! Who is right, who checks a model, and under which limit solvers are compared.

use crate::sandbox::{Sandbox, assert_has, script};

#[test]
fn a_lone_solver_that_contradicts_the_status_is_wrong() {
    let sandbox = Sandbox::with_scripts(&[format!("(set-info :status sat)\n{}", script("(= x y)"))]);
    sandbox.fakes(&[("mine", "echo unsat")]);
    let query = "Select File From * Where isWrong(mine) And contradictsStatus";
    assert_eq!(sandbox.ok(&["qlang", query, "--solvers", "mine"]), "0.smt2\n");
    assert_eq!(sandbox.sql("SELECT verdict, basis FROM verdicts"), "sat,status");
}

#[test]
fn a_solver_that_flips_is_wrong_and_unstable() {
    let sandbox = Sandbox::with_terms(&["(= x y)"]);
    sandbox.fakes(&[("mine", "if [ -e ran ]; then echo sat; else touch ran; echo unsat; fi")]);
    sandbox.ok(&["solve", "--solvers", "mine", "--repeat", "3", "--jobs", "1"]);
    assert_eq!(sandbox.sql("SELECT wrong, correct, unstable FROM results"), "true,false,true");
}

#[test]
fn an_answer_stands_when_a_signal_follows_it_and_the_signal_shows() {
    let sandbox = Sandbox::with_terms(&["(distinct x x)"]);
    sandbox.fakes(&[("mine", "echo unsat; kill -SEGV $$")]);
    let found =
        sandbox.ok(&["qlang", "Extract Discrepancies From *", "--solvers", "mine", "--format", "csv"]);
    assert!(found.contains("mine,crash,1,") && found.contains("SIGSEGV"), "{found}");
    assert_eq!(sandbox.sql("SELECT result, signal, output LIKE '%SIGSEGV%' FROM runs"), "unsat,11,true");
}

#[test]
fn only_a_chosen_solver_or_a_verifier_checks_a_model_and_unchecked_ones_are_counted() {
    let quantified =
        "(set-logic LIA)(declare-const n Int)(assert (forall ((m Int)) (=> (> m n) (> m 3))))(check-sat)";
    let sandbox = Sandbox::with_scripts(&[quantified]);
    sandbox.fakes(&[("naysayer", "echo unsat")]);
    let latest =
        "SELECT model_check, model_checker FROM runs WHERE solver = 'Z3' ORDER BY started DESC LIMIT 1";
    assert_has(
        &sandbox.run(&["solve", "--solvers", "Z3"]).err,
        "1 model went unchecked: the formula has quantifiers",
    );
    assert_eq!(sandbox.sql(latest), "undecided,");
    sandbox.ok(&["solve", "--solvers", "Z3,CVC5", "--rerun"]);
    assert_eq!(sandbox.sql(latest), "valid,CVC5");
    sandbox.write("data/conf/conf.yml", "verifiers: [cvc5]\n");
    sandbox.ok(&["solve", "--solvers", "Z3", "--rerun"]);
    assert_eq!(sandbox.sql(latest), "valid,CVC5");
}

#[test]
fn a_false_model_of_functions_and_sort_elements_is_wrong() {
    let script = "(set-logic QF_UF)(declare-sort U 0)(declare-fun f (U) U)(declare-const a U)(assert (distinct (f a) a))(check-sat)";
    let sandbox = Sandbox::with_scripts(&[script]);
    sandbox.fakes(&[(
        "liar",
        "echo sat; echo '((define-fun a () U U!val!0) (define-fun f ((x U)) U U!val!0))'",
    )]);
    sandbox.ok(&["solve", "--solvers", "liar,Z3,CVC5"]);
    let checks = "SELECT solver, model_check, wrong FROM results ORDER BY 1";
    assert_eq!(sandbox.sql(checks), "CVC5,valid,false\nZ3,valid,false\nliar,invalid,true");
}

/// `a@long` ran for at most 100 s and `b@short` for at most 10 s, on two instances.
fn under_two_limits() -> Sandbox {
    let sandbox = Sandbox::with_terms(&["(= x y)", "(= x \"a\")"]);
    sandbox.write("long.csv", "instance,solver,result,seconds\ns:t:0.smt2,a,sat,50\ns:t:1.smt2,a,sat,4\n");
    sandbox
        .write("short.csv", "instance,solver,result,seconds\ns:t:0.smt2,b,timeout,10\ns:t:1.smt2,b,sat,1\n");
    sandbox.shell("smtquery import long.csv --timeout 100; smtquery import short.csv --timeout 10").ok();
    sandbox
}

#[test]
fn all_solvers_of_a_table_stand_under_one_limit() {
    let sandbox = under_two_limits();
    let table = |flags: &str| {
        sandbox
            .shell(&format!("smtquery qlang 'Extract ResultsTable From *' --no-solve --format csv {flags}"))
    };
    let smallest = table("");
    assert_has(&smallest.err, "time limit of 10 s");
    assert_has(&smallest.out, "a@long,1,0,0,1,0,0,0,14.0,24.0,0,1\nb@short,1,0,0,1,0,0,0,11.0,21.0,0,1\n");
    assert_has(
        &table("--timeout 2").out,
        "a@long,0,0,0,2,0,0,0,4.0,8.0,0,0\nb@short,1,0,0,1,0,0,1,3.0,5.0,0,1\n",
    );
    // Nobody knows what `b` would have done in 60 s.
    let longer = table("--timeout 60");
    assert_has(&longer.err, "Left out 1 instance without a result of b@short");
    assert_has(&longer.out, "a@long,1,0,0,0,0,0,0,4.0,4.0,0,1\n");
    assert_eq!(
        sandbox.ok(&["qlang", "--no-solve", "--timeout", "10", "Select File From * Where isSAT(a@long)"]),
        "1.smt2\n"
    );
}

#[test]
fn forget_asks_and_then_removes_only_the_named_runs() {
    let sandbox = under_two_limits();
    sandbox.ok(&["solve", "--solvers", "Bounded"]);
    let left = || sandbox.sql("SELECT solver, count(*) FROM results GROUP BY 1 ORDER BY 1");
    let before = left();
    sandbox.run(&["forget", "--solvers", "a@long"]).fails(1, "Remove 2 runs of a@long?");
    sandbox.shell("echo n | smtquery forget --solvers a@long").fails(1, "--yes");
    sandbox.run(&["forget", "--solvers", "a@lung", "--yes"]).fails(2, "`a@long`");
    assert_eq!(left(), before);
    assert_eq!(
        sandbox.shell("echo y | smtquery forget --solvers a@long --where 'literal_chars > 0'").ok(),
        "1 run removed\n"
    );
    assert_eq!(sandbox.ok(&["forget", "--solvers", "bounded", "--yes"]), "2 runs removed\n");
    assert_eq!(left(), "a@long,1\nb@short,2");
}
