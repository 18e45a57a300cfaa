//! What a count includes, and what it is a share of.

use crate::sandbox::{Sandbox, assert_has, script};

/// Has one instance with a result, and one whose bytes cannot be read.
fn with_cut_file() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("in/s/t/whole.smt2", script("(= x y)"));
    sandbox.shell("gzip < in/s/t/whole.smt2 | head -c 30 > in/s/t/cut.smt2.gz").ok();
    assert_eq!(sandbox.run(&["ingest", "in"]).status, Some(3));
    sandbox
}

#[test]
fn a_file_that_cannot_be_read_gets_no_result_of_another() {
    let sandbox = with_cut_file();
    sandbox.run(&["solve", "--solvers", "Bounded"]);
    let scores =
        sandbox.run(&["qlang", "--format", "csv", "--solvers", "Bounded", "Extract Scores From *"]).out;
    assert_has(&scores, "Bounded,0,1,");
    let count = sandbox.run(&["qlang", "--format", "csv", "Extract Count From * Where hasWEQ"]).out;
    assert_eq!(count, "benchmark,matching,instances,unreadable,without_content\ns,1,1,1,0\n");
}

#[test]
fn a_condition_after_a_sample_counts_within_that_sample() {
    let terms = Vec::from_iter((0..9).map(|number| format!("(= x \"{number}\")")));
    let sandbox = Sandbox::with_terms(&terms);
    for step in ["Sample 4", "Limit 4"] {
        let query = format!("Extract Count From * Where hasWEQ {step} Apply Identity Where hasWEQ");
        let ran = sandbox.run(&["qlang", &query]);
        assert_has(&format!("{}{}", ran.out, ran.err), step.split(' ').next().unwrap());
        assert_has(&ran.ok(), "4 of 4");
    }
}

#[test]
fn a_count_says_how_many_of_its_instances_have_no_content() {
    let sandbox = Sandbox::with_terms(&["(= x y)"]);
    sandbox.write("r.csv", "instance,solver,result,seconds\ns/t/far.smt2,a,sat,1\n");
    sandbox.ok(&["import", "r.csv", "--keep-unmatched", "--timeout", "5"]);
    let columns = ["matching", "instances", "without_content"];
    assert_eq!(sandbox.columns("smtquery qlang 'Extract Count From * Where hasWEQ'", &columns), "1,2,1");
}

#[test]
fn a_constant_is_one_term_however_it_is_spelt() {
    let pairs = [
        ("#x0a", "(_ bv10 8)"),
        ("#b00001010", "#x0A"),
        ("2.50", "2.5"),
        ("RNE", "roundNearestTiesToEven"),
        ("\"a\"", "\"\\u{61}\""),
    ];
    let scripts = pairs.map(|(a, b)| format!("(assert (= {a} {b}))(check-sat)"));
    let equal = "SELECT count(*) FROM nodes WHERE op = '=' AND children[1] = children[2]";
    assert_eq!(Sandbox::with_scripts(&scripts).sql(equal), pairs.len().to_string());
}

#[test]
fn a_wrong_answer_is_not_faster() {
    let sandbox = Sandbox::with_scripts(&["(set-info :status sat)(check-sat)"]);
    let rows = "s/t/0.smt2,hasty,unsat,1\ns/t/0.smt2,calm,sat,3\ns/t/0.smt2,slow,sat,4\n";
    sandbox.write("r.csv", format!("instance,solver,result,seconds\n{rows}"));
    sandbox.ok(&["import", "r.csv", "--timeout", "5"]);
    assert_eq!(sandbox.qlang("Select Name From * Where isFaster(hasty@r, calm@r)"), "");
    assert_eq!(sandbox.qlang("Select Name From * Where isFaster(calm@r, slow@r)"), "s:t:0.smt2\n");
}
