//! One QLANG query from its text to its result. Every name is checked before any work starts.

use results::{Mode, Scoring};
use std::io::Write;

use datafusion::logical_expr::LogicalPlanBuilder;

use super::execution::Execution;
use super::solvers::distinct;
use super::{Callback, Database, Instances, Plugin, QueryOptions};
use crate::engine::Engine;
use crate::error::Result;
use crate::extract::{
    EXTRACTORS, Extractor, Grouping, Job, Output, Parameter, SelectedFormulas, SetCounts, Shows,
};
use crate::qlang::{self, Action, Call, NamedSolver, Plan, Selection, Term, Word, instance};
use crate::response::{Format, Response};

/// What a query does with the instances that it selects.
enum Goal {
    /// With the solvers whose results it shows, and the columns of the caller's own in it.
    Select(LogicalPlanBuilder, Vec<NamedSolver>, Vec<String>),
    Extract(Extraction),
    /// An extractor of the caller's.
    Plugin(Plugin),
}

/// An extractor with its arguments.
struct Extraction {
    extractor: &'static Extractor,
    columns: Vec<String>,
    counts: Vec<u64>,
    scoring: Scoring,
    grouping: Grouping,
    /// `None` for those that have stored results.
    solvers: Option<Vec<NamedSolver>>,
}

impl Database {
    /// Answers a QLANG query. Solvers run if it needs them.
    pub fn query(&self, query: &str, options: &QueryOptions) -> Result<Response> {
        self.respond(|database| {
            Execution::new(database, &qlang::parse(query)?, &options.solving)?.answer(options)
        })
    }

    /// Compares the solver `new` with `old` on `instances`, as `Extract Diff` does, in the groups of the columns `by`.
    /// The rows count the changes, and the details list them.
    pub fn diff(
        &self,
        [old, new]: [&str; 2],
        instances: &Instances,
        by: &[String],
        options: &QueryOptions,
    ) -> Result<Response> {
        let query = instances.query(&format!("Extract Diff({}, {})", qlang::quoted(old), qlang::quoted(new)));
        let groups: Vec<String> = by.iter().map(|column| qlang::quoted(column.trim())).collect();
        self.query(&if by.is_empty() { query } else { format!("{query} By {}", groups.join(", ")) }, options)
    }

    /// Answers a QLANG query, and writes to `out` what the command `smtquery qlang` would print.
    /// Solvers run if the query needs them, and files go to the folder `output`.
    pub fn qlang(&self, query: &str, out: &mut dyn Write) -> Result<()> {
        self.query(query, &QueryOptions::default())?.write(Format::Table, out)
    }
}

fn explain(goal: Goal, selection: &Selection, has_apply: bool) -> Result<String> {
    let plan = match goal {
        Goal::Select(plan, ..) if !has_apply => plan,
        Goal::Extract(extraction) if !has_apply && extraction.extractor.name == "Count" => {
            selection.counts(&extraction.grouping.or_sets().0)?
        }
        _ => selection.in_order([instance("name")])?,
    };
    let comment = if has_apply { "-- The instances that go into Apply.\n" } else { "" };
    Ok(format!("{comment}{};", Engine::sql_of(plan)?))
}

