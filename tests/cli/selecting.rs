//! Selectors, on results with a planted rule: `a` solves the instances with a short literal, and `b` the rest.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::sandbox::{Sandbox, assert_has, script};

const INSTANCES: usize = 120;
const TRAIN: &str = "smtquery selector train --solvers a@r,b@r --out model.json";

/// Each solver needs 6 of its 10 seconds, so no schedule can try both.
fn scenario(mut suits_a: impl FnMut(usize) -> bool) -> Sandbox {
    let sandbox = Sandbox::new();
    let mut results = String::from("instance,solver,result,seconds\n");
    for length in 1..=INSTANCES {
        let track = length % 4;
        sandbox.write(
            &format!("in/s/{track}/{length}.smt2"),
            script(&format!("(= x \"{}\")", "a".repeat(length))),
        );
        let (good, bad) = if suits_a(length) { ("a", "b") } else { ("b", "a") };
        results +=
            &format!("s:{track}:{length}.smt2,{good},sat,6\ns:{track}:{length}.smt2,{bad},timeout,10\n");
    }
    sandbox.write("r.csv", results);
    sandbox.shell("smtquery ingest in && smtquery import r.csv --timeout 10").ok();
    sandbox
}

fn planted() -> Sandbox {
    scenario(|length| length <= 50)
}

fn report(sandbox: &Sandbox) -> serde_json::Value {
    serde_json::from_str(&sandbox.shell(&format!("{TRAIN} --format json")).ok()).unwrap()
}

#[test]
fn a_planted_rule_is_learned_the_same_each_time_and_runs_on_new_files() {
    let sandbox = planted();
    let report = report(&sandbox);
    assert_eq!(report["scores"][0]["par2"], 70.0 * 6.0 + 50.0 * 20.0);
    assert!(
        report["gap_closed"].as_f64().unwrap() > 0.9 && report["gap_closed"].as_f64().unwrap() < 1.0,
        "{report}"
    );
    assert_eq!(report["beats_schedule"], true);
    let first = sandbox.read("model.json");
    assert_has(&sandbox.shell(TRAIN).ok(), "Learning beats a fixed schedule");
    assert_eq!(sandbox.read("model.json"), first);

    sandbox.write("short.smt2", script("(= x \"bbbbbb\")"));
    sandbox.write("long.smt2", script(&format!("(= x \"{}\")", "b".repeat(110))));
    let predict = "smtquery --db none selector predict model.json";
    assert_eq!(
        sandbox.shell(&format!("{predict} short.smt2 long.smt2")).ok(),
        "short.smt2: a@r\nlong.smt2: b@r\n"
    );
    sandbox.shell(&format!("{predict} long.smt2 --run")).fails(1, "--use a@r=SOLVER");
    let answer = sandbox
        .shell(&format!("{predict} short.smt2 --run --get-model --use a@r=CVC5 --use b@r=Nielsen"))
        .ok();
    assert!(answer.starts_with("sat\n(") && answer.contains("\"bbbbbb\""), "{answer}");

    let mut with_other_features: serde_json::Value = serde_json::from_str(&first).unwrap();
    with_other_features["features"].as_array_mut().unwrap().fill("leaves".into());
    for (damaged, cause) in [
        (first[..first.len() / 2].to_owned(), "damaged"),
        (first.replace(",\"b@r\"", ""), "damaged"),
        (with_other_features.to_string(), "`leaves`"),
        (first.replace("\"format\":1", "\"format\":99"), "newer"),
    ] {
        sandbox.write("model.json", damaged);
        sandbox.shell(&format!("{predict} short.smt2")).fails(1, cause);
    }
}

#[test]
fn random_labels_close_no_gap() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let report = report(&scenario(|_| random.random_bool(0.4)));
    // Scored on its own training data, a forest would close all of it.
    assert!(report["gap_closed_single_choice"].as_f64().unwrap() < 0.15, "{report}");
    assert_eq!(report["beats_schedule"], false);
}

#[test]
fn each_rule_of_the_tree_selects_its_leaf() {
    let sandbox = scenario(|length| !(31..=90).contains(&length));
    let rules = sandbox.ok(&["qlang", "Extract DecisionTree From *", "--no-solve", "--format", "csv"]);
    let mut leaves = Vec::new();
    for row in rules.lines().skip(1).map(|line| line.split(',').collect::<Vec<_>>()) {
        let count =
            |more: &str| sandbox.qlang(&format!("Select Name From * Where {}{more}", row[4])).lines().count();
        assert_eq!(
            (count("").to_string(), count(&format!(" And Not isSAT({})", row[0]))),
            (row[1].into(), 0)
        );
        leaves.push(row[..2].join(" "));
    }
    assert_eq!(leaves, ["a@r 30", "b@r 60", "a@r 30"]);
}

#[test]
fn contrast_finds_the_threshold_with_its_supports() {
    let rows =
        planted().ok(&["qlang", "Extract Contrast From * Where isFaster(b@r, a@r)", "--format", "csv"]);
    assert_has(&rows, "\nliteral_chars > 50,1.0,1.0,70,1.0,0,0.0,70,,s:3:51.smt2\n");
}

