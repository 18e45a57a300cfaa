//! What changed between an old solver and a new one, on the instances that both ran.

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::compute::concat_batches;
use indexmap::IndexMap;
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use results::{Answer, Change, Standing};
use wording::counted;

use crate::error::Result;
use crate::extract::groups::Key;
use crate::extract::standings::changes::{Changed, Changes};
use crate::extract::standings::comparison::{Row, rounded};
use crate::extract::{Extractor, Job, Need, Parameter};
use crate::response::Response;
use crate::store::{batch_of, without_columns};

pub(super) const COUNTS: Extractor = Extractor {
    parameters: &[Parameter::Solver; 2],
    needs: &[Need::Results],
    orders: Some(Changes::orders),
    ..Extractor::new(
        "Diff",
        "How many instances or queries are newly wrong, flipped, lost, gained, slower and faster with the second solver, and which, with the change in PAR-2",
        counts,
    )
    .with_groups()
};

pub(super) const CHANGES: Extractor = Extractor {
    parameters: &[Parameter::Solver; 2],
    needs: &[Need::Results],
    orders: Some(Changes::orders),
    ..Extractor::new(
        "Changes",
        "Only the list of `Diff`: each instance or query that has changed, with both answers and times",
        changes,
    )
    .with_groups()
};

/// How often the instances are drawn again for the interval.
const RESAMPLES: u64 = 1000;

/// More instances than this are dealt at random into so many lots, which are drawn in their place. The sum of the lots
/// varies as that of the instances does.
const MOST_LOTS: usize = 10_000;

/// So many changes are listed by one thread.
const LISTED_AT_ONCE: usize = 1 << 15;

/// The kinds of change that the caption counts even if there is none.
const MAIN_KINDS: [Change; 5] = [Change::Wrong, Change::Lost, Change::Gained, Change::Slower, Change::Faster];

/// The range that holds the sum of `differences` in 95% of the samples that are drawn from them with replacement.
fn interval(mut differences: Vec<f64>) -> [f64; 2] {
    if differences.len() > MOST_LOTS {
        differences.shuffle(&mut SmallRng::seed_from_u64(RESAMPLES));
    }
    let size = differences.len().div_ceil(MOST_LOTS).max(1);
    let lots: Vec<f64> = differences.chunks(size).map(|lot| lot.iter().sum()).collect();
    let resampled = |seed| {
        let mut random = SmallRng::seed_from_u64(seed);
        lots.iter().map(|_| lots[random.random_range(0..lots.len() as u32) as usize]).sum()
    };
    let mut sums: Vec<f64> = (0..RESAMPLES).into_par_iter().map(resampled).collect();
    sums.sort_by(f64::total_cmp);
    let tail = sums.len() / 40;
    [sums[tail], sums[sums.len() - 1 - tail]]
}

/// The PAR-2 of the old solver and of the new one, their difference, and the ends of its interval.
#[derive(Clone, Copy)]
struct Par2 {
    old: f64,
    new: f64,
    change: f64,
    low: f64,
    high: f64,
}

/// It needs a time limit.
fn par2(rows: &[&Row]) -> Option<Par2> {
    let pairs = rows.iter().map(|row| row.outcomes[0].par2().zip(row.outcomes[1].par2()));
    let (old, new): (Vec<f64>, Vec<f64>) = pairs.collect::<Option<_>>()?;
    let [low, high] = interval(old.iter().zip(&new).map(|(old, new)| new - old).collect());
    let [old, new] = [old, new].map(|scores| scores.iter().sum::<f64>());
    Some(Par2 {
        old: rounded(old),
        new: rounded(new),
        change: rounded(new - old),
        low: rounded(low),
        high: rounded(high),
    })
}

rows::row! {
    struct Listed<'a> {
        change: Change,
        instance: &'a str,
        old_result: Answer,
        old_seconds: Option<f64>,
        new_result: Answer,
        new_seconds: Option<f64>,
        new_standing: Standing,
        query: Option<i64>,
        line: Option<i64>,
    }
}

rows::row! {
    /// The further columns of a change that has been tried again.
    struct Tried {
        seen_as: Change,
        trials: Option<usize>,
        shown: Option<usize>,
    }
}

/// The list of `changed`, which are on `rows`.
fn part_of_list(changed: &[Changed], rows: &[Row], are_tried: bool) -> Result<RecordBatch> {
    let listed = changed.iter().map(|changed| {
        let [old, new] = changed.showings(rows);
        Listed {
            change: changed.change,
            instance: &rows[changed.row].name,
            old_result: old.answer,
            old_seconds: old.seconds.map(rounded),
            new_result: new.answer,
            new_seconds: new.seconds.map(rounded),
            new_standing: new.standing,
            query: changed.query,
            line: changed.line,
        }
    });
    let tried = changed.iter().map(|Changed { seen_as, tally, .. }| Tried {
        seen_as: *seen_as,
        trials: tally.map(|tally| tally.trials),
        shown: tally.map(|tally| tally.successes),
    });
    match are_tried {
        true => batch_of::<(Listed, Tried)>(listed.zip(tried)),
        false => batch_of::<Listed>(listed),
    }
}

