//! The store as one query sees it. That changes as solvers run, and when `Apply` replaces the instances.

use std::cell::RefCell;
use std::collections::BTreeSet;

use datafusion::prelude::ident;
use foldhash::HashSet;
use results::Purpose;
use runner::Twins;

use super::solvers::{QuerySolvers, distinct};
use crate::engine::{Engine, Extensions, NamedSolver, has_purpose, scan};
use crate::error::Result;
use crate::extract::{HeldLimits, Originals, SelectionLimits};
use crate::qlang;
use crate::qlang::{NeededRuns, Plan, Planner, Query, Selection, Undecided, instance};
use crate::store::{Columns, FormulaId, Snapshot, Table, Transaction};
use crate::workspace::{SolverOptions, Workspace};

pub(crate) struct Execution<'a> {
    pub(crate) workspace: &'a Workspace,
    pub(crate) query: &'a Query,
    pub(crate) engine: Engine,
    pub(crate) extensions: Extensions,
    pub(crate) solvers: QuerySolvers<'a>,
    /// Holds the transformed instances, which hide those of the store.
    pub(crate) transformed: Option<Transaction>,
    pub(crate) originals: Originals,
    /// The transformed formulas that are timed beside their originals.
    pub(crate) twins: Twins,
    /// Its snapshot is not the store's, so its runs stay in their journals.
    pub(crate) is_scratch: bool,
    /// What `From` names. It may come from a pipe, which can be read only once.
    pub(crate) scope: Selection,
    /// The limits that plans have asked for since the store last changed.
    limits: RefCell<Vec<(Vec<NamedSolver>, HeldLimits)>>,
    /// Where the last of those came from.
    selection_limits: RefCell<Option<SelectionLimits>>,
    /// Counts the times that the store or a column of the caller's has changed. A plan made before that is stale.
    pub(crate) moves: usize,
    pub(crate) undecided: Undecided,
}

impl<'a> Execution<'a> {
    pub(crate) fn new(
        workspace: &'a Workspace,
        query: &'a Query,
        options: &'a SolverOptions,
    ) -> Result<Self> {
        if let Some(path) = query.file_of_names() {
            query.at(path, workspace.check_unrestricted("read a file"))?;
        }
        if let Some(function) = query.functions.first() {
            query.at(&function.name, workspace.check_unrestricted("transform formulas"))?;
        }
        let extensions = workspace.extensions()?;
        let snapshot = workspace.analysed(&query.text, &extensions.predicates)?;
        Execution::on(snapshot, extensions, workspace, query, options)
    }

    pub(crate) fn on(
        snapshot: Snapshot,
        mut extensions: Extensions,
        workspace: &'a Workspace,
        query: &'a Query,
        options: &'a SolverOptions,
    ) -> Result<Self> {
        extensions.columns = workspace.plugin_columns(&snapshot, &query.text, &extensions.predicates)?;
        let solvers = QuerySolvers::new(workspace, options, snapshot.clone())?;
        let engine = Engine::new(snapshot, extensions.clone())?;
        Ok(Execution {
            workspace,
            query,
            scope: qlang::scope(query, &engine)?,
            engine,
            extensions,
            solvers,
            transformed: None,
            originals: Originals::default(),
            twins: Twins::new(),
            is_scratch: false,
            limits: RefCell::default(),
            selection_limits: RefCell::default(),
            moves: 0,
            undecided: Undecided::new(workspace.progress.clone()),
        })
    }

    pub(crate) fn planning<T>(&self, plan: impl FnOnce(&Planner) -> Result<T>) -> Result<T> {
        plan(&Planner {
            query: self.query,
            engine: &self.engine,
            purpose: self.solvers.run_options.purpose,
            feeding: self.solvers.run_options.effective_feeding(),
            solver: &|name| self.solvers.named(name),
            chosen: &|| self.solvers.chosen(),
            user_names: self
                .workspace
                .plugins
                .iter()
                .filter(|plugin| plugin.is_column())
                .map(|plugin| plugin.name.as_str())
                .collect(),
            time_limit: self.solvers.options.timeout,
            trials: self.solvers.run_options.trials,
            query_number: self.solvers.run_options.query,
            limit_of: &|solvers, selection| self.limit_of(solvers, selection),
            is_repeated: self.moves > 0,
        })
    }

    fn limit_of(&self, solvers: &[NamedSolver], selection: &Selection) -> Result<Option<f64>> {
        let solvers = distinct(solvers.iter().cloned());
        let mut source = self.selection_limits.borrow_mut();
        let source = match &mut *source {
            Some(known) if known.selection == *selection => known,
            other => other.insert(SelectionLimits::new(&self.engine, selection.clone())?),
        };
        let held = source.of(&self.engine, &solvers)?;
        let seconds = held.seconds;
        self.limits.borrow_mut().push((solvers, held));
        Ok(seconds)
    }

    /// Names the limits under which conditions and selected terms take the results of solvers.
    pub(crate) fn tell_limits(&self) {
        for (solvers, held) in self.limits.take() {
            held.tell_on(&solvers, &self.workspace.progress);
        }
    }

