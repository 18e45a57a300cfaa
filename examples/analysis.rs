//! A Rust analysis as a column: the deepest nesting of repetitions in a formula's regexes.
//!
//! Run it in the checkout with `cargo run --example analysis`.

#![allow(clippy::disallowed_macros, clippy::disallowed_methods, reason = "an example prints")]

use smtquery::{Analysis, Database, IngestOptions, Node, Value};

struct LoopDepth;

impl Analysis for LoopDepth {
    type State = i64;

    fn name(&self) -> &str {
        "loop_depth"
    }

    fn version(&self) -> u32 {
        1
    }

    fn apply(&self, node: Node<'_>, children: i64) -> i64 {
        children + i64::from(matches!(node.op(), "re.*" | "re.+" | "re.loop"))
    }

    fn merge(&self, states: &[&i64]) -> i64 {
        states.iter().map(|&&depth| depth).max().unwrap_or(0)
    }

    fn finish(&self, depth: i64) -> Value {
        depth.into()
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let store = tempfile::tempdir()?;
    let mut database = Database::create(store.path())?;
    database.ingest(&["data"], &IngestOptions::default())?;
    database.register_analysis(LoopDepth)?;
    for diagnostic in database.qlang("Select Name From * Where loop_depth > 1", &mut std::io::stdout())? {
        eprintln!("{diagnostic}");
    }
    Ok(())
}
