//! Proposes patterns that tell the positive cases from the others of their families.

use std::collections::BTreeSet;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use foldhash::HashMap;
use rayon::prelude::*;

use crate::cases::{Cases, Margins};
use crate::draft::Draft;
use crate::explaining::{most_deviations, score};
use crate::growth::{Sample, Step, Support};

/// A search looks at so many positive cases, and twice as many others.
const SAMPLED: usize = 400;

/// A pattern must fit in so many positive cases.
const LEAST_HITS: usize = 3;

/// In each round so many drafts grow, for each of three ways to rank them.
const BEAM: usize = 10;
const ROUNDS: usize = 7;

/// Drafts that fit in the same formulas may still grow in different ways, or differ outside the sample.
const MOST_ALIKE: usize = 3;

/// The search is repeated so often on what is left to explain, and proposes at most so many patterns each time.
const SEARCHES: usize = 4;
const PROPOSED: usize = 6;

/// No pattern that is fewer standard deviations from chance on the sample is proposed.
const LEAST_DEVIATIONS: f64 = 3.0;

/// A sample shows only some of the steps that all formulas would allow, so its count is taken so many times.
const UNSEEN_STEPS: f64 = 4.0;

pub struct Suspect {
    pub pattern: String,
    /// Its share of the significance that all patterns have. Each step divides it among the steps that were possible.
    pub share: f64,
}

#[derive(Clone)]
struct Candidate {
    draft: Draft,
    formulas: FixedBitSet,
    share: f64,
    hits: usize,
    deviations: f64,
    score: f64,
}

struct Search<'a> {
    sample: &'a Sample,
    /// For each formula of the sample.
    families: Vec<usize>,
    positive: FixedBitSet,
    has_all_cases: bool,
    /// Those of each draft that has grown, by its places. They do not depend on what is left to explain.
    steps: HashMap<String, Arc<(Draft, Steps)>>,
}

/// The ways in which a draft can grow, each with the formulas that it would still match.
type Steps = Vec<(Step, Support)>;

/// The cases that are left to explain.
struct Rest {
    open: FixedBitSet,
    positive: FixedBitSet,
    margins: Vec<Margins>,
    most_deviations: f64,
}

impl Cases {
    /// The cases that a search should look at. Near-copies come last, and most others are of families with positive cases.
    pub fn worth_a_look(&self) -> BTreeSet<usize> {
        if self.by_rank.len() <= 3 * SAMPLED {
            return self.by_rank.iter().copied().collect();
        }
        let families = self.family_margins();
        let of_kind = |is_positive: bool, most: usize, is_mixed: bool| {
            let families = &families;
            let fits = move |case: &usize| {
                let family = families[self.families[*case]];
                self.is_positive[*case] == is_positive
                    && (1..family.cases).contains(&family.positive) == is_mixed
            };
            self.by_rank.iter().copied().filter(fits).take(most)
        };
        let positive = of_kind(true, SAMPLED * 3 / 4, true).chain(of_kind(true, SAMPLED / 4, false));
        positive
            .chain(of_kind(false, SAMPLED * 3 / 2, true))
            .chain(of_kind(false, SAMPLED / 2, false))
            .collect()
    }

    /// Some of the cases whose outcome is not what `holds` says.
    pub fn mistakes(&self, holds: impl Fn(usize) -> bool) -> impl Iterator<Item = usize> {
        self.by_rank.iter().copied().filter(move |&case| holds(case) != self.is_positive[case]).take(SAMPLED)
    }
}

/// The first of `candidates` by `rank`, with few that fit in the same formulas.
fn best_by<'a>(
    candidates: &'a [Candidate],
    most: usize,
    rank: impl Fn(&Candidate) -> f64,
) -> Vec<&'a Candidate> {
    let mut sorted = Vec::from_iter(candidates);
    sorted.sort_by(|one, other| {
        rank(other).total_cmp(&rank(one)).then(one.draft.wordiness().cmp(&other.draft.wordiness()))
    });
    let mut alike: HashMap<&FixedBitSet, usize> = HashMap::default();
    let is_new = |candidate: &&'a Candidate| {
        let count = alike.entry(&candidate.formulas).or_default();
        *count += 1;
        *count <= MOST_ALIKE
    };
    sorted.iter().copied().filter(is_new).take(most).collect()
}

