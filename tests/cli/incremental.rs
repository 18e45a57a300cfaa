//! All queries of a script: solving them in one process or alone, and capturing them from a tool.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::sandbox::{BINARY, Sandbox, assert_has, signal, wait_until};

/// Its answers are sat, unsat, sat, and the third query is the first again.
const SCRIPT: &str = "(set-logic QF_LIA)\n(declare-const n Int)\n(assert (> n 0))\n(check-sat)\n\
    (push 1)\n(assert (< n 0))\n(set-info :status unsat)\n(check-sat)\n(pop 1)\n(check-sat)\n";

const ANSWERS: &str = "SELECT solver, mode, string_agg(result, ' ' ORDER BY query), bool_and(correct) \
    FROM query_results GROUP BY 1, 2 ORDER BY 1, 2";

/// The body of a solver that does `reply` at each query, with its number in `$n`.
fn at_each_query(reply: &str) -> String {
    format!("n=0; while read -r line; do case $line in *check-sat*) n=$((n + 1)); {reply};; esac; done")
}

#[test]
fn both_modes_answer_every_query_and_neither_stands_in_for_a_plain_run() {
    let sandbox = Sandbox::with_scripts(&[SCRIPT]);
    let table =
        sandbox.ok(&["solve", "--solvers", "Z3,CVC5", "--incremental", "--check-models", "--format", "csv"]);
    assert!(table.lines().skip(1).all(|row| row.ends_with(",3,3,0,0,1")), "{table}");
    assert_has(
        &sandbox.run(&["solve", "--solvers", "Z3,CVC5", "--each-query", "--reuse"]).err,
        "2 of 6 queries had been solved",
    );
    let rows = ["CVC5,incremental", "CVC5,separate", "Z3,incremental", "Z3,separate"];
    assert_eq!(sandbox.sql(ANSWERS), rows.map(|row| format!("{row},sat unsat sat,true")).join("\n"));
    assert_eq!(sandbox.sql("SELECT count(*) FROM query_results WHERE model_check = 'valid'"), "8");
    assert_eq!(sandbox.sql("SELECT count(*) FROM results"), "0");
    assert_has(&sandbox.run(&["solve", "--solvers", "Z3"]).err, "1 run ");

    let gain = sandbox.run(&[
        "qlang",
        "Extract IncrementalGain From *",
        "--solvers",
        "Z3",
        "--reuse",
        "--format",
        "csv",
    ]);
    assert!(!gain.err.contains("Solving"), "{}", gain.err);
    assert!(gain.out.contains("\nZ3,3,") && gain.out.ends_with(",0.333\n"), "{}", gain.out);
    assert_eq!(sandbox.read("output/incremental-gain.csv").lines().count(), 7);
    assert_eq!(sandbox.ok(&["forget", "--solvers", "Z3,CVC5", "--yes"]), "5 runs removed\n");
    assert_eq!(sandbox.sql("SELECT count(*) FROM query_runs"), "0");
}

#[test]
fn a_solver_sees_no_command_before_it_has_answered() {
    let sandbox = Sandbox::with_scripts(&[SCRIPT]);
    let peek = "if timeout 0.2 head -c 1 | grep -q .; then echo sat; else echo unknown; fi";
    sandbox.fakes(&[("peeker", &at_each_query(peek))]);
    sandbox.ok(&["solve", "--solvers", "peeker", "--incremental", "--timeout", "60"]);
    assert_eq!(sandbox.sql(ANSWERS), "peeker,incremental,unknown unknown unknown,false");
}

#[test]
fn the_answers_before_a_crash_or_a_hang_are_kept() {
    let sandbox = Sandbox::with_scripts(&[SCRIPT]);
    let after_one = |fault: &str| at_each_query(&format!("if [ $n = 1 ]; then echo sat; else {fault}; fi"));
    sandbox.fakes(&[
        ("crash", &after_one("kill -SEGV $$")),
        ("hang", &after_one("sleep 600")),
        ("quit", "echo sat"),
    ]);
    sandbox.ok(&[
        "solve",
        "--solvers",
        "crash,hang,quit",
        "--incremental",
        "--timeout",
        "600",
        "--query-timeout",
        "2",
    ]);
    let expected = "crash,incremental,sat error,false\nhang,incremental,sat timeout,false\nquit,incremental,sat error,false";
    assert_eq!(sandbox.sql(ANSWERS), expected);
    sandbox.run(&["solve", "--solvers", "Bounded", "--incremental"]).fails(2, "--each-query");
}

