//! The limits of runs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Run, SettingColumns};

rows::row! {
    /// The limits under which a run was done, as `runs` has them.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
    pub struct RunLimits {
        pub time_limit: Option<f64>,
        pub cpu_limit: Option<f64>,
        pub query_limit: Option<f64>,
        pub rlimit: Option<i64>,
        pub memory_limit: Option<i64>,
    }
}

impl RunLimits {
    pub fn of(run: &Run) -> RunLimits {
        let Run { time_limit, memory_limit, .. } = *run;
        let SettingColumns { cpu_limit, query_limit, rlimit, .. } = run.origin.columns();
        RunLimits { time_limit, cpu_limit, query_limit, rlimit, memory_limit }
    }
}

/// The time limit of a solver: the one that most of its runs had, and the higher on a tie.
pub fn usual_limit(limits: impl IntoIterator<Item = (f64, usize)>) -> Option<f64> {
    let mut runs_by_limit: BTreeMap<u64, usize> = BTreeMap::new();
    for (limit, runs) in limits {
        // The bits of positive floats sort as the floats do.
        *runs_by_limit.entry(limit.to_bits()).or_default() += runs;
    }
    runs_by_limit.into_iter().max_by_key(|&(_, runs)| runs).map(|(bits, _)| f64::from_bits(bits))
}
