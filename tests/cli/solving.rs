//! Real solvers, and fake ones that misbehave.

use crate::sandbox::{Sandbox, assert_has, signal, wait_until};

const SAT: &str = "(= x \"a\")";
const OUTCOMES: &str = "SELECT solver, result, model_check FROM results ORDER BY solver";

fn is_alive(pid: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{}/stat", pid.trim())).is_ok_and(|stat| !stat.contains(") Z "))
}

#[test]
fn the_verdicts_on_the_samples_are_their_status_and_are_found_once() {
    let sandbox = Sandbox::with_samples();
    let query = [
        "qlang",
        "Select Name From * Where contradictsStatus Or isWrong(CVC5)",
        "--solvers",
        "CVC5,Z3Seq",
        "--timeout",
        "2",
    ];
    let first = sandbox.run(&query);
    assert_has(&first.err, "33 formulas");
    assert_eq!(first.ok(), "");
    assert_eq!(
        sandbox.sql("SELECT count(*) FROM verdicts JOIN instances USING (name) WHERE verdict = status"),
        "32"
    );
    // On a busy machine a timeout may be starved, and only that is done again.
    sandbox.ok(&query);
    assert_eq!(
        sandbox.sql("SELECT count(*) FROM runs WHERE repetition > 1"),
        sandbox.sql("SELECT count(*) FROM runs WHERE repetition = 1 AND starved")
    );
}

#[test]
fn a_reused_solver_gives_the_same_answers() {
    let sandbox = Sandbox::with_samples();
    sandbox.ok(&["solve", "--from", "programs, validators", "--solvers", "CVC5,Z3Seq", "--reuse"]);
    assert_eq!(
        sandbox.sql(
            "SELECT count(*) FROM results JOIN instances USING (name) WHERE result = status AND correct"
        ),
        "34"
    );
}

#[test]
fn only_what_the_structure_leaves_open_is_solved_and_copies_once() {
    let sandbox = Sandbox::with_terms(&[SAT, SAT, "(str.in_re x re.all)"]);
    assert_eq!(sandbox.qlang("Select File From * Where isSAT(Bounded) And Not hasRegex"), "0.smt2\n1.smt2\n");
    assert_eq!(sandbox.sql("SELECT count(*) FROM runs"), "1");
    let stored = sandbox.run(&["qlang", "--no-solve", "Select File From * Where Not isSAT(Bounded)"]);
    assert_has(&stored.err, "Left out 1 instance");
    assert_eq!(stored.ok(), "");
}

#[test]
fn each_misbehaviour_costs_one_run() {
    let sandbox = Sandbox::with_terms(&[SAT]);
    sandbox.fakes(&[
        ("crash", "kill -SEGV $$"),
        ("deaf", "echo unknown"),
        ("erring", "echo '(error \"line 3\")'; echo sat"),
        ("flood", "yes"),
        ("glutton", "exec python3 -c 'import time; hoard = b\"x\" * (900 << 20); time.sleep(60)'"),
        ("half", "echo sat; echo '((define-fun x () Str'"),
        (
            "honest",
            "echo sat; echo '(model (define-fun x () String \"a\") (define-fun y () String \"unsat\"))'",
        ),
        ("liar", "echo sat; echo '((define-fun x () String \"b\"))'"),
        ("naysayer", "echo unsat; echo '(error \"no model\")'"),
        ("sleeper", "sleep 600"),
    ]);
    sandbox.ok(&[
        "solve",
        "--solvers",
        "crash,deaf,erring,flood,glutton,half,honest,liar,naysayer",
        "--timeout",
        "60",
        "--memory",
        "300",
    ]);
    sandbox.ok(&["solve", "--solvers", "sleeper", "--timeout", "0.2"]);
    let expected = "crash,error,\ndeaf,unknown,\nerring,error,\nflood,error,\nglutton,memout,\nhalf,sat,\n\
                    honest,sat,valid\nliar,sat,invalid\nnaysayer,unsat,\nsleeper,timeout,";
    assert_eq!(sandbox.sql(OUTCOMES), expected);
    assert_eq!(sandbox.sql("SELECT verdict, basis, disputed FROM verdicts"), "sat,model,true");
    assert_eq!(sandbox.sql("SELECT solver FROM results WHERE wrong ORDER BY 1"), "liar\nnaysayer");
    assert_eq!(sandbox.sql("SELECT max(length(output)) < 10000 FROM runs"), "true");
}

