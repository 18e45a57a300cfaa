//! Does the runs that a query lacks, here or on a cluster.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;

use datafusion::prelude::lit;
use indexmap::IndexMap;
use progress::{DiagnosticKind, Progress};
use results::{FormulaId, Purpose};
use runner::{Campaign, Journal, RunOptions, Unprintable};
use wording::{counted, duration_in_words};

use super::execution::Execution;
use crate::engine::NamedSolver;
use crate::error::{Error, Result};
use crate::qlang::{Selection, Trials, instance};
use crate::store::{FormulaSet, RunFields, may_write};

/// A caller that can ask its user is told to do so before more runs than this, or runs that may take longer.
const MOST_UNCONFIRMED_RUNS: usize = 100;
const MOST_UNCONFIRMED_SECONDS: f64 = 600.0;

/// A solver, and the formulas on which it should have results in its purpose.
type Assignment = (NamedSolver, BTreeSet<FormulaId>);

rows::row! {
    struct Script {
        name: String,
        formula: FormulaId,
        queries: usize,
    }
}

impl Execution<'_> {
    /// Runs those of `named` that may be started wherever `selection` lacks their results.
    pub(crate) fn solve(&mut self, selection: &Selection, named: &[NamedSolver]) -> Result<()> {
        if !named.iter().any(|solver| solver.is_runnable) {
            return Ok(());
        }
        let formulas = self.formulas(selection)?;
        self.solve_each(
            selection,
            &Vec::from_iter(named.iter().map(|solver| (solver.clone(), formulas.clone()))),
            None,
        )
    }

    /// There is one campaign for each purpose, in the order in which they first come. `selection` has all the formulas.
    /// With `further_runs`, each gets so many whatever is stored.
    pub(crate) fn solve_each(
        &mut self,
        selection: &Selection,
        assignments: &[Assignment],
        further_runs: Option<NonZeroUsize>,
    ) -> Result<()> {
        let mut by_purpose: IndexMap<Purpose, Vec<&Assignment>> = IndexMap::new();
        for assignment in assignments.iter().filter(|(solver, _)| solver.is_runnable) {
            by_purpose.entry(assignment.0.runs.purpose).or_default().push(assignment);
        }
        by_purpose.into_iter().try_for_each(|(purpose, assignments)| {
            self.run_campaign(selection, purpose, &assignments, further_runs)
        })
    }

    fn run_campaign(
        &mut self,
        selection: &Selection,
        purpose: Purpose,
        assignments: &[&Assignment],
        further_runs: Option<NonZeroUsize>,
    ) -> Result<()> {
        let workspace = self.workspace;
        let snapshot = &*self.engine.snapshot;
        let named: Vec<NamedSolver> = assignments.iter().map(|(solver, _)| solver.clone()).collect();
        let mut programs = self.solvers.programs(&named);
        programs
            .retain(|program| program.refusal(purpose).inspect(|why| workspace.progress.warn(why)).is_none());
        let mut run_options = self.solvers.options_for(purpose)?;
        run_options.timeout = named.iter().find_map(|solver| solver.time_limit).or(run_options.timeout);
        let may_store = self.is_scratch || may_write(&workspace.folder);
        // A comparison can do without these, and says what it then cannot tell.
        if !may_store && (further_runs.is_some() || purpose == Purpose::Reason) {
            return Ok(());
        }
        if further_runs.is_some() {
            let rerun_before = Some(runner::now());
            run_options =
                RunOptions { is_timing_again: true, repeat: further_runs, rerun_before, ..run_options };
        }
        let formulas: FormulaSet = assignments.iter().flat_map(|(_, formulas)| formulas).copied().collect();
        // A separate query may have been solved as part of any other file.
        let wanted = if purpose == Purpose::SEPARATE { snapshot.all_formulas() } else { formulas.clone() };
        // Under a budget, what any solver has taken says how long a run will take.
        let is_needed = |name: &str| {
            run_options.deadline.is_some() || programs.iter().any(|program| program.name == name)
        };
        let mut stored = snapshot.runs(RunFields::WithoutTexts, &wanted, is_needed)?;
        if purpose == Purpose::SEPARATE {
            stored.retain(|run| run.purpose == Purpose::SEPARATE);
            snapshot.add_queries(&mut stored)?;
        }
        let mut verdicts = Default::default();
        if purpose == Purpose::Trial {
            snapshot.add_queries(&mut stored)?;
            let trials = Trials::read(&self.engine, &formulas, &named)?;
            run_options.timeout = trials.limit.or(run_options.timeout);
            verdicts = trials.verdicts;
        }
        let formulas_of = |program: &runner::Solver| {
            let its_own = assignments.iter().filter(|(solver, _)| solver.runs.solver == program.name);
            its_own.flat_map(|(_, formulas)| formulas).copied().collect()
        };
        let mut campaign = Campaign::plan(&programs, formulas_of, &run_options, &stored)?;
        if purpose == Purpose::Trial && self.solvers.options.confirm_with.is_none() {
            campaign.stop_trials_early(&stored, verdicts);
        }
        campaign.pair(&self.twins);
        if campaign.runs() == 0 {
            return Ok(());
        }
        if !may_store {
            let cure = "you may not write there (Permission denied); --no-solve uses the stored results";
            return Err(Error::input(
                &workspace.folder,
                format!("{} would have to be stored, and {cure}", counted(campaign.runs(), "run")),
            ));
        }
        self.undecided.total()?;
        self.announce(&campaign, &run_options, selection)?;
        let unprintable = self.carry_out(&campaign, &workspace.progress)?;
        self.report_unprintable(selection, &unprintable)?;
        self.take_in_runs()
    }

    /// Does the runs of `campaign` without a word, as one round of many.
    pub(crate) fn run_quietly(&mut self, campaign: &Campaign) -> Result<()> {
        self.carry_out(campaign, &self.workspace.progress.muted())?;
        self.take_in_runs()
    }

    fn carry_out(&self, campaign: &Campaign, progress: &Progress) -> Result<Unprintable> {
        let snapshot = &*self.engine.snapshot;
        if let Some(cluster) = &self.solvers.options.cluster {
            runner::slurm::run(cluster, campaign, snapshot, &self.solvers.definitions.config, progress)?;
            return Ok(Unprintable::new());
        }
        if Journal::is_any_open(&snapshot.folder)? {
            self.workspace.progress.warn("another campaign is running on this store; both do the runs that both still lack, and they share the cores");
        }
        let verifiers = self.solvers.verifiers_for(campaign.options.purpose)?;
        Ok(campaign.run(snapshot, Journal::create(&snapshot.folder)?, verifiers, progress)?.unprintable)
    }

    fn take_in_runs(&mut self) -> Result<()> {
        let snapshot =
            if self.is_scratch { (*self.engine.snapshot).clone() } else { self.workspace.settle()? };
        self.move_to(snapshot)
    }

    /// Says what is about to run and how long that may take, and asks first if it is much.
    fn announce(&self, campaign: &Campaign, run_options: &RunOptions, selection: &Selection) -> Result<()> {
        let options = self.solvers.options;
        let mut announcement = campaign.announcement();
        let mut longest = 0.0;
        if options.cluster.is_none() {
            // Only with separate queries does their number decide that of the processes.
            let scripts = if run_options.purpose == Purpose::SEPARATE {
                selection.readable().read(&self.engine)?
            } else {
                Vec::new()
            };
            let queries: BTreeMap<_, _> =
                scripts.into_iter().map(|script: Script| (script.formula, script.queries)).collect();
            longest = campaign.longest_time(|formula| queries.get(&formula).copied().unwrap_or(1))?;
            announcement += &format!(" That takes at most {}.", duration_in_words(longest));
        }
        if !run_options.full_limits {
            announcement += " With --no-solve the query uses only stored results.";
        }
        self.workspace.progress.note(&announcement);
        let are_many = campaign.runs() > MOST_UNCONFIRMED_RUNS && !options.confirms_only_long_runs;
        match &options.confirm {
            Some(confirm) if (are_many || longest > MOST_UNCONFIRMED_SECONDS) && !confirm("Start them?") => {
                Err(Error::Interrupted)
            }
            _ => Ok(()),
        }
    }

    fn report_unprintable(&self, selection: &Selection, unprintable: &Unprintable) -> Result<()> {
        if unprintable.is_empty() {
            return Ok(());
        }
        let is_hit = instance("formula").in_list(unprintable.keys().map(|id| lit(id.0)).collect(), false);
        for Script { name, formula, .. } in selection.and(is_hit).read(&self.engine)? {
            self.workspace
                .progress
                .report(DiagnosticKind::LeftOut, &format!("{name} is left out: {}", unprintable[&formula]));
        }
        Ok(())
    }
}
