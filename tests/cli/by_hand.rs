//! By default `solve` records what a solver does on the file by hand.

use crate::sandbox::{Sandbox, assert_has, script};

/// Its answers are sat, unsat and sat.
const SCRIPT: &str = "(set-logic QF_LIA)\n(declare-const n Int)\n(assert (> n 0))\n(check-sat)\n\
    (push)\n(assert (< n 0))\n(check-sat)\n(pop)\n(check-sat)\n";

const ANSWERS: &str =
    "SELECT solver, string_agg(result, ' ' ORDER BY query) FROM query_results GROUP BY 1 ORDER BY 1";

#[test]
fn every_query_is_run_and_the_script_stands_beside_plain_files() {
    let sandbox = Sandbox::with_scripts(&[SCRIPT, &script("false")]);
    let table = sandbox.ok(&["solve", "--solvers", "Z3,CVC5,Bounded", "--format", "csv"]);
    assert!(table.lines().skip(1).all(|row| row.ends_with(",4,4,0,0,2")), "{table}");
    assert_eq!(sandbox.sql(ANSWERS), "Bounded,sat unsat sat\nCVC5,sat unsat sat\nZ3,sat unsat sat");
    assert_eq!(sandbox.sql("SELECT count(*) FROM query_results WHERE model_check = 'valid'"), "6");
    assert_eq!(
        sandbox.sql("SELECT verdict, basis FROM verdicts ORDER BY name"),
        "sat,majority\nunsat,majority"
    );
    assert_eq!(sandbox.ok(&["smtsolver", "Z3", "s:t:0.smt2"]), "sat\nunsat\nsat\n");
}

#[test]
fn a_stray_answer_shifts_no_other() {
    let sandbox = Sandbox::with_scripts(&[SCRIPT]);
    sandbox.fakes(&[
        ("early", "echo unsat; z3 -in"),
        ("twice", "z3 -in | sed -u '0,/^sat$/s//sat\\nsat/'"),
        ("twice_without_echo", "grep -v echo | z3 -in | sed '0,/^sat$/s//sat\\nsat/'"),
        ("wordy", "yes '; a comment' | head -c 23000000; echo; z3 -in"),
    ]);
    sandbox.ok(&[
        "solve",
        "--solvers",
        "early,twice,twice_without_echo,wordy",
        "--timeout",
        "600",
        "--no-models",
    ]);
    assert_eq!(
        sandbox.sql(ANSWERS),
        "early,sat unsat sat\ntwice,sat unsat sat\ntwice_without_echo,error\nwordy,sat unsat sat"
    );
}

#[test]
fn a_hang_inside_a_model_costs_no_answer() {
    let sandbox = Sandbox::with_scripts(&[SCRIPT]);
    sandbox
        .fakes(&[("mine", "cat > got; grep -q get-model got && echo sat && echo '(' && sleep 600; z3 got")]);
    let ran = sandbox.run(&["solve", "--solvers", "mine", "--timeout", "3"]);
    assert_has(&ran.err, "2 models went unchecked");
    assert_eq!(sandbox.sql(ANSWERS), "mine,sat unsat sat");
}

#[test]
fn the_timed_run_has_no_option_for_models_and_a_second_run_only_where_that_is_needed() {
    let sandbox = Sandbox::with_terms(&["(= x \"a\")"]);
    sandbox.fakes(&[("a", "tee -a a.log | z3 -in"), ("b", "tee -a b.log | cvc5 --lang smt2")]);
    let counts = |log| ["check-sat", "produce-models"].map(|word| sandbox.read(log).matches(word).count());
    sandbox.ok(&["solve", "--solvers", "b", "--no-models"]);
    assert_eq!(
        (counts("b.log"), sandbox.sql("SELECT result, model_check FROM results")),
        ([1, 0], "sat,".into())
    );
    sandbox.write("b.log", "");
    sandbox.ok(&["solve", "--solvers", "a,b"]);
    assert_eq!([counts("a.log"), counts("b.log")], [[1, 0], [2, 1]]);
    assert_eq!(sandbox.sql("SELECT model_check FROM results"), "valid\nvalid");
}

#[test]
fn a_refused_option_is_told_once_and_only_a_refused_assertion_voids_an_answer() {
    let option = "(set-option :smt.no_such_option 1)\n";
    let only_for_cvc5 = "(declare-const s (Set Int))(assert (set.member 1 s))";
    let sandbox = Sandbox::with_scripts(&[
        format!("{option}{}", script("(distinct x x)")),
        format!("{option}{SCRIPT}"),
        format!("{option}{only_for_cvc5}(check-sat)"),
        format!("{option}(check-sat){only_for_cvc5}(check-sat)(check-sat)"),
    ]);
    let ran = sandbox.run(&["solve", "--solvers", "Z3"]);
    assert_eq!(
        ran.err.matches("(set-option :smt.no_such_option 1): unknown parameter").count(),
        1,
        "{}",
        ran.err
    );
    assert_eq!(
        sandbox.sql("SELECT result, correct_queries FROM results ORDER BY name"),
        "unsat,\nsat,3\nerror,\nerror,1"
    );
    assert_eq!(sandbox.sql("SELECT count(refusals) FROM runs"), "4");
}

