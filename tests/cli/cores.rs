//! Cores: what they hold, how they are checked, and the scripts that are cut from them.

use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use crate::sandbox::{Sandbox, assert_has};

const PROOF: &str = "(set-logic QF_LIA)\n(declare-const a Int)\n(declare-const idle Int)\n(assert (> idle 3))\n\
                     (assert (! (> a 0) :named positive))\n(assert (< a 0))\n(check-sat)\n";

#[test]
fn a_core_has_lines_and_names_and_another_family_confirms_it() {
    let sandbox = Sandbox::with_scripts(&[PROOF, "(set-logic QF_LIA)(check-sat)"]);
    let columns = ["solver", "line", "assertion_name", "core_check", "checker"];
    let rows = sandbox.columns("smtquery qlang 'Extract Core From *' --solvers Z3,CVC5", &columns);
    assert_eq!(
        rows,
        "Z3,5,positive,confirmed,CVC5\nZ3,6,,confirmed,CVC5\nCVC5,5,positive,confirmed,Z3\nCVC5,6,,confirmed,Z3"
    );
    assert_eq!(sandbox.sql("SELECT basis FROM verdicts WHERE verdict = 'unsat'"), "core");
    let joined = "SELECT a.line, a.assertion_name FROM cores c JOIN assertions a ON a.formula = c.formula AND a.position = c.assertion WHERE solver = 'Z3' ORDER BY 1";
    assert_eq!(sandbox.sql(joined), "5,positive\n6,");
    assert_eq!(
        sandbox.sql("SELECT (SELECT count(*) FROM runs), (SELECT count(*) FROM side_runs) AS aside"),
        "4,2"
    );
}

#[test]
fn each_unsat_query_of_a_script_has_a_core_with_its_assumptions() {
    let script = "(set-logic QF_UF)\n(declare-const p Bool)\n(declare-const q Bool)\n(assert p)\n(check-sat)\n\
                  (check-sat-assuming (q (not p)))\n(push 1)\n(assert (and q (not q)))\n(check-sat)\n(pop 1)\n";
    let sandbox = Sandbox::with_scripts(&[script]);
    for solver in ["Z3", "CVC5"] {
        let rows = sandbox.columns(
            &format!("smtquery qlang 'Extract Core({solver}) From *'"),
            &["query", "line", "assertion_name"],
        );
        assert_eq!(rows, "2,4,\n2,6,(not p)\n3,8,", "{solver}");
    }
    assert_eq!(sandbox.qlang("Select Name From * Apply Core(Z3)"), "s:t:0-2.smt2\ns:t:0-3.smt2\n");
}

#[test]
fn a_core_counts_once_beside_trials() {
    let sandbox = Sandbox::with_scripts(&[PROOF]);
    let solving = sandbox.run(&["solve", "--solvers", "Z3", "--check-unsat", "--trials", "1"]);
    assert_has(&solving.err, "1 core: 1 confirmed");
}

#[test]
fn a_false_core_is_refuted_and_the_answer_stays_correct() {
    let sandbox = Sandbox::with_scripts(&[PROOF]);
    sandbox.fakes(&[("sloppy", "z3 -in | sed '/smtquery-.*smtquery-/s/.*/(positive)/'")]);
    assert_has(
        &sandbox.run(&["solve", "--solvers", "sloppy", "--check-unsat"]).err,
        "1 core: 0 confirmed, 1 refuted",
    );
    assert_eq!(sandbox.sql("SELECT standing, basis FROM outcomes"), "correct,single");
    assert_eq!(
        sandbox.columns("smtquery qlang 'Extract Discrepancies From *' --solvers sloppy", &["fault"]),
        "refuted core"
    );
    assert_eq!(sandbox.shell("z3 output/discrepancies/1-sloppy-refuted-core/formula.smt2").ok(), "sat\n");
}

#[test]
fn the_core_of_one_file_keeps_the_authors_words_and_needs_no_store() {
    let sandbox = Sandbox::new();
    sandbox.write("proof.smt2", PROOF);
    let ran = sandbox.run(&["core", "proof.smt2"]);
    assert_has(&ran.err, "2 of 3 assertions, at lines 5, 6; another solver confirms it");
    assert_eq!(ran.ok(), PROOF.replace("(declare-const idle Int)\n(assert (> idle 3))\n", ""));
    sandbox.write("sat.smt2", "(check-sat)");
    sandbox.run(&["core", "sat.smt2"]).fails(1, "the result of Z3 is sat");
    assert!(!sandbox.path(".smtquery").exists());
}

