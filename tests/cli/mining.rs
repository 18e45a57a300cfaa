//! Patterns that the product finds, similar instances, and tables of counts. `crates/mining` tests the statistics.

use crate::sandbox::{Sandbox, assert_has, script};

const PLANTED: &str = "(str.len (str.at ? ?))";

/// Two families of 60 different files. Every third has the planted pattern, and the others have its parts.
fn two_families() -> Sandbox {
    let sandbox = Sandbox::new();
    let mut results = String::from("instance,solver,result,seconds\n");
    for number in 0..120 {
        let [measured, other] =
            if number % 3 == 0 { ["(str.at x 1)", "(str.++ x y)"] } else { ["(str.++ x y)", "(str.at x 1)"] };
        let term = format!("(and (< (str.len {measured}) {number}) (str.prefixof \"{number}\" {other}))");
        sandbox.write(&format!("in/s/f{}/{number}.smt2", number % 2), script(&term));
        let [new, other] = if number % 3 == 0 { ["timeout,10", "sat,6"] } else { ["sat,6", "timeout,10"] };
        for (solver, result) in [("old", "sat,6"), ("new", new), ("other", other)] {
            results += &format!("s:f{}:{number}.smt2,{solver},{result}\n", number % 2);
        }
    }
    sandbox.write("r.csv", results);
    sandbox.shell("smtquery ingest in && smtquery import r.csv --timeout 10").ok();
    sandbox
}

fn json(sandbox: &Sandbox, query: &str) -> Vec<serde_json::Value> {
    serde_json::from_str(&sandbox.ok(&["qlang", "--format", "json", query])).unwrap()
}

#[test]
fn contrast_why_and_the_tree_name_the_kind_of_term_on_which_a_solver_fails() {
    let sandbox = two_families();
    let names = |condition: &str| sandbox.qlang(&format!("Select Name From * Where {condition}"));
    let planted = names(&format!("matches('{PLANTED}')"));
    let rows = json(&sandbox, "Extract Contrast From * Where result(new@r) = timeout");
    assert_eq!(rows.len(), 1, "{rows:?}");
    assert_eq!(rows[0]["condition"], format!("matches('{PLANTED}')"));
    assert_eq!([&rows[0]["matching"], &rows[0]["rest"], &rows[0]["newly"]], [40, 0, 40]);
    assert_eq!(rows[0]["example"], "(str.len (str.at x 1))");

    let rows = json(&sandbox, "Extract Why(old@r, new@r) From *");
    assert_eq!(rows[0]["kind"], "pattern");
    assert_eq!(names(rows[0]["condition"].as_str().unwrap()), planted);

    let leaves = sandbox
        .columns("smtquery qlang --solvers new@r,other@r 'Extract DecisionTree From *'", &["solver", "rule"]);
    let rule = leaves.lines().find_map(|leaf| leaf.strip_prefix("other@r,")).unwrap();
    assert_has(rule, "matches(");
    assert_eq!(names(rule), planted);
}

#[test]
fn where_the_family_alone_explains_it_contrast_says_just_that() {
    let sandbox = two_families();
    let query = "Extract Contrast From * Where family = f1";
    assert_has(&sandbox.qlang(query), "The family alone explains it: 60 of the 60 are in s:f1");
    assert_eq!(json(&sandbox, query).len(), 0);
}

#[test]
fn the_counts_of_a_mined_pattern_are_those_of_matches_and_its_example_stands_at_its_place() {
    let sandbox = Sandbox::with_samples();
    for (extractor, groups) in
        [("Patterns", ""), ("Patterns('(:has (str.len ?x))')", ""), ("Patterns", " By benchmark")]
    {
        let rows = json(&sandbox, &format!("Extract {extractor} From *{groups}"));
        assert!(rows.len() >= 5, "{rows:?}");
        for row in rows {
            let pattern = row["pattern"].as_str().unwrap().replace('\'', "''");
            let from = row["benchmark"].as_str().unwrap_or("*");
            let matches = json(&sandbox, &format!("Extract Matches('{pattern}') From {from}"));
            let mut names = Vec::from_iter(matches.iter().map(|found| found["name"].as_str()));
            names.sort();
            names.dedup();
            assert_eq!([&row["instances"], &row["terms"]], [names.len(), matches.len()], "{row}");
            let is_at = |found: &serde_json::Value| {
                ["name", "line", "column"].iter().all(|&key| found[key] == row[key])
            };
            assert!(matches.iter().any(is_at), "{row}");
        }
    }
}

#[test]
fn count_gives_a_column_for_each_condition_and_a_row_of_totals() {
    let sandbox = two_families();
    let query = format!(
        "Extract Count(matches('{PLANTED}'), isSAT(new@r) Or False) From * Except s:f0:0.smt2 By family"
    );
    let rows = sandbox.ok(&["qlang", "--format", "exact-csv", &query]);
    let rows = Vec::from_iter(rows.lines().skip(1));
    assert_eq!(
        rows,
        ["f0,59,19,0.322,40,0.678", "f1,60,20,0.3333,40,0.6667", "total,119,39,0.3277,80,0.6723"]
    );
    sandbox.run(&["qlang", "Extract Count(hasRegx) From *"]).fails(2, "hasRegex");
    assert_has(&sandbox.qlang("Extract Count From s Except s:f0, s:f1:1.smt2"), "59 of 59");
}

