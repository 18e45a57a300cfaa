//! The store as one query sees it. That changes as solvers run, and when `Apply` replaces the instances.

use foldhash::HashSet;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use datafusion::functions_aggregate::expr_fn::count;
use datafusion::prelude::{Expr, ident, lit};
use indexmap::IndexSet;
use progress::{DiagnosticKind, counted, duration_in_words};
use results::Mode;
use runner::{Campaign, Journal, Unprintable};

use super::solvers::{QuerySolvers, distinct};
use super::{Database, SolverOptions};
use crate::engine::{Engine, Extensions, scan};
use crate::error::{Error, Result};
use crate::extract::HeldLimits;
use crate::qlang::{self, NamedSolver, NeededRuns, Plan, Planner, Query, Selection, instance, serves};
use crate::store::{Columns, FormulaId, FormulaSet, RunFields, Snapshot, Table, Transaction};

/// A caller that can ask its user is told to do so before more runs than this, or runs that may take longer.
const MOST_UNCONFIRMED_RUNS: usize = 100;
const MOST_UNCONFIRMED_SECONDS: f64 = 600.0;

pub(super) struct Execution<'a> {
    pub(super) database: &'a Database,
    pub(super) query: &'a Query,
    pub(super) engine: Engine,
    pub(super) extensions: Extensions,
    pub(super) solvers: QuerySolvers<'a>,
    /// Holds the transformed instances, which hide those of the store.
    pub(super) transformed: Option<Transaction>,
    /// Its snapshot is not the store's, so its runs stay in their journals.
    pub(super) is_scratch: bool,
    /// What `From` names. It may come from a pipe, which can be read only once.
    pub(super) scope: Selection,
    /// The limits that plans have asked for since the store last changed.
    limits: RefCell<Vec<(Vec<NamedSolver>, Selection, HeldLimits)>>,
    /// Counts the times that the store has changed.
    pub(super) moves: usize,
    /// On how many instances a condition could not be decided for want of results.
    pub(super) undecided: i64,
}

impl<'a> Execution<'a> {
    pub(super) fn new(database: &'a Database, query: &'a Query, options: &'a SolverOptions) -> Result<Self> {
        database.check_allowed(query)?;
        let extensions = database.extensions()?;
        let snapshot = database.analysed(&query.text, &extensions.predicates)?;
        Execution::on(snapshot, extensions, database, query, options)
    }

    pub(super) fn on(
        snapshot: Snapshot,
        mut extensions: Extensions,
        database: &'a Database,
        query: &'a Query,
        options: &'a SolverOptions,
    ) -> Result<Self> {
        extensions.columns = database.own_columns(&snapshot, &query.text, &extensions.predicates)?;
        let solvers = QuerySolvers::new(database, options, snapshot.clone())?;
        let engine = Engine::new(snapshot, extensions.clone())?;
        Ok(Execution {
            database,
            query,
            scope: qlang::scope(query, &engine)?,
            engine,
            extensions,
            solvers,
            transformed: None,
            is_scratch: false,
            limits: RefCell::default(),
            moves: 0,
            undecided: 0,
        })
    }

    pub(super) fn planning<T>(&self, plan: impl FnOnce(&Planner) -> Result<T>) -> Result<T> {
        plan(&Planner {
            query: self.query,
            engine: &self.engine,
            mode: self.solvers.settings.mode,
            solver: &|name| self.solvers.named(name),
            chosen: &|| self.solvers.chosen(),
            own_names: self
                .database
                .plugins
                .iter()
                .filter(|own| own.is_column())
                .map(|own| own.name.as_str())
                .collect(),
            time_limit: self.solvers.options.timeout,
            limit_of: &|solvers, selection| self.limit_of(solvers, selection),
            is_repeated: self.moves > 0,
        })
    }

    fn limit_of(&self, solvers: &[NamedSolver], selection: &Selection) -> Result<Option<f64>> {
        let solvers = distinct(solvers.iter().cloned());
        let mut known = self.limits.borrow_mut();
        if let Some((.., held)) = known.iter().find(|(others, on, _)| *others == solvers && on == selection) {
            return Ok(held.seconds);
        }
        let held = HeldLimits::on_selection(&self.engine, selection, &solvers)?;
        let seconds = held.seconds;
        known.push((solvers, selection.clone(), held));
        Ok(seconds)
    }

    /// Names the limits under which conditions and selected terms take the results of solvers.
    pub(super) fn tell_limits(&self) {
        let sentences =
            self.limits.take().into_iter().filter_map(|(solvers, _, held)| held.sentence_on(&solvers));
        IndexSet::<String>::from_iter(sentences)
            .iter()
            .for_each(|sentence| self.database.progress.note(sentence));
    }

