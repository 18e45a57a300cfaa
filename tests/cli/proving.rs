//! `prove`: verdicts, runs, faults, and the benchmarks against real solvers.

use crate::sandbox::{Sandbox, assert_has, project, shared};

fn run(program: &str, input: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("p.rules", program);
    sandbox.ok(&["prove", "p.rules", "--run", input, "--steps", "50"]).trim_end().into()
}

#[test]
fn rules_are_tried_in_order_and_the_leftmost_variable_is_shortest() {
    for (program, input, expected) in [
        (r#"Go(x "a" y) = y "|" x;"#, "1a2a3", r#""2a3|1""#),
        (r#"Go(x $c y $c z) = x "|" y "|" z;"#, "abcba", r#""|bcb|""#),
        (r#"Go(x) = F(x, "b"); F(x $c y, $c) = x; F(x, y) = "no";"#, "aab", r#""aa""#),
        (r#"Go(x y) = x "|" y None(); None() = "";"#, "ab", r#""|ab""#),
        (r#"Go("é" """" x) = x "\u{5c}";"#, r#""\u{e9}""é""#, r#""\u{e9}\u{5c}""#),
        (r#"Go(x) = Drop(Only(x)); Drop(x) = true; Only("a") = "";"#, "b", "stuck"),
        ("Go(x) = Go(x);  Go(x) = false;", "", "unfinished"),
        ("\u{feff}# a comment\r\nGo(x \"#\") =\r\n  false; # another\r\n", "-#", "false"),
    ] {
        assert_eq!(run(program, input), expected, "{program}");
    }
}

#[test]
fn a_faulty_program_gets_its_line_column_and_cause() {
    let sandbox = Sandbox::new();
    for (program, expected) in [
        ("", "1:1: expected a rule"),
        ("Go(x) = y;", "1:9: `y` is in no pattern"),
        ("Go(x \"a\" x) = x;", "1:10: the string variable `x` stands twice"),
        ("Go(x, y) = x;", "1:1: `Go` is the entry"),
        ("Go(x) = Tset(x);\nTest(x) = x;", "1:9: unknown function `Tset`; the nearest is `Test`"),
        ("Go(x) = F(x);\nF(x, y) = x;", "1:9: `F` takes 2 arguments, not 1"),
        ("Go(x) = x;\nGo(x, y) = x;", "2:1: `Go` is the entry"),
        ("Go(x) = x true;", "1:11: `true` can only be a whole right side"),
        ("Go(x) = false x;", "1:9: `false` can only be a whole right side"),
        ("Go(x) = F(G(x));\nF(x) = x;\nG(x) = H(x);\nH(x) = true;", "1:11: `G` can return `true` or `false`"),
        ("Go(F(x)) = x;", "1:4: a pattern cannot have a call"),
        ("Go(x) = \"é\" “a”;", "1:13: expected `;`, but found `“`; a literal stands in straight"),
        ("Go(x) = \"a;\n", "1:9: this literal is never closed"),
        ("Go(x) = F(x)\nF(x) = x;", "2:1: expected `;`"),
        (&format!("Go(x) = {}x;", "Go(".repeat(100_000)), "1:1509: calls may be nested 500 deep"),
    ] {
        sandbox.write("p.rules", program);
        sandbox.run(&["prove", "p.rules"]).fails(1, &format!("p.rules:{expected}"));
    }
}

#[test]
fn the_limits_hold_and_a_program_that_never_ends_is_safe() {
    let sandbox = Sandbox::new();
    sandbox.write("doubles.rules", "Go(x) = Go(x x \"a\");");
    assert_eq!(sandbox.ok(&["prove", "doubles.rules"]), "safe\n");
    sandbox.run(&["prove", "doubles.rules", "--run", "a", "--memory-limit", "10"]).fails(1, "memory limit");
    sandbox.run(&["prove", "doubles.rules", "--residual", "./doubles.rules"]).fails(2, "would be lost");
    // It is safe, but no set of inequalities can say that two strings are equal.
    sandbox.write(
        "equal.rules",
        "Go(x) = Same(x, x); Same($c x, $c y) = Same(x, y); Same(\"\", \"\") = true; Same(x, y) = false;",
    );
    let out = sandbox.ok(&["prove", "equal.rules", "--timeout", "1"]);
    assert!(out.starts_with("unknown\n"), "{out}");
    assert_has(&out, "time limit");
}

/// Has z3 and cvc5 solve the benchmarks of `programs`. They must contradict no status, and no other answer.
fn solve_benchmarks(sandbox: &Sandbox, programs: &str, steps: usize) {
    let prove = format!(
        "smtquery prove \"$p\" --benchmarks in/programs/\"$(basename \"$p\" .rules)\" --steps {steps}"
    );
    sandbox
        .shell(&format!("for p in {programs}; do {prove}; done; smtquery check in; smtquery ingest in"))
        .ok();
    sandbox.ok(&["solve", "--solvers", "Z3,CVC5", "--timeout", "3"]);
    let contradictions = "SELECT name FROM results JOIN instances USING (name) GROUP BY name, status \
        HAVING bool_or(result = 'error') OR (bool_or('sat' IN (result, status)) AND bool_or('unsat' IN (result, status)))";
    assert_eq!(sandbox.sql(contradictions), "");
}

#[test]
fn solvers_decide_small_benchmarks_as_the_interpreter_does() {
    let sandbox = Sandbox::new();
    sandbox.shell(&format!("cp '{}'/*.rules .", project("examples/programs"))).ok();
    sandbox.write(
        "shortest.rules",
        "Go(x $c y $c z) = Test(x, $c); Test(x $c y, $c) = false; Test(x, y) = true;",
    );
    sandbox.write("twins.rules", "Go($c $c) = true; Go($c $d) = Test($c); Test(\"a\") = false;");
    solve_benchmarks(&sandbox, "*.rules", 4);
    let answers = |family: &str| {
        let rows = format!(
            "SELECT max(result) FILTER (WHERE result IN ('sat', 'unsat')) FROM results WHERE name LIKE '%:{family}:%' GROUP BY name ORDER BY name"
        );
        sandbox.sql(&rows).replace('\n', " ")
    };
    assert_eq!(answers("strip-tags"), "unsat unsat unsat sat");
    assert_eq!(answers("blank-tags"), "unsat unsat unsat unsat");
    assert_eq!(answers("twins"), "unsat sat sat sat");
}

#[test]
fn a_text_that_grows_with_each_step_leaves_an_instance_linear_and_right() {
    let sandbox = Sandbox::new();
    let copy = r#"Copy($c rest) = $c Copy(rest); Copy("") = "";"#;
    sandbox.write(
        "p.rules",
        format!(r#"Go(x) = Check(Copy(x)); {copy} Check("abcdefghijklmnopqrst") = false; Check(x) = true;"#),
    );
    sandbox.ok(&["prove", "p.rules", "--benchmarks", "made", "--steps", "200"]);
    assert_eq!(sandbox.shell("cvc5 made/p-022.smt2; cvc5 made/p-023.smt2").ok(), "unsat\nsat\n");
    let [half, whole] = [100, 200].map(|steps| sandbox.read(&format!("made/p-{steps}.smt2")).len());
    assert!(whole < half * 5 / 2, "{half} and {whole} bytes");
}

#[test]
#[ignore = "needs ../shared"]
fn the_shared_programs_get_their_verdicts() {
    let sandbox = Sandbox::new();
    for row in csv::Reader::from_path(shared("cases/programs.csv")).unwrap().records().map(Result::unwrap) {
        let path = shared(&format!("cases/programs/{}", &row[0]));
        let out = sandbox.ok(&["prove", &path]);
        let lines: Vec<&str> = out.lines().collect();
        assert_eq!(lines[0], &row[1], "{path}");
        if let Ok(shortest) = row[2].parse::<usize>() {
            assert!(lines[1].len() - 2 <= 2 * shortest, "{out}");
            assert_eq!(sandbox.ok(&["prove", &path, "--run", lines[1]]), "false\n");
        }
    }
    solve_benchmarks(&sandbox, &format!("'{}'/*.rules", shared("cases/programs")), 5);
}
