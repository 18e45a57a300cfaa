//! Builds over time: labels, bisection, trends, budgets and settings, and ways to choose instances.

use crate::sandbox::{Sandbox, assert_has};

/// Instance N holds the word `markN`.
fn with_marks(count: usize) -> Sandbox {
    Sandbox::with_scripts(&Vec::from_iter(
        (0..count).map(|number| format!("(declare-const mark{number} Bool)(assert false)(check-sat)\n")),
    ))
}

/// A solver that gives up on the instances whose numbers are in `lost`.
fn build(sandbox: &Sandbox, file: &str, lost: &str) {
    sandbox.program(file, &format!("[ \"$1\" = --version ] && echo 'mine 1.4.0' && exit\n# {file}\ngrep -q 'mark[x{lost}] ' && echo unknown || echo unsat"));
}

#[test]
fn labels_name_builds_that_share_a_version_and_give_a_trend() {
    let sandbox = with_marks(3);
    for (label, lost) in [("zeta", ""), ("alpha", "1"), ("mid", "12")] {
        build(&sandbox, "mine", lost);
        sandbox.ok(&["solve", "--solver", "mine=bin/mine", "--label", label]);
    }
    let listed = sandbox.columns("smtquery list solvers", &["name"]);
    assert!(listed.ends_with("mine@zeta\nmine@alpha\nmine@mid"), "{listed}");
    assert_eq!(sandbox.columns("smtquery diff mine@zeta mine@mid", &["lost"]), "2");
    assert_eq!(
        sandbox.columns("smtquery diff mine@previous mine --solver mine=bin/mine --list", &["instance"]),
        "s:t:2.smt2"
    );
    sandbox.run(&["diff", "mine@1.4.0", "mine@mid"]).fails(2, "mine@zeta, mine@alpha, mine@mid");
    let trend = sandbox.columns("smtquery qlang 'Extract Trend(mine) From *'", &["build", "solved", "wrong"]);
    assert_eq!(trend, "mine@zeta,3,0\nmine@alpha,2,0\nmine@mid,1,0");
    assert_has(&sandbox.read("output/trend.svg"), "alpha");
    let culprits = sandbox.columns("smtquery qlang 'Extract Bisect(mine) From *'", &["name", "first_bad"]);
    assert_eq!(culprits, "s:t:1.smt2,mine@alpha\ns:t:2.smt2,mine@mid");
}

fn history(sandbox: &Sandbox, losses: &[&str]) -> String {
    let define = |(number, lost): (usize, &&str)| {
        build(sandbox, &format!("b{number}"), lost);
        format!(" --solver b{number}=bin/b{number}")
    };
    losses.iter().enumerate().map(define).collect()
}

#[test]
fn bisect_finds_each_culprit_in_few_runs() {
    let sandbox = with_marks(3);
    let builds = history(&sandbox, &["", "", "1", "1", "1", "1", "1", "12", "12"]);
    let found =
        sandbox.columns(&format!("smtquery bisect {builds}"), &["name", "last_good", "first_bad", "remark"]);
    assert_eq!(found, "s:t:1.smt2,b1,b2,\ns:t:2.smt2,b6,b7,");
    // Both ends on all three, and three builds for each of the two changes.
    assert_eq!(sandbox.sql("SELECT count(*) FROM runs"), "12");
    let confirmed = sandbox.columns(&format!("smtquery bisect {builds} --confirm 1"), &["first_bad"]);
    assert_eq!(confirmed, "b2\nb7");
}

#[test]
fn bisect_says_when_a_build_is_broken_or_the_history_turns_twice() {
    let sandbox = with_marks(1);
    let builds = history(&sandbox, &["", "0", "", "0", "0"]);
    sandbox.shell(&format!("smtquery solve {builds}")).ok();
    assert_has(
        &sandbox.columns(&format!("smtquery bisect {builds}"), &["first_bad", "remark"]),
        "b1,there is no single turn: b2 is good again",
    );
    sandbox.program("crash", "[ \"$1\" = --version ] && echo 'mine 2' && exit\nexit 1");
    let line = "smtquery bisect --solver b0=bin/b0 --solver gone=bin/gone --solver crash=bin/crash --solver b4=bin/b4";
    assert_has(&sandbox.shell(line).err, "gone is skipped");
    assert_has(
        &sandbox.columns(line, &["last_good", "first_bad", "remark"]),
        "b0,b4,it may have come with crash",
    );
}

