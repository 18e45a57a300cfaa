//! Which formulas are most alike, without comparing each with each.

use foldhash::HashMap;
use rayon::prelude::*;

use crate::sketch::{BINS, Sketch};

/// Up to so many pairs are all compared.
const FEW_PAIRS: usize = 30_000_000;

/// Beyond that, the sketches are sorted so many times, each time by the minima from another bin on. Each is compared with
/// those that stand near it.
const ORDERS: usize = 32;
const KEY_BINS: usize = 22;
const NEAR_PLACES: usize = 6;

/// Near-copies nearly always agree in all bins of some band.
const BAND_BINS: usize = 8;

/// A sketch is compared with at most so many that agree with it in one band.
const MOST_IN_BAND: usize = 8;

fn sort_key(sketch: &Sketch, order: usize) -> ([u16; KEY_BINS], u32) {
    (std::array::from_fn(|bin| sketch.minima[(order * BINS / ORDERS + bin) % BINS]), sketch.pieces)
}

/// For each of `wanted` the position of the most similar of `known`, and that similarity. Each comes with a position
/// that is left out for it.
pub fn nearest(wanted: &[(&Sketch, Option<usize>)], known: &[&Sketch]) -> Vec<Option<(usize, f64)>> {
    let mut found = vec![None; wanted.len()];
    let try_one = |best: &mut Option<(usize, f64)>,
                   &(sketch, left_out): &(&Sketch, Option<usize>),
                   at: usize| {
        let similarity = sketch.similarity(known[at]);
        let is_better = |(other, most): (usize, f64)| similarity > most || (similarity == most && at < other);
        if Some(at) != left_out && best.is_none_or(is_better) {
            *best = Some((at, similarity));
        }
    };
    if wanted.len() * known.len() <= FEW_PAIRS {
        found
            .par_iter_mut()
            .zip(wanted)
            .for_each(|(best, one)| (0..known.len()).for_each(|at| try_one(best, one, at)));
        return found;
    }
    for order in 0..ORDERS {
        let mut sorted = Vec::from_iter(known.iter().map(|sketch| sort_key(sketch, order)).zip(0..));
        sorted.par_sort_unstable();
        found.par_iter_mut().zip(wanted).for_each(|(best, one)| {
            let key = sort_key(one.0, order);
            let place = sorted.partition_point(|(other, _)| *other < key);
            let near = &sorted[place.saturating_sub(NEAR_PLACES)..sorted.len().min(place + NEAR_PLACES + 1)];
            near.iter().for_each(|&(_, at)| try_one(best, one, at));
        });
    }
    found
}

/// For each of `sketches` the position of its leader: an earlier one of which it is a near-copy, or else its own.
pub(crate) fn leaders(sketches: &[&Sketch]) -> Vec<usize> {
    let mut in_bands: HashMap<(usize, &[u16]), Vec<usize>> = HashMap::default();
    let mut leaders = Vec::with_capacity(sketches.len());
    for (at, sketch) in sketches.iter().enumerate() {
        let bands =
            || sketch.minima.chunks(BAND_BINS).enumerate().filter(|(_, band)| *band != [0; BAND_BINS]);
        let candidates = bands().filter_map(|band| in_bands.get(&band));
        let leader = candidates
            .flat_map(|earlier| earlier.iter().rev().take(MOST_IN_BAND))
            .find(|&&earlier| sketch.similarity(sketches[earlier]) >= Sketch::NEAR_COPY)
            .copied();
        if leader.is_none() {
            bands().for_each(|band| in_bands.entry(band).or_default().push(at));
        }
        leaders.push(leader.unwrap_or(at));
    }
    leaders
}
