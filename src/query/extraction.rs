//! Gives an extractor its arguments and the runs that it needs, and starts it.

use std::collections::BTreeSet;

use foldhash::HashSet;
use progress::Progress;
use results::{Award, FormulaId, Input, InputChoice, Scoring, Threshold};

use super::execution::Execution;
use super::solvers::distinct;
use crate::engine::NamedSolver;
use crate::error::Result;
use crate::extract::{
    CORES, Extractor, Failure, Grouping, Job, Lab, Measure, Need, Order, Output, Parameter, SetCounts, Shows,
    Style, cohorts, extractors,
};
use crate::qlang::{Call, Plan, Selection};
use crate::response::Response;
use crate::workspace::QueryOptions;

/// An extractor with its arguments.
pub(super) struct Extraction {
    pub(super) extractor: &'static Extractor,
    arguments: Vec<crate::qlang::Word>,
    columns: Vec<String>,
    counts: Vec<u64>,
    known: Vec<crate::extract::similar::Named>,
    scoring: Scoring,
    award: Option<Award>,
    pub(super) grouping: Grouping,
    /// `None` for those that have stored results.
    pub(super) solvers: Option<Vec<NamedSolver>>,
    names_solvers: bool,
    style: Style,
    threshold: Threshold,
    measure: Measure,
    precision: Option<f64>,
    fail_on: Vec<Failure>,
    /// Its solver is compared before and after `Apply`.
    is_of_transformation: bool,
}

rows::row! {
    /// An instance that `Apply` has made.
    struct Made {
        name: String,
        formula: FormulaId,
    }
}

/// What stays the same while runs are done for an extractor.
struct Stage<'a> {
    extraction: &'a Extraction,
    selection: &'a Selection,
    passed_over: &'a SetCounts,
    solvers: Vec<NamedSolver>,
    files: Output,
}

