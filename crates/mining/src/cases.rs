//! Instances with an outcome, and a test of whether something goes with that outcome among instances of one kind.

use foldhash::HashMap;
use rayon::prelude::*;
use smtlib::mix;
use statrs::function::factorial::ln_binomial;

use crate::neighbours::leaders;
use crate::sketch::Sketch;

/// Chances below this are dropped from a distribution, and a test never gives a smaller one.
const NEGLIGIBLE: f64 = 1e-60;

pub struct Case<'a> {
    /// Families are numbered from 0.
    pub family: usize,
    pub sketch: &'a Sketch,
    /// It has the outcome that is to be explained.
    pub is_positive: bool,
    /// An earlier case has the same formula, and so the same results.
    pub is_copy: bool,
}

/// A case is compared only with those of its stratum.
///
/// One of each group of near-copies stands for the group in the stratum of its family. The others are a stratum of
/// their own, which says nothing if they all have one outcome. Among those, formulas with equal sketches are treated in
/// the same way again. A copy is compared with nothing. The outcomes have no part in any of that.
pub struct Cases {
    pub(crate) is_positive: Vec<bool>,
    pub(crate) families: Vec<usize>,
    pub(crate) strata: Vec<usize>,
    pub(crate) stratum_count: usize,
    /// All cases in an order that looks random: first those that stand for their near-copies, and copies last.
    pub(crate) by_rank: Vec<usize>,
}

/// Of one stratum: how many cases it has, how many are positive, and for how many some condition holds.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Margins {
    pub(crate) cases: u64,
    pub(crate) positive: u64,
    pub(crate) chosen: u64,
}

impl Margins {
    /// How many of the chosen are positive by chance.
    pub(crate) fn mean(self) -> f64 {
        (self.chosen * self.positive) as f64 / self.cases.max(1) as f64
    }

    pub(crate) fn variance(self) -> f64 {
        let [cases, positive, chosen] = [self.cases, self.positive, self.chosen].map(|count| count as f64);
        positive * (cases - positive) * chosen * (cases - chosen) / (cases * cases * (cases - 1.0)).max(1.0)
    }

    /// The chance of each number of positives among the chosen, from the first number on.
    fn distribution(self) -> (u64, Vec<f64>) {
        let Margins { cases, positive, chosen } = self;
        let least = (positive + chosen).saturating_sub(cases);
        let all = ln_binomial(cases, chosen);
        let chance =
            |hits| (ln_binomial(positive, hits) + ln_binomial(cases - positive, chosen - hits) - all).exp();
        trimmed(least, (least..=positive.min(chosen)).map(chance).collect())
    }
}

fn trimmed(first: u64, chances: Vec<f64>) -> (u64, Vec<f64>) {
    let start = chances.iter().position(|&chance| chance > NEGLIGIBLE).unwrap_or(0);
    let end = chances.iter().rposition(|&chance| chance > NEGLIGIBLE).unwrap_or(0);
    (first + start as u64, chances[start..=end].into())
}

/// The chance that at least `hits` of the chosen cases are positive, if within each stratum the choice has nothing to
/// do with the outcome. This is the exact form of the test of Mantel and Haenszel, and for one stratum Fisher's test.
pub(crate) fn chance_of(hits: u64, strata: &[Margins]) -> f64 {
    let mut sum = (0, vec![1.0]);
    for (first, chances) in strata.iter().map(|margins| margins.distribution()) {
        if let [_] = chances[..] {
            sum.0 += first;
            continue;
        }
        let mut next = vec![0.0; sum.1.len() + chances.len() - 1];
        for (offset, chance) in chances.iter().enumerate() {
            next[offset..].iter_mut().zip(&sum.1).for_each(|(total, earlier)| *total += chance * earlier);
        }
        sum = trimmed(sum.0 + first, next);
    }
    sum.1.iter().skip(hits.saturating_sub(sum.0) as usize).sum::<f64>().clamp(NEGLIGIBLE, 1.0)
}

