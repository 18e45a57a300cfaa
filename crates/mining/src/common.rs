//! The patterns that say most about what some formulas have in common.

use std::collections::BTreeSet;

use rayon::prelude::*;
use smtlib::Op;

use crate::draft::{Draft, Place, Test};
use crate::growth::{Sample, Step, Support};

/// A draft is made more specific for as long as it keeps these shares of its formulas and of its terms.
const KEPT_FORMULAS: f64 = 0.9;
const KEPT_TERMS: f32 = 0.8;

/// The search takes the commonest open drafts so many at a time, so many times.
const WAVE: usize = 16;
const WAVES: usize = 8;

/// A draft leads to at most so many others that lose some of its support.
const MOST_BRANCHES: usize = 8;

#[derive(Clone)]
struct Found {
    draft: Draft,
    support: Support,
}

/// A test with the head and the position under which it stands. Two patterns that share one say the same there.
type Link = (Option<u32>, Option<u8>, Test);

impl Support {
    fn formula_count(&self) -> f64 {
        self.formulas.count_ones(..) as f64
    }

    /// Formulas count most, since a few files may hold most terms.
    fn weight(&self) -> f64 {
        self.formula_count() * f64::from(self.terms).sqrt()
    }
}

/// How much a reader learns from a test.
fn news(test: Test) -> f64 {
    match test {
        Test::Same(_) => 2.0,
        Test::Head { arity: Some(0), .. } => 0.7,
        Test::Head { .. } => 1.0,
        Test::Literal => 0.3,
        Test::Variable => 0.2,
        Test::Hole => 0.0,
    }
}

impl Step {
    /// Of steps that keep the same terms, that with the greatest is taken.
    fn specificity(self) -> (bool, bool, Option<u32>) {
        match self.test() {
            Test::Head { head, arity } => (false, arity.is_some(), Some(head)),
            test => (matches!(test, Test::Same(_)), false, None),
        }
    }

    /// Whether it puts a third operator of one kind below two, as a long chain of `and` allows again and again.
    fn lengthens_chain(self, draft: &Draft) -> bool {
        let Step::Add(place) = self else { return false };
        let above = |place: Place| draft.0[place.parent as usize];
        place.parent > 0
            && [above(place), above(above(place))].iter().all(|other| other.test.head() == place.test.head())
    }
}

impl Found {
    fn links(&self) -> BTreeSet<Link> {
        let places = &self.draft.0;

        let plain = |test| match test {
            Test::Head { head, arity } => Test::Head { head, arity: arity.filter(|&arity| arity == 0) },
            Test::Same(_) => Test::Same(0),
            other => other,
        };
        let link =
            |place: &Place| (places[place.parent as usize].test.head(), place.position, plain(place.test));
        places[1..].iter().map(link).collect()
    }

    fn connectives(&self, sample: &Sample) -> usize {
        let heads = self.draft.0.iter().filter_map(|place| place.test.head());
        heads.filter(|&head| matches!(sample.heads[head as usize].op, Op::And | Op::Or | Op::Not)).count()
    }

    /// It with all the steps that keep its support, and the commonest of those that do not.
    fn closed(mut self, sample: &Sample) -> (Found, Vec<Found>) {
        let least_formulas = KEPT_FORMULAS * self.support.formula_count();
        let least_terms = KEPT_TERMS * self.support.terms;
        loop {
            let mut steps = sample.steps(&self.draft, &self.support.formulas);
            steps.retain(|(step, _)| !step.lengthens_chain(&self.draft));
            let keeps = |(_, support): &&(Step, Support)| {
                support.formula_count() >= least_formulas && support.terms >= least_terms
            };
            let best = steps.iter().filter(keeps).max_by_key(|(step, _)| step.specificity());
            match best {
                Some((step, support)) => {
                    self = Found { draft: self.draft.with(*step), support: support.clone() }
                }
                None => {
                    let branches = self.branches(steps, MOST_BRANCHES);
                    return (self, branches);
                }
            }
        }
    }

    fn branches(&self, mut steps: Vec<(Step, Support)>, most: usize) -> Vec<Found> {
        // `(= ...)` says nothing beside `(= ? ?)` if nearly all equations have two sides.
        let counted = steps.iter().filter_map(|(step, support)| match *step {
            Step::Add(Place { parent, position, test: Test::Head { head, arity: Some(_) } }) => {
                Some((parent, position, head, support.terms))
            }
            _ => None,
        });
        let counted = Vec::from_iter(counted);
        steps.retain(|(step, support)| {
            let Step::Add(place @ Place { test: Test::Head { head, arity: None }, .. }) = *step else {
                return true;
            };

            let says_the_same = |other: &(u8, Option<u8>, u32, f32)| {
                (other.0, other.1, other.2) == (place.parent, place.position, head)
                    && other.3 >= KEPT_TERMS * support.terms
            };
            !counted.iter().any(says_the_same)
        });
        let worth = |(step, support): &(Step, Support)| support.weight() * news(step.test()).min(1.0);
        steps.sort_by(|one, other| worth(other).total_cmp(&worth(one)));
        steps
            .into_iter()
            .take(most)
            .map(|(step, support)| Found { draft: self.draft.with(step), support })
            .collect()
    }
}

fn closed_patterns(sample: &Sample) -> Vec<Found> {
    let everything =
        Found { draft: Draft::default(), support: Support { formulas: sample.all(), terms: 0.0 } };
    let mut open = everything.branches(sample.steps(&everything.draft, &sample.all()), usize::MAX);
    let mut seen = BTreeSet::new();
    let mut closed = Vec::new();
    for _ in 0..WAVES {
        open.sort_by(|one, other| one.support.weight().total_cmp(&other.support.weight()));
        let wave = open.split_off(open.len().saturating_sub(WAVE));
        let grown: Vec<_> =
            wave.into_par_iter().rev().with_max_len(1).map(|found| found.closed(sample)).collect();
        for (found, mut branches) in grown {
            if seen.insert((found.draft.text(&sample.heads, &[]), true)) {
                closed.push(found);
                branches.retain(|branch| seen.insert((branch.draft.text(&sample.heads, &[]), false)));
                open.extend(branches);
            }
        }
    }
    closed
}

/// At most `most` patterns. Each says something that none before it does. Their named holes get `names`.
pub fn common_patterns(sample: &Sample, most: usize, names: &[&str]) -> Vec<String> {
    let mut candidates =
        Vec::from_iter(closed_patterns(sample).into_iter().map(|found| (found.links(), found)));
    let mut said: BTreeSet<Link> = BTreeSet::new();
    let mut patterns = Vec::new();
    while patterns.len() < most {
        let news_of =
            |links: &BTreeSet<Link>| links.difference(&said).map(|&(.., test)| news(test)).sum::<f64>();
        // A pattern that only says where variables stand comes last, and one is better without connectives around it.
        let gain = |(links, found): &(BTreeSet<Link>, Found)| {
            let news = news_of(links);
            news.min(news * news) * found.support.weight() / (1 + found.connectives(sample)) as f64
        };

        let best = (0..candidates.len())
            .rev()
            .max_by(|&one, &other| gain(&candidates[one]).total_cmp(&gain(&candidates[other])));
        let Some(best) = best.filter(|&best| gain(&candidates[best]) > 0.0) else { break };
        let (links, found) = candidates.remove(best);
        said.extend(links);
        patterns.push(found.draft.text(&sample.heads, names));
    }
    patterns
}
