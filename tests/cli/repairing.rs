//! `repair`, `Repairs`, and one query of a script.

use crate::sandbox::{Sandbox, assert_has};

/// Its trigger never occurs in the goal, so z3 proves it only with `smt.mbqi`.
const UNTRIGGERED: &str = "(set-option :auto_config false)\n(set-option :smt.mbqi false)\n\
    (declare-fun f (Int) Int)(declare-fun t (Int) Bool)(declare-const a Int)\n\
    (assert (forall ((x Int)) (! (> (f x) 0) :pattern ((t x)) :qid positive)))\n(assert (< (f a) 0))\n(check-sat)\n";

/// The axiom on line 3 feeds itself, and no proof needs it.
const LOOPING: &str = "(set-option :auto_config false)(set-option :smt.mbqi false)\n\
    (declare-fun f (Int) Int)(declare-fun g (Int) Int)(declare-const a Int)\n\
    (assert (forall ((x Int)) (! (> (f x) (f (g x))) :pattern ((f x)) :qid loop)))\n\
    (assert (forall ((x Int)) (! (> (f x) 0) :pattern ((f x)) :qid positive)))\n(assert (< (f a) 0))\n(check-sat)\n";

/// z3, but it gives up at once on each script for which the shell finds `condition` true. It still gives cores, proofs and profiles.
fn picky(sandbox: &Sandbox, condition: &str) {
    let body = format!(
        r#"case "$*" in *version*|*profile*) exec z3 "$@" ;; esac
script=$(cat); has() {{ printf %s "$script" | grep -q -e "$1"; }}
if ! has 'produce-unsat\|produce-proofs' && {condition}; then echo unknown; else printf %s "$script" | z3 "$@"; fi"#
    );
    sandbox.program("picky", &body);
}

fn first_repair(sandbox: &Sandbox, arguments: &str) -> String {
    let columns = ["kind", "repair", "line", "qid", "before", "after"];
    let table =
        sandbox.columns(&format!("smtquery repair {arguments} --timeout 2 --out mended.smt2"), &columns);
    table.lines().next().unwrap_or_default().into()
}

#[test]
fn an_option_mends_a_proof_in_the_authors_words() {
    let sandbox = Sandbox::new();
    sandbox.write("proof.smt2", UNTRIGGERED);
    assert_eq!(first_repair(&sandbox, "proof.smt2"), "option,set smt.mbqi=true,,,0,30");
    assert_eq!(sandbox.read("mended.smt2"), UNTRIGGERED.replace("mbqi false", "mbqi true"));
    assert_has(&sandbox.ok(&["repair", "mended.smt2"]), "No trial fails, so there is nothing to repair.");
    sandbox.run(&["repair", "proof.smt2", "--out", "proof.smt2"]).fails(1, "--force");
}

#[test]
fn a_busy_axiom_that_is_in_no_core_is_left_out() {
    let sandbox = Sandbox::new();
    sandbox.write("proof.smt2", LOOPING);
    picky(&sandbox, "has ':qid loop'");
    assert_eq!(
        first_repair(&sandbox, "proof.smt2 --solver new=bin/picky"),
        "axioms,leave out 1 assertion,3,loop,0,30"
    );
    let without =
        LOOPING.lines().map(|line| if line.contains("loop") { "\n".into() } else { format!("{line}\n") });
    assert_eq!(sandbox.read("mended.smt2"), String::from_iter(without));
}

#[test]
fn an_instance_from_the_old_solvers_proof_mends_a_lost_one() {
    let sandbox = Sandbox::new();
    sandbox.write("proof.smt2", UNTRIGGERED.replace("(t x)", "(f x)"));
    picky(&sandbox, "has :qid && ! has '(let'");
    assert_eq!(
        first_repair(&sandbox, "proof.smt2 --solver new=bin/picky --old z3"),
        "instances,add 1 instance,4,positive,0,30"
    );
    assert_has(&sandbox.read("mended.smt2"), "\n(assert (let ((x a)) (> (f x) 0)))(check-sat)\n");
}

#[test]
fn keeping_the_core_comes_last_and_a_failure_says_what_was_tried() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "proof.smt2",
        "(declare-const a Int)(declare-const b Int)\n(assert (> b 77))\n(assert (< a a))\n(check-sat)\n",
    );
    picky(&sandbox, "has ' 77)'");
    assert_eq!(
        first_repair(&sandbox, "proof.smt2 --solver new=bin/picky"),
        "cores,keep 1 of 2 assertions,3,,0,30"
    );
    picky(&sandbox, "has '(< '");
    let ran = sandbox.run(&["repair", "proof.smt2", "--solver", "new=bin/picky", "--out", "other.smt2"]);
    for part in ["Nothing that was tried helps", "an option", "only the cores"] {
        assert_has(&ran.out, part);
    }
    ran.fails(3, "other.smt2 is not written");
    sandbox.write("sat.smt2", "(check-sat)");
    assert_has(&sandbox.ok(&["repair", "sat.smt2"]), "says sat");
}

