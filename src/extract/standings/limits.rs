//! The limits under which solvers are compared: one time limit for all, and the others that their runs had.

use indexmap::{IndexMap, IndexSet};
use progress::Progress;
use results::{Purpose, RunLimits, usual_limit};

use super::members::Members;
use crate::engine::{Engine, NamedSolver, scan};
use crate::error::Result;
use crate::extract::groups::Grouping;
use crate::qlang::Selection;
use crate::store::{StoredSolver, Table};

/// The limits that the runs of one solver had, each with how many runs those are.
type Tally = Vec<(RunLimits, usize)>;

#[derive(Debug, Clone, Default)]
pub(crate) struct HeldLimits {
    /// The one that was asked for, or else the smallest of the solvers'. Separate queries have none.
    pub(crate) seconds: Option<f64>,
    /// The solvers that were imported without a time limit.
    pub(crate) unknown_for: Vec<String>,
    /// In words, such as "5 s of CPU time for Z3".
    others: Vec<String>,
    /// The limit on CPU time, if all runs had the same.
    pub(crate) cpu_seconds: Option<f64>,
}

/// The tallies as the manifest has them. That serves for any selection if all runs had one and the same time limit.
fn stored_tallies(stored: &[StoredSolver], solvers: &[NamedSolver]) -> Option<Vec<Tally>> {
    let tally = |solver: &NamedSolver| {
        let settings = stored.iter().filter(|stored| stored.may_fit(&solver.runs));
        let tally: Tally =
            settings.map(|stored| Some((stored.limits?, stored.runs))).collect::<Option<_>>()?;
        tally.iter().all(|(limits, _)| *limits == tally[0].0).then_some(tally)
    };
    let tallies: Vec<Tally> = solvers.iter().map(tally).collect::<Option<_>>()?;
    let mut limits = tallies.iter().flatten().map(|(limits, _)| limits.time_limit);
    let is_one = limits.next().is_none_or(|first| limits.all(|other| other == first));
    is_one.then_some(tallies)
}

fn tallies_of(engine: &Engine, members: &Members, solvers: &[NamedSolver]) -> Result<Vec<Tally>> {
    let mut tallies = vec![Tally::new(); solvers.len()];
    let outcomes = |filter| Ok(scan(Table::Outcomes)?.filter(filter)?);
    members.each_outcome(engine, solvers, outcomes, |limits: RunLimits, _, solver| {
        match tallies[solver].iter_mut().find(|(known, _)| *known == limits) {
            Some((_, runs)) => *runs += 1,
            None => tallies[solver].push((limits, 1)),
        }
    })?;
    Ok(tallies)
}

/// The limits other than that on the wall time of a run.
fn in_words(limits: &RunLimits) -> impl Iterator<Item = String> {
    let all = [
        limits.cpu_limit.map(|seconds| format!("{seconds} s of CPU time")),
        limits.query_limit.map(|seconds| format!("{seconds} s for each query")),
        limits.rlimit.map(|rlimit| format!("an rlimit of {rlimit}")),
        limits.memory_limit.map(|mebibytes| format!("{mebibytes} MiB of memory")),
    ];
    all.into_iter().flatten()
}

/// The limits of solvers on one selection. A condition asks for those of each solver and of each pair, and no journal or
/// outcome is read again for that.
pub(crate) struct SelectionLimits {
    pub(crate) selection: Selection,
    stored: Vec<StoredSolver>,
    members: Option<Members>,
    tallies: Vec<(NamedSolver, Tally)>,
}

impl SelectionLimits {
    pub(crate) fn new(engine: &Engine, selection: Selection) -> Result<SelectionLimits> {
        Ok(SelectionLimits {
            selection,
            stored: engine.snapshot.solvers()?,
            members: None,
            tallies: Vec::new(),
        })
    }

    fn tally(&self, solver: &NamedSolver) -> Option<Tally> {
        self.tallies.iter().find(|(known, _)| known == solver).map(|(_, tally)| tally.clone())
    }

