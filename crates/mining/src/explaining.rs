//! Which conditions go with an outcome, such that the chance of any false one stays below 5%.
//!
//! Each condition that could be tried has a share of those 5% before any outcome is seen, and the shares add up to at
//! most all of them. So it does not matter how many are tried, or how the outcomes guide the search.

use rayon::prelude::*;

use crate::cases::{Cases, Margins, chance_of};

const SIGNIFICANCE: f64 = 0.05;

/// The exact test is spared where a condition is fewer standard deviations from chance than this.
const LEAST_DEVIATIONS: f64 = 1.5;

/// An absence tells a reader less than a presence that explains nearly as much.
const WORTH_OF_ABSENCE: f64 = 0.85;

/// A value for each case, which a condition compares with a threshold.
pub struct Column {
    /// NaN where it is not known.
    values: Vec<f64>,
    /// The cases that have a value, from the greatest value down.
    order: Vec<u32>,
    /// Only a presence is tried, as of a pattern.
    is_one_sided: bool,
    /// Its share of the significance for each condition on it.
    share: f64,
}

/// A condition on a column.
#[derive(Debug, Clone)]
pub struct Finding {
    /// The position of the column.
    pub column: usize,
    /// It holds for the values above `threshold`, or else for the others.
    pub is_above: bool,
    pub threshold: f64,
    /// That of so good a fit if it had nothing to do with the outcome, before any correction.
    pub chance: f64,
    /// How many positive cases it holds for that no earlier finding does.
    pub newly: usize,
    score: f64,
    deviations: f64,
}

impl Column {
    /// `share` is its share of the significance. It is spread over all thresholds.
    pub fn new(values: Vec<f64>, share: f64, is_one_sided: bool) -> Column {
        let mut order =
            Vec::from_iter((0..values.len() as u32).filter(|&case| !values[case as usize].is_nan()));
        order.sort_by(|&one, &other| values[other as usize].total_cmp(&values[one as usize]));
        let mut column = Column { values, order, is_one_sided, share };
        let conditions = column.ties().count().saturating_sub(1) * if is_one_sided { 1 } else { 2 };
        column.share /= conditions.max(1) as f64;
        column
    }

    fn ties(&self) -> impl Iterator<Item = &[u32]> {
        self.order.chunk_by(|&one, &other| self.values[one as usize] == self.values[other as usize])
    }

    pub fn holds(&self, finding: &Finding, case: usize) -> bool {
        let value = self.values[case];
        if finding.is_above { value > finding.threshold } else { value <= finding.threshold }
    }

    /// The values of the positive cases, and of the rest, in ascending order.
    pub fn groups(&self, cases: &Cases) -> [Vec<f64>; 2] {
        [true, false].map(|wanted| {
            let of_group =
                self.order.iter().rev().filter(|&&case| cases.is_positive[case as usize] == wanted);
            of_group.map(|&case| self.values[case as usize]).collect()
        })
    }
}

/// How well a condition explains, from 0 to 2: how far it is from chance within strata, as a share of how far the
/// outcome itself is; and how much the cases for which it holds overlap with the positive ones.
pub(crate) fn score(deviations: f64, most_deviations: f64, hits: u64, all: Margins) -> f64 {
    deviations / most_deviations + hits as f64 / (all.positive + all.chosen - hits).max(1) as f64
}

/// How many standard deviations from chance a condition is that holds for just the positive cases.
pub(crate) fn most_deviations(strata: &[Margins]) -> f64 {
    let perfect = || strata.iter().map(|&margins| Margins { chosen: margins.positive, ..margins });
    let excess: f64 = perfect().map(|margins| margins.positive as f64 - margins.mean()).sum();
    excess / perfect().map(Margins::variance).sum::<f64>().sqrt()
}

impl Cases {
    /// Those of each stratum, among the `open` cases that have a value in `column`.
    fn margins(&self, column: &Column, open: &[bool], is_chosen: impl Fn(usize) -> bool) -> Vec<Margins> {
        let mut strata = vec![Margins::default(); self.stratum_count];
        for case in (0..open.len()).filter(|&case| open[case] && !column.values[case].is_nan()) {
            let margins = &mut strata[self.strata[case]];
            margins.cases += 1;
            margins.positive += u64::from(self.is_positive[case]);
            margins.chosen += u64::from(is_chosen(case));
        }
        strata
    }

