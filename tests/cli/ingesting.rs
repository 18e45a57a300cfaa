use crate::sandbox::{Sandbox, assert_has, project, script};

const FACTS: &str = "SELECT DISTINCT shape_hash, tree_nodes, literal_chars, error FROM instances";

#[test]
fn a_second_ingest_takes_only_what_is_new_changed_or_gone() {
    let sandbox = Sandbox::with_terms(&["(= x y)", "(= x \"a\")", "(= x \"b\")"]);
    sandbox.write("in/s/t/1.smt2", script("(= x \"changed\")"));
    sandbox.write("in/s/t/deep/er/copy.SMT", script("(= x y)"));
    sandbox.write("in/s/notes.txt", "no instance");
    std::fs::remove_file(sandbox.path("in/s/t/2.smt2")).unwrap();
    assert_has(
        &sandbox.ok(&["ingest", "in"]),
        "1 added, 1 unchanged, 1 changed, 1 duplicates, 0 unreadable, 1 ignored, 1 vanished",
    );
    assert_eq!(sandbox.sql("SELECT count(*) FROM instances"), "4");
    assert_has(&sandbox.ok(&["ingest", "in", "--prune"]), "0 added, 3 unchanged");
    assert_eq!(sandbox.qlang("Select Name From s:t"), "s:t/deep/er:copy.SMT\ns:t:0.smt2\ns:t:1.smt2\n");
    assert_has(&sandbox.qlang("Select Content From s:t:1.smt2"), "changed");
}

#[test]
fn an_unreadable_file_keeps_its_row_and_matches_neither_a_predicate_nor_its_negation() {
    let sandbox = Sandbox::with_terms(&["(= x y)"]);
    sandbox.write("in/s/t/bad.smt2", script("(= x z)"));
    sandbox.run(&["ingest", "in"]).fails(3, "bad.smt2:3:14: ");
    assert_eq!(sandbox.qlang("Select Name From * Where hasRegex Or Not hasRegex"), "s:t:0.smt2\n");
    assert_eq!(sandbox.qlang("Select Name From * Where Not uses(str.at)"), "s:t:0.smt2\n");
    assert_eq!(sandbox.sql("SELECT file, has_weq FROM instances WHERE error IS NOT NULL"), "bad.smt2,");
}

#[test]
fn files_as_editors_save_them_have_the_same_facts() {
    let sandbox = Sandbox::new();
    let clean = format!("; note\n{}", script("(= (str.++ x \"a\") y)"));
    sandbox.write("in/s/clean.smt2", &clean);
    sandbox.write("in/s/bom.smt2", format!("\u{feff}{clean}"));
    sandbox.write("in/s/crlf.smt2", clean.replace('\n', "\r\n"));
    sandbox.write("in/s/cr.smt2", clean.replace('\n', "\r"));
    sandbox.write("in/s/no end.smt2", clean.trim_end());
    sandbox.write("in/s/Größe é/latin.smt2", [b"; \xe9\n", clean.as_bytes()].concat());
    assert_has(&sandbox.ok(&["ingest", "in"]), "6 added");
    assert_eq!(sandbox.sql(FACTS).lines().count(), 1);
}

#[test]
fn a_formula_without_values_or_children_and_one_without_nodes_are_stored() {
    let sandbox = Sandbox::new();
    sandbox.write("a/s/true.smt2", "(assert true)");
    sandbox.write("b/s/nothing.smt2", "(check-sat)");
    sandbox.shell("smtquery ingest a && smtquery ingest b").ok();
    let nodes = "SELECT file, op, value IS NULL, cardinality(children) FROM instances LEFT JOIN nodes USING (formula) ORDER BY 1";
    assert_eq!(sandbox.sql(nodes), "nothing.smt2,,true,\ntrue.smt2,true,true,0");
}