impl Search<'_> {
    fn rest(&self, open: FixedBitSet) -> Rest {
        let mut margins = vec![Margins::default(); self.families.iter().max().map_or(0, |last| last + 1)];
        for formula in open.ones() {
            margins[self.families[formula]].cases += 1;
            margins[self.families[formula]].positive += u64::from(self.positive[formula]);
        }
        Rest { positive: &open & &self.positive, open, most_deviations: most_deviations(&margins), margins }
    }

    fn rated(&self, draft: Draft, formulas: &FixedBitSet, share: f64, rest: &Rest) -> Candidate {
        let mut margins = rest.margins.clone();
        let mut all = Margins { positive: rest.positive.count_ones(..) as u64, ..Margins::default() };
        for formula in formulas.intersection(&rest.open) {
            margins[self.families[formula]].chosen += 1;
            all.chosen += 1;
        }
        let hits = formulas.intersection_count(&rest.positive);
        let touched = || margins.iter().copied().filter(|margins| margins.chosen > 0);
        let variance: f64 = touched().map(Margins::variance).sum();
        let excess = hits as f64 - touched().map(Margins::mean).sum::<f64>();
        let deviations = if variance > 0.0 { excess / variance.sqrt() } else { 0.0 };
        let score = score(deviations, rest.most_deviations, hits as u64, all);
        Candidate { draft, formulas: formulas.clone(), share, hits, deviations, score }
    }

    /// What the candidates of `beam` become by one step.
    fn grown(&mut self, beam: &[(String, Candidate)], rest: &Rest) -> Vec<Candidate> {
        let new = beam.par_iter().with_max_len(1).filter(|(text, _)| !self.steps.contains_key(text)).map(
            |(text, old)| {
                let mut steps = self.sample.steps(&old.draft, &old.formulas);
                steps.retain(|(_, support)| support.formulas.count_ones(..) >= LEAST_HITS);
                (text.clone(), Arc::new((old.draft.clone(), steps)))
            },
        );
        let new: Vec<_> = new.collect();
        self.steps.extend(new);
        let of_one = |(text, old): &(String, Candidate)| {
            let (draft, steps) = &*self.steps[text];
            // A pattern keeps half of its share, and its steps get the other half.
            let share =
                old.share / 2.0 / steps.len() as f64 / if self.has_all_cases { 1.0 } else { UNSEEN_STEPS };
            let useful = steps
                .iter()
                .filter(|(_, support)| support.formulas.intersection_count(&rest.positive) >= LEAST_HITS);
            Vec::from_iter(
                useful.map(|(step, support)| self.rated(draft.with(*step), &support.formulas, share, rest)),
            )
        };
        beam.par_iter().flat_map_iter(of_one).collect()
    }

    /// The best candidates on `rest`.
    fn best(&mut self, rest: &Rest) -> Vec<Candidate> {
        let mut beam = vec![(String::new(), self.rated(Draft::default(), &self.sample.all(), 2.0, rest))];
        let mut grown = BTreeSet::new();
        let mut open = Vec::new();
        let mut best = Vec::new();
        for round in 0..ROUNDS {
            let new = self.grown(&beam, rest);
            best = best_by(&[best, new.clone()].concat(), 4 * PROPOSED, |one| one.score)
                .into_iter()
                .cloned()
                .collect();
            // A draft can only lose formulas, so one that fits in few positive ones cannot become better than the best.
            let positives = rest.positive.count_ones(..) as f64;
            let most = |one: &Candidate| {
                one.hits as f64 / positives
                    + (one.hits as f64 / positives).sqrt().max(one.deviations / rest.most_deviations)
            };
            let to_beat = best.first().map_or(0.0, |best| best.score);
            open.extend(new);
            open.retain(|one| most(one) > to_beat + 1e-9);
            // The few roots all get their turn.
            let width = if round == 0 { 4 * BEAM } else { BEAM };
            let by_hits = best_by(&open, 2 * width, |one| one.hits as f64 + one.score / 4.0);
            let chosen = [
                by_hits,
                best_by(&open, width, |one| one.score),
                best_by(&open, width, |one| one.deviations),
            ];
            let with_text = chosen
                .into_iter()
                .flatten()
                .map(|one| (one.draft.text(&self.sample.heads, &[]), one.clone()));
            beam = with_text.filter(|(text, _)| grown.insert(text.clone())).collect();
            let is_in_beam = |one: &Candidate| beam.iter().any(|(_, other)| other.formulas == one.formulas);
            open.retain(|one| !is_in_beam(one) || !grown.contains(&one.draft.text(&self.sample.heads, &[])));
        }
        best
    }
}

/// The formulas of `sample` are those of the cases `sampled`, in their order.
pub fn telling_patterns(sample: &Sample, cases: &Cases, sampled: &BTreeSet<usize>) -> Vec<Suspect> {
    let mut positive = FixedBitSet::with_capacity(sampled.len());
    positive
        .extend(sampled.iter().enumerate().filter(|(_, case)| cases.is_positive[**case]).map(|(at, _)| at));
    let mut numbers = HashMap::default();
    let number = |&case: &usize| {
        let next = numbers.len();
        *numbers.entry(cases.families[case]).or_insert(next)
    };
    let mut search = Search {
        sample,
        families: sampled.iter().map(number).collect(),
        positive,
        has_all_cases: sampled.len() == cases.is_positive.len(),
        steps: HashMap::default(),
    };
    let mut suspects: Vec<Suspect> = Vec::new();
    let mut open = sample.all();
    for _ in 0..SEARCHES {
        let rest = search.rest(open.clone());
        // It is NaN if no family has both outcomes.
        if rest.most_deviations.is_nan() {
            break;
        }
        let mut best = search.best(&rest);
        best.retain(|candidate| candidate.deviations >= LEAST_DEVIATIONS);
        let Some(first) = best.first() else { break };
        open.difference_with(&first.formulas);
        let enough = suspects.len() + PROPOSED;
        for candidate in best {
            let pattern = candidate.draft.text(&sample.heads, &["x", "y", "z"]);
            if suspects.len() < enough && suspects.iter().all(|earlier| earlier.pattern != pattern) {
                suspects.push(Suspect { pattern, share: candidate.share / 2.0 });
            }
        }
    }
    suspects
}