    /// The condition on `column` that explains most of the `open` cases.
    fn best_condition(&self, (position, column): (usize, &Column), open: &[bool]) -> Option<Finding> {
        let mut strata = self.margins(column, open, |_| false);
        let most = most_deviations(&strata);
        let mut all = Margins::default();
        for margins in &strata {
            all.cases += margins.cases;
            all.positive += margins.positive;
        }
        let mut hits = 0;
        let mut mean = 0.0;
        let mut variance = 0.0;
        let mut best: Option<Finding> = None;
        for (tie, next) in column.ties().zip(column.ties().skip(1)) {
            for case in tie.iter().map(|&case| case as usize).filter(|&case| open[case]) {
                let margins = &mut strata[self.strata[case]];
                let before = *margins;
                margins.chosen += 1;
                all.chosen += 1;
                hits += u64::from(self.is_positive[case]);
                mean += margins.mean() - before.mean();
                variance += margins.variance() - before.variance();
            }
            // Rounding leaves a trace of variance where there is none.
            let deviations = if variance > 1e-6 { (hits as f64 - mean) / variance.sqrt() } else { 0.0 };
            let is_above = deviations > 0.0;
            let others = Margins { chosen: all.cases - all.chosen, ..all };
            let score = match is_above {
                true => score(deviations, most, hits, all),
                false => WORTH_OF_ABSENCE * score(-deviations, most, all.positive - hits, others),
            };
            let is_tried = deviations.abs() >= LEAST_DEVIATIONS && (is_above || !column.is_one_sided);
            if is_tried && best.as_ref().is_none_or(|best| score > best.score + 1e-9) {
                let threshold = column.values[next[0] as usize];
                let newly = if is_above { hits } else { all.positive - hits } as usize;
                let deviations = deviations.abs();
                best = Some(Finding {
                    column: position,
                    is_above,
                    threshold,
                    chance: 1.0,
                    newly,
                    score,
                    deviations,
                });
            }
        }
        best
    }

    /// The best condition on each column among the `open` cases, the best first, as far as it holds at the share `level`
    /// of the significance.
    fn significant(&self, columns: &[&Column], open: &[bool], level: f64) -> impl Iterator<Item = Finding> {
        let best =
            columns.par_iter().enumerate().filter_map(|(at, column)| self.best_condition((at, column), open));
        let mut best: Vec<Finding> = best.collect();
        // Of equally good ones the earlier column comes first.
        best.sort_by_key(|finding| std::cmp::Reverse((finding.score * 1e6).round() as i64));
        best.into_iter().filter_map(move |finding| {
            let column = columns[finding.column];
            let allowed = SIGNIFICANCE * level * column.share;
            // The tail of the exact distribution is never far below this one, and costs much more.
            if (-finding.deviations.powi(2)).exp() > allowed {
                return None;
            }
            let strata = self.margins(column, open, |case| column.holds(&finding, case));
            let chance = chance_of(finding.newly as u64, &strata);
            (chance < allowed).then_some(Finding { chance, ..finding })
        })
    }

    /// A finding for each of `columns` that has one, the best first.
    pub fn findings(&self, columns: &[&Column]) -> Vec<Finding> {
        self.significant(columns, &vec![true; self.is_positive.len()], 1.0).collect()
    }

    /// At most `most` findings. Each is the best on the cases for which no earlier one holds.
    pub fn explanation(&self, columns: &[&Column], most: usize) -> Vec<Finding> {
        let mut open = vec![true; self.is_positive.len()];
        let mut findings = Vec::new();
        for row in 1..=most {
            // These shares add up to less than 1.
            let level = 1.0 / (row * (row + 1)) as f64;
            let Some(finding) = self.significant(columns, &open, level).next() else { break };
            (0..open.len()).for_each(|case| open[case] &= !columns[finding.column].holds(&finding, case));
            findings.push(finding);
        }
        findings
    }
}
