use foldhash::HashMap;
use progress::DiagnosticKind;
use wording::counted;

use crate::error::Result;
use crate::extract::{Extractor, Job};
use crate::response::Response;
use crate::store::NewTable;

pub(super) const EXTRACTOR: Extractor = Extractor::new(
    "Runtimes",
    "Each instance with the PAR-2 of each solver, which is NULL where a result is missing",
    run,
)
.of_solvers();

rows::row! {
    struct Selected {
        name: String,
    }
}

fn run(job: &Job) -> Result<Response> {
    let rows = job.comparison()?.rows;
    let with_results: HashMap<&str, _> = rows.iter().map(|row| (row.name.as_str(), row)).collect();
    let instances: Vec<Selected> = job.selection.read(job.engine)?;
    let times_on = |instance: &Selected| {
        let row = with_results.get(instance.name.as_str());
        (0..job.solvers.len()).map(|solver| row?.outcome(solver)?.par2()).collect()
    };
    let times: Vec<Vec<Option<f64>>> = instances.iter().map(times_on).collect();
    if let lacking @ 1.. = times.iter().filter(|times| times.contains(&None)).count() {
        let cure = "a condition such as `seconds(SOLVER) >= 0` leaves them out";
        let message = format!("Some time is missing for {}; {cure}.", counted(lacking, "instance"));
        job.progress.report(DiagnosticKind::MissingResults, &message);
    }
    let mut table =
        NewTable::default().column("name", instances.iter().map(|instance| instance.name.as_str()));
    for (position, solver) in job.solvers.iter().enumerate() {
        table = table.column(&solver.name, times.iter().map(|times| times[position]));
    }
    Ok(Response::of_batch(table.finish()?))
}
