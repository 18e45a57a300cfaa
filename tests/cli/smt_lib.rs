//! Checks on 22,248 benchmarks of 43 logics and on small cases of each theory, against results that were worked out
//! elsewhere. They need the folder `../shared`, and run with `tests/run -- --ignored`.

use std::fs;

use crate::sandbox::{Sandbox, assert_has, shared};

fn with_cases() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &shared("cases/theories")]);
    sandbox
}

/// The rows of a table of cases, each as its cells.
fn rows(table: &str) -> Vec<Vec<String>> {
    let text = fs::read_to_string(shared(table)).unwrap();
    text.lines().skip(1).map(|row| row.split(',').map(String::from).collect()).collect()
}

#[test]
#[ignore = "needs ../shared"]
fn the_headers_and_queries_of_the_library_are_the_expected_ones_and_its_printings_keep_them() {
    let sandbox = Sandbox::new();
    let ran = sandbox.run(&["ingest", &shared("corpus/smt-lib-benchmarks.tar.zst")]);
    assert_eq!(ran.err, "To see what the store holds: smtquery summary\n");
    assert_has(&ran.ok(), "22248 added");
    let queries = "SELECT name, query, q.status, q.assertions FROM instances JOIN queries q USING (formula)";
    for (expected, sql) in [
        ("library-files", "SELECT name, logic, category, license, queries FROM instances"),
        ("library-queries", queries),
    ] {
        let expected = shared(&format!("expected/{expected}.csv.zst"));
        sandbox
            .shell(&format!(
                "smtquery sql --format csv '{sql}' | sort | cmp - <(zstd -dc '{expected}' | sort)"
            ))
            .ok();
    }
    sandbox.write(
        "names.txt",
        sandbox.qlang("Select Name From * Where logic_fits And bytes < 1000000 Sample 1000 Seed 1"),
    );
    sandbox.qlang("Extract SMTLib From @names.txt");
    sandbox.ok(&["--db", "again", "ingest", "output/smtfiles"]);
    let facts = "Select Name, logic, patterns, queries, status From @names.txt";
    assert!(sandbox.ok(&["--db", "again", "qlang", facts]) == sandbox.qlang(facts));
}

#[test]
#[ignore = "needs ../shared"]
fn the_cases_of_each_theory_get_their_answers_and_logics_from_both_inputs() {
    for input in ["auto", "printed"] {
        let sandbox = with_cases();
        sandbox.ok(&[
            "solve",
            "--where",
            "track != newest",
            "--solvers",
            "Z3,CVC5",
            "--input",
            input,
            "--timeout",
            "5",
        ]);
        let found = sandbox.sql("SELECT name, verdict_without_status, needed_logic FROM instances LEFT JOIN verdicts USING (name)");
        for case in rows("cases/theories.csv") {
            let last_answer = case[2].split(' ').next_back().filter(|last| !last.is_empty());
            let answer = if case[0].contains(":newest:") { "" } else { last_answer.unwrap_or(&case[1]) };
            assert_has(&found, &format!("{},{answer},{}", case[0], case[3]));
        }
        let checks = "SELECT DISTINCT model_check, model_checker FROM runs JOIN instances USING (formula) WHERE track = 'models'";
        assert_eq!(sandbox.sql(checks), "valid,evaluator");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn each_invalid_case_fails_the_strict_check_at_its_line() {
    for case in rows("cases/invalid.csv") {
        let ran = Sandbox::new().run(&["check", "--strict", &shared(&format!("cases/invalid/{}", case[0]))]);
        assert_ne!(ran.status, Some(0));
        assert_has(&ran.out, &format!("{}:{}:", case[0], case[1]));
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_result_files_of_the_cases_import_as_they_should() {
    let sandbox = with_cases();
    sandbox.shell(&format!("smtquery import --timeout 10 '{}'/*", shared("cases/results"))).ok();
    let results =
        sandbox.sql("SELECT solver, file, result FROM results JOIN instances USING (name) ORDER BY 1, 2");
    let of_z3 = |origin| {
        format!("z3@{origin},arrays.smt2,sat\nz3@{origin},horn.smt2,timeout\nz3@{origin},patterns.smt2,unsat")
    };
    let of_mine = "mine@other-folder,floats.smt2,sat\nmine@other-folder,rationals.smt2,sat";
    assert_eq!(results, [of_mine.into(), of_z3("versioned"), of_z3("versioned-wide")].join("\n"));
}

#[test]
#[ignore = "needs ../shared"]
fn the_incremental_cases_get_all_their_answers_in_both_modes() {
    let sandbox = with_cases();
    for (flag, mode) in [("--incremental", "incremental"), ("--each-query", "separate")] {
        sandbox.ok(&["solve", "--from", "cases:incremental", "--solvers", "Z3,CVC5", flag]);
        let found = sandbox.sql(&format!(
"SELECT solver, name, string_agg(result, ' ' ORDER BY query) FROM query_results WHERE mode = '{mode}' GROUP BY 1, 2"
)) + "\n";
        for case in rows("cases/theories.csv").iter().filter(|case| !case[2].is_empty()) {
            // Against the standard, z3 keeps declarations after `reset-assertions`.
            let of_z3 =
                if mode == "incremental" && case[0].contains("reset") { "unsat error" } else { &case[2] };
            assert_has(&found, &format!("CVC5,{},{}\n", case[0], case[2]));
            assert_has(&found, &format!("Z3,{},{of_z3}\n", case[0]));
        }
    }
}