#[test]
fn equal_queries_are_solved_once_across_files_and_interruptions() {
    [libc::SIGINT, libc::SIGKILL].into_iter().for_each(solve_each_query_across);
}

fn solve_each_query_across(interruption: i32) {
    let other = "(set-logic QF_LIA)\n(declare-const unused Int)\n(declare-const n Int)\n(assert (> n 0))\n(check-sat)\n";
    let sandbox = Sandbox::with_scripts(&[SCRIPT, other]);
    let hang_once =
        "if grep -q '(< n' && [ ! -e stuck ]; then touch stuck; sleep 600; fi; echo run >> log; echo unknown";
    sandbox.fakes(&[("mine", hang_once)]);
    let solve = ["solve", "--solvers", "mine", "--each-query", "--jobs", "1", "--timeout", "600"];
    let mut child = sandbox.spawn(&solve);
    wait_until("the second query has started", || sandbox.path("stuck").exists());
    signal(&child, interruption);
    child.wait().unwrap();
    sandbox.ok(&solve);
    assert_eq!(
        (sandbox.read("log").lines().count(), sandbox.sql("SELECT count(*) FROM query_results")),
        (2, "4".into())
    );
}

#[test]
fn a_wrong_answer_that_shows_only_incrementally_is_found_and_shrunk() {
    let noise: String =
        (1..9).map(|n| format!("(push 1)\n(assert (> n {n}))\n(check-sat)\n(pop 1)\n")).collect();
    let sandbox = Sandbox::with_scripts(&[SCRIPT
        .replace("(push", &format!("{noise}(push"))
        .replace("(set-info :status unsat)", "")]);
    // It never takes back an assertion.
    sandbox.fakes(&[("forgetful", "sed -u 's/(pop[ 0-9]*)//' | z3 -in")]);
    let ask = |query, mode| {
        sandbox.ok(&["qlang", query, "--solvers", "forgetful,Z3", mode, "--check-models", "--format", "csv"])
    };
    assert_eq!(ask("Select File From * Where isWrong(forgetful)", "--each-query"), "file\n");
    assert_eq!(
        ask("Select File From * Where isWrong(forgetful) And isDisputed", "--incremental"),
        "file\n0.smt2\n"
    );
    assert_has(&ask("Extract Discrepancies From *", "--incremental"), "forgetful,wrong unsat,1,");
    let small = sandbox.read("output/discrepancies/1-forgetful-wrong-unsat/formula.smt2");
    assert!(
        small.contains("(pop") && small.matches("(check-sat").count() == 1 && small.lines().count() < 8,
        "{small}"
    );
}

#[test]
fn split_queries_makes_an_instance_of_each_with_its_status() {
    let sandbox = Sandbox::with_scripts(&[SCRIPT]);
    let rows = sandbox.ok(&[
        "qlang",
        "Select File, status, assertions From * Apply SplitQueries",
        "--format",
        "csv",
    ]);
    assert_eq!(rows, "file,status,assertions\n0-1.smt2,,1\n0-2.smt2,unsat,2\n0-3.smt2,,1\n");
    assert_eq!(sandbox.qlang("Select Name From * Apply SplitQueries(2, 1)").lines().count(), 2);
}

#[test]
fn record_passes_a_conversation_through_at_once_and_keeps_it_when_it_is_killed() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(BINARY);
    command
        .args(["record", "--out", "got/tool", "--", "z3", "-in"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap()).lines();
    for (said, heard) in [
        ("(declare-const n Int)(assert (= n 3))\n(check-", None),
        ("sat)\n", Some("sat")),
        ("(get-value (n))\n", Some("((n 3))")),
        ("(push 1)(assert (< n 0))(check-sat)\n", Some("unsat")),
    ] {
        input.write_all(said.as_bytes()).unwrap();
        assert_eq!(heard.map(|_| output.next().unwrap().unwrap()).as_deref(), heard);
    }
    child.kill().unwrap();
    child.wait().unwrap();
    sandbox.ok(&["ingest", "got"]);
    assert_eq!(sandbox.sql("SELECT status, assertions FROM queries ORDER BY query"), "sat,1\nunsat,2");

    sandbox.program("failing", "cat > /dev/null; echo '(error \"no\")'; echo sat; echo boom >&2; exit 7");
    sandbox
        .shell("echo '(assert false)(check-sat)' | smtquery record --out failed -- failing")
        .fails(7, "boom");
    assert_eq!(
        sandbox.shell("cat failed/*").ok(),
        "(assert false)\n(set-info :status unknown)\n(check-sat)\n(exit)\n"
    );
}
