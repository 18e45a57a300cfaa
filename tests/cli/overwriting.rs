//! Nothing that a user has stored or written is replaced unasked.

use crate::sandbox::{Sandbox, assert_has, script};

const HEADER: &str = "instance,solver,result,seconds\n";
const RUNS: &str = "SELECT file, solver, result FROM runs JOIN instances USING (formula) ORDER BY 1, 2";

fn sandbox() -> Sandbox {
    Sandbox::with_terms(&["(= x y)", "(distinct x x)"])
}

#[test]
fn runs_from_another_file_of_the_same_name_are_replaced_only_on_request() {
    let sandbox = sandbox();
    sandbox.write("jan/results.csv", format!("{HEADER}s:t:0.smt2,a,sat,1\n"));
    sandbox.write("feb/results.csv", format!("{HEADER}s:t:0.smt2,a,timeout,9\ns:t:1.smt2,a,unsat,1\n"));
    sandbox.ok(&["import", "jan/results.csv"]);
    for cure in ["--origin", "--replace", "jan/results.csv"] {
        sandbox.run(&["import", "feb/results.csv"]).fails(1, cure);
    }
    assert_eq!(sandbox.sql(RUNS), "0.smt2,a@results,sat");
    sandbox.ok(&["import", "feb/results.csv", "--replace"]);
    assert_eq!(sandbox.sql(RUNS), "0.smt2,a@results,timeout\n1.smt2,a@results,unsat");
}

#[test]
fn a_corrected_file_replaces_all_that_came_from_it_and_nothing_else() {
    let sandbox = sandbox();
    sandbox.write("r.csv", format!("{HEADER}s:t:0.smt2,a,sat,1\ns:t:1.smt2,a,sat,1\n"));
    sandbox.write("more/r.csv", format!("{HEADER}s:t:1.smt2,b,unsat,1\n"));
    sandbox.write("known.csv", "instance,answer\ns:t:0.smt2,unsat\ns:t:1.smt2,unsat\n");
    sandbox.shell("smtquery import r.csv more/r.csv; smtquery import --answers known.csv").ok();
    assert_eq!(sandbox.sql("SELECT count(*) FROM results WHERE wrong"), "2");

    sandbox.write("r.csv", format!("{HEADER}s:t:0.smt2,a,sat,1\n"));
    sandbox.write("known.csv", "instance,answer\ns:t:1.smt2,unsat\n");
    assert_has(&sandbox.ok(&["import", "r.csv"]), "1 removed");
    sandbox.ok(&["import", "--answers", "known.csv"]);
    assert_eq!(sandbox.sql(RUNS), "0.smt2,a@r,sat\n1.smt2,b@r,unsat");
    assert_eq!(sandbox.sql("SELECT count(*) FROM results WHERE wrong"), "0");
}

#[test]
fn another_file_of_the_same_name_is_refused_and_one_that_changed_or_moved_is_taken() {
    let sandbox = Sandbox::new();
    let content = "Select Content From set::one.smt2";
    sandbox.write("a/set/one.smt2", script("(= x \"first\")"));
    sandbox.write("a/set/two.smt2", script("(= x y)"));
    sandbox.write("b/set/one.smt2", script("(= x \"second\")"));
    sandbox.ok(&["ingest", "a"]);
    sandbox.run(&["ingest", "b"]).fails(2, "--replace");
    assert_has(&sandbox.qlang(content), "first");

    sandbox.write("a/set/one.smt2", script("(= x \"edited\")"));
    assert_has(&sandbox.ok(&["ingest", "a"]), "1 changed");
    sandbox.shell("mv a moved; sed -i s/edited/moved/ moved/set/one.smt2").ok();
    assert_has(&sandbox.ok(&["ingest", "moved"]), "1 unchanged, 1 changed");

    // The store now holds the only copy.
    sandbox.shell("rm -r moved; smtquery ingest b").fails(2, "another file");
    sandbox.ok(&["ingest", "b", "--replace"]);
    assert_has(&sandbox.qlang(content), "second");
}

#[test]
fn prove_overwrites_only_the_files_that_it_wrote() {
    let sandbox = Sandbox::new();
    sandbox.write("p.rules", "Go(\"a\" x) = Go(x); Go(x) = true;");
    sandbox.write("mine/p-001.smt2", "my own");
    let prove = |folder: &str, more: &str| {
        sandbox.shell(&format!("smtquery prove p.rules --steps 2 --benchmarks {folder} {more}"))
    };
    assert_has(&prove("mine", "").err, "--force");
    assert_eq!(sandbox.read("mine/p-001.smt2"), "my own");
    prove("mine", "--force").ok();
    assert_has(&sandbox.read("mine/p-001.smt2"), "(check-sat)");
    sandbox.write("p.rules", "Go(\"b\" x) = Go(x); Go(x) = true;");
    prove("mine", "").ok();
}
