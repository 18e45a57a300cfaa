//! Cuts instances into folds so that what is alike stays together.

use std::collections::BTreeMap;

use foldhash::HashSet;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use super::scenario::{Instance, least};

pub(super) const FOLDS: usize = 10;

pub(super) type Key = fn(&Instance) -> &str;

pub(super) const BY_SHAPE: Key = |instance| &instance.shape;
pub(super) const BY_FAMILY: Key = |instance| &instance.family;
pub(super) const BY_LOGIC: Key = |instance| &instance.logic;

/// The positions of the instances of each value of `key`.
pub(super) fn groups(instances: &[&Instance], key: Key) -> Vec<Vec<usize>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    instances
        .iter()
        .enumerate()
        .for_each(|(position, instance)| groups.entry(key(instance)).or_default().push(position));
    groups.into_values().collect()
}

/// At most `count` folds of positions, none empty, as even as whole groups allow.
pub(super) fn folds(instances: &[&Instance], key: Key, count: usize, seed: u64) -> Vec<Vec<usize>> {
    let mut groups = groups(instances, key);
    groups.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
    let mut folds = vec![Vec::new(); count.min(groups.len())];
    for group in groups {
        let smallest = least(folds.iter().map(|fold| fold.len() as f64));
        folds[smallest].extend(group);
    }
    folds
}

/// Some instances that are scored, by their positions, and what may be learned from for them.
pub(super) struct Fold<'a> {
    pub(super) positions: Vec<usize>,
    pub(super) rest: Vec<&'a Instance>,
}

impl<'a> Fold<'a> {
    /// At most `count` folds of `scored`. The rest of each is that part of `training` which shares neither a shape nor
    /// a `key` with it.
    pub(super) fn all(
        scored: &[&Instance],
        training: &[&'a Instance],
        key: Key,
        count: usize,
        seed: u64,
    ) -> Vec<Fold<'a>> {
        let fold = |positions: Vec<usize>| {
            let mut rest = training.to_vec();
            for key in [BY_SHAPE, key] {
                let taken: HashSet<&str> = positions.iter().map(|&position| key(scored[position])).collect();
                rest.retain(|instance| !taken.contains(key(instance)));
            }
            Fold { positions, rest }
        };
        folds(scored, key, count, seed).into_iter().map(fold).collect()
    }
}
