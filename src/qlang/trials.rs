//! The stored trials of some solvers, and the predicates about them.

use std::collections::BTreeMap;

use datafusion::prelude::{Expr, ident, lit, when};
use results::{Answer, Coverage, FormulaId, Limited, Purpose, Run, Stability, Tally, usual_limit};
use runner::Verdicts;

use super::condition::{Reading, Translation};
use super::instance;
use super::syntax::Word;
use crate::engine::{Engine, NamedSolver, has_purpose, scan};
use crate::error::Result;
use crate::store::{FormulaSet, RunFields, Table};

pub(crate) struct TrialPredicate {
    pub(crate) name: &'static str,
    pub(crate) about: &'static str,
    stability: Stability,
}

pub(crate) const TRIAL_PREDICATES: [TrialPredicate; 2] = [
    TrialPredicate {
        name: "isStable",
        about: "The solver solves at least 95% of the trials, in which the script is shuffled, renamed or reseeded",
        stability: Stability::Stable,
    },
    TrialPredicate {
        name: "isFlaky",
        about: "The solver solves at least 5% of the trials, and less than 95%",
        stability: Stability::Flaky,
    },
];

rows::row! {
    struct OnQuery {
        formula: FormulaId,
        query: usize,
        verdict: Option<Answer>,
    }
}

pub(crate) struct Trials {
    /// The one that was asked for, or else the one that most trials had, or else most other runs.
    pub(crate) limit: Option<f64>,
    pub(crate) verdicts: Verdicts,
    /// The one of each script that a trial must solve, counted from 1. Without it, it must solve all.
    query: Option<usize>,
    /// Sorted by formula.
    runs: Vec<Run>,
}

pub(crate) fn verdicts_on(engine: &Engine, formulas: &FormulaSet) -> Result<Verdicts> {
    let is_judged =
        || has_purpose(Purpose::PLAIN).and(ident("verdict").is_not_null()).and(formulas.within_range());
    let of_files =
        scan(Table::Outcomes)?.filter(is_judged().and(ident("coverage").eq(lit(Coverage::One.name()))))?;
    let of_files = of_files.project([ident("formula"), lit(1_i64).alias("query"), ident("verdict")])?;
    let of_queries = scan(Table::QueryOutcomes)?.filter(is_judged())?;
    let mut verdicts = Verdicts::default();
    for plan in [of_files, of_queries] {
        for OnQuery { formula, query, verdict } in engine.rows(plan)? {
            let of_formula = verdicts.entry(formula).or_default();
            of_formula.resize(of_formula.len().max(query), None);
            of_formula[query - 1] = verdict;
        }
    }
    Ok(verdicts)
}

impl Trials {
    pub(crate) fn read(engine: &Engine, formulas: &FormulaSet, solvers: &[NamedSolver]) -> Result<Trials> {
        let is_named = |name: &str| solvers.iter().any(|solver| solver.runs.solver == name);
        let mut runs = engine.snapshot.runs(RunFields::WithoutTexts, formulas, is_named)?;
        let limit_in = |purpose: Purpose| {
            let limit_of = |solver: &NamedSolver| {
                let solver = solver.aside(purpose);
                usual_limit(
                    runs.iter()
                        .filter(|run| run.counts() && solver.runs.fits(run))
                        .filter_map(|run| Some((run.time_limit?, 1))),
                )
            };
            solvers.iter().filter_map(limit_of).reduce(f64::min)
        };
        let asked = solvers.iter().find_map(|solver| solver.time_limit);
        let limit = asked.or_else(|| limit_in(Purpose::Trial)).or_else(|| limit_in(Purpose::PLAIN));
        runs.retain(|run| run.purpose == Purpose::Trial);
        engine.snapshot.add_queries(&mut runs)?;
        Ok(Trials { limit, verdicts: verdicts_on(engine, formulas)?, query: None, runs })
    }

    /// The same for one `query` of each script. Scripts with fewer queries then have no trials.
    pub(crate) fn of_query(mut self, query: Option<usize>) -> Trials {
        self.runs.retain(|run| run.local().is_none_or(|local| Some(local.query_count) >= query));
        Trials { query, ..self }
    }

    /// How `trial` does on its query, or else on its whole script.
    pub(crate) fn under_limit(&self, trial: &Run) -> Option<Limited> {
        trial.trial_under(self.limit, self.query, self.verdicts_of(trial.formula))
    }

    /// Up to the limit.
    pub(crate) fn time_of(&self, trial: &Run) -> Option<f64> {
        self.under_limit(trial)?.seconds
    }

    pub(crate) fn verdicts_of(&self, formula: FormulaId) -> &[Option<Answer>] {
        self.verdicts.get(&formula).map_or(&[], Vec::as_slice)
    }

    /// The first `planned` trials of `solver` on `formula` by their numbers, as far as they are stored. One that
    /// starved, or that a lower limit stopped, says nothing.
    pub(crate) fn of(
        &self,
        solver: &NamedSolver,
        formula: FormulaId,
        planned: usize,
    ) -> BTreeMap<usize, &Run> {
        let says_something = |run: &&Run| run.trial_under(self.limit, None, &[]).is_some();
        let runs = solver.aside(Purpose::Trial).runs.among(results::runs_on(&self.runs, formula));
        let numbered = runs.into_iter().filter(says_something).map(|run| (run.repetition, run));
        numbered.filter(|&(number, _)| number <= planned).collect()
    }

    pub(crate) fn succeeds(&self, trial: &Run) -> bool {
        trial.succeeds(self.verdicts_of(trial.formula), self.limit, self.query)
    }

    /// `None` while the missing trials could change it.
    pub(crate) fn stability(
        &self,
        solver: &NamedSolver,
        formula: FormulaId,
        planned: usize,
    ) -> Option<Stability> {
        let trials = self.of(solver, formula, planned);
        let planned = if trials.values().any(|trial| trial.is_only_trial()) { 1 } else { planned };
        Tally::from_iter(trials.into_values().map(|trial| self.succeeds(trial))).settled(planned)
    }
}

fn is_one_of(formulas: impl Iterator<Item = FormulaId>) -> Expr {
    match Vec::from_iter(formulas.map(|formula| lit(formula.0))) {
        none if none.is_empty() => lit(false),
        ids => instance("formula").in_list(ids, false),
    }
}

impl Translation<'_> {
    pub(super) fn trial_predicate(
        &mut self,
        predicate: &TrialPredicate,
        solver: &Word,
        reading: Reading,
    ) -> Result<Expr> {
        let solver = self.solver(solver)?;
        if let Reading::Assume(value) = reading
            && solver.is_runnable
        {
            return Ok(lit(value));
        }
        let formulas = self.before.formulas(self.planner.engine)?;
        let trials = Trials::read(self.planner.engine, &formulas, std::slice::from_ref(&solver))?
            .of_query(self.planner.query_number);
        self.solvers.push(NamedSolver { time_limit: trials.limit, ..solver.aside(Purpose::Trial) });
        let class = |formula| Some((formula, trials.stability(&solver, formula, self.planner.trials)?));
        let known: Vec<(FormulaId, Stability)> = formulas.iter().filter_map(class).collect();
        let matching = known.iter().filter(|(_, stability)| *stability == predicate.stability);
        let is_known = is_one_of(known.iter().map(|&(formula, _)| formula));
        Ok(when(is_known, is_one_of(matching.map(|&(formula, _)| formula))).end()?)
    }
}
