//! What tells some instances from the rest.

/// The threshold on one column that separates the two groups best.
pub(super) struct Split {
    pub(super) at_most: f64,
    /// The matching instances tend to lie above it.
    pub(super) above: bool,
    /// How many of the matching instances, and of the rest, are on the side of the matching ones.
    pub(super) support: [usize; 2],
    /// The difference of those two shares.
    pub(super) separation: f64,
    /// Cliff's delta: the share of pairs in which the matching instance has more, less that in which it has less.
    pub(super) delta: f64,
    /// How many thresholds could have been the best on its side. The best lies next to a value of the smaller group.
    pub(super) thresholds: usize,
}

/// `cells` has the value of each instance, and whether it matches. `None` if all values are equal.
pub(super) fn split(mut cells: Vec<(f64, bool)>, sizes: [usize; 2]) -> Option<Split> {
    cells.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut below = [0, 0];
    let mut pairs = 0.0;
    let mut best = None::<Split>;
    for tie in cells.chunk_by(|a, b| a.0 == b.0) {
        let matching = tie.iter().filter(|cell| cell.1).count();
        let before = below[1];
        below = [below[0] + matching, below[1] + tie.len() - matching];
        pairs += matching as f64 * (before as f64 - (sizes[1] - below[1]) as f64);
        let difference = below[0] as f64 / sizes[0] as f64 - below[1] as f64 / sizes[1] as f64;
        if difference.abs() > best.as_ref().map_or(0.0, |best| best.separation) {
            let above = difference < 0.0;
            let support = [0, 1].map(|group| if above { sizes[group] - below[group] } else { below[group] });
            best = Some(Split {
                at_most: tie[0].0,
                above,
                support,
                separation: difference.abs(),
                delta: 0.0,
                thresholds: 0,
            });
        }
    }
    let gaps = cells.chunk_by(|a, b| a.0 == b.0).count().saturating_sub(1);
    let thresholds = gaps.min(sizes[0]).min(sizes[1]);
    best.map(|best| Split { delta: pairs / (sizes[0] as f64 * sizes[1] as f64), thresholds, ..best })
}

impl Split {
    /// The chance that so many of the matching instances are on their side if the value has nothing to do with
    /// matching. This is Fisher's exact test.
    pub(super) fn chance(&self, [matching, rest]: [usize; 2]) -> f64 {
        let mut log_factorials = vec![0.0];
        (1..=matching + rest)
            .for_each(|number| log_factorials.push(log_factorials[number - 1] + (number as f64).ln()));
        let log_choices =
            |of: usize, taken: usize| log_factorials[of] - log_factorials[taken] - log_factorials[of - taken];
        let on_side = self.support[0] + self.support[1];
        let exactly = |hits| {
            (log_choices(matching, hits) + log_choices(rest, on_side - hits)
                - log_choices(matching + rest, on_side))
            .exp()
        };
        (self.support[0]..=matching.min(on_side)).map(exactly).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_chance_is_that_of_fishers_tea_taster() {
        // Three of four cups right: 17 of the 70 ways to choose four are as good.
        let cups = [1.0, 1.0, 1.0, 0.0, 1.0, 0.0, 0.0, 0.0]
            .into_iter()
            .zip(0..)
            .map(|(guess, cup)| (guess, cup < 4));
        assert!((split(cups.collect(), [4, 4]).unwrap().chance([4, 4]) - 17.0 / 70.0).abs() < 1e-12);
    }
}