    /// What the query selects before any `Apply`, once the runs are done that its conditions need.
    pub(crate) fn selection(&mut self) -> Result<Selection> {
        let scope = self.scope.clone();
        let plan = self.planning(|planner| planner.originals(&scope))?;
        let selection = self.do_runs(plan, |planner| planner.originals(&scope))?;
        self.undecided.total()?;
        self.tell_limits();
        Ok(selection)
    }

    /// From now on plans run on `snapshot`.
    pub(crate) fn move_to(&mut self, mut snapshot: Snapshot) -> Result<()> {
        if let Some(scratch) = &self.transformed {
            let instances = scratch.snapshot.manifest.segments(Table::Instances);
            snapshot.manifest.tables.insert(Table::Instances, instances.into());
            snapshot.manifest.lacks_shapes |= scratch.snapshot.manifest.lacks_shapes;
        }
        self.moves += 1;
        self.limits.take();
        self.selection_limits.take();
        self.solvers.move_to(snapshot.clone());
        self.engine = Engine::new(snapshot, self.extensions.clone())?;
        Ok(())
    }

    /// Gives those of `columns` that are the caller's own their values on `selection`. Each may leave the next fewer
    /// instances.
    pub(crate) fn compute(&mut self, selection: &Selection, columns: &[String]) -> Result<()> {
        // The ids of formulas that are not in the store will be given to others.
        let may_keep = self.transformed.is_none() && !self.is_scratch;
        for name in columns {
            let Some(column) = self.extensions.columns.get_mut(name) else { continue };
            self.workspace.compute_plugin_column(&self.engine, selection, (name, column), may_keep)?;
            self.engine = Engine::new((*self.engine.snapshot).clone(), self.extensions.clone())?;
            self.selection_limits.take();
            self.moves += 1;
        }
        Ok(())
    }

    fn any_has_strings(&self, selection: &Selection) -> Result<bool> {
        let with_strings = selection.and(instance(&self.engine.built_in_column("has_strings")));
        let first = with_strings.rows()?.project([instance("formula")])?.limit(0, Some(1))?;
        Ok(self.engine.collect(first)?.num_rows() > 0)
    }

    /// Whether `plan` can select an instance with strings, whatever the runs that it needs will show.
    pub(crate) fn may_select_strings(&self, plan: &Plan) -> Result<bool> {
        self.any_has_strings(if plan.needed_runs.is_empty() { &plan.selection } else { &self.scope })
    }

    /// The solvers that must have run before a condition can be answered.
    pub(crate) fn solvers_for(&self, needed: &NeededRuns) -> Result<Vec<NamedSolver>> {
        let voters = match needed.needs_verdict {
            true => self.solvers.chosen_or_default(|| self.any_has_strings(&needed.open))?,
            false => Vec::new(),
        };
        Ok([&needed.solvers[..], &voters].concat())
    }

    /// Does the runs that the conditions of `plan` need, and starts to count where stored results still fall
    /// short. New runs may change a solver's limit, so `replan` then makes the plan again.
    pub(crate) fn do_runs(
        &mut self,
        mut plan: Plan,
        replan: impl Fn(&Planner) -> Result<Plan>,
    ) -> Result<Selection> {
        for step in 0..plan.needed_runs.len() {
            let needed = &plan.needed_runs[step];
            let needs_results = !needed.solvers.is_empty() || needed.needs_verdict;
            let moves = self.moves;
            self.compute(&needed.open, &needed.plugin_columns)?;
            self.solve(&needed.open, &self.solvers_for(needed)?)?;
            if self.moves > moves {
                plan = self.planning(&replan)?;
            }
            if needs_results {
                self.undecided.add(&self.engine, &plan.needed_runs[step].undecided)?;
            }
        }
        Ok(plan.selection)
    }

    /// The distinct formulas that a solver can get of `selection`. We need not be able to read them.
    pub(crate) fn formulas(&self, selection: &Selection) -> Result<BTreeSet<FormulaId>> {
        let batch = self.engine.collect(selection.with_text().rows()?.project([instance("formula")])?)?;
        Ok((0..batch.num_rows()).filter_map(batch.ints("formula")).map(FormulaId).collect())
    }

    /// The solvers with stored results for `purpose` on some instance of `selection`.
    pub(super) fn with_results(&self, selection: &Selection, purpose: Purpose) -> Result<Vec<NamedSolver>> {
        let stored = self.solvers.all_stored(purpose)?;
        if stored.is_empty() || purpose.is_aside() {
            return Ok(stored);
        }
        let formulas = selection.formulas(&self.engine)?;
        let outcomes = scan(Table::Outcomes)?.filter(has_purpose(purpose).and(formulas.within_range()))?;
        let mut names = HashSet::default();
        for batch in self.engine.run(outcomes.project(["formula", "solver"].map(ident))?)? {
            let batch = batch?;
            let mut solvers: Vec<&str> =
                formulas.mask(&batch).values().set_indices().filter_map(batch.texts("solver")).collect();
            solvers.dedup();
            names.extend(solvers.into_iter().map(String::from));
        }
        Ok(stored.into_iter().filter(|solver| names.contains(&solver.runs.solver)).collect())
    }
}