#[test]
fn bisect_names_the_query_of_a_script() {
    let sandbox = Sandbox::with_scripts(&["(check-sat)\n(assert false)\n(check-sat)\n"]);
    let weak = "z3 -in | sed 's/^unsat$/unknown/'";
    sandbox.fakes(&[("a", "z3 -in"), ("b", weak), ("c", weak)]);
    assert_eq!(sandbox.columns("smtquery bisect --solvers a,b,c", &["first_bad", "query", "line"]), "b,2,3");
}

#[test]
fn a_budget_runs_first_what_was_quick_and_says_what_is_left() {
    let sandbox = with_marks(2);
    sandbox.write(
        "r.csv",
        "instance,solver,result,seconds\ns:t:0.smt2,old,timeout,600\ns:t:1.smt2,old,unsat,0.1\n",
    );
    sandbox.ok(&["import", "r.csv", "--timeout", "600"]);
    sandbox.fakes(&[("new", "grep -q mark0 && sleep 600; echo unsat")]);
    let ran =
        sandbox.run(&["solve", "--solvers", "new", "--budget", "5s", "--timeout", "600", "--jobs", "1"]);
    assert_has(&ran.err, "the budget ended before 1 of 2 runs");
    assert_eq!(sandbox.sql("SELECT name FROM results WHERE solver = 'new'"), "s:t:1.smt2");
}

#[test]
fn vary_makes_a_setting_of_each_combination_and_a_refused_one_fails_at_once() {
    let sandbox = with_marks(1);
    let line = "smtquery solve --solvers Z3 --vary smt.arith.solver=2,6 --vary smt.mbqi=true,false --rename Z3+smt.arith.solver=2+smt.mbqi=true=first";
    let solvers = sandbox.columns(line, &["solver"]);
    assert_eq!(solvers.lines().count(), 5);
    ["first\n", "Z3+smt.arith.solver=2+smt.mbqi=false\n"].iter().for_each(|name| assert_has(&solvers, name));
    sandbox.run(&["solve", "--solvers", "Z3", "--vary", "smt.no_such=1,2"]).fails(2, "no_such");
    sandbox.run(&["solve", "--solvers", "Z3", "--rename", "Z4=new"]).fails(2, "`Z4`");
}

#[test]
fn order_by_goes_before_limit_and_orders_a_select() {
    let sandbox = Sandbox::with_terms(&["(= x \"aaa\")", "(= x \"a\")", "(= x \"aaaaa\")", "(= x \"aa\")"]);
    sandbox.write(
        "r.csv",
        "instance,solver,result,seconds\ns:t:0.smt2,a,sat,1\ns:t:1.smt2,a,sat,3\ns:t:2.smt2,a,sat,2\n",
    );
    sandbox.ok(&["import", "r.csv", "--timeout", "10"]);
    let numbers = |steps: &str| {
        sandbox.qlang(&format!("Select Name From * {steps}")).replace("s:t:", "").replace(".smt2\n", "")
    };
    assert_eq!(numbers("Order By bytes Desc"), "2031");
    assert_eq!(numbers("Order By bytes Limit 3"), "130");
    assert_eq!(numbers("Order By seconds(a) Desc Limit 2"), "12");
    assert_eq!(numbers("Order By seconds(a) * bytes Desc"), "120");
    assert_eq!(
        numbers("Where hasWEQ Order By assertions, bytes Desc Limit 3 Order By Name Desc Limit 2"),
        "32"
    );
    assert_eq!(
        sandbox.columns(
            "smtquery qlang 'Extract SlowestQueries(2) From *' --solvers a",
            &["name", "query", "line"]
        ),
        "s:t:1.smt2,1,4\ns:t:2.smt2,1,4"
    );
}

#[test]
fn a_diverse_sample_takes_one_of_each_kind() {
    let mut terms = Vec::from_iter(('a'..='t').map(|letter| format!("(= x \"{letter}\")")));
    terms.extend(
        ["(str.in_re x (re.* (str.to_re \"a\")))", "(> (+ (str.len x) (str.len y)) 7)"].map(String::from),
    );
    let sandbox = Sandbox::with_terms(&terms);
    for seed in 0..3 {
        let sample = sandbox.qlang(&format!("Select Name From * Sample 3 Diverse Seed {seed}"));
        assert_eq!(sample.lines().count(), 3);
        assert!(sample.contains(":20.") && sample.contains(":21."), "{sample}");
    }
}
