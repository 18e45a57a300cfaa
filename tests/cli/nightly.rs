//! A check that runs from night to night, and compares with the last build that passed it.

use crate::sandbox::{Sandbox, assert_has, project, wait_until};

/// `bin/mine` becomes another build. It solves the files that match `pattern`.
fn build(sandbox: &Sandbox, pattern: &str) {
    sandbox.fakes(&[("mine", &format!("grep -qE '\"({pattern})\"' && echo sat || echo unknown"))]);
}

#[test]
fn the_job_of_the_cookbook_is_right_on_each_of_seven_nights() {
    let cookbook = std::fs::read_to_string(project("docs/cookbook.md")).unwrap();
    let job = cookbook.split("```sh\n").find(|block| block.starts_with("mine=(")).unwrap();
    let sandbox = Sandbox::with_sat_files(8);
    sandbox.write("job.sh", format!("set -e\n{}", job.split("```").next().unwrap()));
    sandbox.program("git", "cat commit");
    sandbox.write(
        "solver.c",
        r#"#include <stdio.h>
        #include <string.h>
        #include <unistd.h>
        const char *answer(void);
        int main(int count, char **words) {
            static char text[9999];
            if (count > 1) return puts("solver 1.0") < 0;
            fread(text, 1, sizeof text - 1, stdin);
            if (strstr(text, "\"4\"") && !access("hang", F_OK)) { fclose(fopen("hangs", "w")); sleep(9); }
            puts(answer());
            if (strstr(text, ":reason-unknown")) puts("(:reason-unknown \"out of ideas\")");
        }"#,
    );
    let commit = |name: &str, answer: &str| {
        sandbox.write("commit", name);
        sandbox.write(
            "answer.c",
            format!("const char *name = \"{name}\"; const char *answer(void) {{ return \"{answer}\"; }}"),
        );
        let library = "mkdir -p build; cc -shared -fPIC answer.c -o build/libanswer.so";
        sandbox
            .shell(&format!("{library}; cc solver.c -Lbuild -lanswer '-Wl,-rpath,$ORIGIN' -o build/solver"))
            .ok();
    };
    let night = |status: i32, parts: &[&str]| {
        let ran = sandbox.shell("bash job.sh");
        let comment = sandbox.read("comment.md");
        assert_eq!(ran.status, Some(status), "{comment}{}", ran.err);
        parts.iter().for_each(|part| assert_has(&comment, part));
        ran.out
    };

    commit("first", "sat");
    night(0, &["No build of mine has been accepted yet", "mine@first is now mine@accepted"]);
    commit("healthy", "sat");
    night(0, &["From mine@first to mine on 8 instances: 0 wrong, 0 lost", "cannot tell noise from change"]);
    commit("broken", "unknown");
    night(
        4,
        &["From mine@healthy to mine on 8 instances: 0 wrong, 8 lost", "out of ideas", "Failing on: lost"],
    );
    commit("mended", "sat");
    night(0, &["From mine@healthy to mine on 8 instances: 0 wrong, 0 lost, 0 gained"]);
    night(0, &["mine is the same build as mine@mended. Nothing has changed"]);

    commit("killed", "unknown");
    sandbox.write("hang", "");
    let mut killed = sandbox.command("bash").arg("job.sh").spawn().unwrap();
    wait_until("the run that hangs", || sandbox.path("hangs").exists());
    sandbox.shell(&format!("pkill -KILL -P {}; rm hang", killed.id())).ok();
    assert!(!killed.wait().unwrap().success());
    commit("still", "unknown");
    let trend = night(4, &["From mine@mended to mine on 8 instances: 0 wrong, 8 lost", "mine solves less"]);
    assert_has(trend.lines().find(|line| line.starts_with("mine@killed")).unwrap(), "half run");
    let trend =
        sandbox.columns("smtquery qlang 'Extract Trend(mine) From *'", &["build", "instances", "solved"]);
    assert!(
        trend.starts_with("mine@first,8,8\nmine@healthy,8,8\nmine@broken,8,0\nmine@mended,8,8"),
        "{trend}"
    );
}

#[test]
fn an_earlier_build_stands_in_where_the_previous_one_has_no_result() {
    let sandbox = Sandbox::with_sat_files(4);
    build(&sandbox, ".");
    sandbox.ok(&["solve", "--solvers", "mine", "--label", "whole"]);
    build(&sandbox, "0");
    sandbox.ok(&["solve", "--solvers", "mine", "--label", "half", "--where", "true Limit 2"]);
    build(&sandbox, "9");
    for flag in ["", "--no-solve"] {
        let list = format!("smtquery diff mine@previous mine --list {flag}");
        assert_eq!(sandbox.columns(&list, &["instance"]), "s:t:0.smt2\ns:t:2.smt2\ns:t:3.smt2");
    }
    assert_has(&sandbox.ok(&["diff", "mine@previous", "mine"]), "stands in for mine@half on 2 instances");
    assert_eq!(sandbox.sql("SELECT count(*), count(*) FILTER (WHERE standing = 'correct') FROM standings('mine@previous', 10)"), "4,3");
}

