//! The awards across all divisions, by SMT-COMP's rules since 2024. The first row is the winner.

use super::points::Points;
use super::sums::{Sums, Tally};
use crate::error::Result;
use crate::extract::Job;
use crate::extract::groups::Key;
use crate::extract::standings::members::Members;
use crate::response::Response;

/// With fewer solvers, a division has no contributions.
const FEWEST_CONTRIBUTORS: usize = 3;

rows::row! {
    struct Placing<'a> {
        solver: &'a str,
        correct_score: f64,
        time_score: Option<f64>,
    }
}

rows::row! {
    struct RunnerUp<'a> {
        second: &'a str,
    }
}

impl<'a> Placing<'a> {
    /// With as many digits as the competition prints.
    fn new(solver: &'a str, correct_score: f64, time_score: Option<f64>) -> Self {
        let rounded = |score: f64| (score * 1e6).round() / 1e6 + 0.0;
        Placing { solver, correct_score: rounded(correct_score), time_score: time_score.map(rounded) }
    }

    fn compare(&self, other: &Self) -> std::cmp::Ordering {
        let time = |placing: &Self| placing.time_score.unwrap_or(f64::NEG_INFINITY);
        other.correct_score.total_cmp(&self.correct_score).then(time(other).total_cmp(&time(self)))
    }
}

/// How far the winner of each group is ahead of the second.
pub(super) fn biggest_lead(job: &Job, members: &Members, sums: &Sums) -> Result<Response> {
    let mut rows = Vec::new();
    for (key, tallies) in members.keys.iter().zip(&sums.tallies) {
        let mut present =
            Vec::from_iter(tallies.iter().zip(job.solvers).filter(|(tally, _)| tally.results > 0));
        present.sort_by(|a, b| job.scoring.compare(&a.0.score, &b.0.score).then(a.1.name.cmp(&b.1.name)));
        let [(first, winner), (second, runner_up), ..] = present[..] else { continue };
        let time = |tally: &Tally| {
            (!tally.lacks_times).then(|| 1.0 + job.scoring.time(tally.score.wall, tally.score.cpu))
        };
        if first.score.correct > 0 {
            let lead = (1 + first.score.correct) as f64 / (1 + second.score.correct) as f64;
            let in_time = time(second).zip(time(first)).map(|(second, first)| second / first);
            rows.push((
                key,
                (Placing::new(&winner.name, lead, in_time), RunnerUp { second: &runner_up.name }),
            ));
        }
    }
    if rows.is_empty() {
        job.progress.note("No division has two solvers and a correct answer.");
    }
    rows.sort_by(|(one, (a, _)), (other, (b, _))| a.compare(b).then(one.cmp(other)));
    Ok(Response::of_batch(job.grouping.table(rows)?))
}

/// The greatest of some values on one member, whose it is, and the next.
#[derive(Clone, Copy, Default)]
struct Best {
    first: Option<(f64, usize)>,
    second: Option<f64>,
}

impl Best {
    fn add(&mut self, value: f64, solver: usize) {
        match self.first {
            Some((first, _)) if first >= value => {
                self.second = Some(self.second.map_or(value, |second| second.max(value)))
            }
            earlier => *self = Best { first: Some((value, solver)), second: earlier.map(|(value, _)| value) },
        }
    }
}

/// The sum of a virtual best, and how it changes without each solver.
#[derive(Clone)]
struct VirtualBest {
    total: f64,
    changes: Vec<f64>,
}

impl VirtualBest {
    /// One for each group, from the best on each member.
    fn of_groups(job: &Job, members: &Members, bests: &[Best]) -> Vec<VirtualBest> {
        let mut groups =
            vec![VirtualBest { total: 0.0, changes: vec![0.0; job.solvers.len()] }; members.keys.len()];
        for (best, &group) in bests.iter().zip(&members.groups) {
            let Some((value, solver)) = best.first else { continue };
            groups[group].total += value;
            groups[group].changes[solver] += best.second.unwrap_or(0.0) - value;
        }
        groups
    }
}

/// What the virtual best of the sound solvers loses without each, weighted by the size of the group. The `parallel`
/// sums say who is sound, and give the weights.
pub(super) fn largest_contribution(
    job: &Job,
    members: &Members,
    parallel: &Sums,
    time_limit: Option<f64>,
) -> Result<Response> {
    let successes = |tally: &Tally| if tally.score.errors == 0 { tally.successes } else { 0 };
    let mut most_points = vec![Best::default(); members.all.len()];
    // Times are negated, so that the greatest is the best.
    let mut least_times = most_points.clone();
    Points::each(job, members, job.scoring, time_limit, |points| {
        for member in members.of(points.formula).filter(|_| points.counts && points.correct() > 0) {
            if successes(&parallel.tallies[members.groups[member]][points.solver]) > 0 {
                let time =
                    job.scoring.time(points.limited.seconds.unwrap_or(0.0), points.limited.cpu_seconds);
                most_points[member].add(points.correct() as f64, points.solver);
                least_times[member].add(-time, points.solver);
            }
        }
    })?;
    let points = VirtualBest::of_groups(job, members, &most_points);
    let times = VirtualBest::of_groups(job, members, &least_times);
    let all: usize = parallel.tallies.iter().flatten().map(successes).sum();
    let mut rows: Vec<(&Key, Placing)> = Vec::new();
    for (group, tallies) in parallel.tallies.iter().enumerate() {
        let sound = Vec::from_iter((0..tallies.len()).filter(|&solver| successes(&tallies[solver]) > 0));
        if sound.len() < FEWEST_CONTRIBUTORS || points[group].total == 0.0 {
            continue;
        }
        let weight = tallies.iter().map(successes).sum::<usize>() as f64 / all as f64;
        let has_times = sound.iter().all(|&solver| !tallies[solver].lacks_times);
        for solver in sound {
            let loss = -points[group].changes[solver] / points[group].total;
            let time_without = times[group].total + times[group].changes[solver];
            let gain = if time_without == 0.0 { 1.0 } else { 1.0 - times[group].total / time_without };
            let placing =
                Placing::new(&job.solvers[solver].name, weight * loss, has_times.then_some(weight * gain));
            rows.push((&members.keys[group], placing));
        }
    }
    if rows.is_empty() {
        job.progress.note(&format!(
            "No division has {FEWEST_CONTRIBUTORS} solvers with correct answers and no wrong one."
        ));
    }
    rows.sort_by(|(one, a), (other, b)| a.compare(b).then(one.cmp(other)));
    Ok(Response::of_batch(job.grouping.table(rows)?))
}