#[test]
fn no_process_outlives_a_run_an_interrupt_or_a_kill() {
    for ending in [None, Some(libc::SIGINT), Some(libc::SIGKILL)] {
        let sandbox = Sandbox::with_terms(&[SAT]);
        let stay = if ending.is_some() { "sleep 600" } else { "echo unknown" };
        sandbox.fakes(&[(
            "forker",
            &format!("setsid sleep 600 >/dev/null 2>&1 & echo $! > draft; mv draft pid; {stay}"),
        )]);
        let mut child = sandbox.spawn(&["solve", "--solvers", "forker", "--timeout", "600"]);
        wait_until("the solver has forked", || sandbox.path("pid").exists());
        ending.into_iter().for_each(|ending| signal(&child, ending));
        child.wait().unwrap();
        wait_until("the grandchild is dead", || !is_alive(&sandbox.read("pid")));
    }
}

#[test]
fn an_interrupted_campaign_goes_on_where_it_stopped() {
    let sandbox = Sandbox::with_terms(&[SAT, "(= x y)", "(= y \"late\")"]);
    sandbox.fakes(&[(
        "slow",
        "if grep -q late && [ ! -e stuck ]; then touch stuck; sleep 600; fi; echo unknown",
    )]);
    let solve = ["solve", "--solvers", "slow", "--jobs", "1", "--timeout", "600"];
    let mut child = sandbox.spawn(&solve);
    wait_until("the last run has started", || sandbox.path("stuck").exists());
    assert_eq!(sandbox.sql("SELECT count(*) FROM results"), "2");
    signal(&child, libc::SIGINT);
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_has(&sandbox.run(&solve).err, "1 run ");
    assert_eq!(sandbox.sql("SELECT count(*) FROM runs"), "3");
}

#[test]
fn a_new_build_is_a_new_version_and_the_old_one_can_be_asked() {
    let sandbox = Sandbox::with_terms(&[SAT]);
    sandbox.fakes(&[("mine", "echo sat")]);
    sandbox.ok(&["solve", "--solvers", "mine"]);
    let old = sandbox.sql("SELECT version FROM runs");
    sandbox.fakes(&[("mine", "echo unsat")]);
    assert_eq!(
        sandbox.qlang(&format!("Select File From * Where isSAT(mine@{old}) And isUNSAT(mine)")),
        "0.smt2\n"
    );
}

#[test]
fn a_timeout_does_not_serve_a_longer_limit_and_the_median_of_repeats_counts() {
    let sandbox = Sandbox::with_terms(&[SAT]);
    sandbox.fakes(&[("mine", "sleep 0.5; echo unsat")]);
    sandbox.ok(&["solve", "--solvers", "mine", "--timeout", "0.1"]);
    assert_eq!(sandbox.sql(OUTCOMES), "mine,timeout,");
    sandbox.ok(&["solve", "--solvers", "mine", "--timeout", "60", "--repeat", "3"]);
    assert_eq!(sandbox.sql("SELECT result, repetitions FROM results"), "unsat,3");
    assert_eq!(
        sandbox.sql("SELECT seconds FROM results"),
        sandbox.sql("SELECT seconds FROM runs WHERE result = 'unsat' ORDER BY 1 LIMIT 1 OFFSET 1")
    );
}

#[test]
fn patterns_turn_statistics_into_rows() {
    let sandbox = Sandbox::with_terms(&[SAT]);
    sandbox.program("mine", "echo unsat; echo ':conflicts 12' >&2");
    sandbox.write("data/conf/conf.yml", "solvers:\n  mine:\n    stats: {conflicts: ':conflicts (\\d+)'}\n");
    sandbox.ok(&["solve", "--solvers", "mine"]);
    assert_eq!(sandbox.sql("SELECT statistic, value FROM stats"), "conflicts,12.0");
}

#[test]
fn a_missing_solver_is_an_error_before_any_work() {
    let sandbox = Sandbox::with_terms(&[SAT]);
    sandbox.write("data/conf/conf.yml", "solvers:\n  mine: {binary: /nowhere/mine}\n");
    sandbox.run(&["solve", "--solvers", "CVC5,mine"]).fails(1, "solvers.mine.binary");
    assert_eq!(sandbox.sql("SELECT count(*) FROM runs"), "0");
}

#[test]
fn the_built_in_solvers_are_the_default_where_none_is_installed() {
    let sandbox = Sandbox::with_terms(&[SAT]);
    sandbox.shell("own=$(command -v smtquery); PATH=/nowhere $own solve").ok();
    assert_eq!(sandbox.sql(OUTCOMES), "Bounded,sat,valid\nNielsen,sat,valid");
}

#[test]
fn a_built_in_solver_says_why_a_formula_is_out_of_its_reach() {
    let ran = Sandbox::with_samples().run(&["smtsolver", "Bounded", "other", "", "bits.smt2"]);
    assert_has(&ran.err, "BitVec");
    assert_eq!(ran.ok(), "unknown\n");
}
