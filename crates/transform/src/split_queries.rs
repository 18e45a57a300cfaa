use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use smtlib::Formula;

use crate::{Action, Function, Receiver, Sample};

pub(crate) const FUNCTION: Function = Function {
    name: "SplitQueries",
    about: "One instance for each query, named `FILE-1`, `FILE-2` and so on, with its `:status` and only the declarations \
            that it needs. With arguments, a sample of n queries from each file",
    action: Action::SplitQueries,
};

pub(crate) fn split(formula: &Formula, sample: Option<Sample>, receive: &mut Receiver) -> Result<(), String> {
    let timeline = formula.timeline();
    let total = timeline.queries.len();
    let mut positions: Vec<usize> = match sample {
        Some(Sample { count, seed }) if count < total => {
            // The file enters the seed, so that files with as many queries get different samples.
            let mut random = ChaCha8Rng::seed_from_u64(seed ^ (formula.node_count() as u64) << 32);
            rand::seq::index::sample(&mut random, total, count).into_vec()
        }
        _ => (0..total).collect(),
    };
    positions.sort_unstable();
    for position in positions {
        receive(Some(position + 1), formula.query_alone(&timeline, position))?;
    }
    Ok(())
}
