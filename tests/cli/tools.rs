//! Checks on files that tools wrote: the small cases, the queries of verifiers, and the tests of cvc5. They need the
//! folder `../shared`.

use std::fs;

use crate::sandbox::{Sandbox, shared};

/// The answers of each run in their order, whether or not it lists its queries.
const ANSWERS: &str = "SELECT name, r.solver, coalesce(string_agg(q.result, ' ' ORDER BY query), min(r.result)) \
    FROM results r LEFT JOIN query_results q USING (name, solver) GROUP BY 1, 2";

/// Unpacks the `members` of an archive of the corpus into `in`, and ingests them.
fn with_members(archive: &str, members: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let archive = shared(&format!("corpus/{archive}.tar.zst"));
    sandbox
        .shell(&format!("mkdir in; tar -I 'zstd -d --long=27' -xf '{archive}' -C in --wildcards {members}"))
        .ok();
    assert!(matches!(sandbox.run(&["ingest", "in"]).status, Some(0 | 3)));
    sandbox
}

/// For each row of `ANSWERS`, the stored answers and those of `command` on the file, if that prints no error.
fn beside_a_run_by_hand(sandbox: &Sandbox, command: &str) -> Vec<(String, String, String)> {
    let compare = |row: &str| {
        let [name, _, stored] = row.splitn(3, ',').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let output = sandbox.shell(&format!("{command} 'in/{}'", name.replace(':', "/"))).out;
        let answers: Vec<&str> =
            output.lines().filter(|line| ["sat", "unsat", "unknown"].contains(line)).collect();
        (!answers.is_empty() && !output.contains("(error"))
            .then(|| (name.into(), stored.into(), answers.join(" ")))
    };
    sandbox.sql(ANSWERS).lines().filter_map(compare).collect()
}

#[test]
#[ignore = "needs ../shared"]
fn the_cases_of_tools_get_their_answers_and_no_solver_is_wrong() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &shared("cases/tools")]);
    sandbox.ok(&["solve", "--solvers", "Z3,CVC5,Bounded"]);
    let stored = sandbox.sql(ANSWERS);
    for case in fs::read_to_string(shared("cases/tools.csv")).unwrap().lines().skip(1) {
        let expected = format!("cases::{}", case.splitn(4, ',').take(3).collect::<Vec<_>>().join(","));
        assert!(stored.lines().any(|row| row == expected), "{expected} is not in\n{stored}");
    }
    assert_eq!(sandbox.sql("SELECT name, solver FROM results WHERE wrong"), "");
}

#[test]
#[ignore = "needs ../shared"]
fn z3_answers_the_queries_of_a_verifier_as_it_does_by_hand() {
    let sandbox = with_members("verification-queries", "'./viper/*binary_tree*'");
    sandbox.ok(&["solve", "--solvers", "Z3", "--timeout", "300"]);
    let rows = beside_a_run_by_hand(&sandbox, "z3");
    let [(_, stored, by_hand)] = &rows[..] else { panic!("one file is solved") };
    // The script limits some queries to milliseconds, so a few may differ.
    let same = stored.split(' ').zip(by_hand.split(' ')).filter(|(a, b)| a == b).count();
    assert_eq!(stored.split(' ').count(), 623);
    assert!(same > 600, "{same}");
}

#[test]
#[ignore = "needs ../shared"]
fn cvc5_answers_its_own_tests_as_it_does_by_hand() {
    let sandbox =
        with_members("cvc5-tests", "./regress0/ho ./regress0/sep ./regress0/rels ./regress0/datatypes");
    sandbox.ok(&["solve", "--solvers", "CVC5", "--timeout", "2"]);
    let rows = beside_a_run_by_hand(&sandbox, "timeout 0.5 cvc5 --lang smt2 --strings-exp");
    let differing: Vec<_> = rows.iter().filter(|(_, stored, by_hand)| stored != by_hand).collect();
    assert!(rows.len() > 150 && differing.is_empty(), "{}: {differing:?}", rows.len());
    assert_eq!(sandbox.sql("SELECT name FROM results WHERE model_check = 'invalid'"), "");
}
