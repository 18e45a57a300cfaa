//! What a Rust caller can do.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use smtquery::{
    Analysis, Database, DiagnosticKind, Error, Event, IngestOptions, Instances, Node, QueryOptions,
    SolverOptions, Value,
};

use crate::sandbox::{Ran, Sandbox, project, script};

/// Counts the occurrences of variables, and how often it has finished a formula.
struct Occurrences {
    name: &'static str,
    version: u32,
    calls: Arc<AtomicUsize>,
}

impl Analysis for Occurrences {
    type State = i64;

    fn name(&self) -> &str {
        self.name
    }

    fn version(&self) -> u32 {
        self.version
    }

    fn apply(&self, node: Node<'_>, children: i64) -> i64 {
        children + i64::from(node.op() == "variable")
    }

    fn merge(&self, states: &[&i64]) -> i64 {
        states.iter().copied().sum()
    }

    fn finish(&self, state: i64) -> Value {
        self.calls.fetch_add(1, Ordering::Relaxed);
        state.into()
    }
}

#[test]
fn an_analysis_is_computed_once_for_each_formula_and_version() {
    let sandbox = Sandbox::with_terms(&["(= x y x)", "(= x \"a\")"]);
    let calls = Arc::new(AtomicUsize::new(0));
    let ask = |version| {
        let mut database = Database::open(sandbox.path(".smtquery")).unwrap();
        let mut out = Vec::new();
        database.register_analysis(Occurrences { name: "seen", version, calls: calls.clone() }).unwrap();
        assert!(
            database
                .register_analysis(Occurrences { name: "formula", version, calls: calls.clone() })
                .is_err()
        );
        database.qlang("Select File From * Where seen = 3", &mut out).unwrap();
        (String::from_utf8(out).unwrap(), calls.swap(0, Ordering::Relaxed))
    };
    assert_eq!(ask(1), ("0.smt2\n".into(), 2));
    assert_eq!(ask(1), ("0.smt2\n".into(), 0));
    assert_eq!(sandbox.sql("SELECT seen FROM instances ORDER BY name"), "3\n1");
    sandbox.write("in/s/t/2.smt2", script("(= y y y)"));
    sandbox.ok(&["ingest", "in"]);
    assert_eq!(ask(1), ("0.smt2\n2.smt2\n".into(), 1));
    assert_eq!(ask(2).1, 3);
}

#[test]
fn every_thread_of_rayon_may_ingest_at_once() {
    let added = rayon::broadcast(|_| {
        let sandbox = Sandbox::new();
        let database = Database::create(sandbox.path("store")).unwrap();
        database.ingest(&[project("data/equations")], &IngestOptions::default()).unwrap().added
    });
    assert!(added.iter().all(|&count| count == 13), "{added:?}");
}

#[test]
fn the_examples_run() {
    let folder = std::path::Path::new(crate::sandbox::BINARY).with_file_name("examples");
    for (example, expected) in [
        (
            "campaign",
            "Bounded: 7 instances\nNielsen: 7 instances\nequations:quadratic:clash.smt2 is unsat\nequations:quadratic:no-rotation.smt2 is unsat\n",
        ),
        ("analysis", "validators:formats:path.smt2\n"),
        ("udf", "equations:patterns:greeting.smt2\nequations:patterns:renamed.smt2\n"),
    ] {
        assert_eq!(
            Ran::of(Sandbox::new().command(folder.join(example)).current_dir(project(""))).ok(),
            expected
        );
    }
}

#[test]
fn an_analysis_hides_a_later_column_and_the_features_keep_their_own() {
    let sandbox = Sandbox::with_terms(&["(= x y x)"]);
    let mut database = Database::open(sandbox.path(".smtquery")).unwrap();
    let mut out = Vec::new();
    database.register_analysis(Occurrences { name: "patterns", version: 1, calls: Arc::default() }).unwrap();
    database.qlang("Select patterns From * Where patterns = 3", &mut out).unwrap();
    assert_eq!(out, b"3\n");
    assert_eq!(sandbox.sql("SELECT i.patterns, f.patterns FROM instances i, features f"), "3,0");
}

#[test]
fn a_call_gives_rows_files_and_typed_diagnostics() {
    let sandbox = Sandbox::with_terms(&["(= x y)"]);
    sandbox.write("in/s/t/bad.smt2", "(");
    let database = Database::open(sandbox.path(".smtquery")).unwrap();
    database.ingest(&[sandbox.path("in")], &IngestOptions::default()).unwrap();
    let mut options = QueryOptions::default();
    options.out = Some(sandbox.path("out"));
    options.solving.no_solve = true;
    let written = database.query("Extract SMTLib From *", &options).unwrap();
    assert_eq!(written.files, [sandbox.path("out/smtfiles/s/t/0.smt2")]);
    assert_eq!(written.diagnostics[0].kind, DiagnosticKind::UnreadableFiles);
    let selected = database.query("Select Name From * Where isSAT(Bounded)", &options).unwrap();
    assert_eq!(selected.diagnostics[0].kind, DiagnosticKind::MissingResults);
    assert_eq!(selected.into_batch().unwrap().num_rows(), 0);
}

#[test]
fn a_campaign_can_be_stopped_or_declined_and_keeps_its_runs() {
    let sandbox = Sandbox::with_terms(&["(= x y)"]);
    let mut database = Database::open(sandbox.path(".smtquery")).unwrap();
    let stop = Arc::new(AtomicBool::new(false));
    let mut options = SolverOptions::default();
    options.solvers = vec!["Bounded".into()];
    options.jobs = 1.try_into().ok();
    options.repeat = 101.try_into().ok();
    options.confirm = Some(Arc::new(|_| false));
    assert!(matches!(database.solve(&Instances::default(), &options), Err(Error::Interrupted)));
    assert_eq!(sandbox.sql("SELECT count(*) FROM runs"), "0");

    options.confirm = None;
    database.stop_on(stop.clone());
    database.on_progress(move |event| stop.store(matches!(event, Event::Advance(_)), Ordering::Relaxed));
    assert!(matches!(database.solve(&Instances::default(), &options), Err(Error::Interrupted)));
    assert_eq!(sandbox.sql("SELECT count(*) FROM runs"), "1");
}

#[test]
fn a_deep_query_is_safe_on_a_small_stack_and_within_a_runtime() {
    let sandbox = Sandbox::with_terms(&["(= x y)"]);
    let database = Database::open(sandbox.path(".smtquery")).unwrap();
    let sql = format!("SELECT {} AS n FROM instances", ["depth"; 400].join(" + "));
    let ask = move || {
        tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async { database.sql(&sql) })
    };
    let thread = std::thread::Builder::new().stack_size(128 << 10).spawn(ask).unwrap();
    assert_eq!(thread.join().unwrap().unwrap().num_rows(), 1);
}
