//! The cases of `../shared/cases/misleading` and `wrong-rows.sql`, each with the value that is right for it.

use crate::sandbox::{Sandbox, assert_has, shared};

fn case(file: &str) -> String {
    shared(&format!("cases/misleading/{file}"))
}

fn with_case(file: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &case(file), "--set", "cases"]);
    sandbox
}

#[test]
#[ignore = "needs ../shared"]
fn profiles_count_each_quantifier_once() {
    let expected = [("duplicate-qid", "6,3"), ("qid-with-colon", "3,1")];
    let profile = |name: &str, columns| {
        Sandbox::new()
            .columns(&format!("smtquery profile '{}'", case(&format!("profile-{name}.smt2"))), columns)
    };
    for (name, rows) in expected {
        assert_eq!(profile(name, &["line", "instantiations"]), rows, "{name}");
    }
    assert_eq!(profile("periodic-reports-summed", &["instantiations"]), "7");
}

#[test]
#[ignore = "needs ../shared"]
fn names_cost_no_core() {
    for file in ["core-lost-name-reused.smt2", "core-lost-two-names.smt2"] {
        assert_eq!(with_case(file).columns("smtquery qlang 'Extract Core(CVC5) From *'", &["line"]), "5\n6");
    }
    let ran = Sandbox::new().run(&["core", &case("core-global-name-after-pop.smt2")]);
    assert_has(&ran.err, "query 2 has 2 of 2 assertions, at lines 8, 9");
}

#[test]
#[ignore = "needs ../shared"]
fn solvers_answer_as_they_do_by_hand() {
    let results = [
        ("rename-wildcard.smt2", "Select result(Z3) From * Apply Rename(1)", "result(Z3)", "sat"),
        ("objectives-no-trials.smt2", "Extract Stability(Z3) From *", "stability", "stable"),
        ("bounded-range.smt2", "Select result(CVC5) From *", "result(CVC5)", "unsat"),
        ("keyword-without-space.smt2", "Select result(Z3) From *", "result(Z3)", "sat"),
    ];
    for (file, query, column, expected) in results {
        assert_eq!(
            with_case(file).columns(&format!("smtquery qlang '{query}'"), &[column]),
            expected,
            "{file}"
        );
    }
    let stored = [
        ("model-algebraic-unchecked.smt2", "SELECT model_check FROM results", "valid"),
        ("get-interpolants.smt2", "SELECT result FROM query_results ORDER BY query", "unsat\nsat"),
    ];
    for (file, sql, expected) in stored {
        let sandbox = with_case(file);
        sandbox.ok(&["solve", "--solvers", "Z3"]);
        assert_eq!(sandbox.sql(sql), expected, "{file}");
    }
    let printing = with_case("slow-when-printed.smt2").qlang("Select Content From * Apply Identity");
    assert!(!printing.contains("define-fun"), "{printing}");
}

#[test]
#[ignore = "needs ../shared"]
fn tables_of_results_import_with_their_meaning() {
    let imported = |file: &str| {
        let sandbox = Sandbox::new();
        let ran =
            sandbox.run(&["import", &case(file), "--keep-unmatched", "--timeout", "10", "--origin", "c"]);
        (sandbox, ran.err)
    };
    let (sandbox, _) = imported("starexec-core-track.csv");
    let scores = sandbox.columns("smtquery qlang --no-solve 'Extract Scores From *'", &["solver", "correct"]);
    assert_eq!(scores, "tight@c,98\nloose@c,10");

    let (sandbox, messages) = imported("word-in-time-column.csv");
    assert_eq!(sandbox.sql("SELECT solver, result FROM runs ORDER BY 2"), "alpha@c,timeout\nalpha@c,unsat");
    assert_has(&messages, "line 3");

    let (sandbox, _) = imported("benchpress.csv");
    assert_eq!(sandbox.sql("SELECT count(*) FROM runs"), "4");
}

#[test]
#[ignore = "needs ../shared"]
fn each_statement_with_wrong_rows_gives_one_or_is_refused_by_name() {
    let sandbox = Sandbox::with_terms(&["true"]);
    let statements = std::fs::read_to_string(shared("cases/wrong-rows.sql")).unwrap();
    for statement in statements.lines().filter(|line| line.starts_with("SELECT")) {
        match statement.contains("OFFSET") {
            true => sandbox.run(&["sql", statement]).fails(2, "correlated subquery is not supported"),
            false => assert_eq!(sandbox.sql(statement), "1", "{statement}"),
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn options_and_seeds_reach_the_solver() {
    let sandbox = with_case("option-set-by-script.smt2");
    sandbox.ok(&["solve", "--solvers", "Z3", "--vary", "smt.mbqi=true"]);
    assert_eq!(sandbox.sql("SELECT result FROM results"), "unsat");
    assert_has(&with_case("horn-seed.smt2").qlang("Extract Trial(Z3, 3) From *"), "fp.spacer.random_seed=3");
}
