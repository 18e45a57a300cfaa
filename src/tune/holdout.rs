//! Which instances the search may see, and which are held out to score its winner.

use foldhash::HashSet;
use indexmap::IndexMap;
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use results::FormulaId;

/// From so many instances on a third is held out. Of fewer it is half, or nothing could be shown on them.
const MANY: usize = 24;

rows::row! {
    pub(super) struct Instance {
        pub(super) name: String,
        pub(super) formula: FormulaId,
        benchmark: String,
        family: Option<String>,
        pub(super) logic: Option<String>,
        pub(super) needed_logic: Option<String>,
        shape_hash: Option<String>,
    }
}

/// Positions of instances.
pub(super) struct Split {
    pub(super) training: Vec<usize>,
    pub(super) held_out: Vec<usize>,
    /// No family is on both sides.
    pub(super) is_by_family: bool,
}

/// Duplicates count once, so none can be on both sides.
pub(super) fn without_duplicates(mut instances: Vec<Instance>) -> Vec<Instance> {
    let mut seen = HashSet::default();
    instances.retain(|instance| seen.insert(instance.shape_hash.clone().ok_or(instance.formula)));
    instances
}

/// Holds out at most half of the instances. They are whole families, unless those fall far short of the wanted share.
pub(super) fn split(instances: &[Instance], seed: u64) -> Split {
    let mut random = SmallRng::seed_from_u64(seed);
    let all = instances.len();
    let wanted = if all < MANY { all / 2 } else { all / 3 };
    let mut families: IndexMap<_, Vec<usize>> = IndexMap::new();
    for (position, instance) in instances.iter().enumerate() {
        families.entry((&instance.benchmark, &instance.family)).or_default().push(position);
    }
    let mut families = Vec::from_iter(families.into_values());
    families.shuffle(&mut random);
    let mut split = Split { training: Vec::new(), held_out: Vec::new(), is_by_family: true };
    for family in families {
        let fits = split.held_out.len() < wanted && split.held_out.len() + family.len() <= all / 2;
        if fits { &mut split.held_out } else { &mut split.training }.extend(family);
    }
    if 2 * split.held_out.len() < wanted {
        let mut training = Vec::from_iter(0..all);
        training.shuffle(&mut random);
        split = Split { held_out: training.split_off(all - wanted), training, is_by_family: false };
    }
    // If the budget ends early, those that were scored are still a fair sample.
    split.held_out.shuffle(&mut random);
    split
}