#[test]
fn a_scan_that_skips_the_other_operators_gives_the_right_children() {
    let sandbox = Sandbox::new();
    let term = |number: usize| match number % 997 {
        0 => format!("(< (* x {number}) 0)"),
        rest => format!("(< (+ {}{number}) 0)", "x ".repeat(1 + rest % 5)),
    };
    let terms: String = (1..60_000).map(term).collect();
    sandbox.write("in/s/wide.smt2", format!("(declare-const x Int)(assert (or {terms}))"));
    sandbox.ok(&["ingest", "in"]);
    let factors = "SELECT count(*), sum(child.value::INT) FROM nodes parent JOIN nodes child \
        ON child.node = parent.children[2] WHERE parent.op = '*'";
    assert_eq!(sandbox.sql(factors), format!("60,{}", (1..=60).sum::<i32>() * 997));
}

#[test]
fn archives_give_what_their_folder_gives() {
    let folder = Sandbox::with_samples();
    let all = "SELECT name, sha256, shape_hash FROM instances ORDER BY name";
    for archive in ["a.tar", "a.tar.gz", "a.tar.zst"] {
        let sandbox = Sandbox::new();
        sandbox
            .shell(&format!("tar -caf {archive} -C '{}' . && smtquery ingest {archive}", project("data")))
            .ok();
        assert_eq!(sandbox.sql(all), folder.sql(all), "{archive}");
        sandbox
            .shell(&format!("truncate -s 1500 {archive} && smtquery --db cut ingest {archive}"))
            .fails(1, archive);
    }
}

#[test]
fn a_file_that_may_have_legacy_escapes_is_marked_until_its_dialect_is_stated() {
    let sandbox = Sandbox::new();
    sandbox.write("in/s/a.smt2", script(r#"(= x "\x41")"#));
    assert_has(&sandbox.run(&["ingest", "in"]).err, "--dialect");
    assert_eq!(sandbox.sql("SELECT ambiguous, literal_chars FROM instances"), "true,4");
    assert_has(&sandbox.ok(&["ingest", "in", "--dialect", "legacy"]), "1 changed");
    assert_eq!(sandbox.sql("SELECT ambiguous, literal_chars FROM instances"), "false,1");
}

#[test]
fn check_names_what_is_not_strict() {
    let sandbox = Sandbox::new();
    sandbox.write("old.smt2", script(r#"(str.in.re x (str.to.re "a"))"#));
    sandbox.write("new.smt2", format!("(set-logic QF_S)\n{}", script("(= x y)")));
    assert_eq!(sandbox.ok(&["check", "--strict", "new.smt2"]), "new.smt2: ok\n");
    assert_has(&sandbox.ok(&["check", "old.smt2"]), "str.in.re");
    sandbox.run(&["check", "--strict", "old.smt2"]).fails(1, "not strict");
}

#[test]
fn a_folder_of_the_python_tool_works_unchanged() {
    let sandbox = Sandbox::new();
    sandbox.write("data/smtfiles/set/track/a.smt", script(r#"(= x "a")"#));
    let configuration = "solvers:\n  CVC5:\n    binary: cvc5\n  Z3Seq:\n    binary: z3\nverifiers:\n  - CVC5\n\
                         SMTStore:\n  name: DBFS\n  root: data/smtfiles\n  engine_string: sqlite:///db.sql\n\
                         scheduler:\n  name: multiprocessing\n  cores: 2\nrunParameters:\n  timeout: 20\n";
    sandbox.write("data/conf/conf.yml", configuration);
    assert_has(&sandbox.ok(&["initdb"]), "1 added");
    sandbox.write("data/smtfiles/set/track/b.smt", script("(distinct x x)"));
    assert_has(&sandbox.ok(&["allocateNew"]), "1 added, 1 unchanged");
    sandbox.ok(&["updateResults"]);
    assert_eq!(sandbox.sql("SELECT DISTINCT time_limit FROM runs"), "20.0");
    assert_eq!(sandbox.ok(&["smtsolver", "CVC5", "set", "track", "b.smt"]), "unsat\n");
    assert_eq!(
        sandbox.shell("echo 'Select Name From * Where isSAT(Z3Seq)' | smtquery qlang").ok(),
        "set:track:a.smt\n"
    );
}