impl Execution<'_> {
    pub(super) fn answer(mut self, options: &QueryOptions) -> Result<Response> {
        let query = self.query;

        let scope = self.scope.clone();
        let (before, after) =
            self.planning(|planner| Ok((planner.originals(&scope)?, planner.transformed()?)))?;
        let functions =
            query.functions.iter().map(|call| self.function_call(call)).collect::<Result<Vec<_>>>()?;
        let last = if functions.is_empty() { &before.selection } else { &after.selection };
        self.solvers.chosen()?;
        let goal = match &query.action {
            Action::Select(terms) => {
                if let Some(group) = query.groups.first() {
                    return Err(query.fault(
                        group,
                        "`By` groups what an extractor gives, and `Select` has a row for each instance",
                    ));
                }
                self.select(terms, last, options)?
            }
            Action::Extract(call) if let Some(plugin) = self.own_extractor(call)? => Goal::Plugin(plugin),
            Action::Extract(call) => Goal::Extract(self.extraction(call, [&before, &after])?),
        };
        if options.explain {
            return Ok(Response::default().with_summary(explain(
                goal,
                &before.selection,
                !functions.is_empty(),
            )?));
        }

        let (style, threshold) = (options.style()?, options.threshold()?);
        let planned_at = self.moves;
        let mut selection = self.do_runs(before, |planner| planner.originals(&scope))?;
        let mut passed_over = SetCounts::default();
        if !functions.is_empty() {
            if let Goal::Extract(extraction) = &goal {
                passed_over = SetCounts::of(&self.engine, &selection, &extraction.grouping)?.rest();
            }
            let are_solved = self.solves_transformed(&after, &goal)?;
            self.tell_limits();
            self.apply(&selection, &functions, are_solved)?;
            let after = self.planning(|planner| planner.transformed())?;
            selection = self.do_runs(after, |planner| planner.transformed())?;
        }
        let last = &selection;
        if !matches!(&goal, Goal::Select(_, solvers, _) if !solvers.is_empty()) {
            self.tell_limits();
        }
        match goal {
            Goal::Plugin(plugin) => {
                let Callback::Extractor(extract) = &plugin.callback else { return Ok(Response::default()) };
                let formulas = SelectedFormulas::read(&self.engine, last, &self.database.progress)?
                    .into_formulas(&self.engine)?;
                Ok(extract(formulas)
                    .map_err(|cause| plugin.failure(None, cause))?
                    .map(Response::of_batch)
                    .unwrap_or_default())
            }
            Goal::Select(mut plan, solvers, own_columns) => {
                self.compute(last, &own_columns)?;
                self.solve(last, &solvers)?;
                if let Action::Select(terms) = &query.action
                    && self.moves > planned_at
                    && let Goal::Select(again, ..) = self.select(terms, last, options)?
                {
                    plan = again;
                }
                self.tell_limits();
                let is_list = plan.schema().fields().len() == 1;
                let rows = self.engine.run(plan)?.keeping(self.transformed);
                Ok(Response { rows: Some(rows), is_list, ..Response::default() })
            }
            Goal::Extract(extraction) => {
                self.compute(last, &extraction.columns)?;
                // A count is out of all instances in its scope, and each of them is in some group.
                self.compute(
                    &last.whole_scope(),
                    &Vec::from_iter(extraction.grouping.0.iter().map(|(name, _)| name.clone())),
                )?;
                let files = match self.database.is_restricted {
                    true => Output::in_memory(),
                    false => Output::new(options.out.as_deref().unwrap_or("output".as_ref()), options.force),
                };
                let Some(solvers) = self.run_shown_solvers(&extraction, last)? else {
                    return Ok(Response::default());
                };
                let Extraction { extractor, columns, counts, scoring, grouping, .. } = extraction;
                let job = Job {
                    engine: &self.engine,
                    selection: last,
                    query: &query.text,
                    columns: &columns,
                    counts: &counts,
                    solvers: &solvers,
                    runnable: &self.solvers.programs(&solvers),
                    definitions: &self.solvers.definitions,
                    settings: &self.solvers.settings,
                    passed_over,
                    undecided: self.undecided,
                    grouping,
                    scoring,
                    threshold,
                    style,
                    files,
                    progress: &self.database.progress,
                };
                (extractor.run)(&job).map(|response| job.files.with_contents(response))
            }
        }
    }

    fn select(&self, terms: &[(Word, Term)], selection: &Selection, options: &QueryOptions) -> Result<Goal> {
        let first_key = options.page.as_ref().and_then(|page| Some((page.sort.as_deref()?, page.descending)));
        let (mut plan, solvers, own_columns) =
            self.planning(|planner| planner.select(terms, selection, first_key))?;
        if let Some(page) = &options.page {
            plan = plan.limit(page.offset.min(i64::MAX as usize / 2), Some(page.rows))?;
        }
        Ok(Goal::Select(plan, solvers, own_columns))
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

    fn own_extractor(&self, call: &Call) -> Result<Option<Plugin>> {
        let is_named =
            |own: &&Plugin| matches!(own.callback, Callback::Extractor(_)) && own.is_called(&call.name.text);
        let Some(plugin) = self.database.plugins.iter().find(is_named) else { return Ok(None) };
        if let Some(group) = self.query.groups.first() {
            return Err(self.query.fault(group, format!("`{}` takes no `By`", plugin.name)));
        }
        self.query.check_arguments(call, &[]).map(|()| Some(plugin.clone()))
    }

    fn extraction(&self, call: &Call, plans: [&Plan; 2]) -> Result<Extraction> {
        let (query, options) = (self.query, self.solvers.options);
        let extractor = query.find("extractor", &call.name, EXTRACTORS, |extractor| extractor.name)?;
        if !(call.arguments.is_empty() && extractor.parameters == [Parameter::Scoring]) {
            query.check_arguments(call, &extractor.parameter_names())?;
        }
        if let Some(group) = query.groups.first().filter(|_| !extractor.has_groups) {
            let grouped: Vec<&str> =
                EXTRACTORS.iter().filter(|own| own.has_groups).map(|own| own.name).collect();
            return Err(query.fault(
                group,
                format!("`{}` takes no `By`; these do: {}", extractor.name, grouped.join(", ")),
            ));
        }
        let (grouping, mut scoring) =
            (Grouping(self.planning(|planner| planner.columns(&query.groups))?), Scoring::default());
        let (mut columns, mut counts, mut solvers) = (Vec::new(), Vec::new(), Vec::new());
        for (parameter, word) in extractor.parameters.iter().zip(&call.arguments) {
            match parameter {
                Parameter::Column => {
                    columns.push(self.planning(|planner| Ok(planner.column(word)?.0.to_owned()))?)
                }
                Parameter::Scoring => {
                    scoring = *query.find("kind of score", word, Scoring::ALL, |own| own.name())?
                }
                Parameter::Count => counts.push(query.number(word, 1..=100_000)?),
                Parameter::Solver => solvers.push(query.at(word, self.solvers.named(&word.text))?),
            }
        }
        let needed_runs = plans.iter().flat_map(|plan| &plan.needed_runs);
        let in_conditions: Vec<NamedSolver> = needed_runs.flat_map(|needed| needed.solvers.clone()).collect();
        let names_only_stored =
            !in_conditions.is_empty() && in_conditions.iter().all(|solver| !solver.is_runnable);
        let solvers = match extractor.shows {
            Shows::Nobody => Some(solvers),
            _ if !options.solvers.is_empty() => Some(self.solvers.chosen()?),
            Shows::Solvers | Shows::BothModes if !self.solvers.no_solve && !names_only_stored => {
                Some(distinct([self.solvers.chosen_or_default()?, in_conditions].concat()))
            }
            Shows::Solvers | Shows::BothModes | Shows::Stored => None,
        };
        Ok(Extraction { extractor, columns, counts, scoring, grouping, solvers })
    }

    /// The solvers whose results an extractor shows, once they have run. `None` if their runs are only submitted.
    fn run_shown_solvers(
        &mut self,
        Extraction { extractor, solvers, .. }: &Extraction,
        selection: &Selection,
    ) -> Result<Option<Vec<NamedSolver>>> {
        let modes = if extractor.shows == Shows::BothModes {
            vec![Mode::Incremental, Mode::Separate]
        } else {
            vec![self.solvers.settings.mode]
        };
        self.solvers.settings.mode = modes[0];
        let shown = match solvers {
            Some(solvers) => solvers.clone(),
            // It leaves out by itself who has no result, which saves a pass over all outcomes.
            None if extractor.name == "Scores" => self.solvers.all_stored()?,
            None => self.with_results(selection)?,
        };
        let mut solvers = Vec::new();
        for mode in modes {
            self.solvers.settings.mode = mode;
            let in_mode = |solver: &NamedSolver| {
                if solver.mode == mode { Ok(solver.clone()) } else { self.solvers.in_present_mode(solver) }
            };
            let in_mode = shown.iter().map(in_mode).collect::<Result<Vec<_>>>()?;
            let moves = self.moves;
            self.solve(selection, &in_mode)?;
            if extractor.repeats_starved_runs && self.moves > moves {
                // Only the runs that have just starved are missing now.
                self.solve(selection, &in_mode)?;
            }
            solvers.extend(in_mode);
        }
        let is_detached = self.solvers.options.cluster.as_ref().is_some_and(|cluster| cluster.detach);
        Ok(Some(solvers).filter(|_| !is_detached))
    }
}
