//! `smtquery shrink`, which needs no store.

use crate::sandbox::{Sandbox, assert_has};

fn with_file() -> Sandbox {
    let sandbox = Sandbox::new();
    let noise: String =
        (0..40).map(|n| format!("(assert (bvult (bvadd a (_ bv{n} 8)) (bvor a b)))\n")).collect();
    let declarations = "(set-logic QF_BV)\n(declare-const a (_ BitVec 8))\n(declare-const b (_ BitVec 8))\n";
    sandbox.write(
        "big.smt2",
        format!("{declarations}{noise}(assert (= b (bvnot (bvsdiv a (bvmul a b)))))\n(check-sat)\n"),
    );
    sandbox
}

#[test]
fn a_condition_keeps_holding_on_a_strict_script() {
    let sandbox = with_file();
    let small = sandbox.ok(&["shrink", "big.smt2", "--while", "uses(bvsdiv) And bv_vars >= 1"]);
    assert!(small.contains("bvsdiv") && !small.contains("bvadd") && !small.contains("bvmul"), "{small}");
    sandbox.write("small.smt2", small);
    sandbox.ok(&["check", "--strict", "small.smt2"]);
    assert!(!sandbox.path(".smtquery").exists());
    sandbox.run(&["shrink", "big.smt2", "--while", "hasRegex"]).fails(1, "does not hold");
}

#[test]
fn a_command_keeps_its_status_and_its_output() {
    let sandbox = with_file();
    sandbox.program(
        "fragile",
        "if grep -q 'bvsdiv a' \"$1\"; then echo \"$1 of $(wc -l < \"$1\") lines: boom\" >&2; exit 7; fi",
    );
    let small = sandbox.ok(&["shrink", "big.smt2", "--command", "fragile", "--match", "boom$|boom\\s"]);
    assert!(small.contains("bvsdiv a") && small.len() < 20, "{small}");
    sandbox.program(
        "fragile",
        "if grep -q bvmul \"$1\"; then echo \"$1: boom\"; exit 7; fi; grep -q bvadd \"$1\" && exit 7",
    );
    assert_eq!(sandbox.ok(&["shrink", "big.smt2", "--command", "fragile {file}"]), "bvmul\n");
    sandbox.run(&["shrink", "big.smt2", "--command", "fragile", "--match", "bang"]).fails(1, "--match");
}

#[test]
fn a_budget_ends_the_search_with_a_script_that_still_shows_the_fault() {
    let sandbox = with_file();
    sandbox.program("slow", "sleep 0.3; grep -q bvsdiv \"$1\"");
    let ran = sandbox.run(&["shrink", "big.smt2", "--command", "slow", "--budget", "0.1"]);
    assert_has(&ran.err, "may shrink further");
    assert_has(&ran.ok(), "bvsdiv");
}

#[test]
fn bytes_that_are_no_text_stay_as_they_are() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "odd.smt2",
        b"(declare-const x String)\n(assert (= x \"\xff\"))\n(assert true)\n(check-sat)\n",
    );
    sandbox.program("fragile", "LC_ALL=C grep -q \"$(printf '\\377')\" \"$1\"");
    sandbox.shell("smtquery shrink odd.smt2 --command fragile > small.smt2; fragile small.smt2").ok();
}

#[test]
fn a_terminal_that_closes_leaves_the_best_script_and_no_temporary_files() {
    let sandbox = with_file();
    sandbox.program("slow", "echo >> tests; sleep 0.05; grep -q bvsdiv \"$1\"");
    let hang_up = "mkdir tmp; TMPDIR=tmp smtquery shrink big.smt2 --command slow > small.smt2 & \
        until [ -e tests ] && [ $(wc -l < tests) -gt 20 ]; do sleep 0.05; done; kill -HUP $!; wait $! || true; ls tmp";
    assert_eq!(sandbox.shell(hang_up).ok(), "");
    let small = sandbox.read("small.smt2");
    assert!(small.contains("bvsdiv") && small.len() < sandbox.read("big.smt2").len(), "{small}");
}