fn list(job: &Job, changes: &Changes) -> Result<RecordBatch> {
    let are_tried = job.confirms;
    let list_of = |changed: &[Changed]| part_of_list(changed, &changes.rows, are_tried);
    let parts = changes.changed.par_chunks(LISTED_AT_ONCE).map(list_of).collect::<Result<Vec<_>>>()?;
    let rows = concat_batches(&list_of(&[])?.schema(), &parts)?;
    job.grouping.with_keys(changes.changed.iter().map(|changed| &*changes.rows[changed.row].key), &rows)
}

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
    }
}

/// Some instances, and what has changed on them.
#[derive(Default)]
struct Group<'a> {
    rows: Vec<&'a Row>,
    changes: Vec<Change>,
}

impl Group<'_> {
    fn count(&self, kind: Change) -> usize {
        self.changes.iter().filter(|&&change| change == kind).count()
    }
}

fn caption(job: &Job, all: &Group, par2: Option<Par2>) -> String {
    let shown = Change::ALL.iter().filter(|&&kind| MAIN_KINDS.contains(&kind) || all.count(kind) > 0);
    let kinds: Vec<String> = shown.map(|&kind| format!("{} {kind}", all.count(kind))).collect();
    let mut subject = counted(all.rows.len(), "instance");
    let has_scripts = all.rows.iter().any(|row| row.is_script());
    if let Some(queries) = all.rows.iter().map(|row| row.queries).sum::<Option<i64>>().filter(|_| has_scripts)
    {
        subject += &format!(" with {}", counted(queries, "query"));
    }
    let [old, new] = [0, 1].map(|side| &job.solvers[side].name);
    let mut caption = format!("From {old} to {new} on {subject}: {}.", kinds.join(", "));
    if let Some(Par2 { old, new, change, low, high }) = par2 {
        caption += &format!(
            "\nPAR-2 goes from {old:.1} s to {new:.1} s: {change:+.1} s, with a 95% interval of {low:+.1} to {high:+.1} s."
        );
    }
    let have_failed = |row: &&&Row| row.outcomes.iter().all(|outcome| outcome.result == Answer::Error);
    if let failed @ 1.. = all.rows.iter().filter(have_failed).count() {
        caption += &format!("\nOn {} both ended in an error.", counted(failed, "instance"));
    }
    caption
}

fn counts(job: &Job) -> Result<Response> {
    let changes = Changes::of(job)?;
    let mut groups: IndexMap<&Key, Group, foldhash::fast::RandomState> = IndexMap::default();
    changes.rows.iter().for_each(|row| groups.entry(&row.key).or_default().rows.push(row));
    for changed in &changes.changed {
        groups[&*changes.rows[changed.row].key].changes.push(changed.change);
    }
    groups.sort_keys();
    let all = Group {
        rows: changes.rows.iter().collect(),
        changes: changes.changed.iter().map(|changed| changed.change).collect(),
    };
    let overall = par2(&all.rows).filter(|_| !all.rows.is_empty());
    let lines = groups.iter().map(|(&key, group)| {
        let scores = if groups.len() == 1 { overall } else { par2(&group.rows) };
        let counts = Counts {
            instances: group.rows.len(),
            wrong: group.count(Change::Wrong),
            lost: group.count(Change::Lost),
            gained: group.count(Change::Gained),
            slower: group.count(Change::Slower),
            faster: group.count(Change::Faster),
            par2_old: scores.map(|scores| scores.old),
            par2_new: scores.map(|scores| scores.new),
            par2_change: scores.map(|scores| scores.change),
            par2_low: scores.map(|scores| scores.low),
            par2_high: scores.map(|scores| scores.high),
            flipped: group.count(Change::Flipped),
            flaky: group.count(Change::Flaky),
        };
        (key, counts)
    });
    let table = without_columns(job.grouping.table(lines)?, if job.confirms { &[] } else { &["flaky"] });

    Ok(Response {
        caption: Some(caption(job, &all, overall)),
        details: Some(list(job, &changes)?),
        ..Response::of_batch(table)
    })
}

#[test]
fn lots_give_the_interval_of_their_instances() {
    // The sum is 50,000, and its standard deviation is 2 × √50,000, or 447.
    let [low, high] = interval([vec![3.0; 25_000], vec![-1.0; 25_000]].concat());
    assert!((low - 49_124.0).abs() < 100.0 && (high - 50_876.0).abs() < 100.0, "{low} to {high}");
}