#[test]
fn an_independent_reader_loads_the_aslib_files() {
    let sandbox = planted();
    sandbox.ok(&["selector", "aslib", "--solvers", "a@r,b@r", "--out", "scenario"]);
    assert_eq!(
        sandbox.python("read_aslib.py", &["scenario"]),
        "120 instances, 2 solvers, 10 folds, best PAR-2 1420.0\n"
    );
}

#[test]
fn unfit_data_is_refused_with_its_cause() {
    let sandbox = planted();
    sandbox
        .shell("smtquery import r.csv --origin long --timeout 20; smtquery import r.csv --origin open")
        .ok();
    for (flags, cause) in [
        ("--solvers a@r", "at least two"),
        ("--solvers a@r,b@r --where 'literal_chars < 9'", "too few instances"),
        ("--solvers a@r,CVC5", "no selected instance has results"),
        ("--solvers a@r,b@open", "no time limit"),
        ("--solvers a@r,b@r --where 'literal_chars < 40'", "nothing to select"),
    ] {
        sandbox.shell(&format!("smtquery selector train --out model.json {flags}")).fails(2, cause);
        assert!(!sandbox.path("model.json").exists());
    }
    assert_has(
        &sandbox.shell("smtquery selector aslib --out s --solvers a@r,b@long").err,
        "time limit of 10 s",
    );
    assert_has(&sandbox.read("s/description.txt"), "algorithm_cutoff_time: 10");
    assert_has(&sandbox.read("s/readme.txt"), "Scenario: s\n");
}

#[test]
fn own_features_serve_without_files_and_a_test_is_scored_in_place_of_folds() {
    let sandbox = Sandbox::new();
    let mut results = String::from("instance,solver,result,seconds\n");
    let mut features = String::from("name,bytes,idle\n");
    let mut test = String::from("benchmark,selected\n");
    for number in 0..60 {
        let path = format!("QF_S/f{}/{number}.smt2", number % 3);
        let (good, bad) = if number % 2 == 0 { ("a", "b") } else { ("b", "a") };
        results += &format!("{path},{good},sat,6\n{path},{bad},timeout,10\n");
        features += &format!("/home/me/{path},{},7\n", number % 2);
        test += &if number < 16 { format!("{path},a\n") } else { String::new() };
    }
    for (file, text) in [("r.csv", results), ("features.csv", features), ("test.csv", test)] {
        sandbox.write(file, text);
    }
    sandbox.ok(&["import", "r.csv", "--timeout", "10", "--keep-unmatched"]);
    sandbox.shell(TRAIN).fails(2, "--features");
    let report = sandbox.shell(&format!("{TRAIN} --features features.csv --test @test.csv")).ok();
    assert_has(&report, "16 instances of 16 shapes, time limit 10 s, after learning from 44 others");
    assert_has(&report, "expect it to close 0.999 of the gap");

    assert_has(&sandbox.ok(&["selector", "predict", "model.json"]), "It needs 1 feature.");
    // Our own `bytes` must not stand in for the user's.
    sandbox.write("new/x.smt2", "(check-sat)");
    sandbox.run(&["selector", "predict", "model.json", "new/x.smt2"]).fails(2, "--features: `bytes`");
    sandbox.write("new.csv", "name,bytes\nnew/x.smt2,0\nnew/y.smt2,1\n");
    let predict = |files: &str| {
        sandbox.shell(&format!("smtquery selector predict model.json --features new.csv {files}"))
    };
    assert_eq!(predict("").ok(), "new/x.smt2: a@r\nnew/y.smt2: b@r\n");
    assert_eq!(predict("./new/x.smt2").ok(), "./new/x.smt2: a@r\n");
    predict("other/x.smt2").fails(3, "no single row");
    sandbox.write("slip.txt", "QF_S/f0/0.smt2\nQF_S/f0/99.smt2\n");
    sandbox.shell(&format!("{TRAIN} --features features.csv --test @slip.txt")).fails(1, "QF_S/f0/99.smt2");
}

#[test]
fn a_mined_pattern_is_kept_where_no_feature_sees_the_difference() {
    let sandbox = Sandbox::new();
    let mut results = String::from("instance,solver,result,seconds\n");
    let file = |[outer, inner]: [&str; 2], number: usize| {
        format!(
            "(declare-const x Int)(declare-const y Int)(assert (< ({outer} ({inner} x y) y) {number}))(check-sat)"
        )
    };
    for number in 100..180 {
        let (operators, good, bad) =
            if number % 2 == 0 { (["+", "-"], "a", "b") } else { (["-", "+"], "b", "a") };
        sandbox.write(&format!("in/s/t/{number}.smt2"), file(operators, number));
        results += &format!("s:t:{number}.smt2,{good},sat,6\ns:t:{number}.smt2,{bad},timeout,10\n");
    }
    sandbox.write("r.csv", results);
    sandbox.shell("smtquery ingest in && smtquery import r.csv --timeout 10").ok();
    assert_has(&sandbox.shell(TRAIN).ok(), "with patterns.");
    sandbox.write("a.smt2", file(["+", "-"], 501));
    sandbox.write("b.smt2", file(["-", "+"], 500));
    assert_eq!(
        sandbox.ok(&["selector", "predict", "model.json", "a.smt2", "b.smt2"]),
        "a.smt2: a@r\nb.smt2: b@r\n"
    );
}
