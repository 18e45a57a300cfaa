//! What a solver gets, and with which flags.

use crate::sandbox::{Sandbox, assert_has, script};

const WITH_PATTERN: &str = "(set-option :print-success true)\n(set-option :random-seed 7)\n(set-logic UFLIA)\n\
    (set-info :status unsat)\n(declare-fun f (Int) Int) ; as written\n\
    (assert (forall ((n Int)) (! (> (f n) 0) :pattern ((f n)))))\n(assert (< (f 1) 0))\n(echo \"hi\")\n\
    (check-sat)\n(assert false)\n(check-sat)\n";

/// With a solver `spy` that keeps its input in `got` and its arguments in `flags`.
fn spying(scripts: &[&str]) -> Sandbox {
    let sandbox = Sandbox::with_scripts(scripts);
    sandbox.fakes(&[("spy", "cat > got; echo \"$*\" > flags; echo unknown")]);
    sandbox
}

#[test]
fn a_solver_gets_the_text_of_the_author_without_what_sways_or_prints() {
    let sandbox = spying(&[WITH_PATTERN]);
    sandbox.ok(&["solve", "--solvers", "spy"]);
    let first = "\n(set-option :random-seed 7)\n(set-logic UFLIA)\n\n\
        (declare-fun f (Int) Int) ; as written\n(assert (forall ((n Int)) (! (> (f n) 0) :pattern ((f n)))))\n\
        (assert (< (f 1) 0))\n\n(check-sat)\n";
    assert_eq!(sandbox.read("got"), format!("{first}(assert false)\n(check-sat)\n"));
    sandbox.ok(&["solve", "--solvers", "spy", "--input", "printed"]);
    let printed = sandbox.read("got");
    assert!(printed.contains("(set-logic UFLIA)") && printed.contains(":pattern"), "{printed}");
    assert_has(&printed, "(set-option :random-seed 7)");
    assert!(!printed.contains(":status") && !printed.contains("as written"), "{printed}");
    sandbox.ok(&["solve", "--solvers", "spy", "--input", "original"]);
    assert_eq!(sandbox.sql("SELECT mode, input FROM runs ORDER BY started"), "plain,original\nplain,printed");
}

