//! Quantifier profiles, statistics, and why some instances got worse.

use crate::sandbox::{Sandbox, assert_has};

const OPTIONS: &str = "(set-option :auto_config false)(set-option :smt.mbqi false)\n";

/// z3 needs the first quantifier three times and the second once.
const PROOF: &str = "(declare-fun f (Int) Int)(declare-fun g (Int) Int)\n\
    (assert (forall ((x Int)) (! (> (f x) 0) :pattern ((f x)) :qid |f is positive|)))\n\
    (assert (forall ((y Int)\n  (z Bool)) (> (g y) 0)))\n\
    (assert (< (+ (f 1) (f 2) (f 3) (g 1)) 0))\n(check-sat)\n";

const LOOP: &str = "(set-option :smt.qi.eager_threshold 1000000)(declare-fun p (Int) Bool)(declare-fun l (Int) Int)(declare-fun r (Int) Int)\n\
    (assert (forall ((x Int)) (! (=> (p x) (and (p (l x)) (p (r x)))) :pattern ((p x)))))\n(assert (p 0))\n(check-sat)\n";

#[test]
fn the_table_of_quantifiers_has_the_authors_words() {
    let sandbox = Sandbox::with_scripts(&[PROOF, "(check-sat)"]);
    let rows = sandbox
        .sql("SELECT position, line, qid, variables, variable_count, patterns FROM quantifiers ORDER BY 1");
    assert_eq!(rows, "1,2,f is positive,((x Int)),1,((f x))\n2,3,,((y Int) (z Bool)),2,");
}

#[test]
fn a_profile_counts_each_quantifier_with_or_without_a_qid() {
    let sandbox = Sandbox::with_scripts(&[PROOF.replace("\n  (z Bool)", "")]);
    for solver in ["Z3", "CVC5"] {
        let query = format!("smtquery qlang 'Extract Profile({solver}) From *'");
        let rows = sandbox.columns(&query, &["quantifier", "line", "instantiations", "matching_loop"]);
        assert_eq!(rows, "f is positive,2,3,\n#2,3,1,", "{solver}");
    }
    let pairs = sandbox.columns(
        "smtquery qlang 'Extract Profile(Z3, CVC5) From *'",
        &["old_instantiations", "new_instantiations", "change"],
    );
    assert_eq!(pairs, "3,3,0\n1,1,0");
    let joined = "SELECT q.patterns FROM profiles p JOIN quantifiers q USING (formula, position) WHERE solver = 'Z3' AND instantiations = 3";
    assert_eq!(sandbox.sql(joined), "((f x))");
    assert_eq!(sandbox.sql("SELECT count(*) FROM runs"), "0");
}

#[test]
fn a_run_that_times_out_has_a_profile_that_points_out_its_matching_loop() {
    let sandbox = Sandbox::new();
    sandbox.write("loop.smt2", format!("{OPTIONS}{LOOP}"));
    let ran = sandbox.run(&["profile", "loop.smt2", "--timeout", "2"]);
    assert_has(&ran.err, "The result of Z3 is timeout");
    assert_has(&ran.ok(), "matching loop of #1 at line 3 of loop.smt2: its body has (p (l x))");
}

#[test]
fn statistics_need_no_pattern_and_a_pattern_keeps_all_its_matches() {
    let sandbox = Sandbox::with_scripts(&[PROOF.replace("\n  (z Bool)", "")]);
    sandbox.program("chatty", "cat > /dev/null; echo 'step 5' >&2; echo 'step 7' >&2; echo unsat");
    sandbox.write(
        "data/conf/conf.yml",
        "solvers:\n  chatty: {binary: bin/chatty, stats: {step: 'step (\\d+)'}}\n",
    );
    sandbox.ok(&["solve", "--solvers", "Z3,CVC5,chatty"]);
    assert_eq!(sandbox.sql("SELECT value FROM stats WHERE statistic = 'quant-instantiations'"), "4.0");
    assert_eq!(sandbox.sql("SELECT count(*) > 3 FROM stats WHERE solver = 'CVC5'"), "true");
    assert_eq!(
        sandbox.sql("SELECT occurrence, value FROM stats WHERE statistic = 'step' ORDER BY 1"),
        "1,5.0\n2,7.0"
    );
    assert_has(&sandbox.ok(&["smtsolver", "chatty", "s:t:0.smt2", "--whole-output"]), "step 5\nstep 7");
}

#[test]
fn why_finds_the_statistic_that_sets_the_losses_apart_and_says_when_none_does() {
    let scripts = Vec::from_iter(
        (10..40).map(|number| format!("(declare-const mark{number} Bool)(assert false)(check-sat)\n")),
    );
    let sandbox = Sandbox::with_scripts(&scripts);
    let solver = |lost: &str, restarts: u32| {
        format!(
            "if grep -q 'mark.[{lost}] '; then echo 'restarts {restarts}' >&2; echo unknown; else echo 'restarts 9' >&2; echo unsat; fi"
        )
    };
    let mut configuration = String::from("solvers:\n");
    for (name, body) in
        [("old", solver("x", 9)), ("restless", solver("147", 99)), ("other", solver("147", 9))]
    {
        sandbox.program(name, &body);
        configuration +=
            &format!("  {name}: {{binary: bin/{name}, stats: {{restarts: 'restarts (\\d+)'}}}}\n");
    }
    sandbox.write("data/conf/conf.yml", configuration);
    let explained = sandbox.qlang("Extract Why(old, restless) From *");
    assert_has(&explained, "9 are slower or lost");
    assert_has(
        &explained,
        "The statistic restarts changes by a median factor of 10.00 on them, and of 1.00 on the rest.",
    );
    assert_has(
        &sandbox.qlang("Extract Why(old, other) From *"),
        "No statistic, quantifier or feature sets them apart",
    );
}

#[test]
fn quantifiers_that_share_a_qid_have_a_count_each_whatever_the_qid_holds() {
    for qid in ["same", "|a : b|"] {
        let axiom = |function| {
            format!(
                "(assert (forall ((x Int)) (! (> ({function} x) 0) :pattern (({function} x)) :qid {qid})))\n"
            )
        };
        let start = "(set-option :smt.qi.profile_freq 1)(declare-fun f (Int) Int)(declare-fun g (Int) Int)\n";
        let goal = "(assert (< (+ (g 1) (g 2) (g 3) (g 4) (f 1)) 0))(check-sat)";
        let sandbox = Sandbox::new();
        sandbox.write("a.smt2", format!("{OPTIONS}{start}{}{}{goal}", axiom("f"), axiom("g")));
        let rows = sandbox.columns("smtquery profile a.smt2", &["quantifier", "line", "instantiations"]);
        assert_eq!(rows, format!("{0},4,4\n{0},3,1", qid.trim_matches('|')));
    }
}

#[test]
fn a_solver_that_is_defined_and_named_is_not_compared_with_itself() {
    let sandbox = Sandbox::new();
    sandbox.write("a.smt2", PROOF.replace("\n  (z Bool)", ""));
    assert_eq!(sandbox.columns("smtquery profile a.smt2 --solver x=z3 --solvers x", &["solver"]), "x\nx");
}
