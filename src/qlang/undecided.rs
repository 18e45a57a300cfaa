//! Counts the instances on which a condition cannot be decided for want of results. That is a plan of its own, and
//! takes as long as the query, so it runs beside it.

use std::thread::JoinHandle;

use datafusion::arrow::array::RecordBatch;
use datafusion::functions_aggregate::expr_fn::count;
use datafusion::prelude::{Expr, lit};
use parking_lot::Mutex;
use progress::{DiagnosticKind, Progress};
use wording::counted;

use super::Selection;
use crate::engine::Engine;
use crate::error::Result;
use crate::store::rows_of;

#[derive(Default)]
struct Counts {
    reported: i64,
    under_way: Option<JoinHandle<Result<RecordBatch>>>,
}

pub(crate) struct Undecided {
    counts: Mutex<Counts>,
    progress: Progress,
}

rows::row! {
    struct Counted {
        instances: i64,
    }
}

impl Undecided {
    pub(crate) fn new(progress: Progress) -> Undecided {
        Undecided { counts: Mutex::default(), progress }
    }

    /// Starts to count `instances`. They are reported by the next call of [`total`](Self::total).
    pub(crate) fn add(&self, engine: &Engine, instances: &Selection) -> Result<()> {
        self.total()?;
        let plan = instances.rows()?.aggregate(Vec::<Expr>::new(), [count(lit(1)).alias("instances")])?;
        let thread = engine.collect_aside(plan)?;
        self.counts.lock().under_way = Some(thread);
        Ok(())
    }

    /// Waits for the count that is under way, and reports it. Gives the sum of all counts.
    pub(crate) fn total(&self) -> Result<i64> {
        let mut counts = self.counts.lock();
        let Some(thread) = counts.under_way.take() else { return Ok(counts.reported) };
        let batch = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        let instances: i64 = rows_of::<Counted>(&batch)?.iter().map(|row| row.instances).sum();
        if instances > 0 {
            let message =
                format!("Left out {} without the results to decide.", counted(instances, "instance"));
            self.progress.report(DiagnosticKind::MissingResults, &message);
        }
        counts.reported += instances;
        Ok(counts.reported)
    }
}
