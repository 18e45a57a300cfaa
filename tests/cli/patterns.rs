//! Searching and rewriting by pattern, through each interface.

use crate::sandbox::{Sandbox, assert_has, shared};

const PATTERN: &str = "(bvadd ?x (bvneg ?x))";
const WITH_MATCHES: &str = "(declare-const a (_ BitVec 8))(declare-const b (_ BitVec 8))(declare-fun unused (Int) Int)
(define-fun zero ((z (_ BitVec 8))) (_ BitVec 8) (bvadd z (bvneg z)))
(assert (let ((idle (bvmul a a)) (t (bvadd (bvneg a) a))) (= t t (zero b))))(set-info :status sat)(check-sat)";
const WITHOUT: &str = "(declare-const a (_ BitVec 8))(assert (= #x07 (bvadd a (bvneg #x01))))(check-sat)";

/// The files 0 and 2 are copies.
fn sandbox() -> Sandbox {
    Sandbox::with_scripts(&[WITH_MATCHES, WITHOUT, WITH_MATCHES])
}

#[test]
fn grep_prints_places_in_files_and_archives_and_has_the_statuses_of_grep() {
    let sandbox = Sandbox::new();
    sandbox.write("b/a.smt2", WITH_MATCHES);
    sandbox.write("b/b.smt2", WITHOUT);
    let lines = "b/a.smt2:2:50: (bvadd b (bvneg b))\nb/a.smt2:3:37: (bvadd (bvneg a) a)\n";
    assert_eq!(sandbox.ok(&["grep", PATTERN, "b"]), lines);
    assert_eq!(sandbox.ok(&["grep", "-l", PATTERN, "b"]), "b/a.smt2\n");
    assert_eq!(sandbox.ok(&["grep", "-c", PATTERN, "b"]), "b/a.smt2:2\nb/b.smt2:0\n");
    assert_eq!(sandbox.ok(&["grep", "-m1", PATTERN, "b"]).lines().count(), 1);
    assert_has(&sandbox.ok(&["grep", "--color", "always", PATTERN, "b"]), "\x1b[35mb/a.smt2");
    sandbox.shell("tar czf b.tgz b").ok();
    assert_eq!(sandbox.ok(&["grep", "-l", PATTERN, "b.tgz"]), "b.tgz/b/a.smt2\n");
    assert_eq!(sandbox.run(&["grep", "-c", PATTERN, "b/b.smt2"]).status, Some(1));
    sandbox.run(&["grep", PATTERN, "nowhere"]).fails(2, "nowhere");
    sandbox.run(&["grep", "(bvad ?x ?y)", "b"]).fails(2, "did you mean `bvadd`");
    sandbox.write("b/0.smt2", "(assert");
    let ran = sandbox.run(&["grep", PATTERN, "b"]);
    assert_eq!(ran.out, lines);
    ran.fails(2, "b/0.smt2:1:");
}

#[test]
fn the_store_gives_the_same_matches_to_grep_qlang_and_sql() {
    let sandbox = sandbox();
    let rows = "s:t:0.smt2,2,1,b\ns:t:0.smt2,3,2,a\ns:t:2.smt2,2,1,b\ns:t:2.smt2,3,2,a";
    for command in [format!("grep '{PATTERN}'"), format!("qlang \"Extract Matches('{PATTERN}') From *\"")] {
        assert_eq!(
            sandbox.columns(&format!("smtquery {command}"), &["name", "line", "occurrences", "x"]),
            rows
        );
    }
    assert_eq!(sandbox.ok(&["grep", "-c", PATTERN]), "s:t:0.smt2:2\ns:t:1.smt2:0\ns:t:2.smt2:2\n");
    assert_eq!(sandbox.ok(&["grep", "-l", PATTERN, "--from", "s:t:2.smt2"]), "s:t:2.smt2\n");
    assert_eq!(
        sandbox.qlang(&format!("Select Name From * Where Not matches('{PATTERN}')")).trim(),
        "s:t:1.smt2"
    );
    assert_has(
        &sandbox.qlang(&format!("Extract Count From * Where matchCount('{PATTERN}') > matchCount('#x07')")),
        "2 of 3",
    );
    let sql = format!(
        "SELECT term_text(formula, x), term_text(formula, node, 14), occurrences FROM matches('{PATTERN}') ORDER BY 1"
    );
    assert_eq!(sandbox.sql(&sql), "a,(bvadd … a),2\nb,(bvadd b …),1");
    let explained =
        sandbox.ok(&["qlang", "--explain", &format!("Select Name From * Where matches('{PATTERN}')")]);
    assert_eq!(sandbox.sql(&explained), "s:t:0.smt2\ns:t:2.smt2");
    assert_eq!(sandbox.sql("SELECT number FROM nodes WHERE number IS NOT NULL ORDER BY 1"), "1\n7");
}

#[test]
fn a_view_over_matches_is_a_predicate() {
    let sandbox = sandbox();
    sandbox.write(
        "mine/cancels.sql",
        format!("CREATE VIEW cancels AS SELECT formula FROM matches('{PATTERN}')"),
    );
    assert_has(&sandbox.ok(&["qlang", "--udfs", "mine", "Extract Count From * Where cancels"]), "2 of 3");
}

#[test]
fn the_stored_operators_are_those_of_the_nodes() {
    let sandbox = Sandbox::with_samples();
    let of_nodes = "SELECT formula, op, sum(occurrences), count(*) FROM nodes GROUP BY 1, 2 ORDER BY 1, 2";
    assert_eq!(sandbox.sql("SELECT * FROM operators ORDER BY 1, 2"), sandbox.sql(of_nodes));
}