#[test]
fn an_assertion_that_only_holds_a_trigger_comes_back() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "proof.smt2",
        "(set-option :auto_config false)(set-option :smt.mbqi false)\n(declare-fun f (Int) Int)(declare-fun g (Int) Int)(declare-const b Int)\n\
         (assert (forall ((x Int)) (! (> (g x) 0) :pattern ((f x)))))\n(assert (> b 1))\n(assert (> (f 7) (g 7)))\n(assert (< (g 7) 0))\n(check-sat)\n",
    );
    let ran = sandbox.run(&["core", "proof.smt2"]);
    assert_has(&ran.err, "at lines 3, 5, 6");
    assert_has(&ran.err, "1 assertion came back");
}

#[test]
fn a_minimal_core_is_unsat_and_becomes_sat_without_any_one_assertion() {
    let mut random = SmallRng::seed_from_u64(1);
    let mut literal = move || {
        format!(
            "({} v{} v{})",
            ["<", "<=", "="][random.random_range(0..3)],
            random.random_range(0..5),
            random.random_range(0..5)
        )
    };
    let declarations: String = (0..5).map(|number| format!("(declare-const v{number} Int)\n")).collect();
    let mut script = || {
        let assertions: String =
            (0..24).map(|_| format!("(assert (or {} {}))\n", literal(), literal())).collect();
        format!("(set-logic QF_LIA)\n{declarations}{assertions}(check-sat)\n")
    };
    let sandbox = Sandbox::with_scripts(&Vec::from_iter((0..8).map(|_| script())));
    let files = sandbox.qlang("Extract Files From * Apply MinimalCore(Z3)");
    assert!(files.lines().count() >= 4, "{files}");
    for core in files.lines().map(|file| sandbox.read(file)) {
        let assertions: Vec<&str> = core.lines().filter(|line| line.starts_with("(assert")).collect();
        let parts = assertions.iter().map(|assertion| core.replacen(assertion, "", 1));
        sandbox.write("all.smt2", Vec::from_iter([core.clone()].into_iter().chain(parts)).join("(reset)"));
        assert_eq!(
            sandbox.shell("z3 all.smt2").ok(),
            format!("unsat\n{}", "sat\n".repeat(assertions.len())),
            "{core}"
        );
    }
}

#[test]
fn shrinking_while_unsat_keeps_assertions_of_the_file_and_leads_to_core() {
    let sandbox = Sandbox::new();
    sandbox.write("proof.smt2", PROOF);
    let core = PROOF.replace("(declare-const idle Int)\n(assert (> idle 3))\n", "");
    let ran = sandbox.run(&["shrink", "proof.smt2", "--while", "isUNSAT(Z3)"]);
    assert_has(&ran.err, "smtquery core");
    assert_eq!(ran.ok(), core);
    assert_eq!(sandbox.ok(&["shrink", "proof.smt2", "--command", "cvc5 -q", "--assertions-only"]), core);
    let ran = sandbox.run(&["shrink", "proof.smt2", "--command", "z3"]);
    assert_has(&ran.err, "smtquery core");
    assert_eq!(ran.ok(), "(assert false)\n(check-sat)\n");
}

#[test]
fn a_core_keeps_the_scopes_that_are_open_at_its_query() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "proof.smt2",
        "(push 1)\n(assert true)\n(pop 1)\n(push)\n(assert false)\n(check-sat)\n(pop)\n",
    );
    assert_eq!(sandbox.ok(&["core", "proof.smt2"]), "(push)\n(assert false)\n(check-sat)\n");
}

#[test]
fn a_core_comes_back_however_the_author_uses_names() {
    let starts = [
        "(assert (and (! (> a 0) :named up) true))\n(assert (not up))",
        "(assert (! (! (> a 0) :named one) :named two))\n(assert (< a 0))",
        "(assert (! (> a 0):named up))\n(assert (=> up (< a 0)))",
    ];
    let scripts = starts.map(|start| {
        format!("(set-logic QF_LIA)(declare-const a Int)(assert (< a 9))\n{start}\n(check-sat)")
    });
    let sandbox = Sandbox::with_scripts(&scripts);
    let rows =
        sandbox.columns("smtquery qlang 'Extract Core From *' --solvers Z3,CVC5", &["line", "core_check"]);
    assert_eq!(rows, ["2,confirmed\n3,confirmed"; 6].join("\n"));
}

#[test]
fn an_assertion_that_only_lends_a_name_to_a_core_asserts_nothing_in_it() {
    let sandbox = Sandbox::new();
    let script = "(set-option :global-declarations true)(set-logic QF_LIA)(declare-const a Int)\n\
        (push 1)(assert (! (> a 0) :named up))(pop 1)\n(assert up)\n(assert (< a 0))\n(check-sat)\n";
    sandbox.write("a.smt2", script);
    let ran = sandbox.run(&["core", "a.smt2"]);
    assert_has(&ran.err, "at lines 3, 4");
    sandbox.write("cut.smt2", ran.ok());
    assert_eq!(sandbox.shell("z3 cut.smt2; grep -v '(assert up)' cut.smt2 | z3 -in").ok(), "unsat\nsat\n");
}