#[test]
fn after_a_command_that_we_do_not_understand_only_solvers_speak() {
    let sandbox = Sandbox::with_scripts(&["(declare-const p Bool)(assert p)(assert-not p)(check-sat)"]);
    sandbox.ok(&["solve", "--solvers", "Z3,Bounded,Nielsen"]);
    let expected = "Bounded,unknown,unsolved\nNielsen,unknown,unsolved\nZ3,unsat,correct";
    assert_eq!(sandbox.sql("SELECT solver, result, standing FROM results ORDER BY 1"), expected);
    for query in ["Extract SMTLib From *", "Select Name From * Apply Simplify"] {
        sandbox.run(&["qlang", query]).fails(3, "`assert-not`");
    }
}

#[test]
fn a_file_that_we_cannot_read_is_solved_and_written_out_as_it_is() {
    let sandbox = Sandbox::new();
    let text = "(assert (frobnicates 1))\r\n(check-sat)";
    sandbox.write("in/s/t/0.smt2", text);
    sandbox.run(&["ingest", "in"]).fails(3, "frobnicates");
    sandbox.fakes(&[("mine", "grep -q frobnicates && echo unsat")]);
    assert_has(&sandbox.ok(&["solve", "--solvers", "mine", "--format", "csv"]), "\nmine,0,1,");
    assert_eq!(sandbox.qlang("Select File From * Where isUNSAT(mine)"), "0.smt2\n");
    assert_eq!(sandbox.qlang("Select File From * Where isUNSAT(mine) And Not hasRegex"), "");
    sandbox.qlang("Extract Files From *");
    assert_eq!(sandbox.read("output/files/s/t/0.smt2"), text);
}

#[test]
fn a_printing_passes_the_rules_for_submissions_and_each_function_keeps_the_options() {
    let header = "(set-info :smt-lib-version 2.6)\n(set-logic QF_LIA)\n(set-info :source |Mine|)\n\
        (set-info :license \"MIT\")\n(set-info :category \"crafted\")\n(set-info :status sat)\n";
    let rest = "(declare-fun n () Int)\n(assert (> n 0))\n(check-sat)\n(exit)\n";
    let sandbox = Sandbox::with_scripts(&[
        format!("{header}{rest}"),
        format!("(set-option :smt.mbqi false)\n{SCRIPT}"),
    ]);
    sandbox.qlang("Extract SMTLib From *");
    sandbox.ok(&["check", "--submission", "in/s/t/0.smt2", "output/smtfiles/s/t/0.smt2"]);
    for function in [
        "Identity",
        "Simplify",
        "RenameVariables",
        "SplitQueries",
        "SplitIndependent",
        "Mutate(1, 1)",
        "Restrict2Length",
        "DisjoinConstraints",
    ] {
        let printed = sandbox.qlang(&format!("Select Content From s:t:1.smt2 Apply {function}"));
        assert_eq!(
            printed.matches(":smt.mbqi false").count(),
            printed.matches("(set-logic").count().max(1),
            "{function}"
        );
    }
}

#[test]
fn what_z3_takes_by_hand_is_no_error_through_us() {
    let scripts = [
        "(set-option:produce-models true)(declare-const p Bool)(assert (! p:named yes))(check-sat)",
        "(declare-const p Bool)(assert p)(check-sat)(get-nothing-known p)(assert (not p))(check-sat)",
        "(declare-const p Bool)(assert p) ; so far\r(assert (not p))\n(check-sat)",
    ];
    let sandbox = Sandbox::with_scripts(&scripts);
    sandbox.ok(&["solve", "--solvers", "Z3"]);
    assert_eq!(sandbox.sql("SELECT standing FROM results"), ["correct"; 3].join("\n"));
    assert_eq!(sandbox.sql("SELECT result FROM results WHERE name = 's:t:2.smt2'"), "unsat");
    assert_eq!(sandbox.sql("SELECT result FROM query_results ORDER BY query"), "sat\nunsat");
}

#[test]
fn a_new_cvc5_gets_the_flag_for_arrays_only_where_it_asks_for_it() {
    let with_array =
        "(declare-const a (Array Int Int))(assert (= a ((as const (Array Int Int)) 0)))(check-sat)";
    let sandbox = Sandbox::with_scripts(&["(declare-const p Bool)(assert p)(check-sat)", with_array]);
    let body = r#"[ "$1" = --version ] && echo 'This is cvc5 version 1.3.1' && exit
        cat > got.$$
        case "$*" in
            *--arrays-exp*) grep -q 'as const' got.$$ || exec echo unknown;;
            *) grep -q 'as const' got.$$ && exec echo '(error "try --arrays-exp")';;
        esac
        z3 -in < got.$$"#;
    sandbox.program("newer", body);
    sandbox.ok(&["solve", "--solver", "newer=newer"]);
    let runs = "SELECT result, edits FROM runs JOIN instances USING (formula) ORDER BY name";
    assert_eq!(sandbox.sql(runs), "sat,\nsat,the flag --arrays-exp");
}

#[test]
fn a_model_with_algebraic_numbers_is_checked_exactly() {
    let script = "(declare-const a Real)(declare-const b Real)(assert (= (* a a a) 5.0))(assert (= (* b b) a))(check-sat)";
    let sandbox = Sandbox::with_scripts(&[script]);
    sandbox.fakes(&[("off", "z3 -in | sed 's/(- 5)/(- 6)/'")]);
    sandbox.ok(&["solve", "--solvers", "Z3,off"]);
    let checks = "SELECT solver, model_check, model_checker FROM runs ORDER BY 1";
    assert_eq!(sandbox.sql(checks), "Z3,valid,evaluator\noff,invalid,evaluator");
}
