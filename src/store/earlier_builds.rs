//! What `NAME@previous` and `NAME@accepted` stand for. That may be another build on each formula.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use results::{Build, FormulaId, Run, RunFilter, StandIn};

use super::names::{Named, SolverNames};
use crate::error::{Error, Result};
use crate::store::{Accepted, BuildRow, RunFields};

impl SolverNames {
    /// When the build of `runs` was last used.
    fn last_use(&self, runs: &RunFilter) -> f64 {
        let build = runs.setting().map(|setting| &setting.build);
        let its_own =
            self.stored.iter().filter(|stored| stored.solver == runs.solver && stored.build() == build);
        its_own
            .filter(|stored| !stored.purpose.is_aside())
            .map(|stored| stored.last_started)
            .fold(0.0, f64::max)
    }

    /// The build of `runs`, or else the one of their solver that was used last. Imported results have none.
    pub(crate) fn build_of(&self, runs: &RunFilter) -> Option<&BuildRow> {
        let fitting = self.stored.iter().filter(|stored| stored.may_fit(runs));
        let version = &fitting.max_by(|a, b| a.last_started.total_cmp(&b.last_started))?.build()?.0;
        self.builds.iter().find(|build| build.solver == runs.solver && build.version == *version)
    }

    /// On each formula the latest build that has a result, other than the `installed` one or else the one used last.
    pub(crate) fn previous(&self, solver: &str, installed: Option<&Build>) -> Result<Named> {
        let mut builds = self.builds(solver)?;
        builds.sort_by(|a, b| self.last_use(&a.1).total_cmp(&self.last_use(&b.1)));
        match installed {
            Some(_) => builds.retain(|(_, runs)| runs.setting().map(|setting| &setting.build) != installed),
            None => _ = builds.pop(),
        }
        let none = || Error::Usage(format!("the store has no results of an earlier build of {solver}"));
        self.filled_in(builds.into_iter().map(|build| (build, None)).collect())?.ok_or_else(none)
    }

    /// The oldest comes first.
    fn all_accepted(&self, solver: &str) -> impl Iterator<Item = (&Accepted, &BuildRow)> {
        let of_solver =
            self.snapshot.manifest.accepted.iter().filter(|one| one.solver.eq_ignore_ascii_case(solver));
        of_solver.filter_map(|one| {
            Some((
                one,
                self.builds
                    .iter()
                    .find(|build| build.solver == one.solver && build.version == one.version)?,
            ))
        })
    }

    pub(crate) fn last_accepted(&self, solver: &str) -> Option<&Accepted> {
        self.all_accepted(solver).last().map(|(accepted, _)| accepted)
    }

    /// On each formula the last accepted build that had a result when it was accepted.
    pub(super) fn accepted(&self, solver: &str) -> Result<Named> {
        let with_record = |(accepted, build): (_, &BuildRow)| {
            (self.of_version(build.build.clone(), &build.solver, &build.version), Some(accepted))
        };
        self.filled_in(self.all_accepted(solver).map(with_record).collect())?.ok_or_else(|| {
            Error::Usage(format!(
                "no build of {solver} has been accepted; `diff --fail-on` and `diff --accept` do that"
            ))
        })
    }

    /// The last of `builds`, with the earlier ones standing in where it has no result. Of an accepted one only those
    /// runs count that were accepted with it.
    fn filled_in(&self, mut builds: Vec<(Named, Option<&Accepted>)>) -> Result<Option<Named>> {
        let Some(((name, mut runs), _)) = builds.last().cloned() else { return Ok(None) };
        builds.retain(|((_, other), _)| other.solver == runs.solver && other.setting().is_some());
        if builds.len() < 2 {
            return Ok(Some((name, runs)));
        }
        let positions: HashMap<&str, usize> = builds
            .iter()
            .enumerate()
            .filter_map(|(position, ((_, runs), _))| Some((runs.setting()?.build.0.as_str(), position)))
            .collect();
        let mut latest: BTreeMap<FormulaId, usize> = BTreeMap::new();
        let mut note = |run: Run| {
            let Some(&position) = run.setting().and_then(|setting| positions.get(setting.build.0.as_str()))
            else {
                return;
            };
            let ((_, runs), accepted) = &builds[position];
            let is_covered = accepted
                .is_none_or(|accepted| run.started <= accepted.at && !accepted.except.contains(&run.formula));
            if run.counts() && !run.is_partial() && is_covered && runs.fits(&run) {
                let best = latest.entry(run.formula).or_insert(position);
                *best = position.max(*best);
            }
        };
        let is_its_own = |name: &str| name == runs.solver;
        self.snapshot.each_segment_run(
            RunFields::Anonymous,
            &self.snapshot.all_formulas(),
            &is_its_own,
            |run| {
                note(run);
                Ok(())
            },
        )?;
        self.snapshot.journal_runs()?.into_iter().for_each(note);

        let mut formulas = vec![BTreeSet::new(); builds.len()];
        latest.into_iter().for_each(|(formula, position)| _ = formulas[position].insert(formula));
        formulas.pop();
        for (((_, earlier), _), formulas) in
            builds.iter().zip(formulas).filter(|(_, formulas)| !formulas.is_empty())
        {
            runs.stand_ins.extend(
                earlier.setting().cloned().map(|setting| StandIn { setting, formulas: formulas.into() }),
            );
        }
        Ok(Some((name, runs)))
    }
}
