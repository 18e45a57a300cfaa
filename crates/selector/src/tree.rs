//! Regression trees that predict the regret of every solver at once.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::examples::{Examples, RANKS, add};
use super::scenario::least;

/// A node is not split once choosing better within it could gain no more than this, in time limits.
const NEGLIGIBLE: f64 = 0.005;

/// Parents come before their children, and the root is first.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Tree(pub Vec<Node>);

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Node {
    /// The mean regret of each solver.
    Leaf(Vec<f64>),
    Split {
        feature: usize,
        at_most: f64,
        yes: usize,
        no: usize,
    },
}

/// Which cuts a split considers.
#[derive(Clone, Copy)]
pub(super) enum Search {
    /// Every threshold of this share of the features.
    Best(f64),
    /// One random threshold of every feature.
    Random,
}

#[derive(Clone, Copy)]
pub(super) struct Growth {
    pub(super) depth: usize,
    pub(super) least_in_leaf: usize,
    pub(super) search: Search,
    /// A split is scored by the regret of choosing one solver on each side, and only then by variance.
    pub(super) by_choice: bool,
}

impl Tree {
    /// The nodes from the root to the leaf of an instance.
    pub fn path<'a>(&'a self, features: &'a [f64]) -> impl Iterator<Item = usize> + 'a {
        std::iter::successors(Some(0), |&node| match self.0[node] {
            Node::Leaf(_) => None,
            Node::Split { feature, at_most, yes, no } => {
                Some(if features[feature] <= at_most { yes } else { no })
            }
        })
    }

    pub(super) fn regrets(&self, features: &[f64]) -> &[f64] {
        match self.path(features).last().map(|leaf| &self.0[leaf]) {
            Some(Node::Leaf(regrets)) => regrets,
            _ => &[],
        }
    }

    pub(super) fn uses(&self, position: usize) -> bool {
        self.0.iter().any(|node| matches!(*node, Node::Split { feature, .. } if feature == position))
    }

    /// Whether predicting can neither fail nor loop.
    pub(super) fn fits(&self, features: usize, solvers: usize) -> bool {
        let fits = |(index, node): (usize, &Node)| match *node {
            Node::Leaf(ref regrets) => regrets.len() == solvers,
            Node::Split { feature, yes, no, .. } => {
                feature < features && [yes, no].iter().all(|child| (index + 1..self.0.len()).contains(child))
            }
        };
        !self.0.is_empty() && self.0.iter().enumerate().all(fits)
    }

    pub(super) fn grow(examples: &Examples, rows: &mut [usize], growth: Growth, random: ChaCha8Rng) -> Tree {
        let nodes = Vec::new();
        let order = (0..examples.width()).collect();
        let counts = [0; RANKS];
        let sums = vec![0.0; RANKS * examples.solvers];
        let mut grower = Grower { examples, growth, random, nodes, order, counts, sums };
        grower.node(rows, 0);
        Tree(grower.nodes)
    }
}

impl Node {
    pub fn choice(&self) -> Option<usize> {
        if let Node::Leaf(regrets) = self { Some(least(regrets.iter().copied())) } else { None }
    }
}

struct Grower<'a> {
    examples: &'a Examples<'a>,
    growth: Growth,
    random: ChaCha8Rng,
    nodes: Vec<Node>,
    /// The features, in the order in which the last split tried them.
    order: Vec<usize>,
    /// The rows and their regrets for each rank. Zero between uses.
    counts: [usize; RANKS],
    sums: Vec<f64>,
}

#[derive(Clone, Copy)]
struct Cut {
    score: f64,
    feature: usize,
    rank: usize,
}

impl Cut {
    /// The better of this and the `best` so far, which wins a tie.
    fn against(self, best: Option<Cut>) -> Option<Cut> {
        best.filter(|best| best.score >= self.score).or(Some(self))
    }
}

