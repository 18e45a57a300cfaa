//! One QLANG query from its text to its result. Every name is checked before any work starts.

use datafusion::logical_expr::LogicalPlanBuilder;

use super::execution::Execution;
use super::extraction::Extraction;
use crate::engine::{Engine, NamedSolver};
use crate::error::Result;
use crate::extract::{SelectedFormulas, SetCounts};
use crate::qlang;
use crate::qlang::{Action, Call, Plan, Query, Selection, Term, Word, instance};
use crate::response::Response;
use crate::workspace::{Callback, Plugin, QueryOptions, Workspace};

/// What a query does with the instances that it selects.
#[expect(clippy::large_enum_variant, reason = "a query has one goal")]
enum Goal {
    /// With the solvers whose results it shows, and the columns of the caller's own in it.
    Select(LogicalPlanBuilder, Vec<NamedSolver>, Vec<String>),
    Extract(Extraction),
    /// An extractor of the caller's.
    Plugin(Plugin),
}

pub(crate) fn query(workspace: &Workspace, text: &str, options: &QueryOptions) -> Result<Response> {
    answer(workspace, &qlang::parse(text)?, options)
}

pub(crate) fn answer(workspace: &Workspace, query: &Query, options: &QueryOptions) -> Result<Response> {
    Execution::new(workspace, query, &options.solving)?.answer(options)
}

fn explain(goal: Goal, selection: &Selection, has_apply: bool) -> Result<String> {
    let plan = match goal {
        Goal::Select(plan, ..) if !has_apply => plan,
        Goal::Extract(Extraction { grouping, .. }) if !has_apply && selection.has_counted() => {
            selection.counts_of_conditions(&grouping.or_sets().0)?
        }
        Goal::Extract(Extraction { extractor, grouping, .. })
            if !has_apply && let Some(plan) = extractor.plan =>
        {
            plan(selection, &grouping)?
        }
        _ => selection.in_order([instance("name")])?,
    };
    let comment = if has_apply { "-- The instances that go into Apply.\n" } else { "" };
    Ok(format!("{comment}{};", Engine::sql_of(plan)?))
}

impl Execution<'_> {
    pub(crate) fn answer(mut self, options: &QueryOptions) -> Result<Response> {
        let query = self.query;
        let scope = self.scope.clone();
        let before = self.planning(|planner| planner.originals(&scope))?;
        let after = self.planning(|planner| planner.transformed())?;
        let functions =
            query.functions.iter().map(|call| self.function_call(call)).collect::<Result<Vec<_>>>()?;
        let last = if functions.is_empty() { &before.selection } else { &after.selection };
        self.solvers.chosen()?;
        let goal = match &query.action {
            Action::Select(_) if let Some(group) = query.groups.first() => {
                let message = "`By` groups what an extractor gives, and `Select` has a row for each instance";
                return Err(query.fault(group, message));
            }
            Action::Select(terms) => self.select(terms, last, options)?,
            Action::Extract(call) if let Some(plugin) = self.plugin_extractor(call)? => Goal::Plugin(plugin),
            Action::Extract(call) => Goal::Extract(self.extraction(call, [&before, &after], options)?),
        };
        if options.explain {
            return Ok(Response::default().with_summary(explain(
                goal,
                &before.selection,
                !functions.is_empty(),
            )?));
        }

        let planned_at = self.moves;
        let mut selection = self.do_runs(before, |planner| planner.originals(&scope))?;
        let mut passed_over = SetCounts::default();
        if !functions.is_empty() {
            let counts_originals = query.base_of_count().is_none_or(|base| !base.is_after_apply);
            if let Goal::Extract(extraction) = &goal
                && counts_originals
            {
                passed_over = SetCounts::of(&self.engine, &selection, &extraction.grouping)?.rest();
            }
            let are_solved = self.solves_transformed(&after, &goal)?;
            self.undecided.total()?;
            self.tell_limits();
            self.apply(&selection, &functions, are_solved)?;
            let after = self.planning(|planner| planner.transformed())?;
            selection = self.do_runs(after, |planner| planner.transformed())?;
        }
        if !matches!(&goal, Goal::Select(_, solvers, _) if !solvers.is_empty()) {
            self.tell_limits();
        }
        let response = match goal {
            Goal::Plugin(plugin) => {
                let Callback::Extractor(extract) = &plugin.callback else { return Ok(Response::default()) };
                let selected = SelectedFormulas::read(&self.engine, &selection, &self.workspace.progress)?;
                let rows = extract(selected.into_formulas(&self.engine)?)
                    .map_err(|cause| plugin.failure(None, cause))?;
                rows.map(Response::of_batch).unwrap_or_default()
            }
            Goal::Select(mut plan, solvers, plugin_columns) => {
                self.compute(&selection, &plugin_columns)?;
                self.solve(&selection, &solvers)?;
                if let Action::Select(terms) = &query.action
                    && self.moves > planned_at
                    && let Goal::Select(again, ..) = self.select(terms, &selection, options)?
                {
                    plan = again;
                }
                self.tell_limits();
                let is_list = plan.schema().fields().len() == 1;
                let rows = self.engine.with_contents(self.engine.run(plan)?)?.keeping(self.transformed);
                Response { rows: Some(rows), is_list, ..Response::default() }
            }
            Goal::Extract(extraction) => self.extract(&extraction, &selection, &passed_over, options)?,
        };
        self.undecided.total()?;
        Ok(response)
    }

    fn select(&self, terms: &[(Word, Term)], selection: &Selection, options: &QueryOptions) -> Result<Goal> {
        let first_key = options.page.as_ref().and_then(|page| Some((page.sort.as_deref()?, page.descending)));
        let (mut plan, solvers, plugin_columns) =
            self.planning(|planner| planner.select(terms, selection, first_key, options.explain))?;
        if let Some(page) = &options.page {
            plan = plan.limit(page.offset.min(i64::MAX as usize / 2), Some(page.rows))?;
        }
        Ok(Goal::Select(plan, solvers, plugin_columns))
    }

    /// Whether some solver may be started on the results of `Apply`.
    fn solves_transformed(&self, after: &Plan, goal: &Goal) -> Result<bool> {
        let mut solvers = Vec::new();
        for needed in &after.needed_runs {
            solvers.extend(self.solvers_for(needed)?);
        }
        solvers.extend(match goal {
            Goal::Select(_, shown, _) => shown.clone(),
            Goal::Plugin(_) => Vec::new(),
            Goal::Extract(extraction) => extraction.solvers.clone().unwrap_or_default(),
        });
        Ok(solvers.iter().any(|solver| solver.is_runnable))
    }

    fn plugin_extractor(&self, call: &Call) -> Result<Option<Plugin>> {
        let is_named = |plugin: &&Plugin| {
            matches!(plugin.callback, Callback::Extractor(_)) && plugin.is_called(&call.name.text)
        };
        let Some(plugin) = self.workspace.plugins.iter().find(is_named) else { return Ok(None) };
        self.query.at(&call.name, self.workspace.check_unrestricted("run a plugin that may write files"))?;
        if let Some(group) = self.query.groups.first() {
            return Err(self.query.fault(group, format!("`{}` takes no `By`", plugin.name)));
        }
        self.query.check_arguments(call, &[]).map(|()| Some(plugin.clone()))
    }
}