    /// What the query selects before any `Apply`, once the runs are done that its conditions need.
    pub(super) fn selection(&mut self) -> Result<Selection> {
        let scope = self.scope.clone();
        let plan = self.planning(|planner| planner.originals(&scope))?;
        let selection = self.do_runs(plan, |planner| planner.originals(&scope))?;
        self.tell_limits();
        Ok(selection)
    }

    /// From now on plans run on `snapshot`.
    pub(super) fn move_to(&mut self, mut snapshot: Snapshot) -> Result<()> {
        if let Some(scratch) = &self.transformed {
            let instances = scratch.snapshot.manifest.segments(Table::Instances);
            snapshot.manifest.tables.insert(Table::Instances, instances.into());
        }
        self.moves += 1;
        self.limits.take();
        self.solvers.move_to(snapshot.clone());
        self.engine = Engine::new(snapshot, self.extensions.clone())?;
        Ok(())
    }

    /// Gives those of `columns` that are the caller's own their values on `selection`. Each may leave the next fewer
    /// instances.
    pub(super) fn compute(&mut self, selection: &Selection, columns: &[String]) -> Result<()> {
        // The ids of formulas that are not in the store will be given to others.
        let may_keep = self.transformed.is_none() && !self.is_scratch;
        for name in columns {
            let Some(column) = self.extensions.columns.get_mut(name) else { continue };
            self.database.compute_own_column(&self.engine, selection, (name, column), may_keep)?;
            self.engine = Engine::new((*self.engine.snapshot).clone(), self.extensions.clone())?;
        }
        Ok(())
    }

    /// The solvers that must have run before a condition can be answered.
    pub(super) fn solvers_for(&self, needed: &NeededRuns) -> Result<Vec<NamedSolver>> {
        let voters = if needed.needs_verdict { self.solvers.chosen_or_default()? } else { Vec::new() };
        Ok([&needed.solvers[..], &voters].concat())
    }

    /// Does the runs that the conditions of `plan` need, and says on how many instances stored results still fall
    /// short. New runs may change a solver's limit, so `replan` then makes the plan again.
    pub(super) fn do_runs(
        &mut self,
        mut plan: Plan,
        replan: impl Fn(&Planner) -> Result<Plan>,
    ) -> Result<Selection> {
        for step in 0..plan.needed_runs.len() {
            let needed = &plan.needed_runs[step];
            self.compute(&needed.open, &needed.own_columns)?;
            if needed.solvers.is_empty() && !needed.needs_verdict {
                continue;
            }
            let moves = self.moves;
            self.solve(&needed.open, &self.solvers_for(needed)?)?;
            if self.moves > moves {
                plan = self.planning(&replan)?;
            }
            let undecided = plan.needed_runs[step].undecided.rows()?;
            let undecided = undecided.aggregate(Vec::<Expr>::new(), [count(lit(1)).alias("n")])?;
            if let Some(count @ 1..) = self.engine.collect(undecided)?.ints("n")(0) {
                self.undecided += count;
                let message =
                    format!("Left out {} without the results to decide.", counted(count, "instance"));
                self.database.progress.report(DiagnosticKind::MissingResults, &message);
            }
        }
        Ok(plan.selection)
    }

    /// The distinct formulas that a solver can get of `selection`. We need not be able to read them.
    pub(super) fn formulas(&self, selection: &Selection) -> Result<BTreeSet<FormulaId>> {
        let batch = self.engine.collect(selection.with_text().rows()?.project([instance("formula")])?)?;
        Ok((0..batch.num_rows()).filter_map(batch.ints("formula")).map(FormulaId).collect())
    }