impl Grower<'_> {
    fn node(&mut self, rows: &mut [usize], depth: usize) -> usize {
        let mut total = vec![0.0; self.examples.solvers];
        rows.iter().for_each(|&row| add(&mut total, self.examples.regrets(row)));
        let mean = |sum: &f64| (sum / rows.len().max(1) as f64 * 1e7).round() / 1e7;
        let index = self.nodes.len();
        let leaf = Node::Leaf(total.iter().map(mean).collect());
        self.nodes.push(leaf.clone());
        let is_worth = depth < self.growth.depth
            && rows.len() >= 2 * self.growth.least_in_leaf
            && total.iter().all(|&regret| regret > NEGLIGIBLE);
        let Some(Cut { feature, rank, .. }) = is_worth.then(|| self.best_cut(rows, &total)).flatten() else {
            return index;
        };
        let mut middle = 0;
        for position in 0..rows.len() {
            if usize::from(self.examples.ranks(rows[position])[feature]) <= rank {
                rows.swap(middle, position);
                middle += 1;
            }
        }
        let (left, right) = rows.split_at_mut(middle);
        let yes = self.node(left, depth + 1);
        let no = self.node(right, depth + 1);
        let choice = self.nodes[yes].choice();
        if self.growth.by_choice && choice.is_some() && choice == self.nodes[no].choice() {
            self.nodes.truncate(index + 1);
        } else {
            let at_most = self.examples.tops[feature][rank];
            self.nodes[index] = Node::Split { feature: self.examples.varying[feature], at_most, yes, no };
        }
        index
    }

    fn best_cut(&mut self, rows: &[usize], total: &[f64]) -> Option<Cut> {
        let width = self.order.len();
        let mut lows = vec![u8::MAX; width];
        let mut highs = vec![0; width];
        for &row in rows {
            for ((low, high), &rank) in lows.iter_mut().zip(&mut highs).zip(self.examples.ranks(row)) {
                *low = rank.min(*low);
                *high = rank.max(*high);
            }
        }
        let Search::Best(share) = self.growth.search else {
            let draw = |(low, high)| if low < high { self.random.random_range(low..high) } else { high };
            let thresholds: Vec<u8> = lows.into_iter().zip(highs).map(draw).collect();
            return self.best_of(&thresholds, rows, total);
        };
        let mut wanted = (width as f64 * share).ceil() as usize;
        let mut best = None;
        for position in 0..width {
            if share < 1.0 {
                self.order.swap(position, self.random.random_range(position..width));
            }
            // A feature that cannot cut these rows does not count.
            let feature = self.order[position];
            if let Some(cut) =
                self.cut(feature, [lows[feature], highs[feature]].map(usize::from), rows, total)
            {
                best = cut.against(best);
                wanted -= 1;
                if wanted == 0 {
                    break;
                }
            }
        }
        best
    }

    /// Tries one threshold for each feature. The loops over the features have no branches, so they vectorise.
    fn best_of(&self, thresholds: &[u8], rows: &[usize], total: &[f64]) -> Option<Cut> {
        let width = thresholds.len();
        let mut below = vec![0_f32; width];
        let mut counts = vec![0_u32; width];
        let mut sums = vec![vec![0_f32; width]; total.len()];
        for &row in rows {
            let sides =
                self.examples.ranks(row).iter().zip(thresholds).map(|(rank, top)| u8::from(rank <= top));
            for ((below, count), side) in below.iter_mut().zip(&mut counts).zip(sides) {
                *below = side.into();
                *count += u32::from(side);
            }
            for (sums, &regret) in
                sums.iter_mut().zip(self.examples.regrets(row)).filter(|(_, regret)| **regret > 0.0)
            {
                sums.iter_mut().zip(&below).for_each(|(sum, below)| *sum += below * regret as f32);
            }
        }
        let mut left = vec![0.0; total.len()];
        let cut = |feature: usize| {
            left.iter_mut().zip(&sums).for_each(|(left, sums)| *left = sums[feature].into());
            let score = self.score(&left, total, counts[feature] as usize, rows.len())?;
            Some(Cut { score, feature, rank: thresholds[feature].into() })
        };
        (0..width).filter_map(cut).fold(None, |best, cut| cut.against(best))
    }

    /// The best threshold of a feature whose ranks among `rows` go from `low` to `high`.
    fn cut(&mut self, feature: usize, [low, high]: [usize; 2], rows: &[usize], total: &[f64]) -> Option<Cut> {
        if low >= high {
            return None;
        }
        let solvers = total.len();
        for &row in rows {
            let rank = usize::from(self.examples.ranks(row)[feature]);
            self.counts[rank] += 1;
            add(&mut self.sums[rank * solvers..], self.examples.regrets(row));
        }
        let mut left = vec![0.0; solvers];
        let mut count = 0;
        let mut previous = low;
        let mut best = None;
        for rank in low..=high {
            if self.counts[rank] == 0 {
                continue;
            }
            if let Some(score) = self.score(&left, total, count, rows.len()) {
                best = Cut { score, feature, rank: (previous + rank - 1) / 2 }.against(best);
            }
            let sums = &mut self.sums[rank * solvers..][..solvers];
            add(&mut left, sums);
            sums.fill(0.0);
            count += std::mem::take(&mut self.counts[rank]);
            previous = rank;
        }
        best
    }

    /// Higher is better. `count` of `all` rows go left, with the regrets `left` out of `total`.
    fn score(&self, left: &[f64], total: &[f64], count: usize, all: usize) -> Option<f64> {
        if count.min(all - count) < self.growth.least_in_leaf {
            return None;
        }
        let right = total.iter().zip(left).map(|(total, left)| total - left);
        let explained = left.iter().map(|sum| sum * sum).sum::<f64>() / count as f64
            + right.clone().map(|sum| sum * sum).sum::<f64>() / (all - count) as f64;
        if !self.growth.by_choice {
            return Some(explained);
        }
        let regret = left.iter().copied().fold(f64::INFINITY, f64::min) + right.fold(f64::INFINITY, f64::min);
        Some(explained * 0.1 - regret)
    }
}
