//! Runs two solvers on some of the samples, and reads the results as record batches.

#![allow(clippy::disallowed_macros, clippy::disallowed_methods, reason = "an example prints")]

use smtquery::datafusion::arrow::array::AsArray;
use smtquery::datafusion::arrow::datatypes::Int64Type;
use smtquery::{Database, Event, IngestOptions, Instances, SolverOptions};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let store = tempfile::tempdir()?;
    let mut database = Database::create(store.path())?;
    database.on_progress(|event| {
        if let Event::Diagnostic(diagnostic) = event {
            eprintln!("{diagnostic}");
        }
    });
    database.ingest(&["data"], &IngestOptions::default())?;

    let mut instances = Instances::default();
    instances.from = Some("equations".into());
    instances.condition = Some("isQuadratic".into());
    let mut options = SolverOptions::default();
    options.solvers = vec!["Bounded".into(), "Nielsen".into()];
    // A limit on steps gives the same results on any machine.
    options.rlimit = Some(2000);
    database.solve(&instances, &options)?;

    let counts = database.sql("SELECT solver, count(*) FROM results GROUP BY 1 ORDER BY 1")?;
    let solvers = counts.column(0).as_string_view();
    let numbers = counts.column(1).as_primitive::<Int64Type>();
    for row in 0..counts.num_rows() {
        println!("{}: {} instances", solvers.value(row), numbers.value(row));
    }
    // A large result can be read while it is computed.
    for batch in database.stream_sql(
        "SELECT name FROM verdicts WHERE verdict = 'unsat' AND name LIKE '%:quadratic:%' ORDER BY 1",
    )? {
        for name in batch?.column(0).as_string_view().iter().flatten() {
            println!("{name} is unsat");
        }
    }
    Ok(())
}