#[test]
fn only_a_build_that_passes_or_is_let_through_is_accepted() {
    let sandbox = Sandbox::with_sat_files(2);
    let gate = |old: &str| sandbox.shell(&format!("smtquery diff mine@{old} mine --fail-on lost"));
    build(&sandbox, ".");
    sandbox.run(&["diff", "mine@accepted", "mine"]).fails(2, "no build of mine has been accepted");
    gate("accepted").ok();
    build(&sandbox, "0");
    gate("accepted").fails(4, "Failing on: lost");
    build(&sandbox, "0|9");
    gate("previous").ok();
    gate("accepted").fails(4, "Failing on: lost");
    sandbox.ok(&["diff", "mine@accepted", "mine", "--fail-on", "lost", "--accept"]);
    assert_has(&gate("accepted").ok(), "Nothing has changed");
}

#[test]
fn what_an_accepted_build_runs_only_later_is_still_checked() {
    let sandbox = Sandbox::with_sat_files(2);
    let gate =
        |flags: &str| sandbox.shell(&format!("smtquery diff mine@accepted mine --fail-on lost {flags}"));
    build(&sandbox, ".");
    gate("").ok();
    build(&sandbox, "0");
    gate("--from s:t:0.smt2").ok();
    for _ in 0..2 {
        gate("").fails(4, "Failing on: lost");
    }
}

#[test]
fn a_comment_says_what_was_left_out() {
    let sandbox = Sandbox::with_sat_files(3);
    sandbox.fakes(&[("old", "echo sat"), ("new", "echo sat # 2")]);
    sandbox.shell("smtquery solve --solvers old; smtquery solve --solvers new --from s:t:0.smt2").ok();
    let ran = sandbox.shell("smtquery diff old new --no-solve --fail-on lost --format markdown");
    assert_has(&ran.out, "> warning: new has no result on 2 instances that old solved");
    ran.fails(3, "no result");
}

#[test]
fn a_solver_that_goes_back_to_an_earlier_build_is_shown_with_that() {
    let sandbox = Sandbox::with_sat_files(1);
    for pattern in ["9", ".", "9"] {
        build(&sandbox, pattern);
        sandbox.ok(&["solve", "--solvers", "mine"]);
    }
    assert_eq!(sandbox.sql("SELECT count(*) FROM runs"), "2");
    assert_eq!(sandbox.sql("SELECT standing FROM results"), "unsolved");
    sandbox.shell("smtquery diff mine@previous mine --no-solve --fail-on lost").fails(4, "lost");
}

#[test]
fn a_loss_to_unknown_has_the_reason_that_the_solver_gives() {
    let quantified = "(declare-fun f (Int) Int)(assert (forall ((x Int)) (! (> (f x) 0) :pattern ((f x)))))";
    let sandbox = Sandbox::with_scripts(&[format!(
        "(set-option :auto_config false)(check-sat){quantified}(check-sat)"
    )]);
    let list = "smtquery diff Z3 Z3+smt.mbqi=false --list";
    for flag in ["", "--no-solve"] {
        let listed = sandbox.columns(&format!("{list} {flag}"), &["query", "reason_unknown"]);
        assert!(listed.starts_with("2,") && listed.contains("incomplete quantifiers"), "{listed}");
    }
    let listed = sandbox.columns("smtquery diff Z3 CVC5 --list", &["query", "reason_unknown"]);
    assert_eq!(listed.to_lowercase(), "2,incomplete");
}

#[test]
fn a_narrower_check_accepts_no_loss() {
    for narrower in ["--fail-on wrong", "--fail-on lost --from s:t:0.smt2"] {
        let sandbox = Sandbox::with_sat_files(2);
        let gate = |flags: &str| sandbox.shell(&format!("smtquery diff mine@accepted mine {flags}"));
        build(&sandbox, ".");
        gate("--fail-on lost").ok();
        build(&sandbox, "0");
        gate("--fail-on lost").fails(4, "Failing on: lost");
        assert_has(&gate(narrower).ok(), "is now mine@accepted, except on 1 formula");
        gate("--fail-on lost").fails(4, "Failing on: lost");
        build(&sandbox, "0|9");
        gate("--fail-on lost").fails(4, "Failing on: lost");
        gate("--fail-on lost --accept").ok();
        gate("--fail-on lost").ok();
    }
}

#[test]
fn an_unsound_night_hides_no_later_loss() {
    let sandbox = Sandbox::with_terms(&["(distinct x x)"]);
    let night = |answer: &str| {
        sandbox.fakes(&[("mine", &format!("echo {answer}"))]);
        sandbox.shell("smtquery diff mine@accepted mine --fail-on wrong,lost")
    };
    night("unsat").ok();
    night("sat").fails(4, "Failing on");
    night("unknown").fails(4, "Failing on: lost");
}

#[test]
fn a_loss_that_was_flaky_hides_no_later_one() {
    let sandbox = Sandbox::with_terms(&["(= x y)"]);
    let night = |body: &str| {
        sandbox.fakes(&[("mine", body)]);
        sandbox.shell("smtquery solve --solvers mine").ok();
        sandbox.shell("smtquery diff mine@accepted mine --fail-on lost --confirm 3")
    };
    night("echo sat").ok();
    let once = format!(
        "grep -q '(= x y)' && mkdir '{}' 2>&- && echo unknown || echo sat",
        sandbox.path("seen").display()
    );
    assert_has(&night(&once).ok(), "1 flaky");
    night("echo unknown").fails(4, "Failing on: lost");
}
