//! Some short steps and then one solver for the remaining time, and the methods that make such a portfolio.

use serde::{Deserialize, Serialize};

use super::choice::{Choice, LEARNERS, Learner, Lesson};
use super::examples::Examples;
use super::scenario::Instance;
use super::schedule::{self, State, Step};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Portfolio {
    pub(crate) steps: Vec<Step>,
    pub(crate) then: Choice,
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

/// What all methods share when they learn from the same instances.
pub(super) struct Training<'a> {
    schedule: schedule::Schedule,
    at_start: Option<Lesson<'a>>,
    after_steps: Option<Lesson<'a>>,
}

impl<'a> Training<'a> {
    pub(super) fn on(instances: &[&'a Instance], limit: f64, seed: u64) -> Self {
        let schedule = schedule::best(instances, limit);
        let [at_start, after_steps] = [&[][..], &schedule.steps]
            .map(|steps| Lesson::of(Examples::after(steps, instances, limit), seed));
        Training { schedule, at_start, after_steps }
    }

    pub(super) fn portfolio(&self, method: Method) -> Portfolio {
        let steps = self.schedule.steps.clone();
        match (method, &self.at_start, &self.after_steps) {
            (Method::Choice(learner), Some(lesson), _) => {
                Portfolio { steps: Vec::new(), then: lesson.teach(learner) }
            }
            (Method::ScheduleThenChoice(learner), _, Some(lesson)) => {
                Portfolio { steps, then: lesson.teach(learner) }
            }
            _ => Portfolio { steps, then: Choice::Always(self.schedule.last) },
        }
    }
}