#[test]
fn repairs_names_the_change_that_mends_most_and_what_it_breaks() {
    let holding = "(declare-const a Int)(assert (< a a 77))(check-sat)";
    let sandbox = Sandbox::with_scripts(&[UNTRIGGERED, &UNTRIGGERED.replace("(f a)", "(f 1)"), holding]);
    picky(&sandbox, "has ' 77)' && has 'mbqi true'");
    let said =
        sandbox.ok(&["qlang", "Extract Repairs(new) From *", "--solver", "new=bin/picky", "--timeout", "2"]);
    assert_has(&said, "A repair makes 2 of 2 failed proofs stable.");
    assert_has(&said, "set smt.mbqi=true. It mends 2, and breaks 1 of the 1 that never failed.");
    assert_has(&said, "s:t:2.smt2");
}

/// The first query is open. The second has one instance of `positive`, and the third one of `small`.
const SCRIPT: &str = "(set-option :auto_config false)(set-option :smt.mbqi false)\n\
    (declare-fun f (Int) Int)(declare-fun g (Int) Int)(declare-const a Int)\n\
    (assert (forall ((x Int)) (! (> (f x) 0) :pattern ((f x)) :qid positive)))\n\
    (assert (forall ((x Int)) (! (< (g x) 0) :pattern ((g x)) :qid small)))\n(check-sat)\n\
    (push)(assert (< (f a) 0))(check-sat)(pop)\n(push)(assert (> (g a) 0))(check-sat)(pop)\n(check-sat)\n";

#[test]
fn one_query_of_a_script_has_its_own_profile_core_and_stability() {
    let sandbox = Sandbox::with_scripts(&[SCRIPT]);
    sandbox.write("script.smt2", SCRIPT);
    let profile = |more: &str| {
        sandbox.columns(
            &format!("smtquery profile script.smt2 {more}"),
            &["quantifier", "line", "instantiations"],
        )
    };
    assert_eq!(profile("--query 2"), "positive,3,1");
    // Among these are shuffles that swap the two axioms.
    for trial in ["", "--trial 1", "--trial 2", "--trial 4", "--trial 7", "--trial 10"] {
        assert_eq!(profile(&format!("--query 3 {trial}")), "small,4,1", "{trial}");
    }
    let core = sandbox.run(&["core", "script.smt2", "--query", "3"]);
    assert_has(&core.err, "The core of query 3 has 2 of 3 assertions, at lines 4, 7");
    assert_eq!(core.ok().matches("(check-sat)").count(), 1);
    sandbox.run(&["core", "script.smt2", "--query", "5"]).fails(2, "has 4 queries");

    let stability = |query: &str| {
        sandbox.columns(
            &format!("smtquery qlang 'Extract Stability(Z3) From *' --trials 3 {query}"),
            &["stability"],
        )
    };
    assert_eq!(["", "--query 1", "--query 3"].map(stability), ["unsolved", "unsolved", "stable"]);
    sandbox
        .run(&["qlang", "Extract Stability(Z3) From *", "--trials", "3", "--query", "5"])
        .fails(3, "it has 4 queries");
    assert_has(&sandbox.ok(&["repair", "script.smt2"]), "No trial fails");
}

#[test]
fn shrinking_one_query_keeps_the_history_that_it_needs() {
    let sandbox = Sandbox::new();
    sandbox.write("script.smt2", SCRIPT);
    let small = sandbox.ok(&["shrink", "script.smt2", "--query", "3", "--while", "isUNSAT(Z3)"]);
    assert!(
        small.contains("small") && !small.contains("positive") && small.matches("check-sat").count() == 1,
        "{small}"
    );

    // It says sat to each query but the first.
    sandbox.program("tired", r#"grep -o 'check-sat\|smtquery-last-query' "$1" | awk '/smtquery/ { print; next } { print n++ ? "sat" : "unknown" }'"#);
    let small = sandbox.ok(&["shrink", "script.smt2", "--query", "3", "--command", "bin/tired"]);
    assert!(small.matches("check-sat").count() == 2 && !small.contains("forall"), "{small}");
}
