//! Groups, terms on results, and `diff`.

use crate::sandbox::{Sandbox, assert_has, script};

/// The instances `s:f:0` to `s:f:2` and `s:g:3` to `s:g:6`, with the results of `old@r` and `new@r`.
pub fn with_two_builds() -> Sandbox {
    let results = [
        ("unsat,1", "sat,1"),
        ("unsat,2", "timeout,10"),
        ("timeout,10", "unsat,3"),
        ("unsat,1", "unsat,5"),
        ("unsat,8", "unsat,0.5"),
        ("unsat,0.01", "unsat,0.2"),
        ("error,1", "unknown,1"),
    ];
    let sandbox = Sandbox::new();
    let mut table = String::from("instance,solver,result,seconds\n");
    for (number, (old, new)) in results.into_iter().enumerate() {
        let name = format!("s/{}/{number}.smt2", if number < 3 { "f" } else { "g" });
        let text = script(&format!("(< (str.len x) (- {number}))"));
        sandbox.write(&format!("in/{name}"), format!("(set-logic QF_SLIA)(set-info :status unsat){text}"));
        table += &format!("{name},old,{old}\n{name},new,{new}\n");
    }
    sandbox.write("r.csv", table);
    sandbox.shell("smtquery ingest in; smtquery import r.csv --timeout 10").ok();
    sandbox
}

fn csv(sandbox: &Sandbox, query: &str) -> String {
    sandbox.ok(&["qlang", "--no-solve", "--format", "csv", query])
}

#[test]
fn conditions_compare_and_calculate_with_results() {
    let sandbox = with_two_builds();
    for (condition, expected) in [
        ("seconds(old@r) > 10 * seconds(new@r)", "4"),
        ("(seconds(new) - seconds(old)) / 2 >= 2 And (isUNSAT(new) Or False)", "3"),
        ("result(old) != result(new) And Not result(new) = TIMEOUT", "026"),
        ("onlySolvedBy(old)", "01"),
        ("isUnsolved", "6"),
        ("hasWrongAnswer", "0"),
        ("Not hasWrongAnswer", "123456"),
        ("isError(old) Or isUnstable(new)", "6"),
        ("name Like '%:g:_.smt2' And Not file Like 3%", "456"),
        ("depth*2 > depth+1 And file = 5.smt2", "5"),
        ("seconds(old) / 0 > 0 Or 1 > seconds(old)", "5"),
    ] {
        let query = format!("Select File From * Where {condition}");
        let files = csv(&sandbox, &query);
        assert_eq!(files.replace(".smt2\n", ""), format!("file\n{expected}"), "{condition}");
        let sql = sandbox.ok(&["qlang", "--no-solve", "--explain", &query]);
        assert_eq!(sandbox.ok(&["sql", "--format", "csv", &sql]), files, "{sql}");
    }
    assert_eq!(
        csv(&sandbox, "Select File, result(new), seconds(new) / seconds(old) From s:g Limit 1"),
        "file,result(new),seconds(new) / seconds(old)\n3.smt2,unsat,5.0\n"
    );
    for (condition, cause) in [
        ("result(old) = unsta", "the nearest is `unsat`"),
        ("seconds(old) > name", "a number"),
        ("name + 1 > 2", "only numbers"),
        ("depth Like 1", "needs text"),
        ("seconds > 1", "seconds(solver)"),
    ] {
        sandbox.run(&["qlang", &format!("Select Name From * Where {condition}")]).fails(2, cause);
    }
}

#[test]
fn a_term_on_results_runs_its_solver() {
    let sandbox = Sandbox::with_terms(&["(= x y)", "(distinct x x)"]);
    assert_eq!(sandbox.qlang("Select result(Bounded) From s:t:0.smt2"), "sat\n");
    assert_eq!(
        sandbox.qlang("Select File From * Where seconds(Nielsen) < 100 And file = 1.smt2"),
        "1.smt2\n"
    );
    assert_eq!(
        sandbox.sql("SELECT solver, count(*) FROM runs GROUP BY 1 ORDER BY 1"),
        "Bounded,1\nNielsen,1"
    );
}

#[test]
fn a_value_that_no_instance_has_gets_a_warning_with_a_near_one() {
    let sandbox = with_two_builds();
    let warning =
        |condition: &str| sandbox.run(&["qlang", &format!("Select Name From * Where {condition}")]).err;
    assert_eq!(
        warning("logic = qf_slai"),
        "warning: no instance has the logic `qf_slai`; the nearest is `QF_SLIA`\n"
    );
    assert_eq!(warning("status != banana"), "warning: no instance has the status `banana`\n");
    assert_eq!(warning("family = g"), "");
}

#[test]
fn new_words_leave_the_names_of_users_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("in/By/Per/Like.smt2", script("(= x y)"));
    sandbox.ok(&["ingest", "in"]);
    for name in ["is_unsolved", "per"] {
        sandbox.write(
            &format!(".smtquery/udfs/{name}.sql"),
            format!("CREATE VIEW {name} AS SELECT formula, sort FROM nodes"),
        );
    }
    let ran =
        sandbox.run(&["qlang", "Select File From By Where track = Per And isUnsolved And Per Sample 1"]);
    assert_has(&ran.err, "hides the built-in");
    assert_eq!(ran.ok(), "Like.smt2\n");
    assert_eq!(sandbox.sql("SELECT op, sort FROM nodes ORDER BY op, sort LIMIT 1"), "=,Bool");
}