    pub(crate) fn of(&mut self, engine: &Engine, solvers: &[NamedSolver]) -> Result<HeldLimits> {
        if let Some(tallies) = stored_tallies(&self.stored, solvers) {
            return Ok(HeldLimits::of(solvers, &tallies));
        }
        let lacking = Vec::from_iter(solvers.iter().filter(|solver| self.tally(solver).is_none()).cloned());
        let members = match &mut self.members {
            Some(members) => members,
            none => none.insert(Members::read(engine, &self.selection, &Grouping::default(), &[])?),
        };
        let tallies = tallies_of(engine, members, &lacking)?;
        self.tallies.extend(lacking.into_iter().zip(tallies));
        Ok(HeldLimits::of(solvers, &Vec::from_iter(solvers.iter().filter_map(|solver| self.tally(solver)))))
    }
}

impl HeldLimits {
    pub(crate) fn on_members(
        engine: &Engine,
        members: &Members,
        solvers: &[NamedSolver],
    ) -> Result<HeldLimits> {
        let tallies = stored_tallies(&engine.snapshot.solvers()?, solvers)
            .map_or_else(|| tallies_of(engine, members, solvers), Ok)?;
        Ok(HeldLimits::of(solvers, &tallies))
    }

    fn of(solvers: &[NamedSolver], tallies: &[Tally]) -> HeldLimits {
        let has_limit = solvers.iter().all(|solver| solver.runs.purpose != Purpose::SEPARATE);
        let asked = solvers.iter().filter_map(|solver| solver.time_limit).reduce(f64::min);
        let present: Vec<(&NamedSolver, &Tally)> =
            solvers.iter().zip(tallies).filter(|(_, tally)| !tally.is_empty()).collect();
        let limit_of = |&(solver, tally): &(&NamedSolver, &Tally)| {
            let usual =
                usual_limit(tally.iter().filter_map(|&(limits, runs)| Some((limits.time_limit?, runs))))?;
            Some(solver.least_limit.map_or(usual, |least| least.max(usual)))
        };
        let unknown = present.iter().filter(|one| has_limit && asked.or(limit_of(one)).is_none());
        let mut having: IndexMap<String, IndexSet<&str>> = IndexMap::new();
        for (solver, tally) in &present {
            for limit in tally.iter().flat_map(|(limits, _)| in_words(limits)) {
                having.entry(limit).or_default().insert(&solver.name);
            }
        }
        let with_names = |(limit, names): (String, IndexSet<&str>)| match names.len() == present.len() {
            true => limit,
            false => format!("{limit} ({})", Vec::from_iter(names).join(", ")),
        };
        let mut cpu_limits = tallies.iter().flatten().map(|(limits, _)| limits.cpu_limit);
        HeldLimits {
            seconds: asked.or(present.iter().filter_map(limit_of).reduce(f64::min)).filter(|_| has_limit),
            unknown_for: unknown.map(|(solver, _)| solver.name.clone()).collect(),
            others: having.into_iter().map(with_names).collect(),
            cpu_seconds: cpu_limits.next().filter(|first| cpu_limits.all(|other| other == *first)).flatten(),
        }
    }

    /// The limit on the times that are shown: that on CPU time if it is the tighter one.
    pub(crate) fn of_times(&self) -> Option<f64> {
        self.seconds.into_iter().chain(self.cpu_seconds).reduce(f64::min)
    }

    /// A sentence after a space, or nothing.
    pub(crate) fn others_in_words(&self) -> String {
        if self.others.is_empty() {
            String::new()
        } else {
            format!(" The runs had {}.", self.others.join(", "))
        }
    }

    /// Says which limits are known for `results`.
    fn tell_of(&self, results: &str, progress: &Progress) {
        self.seconds.inspect(|&seconds| progress.add_time_limit(seconds));
        let time = self.seconds.map(|limit| format!("{results} stand under a time limit of {limit} s."));
        let sentence = time.unwrap_or_default() + &self.others_in_words();
        if !sentence.is_empty() {
            progress.note(sentence.trim_start());
        }
    }

    /// For a condition or a term.
    pub(crate) fn tell_on(&self, solvers: &[NamedSolver], progress: &Progress) {
        let names: Vec<&str> = solvers.iter().map(|solver| solver.name.as_str()).collect();
        self.tell_of(&format!("The results of {}", names.join(" and ")), progress)
    }

    /// For a table or a plot.
    pub(crate) fn tell(&self, progress: &Progress) {
        self.tell_of("All results", progress);
        if !self.unknown_for.is_empty() {
            let solvers = self.unknown_for.join(" and ");
            progress
                .warn(&format!("the time limit of {solvers} is unknown; import with --timeout to state it"));
        }
    }
}
