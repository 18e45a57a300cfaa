//! Limits, cores, pauses and versions of running solvers, and the settings in `conf.yml`.

use std::time::Duration;

use crate::sandbox::{Sandbox, assert_has, signal, wait_until};

fn with_solver(body: &str) -> Sandbox {
    let sandbox = Sandbox::with_terms(&["(= x y)"]);
    sandbox.fakes(&[("mine", body)]);
    sandbox
}

#[test]
fn the_limit_on_cpu_time_covers_the_children_of_a_wrapper() {
    let sandbox = with_solver("sh -c 'while :; do :; done'; echo sat");
    sandbox.ok(&["solve", "--solvers", "mine", "--cpu-timeout", "0.3", "--timeout", "600"]);
    let run = "SELECT result, cpu_limit, cpu_seconds > 0.3, starved FROM runs";
    assert_eq!(sandbox.sql(run), "timeout,0.3,true,false");
    sandbox.ok(&["solve", "--solvers", "mine", "--cpu-timeout", "0.2", "--timeout", "600"]);
    assert_eq!(sandbox.sql("SELECT count(*) FROM outcomes"), "2");
}

#[test]
fn a_run_is_pinned_to_its_cores() {
    let sandbox = with_solver("nproc > cores; echo unknown");
    sandbox.ok(&["solve", "--solvers", "mine", "--cores", "1"]);
    assert_eq!(sandbox.read("cores"), "1\n");
    sandbox.run(&["solve", "--solvers", "mine", "--cores", "99999", "--rerun"]).fails(2, "--cores 99999");
}

#[test]
fn a_starved_run_is_marked_and_done_again() {
    let sandbox = with_solver("sleep 600");
    for runs in ["1,true", "2,true"] {
        assert_has(&sandbox.run(&["solve", "--solvers", "mine", "--timeout", "0.3"]).err, "starved");
        assert_eq!(sandbox.sql("SELECT count(*), bool_and(starved) FROM runs"), runs);
    }
}

#[test]
fn a_run_that_ctrl_z_spoils_is_done_again() {
    let sandbox = with_solver("echo started >> log; while [ ! -e go ]; do sleep 0.02; done; echo unsat");
    let mut child = sandbox.spawn(&["solve", "--solvers", "mine", "--timeout", "600"]);
    wait_until("the solver runs", || sandbox.path("log").exists());
    signal(&child, libc::SIGSTOP);
    sandbox.write("go", "");
    std::thread::sleep(Duration::from_secs(1));
    signal(&child, libc::SIGCONT);
    assert!(child.wait().unwrap().success());
    assert!(sandbox.read("log").lines().count() >= 2);
    assert_eq!(sandbox.sql("SELECT result FROM runs"), "unsat");
}

#[test]
fn a_wrapper_is_a_new_version_when_it_reports_one_and_a_failed_report_is_not_remembered() {
    let sandbox = with_solver("");
    sandbox.program("mine", "[ \"$1\" = --version ] && exec cat reported; echo unsat");
    let mut versions = Vec::new();
    for reported in ["", "mine 1.0 (abc1)", "mine 1.1 (abc1)", "mine 1.1 (def2)", "mine 1.0 (abc1)"] {
        if !reported.is_empty() {
            sandbox.write("reported", reported);
        }
        sandbox.ok(&["solve", "--solvers", "mine"]);
        versions.push(sandbox.sql("SELECT count(DISTINCT version) FROM runs"));
    }
    assert_eq!(versions, ["1", "2", "3", "4", "4"]);
    assert_eq!(sandbox.sql("SELECT count(*) FROM runs WHERE version LIKE '1.0+%'"), "1");
}

#[test]
fn a_query_says_how_long_its_runs_can_take_and_how_to_do_without() {
    let sandbox = with_solver("echo unsat");
    let ran = sandbox.run(&[
        "qlang",
        "Select Name From * Where isSAT(mine)",
        "--timeout",
        "90",
        "--repeat",
        "4",
        "--jobs",
        "2",
    ]);
    assert_has(&ran.err, "4 runs of at most 90 s. That takes at most 3 minutes. With --no-solve");
}

#[test]
fn settings_may_have_units_and_quotes_and_a_mistyped_key_is_named() {
    let sandbox = Sandbox::with_terms(&["(= x y)"]);
    let configuration = "verifers: []\ntimeout: 3\nrunParameters: {timout: 5, timeout: '7', memory: 2G}\nscheduler: {cores: '1'}\n";
    sandbox.write("data/conf/conf.yml", configuration);
    let ran = sandbox.run(&["solve", "--solvers", "Bounded"]);
    for complaint in
        ["`verifers`; the nearest is `verifiers`", "`timout`; the nearest is `timeout`", "belongs under"]
    {
        assert_has(&ran.err, complaint);
    }
    assert_eq!(sandbox.sql("SELECT time_limit, memory_limit FROM runs"), "7.0,2048");
    sandbox.write("data/conf/conf.yml", "runParameters: {memory: lots}\n");
    sandbox.run(&["solve"]).fails(1, "`lots`: a size is");
}
