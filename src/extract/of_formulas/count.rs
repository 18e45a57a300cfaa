use crate::response::Response;

use datafusion::arrow::array::RecordBatch;
use indexmap::IndexMap;
use serde_json::json;

use crate::engine::Engine;
use crate::error::Result;
use crate::extract::groups::{Grouping, Key, cell};
use crate::extract::{Extractor, Job};
use crate::qlang::Selection;
use crate::store::{Columns, Kind};
use plot::printable;
use progress::counted;

pub(super) const EXTRACTOR: Extractor = Extractor {
    plan: Some(|selection, grouping| selection.counts(&grouping.or_sets().0)),
    ..Extractor::new("Count", "How many instances match, in all and in each set or each group of `By`", run)
        .with_groups()
};

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Counts {
    pub(crate) matching: i64,
    pub(crate) instances: i64,
    pub(crate) unreadable: i64,
}

impl Counts {
    fn add(&mut self, other: Counts) {
        self.matching += other.matching;
        self.instances += other.instances;
        self.unreadable += other.unreadable;
    }

    pub(crate) fn percent(self) -> String {
        format!("{:.2}%", 100.0 * self.matching as f64 / self.instances.max(1) as f64)
    }
}

/// The counts of each group, or without `By` of each set.
#[derive(Debug, Clone, Default)]
pub(crate) struct SetCounts(pub(crate) IndexMap<Key, Counts>);

impl Grouping {
    pub(crate) fn or_sets(&self) -> Grouping {
        if self.is_empty() { Grouping::by_set() } else { self.clone() }
    }
}

impl SetCounts {
    pub(crate) fn of(engine: &Engine, selection: &Selection, grouping: &Grouping) -> Result<SetCounts> {
        let Grouping(groups) = grouping.or_sets();
        let batch = engine.collect(selection.counts(&groups)?)?;
        let columns = ["matching", "instances", "unreadable"].map(|name| batch.ints(name));
        let entry = |row| {
            let [matching, instances, unreadable] = columns.each_ref().map(|column| column(row).unwrap_or(0));
            let key = groups.iter().map(|(name, kind)| cell(&batch, name, *kind, row));
            (Key(key.collect()), Counts { matching, instances, unreadable })
        };
        Ok(SetCounts((0..batch.num_rows()).map(entry).collect()))
    }

    /// Only the instances that do not match.
    pub(crate) fn rest(mut self) -> SetCounts {
        self.0.values_mut().for_each(|counts| counts.instances -= std::mem::take(&mut counts.matching));
        self
    }

    pub(crate) fn total(&self) -> Counts {
        let mut total = Counts::default();
        self.0.values().for_each(|&counts| total.add(counts));
        total
    }

    pub(crate) fn table(&self, grouping: &Grouping) -> Result<RecordBatch> {
        let columns = ["matching", "instances", "unreadable"].map(|name| (name, Kind::Int));
        let row = |(key, counts): (&Key, &Counts)| {
            key.before(json!([counts.matching, counts.instances, counts.unreadable]))
        };
        grouping.or_sets().table(&columns, self.0.iter().map(row))
    }

    pub(crate) fn headline(&self) -> String {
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
    /// A line for a printed count, if that may be too low.
    pub(crate) fn lacking_results(&self) -> Result<Option<String>> {
        let undecided = self.undecided.total()?;
        let instances = counted(undecided, "instance");
        Ok((undecided > 0)
            .then(|| format!("{instances} without the results to decide, counted as not matching")))
    }

    pub(crate) fn set_counts(&self) -> Result<SetCounts> {
        let mut sets = SetCounts::of(self.engine, self.selection, self.grouping)?;
        self.passed_over
            .0
            .iter()
            .for_each(|(set, &counts)| sets.0.entry(set.clone()).or_default().add(counts));
        sets.0.sort_by(|a, _, b, _| a.compare(b));
        Ok(sets)
    }
}

fn run(job: &Job) -> Result<Response> {
    let sets = job.set_counts()?;
    let mut lines = vec![sets.headline()];
    for (set, counts @ Counts { matching, instances, .. }) in &sets.0 {
        lines.push(format!("{}: {matching} of {instances} ({})", printable(&set.label()), counts.percent()));
    }
    lines.extend(job.lacking_results()?);
    if let unreadable @ 1.. = sets.total().unreadable {
        lines.push(format!("{} left out", counted(unreadable, "unreadable file")));
    }
    Ok(Response::of_batch(sets.table(job.grouping)?).with_summary(lines.join("\n")))
}
