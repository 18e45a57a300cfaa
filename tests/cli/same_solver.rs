//! A stored run stands in for a new one only if the same thing would run.

use crate::sandbox::{Sandbox, assert_has, script};

const BUILDS: &str = "SELECT count(*) FROM builds";

fn with_one_sat_file() -> Sandbox {
    Sandbox::with_scripts(&[format!("(set-info :status sat){}", script("(= x x)"))])
}

/// `make` is a line of bash that builds, in the current folder, a solver which answers `$ANSWER`. `command` starts the
/// one in `$FOLDER`.
fn assert_that_only_a_change_gives_a_new_build(make: &str, command: &str) {
    let sandbox = with_one_sat_file();
    let build =
        |answer: &str| sandbox.shell(&format!("mkdir -p here; cd here; ANSWER={answer}; {make}")).ok();
    let solved = |folder: &str| {
        let line = format!(
            "FOLDER=$PWD/{folder}; export PYTHONPATH=$FOLDER; smtquery solve --solver \"mine={command}\""
        );
        sandbox.columns(&line, &["solved"]).lines().next().unwrap().to_owned()
    };
    let counts = || sandbox.sql("SELECT count(*), sum(runs) FROM builds");
    build("sat");
    assert_eq!(solved("here"), "1");
    build("sat");
    assert_eq!(solved("here"), "1");
    sandbox.shell("mv here there").ok();
    assert_eq!(solved("there"), "1");
    assert_eq!(counts(), "1,1");

    sandbox.shell("mv there here").ok();
    build("unknown");
    assert_eq!(solved("here"), "0");
    assert_eq!(counts(), "2,2");
}

#[test]
fn a_changed_shared_library_is_a_new_build() {
    let make = r#"echo "const char *answer(void) { return \"$ANSWER\"; }" | cc -shared -fPIC -xc - -o libanswer.so
        [ -e solver ] || echo 'int puts(const char *); const char *answer(void); int main(void) { puts(answer()); }' |
        cc -xc - -L. -lanswer '-Wl,-rpath,$ORIGIN' -o solver"#;
    assert_that_only_a_change_gives_a_new_build(make, "$FOLDER/solver");
}

#[test]
fn a_changed_jar_is_a_new_build() {
    let make = r#"mkdir -p ../bin; printf '#!/bin/sh\ncat "$2"\n' > ../bin/java; chmod +x ../bin/java; echo $ANSWER > solver.jar"#;
    assert_that_only_a_change_gives_a_new_build(make, "java -jar $FOLDER/solver.jar");
}

#[test]
fn a_changed_python_script_is_a_new_build() {
    assert_that_only_a_change_gives_a_new_build(
        r#"echo "print('$ANSWER')" > solver.py"#,
        "python3 $FOLDER/solver.py",
    );
}

#[test]
fn a_changed_module_is_a_new_build_whether_it_is_started_or_imported() {
    let make = r#"mkdir -p mine; touch mine/__init__.py; echo "ANSWER = '$ANSWER'" > mine/core.py
        echo "from mine.core import ANSWER; print(ANSWER)" | tee solver.py > mine/__main__.py"#;
    assert_that_only_a_change_gives_a_new_build(make, "python3 -m mine");
    assert_that_only_a_change_gives_a_new_build(make, "python3 $FOLDER/solver.py");
}

#[test]
fn a_changed_file_of_options_is_a_new_build() {
    let make =
        r#"printf '#!/bin/sh\ncat "${1#--options=}"\n' > solver; chmod +x solver; echo $ANSWER > options"#;
    assert_that_only_a_change_gives_a_new_build(make, "$FOLDER/solver --options=$FOLDER/options");
}

#[test]
fn a_changed_program_behind_a_wrapper_is_a_new_build() {
    let make = r#"printf '#!/bin/sh\nexec "$(dirname "$0")"/real "$@"\n' > wrapper; printf '#!/bin/sh\necho %s\n' $ANSWER > real
        chmod +x wrapper real"#;
    assert_that_only_a_change_gives_a_new_build(make, "$FOLDER/wrapper");
}

#[test]
fn the_version_is_asked_each_time_and_depends_on_adds_what_we_cannot_see() {
    let sandbox = with_one_sat_file();
    sandbox.program("mine", "[ \"$1\" = --version ] && cat banner && exit; cat tables/answer");
    sandbox.write("data/conf/conf.yml", "solvers:\n  mine: {binary: bin/mine, depends_on: [tables]}\n");
    let steps = [("1.0", "sat", "1"), ("1.0", "sat", "1"), ("1.1", "sat", "2"), ("1.1", "unknown", "3")];
    for (version, answer, builds) in steps {
        sandbox.write("banner", format!("mine {version}\n"));
        sandbox.write("tables/answer", format!("{answer}\n"));
        sandbox.ok(&["solve", "--solvers", "mine"]);
        assert_eq!(sandbox.sql(BUILDS), builds);
    }
}

#[test]
fn another_label_is_a_new_build_and_never_renames_runs() {
    let sandbox = with_one_sat_file();
    sandbox.fakes(&[("mine", "cat answer")]);
    sandbox.write("answer", "sat\n");
    sandbox.ok(&["solve", "--solvers", "mine"]);
    sandbox.ok(&["solve", "--solvers", "mine", "--label", "monday"]);
    sandbox.write("answer", "unknown\n");
    sandbox.ok(&["solve", "--solvers", "mine", "--label", "tuesday"]);
    sandbox.ok(&["solve", "--solvers", "mine"]);
    assert_eq!(
        sandbox.sql("SELECT build, runs FROM builds ORDER BY started"),
        "mine@monday,1\nmine@tuesday,1"
    );
    sandbox.run(&["diff", "mine@monday", "mine", "--fail-on", "lost"]).fails(4, "lost");
}

