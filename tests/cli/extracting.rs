//! The files that extractors and `export` write.

use crate::sandbox::{Sandbox, assert_has, script};

fn solved_samples() -> Sandbox {
    let sandbox = Sandbox::with_samples();
    sandbox.ok(&["solve", "--solvers", "Bounded,Nielsen", "--timeout", "0.5"]);
    sandbox
}

#[test]
fn written_instances_are_strict_and_have_the_same_facts() {
    let sandbox = Sandbox::with_samples();
    let shapes = "SELECT name, shape_hash, status, queries FROM instances ORDER BY name";
    sandbox.shell("smtquery qlang 'Extract SMTLib From *' | xargs smtquery check --strict").ok();
    let before = sandbox.sql(shapes);
    sandbox.shell("rm -r .smtquery && smtquery ingest output/smtfiles --dialect standard").ok();
    assert_eq!(sandbox.sql(shapes), before);
}

#[test]
fn every_plot_is_well_formed_whatever_the_names_hold() {
    let sandbox = solved_samples();
    sandbox.write("odd/=<b>&\"x/t/<script>.smt2", script(r#"(= x "</svg>]]>""\")"#));
    sandbox.ok(&["ingest", "odd"]);
    let plots = "MatchingPie CactusPlot CdfPlot ScatterPlot(Bounded,Nielsen) Histogram(benchmark) Histogram(depth) \
                 SMTPlot VarDepPlot ProofGraph DecisionTree Report";
    for plot in plots.split(' ') {
        let query = format!("Extract {plot} From * Where hasWEQ");
        sandbox.ok(&["qlang", &query, "--solvers", "Bounded,Nielsen", "--timeout", "0.5"]);
    }
    let texts = sandbox.python("svg_text.py", &["output"]);
    assert_has(&texts, "=<b>&\"x");
    assert_has(&texts, "</svg>]]>");
    assert!(!sandbox.read("output/report.html").contains("<b>&"));
    assert_has(&sandbox.read("output/histogram-benchmark.csv"), "'=<b>");
    let paths = sandbox.ok(&["qlang", "Extract MatchingPie From * Where hasRegex", "--image", "png"]);
    assert!(std::fs::read(sandbox.path(paths.lines().next().unwrap())).unwrap().starts_with(b"\x89PNG"));
    assert_has(&sandbox.read(paths.lines().last().unwrap()), ",9");
}

#[test]
fn an_empty_selection_draws_nothing() {
    let sandbox = Sandbox::with_samples();
    assert_has(
        &sandbox.run(&["qlang", "Extract Histogram(depth) From * Where False"]).err,
        "nothing was written",
    );
    assert!(!sandbox.path("output").exists());
}

#[test]
fn only_our_own_files_are_overwritten() {
    let sandbox = Sandbox::with_samples();
    sandbox.qlang("Extract Features From other");
    sandbox.qlang("Extract Features From *");
    assert_eq!(sandbox.read("output/features.csv").lines().count(), 34);
    sandbox.write("output/features.csv", "edited");
    sandbox.run(&["qlang", "Extract Features From *"]).fails(1, "--force");
    sandbox.run(&["export", "instances", "--out", "output/features.csv"]).fails(1, "--force");
    assert_eq!(sandbox.read("output/features.csv"), "edited");
    sandbox.ok(&["qlang", "Extract Features From *", "--force"]);
}

#[test]
fn a_failed_export_leaves_no_file() {
    let sandbox = Sandbox::with_samples();
    let sql = "SELECT 1 / (value - 50000) FROM generate_series(1, 60000)";
    sandbox.run(&["export", sql, "--out", "tables/half.csv"]).fails(1, "zero");
    assert_eq!(std::fs::read_dir(sandbox.path("tables")).unwrap().count(), 0);
}

#[test]
fn pandas_polars_and_duckdb_read_every_table() {
    let sandbox = solved_samples();
    sandbox.write("columns.csv", sandbox.ok(&["list", "columns", "--format", "csv"]));
    let mut expected = Vec::new();
    for table in sandbox.sql("SELECT table_name FROM information_schema.tables WHERE table_schema = 'public' AND table_name NOT LIKE 'is%' ORDER BY 1").lines() {
        for extension in ["parquet", "csv", "jsonl", "arrow"] {
            sandbox.ok(&["export", table, "--out", &format!("tables/{table}.{extension}")]);
        }
        expected.push(format!("{table} {}\n", sandbox.sql(&format!("SELECT count(*) FROM {table}"))));
    }
    assert_eq!(sandbox.python("read_tables.py", &["tables", "columns.csv"]), expected.concat());
}

#[test]
fn a_transformed_formula_is_solved_anew_and_its_origin_is_kept() {
    let sandbox = Sandbox::with_terms(&[r#"(and (= x "a") (> (str.len x) 1))"#]);
    assert_eq!(
        sandbox.qlang("Select File From * Where isUNSAT(Z3Seq) Apply Restrict2WEQ Where isSAT(Z3Seq)"),
        "0.smt2\n"
    );
    assert_eq!(sandbox.sql("SELECT parent, function FROM derivations"), "0,Restrict2WEQ");
    assert_eq!(sandbox.sql("SELECT result FROM results"), "unsat");
}

#[test]
fn an_external_program_transforms_or_fails_for_one_instance() {
    let sandbox = Sandbox::with_terms(&[r#"(= x "a")"#, r#"(= x "bad")"#]);
    sandbox.program("edit", r#"sed 's/"a"/"b"/; s/"bad"/(/'"#);
    sandbox.write("data/conf/conf.yml", "programs:\n  edit: {}\n");
    let ran = sandbox.run(&["qlang", "Select Content From * Apply External(edit)"]);
    assert_has(&ran.out, r#"(= x "b")"#);
    ran.fails(3, "s:t:1.smt2");
}

#[test]
fn models_are_different_and_end_when_there_are_no_more() {
    let sandbox = Sandbox::with_terms(&[r#"(= (str.++ x y) "ab")"#]);
    let models = sandbox.ok(&["qlang", "Extract Models(5) From *", "--format", "csv"]);
    let mut models: Vec<&str> =
        models.lines().skip(1).filter_map(|line| line.splitn(3, ',').nth(2)).collect();
    models.sort_unstable();
    models.dedup();
    assert_eq!(models.len(), 3, "{models:?}");
}
