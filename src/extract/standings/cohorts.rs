//! Which solvers can be compared: those that share instances and a time limit. A store often mixes results from several
//! sources, of which no instance has all.

use std::cmp::Reverse;

use fixedbitset::FixedBitSet;
use indexmap::IndexMap;
use results::usual_limit;

use super::members::Members;
use crate::engine::{Engine, NamedSolver, scan};
use crate::error::Result;
use crate::extract::Grouping;
use crate::qlang::Selection;
use crate::store::Table;

/// Of the sets of solvers that instances have, only so many are tried, the commonest.
const MOST_CANDIDATES: usize = 200;
/// A further solver is not worth losing more than nine in ten of the shared instances.
const LEAST_SHARE: f64 = 0.1;

rows::row! {
    struct TimeLimit {
        time_limit: Option<f64>,
    }
}

pub(crate) struct Cohort {
    /// Positions among the solvers.
    pub(crate) solvers: Vec<usize>,
    /// On how many instances all of them have a result.
    pub(crate) instances: usize,
    pub(crate) time_limit: Option<f64>,
}

/// The members on which a solver has a result, and its time limit.
struct Reach {
    members: FixedBitSet,
    limit: Option<f64>,
}

fn reaches(engine: &Engine, selection: &Selection, solvers: &[NamedSolver]) -> Result<Vec<Reach>> {
    let members = Members::read(engine, selection, &Grouping::default(), &[])?;
    let mut covered = vec![FixedBitSet::with_capacity(members.all.len()); solvers.len()];
    let mut limits: Vec<Vec<(f64, usize)>> = vec![Vec::new(); solvers.len()];
    let outcomes = |filter| Ok(scan(Table::Outcomes)?.filter(filter)?);
    members.each_outcome(engine, solvers, outcomes, |TimeLimit { time_limit }, formula, solver| {
        covered[solver].extend(members.of(formula));
        match limits[solver].last_mut() {
            Some((last, runs)) if Some(*last) == time_limit => *runs += 1,
            _ => limits[solver].extend(time_limit.map(|limit| (limit, 1))),
        }
    })?;
    let reach = |((members, limits), solver): ((_, Vec<_>), &NamedSolver)| Reach {
        members,
        limit: solver.time_limit.or(usual_limit(limits)),
    };
    Ok(covered.into_iter().zip(limits).zip(solvers).map(reach).collect())
}

/// The sets of `solvers` that single instances have.
fn candidates(reaches: &[Reach], solvers: &[usize]) -> Vec<Cohort> {
    // Each set is known by its position in a tree, where it is an earlier set with one more solver.
    let mut tree: IndexMap<(Option<usize>, usize), usize, foldhash::fast::RandomState> = IndexMap::default();
    let mut sets: Vec<Option<usize>> = vec![None; reaches[0].members.len()];
    for &solver in solvers {
        for member in reaches[solver].members.ones() {
            sets[member] = Some(tree.insert_full((sets[member], solver), 0).0);
        }
    }
    sets.iter().flatten().for_each(|&set| tree[set] += 1);
    let mut commonest: Vec<usize> = (0..tree.len()).filter(|&set| tree[set] > 0).collect();
    commonest.sort_by_key(|&set| Reverse(tree[set]));
    let keys: Vec<&(Option<usize>, usize)> = tree.keys().collect();
    let cohort = |set: usize| {
        let mut solvers =
            Vec::from_iter(std::iter::successors(Some(set), |&set| keys[set].0).map(|set| keys[set].1));
        solvers.reverse();
        let mut shared = reaches[solvers[0]].members.clone();
        solvers.iter().for_each(|&solver| shared.intersect_with(&reaches[solver].members));
        let time_limit = solvers.iter().filter_map(|&solver| reaches[solver].limit).reduce(f64::min);
        Cohort { solvers, instances: shared.count_ones(..), time_limit }
    };
    commonest.into_iter().take(MOST_CANDIDATES).map(cohort).collect()
}

/// The one with the most solvers, of those that have several and not far fewer instances than another.
fn largest(mut cohorts: Vec<Cohort>) -> Option<Cohort> {
    cohorts.retain(|cohort| cohort.solvers.len() > 1);
    let most = cohorts.iter().map(|cohort| cohort.instances).max()?;
    cohorts.retain(|cohort| cohort.instances as f64 >= LEAST_SHARE * most as f64);
    cohorts.into_iter().rev().max_by_key(|cohort| (cohort.solvers.len(), cohort.instances))
}

/// Each of `solvers` that has a result on `selection` is in one of these. The largest comes first. Solvers with
/// different limits stand together only where no two with one limit can.
pub(crate) fn cohorts(
    engine: &Engine,
    selection: &Selection,
    solvers: &[NamedSolver],
) -> Result<Vec<Cohort>> {
    let reaches = reaches(engine, selection, solvers)?;
    let mut left: Vec<usize> =
        (0..solvers.len()).filter(|&solver| !reaches[solver].members.is_clear()).collect();
    let mut cohorts = Vec::new();
    while let Some(&first) = left.first() {
        let mut by_limit: IndexMap<Option<u64>, Vec<usize>> = IndexMap::new();
        left.iter().for_each(|&solver| {
            by_limit.entry(reaches[solver].limit.map(f64::to_bits)).or_default().push(solver)
        });
        let of_one_limit = by_limit.values().flat_map(|solvers| candidates(&reaches, solvers)).collect();
        let alone = || Cohort {
            solvers: vec![first],
            instances: reaches[first].members.count_ones(..),
            time_limit: reaches[first].limit,
        };
        let next =
            largest(of_one_limit).or_else(|| largest(candidates(&reaches, &left))).unwrap_or_else(alone);
        left.retain(|solver| !next.solvers.contains(solver));
        cohorts.push(next);
    }
    Ok(cohorts)
}
