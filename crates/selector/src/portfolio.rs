//! Some short steps and then one solver for the remaining time, and the methods that make such a portfolio.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::choice::{Choice, LEARNERS, Learner, Training};
use super::examples::Examples;
use super::scenario::Instance;
use super::schedule::{self, State, TimeSlice};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Portfolio {
    pub steps: Vec<TimeSlice>,
    pub then: Choice,
}

impl Portfolio {
    /// Its PAR-2 on one instance. Features are computed, and paid for, only if the steps leave it open.
    pub(super) fn cost(&self, instance: &Instance, limit: f64) -> f64 {
        match schedule::after(&self.steps, instance, limit) {
            State::Done(cost) => cost,
            State::Open(spent) => {
                let features = if self.then.needs_features() { instance.feature_seconds() } else { 0.0 };
                instance.finish(self.then.solver(&instance.features), spent + features, limit)
            }
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Method {
    Schedule,
    Choice(Learner),
    ScheduleThenChoice(Learner),
}

impl Method {
    /// The simplest first: it wins a tie.
    pub(super) fn all() -> impl Iterator<Item = Method> {
        [Method::Schedule]
            .into_iter()
            .chain(LEARNERS.map(Method::Choice))
            .chain(LEARNERS.map(Method::ScheduleThenChoice))
    }

    fn learner(self) -> Option<Learner> {
        match self {
            Method::Schedule => None,
            Method::Choice(learner) | Method::ScheduleThenChoice(learner) => Some(learner),
        }
    }

    pub(super) fn has_patterns(self) -> bool {
        self.learner() == Some(Learner::BlendWithPatterns)
    }

    /// The method of the same kind that varies least from one sample of instances to the next.
    pub(super) fn steadiest(self) -> Method {
        match self {
            Method::Schedule => Method::Schedule,
            Method::Choice(_) => Method::Choice(Learner::Blend),
            Method::ScheduleThenChoice(_) => Method::ScheduleThenChoice(Learner::Blend),
        }
    }

    pub(super) fn name(self) -> String {
        match self {
            Method::Schedule => "fixed schedule".into(),
            Method::Choice(learner) => learner.name().into(),
            Method::ScheduleThenChoice(learner) => format!("schedule, then {}", learner.name()),
        }
    }
}

/// What each of `methods` learns from `instances`. They share the schedule, and the training after the same steps.
pub(super) fn learn(
    methods: &[Method],
    instances: &[&Instance],
    limit: f64,
    trees: u64,
    seed: u64,
) -> Vec<Portfolio> {
    let schedule = schedule::best(instances, limit);
    let steps = |method| match method {
        Method::Schedule => &schedule.steps[..],
        Method::Choice(_) => &[],
        Method::ScheduleThenChoice(_) => schedule.opening(limit),
    };
    // All steps are a start of the schedule, so their number tells them apart.
    let key = |method: Method| (steps(method).len(), method.has_patterns());
    let mut trainings = BTreeMap::new();
    for &method in methods.iter().filter(|method| method.learner().is_some()) {
        let examples = || Examples::after(steps(method), instances, limit, method.has_patterns());
        trainings.entry(key(method)).or_insert_with(|| Training::of(examples(), trees, seed));
    }
    let portfolio = |&method: &Method| {
        let training = trainings.get(&key(method)).and_then(Option::as_ref);
        let then = method.learner().zip(training).map(|(learner, training)| training.fit(learner));
        Portfolio { steps: steps(method).into(), then: then.unwrap_or(Choice::Always(schedule.last)) }
    };
    methods.par_iter().map(portfolio).collect()
}
