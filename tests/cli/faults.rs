//! Mutating, shrinking and finding the faults of solvers.

use crate::sandbox::{Sandbox, assert_has};

#[test]
fn mutants_are_repeatable_name_their_parent_and_are_read_by_both_solvers() {
    let sandbox = Sandbox::with_samples();
    for function in ["Mutate", "MutateOperators"] {
        let mutants = |seed| sandbox.qlang(&format!("Select Content From * Apply {function}(6, {seed})"));
        assert_eq!(mutants(1), mutants(1));
        assert_ne!(mutants(1), mutants(2));
        assert_has(&mutants(1), "equations:general:cube.smt2");
        let paths = sandbox.ok(&[
            "qlang",
            &format!("Extract SMTLib From * Apply {function}(6, 1)"),
            "--out",
            function,
        ]);
        assert!(paths.lines().count() > 100);
        let read = format!(
            "for f in $(find {function} -name '*.smt2*'); do grep -v check-sat $f; echo '(reset)'; done > all.smt2"
        );
        assert_eq!(
            sandbox.shell(&format!("{read}; z3 all.smt2; cvc5 --incremental --strings-exp all.smt2")).ok(),
            ""
        );
    }
}

#[test]
fn a_planted_wrong_rule_is_caught_and_shrunk() {
    let sandbox = Sandbox::with_samples();
    sandbox.fakes(&[("planted", "sed 's/str.suffixof/str.contains/g' | z3 -in")]);
    let ask = |query| {
        sandbox.ok(&["qlang", query, "--solvers", "planted,Z3Seq", "--timeout", "1", "--format", "csv"])
    };
    assert_eq!(ask("Extract Discrepancies From programs:branches:independent.smt2").lines().count(), 1);
    let found =
        ask("Extract Discrepancies From programs:branches:independent.smt2 Apply MutateOperators(20, 1)");
    let row: Vec<&str> = found.lines().nth(1).expect("a finding").split(',').collect();
    assert_eq!(row[0], "planted");
    let small = sandbox.read(&format!("{}/formula.smt2", row[4]));
    assert_has(&small, "str.suffixof");
    assert_eq!(small.matches("(assert").count(), 1, "{small}");
    assert!(!small.contains("retries"), "{small}");
    assert_has(&sandbox.read(&format!("{}/report.md", row[4])), "bin/planted < formula.smt2");
}

#[test]
fn a_crash_is_a_discrepancy_and_unsupported_is_none() {
    let sandbox = Sandbox::with_terms(&["(= x y)"]);
    sandbox.fakes(&[("modest", "echo '(error \"unsupported\")'"), ("fragile", "kill -ABRT $$")]);
    let found = sandbox.ok(&[
        "qlang",
        "Extract Discrepancies From *",
        "--solvers",
        "modest,fragile",
        "--format",
        "csv",
    ]);
    assert_has(&found, "fragile,crash,1,");
    assert!(!found.contains("modest"));
}

#[test]
fn shrinking_keeps_a_condition_on_structure_and_solvers() {
    let sandbox =
        Sandbox::with_terms(&[r#"(and (= y (str.++ x x "abc")) (str.in_re x re.none) (> (str.len y) 7))"#]);
    let small = sandbox.qlang("Select Content From * Apply Shrink(hasRegex And isUNSAT(Z3Seq))");
    assert_has(&small, "str.in_re");
    assert!(!small.contains("str.len") && !small.contains("abc"), "{small}");
}