#[test]
fn a_name_that_no_selected_file_declares_is_an_error() {
    let sandbox = sandbox();
    let count = |from: &str, pattern: &str| {
        sandbox.run(&["qlang", &format!("Extract Count From {from} Where matches('{pattern}')")])
    };
    assert_has(&count("*", "(unused ?)").ok(), "0 of 3");
    count("s:t:1.smt2", "(unused ?)").fails(2, "no selected file declares it");
    count("*", "(zero ?)").fails(2, "define-fun");
    count("*", "(bvnegg ?)").fails(2, "did you mean `bvneg`");
    count("*", "(bvneg ?x ?y)").fails(2, "^");
    sandbox.run(&["sql", "SELECT * FROM matches('(bvnegg ?)')"]).fails(2, "did you mean `bvneg`");
}

#[test]
fn an_undecided_or_unreadable_instance_is_never_a_no() {
    let atoms: String = (0..2000).map(|number| format!("(> a {number})")).collect();
    let sandbox =
        Sandbox::with_scripts(&[format!("(declare-const a Int)(assert (and {atoms}))"), WITHOUT.into()]);
    let pattern = "(:if (and (> a ?x:literal) (> a ?y:literal) (> a ?z:literal) ...) (< (+ ?x ?y ?z) 0))";
    let ran = sandbox.run(&["qlang", &format!("Extract Count From * Where Not matches('{pattern}')")]);
    assert_has(&ran.out, "1 of 2");
    assert_has(&ran.out, "1 instance in the total undecided");
    sandbox.run(&["sql", &format!("SELECT count(*) FROM matches('{pattern}')")]).fails(1, "undecided");

    sandbox.write("more/broken.smt2", "(assert");
    sandbox.run(&["ingest", "more"]);
    assert_eq!(
        sandbox.sql("SELECT match_count(formula, '?') IS NULL FROM instances WHERE error IS NOT NULL"),
        "true"
    );
}

#[test]
fn a_rewrite_drops_the_status_and_can_be_compared() {
    let sandbox = sandbox();
    let rewrite = format!("Rewrite('{PATTERN}', '#x00')");
    let content = sandbox.qlang(&format!("Select Content From s:t:0.smt2 Apply {rewrite}"));
    assert!(content.contains("(= #x00 #x00 #x00)") && !content.contains(":status sat"), "{content}");
    assert_has(
        &sandbox.qlang(&format!("Extract Count From * Apply {rewrite} Where matches('{PATTERN}')")),
        "0 of 3",
    );
    assert_has(&sandbox.ok(&["diff", "Z3", "--apply", &rewrite]), "on 3 instances: 0 wrong, 0 lost");
    sandbox.run(&["qlang", "Extract Count From * Apply Rewrite('(bvneg ?x)', '?y')"]).fails(2, "?y");
    sandbox.run(&["qlang", "Extract Count From * Apply Rewrite('(bvneg ?x)', 'true')"]).fails(3, "sort Bool");
}

#[test]
fn an_unsound_rule_gets_its_counterexample() {
    let sandbox = sandbox();
    sandbox.write(
        "my rules",
        "(define-rule cancel ((x ?BitVec)) (bvadd x (bvneg x)) (@bv 0 (@bvsize x)))
        (define-cond-rule planted ((x ?BitVec)) (= (@bvsize x) 8) (bvneg x) (bvnot x))
        (define-rule absent ((x Bool)) (not (not x)) x)
        (define-rule of-sets ((x ?Set)) (set.union x x) x)",
    );
    let command = "smtquery qlang --solvers Z3 \"Extract Rules(@'my rules') From *\"";
    let rows = sandbox.columns(command, &["rule", "instances", "terms", "holding_terms", "check"]);
    assert_eq!(rows, "cancel,2,2,2,passed\nplanted,3,5,5,unsound\nabsent,0,0,0,\nof-sets,,,,");
    assert_has(&sandbox.columns(command, &["counterexample"]), "(distinct (bvneg");
    sandbox.write(
        "hidden",
        "(define-rule of-equal-terms ((x ?BitVec) (y ?BitVec)) (bvadd x (bvneg y)) (bvsub y y))",
    );
    let hidden = "smtquery qlang --solvers Z3 'Extract Rules(@hidden) From s:t:0.smt2'";
    assert_eq!(sandbox.columns(hidden, &["check"]), "unsound");
    sandbox.write("bad", "\n(define-rule short ((x Bool)) (not x))");
    sandbox.run(&["qlang", "Extract Rules(@bad) From *"]).fails(2, "bad:2:");
}

#[test]
#[ignore = "needs ../shared"]
fn each_shared_case_has_its_number_of_terms() {
    let sandbox = Sandbox::new();
    let folder = shared("cases/patterns");
    sandbox.ok(&["ingest", &folder]);
    let mut table = csv::Reader::from_path(shared("cases/patterns.csv")).unwrap();
    let cases: Vec<(String, String, usize)> = table.deserialize().map(Result::unwrap).collect();
    assert!(!cases.is_empty());
    for (file, pattern, terms) in cases {
        let listed = sandbox.run(&["grep", &pattern, &format!("{folder}/cases/{file}")]).out;
        assert_eq!(listed.lines().count(), terms, "{pattern}");
        let stored = format!(
            "SELECT count(*) FROM matches('{pattern}') JOIN instances USING (formula) WHERE file = '{file}'"
        );
        assert_eq!(sandbox.sql(&stored), terms.to_string(), "{pattern}");
    }
}