#[test]
fn by_groups_counts_and_tables_and_per_groups_a_sample() {
    let sandbox = with_two_builds();
    assert_eq!(
        csv(&sandbox, "Extract Count From * Where isCorrect(new) By family, has_length"),
        "family,has_length,matching,instances,unreadable,without_content\nf,true,1,3,0,0\ng,true,3,4,0,0\n"
    );
    let table = csv(&sandbox, "Extract ResultsTable From * By family");
    assert_has(
        &table,
        "\nf,new@r,1,1,0,1,0,1,1,14.0,43.0,0,1\nf,old@r,0,2,0,1,0,0,2,13.0,23.0,0,2\nf,virtual best,",
    );
    let sample = "Select family From * Sample 2 Per family Seed 3";
    assert_eq!(sandbox.qlang(sample), "f\nf\ng\ng\n");
    assert_eq!(sandbox.sql(&sandbox.ok(&["qlang", "--explain", sample])), "f\nf\ng\ng");
    sandbox.run(&["qlang", "Extract SMTLib From * By family"]).fails(2, "takes no `By`");
    sandbox.run(&["qlang", "Extract Count From * By family Limit 2"]).fails(2, "`By` comes last");
}

#[test]
fn a_diff_counts_and_lists_each_kind_of_change() {
    let sandbox = with_two_builds();
    let counts = sandbox.ok(&["diff", "old@r", "new@r", "--by", "family", "--format", "csv"]);
    assert_has(&counts, "\nf,3,1,1,1,0,0,23.0,43.0,20.0,");
    assert_has(&counts, "\ng,4,0,0,0,1,1,29.01,25.7,-3.31,");
    assert_eq!(counts, csv(&sandbox, "Extract Diff(old, new) From * By family"));
    assert_eq!(
        sandbox.shell("smtquery diff old new --list --format csv | cut -d, -f1,2").ok(),
        "change,instance\nwrong,s:f:0.smt2\nlost,s:f:1.smt2\ngained,s:f:2.smt2\nslower,s:g:3.smt2\nfaster,s:g:4.smt2\n"
    );
    let page = sandbox.ok(&["diff", "old", "new", "--format", "markdown"]);
    assert_has(
        &page,
        "on 7 instances: 1 wrong, 1 lost, 1 gained, 1 slower, 1 faster.\nPAR-2 goes from 52.0 s to 68.7 s: +16.7 s",
    );
    assert_has(&page, "| lost | s:f:1.smt2 | unsat | 2.0 | timeout | 10.0 |");
}

#[test]
fn a_diff_fails_only_on_the_changes_that_were_named() {
    let sandbox = with_two_builds();
    let diff = |flags: &str| sandbox.shell(&format!("smtquery diff old new --from s:g {flags}"));
    diff("--fail-on wrong,lost").ok();
    diff("--fail-on wrong,lost,slower").fails(4, "slower");
    diff("--fail-on slower --factor 6").ok();
    diff("--fail-on slower --factor 6 --margin 0.1").fails(4, "slower");
    diff("--factor 0.5").fails(2, "--factor");
    diff("--where False --fail-on lost").fails(1, "no selected instance");
}

#[test]
fn a_diff_runs_what_is_missing() {
    let sandbox = Sandbox::with_terms(&["(distinct x x)"]);
    sandbox.fakes(&[("before", "cat >/dev/null; echo unsat"), ("after", "cat >/dev/null; echo unknown")]);
    sandbox.run(&["diff", "before", "after", "--fail-on", "lost"]).fails(4, "Solving 1 formula");
}

#[test]
fn a_solver_name_with_a_comma_is_quoted() {
    let sandbox = Sandbox::with_terms(&["(= x y)"]);
    sandbox.write("r.csv", "instance,solver,result,seconds\ns:t:0.smt2,\"a (1, 2)\",sat,1\n");
    sandbox.ok(&["import", "r.csv", "--timeout", "5"]);
    let scores = sandbox.ok(&[
        "qlang",
        "--solvers",
        "\"a (1, 2)@r\"",
        "Extract Scores From * Where isSAT('a (1, 2)@r')",
    ]);
    assert_has(&scores, "a (1, 2)@r       0        1");
}

#[test]
fn export_takes_qlang_and_smtsolver_a_whole_name() {
    let sandbox = with_two_builds();
    sandbox.ok(&["export", "Extract Scores From *", "--no-solve", "--out", "a.csv"]);
    assert_eq!(sandbox.read("a.csv"), "solver,errors,correct,wall,cpu\nold@r,0,5,12.01,\nnew@r,1,4,9.7,\n");
    for query in ["Select file From s Limit 1", "Select file From instances Order By name Limit 1"] {
        sandbox.ok(&["export", query, "--out", "b.csv"]);
        assert_eq!(sandbox.read("b.csv"), "file\n0.smt2\n");
    }
    assert_eq!(sandbox.ok(&["smtsolver", "Z3", "s:f:1.smt2"]), "unsat\n");
    sandbox.run(&["smtsolver", "Z3", "s:f"]).fails(2, "SET:TRACK:FILE");
}

#[test]
fn the_short_runs_of_one_solver_hide_no_fault_of_another() {
    let sandbox = with_two_builds();
    sandbox.write("probe.csv", "instance,solver,result,seconds\ns/g/5.smt2,quick,unsat,0.1\n");
    sandbox.ok(&["import", "probe.csv", "--timeout", "0.5"]);
    for predicate in ["hasWrongAnswer", "solversDisagree"] {
        let query = format!("Select Name From * Where {predicate}");
        let command = ["qlang", "--no-solve", "--solvers", "old,new,quick", &query];
        assert_eq!(sandbox.ok(&command), "s:f:0.smt2\n");
        assert_eq!(sandbox.ok(&[&command[..], &["--timeout", "0.5"]].concat()), "");
    }
}
