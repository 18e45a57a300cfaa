//! Solvers in a fixed order, each for a short time, and the search for the best such order.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::scenario::{Attempt, End, Instance, least};

/// With the solver that gets the remaining time, a schedule has one step more.
const MOST_STEPS: usize = 5;

/// What a step has to gain in all, in time limits.
const STEP_PRICE: f64 = 0.01;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct TimeSlice {
    pub solver: usize,
    pub seconds: f64,
}

/// Where an instance stands after some steps.
#[derive(Clone, Copy)]
pub(super) enum State {
    /// With its PAR-2.
    Done(f64),
    /// With the time spent.
    Open(f64),
}

impl TimeSlice {
    /// A wrong answer ends a schedule as a right one does, and a solver that fails early leaves its time to the next.
    fn take(self, instance: &Instance, spent: f64, limit: f64) -> State {
        let Attempt { end, seconds } = instance.attempts[self.solver];
        match end {
            _ if seconds > self.seconds => State::Open(spent + self.seconds),
            End::Solved => State::Done(spent + seconds),
            End::Wrong => State::Done(results::par2(None, limit)),
            _ => State::Open(spent + seconds),
        }
    }
}

pub(super) fn after(steps: &[TimeSlice], instance: &Instance, limit: f64) -> State {
    steps.iter().fold(State::Open(0.0), |state, step| match state {
        State::Open(spent) => step.take(instance, spent, limit),
        done => done,
    })
}

#[derive(Debug, Clone)]
pub(super) struct Schedule {
    pub(super) steps: Vec<TimeSlice>,
    pub(super) last: usize,
    /// Its PAR-2 on the instances that it was made for, and the price of its steps.
    cost: f64,
}

/// Round times from a thousandth to half of the limit.
fn slices(limit: f64) -> Vec<f64> {
    let round =
        (-3..9).flat_map(|power| [1, 2, 5].map(|digit| format!("{digit}e{power}").parse().unwrap_or(0.0)));
    round.filter(|&seconds| (limit / 1500.0..=limit / 2.0).contains(&seconds)).collect()
}

/// The most time that `steps` take.
pub(super) fn length(steps: &[TimeSlice]) -> f64 {
    steps.iter().map(|step| step.seconds).sum()
}

impl Schedule {
    /// `steps`, and then the solver that does best on what they leave.
    fn completing(steps: Vec<TimeSlice>, instances: &[&Instance], solvers: usize, limit: f64) -> Schedule {
        let mut done = STEP_PRICE * limit * steps.len() as f64;
        let mut rest = vec![0.0; solvers];
        for instance in instances {
            match after(&steps, instance, limit) {
                State::Done(cost) => done += cost,
                State::Open(spent) => {
                    (0..solvers).for_each(|solver| rest[solver] += instance.finish(solver, spent, limit))
                }
            }
        }
        let last = least(rest.iter().copied());
        Schedule { steps, last, cost: done + rest[last] }
    }

    /// The first steps, as many as fit into a tenth of the limit.
    pub(super) fn opening(&self, limit: f64) -> &[TimeSlice] {
        let is_short = |steps: &&[TimeSlice]| length(steps) <= limit / 10.0;
        (0..=self.steps.len()).rev().map(|count| &self.steps[..count]).find(is_short).unwrap_or_default()
    }

    /// Its steps with one dropped, or with one of `choices` added or in place of one.
    fn neighbours(&self, choices: &[TimeSlice]) -> impl Iterator<Item = Vec<TimeSlice>> {
        let steps = &self.steps;
        let gaps = (0..steps.len()).map(|at| (at, at + 1)).chain((0..=steps.len()).map(|at| (at, at)));
        gaps.flat_map(move |(start, end)| {
            let fillings = [&[][..]].into_iter().chain(choices.chunks(1));
            fillings.map(move |filling| [&steps[..start], filling, &steps[end..]].concat())
        })
    }
}

/// Starts with the best single solver, and makes the best change of one step until none helps.
pub(super) fn best(instances: &[&Instance], limit: f64) -> Schedule {
    let solvers = instances.first().map_or(0, |instance| instance.attempts.len());
    let choices: Vec<TimeSlice> = slices(limit)
        .into_iter()
        .flat_map(|seconds| (0..solvers).map(move |solver| TimeSlice { solver, seconds }))
        .collect();
    let fits = |steps: &Vec<TimeSlice>| steps.len() <= MOST_STEPS && length(steps) <= 0.9 * limit;
    let completing = |steps| Schedule::completing(steps, instances, solvers, limit);
    let mut best = completing(Vec::new());
    loop {
        let neighbours: Vec<_> = best.neighbours(&choices).filter(fits).collect();
        let mut others: Vec<Schedule> = neighbours.into_par_iter().map(completing).collect();
        let next = others.swap_remove(least(others.iter().map(|other| other.cost)));
        if next.cost >= best.cost * (1.0 - 1e-9) {
            return best;
        }
        best = next;
    }
}
