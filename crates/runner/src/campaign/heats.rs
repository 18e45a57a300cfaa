//! The order of the runs on one formula. Times can be compared only if neither the hour nor the order favours a
//! solver, so the solvers run one right after the other, in random order. Such a group of runs is a heat.

use std::sync::Arc;

use rand::seq::SliceRandom;

use crate::script::Source;
use crate::solver::Solver;

/// One run that is about to be done.
pub(super) struct Start<'a> {
    pub(super) source: Arc<Source>,
    pub(super) solver: &'a Solver,
    pub(super) repetition: usize,
    pub(super) heat: Option<i64>,
}

/// Puts the first of `starts` of each solver and formula in one heat, the second in the next, and so on. Those of one
/// solver and formula stand together.
pub(super) fn in_heats(starts: Vec<Start>) -> Vec<Start> {
    let mut heats: Vec<Vec<Start>> = Vec::new();
    let mut previous = None;
    let mut position = 0;
    for start in starts {
        let entrant = Some((start.source.formula, &start.solver.name));
        position = if entrant == previous { position + 1 } else { 0 };
        previous = entrant;
        heats.resize_with(heats.len().max(position + 1), Vec::new);
        heats[position].push(start);
    }
    for heat in heats.iter_mut().filter(|heat| heat.len() > 1) {
        // It stays exact in tools that read each number as a float.
        let number = rand::random_range(0..1 << f64::MANTISSA_DIGITS);
        heat.iter_mut().for_each(|start| start.heat = Some(number));
        heat.shuffle(&mut rand::rng());
    }
    heats.into_iter().flatten().collect()
}
