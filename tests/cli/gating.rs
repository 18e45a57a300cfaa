//! `diff` as the guard of a release: it never passes in silence.

use crate::sandbox::{Sandbox, assert_has, script};

/// With the imported `rows` on the instances `s:t:0.smt2` to `s:t:2.smt2`. The last is known to be unsat.
fn with_rows(rows: &str) -> Sandbox {
    let known = format!("(set-info :status unsat){}", script("(distinct x x)"));
    let sandbox = Sandbox::with_scripts(&[script("(= x y)"), script("(= x \"a\")"), known]);
    sandbox.write("r.csv", format!("instance,solver,result,seconds\n{rows}"));
    sandbox.ok(&["import", "r.csv", "--timeout", "10"]);
    sandbox
}

#[test]
fn a_flip_fails_unless_the_new_answer_is_known_to_be_right() {
    let sandbox = with_rows(
        "s:t:0.smt2,old,sat,1\ns:t:0.smt2,new,unsat,1\ns:t:2.smt2,old,sat,1\ns:t:2.smt2,new,unsat,1\n",
    );
    let diff = |flags: &str| sandbox.shell(&format!("smtquery diff old new {flags}"));
    assert_has(&diff("").ok(), "0 wrong, 2 flipped, 0 lost");
    diff("--fail-on wrong").fails(4, "flipped");
    diff("--fail-on wrong,lost --from s:t:2.smt2").ok();
    diff("--fail-on flipped --from s:t:2.smt2").fails(4, "flipped");
}

#[test]
fn a_missing_result_where_the_old_solver_had_solved_is_status_3() {
    let sandbox = with_rows(
        "s:t:0.smt2,old,sat,1\ns:t:0.smt2,new,sat,1\ns:t:1.smt2,old,sat,1\ns:t:2.smt2,old,timeout,10\n",
    );
    let diff = |flags: &str| sandbox.shell(&format!("smtquery diff old new {flags}"));
    diff("").ok();
    diff("--fail-on lost").fails(3, "no result on 1 instance that old@r solved");
    diff("--fail-on lost --from s:t:1.smt2").fails(3, "no result on 1 instance");
    diff("--fail-on lost --from s:t:0.smt2,s:t:2.smt2").ok();
}

#[test]
fn scripts_are_compared_query_by_query() {
    let sandbox = Sandbox::with_scripts(&["(check-sat)\n(assert false)\n(check-sat)\n\n(check-sat)\n"]);
    sandbox.fakes(&[
        ("old", "z3 -in | sed 's/^sat$/unknown/'"),
        ("new", "z3 -in | sed 's/^\\(un\\)\\?sat$/unknown/'"),
    ]);
    let ran = sandbox.run(&["diff", "old", "new", "--fail-on", "lost"]);
    assert_has(&ran.out, "on 1 instance with 3 queries: 0 wrong, 2 lost");
    ran.fails(4, "lost");
    let listed = sandbox.shell("smtquery diff old new --list --format csv | cut -d, -f1,3,5,8,9").ok();
    assert_eq!(
        listed,
        "change,old_result,new_result,query,line\nlost,unsat,unknown,2,3\nlost,unsat,unknown,3,5\n"
    );
}

#[test]
fn a_starved_timeout_is_measured_again_and_is_no_loss() {
    let sandbox = Sandbox::with_terms(&["(distinct x x)"]);
    let once = "[ -e slept ] || { touch slept; sleep 600; }; echo unsat";
    sandbox.fakes(&[("old", "echo unsat"), ("once", once), ("always", "sleep 600")]);
    let diff = |new| sandbox.run(&["diff", "old", new, "--fail-on", "lost", "--timeout", "2"]);
    diff("once").ok();
    diff("always").fails(3, "starved");
}

#[test]
fn errors_on_both_sides_are_named() {
    let sandbox = with_rows("s:t:0.smt2,old,error,1\ns:t:0.smt2,new,error,1\n");
    assert_has(&sandbox.ok(&["diff", "old", "new"]), "On 1 instance both ended in an error.");
}

#[test]
fn the_list_of_changes_names_its_instances_in_any_format() {
    let sandbox = with_rows(
        "s:t:0.smt2,old,sat,1\ns:t:0.smt2,new,timeout,10\ns:t:1.smt2,old,sat,1\ns:t:1.smt2,new,sat,1\n",
    );
    for format in ["table", "csv", "json", "markdown"] {
        for (flags, expected) in
            [("", "s:t:0.smt2\n"), ("--by logic", "s:t:0.smt2\n"), ("--from s:t:1.smt2", "")]
        {
            let line = format!(
                "smtquery diff old new --list --format {format} {flags} > list; smtquery qlang 'Select Name From @list'"
            );
            assert_eq!(sandbox.shell(&line).ok(), expected, "{format} {flags}");
        }
    }
}
