//! What changed between an old solver and a new one, on the instances that both ran.

mod list;
mod summary;

use std::collections::BTreeSet;

use indexmap::IndexMap;
use list::list;
use progress::DiagnosticKind;
use results::{Change, Standing};
use summary::Summary;

use crate::error::Result;
use crate::extract::groups::Key;
use crate::extract::standings::changes::{Changed, Changes};
use crate::extract::standings::comparison::rounded;
use crate::extract::standings::measure::Failure;
use crate::extract::{Extractor, Job, Need, Parameter};
use crate::response::Response;
use crate::store::without_columns;

const fn of_two(extractor: Extractor) -> Extractor {
    Extractor {
        parameters: &[Parameter::Solver; 2],
        needs: &[Need::Results],
        orders: Some(Changes::orders_for_list),
        compares_transformation: true,
        ..extractor.with_groups()
    }
}

pub(super) const COUNTS: Extractor = of_two(Extractor::new(
    "Diff",
    "How many instances or queries are newly wrong, flipped, lost, gained, slower and faster with the second solver, and \
     which, with the change in PAR-2 and the ratio of times. With one solver it compares before and after `Apply`",
    counts,
));

pub(super) const CHANGES: Extractor = of_two(Extractor::new(
    "Changes",
    "Only the list of `Diff`: each instance or query that has changed, with both answers and times",
    changes,
));

fn changes(job: &Job) -> Result<Response> {
    Ok(Response::of_batch(list(job, &Changes::of(job)?)?))
}

rows::row! {
    struct Counts {
        instances: usize,
        wrong: usize,
        lost: usize,
        gained: usize,
        slower: usize,
        faster: usize,
        par2_old: Option<f64>,
        par2_new: Option<f64>,
        par2_change: Option<f64>,
        par2_low: Option<f64>,
        par2_high: Option<f64>,
        flipped: usize,
        flaky: usize,
        ratio: Option<f64>,
        ratio_low: Option<f64>,
        ratio_high: Option<f64>,
        paired: Option<bool>,
    }
}

impl Counts {
    fn of(summary: &Summary) -> Counts {
        let &Summary { par2, ratio, .. } = summary;
        let end_of_ratio = |end: usize| Some(rounded(ratio?.interval?[end]));
        let end_of_par2 = |end: usize| Some(par2?.interval?[end]);
        Counts {
            instances: summary.rows.len(),
            wrong: summary.count(Change::Wrong),
            lost: summary.count(Change::Lost),
            gained: summary.count(Change::Gained),
            slower: summary.count(Change::Slower),
            faster: summary.count(Change::Faster),
            par2_old: par2.map(|par2| rounded(par2.old)),
            par2_new: par2.map(|par2| rounded(par2.new)),
            par2_change: par2.map(|par2| rounded(par2.new - par2.old)),
            par2_low: end_of_par2(0),
            par2_high: end_of_par2(1),
            flipped: summary.count(Change::Flipped),
            flaky: summary.count(Change::Flaky),
            ratio: ratio.map(|ratio| rounded(ratio.value)),
            ratio_low: end_of_ratio(0),
            ratio_high: end_of_ratio(1),
            paired: ratio.map(|ratio| ratio.is_fair),
        }
    }
}

/// Reports what `--fail-on` names. `wrong` also names an answer that has flipped, unless a new solver has mended it.
fn check_gate(job: &Job, changes: &Changes, all: &Summary) {
    let is_named = |kind| job.fail_on.contains(&Failure::Change(kind));
    let fails = |changed: &&Changed| {
        let is_mended =
            job.originals.is_none() && changed.showings(&changes.rows)[1].standing == Standing::Correct;
        is_named(changed.change)
            || (changed.change == Change::Flipped && !is_mended && is_named(Change::Wrong))
    };
    let kinds: BTreeSet<Change> =
        changes.changed.iter().filter(fails).map(|changed| changed.change).collect();
    let mut found = Vec::from_iter(kinds.into_iter().map(|kind| kind.to_string()));
    for failure in job.fail_on.iter().filter(|_| !job.compares_build_with_itself()) {
        let &Failure::Slowdown(share) = failure else { continue };
        match all.ratio.filter(|ratio| ratio.is_fair).and_then(|ratio| ratio.interval) {
            Some([low, _]) if low > 1.0 + share => found.push(format!("a slowdown of more than {}%", rounded(100.0 * share))),
            Some(_) => {}
            None => job.progress.report(
                DiagnosticKind::Inconclusive,
                "a slowdown cannot be shown: that takes several instances that both solve, and two solvers that can be \
                 started or a --measure that does not vary",
            ),
        }
    }
    if !found.is_empty() {
        job.progress.report(DiagnosticKind::Regression, &format!("Failing on: {}.", found.join(", ")));
    }
}

fn counts(job: &Job) -> Result<Response> {
    let changes = Changes::of(job)?;
    let all = Summary::of_all(job, &changes);
    let mut groups: IndexMap<&Key, (Vec<usize>, Vec<&Changed>), foldhash::fast::RandomState> =
        IndexMap::default();
    for (position, row) in changes.rows.iter().enumerate() {
        groups.entry(&row.key).or_default().0.push(position);
    }
    changes.changed.iter().for_each(|changed| groups[&*changes.rows[changed.row].key].1.push(changed));
    groups.sort_keys();
    let is_one_group = groups.len() == 1;
    let lines = groups.into_iter().map(|(key, (rows, changed))| match is_one_group {
        true => (key, Counts::of(&all)),
        false => (key, Counts::of(&Summary::of(job, &changes, rows, changed))),
    });
    let table = without_columns(job.grouping.table(lines)?, if job.confirms { &[] } else { &["flaky"] });
    let caption = all.caption(job, &changes)?;
    check_gate(job, &changes, &all);
    Ok(Response { caption: Some(caption), details: Some(list(job, &changes)?), ..Response::of_batch(table) })
}
