//! The edits that are worth a race, from what passing and failing trials show.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use indexmap::{IndexMap, IndexSet};
use progress::Progress;
use rayon::prelude::*;
use results::Purpose;
use runner::{Error, Problem, Result, RunOptions, Runner, Solver};

use crate::script::{Edit, Script};

/// So many of the busiest axioms are left out singly, and so many of them together.
const SINGLE_AXIOMS: usize = 6;
const GROUPS_OF_AXIOMS: [usize; 5] = [2, 3, 5, 8, 13];

/// The instances of so many quantifiers are added, and of none more than so many.
const INSTANTIATED_QUANTIFIERS: usize = 8;
const INSTANCES_OF_ONE: usize = 4;

/// A trial of some solver on the script after some edit. Without a number the script is not perturbed.
#[derive(Clone)]
pub(crate) struct Witness<'a> {
    pub(crate) solver: &'a Solver,
    pub(crate) edit: Edit,
    pub(crate) number: Option<usize>,
}

/// What some trials of one query show.
pub(crate) struct Evidence<'a> {
    pub(crate) script: &'a Script<'a>,
    pub(crate) query: usize,
    pub(crate) options: &'a RunOptions,
    /// Those that are likely to prove it.
    pub(crate) passing: Vec<Witness<'a>>,
    pub(crate) failing: Vec<Witness<'a>>,
    /// Each has all premises of one core of the query, and of the cores of the other queries of that run.
    pub(crate) cores: Vec<BTreeSet<usize>>,
}

/// An edit for each value of each option that `solver` has for proofs, unless `script` has that value already.
pub(crate) fn options(script: &Script, solver: &Solver, progress: &Progress) -> Result<Vec<Edit>> {
    let mut edits = Vec::new();
    for variation in Runner::new(Vec::new(), progress)?.taken(solver, solver.variations_for_proofs()?)? {
        let setting = |value| Edit { options: vec![(variation.option.clone(), value)], ..Edit::default() };
        edits.extend(variation.values.iter().cloned().map(setting));
    }
    edits.retain(|edit| script.edited(edit) != script.text);
    Ok(edits)
}

