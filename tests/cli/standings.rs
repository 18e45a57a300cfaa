//! What counts as solved, under which limit, and with whose votes.

use crate::sandbox::{Sandbox, assert_has, script};

/// The cells of the column `wanted` in the rows of a CSV table whose column `key` holds `value`.
fn cells(table: &str, (key, value): (&str, &str), wanted: &str) -> Vec<String> {
    let rows: Vec<Vec<&str>> = table.lines().map(|line| line.split(',').collect()).collect();
    let column =
        |name| rows[0].iter().position(|&cell| cell == name).unwrap_or_else(|| panic!("{name} in {table}"));
    rows[1..].iter().filter(|row| row[column(key)] == value).map(|row| row[column(wanted)].into()).collect()
}

#[test]
fn a_late_answer_is_not_correct_in_any_column() {
    let sandbox = Sandbox::with_terms(&["(= x y)"]);
    sandbox.write("r.csv", "instance,solver,result,seconds\ns:t:0.smt2,a,sat,11\n");
    sandbox.ok(&["import", "r.csv", "--timeout", "10"]);
    assert_eq!(
        sandbox.sql("SELECT correct, standing, reason, par2 FROM results"),
        "false,unsolved,late,20.0"
    );
}

#[test]
fn why_counts_a_script_as_solved_only_if_trend_does() {
    let sandbox = Sandbox::with_scripts(&["(check-sat)", "(check-sat)(check-sat)"]);
    let answers = "sed -nu 's/.*(echo \"\\(.*\\)\").*/\\1/p; s/.*(check-sat).*/ANSWER/p' | while read line; do \
        [ \"$line\" != ANSWER ] && echo \"$line\" || { echo $next; next=unknown; }; done";
    sandbox.fakes(&[("old", &format!("next=sat; {answers}")), ("new", &format!("next=unknown; {answers}"))]);
    let why = sandbox.ok(&["qlang", "Extract Why(old, new) From *"]);
    assert_has(&why, "Of 1 formula that old solves, 1 are slower or lost with new. Of 1 script where");
    assert_eq!(sandbox.columns("smtquery qlang 'Extract Trend(old) From *'", &["solved"]), "1");
}

#[test]
fn one_program_has_one_vote_unless_conf_yml_says_otherwise() {
    let sandbox = Sandbox::with_terms(&["(distinct x x)"]);
    sandbox.program("one", "[ \"$1\" = --version ] && echo 'One 1.0' && exit; echo sat");
    sandbox.program("other", "[ \"$1\" = --version ] && echo 'Other 1.0' && exit; echo unsat");
    let configuration = "solvers:\n  other: {}\n  seed1: {binary: one, arguments: [1]}\n  seed2: {binary: one, arguments: [2]}\n";
    sandbox.write("data/conf/conf.yml", configuration);
    sandbox.ok(&["solve", "--solvers", "seed1,seed2"]);
    assert_eq!(sandbox.sql("SELECT verdict, basis FROM verdicts"), "sat,single");
    let table = sandbox.ok(&["solve", "--solvers", "seed1,seed2,other", "--format", "csv"]);
    assert_eq!(
        ["solved", "disputed", "par2"].map(|column| cells(&table, ("solver", "other"), column)),
        [["0"], ["1"], ["20.0"]]
    );
    assert_eq!(sandbox.qlang("Select standing(seed1) From * Where standing(other) = disputed"), "disputed\n");

    sandbox.write("data/conf/conf.yml", configuration.replace("[2]", "[2], family: mine"));
    assert_eq!(sandbox.sql("SELECT verdict, basis FROM verdicts"), "sat,majority");
}

#[test]
fn one_short_probe_does_not_lower_the_limit_of_a_solver_and_each_limit_is_named() {
    let sandbox = Sandbox::with_terms(&["(= x y)", "(= x \"a\")", "(= x \"b\")"]);
    let header = "instance,solver,result,seconds\n";
    sandbox.write("all.csv", format!("{header}s:t:0.smt2,a,sat,0.6\ns:t:1.smt2,a,timeout,10\n"));
    sandbox.write("probe.csv", format!("{header}s:t:2.smt2,a,timeout,0.2\n"));
    sandbox.shell("smtquery import all.csv --origin r --timeout 10; smtquery import probe.csv --origin r --timeout 0.2").ok();
    let table = sandbox.run(&["qlang", "--no-solve", "--format", "csv", "Extract ResultsTable From *"]);
    assert_has(&table.err, "time limit of 10 s");
    assert_eq!(cells(&table.out, ("solver", "a@r"), "solved"), ["1"]);
    let count = sandbox.run(&["qlang", "Extract Count From * Where isTimeout(a@r)"]);
    assert_has(&count.err, "The results of a@r stand under a time limit of 10 s");
    assert_has(&count.out, "1 of 3");
    assert_has(&count.out, "1 instance without the results to decide");
    assert_has(&sandbox.run(&["solve", "--solvers", "Bounded", "--cpu-timeout", "3"]).err, "3 s of CPU time");
}