    /// Runs those of `named` that may be started wherever `selection` lacks their results.
    pub(super) fn solve(&mut self, selection: &Selection, named: &[NamedSolver]) -> Result<()> {
        let (programs, database) = (self.solvers.programs(named), self.database);
        if programs.is_empty() {
            return Ok(());
        }
        let (formulas, snapshot, progress) =
            (self.formulas(selection)?, &*self.engine.snapshot, &database.progress);
        // A separate query may have been solved as part of any other file.
        let is_separate = self.solvers.settings.mode == Mode::Separate;
        let wanted = if is_separate { snapshot.all_formulas() } else { formulas.iter().copied().collect() };
        let mut stored = snapshot
            .runs(RunFields::WithoutTexts, &wanted, |name| programs.iter().any(|own| own.name == name))?;
        if is_separate {
            stored.retain(|run| matches!(run.mode, Mode::Separate | Mode::Checkpoint));
            snapshot.add_queries(&mut stored)?;
        }
        let campaign = Campaign::plan(&formulas, &programs, &self.solvers.settings, &stored)?;
        if campaign.runs() == 0 {
            return Ok(());
        }
        self.announce(&campaign, selection)?;
        if let Some(cluster) = &self.solvers.options.cluster {
            runner::slurm::run(cluster, &campaign, snapshot, &database.config, progress)?;
        } else {
            if Journal::is_any_open(&snapshot.folder)? {
                progress.warn(
                    "another campaign is running on this store; both do the runs that both still lack, and they share the cores",
                );
            }
            let verifiers = self.solvers.verifiers()?;
            let unprintable =
                campaign.run(snapshot, Journal::create(&snapshot.folder)?, verifiers, progress)?;
            self.report_unprintable(selection, &unprintable)?;
        }
        let snapshot = if self.is_scratch { snapshot.clone() } else { database.settle()? };
        self.move_to(snapshot)
    }

    /// Says what is about to run and how long that may take, and asks first if it is much.
    fn announce(&self, campaign: &Campaign, selection: &Selection) -> Result<()> {
        let (options, progress) = (self.solvers.options, &self.database.progress);
        let mut announcement = campaign.announcement();
        let mut longest = 0.0;
        if options.cluster.is_none() {
            let queries = self.query_counts(selection)?;
            longest = campaign.longest_time(|id| queries.get(&id).copied().unwrap_or(1))?;
            announcement += &format!(" That takes at most {}.", duration_in_words(longest));
        }
        if !self.solvers.settings.full_limits {
            announcement += " With --no-solve the query uses only stored results.";
        }
        progress.note(&announcement);
        let are_many = campaign.runs() > MOST_UNCONFIRMED_RUNS && !options.confirms_only_long_runs;
        match &options.confirm {
            Some(confirm) if (are_many || longest > MOST_UNCONFIRMED_SECONDS) && !confirm("Start them?") => {
                Err(Error::Interrupted)
            }
            _ => Ok(()),
        }
    }

    /// How many queries each formula has, where that decides the number of processes.
    fn query_counts(&self, selection: &Selection) -> Result<BTreeMap<FormulaId, usize>> {
        if self.solvers.settings.mode != Mode::Separate {
            return Ok(BTreeMap::new());
        }
        let batch = self
            .engine
            .collect(selection.readable().rows()?.project(["formula", "queries"].map(instance))?)?;
        let (formula, queries) = (batch.ints("formula"), batch.ints("queries"));
        Ok((0..batch.num_rows())
            .filter_map(|row| Some((FormulaId(formula(row)?), queries(row)? as usize)))
            .collect())
    }

    fn report_unprintable(&self, selection: &Selection, unprintable: &Unprintable) -> Result<()> {
        if unprintable.is_empty() {
            return Ok(());
        }
        let is_hit = instance("formula").in_list(unprintable.keys().map(|id| lit(id.0)).collect(), false);
        let batch =
            self.engine.collect(selection.and(is_hit).in_order(["name", "formula"].map(instance))?)?;
        let (name, formula) = (batch.texts("name"), batch.ints("formula"));
        for (name, formula) in (0..batch.num_rows()).filter_map(|row| name(row).zip(formula(row))) {
            let message = format!("{name} is left out: {}", unprintable[&FormulaId(formula)]);
            self.database.progress.report(DiagnosticKind::LeftOut, &message);
        }
        Ok(())
    }

    /// The solvers with stored results on some instance of `selection`.
    pub(super) fn with_results(&self, selection: &Selection) -> Result<Vec<NamedSolver>> {
        let stored = self.solvers.all_stored()?;
        if stored.is_empty() {
            return Ok(stored);
        }
        let (mut formulas, mut names) = (FormulaSet::default(), HashSet::default());
        formulas.add_column(&self.engine.collect(selection.rows()?.project([instance("formula")])?)?);
        let is_of_mode = serves(self.solvers.settings.mode);
        let outcomes = scan(Table::Outcomes)?.filter(is_of_mode.and(formulas.within_range()))?;
        for batch in self.engine.run(outcomes.project(["formula", "solver"].map(ident))?)? {
            let batch = batch?;
            let mut solvers: Vec<&str> =
                formulas.mask(&batch).values().set_indices().filter_map(batch.texts("solver")).collect();
            solvers.dedup();
            names.extend(solvers.into_iter().map(String::from));
        }
        Ok(stored.into_iter().filter(|solver| names.contains(&solver.solver)).collect())
    }
}
