use std::collections::BTreeMap;

use datafusion::arrow::array::RecordBatch;
use serde_json::json;

use super::render::printable;
use super::{Extractor, Format, Job};
use crate::engine::Engine;
use crate::error::Result;
use crate::progress::counted;
use crate::qlang::Selection;
use crate::store::{Columns, Kind, table_of};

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
pub(crate) struct Tally(pub(super) BTreeMap<String, Counts>);

impl Tally {
    pub(crate) fn of(engine: &Engine, selection: &Selection) -> Result<Tally> {
        let batch = engine.collect(&selection.tally())?;
        let (set, columns) =
            (batch.texts("benchmark"), ["matching", "instances", "unreadable"].map(|name| batch.ints(name)));
        let entry = |row| {
            let [matching, instances, unreadable] = columns.each_ref().map(|column| column(row).unwrap_or(0));
            Some((set(row)?.to_owned(), Counts { matching, instances, unreadable }))
        };
        Ok(Tally((0..batch.num_rows()).filter_map(entry).collect()))
    }

    /// Only the instances that do not match.
    pub(crate) fn rest(mut self) -> Tally {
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
    pub(super) fn tally(&self) -> Result<Tally> {
        let mut tally = Tally::of(self.engine, self.selection)?;
        self.passed_over
            .0
            .iter()
            .for_each(|(set, &counts)| tally.0.entry(set.clone()).or_default().add(counts));
        Ok(tally)
    }
}

fn run(job: &mut Job) -> Result<()> {
    let tally = job.tally()?;
    if job.format != Format::Table {
        return job.format.write_batch(&tally.table()?, job.out);
    }
    writeln!(job.out, "{}", tally.headline())?;
    for (set, counts) in &tally.0 {
        writeln!(
            job.out,
            "{}: {} of {} ({})",
            printable(set),
            counts.matching,
            counts.instances,
            counts.percent()
        )?;
    }
    match tally.total().unreadable {
        0 => Ok(()),
        count => Ok(writeln!(job.out, "{} left out", counted(count, "unreadable file"))?),
    }
}