#[test]
fn solvers_that_python_starts_have_their_own_votes_and_versions() {
    let sandbox = Sandbox::with_terms(&["(= x y)"]);
    for (name, version) in [("one", "1.5"), ("other", "2.5")] {
        let text = format!("import sys\nprint('{name} {version}' if '--version' in sys.argv else 'unsat')\n");
        sandbox.write(&format!("{name}.py"), text);
    }
    sandbox.ok(&["solve", "--solver", "a=python3 one.py", "--solver", "b=python3 other.py"]);
    assert_eq!(sandbox.sql("SELECT verdict, basis FROM verdicts"), "unsat,majority");
    assert_eq!(sandbox.sql("SELECT program, left(version, 4) FROM runs ORDER BY 1"), "one,1.5+\nother,2.5+");
}

#[test]
fn a_reused_process_is_another_setting() {
    let sandbox = Sandbox::with_terms(&["(= x y)", "(= x \"a\")"]);
    sandbox.ok(&["solve", "--solvers", "Z3", "--reuse"]);
    let stored = |flags: &str| {
        sandbox.shell(&format!("smtquery qlang --no-solve {flags} 'Extract Count From * Where isSAT(Z3)'"))
    };
    assert_has(&stored("").out, "0 of 2");
    assert_has(&stored("--reuse").out, "2 of 2");
    assert_has(&sandbox.run(&["solve", "--solvers", "Z3"]).err, "2 runs");
    assert_eq!(
        sandbox.sql("SELECT reuse, count(*), max(repetitions) FROM outcomes GROUP BY 1 ORDER BY 1"),
        "false,2,1\ntrue,2,1"
    );
    assert_eq!(sandbox.sql("SELECT DISTINCT reuse FROM results"), "false");
}

#[test]
fn a_run_on_the_original_text_does_not_stand_for_the_solver() {
    let sandbox = Sandbox::new();
    sandbox.write("in/s/a.smt25", "(set-info :status sat)(assert (= \"\\x41\" \"A\"))(check-sat)");
    sandbox.shell("smtquery ingest in --dialect legacy; smtquery solve --solvers Z3; smtquery solve --solvers Z3 --input original").ok();
    let standing = |flags: &str| {
        sandbox.shell(&format!("smtquery qlang --no-solve {flags} 'Select standing(Z3) From *'")).ok()
    };
    assert_eq!(standing(""), "correct\n");
    assert_eq!(standing("--input original"), "wrong\n");
    assert_eq!(
        sandbox.sql("SELECT standing FROM results UNION ALL SELECT standing FROM standings('Z3', 10)"),
        "correct\ncorrect"
    );
}

#[test]
fn two_campaigns_at_once_leave_each_trial_core_and_profile_once() {
    let text = "(declare-fun f (Int) Int)(assert (forall ((n Int)) (! (> (f n) 0) :qid positive)))(assert (< (f 1) 0))(check-sat)";
    let sandbox = Sandbox::with_scripts(&[text]);
    sandbox.ok(&["solve", "--solvers", "Z3"]);
    let all = "for name in Stability Core Profile; do smtquery qlang --trials 3 --rerun \"Extract $name(Z3) From *\"; done";
    let counts = "SELECT (SELECT count(*) FROM trials) a, (SELECT count(*) FROM cores) b, (SELECT sum(instantiations) FROM profiles) c";
    sandbox.shell(&format!("({all}) & ({all}); wait")).ok();
    assert_eq!(sandbox.sql("SELECT count(*) > 5 FROM side_runs"), "true");
    assert_eq!(sandbox.sql(counts), "3,2,1");
}

#[test]
fn standings_takes_the_names_that_solvers_takes() {
    let sandbox = Sandbox::with_terms(&["(= x y)"]);
    sandbox.write("paper.csv", "instance,solver,result,seconds\ns:t:0.smt2,Theirs,sat,1\n");
    sandbox.fakes(&[("mine", "echo sat")]);
    sandbox.shell("smtquery import paper.csv --timeout 9; smtquery solve --solvers mine --label first").ok();
    let names = "SELECT solver, standing FROM standings('theirs, MINE@first', 5) ORDER BY 1";
    assert_eq!(sandbox.sql(names), "Theirs@paper,correct\nmine@first,correct");
    sandbox.run(&["sql", "SELECT * FROM standings('mien', 5)"]).fails(2, "mine");
}

#[test]
fn a_changed_file_that_a_wrapper_sources_is_a_new_build() {
    let make = r#"echo "answer=$ANSWER" > settings.sh
        printf '#!/bin/sh\n. "$(dirname "$0")/settings.sh"\necho $answer\n' > run; chmod +x run"#;
    assert_that_only_a_change_gives_a_new_build(make, "$FOLDER/run");
}

#[test]
fn a_changed_module_on_the_path_of_python_is_a_new_build() {
    let make = r#"echo "answer = '$ANSWER'" > helper.py; mkdir -p bin; printf 'import helper\nprint(helper.answer)\n' > bin/main.py"#;
    assert_that_only_a_change_gives_a_new_build(make, "python3 -B $FOLDER/bin/main.py");
}
