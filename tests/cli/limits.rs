//! The limits that the docs state, each under a cap on memory and on CPU time.

use crate::sandbox::{Ran, Sandbox, assert_has, script};

/// The caps are far above what linear work needs, and far below what quadratic work would.
fn capped(sandbox: &Sandbox, command: &str) -> Ran {
    sandbox.shell(&format!("ulimit -t 200 -d 4000000; smtquery {command}"))
}

fn ingested(text: &str) -> (Sandbox, Ran) {
    let sandbox = Sandbox::new();
    sandbox.write("in/s/a.smt2", text);
    let ran = capped(&sandbox, "ingest in");
    (sandbox, ran)
}

fn nested(open: &str, core: &str, levels: usize) -> String {
    format!("{}{core}{}", open.repeat(levels), ")".repeat(levels))
}

#[test]
fn a_million_nested_terms_are_read_and_written() {
    let (sandbox, ran) = ingested(&script(&nested("(not ", "(= x y)", 1_000_000)));
    ran.ok();
    assert_eq!(sandbox.sql("SELECT depth FROM instances"), "1000001");
    capped(&sandbox, "qlang 'Extract SMTLib From * Apply ReduceNegations'").ok();
    assert_has(&sandbox.read("output/smtfiles/s/a.smt2"), "(assert (= x y))");
}

#[test]
fn a_let_chain_that_doubles_a_thousand_times_saturates_its_counts() {
    let (sandbox, ran) = ingested(&script(&nested("(let ((x (str.++ x x))) ", "(= x y)", 1000)));
    ran.ok();
    assert_eq!(sandbox.sql("SELECT max_var_occurrences, dag_nodes FROM instances"), "1000000000000,1003");
    capped(&sandbox, "qlang 'Extract SMTLib From * Apply Simplify'").ok();
    assert!(sandbox.read("output/smtfiles/s/a.smt2").len() < 1_000_000);
    capped(&sandbox, "solve --solvers Bounded,Nielsen --timeout 2").ok();
}

#[test]
fn definitions_that_expand_exponentially_are_refused() {
    let step = |n| format!("(define-fun f{} ((s String)) String (f{n} (f{n} s)))\n", n + 1);
    let definitions: String = (0..60).map(step).collect();
    let text = format!(
        "(define-fun f0 ((s String)) String (str.++ s \"a\"))\n{definitions}{}",
        script("(= (f60 x) y)")
    );
    ingested(&text).1.fails(3, "limit");
}

#[test]
fn a_sort_past_200_levels_is_refused() {
    ingested(&format!("(declare-const a {})", nested("(Seq ", "Int", 100_000))).1.fails(3, "limit");
}

#[test]
fn a_file_past_3_gib_is_refused_unread() {
    let sandbox = Sandbox::new();
    sandbox.shell("mkdir -p in/s && truncate -s 20G in/s/a.smt2").ok();
    capped(&sandbox, "ingest in").fails(3, "3 GiB");
}

#[test]
fn literals_with_too_much_to_escape_cost_only_their_file() {
    let sandbox = Sandbox::new();
    let short = "\t".repeat(10);
    let long = "\t\\".repeat(100_000_000 - 4);
    sandbox.write("in/s/a.smt2", script(&format!("(= \"{short}\" \"{long}\")")));
    sandbox.write("in/s/b.smt2", script("(= x y)"));
    capped(&sandbox, "ingest in --dialect standard").fails(3, "200000000 backslashes");
    assert_eq!(sandbox.sql("SELECT file FROM instances WHERE dag_nodes = 3"), "b.smt2");
}

#[test]
fn queries_are_answered_up_to_their_limits_and_refused_past_them() {
    let sandbox = Sandbox::with_samples();
    let ask = |language: &str, query: String| {
        sandbox.write("query", query);
        capped(&sandbox, &format!("{language} < query"))
    };
    let condition = |condition: String| ask("qlang", format!("Select File From other Where {condition}"));
    assert_eq!(condition(nested("(", "hasBitVectors", 90)).ok(), "bits.smt2\n");
    condition(nested("(", "hasBitVectors", 100_000)).fails(2, "100");
    assert_eq!(condition(vec!["hasBitVectors"; 1000].join(" Or ")).ok(), "bits.smt2\n");
    condition(vec!["hasBitVectors"; 1001].join(" Or ")).fails(2, "1000");
    ask("sql", format!("SELECT {}", nested("(", "1", 100_000))).fails(2, "imit");
}
