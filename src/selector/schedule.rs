//! Solvers in a fixed order, each for a short time, and the search for the best such order.

use serde::{Deserialize, Serialize};

use super::scenario::{Attempt, End, Instance, least};

/// With the solver that gets the remaining time, a schedule has one step more.
const MOST_STEPS: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Step {
    pub(crate) solver: usize,
    pub(crate) seconds: f64,
}

/// Where an instance stands after some steps.
#[derive(Clone, Copy)]
pub(super) enum State {
    /// With its PAR-2.
    Done(f64),
    /// With the time spent.
    Open(f64),
}

impl Step {
    /// A wrong answer ends a schedule as a right one does, and a solver that fails early leaves its time to the next.
    fn take(self, instance: &Instance, spent: f64, limit: f64) -> State {
        let Attempt { end, seconds } = instance.attempts[self.solver];
        match end {
            _ if seconds > self.seconds => State::Open(spent + self.seconds),
            End::Solved => State::Done(spent + seconds),
            End::Wrong => State::Done(2.0 * limit),
            _ => State::Open(spent + seconds),
        }
    }
}

pub(super) fn after(steps: &[Step], instance: &Instance, limit: f64) -> State {
    steps.iter().fold(State::Open(0.0), |state, step| match state {
        State::Open(spent) => step.take(instance, spent, limit),
        done => done,
    })
}

#[derive(Debug, Clone)]
pub(super) struct Schedule {
    pub(super) steps: Vec<Step>,
    pub(super) last: usize,
    cost: f64,
}

/// Round times from a thousandth to a quarter of the limit.
fn slices(limit: f64) -> Vec<f64> {
    let round =
        (-3..9).flat_map(|power| [1, 2, 5].map(|digit| format!("{digit}e{power}").parse().unwrap_or(0.0)));
    round.filter(|&seconds| (limit / 1500.0..=limit / 4.0).contains(&seconds)).collect()
}

/// The schedule with the least PAR-2 on `instances`; the shortest of several.
pub(super) fn best(instances: &[&Instance], limit: f64) -> Schedule {
    let open: Vec<_> = instances.iter().map(|&instance| (instance, 0.0)).collect();
    let solvers = instances.first().map_or(0, |instance| instance.attempts.len());
    let steps: Vec<Step> = slices(limit)
        .into_iter()
        .flat_map(|seconds| (0..solvers).map(move |solver| Step { solver, seconds }))
        .collect();
    continued(&[], &open, &steps, solvers, limit)
}

/// The best schedule that starts with `taken`, and its cost on the instances that those leave `open`.
fn continued(
    taken: &[Step],
    open: &[(&Instance, f64)],
    steps: &[Step],
    solvers: usize,
    limit: f64,
) -> Schedule {
    let total = |solver| open.iter().map(|&(instance, spent)| instance.finish(solver, spent, limit)).sum();
    let totals: Vec<f64> = (0..solvers).map(total).collect();
    let last = least(totals.iter().copied());
    let mut best = Schedule { steps: taken.into(), last, cost: totals[last] };
    let may_follow =
        |step: &&Step| taken.len() < MOST_STEPS && taken.iter().all(|own| own.solver != step.solver);
    for &step in steps.iter().filter(may_follow) {
        let (mut done, mut left) = (0.0, Vec::new());
        for &(instance, spent) in open {
            match step.take(instance, spent, limit) {
                State::Done(cost) => done += cost,
                State::Open(spent) => left.push((instance, spent)),
            }
        }
        if done < best.cost {
            let rest = continued(&[taken, &[step]].concat(), &left, steps, solvers, limit);
            if done + rest.cost < best.cost * (1.0 - 1e-9) {
                best = Schedule { cost: done + rest.cost, ..rest };
            }
        }
    }
    best
}