#[test]
fn each_solver_of_a_condition_has_its_usual_limit_and_a_pair_has_the_lower_one() {
    let sandbox = Sandbox::with_terms(&["(= x y)", "(= x \"a\")", "(= x \"b\")"]);
    for (solver, limit, instances) in [("a", "10", "01"), ("a", "1", "2"), ("b", "5", "12"), ("b", "60", "0")]
    {
        let rows =
            String::from_iter(instances.chars().map(|one| format!("s:t:{one}.smt2,{solver},sat,0.5\n")));
        let file = format!("{solver}{limit}.csv");
        sandbox.write(&file, format!("instance,solver,result,seconds\n{rows}"));
        sandbox.ok(&["import", &file, "--origin", "r", "--timeout", limit]);
    }
    let query = "Extract Count From * Where isWrong(a@r) Or isWrong(b@r) Or isFaster(a@r, b@r)";
    let told = sandbox.run(&["qlang", query]).err;
    for (solvers, limit) in [("a@r", 10), ("b@r", 5), ("a@r and b@r", 5)] {
        assert_has(&told, &format!("The results of {solvers} stand under a time limit of {limit} s"));
    }
}

#[test]
fn a_long_list_of_changes_is_whole_and_in_order() {
    let sandbox = Sandbox::new();
    let names = Vec::from_iter((0..40_000).map(|number| format!("s:t:{number:05}.smt2")));
    let rows = String::from_iter(names.iter().map(|name| format!("{name},a,sat,1\n{name},b,timeout,9\n")));
    sandbox.write("r.csv", format!("instance,solver,result,seconds\n{rows}"));
    sandbox.ok(&["import", "r.csv", "--keep-unmatched", "--timeout", "9"]);
    let list = sandbox.run(&["diff", "a@r", "b@r", "--list", "--format", "csv"]).out;
    assert!(cells(&list, ("change", "lost"), "instance") == names);
}

#[test]
fn a_query_measures_again_where_a_probe_stopped_before_the_usual_limit() {
    let sandbox = Sandbox::with_terms(&["(= x y)", "(= x \"a\")", "(= x \"b\")"]);
    sandbox.fakes(&[("mine", "[ -e go ] || while :; do :; done; echo unknown")]);
    sandbox.ok(&["solve", "--solvers", "mine", "--from", "s:t:0.smt2", "--timeout", "0.2"]);
    sandbox.write("go", "");
    assert_eq!(sandbox.qlang("Select File From * Where Not isTimeout(mine)").lines().count(), 3);
}

#[test]
fn a_table_with_errors_shows_the_commonest_message_and_a_signal_is_a_crash() {
    let sandbox = Sandbox::with_scripts(&[script("(= x y)"), script("(= x \"a\")")]);
    sandbox
        .write("data/conf/conf.yml", "solvers:\n  mine: {binary: z3, arguments: [smt.no_such_option=1]}\n");
    let ran = sandbox.run(&["solve", "--solvers", "mine"]);
    assert_eq!(ran.err.matches("unknown parameter 'no_such_option'").count(), 1, "{}", ran.err);

    sandbox.fakes(&[("dying", "echo unsupported; kill -SEGV $$")]);
    assert_has(
        &sandbox.ok(&["qlang", "Extract Discrepancies From *", "--solvers", "dying", "--format", "csv"]),
        "dying,crash,2,",
    );
}

#[test]
fn a_query_on_a_terminal_asks_before_more_than_ten_minutes_of_runs() {
    let sandbox = Sandbox::with_terms(&["(= x y)"]);
    let on_terminal = |timeout: u32| {
        let query = format!("smtquery qlang --timeout {timeout} \"Select Name From * Where isSAT(Bounded)\"");
        sandbox.shell(&format!("echo n | script -qec '{query}' /dev/null")).out
    };
    assert_has(&on_terminal(601), "Start them?");
    assert_eq!(sandbox.sql("SELECT count(*) FROM runs"), "0");
    assert_has(&on_terminal(600), "s:t:0.smt2");
}

#[test]
fn the_virtual_best_is_the_same_in_any_order_of_the_solvers() {
    let sandbox = Sandbox::with_sat_files(1);
    sandbox
        .write("r.csv", "instance,solver,result,seconds\ns:t:0.smt2,a,unknown,1\ns:t:0.smt2,b,unknown,2\n");
    sandbox.ok(&["import", "r.csv", "--timeout", "10"]);
    for order in ["a,b", "b,a"] {
        let table = format!("smtquery qlang --no-solve --solvers {order} 'Extract ResultsTable From *'");
        assert_has(&sandbox.columns(&table, &["solver", "seconds"]), "virtual best,1.0");
    }
}
