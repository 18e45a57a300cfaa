//! What a Rust caller can do.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use smtquery::{Analysis, Database, IngestOptions, Node, Value};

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
    let (sandbox, calls) =
        (Sandbox::with_terms(&["(= x y x)", "(= x \"a\")"]), Arc::new(AtomicUsize::new(0)));
    let ask = |version| {
        let (mut database, mut out) = (Database::open(sandbox.path(".smtquery")).unwrap(), Vec::new());
        database.register_analysis(Occurrences { name: "seen", version, calls: calls.clone() }).unwrap();
        assert!(
            database.register_analysis(Occurrences { name: "depth", version, calls: calls.clone() }).is_err()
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
        ("analysis", "validators:formats:path.smt2\n"),
        ("udf", "equations:patterns:greeting.smt2\nequations:patterns:renamed.smt2\n"),
    ] {
        assert_eq!(
            Ran::of(Sandbox::new().command(folder.join(example)).current_dir(project(""))).ok(),
            expected
        );
    }
}