#[test]
fn each_solver_is_asked_once_which_forms_it_takes_and_gets_only_those_rewritten() {
    let legacy = format!(
        "(set-option :random-seed 7)\n{}",
        script(r#"(and (str.in.re x (str.to.re "\x41")) (> (str.len x) -1))"#)
    );
    let too_narrow = format!("(set-logic QF_S)\n{}", script("(< (str.len x) (+ 1 (str.len y)))"));
    let sandbox = Sandbox::with_scripts(&[&legacy, &too_narrow, &script("(= x y)")]);
    sandbox.fakes(&[
        ("a", "echo >> starts; tee got | z3 -in"),
        ("b", "tee got | cvc5 --lang smt2 --strings-exp"),
    ]);
    sandbox.ok(&["solve", "--solvers", "a,b", "--jobs", "1"]);
    let expected = "a,sat,valid,adapted,escapes of 2.5\n\
        b,sat,valid,adapted,`str.in.re`; `str.to.re`; escapes of 2.5; a number such as `-1`\n\
        a,sat,valid,original,\nb,sat,valid,adapted,\"the logic, now QF_SLIA\"\na,sat,valid,original,\nb,sat,valid,original,";
    assert_eq!(
        sandbox.sql("SELECT solver, result, model_check, input, edits FROM runs ORDER BY formula, solver"),
        expected
    );

    sandbox.write("starts", "");
    sandbox.ok(&["smtsolver", "a", "s:t:0.smt2"]);
    assert_eq!(sandbox.read("got"), legacy.replace("\\x41", "A") + "(get-model)\n");
    assert_eq!(sandbox.read("starts"), "\n");
    sandbox.ok(&["smtsolver", "a", "s:t:0.smt2", "--input", "printed"]);
    assert_has(&sandbox.read("got"), r#"(str.in_re x (str.to_re "A"))"#);
    sandbox.ok(&["solve", "--solvers", "a", "--from", "s:t:0.smt2", "--input", "original", "--no-models"]);
    assert_eq!(sandbox.read("got"), legacy);
}

#[test]
fn a_name_or_a_missing_logic_is_changed_only_for_a_solver_that_refuses_it() {
    let sandbox = Sandbox::with_scripts(&["(declare-const sec Int)(assert (= sec 2))(check-sat)"]);
    let demanding =
        "cat > got; if grep -q set-logic got; then z3 got; else echo '(error \"no logic set\")'; fi";
    sandbox.fakes(&[("demanding", demanding)]);
    sandbox.ok(&["solve", "--solvers", "Z3,CVC5,demanding", "--jobs", "1"]);
    let expected = "CVC5,valid,the built-in name `sec`\nZ3,valid,\ndemanding,valid,\"the logic, now QF_LIA\"";
    assert_eq!(sandbox.sql("SELECT solver, model_check, edits FROM runs ORDER BY 1"), expected);
}

#[test]
fn each_solver_gets_the_flags_of_its_version_and_they_are_no_part_of_its_identity() {
    let sandbox = Sandbox::with_scripts(&[format!("(push 1)\n{}", script("(= x y)"))]);
    for (binary, banner, solver, flags) in [
        ("cvc5", "This is cvc5 version 1.0.3", "CVC5", "--lang smt2 --strings-exp --incremental\n"),
        ("cvc5", "cvc5 1.3.1", "CVC5", "--lang smt2 --strings-exp --incremental\n"),
        ("yices-smt2", "Yices 2.6.4", "yices", "--incremental --smt2-model-format\n"),
        ("bitwuzla", "0.7.0", "Bitwuzla", "\n"),
        ("z3", "Z3 version 4.8.12", "z3", "-in\n"),
    ] {
        let body =
            format!("[ \"$1\" = --version ] && echo '{banner}' && exit; echo \"$*\" > flags; echo unknown");
        sandbox.program(binary, &body);
        sandbox.ok(&["solve", "--solvers", solver]);
        assert_eq!(sandbox.read("flags"), flags);
    }
    assert_eq!(sandbox.sql("SELECT count(*) FROM runs WHERE arguments LIKE '%incremental%'"), "0");
    let by_default = sandbox.ok(&["solve", "--format", "csv"]);
    let shown: Vec<&str> = by_default.lines().skip(1).filter_map(|row| row.split(',').next()).collect();
    assert_eq!(shown, ["CVC5", "Z3Seq", "Z3Str3", "virtual best"]);
}

#[test]
fn a_configured_solver_with_the_name_of_a_new_preset_stays_as_it_is() {
    let sandbox = Sandbox::with_terms(&["(= x y)"]);
    sandbox.write("data/conf/conf.yml", "solvers:\n  z3: {arguments: [-T:9]}\n");
    assert_has(&sandbox.ok(&["solve", "--format", "csv"]), "\nz3,1,");
    assert_eq!(sandbox.run(&["solve", "--solvers", "Z3"]).err.matches("Solving").count(), 0);
    assert_eq!(sandbox.sql("SELECT arguments LIKE '%-T:9%' FROM runs WHERE solver = 'z3'"), "true");
}

#[test]
fn shared_definitions_are_printed_once() {
    let step = |n: usize| {
        format!(
            "(define-fun d{} () (_ BitVec 8) (bvadd d{n} (bvnot d{n})))\n(assert (bvult d{} d0))\n",
            n + 1,
            n + 1
        )
    };
    let text = format!(
        "(set-logic QF_BV)\n(declare-const d0 (_ BitVec 8))\n{}",
        (0..2000).map(step).collect::<String>()
    );
    let sandbox = Sandbox::with_scripts(&[&text]);
    sandbox.qlang("Extract SMTLib From *");
    assert!(sandbox.read("output/smtfiles/s/t/0.smt2").len() < 3 * text.len());
}

#[test]
fn cvc5_reads_a_header_that_spans_lines() {
    let source = "A line of the header that is long enough to make a buffer grow.\n".repeat(40);
    let sandbox = Sandbox::with_scripts(&[format!(
        "(set-logic QF_S)\n(set-info :source |\n{source}|)\n{}",
        script("(= x y)")
    )]);
    sandbox.ok(&["solve", "--solvers", "CVC5"]);
    assert_eq!(sandbox.sql("SELECT result, output FROM runs"), "sat,");
}