/// A chain of `length` equations over the variables `NAME0`, `NAME1` and so on.
fn chain(name: &str, length: usize, op: &str) -> String {
    let declared = (0..=length).map(|at| format!("(declare-const {name}{at} Int)"));
    let linked = (0..length).map(|at| format!("(assert (= {name}{} ({op} {name}{at} {at})))", at + 1));
    String::from_iter(declared.chain(linked)) + "(check-sat)"
}

#[test]
fn a_renamed_file_with_one_assertion_more_finds_its_original() {
    let sandbox = Sandbox::with_scripts(&[chain("a", 50, "+"), chain("a", 50, "*"), chain("a", 20, "+")]);
    sandbox.write("new/longer.smt2", chain("b", 51, "+"));
    sandbox.write("new/same.smt2", chain("c", 50, "*"));
    let rows = sandbox.columns("smtquery similar new", &["name", "nearest", "similarity"]);
    let (longer, same) = rows.split_once('\n').unwrap();
    assert!(longer.starts_with("new/longer.smt2,s:t:0.smt2,0.9"), "{longer}");
    assert_eq!(same, "new/same.smt2,s:t:1.smt2,1.0");
    sandbox.write("new/broken.smt2", "(assert");
    sandbox.run(&["similar", "new"]).fails(3, "new/broken.smt2:1");

    let nearest = |query: &str| sandbox.columns(&format!("smtquery qlang '{query}'"), &["nearest"]);
    assert_eq!(nearest("Extract Similar From s:t:0.smt2"), "s:t:2.smt2");
    assert_eq!(nearest("Extract Similar(s:t:1.smt2) From s:t:0.smt2"), "s:t:1.smt2");
    sandbox.shell("rm new/broken.smt2; smtquery ingest new").ok();
    assert_eq!(nearest("Extract Similar(s) From new"), "s:t:0.smt2\ns:t:1.smt2");
    assert_eq!(sandbox.qlang("Select Name From * Where isDuplicate"), "s:t:1.smt2\n");
}

#[test]
fn a_diverse_sample_takes_a_near_copy_last_and_takes_per() {
    // The first two are near-copies with very different sizes, and the last two differ only in one operator.
    let padded = format!("{}\n;{}", chain("b", 51, "+"), "x".repeat(9000));
    let sandbox =
        Sandbox::with_scripts(&[chain("a", 50, "+"), padded, chain("a", 2, "+"), chain("a", 2, "-")]);
    for seed in 0..4 {
        let sample = sandbox.qlang(&format!("Select File From * Sample 3 Diverse Seed {seed}"));
        assert!(sample.ends_with("2.smt2\n3.smt2\n"), "{sample}");
    }
    assert_eq!(two_families().qlang("Select family From * Sample 2 Per family Diverse"), "f0\nf0\nf1\nf1\n");
}

#[test]
fn a_preprocessed_formula_keeps_its_answer_and_its_status_only_where_that_must_hold() {
    let text = "(set-logic AUFNIA)(set-info :status unsat)(declare-sort U 0)(declare-fun f (U) Int)(declare-const u U)\
        (declare-const x Int)(declare-const y Int)(assert (= x (+ y 1 2)))(assert (> (f u) x))\
        (check-sat-assuming ((< (f u) y)))";

    let nonlinear = "(set-option :strings-exp true)(set-info :status sat)(declare-const x Int)(assert (> (* x x) 100000))(check-sat)";
    let sandbox = Sandbox::with_scripts(&[text, nonlinear, "(check-sat)(check-sat)"]);
    for solver in ["Z3", "CVC5"] {
        let query = format!(
            "Select status, result(Z3) From s:t:0.smt2 Apply Preprocess({solver}) Where Not matches('(+ ? 1 2)')"
        );
        assert_eq!(sandbox.ok(&["qlang", "--format", "csv", &query]), "status,result(Z3)\nunsat,unsat\n");
    }
    let bounded = "Select status, has_bit_vectors From s:t:1.smt2 Apply Preprocess(Z3, nla2bv)";
    assert_has(&sandbox.ok(&["qlang", "--format", "csv", bounded]), "\n,true\n");
    sandbox.run(&["qlang", "Select Name From * Apply Preprocess(Z3)"]).fails(3, "apply SplitQueries first");
    sandbox.run(&["qlang", "Select Name From * Apply Preprocess(Z3, simplfy)"]).fails(2, "unknown tactic");
    sandbox.run(&["qlang", "Select Name From * Apply Preprocess(Nielsen)"]).fails(2, "z3 or cvc5");
}

#[test]
fn check_on_a_folder_is_silent_on_fine_files_and_ends_with_a_count_of_each_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("in/fine.smt2", "(set-logic QF_UF)(assert true)(check-sat)");
    for name in ["p", "q"] {
        sandbox.write(&format!("in/{name}.smt2"), format!("(set-logic QF_UF)(assert {name})"));
    }
    let out = sandbox.run(&["check", "in"]).out;
    assert!(!out.contains("fine.smt2"), "{out}");
    let summary = Vec::from_iter(out.lines().skip(3));
    assert_eq!(summary[0], "3 files: 1 ok, 2 with findings");
    assert!(summary.len() == 2 && summary[1].trim_start().starts_with("2  "), "{out}");
    assert_has(&sandbox.run(&["check", "in", "--all"]).out, "in/fine.smt2: ok");
    sandbox.shell("mkdir release; tar -caf release/QF_UF.tar.zst in").ok();
    for path in ["release", "release/QF_UF.tar.zst"] {
        assert_has(&sandbox.run(&["check", path]).out, "3 files: 1 ok, 2 with findings");
    }
}
