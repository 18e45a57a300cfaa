use crate::response::Response;
use std::collections::BTreeMap;

use datafusion::arrow::array::RecordBatch;
use serde_json::json;

use super::{Extractor, Job};
use crate::engine::Engine;
use crate::error::Result;
use crate::qlang::Selection;
use crate::store::{Columns, Kind, table_of};
use plot::printable;
use progress::counted;

pub(super) const EXTRACTOR: Extractor =
    Extractor::new("Count", "How many instances match, in all and in each set", run);

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Counts {
    pub(super) matching: i64,
    pub(super) instances: i64,
    pub(super) unreadable: i64,
}

impl Counts {
    fn add(&mut self, other: Counts) {
        self.matching += other.matching;
        self.instances += other.instances;
        self.unreadable += other.unreadable;
    }

    pub(super) fn percent(self) -> String {
        format!("{:.2}%", 100.0 * self.matching as f64 / self.instances.max(1) as f64)
    }
}

/// The counts of each set.
#[derive(Debug, Clone, Default)]
pub(crate) struct SetCounts(pub(super) BTreeMap<String, Counts>);

impl SetCounts {
    pub(crate) fn of(engine: &Engine, selection: &Selection) -> Result<SetCounts> {
        let batch = engine.collect(selection.counts()?)?;
        let (set, columns) =
            (batch.texts("benchmark"), ["matching", "instances", "unreadable"].map(|name| batch.ints(name)));
        let entry = |row| {
            let [matching, instances, unreadable] = columns.each_ref().map(|column| column(row).unwrap_or(0));
            Some((set(row)?.to_owned(), Counts { matching, instances, unreadable }))
        };
        Ok(SetCounts((0..batch.num_rows()).filter_map(entry).collect()))
    }

    /// Only the instances that do not match.
    pub(crate) fn rest(mut self) -> SetCounts {
        self.0.values_mut().for_each(|counts| counts.instances -= std::mem::take(&mut counts.matching));
        self
    }

    pub(super) fn total(&self) -> Counts {
        let mut total = Counts::default();
        self.0.values().for_each(|&counts| total.add(counts));
        total
    }

    pub(super) fn table(&self) -> Result<RecordBatch> {
        let columns = [
            ("benchmark", Kind::Text),
            ("matching", Kind::Int),
            ("instances", Kind::Int),
            ("unreadable", Kind::Int),
        ];
        table_of(
            &columns,
            self.0
                .iter()
                .map(|(set, counts)| json!([set, counts.matching, counts.instances, counts.unreadable])),
        )
    }

    pub(super) fn headline(&self) -> String {
        let total = self.total();
        format!(
            "Total matching instances: {} of {} within the selected set ({})",
            total.matching,
            total.instances,
            total.percent()
        )
    }
}

impl Job<'_> {
    pub(super) fn set_counts(&self) -> Result<SetCounts> {
        let mut sets = SetCounts::of(self.engine, self.selection)?;
        self.passed_over
            .0
            .iter()
            .for_each(|(set, &counts)| sets.0.entry(set.clone()).or_default().add(counts));
        Ok(sets)
    }
}

fn run(job: &Job) -> Result<Response> {
    let sets = job.set_counts()?;
    let mut lines = vec![sets.headline()];
    for (set, counts @ Counts { matching, instances, .. }) in &sets.0 {
        lines.push(format!("{}: {matching} of {instances} ({})", printable(set), counts.percent()));
    }
    if let unreadable @ 1.. = sets.total().unreadable {
        lines.push(format!("{} left out", counted(unreadable, "unreadable file")));
    }
    Ok(Response::of_batch(sets.table()?).with_summary(lines.join("\n")))
}
