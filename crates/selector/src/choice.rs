//! The ways to choose one solver from the features of an instance.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::examples::{Examples, add};
use super::ridge::Ridge;
use super::scenario::least;
use super::tree::{Growth, Search, Tree};

/// The size of a forest that is scored or kept.
pub(super) const TREES: u64 = 100;

/// The size of one that only helps to choose a method. Those are five in six.
pub(super) const TREES_FOR_CHOOSING: u64 = 25;

/// The weight of ridge in the blend, where the forest has 1.
const RIDGE_WEIGHT: f64 = 0.25;

/// A kind of model with its settings.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Learner {
    Ridge {
        penalty: f64,
    },
    Tree {
        depth: usize,
    },
    Forest,
    ExtraTrees,
    /// A forest and ridge together. Ridge decides where the forest sees little difference.
    Blend,
    /// The same, with the counts of mined patterns as further features.
    BlendWithPatterns,
}

pub(super) const LEARNERS: [Learner; 8] = [
    Learner::Ridge { penalty: 0.1 },
    Learner::Ridge { penalty: 0.001 },
    Learner::Tree { depth: 2 },
    Learner::Tree { depth: 4 },
    Learner::Forest,
    Learner::ExtraTrees,
    Learner::Blend,
    Learner::BlendWithPatterns,
];

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    Always(usize),
    Ridge(Ridge),
    Trees(Vec<Tree>),
    Blend(Vec<Tree>, Ridge),
}

/// A tree that a person can read: few splits, each of which changes the choice.
pub(super) fn readable_tree(examples: &Examples, depth: usize) -> Tree {
    let least_in_leaf = (examples.len() / 500).max(2);
    let growth = Growth { depth, least_in_leaf, search: Search::Best(1.0), by_choice: true };
    Tree::grow(examples, &mut Vec::from_iter(0..examples.len()), growth, ChaCha8Rng::seed_from_u64(0))
}

/// Extra trees see all examples and features, and cut at random; a forest samples both, and cuts at its best.
fn ensemble(examples: &Examples, extra: bool, trees: u64, seed: u64) -> Vec<Tree> {
    let growth = Growth {
        depth: 40,
        least_in_leaf: (examples.len() / 50).clamp(1, 8),
        search: if extra { Search::Random } else { Search::Best(0.33) },
        by_choice: false,
    };
    let member = |number| {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(number);
        let row = |row| if extra { row } else { random.random_range(0..examples.len()) };
        let mut rows: Vec<usize> = (0..examples.len()).map(row).collect();
        Tree::grow(examples, &mut rows, growth, random)
    };
    (0..trees).into_par_iter().map(member).collect()
}

fn mean_regrets(trees: &[Tree], features: &[f64]) -> impl Iterator<Item = f64> {
    let mut sums = trees[0].regrets(features).to_vec();
    trees[1..].iter().for_each(|tree| add(&mut sums, tree.regrets(features)));
    sums.into_iter().map(|sum| sum / trees.len() as f64)
}

impl Learner {
    pub(super) fn name(self) -> &'static str {
        match self {
            Learner::Ridge { .. } => "ridge",
            Learner::Tree { .. } => "decision tree",
            Learner::Forest => "random forest",
            Learner::ExtraTrees => "extra trees",
            Learner::Blend => "forest and ridge",
            Learner::BlendWithPatterns => "forest and ridge with patterns",
        }
    }
}

/// Examples with their forest, which two learners share.
pub(super) struct Training<'a> {
    examples: Examples<'a>,
    forest: Vec<Tree>,
    seed: u64,
}

impl<'a> Training<'a> {
    /// `None` without examples.
    pub(super) fn of(examples: Examples<'a>, trees: u64, seed: u64) -> Option<Self> {
        (examples.len() > 0).then(|| Training {
            forest: ensemble(&examples, false, trees, seed),
            examples,
            seed,
        })
    }

    pub(super) fn fit(&self, learner: Learner) -> Choice {
        let Training { examples, forest, seed } = self;
        match learner {
            Learner::Ridge { penalty } => Choice::Ridge(Ridge::fit(examples, penalty)),
            Learner::Tree { depth } => Choice::Trees(vec![readable_tree(examples, depth)]),
            Learner::Forest => Choice::Trees(forest.clone()),
            Learner::ExtraTrees => Choice::Trees(ensemble(examples, true, forest.len() as u64, *seed)),
            Learner::Blend | Learner::BlendWithPatterns => {
                Choice::Blend(forest.clone(), Ridge::fit(examples, 0.001))
            }
        }
    }
}

impl Choice {
    pub fn needs_features(&self) -> bool {
        !matches!(self, Choice::Always(_))
    }

    /// Whether it ever looks at the feature at `position`.
    pub fn uses(&self, position: usize) -> bool {
        let some_use = |trees: &[Tree]| trees.iter().any(|tree| tree.uses(position));
        match self {
            Choice::Always(_) => false,
            Choice::Ridge(ridge) => ridge.uses(position),
            Choice::Trees(trees) => some_use(trees),
            Choice::Blend(trees, ridge) => ridge.uses(position) || some_use(trees),
        }
    }

    pub fn solver(&self, features: &[f64]) -> usize {
        match self {
            Choice::Always(solver) => *solver,
            Choice::Ridge(ridge) => least(ridge.regrets(features)),
            Choice::Trees(trees) => least(mean_regrets(trees, features)),
            Choice::Blend(trees, ridge) => {
                let both = mean_regrets(trees, features).zip(ridge.regrets(features));
                least(both.map(|(forest, ridge)| forest + RIDGE_WEIGHT * ridge))
            }
        }
    }

    /// Whether it is whole, and made for this many features and solvers.
    pub(super) fn fits(&self, features: usize, solvers: usize) -> bool {
        let all_fit =
            |trees: &[Tree]| !trees.is_empty() && trees.iter().all(|tree| tree.fits(features, solvers));
        match self {
            Choice::Always(solver) => *solver < solvers,
            Choice::Ridge(ridge) => ridge.fits(features, solvers),
            Choice::Trees(trees) => all_fit(trees),
            Choice::Blend(trees, ridge) => all_fit(trees) && ridge.fits(features, solvers),
        }
    }
}