impl Evidence<'_> {
    /// What `ask` learns of each of `witnesses`, several at once. Those for which the time is up are left out.
    fn of_each<T: Send>(
        &self,
        witnesses: &[Witness],
        progress: &Progress,
        ask: impl Fn(&Runner, &Witness) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let runner = Runner::new(Vec::new(), progress)?;
        let mut answers = Vec::new();
        for some in witnesses.chunks(self.options.jobs_or_all_cores()) {
            for answer in some.par_iter().map(|witness| ask(&runner, witness)).collect::<Vec<_>>() {
                match answer {
                    Err(Error::Interrupted(_)) => {}
                    answer => answers.push(answer?),
                }
            }
        }
        Ok(answers)
    }

    /// The whole script is asked, so that no repair leaves out what a later proof needs.
    pub(crate) fn find_cores(&mut self, progress: &Progress) -> Result<()> {
        let cores = self.of_each(&self.passing, progress, |runner, Witness { solver, edit, number }| {
            runner.cores(solver, &self.script.source(edit, self.script.queries()), *number, self.options)
        })?;
        let with_query = cores.into_iter().filter(|cores| cores.contains_key(&self.query));
        self.cores = with_query.map(|cores| cores.into_values().flatten().collect()).collect();
        Ok(())
    }

    /// How often `witnesses` instantiate the quantifiers of each premise.
    fn instantiations(&self, witnesses: &[Witness], progress: &Progress) -> Result<BTreeMap<usize, i64>> {
        let profiles = self.of_each(witnesses, progress, |runner, Witness { solver, edit, number }| {
            if solver.refusal(Purpose::Profile).is_some() {
                return Ok(Vec::new());
            }
            let source = self.script.source(edit, self.query + 1);
            Ok(runner.profile(solver, &source, *number, true, self.options)?.evidence.profile)
        })?;
        let mut counts = BTreeMap::new();
        for row in profiles.into_iter().flatten() {
            if let Some(premise) = row.position.and_then(|position| self.script.premise_of(position - 1)) {
                *counts.entry(premise).or_default() += row.instantiations;
            }
        }
        Ok(counts)
    }

    /// The assertions of the query.
    fn assertions(&self) -> BTreeSet<usize> {
        let layout = &self.script.layout;
        layout
            .premises_at(self.query)
            .into_iter()
            .filter(|&one| layout.premises[one].assertion.is_some())
            .collect()
    }

    fn in_some_core(&self) -> BTreeSet<usize> {
        self.cores.iter().flatten().copied().collect()
    }

    /// Without some axioms that are busy in failing trials, and in no core.
    pub(crate) fn without_axioms(&self, progress: &Progress) -> Result<Vec<Edit>> {
        let spare = &self.assertions() - &self.in_some_core();
        let mut busy = Vec::from_iter(self.instantiations(&self.failing, progress)?);
        busy.retain(|(premise, _)| spare.contains(premise));
        busy.sort_by_key(|&(_, count)| Reverse(count));
        let busy = Vec::from_iter(busy.into_iter().map(|(premise, _)| premise));
        let groups = GROUPS_OF_AXIOMS.iter().map(|&size| &busy[..size.min(busy.len())]);
        let without =
            |axioms: &[usize]| Edit { left_out: axioms.iter().copied().collect(), ..Edit::default() };
        Ok(distinct(busy.chunks(1).take(SINGLE_AXIOMS).chain(groups).map(without)))
    }

    /// With instances that the proofs of passing trials have: one, a few of one quantifier, or all of those.
    pub(crate) fn with_instances(&self, progress: &Progress) -> Result<Vec<Edit>> {
        let proofs = self.of_each(&self.passing, progress, |runner, Witness { solver, edit, number }| {
            runner.instances(solver, &self.script.source(edit, self.query + 1), *number, self.options)
        })?;
        let mut counts = IndexMap::new();
        proofs.into_iter().flatten().for_each(|instance| *counts.entry(instance).or_insert(0) += 1);
        // What each proof has is likely needed, and a large term is one that the solver finds late.
        counts.sort_by_cached_key(|instance, count| Reverse((*count, instance.terms.concat().len())));
        let mut by_quantifier: IndexMap<usize, Vec<_>> = IndexMap::new();
        for instance in counts.keys() {
            let position = instance.quantifier;
            let has_room = match by_quantifier.get(&position) {
                Some(known) => known.len() < INSTANCES_OF_ONE,
                None => by_quantifier.len() < INSTANTIATED_QUANTIFIERS,
            };
            let Script { layout, quantifiers, .. } = self.script;
            if has_room
                && let Some(splice) =
                    layout.adding_instance(self.query, &quantifiers[position], &instance.terms)
            {
                by_quantifier.entry(position).or_default().push((position, splice));
            }
        }
        let groups = Vec::from_iter(by_quantifier.into_values());
        let first = groups.iter().map(|group| group[..1].to_vec());
        let all = first.chain(groups.clone()).chain([groups.concat()]);
        Ok(distinct(all.map(|instances| Edit { instances, ..Edit::default() })))
    }

    /// With only the cores. A core may lack what held a trigger, so some candidates keep more.
    pub(crate) fn only_cores(&self, progress: &Progress) -> Result<Vec<Edit>> {
        let needed = self.in_some_core();
        if self.cores.is_empty() {
            return Ok(Vec::new());
        }
        let all = self.assertions();
        let quantified = (0..self.script.quantifiers.len()).filter_map(|one| self.script.premise_of(one));
        let ground = &all - &quantified.collect();
        let counts = self.instantiations(&self.passing[..self.passing.len().min(2)], progress)?;
        let mut instantiated = Vec::from_iter(counts.keys().filter(|premise| !needed.contains(premise)));
        instantiated.sort_by_key(|premise| counts[premise]);

        let with_ground = &needed | &ground;
        let mut kept = vec![needed, with_ground.clone()];
        for quarters in 1..=4 {
            let least_busy = &instantiated[..instantiated.len() * quarters / 4];
            kept.push(with_ground.iter().chain(least_busy.iter().copied()).copied().collect());
        }
        kept.extend(self.cores.iter().cloned());
        if self.script.queries() == 1 {
            let cuts =
                self.of_each(&self.passing[..1], progress, |runner, Witness { solver, edit, .. }| {
                    let source = self.script.source(edit, 1);
                    let problem = Problem::of(&source.content, source.dialect, self.options.feeding.input);
                    runner.cuts(solver, &problem.map_err(Error::Usage)?, "", None, self.options, false)
                })?;
            kept.extend(cuts.into_iter().flatten().flat_map(|cut| [&cut.kept | &with_ground, cut.kept]));
        }
        let keeping =
            |kept: &BTreeSet<usize>| Edit { left_out: &all - kept, keeps_cores: true, ..Edit::default() };
        Ok(distinct(kept.iter().map(keeping)))
    }
}

/// Each once, and none that changes nothing.
fn distinct(edits: impl Iterator<Item = Edit>) -> Vec<Edit> {
    IndexSet::<Edit>::from_iter(edits).into_iter().filter(|edit| edit.size().1 > 0).collect()
}