impl Execution<'_> {
    pub(super) fn extraction(
        &self,
        call: &Call,
        plans: [&Plan; 2],
        options: &QueryOptions,
    ) -> Result<Extraction> {
        let query = self.query;
        let extractor = query.find("extractor", &call.name, extractors(), |extractor| extractor.name)?;
        if !extractor.needs.iter().all(|need| need.is_harmless()) {
            query.at(&call.name, self.workspace.check_unrestricted("start a solver"))?;
        }
        let is_of_transformation =
            extractor.compares_transformation && call.arguments.len() == 1 && !query.functions.is_empty();
        let may_lack_some = extractor.has_optional_parameters || is_of_transformation;
        if !may_lack_some || call.arguments.len() > extractor.parameters.len() {
            query.check_arguments(call, &extractor.parameter_names())?;
        }
        if let Some(group) = query.groups.first().filter(|_| !extractor.has_groups) {
            let grouped: Vec<&str> =
                extractors().filter(|other| other.has_groups).map(|other| other.name).collect();
            return Err(query.fault(
                group,
                format!("`{}` takes no `By`; these do: {}", extractor.name, grouped.join(", ")),
            ));
        }
        let mut extraction = Extraction {
            extractor,
            arguments: call.arguments.clone(),
            columns: Vec::new(),
            counts: Vec::new(),
            known: Vec::new(),
            scoring: Scoring::default(),
            award: None,
            grouping: Grouping(self.planning(|planner| planner.columns(&query.groups))?),
            solvers: None,
            names_solvers: false,
            style: options.style()?,
            threshold: options.threshold()?,
            measure: Measure::named(options.measure.as_deref()),
            precision: options.precision()?,
            fail_on: options.failures()?,
            is_of_transformation,
        };
        if extractor.parameters == [Parameter::Places] {
            extraction.known =
                crate::qlang::compared(query, &self.engine)?.with_content().read(&self.engine)?;
        }
        let mut named = Vec::new();
        let mut scoring = None;
        for (parameter, word) in extractor.parameters.iter().zip(&call.arguments) {
            match parameter {
                Parameter::Column => {
                    extraction.columns.push(self.planning(|planner| Ok(planner.column(word)?.0.to_owned()))?)
                }
                // A kind and an award may stand in either order.
                Parameter::Scoring | Parameter::Award => {
                    let kinds = Scoring::ALL.iter().map(|kind| kind.name());
                    let names = Vec::from_iter(kinds.chain(Award::ALL.iter().map(|award| award.name())));
                    let name = query.find("kind of score", word, &names, |name| name)?;
                    let is_repeated = match Scoring::named(name) {
                        Some(kind) => scoring.replace(kind).is_some(),
                        None => std::mem::replace(&mut extraction.award, Award::named(name)).is_some(),
                    };
                    if is_repeated {
                        return Err(query.fault(word, "a table has one kind of score, and one award"));
                    }
                    extraction.scoring = scoring.unwrap_or_default();
                }
                Parameter::Pattern => _ = query.pattern(word)?,
                // The file may be a pipe, so only the extractor reads it.
                Parameter::RuleFile => {}
                Parameter::Conditions | Parameter::Places => {}
                Parameter::Count => extraction.counts.push(query.number(word, 1..=100_000)?),
                Parameter::Solver => named.push(query.at(word, self.solvers.named(&word.text))?),
                Parameter::Builds => named.extend(query.at(word, self.solvers.builds(&word.text))?),
            }
        }
        let needed_runs = plans.iter().flat_map(|plan| &plan.needed_runs);
        let in_conditions = needed_runs
            .flat_map(|needed| &needed.solvers)
            .map(|solver| self.solvers.for_purpose(solver, self.solvers.run_options.purpose));
        let in_conditions: Vec<NamedSolver> = in_conditions.collect::<Result<_>>()?;
        let names_only_stored =
            !in_conditions.is_empty() && in_conditions.iter().all(|solver| !solver.is_runnable);
        extraction.names_solvers = !named.is_empty();
        extraction.solvers = match extractor.shows {
            _ if extractor.shows == Shows::Arguments || !named.is_empty() => Some(named),
            _ if extractor.shows == Shows::Chosen || !self.solvers.chosen_names.is_empty() => {
                Some(self.solvers.chosen()?)
            }
            Shows::Solvers if !self.solvers.no_solve && !names_only_stored => {
                let defaults = self.solvers.chosen_or_default(|| self.may_select_strings(plans[0]))?;
                Some(distinct([defaults, in_conditions].concat()))
            }
            _ => None,
        };
        Ok(extraction)
    }

    pub(super) fn extract(
        &mut self,
        extraction: &Extraction,
        selection: &Selection,
        passed_over: &SetCounts,
        options: &QueryOptions,
    ) -> Result<Response> {
        self.compute(selection, &extraction.columns)?;
        // A count is out of all instances in its scope, and each of them is in some group.
        let groups: Vec<String> = extraction.grouping.0.iter().map(|(name, _)| name.clone()).collect();
        self.compute(&selection.whole_scope(), &groups)?;
        let files = match self.workspace.is_restricted {
            true => Output::in_memory(),
            false => Output::new(options.out.as_deref().unwrap_or("output".as_ref()), options.force),
        };
        let solvers = match extraction.solvers.as_deref() {
            Some([solver]) if extraction.is_of_transformation => self.before_and_after(solver, selection)?,
            _ => self.shown_solvers(extraction, selection)?,
        };
        // An extractor may show a solver in several purposes, but its cores count once.
        let mut stage =
            Stage { extraction, selection, passed_over, solvers: distinct(solvers.clone()), files };
        if self.solvers.options.cluster.as_ref().is_some_and(|cluster| cluster.detach) {
            return Ok(Response::default());
        }
        if self.solvers.options.check_unsat {
            self.do_orders(&stage, CORES)?;
            let cores = (CORES.run)(&self.job(&stage, &self.workspace.progress)?)?;
            cores.caption.inspect(|sentence| self.workspace.progress.note(sentence));
        }
        stage.solvers = solvers;
        self.do_orders(&stage, extraction.extractor)?;
        let response = (extraction.extractor.run)(&self.job(&stage, &self.workspace.progress)?)?;
        Ok(stage.files.with_contents(response))
    }

    /// The solvers whose results an extractor shows, once those are there.
    fn shown_solvers(&mut self, extraction: &Extraction, selection: &Selection) -> Result<Vec<NamedSolver>> {
        let Extraction { extractor, solvers, .. } = extraction;
        let mode_of = |need: &Need| match need {
            Need::Results => Some(self.solvers.run_options.purpose),
            Need::ResultsIn(purpose) => Some(*purpose),
            Need::Solvers => None,
        };
        let purposes: Vec<_> = extractor.needs.iter().filter_map(mode_of).collect();
        let shown = match solvers {
            Some(solvers) => solvers.clone(),
            None if extractor.needs_shared_instances && extraction.grouping.is_empty() => {
                self.largest_cohort(selection)?
            }
            None if extractor.skips_absent_solvers => {
                self.solvers.all_stored(self.solvers.run_options.purpose)?
            }
            None => self.with_results(
                selection,
                purposes.first().copied().unwrap_or(self.solvers.run_options.purpose),
            )?,
        };
        let in_modes = purposes.iter().flat_map(|&purpose| shown.iter().map(move |solver| (solver, purpose)));
        let needed: Vec<NamedSolver> = in_modes
            .map(|(solver, purpose)| self.solvers.for_purpose(solver, purpose))
            .collect::<Result<_>>()?;
        self.solve(selection, &needed)?;
        self.solvers.options.renamed(if purposes.is_empty() { shown } else { needed })
    }

    /// `solver` on the instances as they were and as `Apply` has made them, once both have results. It gets our
    /// printing of both, or else the printing would be compared too.
    fn before_and_after(&mut self, solver: &NamedSolver, selection: &Selection) -> Result<Vec<NamedSolver>> {
        self.solvers.run_options.feeding.input = InputChoice::Forced(Input::Printed);
        let before = self.solvers.for_purpose(solver, self.solvers.run_options.purpose)?;
        let functions = Vec::from_iter(self.query.functions.iter().map(|call| call.name.text.as_str()));
        let after =
            NamedSolver { name: format!("{} after {}", before.name, functions.join(", ")), ..before.clone() };
        let mut formulas = BTreeSet::new();
        for Made { name, formula } in selection.with_text().read(&self.engine)? {
            let original = self.originals[&name];
            formulas.extend([original, formula]);
            self.twins.entry(original).or_default().insert(formula);
        }
        self.solve_each(selection, &[(before.clone(), formulas)], None)?;
        self.solvers.options.renamed(vec![before, after])
    }

    fn largest_cohort(&self, selection: &Selection) -> Result<Vec<NamedSolver>> {
        let stored = self.solvers.all_stored(self.solvers.run_options.purpose)?;
        let cohorts = cohorts(&self.engine, selection, &stored)?;
        let Some((largest, others)) = cohorts.split_first() else { return Ok(Vec::new()) };
        let left_out = Vec::from_iter(
            others.iter().flat_map(|cohort| &cohort.solvers).map(|&solver| stored[solver].name.as_str()),
        );
        if !left_out.is_empty() {
            let names = plot::shortened(&left_out.join(", "), 300);
            self.workspace.progress.warn(&format!("left out the solvers that ran on other instances or under another time limit: {names}; --solvers chooses others"));
        }
        Ok(largest.solvers.iter().map(|&solver| stored[solver].clone()).collect())
    }

    fn do_orders(&mut self, stage: &Stage, extractor: &Extractor) -> Result<()> {
        let has_runnable = stage.solvers.iter().any(|solver| solver.is_runnable);
        let Some(orders) = extractor.orders.filter(|_| has_runnable) else { return Ok(()) };
        let mut ordered = HashSet::default();
        loop {
            let mut new = Vec::new();
            // Runs that are done again may change what the later orders are about, so the two kinds take turns.
            let mut turn = None;
            for Order { solver, purpose, time_limit, mut formulas, again } in
                orders(&self.job(stage, &self.workspace.progress.muted())?)?
            {
                formulas.retain(|&formula| !ordered.contains(&(solver, purpose, formula, again)));
                if formulas.is_empty() || *turn.get_or_insert(again) != again {
                    continue;
                }
                ordered.extend(formulas.iter().map(|&formula| (solver, purpose, formula, again)));
                let solver = self.solvers.for_purpose(&stage.solvers[solver], purpose)?;
                new.push((NamedSolver { time_limit: time_limit.or(solver.time_limit), ..solver }, formulas));
            }
            let Some(again) = turn else { return Ok(()) };
            self.solve_each(stage.selection, &new, again.map(|again| again.runs))?;
        }
    }

    fn job<'j>(&'j self, stage: &'j Stage, progress: &'j Progress) -> Result<Job<'j>> {
        let Stage { extraction, selection, passed_over, solvers, files } = stage;
        let orders_runs =
            extraction.extractor.orders.is_some() && solvers.iter().any(|solver| solver.is_runnable);
        let lab = || -> Result<Lab> {
            Ok(Lab {
                runnable: self.solvers.programs(solvers),
                verifiers: self.solvers.verifiers_for(self.solvers.run_options.purpose)?,
                run_options: &self.solvers.run_options,
            })
        };
        Ok(Job {
            engine: &self.engine,
            selection,
            query: self.query,
            arguments: &extraction.arguments,
            columns: &extraction.columns,
            counts: &extraction.counts,
            known: &extraction.known,
            solvers,
            purpose: self.solvers.run_options.purpose,
            lab: (extraction.extractor.needs.contains(&Need::Solvers) || orders_runs)
                .then(lab)
                .transpose()?,
            passed_over,
            undecided: &self.undecided,
            grouping: &extraction.grouping,
            scoring: extraction.scoring,
            award: extraction.award,
            threshold: extraction.threshold,
            measure: &extraction.measure,
            precision: extraction.precision,
            fail_on: &extraction.fail_on,
            originals: extraction.is_of_transformation.then_some(&self.originals),
            trials: self.solvers.run_options.trials,
            query_number: self.solvers.run_options.query,
            ranks_solvers: !self.solvers.options.vary.is_empty(),
            confirms: self.solvers.options.confirm_with.is_some(),
            names_solvers: extraction.names_solvers,
            style: extraction.style.clone(),
            files,
            progress,
        })
    }
}
