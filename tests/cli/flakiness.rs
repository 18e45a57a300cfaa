//! Trials, stability, and changes that do not hold up.

use crate::sandbox::{Sandbox, assert_has};

const PROOF: &str = "(set-option :smt.mbqi false)\n(declare-const first Int)\n(assert (> first 0))\n(assert (< first 0))\n(check-sat)\n";

/// `picky` proves a script only while its constant is called `first`.
fn with_fakes() -> Sandbox {
    let sandbox = Sandbox::with_scripts(&[PROOF]);
    sandbox.fakes(&[
        ("sure", "cat > /dev/null; echo unsat"),
        ("picky", "grep -q 'const first' && echo unsat || echo unknown"),
        ("unlucky", "grep -q 'const first' && echo unknown || echo unsat"),
        ("never", "cat > /dev/null; echo unknown"),
        ("liar", "grep -q 'const first' && echo unsat || echo sat"),
    ]);
    sandbox
}

#[test]
fn trials_class_an_instance_and_stop_once_the_rest_can_change_nothing() {
    let sandbox = with_fakes();
    let query = "smtquery qlang 'Extract Stability From *' --solvers sure,picky,never --jobs 1";
    let columns = ["solver", "stability", "trials", "successes", "worst_perturbation", "failures"];
    let expected = "sure,stable,57,57,,\npicky,flaky,8,4,rename,4 unknowns\nnever,unsolved,58,0,,58 unknowns";
    assert_eq!(sandbox.columns(query, &columns), expected);
    assert_eq!(sandbox.columns(query, &columns), expected);
    assert_eq!(
        sandbox.sql("SELECT (SELECT count(*) FROM trials), (SELECT count(*) FROM runs) AS plain"),
        "123,3"
    );
    assert_eq!(
        sandbox.sql("SELECT solver, standing FROM results ORDER BY 1"),
        "never,unsolved\npicky,correct\nsure,correct"
    );
    let shares = "smtquery qlang 'Extract Stability(picky) From * By benchmark' --no-solve";
    assert_eq!(sandbox.columns(shares, &["benchmark", "instances", "flaky", "flaky_share"]), "s,1,1,1.0");
    sandbox.ok(&["qlang", "Extract StabilityPlot From *", "--solvers", "sure,picky"]);
    assert!(sandbox.read("output/stability.csv").ends_with("picky,10.0,0,1,0\n"));
}

#[test]
fn the_predicates_run_the_trials_and_missing_trials_decide_nothing() {
    let sandbox = with_fakes();
    let select = |condition: &str, flags: &str| {
        sandbox.shell(&format!("smtquery qlang 'Select Name From * Where {condition}' {flags}"))
    };
    assert_eq!(select("isFlaky(picky) And isStable(sure)", "--trials 6").ok(), "s:t:0.smt2\n");
    assert_eq!(select("isStable(picky) Or isFlaky(sure)", "--trials 6 --no-solve").ok(), "");
    let undecided = select("Not isFlaky(sure)", "--no-solve");
    assert_has(&undecided.err, "Left out 1 instance");
    assert_eq!(undecided.ok(), "");
}

#[test]
fn the_file_and_the_command_of_a_trial_repeat_it() {
    let sandbox = Sandbox::with_scripts(&[PROOF]);
    sandbox.ok(&["solve", "--solvers", "Z3", "--trials", "3"]);
    for (number, perturbation) in [(1, "shuffle"), (2, "rename"), (3, "reseed")] {
        let row = sandbox.columns(
            &format!("smtquery qlang 'Extract Trial(Z3, {number}) From *'"),
            &["perturbation", "command"],
        );
        let (kind, command) = row.split_once(',').unwrap();
        assert_eq!((kind, command.contains("random_seed=3")), (perturbation, number == 3));
        assert_eq!(sandbox.shell(command).ok(), "unsat\n");
        let text = sandbox.read(&format!("output/trial-{number}/s/t/0.smt2"));
        assert_has(&text, "(set-option :smt.mbqi false)");
        assert_eq!(text.contains("first"), number != 2);
    }
}

#[test]
fn shuffle_and_rename_keep_the_rest_of_the_text() {
    let assertions: String = (0..9).map(|number| format!("(assert (> count {number}))\n")).collect();
    let script = format!(
        "(set-option :auto_config false)\n(declare-const count Int)\n{assertions}(check-sat)\n(get-info :name)\n"
    );
    let sandbox = Sandbox::with_scripts(&[&script]);
    let applied = |function: &str| {
        sandbox.qlang(&format!("Extract Files From * Apply {function}"));
        sandbox.read("output/files/s/t/0.smt2")
    };
    let sorted = |text: &str| std::collections::BTreeSet::from_iter(text.lines().map(String::from));
    let shuffled = applied("Shuffle(1)");
    assert_ne!(shuffled, script);
    assert_eq!(sorted(&shuffled), sorted(&script));
    let renamed = applied("Rename(1)");
    let name = renamed.lines().nth(1).unwrap().split(' ').nth(1).unwrap();
    assert_ne!(name, "count");
    assert_eq!(renamed.replace(name, "count"), script);
}

#[test]
fn a_loss_that_does_not_hold_up_is_flaky_and_trips_no_gate() {
    let sandbox = with_fakes();
    let diff =
        |new: &str, flags: &str| sandbox.shell(&format!("smtquery diff sure {new} --fail-on lost {flags}"));
    diff("unlucky", "").fails(4, "lost");
    assert_has(&diff("unlucky", "--confirm 4").ok(), "0 lost, 0 gained, 0 slower, 0 faster, 1 flaky");
    diff("never", "--confirm 4").fails(4, "lost");
    let listed = sandbox
        .columns("smtquery diff sure unlucky --confirm 4 --list", &["change", "seen_as", "trials", "shown"]);
    assert_eq!(listed, "flaky,lost,4,2");
}

#[test]
fn a_trial_that_contradicts_the_verdict_is_a_discrepancy() {
    let sandbox = with_fakes();
    sandbox.ok(&["solve", "--solvers", "liar", "--trials", "2"]);
    let found =
        sandbox.columns("smtquery qlang 'Extract Discrepancies From *' --solvers liar", &["fault", "detail"]);
    assert_eq!(found, "contradicting trial,trial 2 says sat to query 1");
    assert_eq!(
        sandbox.shell("liar < output/discrepancies/1-liar-contradicting-trial/formula.smt2").ok(),
        "sat\n"
    );
}

#[test]
fn a_wildcard_survives_renaming_and_an_opaque_script_is_reseeded() {
    let with_wildcard = "(declare-datatype T ((leaf) (node)))(declare-const t T)(declare-const n Int)\
        (assert (> (match t ((leaf 0) (_ n))) 0))(check-sat)";
    let sandbox = Sandbox::with_scripts(&[
        with_wildcard,
        "(declare-const n Int)(assert (< n 4))(maximize n)(check-sat)",
    ]);
    assert_eq!(
        sandbox.columns("smtquery qlang 'Extract Stability(Z3) From *'", &["stability"]),
        "stable\nstable"
    );
    let kinds = "SELECT DISTINCT perturbation FROM trials WHERE name = 's:t:1.smt2'";
    assert_eq!(sandbox.sql(kinds), "reseed");
}