/// For each of `members` of one family, the member that names its stratum and the level of that: 0 for the family, 1
/// for near-copies, and 2 for equal sketches.
fn strata_of(members: &[usize], cases: &[Case]) -> Vec<(usize, u8)> {
    let mut first_equal: HashMap<&Sketch, usize> = HashMap::default();
    let firsts =
        Vec::from_iter(members.iter().map(|&case| *first_equal.entry(cases[case].sketch).or_insert(case)));
    let distinct = Vec::from_iter(
        members.iter().zip(&firsts).filter(|(case, first)| case == first).map(|(&case, _)| case),
    );
    let leaders = leaders(&Vec::from_iter(distinct.iter().map(|&case| cases[case].sketch)));
    let leader_of: HashMap<usize, usize> =
        distinct.iter().zip(leaders).map(|(&case, at)| (case, distinct[at])).collect();
    let stratum = |(&case, &first): (&usize, &usize)| match leader_of.get(&case) {
        Some(&leader) if leader == case => (members[0], 0),
        Some(&leader) => (leader, 1),
        None => (first, 2),
    };
    members.iter().zip(&firsts).map(stratum).collect()
}

impl Cases {
    pub fn new(cases: &[Case]) -> Cases {
        let mut shuffled = Vec::from_iter(0..cases.len());
        shuffled.sort_by_cached_key(|&case| (cases[case].is_copy, cases[case].family, mix(case as u64, 1)));
        let (originals, copies) = shuffled.split_at(shuffled.partition_point(|&case| !cases[case].is_copy));
        let families = originals.par_chunk_by(|&one, &other| cases[one].family == cases[other].family);
        let mut named: Vec<(usize, u8)> =
            families.flat_map_iter(|members| strata_of(members, cases)).collect();
        named.extend(copies.iter().map(|&case| (case, 3)));
        let mut numbers: HashMap<(usize, u8), usize> = HashMap::default();
        let mut strata = vec![0; cases.len()];
        let mut levels = vec![0; cases.len()];
        for (&case, stratum) in shuffled.iter().zip(named) {
            let next = numbers.len();
            strata[case] = *numbers.entry(stratum).or_insert(next);
            levels[case] = stratum.1;
        }
        shuffled.sort_by_cached_key(|&case| (levels[case], mix(case as u64, 2)));
        Cases {
            is_positive: cases.iter().map(|case| case.is_positive).collect(),
            families: cases.iter().map(|case| case.family).collect(),
            strata,
            stratum_count: numbers.len(),
            by_rank: shuffled,
        }
    }

    /// The same cases with other outcomes.
    pub fn with_outcomes(self, is_positive: Vec<bool>) -> Cases {
        Cases { is_positive, ..self }
    }

    pub fn outcomes(&self) -> &[bool] {
        &self.is_positive
    }

    /// For each family, as if all its cases were chosen.
    pub(crate) fn family_margins(&self) -> Vec<Margins> {
        let mut margins = vec![Margins::default(); self.families.iter().max().map_or(0, |last| last + 1)];
        for (&family, &is_positive) in self.families.iter().zip(&self.is_positive) {
            margins[family].cases += 1;
            margins[family].positive += u64::from(is_positive);
        }
        margins
    }

    /// Whether there are several families, and each has one outcome or some has more positives than chance would give it.
    pub fn differs_by_family(&self) -> bool {
        let families = self.family_margins();
        let cases = self.is_positive.len() as u64;
        let positive = families.iter().map(|family| family.positive).sum();
        let stands_out = |family: &Margins| {
            let margins = Margins { cases, positive, chosen: family.cases };
            family.positive as f64 > margins.mean()
                && chance_of(family.positive, &[margins]) * (families.len() as f64) < 0.05
        };
        let is_pure = |family: &Margins| family.positive == 0 || family.positive == family.cases;
        families.len() > 1 && (families.iter().all(is_pure) || families.iter().any(stands_out))
    }
}
