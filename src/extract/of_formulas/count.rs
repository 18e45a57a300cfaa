use datafusion::arrow::array::RecordBatch;
use indexmap::IndexMap;
use plot::printable;
use wording::counted;

use crate::engine::Engine;
use crate::error::Result;
use crate::extract::groups::{Grouping, Key};
use crate::extract::{Extractor, Job, Parameter};
use crate::qlang::Selection;
use crate::response::Response;
use crate::store::{batch_of, rows_of};

pub(super) const EXTRACTOR: Extractor = Extractor {
    plan: Some(|selection, grouping| selection.counts(&grouping.or_sets().0)),
    ..Extractor::new("Count", "How many instances match, in all and in each set or each group of `By`. Conditions each get a column, with shares and totals", run).taking(&[Parameter::Conditions]).with_groups()
};

rows::row! {
    #[derive(Debug, Clone, Copy, Default)]
    pub(crate) struct Counts {
        pub(crate) matching: i64,
        /// The total. It lacks the unreadable files if the condition asks about facts.
        pub(crate) instances: i64,
        pub(crate) unreadable: i64,
        pub(crate) without_content: i64,
    }
}

impl Counts {
    fn add(&mut self, other: Counts) {
        self.matching += other.matching;
        self.instances += other.instances;
        self.unreadable += other.unreadable;
        self.without_content += other.without_content;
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
        let key = |row| Key::read(&batch, groups.iter().map(|(name, kind)| (name, *kind)), row);
        Ok(SetCounts((0..batch.num_rows()).map(key).zip(rows_of(&batch)?).collect()))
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
        grouping.or_sets().with_keys(self.0.keys(), &batch_of::<Counts>(self.0.values())?)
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
    /// A line on each thing that a reader must know of `total` to read it rightly.
    pub(crate) fn remarks_on(&self, total: Counts) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        lines.extend(self.query.base_of_count().map(|base| format!("The total is what {} kept", base.step)));
        if let undecided @ 1.. = self.undecided.total()? {
            let instances = counted(undecided, "instance");
            lines.push(format!("{instances} without the results to decide, counted as not matching"));
        }
        let undecided = self.engine.searches.undecided();
        if !undecided.is_empty() {
            let formulas = self.engine.collect(
                self.selection.whole_scope().rows()?.project([crate::qlang::instance("formula")])?,
            )?;
            let instances = counted(undecided.mask(&formulas).true_count(), "instance");
            lines.push(format!(
                "{instances} in the total undecided, since a pattern takes too many steps there"
            ));
        }
        let has_no_facts = self.selection.needs_facts() || !self.query.functions.is_empty();
        if total.without_content > 0 {
            let instances = counted(total.without_content, "instance");
            let effect = if has_no_facts { ", of which only imported facts can be tested" } else { "" };
            lines.push(format!("{instances} without content in the total{effect}"));
        }
        if total.unreadable > 0 {
            let place = if has_no_facts { "left out" } else { "in the total" };
            lines.push(format!("{} {place}", counted(total.unreadable, "unreadable file")));
        }
        Ok(lines)
    }

    pub(crate) fn set_counts(&self) -> Result<SetCounts> {
        let mut sets = SetCounts::of(self.engine, self.selection, self.grouping)?;
        self.passed_over
            .0
            .iter()
            .for_each(|(set, &counts)| sets.0.entry(set.clone()).or_default().add(counts));
        sets.0.sort_keys();
        Ok(sets)
    }
}

fn run(job: &Job) -> Result<Response> {
    if job.query.counted_conditions().next().is_some() {
        return super::count_table::run(job);
    }
    let sets = job.set_counts()?;
    let mut lines = vec![sets.headline()];
    for (set, counts @ Counts { matching, instances, .. }) in &sets.0 {
        lines.push(format!("{}: {matching} of {instances} ({})", printable(&set.label()), counts.percent()));
    }
    lines.extend(job.remarks_on(sets.total())?);

    Ok(Response::of_batch(sets.table(job.grouping)?).with_summary(lines.join("\n")))
}
