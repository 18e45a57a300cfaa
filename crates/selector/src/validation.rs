//! Nested cross-validation: each outer fold is scored by a portfolio whose method, settings and schedule
//! were all chosen without it.

use foldhash::HashMap;
use progress::Progress;
use rayon::prelude::*;

use super::choice::{Learner, TREES, TREES_FOR_CHOOSING};
use super::folds::{self, BY_LOGIC, BY_SHAPE, Fold};
use super::portfolio::{Method, Portfolio, learn};
use super::scenario::{Instance, least};
use crate::Result;

const INNER_FOLDS: usize = 5;

/// One line of the report: the best of some methods.
pub(super) struct ReportLine {
    pub(super) name: &'static str,
    admits: fn(Method) -> bool,
}

pub(super) const SINGLE_CHOICE: &str = "best single choice";
pub(super) const SCHEDULE: &str = "fixed schedule";
pub(super) const WITH_PATTERNS: &str = "with mined patterns";
pub(super) const KEPT: &str = "kept model";

pub(super) const REPORT_LINES: [ReportLine; 10] = [
    ReportLine { name: "ridge", admits: |method| matches!(method, Method::Choice(Learner::Ridge { .. })) },
    ReportLine {
        name: "decision tree",
        admits: |method| matches!(method, Method::Choice(Learner::Tree { .. })),
    },
    ReportLine { name: "random forest", admits: |method| method == Method::Choice(Learner::Forest) },
    ReportLine { name: "extra trees", admits: |method| method == Method::Choice(Learner::ExtraTrees) },
    ReportLine { name: "forest and ridge", admits: |method| method == Method::Choice(Learner::Blend) },
    ReportLine { name: SINGLE_CHOICE, admits: |method| matches!(method, Method::Choice(_)) },
    ReportLine { name: SCHEDULE, admits: |method| method == Method::Schedule },
    ReportLine {
        name: "schedule, then choice",
        admits: |method| matches!(method, Method::ScheduleThenChoice(_)),
    },
    ReportLine { name: WITH_PATTERNS, admits: Method::has_patterns },
    ReportLine { name: KEPT, admits: |_| true },
];

/// The cross-validated PAR-2 of every method on each of some instances.
struct Ranking(Vec<(Method, Vec<f64>)>);

/// Whether `costs` are lower than `others` by more than two standard errors of the paired difference.
fn is_clearly_lower(costs: &[f64], others: &[f64]) -> bool {
    let gains = || others.iter().zip(costs).map(|(other, cost)| other - cost);
    let total: f64 = gains().sum();
    let mean = total / costs.len() as f64;
    total > 2.0 * gains().map(|gain| (gain - mean).powi(2)).sum::<f64>().sqrt()
}

impl Ranking {
    fn on(instances: &[&Instance], limit: f64, seed: u64) -> Ranking {
        let has_patterns = instances.first().is_some_and(|first| first.patterns > 0);
        let methods = Vec::from_iter(Method::all().filter(|method| has_patterns || !method.has_patterns()));
        let mut ranking: Vec<_> = methods.iter().map(|&method| (method, Vec::new())).collect();
        for Fold { positions: fold, rest } in Fold::all(instances, instances, BY_SHAPE, INNER_FOLDS, seed) {
            if rest.is_empty() {
                continue;
            }
            ranking.par_iter_mut().zip(learn(&methods, &rest, limit, TREES_FOR_CHOOSING, seed)).for_each(
                |((_, costs), portfolio)| {
                    costs.extend(fold.iter().map(|&position| portfolio.cost(instances[position], limit)));
                },
            );
        }
        Ranking(ranking)
    }

    /// A few timeouts decide a score, so the lowest of many scores is often luck. A method therefore counts
    /// only if it clearly beats the steadiest of its kind, and the fixed schedule.
    fn best(&self, admits: fn(Method) -> bool) -> Method {
        let cost = |(method, costs): &(Method, Vec<f64>)| {
            let is_rival = |rival: Method| {
                rival != *method && admits(rival) && [method.steadiest(), Method::Schedule].contains(&rival)
            };
            let mut rivals = self.0.iter().filter(|(rival, _)| is_rival(*rival));
            let counts = admits(*method) && rivals.all(|(_, others)| is_clearly_lower(costs, others));
            if counts { costs.iter().sum() } else { f64::INFINITY }
        };
        self.0[least(self.0.iter().map(cost))].0
    }
}

/// The best method for all `instances`, and what it learns from them.
pub(super) fn keep(instances: &[&Instance], limit: f64, seed: u64) -> (Method, Portfolio) {
    let method = Ranking::on(instances, limit, seed).best(|_| true);
    (method, learn(&[method], instances, limit, TREES, seed).remove(0))
}

/// For each line the PAR-2 on each instance, or `None` if some fold leaves nothing to learn from.
pub(super) fn scores(
    instances: &[&Instance],
    folds: &[Fold],
    limit: f64,
    seed: u64,
    progress: &Progress,
) -> Result<Option<Vec<Vec<f64>>>> {
    if folds.iter().any(|fold| fold.rest.is_empty()) {
        return Ok(None);
    }
    let task = progress.start("folds", Some(folds.len()));
    let mut scores = vec![vec![0.0; instances.len()]; REPORT_LINES.len()];
    for Fold { positions: fold, rest } in folds {
        let ranking = Ranking::on(rest, limit, seed);
        let winners = REPORT_LINES.map(|line| ranking.best(line.admits));
        let methods = Vec::from_iter(Method::all().filter(|method| winners.contains(method)));
        for (&method, portfolio) in methods.iter().zip(learn(&methods, rest, limit, TREES, seed)) {
            for (scores, _) in scores.iter_mut().zip(winners).filter(|&(_, winner)| winner == method) {
                fold.iter()
                    .for_each(|&position| scores[position] = portfolio.cost(instances[position], limit));
            }
        }
        task.advance(1)?;
    }
    Ok(Some(scores))
}

/// The PAR-2 on each instance of the solver that is best on its logic outside its fold, or else best on all there.
pub(super) fn best_of_each_logic(instances: &[&Instance], folds: &[Fold], limit: f64) -> Vec<f64> {
    let solvers = instances.first().map_or(0, |first| first.attempts.len());
    let best_on = |instances: &[&Instance]| {
        least(
            (0..solvers)
                .map(|solver| instances.iter().map(|instance| instance.finish(solver, 0.0, limit)).sum()),
        )
    };
    let mut costs = vec![0.0; instances.len()];
    for Fold { positions: fold, rest } in folds {
        let mut choices = HashMap::default();
        for positions in folds::groups(rest, BY_LOGIC) {
            let of_logic: Vec<&Instance> = positions.iter().map(|&position| rest[position]).collect();
            choices.insert(BY_LOGIC(of_logic[0]), best_on(&of_logic));
        }
        let best_on_all = best_on(rest);
        for &position in fold {
            let solver = choices.get(BY_LOGIC(instances[position])).unwrap_or(&best_on_all);
            costs[position] = instances[position].finish(*solver, 0.0, limit);
        }
    }
    costs
}
